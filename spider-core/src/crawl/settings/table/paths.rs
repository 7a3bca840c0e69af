//! The settings of one run, and of its feeds of changes.

use std::path::{Path, PathBuf};

use super::Settings;
use crate::crawl::settings::location::Location;
use crate::crawl::settings::stamp::Stamp;

impl Settings {
    /// With `{date}`, `{time}`, `{name}` and `{run}` filled in, in every path.
    pub(crate) fn stamped(mut self, stamp: &Stamp) -> Self {
        let Self { name, starts, output, limits, inspection, archives, .. } = &mut self;
        let feeds = output.feeds.iter_mut().chain(&mut output.changes).map(|feed| &mut feed.path);
        let others = [
            &mut starts.urls,
            &mut archives.archive,
            &mut inspection.cache,
            &mut inspection.stats,
            &mut inspection.report,
        ];
        let expand = |path: &mut PathBuf| *path = stamp.expand(path, name);
        feeds.chain([&mut output.files]).chain(others.into_iter().flatten()).for_each(expand);
        archives.replay.iter_mut().chain(&mut archives.scan).for_each(expand);
        match &mut limits.job {
            None => {}
            Some(Location::Folder(folder)) => expand(folder),
            #[cfg(feature = "redis")]
            Some(Location::Redis(url)) => {
                let query = url.query().map(|query| stamp.expand(Path::new(query), name));
                url.set_query(query.as_deref().and_then(Path::to_str));
            }
        }
        self
    }

    /// Whether the job's own place has `{run}`, which only the job could fill in.
    pub(super) fn job_names_its_run(&self) -> bool {
        let names_it = |path: &Path| path.to_string_lossy().contains("{run}");
        self.limits.job.as_ref().is_some_and(|job| match job {
            Location::Folder(folder) => names_it(folder),
            #[cfg(feature = "redis")]
            Location::Redis(url) => names_it(url.as_str().as_ref()),
        })
    }

    /// The settings whose feeds are those of `--changes`. No change is ever replaced, so each run
    /// adds to what is there.
    pub(crate) fn for_changes(&self) -> Self {
        let mut settings = self.clone();
        settings.output.feeds = std::mem::take(&mut settings.output.changes);
        settings.output.overwrite = false;
        settings.output.upsert = false;
        settings.output.append = true;
        settings
    }
}
