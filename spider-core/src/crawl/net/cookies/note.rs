//! A cookie as a job stores it. Each character of its text stands for one byte.

use std::num::NonZeroU64;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::cookie::{Cookie, Flags, NEVER};
use super::line::Line;

#[derive(Serialize, Deserialize)]
struct Note {
    value: String,
    #[serde(flatten)]
    flags: Flags,
    expires: Option<i64>,
    created: i64,
    replaces: Option<NonZeroU64>,
}

/// As version 0.1 wrote it, under a key that does not tell a host from a domain.
#[derive(Deserialize)]
struct OldNote {
    raw_cookie: String,
    domain: OldDomain,
    expires: OldExpiry,
}

#[derive(Deserialize)]
enum OldDomain {
    HostOnly(serde::de::IgnoredAny),
    Suffix(serde::de::IgnoredAny),
}

#[derive(Deserialize)]
enum OldExpiry {
    AtUtc(String),
    SessionEnd,
}

/// The domain, path and name. A dot goes before a domain that includes its subdomains.
pub(super) fn key(domain: &str, cookie: &Cookie) -> String {
    let dot = if cookie.flags.host_only { "" } else { "." };
    format!("{dot}{domain}\n{}\n{}", text(cookie.path()), text(cookie.name()))
}

pub(super) fn write(cookie: &Cookie) -> String {
    let note = Note {
        value: text(cookie.value()),
        flags: cookie.flags,
        expires: Some(cookie.expires).filter(|&expires| expires != NEVER),
        created: cookie.created,
        replaces: cookie.replaces,
    };
    serde_json::json!(note).to_string()
}

/// The domain and the cookie. Without a note, the cookie has gone, and is given as expired.
pub(super) fn read<'k>(key: &'k str, json: Option<&str>) -> Option<(&'k str, Cookie)> {
    let mut parts = key.split('\n');
    let (domain, path, name) = (parts.next()?, parts.next()?, parts.next()?);
    let note = match json {
        Some(json) => serde_json::from_str(json).ok().or_else(|| upgrade(json))?,
        None => Note {
            value: String::new(),
            flags: Flags { host_only: !domain.starts_with('.'), ..Flags::default() },
            expires: Some(0),
            created: 0,
            replaces: None,
        },
    };
    let mut cookie = Cookie::new(&bytes(path), &bytes(name), &bytes(&note.value), note.flags)?;
    cookie.expires = note.expires.unwrap_or(NEVER);
    cookie.created = note.created;
    cookie.replaces = note.replaces;
    Some((domain.trim_matches('.'), cookie))
}

fn upgrade(json: &str) -> Option<Note> {
    let old: OldNote = serde_json::from_str(json).ok()?;
    let raw = bytes(&old.raw_cookie);
    let line = Line::parse(&raw)?;
    let expires = match old.expires {
        // Only the end of the year 9999 is no `Timestamp`.
        OldExpiry::AtUtc(time) => time.parse().ok().map(Timestamp::as_second),
        OldExpiry::SessionEnd => None,
    };
    let flags = Flags { host_only: matches!(old.domain, OldDomain::HostOnly(_)), ..line.flags };
    Some(Note { value: text(line.value), flags, expires, created: 0, replaces: None })
}

fn text(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn bytes(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}
