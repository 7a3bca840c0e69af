//! What describes a run: `--stats`, `--report` and `--metrics`.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tokio::task::JoinSet;

use super::report;
use super::timeline::{Point, Timeline};
use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::settings::{Settings, Stamp};
use crate::crawl::summary::{Status, Summary};

pub(super) const SAMPLE_EVERY: Duration = Duration::from_millis(250);
const STATS_OPENING: &str = "{\n  \"ending\"";

pub(super) struct Records {
    settings: Settings,
    timeline: Timeline,
    started: Instant,
    status: Status,
    /// Serves until it is dropped.
    _metrics: JoinSet<()>,
}

impl Records {
    /// Refuses a bad path now, rather than after the crawl.
    pub async fn new(settings: &Settings, status: Status) -> CrawlResult<Self> {
        let stamp = Stamp::now(1);
        let check_now = |path: &Path, opening| {
            let is_made_later = is_in_dated_folder(path, &stamp);
            if is_made_later { Ok(()) } else { check(&stamp.expand(path, &settings.name), opening) }
        };
        settings.inspection.stats.iter().try_for_each(|path| check_now(path, STATS_OPENING))?;
        settings.inspection.report.iter().try_for_each(|path| check_now(path, report::OPENING))?;
        let _metrics = match settings.inspection.metrics {
            #[cfg(feature = "metrics")]
            Some(address) => super::metrics::serve(address, status.clone()).await?,
            _ => JoinSet::new(),
        };
        let settings = settings.clone();
        Ok(Self { settings, timeline: Timeline::new(), started: Instant::now(), status, _metrics })
    }

    /// The counts now, and the current rate. Call it after each `SAMPLE_EVERY`.
    pub fn sample(&mut self) -> (Point, f64) {
        let now = Point::of(&self.status.summary(), self.started.elapsed().as_secs_f64());
        (now, self.timeline.add(now))
    }

    /// Writes the files, unless the crawl was refused or only an export, and gives the first error.
    pub fn conclude(&mut self, result: CrawlResult) -> CrawlResult {
        self.sample();
        let summary = self.status.summary().clone();
        // An early failure is written too, or yesterday's files would pass for today's.
        if self.settings.limits.export || result.as_ref().is_err_and(CrawlError::is_usage) {
            return result;
        }
        result.and(self.write(&summary))
    }

    fn write(&self, summary: &Summary) -> CrawlResult {
        if let Some(path) = &self.settings.inspection.stats {
            let json = serde_json::to_string_pretty(summary).expect("a summary is plain data");
            write(&self.dated(path), STATS_OPENING, json + "\n")?;
        }
        if let Some(path) = &self.settings.inspection.report {
            let html = report::html(summary, &self.timeline.points());
            write(&self.dated(path), report::OPENING, html)?;
        }
        Ok(())
    }

    /// The path for this run. If its folder cannot be made, writing says so.
    fn dated(&self, path: &Path) -> PathBuf {
        let stamp = self.status.stamp.get_or_init(|| Stamp::now(1));
        let dated = stamp.expand(path, &self.settings.name);
        if is_in_dated_folder(path, stamp) {
            let _ = dated.parent().map(std::fs::create_dir_all);
        }
        dated
    }
}

fn is_in_dated_folder(path: &Path, stamp: &Stamp) -> bool {
    path.parent().is_some_and(|folder| stamp.expand(folder, "") != folder)
}

/// An earlier run's file is replaced, but no other.
fn check(path: &Path, opening: &str) -> CrawlResult {
    // Reading a pipe or a terminal would wait for it.
    if path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) {
        return Ok(());
    }
    let mut found = Vec::new();
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(opening.len() as u64).read_to_end(&mut found));
    let reason = match read {
        Ok(_) if opening.as_bytes().starts_with(&found) => return Ok(()),
        Ok(_) => "it holds something else; choose another name".into(),
        Err(_) if folder.is_some_and(|dir| !dir.is_dir()) => "its folder does not exist".into(),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        Err(error) => error.to_string(),
    };
    Err(CrawlError::usage(format!("will not write {}: {reason}", path.display())))
}

fn write(path: &Path, opening: &str, text: String) -> CrawlResult {
    check(path, opening).map_err(|error| CrawlError::failed(error.to_string()))?;
    std::fs::write(path, text)
        .map_err(|error| CrawlError::failed(format!("cannot write {}: {error}", path.display())))
}
