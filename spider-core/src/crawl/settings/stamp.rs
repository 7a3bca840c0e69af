//! When a run started, and the paths that are named after it.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

/// What `{run}`, `{date}` and `{time}` stand for. A job stores it, so a resume finds its files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub number: u32,
    pub started: Timestamp,
    /// On the clock of the machine that started it.
    pub local: DateTime,
}

impl Stamp {
    pub fn now(number: u32) -> Self {
        let started = Timestamp::now();
        Self { number, started, local: TimeZone::system().to_datetime(started) }
    }

    /// The path with its placeholders filled in. Any other braces stay as they are.
    pub fn expand(&self, path: &Path, spider: &str) -> PathBuf {
        let Some(text) = path.to_str().filter(|text| text.contains('{')) else {
            return path.into();
        };
        let name = spider.replace(|c: char| !(c.is_alphanumeric() || c == '_'), "-");
        text.replace("{date}", &self.local.date().to_string())
            .replace("{time}", &self.local.strftime("%H-%M-%S").to_string())
            .replace("{run}", &self.number.to_string())
            .replace("{name}", &name)
            .into()
    }
}
