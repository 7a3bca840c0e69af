//! A whole item from examples, and the best sources for one text.

use serde::ser::{Serialize, Serializer};
use typed_spider_core::Page;

use crate::choose::{Case, Judge};
use crate::example::{Example, Label};
use crate::field::Field;
use crate::outline::Outline;
use crate::source::Source;
use crate::text::inert;
use crate::ways::{Goal, Topic};
use crate::{missing, rows, rust};

/// Whether a page holds one item, or one in each row of a listing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rows {
    /// It is a listing if several values are all in one of several like rows, and nowhere better.
    #[default]
    Detect,
    /// The values are those of one row.
    Always,
    /// The values are those of the page.
    Never,
}

/// A proposed item. As JSON, it maps each field's name to its [sources](Source).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Suggestion {
    /// For a listing: the source of its rows, from which the fields' selectors start.
    pub each: Option<Source>,
    /// In the order of the examples.
    pub fields: Vec<Field>,
    /// For a listing: each field's source as it reads all rows from the top of the page.
    pub(crate) columns: Vec<Source>,
}

/// Proposes an item that gives each example its values. Whatever fails is in
/// [`errors`](Suggestion::errors), and the other fields are still proposed.
pub fn suggest(examples: &[Example], rows: Rows) -> Suggestion {
    let outlines: Vec<_> = examples.iter().map(|example| Outline::new(&example.page)).collect();
    let labels = || examples.iter().flat_map(|example| &example.fields);
    let mut names: Vec<&str> = Vec::new();
    for (name, _) in labels() {
        if !names.contains(&&**name) {
            names.push(name);
        }
    }
    let topic = |name: &str| Topic::new(name, labels().flat_map(|(_, label)| label.values()));
    if rows != Rows::Never
        && let Some(listing) = rows::listing(examples, &outlines, &topic, rows == Rows::Always)
    {
        return Suggestion {
            each: Some(listing.each),
            fields: listing.fields,
            columns: listing.columns,
        };
    }
    let learn = |name: &str| {
        let is_list = labels().any(|(own, label)| own == name && matches!(label, Label::List(_)));
        let cases = examples.iter().zip(&outlines).map(|(example, outline)| Case {
            outline,
            values: example.label(name).map(Label::values),
        });
        let goal = Goal { topic: &topic(name), is_list, row: None };
        Field::learn(name, examples, &cases.collect::<Vec<_>>(), goal)
    };
    let mut fields: Vec<_> = names.into_iter().map(learn).collect();
    if rows == Rows::Always && fields.iter().all(|field| field.errors.is_empty()) {
        let error = "the values are not all in one of several like rows; give those of one row";
        fields.iter_mut().take(1).for_each(|field| field.errors.push(error.into()));
    }
    Suggestion { each: None, fields, columns: Vec::new() }
}

/// The sources whose first value on a page is `text`, from the best. There are at most `most`.
///
/// ```
/// # use typed_spider_core::{Page, Url};
/// let page = Page::new(Url::parse("https://shop.example/")?, None, "<dt>Origin<dd>Japan");
/// let found = typed_spider_suggest::find(&page, "Japan", 1)?;
/// assert_eq!(found[0].attribute(), r#"#[xpath("//dt[.='Origin']/following-sibling::dd[1]")]"#);
/// # Ok::<(), typed_spider_core::Error>(())
/// ```
///
/// # Errors
/// If there are none, with the nearest text.
pub fn find(page: &Page, text: &str, most: usize) -> typed_spider_core::Result<Vec<Source>> {
    let outline = Outline::new(page);
    let cases = [Case { outline: &outline, values: Some(vec![text]) }];
    let goal = Goal { topic: &Topic::new("", [text]), is_list: false, row: None };
    let trials = Judge::new(&cases, goal).trials(4.0);
    if trials.is_empty() {
        return Err(typed_spider_core::Error::new(missing::explain(&outline, "the page", text)));
    }
    Ok(trials.into_iter().take(most).map(|trial| trial.source).collect())
}

impl Suggestion {
    /// The struct as Rust, for a module that imports the prelude and `serde::Serialize`. It always
    /// compiles: see [`type_name`](crate::type_name) for what becomes of `name`.
    pub fn to_rust(&self, name: &str) -> String {
        rust::item(name, self.each.as_ref(), &self.fields, None)
    }

    /// As [`to_rust`](Self::to_rust), for a project that keeps a page at the path `sample`. An item
    /// that stands for a whole page gets that page's URL as its key.
    pub fn to_rust_with_sample(&self, name: &str, sample: &str) -> String {
        rust::item(name, self.each.as_ref(), &self.fields, Some(sample))
    }

    /// Each way in which it fails the examples, with the field's name.
    pub fn errors(&self) -> Vec<String> {
        self.messages(|field| &field.errors)
    }

    /// What else to know, such as which page to label next, with the field's name.
    pub fn notes(&self) -> Vec<String> {
        self.messages(|field| &field.notes)
    }

    fn messages(&self, of: fn(&Field) -> &Vec<String>) -> Vec<String> {
        let named = |field: &Field| {
            of(field)
                .iter()
                .map(|text| format!("{}: {text}", inert(&field.name)))
                .collect::<Vec<_>>()
        };
        self.fields.iter().flat_map(named).collect()
    }
}

impl Serialize for Suggestion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Proposal {
            attribute: String,
            select: Vec<String>,
            #[serde(rename = "type")]
            rust_type: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            each: Option<String>,
        }

        serializer.collect_map(self.fields.iter().enumerate().map(|(at, field)| {
            let proposals = field.sources.iter().map(|source| Proposal {
                attribute: source.attribute(),
                select: self.columns.get(at).unwrap_or(source).select_words(),
                rust_type: field.rust_type(),
                each: self.each.as_ref().map(rust::each),
            });
            (&field.name, proposals.collect::<Vec<_>>())
        }))
    }
}
