//! The key by which the duplicate filter knows a request.

use std::borrow::Cow;
use std::fmt;

use typed_spider_select::routing::is_route;
use url::{Position, Url};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// A hash of a request's method, body and canonical URL. Jobs store it, so it never changes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fingerprint(pub(crate) u128);

impl Fingerprint {
    /// That of a plain GET.
    pub(crate) fn of_url(url: &Url) -> Self {
        let document = Self::of_bytes(canonical(url).as_bytes());
        hash_route(url).map_or(document, |route| document.and("#").and(route))
    }

    pub(crate) fn of_bytes(bytes: &[u8]) -> Self {
        Self(xxh3_128(bytes))
    }

    /// A fingerprint that also depends on `part`.
    pub(crate) fn and(self, part: impl AsRef<[u8]>) -> Self {
        let mut hasher = Xxh3::new();
        hasher.update(&self.0.to_be_bytes());
        hasher.update(part.as_ref());
        Self(hasher.digest128())
    }

    /// That of the same request in the session with this key, which may get another answer.
    pub(crate) fn in_session(self, key: Option<&str>) -> Self {
        key.map_or(self, |key| self.and("session").and(key))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The fragment, if it names a view of an app. A crawl keeps it only on a URL that it will render.
pub(crate) fn hash_route(url: &Url) -> Option<&str> {
    url.fragment().filter(|fragment| is_route(fragment))
}

/// Without the fragment, with needless escapes decoded and query pairs sorted stably by name.
fn canonical(url: &Url) -> Cow<'_, str> {
    let whole = &url[..Position::AfterQuery];
    if !whole.contains(['%', '&']) && url.query() != Some("") {
        return whole.into();
    }
    let mut text = normalize_escapes(&url[..Position::AfterPath]);
    let query = normalize_escapes(url.query().unwrap_or_default());
    let mut pairs: Vec<&str> = query.split('&').filter(|pair| !pair.is_empty()).collect();
    pairs.sort_by_key(|pair| pair.split('=').next());
    for (index, pair) in pairs.into_iter().enumerate() {
        text.extend([if index == 0 { "?" } else { "&" }, pair]);
    }
    text.into()
}

fn normalize_escapes(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut normal = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let hex = piece.get(..2).filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
        match hex.and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => {
                normal.push(byte.into());
                normal.push_str(&piece[2..]);
            }
            Some(_) => normal.extend(["%", &piece[..2].to_ascii_uppercase(), &piece[2..]]),
            None => normal.extend(["%", piece]),
        }
    }
    normal
}
