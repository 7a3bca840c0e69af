//! Every setting, declared once. Its comment is both its documentation and its `--help`.

pub(crate) mod declare;
mod derived;
pub(crate) mod lists;
pub(crate) mod overrides;
mod paths;
mod value;

use std::ffi::{OsStr, OsString};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use jiff::civil::Date;
use regex::Regex;
use url::Url;

use self::declare::Takes::{Many, One, Switch};
use self::declare::settings;
use self::value::*;
use super::credentials::Credential;
use super::location::Location;
use super::mirror::Mirror;
use super::own_header::OwnHeader;
use super::target::Target;

settings! {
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
        name: String,
        sitemap_pattern: Option<Regex>,
        /// The spider's own start URLs, if others were given in their place. Their hosts stay in scope.
        replaced_starts: Option<Vec<Url>>,
        /// The spider's own. Those of `starts` widen the scope, whichever way it is set.
        own_domains: Vec<String>,
        credentials: Vec<Credential>,
        /// Under `--check`, no file is saved.
        is_dry: bool,
        /// Each bad value so far: the setting, and what is wrong.
        errors: Vec<(String, String)>,
    }

    starts: StartSettings "Where to start" {
        /// Pages to start from, in place of the spider's own.
        start_urls: Vec<Url> = Vec::new(), [] Many("URL"), lists::start_urls;
        /// A sitemap, feed or robots.txt to start from.
        sitemaps: Vec<Url> = Vec::new(), ["sitemap", "sitemaps"] Many("URL"), lists::sitemaps;
        /// Another domain to crawl, with its subdomains.
        extra_domains: Vec<String> = Vec::new(), ["allowed-domain", "allowed-domains"] Many("DOMAIN"), lists::domains;
        /// A parameter to drop from links, besides utm_* and its like. NAME may end in *.
        dropped_query: Vec<String> = Vec::new(), ["drop-query"] Many("NAME"), lists::drop_query;
        /// A parameter that links keep, though it would be dropped. '*' keeps all.
        kept_query: Vec<String> = Vec::new(), ["keep-query"] Many("NAME"), lists::keep_query;
    } {
        /// A file of URLs to start from: a list or a spreadsheet's export, or - for standard input.
        urls(impl Into<PathBuf>): Option<PathBuf> = None, some_path, One("FILE"), os_str;
        /// Skips sitemap entries last changed before this day. Entries without a date are kept.
        modified_since(Date): Option<Date> = None, some, One("YYYY-MM-DD"), day;
    }

    output: OutputSettings "Output" {
        /// Where to write items: .jsonl, .json, .csv, .db, .parquet or postgres://…. Default: standard output.
        feeds: Vec<Target> = Vec::new(), ["output", "feed", "feeds"] Many("FEED"), lists::feeds;
        /// As -o, but replaces the feed if it exists. Alone, replaces those of -o.
        overwrite: bool = false, [] Many("FEED"), lists::overwrite;
        /// A feed that each sound run of the job adds to: the items that are new, changed or gone.
        changes: Vec<Target> = Vec::new(), ["changes"] Many("FEED"), lists::changes;
    } {
        /// Adds to feeds that exist, if their columns fit, rather than refuse them.
        append(bool): bool = false, Ok, Switch, from_str;
        /// Keeps one row for each key in the databases of -o. Rows of items that are gone stay.
        upsert(bool): bool = false, Ok, Switch, from_str;
        /// Writes CSV without a BOM, and without guarding against formulas.
        plain_csv(bool): bool = false, Ok, Switch, from_str;
        /// The folder for downloaded files. Default: files.
        files(impl Into<PathBuf>): PathBuf = "files".into(), path, One("DIR"), os_str;
    }

    limits: LimitSettings "Jobs and limits" {} {
        /// Keeps the crawl's state in this folder or at a Redis URL, so that running it again resumes it.
        job(impl AsRef<OsStr>): Option<Location> = None, value::job, One("DIR"), os_str;
        /// Resumes the job's run if it is unfinished, and otherwise starts the next.
        again(bool): bool = false, Ok, Switch, from_str;
        /// Writes the feeds from the job's last sound run, and makes no request.
        export(bool): bool = false, Ok, Switch, from_str;
        /// Tries the job's failed pages again.
        retry_failed(bool): bool = false, Ok, Switch, from_str;
        /// Stops after this many pages.
        max_pages(u64): Option<u64> = None, some, One("N"), from_str;
        /// Stops after this many items.
        max_items(u64): Option<u64> = None, some, One("N"), from_str;
        /// Goes no more than this many links from a start page.
        max_depth(u32): Option<u32> = None, some, One("N"), from_str;
        /// Starts no request after this long.
        max_time(Duration): Option<Duration> = None, some, One("TIME"), duration;
        /// Ends in an error, with exit status 1, if any page failed.
        strict(bool): bool = false, Ok, Switch, from_str;
    }

    verdict: VerdictSettings "The verdict" {
        /// The run is broken if a field is found in fewer of the items, such as price=90%.
        min_filled: Vec<(String, f64)> = Vec::new(), ["min-filled"] Many("FIELD=PERCENT"), lists::min_filled;
    } {
        /// The run is broken with fewer items. Default: with none, or a third fewer than the last sound run.
        min_items(u64): Option<u64> = None, some, One("N"), from_str;
        /// The run is broken if a larger share of all pages fails, such as 5% (0.05 in Rust). Default: if
        /// most pages of an item rule do.
        max_failed(f64): Option<f64> = None, some_share, One("PERCENT"), value::percent;
        /// Takes this run as the new normal, even if it looks broken.
        accept(bool): bool = false, Ok, Switch, from_str;
    }

    fetching: FetchSettings "Fetching" {
        /// A header for the spider's own domains, or for one domain.
        headers: Vec<OwnHeader> = Vec::new(), ["header", "headers"] Many("[DOMAIN=]NAME: VALUE"), lists::headers;
        /// Fetches an origin's pages from another, and contacts no origin that has no mirror.
        mirrors: Vec<Mirror> = Vec::new(), ["mirror", "mirrors"] Many("ORIGIN=ORIGIN"), lists::mirrors;
        /// An http, https or SOCKS proxy. Several take turns, but a session with a key or a login keeps to one.
        proxies: Vec<Url> = Vec::new(), ["proxy", "proxies"] Many("URL"), lists::proxies;
        /// Also trusts the certificates in this PEM or DER file.
        ca_certs: Vec<PathBuf> = Vec::new(), ["ca-cert"] Many("FILE"), lists::ca_certs;
    } {
        /// The least time between requests to a host. A longer Crawl-delay wins. Default: 1 s.
        delay(Duration): Duration = Duration::from_secs(1), wait, One("TIME"), duration;
        /// Lengthens the delay for a host that is slow or failing, up to 60 s.
        adaptive_delay(bool): bool = false, Ok, Switch, from_str;
        /// The most requests in flight to one host. Default: 4.
        concurrency(usize): usize = 4, count, One("N"), from_str;
        /// The most requests in flight over all hosts, unless the concurrency is higher. Default: 256.
        max_connections(usize): usize = 256, count, One("N"), from_str;
        /// The most time for a page or a callback, and for a file to stall. Default: 60 s.
        timeout(Duration): Duration = Duration::from_secs(60), above_zero, One("TIME"), duration;
        /// How often to try again after a transient error. With 0, no outage is waited out. Default: 4
        /// for a page, and 2 for a file, a login or a start URL whose host has never answered.
        retries(u32): Option<u32> = None, some, One("N"), from_str;
        /// How many sessions share the start URLs, each with its own cookies, proxy and login. One that
        /// is blocked hands its pages to another. Default: 1.
        sessions(usize): usize = 1, count, One("N"), from_str;
        /// Lets proxies take turns in every session, for a site that ties no login to an address.
        rotate_proxies(bool): bool = false, Ok, Switch, from_str;
        /// Whether to obey robots.txt. Default: true.
        obey_robots(bool): bool = true, Ok, One("BOOL"), from_str;
        /// The User-Agent. The first of its words that a robots.txt has a group for picks the rules.
        /// Default: the spider's name and typed-spider/VERSION.
        user_agent(&str): String = String::new(), value::user_agent, One("TEXT"), value::text;
        /// The most bytes in a page, after decompression. Default: 64 MiB.
        max_body_size(u64): u64 = 64 << 20, Ok, One("SIZE"), size;
        /// The most bytes in a downloaded file. Default: 1 GiB.
        max_file_size(u64): u64 = 1 << 30, Ok, One("SIZE"), size;
        /// The Chromium or Chrome that renders pages. Default: the one on PATH.
        browser(impl Into<PathBuf>): Option<PathBuf> = None, some_path, One("PROGRAM"), os_str;
        /// The most screens that a `scroll` step goes down, and the most clicks of a `click_all`.
        /// Default: 200.
        max_repeats(usize): usize = 200, count, One("N"), from_str;
    }

    archives: ArchiveSettings "Archives" {
        /// Answers from these WARC files, or folders of them, with no network and no delay.
        replay: Vec<PathBuf> = Vec::new(), ["replay"] Many("PATH"), lists::replay;
        /// Passes every response in these WARC files or folders to its rule, and follows nothing.
        scan: Vec<PathBuf> = Vec::new(), ["scan"] Many("PATH"), lists::scan;
    } {
        /// Keeps every request and response in this WARC file, but no password, cookie or login.
        archive(impl Into<PathBuf>): Option<PathBuf> = None, value::archive, One("FILE.warc.gz"), os_str;
        /// The size at which the archive goes on in another file. Default: 1 GB.
        archive_size(u64): u64 = 1_000_000_000, Ok, One("SIZE"), size;
    }

    inspection: InspectionSettings "Looking inside" {} {
        /// Keeps responses in this folder, and answers from it whatever their age.
        cache(impl Into<PathBuf>): Option<PathBuf> = None, some_path, One("DIR"), os_str;
        /// Answers from the cache alone.
        offline(bool): bool = false, Ok, Switch, from_str;
        /// Asks the site whether each cached page has changed.
        refresh(bool): bool = false, Ok, Switch, from_str;
        /// Prints only what is wrong, and so nothing after a sound run.
        quiet(bool): bool = false, Ok, Switch, from_str;
        /// Writes the summary as JSON.
        stats(impl Into<PathBuf>): Option<PathBuf> = None, some_path, One("FILE"), os_str;
        /// Writes a report as one HTML page.
        report(impl Into<PathBuf>): Option<PathBuf> = None, some_path, One("FILE"), os_str;
        /// Serves Prometheus metrics at this address. The flag also takes a port of loopback.
        metrics(SocketAddr): Option<SocketAddr> = None, value::metrics, One("ADDR"), value::address;
    }
}

impl Settings {
    /// The defaults, for a spider of this name. The name is in its User-Agent and marks its jobs.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        let token = name.replace(|c: char| !(c.is_ascii_alphanumeric() || c == '_'), "-");
        let user_agent = format!("{token} typed-spider/{}", env!("CARGO_PKG_VERSION"));
        Self { name, ..Self::defaults() }.user_agent(&user_agent)
    }

    /// Keeps an error for the start of the crawl.
    pub(crate) fn unless_bad<T>(&mut self, setting: &str, value: Result<T, String>) -> Option<T> {
        value.map_err(|error| self.errors.push((setting.into(), error))).ok()
    }

    /// Passes each text that can be parsed to `method`.
    pub(super) fn with_each<'a, T>(
        self,
        texts: &'a [OsString],
        parse: impl Fn(&'a OsStr) -> Result<T, String>,
        method: impl Fn(Self, T) -> Self,
    ) -> Self {
        texts.iter().fold(self, |mut settings, text| match settings.unless_bad("", parse(text)) {
            Some(value) => method(settings, value),
            None => settings,
        })
    }
}

/// Leaves out what may hold secrets.
impl std::fmt::Debug for Settings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Settings")
            .field("name", &self.name)
            .field("allowed_domains", &self.own_domains)
            .field("delay", &self.fetching.delay)
            .field("concurrency", &self.fetching.concurrency)
            .finish_non_exhaustive()
    }
}
