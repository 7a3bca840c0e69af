//! How the command line, or a config file, overrides the settings before it.
//!
//! The file of `--config` is a TOML table whose keys are the flags.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use toml::de::{DeTable, DeValue};
use typed_spider_select::diagnostic::suggest;

use super::declare::{Flag, Takes};
use super::{FLAGS, Settings};
use crate::crawl::base::{CrawlError, CrawlResult};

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
        if has("archive") || has("replay") || has("scan") {
            self.archives.archive = None;
            self.archives.replay.clear();
            self.archives.scan.clear();
        }
        // Old pages must not pass for the next run of the job that the spider has by default.
        if has("replay") || has("scan") {
            self.limits.job = None;
            self.limits.again = false;
            self.output.changes.clear();
        }
        self.limits.again &= !is_on("export");
        self.limits.export &= !is_on("again");
        self.inspection.offline &= !is_on("refresh");
        self.inspection.refresh &= !is_on("offline");
        if has("user_agent") {
            self.fetching.headers.retain(|old| old.name != http::header::USER_AGENT);
        }
    }

    pub(crate) fn overridden_by_file(mut self, path: &Path) -> CrawlResult<Self> {
        let name = path.display();
        let text =
            File::open(path).and_then(|file| io::read_to_string(DecodeReaderBytes::new(file)));
        let text =
            text.map_err(|error| CrawlError::usage(format!("cannot read {name}: {error}")))?;
        // The line itself is never shown, since it may hold a password.
        let at =
            |offset: usize| format!("{name}, line {}", text[..offset].matches('\n').count() + 1);
        let table = DeTable::parse(&text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            // Text from a web page may have one, and it looks like a space.
            let reason =
                match text[offset..].lines().next().is_some_and(|rest| rest.contains('\u{a0}')) {
                    true => format!("{}; the line has a no-break space", error.message()),
                    false => error.message().into(),
                };
            CrawlError::usage(format!("{}: {reason}", at(offset)))
        })?;

        let mut entries: Vec<_> = table.get_ref().iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let mut given = Vec::new();
        for (key, value) in entries {
            let label = format!("{}: `{}`", at(key.span().start), key.get_ref());
            let read = flag_for(key.get_ref()).and_then(|flag| {
                Ok(Given { flag, label: label.clone(), values: texts_for(flag, value.get_ref())? })
            });
            given.extend(self.unless_bad(&label, read));
        }
        Ok(self.overridden_by(&given))
    }
}

fn flag_for(key: &str) -> Result<&'static Flag, String> {
    let keys = |flag: &Flag| flag.names().map(|name| name.replace('-', "_")).collect::<Vec<_>>();
    FLAGS.iter().find(|flag| keys(flag).contains(&key.replace('-', "_"))).ok_or_else(|| {
        let known: Vec<_> = FLAGS.iter().flat_map(keys).collect();
        let key = key.to_lowercase();
        let advice = suggest(key.trim_start_matches("download_"), known.iter().map(|name| &**name));
        format!("there is no such setting; {advice}")
    })
}

/// A value as the flag would be given it.
fn texts_for(flag: &Flag, value: &DeValue) -> Result<Vec<OsString>, String> {
    let takes_many = matches!(flag.takes, Takes::Many(_));
    let is_boolean = matches!(flag.takes, Takes::Switch | Takes::One("BOOL"));
    let text = match value {
        DeValue::Boolean(is_on) if is_boolean => is_on.to_string(),
        _ if is_boolean => return Err("write true or false".into()),
        DeValue::Boolean(true) if flag.id == "overwrite" => String::new(),
        DeValue::Boolean(false) if flag.id == "overwrite" => return Ok(Vec::new()),
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) if number.radix() == 10 => number.as_str().into(),
        DeValue::Float(number) => number.as_str().into(),
        DeValue::Datetime(day) => day.to_string(),
        DeValue::Array(values) if takes_many => {
            let texts = values.iter().map(|value| texts_for(flag, value.get_ref()));
            return Ok(texts.collect::<Result<Vec<_>, _>>()?.concat());
        }
        _ if takes_many => return Err("write a string, or a list of strings".into()),
        _ => return Err("write one string or number".into()),
    };
    Ok(vec![text.into()])
}
