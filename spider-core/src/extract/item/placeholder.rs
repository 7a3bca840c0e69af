//! Texts that sites put where they have no value.

use super::convert::NOT_PARSED;
use crate::extract::error::Error;

const USUAL: &[&str] = &[
    "n/a",
    "na",
    "n.a.",
    "#n/a",
    "-",
    "--",
    "–",
    "—",
    "?",
    "null",
    "nil",
    "none",
    "nan",
    "undefined",
    "unknown",
    "tba",
    "tbd",
    "0000-00-00",
    "0000-00-00 00:00:00",
];

/// Why the text did not convert. For a usual placeholder the advice is `null`, since the reader's own
/// would send the user after a number or a language that is not there.
pub(super) fn advised(text: &str, reason: &Error) -> String {
    let reason = reason.to_string();
    let is_usual = USUAL.iter().any(|usual| usual.eq_ignore_ascii_case(text));
    // The words of a `parse` function are the user's own.
    let Some((cause, _)) =
        reason.split_once("; ").filter(|_| is_usual && !reason.starts_with(NOT_PARSED))
    else {
        return reason;
    };
    let cause = cause.split(", and ").next().unwrap_or(cause);
    format!("{cause}; if it stands for no value, add `null = {text:?}`")
}
