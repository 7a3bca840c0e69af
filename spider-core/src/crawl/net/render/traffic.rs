//! What a page's requests say of it: whether it is at rest, what it lacks, and the JSON it has had.
//!
//! A round is the time from the page's loading, or from a click or a scroll, until the next.

use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use bytes::Bytes;
use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use typed_spider_select::Format;
use url::{Position, Url};

use crate::crawl::base::Failure;
use crate::extract::{Page, Parts};

const MAX_REQUESTS_A_ROUND: usize = 500;
/// A request that has been answered this often in a round is one that the page repeats for ever.
const REPEATS: usize = 3;
/// About the size of a reply without its body.
const REPLY_SIZE: u64 = 1024;

/// A request that is under way.
pub(super) struct Ticket {
    number: usize,
    /// The same for each time that it is made.
    key: u64,
    /// Whether many like it, but for their query and numbers, had been answered before it.
    is_routine: bool,
    shape: u64,
}

#[derive(Default)]
struct Repeats {
    pending: usize,
    /// Of those, the ones that are not routine.
    fresh: usize,
    answers: usize,
    last_answer: u64,
    /// Whether the last two answers were the same.
    is_idle: bool,
}

impl Repeats {
    fn is_poll(&self) -> bool {
        self.answers >= REPEATS
    }
}

pub(super) struct Traffic {
    requests: HashMap<u64, Repeats>,
    answers_by_shape: HashMap<u64, usize>,
    total: usize,
    in_round: usize,
    last_answer: Instant,
    last_fresh_answer: Instant,
    /// The first of the site's own scripts and data that could not be fetched.
    pub lacking: Option<Failure>,
    /// The first request of the present step that may have been for more of its list, and failed.
    pub trouble: Option<Failure>,
    /// A URL that the page polls.
    pub poll: Option<Url>,
    /// The hosts that have given the page JSON.
    sources: HashSet<String>,
    /// Each with the number of its request. `None` once they have outgrown their room.
    replies: Option<Vec<(usize, Page)>>,
    room: u64,
}

impl Traffic {
    /// `room` is for the bytes of all JSON replies.
    pub fn new(room: u64) -> Self {
        Self {
            requests: HashMap::default(),
            answers_by_shape: HashMap::default(),
            total: 0,
            in_round: 0,
            last_answer: Instant::now(),
            last_fresh_answer: Instant::now(),
            lacking: None,
            trouble: None,
            poll: None,
            sources: HashSet::default(),
            replies: Some(Vec::new()),
            room,
        }
    }

    /// A request that gives something new each time may be how the page loads more, so it must
    /// prove to be a poll again.
    pub fn begin_round(&mut self) {
        self.in_round = 0;
        self.answers_by_shape.clear();
        self.requests.retain(|_, repeats| {
            if !(repeats.is_poll() && repeats.is_idle) {
                repeats.answers = 0;
            }
            repeats.pending > 0 || repeats.is_poll()
        });
    }

    /// An error if the page has made too many.
    pub fn begin(&mut self, request: &Parts) -> Result<Ticket, String> {
        if self.in_round == MAX_REQUESTS_A_ROUND {
            return Err(format!("the page has made over {MAX_REQUESTS_A_ROUND} requests"));
        }
        self.in_round += 1;
        self.total += 1;
        let (url, extras) = (&request.url, request.extras());
        let body = without_clock(&String::from_utf8_lossy(&extras.body));
        let key = hash((&extras.method, without_clock(url.as_str()), body));
        let shape = hash(url[..Position::AfterPath].replace(|c: char| c.is_ascii_digit(), ""));
        let is_routine = self.answers_by_shape.get(&shape).is_some_and(|&count| count >= REPEATS);
        let repeats = self.requests.entry(key).or_default();
        repeats.pending += 1;
        repeats.fresh += usize::from(!is_routine);
        Ok(Ticket { number: self.total, key, is_routine, shape })
    }

    /// `data` is the answer, if the request was for data and has one.
    pub fn end(&mut self, ticket: Ticket, url: &Url, data: Option<&Page>) {
        *self.answers_by_shape.entry(ticket.shape).or_default() += 1;
        let repeats = self.requests.entry(ticket.key).or_default();
        if !repeats.is_poll() {
            self.last_answer = Instant::now();
            if !ticket.is_routine {
                self.last_fresh_answer = self.last_answer;
            }
        }
        let answer = hash(data.map(Page::body));
        repeats.is_idle = repeats.answers > 0 && repeats.last_answer == answer;
        repeats.last_answer = answer;
        repeats.answers += 1;
        repeats.pending -= 1;
        repeats.fresh -= usize::from(!ticket.is_routine);
        if repeats.is_poll() {
            self.poll.get_or_insert_with(|| url.clone());
        }
        let is_new = !repeats.is_idle;
        if let Some(reply) = data.filter(|reply| is_new && is_json(reply)) {
            self.keep(ticket.number, reply);
        }
    }

    fn keep(&mut self, number: usize, reply: &Page) {
        self.sources.extend(reply.url().host_str().map(String::from));
        match (self.room.checked_sub(reply.body().len() as u64 + REPLY_SIZE), &mut self.replies) {
            (Some(room), Some(replies)) => {
                self.room = room;
                // The fetched bytes hold a share of the budget for bodies in flight.
                let body = Bytes::copy_from_slice(reply.body());
                let (url, headers) = (reply.url().clone(), reply.headers().clone());
                let copy = Page::from_response(url, reply.status(), headers, body);
                replies.push((number, copy.with_fetched_at(reply.fetched_at())));
            }
            _ => self.replies = None,
        }
    }

    /// Another site's failure counts only if the page has had data from it, unlike a tracker's.
    pub fn note_trouble(&mut self, failure: &Failure, is_own: bool) {
        if is_own || self.sources.contains(failure.url().host_str().unwrap_or_default()) {
            self.trouble.get_or_insert_with(|| failure.clone());
        }
    }

    /// In the order of their requests. `None` if they were too large.
    pub fn take_replies(&mut self) -> Option<Vec<Page>> {
        let mut replies = self.replies.take()?;
        replies.sort_by_key(|&(number, _)| number);
        Some(replies.into_iter().map(|(_, reply)| reply).collect())
    }

    /// Zero while a request is under way. Polls do not count.
    pub fn idle_for(&self) -> Duration {
        let is_busy = self.awaited().any(|repeats| repeats.pending > 0);
        if is_busy { Duration::ZERO } else { self.last_answer.elapsed() }
    }

    /// As [`idle_for`](Self::idle_for), but routine requests do not count either.
    pub fn uneventful_for(&self) -> Duration {
        if self.awaits_news() { Duration::ZERO } else { self.last_fresh_answer.elapsed() }
    }

    /// Whether a request that is neither a poll nor routine is under way.
    pub fn awaits_news(&self) -> bool {
        self.awaited().any(|repeats| repeats.fresh > 0)
    }

    fn awaited(&self) -> impl Iterator<Item = &Repeats> {
        self.requests.values().filter(|repeats| !repeats.is_poll())
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn is_json(reply: &Page) -> bool {
    let is_like_json = matches!(reply.body().trim_ascii_start(), [b'{' | b'[', ..]);
    (200..300).contains(&reply.status())
        && !reply.body().is_empty()
        && (is_like_json || reply.document().format() == Format::Json)
}

/// Without the numbers that scripts add to get past caches: the time, and random fractions.
fn without_clock(text: &str) -> String {
    const DAY: u64 = 86_400;
    let now = jiff::Timestamp::now().as_second().unsigned_abs();
    let is_now = |number: u64| [number, number / 1000].iter().any(|it| it.abs_diff(now) < DAY);
    let mut kept = String::new();
    for piece in text.split_inclusive(|c: char| !c.is_ascii_digit()) {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &piece[..piece.len() - rest.len()];
        let is_random = digits.len() > 12 && kept.ends_with("=0.");
        kept += if is_random || digits.parse().is_ok_and(is_now) { rest } else { piece };
    }
    kept
}
