//! Why a page failed, and why a link was skipped. Each reason has words for people, and a key for
//! programs that never changes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::extract::{Blocked, Error, LoggedOut};

/// Declares an enum whose plain variants each have a key and words.
macro_rules! reasons {
    ($(#[$meta:meta])* $name:ident { $($variant:ident $key:literal $words:literal,)* } $($more:tt)*) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(into = "String", try_from = "String")]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $key, "`: ", $words, ".")] $variant,)*
            $($more)*
        }

        impl $name {
            pub(crate) const PLAIN: &[(Self, &str, &str)] = &[$((Self::$variant, $key, $words)),*];

            fn names(&self) -> (&'static str, &'static str) {
                let row = Self::PLAIN.iter().find(|row| row.0 == *self);
                row.map_or(("", ""), |&(_, key, words)| (key, words))
            }

            fn plain(key: &str) -> Result<Self, String> {
                let row = Self::PLAIN.iter().find(|row| row.1 == key);
                row.map(|row| row.0.clone()).ok_or_else(|| format!("{key:?} is not a known key"))
            }
        }

        impl From<$name> for String {
            fn from(reason: $name) -> Self {
                reason.key()
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(key: String) -> Result<Self, String> {
                key.parse()
            }
        }
    };
}

reasons! {
    /// Why a link or a page was passed over, which is no failure.
    #[derive(Copy)]
    Skip {
        Duplicate "duplicate" "duplicate",
        OutOfScope "out_of_scope" "out of scope",
        NoRule "no_rule" "no rule",
        Denied "denied" "denied by a rule",
        Extension "extension" "file extension",
        Robots "robots" "disallowed by robots.txt",
        TooDeep "too_deep" "past max-depth",
        TooLong "too_long" "URL over 16 KiB",
        NoMirror "no_mirror" "no mirror",
        NotMarkup "not_markup" "not HTML, so not searched for links",
        Unchanged "unchanged" "not modified since",
        NoRows "no_rows" "without rows",
    }
}

reasons! {
    /// The kind of a [`Failure`](crate::Failure). It prints as words, and parses from its key.
    ///
    /// ```
    /// # use typed_spider::Cause;
    /// assert_eq!(Cause::Http(404).to_string(), "HTTP 404");
    /// assert_eq!("http_404".parse(), Ok(Cause::Http(404)));
    /// ```
    Cause {
        Network "network" "network",
        Timeout "timeout" "timeout",
        Outage "outage" "outage",
        Proxy "proxy" "proxy",
        Certificate "certificate" "bad certificate",
        Tls "tls" "TLS handshake",
        PrivateAddress "private_address" "private address",
        IncompleteBody "incomplete_body" "incomplete body",
        TooLarge "too_large" "body too large",
        BadRedirect "bad_redirect" "bad redirect",
        TooManyRedirects "too_many_redirects" "too many redirects",
        RobotsUnreachable "robots_unreachable" "robots.txt unreachable",
        NotCached "not_cached" "not in the cache",
        BadCache "bad_cache" "bad cache entry",
        NotArchived "not_archived" "not in the archive",
        BadArchive "bad_archive" "damaged record",
        BadRequest "bad_request" "bad request",
        BadStart "bad_start" "bad start request",
        BadSitemap "bad_sitemap" "bad sitemap",
        TooManyLinks "too_many_links" "too many links",
        LoggedOut "logged_out" "logged out",
        Blocked "blocked" "blocked",
        Refused "refused" "refused by the spider",
        Rendering "rendering" "rendering",
        Extraction "extraction" "extraction",
        Callback "callback" "callback",
        Panic "panic" "panic",
        Stuck "stuck" "stuck callback",
        Crash "crash" "crash",
        BadItem "bad_item" "item cannot be written",
        NotWeb "not_web" "not a web address",
        BadDataUrl "bad_data_url" "bad data URL",
        NoContent "no_content" "no content",
        WebPage "web_page" "a web page",
        Warning "warning" "warning",
    }
    /// `http_404` and so on: a status that no rule accepts.
    Http(u16),
    /// A request that was wanted by name, such as a start URL, was skipped. The key is the skip's.
    Skipped(Skip),
    /// `download_` and the inner key: a [`Download`](crate::Download) failed, and its item was kept.
    Download(Box<Cause>),
}

impl Skip {
    /// Its name in `--stats` and metrics.
    pub fn key(self) -> String {
        self.names().0.into()
    }
}

impl Cause {
    /// Its name in `--stats` and metrics.
    pub fn key(&self) -> String {
        match self {
            Self::Http(status) => format!("http_{status}"),
            Self::Skipped(skip) => skip.key(),
            Self::Download(cause) => format!("download_{}", cause.key()),
            plain => plain.names().0.into(),
        }
    }

    /// That of an error which says that the answer was not the page that was asked for.
    pub(crate) fn of_stand_in(error: &Error) -> Option<Self> {
        let block = error.downcast_ref::<Blocked>().map(|_| Self::Blocked);
        block.or(error.downcast_ref::<LoggedOut>().map(|_| Self::LoggedOut))
    }

    /// Whether something else, such as a robot check, has come in place of the page.
    pub(crate) fn is_stand_in(&self) -> bool {
        matches!(self, Self::Blocked | Self::LoggedOut)
    }
}

impl FromStr for Skip {
    type Err = String;

    fn from_str(key: &str) -> Result<Self, String> {
        Self::plain(key)
    }
}

impl FromStr for Cause {
    type Err = String;

    fn from_str(key: &str) -> Result<Self, String> {
        let inner = key.strip_prefix("download_");
        let key = inner.unwrap_or(key);
        let cause = match key.strip_prefix("http_").map(str::parse) {
            Some(Ok(status)) => Self::Http(status),
            _ => Self::plain(key).or_else(|_| key.parse().map(Self::Skipped))?,
        };
        Ok(if inner.is_some() { Self::Download(cause.into()) } else { cause })
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.names().1)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Http(status) => write!(f, "HTTP {status}"),
            Self::Skipped(skip) => skip.fmt(f),
            Self::Download(cause) => write!(f, "download: {cause}"),
            plain => f.write_str(plain.names().1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cause_has_a_key_of_its_own() {
        let plain = Cause::PLAIN.iter().map(|row| row.0.clone());
        let skips = Skip::PLAIN.iter().map(|row| Cause::Skipped(row.0));
        for cause in plain.chain(skips).chain([Cause::Http(503)]) {
            for cause in [Cause::Download(cause.clone().into()), cause] {
                assert_eq!(cause.key().parse(), Ok(cause));
            }
        }
    }
}
