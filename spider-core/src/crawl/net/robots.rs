//! Each origin's robots.txt. The texts wait in a temporary file, and only the latest are kept
//! parsed, so that any number of hosts cost one request each and little memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use url::{Position, Url};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::retry::is_transient;
use crate::crawl::base::{Cause, Failure, lock};
use crate::crawl::formats::RobotsTxt;

/// RFC 9309 allows a day. Old rules that could not be renewed are tried again sooner.
const KEEP_FOR: Duration = Duration::from_secs(24 * 3600);
const RETRY_AFTER: Duration = Duration::from_secs(60);
/// Parsed rules are forgotten once their texts come to this, unless they are only a few. They take
/// about five times as much.
const MAX_PARSED_BYTES: usize = 1 << 20;
const FEW: usize = 8;

/// A hash of a scheme, a host and a port.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Origin([u8; 16]);

impl Origin {
    pub fn of(url: &Url) -> Self {
        let address = &url[Position::BeforeHost..Position::AfterPort];
        Self(xxh3_128_with_seed(address.as_bytes(), url.scheme().len() as u64).to_ne_bytes())
    }
}

pub(super) struct Robots {
    user_agent: String,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    known: HashMap<Origin, Known>,
    parsed: HashMap<Origin, Arc<RobotsTxt>>,
    parsed_bytes: usize,
    file: Option<File>,
}

#[derive(Clone, Copy)]
struct Known {
    expires: Instant,
    /// The start and the length of its text, unless that could not be written.
    place: Option<(u64, u32)>,
}

impl Robots {
    pub fn new(user_agent: &str) -> Self {
        Self { user_agent: user_agent.into(), state: Mutex::default() }
    }

    /// `None` if they must be fetched.
    pub fn get(&self, origin: Origin) -> Option<Arc<RobotsTxt>> {
        let mut state = lock(&self.state);
        let known = *state.known.get(&origin).filter(|known| known.expires > Instant::now())?;
        if let Some(rules) = state.parsed.get(&origin) {
            return Some(Arc::clone(rules));
        }
        let text = state.read(known.place?).ok()?;
        drop(state);
        Some(self.parse(origin, &text))
    }

    /// Old rules serve better than none.
    pub fn get_expired(&self, origin: Origin) -> Option<Arc<RobotsTxt>> {
        lock(&self.state).known.get_mut(&origin)?.expires = Instant::now() + RETRY_AFTER;
        self.get(origin)
    }

    pub fn insert(&self, origin: Origin, text: &[u8]) -> Arc<RobotsTxt> {
        // One byte past the limit shows the parser that the last line may be cut.
        let text = &text[..text.len().min(robotxt::BYTE_LIMIT + 1)];
        let rules = self.parse(origin, text);
        let mut state = lock(&self.state);
        let place = state.write(text).ok();
        state.known.insert(origin, Known { expires: Instant::now() + KEEP_FOR, place });
        rules
    }

    fn parse(&self, origin: Origin, text: &[u8]) -> Arc<RobotsTxt> {
        let rules = Arc::new(RobotsTxt::parse(text, &self.user_agent));
        let mut state = lock(&self.state);
        if state.parsed_bytes > MAX_PARSED_BYTES && state.parsed.len() > FEW {
            state.parsed.clear();
            state.parsed_bytes = 0;
        }
        state.parsed_bytes += text.len() + size_of::<RobotsTxt>();
        state.parsed.insert(origin, Arc::clone(&rules));
        rules
    }
}

impl State {
    fn write(&mut self, text: &[u8]) -> io::Result<(u64, u32)> {
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        let file = self.file.insert(file);
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(text)?;
        Ok((start, text.len() as u32))
    }

    fn read(&mut self, (start, length): (u64, u32)) -> io::Result<Vec<u8>> {
        let file = self.file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        let mut text = vec![0; length as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut text)?;
        Ok(text)
    }
}

/// Whether a failure to fetch robots.txt says that there is none.
pub fn means_no_robots(failure: &Failure) -> bool {
    match failure.status() {
        Some(status) => status < 500 && !is_transient(status),
        None => matches!(failure.kind(), Cause::TooManyRedirects | Cause::BadRedirect),
    }
}
