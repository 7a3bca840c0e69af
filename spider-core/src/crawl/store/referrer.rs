//! The form in which a job stores a request's referrer, so that it adds little to each link.

use serde::{Deserialize, Serialize};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::extract::{Error, Policy, Referrer, Result};

/// A URL that would add more bytes than this to an entry is stored once, for all of its links.
const MOST_INLINE: usize = 40;

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum StoredUrl {
    /// How many bytes it has in common with the entry's own URL, and the rest.
    Inline(usize, String),
    /// Its id. `job.lua` reads this too.
    Shared(String),
}

/// A referrer that a store must keep under its id, for as long as the run lasts.
pub(super) struct Shared {
    pub id: String,
    pub referrer: Referrer,
}

impl StoredUrl {
    pub fn new(referrer: Referrer, own: &Url, may_share: bool) -> (Self, Option<Shared>) {
        let text = referrer.url().as_str();
        let common = text.bytes().zip(own.as_str().bytes()).take_while(|(a, b)| a == b).count();
        let (start, rest) = text.split_at(text.floor_char_boundary(common));
        if !may_share || rest.len() <= MOST_INLINE {
            return (Self::Inline(start.len(), rest.into()), None);
        }
        let id = format!("{:016x}", xxh3_64(text.as_bytes()));
        (Self::Shared(id.clone()), Some(Shared { id, referrer }))
    }

    /// `shared` gives the URL that is kept under an id.
    pub fn read(
        self,
        own: &Url,
        policy: Policy,
        shared: impl FnOnce(&str) -> Result<Option<String>>,
    ) -> Result<Referrer> {
        let text = match self {
            Self::Inline(common, rest) => own.as_str().get(..common).map(|a| [a, &rest].concat()),
            Self::Shared(id) => shared(&id)?,
        };
        let text = text.ok_or_else(|| Error::new("its referrer is missing"))?;
        Ok(Referrer::new(Url::parse(&text)?, policy))
    }
}
