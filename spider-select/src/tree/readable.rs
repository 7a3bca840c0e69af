//! An element's text as a browser shows it: as a value, and as prose.

use std::borrow::Cow;

use super::layout::{Gap, Omit};
use super::{Kind, Omitted, Tree};

impl Tree {
    /// The text as written, with a space between what is shown apart and has none.
    #[inline]
    pub fn shown_text(&self, element: u32, omitted: &Omitted, is_trimmed: bool) -> Cow<'_, str> {
        match self.only_text(element).filter(|_| omitted.is_empty()) {
            Some(text) if is_trimmed => text.trim().into(),
            Some(text) => text.into(),
            None => self.joined_text(element, omitted, is_trimmed),
        }
    }

    /// The text of an element that holds nothing else, as most selected ones do.
    #[inline]
    fn only_text(&self, element: u32) -> Option<&str> {
        match &self.nodes[element as usize + 1..self.node(element).end as usize] {
            [] => Some(""),
            [only] if only.kind == Kind::Text => Some(self.strings.get(only.data)),
            _ => None,
        }
    }

    fn joined_text(&self, element: u32, omitted: &Omitted, is_trimmed: bool) -> Cow<'_, str> {
        const USUAL_BYTES_A_NODE: usize = 16;
        let mut first = "";
        let mut all = String::new();
        self.each_run(element, Omit::Code, omitted, |run| {
            if first.is_empty() {
                first = if is_trimmed { run.text.trim_start() } else { run.text };
                return;
            }
            if all.is_empty() {
                let room = self.descendants(element).len() * USUAL_BYTES_A_NODE;
                all = String::with_capacity(first.len() + run.text.len() + room);
                all.push_str(first);
            }
            if needs_space(&all, run.text, || self.gap_before(&run)) {
                all.push(' ');
            }
            all.push_str(run.text);
        });
        if all.is_empty() {
            return if is_trimmed { first.trim_end() } else { first }.into();
        }
        if is_trimmed {
            all.truncate(all.trim_end().len());
        }
        all.into()
    }

    /// XPath's string-value of an element, without what is omitted.
    pub fn remaining_text(&self, element: u32, omitted: &Omitted) -> String {
        let is_kept = |&node: &u32| self.node(node).kind == Kind::Text && !omitted.contains(node);
        let texts = self.descendants(element).filter(is_kept);
        texts.map(|node| self.strings.get(self.node(node).data)).collect()
    }

    /// The text that a reader sees, in lines, with other white space collapsed.
    pub fn readable_text(&self, element: u32, omitted: &Omitted) -> String {
        let mut out = String::new();
        let mut gap = Gap::None;
        self.each_run(element, Omit::Unseen, omitted, |run| {
            gap = gap.max(self.gap_before(&run));
            let breaks = |c: char| !run.is_verbatim && c.is_ascii_whitespace();
            for (place, word) in run.text.split(breaks).enumerate() {
                gap = gap.max(if place > 0 { Gap::Space } else { Gap::None });
                if word.is_empty() {
                    continue;
                }
                match std::mem::replace(&mut gap, Gap::None) {
                    _ if out.is_empty() => {}
                    Gap::Line => out.push('\n'),
                    gap if needs_space(&out, word, || gap) => out.push(' '),
                    _ => {}
                }
                out.push_str(word);
            }
        });
        out
    }

    /// Each place where only markup and white space part two digits, as the number of digits before it.
    pub fn digit_breaks(&self, element: u32, omit: Omit, omitted: &Omitted) -> Vec<usize> {
        let mut breaks = Vec::new();
        if self.only_text(element).is_some() {
            return breaks;
        }
        let mut digits = 0;
        let mut gap = Gap::None;
        // The parent of the latest text, if that ends in a digit.
        let mut holder = None;
        self.each_run(element, omit, omitted, |run| {
            gap = gap.max(self.gap_before(&run));
            let text = run.text.trim();
            if text.is_empty() {
                return;
            }
            let is_apart = holder.is_some_and(|holder| holder != run.parent || gap != Gap::None);
            if is_apart && text.starts_with(is_digit) {
                breaks.push(digits);
            }
            digits += text.bytes().filter(u8::is_ascii_digit).count();
            holder = text.ends_with(is_digit).then_some(run.parent);
            gap = Gap::None;
        });
        breaks
    }
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

#[inline]
fn needs_space(before: &str, after: &str, gap: impl FnOnce() -> Gap) -> bool {
    let is_space = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_whitespace);
    if is_space(after.as_bytes().first()) || is_space(before.as_bytes().last()) {
        return false;
    }
    match gap() {
        Gap::None => false,
        Gap::Baseline => before.ends_with(is_digit) && after.starts_with(is_digit),
        Gap::Space | Gap::Line => {
            !after.starts_with(char::is_whitespace) && !before.ends_with(char::is_whitespace)
        }
    }
}
