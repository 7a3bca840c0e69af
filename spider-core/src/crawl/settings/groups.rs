//! Where a spider starts, and how it behaves.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use regex::Regex;
use url::Url;

use super::credentials::Credential;
use super::location::Location;
use super::mirror::Mirror;
use super::own_header::OwnHeader;
use super::proxy::parse_proxy;
use super::target::Target;
use crate::crawl::base::parse_domain;
use crate::extract::{parse_header, parse_web_url};

/// A spider's settings. The defaults are polite and safe; each method says its own.
///
/// Nothing here fails on the spot. A bad value stops the crawl before its first request.
///
/// ```
/// use std::time::Duration;
/// use typed_spider::Settings;
///
/// let settings = Settings::new("teas")
///     .allowed_domains(["shop.example"])
///     .start_urls(["https://shop.example/teas/"])
///     .delay(Duration::from_millis(250));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Settings {
    pub(crate) name: String,
    pub(crate) start_urls: Vec<Url>,
    pub(crate) sitemaps: Vec<Url>,
    pub(crate) sitemap_pattern: Option<Regex>,
    pub(crate) modified_since: Option<jiff::civil::Date>,
    /// A file of start URLs.
    pub(crate) url_list: Option<PathBuf>,
    /// The spider's own start URLs, if others were given in their place. Their hosts stay in scope.
    pub(crate) replaced_starts: Option<Vec<Url>>,
    pub(crate) allowed_domains: Vec<String>,
    /// From the command line. They widen the scope, whichever way it is set.
    pub(crate) extra_domains: Vec<String>,

    pub(crate) delay: Duration,
    pub(crate) adaptive_delay: bool,
    pub(crate) concurrency: usize,
    pub(crate) max_connections: usize,
    pub(crate) obey_robots: bool,
    pub(crate) user_agent: String,
    pub(crate) timeout: Duration,
    pub(crate) retries: Option<u32>,
    pub(crate) max_body_size: u64,
    pub(crate) max_file_size: u64,

    /// From the widest domain to the narrowest, and then in the order given.
    pub(crate) headers: Vec<OwnHeader>,
    pub(crate) credentials: Vec<Credential>,
    pub(crate) mirrors: Vec<Mirror>,
    pub(crate) proxies: Vec<Url>,
    pub(crate) ca_certs: Vec<PathBuf>,

    pub(crate) cache: Option<PathBuf>,
    pub(crate) offline: bool,
    pub(crate) refresh: bool,
    pub(crate) browser: Option<PathBuf>,

    pub(crate) feeds: Vec<Target>,
    pub(crate) append: bool,
    pub(crate) plain_csv: bool,
    pub(crate) files: PathBuf,
    pub(crate) job: Option<Location>,
    pub(crate) retry_failed: bool,

    pub(crate) max_pages: Option<u64>,
    pub(crate) max_items: Option<u64>,
    pub(crate) max_depth: Option<u32>,
    pub(crate) max_time: Option<Duration>,
    pub(crate) strict: bool,

    pub(crate) stats: Option<PathBuf>,
    pub(crate) report: Option<PathBuf>,
    pub(crate) metrics: Option<std::net::SocketAddr>,
    /// Under `--check`, no file is downloaded.
    pub(crate) is_dry: bool,

    /// What is wrong with the values given so far.
    pub(crate) faults: Vec<String>,
}

/// The longest delay or timeout. A longer one could overflow a clock.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
pub(crate) const MAX_CONCURRENCY: usize = 10_000;

impl Settings {
    /// The defaults, for a spider of this name. The name is in its User-Agent and marks its jobs.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        let token = name.replace(|c: char| !(c.is_ascii_alphanumeric() || c == '_'), "-");
        Self {
            user_agent: format!("{token} typed-spider/{}", env!("CARGO_PKG_VERSION")),
            name,
            start_urls: Vec::new(),
            sitemaps: Vec::new(),
            sitemap_pattern: None,
            modified_since: None,
            url_list: None,
            replaced_starts: None,
            allowed_domains: Vec::new(),
            extra_domains: Vec::new(),
            delay: Duration::from_secs(1),
            adaptive_delay: false,
            concurrency: 4,
            max_connections: 256,
            obey_robots: true,
            timeout: Duration::from_secs(60),
            retries: None,
            max_body_size: 64 << 20,
            max_file_size: 1 << 30,
            headers: Vec::new(),
            credentials: Vec::new(),
            mirrors: Vec::new(),
            proxies: Vec::new(),
            ca_certs: Vec::new(),
            cache: None,
            offline: false,
            refresh: false,
            browser: None,
            feeds: Vec::new(),
            append: false,
            plain_csv: false,
            files: "files".into(),
            job: None,
            retry_failed: false,
            max_pages: None,
            max_items: None,
            max_depth: None,
            max_time: None,
            strict: false,
            stats: None,
            report: None,
            metrics: None,
            is_dry: false,
            faults: Vec::new(),
        }
    }

    /// Adds pages to start from. Each runs the `start` rule and has its links followed.
    pub fn start_urls(mut self, urls: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let urls = self.parse_all("start_urls", urls, parse_web_url);
        self.start_urls.extend(urls);
        self
    }

    /// Adds sitemaps, RSS or Atom feeds, or robots.txt files that list sitemaps. The URLs in them
    /// go through the rules.
    pub fn sitemaps(mut self, urls: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let urls = self.parse_all("sitemaps", urls, parse_web_url);
        self.sitemaps.extend(urls);
        self
    }

    /// Of the sitemaps that an index or a robots.txt lists, reads only those whose URL has a match
    /// of this regex. By default all are read.
    pub fn sitemap_pattern(mut self, pattern: &str) -> Self {
        let parse = |text: &str| Regex::new(text).map_err(|error| error.to_string());
        self.sitemap_pattern = self.parse_all("sitemap_pattern", [pattern], parse).pop();
        self
    }

    /// Passes over sitemap entries last changed before this day. Entries without a date are kept.
    pub fn modified_since(self, day: jiff::civil::Date) -> Self {
        Self { modified_since: Some(day), ..self }
    }

    /// Adds domains to crawl, each with its subdomains. Without any, the crawl stays on the start
    /// hosts and their subdomains, ignoring a leading `www.`.
    pub fn allowed_domains(mut self, domains: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let domains = self.parse_all("allowed_domains", domains, parse_domain);
        self.allowed_domains.extend(domains);
        self
    }

    /// The least time between two requests to a host: 1 s. A longer Crawl-delay wins.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay: delay.min(LONGEST_WAIT), ..self }
    }

    /// Whether to lengthen the delay for a host that is slow or failing, up to 60 s: off.
    pub fn adaptive_delay(self, adaptive_delay: bool) -> Self {
        Self { adaptive_delay, ..self }
    }

    /// The most requests in flight to one host: 4.
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self { concurrency, ..self.check_concurrency("concurrency", concurrency) }
    }

    /// The most requests in flight over all hosts, unless `concurrency` is higher: 256.
    pub fn max_connections(self, max_connections: usize) -> Self {
        Self { max_connections, ..self.check_concurrency("max_connections", max_connections) }
    }

    /// Whether to obey robots.txt: on.
    pub fn obey_robots(self, obey_robots: bool) -> Self {
        Self { obey_robots, ..self }
    }

    /// The User-Agent: the spider's name and `typed-spider/VERSION`. The first of its words that a
    /// robots.txt has a group for picks the rules.
    pub fn user_agent(mut self, user_agent: &str) -> Self {
        self.parse_all("user_agent", [user_agent], |text| {
            parse_header("user-agent", text.as_bytes())
        });
        Self { user_agent: user_agent.into(), ..self }
    }

    /// The most time for one download, from connecting to its last byte: 60 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        if timeout.is_zero() {
            self.faults.push("timeout: must be more than zero".into());
        }
        Self { timeout: timeout.min(LONGEST_WAIT), ..self }
    }

    /// How often a request is tried again after a passing fault: 4 for a page, and 2 for a download,
    /// a login or a start URL whose host has never answered. With 0, no outage is waited out.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries: Some(retries), ..self }
    }

    /// The most bytes in a page, after decompression: 64 MiB.
    pub fn max_body_size(self, bytes: u64) -> Self {
        Self { max_body_size: bytes, ..self }
    }

    /// The most bytes in a [`Download`](crate::Download): 1 GiB.
    pub fn max_file_size(self, bytes: u64) -> Self {
        Self { max_file_size: bytes, ..self }
    }

    /// Sets a header on requests to the spider's own domains.
    ///
    /// Unless it is as harmless as `Accept` or `User-Agent`, it is taken for a secret. It then goes
    /// only over https on port 443, or as a start URL of that site does, and a crawl of several
    /// sites is an error: use [`site_header`](Self::site_header) there.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        let header = self.parse_all("header", [value], |value| OwnHeader::new(None, name, value));
        self.add_headers(header);
        self
    }

    /// As [`header`](Self::header), but for one domain and its subdomains, in scope or not. Of two
    /// headers with one name, that of the narrower domain is sent.
    ///
    /// ```
    /// # use typed_spider::Settings;
    /// let settings = Settings::new("teas")
    ///     .start_urls(["https://shop.example/", "https://blog.example/"])
    ///     .site_header("shop.example", "X-Api-Key", "sesame");
    /// ```
    pub fn site_header(mut self, domain: &str, name: &str, value: &str) -> Self {
        let parse = |value: &str| OwnHeader::new(Some(domain), name, value);
        let header = self.parse_all("site_header", [value], parse);
        self.add_headers(header);
        self
    }

    /// Sends HTTP basic authentication to a domain and its subdomains. It goes only over
    /// https on port 443, or as a start URL of that site does.
    pub fn basic_auth(mut self, domain: &str, user: &str, password: &str) -> Self {
        let credential = self
            .parse_all("basic_auth", [domain], |domain| Credential::new(domain, user, password));
        self.credentials.extend(credential);
        self
    }

    /// Fetches one origin's pages from another. Rules and items still see the real URLs. While a
    /// mirror is set, origins without one are not contacted.
    pub fn mirror(mut self, origin: &str, mirror: &str) -> Self {
        let mirror = self.parse_all("mirror", [origin], |origin| Mirror::new(origin, mirror));
        self.mirrors.extend(mirror);
        self
    }

    /// Adds `http`, `https`, `socks5` or `socks5h` proxies, which take turns. One that fails is
    /// rested. Without any, `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY` apply.
    pub fn proxies(mut self, urls: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let proxies = self.parse_all("proxies", urls, parse_proxy);
        self.proxies.extend(proxies);
        self
    }

    /// Trusts the certificates in a PEM file, besides the system's.
    pub fn ca_cert(mut self, path: impl Into<PathBuf>) -> Self {
        self.ca_certs.push(path.into());
        self
    }

    /// Keeps responses in a folder, and answers from it whatever their age.
    pub fn cache(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache: Some(folder.into()), ..self }
    }

    /// The Chromium or Chrome that renders pages. By default it is looked for on `PATH`.
    pub fn browser(self, program: impl Into<PathBuf>) -> Self {
        Self { browser: Some(program.into()), ..self }
    }

    /// Adds a feed: a `.jsonl`, `.json`, `.csv`, `.db` or `.parquet` file, or a `postgres://` URL. Without any,
    /// [`run`](crate::run) writes JSON Lines to standard output.
    pub fn feed(mut self, feed: impl AsRef<std::ffi::OsStr>) -> Self {
        match Target::parse(feed.as_ref()) {
            Ok(target) => self.feeds.push(target),
            Err(fault) => self.faults.push(format!("feed: {fault}")),
        }
        self
    }

    /// Whether to add to feeds that exist, rather than refuse them: off.
    pub fn append(self, append: bool) -> Self {
        Self { append, ..self }
    }

    /// Whether to write CSV without a BOM and without guarding against formulas: off.
    pub fn plain_csv(self, plain_csv: bool) -> Self {
        Self { plain_csv, ..self }
    }

    /// The folder for [`Download`](crate::Download)s: `files`.
    pub fn files(self, folder: impl Into<PathBuf>) -> Self {
        Self { files: folder.into(), ..self }
    }

    /// Keeps the crawl's state in a folder or at a `redis://` URL, so that running it again resumes it.
    pub fn job(mut self, job: impl AsRef<std::ffi::OsStr>) -> Self {
        match Location::parse(job.as_ref()) {
            Ok(location) => self.job = Some(location),
            Err(fault) => self.faults.push(format!("job: {fault}")),
        }
        self
    }

    /// Stops after this many pages.
    pub fn max_pages(self, pages: u64) -> Self {
        Self { max_pages: Some(pages), ..self }
    }

    /// Stops after this many items.
    pub fn max_items(self, items: u64) -> Self {
        Self { max_items: Some(items), ..self }
    }

    /// Goes no more than this many links from a start page.
    pub fn max_depth(self, depth: u32) -> Self {
        Self { max_depth: Some(depth), ..self }
    }

    /// Starts no request after this long.
    pub fn max_time(self, time: Duration) -> Self {
        Self { max_time: Some(time.min(LONGEST_WAIT)), ..self }
    }

    /// Whether any failed page makes the crawl end in an error: off.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    pub(crate) fn add_headers(&mut self, headers: Vec<OwnHeader>) {
        self.headers.extend(headers);
        self.headers.sort_by_key(|own| own.domain.as_ref().map(String::len));
    }

    fn check_concurrency(mut self, setting: &str, count: usize) -> Self {
        if !(1..=MAX_CONCURRENCY).contains(&count) {
            self.faults
                .push(format!("{setting}: must be from 1 to {MAX_CONCURRENCY}, not {count}"));
        }
        self
    }

    /// The most time for one callback, or for one stage of the pipeline on one item.
    pub(crate) fn callback_timeout(&self) -> Duration {
        self.timeout.max(Duration::from_secs(20))
    }

    pub(crate) fn connections(&self) -> usize {
        self.max_connections.max(self.concurrency)
    }

    pub(crate) fn parse_all<T>(
        &mut self,
        setting: &str,
        texts: impl IntoIterator<Item: AsRef<str>>,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Vec<T> {
        let parsed = texts.into_iter().map(|text| parse(text.as_ref()));
        parsed
            .filter_map(|value| {
                value.map_err(|fault| self.faults.push(format!("{setting}: {fault}"))).ok()
            })
            .collect()
    }
}

/// Leaves out what may hold secrets.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("name", &self.name)
            .field("allowed_domains", &self.allowed_domains)
            .field("delay", &self.delay)
            .field("concurrency", &self.concurrency)
            .finish_non_exhaustive()
    }
}
