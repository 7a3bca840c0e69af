//! One entry's way from the queue to a finished page: fetch, follow redirects, process.

use std::sync::Arc;

use super::context::Engine;
use super::process::{self, Harvest};
use super::sitemaps;
use super::trail::Trail;
use crate::crawl::base::{Cause, Failure, Skip};
use crate::crawl::net::{Guide, Miss, Purpose, Tries, redirect};
use crate::crawl::store::{Entry, Lease, Role};
use crate::extract::{Fingerprint, Page};

/// Fetches and processes an entry. `Err` is never `Miss::Failed` or `Miss::Skipped`.
pub(super) async fn visit(
    engine: &Arc<Engine>,
    lease: Lease,
    entry: &mut Entry,
    retries: u32,
) -> Result<Harvest, Miss> {
    let is_seed = entry.route.is_seed;
    let tries = Tries { retries, may_leave: true, is_seed, is_redirected: false };
    let miss = match reach(engine, lease, entry, tries).await {
        Ok(harvest) => return Ok(harvest),
        Err(miss) if entry.route.is_seed => miss.skip_as_failure(),
        Err(miss) => miss,
    };
    match miss {
        Miss::Failed(failure) => process::give_up(engine, entry, failure).await,
        Miss::Skipped(skip, url) => {
            let mut harvest = Harvest::default();
            match skip {
                Skip::OutOfScope => harvest.tally.out_of_scope(&url, 1),
                _ => harvest.tally.skip(skip),
            }
            Ok(harvest)
        }
        other => Err(other),
    }
}

/// The page at the end of an entry's redirects, the entry as it is there, and its rule.
pub(super) async fn fetch(
    engine: &Engine,
    entry: &Entry,
    tries: Tries,
) -> Result<(Page, Entry, Option<usize>), Miss> {
    let rule = entry.route.rule.map(|key| engine.router.rule_of(key, &entry.request));
    if rule == Some(None) && entry.route.role == Role::Link {
        let detail = "it was queued for a rule that the spider no longer has";
        return Err(Failure::new(&entry.request.url, Cause::Skipped(Skip::NoRule), detail).into());
    }
    let mut request = entry.request.clone();
    let mut trail = Trail::new(engine, entry, rule.flatten(), tries);
    let purpose = if entry.route.role == Role::Sitemap { Purpose::Sitemap } else { Purpose::Page };
    let mut page = engine.session.fetch(&mut request, purpose, &mut trail).await?;
    if let Some(render) = trail.render().filter(|_| purpose == Purpose::Page) {
        page = engine.renderer.render(page, &render).await?;
        // A script that moves the tab has made a redirect.
        if Fingerprint::of_url(page.url()) != Fingerprint::of_url(&request.url) {
            redirect::follow(&mut request, 303, page.url().clone());
            trail.hop(&request)?;
        }
    }
    Ok((page, Entry { request, route: trail.route, ..entry.clone() }, trail.rule))
}

async fn reach(
    engine: &Arc<Engine>,
    lease: Lease,
    entry: &mut Entry,
    tries: Tries,
) -> Result<Harvest, Miss> {
    let (page, mut moved, rule) = engine.login.logged_in(|| fetch(engine, entry, tries)).await?;
    if entry.route.role == Role::Sitemap {
        return sitemaps::read(engine, page, entry.route.clone()).await;
    }
    if !engine.arrivals.is_first(lease, entry, &mut moved, rule).await? {
        return Err(Miss::Skipped(Skip::Duplicate, page.url().clone()));
    }
    let rule = rule.filter(|_| moved.route.rule.is_some());
    process::page(engine, page, entry, moved, rule).await
}
