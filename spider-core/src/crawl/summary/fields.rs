//! The counts of items and their fields: what has matched, and what the values are like.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::kind::Kind;
use super::rules::{EXAMPLES, note_page};
use super::sketch::Sketch;
use crate::extract::{FieldMatches, Schema, printable};

const LONGEST_EXAMPLE: usize = 60;
const LONGEST_SAMPLE: usize = 2000;
const FIRST_VALUES: usize = 8;

/// How often the fields of one kind of item had a value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ItemCount {
    /// The name of the kind.
    pub item: String,
    /// How many were stored.
    pub count: u64,
    /// Each field, and in how many items it was neither null nor empty.
    pub filled: Vec<(String, u64)>,
    /// In the order of `filled`.
    pub(super) values: Vec<Values>,
    /// The Rust name of each column that serde has renamed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) renamed: BTreeMap<String, String>,
    /// The first five, as JSON.
    #[serde(skip)]
    pub(crate) samples: Vec<String>,
}

/// How often a field's selector had a match, in the items that could be read. A default is no match.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct FieldCount {
    /// The type that has the field, or for a nested item the field that holds it.
    pub item: String,
    /// The field's name in Rust.
    pub field: String,
    /// How often it was read.
    pub read: u64,
    /// How often it had a match.
    pub matched: u64,
    pub(super) matched_on: Option<String>,
    pub(super) missed_on: Option<String>,
}

/// What the values of one column are like.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Values {
    /// Only text has a kind. The type of any other field already holds it to one.
    pub kinds: BTreeMap<Kind, KindCount>,
    pub sketch: Sketch,
    /// The hash and the start of its first few distinct values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub firsts: Vec<(u32, String)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct KindCount {
    pub count: u64,
    pub example: String,
    pub page: Option<String>,
}

/// One column of one item, as it is counted.
#[derive(Serialize, Deserialize)]
pub(crate) struct Value {
    /// `None` if it is null or empty.
    hash: Option<u32>,
    kind: Option<Kind>,
    /// Where its JSON is in the item's.
    #[serde(skip)]
    span: Range<usize>,
}

impl Value {
    /// `cells` are the parts of `row` that hold each column.
    pub fn of_row(row: &str, cells: &[&str]) -> Vec<Self> {
        let of_cell = |&cell: &&str| {
            if matches!(cell, "null" | "\"\"" | "[]" | "{}") {
                return Self { hash: None, kind: None, span: 0..0 };
            }
            let start = cell.as_ptr().addr().saturating_sub(row.as_ptr().addr());
            let hash = Some(xxh3_64(cell.as_bytes()) as u32);
            let kind = with_text(cell, Kind::of);
            Self { hash, kind, span: start..start + cell.len() }
        };
        cells.iter().map(of_cell).collect()
    }
}

/// Reads a JSON string, or the first of a list of them.
fn with_text<T>(json: &str, read: impl FnOnce(&str) -> T) -> Option<T> {
    let json = json.strip_prefix('[').unwrap_or(json);
    let inside = json.strip_prefix('"')?;
    // A text this long is of one kind whatever follows, so the rest need not be searched.
    let start = &inside[..inside.floor_char_boundary(1200)];
    match memchr::memchr2(b'"', b'\\', start.as_bytes()) {
        None => Some(read(start)),
        Some(end) if start[end..].starts_with('"') => Some(read(&start[..end])),
        Some(_) => {
            let text = String::deserialize(&mut serde_json::Deserializer::from_str(json));
            Some(read(&text.ok()?))
        }
    }
}

/// A value as a reason shows it.
fn start_of(json: &str) -> String {
    let start = |text: &str| printable(&text[..text.floor_char_boundary(LONGEST_EXAMPLE)]);
    with_text(json, start).unwrap_or_else(|| start(json))
}

impl ItemCount {
    pub(super) fn new(schema: &Schema) -> Self {
        Self {
            item: schema.name.into(),
            filled: schema.names().map(|name| (name.into(), 0)).collect(),
            values: vec![Values::default(); schema.columns.len()],
            renamed: schema
                .renamed
                .iter()
                .map(|&(name, field)| (name.into(), field.into()))
                .collect(),
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, row: &[Value]) {
        self.count += 1;
        for ((value, (_, filled)), values) in row.iter().zip(&mut self.filled).zip(&mut self.values)
        {
            let Some(hash) = value.hash else { continue };
            *filled += 1;
            values.sketch.add(hash, 1);
            if let Some(kind) = value.kind {
                values.kinds.entry(kind).or_default().count += 1;
            }
        }
    }

    /// Keeps the item if it is among the first, and likewise each value of a column or of a kind.
    pub(super) fn note_examples(&mut self, json: &str, row: (&str, &[Value]), url: Option<&Url>) {
        if self.samples.len() < EXAMPLES {
            self.samples.push(json[..json.floor_char_boundary(LONGEST_SAMPLE)].into());
        }
        for (value, values) in row.1.iter().zip(&mut self.values) {
            let Some(hash) = value.hash else { continue };
            let example = || start_of(row.0.get(value.span.clone()).unwrap_or_default());
            values.note_first(hash, example);
            let kind = value.kind.map(|kind| values.kinds.entry(kind).or_default());
            if let Some(kind) = kind.filter(|kind| kind.example.is_empty()) {
                kind.example = example();
                note_page(&mut kind.page, url);
            }
        }
    }

    /// Each column's name, how many items have it filled, and its values.
    pub(super) fn columns(&self) -> impl Iterator<Item = (&str, u64, &Values)> {
        let columns = self.filled.iter().zip(&self.values);
        columns.map(|((name, filled), values)| (&**name, *filled, values))
    }

    /// Later runs look at the first values only if they are labels.
    pub(super) fn shorten(&mut self) {
        for ((_, filled), values) in self.filled.iter().zip(&mut self.values) {
            values.firsts.truncate(if values.is_varied(*filled) { 1 } else { FIRST_VALUES });
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.renamed.extend(other.renamed.clone());
        let room = EXAMPLES.saturating_sub(self.samples.len());
        self.samples.extend(other.samples.iter().take(room).cloned());
        for (index, (name, filled)) in other.filled.iter().enumerate() {
            let at = self.filled.iter().position(|own| own.0 == *name).unwrap_or_else(|| {
                self.filled.push((name.clone(), 0));
                self.filled.len() - 1
            });
            self.filled[at].1 += filled;
            self.values.resize_with(self.filled.len(), Values::default);
            other.values.get(index).inspect(|values| self.values[at].merge(values));
        }
    }
}

impl Values {
    /// Whether at least half of `filled` values differ, as names and addresses do.
    pub fn is_varied(&self, filled: u64) -> bool {
        2 * self.sketch.distinct() >= filled
    }

    fn note_first(&mut self, hash: u32, text: impl FnOnce() -> String) {
        if self.firsts.len() < FIRST_VALUES && self.firsts.iter().all(|first| first.0 != hash) {
            self.firsts.push((hash, text()));
        }
    }

    fn merge(&mut self, other: &Self) {
        other.firsts.iter().for_each(|(hash, text)| self.note_first(*hash, || text.clone()));
        self.sketch.merge(&other.sketch);
        for (&kind, more) in &other.kinds {
            let own =
                self.kinds.entry(kind).or_insert_with(|| KindCount { count: 0, ..more.clone() });
            own.count += more.count;
        }
    }
}

impl FieldCount {
    /// As `Product.price`.
    pub(crate) fn name(&self) -> String {
        format!("{}.{}", self.item, self.field)
    }

    pub(super) fn is(&self, item: &str, field: &str) -> bool {
        self.field == field && self.item == item
    }

    /// The count of a field, which is added if it is new.
    pub(super) fn among<'a>(counts: &'a mut Vec<Self>, item: &str, field: &str) -> &'a mut Self {
        let at = counts.iter().position(|count| count.is(item, field)).unwrap_or_else(|| {
            counts.push(Self { item: item.into(), field: field.into(), ..Self::default() });
            counts.len() - 1
        });
        &mut counts[at]
    }

    pub(super) fn add(&mut self, matches: &FieldMatches, url: Option<&Url>) {
        self.read += matches.read;
        self.matched += matches.matched;
        note_page(&mut self.matched_on, url.filter(|_| matches.matched > 0));
        note_page(&mut self.missed_on, url.filter(|_| matches.matched < matches.read));
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.read += other.read;
        self.matched += other.matched;
        self.matched_on = self.matched_on.take().or_else(|| other.matched_on.clone());
        self.missed_on = self.missed_on.take().or_else(|| other.missed_on.clone());
    }
}
