//! The pages that a job has kept, and the same pages today, for `--repair`. Nothing is stored.

use std::panic::AssertUnwindSafe;
use std::pin::pin;

use futures_util::FutureExt;
use url::Url;

use super::context::Engine;
use super::samples::Sample;
use super::visit;
use crate::crawl::base::{CrawlError, CrawlResult, Failure};
use crate::crawl::net::NoPage;
use crate::crawl::settings::Location;
use crate::crawl::spider::{Call, Trigger};
use crate::crawl::store::{Role, from_stored, read_samples};
use crate::extract::survey::{ItemType, items_read};
use crate::extract::{Page, Render};

/// A page of the last sound run.
pub(crate) struct Kept {
    pub rule: usize,
    pub page: Page,
    /// Whether it answered a form, which is never sent again.
    pub is_form: bool,
    carried: Option<String>,
    render: Option<Render>,
}

impl Engine {
    /// By rule and URL. Those of a rule that the spider no longer has are left out.
    pub fn kept_pages(&self, job: &Location) -> CrawlResult<Vec<Kept>> {
        let mut kept = Vec::new();
        for json in read_samples(job, &self.settings)? {
            let sample: Sample = from_stored(&json)?;
            let request = self.router.start(sample.url.clone()).entry.request;
            let rule = self.router.table.rules.iter().position(|rule| rule.written == sample.rule);
            let rule = rule.or_else(|| self.router.rule_of(sample.key.unwrap_or(0), &request));
            if let Some((rule, page)) = rule.zip(sample.page()) {
                let Sample { is_form, carried, render, .. } = sample;
                kept.push(Kept { rule, page, is_form, carried, render });
            }
        }
        kept.sort_by(|a, b| (a.rule, a.page.url()).cmp(&(b.rule, b.page.url())));
        Ok(kept)
    }

    /// Sets the scope as the crawl had it.
    pub async fn begin_revisit(&self, kept: &[Kept]) -> CrawlResult {
        for url in &self.settings.starts.start_urls {
            self.scope.add_start(url, true);
        }
        for kept in kept {
            self.scope.add_start(kept.page.url(), false);
        }
        self.scope.check_secrets()?;
        self.start_browser().await
    }

    pub async fn end_revisit(&self) {
        self.renderer.stop().await;
    }

    /// Fetches `url` as the crawl fetched `like`: for its rule, in its session, and drawn as it was.
    /// A redirect may lead where no rule would go, since that is how a site says that its pages have moved.
    pub async fn revisit(
        &self,
        url: &Url,
        like: Option<&Kept>,
    ) -> CrawlResult<Result<Page, Failure>> {
        let mut entry = self.router.start(url.clone()).entry;
        entry
            .request
            .inherit_session(like.and_then(|kept| kept.page.session()).map(Into::into).as_ref());
        if let Some(render) = like.and_then(|kept| kept.render.clone()) {
            entry.request.url.clone_from(url);
            entry.request.extras_mut().render = Some(render);
        }
        let rule = like.map(|kept| kept.rule);
        let rules = self.router.table.rules;
        if let Some(rule) = rule.filter(|&rule| rules[rule].trigger == Trigger::Carrying) {
            entry.route.role = Role::Link;
            entry.route.rule = Some(self.router.key_of(rule));
            entry.request.extras_mut().carried = Some("null".into());
        }
        self.sessions.deal(&mut entry, 0);
        let login = self.sessions.of(&mut entry);
        NoPage::split(login.ready().await)?
            .map_err(|failure| CrawlError::failed(failure.to_string()))?;
        let fetched = visit::fetch(self, &login, &entry, Default::default()).await;
        NoPage::split(fetched.map(|(page, ..)| page))
    }

    /// The items that the rule's action reads from the page. Its output is dropped.
    pub async fn items_of(&self, kept: &Kept) -> Vec<ItemType> {
        let rule = &self.router.table.rules[kept.rule];
        let mut items = Vec::new();
        if !rule.has_callback {
            return items;
        }
        let call = Call {
            page: &kept.page,
            group_names: rule.groups,
            groups: rule.groups_in(kept.page.url()),
            carried: kept.carried.as_deref(),
            failed_rows: Default::default(),
            found_no_rows: false.into(),
        };
        let mut action =
            pin!(AssertUnwindSafe(self.spider.rehearse(kept.rule, &call)).catch_unwind());
        let watched = std::future::poll_fn(|context| {
            let (poll, read) = items_read(&kept.page, || action.as_mut().poll(context));
            items.extend(read);
            poll
        });
        // An action that panics or hangs has still shown what it read until then.
        let _ = tokio::time::timeout(self.settings.callback_timeout(), watched).await;
        items
    }
}
