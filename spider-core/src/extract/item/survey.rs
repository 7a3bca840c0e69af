//! What each field of an item reads from a page, as it is written or with other sources, for `--repair`.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::cell::RefCell;
use std::rc::Rc;

use super::Extract;
use super::field::Fields;
use super::origin::{Count, Found, Origin, Scope};
use super::page_texts::PageTexts;
use super::query::Query;
use super::source::{Source, Take, Written};
use crate::extract::page::Page;

/// The first rows of a page show as much as all of them.
const MOST_ROWS: usize = 200;

/// An item with its type erased.
#[derive(Clone, Copy)]
pub struct ItemType {
    pub name: &'static str,
    pub has_samples: bool,
    path: &'static str,
    rows: Option<&'static Origin>,
    each: Written,
    read: fn(&mut Fields),
}

/// The pages of one rule from which an item is read.
pub struct Case<'a> {
    pub item: ItemType,
    pub old: Vec<&'a Page>,
    /// Each with the index of the old page that it stands for, if there is one.
    pub new: Vec<(&'a Page, Option<usize>)>,
}

/// What `--repair` has to say.
#[derive(Default)]
pub struct Advice {
    pub text: String,
    pub proposed: usize,
    /// How many things no longer work, and have no proposal.
    pub unsure: usize,
}

impl Advice {
    pub fn add(&mut self, more: Self) {
        self.text += &more.text;
        self.proposed += more.proposed;
        self.unsure += more.unsure;
    }
}

/// What a field has read. An item is a field whose rows have its own fields.
#[derive(Clone, Default)]
pub struct Field {
    pub name: &'static str,
    /// The same wherever this field is read.
    id: usize,
    /// Its attributes, in order. An item without `each` has none.
    pub written: Vec<Written>,
    /// Which of them gave the values.
    used: usize,
    sources: &'static [Source],
    pub is_list: bool,
    /// Whether it reads the page, even in a row.
    pub is_of_page: bool,
    /// Whether its values are made from whole matches, as by `join`, `markdown` or `pairs`.
    pub is_composed: bool,
    /// The texts that it converts.
    pub values: Vec<String>,
    /// Its values as they stand in the page. If it is composed, they are the texts of its matches.
    pub texts: Vec<String>,
    pub error: Option<String>,
    pub rows: Vec<Row>,
}

#[derive(Clone)]
pub struct Row {
    /// The number of its element. A whole page has none, nor has a row of data.
    pub element: Option<u32>,
    pub fields: Vec<Field>,
}

/// Sources to read in place of those that fields have.
#[derive(Clone, Default)]
pub struct Edits(Vec<(usize, &'static [Source])>);

impl Edits {
    /// Gives the field this source alone, with those of its own options that `keeps` names. The
    /// source is never freed, so make few.
    #[must_use]
    pub fn with(mut self, field: &Field, query: Query, keeps: &[&str]) -> Self {
        let mut query = query;
        if let Some(old) = field.sources.get(field.used) {
            let options = &old.options;
            let decimal = options.decimal.map(String::from);
            query.0.options.null = options.null;
            for &name in keeps {
                let value = match name {
                    "re" => old.re.as_ref().map(|re| re.source),
                    "join" => options.join,
                    "format" => options.format,
                    "zone" => options.zone,
                    "lang" => options.lang,
                    "order" => options.order,
                    "decimal" => decimal.as_deref(),
                    "without" => {
                        query.0.without = old.without.as_ref().map(|without| without.copy());
                        continue;
                    }
                    "raw" | "html" | "markdown" | "squash" | "readable" | "all" | "after_join" => {
                        None
                    }
                    _ => continue,
                };
                match query.with(name, value) {
                    Ok(more) => query = more,
                    Err(_) => return self,
                }
            }
        }
        query.0.options.absolute = field.is_of_page;
        self.0.insert(0, (field.id, Box::leak(Box::new([query.0]))));
        self
    }

    fn of(&self, field: usize) -> Option<&'static [Source]> {
        self.0.iter().find(|(id, _)| *id == field).map(|&(_, sources)| sources)
    }
}

/// The fields of one row so far.
pub(super) struct Survey {
    edits: Rc<Edits>,
    /// Each with the number of errors before it.
    fields: Vec<(Field, usize)>,
}

thread_local! {
    /// The address of the page that is being watched, and the items that were read from it.
    static WATCHED: RefCell<Option<(usize, Vec<ItemType>)>> = const { RefCell::new(None) };
}

/// The items that `work` reads from `page`. A future is watched for one poll at a time.
pub fn items_read<T>(page: &Page, work: impl FnOnce() -> T) -> (T, Vec<ItemType>) {
    WATCHED.set(Some((std::ptr::from_ref(page).addr(), Vec::new())));
    let result = work();
    (result, WATCHED.take().map(|(_, items)| items).unwrap_or_default())
}

pub(super) fn note<T: Extract>(page: &Page) {
    WATCHED.with_borrow_mut(|watched| {
        let is_this = |(address, _): &&mut (usize, _)| *address == std::ptr::from_ref(page).addr();
        if let Some((_, items)) = watched.as_mut().filter(is_this) {
            items.push(ItemType::of::<T>());
        }
    });
}

impl ItemType {
    pub fn of<T: Extract>() -> Self {
        Self {
            name: T::NAME,
            path: std::any::type_name::<T>(),
            rows: T::rows(),
            each: T::EACH,
            has_samples: T::HAS_SAMPLES,
            read: |fields| drop(T::read(fields)),
        }
    }

    /// Two modules may each have an item of one name.
    pub fn is(&self, other: &Self) -> bool {
        self.path == other.path
    }

    pub fn survey(&self, page: &Page, edits: &Edits) -> Field {
        let id = self.rows.map_or(0, |rows| std::ptr::from_ref(rows).addr());
        let written = self.rows.map(|_| self.each).into_iter().collect();
        let mut item = Field { name: self.name, id, written, is_list: true, ..Field::default() };
        let shared = PageTexts::new(page);
        let rows = edits.of(id).map(|sources| &sources[0].origin).or(self.rows);
        let edits = Rc::new(edits.clone());
        let mut read = |scope: Scope| {
            let mut fields = Fields::new(scope, &shared);
            fields.survey = Some(Box::new(Survey { edits: Rc::clone(&edits), fields: Vec::new() }));
            (self.read)(&mut fields);
            item.rows.extend(fields.surveyed());
        };
        let whole = Scope { page, row: None };
        let mut count = 0;
        match rows {
            None => read(whole),
            Some(rows) => whole.each_row(rows, Count::Many, &mut |row| {
                count += 1;
                row.ok().flatten().filter(|_| count <= MOST_ROWS).map(&mut read);
            }),
        }
        item
    }
}

impl Fields<'_> {
    /// The sources that the field is to read.
    #[inline]
    pub(super) fn begin_survey(
        &mut self,
        name: &'static str,
        sources: &'static [Source],
        count: Count,
    ) -> &'static [Source] {
        let Some(survey) = &mut self.survey else { return sources };
        let id = sources.as_ptr().addr();
        let written = sources.iter().map(|source| source.written).collect();
        let is_list = count != Count::One;
        let mut field = Field { name, id, written, sources, is_list, ..Field::default() };
        let sources = survey.edits.of(id).unwrap_or(sources);
        field.used = sources.iter().position(|one| field.read(one, self.scope, count)).unwrap_or(0);
        survey.fields.push((field, self.errors.len()));
        sources
    }

    pub(super) fn begin_row_of(&mut self, parent: &Fields) {
        let begin =
            |survey: &Survey| Survey { edits: Rc::clone(&survey.edits), fields: Vec::new() };
        self.survey = parent.survey.as_deref().map(|survey| Box::new(begin(survey)));
    }

    pub(super) fn end_row_of(&mut self, parent: &mut Fields) {
        let field = parent.survey.as_mut().and_then(|survey| survey.fields.last_mut());
        if let Some((field, _)) = field.filter(|(field, _)| field.rows.len() < MOST_ROWS) {
            field.rows.extend(self.surveyed());
        }
    }

    fn surveyed(&mut self) -> Option<Row> {
        let mut fields = self.survey.take()?.fields;
        let mut end = self.errors.len();
        for (field, start) in fields.iter_mut().rev() {
            field.error =
                self.errors.get(*start..end).and_then(<[_]>::first).map(super::trace::failure);
            end = *start;
        }
        let element = self.scope.row.and_then(|row| row.element()).map(|row| row.span().start);
        Some(Row { element, fields: fields.into_iter().map(|(field, _)| field).collect() })
    }
}

impl Field {
    /// Says whether the source has a value.
    fn read(&mut self, source: &Source, scope: Scope, count: Count) -> bool {
        let options = &source.options;
        let has_pairs = self.has("pairs");
        let start = source.start(scope);
        let take = Take::texts(count);
        self.is_of_page = scope.row.is_some() && (options.absolute || start.row.is_none());
        self.is_composed = options.html || options.markdown || options.join.is_some() || has_pairs;
        let values = source.wanted_texts(start, take).into_iter().flatten().flatten();
        self.values = values.map(|value| value.text().to_owned()).collect();
        self.values.retain(|value| options.is_value(value.trim()));

        let count = if options.join.is_some() { Count::Many } else { count };
        let found = source.find(start, Take::texts(count)).into_iter().flatten().flatten();
        let nodes = found.filter_map(|found| match found {
            Found::Node(node) => Some(node),
            _ => None,
        });
        let nodes: Vec<_> = nodes.take(count.limit()).collect();
        self.texts = if self.is_composed && !nodes.is_empty() {
            nodes.iter().map(|node| node.text().into_owned()).collect()
        } else {
            self.values.clone()
        };
        !self.values.is_empty()
    }

    /// The options of the attribute that gave its values, each as its name and as it is written.
    pub fn options(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let options = self.written.get(self.used).into_iter().flat_map(|written| written.options);
        options.map(|&written| (written.split(' ').next().unwrap_or(written), written))
    }

    /// Whether any of its attributes has this option.
    pub fn has(&self, option: &str) -> bool {
        let mut options = self.written.iter().flat_map(|written| written.options);
        options.any(|written| written.split(' ').next() == Some(option))
    }
}
