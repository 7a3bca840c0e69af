//! One process's part in a job's current run: its feeds, and the run's end.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::share::Share;
use super::view::{Marks, Source, View};
use crate::crawl::base::{Control, CrawlError, CrawlResult, Ending};
use crate::crawl::engine::changes::{self, Comparison};
use crate::crawl::feed::{CheckedFeeds, Feeds, OldFeeds};
use crate::crawl::settings::{Settings, Stamp};
use crate::crawl::store::{
    End, List, Log, Note, PageRecord, PageState, PastRun, Run, Runs, from_stored,
};
use crate::crawl::summary::{Status, Summary, Verdict};
use crate::extract::Schema;

/// The verdict and the report are given this many earlier runs, and the last sound one.
const PAST_RUNS: u32 = 90;
const ASK_EVERY: Duration = Duration::from_millis(25);

/// The values of `Note::Delivery`.
const OWED: &str = "owed";
pub(super) const WRITTEN: &str = "written";

pub(crate) struct Job {
    pub(super) run: Run,
    /// With the run's paths.
    pub settings: Settings,
    pub(super) notes: Noted,
    pub share: Share,
    /// Whether the run was over before this process, and it has nothing to add.
    pub is_idle: bool,
}

/// The notes of one run, since a store gives each only once.
#[derive(Clone, Default)]
pub(super) struct Noted {
    run: u32,
    pub feeds: Marks,
    change_feeds: Marks,
    pub deliveries: Marks,
    late_change_feeds: Marks,
    late_deliveries: Marks,
}

impl Noted {
    pub fn update(&mut self, store: &mut dyn Runs, run: u32) -> CrawlResult {
        if self.run != run {
            *self = Self { run, ..Self::default() };
        }
        self.feeds.extend(store.new_notes(Note::Feed)?);
        self.change_feeds.extend(store.new_notes(Note::ChangeFeed)?);
        self.deliveries.extend(store.new_notes(Note::Delivery)?);
        self.late_change_feeds.extend(store.new_notes(Note::LateChangeFeed)?);
        self.late_deliveries.extend(store.new_notes(Note::LateDelivery)?);
        Ok(())
    }

    /// Writes the changes of the last sound run, if this command was killed or stopped in that run and
    /// other workers have since begun `run`.
    pub fn catch_up(
        &mut self,
        store: &mut dyn Runs,
        run: &Run,
        settings: &Settings,
    ) -> CrawlResult {
        let Some(baseline) = run.baseline.as_ref().filter(|_| !run.is_baseline()) else {
            return Ok(());
        };
        let past = Run { stamp: baseline.stamp.clone(), ..run.clone() };
        let job = Job::new(past, settings, &[], Self::default());
        let delivery = job.delivery();
        if self.late_deliveries.remove(&delivery) != Some(Some(OWED.into())) {
            return Ok(());
        }
        let source = Source::LateChanges(baseline.changes);
        let checked = job.check_changes_of(store, source, &self.late_change_feeds)?;
        job.write(store, source, checked, OldFeeds::Keep)?;
        store.put_note(Note::LateDelivery, &delivery, Some(WRITTEN))?;
        store.commit()
    }
}

impl Job {
    pub(super) fn new(run: Run, settings: &Settings, schemas: &[Schema], notes: Noted) -> Self {
        let mut settings = settings.clone().stamped(&run.stamp);
        if settings.limits.again || run.stamp.number > 1 {
            settings.inspection.refresh |= !settings.inspection.offline;
        }
        Self { run, settings, notes, share: Share::new(schemas), is_idle: false }
    }

    pub fn stamp(&self) -> Stamp {
        self.run.stamp.clone()
    }

    pub(super) fn number(&self) -> u32 {
        self.run.stamp.number
    }

    /// Whether an earlier run was sound.
    pub fn has_normal(&self) -> bool {
        self.run.normal > 0
    }

    /// The run's end, if it has nothing left to do.
    pub fn end(&self, store: &mut dyn Runs) -> CrawlResult<Option<&End>> {
        Ok(self.run.end_at(store.counts()?))
    }

    /// Names this command's feeds. A URL may hold a password, so it is a hash.
    fn delivery(&self) -> String {
        let output = &self.settings.output;
        let names = output
            .feeds
            .iter()
            .chain(&output.changes)
            .map(|feed| format!("{feed} {:?}\n", feed.table()));
        format!("{:016x}", xxh3_64(names.collect::<String>().as_bytes()))
    }

    /// Whether the feeds of a run that has ended are still to be completed, as after a kill. Those
    /// of a run that was not sound always are, since it may yet be accepted.
    pub(super) fn is_owed(&self, end: &End, is_shared: bool) -> bool {
        let deliveries = &self.notes.deliveries;
        let is_own_owed = deliveries.get(&self.delivery()) == Some(&Some(OWED.into()));
        if end.summary.verdict != Verdict::Sound {
            return is_own_owed || self.settings.verdict.accept;
        }
        is_shared && is_own_owed
            || !deliveries.values().any(|note| note.as_deref() == Some(WRITTEN))
    }

    pub(super) fn check_changes(&self, store: &mut dyn Runs) -> CrawlResult<CheckedFeeds> {
        self.check_changes_of(store, Source::Changes(self.run.changes), &self.notes.change_feeds)
    }

    fn check_changes_of(
        &self,
        store: &mut dyn Runs,
        source: Source,
        marks: &Marks,
    ) -> CrawlResult<CheckedFeeds> {
        let view = &mut View::new(store, self.number(), source, marks);
        Feeds::check(&self.settings.for_changes(), &[changes::schema()], view, false)
    }

    pub(super) fn check_feeds(
        &self,
        store: &mut dyn Runs,
        source: Source,
        schemas: &[Schema],
    ) -> CrawlResult<CheckedFeeds> {
        let view = &mut View::new(store, self.number(), source, &self.notes.feeds);
        Feeds::check(&self.settings, schemas, view, self.has_normal())
    }

    /// Call it once the queue has all that this process adds to it at its start. A run that is over
    /// must not pass its items off as today's, so it refuses a feed that it has not written.
    pub fn join(&mut self, store: &mut dyn Runs, feeds: &CheckedFeeds) -> CrawlResult {
        let is_shared = store.is_shared();
        let end = self.end(store)?.filter(|end| !self.is_owed(end, is_shared));
        let Some(end) = end.filter(|_| !self.settings.limits.again) else {
            store.put_note(Note::Delivery, &self.delivery(), Some(OWED))?;
            return self.share.save(store, Summary::default());
        };
        let finished = format!("run {} of the job {}", self.number(), end.when());
        let changes = self.check_changes(store)?;
        let unwritten = feeds.unwritten.clone().filter(|_| end.counts.items > 0);
        if let Some(feed) = unwritten.or(changes.unwritten.filter(|_| self.run.changes.count() > 0))
        {
            return Err(CrawlError::usage(format!(
                "will not write {feed}: {finished}, so its items may be stale; \
                 pass --again to crawl anew, or --export to write them as they are"
            )));
        }
        tracing::warn!("{finished}, so there is nothing to do; --again starts the next run");
        self.is_idle = true;
        Ok(())
    }

    /// The run's failures have been queued again.
    pub fn note_retry(&mut self, store: &mut dyn Runs) -> CrawlResult {
        self.share.is_retry = true;
        let record = PageRecord::mark(0, PageState::Retry);
        store.append(List::Pages(self.number()), vec![record.to_string()])
    }

    /// Gives the summary the run's number, its start and the runs before it.
    pub fn introduce(&self, store: &mut dyn Runs, summary: &mut Summary) -> CrawlResult {
        let skipped = (self.number() - 1).saturating_sub(PAST_RUNS);
        let mut texts = store.read_list(List::History, skipped.into(), PAST_RUNS as usize)?;
        if (1..=skipped).contains(&self.run.normal) {
            texts.splice(..0, store.read_list(List::History, (self.run.normal - 1).into(), 1)?);
        }
        let past = texts.iter().map(|text| from_stored(text).map(|past: PastRun| past.summary));
        summary.past = Arc::new(past.collect::<CrawlResult<_>>()?);
        summary.run = Some(self.number().into());
        summary.started = Some(self.run.stamp.started);
        Ok(())
    }

    /// Makes the summary that of the whole run, with its verdict. If the run is over, ends it.
    pub fn conclude(
        &mut self,
        store: &mut dyn Runs,
        status: &Status,
        schemas: &[Schema],
    ) -> CrawlResult {
        if status.control.ending() == Ending::Finished && wait_for_turn(store, &status.control)? {
            self.run = store.current_run()?;
        }
        let mut summary = status.summary().clone();
        self.judge(store, &mut summary, schemas, Some(Timestamp::now()))?;
        *status.summary() = summary;
        Ok(())
    }

    pub(super) fn judge(
        &mut self,
        store: &mut dyn Runs,
        summary: &mut Summary,
        schemas: &[Schema],
        now: Option<Timestamp>,
    ) -> CrawlResult {
        let counts = store.counts()?;
        let end = self.run.end_at(counts);
        let sound = end.map(|end| &end.summary).filter(|ended| ended.verdict == Verdict::Sound);
        let result = summary.conclude(self.settings.limits.strict);
        if result.as_ref().is_err_and(CrawlError::is_usage) {
            return result;
        }
        if let Some(ended) = sound {
            self.share.add_others(store, &self.run, schemas, summary)?;
            summary.is_idle = self.is_idle;
            summary.adopt_verdict(ended);
            return Ok(());
        }
        let columns = self.share.add_others(store, &self.run, schemas, summary)?;
        summary.judge(&self.settings.verdict);
        if let Err(error) = &result {
            summary.fail(error);
        }
        if summary.ending != Ending::Finished {
            return Ok(());
        }
        if counts.waiting + counts.active > 0 {
            tracing::warn!("another worker has given the run more to do, and will end it");
            if summary.verdict != Verdict::Failed {
                summary.verdict = Verdict::Incomplete;
                summary.reasons.clear();
            }
            return Ok(());
        }
        let at = end.map_or(now, |end| end.at);
        let mut ended = self.run.clone();
        if summary.verdict == Verdict::Sound {
            let tracking = self.settings.tracking();
            Comparison { schemas, tracking, counts, columns, summary }.run(store, &mut ended)?;
        } else if ended.is_baseline() {
            summary.changes = ended.end.and_then(|end| end.summary.changes);
        }
        ended.end = Some(End { at, counts, summary: summary.for_storage() });
        store.end_run(&self.run, &ended)?;
        self.run = ended;
        Ok(())
    }

    /// Writes a sound run's changes, once its other feeds are complete.
    pub fn deliver(&mut self, store: &mut dyn Runs) -> CrawlResult {
        if self.is_idle {
            return Ok(());
        }
        self.write_changes(store)?;
        store.put_note(Note::Delivery, &self.delivery(), Some(WRITTEN))?;
        store.commit()
    }

    /// The feeds are checked anew, since whoever reads them may have moved them during the run.
    pub(super) fn write_changes(&mut self, store: &mut dyn Runs) -> CrawlResult {
        self.notes.update(store, self.run.stamp.number)?;
        let checked = self.check_changes(store)?;
        self.write(store, Source::Changes(self.run.changes), checked, OldFeeds::Keep)
    }

    /// Writes all of a log that no longer grows.
    pub(super) fn write(
        &self,
        store: &mut dyn Runs,
        source: Source,
        checked: CheckedFeeds,
        old_feeds: OldFeeds,
    ) -> CrawlResult {
        let view = &mut View::new(store, self.number(), source, &self.notes.feeds);
        let count = view.item_count()?;
        let mut feeds = Feeds::open(checked, view)?;
        let written = feeds.write(view, count);
        let old_feeds = if written.is_ok() { old_feeds } else { OldFeeds::Keep };
        written.and(feeds.close(view, old_feeds))?;
        store.commit()
    }
}

/// `false` if the crawl is told to stop first.
pub(super) fn wait_for_turn(store: &mut dyn Runs, control: &Control) -> CrawlResult<bool> {
    while !store.take_turn()? {
        if control.is_stopping() {
            return Ok(false);
        }
        std::thread::sleep(ASK_EVERY);
    }
    Ok(true)
}
