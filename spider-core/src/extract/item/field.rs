//! Reads an item's fields one by one, and gathers all that fail.

#![allow(missing_docs, reason = "public only for `__private`")]

use typed_spider_select::data::{Kind, Leaves};

use super::convert::{Convert, Shape, read_json};
use super::error::FieldError;
use super::excerpt::Excerpt;
use super::origin::{Count, Found, Scope};
use super::page_texts::SharedTexts;
use super::placeholder::advised;
use super::source::{Source, Take};
use super::text::Text;
use super::trace;
use crate::extract::error::{Error, Result};
use crate::extract::matches::ItemMatches;
use crate::extract::page::Page;

/// The reading of one item.
pub struct Fields<'a> {
    pub(super) scope: Scope<'a>,
    shared: &'a dyn SharedTexts,
    pub(super) errors: Vec<FieldError>,
    pub(super) matches: ItemMatches,
    #[cfg(feature = "repair")]
    pub(super) survey: Option<Box<super::survey::Survey>>,
}

/// The field being read from one of its sources.
#[derive(Clone, Copy)]
struct Place<'a> {
    name: &'a str,
    source: &'static Source,
    take: Take,
}

impl<'a> Fields<'a> {
    pub(super) fn new(scope: Scope<'a>, shared: &'a dyn SharedTexts) -> Self {
        Self {
            scope,
            shared,
            errors: Vec::new(),
            matches: scope.page.new_matches(),
            #[cfg(feature = "repair")]
            survey: None,
        }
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
        #[cfg(feature = "repair")]
        let sources = self.begin_survey(name, sources, F::COUNT);
        let value = self.first_value(name, sources, converts, default);
        self.scope.page.note(name, || {
            let takes = sources.iter().zip(converts);
            let takes: Vec<_> = takes.map(|(one, convert)| convert.take(one, F::COUNT)).collect();
            trace::describe(sources, &takes, self.scope, &self.errors[earlier_errors..])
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
            let place = Place { name, source, take: convert.take(source, F::COUNT) };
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
            let mut all = sources.iter().zip(converts);
            match all.find_map(|(source, convert)| self.empty_value(source, convert)) {
                Some(value) => F::build(vec![Some(value)]),
                None => self.report_absence(name, sources),
            }
        })
    }

    /// What a required field makes of no value: nothing joined is `""`, and JSON has its null.
    fn empty_value<T>(&self, source: &Source, convert: &Convert<T>) -> Option<T> {
        match convert {
            Convert::Text(convert)
                if source.options.join.is_some() && !source.options.after_join =>
            {
                convert(&self.text(None, source)).ok()
            }
            Convert::Json(from_json) | Convert::AnyJson(from_json) => {
                let found = source.find(source.start(self.scope), convert.take(source, Count::One));
                let first = found.ok()?.flatten().next()?;
                let is_null =
                    matches!(first, Found::Value(null) if null.value.kind() == Kind::Null);
                from_json("null", false).ok().filter(|_| is_null)?.pop()
            }
            _ => None,
        }
    }

    pub fn exists(&mut self, name: &'static str, sources: &'static [Source]) -> Option<bool> {
        self.matches.begin(name);
        #[cfg(feature = "repair")]
        let sources = self.begin_survey(name, sources, Count::One);
        let mut unreadable = None;
        for source in sources {
            let leaves = if source.gives_data() { Leaves::Elements } else { Leaves::Texts };
            let place = Place { name, source, take: Take { leaves, ..Take::texts(Count::One) } };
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
        match *convert {
            Convert::Row(read) => {
                self.each_row(place, &mut |row| values.push(row.and_then(read)))?
            }
            Convert::Text(convert) => self.each_text(place, &mut |text| {
                values.push(text.map(convert).transpose()?);
                Ok(())
            })?,
            Convert::Json(convert) | Convert::AnyJson(convert) => {
                self.each_text(place, &mut |text| {
                    match text {
                        Some(text) => {
                            let read = read_json(text, place.source, place.take.count, convert)?;
                            values.extend(read.into_iter().map(Some));
                        }
                        None => values.push(None),
                    }
                    Ok(())
                })?
            }
        }
        Ok(values)
    }

    /// Gives `take` each text that the field wants, or `None` for a gap.
    fn each_text(
        &mut self,
        place: Place,
        take: &mut dyn FnMut(Option<&Text>) -> Result<()>,
    ) -> Result<(), String> {
        self.each_excerpt(place, |fields, index, excerpt| {
            let text = fields.text(excerpt, place.source);
            let taken =
                match (&*text, place.take.count) {
                    (text, count) if place.source.options.is_null(text) => {
                        if count == Count::Column { take(None) } else { Ok(()) }
                    }
                    ("", Count::One) => Ok(()),
                    ("", Count::Column) => take(None),
                    ("", Count::Many) => {
                        take(Some(&text)).or(Err(Error::new("is empty; use `Vec<Option<_>>`")))
                    }
                    _ => take(Some(&text)),
                };
            if let Err(reason) = taken {
                let value = trace::shown(&text, place.take).into_owned();
                fields.errors.push(place.error(index, Some(value), advised(&text, &reason)));
            }
        })
    }

    fn each_excerpt(
        &mut self,
        Place { source, take, .. }: Place,
        mut visit: impl FnMut(&mut Self, usize, Option<&Excerpt>),
    ) -> Result<(), String> {
        if source.leaves_row(self.scope) {
            for (index, excerpt) in self.shared.get(source, take)?.iter().enumerate() {
                visit(self, index, excerpt.as_ref());
            }
        } else {
            for (index, excerpt) in source.wanted_texts(self.scope, take)?.enumerate() {
                visit(self, index, excerpt.as_ref());
            }
        }
        Ok(())
    }

    /// Gives `read` each row that the field wants, or `None` for a gap.
    fn each_row(
        &mut self,
        place: Place,
        read: &mut dyn FnMut(Option<&mut Fields>),
    ) -> Result<(), String> {
        let Place { source, take, .. } = place;
        let mut unreadable = Ok(());
        let mut index = 0;
        source.start(self.scope).each_row(&source.origin, take.count, &mut |row| {
            match row {
                Ok(Some(row)) => {
                    let mut fields = Fields::new(row, self.shared);
                    #[cfg(feature = "repair")]
                    fields.begin_row_of(self);
                    read(Some(&mut fields));
                    #[cfg(feature = "repair")]
                    fields.end_row_of(self);
                    self.matches.nest(&fields.matches);
                    self.errors.extend(fields.errors.into_iter().map(|error| FieldError {
                        field: format!("{}.{}", place.path(index), error.field),
                        ..error
                    }));
                }
                Ok(None) => read(None),
                Err(reason) => unreadable = Err(reason),
            }
            index += 1;
        });
        unreadable
    }

    pub(super) fn text<'t>(&self, excerpt: Option<&'t Excerpt<'t>>, source: &'t Source) -> Text<'t>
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
    fn error(&self, index: usize, value: Option<String>, reason: String) -> FieldError {
        FieldError { field: self.path(index), selector: self.source.describe(), value, reason }
    }

    fn path(&self, index: usize) -> String {
        if self.take.count == Count::One {
            self.name.into()
        } else {
            format!("{}[{index}]", self.name)
        }
    }
}
