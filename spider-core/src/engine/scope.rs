//! Which hosts a crawl may visit, and which of them the user has named.

use std::sync::RwLock;

use foldhash::HashSet;
use url::{Host, Url};

use crate::Settings;
use crate::error::quoted;
use crate::fetch::proxy;
use crate::sync::{read, write};

pub(crate) struct Scope {
    /// Each with its subdomains.
    domains: RwLock<HashSet<String>>,
    /// Only these may have a private address.
    named: RwLock<HashSet<String>>,
    /// Without `allowed_domains`, every start host is in scope.
    follows_starts: bool,
}

impl Scope {
    pub fn new(settings: &Settings) -> Self {
        let allowed: HashSet<String> =
            settings.allowed_domains.iter().chain(&settings.extra_domains).cloned().collect();
        let scope = Self {
            follows_starts: settings.allowed_domains.is_empty(),
            named: allowed.clone().into(),
            domains: allowed.into(),
        };
        for host in settings.start_urls.iter().chain(&settings.sitemaps).filter_map(Url::host_str) {
            scope.add_start(host, settings.replaced_starts.is_some());
        }
        for host in settings.replaced_starts.iter().flatten().filter_map(Url::host_str) {
            scope.add_start(host, false);
        }
        let relays =
            settings.mirrors.iter().map(|mirror| &mirror.stand_in).chain(&settings.proxies);
        relays.filter_map(Url::host_str).for_each(|host| _ = scope.name(host));
        proxy::hosts_in_environment().for_each(|host| _ = scope.name(&host));
        scope
    }

    /// Notes a host that the crawl starts at, and says whether that changed anything. One from the
    /// command line joins even a scope that `allowed_domains` has set.
    pub fn add_start(&self, host: &str, is_given: bool) -> bool {
        let host = host.trim_end_matches('.');
        // `www.gov.uk` is not all of `gov.uk`.
        let bare = host.strip_prefix("www.").filter(|rest| psl::domain_str(rest).is_some());
        let joins = (self.follows_starts || is_given)
            && !read(&self.domains).contains(bare.unwrap_or(host));
        if joins {
            write(&self.domains).insert(bare.unwrap_or(host).into());
        }
        self.name(host) || joins
    }

    /// Lets the host have a private address, and says whether that is new.
    pub fn name(&self, host: &str) -> bool {
        !self.is_named(host) && write(&self.named).insert(host.trim_end_matches('.').into())
    }

    pub fn is_named(&self, host: &str) -> bool {
        read(&self.named).contains(host.trim_end_matches('.'))
    }

    pub fn contains(&self, url: &Url) -> bool {
        let (host, domains) =
            (url.host_str().unwrap_or_default().trim_end_matches('.'), read(&self.domains));
        std::iter::successors(Some(host), |name| Some(name.split_once('.')?.1))
            .any(|name| domains.contains(name))
    }
}

pub(crate) fn is_within(host: &str, domain: &str) -> bool {
    host.trim_end_matches('.')
        .strip_suffix(domain)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// A host name or an address, as URLs spell it.
pub(crate) fn parse_domain(text: &str) -> Result<String, String> {
    let text = text.trim();
    let host = Host::parse(text).or_else(|_| Host::parse(&format!("[{text}]")));
    match host.ok().filter(|_| !text.starts_with(['.', '*'])) {
        Some(host) => Ok(host.to_string().trim_end_matches('.').into()),
        None => {
            let after_scheme =
                text.rsplit(['@']).next().unwrap_or(text).rsplit("://").next().unwrap_or(text);
            let bare = after_scheme
                .trim_start_matches(['*', '.'])
                .split([':', '/'])
                .next()
                .unwrap_or_default();
            let advice = if bare.is_empty() { "such as example.com".into() } else { quoted(bare) };
            Err(format!(
                "a domain has no scheme, port, path or wildcard, and includes its subdomains: write {advice}"
            ))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inside(settings: Settings, hosts: &'static str) -> Vec<&'static str> {
        let scope = Scope::new(&settings);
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
