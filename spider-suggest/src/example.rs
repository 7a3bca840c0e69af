//! Pages with the values that are wanted from them, and the file that lists such pages.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error as _, MapAccess, Visitor};
use serde_json::value::RawValue;
use typed_spider_core::{Error, Page, Result, Url};

/// A page, and what each field should get from it. A page without labels still shows what varies.
#[derive(Debug)]
pub struct Example {
    /// What messages call the page, such as its file's name.
    pub name: String,
    /// The page.
    pub page: Page,
    /// Each field's name and label. Nothing is known of a field that is not here.
    pub fields: Vec<(String, Label)>,
}

/// What a field should get from a page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Label {
    /// The page has no value for it.
    Absent,
    /// One value.
    One(String),
    /// The values of a list.
    List(Vec<String>),
}

impl Example {
    /// A page without labels.
    pub fn new(name: impl Into<String>, page: Page) -> Self {
        Self { name: name.into(), page, fields: Vec::new() }
    }

    /// With a value of a field. A second value makes the field a list, and an empty one says that
    /// the page has none.
    pub fn with(mut self, field: &str, value: &str) -> Self {
        let known = self.fields.iter().position(|(name, _)| name == field);
        let at = known.unwrap_or_else(|| {
            self.fields.push((field.into(), Label::Absent));
            self.fields.len() - 1
        });
        let label = &mut self.fields[at].1;
        match label {
            _ if value.trim().is_empty() => {}
            Label::Absent => *label = Label::One(value.into()),
            Label::One(first) => *label = Label::List(vec![std::mem::take(first), value.into()]),
            Label::List(values) => values.push(value.into()),
        }
        self
    }

    /// The label of a field, if the page has one.
    pub fn label(&self, field: &str) -> Option<&Label> {
        self.fields.iter().find(|(name, _)| name == field).map(|(_, label)| label)
    }
}

impl Label {
    /// Its values that are not blank.
    pub fn values(&self) -> Vec<&str> {
        let all = match self {
            Self::Absent => &[][..],
            Self::One(value) => std::slice::from_ref(value),
            Self::List(values) => values,
        };
        all.iter().map(|value| value.trim()).filter(|value| !value.is_empty()).collect()
    }

    /// A number keeps its digits as they are written, since `4.50` is not on a page as `4.5`.
    fn from_json(json: &RawValue) -> Option<Self> {
        let text = |json: &RawValue| match json.get().as_bytes().first()? {
            b'"' => serde_json::from_str(json.get()).ok(),
            b'[' | b'{' | b'n' => None,
            _ => Some(json.get().to_owned()),
        };
        if json.get() == "null" {
            return Some(Self::Absent);
        }
        match serde_json::from_str::<Vec<&RawValue>>(json.get()) {
            Ok(values) => values.into_iter().map(text).collect::<Option<_>>().map(Self::List),
            Err(_) => text(json).map(Self::One),
        }
    }
}

/// A line of a file of examples.
#[derive(Debug, Deserialize)]
pub struct Line {
    /// The file that has the page, or its URL.
    pub page: String,
    /// Where a saved page came from.
    #[serde(default, deserialize_with = "url")]
    pub url: Option<Url>,
    /// Each field's name and label, in the order written.
    #[serde(default, deserialize_with = "labels")]
    pub fields: Vec<(String, Label)>,
}

/// Reads a file of examples, which has a JSON object on each line.
///
/// ```
/// # use typed_spider_suggest::{Label, read_lines};
/// let lines = read_lines(r#"{"page": "tea.html", "fields": {"name": "Sencha", "tags": null}}"#)?;
/// assert_eq!(lines[0].fields[1], ("tags".into(), Label::Absent));
/// # Ok::<(), typed_spider_core::Error>(())
/// ```
///
/// # Errors
/// With the place of the first mistake.
pub fn read_lines(text: &str) -> Result<Vec<Line>> {
    const FORM: &str = r#"{"page": FILE, "url": URL, "fields": {NAME: VALUE}}"#;
    let lines = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter();
    let lines: Result<_, _> = lines.collect();
    lines.map_err(|error| Error::new(format!("{error}; write each line as {FORM}")))
}

/// A URL with nothing after its scheme says that it is not known.
fn url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    let text = Option::<String>::deserialize(deserializer)?;
    let text = text.filter(|text| !matches!(&**text, "" | "http://" | "https://"));
    text.map(|text| {
        Url::parse(&text)
            .map_err(|error| D::Error::custom(format!("{text:?} is not a URL: {error}")))
    })
    .transpose()
}

fn labels<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, Label)>, D::Error> {
    struct Labels;

    impl<'de> Visitor<'de> for Labels {
        type Value = Vec<(String, Label)>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object with the value of each field")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut labels = Vec::new();
            while let Some((name, json)) = map.next_entry::<String, Box<RawValue>>()? {
                let label = Label::from_json(&json).ok_or_else(|| {
                    A::Error::custom(format!("{name:?} is not text, an array of texts or null"))
                })?;
                labels.push((name, label));
            }
            Ok(labels)
        }
    }

    deserializer.deserialize_map(Labels)
}
