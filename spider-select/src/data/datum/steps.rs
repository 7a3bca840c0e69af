//! The steps of a recipe, which schema.org allows as texts, as things, in sections, or as a mixture.
//! A plain pointer fits only one of those shapes, and would silently give a part of the list.

use super::{Datum, Flow, Kind, Leaves, Walk, has_type};
use crate::data::schema::vocabulary::lists_steps;
use crate::unescaped;

/// A section that refers to itself would never end.
const DEEPEST: usize = 12;

impl<'a> Walk<'a> {
    pub(super) fn is_at_steps(&self, from: Datum, key: &str, rest: &str) -> bool {
        from.is_schema()
            && self.leaves == Leaves::Texts
            && matches!(rest, "" | "/text")
            && lists_steps(key)
    }

    /// Takes the text of each step in order, and the headings among them if they are wanted.
    pub(super) fn steps(&mut self, from: Datum<'a>, has_headings: bool, depth: usize) -> Flow {
        self.spend()?;
        if depth > DEEPEST {
            return Flow::Break(Some("has sections nested too deeply".into()));
        }
        let from = from.unwrapped().entered();
        match from.value.kind() {
            Kind::Array if from.value.written().len() > 0 => from
                .value
                .children()
                .try_for_each(|step| self.steps(from.with(step), has_headings, depth + 1)),
            Kind::Object => {
                let is_section = has_type(from.value, "HowToSection");
                let (text, parts) = (from.member("text"), from.member("itemListElement"));
                let name = from.member("name");
                let Some(body) = (if is_section { parts.or(text) } else { text.or(parts) }) else {
                    return self.step(name.filter(|_| has_headings || !is_section), "");
                };
                if has_headings && (is_section && name.is_some() || has_heading(from)) {
                    self.step(name, "")?;
                }
                self.steps(body, has_headings, depth + 1)
            }
            // One text for all the steps is no step's `text`.
            _ if depth == 0 && !has_headings => self.step(None, ""),
            _ => self.take(from),
        }
    }
}

/// Most sites fill a step's name with its text, or with the start of that.
fn has_heading(step: Datum) -> bool {
    let letters = |pointer| {
        let text = step.text_at(pointer)?;
        Some(unescaped(&text).replace(|c: char| !c.is_alphanumeric(), ""))
    };
    let text = letters("/text").or_else(|| letters("/itemListElement/text")).unwrap_or_default();
    letters("/name").is_some_and(|name| !text.contains(&name))
}
