//! Why a pointer is wrong, or finds nothing.

use super::datum::{Datum, Leaves};
use super::json::Kind;

/// # Errors
/// With a message and a line of help.
pub fn check_pointer(pointer: &str) -> Result<(), String> {
    if !pointer.is_empty() && !pointer.starts_with('/') {
        let keys = pointer.trim_start_matches('$').split(['.', '[', ']']);
        let mended: String =
            keys.filter(|key| !key.is_empty()).flat_map(|key| ["/", key]).collect();
        return Err(format!("a JSON pointer starts with `/`\nhelp: write \"{mended}\""));
    }
    if pointer.ends_with('/') || pointer.contains("//") {
        let help = "put one `/` before each key, or write \"\" for the whole value";
        return Err(format!("this pointer has an empty key\nhelp: {help}"));
    }
    if pointer.split('~').skip(1).any(|rest| !rest.starts_with(['0', '1', '2'])) {
        let help = "in a key, write `~0` for `~`, `~1` for `/` and `~2` for `*`";
        return Err(format!("this pointer has a bare `~`\nhelp: {help}"));
    }
    Ok(())
}

impl Datum<'_> {
    /// Says where the way along `pointer` ends, and what is there. `subject` names this value.
    pub fn explain_miss(&self, subject: &str, pointer: &str) -> String {
        let at = |pointer| {
            let found = self.follow(pointer, Leaves::Whole, true).unwrap_or_default();
            found.into_iter().flatten().next()
        };
        let ends = pointer.match_indices('/').map(|(at, _)| at).chain([pointer.len()]);
        let reached = ends.map_while(|end| Some((end, at(&pointer[..end])?))).last();
        let (end, there) = reached.unwrap_or((0, *self));
        let place = if end == 0 { subject.into() } else { format!("`{}`", &pointer[..end]) };
        let first = there.value.each().next().map(|first| there.with(first));
        let keys = first.map(Self::keys).unwrap_or_default();
        match (pointer[end..].split('/').nth(1), first.map(|first| first.value.kind())) {
            (_, None) => format!("{place} is an empty array"),
            (_, Some(Kind::Null)) => format!("{place} is null"),
            (None, Some(Kind::Object)) => {
                format!(
                    "{place} is an object; point to one of its properties ({keys}), or add `json`"
                )
            }
            (None, Some(Kind::Array)) => format!("{place} holds arrays; add `/*`, or `json`"),
            (None, _) => format!("{place} is empty, or dropped by `re`"),
            (Some(key), _) if keys.is_empty() => format!("{place} has no `{key}`"),
            (Some(key), _) => format!("{place} has no `{key}`, only {keys}"),
        }
    }

    fn keys(self) -> String {
        const MOST_SHOWN: usize = 12;
        let keys = self.value.written().map(|member| member.key());
        let mut keys = keys.filter(|key| !key.is_empty() && !key.starts_with('@'));
        let shown = keys.by_ref().take(MOST_SHOWN).map(super::literal::excerpt);
        let shown = shown.collect::<Vec<_>>().join(", ");
        if keys.next().is_some() { shown + " and more" } else { shown }
    }
}
