//! `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`, in either letter case.

use std::net::IpAddr;

use ipnet::IpNet;
use url::Url;

use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::net::address::{is_loopback, literal};
use crate::crawl::settings::parse_proxy;

/// The proxy in the variable `name`, or else in `ALL_PROXY`.
pub(super) fn proxy(name: &str) -> CrawlResult<Option<Url>> {
    let Some((name, value)) = variable(name).or_else(|| variable("ALL_PROXY")) else {
        return Ok(None);
    };
    parse_proxy(&value).map(Some).map_err(|error| CrawlError::usage(format!("{name}: {error}")))
}

/// The name as it is spelt in the environment, and a value that is not blank.
fn variable(name: &str) -> Option<(String, String)> {
    // In a CGI program, a visitor's `Proxy` header arrives as HTTP_PROXY.
    let is_cgi = std::env::var_os("REQUEST_METHOD").is_some();
    let names = [name.into(), name.to_lowercase()].into_iter();
    names.filter(|name| !(is_cgi && name == "HTTP_PROXY")).find_map(|name| {
        let value = std::env::var_os(&name)?.to_string_lossy().into_owned();
        (!value.trim().is_empty()).then_some((name, value))
    })
}

/// The hosts that are reached without the environment's proxy.
pub(super) struct NoProxy(Vec<(Hosts, Option<u16>)>);

enum Hosts {
    All,
    Network(IpNet),
    /// With its subdomains.
    Domain(String),
}

impl NoProxy {
    pub fn from_environment() -> Self {
        Self::parse(&variable("NO_PROXY").unwrap_or_default().1)
    }

    fn parse(list: &str) -> Self {
        let entries = list.split([',', ' ']).filter(|entry| !entry.is_empty());
        Self(entries.map(parse_entry).collect())
    }

    /// Loopback is always among them, since a proxy elsewhere could not reach this machine's.
    pub fn contains(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let has_host = |hosts: &Hosts| match (hosts, literal(url)) {
            (Hosts::All, _) => true,
            (Hosts::Network(network), Some(address)) => network.contains(&address),
            (Hosts::Domain(domain), None) => {
                host.strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
            }
            _ => false,
        };
        let has_port = |port: &Option<u16>| port.is_none() || *port == url.port_or_known_default();
        is_loopback(url) || self.0.iter().any(|(hosts, port)| has_host(hosts) && has_port(port))
    }
}

fn parse_entry(entry: &str) -> (Hosts, Option<u16>) {
    let is_host = |(host, _): &(&str, _)| host.ends_with(']') || !host.contains(':');
    let with_port = entry.rsplit_once(':').filter(is_host);
    let with_port = with_port.and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
    let (host, port) = with_port.unwrap_or((entry, None));
    let host = host.trim_matches(['[', ']']);
    let hosts = match host.parse().or_else(|_| host.parse::<IpAddr>().map(IpNet::from)) {
        Ok(network) => Hosts::Network(network),
        Err(_) if host == "*" => Hosts::All,
        Err(_) => Hosts::Domain(host.trim_start_matches('*').trim_matches('.').to_lowercase()),
    };
    (hosts, port)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_direct(list: &str, host: &str) -> bool {
        NoProxy::parse(list).contains(&Url::parse(&format!("http://{host}/")).unwrap())
    }

    #[test]
    fn entries_are_domains_networks_and_ports() {
        let list =
            "A.example, .b.example *.c.example,d.example:81,10.0.0.0/8,fd00::1,[fd00::2]:81,2.1";
        let direct = "a.example x.a.example. b.example x.c.example d.example:81 10.1.2.3 \
            [fd00::1] [fd00::2]:81 localhost 127.0.0.1";
        let proxied = "xa.example a.example.org d.example 192.0.2.1 [fd00::2] [fd00::3]";
        assert_eq!(direct.split(' ').find(|host| !is_direct(list, host)), None);
        assert_eq!(proxied.split(' ').find(|host| is_direct(list, host)), None);
        assert!(is_direct("*", "192.0.2.1") && !is_direct("", "a.example"));
    }
}
