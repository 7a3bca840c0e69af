//! Which hosts a crawl may visit, and which of them the user has named.

use std::sync::{OnceLock, RwLock};

use foldhash::HashSet;
use http::HeaderName;
use url::{Host, Url};

use super::failure::{CrawlError, CrawlResult};
use super::sync::{read, write};
use crate::extract::quoted;

#[derive(Default)]
pub(crate) struct Scope {
    /// Each with its subdomains.
    domains: RwLock<HashSet<String>>,
    /// Only these may have a private address.
    named: RwLock<HashSet<String>>,
    /// The domain, scheme and port of each start that is not on https and port 443.
    endpoints: RwLock<HashSet<String>>,
    /// Without `allowed_domains`, every start host is in scope.
    follows_starts: bool,
    /// A secret header that names no site, and so needs a scope of one.
    unnamed_secret: Option<HeaderName>,
    first_site: OnceLock<String>,
    second_site: OnceLock<String>,
}

impl Scope {
    pub fn new(follows_starts: bool, unnamed_secret: Option<HeaderName>) -> Self {
        Self { follows_starts, unnamed_secret, ..Self::default() }
    }

    /// Adds a domain that the user has named.
    pub fn allow(&self, domain: &str) {
        self.name(domain);
        self.join(domain);
    }

    /// Notes a URL that the crawl starts at, and says whether that changed anything. One from the
    /// command line joins even a scope that `allowed_domains` has set.
    pub fn add_start(&self, url: &Url, is_given: bool) -> bool {
        let domain = start_domain(url);
        let joins = (self.follows_starts || is_given) && !read(&self.domains).contains(domain);
        if joins {
            self.join(domain);
        }
        self.add_own(url) || joins
    }

    fn join(&self, domain: &str) {
        if self.unnamed_secret.is_some() {
            let site = site_of(domain);
            if self.first_site.get_or_init(|| site.into()) != site {
                self.second_site.get_or_init(|| site.into());
            }
        }
        write(&self.domains).insert(domain.into());
    }

    /// Whether a secret header that names no site may go here. Starts may add sites at any time,
    /// and none but the first is ever sent it.
    pub fn is_on_first_site(&self, url: &Url) -> bool {
        let Some(first) = self.first_site.get() else { return false };
        self.second_site.get().is_none() || url.host_str().map(site_of) == Some(first)
    }

    /// Fails once the scope has two sites and a secret header that could be for either.
    pub fn check_secrets(&self) -> CrawlResult {
        match (&self.unnamed_secret, self.first_site.get(), self.second_site.get()) {
            (Some(name), Some(first), Some(second)) => Err(CrawlError::usage(format!(
                "the header {name} may be a secret, and the crawl has several sites, such as \
                 {first} and {second}; name the one that it is for, as in \
                 --header '{first}={name}: VALUE' or `Settings::site_header`"
            ))),
            _ => Ok(()),
        }
    }

    /// Notes a URL that the user gave, without widening the scope, and says whether it is news.
    pub fn add_own(&self, url: &Url) -> bool {
        let is_new_endpoint = !self.may_have_secrets(url)
            && write(&self.endpoints).insert(endpoint(start_domain(url), url));
        self.name(url.host_str().unwrap_or_default()) || is_new_endpoint
    }

    /// No link may draw a secret to plain http or to another port, unless the user starts there.
    pub fn may_have_secrets(&self, url: &Url) -> bool {
        is_plain_https(url)
            || domains_of(url).any(|domain| read(&self.endpoints).contains(&endpoint(domain, url)))
    }

    /// Lets the host have a private address, and says whether that is new.
    pub fn name(&self, host: &str) -> bool {
        !self.is_named(host) && write(&self.named).insert(host.trim_end_matches('.').into())
    }

    pub fn is_named(&self, host: &str) -> bool {
        read(&self.named).contains(host.trim_end_matches('.'))
    }

    /// Whether nothing has named a site.
    pub fn is_empty(&self) -> bool {
        read(&self.domains).is_empty()
    }

    pub fn contains(&self, url: &Url) -> bool {
        url.host_str().is_some_and(|host| self.contains_host(host))
    }

    pub fn contains_host(&self, host: &str) -> bool {
        let domains = read(&self.domains);
        domains_above(host).any(|name| domains.contains(name))
    }
}

/// The host and each domain above it. A name too long for DNS has none.
pub(crate) fn domains_of(url: &Url) -> impl Iterator<Item = &str> {
    url.host_str().into_iter().flat_map(domains_above)
}

fn domains_above(host: &str) -> impl Iterator<Item = &str> {
    let host = Some(host.trim_end_matches('.')).filter(|host| host.len() <= 253);
    std::iter::successors(host, |name| Some(name.split_once('.')?.1))
}

/// A site as browsers count them: the registrable domain, or else the host itself.
pub(crate) fn site_of(host: &str) -> &str {
    let host = host.trim_end_matches('.');
    let is_address = host.starts_with('[') || host.parse::<std::net::Ipv4Addr>().is_ok();
    psl::domain_str(host).filter(|_| !is_address).unwrap_or(host)
}

pub(crate) fn is_plain_https(url: &Url) -> bool {
    url.scheme() == "https" && url.port().is_none()
}

/// The host without its `www.`, unless that leaves a public suffix: `www.gov.uk` is not `gov.uk`.
fn start_domain(url: &Url) -> &str {
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    host.strip_prefix("www.").filter(|rest| psl::domain_str(rest).is_some()).unwrap_or(host)
}

fn endpoint(domain: &str, url: &Url) -> String {
    format!("{}://{domain}:{}", url.scheme(), url.port_or_known_default().unwrap_or_default())
}

/// A host name or an address, as URLs spell it.
pub(crate) fn parse_domain(text: &str) -> Result<String, String> {
    let text = text.trim();
    let host = Host::parse(text).or_else(|_| Host::parse(&format!("[{text}]")));
    if let Some(host) = host.ok().filter(|_| !text.starts_with(['.', '*'])) {
        return Ok(host.to_string().trim_end_matches('.').into());
    }
    let address = text.rsplit('@').next().unwrap_or(text).rsplit("://").next().unwrap_or(text);
    let bare = address.trim_start_matches(['*', '.']).split([':', '/']).next().unwrap_or_default();
    let advice = if bare.is_empty() { "such as example.com".into() } else { quoted(bare) };
    let rule = "a domain has no scheme, port, path or wildcard, and includes its subdomains";
    Err(format!("{rule}: write {advice}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    fn inside(settings: Settings, hosts: &'static str) -> Vec<&'static str> {
        let scope = settings.scope();
        hosts
            .split(' ')
            .filter(|host| scope.contains(&Url::parse(&format!("http://{host}/")).unwrap()))
            .collect()
    }

    #[test]
    fn a_domain_has_its_subdomains_and_no_lookalikes() {
        let settings = Settings::new("test")
            .allowed_domains(["Bücher.example"])
            .start_urls(["http://other.example"]);
        let hosts =
            "bücher.example a.bücher.example.:81 xbücher.example bücher.example.org other.example";
        assert_eq!(inside(settings, hosts), ["bücher.example", "a.bücher.example.:81"]);
    }

    #[test]
    fn start_hosts_lose_their_www_unless_a_public_suffix_is_left() {
        let settings = Settings::new("test").start_urls([
            "http://www.shop.example",
            "http://www.gov.uk",
            "http://a.b.example",
        ]);
        let hosts = "shop.example m.shop.example www.gov.uk tax.gov.uk b.example";
        assert_eq!(inside(settings, hosts), ["shop.example", "m.shop.example", "www.gov.uk"]);
    }
}
