//! Why a selector finds nothing: the step at which its matches run out.

use crate::{Language, Selector};

impl Selector {
    /// Says where the matches run out, given a way to count those of a selector.
    #[doc(hidden)]
    pub fn explain_miss(&self, count: impl Fn(&Selector) -> usize) -> String {
        let source = self.as_str();
        let mut reached: Option<(&str, usize)> = None;
        for end in step_ends(source, self.language()).chain([source.len()]) {
            let prefix = source[..end].trim_end();
            // A cut after a combinator or inside an axis is no step.
            let Some(selector) = self.with_source(prefix) else { continue };
            match (count(&selector), reached) {
                (0, None) => return format!("nothing matches `{prefix}`"),
                (0, Some((before, found))) => {
                    let step = prefix[before.len()..].trim_start();
                    return format!("`{before}` has {found}, and then `{step}` has none");
                }
                (found, _) => reached = Some((prefix, found)),
            }
        }
        "its matches are all empty, or all dropped by `re`".into()
    }
}

/// The places outside brackets and quotes where a step or a test starts.
fn step_ends(source: &str, language: Language) -> impl Iterator<Item = usize> {
    let marks = match language {
        Language::XPath => "/[",
        Language::Css => " >+~.#[:",
    };
    let (mut depth, mut quote, mut previous) = (0, None, ' ');
    source.char_indices().filter_map(move |(at, character)| {
        let follows = std::mem::replace(&mut previous, character);
        let is_start = depth == 0 && quote.is_none() && marks.contains(character);
        match character {
            _ if quote == Some(character) => quote = None,
            _ if quote.is_some() => {}
            '"' | '\'' => quote = Some(character),
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            _ => {}
        }
        (is_start && at > 0 && follows != character && follows != '\\').then_some(at)
    })
}
