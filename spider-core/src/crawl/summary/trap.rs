//! A trap, as the summary names it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A shape of URL that took many pages, none of which gave an item or was the first to lead to
/// one, as in a calendar, or one that has stopped doing so for very many. Its pages were put last. It prints as a line of advice.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Trap {
    /// How many pages it took in a row.
    pub pages: u64,
    /// One of them.
    pub example: String,
    /// A regex for a rule's `deny`. It matches no page of the run that gave or led to an item.
    /// A shape that had such pages before it ran dry has none.
    pub deny: Option<String>,
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pages, example, deny } = self;
        write!(f, "{pages} pages such as {example} led to no item; ")?;
        match deny {
            Some(deny) => write!(f, "to skip them, add .deny(r\"{deny}\") to their rules"),
            None => f.write_str(
                "earlier ones like them did, so deny them with care, or set --max-depth",
            ),
        }
    }
}
