//! Where fields and rows come from. A source is a file here that implements [`Find`].

#![allow(missing_docs, reason = "public only for `__private`")]

mod article;
mod js;
mod json;
mod schema;
mod selector;
mod url;

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use typed_spider_select::data::{Datum, Json, Leaves};
use typed_spider_select::{Match, Matches};

pub use self::article::ArticleOrigin;
pub use self::js::JsOrigin;
pub(crate) use self::js::find_literals;
pub use self::json::JsonOrigin;
pub use self::schema::SchemaOrigin;
pub use self::url::UrlOrigin;
use crate::extract::lazy::LazySelector;
use crate::extract::page::Page;

pub enum Origin {
    Selector(LazySelector),
    Schema(SchemaOrigin),
    Json(JsonOrigin),
    Js(JsOrigin),
    Url(UrlOrigin),
    Article(ArticleOrigin),
}

impl Origin {
    pub(crate) fn finder(&self) -> &dyn Find {
        match self {
            Self::Selector(origin) => origin,
            Self::Schema(origin) => origin,
            Self::Json(origin) => origin,
            Self::Js(origin) => origin,
            Self::Url(origin) => origin,
            Self::Article(origin) => origin,
        }
    }

    /// Whether it finds values of JSON, rather than markup or text.
    pub(crate) fn is_data(&self) -> bool {
        matches!(self, Self::Schema(_) | Self::Json(_) | Self::Js(_))
    }

    pub(crate) fn is_schema(&self) -> bool {
        matches!(self, Self::Schema(_))
    }
}

pub(crate) trait Find {
    /// What it finds in the row if the scope has one, and else in the page.
    ///
    /// # Errors
    /// With the reason, if the page may have it in a form that cannot be read.
    fn find<'a>(&self, scope: Scope<'a>, want: Want) -> Result<Finds<'a>, String>;

    /// Whether a field of this row reads the page, and so gets the same as in every other row.
    fn leaves_row(&self, page: &Page, row: &Row, is_absolute: bool) -> bool;

    /// As it is written in an attribute.
    fn describe(&self) -> String;

    /// Where the way to a value ends, if it can tell.
    fn explain_miss(&self, scope: Scope) -> String;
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

/// What a field, or an item with rows, asks of its source.
#[derive(Clone, Copy)]
pub(crate) struct Want<'s> {
    pub count: Count,
    /// What it takes from the end of a pointer.
    pub leaves: Leaves,
    /// Whether nothing after the first value matters.
    pub is_first_enough: bool,
    /// Whether blank text nodes count.
    pub keeps_space: bool,
    /// For a field with gaps: the selector as its elements, and the step to the value of each.
    pub column: Option<&'s (LazySelector, LazySelector)>,
    pub without: Option<&'s LazySelector>,
}

impl Want<'_> {
    pub fn new(count: Count, leaves: Leaves) -> Self {
        let is_first_enough = count == Count::One;
        Self { count, leaves, is_first_enough, keeps_space: false, column: None, without: None }
    }

    fn follow<'a>(self, from: Datum<'a>, pointer: &str) -> Result<Vec<Option<Found<'a>>>, String> {
        let mut found = from.follow(pointer, self.leaves, self.is_first_enough)?;
        // Loose APIs write an empty list as an empty string.
        if let [Some(only)] = found[..]
            && self.count == Count::Many
            && only.value.as_str() == Some("")
        {
            found.clear();
        }
        Ok(found.into_iter().map(|datum| datum.map(Found::Value)).collect())
    }
}

#[derive(Clone)]
pub(crate) enum Found<'a> {
    Node(Match<'a>),
    Value(Datum<'a>),
    Text(&'a str),
    /// Rows that may be in a part of the page that cannot be read, with the reason.
    Unreadable(String),
}

/// What was found, with `None` for each place that lacks a value.
pub(crate) enum Finds<'a> {
    Nodes(Matches<'a>),
    Listed(std::vec::IntoIter<Option<Found<'a>>>),
}

impl<'a> From<Vec<Option<Found<'a>>>> for Finds<'a> {
    fn from(found: Vec<Option<Found<'a>>>) -> Self {
        Self::Listed(found.into_iter())
    }
}

impl<'a> Iterator for Finds<'a> {
    type Item = Option<Found<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Self::Nodes(nodes) => nodes.next().map(|node| Some(Found::Node(node))),
            Self::Listed(found) => found.next(),
        }
    }
}

/// Where a source starts: at a page, or at one row of it.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub page: &'a Page,
    pub row: Option<&'a Row<'a>>,
}

pub(crate) struct Row<'a> {
    found: Found<'a>,
    /// `None` for a row that a callback picked, whose siblings may be anywhere.
    siblings: Option<&'a Siblings<'a>>,
    /// An element's text as JSON.
    json: OnceCell<Box<Result<Json, String>>>,
}

impl<'a> Row<'a> {
    pub fn alone(element: Match<'a>) -> Self {
        Self { found: Found::Node(element), siblings: None, json: OnceCell::new() }
    }

    /// The range of the document from the first row to the last.
    fn extent_of_all(&self) -> Range<u32> {
        self.siblings.map_or(0..u32::MAX, Siblings::extent)
    }

    /// Whether any of the rows is or holds an entity of this type, as data.
    fn any_holds(&self, type_name: &'static str) -> bool {
        self.siblings.is_none_or(|siblings| siblings.hold(type_name))
    }

    pub fn element(&self) -> Option<&Match<'a>> {
        if let Found::Node(element) = &self.found { Some(element) } else { None }
    }

    fn value(&self) -> Option<Datum<'a>> {
        if let Found::Value(value) = self.found { Some(value) } else { None }
    }
}

/// All the rows that an origin finds in a scope. Each fact about them is worked out once.
struct Siblings<'a> {
    scope: Scope<'a>,
    origin: &'a Origin,
    extent: OnceCell<Range<u32>>,
    types: RefCell<Vec<(&'static str, bool)>>,
}

impl<'a> Siblings<'a> {
    fn all(&self) -> impl Iterator<Item = Found<'a>> {
        let found = self.origin.finder().find(self.scope, Want::new(Count::Many, Leaves::Rows));
        found.into_iter().flatten().flatten()
    }

    fn extent(&self) -> Range<u32> {
        let span = |row| if let Found::Node(row) = row { Some(row.span()) } else { None };
        let both = |a: Range<u32>, b: Range<u32>| a.start.min(b.start)..a.end.max(b.end);
        let measure = || self.all().filter_map(span).reduce(both).unwrap_or_default();
        self.extent.get_or_init(measure).clone()
    }

    fn hold(&self, type_name: &'static str) -> bool {
        let mut types = self.types.borrow_mut();
        if let Some(&(_, is_held)) = types.iter().find(|(known, _)| *known == type_name) {
            return is_held;
        }
        let holds =
            |row| matches!(row, Found::Value(row) if !row.entities_within(type_name).is_empty());
        let is_held = self.all().any(holds);
        types.push((type_name, is_held));
        is_held
    }
}

/// `None` for a gap, and the reason for rows that cannot be read.
type FoundRow<'a> = Result<Option<Scope<'a>>, String>;

impl<'a> Scope<'a> {
    /// The range of the document that it covers.
    fn extent(self) -> Range<u32> {
        self.row.and_then(Row::element).map_or(0..u32::MAX, Match::span)
    }

    /// Gives `visit` each row that `origin` finds here.
    pub fn each_row(self, origin: &Origin, count: Count, visit: &mut dyn FnMut(FoundRow)) {
        let siblings =
            Siblings { scope: self, origin, extent: OnceCell::new(), types: RefCell::default() };
        let rows = match origin.finder().find(self, Want::new(count, Leaves::Rows)) {
            Ok(rows) => rows.filter(|row| row.is_some() || count == Count::Column),
            Err(reason) => return visit(Err(reason)),
        };
        for row in rows.take(count.limit()) {
            match row {
                None => visit(Ok(None)),
                Some(Found::Unreadable(reason)) => visit(Err(reason)),
                Some(found) => {
                    let row = Row { found, siblings: Some(&siblings), json: OnceCell::new() };
                    visit(Ok(Some(Scope { page: self.page, row: Some(&row) })));
                }
            }
        }
    }
}
