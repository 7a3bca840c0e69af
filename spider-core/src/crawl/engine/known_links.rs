//! Remembers what became of recent links, so that a site's menus are parsed and routed only once.
//!
//! A link counts as a duplicate only once the store has taken it, so forgetting one is always safe.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use typed_spider_select::routing::is_route;
use url::{Position, Url};
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};

use crate::crawl::base::Skip;

/// Each slot holds the latest link that has hashed to it. They take 1 MiB.
const SLOTS: usize = 1 << 17;
/// A slot's low bits are an index into these, and the rest are the link's hash.
const VERDICTS: [Skip; 4] = [Skip::Duplicate, Skip::NoRule, Skip::Denied, Skip::Extension];
const VERDICT_BITS: u64 = 3;

/// A hash of an href, and of as much of its page as decides where it leads.
#[derive(Clone, Copy)]
pub(super) struct Href {
    slot: u32,
    hash: u64,
}

impl Href {
    pub fn id(self) -> u64 {
        self.hash
    }
}

/// The hashes of nothing, of a page's origin, of its folder and of its whole base URL, each with its encoding.
pub(super) struct Base([u64; 4]);

impl Base {
    pub fn new(base: &Url, encoding: &str) -> Self {
        let path = &base[..Position::AfterPath];
        let folder = &path[..path.rfind('/').map_or(path.len(), |slash| slash + 1)];
        let seed = xxh3_64_with_seed(encoding.as_bytes(), 0);
        let parts = ["", &base[..Position::BeforePath], folder, base.as_str()];
        Self(parts.map(|part| xxh3_64_with_seed(part.as_bytes(), seed)))
    }

    /// A link that one session has queued is new to another.
    pub fn in_session(self, key: Option<&str>) -> Self {
        let Some(key) = key else { return self };
        Self(self.0.map(|seed| xxh3_64_with_seed(key.as_bytes(), seed)))
    }

    fn href(&self, href: &str) -> Href {
        let bytes = href.as_bytes();
        let anchor = memchr::memchr(b'#', bytes).filter(|&at| !is_route(&href[at + 1..]));
        let bytes = &bytes[..anchor.map_or(bytes.len(), |at| at + 1)];
        let [anywhere, origin, folder, whole] = self.0;
        let seed = match bytes {
            _ if href.starts_with("https://") || href.starts_with("http://") => anywhere,
            [b'/', ..] => origin,
            [first, ..] if first.is_ascii_alphanumeric() && !bytes.contains(&b':') => folder,
            _ => whole,
        };
        let hash = xxh3_128_with_seed(bytes, seed);
        Href { slot: ((hash >> 64) as usize % SLOTS) as u32, hash: hash as u64 & !VERDICT_BITS }
    }
}

pub(super) struct KnownLinks(Box<[AtomicU64]>);

impl KnownLinks {
    pub fn new() -> Self {
        Self((0..SLOTS).map(|_| AtomicU64::new(0)).collect())
    }

    /// Hashes all and then reads all, so that the reads, which mostly miss the cache, overlap.
    pub fn look_up(&self, base: &Base, texts: &[Cow<str>]) -> Vec<(Href, Option<Skip>)> {
        let mut all: Vec<_> = texts.iter().map(|text| (base.href(text), None)).collect();
        for (href, known) in &mut all {
            *known = self.get(*href);
        }
        all
    }

    fn get(&self, href: Href) -> Option<Skip> {
        let stored = self.0[href.slot as usize].load(Ordering::Relaxed);
        (stored & !VERDICT_BITS == href.hash).then(|| VERDICTS[(stored & VERDICT_BITS) as usize])
    }

    pub fn insert(&self, href: Href, skip: Skip) {
        if let Some(verdict) = VERDICTS.iter().position(|&verdict| verdict == skip) {
            self.0[href.slot as usize].store(href.hash | verdict as u64, Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hrefs_with_one_hash_lead_to_one_url() {
        let bases = "http://a.example/ https://a.example/ http://a.example:81/ http://u@a.example/ \
            http://b.example/x/y?q http://b.example/x/y?r/s http://b.example/x/z http://b.example/w/y";
        let pieces = [
            "",
            " ",
            "/",
            "\\",
            "a",
            "?",
            "#",
            "http:",
            "https://",
            "http://",
            ".",
            "\t",
            "b.example",
        ];
        let mut targets = std::collections::HashMap::new();
        for base in bases.split_whitespace().map(|base| Url::parse(base).unwrap()) {
            let hashes = Base::new(&base, "UTF-8");
            for number in 0..pieces.len().pow(4) {
                let piece = |place| pieces[number / pieces.len().pow(place) % pieces.len()];
                let href: String = (0..4).map(piece).collect();
                let url = base.join(&href).ok().map(|url| url[..Position::AfterQuery].to_owned());
                let first = targets.entry(hashes.href(&href).id()).or_insert_with(|| url.clone());
                assert_eq!(*first, url, "{href:?} at {base}");
            }
        }
    }
}
