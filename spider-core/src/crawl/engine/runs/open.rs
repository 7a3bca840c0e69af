//! Which run of a job a command works on.

use std::time::Duration;

use super::job::{Job, Noted, WRITTEN, wait_for_turn};
use super::view::Source;
use crate::crawl::base::{Control, CrawlError, CrawlResult, Ending};
use crate::crawl::feed::CheckedFeeds;
use crate::crawl::settings::{Settings, Stamp};
use crate::crawl::spider::Handler;
use crate::crawl::store::{Run, Runs};
use crate::crawl::summary::{Counts, Summary, Verdict};

const ASK_EVERY: Duration = Duration::from_millis(250);

pub(super) struct Opening<'a> {
    pub settings: &'a Settings,
    pub spider: &'a dyn Handler,
    pub control: &'a Control,
    pub notes: Noted,
}

/// Resumes the current run, or for `--again` begins the next. That happens only once its feeds have
/// passed their checks, so that a refusal leaves the job as it was.
pub(crate) fn open(
    store: &mut dyn Runs,
    settings: &Settings,
    spider: &dyn Handler,
    control: &Control,
) -> CrawlResult<(Job, CheckedFeeds)> {
    let mut opening = Opening { settings, spider, control, notes: Noted::default() };
    let mut run = store.current_run()?;
    let first = run.stamp.number;
    loop {
        let tried = progress(&run);
        let may_begin = settings.limits.again && run.stamp.number == first;
        let error = match opening.attempt(store, run, may_begin) {
            Ok(Some(opened)) => return Ok(opened),
            Ok(None) => control.is_stopping().then(stopped),
            Err(error) => Some(error),
        };
        // If another worker has meanwhile ended the run or begun the next, the checks were out of date.
        run = store.current_run()?;
        if progress(&run) == tried {
            error.map_or(Ok(()), Err)?;
            std::thread::sleep(ASK_EVERY);
        }
    }
}

/// What the checks of the feeds depend on, and another worker may move on.
fn progress(run: &Run) -> (u32, bool, u64) {
    (run.stamp.number, run.is_baseline(), run.changes.count())
}

fn stopped() -> CrawlError {
    CrawlError::failed("it was stopped while other workers were ending the last run")
}

impl Opening<'_> {
    /// `None` if the next run cannot begin yet.
    fn attempt(
        &mut self,
        store: &mut dyn Runs,
        mut run: Run,
        may_begin: bool,
    ) -> CrawlResult<Option<(Job, CheckedFeeds)>> {
        let schemas = self.spider.schemas();
        // A run that never had a request, as after a mistake in its command, starts now.
        if !store.is_shared() && store.counts()? == Counts::default() && run.end.is_none() {
            run.stamp = Stamp::now(run.stamp.number);
            run.is_migrated = false;
            store.end_run(&run, &run)?;
        }
        let job = self.job_of(store, run)?;
        self.notes.catch_up(store, &job.run, self.settings)?;
        let is_shared = store.is_shared();
        let is_over = job.end(store)?.is_some_and(|end| {
            end.summary.verdict != Verdict::Sound || !job.is_owed(end, is_shared)
        });
        if !(may_begin && is_over) {
            job.check_changes(store)?;
            let checked = job.check_feeds(store, Source::Items, schemas)?;
            return Ok(Some((job, checked)));
        }
        let next = Job::new(job.run.next(), self.settings, schemas, Noted::default());
        next.check_changes(store)?;
        let checked = next.check_feeds(store, Source::Nothing, schemas)?;
        Ok(store.begin_run(&job.run, &next.run)?.then_some((next, checked)))
    }

    pub fn job_of(&mut self, store: &mut dyn Runs, mut run: Run) -> CrawlResult<Job> {
        if has_ended_in_format_1(store, &run)? {
            run = self.end_format_1(store)?;
        }
        self.notes.update(store, run.stamp.number)?;
        let mut job = Job::new(run, self.settings, self.spider.schemas(), self.notes.clone());
        if job.run.end.as_ref().is_some_and(|end| end.at.is_none()) {
            job.notes.deliveries.insert(String::new(), Some(WRITTEN.into()));
        }
        Ok(job)
    }

    /// Format 1 stored no end. Without one, `--again` would resume the run and give its stale items.
    fn end_format_1(&self, store: &mut dyn Runs) -> CrawlResult<Run> {
        if !wait_for_turn(store, self.control)? {
            return Err(stopped());
        }
        let Self { settings, spider, .. } = *self;
        let mut job = Job::new(store.current_run()?, settings, spider.schemas(), Noted::default());
        let mut summary = Summary::default();
        summary.begin(
            &settings.name,
            spider.rules().into_iter(),
            spider.schemas(),
            Some(store.counts()?),
        );
        summary.ending = Ending::Finished;
        summary.run = Some(1);
        job.judge(store, &mut summary, spider.schemas(), None)?;
        Ok(job.run)
    }
}

fn has_ended_in_format_1(store: &mut dyn Runs, run: &Run) -> CrawlResult<bool> {
    let counts = store.counts()?;
    let is_spent = counts.waiting + counts.active == 0 && counts.done + counts.failed > 0;
    Ok(run.is_migrated && run.end.is_none() && is_spent && store.shares()?.is_empty())
}
