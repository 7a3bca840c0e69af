//! One field of a suggestion: its sources, its type, and what it gives on each page.

use typed_spider_core::Page;

use crate::choose::{Case, Judge, answer};
use crate::example::Example;
use crate::kind::Kind;
use crate::missing;
use crate::source::Source;
use crate::text::{inert, quoted, squash};
use crate::ways::{Goal, ways};

/// A proposed field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Its name in the examples.
    pub name: String,
    /// Its attributes, in the order in which they are tried. There are none if nothing fits.
    pub sources: Vec<Source>,
    /// The type of its values.
    pub kind: Kind,
    /// Whether it is a `Vec`.
    pub is_list: bool,
    /// Whether some page has no value for it.
    pub is_optional: bool,
    /// What it gives on pages without a label for it, or in other rows: a name and the values.
    pub previews: Vec<(String, Vec<String>)>,
    /// Each way in which it fails the examples.
    pub errors: Vec<String>,
    /// What else to know, such as which page to label next.
    pub notes: Vec<String>,
}

impl Field {
    pub(crate) fn new(name: &str, is_list: bool) -> Self {
        Self {
            name: name.into(),
            sources: Vec::new(),
            kind: Kind::String,
            is_list,
            is_optional: false,
            previews: Vec::new(),
            errors: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// `cases` has one entry for each example.
    pub(crate) fn learn(name: &str, examples: &[Example], cases: &[Case], goal: Goal) -> Self {
        let choice = Judge::new(cases, goal).choose();
        let mut field = Self { sources: choice.sources, ..Self::new(name, goal.is_list) };
        let mut readers = Vec::new();
        let mut all = Vec::new();
        for (example, case) in examples.iter().zip(cases) {
            let (source, values) = field.read(&example.page).unzip();
            let values = values.unwrap_or_default();
            readers.extend(source.map(|source| (source.clone(), &example.page)));
            field.is_optional |= values.is_empty();
            all.extend(values.iter().cloned());
            match &case.values {
                Some(wanted) => field.compare(&example.name, case, wanted, &values, goal),
                None => field.previews.push((example.name.clone(), values)),
            }
        }
        if cases.iter().all(|case| case.values.as_ref().is_none_or(Vec::is_empty)) {
            field.errors.push("no page has a value for it; label one that has".into());
        }
        if let Some((rival, at)) = choice.rival {
            let Example { name: page, page: content, .. } = &examples[at];
            let texts = rival.texts(content);
            let shown = preview(&texts[..if goal.is_list { texts.len() } else { 1 }]);
            let (rival, page) = (rival.attribute(), inert(page));
            field
                .notes
                .push(format!("{rival} fits too, but gives {shown} on {page}; label that page"));
        }
        field.pick_type(&all, &readers);
        field
    }

    /// The first source that has a value on a page, and its texts.
    pub fn read(&self, page: &Page) -> Option<(&Source, Vec<String>)> {
        self.sources.iter().find_map(|source| {
            let mut texts = source.texts(page);
            texts.truncate(if self.is_list { usize::MAX } else { 1 });
            texts.iter().any(|text| !text.is_empty()).then_some((source, texts))
        })
    }

    /// Its type in a module that imports the prelude.
    pub fn rust_type(&self) -> String {
        match self.kind.rust() {
            kind if self.is_list => format!("Vec<{kind}>"),
            kind if self.is_optional => format!("Option<{kind}>"),
            kind => kind.into(),
        }
    }

    pub(crate) fn pick_type(&mut self, values: &[String], readers: &[(Source, &Page)]) {
        let texts: Vec<_> =
            values.iter().map(String::as_str).filter(|text| !text.is_empty()).collect();
        let (kind, option) = Kind::infer(&self.name, &texts, readers);
        self.kind = kind;
        // The indentation of a page's markup is no part of a value.
        let is_ragged = kind == Kind::String
            && texts.iter().any(|text| text.contains(['\n', '\t']) || text.contains("  "));
        for source in &mut self.sources {
            source.options.extend(option.map(|(name, value)| (name, Some(value.into()))));
            if is_ragged && source.is_selector() && !source.has("re") {
                *source = source.clone().with_switch("squash");
            }
        }
    }

    fn compare(&mut self, page: &str, case: &Case, wanted: &[&str], given: &[String], goal: Goal) {
        let keys = answer(given, self.is_list);
        let is_given = |value: &&str| {
            answer(&[value], false).iter().all(|key| keys.binary_search(key).is_ok())
        };
        let lacking: Vec<_> = wanted.iter().copied().filter(|value| !is_given(value)).collect();
        let name = inert(page);
        if let Some(value) =
            lacking.iter().take(20).find(|value| ways(case.outline, value, goal).is_empty())
        {
            self.errors.push(missing::explain(case.outline, page, value));
        } else if !lacking.is_empty() && self.sources.is_empty() {
            self.errors.push(format!(
                "no selector gives just {} on {name}; try fewer values, or whole texts",
                preview(wanted)
            ));
        } else if !lacking.is_empty() && self.is_list {
            let lacking = preview(&lacking);
            self.errors
                .push(format!("the best proposal lacks {lacking} on {name}; check that label"));
        } else if !lacking.is_empty() || wanted.is_empty() && !keys.is_empty() {
            let (given, wanted) = (preview(given), preview(wanted));
            self.errors.push(format!(
                "the best proposal gives {given} on {name}, not {wanted}; check that label"
            ));
        } else if keys != answer(wanted, self.is_list) {
            self.notes.push(format!("{name} has more values than were given: {}", preview(given)));
        }
    }
}

/// The first few values, on one line.
pub(crate) fn preview<T: AsRef<str>>(values: &[T]) -> String {
    const MOST: usize = 3;
    let shown: Vec<_> =
        values.iter().take(MOST).map(|value| quoted(&squash(value.as_ref()))).collect();
    match values.len() {
        0 => "nothing".into(),
        1..=MOST => shown.join(", "),
        count => format!("{} and {} more", shown.join(", "), count - MOST),
    }
}
