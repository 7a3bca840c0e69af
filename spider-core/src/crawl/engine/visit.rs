//! One entry's way from the queue to a finished page: fetch, follow redirects, process.

use std::sync::Arc;

use super::context::Engine;
use super::process::{self, PageOutput};
use super::redirects::Redirects;
use super::sitemaps;
use crate::crawl::base::{Cause, Failure, Skip};
use crate::crawl::net::{NetResult, NoPage, Purpose, RedirectPolicy, Tries, redirect};
use crate::crawl::store::{Entry, Lease, Role};
use crate::extract::{Fingerprint, Page};

/// Fetches and processes an entry. `Err` is never `NoPage::Failed` or `NoPage::Skipped`.
pub(super) async fn visit(
    engine: &Arc<Engine>,
    lease: Lease,
    entry: &mut Entry,
    retries: u32,
) -> NetResult<PageOutput> {
    let is_seed = entry.route.is_seed;
    let tries = Tries { retries, may_leave: true, is_seed, is_redirected: false };
    let reach = async {
        let (page, mut moved, rule) =
            engine.login.logged_in(|| fetch(engine, entry, tries)).await?;
        if entry.route.role == Role::Sitemap {
            return sitemaps::read(engine, page, entry.route.clone()).await;
        }
        if !engine.arrivals.is_first(lease, entry, &mut moved, rule).await? {
            return Err(NoPage::Skipped(Skip::Duplicate, page.url().clone()));
        }
        let rule = rule.filter(|_| moved.route.rule.is_some());
        process::page(engine, page, entry, moved, rule).await
    };
    match reach.await.map_err(|error| if is_seed { error.skip_as_failure() } else { error }) {
        Err(NoPage::Failed(failure)) => process::give_up(engine, entry, failure).await,
        Err(NoPage::Skipped(skip, url)) => {
            let mut output = PageOutput::default();
            match skip {
                Skip::OutOfScope => output.tally.out_of_scope(&url, 1),
                _ => output.tally.skip(skip),
            }
            Ok(output)
        }
        other => other,
    }
}

/// The page at the end of an entry's redirects, the entry as it is there, and its rule.
pub(super) async fn fetch(
    engine: &Engine,
    entry: &Entry,
    tries: Tries,
) -> NetResult<(Page, Entry, Option<usize>)> {
    let rule = entry.route.rule.map(|key| engine.router.rule_of(key, &entry.request));
    if rule == Some(None) && entry.route.role == Role::Link {
        let detail = "it was queued for a rule that the spider no longer has";
        return Err(Failure::new(&entry.request.url, Cause::Skipped(Skip::NoRule), detail).into());
    }
    let mut request = entry.request.clone();
    let mut redirects = Redirects::new(engine, entry, rule.flatten(), tries);
    let purpose = if entry.route.role == Role::Sitemap { Purpose::Sitemap } else { Purpose::Page };
    let mut page = engine.session.fetch(&mut request, purpose, &mut redirects).await?;
    if let Some(render) = redirects.render().filter(|_| purpose == Purpose::Page) {
        page = engine.renderer.render(page, &render).await?;
        // A script that moves the tab has made a redirect.
        if Fingerprint::of_url(page.url()) != Fingerprint::of_url(&request.url) {
            redirect::follow(&mut request, 303, page.url().clone());
            redirects.hop(&request)?;
        }
    }
    Ok((page, Entry { request, route: redirects.route, ..entry.clone() }, redirects.rule))
}
