//! What follows from the settings as a whole.

use std::time::Duration;

use url::Url;

use super::Settings;
use crate::crawl::base::{CrawlError, CrawlResult, Scope};
use crate::crawl::settings::credentials::Credential;

impl Settings {
    /// Refuses bad values and bad combinations, and takes the passwords out of the start URLs.
    pub(crate) fn checked(mut self) -> CrawlResult<Self> {
        let cache = &self.inspection;
        let conflicts = [
            (
                self.limits.retry_failed && self.limits.job.is_none(),
                "--retry-failed needs the --job that holds the failures",
            ),
            (
                (cache.offline || cache.refresh) && cache.cache.is_none(),
                "--offline and --refresh need a --cache",
            ),
            (cache.offline && cache.refresh, "--offline cannot be used with --refresh"),
            (
                self.output.overwrite && self.output.append,
                "--overwrite cannot be used with --append",
            ),
        ];
        let conflicts =
            conflicts.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.into());
        let errors = self.errors.iter().map(|(setting, error)| format!("{setting}: {error}"));
        let errors: Vec<_> = errors.chain(conflicts).collect();
        if !errors.is_empty() {
            return Err(CrawlError::usage(errors.join("\n")));
        }
        let starts = self.starts.start_urls.iter_mut().chain(&mut self.starts.sitemaps);
        let starts = starts.chain(self.replaced_starts.iter_mut().flatten());
        self.credentials.extend(starts.filter_map(Credential::take_from));
        Ok(self)
    }

    pub(crate) fn scope(&self) -> Scope {
        let secret = self.fetching.headers.iter().find(|own| own.is_secret && own.domain.is_none());
        let scope = Scope::new(self.own_domains.is_empty(), secret.map(|own| own.name.clone()));
        self.own_domains
            .iter()
            .chain(&self.starts.extra_domains)
            .for_each(|name| scope.allow(name));
        for url in self.starts.start_urls.iter().chain(&self.starts.sitemaps) {
            scope.add_start(url, self.replaced_starts.is_some());
        }
        for url in self.replaced_starts.iter().flatten() {
            scope.add_start(url, false);
        }
        let stand_ins = self.fetching.mirrors.iter().map(|mirror| &mirror.stand_in);
        stand_ins.filter_map(Url::host_str).for_each(|host| _ = scope.name(host));
        scope
    }

    /// The most time for one callback, or for one stage of the pipeline on one item.
    pub(crate) fn callback_timeout(&self) -> Duration {
        self.fetching.timeout.max(Duration::from_secs(20))
    }

    pub(crate) fn connections(&self) -> usize {
        self.fetching.max_connections.max(self.fetching.concurrency)
    }
}
