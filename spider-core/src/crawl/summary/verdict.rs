//! How a run has ended, and why.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Whether a run's items can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It ran to its end, and nothing looks wrong.
    Sound,
    /// It is still running, or a limit or a signal stopped it.
    #[default]
    Incomplete,
    /// The spider no longer seems to fit the site. It replaces no feed, and the exit status is 3.
    Broken,
    /// It ended in an error.
    Failed,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sound => "sound",
            Self::Incomplete => "incomplete",
            Self::Broken => "broken",
            Self::Failed => "failed",
        })
    }
}

/// One thing that is wrong with a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reason {
    /// The rule or the field, and its figures.
    pub message: String,
    /// A page on which `--check` should show it.
    pub page: Option<String>,
    /// The option that allows it in every run, if there is one.
    pub allowed_by: Option<String>,
}

impl Reason {
    pub(super) fn new(message: String, page: Option<&str>) -> Self {
        Self { message, page: page.map(Into::into), allowed_by: None }
    }

    pub(super) fn allowed_by(self, option: impl Into<String>) -> Self {
        Self { allowed_by: Some(option.into()), ..self }
    }

    /// The option that shows its page, quoted for a shell.
    pub(crate) fn check(&self) -> Option<String> {
        self.page.as_ref().map(|page| format!("--check '{}'", page.replace('\'', r"'\''")))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.check().map_or(Ok(()), |check| write!(f, "\nTry {check}"))
    }
}
