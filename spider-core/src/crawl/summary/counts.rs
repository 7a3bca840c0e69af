//! What a crawl has done.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::tally::Tally;
use crate::crawl::base::{Cause, Control, CrawlError, CrawlResult, Ending, Failure, Skip, lock};
use crate::extract::Schema;

/// How many failures of each cause, and how many warnings, are kept as examples.
const EXAMPLES: usize = 5;
/// How many failures of each cause are logged. A job keeps them all.
const LOGGED: u64 = 100;
const HOSTS_COUNTED: usize = 2000;

/// The figures of one run. It prints as the closing summary, and serde reads and writes it as `--stats` has it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Summary {
    /// Why it stopped.
    pub ending: Ending,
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
    /// The items that each stage of the pipeline dropped.
    pub dropped: BTreeMap<String, u64>,
    /// The links that were passed over, by reason.
    pub skipped: BTreeMap<Skip, u64>,
    /// How many links led to each host that is out of scope.
    pub out_of_scope: BTreeMap<String, u64>,
    /// What failed, by cause.
    pub failures: BTreeMap<Cause, Examples>,
    /// What may have been read wrongly or dropped, though nothing failed.
    pub warnings: Examples,
    /// The time spent waiting for responses, over all requests.
    pub latency_seconds: f64,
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

/// How often a rule ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RuleCount {
    /// The rule, as `trigger => action`.
    pub rule: String,
    /// The pages that it took.
    pub pages: u64,
    /// How many of those failed, wholly or in part.
    pub failed: u64,
}

/// How often the fields of one kind of item had a value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ItemCount {
    /// The name of the kind.
    pub item: String,
    /// How many were stored.
    pub count: u64,
    /// Each field, and in how many items it was neither null nor empty.
    pub filled: Vec<(String, u64)>,
    /// The first five, as JSON.
    #[serde(skip)]
    pub(crate) samples: Vec<String>,
}

/// A count, with its first few cases.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Examples {
    /// How many there were.
    pub count: u64,
    /// The first five.
    pub examples: Vec<Failure>,
}

impl Examples {
    fn add(&mut self, failure: &Failure) {
        self.count += 1;
        if self.examples.len() < EXAMPLES {
            self.examples.push(failure.clone());
        }
        match self.count {
            ..LOGGED => tracing::warn!("{failure}"),
            LOGGED => {
                tracing::warn!("{failure}\n  (more like this are logged only with RUST_LOG=debug)")
            }
            _ => tracing::debug!("{failure}"),
        }
    }
}

impl Summary {
    /// How many pages, rows and downloads failed.
    pub fn failed(&self) -> u64 {
        self.failures.values().map(|group| group.count).sum()
    }

    pub(crate) fn begin(
        &mut self,
        rules: &[impl Display],
        schemas: &[Schema],
        job: Option<Counts>,
    ) {
        let rules = rules.iter().map(ToString::to_string);
        self.rules = rules.map(|rule| RuleCount { rule, pages: 0, failed: 0 }).collect();
        let kinds = schemas.iter().map(|schema| ItemCount {
            item: schema.name.into(),
            count: 0,
            samples: Vec::new(),
            filled: schema.columns.iter().map(|column| (column.name.into(), 0)).collect(),
        });
        self.fields = kinds.collect();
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

    /// Whether the hosts that were given up were most of the crawl.
    fn is_cut_off(&self) -> bool {
        let answers: u64 = self.statuses.range(..400).map(|(_, count)| count).sum();
        self.answers_of_lost_hosts.is_some_and(|lost| 2 * lost >= answers)
    }

    pub(crate) fn note_progress(&mut self, counts: Counts, elapsed: Duration) {
        self.queued = counts.waiting + counts.active;
        self.seconds = elapsed.as_secs_f64();
        self.job.iter_mut().for_each(|[_, now]| *now = counts);
    }

    pub(crate) fn note_sample(&mut self, schema: usize, json: &str) {
        let samples = &mut self.fields[schema].samples;
        if samples.len() < EXAMPLES {
            samples.push(json[..json.floor_char_boundary(2000)].into());
        }
    }

    pub(crate) fn add(&mut self, tally: Tally, failures: &[Failure]) {
        tally.skips().for_each(|(reason, count)| *self.skipped.entry(reason).or_default() += count);
        self.seeds += tally.seeds;
        self.pages += tally.pages;
        self.unrouted += tally.unrouted;
        for (rule, has_failed) in tally.rules {
            self.rules[rule].pages += 1;
            self.rules[rule].failed += u64::from(has_failed);
        }
        for (schema, filled) in tally.items {
            self.items += 1;
            let kind = &mut self.fields[schema];
            kind.count += 1;
            kind.filled.iter_mut().zip(filled).for_each(|((_, count), is)| *count += u64::from(is));
        }
        for stage in tally.dropped {
            *self.dropped.entry(stage.into()).or_default() += 1;
        }
        for (host, count) in tally.out_of_scope {
            *self.out_of_scope.entry(host).or_default() += count;
        }
        if self.out_of_scope.len() > HOSTS_COUNTED {
            let kept = self.top_hosts(HOSTS_COUNTED / 2);
            self.out_of_scope = kept.map(|(host, count)| (host.into(), count)).collect();
        }
        for failure in failures.iter().chain(&tally.failed_files) {
            self.failures.entry(failure.kind().clone()).or_default().add(failure);
        }
        tally.warnings.iter().for_each(|warning| self.warnings.add(warning));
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

    /// Whether the crawl has done its job.
    pub(crate) fn conclude(&self, is_strict: bool) -> CrawlResult {
        let [before, now] = self.job.unwrap_or_default();
        let first_failure = self.failures.values().find_map(|group| group.examples.first());
        let never_works =
            self.rules.iter().find(|rule| rule.pages > 0 && rule.failed == rule.pages);
        let failed = self.failed().max(now.failed);
        let message = match (first_failure, never_works) {
            _ if matches!(self.ending, Ending::Interrupted | Ending::OutputClosed) => return Ok(()),
            _ if self.seeds == 0 && now == Counts::default() && self.ending == Ending::Finished => {
                let message = "there is nowhere to start: give a URL, or set `start_urls`";
                return Err(CrawlError::usage(message));
            }
            (Some(failure), _) if self.pages + self.items + now.done == 0 => {
                format!("no start page could be fetched: {failure}")
            }
            (_, Some(rule)) if self.items + before.items == 0 => {
                format!("there are no items, and every page of `{}` failed", rule.rule)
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
    summary: Arc<Mutex<Summary>>,
}

impl Status {
    pub fn summary(&self) -> MutexGuard<'_, Summary> {
        let mut summary = lock(&self.summary);
        summary.ending = self.control.ending();
        summary
    }
}
