//! The settings that are lists. A method adds to its list, and most flags replace it.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use regex::Regex;

use super::Settings;
use super::value::{percent, share, text};
use crate::crawl::base::parse_domain;
use crate::crawl::settings::credentials::Credential;
use crate::crawl::settings::mirror::Mirror;
use crate::crawl::settings::own_header::OwnHeader;
use crate::crawl::settings::proxy::parse_proxy;
use crate::crawl::settings::target::Target;
use crate::crawl::settings::tracking::{Tracking, parse_name};
use crate::extract::parse_web_url;

type Parse<T> = fn(&str) -> Result<T, String>;

impl Settings {
    /// Adds pages to start from. Each runs the `start` rule and has its links followed.
    pub fn start_urls(mut self, urls: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let urls = self.parse_all("start_urls", urls, parse_web_url);
        self.starts.start_urls.extend(urls);
        self
    }

    /// Adds sitemaps, RSS or Atom feeds, or robots.txt files that list sitemaps. The URLs in them
    /// go through the rules.
    pub fn sitemaps(mut self, urls: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let urls = self.parse_all("sitemaps", urls, parse_web_url);
        self.starts.sitemaps.extend(urls);
        self
    }

    /// Of the sitemaps that an index or a robots.txt lists, reads only those whose URL has a match
    /// of this regex. By default all are read.
    pub fn sitemap_pattern(mut self, pattern: &str) -> Self {
        let regex = Regex::new(pattern).map_err(|error| error.to_string());
        self.sitemap_pattern = self.unless_bad("sitemap_pattern", regex);
        self
    }

    /// Adds domains to crawl, each with its subdomains. Without any, the crawl stays on the start
    /// hosts and their subdomains, ignoring a leading `www.`.
    pub fn allowed_domains(mut self, domains: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let domains = self.parse_all("allowed_domains", domains, parse_domain);
        self.own_domains.extend(domains);
        self
    }

    /// Drops these parameters from links and sitemap entries before they are routed, as `utm_*`,
    /// `gclid`, `fbclid`, `;jsessionid` and their like are by default. Letter case does not count,
    /// and a name that ends in `*` stands for all that start so.
    ///
    /// ```
    /// # use typed_spider::Settings;
    /// let settings = Settings::new("teas").drop_query(["sort", "aff_*"]).keep_query(["utm_zone"]);
    /// ```
    pub fn drop_query(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let names = self.parse_all("drop_query", names, parse_name);
        self.starts.dropped_query.extend(names);
        self
    }

    /// Spares parameters that would be dropped by default or by [`drop_query`](Self::drop_query).
    /// `"*"` leaves every link as it is written.
    pub fn keep_query(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let names = self.parse_all("keep_query", names, parse_name);
        self.starts.kept_query.extend(names);
        self
    }

    pub(crate) fn tracking(&self) -> Tracking<'_> {
        Tracking { dropped: &self.starts.dropped_query, kept: &self.starts.kept_query }
    }

    /// Sets a header on requests to the spider's own domains.
    ///
    /// Unless it is as harmless as `Accept` or `User-Agent`, it is taken for a secret. It then goes
    /// only over https on port 443, or as a start URL of that site does, and a crawl of several
    /// sites is an error: use [`site_header`](Self::site_header) there.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        let header = self.unless_bad("header", OwnHeader::new(None, name, value));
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
        let header = self.unless_bad("site_header", OwnHeader::new(Some(domain), name, value));
        self.add_headers(header);
        self
    }

    /// Sends HTTP basic authentication to a domain and its subdomains. It goes only over
    /// https on port 443, or as a start URL of that site does.
    pub fn basic_auth(mut self, domain: &str, user: &str, password: &str) -> Self {
        let credential = self.unless_bad("basic_auth", Credential::new(domain, user, password));
        self.credentials.extend(credential);
        self
    }

    /// Fetches one origin's pages from another. Rules and items still see the real URLs. While a
    /// mirror is set, origins without one are not contacted.
    pub fn mirror(mut self, origin: &str, mirror: &str) -> Self {
        let mirror = self.unless_bad("mirror", Mirror::new(origin, mirror));
        self.fetching.mirrors.extend(mirror);
        self
    }

    /// Adds `http`, `https`, `socks5` or `socks5h` proxies, which take turns, except that a
    /// [`Session`](crate::Session) with a key or a login keeps to one. One that fails is rested.
    /// Without any, `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY` apply.
    pub fn proxies(mut self, urls: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let proxies = self.parse_all("proxies", urls, parse_proxy);
        self.fetching.proxies.extend(proxies);
        self
    }

    /// Trusts the certificates in a PEM or DER file, besides the system's.
    pub fn ca_cert(mut self, path: impl Into<PathBuf>) -> Self {
        self.fetching.ca_certs.push(path.into());
        self
    }

    /// Adds a feed: a `.jsonl`, `.json`, `.csv`, `.db` or `.parquet` file, or a `postgres://` URL.
    /// Without any, [`run`](crate::run) writes JSON Lines to standard output.
    pub fn feed(self, feed: impl AsRef<OsStr>) -> Self {
        self.add_feed(feed.as_ref(), false)
    }

    /// Adds a feed of changes, in any format of [`feed`](Self::feed). Each sound run of the
    /// [`job`](Self::job) adds the items that are new, changed or gone since the last sound run.
    ///
    /// ```
    /// # use typed_spider::Settings;
    /// let settings = Settings::new("teas").job("state").again(true).changes("changes-{date}.jsonl");
    /// ```
    pub fn changes(mut self, feed: impl AsRef<OsStr>) -> Self {
        let target = self.unless_bad("changes", Target::parse(feed.as_ref()));
        self.output.changes.extend(target);
        self
    }

    /// Replaces feeds that exist once the run has ended well, rather than refuse them.
    pub fn overwrite(mut self, overwrite: bool) -> Self {
        self.output.overwrite = overwrite;
        self
    }

    /// The run is broken if a field is found in a smaller share of the items, such as 0.9. This takes
    /// the place of the field's comparison with earlier runs, so with 0 it may come and go.
    ///
    /// The field is named as in the feeds, or as `Kind.field`. A default counts as not found.
    pub fn min_filled(mut self, field: &str, least: f64) -> Self {
        if let Some(least) = self.unless_bad("min_filled", share(least)) {
            self.verdict.min_filled.retain(|(earlier, _)| earlier != field);
            self.verdict.min_filled.push((field.into(), least));
        }
        self
    }

    /// Adds WARC files, or folders of them, to run the crawl against. It then uses no network, makes
    /// no login and has no delay. Each page has its recorded time, and one that is not there fails.
    ///
    /// ```
    /// # use typed_spider::Settings;
    /// let today = Settings::new("teas").archive("pages-{date}.warc.gz");
    /// let later = Settings::new("teas").replay(["pages-2026-03-01.warc.gz"]);
    /// ```
    pub fn replay(mut self, paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.archives.replay.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Adds WARC files, or folders of them, whose every response goes to the rule that claims its
    /// URL. Nothing is followed or fetched.
    ///
    /// ```
    /// # use typed_spider::Settings;
    /// let settings = Settings::new("teas").allowed_domains(["shop.example"]).scan(["archives"]);
    /// ```
    pub fn scan(mut self, paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.archives.scan.extend(paths.into_iter().map(Into::into));
        self
    }

    fn add_feed(mut self, feed: &OsStr, replace: bool) -> Self {
        let target = self.unless_bad("feed", Target::parse(feed));
        self.output.feeds.extend(target.map(|target| Target { replace, ..target }));
        self
    }

    /// They are kept from the widest domain to the narrowest, and then in the order given.
    fn add_headers(&mut self, headers: impl IntoIterator<Item = OwnHeader>) {
        self.fetching.headers.extend(headers);
        self.fetching.headers.sort_by_key(|own| own.domain.as_ref().map(String::len));
    }

    fn parse_all<T>(
        &mut self,
        name: &str,
        texts: impl IntoIterator<Item: AsRef<str>>,
        parse: Parse<T>,
    ) -> Vec<T> {
        texts.into_iter().filter_map(|text| self.unless_bad(name, parse(text.as_ref()))).collect()
    }

    fn parse_flag<T>(&mut self, values: &[OsString], parse: Parse<T>) -> Vec<T> {
        values.iter().filter_map(|value| self.unless_bad("", text(value).and_then(parse))).collect()
    }
}

/// A flag that replaces a list with its own values.
macro_rules! replacing {
    ($($group:ident.$list:ident: $parse:expr;)*) => {$(
        pub(super) fn $list(mut settings: Settings, values: &[OsString]) -> Settings {
            settings.$group.$list = settings.parse_flag(values, $parse);
            settings
        }
    )*};
}
replacing! {
    starts.start_urls: parse_web_url;
    starts.sitemaps: parse_web_url;
    fetching.mirrors: Mirror::parse;
    fetching.proxies: parse_proxy;
}

pub(super) fn domains(mut settings: Settings, values: &[OsString]) -> Settings {
    let domains = settings.parse_flag(values, parse_domain);
    settings.starts.extra_domains.extend(domains);
    settings
}

/// It takes the names out of those that the spider keeps, since a flag overrides a method.
pub(super) fn drop_query(mut settings: Settings, values: &[OsString]) -> Settings {
    let names = settings.parse_flag(values, parse_name);
    let is_named = |kept: &String| names.iter().any(|name| name.eq_ignore_ascii_case(kept));
    settings.starts.kept_query.retain(|kept| !is_named(kept));
    settings.drop_query(names)
}

pub(super) fn keep_query(mut settings: Settings, values: &[OsString]) -> Settings {
    let names = settings.parse_flag(values, parse_name);
    settings.keep_query(names)
}

pub(super) fn min_filled(mut settings: Settings, values: &[OsString]) -> Settings {
    let limits = settings.parse_flag(values, |text| {
        let (field, least) =
            text.rsplit_once('=').ok_or("write FIELD=PERCENT, such as price=90%")?;
        Ok((field.trim().to_owned(), percent(least.as_ref())?))
    });
    limits.iter().fold(settings, |settings, (field, least)| settings.min_filled(field, *least))
}

pub(super) fn replay(settings: Settings, values: &[OsString]) -> Settings {
    settings.replay(values)
}

pub(super) fn scan(settings: Settings, values: &[OsString]) -> Settings {
    settings.scan(values)
}

pub(super) fn ca_certs(settings: Settings, values: &[OsString]) -> Settings {
    values.iter().fold(settings, Settings::ca_cert)
}

/// A header overrides whatever else the spider would send under its name.
pub(crate) fn headers(mut settings: Settings, values: &[OsString]) -> Settings {
    let mut headers = settings.parse_flag(values, OwnHeader::parse);
    for new in &mut headers {
        new.overridden_credentials = settings.credentials.len();
        settings.fetching.headers.retain(|old| !new.covers(old));
    }
    settings.add_headers(headers);
    settings
}

pub(super) fn feeds(mut settings: Settings, values: &[OsString]) -> Settings {
    if values.is_empty() {
        settings.output.feeds.clear();
    }
    values.iter().fold(settings, Settings::feed)
}

pub(super) fn changes(mut settings: Settings, values: &[OsString]) -> Settings {
    settings.output.changes.clear();
    values.iter().fold(settings, Settings::changes)
}

/// An empty value stands for every feed, and no value for none.
pub(super) fn overwrite(settings: Settings, values: &[OsString]) -> Settings {
    let is_for_all = values.iter().any(|value| value.is_empty());
    let mut settings = settings.overwrite(is_for_all);
    settings.output.append &= !is_for_all;
    let named = values.iter().filter(|value| !value.is_empty());
    named.fold(settings, |settings, feed| settings.add_feed(feed, true))
}
