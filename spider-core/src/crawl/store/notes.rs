//! Small values that a job keeps by name, until its next run.

use crate::crawl::base::CrawlResult;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Note {
    /// A cookie of the first session.
    Cookie,
    /// A cookie of any other session.
    SessionCookie,
    /// The proxy that a session keeps to, and until when it is retired.
    Session,
    /// An origin that start requests have put in scope.
    Origin,
    /// How far a feed has been written.
    Feed,
    /// How far a feed of changes has been written.
    ChangeFeed,
    /// Whether a command's feeds have had all of a sound run.
    Delivery,
    /// What a shared job keeps of those two from the last sound run, for a worker that missed its end.
    LateChangeFeed,
    LateDelivery,
    /// How often a process has died on a request, by its fingerprint or else its URL.
    Deaths,
    /// The items of the log that `max_items` has kept from the feeds.
    Withheld,
    /// A long referrer, by its id. Redis has these apart, since it sends notes to every worker.
    Referrer,
    /// The shapes of URL that a process has found to lead to items since its last such note.
    Leads,
}

impl Note {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Cookie => "cookie",
            Self::SessionCookie => "session_cookie",
            Self::Session => "session",
            Self::Origin => "origin",
            Self::Feed => "feed",
            Self::ChangeFeed => "change_feed",
            Self::Delivery => "delivery",
            Self::LateChangeFeed => "late_change_feed",
            Self::LateDelivery => "late_delivery",
            Self::Deaths => "deaths",
            Self::Withheld => "withheld",
            Self::Referrer => "referrer",
            Self::Leads => "leads",
        }
    }
}

pub(crate) trait Notes {
    /// Sets a note, or with `None` removes it.
    fn put_note(&mut self, note: Note, name: &str, value: Option<&str>) -> CrawlResult;

    /// The notes that others have changed since the last call, or at first all.
    fn new_notes(&mut self, note: Note) -> CrawlResult<Vec<(String, Option<String>)>>;

    /// Makes all changes so far last.
    fn commit(&mut self) -> CrawlResult;
}
