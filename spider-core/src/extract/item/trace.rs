//! What each field found, as `--check` shows it.

use super::error::FieldError;
use super::source::{Count, Origin, Scope, Source};
use crate::extract::error::quoted;

const SHOWN_VALUES: usize = 5;

pub(super) fn describe(
    sources: &[Source],
    scope: Scope,
    count: Count,
    errors: &[FieldError],
) -> String {
    let found = sources.iter().map(|source| {
        let texts = source.texts(scope, count).into_iter().flatten().flatten();
        texts.filter(|excerpt| !excerpt.text().is_empty()).collect::<Vec<_>>()
    });
    let Some(texts) = found.into_iter().find(|texts| !texts.is_empty()) else {
        let misses: Vec<_> = sources.iter().map(|source| explain_miss(source, scope)).collect();
        let verdict = if errors.is_empty() { "no value" } else { "error" };
        return format!("{verdict}: {}", misses.join("; "));
    };
    if let Some(FieldError { value, reason, .. }) = errors.first() {
        let value = value.as_deref().map(|value| quoted(value) + " ").unwrap_or_default();
        return format!("error: {value}{reason}");
    }
    let shown: Vec<_> =
        texts.iter().take(SHOWN_VALUES).map(|excerpt| quoted(excerpt.text())).collect();
    match texts.len() {
        1 => shown.concat(),
        count => format!("{} ({count} matches)", shown.join(", ")),
    }
}

fn explain_miss(source: &Source, scope: Scope) -> String {
    match &source.origin {
        Origin::Selector(selector) => {
            selector.get().explain_miss(|part| source.select(scope, part).len())
        }
        Origin::JsonLd { .. } => {
            let error = scope.page.json_ld_error();
            let error = error.map(|error| format!(", and a script is malformed: {error}"));
            format!("nothing matches {}{}", source.describe(), error.unwrap_or_default())
        }
    }
}
