//! One attribute of a field: where its values come from, and what is done to their text.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::borrow::Cow;

use serde_json::Value;
use typed_spider_select::{Match, Selection, Selector, unescaped};

use crate::Page;
use crate::lazy::{LazyRegex, LazySelector};

pub struct Source {
    pub origin: Origin,
    pub re: Option<LazyRegex>,
    pub options: Options,
}

pub enum Origin {
    Selector(LazySelector),
    JsonLd { type_name: &'static str, pointer: &'static str },
}

#[derive(Debug)]
pub struct Options {
    pub join: Option<&'static str>,
    pub format: Option<&'static str>,
    pub zone: Option<&'static str>,
    pub decimal: char,
    pub raw: bool,
    pub html: bool,
    pub squash: bool,
    pub readable: bool,
    pub json: bool,
    /// Whether its selector starts at the page, even in a row.
    pub absolute: bool,
}

impl Options {
    pub const NONE: Self = Self {
        join: None,
        format: None,
        zone: None,
        decimal: '.',
        raw: false,
        html: false,
        squash: false,
        readable: false,
        json: false,
        absolute: false,
    };
}

/// Where a selector starts: at a page, or at one row of it.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub page: &'a Page,
    pub row: Option<&'a Match<'a>>,
}

/// Each match's text, or `None` where `re` misses it.
type Texts<'a> = Box<dyn Iterator<Item = Option<Cow<'a, str>>> + 'a>;

impl Source {
    pub(crate) fn select<'a>(&self, scope: Scope<'a>, selector: &Selector) -> Selection<'a> {
        match scope.row.filter(|_| !self.options.absolute) {
            Some(row) => row.select(selector),
            None => scope.page.select(selector),
        }
    }

    /// Whether both read the same matches, and so differ only in how they convert them.
    pub(crate) fn has_origin_of(&self, other: &Self) -> bool {
        self.describe() == other.describe()
    }

    /// The texts for the field: one for each match, or one in all with `join`.
    pub(crate) fn texts<'a>(&'a self, scope: Scope<'a>) -> Texts<'a> {
        let Some(separator) = self.options.join else { return self.pieces(scope) };
        let pieces: Vec<_> =
            self.pieces(scope).flatten().filter(|piece| !piece.is_empty()).collect();
        Box::new(std::iter::once(Some(self.tidy(pieces.join(separator).into(), self.options.raw))))
    }

    fn pieces<'a>(&'a self, scope: Scope<'a>) -> Texts<'a> {
        let keeps_space = self.options.raw || self.options.join == Some("");
        let finish = move |text| self.pick(self.tidy(text, keeps_space), keeps_space);
        match &self.origin {
            Origin::Selector(selector) => {
                let selection = self.select(scope, selector.get());
                let selection = if keeps_space { selection.raw() } else { selection };
                let text = |found: Match<'a>| match self.options {
                    Options { html: true, .. } => found.html().into(),
                    Options { readable: true, .. } => found.readable_text().into(),
                    _ => found.text(),
                };
                Box::new(selection.into_iter().map(text).map(finish))
            }
            Origin::JsonLd { type_name, pointer } => {
                let values = scope.page.json_ld(type_name, pointer).into_iter();
                Box::new(values.map(|value| self.json_text(value)).map(finish))
            }
        }
    }

    fn json_text<'a>(&self, value: &'a Value) -> Cow<'a, str> {
        match value.get("@value").unwrap_or(value) {
            Value::Null => "".into(),
            _ if self.options.json => value.to_string().into(),
            // Templates escape these strings as if they were HTML.
            Value::String(text) if !self.options.raw && text.contains('&') => {
                unescaped(text).into()
            }
            Value::String(text) => text.into(),
            // JSON's own numbers always have a point, whatever the site's strings have.
            Value::Number(number) => {
                let text = number.to_string();
                text.trim_end_matches(".0")
                    .replace('.', self.options.decimal.encode_utf8(&mut [0; 4]))
                    .into()
            }
            other => other.to_string().into(),
        }
    }

    fn tidy<'a>(&self, text: Cow<'a, str>, keeps_space: bool) -> Cow<'a, str> {
        match text {
            _ if keeps_space => text,
            _ if self.options.squash => {
                text.split_whitespace().collect::<Vec<_>>().join(" ").into()
            }
            Cow::Borrowed(text) => text.trim().into(),
            Cow::Owned(text) if text.trim().len() < text.len() => text.trim().to_owned().into(),
            owned => owned,
        }
    }

    /// With `re`: its first group that took part, or the whole match if it has none.
    fn pick<'a>(&self, text: Cow<'a, str>, keeps_space: bool) -> Option<Cow<'a, str>> {
        let Some(regex) = self.re.as_ref().map(LazyRegex::get) else { return Some(text) };
        let picked = match regex.captures_len() {
            1 => regex.find(&text)?,
            _ => regex.captures(&text)?.iter().skip(1).flatten().next()?,
        };
        Some(self.tidy(picked.as_str().to_owned().into(), keeps_space))
    }

    /// Why the source gave no value, and the text that it found instead.
    pub(crate) fn explain_absence(&self, scope: Scope) -> (Option<String>, String) {
        let first = match &self.origin {
            Origin::Selector(selector) => {
                self.select(scope, selector.get()).raw().first().map(|found| found.text())
            }
            Origin::JsonLd { type_name, pointer } => {
                let first =
                    scope.page.json_ld(type_name, pointer).first().map(|v| self.json_text(v));
                if let Some(fault) = scope.page.json_ld_fault().filter(|_| first.is_none()) {
                    return (
                        None,
                        format!("nothing matches, and a JSON-LD script is malformed: {fault}"),
                    );
                }
                first
            }
        };
        match (first.as_deref().map(str::trim), &self.re) {
            (None, _) => {
                (None, "nothing matches; if it may be missing, use `Option` or `default`".into())
            }
            (Some(text), Some(re)) => {
                (Some(text.into()), format!("has nothing for `re = {:?}`", re.source))
            }
            (Some(_), None) => {
                (None, "the match is empty; if it may be, use `Option` or `default`".into())
            }
        }
    }

    pub(crate) fn describe(&self) -> String {
        match &self.origin {
            Origin::Selector(selector) => selector.source.into(),
            Origin::JsonLd { type_name, pointer } => format!("json_ld({type_name:?}, {pointer:?})"),
        }
    }
}
