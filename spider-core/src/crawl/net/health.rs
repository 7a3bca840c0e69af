//! Tells an outage from a bad page, and paces the probes while one lasts.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;
use url::Url;

use crate::crawl::base::lock;

/// How long pages wait for an outage to end.
pub(super) const PATIENCE: Duration = Duration::from_secs(600);
const LONGEST_PROBE_INTERVAL: Duration = Duration::from_secs(30);

/// How a host, or the network as a whole, has been answering.
#[derive(Default)]
pub(super) struct Health {
    state: Mutex<State>,
    /// Held while a suspicion is checked, so that requests which fail together make one probe.
    pub checking: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    answers: u64,
    failures_in_a_row: u32,
    /// The latest URL that answered and is safe to ask for again.
    known_good: String,
    outage: Option<Outage>,
}

struct Outage {
    since: Instant,
    next_probe: Instant,
    probes: u32,
    is_given_up: bool,
}

/// What a request is to do before it goes out.
#[derive(Debug, PartialEq)]
pub(super) enum Advice {
    Go,
    Probe(Url),
    WaitUntil(Instant),
    /// Fail without asking. `is_news` the first time in an outage.
    GiveUp {
        is_news: bool,
    },
}

impl Health {
    /// Says whether this ends an outage.
    pub fn note_answer(&self, repeatable: Option<&Url>) -> bool {
        let mut state = lock(&self.state);
        state.answers += 1;
        state.failures_in_a_row = 0;
        if let Some(url) = repeatable {
            url.as_str().clone_into(&mut state.known_good);
        }
        state.outage.take().is_some()
    }

    pub fn note_failure(&self) {
        lock(&self.state).failures_in_a_row += 1;
    }

    pub fn answers(&self) -> u64 {
        lock(&self.state).answers
    }

    pub fn known_good(&self) -> Option<Url> {
        lock(&self.state).known_good.parse().ok()
    }

    /// Whether enough has failed to justify a probe. It takes less if a page is about to be lost.
    pub fn is_suspect(&self, is_last_try: bool) -> bool {
        lock(&self.state).failures_in_a_row >= if is_last_try { 2 } else { 4 }
    }

    /// During an outage, whether pages still wait for its end.
    pub fn is_waited_for(&self) -> Option<bool> {
        lock(&self.state).outage.as_ref().map(|outage| outage.since.elapsed() < PATIENCE)
    }

    pub fn begin_outage(&self) {
        let since = Instant::now();
        let next_probe = since + Duration::from_secs(1);
        lock(&self.state).outage =
            Some(Outage { since, next_probe, probes: 0, is_given_up: false });
    }

    /// The known page and a waiting page take turns as the probe, since either may be bad itself.
    pub fn advise(&self) -> Advice {
        let state = &mut *lock(&self.state);
        let Some(outage) = &mut state.outage else { return Advice::Go };
        let now = Instant::now();
        if now < outage.next_probe && now < outage.since + PATIENCE {
            return Advice::WaitUntil(outage.next_probe);
        }
        if now < outage.next_probe {
            return Advice::GiveUp { is_news: !std::mem::replace(&mut outage.is_given_up, true) };
        }
        outage.probes += 1;
        outage.next_probe =
            now + LONGEST_PROBE_INTERVAL.min(Duration::from_secs(1 << outage.probes.min(5)));
        match state.known_good.parse() {
            Ok(url) if outage.probes % 2 == 1 => Advice::Probe(url),
            _ => Advice::Go,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_outage_is_probed_gently_for_ten_minutes_and_any_answer_ends_it() {
        let (health, home) = (Health::default(), Url::parse("http://a.example/").unwrap());
        health.note_answer(Some(&home));
        health.begin_outage();
        let (start, mut probes) = (Instant::now(), Vec::new());
        loop {
            match health.advise() {
                Advice::WaitUntil(then) => tokio::time::sleep_until(then).await,
                Advice::GiveUp { is_news } => break assert!(is_news),
                probe => probes.push(probe),
            }
        }
        assert!((PATIENCE..PATIENCE + LONGEST_PROBE_INTERVAL).contains(&start.elapsed()));
        assert_eq!((probes.len(), &probes[..2]), (24, &[Advice::Probe(home), Advice::Go][..]));
        assert_eq!(health.advise(), Advice::GiveUp { is_news: false });
        assert!(health.note_answer(None));
        assert_eq!(health.advise(), Advice::Go);
    }
}
