//! What the fetcher remembers of each host.

use std::sync::Arc;

use foldhash::HashMap;
use url::Url;

use super::fetcher::Fetcher;
use super::gate::Gate;
use super::health::Health;
use super::robots;
use super::shared_gate::SharedGate;
use crate::crawl::base::lock;

/// Past this, idle hosts are forgotten. That costs one more request for each robots.txt.
const MAX_BYTES: usize = 128 << 20;
const BYTES_A_HOST: usize = 1024;

pub(super) struct Host {
    pub gate: Gate,
    pub health: Health,
    pub robots: robots::Origins,
}

#[derive(Default)]
pub(super) struct Hosts {
    by_name: HashMap<String, Arc<Host>>,
    /// Roughly what has been added since hosts were last forgotten.
    pub bytes: usize,
}

impl Fetcher {
    pub(super) fn host(&self, url: &Url) -> Arc<Host> {
        let (name, mut hosts) = (url.host_str().unwrap_or_default(), lock(&self.hosts));
        if let Some(host) = hosts.by_name.get(name) {
            return Arc::clone(host);
        }
        hosts.bytes += BYTES_A_HOST;
        if hosts.bytes > MAX_BYTES {
            hosts
                .by_name
                .retain(|_, host| Arc::strong_count(host) > 1 || host.gate.not_before().is_some());
            hosts.bytes = 0;
        }
        let shared = self.shared_hosts.get().map(|hosts| SharedGate {
            hosts: Arc::clone(hosts),
            host: name.into(),
            concurrency: self.settings.fetching.concurrency,
        });
        let host = Host {
            gate: Gate::new(&self.settings, shared),
            health: Health::default(),
            robots: Default::default(),
        };
        Arc::clone(hosts.by_name.entry(name.into()).or_insert(Arc::new(host)))
    }
}
