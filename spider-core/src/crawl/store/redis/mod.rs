//! A job in Redis, shared by any number of workers. `job.lua` does the work.

mod client;
mod hosts;
mod runs;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};
use url::Url;

use self::client::JobClient;
use self::hosts::Hosts;
use super::entry::{Entry, unreadable};
use super::job::{FORMAT, Store, check_format, check_owner, no_job};
use super::log::{Log, Logged};
use super::notes::{Note, Notes};
use super::queue::{Accepted, Candidate, Finished, Key, Lease, Queue, Seen};
use super::run::Run;
use super::runs::{List, Runs, from_stored, to_stored};
use super::status::JobStatus;
use crate::crawl::base::{CrawlError, CrawlResult, Record, SharedHosts};
use crate::crawl::summary::Counts;
use crate::extract::{Fingerprint, Result};

/// A worker's leases end 15 s after its last beat.
const BEAT_EVERY: Duration = Duration::from_secs(2);
/// Every reply brings the counts, so they are asked for only once they are this old.
const FRESH_FOR: Duration = Duration::from_millis(100);
const BATCH: u64 = 1000;

pub(super) struct Redis {
    client: JobClient,
    counts: Counts,
    counted: Instant,
    /// The run that the counts and the notes are of, or 0 in format 1.
    run: u64,
    woken: HashSet<String>,
    /// By kind, and then by name.
    notes: HashMap<String, HashMap<String, Option<String>>>,
    hosts: Option<Hosts>,
    /// Dropping it stops the heartbeat.
    heart: Option<mpsc::Sender<()>>,
}

impl Redis {
    pub fn status(url: &Url, failures: u32) -> CrawlResult<JobStatus> {
        let (mut store, spider) = Self::attach(JobClient::new(url, &[])?, None)?;
        let failures = store.read("failures", 0, failures.into())?;
        let failures = failures.iter().map(|text| from_stored(text)).collect::<CrawlResult<_>>()?;
        let status = JobStatus { spider, counts: store.counts, runs: Vec::new(), failures };
        if store.run == 0 {
            return Ok(status);
        }
        let history = store.read_list(List::History, 0, store.run as usize)?;
        status.with_runs(&history, &store.current_run()?)
    }

    /// The pages that the job has kept of its last sound run.
    #[cfg(feature = "repair")]
    pub fn samples(url: &Url, spider: &str, ca_certs: &[PathBuf]) -> CrawlResult<Vec<String>> {
        let (mut store, owner) = Self::attach(JobClient::new(url, ca_certs)?, None)?;
        check_owner(&store.client.place, &owner, spider)?;
        if store.run == 0 {
            return Ok(Vec::new());
        }
        let run = store.current_run()?.kept();
        store.run("samples", json!({ "run": run }))
    }

    pub fn open(
        url: &Url,
        spider: &str,
        may_create: bool,
        ca_certs: &[PathBuf],
    ) -> CrawlResult<Self> {
        let mut client = JobClient::new(url, ca_certs)?;
        check_server(&mut client)?;
        if !may_create {
            Self::attach(JobClient::new(url, ca_certs)?, None)?;
        }
        let (mut store, _) = Self::attach(client, Some(spider))?;

        // A thread of its own keeps the leases while a slow feed holds up the crawl.
        let (mut beats, (heart, stopped)) = (store.client.another("beat"), mpsc::channel());
        let beat = move || {
            while stopped.recv_timeout(BEAT_EVERY) == Err(RecvTimeoutError::Timeout) {
                // The crawl's own client meets the same error, and reports it.
                let _ = beats.run_each(&[("beat", json!({}))]);
            }
        };
        std::thread::Builder::new().spawn(beat).map_err(|error| store.client.error(error))?;
        (store.heart, store.client.is_patient) = (Some(heart), true);
        let hosts = Hosts::start(store.client.another("hosts"));
        store.hosts = Some(hosts.map_err(|error| store.client.error(error))?);
        store.run("beat", json!({}))?;
        Ok(store)
    }

    /// With a spider, makes the job if there is none, or migrates it. Gives its owner too.
    fn attach(mut client: JobClient, spider: Option<&str>) -> CrawlResult<(Self, String)> {
        let [new, migrated] = [false, true].map(|is_migrated| to_stored(&Run::first(is_migrated)));
        let wanted =
            json!({ "spider": spider, "format": FORMAT, "new": new, "migrated": migrated });
        let Ok([format, owner, id]) =
            <[String; 3]>::try_from(client.run_each(&[("open", wanted)])?.results.concat())
        else {
            return Err(no_job(&client.place));
        };
        check_format(&client.place, format.parse().unwrap_or(u32::MAX))?;
        check_owner(&client.place, &owner, spider.unwrap_or(&owner))?;
        (client.caller.job, client.caller.clock) = (id, Some(0));
        let (counts, woken, notes, hosts, heart) = Default::default();
        let mut store =
            Self { client, counts, counted: Instant::now(), run: 0, woken, notes, hosts, heart };
        store.run("poll", json!({}))?;
        Ok((store, owner))
    }

    fn run(&mut self, operation: &str, arguments: Value) -> CrawlResult<Vec<String>> {
        Ok(self.run_each(&[(operation, arguments)])?.swap_remove(0))
    }

    fn run_each(&mut self, operations: &[(&str, Value)]) -> CrawlResult<Vec<Vec<String>>> {
        if operations.is_empty() {
            return Ok(Vec::new());
        }
        let reply = self.client.run_each(operations)?;
        let [clock, waiting, active, done, run, parked, failed, items] = reply.counts[..] else {
            return Err(self.client.error("it gave a strange reply"));
        };
        if std::mem::replace(&mut self.run, run) < run {
            self.notes.clear();
        } else if items < self.counts.items {
            return Err(self
                .client
                .error("it has lost items, as after a restart without `appendfsync always`"));
        }
        self.counts = Counts { waiting, active, parked, done, failed, items };
        (self.counted, self.client.caller.clock) = (Instant::now(), Some(clock));
        self.woken.extend(reply.woken_hosts);
        for [field, value] in reply.notes.as_chunks().0 {
            let (kind, name) = field.split_once(':').unwrap_or_default();
            let value = value.strip_prefix('=').map(Into::into);
            self.notes.entry(kind.into()).or_default().insert(name.into(), value);
        }
        Ok(reply.results)
    }

    fn read(&mut self, list: &str, from: u64, count: u64) -> CrawlResult<Vec<String>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        self.run("read", json!({ "list": list, "from": from, "count": count }))
    }
}

fn check_server(client: &mut JobClient) -> CrawlResult {
    let (info, place) = (client.info()?, &client.place);
    // The `volatile` policies evict only keys that expire, and a job has none.
    if let Some(policy) =
        info.get::<String>("maxmemory_policy").filter(|policy| policy.starts_with("allkeys"))
    {
        return Err(CrawlError::usage(format!(
            "{place} may evict the job's keys ({policy}); set `maxmemory-policy noeviction`"
        )));
    }
    if info.get("aof_enabled") == Some(0) {
        tracing::info!(
            "{place} keeps no log, so the job lasts only while it runs; see `appendonly`"
        );
    }
    Ok(())
}

/// Lua's numbers are too short for a tag.
fn pack_key(key: Key) -> Value {
    json!([key.fingerprint.to_string(), i64::from(key.tag).to_string()])
}

fn pack_entry(entry: Entry) -> Value {
    pack_entry_as(entry, Entry::into_json)
}

fn pack_entry_as(entry: Entry, write: impl FnOnce(Entry) -> String) -> Value {
    json!({ "host": entry.host(), "rank": -i64::from(entry.priority()), "json": write(entry) })
}

/// A referrer that several of them share is sent with the first.
fn pack_candidates(candidates: Vec<Candidate>) -> Value {
    let mut sent = HashSet::default();
    let pack = |Candidate { entry, key, is_parked }| {
        let depth = entry.depth;
        let mut referrer = None;
        let entry = pack_entry_as(entry, |entry| {
            let (json, shared) = entry.into_shared_json();
            let unsent = shared.filter(|shared| sent.insert(shared.id.clone()));
            referrer = unsent.map(|shared| json!([shared.id, shared.referrer.url()]));
            json
        });
        let mut candidate = object([
            ("key", key.map(pack_key).into()),
            ("is_parked", Value::Bool(is_parked)),
            ("depth", depth.into()),
            ("entry", entry),
        ]);
        if let Some(referrer) = referrer {
            candidate["referrer"] = referrer;
        }
        candidate
    };
    candidates.into_iter().map(pack).collect()
}

fn pack_page(lease: Lease, finished: Finished) -> Value {
    let Finished { requests, items, failure, pages, tally } = finished;
    let page = pages.first().map(|page| page.id);
    let items = items.into_iter().map(|(key, record)| {
        let item = Logged { record, page, key: key.map(|key| key.0) };
        let key = key.map(|fingerprint| pack_key(Key::of_item(fingerprint)));
        json!({ "key": key, "record": to_stored(&item) })
    });
    let failure = failure.map(|(failure, entry)| {
        let (url, cause, detail) = (failure.url(), failure.cause(), failure.detail());
        json!({ "url": url, "cause": cause, "detail": detail, "entry": pack_entry(entry) })
            .to_string()
    });
    object([
        ("lease", lease.0.into()),
        ("requests", pack_candidates(requests)),
        ("items", items.collect()),
        ("failure", failure.into()),
        ("pages", pages.iter().map(ToString::to_string).collect::<String>().into()),
        ("tally", tally.into()),
    ])
}

/// `json!` would copy each value.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().collect()
}

fn verdicts(words: &[String]) -> Vec<Seen> {
    let verdict = |word: &String| match &**word {
        "new" => Seen::New,
        "differs" => Seen::Differs,
        _ => Seen::Same,
    };
    words.iter().map(verdict).collect()
}

impl Store for Redis {
    fn runs(&mut self) -> Option<&mut dyn Runs> {
        Some(self)
    }

    fn shared_hosts(&self) -> Option<Arc<dyn SharedHosts>> {
        self.hosts.clone().map(|hosts| Arc::new(hosts) as _)
    }
}

impl Queue for Redis {
    fn offer(&mut self, candidates: Vec<Candidate>) -> CrawlResult<Vec<Seen>> {
        Ok(verdicts(&self.run("offer", pack_candidates(candidates))?))
    }

    fn has_seen(&mut self, fingerprint: Fingerprint) -> CrawlResult<bool> {
        Ok(self.run("peek", pack_key(Key::of_item(fingerprint)))? != ["new"])
    }

    fn woken_hosts(&mut self) -> CrawlResult<Vec<String>> {
        Ok(self.woken.drain().collect())
    }

    fn take(&mut self, host: &str) -> CrawlResult<Option<(Lease, Entry)>> {
        Ok(self.take_each(&[host.into()])?.pop().flatten())
    }

    fn take_each(&mut self, hosts: &[Arc<str>]) -> CrawlResult<Vec<Option<(Lease, Entry)>>> {
        let operations: Vec<_> =
            hosts.iter().map(|host| ("take", json!({ "host": **host }))).collect();
        let read = |words: Vec<String>| match &words[..] {
            [lease, json, referrer @ ..] => {
                let entry = Entry::from_json(json, |_| Ok(referrer.first().cloned()))?;
                Ok(Some((Lease(lease.parse()?), entry)))
            }
            _ => Ok(None),
        };
        let entries: Result<_> = self.run_each(&operations)?.into_iter().map(read).collect();
        entries.map_err(|error| self.client.error(unreadable(error)))
    }

    fn put_back(&mut self, entries: Vec<(Lease, Entry)>) -> CrawlResult {
        let pack = |(lease, entry): (Lease, Entry)| {
            let requests = pack_candidates(vec![Candidate { entry, key: None, is_parked: false }]);
            ("put_back", json!({ "lease": lease.0, "requests": requests }))
        };
        self.run_each(&entries.into_iter().map(pack).collect::<Vec<_>>()).map(drop)
    }

    fn claim(&mut self, lease: Lease, key: Key, moved: Entry) -> CrawlResult<Seen> {
        let arguments =
            json!({ "lease": lease.0, "key": pack_key(key), "entry": pack_entry(moved) });
        Ok(verdicts(&self.run("claim", arguments)?).pop().unwrap_or(Seen::Same))
    }

    fn finish(&mut self, lease: Lease, finished: Finished) -> CrawlResult<Option<Accepted>> {
        Ok(self.finish_each(vec![(lease, finished)])?.pop().flatten())
    }

    fn finish_each(&mut self, pages: Vec<(Lease, Finished)>) -> CrawlResult<Vec<Option<Accepted>>> {
        let counts: Vec<_> = pages.iter().map(|(_, page)| page.requests.len()).collect();
        let operations: Vec<_> =
            pages.into_iter().map(|(lease, page)| ("finish", pack_page(lease, page))).collect();
        let read = |(words, count): (Vec<String>, usize)| {
            let (requests, items) = words.split_at_checked(count).filter(|_| words != ["lost"])?;
            Some(Accepted { requests: verdicts(requests), items: verdicts(items) })
        };
        Ok(self.run_each(&operations)?.into_iter().zip(counts).map(read).collect())
    }

    fn requeue(&mut self, failed: bool, max_depth: Option<u32>) -> CrawlResult {
        let (mut cursor, max_depth) = (String::from("0"), max_depth.unwrap_or(u32::MAX));
        loop {
            cursor =
                self.run("unpark", json!({ "cursor": cursor, "max_depth": max_depth }))?.concat();
            if cursor == "0" {
                break;
            }
        }
        // Other workers may fail them again meanwhile, so only those there now are counted.
        let mut left = if failed { self.counts.failed } else { 0 };
        while let count @ 1.. = left.min(BATCH) {
            self.run("retry", json!({ "count": count }))?;
            left -= count;
        }
        Ok(())
    }

    fn counts(&mut self) -> CrawlResult<Counts> {
        if self.counted.elapsed() >= FRESH_FOR {
            self.run("poll", json!({}))?;
        }
        Ok(self.counts)
    }
}

impl Log for Redis {
    fn job_id(&self) -> Option<&str> {
        Some(&self.client.caller.job)
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn items(&mut self, after: u64, limit: usize) -> CrawlResult<Vec<Record>> {
        Ok(self.logged(false, after, limit)?.into_iter().map(|item| item.record).collect())
    }

    fn item_count(&mut self) -> CrawlResult<u64> {
        Ok(self.counts()?.items)
    }
}

impl Notes for Redis {
    fn put_note(&mut self, note: Note, name: &str, value: Option<&str>) -> CrawlResult {
        self.notes.get_mut(note.name()).map(|older| older.remove(name));
        self.client.caller.notes.insert(format!("{}:{name}", note.name()), value.map(Into::into));
        Ok(())
    }

    fn new_notes(&mut self, note: Note) -> CrawlResult<Vec<(String, Option<String>)>> {
        Ok(self.notes.remove(note.name()).into_iter().flatten().collect())
    }

    fn commit(&mut self) -> CrawlResult {
        match self.client.caller.notes.is_empty() {
            true => Ok(()),
            false => self.run("poll", json!({})).map(drop),
        }
    }
}

/// Hands back its leases at once. If that fails, they run out.
impl Drop for Redis {
    fn drop(&mut self) {
        if self.heart.take().is_some() {
            self.client.give_up();
            self.client.is_patient = false;
            self.client.caller.notes.clear();
            self.client.caller.run = None;
            self.client.caller.has_turn = false;
            let _ = self.run("quit", json!({}));
        }
    }
}
