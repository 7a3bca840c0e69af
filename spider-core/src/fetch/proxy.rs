//! Proxies, which take turns, and rest while they fail.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use url::Url;

use crate::error::without_password;
use crate::sync::lock;

pub(crate) fn parse_proxy(text: &str) -> Result<Url, String> {
    let url = Url::parse(text.trim()).ok().filter(|url| url.has_host());
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h"));
    // The text is not shown, since it may hold a password.
    url.ok_or_else(|| {
        "write a proxy as http://, https://, socks5:// or socks5h://[user:password@]host:port"
            .into()
    })
}

/// The hosts of the proxies that reqwest takes from the environment.
pub(crate) fn hosts_in_environment() -> impl Iterator<Item = String> {
    let names = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].into_iter();
    let values = names
        .flat_map(|name| [name.into(), name.to_lowercase()])
        .filter_map(|name| std::env::var(name).ok());
    values.filter_map(|value| {
        Some(
            Url::parse(&format!("http://{}", value.rsplit("://").next()?)).ok()?.host_str()?.into(),
        )
    })
}

pub(super) struct Proxies {
    pub urls: Vec<Url>,
    state: Mutex<(usize, Vec<Health>)>,
}

#[derive(Clone, Copy)]
struct Health {
    faults_in_a_row: u32,
    rests_until: Instant,
}

impl Proxies {
    pub fn new(urls: &[Url]) -> Self {
        let health = Health { faults_in_a_row: 0, rests_until: Instant::now() };
        Self { urls: urls.to_vec(), state: Mutex::new((0, vec![health; urls.len()])) }
    }

    /// The next one that is not resting, or else the one whose rest ends first.
    pub fn pick(&self) -> Option<usize> {
        let ((next, health), now) = (&mut *lock(&self.state), Instant::now());
        let in_turn = (*next..health.len()).chain(0..*next);
        let picked = in_turn.min_by_key(|&index| health[index].rests_until.max(now))?;
        *next = picked + 1;
        Some(picked)
    }

    pub fn any_awake(&self) -> bool {
        lock(&self.state).1.iter().any(|health| health.rests_until <= Instant::now())
    }

    pub fn note_success(&self, index: usize) {
        lock(&self.state).1[index] = Health { faults_in_a_row: 0, rests_until: Instant::now() };
    }

    /// Notes a failed request, and says whether the proxy is to blame. The site may be at fault
    /// instead, so it takes a refusal, a closed port or three faults in a row.
    pub async fn note_fault(&self, index: usize, was_refused: bool) -> bool {
        let url = &self.urls[index];
        let address = format!(
            "{}:{}",
            url.host_str().unwrap_or_default(),
            url.port_or_known_default().unwrap_or(1080)
        );
        let probe =
            tokio::time::timeout(Duration::from_secs(5), tokio::net::TcpStream::connect(address));
        let is_dead = was_refused || !matches!(probe.await, Ok(Ok(_)));

        let health = &mut lock(&self.state).1[index];
        health.faults_in_a_row += 1;
        let is_to_blame = is_dead || health.faults_in_a_row >= 3;
        if is_to_blame && health.rests_until <= Instant::now() {
            let rest = Duration::from_secs(15 << health.faults_in_a_row.min(6));
            tracing::warn!("resting the proxy {} for {rest:?}", without_password(url));
            health.rests_until = Instant::now() + rest;
        }
        is_to_blame
    }
}
