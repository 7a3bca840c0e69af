//! Reads an item's fields one by one, and gathers all that fail.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::fmt::Display;

use serde::de::DeserializeOwned;

use super::error::{ExtractError, FieldError};
use super::excerpt::Excerpt;
use super::page_texts::{PageTexts, SharedTexts};
use super::source::{Count, Origin, Scope, Source};
use super::text::{FromText, Text};
use super::{Extract, trace};
use crate::extract::error::{Error, Result};
use crate::extract::json::parse;
use crate::extract::matches::ItemMatches;
use crate::extract::page::Page;

/// How a match becomes a `T`.
pub enum Convert<T> {
    Text(fn(&Text) -> Result<T>),
    /// One text may hold an array of many.
    Json(fn(&str, bool) -> Result<Vec<T>>),
    Row(fn(&mut Fields) -> Option<T>),
}

/// A type that a field can have without options: text of some kind, or a row item.
#[diagnostic::on_unimplemented(
    message = "a field cannot hold `{Self}`",
    label = "no way to make this from a match",
    note = "use a string, a number, a `Url` or a date; or add `parse = your_fn` or `json`; or implement `FromText`",
    note = "if it is an item to read from each matched element, mark it `#[item(nested)]`"
)]
pub trait FieldType: Sized {
    const CONVERT: Convert<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: FromText> FieldType for T {
    const CONVERT: Convert<Self> = Convert::Text(T::from_text);
}

/// How a field holds its values of type `T`.
#[diagnostic::on_unimplemented(
    message = "this gives `{T}`, but the field is `{Self}`",
    note = "the field may be `T`, `Option<T>`, `Vec<T>` or `Vec<Option<T>>`, where `parse` returns `Result<T, _>`"
)]
pub trait Shape<T>: Sized {
    const COUNT: Count = Count::Many;

    /// There is at least one value, and none is `None` unless the shape has gaps.
    fn build(values: Vec<Option<T>>) -> Option<Self>;
}

#[diagnostic::do_not_recommend]
impl<T> Shape<T> for T {
    const COUNT: Count = Count::One;

    fn build(values: Vec<Option<T>>) -> Option<Self> {
        values.into_iter().next()?
    }
}

#[diagnostic::do_not_recommend]
impl<T> Shape<T> for Option<T> {
    const COUNT: Count = Count::One;

    fn build(values: Vec<Option<T>>) -> Option<Self> {
        values.into_iter().next()
    }
}

#[diagnostic::do_not_recommend]
impl<T> Shape<T> for Vec<T> {
    fn build(values: Vec<Option<T>>) -> Option<Self> {
        values.into_iter().collect()
    }
}

#[diagnostic::do_not_recommend]
impl<T> Shape<T> for Option<Vec<T>> {
    fn build(values: Vec<Option<T>>) -> Option<Self> {
        Some(values.into_iter().collect())
    }
}

#[diagnostic::do_not_recommend]
impl<T> Shape<T> for Vec<Option<T>> {
    const COUNT: Count = Count::Column;

    fn build(values: Vec<Option<T>>) -> Option<Self> {
        Some(values)
    }
}

/// The result of a `parse` function, with its error worded to follow the text.
pub fn parsed<T, E: Display>(result: Result<T, E>) -> Result<T> {
    result.map_err(|error| Error::new(format!("could not be parsed: {error:#}")))
}

pub fn from_json<T: DeserializeOwned>(text: &str, many: bool) -> Result<Vec<T>> {
    let values = if many && text.trim_start().starts_with('[') {
        parse(text).or_else(|error| Ok(vec![parse(text).or(Err(error))?]))
    } else {
        parse(text).map(|value| vec![value])
    };
    values.map_err(|error: Error| Error::new(format!("is not the expected JSON: {error}")))
}

/// The reading of one item.
pub struct Fields<'a> {
    scope: Scope<'a>,
    shared: &'a dyn SharedTexts,
    errors: Vec<FieldError>,
    matches: ItemMatches,
}

/// The field being read from one of its sources.
#[derive(Clone, Copy)]
struct Place<'a> {
    name: &'a str,
    source: &'static Source,
    count: Count,
}

impl<'a> Fields<'a> {
    fn new(scope: Scope<'a>, shared: &'a dyn SharedTexts) -> Self {
        Self { scope, shared, errors: Vec::new(), matches: scope.page.new_matches() }
    }

    pub fn page(&self) -> &'a Page {
        self.scope.page
    }

    /// The value from the first source that has one, or else the default.
    pub fn read<F: Shape<T>, T>(
        &mut self,
        name: &'static str,
        sources: &'static [Source],
        converts: &[Convert<T>],
        default: Option<fn() -> F>,
    ) -> Option<F> {
        let earlier_errors = self.errors.len();
        self.matches.begin(name);
        let value = self.first_value(name, sources, converts, default);
        self.scope.page.note(name, || {
            trace::describe(sources, self.scope, F::COUNT, &self.errors[earlier_errors..])
        });
        value
    }

    fn first_value<F: Shape<T>, T>(
        &mut self,
        name: &str,
        sources: &'static [Source],
        converts: &[Convert<T>],
        default: Option<fn() -> F>,
    ) -> Option<F> {
        let earlier_errors = self.errors.len();
        let mut only_gaps = None;
        let mut failed: Option<&Source> = None;
        let mut unreadable = None;
        for (source, convert) in sources.iter().zip(converts) {
            // A value that does not convert may be read another way, but not passed over for another.
            if failed.is_some_and(|failed| !source.has_origin_of(failed)) {
                continue;
            }
            let errors = self.errors.len();
            let place = Place { name, source, count: F::COUNT };
            let values = self.values(place, convert).unwrap_or_else(|reason| {
                unreadable.get_or_insert_with(|| place.error(0, None, reason));
                Vec::new()
            });
            if self.errors.len() > errors {
                failed = Some(source);
            } else if values.iter().any(Option::is_some) {
                self.errors.truncate(earlier_errors);
                self.matches.found();
                return F::build(values);
            } else if !values.is_empty() {
                only_gaps.get_or_insert(values);
            }
        }
        if failed.is_some() || unreadable.is_some() {
            self.errors.extend(unreadable.map(|error| FieldError { field: name.into(), ..error }));
            return None;
        }
        only_gaps.and_then(F::build).or_else(|| default.map(|default| default())).or_else(|| {
            let mut joined = sources.iter().zip(converts).filter(|(s, _)| s.options.join.is_some());
            let nothing_joined = joined.find_map(|(source, convert)| match convert {
                Convert::Text(convert) => convert(&self.text(None, source)).ok(),
                _ => None,
            });
            nothing_joined
                .map_or_else(|| self.report_absence(name, sources), |v| F::build(vec![Some(v)]))
        })
    }

    pub fn exists(&mut self, name: &'static str, sources: &'static [Source]) -> Option<bool> {
        self.matches.begin(name);
        let mut unreadable = None;
        for source in sources {
            let place = Place { name, source, count: Count::One };
            let mut exists = false;
            match self.each_excerpt(place, |_, _, _| exists = true) {
                Ok(()) if exists => {
                    self.matches.found();
                    return Some(true);
                }
                Ok(()) => {}
                Err(reason) => unreadable = Some(place.error(0, None, reason)),
            }
        }
        let Some(error) = unreadable else { return Some(false) };
        self.errors.push(error);
        None
    }

    /// Fails if the source cannot be read. Values that do not convert are added to the errors.
    fn values<T>(&mut self, place: Place, convert: &Convert<T>) -> Result<Vec<Option<T>>, String> {
        let mut values = Vec::new();
        match convert {
            Convert::Row(read) => self.each_row(place, &mut |row| values.push(read(row))),
            Convert::Text(convert) => self.each_text(place, &mut |text| {
                values.push(text.map(convert).transpose()?);
                Ok(())
            })?,
            Convert::Json(convert) => self.each_text(place, &mut |text| {
                match text {
                    Some(text) => values.extend(convert(text, place.many())?.into_iter().map(Some)),
                    None => values.push(None),
                }
                Ok(())
            })?,
        }
        Ok(values)
    }

    /// Gives `take` each text that the field wants, or `None` for a gap.
    fn each_text(
        &mut self,
        place: Place,
        take: &mut dyn FnMut(Option<&Text>) -> Result<()>,
    ) -> Result<(), String> {
        let Place { source, count, .. } = place;
        self.each_excerpt(place, |fields, index, excerpt| {
            let text = fields.text(excerpt, source);
            let taken = match (&*text, count) {
                ("", Count::One) => Ok(()),
                ("", Count::Column) => take(None),
                ("", Count::Many) => {
                    take(Some(&text)).or(Err(Error::new("is empty; use `Vec<Option<_>>`")))
                }
                _ if is_json_object(&text, source) => {
                    Err(Error::new("is an object; point to one of its properties, or add `json`"))
                }
                _ => take(Some(&text)),
            };
            if let Err(reason) = taken {
                fields.errors.push(place.error(index, Some(text.to_string()), reason.to_string()));
            }
        })
    }

    fn each_excerpt(
        &mut self,
        Place { source, count, .. }: Place,
        mut visit: impl FnMut(&mut Self, usize, Option<&Excerpt>),
    ) -> Result<(), String> {
        if self.scope.row.is_some() && source.is_same_in_each_row() {
            for (index, excerpt) in self.shared.get(source, count)?.iter().enumerate() {
                visit(self, index, excerpt.as_ref());
            }
        } else {
            for (index, excerpt) in source.wanted_texts(self.scope, count)?.enumerate() {
                visit(self, index, excerpt.as_ref());
            }
        }
        Ok(())
    }

    fn each_row(&mut self, place: Place, read: &mut dyn FnMut(&mut Fields)) {
        let Origin::Selector(selector) = &place.source.origin else { return };
        let rows = place.source.select(self.scope, selector.get()).into_iter();
        for (index, row) in rows.take(place.count.limit()).enumerate() {
            let mut fields =
                Fields::new(Scope { page: self.scope.page, row: Some(&row) }, self.shared);
            read(&mut fields);
            self.matches.nest(&fields.matches);
            self.errors.extend(fields.errors.into_iter().map(|error| FieldError {
                field: format!("{}.{}", place.path(index), error.field),
                ..error
            }));
        }
    }

    fn text<'t>(&self, excerpt: Option<&'t Excerpt<'t>>, source: &'t Source) -> Text<'t>
    where
        'a: 't,
    {
        let text = excerpt.map_or("", Excerpt::text);
        Text { text, page: self.scope.page, options: &source.options, excerpt }
    }

    fn report_absence<F>(&mut self, name: &str, sources: &[Source]) -> Option<F> {
        let reasons = sources.iter().map(|source| source.explain_absence(self.scope));
        let (value, reason) = reasons.min_by_key(|(value, _)| value.is_none())?;
        let selector = sources.iter().map(Source::describe).collect::<Vec<_>>().join("`, then `");
        self.errors.push(FieldError { field: name.into(), selector, value, reason });
        None
    }
}

impl Place<'_> {
    fn many(&self) -> bool {
        self.count != Count::One
    }

    fn error(&self, index: usize, value: Option<String>, reason: String) -> FieldError {
        FieldError { field: self.path(index), selector: self.source.describe(), value, reason }
    }

    fn path(&self, index: usize) -> String {
        if self.many() { format!("{}[{index}]", self.name) } else { self.name.into() }
    }
}

fn is_json_object(text: &str, source: &Source) -> bool {
    matches!(source.origin, Origin::JsonLd { .. })
        && !source.options.json
        && text.starts_with("{\"")
        && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

pub(super) fn read_first<T: Extract>(page: &Page) -> Result<T, ExtractError> {
    read_rows(page).next().unwrap_or_else(|| {
        let selector = T::rows().map_or("", |rows| rows.source);
        Err(whole_item_error::<T>(page, selector, "no row matches"))
    })
}

pub(super) fn read_rows<T: Extract>(page: &Page) -> impl Iterator<Item = Result<T, ExtractError>> {
    let shared = PageTexts::new(page);
    let read = move |row: Option<(usize, _)>| {
        if page.document().is_too_long() {
            return Err(whole_item_error::<T>(page, "/", "the page is over the limit of 512 MiB"));
        }
        let mut fields =
            Fields::new(Scope { page, row: row.as_ref().map(|(_, row)| row) }, &shared);
        let item = T::read(&mut fields).inspect(|_| page.count_matches(T::NAME, &fields.matches));
        item.ok_or_else(|| ExtractError {
            item: T::NAME,
            row: row.as_ref().map(|&(index, _)| index),
            url: page.url().clone().into(),
            fields: fields.errors,
        })
    };
    let rows =
        T::rows().filter(|_| !page.document().is_too_long()).map(|rows| page.select(rows.get()));
    if let Some((found, selector)) = rows.as_ref().zip(T::rows()) {
        page.note(T::NAME, || match found.len() {
            0 => {
                format!("no rows: {}", selector.get().explain_miss(|part| page.select(part).len()))
            }
            count => format!("{count} rows"),
        });
    }
    let whole_page = rows.is_none().then_some(None);
    rows.into_iter().flatten().enumerate().map(Some).chain(whole_page).map(read)
}

fn whole_item_error<T: Extract>(page: &Page, selector: &str, reason: &str) -> ExtractError {
    let field = T::NAME.into();
    let fields =
        vec![FieldError { field, selector: selector.into(), value: None, reason: reason.into() }];
    ExtractError { item: T::NAME, row: None, url: page.url().clone().into(), fields }
}
