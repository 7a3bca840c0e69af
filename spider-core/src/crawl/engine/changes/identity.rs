//! Which items of two runs are the same one, and how they differ.
//!
//! Nothing here is stored. Both runs are read by the spider as it is now, so its key and its fields
//! may have changed in between.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128, xxh3_128_with_seed};

use crate::crawl::base::Record;
use crate::crawl::settings::Tracking;
use crate::crawl::store::{Columns, Logged};
use crate::extract::{Column, ColumnKind, Schema};

/// Each field's name and JSON.
type Fields<'a> = Vec<(Cow<'a, str>, &'a str)>;

pub(super) struct Identities<'a> {
    kinds: Vec<Kind<'a>>,
    /// Whether both runs have logged their `unique_by` keys.
    has_unique_keys: bool,
}

struct Kind<'a> {
    schema: &'a Schema,
    /// The fields that only one of the runs has.
    unshared: BTreeSet<&'a str>,
    /// Whether both runs have the fields of its `#[item(key)]`.
    has_key: bool,
    /// What does not count in a URL, since only one of the runs has dropped it from its links.
    ignored: Option<Tracking<'a>>,
}

pub(super) struct Identity {
    /// `None` if only its content tells it from others.
    pub key: Option<u128>,
    pub content: u128,
}

impl<'a> Identities<'a> {
    /// `earlier` are the columns of the older run.
    pub fn new(
        schemas: &'a [Schema],
        earlier: &'a Columns,
        has_unique_keys: bool,
        ignored: Option<Tracking<'a>>,
    ) -> Self {
        let kind = |schema: &'a Schema| {
            let now: BTreeSet<&str> = schema.names().map(|name| name as &str).collect();
            let then = earlier.get(kind_name(schema));
            let then = then.map_or(now.clone(), |names| names.iter().map(|name| &**name).collect());
            let unshared = &now ^ &then;
            let is_shared = schema.keys().all(|(_, column)| !unshared.contains(column.name));
            Kind { schema, has_key: is_shared && schema.keys().next().is_some(), unshared, ignored }
        };
        Self { kinds: schemas.iter().map(kind).collect(), has_unique_keys }
    }

    fn kind_of(&self, record: &Record) -> Option<&Kind<'a>> {
        self.kinds.iter().find(|kind| kind.schema.holds(&record.kind))
    }

    pub fn of(&self, item: &Logged) -> Identity {
        let record = &item.record;
        let unique = item.key.filter(|_| self.has_unique_keys);
        let Some((kind, fields)) = self.kind_of(record).zip(fields_of(record.row())) else {
            return Identity { key: unique, content: xxh3_128(record.json.as_bytes()) };
        };
        let key = if kind.has_key { Some(kind.key(&fields)) } else { unique };
        Identity { key, content: kind.sum(&fields, |_| true) }
    }

    /// A JSON object with the old value of each field that differs.
    pub fn before(&self, old: &Record, new: &Record) -> String {
        let Some(kind) = self.kind_of(new) else { return "{}".into() };
        let [old, new] = [old, new].map(|record| fields_of(record.row()).unwrap_or_default());
        let added = new.iter().filter(|(name, _)| value_of(&old, name).is_none());
        let differing = old.iter().chain(added).filter_map(|(name, _)| {
            let [then, now] = [&old, &new].map(|fields| value_of(fields, name).unwrap_or("null"));
            let hash = |json| kind.hash(name, kind.column(name), json);
            (hash(then) != hash(now)).then(|| format!("{}:{then}", Value::from(&**name)))
        });
        format!("{{{}}}", differing.collect::<Vec<_>>().join(","))
    }

    pub fn key_text(&self, record: &Record) -> Option<String> {
        key_of(self.kind_of(record)?.schema, record).map(|key| key.text)
    }
}

impl Kind<'_> {
    fn column(&self, name: &str) -> Option<&Column> {
        self.schema.columns.iter().find(|column| column.name == name)
    }

    fn key(&self, fields: &Fields) -> u128 {
        self.sum(fields, |column| column.is_some_and(|column| column.is_key))
    }

    /// A hash of the fields whose columns count, in any order.
    fn sum(&self, fields: &Fields, counts: impl Fn(Option<&Column>) -> bool) -> u128 {
        let seed = xxh3_64(kind_name(self.schema).as_bytes());
        let hashes = fields.iter().filter_map(|(name, json)| {
            let column = self.column(name);
            counts(column).then(|| self.hash(name, column, json))
        });
        hashes.fold(seed.into(), u128::wrapping_add)
    }

    /// Zero for a field that is null or does not count, so that it equals one that is left out.
    fn hash(&self, name: &str, column: Option<&Column>, json: &str) -> u128 {
        let cleaned = self.ignored.and_then(|tracking| without_tracking(json, tracking));
        let json = cleaned.as_deref().unwrap_or(json);
        let is_lost = column.is_none() && self.schema.not_a_table.is_none();
        let json = column.map_or(json.into(), |column| column.comparable(json));
        if is_lost || json == "null" || self.unshared.contains(name) {
            return 0;
        }
        let seed = xxh3_64(name.as_bytes());
        match column.map(|column| column.kind) {
            Some(ColumnKind::Decimal) => return hash_decimal(&json, seed),
            Some(ColumnKind::Price) if let Some(parts) = fields_of(&json) => {
                let currency = value_of(&parts, "currency").unwrap_or_default();
                let amount = value_of(&parts, "amount").unwrap_or_default();
                return hash_decimal(amount, seed ^ xxh3_64(currency.as_bytes()));
            }
            _ => {}
        }
        let has_object = json.starts_with(['{', '[']) && json.contains('{');
        match has_object.then(|| serde_json::from_str(&json)) {
            Some(Ok(value)) => hash_value(&value, seed),
            _ => xxh3_128_with_seed(json.as_bytes(), seed),
        }
    }
}

/// The JSON of a URL without them. `None` for any other value.
fn without_tracking(json: &str, tracking: Tracking) -> Option<String> {
    let may_have_any = json.starts_with("\"http") && json.contains(['?', ';']);
    let written: Url = may_have_any.then(|| serde_json::from_str(json).ok())??;
    let mut url = written.clone();
    tracking.drop_from(&mut url);
    (url != written).then(|| Value::from(url.as_str()).to_string())
}

/// Zeros after the point do not count, since a site may print 4.5 one day and 4.50 the next.
fn hash_decimal(json: &str, seed: u64) -> u128 {
    let mut digits = json.trim_matches('"');
    if digits.contains('.') && !digits.contains('e') {
        digits = digits.trim_end_matches('0').trim_end_matches('.');
    }
    xxh3_128_with_seed(digits.as_bytes(), seed)
}

/// The order of an object's members does not count, since a `HashMap` has another in each run.
/// serde_json bounds the depth of what it has parsed.
fn hash_value(value: &Value, seed: u64) -> u128 {
    let (mark, sum) = match value {
        Value::Object(members) => {
            let members = members.iter().filter(|(_, value)| !value.is_null());
            let hashes = members.map(|(name, value)| hash_value(value, xxh3_64(name.as_bytes())));
            (1, hashes.fold(0, u128::wrapping_add))
        }
        Value::Array(values) => {
            let hashes = values.iter().zip(0..).map(|(value, place)| hash_value(value, place));
            (2, hashes.fold(0, u128::wrapping_add))
        }
        plain => return xxh3_128_with_seed(plain.to_string().as_bytes(), seed),
    };
    xxh3_128_with_seed(&sum.to_le_bytes(), seed ^ mark)
}

/// Its name in `Columns`. A struct has none, so that it may be renamed.
pub(crate) fn kind_name(schema: &Schema) -> &'static str {
    if schema.is_variant { schema.name } else { "" }
}

/// The names of the fields that an item was written with.
pub(crate) fn field_names(record: &Record) -> impl Iterator<Item = String> {
    fields_of(record.row()).into_iter().flatten().map(|(name, _)| name.into())
}

pub(crate) struct ItemKey {
    /// The same for all spellings of one key.
    pub hash: u128,
    /// As `Tea with sku "T1"`.
    pub text: String,
}

/// `None` unless it has an `#[item(key)]`.
pub(crate) fn key_of(schema: &Schema, record: &Record) -> Option<ItemKey> {
    let _ = schema.keys().next()?;
    let fields = fields_of(record.row())?;
    let parts = schema.keys().map(|(_, Column { name, .. })| {
        format!("{name} {}", value_of(&fields, name).unwrap_or("null"))
    });
    let text = format!("{} with {}", schema.name, parts.collect::<Vec<_>>().join(" and "));
    let kind = Kind { schema, unshared: BTreeSet::new(), has_key: true, ignored: None };
    Some(ItemKey { hash: kind.key(&fields), text })
}

fn value_of<'a>(fields: &Fields<'a>, name: &str) -> Option<&'a str> {
    fields.iter().find(|(own, _)| own == name).map(|&(_, json)| json)
}

/// `None` if it is not an object.
fn fields_of(json: &str) -> Option<Fields<'_>> {
    serde_json::Deserializer::from_str(json).deserialize_map(Members).ok()
}

struct Members;

#[derive(serde::Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Visitor<'a> for Members {
    type Value = Fields<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'a>>(self, mut map: Map) -> Result<Self::Value, Map::Error> {
        let mut fields = Vec::with_capacity(16);
        while let Some((Name(name), value)) = map.next_entry::<_, &RawValue>()? {
            fields.push((name, value.get()));
        }
        Ok(fields)
    }
}
