//! What a job keeps of a session, besides its cookies.

use serde::{Deserialize, Serialize};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::Session;
use crate::crawl::base::lock;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Note {
    /// The name of the proxy that it keeps to.
    proxy: Option<u64>,
    /// As a Unix time.
    retired_until: Option<i64>,
}

impl Session {
    /// Its note, if that has changed since the job last had it.
    pub(crate) fn take_note(&self) -> Option<String> {
        let fetching = &self.network.settings.fetching;
        let proxies = Some(&fetching.proxies).filter(|proxies| proxies.len() > 1);
        let index = self.index().filter(|_| fetching.sessions > 1);
        let note = Note {
            proxy: proxies.map(|proxies| name_of(&proxies[self.identity.tether.index()])),
            retired_until: index.and_then(|index| self.network.roster.retired_until(index)),
        };
        let saved = lock(&self.saved).replace(note).unwrap_or_default();
        (note != saved).then(|| serde_json::json!(note).to_string())
    }

    /// Takes in a note from an earlier process, or from another worker. A proxy that is no longer
    /// among the settings is passed over.
    pub(crate) fn restore_note(&self, json: &str) {
        let Ok(note) = serde_json::from_str::<Note>(json) else { return };
        let tether = &self.identity.tether;
        let mut proxies = self.network.settings.fetching.proxies.iter();
        if let Some(index) = proxies.position(|proxy| Some(name_of(proxy)) == note.proxy) {
            tether.move_on(tether.index(), index);
        }
        if let Some((index, until)) = self.index().zip(note.retired_until) {
            self.network.roster.restore(index, until);
        }
        *lock(&self.saved) = Some(note);
    }
}

/// The user and password count, since providers pick the exit by them.
fn name_of(proxy: &Url) -> u64 {
    xxh3_64(proxy.as_str().as_bytes())
}
