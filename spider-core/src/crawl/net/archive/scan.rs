//! `--scan`: reads archives from end to end, and holds each response until its visit is over.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use futures_util::{Stream, stream};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use url::Url;

use super::replay::{Archives, Replay};
use super::{drawing, key};
use crate::crawl::base::{CrawlError, CrawlResult, lock};
use crate::crawl::formats::warc::{Damage, Head, Keep, Kind, Reader, Record};

/// So many records are held for each core. A large one counts as several.
const FOR_EACH_CORE: usize = 12;
const LARGE: usize = 512 << 10;

/// The records that have been read, and whose visits are not over.
pub(super) struct Held {
    records: Mutex<HashMap<u64, Arc<Record>>>,
    room: Arc<Semaphore>,
    most: usize,
}

/// A response that has been read. Dropping this makes room for another.
pub(crate) struct Scanned {
    pub number: u64,
    pub url: Url,
    /// The key of the session that fetched it.
    pub session: Option<Arc<str>>,
    /// Whether the request that fetched it wanted it drawn.
    pub is_to_draw: bool,
    archives: Arc<Archives>,
    _room: OwnedSemaphorePermit,
}

impl Drop for Scanned {
    fn drop(&mut self) {
        let _record = lock(&self.archives.held.records).remove(&self.number);
    }
}

impl Held {
    pub fn new() -> Self {
        let most = FOR_EACH_CORE * std::thread::available_parallelism().map_or(1, usize::from);
        Self { records: Mutex::default(), room: Arc::new(Semaphore::new(most)), most }
    }

    /// The spider's own `fetch` may add to the URL. If it asks for another, that is not this record.
    pub fn record(&self, number: u64, url: &Url) -> Option<Arc<Record>> {
        let record = lock(&self.records).get(&number).cloned();
        record.filter(|record| {
            record.head.url().is_some_and(|own| url.as_str().starts_with(own.as_str()))
        })
    }
}

impl Replay {
    /// Each response that may be a page, in order.
    pub fn scan(&self) -> CrawlResult<impl Stream<Item = Scanned> + use<>> {
        let (sender, mut scanned) = mpsc::unbounded_channel();
        let archives = Arc::clone(&self.0);
        let runtime = Handle::current();
        let read = move || {
            let mut count = 0;
            for path in &archives.files {
                let hand_on = |record| {
                    count += 1;
                    hand_on(&archives, record, count, &sender, &runtime)
                };
                match catch_unwind(AssertUnwindSafe(|| read_file(&archives, path, hand_on))) {
                    Ok(Some(())) => {}
                    Ok(None) => return,
                    Err(_) => {
                        let reason = "the reader has panicked".into();
                        archives.report(&Damage { path: path.clone(), offset: 0, reason });
                    }
                }
            }
        };
        let thread = std::thread::Builder::new().name("scan".into()).spawn(read);
        thread.map_err(|error| CrawlError::failed(format!("cannot start a thread: {error}")))?;
        Ok(stream::poll_fn(move |context| scanned.poll_recv(context)))
    }
}

/// `None` once the crawl wants no more.
fn read_file(
    archives: &Archives,
    path: &std::path::Path,
    mut hand_on: impl FnMut(Record) -> Option<()>,
) -> Option<()> {
    let limit = Archives::block_limit(archives.settings.fetching.max_body_size);
    let keep =
        |head: &Head| if is_page(head) && head.len <= limit { Keep::InMemory } else { Keep::Start };
    for record in Reader::all(path, 0, keep) {
        match record {
            Ok(record) if is_page(&record.head) => hand_on(record)?,
            Ok(_) => {}
            Err(damage) => archives.report(&damage),
        }
    }
    Some(())
}

fn hand_on(
    archives: &Arc<Archives>,
    record: Record,
    number: u64,
    sender: &mpsc::UnboundedSender<Scanned>,
    runtime: &Handle,
) -> Option<()> {
    let view = view_of(&record.head);
    let is_to_draw = view.is_some() || record.head.field(key::PURPOSE).is_some();
    let Some(url) = view.or_else(|| record.head.url()).filter(|url| url.path() != "/robots.txt")
    else {
        return Some(());
    };
    let session = key::session_in(&record.head).map(Into::into);
    let held = &archives.held;
    let weight = (1 + record.size() / LARGE).min(held.most) as u32;
    let room = runtime.block_on(async {
        tokio::select! {
            biased;
            room = Arc::clone(&held.room).acquire_many_owned(weight) => room.ok(),
            () = sender.closed() => None,
        }
    })?;
    lock(&held.records).insert(number, record.into());
    sender
        .send(Scanned {
            number,
            url,
            session,
            is_to_draw,
            archives: Arc::clone(archives),
            _room: room,
        })
        .ok()
}

fn is_page(head: &Head) -> bool {
    matches!(head.kind, Kind::Response | Kind::Resource | Kind::Revisit)
        && head.field(key::PURPOSE).is_none_or(|purpose| purpose == key::TO_DRAW)
        || view_of(head).is_some()
}

/// A view that a hash route names has no response of its own, so its drawing stands for one.
fn view_of(head: &Head) -> Option<Url> {
    let drawn = Some(head).filter(|head| head.kind == Kind::Conversion);
    drawn.and_then(drawing::url_of).filter(|url| url.fragment().is_some())
}
