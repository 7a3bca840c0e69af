//! The flags of every spider. A config file has the same names, and is read by the same parser.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use crate::crawl::base::parse_domain;
use crate::crawl::settings::{Mirror, OwnHeader, Settings, Target, parse_proxy};
use crate::extract::parse_web_url;

/// The command line of a spider. Flatten it into your own arguments, and pass it to
/// [`run_with`](crate::run_with).
// Values that may hold a password are taken as plain text, since clap would repeat a bad one.
#[derive(Clone, Default, clap::Args)]
#[command(about = None, long_about = None, allow_negative_numbers = true)]
#[group(id = "typed_spider")]
pub struct Args {
    /// Pages to start from, in place of the spider's own
    #[arg(value_name = "URL")]
    start_urls: Vec<String>,
    /// A file of URLs to start from, one a line, or - for standard input
    #[arg(long = "urls", value_name = "FILE")]
    url_list: Option<PathBuf>,
    /// A sitemap, feed or robots.txt to start from
    #[arg(long = "sitemap", alias = "sitemaps", value_name = "URL")]
    sitemaps: Vec<String>,
    /// Pass over sitemap entries last changed before this day
    #[arg(long, value_name = "YYYY-MM-DD")]
    modified_since: Option<jiff::civil::Date>,
    /// Another domain to crawl, with its subdomains
    #[arg(long = "allowed-domain", alias = "allowed-domains", value_name = "DOMAIN")]
    allowed_domains: Vec<String>,
    /// A TOML file with any of these options, which the command line overrides
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,

    /// Where to write items: .jsonl, .json, .csv, .db, .parquet or postgres://… [default: standard output]
    #[arg(short = 'o', long = "output", aliases = ["feed", "feeds"], value_name = "FEED", help_heading = "Output")]
    feeds: Vec<OsString>,
    /// As -o, but replace the feed if it exists. Alone, replace those of -o
    #[arg(short = 'O', long, value_name = "FEED", num_args = 0..=1, default_missing_value = "", help_heading = "Output")]
    overwrite: Vec<OsString>,
    /// Add to feeds that exist, if they have the same columns
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, help_heading = "Output")]
    append: Option<bool>,
    /// Write CSV without a BOM, and without guarding against formulas
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, help_heading = "Output")]
    plain_csv: Option<bool>,
    /// The folder for downloaded files [default: files]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    files: Option<PathBuf>,

    /// Keep the crawl's state in this folder or at redis://…, so that the same command resumes it
    #[arg(long, value_name = "DIR", help_heading = "Jobs and limits")]
    job: Option<OsString>,
    /// Try the job's failed pages again
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, help_heading = "Jobs and limits")]
    retry_failed: Option<bool>,
    /// Stop after this many pages
    #[arg(long, value_name = "N", help_heading = "Jobs and limits")]
    max_pages: Option<u64>,
    /// Stop after this many items
    #[arg(long, value_name = "N", help_heading = "Jobs and limits")]
    max_items: Option<u64>,
    /// Go no more than this many links from a start page
    #[arg(long, value_name = "N", help_heading = "Jobs and limits")]
    max_depth: Option<u32>,
    /// Start no request after this long
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Jobs and limits")]
    max_time: Option<Duration>,
    /// Exit with status 1 if any page failed
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, help_heading = "Jobs and limits")]
    strict: Option<bool>,

    /// The least time between requests to a host: 0, 1.5 or 250ms [default: 1]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Fetching")]
    delay: Option<Duration>,
    /// Lengthen the delay for a host that is slow or failing
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, help_heading = "Fetching")]
    adaptive_delay: Option<bool>,
    /// The most requests in flight to a host [default: 4]
    #[arg(long, value_name = "N", help_heading = "Fetching")]
    concurrency: Option<usize>,
    /// The most requests in flight over all hosts [default: 256]
    #[arg(long, value_name = "N", help_heading = "Fetching")]
    max_connections: Option<usize>,
    /// The most time for one download [default: 60]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Fetching")]
    timeout: Option<Duration>,
    /// How often to try again after a passing fault [default: 4]
    #[arg(long, value_name = "N", help_heading = "Fetching")]
    retries: Option<u32>,
    /// Whether to obey robots.txt [default: true]
    #[arg(long, value_name = "BOOL", help_heading = "Fetching")]
    obey_robots: Option<bool>,
    /// The User-Agent header
    #[arg(long, value_name = "TEXT", help_heading = "Fetching")]
    user_agent: Option<String>,
    /// A header for the spider's own domains. With several sites, a secret one must name its DOMAIN
    #[arg(
        long = "header",
        alias = "headers",
        value_name = "[DOMAIN=]NAME: VALUE",
        help_heading = "Fetching"
    )]
    headers: Vec<String>,
    /// Fetch an origin's pages from another, and contact no origin that has no mirror
    #[arg(
        long = "mirror",
        alias = "mirrors",
        value_name = "ORIGIN=ORIGIN",
        help_heading = "Fetching"
    )]
    mirrors: Vec<String>,
    /// An http, https, socks5 or socks5h proxy. Several take turns
    #[arg(long = "proxy", alias = "proxies", value_name = "URL", help_heading = "Fetching")]
    proxies: Vec<String>,
    /// Also trust the certificates in this PEM file
    #[arg(long = "ca-cert", value_name = "FILE", help_heading = "Fetching")]
    ca_certs: Vec<PathBuf>,
    /// The most bytes in a page [default: 64MiB]
    #[arg(long, value_name = "SIZE", help_heading = "Fetching")]
    max_body_size: Option<bytesize::ByteSize>,
    /// The most bytes in a downloaded file [default: 1GiB]
    #[arg(long, value_name = "SIZE", help_heading = "Fetching")]
    max_file_size: Option<bytesize::ByteSize>,
    /// The Chromium that renders pages [default: found on PATH]
    #[arg(long, value_name = "PROGRAM", help_heading = "Fetching")]
    browser: Option<PathBuf>,

    /// Show what the spider makes of one page, and crawl no further
    #[arg(long, value_name = "URL", help_heading = "Looking inside")]
    pub(super) check: Option<String>,
    /// A saved copy of the page for --check
    #[arg(long, value_name = "PAGE", requires = "check", help_heading = "Looking inside")]
    pub(super) file: Option<PathBuf>,
    /// For --check, send the page to the `carrying` rule of this type, with this value
    #[arg(long, value_name = "TYPE=JSON", requires = "check", help_heading = "Looking inside")]
    pub(super) carry: Option<String>,
    /// Print the rules, or which of them takes this URL
    #[arg(long, value_name = "URL", num_args = 0..=1, default_missing_value = "", conflicts_with = "check", help_heading = "Looking inside")]
    pub(super) routes: Option<String>,
    /// Keep responses in this folder, and answer from it
    #[arg(long, value_name = "DIR", help_heading = "Looking inside")]
    cache: Option<PathBuf>,
    /// Answer from the cache alone
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, help_heading = "Looking inside")]
    offline: Option<bool>,
    /// Ask the site whether each cached page has changed
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, help_heading = "Looking inside")]
    refresh: Option<bool>,
    /// Write the summary as JSON
    #[arg(long, value_name = "FILE", help_heading = "Looking inside")]
    stats: Option<PathBuf>,
    /// Write a report as one HTML page
    #[arg(long, value_name = "FILE", help_heading = "Looking inside")]
    report: Option<PathBuf>,
    /// Serve Prometheus metrics at a port of loopback, or at an address and port
    #[arg(long, value_name = "ADDR", value_parser = listening_address, help_heading = "Looking inside")]
    metrics: Option<SocketAddr>,
}

fn listening_address(text: &str) -> Result<SocketAddr, &'static str> {
    if !cfg!(feature = "metrics") {
        return Err("this needs the `metrics` feature of typed-spider, in Cargo.toml");
    }
    let port = text.trim_start_matches("localhost").trim_start_matches(':').parse();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address.or(Err("write a port, such as 9100, or an address and port, such as 0.0.0.0:9100"))
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    parsed.ok_or("write seconds, such as 0 or 1.5, or a time with its unit, such as 250ms or 2h")
}

impl Args {
    /// Whether `--mirror` was given.
    pub fn has_mirror(&self) -> bool {
        !self.mirrors.is_empty()
    }

    /// Overrides `settings`. What is wrong with a value joins their faults.
    pub(super) fn apply(mut self, mut settings: Settings) -> Settings {
        // `-O` takes an optional value, so a start URL right after it lands there.
        for value in &mut self.overwrite {
            if let Some(url) = value.to_str().filter(|text| parse_web_url(text).is_ok()) {
                self.start_urls.push(url.into());
                value.clear();
            }
        }
        self.apply_starts(&mut settings);
        self.apply_feeds(&mut settings);

        if !self.mirrors.is_empty() {
            settings.mirrors = settings.parse_all("--mirror", &self.mirrors, Mirror::parse);
        }
        if !self.proxies.is_empty() {
            settings.proxies = settings.parse_all("--proxy", &self.proxies, parse_proxy);
        }
        self.apply_headers(&mut settings);
        settings.ca_certs.extend(self.ca_certs);
        settings.retry_failed = self.retry_failed.unwrap_or(settings.retry_failed);
        // Turning one of these on turns the other off.
        settings.offline = self.offline.unwrap_or(settings.offline && self.refresh != Some(true));
        settings.refresh = self.refresh.unwrap_or(settings.refresh && self.offline != Some(true));
        if settings.offline && settings.refresh {
            settings.faults.push("--offline cannot be used with --refresh".into());
        }
        settings.stats = self.stats.or(settings.stats);
        settings.report = self.report.or(settings.report);
        settings.metrics = self.metrics.or(settings.metrics);

        macro_rules! pass_on {
            ($($name:ident $(as $convert:expr)?),*) => {$(
                if let Some(value) = self.$name $(.as_ref().map($convert))? {
                    settings = settings.$name(value);
                }
            )*};
        }
        pass_on!(
            modified_since,
            cache,
            browser,
            max_connections,
            files,
            job,
            max_pages,
            max_items,
            max_depth,
            max_time,
            delay,
            concurrency,
            timeout
        );
        pass_on!(append, plain_csv, strict, adaptive_delay);
        pass_on!(retries, obey_robots, user_agent as String::as_str, max_body_size as |size| size.0, max_file_size as |size| size.0);
        settings
    }

    fn apply_starts(&mut self, settings: &mut Settings) {
        let start_urls = settings.parse_all("start URL", &self.start_urls, parse_web_url);
        let sitemaps = settings.parse_all("--sitemap", &self.sitemaps, parse_web_url);
        if !(start_urls.is_empty() && sitemaps.is_empty() && self.url_list.is_none()) {
            let replaced = settings.replaced_starts.get_or_insert_default();
            replaced.extend(std::mem::replace(&mut settings.start_urls, start_urls));
            replaced.extend(std::mem::replace(&mut settings.sitemaps, sitemaps));
            settings.url_list = self.url_list.take();
        }
        let domains = settings.parse_all("--allowed-domain", &self.allowed_domains, parse_domain);
        settings.extra_domains.extend(domains);
    }

    /// A header overrides whatever else the spider would send under its name.
    fn apply_headers(&self, settings: &mut Settings) {
        let mut headers = settings.parse_all("--header", &self.headers, OwnHeader::parse);
        for new in &mut headers {
            new.overridden_credentials = settings.credentials.len();
            settings.headers.retain(|old| !new.covers(old));
        }
        if self.user_agent.is_some() {
            settings.headers.retain(|old| old.name != http::header::USER_AGENT);
        }
        settings.add_headers(headers);
    }

    fn apply_feeds(&self, settings: &mut Settings) {
        let given = self.feeds.iter().map(|feed| (feed, false));
        let given: Vec<_> = given
            .chain(self.overwrite.iter().filter(|feed| !feed.is_empty()).map(|feed| (feed, true)))
            .collect();
        if !given.is_empty() {
            settings.feeds.clear();
        }
        for (feed, replace) in given {
            match Target::parse(feed) {
                Ok(target) => settings.feeds.push(target.replacing(replace)),
                Err(fault) => settings.faults.push(format!("-o: {fault}")),
            }
        }
        let append = self.append == Some(true);
        if append && !self.overwrite.is_empty() {
            settings.faults.push("--overwrite cannot be used with --append".into());
        }
        if append || self.overwrite.iter().any(|feed| feed.is_empty()) {
            settings.feeds =
                settings.feeds.drain(..).map(|target| target.replacing(!append)).collect();
        }
    }
}

/// Leaves out the values, which may hold secrets.
impl std::fmt::Debug for Args {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Args").finish_non_exhaustive()
    }
}
