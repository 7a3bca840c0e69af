//! One attribute of a field: where its values come from, and what is done to their text.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::borrow::Cow;

use serde_json::Value;
use typed_spider_select::{Match, Selection, Selector, unescaped};

use super::excerpt::{Excerpt, Provenance};
use crate::extract::lazy::{LazyRegex, LazySelector};
use crate::extract::page::Page;
use crate::extract::page::json_ld::Query;

pub struct Source {
    pub origin: Origin,
    /// For a field with gaps: the selector as its elements, and the step to the value of each.
    pub column: Option<(LazySelector, LazySelector)>,
    pub re: Option<LazyRegex>,
    pub options: Options,
}

pub enum Origin {
    Selector(LazySelector),
    /// With `is_list`, all of the item's fields of this type take many values.
    JsonLd {
        type_name: &'static str,
        pointer: &'static str,
        is_list: bool,
    },
}

#[derive(Debug)]
pub struct Options {
    pub join: Option<&'static str>,
    pub format: Option<&'static str>,
    pub zone: Option<&'static str>,
    pub decimal: Option<char>,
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
        decimal: None,
        raw: false,
        html: false,
        squash: false,
        readable: false,
        json: false,
        absolute: false,
    };

    pub(crate) fn decimal(&self) -> char {
        self.decimal.unwrap_or('.')
    }
}

/// Where a selector starts: at a page, or at one row of it.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub page: &'a Page,
    pub row: Option<&'a Match<'a>>,
}

/// How many values a field takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Count {
    One,
    Many,
    /// With a gap for each that is missing.
    Column,
}

impl Count {
    pub(crate) fn limit(self) -> usize {
        if self == Self::One { 1 } else { usize::MAX }
    }
}

/// Each match's text, or `None` where it has none or `re` misses it.
type Texts<'a> = Box<dyn Iterator<Item = Option<Excerpt<'a>>> + 'a>;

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
    ///
    /// # Errors
    /// With the reason, if the page may have them in a form that cannot be read.
    pub(crate) fn texts<'a>(&'a self, scope: Scope<'a>, count: Count) -> Result<Texts<'a>, String> {
        let Some(separator) = self.options.join else { return self.pieces(scope, count) };
        let pieces = self.pieces(scope, Count::One)?.flatten();
        let pieces: Vec<_> = pieces.filter(|piece| !piece.text().is_empty()).collect();
        let joined = pieces.iter().map(Excerpt::text).collect::<Vec<_>>().join(separator);
        let joined = self.tidy(joined.into(), self.options.raw);
        Ok(Box::new(std::iter::once(Some(Excerpt::new(joined, Provenance::Joined(pieces))))))
    }

    /// Those of its [`texts`](Self::texts) that a field of this count takes.
    pub(crate) fn wanted_texts<'a>(
        &'a self,
        scope: Scope<'a>,
        count: Count,
    ) -> Result<impl Iterator<Item = Option<Excerpt<'a>>>, String> {
        let texts = self.texts(scope, count)?;
        Ok(texts.filter(move |text| count == Count::Column || text.is_some()).take(count.limit()))
    }

    pub(crate) fn is_same_in_each_row(&self) -> bool {
        self.options.absolute || matches!(self.origin, Origin::JsonLd { .. })
    }

    fn pieces<'a>(&'a self, scope: Scope<'a>, count: Count) -> Result<Texts<'a>, String> {
        let with_space = |all: Selection<'a>| if self.keeps_space() { all.raw() } else { all };
        let read = move |found| self.read_match(found);
        Ok(match (&self.origin, &self.column) {
            (Origin::Selector(_), Some((elements, step))) if count == Count::Column => {
                let mut places = Vec::new();
                for element in self.select(scope, elements.get()) {
                    let values = with_space(element.select(step.get()));
                    places.extend(values.is_empty().then_some(None));
                    places.extend(values.into_iter().map(read));
                }
                Box::new(places.into_iter())
            }
            (Origin::Selector(selector), _) => {
                Box::new(with_space(self.select(scope, selector.get())).into_iter().map(read))
            }
            (&Origin::JsonLd { type_name, pointer, is_list }, _) => {
                let is_list = is_list && count != Count::One;
                let query = Query { type_name, pointer, is_list, has_gaps: count == Count::Column };
                let values = scope.page.json_ld(query).map_err(|error| {
                    format!("cannot be known, since a JSON-LD script is malformed: {error}")
                })?;
                let read = |value| self.pick(self.json_text(value), Provenance::Plain);
                Box::new(values.into_iter().map(read))
            }
        })
    }

    fn keeps_space(&self) -> bool {
        self.options.raw || self.options.join == Some("")
    }

    fn read_match<'a>(&'a self, found: Match<'a>) -> Option<Excerpt<'a>> {
        let text = match self.options {
            Options { html: true, .. } => found.html().into(),
            Options { raw: true, .. } => found.text(),
            Options { readable: true, .. } => found.readable_text().into(),
            _ if self.keeps_space() => found.untrimmed_text(),
            _ => found.text(),
        };
        self.pick(text, Provenance::Node(found))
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
                    .replace('.', self.options.decimal().encode_utf8(&mut [0; 4]))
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

    fn pick<'a>(&'a self, text: Cow<'a, str>, provenance: Provenance<'a>) -> Option<Excerpt<'a>> {
        let excerpt = Excerpt::new(self.tidy(text, self.keeps_space()), provenance);
        match &self.re {
            Some(re) => excerpt.pick(re.get(), self.keeps_space()),
            None => Some(excerpt),
        }
    }

    /// Why the source gave no value, and the text that it found instead.
    pub(crate) fn explain_absence(&self, scope: Scope) -> (Option<String>, String) {
        let first = match &self.origin {
            Origin::Selector(selector) => {
                self.select(scope, selector.get()).raw().first().map(|found| found.untrimmed_text())
            }
            &Origin::JsonLd { type_name, pointer, .. } => {
                let query = Query { type_name, pointer, is_list: false, has_gaps: false };
                scope.page.json_ld(query).unwrap_or_default().first().map(|v| self.json_text(v))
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
            Origin::JsonLd { type_name, pointer, .. } => {
                format!("json_ld({type_name:?}, {pointer:?})")
            }
        }
    }
}
