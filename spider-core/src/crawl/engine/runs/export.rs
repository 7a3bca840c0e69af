//! `--export`: feeds from what a job has, without a request.

use super::job::{Job, Noted};
use super::open::Opening;
use super::view::Source;
use crate::crawl::base::{CrawlError, CrawlResult, Ending};
use crate::crawl::feed::OldFeeds;
use crate::crawl::settings::{Settings, Target};
use crate::crawl::spider::Handler;
use crate::crawl::store::{Run, Runs};
use crate::crawl::summary::{Status, Verdict};

/// Writes the last sound run. A job that has none gives what it has, but replaces no feed.
pub(crate) fn export(
    store: &mut dyn Runs,
    settings: &Settings,
    spider: &dyn Handler,
    status: &Status,
) -> CrawlResult {
    let control = &status.control;
    let schemas = spider.schemas();
    let run = store.current_run()?;
    let mut job =
        Opening { settings, spider, control, notes: Noted::default() }.job_of(store, run)?;
    let mut count = store.counts()?.items;
    let mut source = Source::Items;
    if !job.run.is_baseline() && !settings.output.changes.is_empty() {
        return Err(CrawlError::usage(format!(
            "there are no changes to export, since run {} has not ended sound",
            job.number()
        )));
    }
    if let Some(baseline) = job.run.baseline.clone().filter(|_| !job.run.is_baseline()) {
        count = baseline.items;
        source = Source::Kept(count);
        job =
            Job::new(Run { stamp: baseline.stamp, ..job.run }, settings, schemas, Noted::default());
    }
    let is_sound = job.run.is_baseline();
    if !is_sound && count == 0 {
        return Err(CrawlError::usage("the job has no items to export; run it without --export"));
    }
    // Standard output has kept nothing of what it was given before.
    job.notes.feeds.remove(&*Target::stdout().path.to_string_lossy());
    job.check_changes(store)?;
    let checked = job.check_feeds(store, source, schemas)?;
    let _writing = control.begin_writing();
    job.write(store, source, checked, if is_sound { OldFeeds::Replace } else { OldFeeds::Keep })?;
    job.write_changes(store)?;
    control.conclude(Ending::Finished);

    let ended = job.end(store)?.map(|end| end.summary.verdict).filter(|&end| end != Verdict::Sound);
    let verdict = if is_sound { Verdict::Sound } else { ended.unwrap_or(Verdict::Incomplete) };
    let mut summary = status.summary();
    summary.verdict = verdict;
    summary.items = count;
    summary.run = Some(job.number().into());
    let message = format!("exported the {count} items of run {}, which is {verdict}", job.number());
    if is_sound {
        tracing::info!("{message}");
    } else {
        tracing::warn!("{message}");
    }
    Ok(())
}
