//! What each field found, as `--check` shows it.

use std::borrow::Cow;

use typed_spider_select::data::{Leaves, with_reasons};

use super::error::FieldError;
use super::origin::Scope;
use super::source::{Source, Take};
use crate::extract::error::quoted;

pub(super) const SHOWN_VALUES: usize = 5;

/// `takes` has what the field takes from each of `sources`.
pub(super) fn describe(
    sources: &[Source],
    takes: &[Take],
    scope: Scope,
    errors: &[FieldError],
) -> String {
    let mut found = sources.iter().zip(takes).map(|(source, &take)| {
        let texts = source.texts(source.start(scope), take).into_iter().flatten().flatten();
        (texts.filter(|excerpt| source.options.is_value(excerpt.text())).collect::<Vec<_>>(), take)
    });
    let Some((texts, take)) = found.find(|(texts, _)| !texts.is_empty()) else {
        let explain = |(source, &take): (&Source, _)| {
            let start = source.start(scope);
            match source.texts(start, take).map(|texts| texts.flatten().next()) {
                Err(unreadable) => unreadable,
                Ok(Some(null)) if source.options.is_null(null.text()) => {
                    format!("{} is `null`", quoted(null.text()))
                }
                Ok(_) => source.origin.finder().explain_miss(start),
            }
        };
        let misses: Vec<_> = sources.iter().zip(takes).map(explain).collect();
        let verdict = if errors.is_empty() { "no value" } else { "error" };
        return format!("{verdict}: {}", misses.join("; "));
    };
    if let Some(error) = errors.first() {
        return failure(error);
    }
    let first = texts.iter().take(SHOWN_VALUES);
    let first: Vec<_> = first.map(|excerpt| quoted(&shown(excerpt.text(), take))).collect();
    match texts.len() {
        1 => first.concat(),
        count => format!("{} ({count} matches)", first.join(", ")),
    }
}

pub(super) fn failure(FieldError { value, reason, .. }: &FieldError) -> String {
    let value = value.as_deref().map(|value| quoted(value) + " ").unwrap_or_default();
    format!("error: {value}{reason}")
}

/// A text that a source gave, for a person to read.
pub(super) fn shown(text: &str, take: Take) -> Cow<'_, str> {
    if take.leaves == Leaves::Texts { text.into() } else { with_reasons(text).into() }
}
