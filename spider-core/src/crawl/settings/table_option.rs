//! `?table=NAME`, on a database feed.

use percent_encoding::percent_decode_str;

/// Postgres would cut a longer name short.
const MAX_LEN: usize = 63;
/// The databases' own tables, and ours.
const RESERVED: [&str; 3] = ["sqlite_", "pg_", "_typed_spider_"];

/// The feed without the option, and the option's value as it is written.
pub(super) fn split(feed: &str) -> Option<(String, &str)> {
    let query = feed.find('?')?;
    let mut places = feed[query..].match_indices("table=").map(|(at, _)| query + at);
    let at = places.find(|&at| feed[..at].ends_with(['?', '&']))?;
    let rest = &feed[at + "table=".len()..];
    Some(match rest.split_once('&') {
        Some((name, others)) => (format!("{}{others}", &feed[..at]), name),
        None => (feed[..at - 1].into(), rest),
    })
}

/// Any other text may be a name, since it is quoted wherever it is used.
pub(super) fn name(written: &str) -> Result<String, String> {
    let name = percent_decode_str(written).decode_utf8();
    let name = name.map_err(|_| "the escapes in the name after `table=` are not UTF-8")?;
    let lower = name.to_ascii_lowercase();
    if name.is_empty() || name.len() > MAX_LEN || name.contains(char::is_control) {
        Err(format!("give `table=` a name of 1 to {MAX_LEN} bytes, with no control character"))
    } else if let Some(prefix) = RESERVED.iter().find(|prefix| lower.starts_with(*prefix)) {
        Err(format!("table names that start with `{prefix}` are reserved; choose another"))
    } else {
        Ok(name.into())
    }
}
