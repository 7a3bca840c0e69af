//! What `--repair` prints of one attribute. Only the lines of attributes start with `- ` and `+ `.

use std::fmt::Write;

use typed_spider_core::__private::survey::{Advice, Field};
use typed_spider_core::Page;

use crate::source::Source;

/// How many pages or rows show their values.
pub const SHOWN: usize = 3;

/// What a field gave on a page, and what it would give today.
pub struct Sample<'a> {
    pub page: &'a Page,
    /// `None` if the last sound run has no such page or row.
    pub before: Option<String>,
    pub after: String,
}

pub fn proposal(name: &str, field: &Field, attributes: &[String], samples: &[Sample]) -> Advice {
    let mut text = format!("{name}\n");
    for line in field.written.iter().flat_map(|written| written.attribute.lines()) {
        let _ = writeln!(text, "- {line}");
    }
    for line in attributes.iter().flat_map(|attribute| attribute.lines()) {
        let _ = writeln!(text, "+ {line}");
    }
    Advice { text: text + &shown(samples, "after: ") + "\n", proposed: 1, unsure: 0 }
}

pub fn unsure(name: &str, reason: &str, samples: &[Sample]) -> Advice {
    let text = format!("{name}\n  no proposal: {reason}\n{}\n", shown(samples, "today: "));
    Advice { text, proposed: 0, unsure: 1 }
}

fn shown(samples: &[Sample], heading: &str) -> String {
    let mut text = String::new();
    let mut latest = None;
    for Sample { page, before, after } in samples.iter().take(SHOWN) {
        let mut url = page.url().clone();
        let _ = url.set_password(None);
        if latest.replace(page.url()) != Some(page.url()) {
            let _ = writeln!(text, "  {url}");
        }
        if let Some(before) = before {
            let _ = writeln!(text, "    before: {before}");
        }
        let _ = writeln!(text, "    {heading} {after}");
    }
    text
}

/// The source as an attribute, with more options as they are written.
pub fn attribute(source: &Source, options: &[&str]) -> String {
    let own = source.attribute();
    let start = own.strip_suffix(")]").unwrap_or(&own);
    format!("{})]", [&[start], options].concat().join(", "))
}
