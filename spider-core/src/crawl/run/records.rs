//! The files that describe a run: `--stats` and `--report`.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::report;
use super::timeline::Timeline;
use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::settings::Settings;
use crate::crawl::summary::Summary;

const STATS_OPENING: &str = "{\n  \"ending\"";

pub(super) struct Records {
    spider: String,
    stats: Option<PathBuf>,
    report: Option<PathBuf>,
}

impl Records {
    /// Refuses a bad path now, rather than after the crawl.
    pub fn new(settings: &Settings) -> CrawlResult<Self> {
        let Settings { name, stats, report, .. } = settings;
        stats.iter().try_for_each(|path| check(path, STATS_OPENING))?;
        report.iter().try_for_each(|path| check(path, report::OPENING))?;
        Ok(Self { spider: name.clone(), stats: stats.clone(), report: report.clone() })
    }

    pub fn write(&self, summary: &Summary, timeline: &Timeline) -> CrawlResult {
        if let Some(path) = &self.stats {
            let json = serde_json::to_string_pretty(summary).expect("a summary is plain data");
            write(path, STATS_OPENING, json + "\n")?;
        }
        if let Some(path) = &self.report {
            write(path, report::OPENING, report::html(&self.spider, summary, &timeline.points()))?;
        }
        Ok(())
    }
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
        Err(_) if folder.is_some_and(|folder| !folder.is_dir()) => {
            "its folder does not exist".into()
        }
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
