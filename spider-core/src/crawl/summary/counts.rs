//! What a crawl has done.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::fields::{FieldCount, ItemCount, Value};
use super::rules::{Examples, RuleCount, note_page};
use super::tally::Tally;
use super::trap::Trap;
use super::verdict::{Reason, Verdict};
use crate::crawl::base::{
    Cause, Control, CrawlError, CrawlResult, Ending, Failure, Record, Skip, lock,
};
use crate::crawl::settings::Stamp;
use crate::extract::{Schema, printable};

const HOSTS_COUNTED: usize = 2000;
const MOST_COUNTERS: usize = 200;
const LONGEST_COUNTER: usize = 100;

/// The figures of one run. It prints as the closing summary, and serde reads and writes it as `--stats` has it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Summary {
    /// Why it stopped.
    pub ending: Ending,
    /// The spider's name.
    pub name: String,
    /// Whether its items can be trusted.
    pub verdict: Verdict,
    /// Why it is broken or has failed, or what `--accept` has let pass.
    pub reasons: Vec<Reason>,
    /// Whether `--accept` has made it the new normal.
    pub accepted: bool,
    /// Its number among the runs of its job, from 1.
    pub run: Option<u64>,
    /// When it began.
    pub started: Option<Timestamp>,
    /// How long it ran.
    pub seconds: f64,
    /// The pages that were fetched and routed.
    pub pages: u64,
    /// The items that were stored.
    pub items: u64,
    /// The requests that went out, with retries, redirects, robots.txt and downloads.
    pub requests: u64,
    /// How many of those were retries.
    pub retries: u64,
    /// The responses that came from the cache, and so are not among the requests.
    pub cached: u64,
    /// The age of the oldest of them.
    pub cached_age_seconds: u64,
    /// The responses that came from an archive, and so are not among the requests.
    pub replayed: u64,
    /// The size of all pages, decompressed.
    pub bytes: u64,
    /// The requests still to be made.
    pub queued: u64,
    /// How many responses had each status.
    pub statuses: BTreeMap<u16, u64>,
    /// Each rule, in order.
    pub rules: Vec<RuleCount>,
    /// Hand-made requests that no rule claimed, and so were handled as start pages.
    pub unrouted: u64,
    /// Each kind of item.
    pub fields: Vec<ItemCount>,
    /// Each field that has a selector.
    pub matches: Vec<FieldCount>,
    /// How its items differ from the last sound run's, if its job has compared them.
    pub changes: Option<Changes>,
    /// How many items had the key of an earlier one of this run.
    pub repeated_keys: u64,
    /// One of those keys.
    pub(crate) repeated_key: Option<String>,
    /// The spider's own counters, from [`count`](crate::count).
    pub counters: BTreeMap<String, u64>,
    /// The items that each stage of the pipeline dropped.
    pub dropped: BTreeMap<String, u64>,
    /// The links that were passed over, by reason.
    pub skipped: BTreeMap<Skip, u64>,
    /// How many links led to each host that is out of scope.
    pub out_of_scope: BTreeMap<String, u64>,
    /// The largest traps that this process has met.
    pub traps: Vec<Trap>,
    /// What failed, by cause.
    pub failures: BTreeMap<Cause, Examples>,
    /// What may have been read wrongly or dropped, though nothing failed.
    pub warnings: Examples,
    /// The time spent waiting for responses, over all requests.
    pub latency_seconds: f64,
    /// The requests that were given up without a page.
    pub(crate) unfetched: u64,
    /// Those, and the pages that had a failure.
    pub(crate) failed_pages: u64,
    /// The first block that outlasted every pause, and how many responses had come from the hosts
    /// that were given up for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) lasting_block: Option<(Failure, u64)>,
    /// The first page that was read.
    pub(super) start_page: Option<String>,
    /// The job's earlier runs, the oldest first. The verdict looks at the latest 30 sound ones, and
    /// the last sound one must be here however old it is.
    #[serde(skip)]
    pub(crate) past: Arc<Vec<Summary>>,
    /// Whether the run was over before this process, which has added nothing to these counts.
    #[serde(skip)]
    pub(crate) is_idle: bool,
    #[serde(skip)]
    has_begun: bool,
    #[serde(skip)]
    seeds: u64,
    /// How many responses had come from the hosts that were given up in an outage.
    #[serde(skip)]
    answers_of_lost_hosts: Option<u64>,
    /// The job's counts before this run, and now.
    #[serde(skip)]
    pub(super) job: Option<[Counts; 2]>,
}

/// How far a job is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub waiting: u64,
    pub active: u64,
    pub parked: u64,
    pub done: u64,
    pub failed: u64,
    pub items: u64,
}

/// How a run's items differ from those of the last sound run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Changes {
    /// The items whose key is new.
    pub new: u64,
    /// The items of which a field differs.
    pub changed: u64,
    /// The items that are known to be gone.
    pub gone: u64,
    /// A few changes of each sort, as the JSON that `--changes` writes.
    pub samples: Vec<String>,
}

impl Summary {
    /// How many pages, rows and downloads failed.
    pub fn failed(&self) -> u64 {
        self.failures.values().map(|group| group.count).sum()
    }

    /// Even a run that fails before it begins has a name and a date.
    pub(crate) fn open(&mut self, name: &str) {
        self.name = name.into();
        self.started.get_or_insert_with(Timestamp::now);
    }

    /// Each rule comes with whether its action can yield items.
    pub(crate) fn begin(
        &mut self,
        name: &str,
        rules: impl Iterator<Item = (String, bool)>,
        schemas: &[Schema],
        job: Option<Counts>,
    ) {
        // An item without fields stands in for none.
        let has_items =
            schemas.iter().any(|kind| !kind.columns.is_empty() || kind.not_a_table.is_some());
        let count = |(rule, yields)| RuleCount {
            rule,
            makes_items: yields && has_items,
            ..Default::default()
        };
        self.open(name);
        self.rules = rules.map(count).collect();
        self.fields = schemas.iter().map(ItemCount::new).collect();
        self.job = job.map(|counts| [counts; 2]);
        self.has_begun = true;
    }

    pub(crate) fn note_response(&mut self, status: Option<u16>, bytes: usize, latency: Duration) {
        self.requests += 1;
        self.bytes += bytes as u64;
        self.latency_seconds += latency.as_secs_f64();
        status.inspect(|&status| *self.statuses.entry(status).or_default() += 1);
    }

    pub(crate) fn note_cache_hit(&mut self, age: Duration) {
        self.cached += 1;
        self.cached_age_seconds = self.cached_age_seconds.max(age.as_secs());
    }

    pub(crate) fn warn(&mut self, url: &url::Url, message: &str) {
        self.warnings.add(&Failure::new(url, Cause::Warning, message));
    }

    pub(crate) fn note_lasting_outage(&mut self, answers: u64) {
        *self.answers_of_lost_hosts.get_or_insert(0) += answers;
    }

    pub(crate) fn note_lasting_block(&mut self, block: Failure, answers: u64) {
        self.lasting_block.get_or_insert((block, 0)).1 += answers;
    }

    /// Whether hosts that gave so many `answers` were most of the crawl.
    pub(super) fn is_most(&self, answers: u64) -> bool {
        2 * answers >= self.statuses.range(..400).map(|(_, count)| count).sum()
    }

    /// Whether the hosts that were given up were most of the crawl.
    fn is_cut_off(&self) -> bool {
        self.answers_of_lost_hosts.is_some_and(|lost| self.is_most(lost))
    }

    pub(crate) fn note_progress(&mut self, counts: Counts, elapsed: Duration) {
        self.queued = counts.waiting + counts.active;
        self.seconds = elapsed.as_secs_f64();
        self.job.iter_mut().for_each(|[_, now]| *now = counts);
    }

    /// Shows it an item before the store takes it, for the examples that it lacks.
    pub(crate) fn note_item(
        &mut self,
        schema: usize,
        record: &Record,
        values: &[Value],
        tally: &Tally,
    ) {
        self.fields[schema].note_examples(&record.json, (record.row(), values), tally.url.as_ref());
    }

    /// Adds to a counter of the spider's own. Names may come from a site, so they are bounded.
    pub(super) fn count(&mut self, name: &str, amount: u64) {
        if let Some(count) = self.counters.get_mut(name) {
            *count = count.saturating_add(amount);
            return;
        }
        let name = printable(&name[..name.floor_char_boundary(LONGEST_COUNTER)]).replace('\n', " ");
        let has_room = self.counters.len() < MOST_COUNTERS || self.counters.contains_key(&name);
        let count =
            self.counters.entry(if has_room { name } else { "(others)".into() }).or_default();
        *count = count.saturating_add(amount);
    }

    pub(crate) fn add(&mut self, tally: Tally, failures: &[Failure]) {
        tally.skips().for_each(|(reason, count)| *self.skipped.entry(reason).or_default() += count);
        self.seeds += tally.seeds;
        self.pages += tally.pages;
        self.unrouted += tally.unrouted;
        let url = tally.url.as_ref();
        note_page(&mut self.start_page, url);
        self.unfetched += u64::from(tally.is_unfetched);
        self.failed_pages +=
            u64::from(tally.is_unfetched || tally.pages > 0 && !failures.is_empty());
        for (rule, has_failed) in tally.rules {
            self.rules[rule].pages += 1;
            self.rules[rule].failed += u64::from(has_failed);
            note_page(&mut self.rules[rule].page, url);
        }
        for (rule, failure) in &tally.losses {
            self.rules[*rule].unfetched += u64::from(tally.is_unfetched);
            self.rules[*rule].lose(failure);
        }
        for field in &tally.matches {
            FieldCount::among(&mut self.matches, field.owner, field.name).add(field, url);
        }
        for (schema, values) in tally.items {
            self.items += 1;
            self.fields[schema].add(&values);
        }
        for stage in tally.dropped {
            *self.dropped.entry(stage.into()).or_default() += 1;
        }
        self.add_out_of_scope(tally.out_of_scope);
        for failure in failures.iter().chain(&tally.failed_files) {
            self.failures.entry(failure.kind().clone()).or_default().add(failure);
        }
        tally.warnings.iter().for_each(|warning| self.warnings.add(warning));
    }

    pub(crate) fn add_out_of_scope(&mut self, hosts: impl IntoIterator<Item = (String, u64)>) {
        for (host, count) in hosts {
            *self.out_of_scope.entry(host).or_default() += count;
        }
        if self.out_of_scope.len() > HOSTS_COUNTED {
            let kept = self.top_hosts(HOSTS_COUNTED / 2);
            self.out_of_scope = kept.map(|(host, count)| (host.into(), count)).collect();
        }
    }

    pub(crate) fn kind(&self, item: &str) -> Option<&ItemCount> {
        self.fields.iter().find(|kind| kind.item == item)
    }

    /// Where it has the rule that `other` has at `index`. Several rules may read the same.
    pub(super) fn position_of_rule(&self, other: &Self, index: usize) -> Option<usize> {
        let text = &other.rules[index].rule;
        let earlier = other.rules[..index].iter().filter(|rule| rule.rule == *text).count();
        (0..self.rules.len()).filter(|&at| self.rules[at].rule == *text).nth(earlier)
    }

    /// A page of the item rule that took the most.
    pub(super) fn item_page(&self) -> Option<&str> {
        let rules = self.rules.iter().filter(|rule| rule.makes_items);
        rules.max_by_key(|rule| rule.pages)?.page.as_deref()
    }

    /// Whether `--modified-since` has passed over pages, so that any count of them may be right.
    pub(super) fn is_incremental(&self) -> bool {
        self.skipped.contains_key(&Skip::Unchanged)
    }

    /// Whether there are no items since every page of a rule has failed, so that nothing was gained.
    pub(crate) fn came_to_nothing(&self) -> Option<CrawlError> {
        let rule = self.rules.iter().find(|rule| rule.pages > 0 && rule.failed == rule.pages)?;
        let message = format!("there are no items, and every page of `{}` failed", rule.rule);
        (self.verdict == Verdict::Broken && self.items == 0).then(|| CrawlError::failed(message))
    }

    pub(crate) fn top_hosts(&self, count: usize) -> impl Iterator<Item = (&str, u64)> {
        let mut hosts: Vec<_> =
            self.out_of_scope.iter().map(|(host, &links)| (&**host, links)).collect();
        hosts.sort_by_key(|&(_, links)| std::cmp::Reverse(links));
        hosts.into_iter().take(count)
    }

    /// Whether the crawl got far enough to be worth summing up.
    pub(crate) fn has_run(&self, result: &CrawlResult) -> bool {
        self.has_begun && !result.as_ref().is_err_and(CrawlError::is_usage)
    }

    /// Whether this process has met no error. The verdict is on the counts of the whole run.
    pub(crate) fn conclude(&self, is_strict: bool) -> CrawlResult {
        let [_, now] = self.job.unwrap_or_default();
        let first_failure = self.failures.values().find_map(|group| group.examples.first());
        let failed = self.failed().max(now.failed);
        // That is no error, but makes the run broken.
        let is_shut_out = self.lasting_block.is_some();
        let message = match first_failure {
            _ if matches!(self.ending, Ending::Interrupted | Ending::OutputClosed) => return Ok(()),
            _ if self.seeds == 0 && now == Counts::default() && self.ending == Ending::Finished => {
                let message = "there is nowhere to start: give a URL, or set `start_urls`";
                return Err(CrawlError::usage(message));
            }
            Some(failure) if self.pages + self.items + now.done == 0 && !is_shut_out => {
                format!("no start page could be fetched: {failure}")
            }
            _ if self.is_cut_off() => {
                "an outage lasted over ten minutes, so the rest of the site was not read".into()
            }
            _ if is_strict && failed > 0 => format!("{failed} failed, and --strict allows none"),
            _ => return Ok(()),
        };
        Err(CrawlError::failed(message))
    }
}

/// What a running crawl shares with whoever started it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Status {
    pub control: Control,
    /// What the run's paths are named after, once it is known.
    pub stamp: Arc<OnceLock<Stamp>>,
    summary: Arc<Mutex<Summary>>,
}

impl Status {
    pub fn summary(&self) -> MutexGuard<'_, Summary> {
        let mut summary = lock(&self.summary);
        summary.ending = self.control.ending();
        summary
    }
}
