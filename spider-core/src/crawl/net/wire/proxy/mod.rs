//! Proxies, which take turns, and rest while they fail.

pub(crate) mod environment;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use url::Url;

use self::environment::NoProxy;
use crate::crawl::base::{CrawlResult, lock};

/// Which proxies a URL goes through: those of the settings, or else that of the environment.
pub(super) struct Proxies {
    http: Arc<Pool>,
    https: Arc<Pool>,
    no_proxy: Option<NoProxy>,
}

impl Proxies {
    pub fn new(given: &[Url]) -> CrawlResult<Self> {
        if !given.is_empty() {
            let pool = Pool::new(given);
            return Ok(Self { http: Arc::clone(&pool), https: pool, no_proxy: None });
        }
        Ok(Self {
            http: Pool::new(environment::proxy("HTTP_PROXY")?.as_slice()),
            https: Pool::new(environment::proxy("HTTPS_PROXY")?.as_slice()),
            no_proxy: Some(NoProxy::from_environment()),
        })
    }

    /// `None` if `target` is reached directly.
    pub fn pool_for(&self, target: &Url) -> Option<&Pool> {
        let pool = if target.scheme() == "https" { &self.https } else { &self.http };
        let is_direct =
            pool.urls.is_empty() || self.no_proxy.as_ref().is_some_and(|no| no.contains(target));
        (!is_direct).then_some(pool)
    }
}

pub(super) struct Pool {
    pub urls: Vec<Url>,
    state: Mutex<(usize, Vec<Health>)>,
}

#[derive(Clone, Copy)]
struct Health {
    errors_in_a_row: u32,
    rests_until: Instant,
}

impl Pool {
    pub fn new(urls: &[Url]) -> Arc<Self> {
        let health = Health { errors_in_a_row: 0, rests_until: Instant::now() };
        Arc::new(Self { urls: urls.to_vec(), state: Mutex::new((0, vec![health; urls.len()])) })
    }

    /// The next one that is not resting, or else the one whose rest ends first.
    pub fn pick(&self) -> usize {
        let (next, health) = &mut *lock(&self.state);
        let now = Instant::now();
        let in_turn = (*next..health.len()).chain(0..*next);
        let picked = in_turn.min_by_key(|&index| health[index].rests_until.max(now)).unwrap_or(0);
        *next = picked + 1;
        picked
    }

    /// Those that are not resting, from the one after `index` on, without itself.
    pub fn awake_after(&self, index: usize) -> Vec<usize> {
        let health = &lock(&self.state).1;
        let others = (index + 1..health.len()).chain(0..index);
        others.filter(|&other| health[other].rests_until <= Instant::now()).collect()
    }

    pub fn any_awake(&self) -> bool {
        lock(&self.state).1.iter().any(|health| health.rests_until <= Instant::now())
    }

    pub fn note_success(&self, index: usize) {
        lock(&self.state).1[index] = Health { errors_in_a_row: 0, rests_until: Instant::now() };
    }

    /// Notes a failed request, and says whether the proxy is to blame. The site may be to blame
    /// instead, so it takes a refusal, a closed port or three errors in a row.
    pub async fn note_error(&self, index: usize, was_refused: bool) -> bool {
        let url = &self.urls[index];
        let port = url.port_or_known_default().unwrap_or(1080);
        let address = format!("{}:{port}", url.host_str().unwrap_or_default());
        let probe =
            tokio::time::timeout(Duration::from_secs(5), tokio::net::TcpStream::connect(&address));
        let is_dead = was_refused || !matches!(probe.await, Ok(Ok(_)));

        let health = &mut lock(&self.state).1[index];
        health.errors_in_a_row += 1;
        let is_to_blame = is_dead || health.errors_in_a_row >= 3;
        if is_to_blame && health.rests_until <= Instant::now() {
            let rest = Duration::from_secs(15 << health.errors_in_a_row.min(6));
            tracing::warn!("resting the proxy {address} for {rest:?}");
            health.rests_until = Instant::now() + rest;
        }
        is_to_blame
    }
}
