//! What fields do, for a callback to call.

use serde::de::DeserializeOwned;
use typed_spider_select::Match;
use typed_spider_select::data::schema::{Role, Syntaxes, types_of, vocabulary};
use typed_spider_select::data::{Datum, Integers, Leaves, Literals, Target, with_reasons};

use super::excerpt::{Excerpt, Provenance};
use super::options::Options;
use super::origin::{Count, Want, find_literals};
use super::text::{FromText, Text};
use crate::extract::error::{Error, Result, quoted};
use crate::extract::json;
use crate::extract::page::Page;

impl Page {
    /// A match's text as a field of type `T` without options would read it.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// let page = Page::new(Url::parse("https://shop.example/")?, None, "<b>1,204</b><b>many</b>");
    /// let counts = page.select(css!("b"));
    /// let counts: Vec<Result<u32>> = counts.iter().map(|count| page.convert(&count)).collect();
    /// assert!(matches!(counts[..], [Ok(1204), Err(_)]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the text is not a `T`.
    pub fn convert<T: FromText>(&self, found: &Match) -> Result<T> {
        self.convert_excerpt(&Excerpt::new(found.text(), Provenance::Node(found.clone())))
    }

    /// As [`convert`](Self::convert), for a text that came from this page in some other way.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// # let page = Page::new(Url::parse("https://shop.example/")?, None, "");
    /// assert_eq!(page.convert_text::<Url>(" /tea ")?.as_str(), "https://shop.example/tea");
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the text is not a `T`.
    pub fn convert_text<T: FromText>(&self, text: &str) -> Result<T> {
        self.convert_excerpt(&Excerpt::new(text.trim().into(), Provenance::Plain))
    }

    fn convert_excerpt<T: FromText>(&self, excerpt: &Excerpt) -> Result<T> {
        let text = excerpt.text();
        T::from_text(&Text { text, page: self, options: &Options::NONE, excerpt: Some(excerpt) })
            .map_err(|error| Error::new(format!("{} {error}", quoted(text))))
    }

    /// Its schema.org entities of a type, from JSON-LD and microdata, with the main one first.
    /// References are replaced by their nodes, one level deep.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// let html = "<p itemscope itemtype=https://schema.org/Product><b itemprop=name>Sencha</b>";
    /// let page = Page::new(Url::parse("https://shop.example/")?, None, html);
    /// let products: Vec<serde_json::Value> = page.schema("Product")?;
    /// assert_eq!(products[0]["name"], "Sencha");
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If schema.org has no such type, if a malformed script may hold one, or if one does not fit `T`.
    pub fn schema<T: DeserializeOwned>(&self, type_name: &str) -> Result<Vec<T>> {
        vocabulary::check(type_name).map_err(Error::new)?;
        let entities = self.entities(Syntaxes::All, type_name);
        if let Some(error) = entities.suspect() {
            return Err(Error::new(format!("a JSON-LD script is malformed: {error}")));
        }
        entities.main_first().map(|entity| deserialize(entity, type_name)).collect()
    }

    /// The value that its scripts give to `name`, as `#[js(name, pointer, json)]` reads it. The
    /// pointer `""` is the whole value.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// let html = "<script>window.state = {page: {last: 12}, load: () => go()};</script>";
    /// let page = Page::new(Url::parse("https://shop.example/")?, None, html);
    /// assert_eq!(page.js::<u32>("state", "/page/last")?, 12);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is none, if code gives a part that `T` needs, or if it does not fit `T`.
    pub fn js<T: DeserializeOwned>(&self, name: &str, pointer: &str) -> Result<T> {
        Target::parse(name).check().map_err(Error::new)?;
        typed_spider_select::data::check_pointer(pointer).map_err(Error::new)?;
        let found =
            find_literals(self, name, pointer, 0..u32::MAX, Want::new(Count::One, Leaves::Whole));
        let found = found.map_err(|reason| Error::new(format!("`{name}` {reason}")))?;
        match found.into_iter().flatten().next() {
            Some(value) => deserialize(value, name),
            None => Err(Error::new(self.literals(name).explain_miss(name, pointer, 0..u32::MAX))),
        }
    }
}

fn deserialize<T: DeserializeOwned>(value: Datum, name: &str) -> Result<T> {
    json::written(&value.to_json(Integers::AsNumbers), &json::strict)
        .map_err(|error| Error::new(format!("`{name}` is not the expected JSON: {error}")))
}

/// All the data in a page, for the `typed-spider` command to show. A part that is code is a string
/// that says so.
#[derive(Debug, Default)]
pub struct PageData {
    /// The type and the JSON of each schema.org entity whose type is at the top of the data,
    /// with the main one of each type first.
    pub entities: Vec<(String, String)>,
    /// The name and the JSON of each variable and script that holds an object or an array.
    pub variables: Vec<(String, String)>,
    /// Why each JSON-LD script that is malformed is so.
    pub malformed: Vec<String>,
}

impl PageData {
    /// Reads all of the page's scripts and microdata.
    pub fn of(page: &Page) -> Self {
        const MOST_TYPES: usize = 100;
        let shown = |value: Datum| with_reasons(&value.to_json(Integers::LongAsStrings));
        let mut data = Self::default();
        let graph = page.graph(Syntaxes::All);
        let mut seen = foldhash::HashSet::default();
        let tops = graph.statements.things.iter().filter(|thing| thing.role >= Role::Top);
        let types = tops.filter_map(|thing| types_of(graph.value(thing.node)).next());
        for name in types.filter(|name| seen.insert(name.to_lowercase())).take(MOST_TYPES) {
            let entities = page.entities(Syntaxes::All, name).main_first();
            let is_exact = |entity: &Datum| {
                types_of(entity.value).next().is_some_and(|own| own.eq_ignore_ascii_case(name))
            };
            data.entities
                .extend(entities.filter(is_exact).map(|entity| (name.into(), shown(entity))));
        }
        data.malformed.extend(graph.statements.malformed.iter().map(|script| script.error.clone()));
        let literals = Literals::of(page.document(), None);
        data.variables
            .extend(literals.variables().into_iter().map(|(name, value)| (name, shown(value))));
        data
    }
}
