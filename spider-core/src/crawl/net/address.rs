//! Keeps links, redirects and DNS answers from leading into the crawler's own network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::crawl::base::Scope;

#[derive(Debug)]
pub(crate) struct PrivateAddress(String);

impl std::fmt::Display for PrivateAddress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self(host) = self;
        write!(f, "{host} is not on the public internet; name it in `allowed_domains` to crawl it")
    }
}

impl std::error::Error for PrivateAddress {}

/// Checks a host that is an address, which no resolver sees.
pub(crate) fn check_literal(url: &Url, scope: &Scope) -> Result<(), PrivateAddress> {
    let host = url.host_str().unwrap_or_default();
    let is_private = literal(url).map_or(is_localhost(host), |address| !is_public(address));
    if is_private && !scope.is_named(host) { Err(PrivateAddress(host.into())) } else { Ok(()) }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    literal(url).map_or(url.host_str().is_some_and(is_localhost), |address| address.is_loopback())
}

fn is_localhost(host: &str) -> bool {
    host.trim_end_matches('.').rsplit('.').next() == Some("localhost")
}

pub(super) fn literal(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

/// The system's resolver, without the answers that a host may not have. Connections are made to
/// these very addresses, so a second answer cannot differ from the one that was checked.
pub(super) struct GuardedResolver {
    pub scope: Arc<Scope>,
    /// The host of the client's proxy. It may be private, but no link may lead there for that.
    pub proxy: Option<String>,
}

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let is_named =
            self.scope.is_named(name.as_str()) || self.proxy.as_deref() == Some(name.as_str());
        Box::pin(async move {
            let answers = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<_> =
                answers.filter(|answer| is_named || is_public(answer.ip())).collect();
            if allowed.is_empty() {
                return Err(PrivateAddress(name.as_str().into()).into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_reserved = matches!(
        address.octets(),
        [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
    );
    !(is_reserved
        || address.is_loopback()
        || address.is_private()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let inner = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // IPv4-mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => is_public_v4(inner(high, low)),
        // Teredo, and documentation.
        [0x2001, 0 | 0xdb8, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    fn is_allowed(host: &str) -> bool {
        let scope = Settings::new("test").allowed_domains(["10.9.9.9", "localhost"]).scope();
        check_literal(&Url::parse(&format!("http://{host}/")).unwrap(), &scope).is_ok()
    }

    #[test]
    fn private_addresses_are_refused_however_they_are_written() {
        let hosts = "127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.0.9 \
            100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 2130706433 0x7f.1 017700000001 [::1] [::] [fe80::1] \
            [fc00::1] [fd00::9] [ff02::1] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::] \
            a.localhost";
        assert_eq!(hosts.split_whitespace().find(|host| is_allowed(host)), None);
    }

    #[test]
    fn public_and_named_addresses_pass() {
        let hosts = "172.15.0.1 172.32.0.1 100.128.0.1 11.0.0.1 [2600::1] [::ffff:11.0.0.1] [64:ff9b::b00:1] \
            example.com 10.9.9.9 localhost";
        assert_eq!(hosts.split_whitespace().find(|host| !is_allowed(host)), None);
    }

    #[tokio::test]
    async fn an_answer_of_loopback_is_only_for_a_named_host() {
        let resolve = |settings: Settings| {
            GuardedResolver { scope: Arc::new(settings.scope()), proxy: None }
                .resolve("localhost".parse().unwrap())
        };
        assert!(
            resolve(Settings::new("test")).await.is_err_and(|error| error.is::<PrivateAddress>())
        );
        assert!(resolve(Settings::new("test").allowed_domains(["localhost"])).await.is_ok());
    }
}
