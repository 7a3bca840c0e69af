//! What follows from the settings as a whole.

use std::time::Duration;

use url::Url;

use super::Settings;
use crate::crawl::base::{CrawlError, CrawlResult, Scope};
use crate::crawl::settings::credentials::Credential;
use crate::crawl::settings::target::Target;

impl Settings {
    /// Refuses bad values and bad combinations, and takes the passwords out of the start URLs.
    pub(crate) fn checked(mut self) -> CrawlResult<Self> {
        let cache = &self.inspection;
        let mut errors: Vec<_> =
            self.errors.iter().map(|(setting, error)| format!("{setting}: {error}")).collect();
        let mut refuse = |holds: bool, error: &str| errors.extend(holds.then(|| error.into()));
        let lacks_job = self.limits.retry_failed && self.limits.job.is_none();
        refuse(lacks_job, "--retry-failed needs the --job that holds the failures");
        let limits = &self.limits;
        let changes = &self.output.changes;
        let no_job = limits.job.is_none();
        refuse(no_job && limits.again, "--again needs a --job, which holds the runs");
        refuse(no_job && limits.export, "--export needs the --job that holds the items");
        refuse(no_job && !changes.is_empty(), "--changes needs a --job, which holds the last run");
        let crawls = limits.again || limits.retry_failed;
        refuse(limits.export && crawls, "--export cannot be used with --again or --retry-failed");
        refuse(self.job_names_its_run(), "--job cannot have {run}, since a job holds all its runs");
        let mut files = changes.iter().filter(|feed| !feed.is_database());
        let place = |feed: &Target| std::path::absolute(&feed.path).unwrap_or_default();
        let is_shared = |feed| self.output.feeds.iter().any(|other| place(other) == place(feed));
        refuse(files.any(is_shared), "--changes needs a feed of its own, without items");
        let lacks_cache = (cache.offline || cache.refresh) && cache.cache.is_none();
        refuse(lacks_cache, "--offline and --refresh need a --cache");
        refuse(cache.offline && cache.refresh, "--offline cannot be used with --refresh");
        let is_both = self.output.overwrite && self.output.append;
        refuse(is_both, "--overwrite cannot be used with --append");
        let archives = &self.archives;
        let uses = [archives.archive.is_some(), !archives.replay.is_empty(), self.is_scan()];
        let is_mixed = uses.into_iter().filter(|&is_used| is_used).count() > 1;
        refuse(is_mixed, "use only one of --archive, --replay and --scan");
        refuse(self.is_scan() && !no_job, "--scan cannot be used with a --job");
        if let Some(error) = self.misuse_of_upsert() {
            errors.push(error);
        }
        if !errors.is_empty() {
            return Err(CrawlError::usage(errors.join("\n")));
        }
        let starts = self.starts.start_urls.iter_mut().chain(&mut self.starts.sitemaps);
        let starts = starts.chain(self.replaced_starts.iter_mut().flatten());
        self.credentials.extend(starts.filter_map(Credential::take_from));
        Ok(if self.reads_archives() { self.without_waits() } else { self })
    }

    pub(crate) fn is_scan(&self) -> bool {
        !self.archives.scan.is_empty()
    }

    fn reads_archives(&self) -> bool {
        self.is_scan() || !self.archives.replay.is_empty()
    }

    /// Whether every answer is a stored one, which no login, pause or other session would change.
    pub(crate) fn is_offline(&self) -> bool {
        self.inspection.offline || self.reads_archives()
    }

    /// An archive gives the same answer each time, and needs no politeness. With a concurrency of 1,
    /// pages still come in order.
    fn without_waits(mut self) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.fetching.obey_robots &= !self.is_scan();
        let fetching = &mut self.fetching;
        fetching.delay = Duration::ZERO;
        fetching.retries = Some(0);
        if fetching.concurrency > 1 {
            fetching.concurrency = fetching.concurrency.max(4 * cores);
        }
        self
    }

    /// `--upsert` is for the feeds of `-o`. Those that `-O` names are replaced as ever.
    fn misuse_of_upsert(&self) -> Option<String> {
        let output = &self.output;
        let mut feeds = output.feeds.iter().filter(|feed| !feed.replace).peekable();
        if !output.upsert {
            None
        } else if output.overwrite || output.append {
            Some("--upsert cannot be used with --append or a bare --overwrite".into())
        } else if feeds.peek().is_none() {
            Some("--upsert needs a database: add -o NAME.db or -o postgres://…".into())
        } else {
            let text = feeds.find(|feed| !feed.is_database())?;
            Some(format!(
                "--upsert cannot update {text}, which is not a database; \
                 name a .db or postgres:// feed, and give any file with -O"
            ))
        }
    }

    pub(crate) fn scope(&self) -> Scope {
        let secret = self.fetching.headers.iter().find(|own| own.is_secret && own.domain.is_none());
        let scope = Scope::new(self.own_domains.is_empty(), secret.map(|own| own.name.clone()));
        let domains = self.own_domains.iter().chain(&self.starts.extra_domains);
        domains.for_each(|name| scope.allow(name));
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
