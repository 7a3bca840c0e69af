//! How the command line, or a config file, overrides the settings before it.

use std::ffi::OsString;

use super::Settings;
use super::declare::Flag;

/// A flag with its values. `label` names it in an error.
#[derive(Clone)]
pub(crate) struct Given {
    pub flag: &'static Flag,
    pub label: String,
    pub values: Vec<OsString>,
}

impl Settings {
    pub(crate) fn overridden_by(mut self, given: &[Given]) -> Self {
        self.make_way_for(given);
        given.iter().fold(self, |settings, Given { flag, label, values }| {
            let earlier = settings.errors.len();
            let mut settings = (flag.apply)(settings, values);
            settings.errors[earlier..].iter_mut().for_each(|(name, _)| name.clone_from(label));
            settings
        })
    }

    /// Undoes the earlier settings that some flags replace, besides their own.
    fn make_way_for(&mut self, given: &[Given]) {
        let values =
            |id| given.iter().filter(move |one| one.flag.id == id).flat_map(|one| &one.values);
        let has = |id| values(id).any(|value| !value.is_empty());
        let is_on = |id| values(id).any(|value| value == "true");
        if has("start_urls") || has("sitemaps") || has("urls") {
            let replaced = self.replaced_starts.get_or_insert_default();
            replaced.extend(self.starts.start_urls.drain(..).chain(self.starts.sitemaps.drain(..)));
            self.starts.urls = None;
        }
        if has("feeds") || has("overwrite") {
            self.output.feeds.clear();
            self.output.overwrite = false;
        }
        if is_on("append") {
            self.output.feeds.iter_mut().for_each(|feed| feed.replace = false);
            self.output.overwrite = false;
            if values("overwrite").next().is_some() {
                self.errors.push(("--append".into(), "it cannot be used with --overwrite".into()));
            }
        }
        self.inspection.offline &= !is_on("refresh");
        self.inspection.refresh &= !is_on("offline");
        if has("user_agent") {
            self.fetching.headers.retain(|old| old.name != http::header::USER_AGENT);
        }
    }
}
