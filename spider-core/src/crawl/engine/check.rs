//! One page through the rules and callbacks, with nothing queued, stored or downloaded.

use std::sync::Arc;

use url::Url;

use super::context::Engine;
use super::login::Login;
use super::output::PageOutput;
use super::process;
use super::visit;
use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::net::{NetResult, NoPage};
use crate::crawl::settings::{Settings, Stamp};
use crate::crawl::spider::Handler;
use crate::crawl::store::{Entry, Role};
use crate::crawl::summary::Status;
use crate::extract::Page;

pub(crate) struct Checked {
    pub page: Page,
    pub output: PageOutput,
    /// Whether one of its rules has it rendered.
    pub is_rendered: bool,
}

impl Engine {
    /// For looking at pages and rules, with no store behind it.
    pub fn for_inspection(spider: Arc<dyn Handler>, settings: Settings) -> CrawlResult<Arc<Self>> {
        Ok(Self::new(
            spider,
            Settings { is_dry: true, ..settings.stamped(&Stamp::now(1)) },
            Status::default(),
            None,
            false,
        )?
        .0)
    }

    /// Handles `url` as a start page if it is one or no rule claims it, and otherwise as a link.
    /// `carry` is a `carrying` rule that is to take it instead, and its value.
    pub async fn check(
        &self,
        url: Url,
        saved: Option<Vec<u8>>,
        carry: Option<(usize, &str)>,
    ) -> CrawlResult<Checked> {
        self.scope.add_start(&url, true);
        self.scope.check_secrets()?;
        let mut entry = self.router.start(url).entry;
        let is_start = self.settings.starts.start_urls.contains(&entry.request.url);
        if entry.route.rule.is_some() && !is_start {
            entry.route.role = Role::Link;
        }
        if let Some((rule, json)) = carry {
            entry.route.role = Role::Link;
            entry.route.rule = Some(self.router.key_of(rule));
            entry.request.extras_mut().carried = Some(json.into());
        }
        if saved.is_none() {
            self.start_browser().await?;
        }
        self.sessions.deal(&mut entry, 0);
        let login = self.sessions.of(&mut entry);
        let checked = self.look_at(&login, entry, saved).await;
        self.renderer.stop().await;
        NoPage::split(checked)?.map_err(|failure| CrawlError::failed(failure.to_string()))
    }

    async fn look_at(
        &self,
        login: &Login,
        mut entry: Entry,
        saved: Option<Vec<u8>>,
    ) -> NetResult<Checked> {
        let (page, rule) = match saved {
            Some(bytes) => {
                let rule =
                    entry.route.rule.and_then(|key| self.router.rule_of(key, &entry.request));
                (Page::new(entry.request.url.clone(), None, bytes), rule)
            }
            None => {
                login.ready().await?;
                let (page, moved, rule, _) =
                    visit::fetch(self, login, &entry, Default::default()).await?;
                entry = moved;
                (page, rule)
            }
        };
        let page = page.traced();
        let output = process::read(self, &page, &entry, rule).await;
        let output = process::complete(self, login, output, page.url()).await?;
        let mut rules = rule.into_iter().chain(self.router.start_rule(&entry.route));
        let is_rendered = rules.any(|rule| self.router.table.rules[rule].renders);
        Ok(Checked { page, output, is_rendered })
    }
}
