//! What became of a page, from which a run tells whether a missing item is gone.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PageRecord {
    /// A hash of the request before any redirect.
    pub id: u64,
    /// A hash of the callback that takes it, or `NO_CALLBACK`.
    pub rule: u32,
    /// Whether it may have links that were not followed, if it was not read.
    pub hides_links: bool,
    pub state: PageState,
}

/// Jobs store these numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PageState {
    Read = 0,
    /// It was read, and its callback made requests.
    Led = 1,
    /// It answered 404 or 410.
    Missing = 2,
    /// It is closed to the spider, as by robots.txt or a 403.
    Refused = 3,
    /// It was not read, or not all of it.
    Failed = 4,
    /// An earlier run has read it.
    Known = 5,
    /// No page: all that had failed before this record were queued again.
    Retry = 6,
    /// It redirects to a page that another visit has taken.
    Duplicate = 7,
    /// It gave no item and no link for any rule, as an error page with status 200 does.
    Blank = 8,
}

impl PageState {
    pub fn from_number(number: u8) -> Option<Self> {
        use PageState::*;
        [Read, Led, Missing, Refused, Failed, Known, Retry, Duplicate, Blank]
            .get(usize::from(number))
            .copied()
    }
}

impl PageRecord {
    pub const NO_CALLBACK: u32 = 0;
    const LENGTH: usize = 26;

    /// A record that stands for no visit.
    pub fn mark(id: u64, state: PageState) -> Self {
        Self { id, rule: Self::NO_CALLBACK, hides_links: false, state }
    }

    /// Reads what `Display` writes, once or more.
    pub fn parse_all(text: &str) -> impl Iterator<Item = Self> {
        let starts = (0..text.len()).step_by(Self::LENGTH);
        starts.filter_map(|start| Self::parse(text.get(start..start + Self::LENGTH)?))
    }

    fn parse(text: &str) -> Option<Self> {
        Some(Self {
            id: u64::from_str_radix(text.get(..16)?, 16).ok()?,
            rule: u32::from_str_radix(text.get(16..24)?, 16).ok()?,
            hides_links: text.get(24..25)? == "1",
            state: PageState::from_number(text.get(25..)?.parse().ok()?)?,
        })
    }
}

impl fmt::Display for PageRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, rule, hides_links, state } = *self;
        write!(f, "{id:016x}{rule:08x}{}{}", u8::from(hides_links), state as u8)
    }
}
