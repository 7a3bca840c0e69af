//! The columns of an item type, from which feeds make their tables.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;

use serde_json::Value;

use super::Item;
use super::number::price::Price;

#[derive(Clone, Debug)]
pub struct Schema {
    pub name: &'static str,
    pub columns: Vec<Column>,
    /// Whether it is one of an enum's.
    pub is_variant: bool,
    /// Why the columns do not describe what serde writes, if they do not.
    pub not_a_table: Option<&'static str>,
    /// Each column that serde has renamed, and its field.
    pub renamed: Vec<(&'static str, &'static str)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub name: &'static str,
    pub kind: ColumnKind,
    /// Whether it has `#[item(key)]`.
    pub is_key: bool,
    /// Whether it has `#[page(fetched_at)]`, which never counts as a change.
    pub is_fetch_time: bool,
    /// The schemas of the items that it holds. They are made on demand, since a type may hold itself.
    pub rows: Option<fn() -> Vec<Schema>>,
}

impl Column {
    /// Its JSON value as runs compare it: without any `fetched_at`, even in the items that it holds.
    pub(crate) fn comparable<'a>(&self, json: &'a str) -> Cow<'a, str> {
        if self.is_fetch_time {
            return "null".into();
        }
        let Some(rows) = self.rows else { return json.into() };
        let Ok(mut value) = serde_json::from_str(json) else { return json.into() };
        if remove_fetch_times(&mut value, &rows()) { value.to_string().into() } else { json.into() }
    }
}

/// Says whether there were any. serde_json bounds the depth of what it has parsed.
fn remove_fetch_times(value: &mut Value, schemas: &[Schema]) -> bool {
    let mut found = false;
    if let Value::Array(rows) = value {
        rows.iter_mut().for_each(|row| found |= remove_fetch_times(row, schemas));
        return found;
    }
    for schema in schemas {
        let is_wrapped = schema.is_variant && value.get(schema.name).is_some();
        let item = if is_wrapped { &mut value[schema.name] } else { &mut *value };
        let Value::Object(fields) = item else { continue };
        for column in &schema.columns {
            if column.is_fetch_time {
                found |= fields.remove(column.name).is_some();
            } else if let Some((rows, value)) = column.rows.zip(fields.get_mut(column.name)) {
                found |= remove_fetch_times(value, &rows());
            }
        }
    }
    found
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    Text,
    Integer,
    /// May be past the range of `i64`.
    Unsigned,
    Float,
    Decimal,
    /// In a table, its amount. The next column has its currency.
    Price,
    Boolean,
    Date,
    Time,
    DateTime,
    Timestamp,
    Duration,
    Json,
    /// Of a type that only serde knows. It may be written as a string, as a unit enum is.
    Other,
}

impl Schema {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            columns: Vec::new(),
            is_variant: false,
            not_a_table: None,
            renamed: Vec::new(),
        }
    }

    /// Whether items logged under `kind` are its own. A struct takes all, even if since renamed.
    pub fn holds(&self, kind: &str) -> bool {
        !self.is_variant || self.name == kind
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.columns.iter().map(|column| column.name)
    }

    pub fn column(&mut self, name: &'static str, kind: ColumnKind) {
        self.columns.push(Column { name, kind, is_key: false, is_fetch_time: false, rows: None });
    }

    /// Says more of the column that was added last.
    pub fn mark(&mut self, is_key: bool, is_fetch_time: bool, rows: Option<fn() -> Vec<Self>>) {
        if let Some(column) = self.columns.last_mut() {
            *column = Column { is_key, is_fetch_time, rows, ..*column };
        }
    }

    /// The columns with `#[item(key)]`, each with its index.
    pub(crate) fn keys(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns.iter().enumerate().filter(|(_, column)| column.is_key)
    }

    /// Adds the columns of a `#[serde(flatten)]` field.
    pub fn flatten(&mut self, inner: Vec<Self>, reason_if_not: &'static str) {
        match <[Self; 1]>::try_from(inner) {
            Ok([inner]) => {
                self.columns.extend(inner.columns);
                self.renamed.extend(inner.renamed);
                self.not_a_table = self.not_a_table.or(inner.not_a_table);
            }
            Err(_) => self.not_a_table = Some(reason_if_not),
        }
    }

    /// The schema of an enum's variant.
    pub fn of_variant<T: Item>(name: &'static str) -> Self {
        let mut schema = Self { is_variant: true, ..Self::new(name) };
        schema.flatten(T::schemas(), "it holds another enum");
        schema
    }
}

/// Asks about a type without needing a trait of it: where an inherent method's bounds fail, Rust
/// takes the method of [`Unknown`].
pub struct Probe<T: ?Sized>(pub PhantomData<T>);

impl<T: Scalar + ?Sized> Probe<T> {
    pub const IS_COLLECTION: bool = matches!(T::KIND, ColumnKind::Json | ColumnKind::Price);

    pub fn kind(&self) -> ColumnKind {
        T::KIND
    }
}

impl<T: Item> Probe<T> {
    pub const IS_ITEM: bool = true;

    pub fn rows(&self) -> Option<fn() -> Vec<Schema>> {
        Some(T::schemas)
    }

    pub fn is_object(&self) -> bool {
        T::schemas().iter().all(|schema| schema.not_a_table.is_none())
    }

    pub fn schemas(&self) -> Vec<Schema> {
        T::schemas()
    }
}

impl<T: Item> Probe<Option<T>> {
    pub fn is_object(&self) -> bool {
        Probe::<T>(PhantomData).is_object()
    }

    pub fn schemas(&self) -> Vec<Schema> {
        T::schemas()
    }
}

pub trait Unknown {
    const IS_COLLECTION: bool = false;
    const IS_ITEM: bool = false;

    fn rows(&self) -> Option<fn() -> Vec<Schema>> {
        None
    }

    fn kind(&self) -> ColumnKind {
        ColumnKind::Other
    }

    fn is_object(&self) -> bool {
        false
    }

    fn schemas(&self) -> Vec<Schema> {
        Vec::new()
    }
}

impl<T: ?Sized> Unknown for Probe<T> {}

pub trait Scalar {
    const KIND: ColumnKind;
}

impl<T: Scalar> Scalar for Option<T> {
    const KIND: ColumnKind = T::KIND;
}

macro_rules! scalars {
    ($($kind:ident: $($type:ty),*;)*) => {$($(
        impl Scalar for $type {
            const KIND: ColumnKind = ColumnKind::$kind;
        }
    )*)*};
}
scalars! {
    Text: String, &str, Box<str>, std::sync::Arc<str>, std::borrow::Cow<'_, str>, char, url::Url,
        std::path::PathBuf, jiff::ZonedDateTime, i128, u128;
    Integer: i8, i16, i32, i64, isize, u8, u16, u32;
    Unsigned: u64, usize;
    Float: f32, f64;
    Decimal: rust_decimal::Decimal;
    Price: Price;
    Boolean: bool;
    Date: jiff::civil::Date;
    Time: jiff::civil::Time;
    DateTime: jiff::civil::DateTime;
    Timestamp: jiff::Timestamp;
    Duration: jiff::SignedDuration, jiff::Span, std::time::Duration;
    Json: serde_json::Value, serde_json::Map<String, serde_json::Value>,
        Box<serde_json::value::RawValue>;
}

macro_rules! collections {
    ($([$($parameters:tt)*] $type:ty;)*) => {$(
        impl<$($parameters)*> Scalar for $type {
            const KIND: ColumnKind = ColumnKind::Json;
        }
    )*};
}
collections! {
    [T] Vec<T>;
    [T] VecDeque<T>;
    [T] Box<[T]>;
    [T, const N: usize] [T; N];
    [T] BTreeSet<T>;
    [T, S] HashSet<T, S>;
    [K, V] BTreeMap<K, V>;
    [K, V, S] HashMap<K, V, S>;
}
