//! What the network remembers of each host.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use foldhash::HashMap;
use url::Url;

use super::blocks::Blocks;
use super::challenge::challenge;
use super::error::{FetchError, NoPage};
use super::gate::{Gate, SharedGate};
use super::health::Health;
use super::retry;
use super::robots::Origin;
use crate::crawl::base::{SharedHosts, lock};
use crate::crawl::settings::Settings;
use crate::extract::{Page, Parts};

/// Once this many have been added, idle hosts are forgotten. Their robots.txt is kept elsewhere.
const MOST_ADDED: usize = 8000;

pub(super) struct Host {
    pub gate: Gate,
    pub health: Health,
    pub blocks: Blocks,
    /// The latest robots.txt that could not be fetched, and when. It is held while one is fetched.
    pub robots_failure: tokio::sync::Mutex<Option<Box<(Origin, Instant, NoPage)>>>,
}

pub(crate) struct Hosts {
    settings: Arc<Settings>,
    known: Mutex<Known>,
    shared: OnceLock<Arc<dyn SharedHosts>>,
    /// Of all hosts together.
    pub(super) health: Health,
    expects_answers: AtomicBool,
    has_met_a_block: AtomicBool,
}

#[derive(Default)]
struct Known {
    by_name: HashMap<String, Arc<Host>>,
    /// Since hosts were last forgotten.
    added: usize,
}

impl Hosts {
    pub(super) fn new(settings: Arc<Settings>) -> Self {
        let (known, shared, health, expects_answers) = Default::default();
        Self { settings, known, shared, health, expects_answers, has_met_a_block: false.into() }
    }

    /// From now on, each host's limits hold over all workers of the job.
    pub fn share(&self, hosts: Option<Arc<dyn SharedHosts>>) {
        hosts.map(|hosts| self.shared.set(hosts));
    }

    pub(super) fn get(&self, url: &Url) -> Arc<Host> {
        let name = url.host_str().unwrap_or_default();
        let mut known = lock(&self.known);
        if let Some(host) = known.by_name.get(name) {
            return Arc::clone(host);
        }
        known.added += 1;
        if known.added > MOST_ADDED {
            known
                .by_name
                .retain(|_, host| Arc::strong_count(host) > 1 || host.gate.not_before().is_some());
            known.added = 0;
        }
        let shared = self.shared.get().map(|hosts| SharedGate {
            hosts: Arc::clone(hosts),
            host: name.into(),
            concurrency: self.settings.fetching.concurrency,
        });
        let gate = Gate::new(&self.settings, shared);
        let host = Arc::new(Host {
            gate,
            health: Health::default(),
            blocks: Blocks::default(),
            robots_failure: Default::default(),
        });
        known.by_name.insert(name.into(), Arc::clone(&host));
        host
    }

    /// Takes a host's failure for an outage even before anything has answered, as a job that
    /// resumes may.
    pub fn expect_answers(&self) {
        self.expects_answers.store(true, Ordering::Relaxed);
    }

    /// Until it has, no request need ask its host about blocks.
    pub(super) fn has_met_a_block(&self) -> bool {
        self.has_met_a_block.load(Ordering::Relaxed)
    }

    /// Says whether there was one before.
    pub(super) fn note_a_block(&self) -> bool {
        self.has_met_a_block.swap(true, Ordering::Relaxed)
    }

    pub(super) fn was_answering(&self, host: &Host) -> bool {
        host.health.answers() > 0
            || self.expects_answers.load(Ordering::Relaxed) && self.health.answers() == 0
    }

    /// A host that has never answered may not exist, so it is waited for only if the network is down.
    pub(super) fn health_of<'a>(&'a self, host: &'a Host) -> &'a Health {
        if self.was_answering(host) { &host.health } else { &self.health }
    }

    pub(super) fn note_answer(
        &self,
        host: &Host,
        request: &Parts,
        is_page: bool,
        answer: &Result<Page, FetchError>,
    ) {
        match answer {
            Ok(page) if retry::is_transient(page.status()) => host.health.note_failure(),
            Ok(page) => {
                let is_repeatable = is_page
                    && request.extras().method == http::Method::GET
                    && challenge(page).is_none();
                let url = is_repeatable.then_some(&request.url);
                if host.health.note_answer(url) | self.health.note_answer(url) {
                    tracing::info!("{} is answering", request.url.host_str().unwrap_or_default());
                }
            }
            Err(error) if error.is_transient() => {
                host.health.note_failure();
                self.health.note_failure();
            }
            Err(_) => {}
        }
    }
}
