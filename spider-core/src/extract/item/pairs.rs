//! The `pairs` option: a map from the labels in tables and description lists to their values.

use foldhash::HashMap;

use super::convert::{Convert, Shape};
use super::error::FieldError;
use super::excerpt::Excerpt;
use super::field::Fields;
use super::origin::{Count, Found};
use super::placeholder::advised;
use super::source::{Source, Take};
use super::trace;
use crate::extract::error::quoted;
use crate::extract::page::pairs::{Pair, pairs_in};

/// Each label once, in the order of the page, with its texts. `None` stands for an empty one.
type Entries<'a> = Vec<(String, Vec<Option<Excerpt<'a>>>)>;

const IS_REPEATED: &str = "is one of several values with this label; make the map's values `Vec`s";

impl<'a> Fields<'a> {
    /// The entries of the first source that has any. Each value is read as a field of type `V`.
    pub fn pairs<V: Shape<T>, T>(
        &mut self,
        name: &'static str,
        sources: &'static [Source],
        converts: &[Convert<T>],
    ) -> Option<Vec<(String, V)>> {
        self.matches.begin(name);
        #[cfg(feature = "repair")]
        let sources = self.begin_survey(name, sources, Count::Many);
        let mut failed: Option<(&Source, Vec<FieldError>)> = None;
        for (source, convert) in sources.iter().zip(converts) {
            // As in any field, what does not convert may be read another way, but not passed over.
            if failed.as_ref().is_some_and(|(failed, _)| !source.has_origin_of(failed)) {
                continue;
            }
            match self.read_entries(name, source, convert) {
                Ok(entries) if entries.is_empty() => {}
                Ok(entries) => {
                    self.matches.found();
                    self.page().note(name, || self.describe_entries(source));
                    return Some(entries);
                }
                Err(errors) => _ = failed.get_or_insert((source, errors)),
            }
        }
        let Some((_, errors)) = failed else {
            let misses = sources.iter().map(|source| self.explain_no_pairs(source));
            let misses = || misses.clone().collect::<Vec<_>>().join("; ");
            self.page().note(name, || format!("no value: {}", misses()));
            return Some(Vec::new());
        };
        self.page().note(name, || trace::failure(&errors[0]));
        self.errors.extend(errors);
        None
    }

    pub(super) fn explain_no_pairs(&self, source: &Source) -> String {
        let start = source.start(self.scope);
        match source.find(start, Take::texts(Count::One)).into_iter().flatten().flatten().next() {
            Some(_) => format!("`{}` has no label with a value", source.describe()),
            None => source.origin.finder().explain_miss(start),
        }
    }

    /// There is at least one error, if any.
    fn read_entries<V: Shape<T>, T>(
        &self,
        name: &str,
        source: &'static Source,
        convert: &Convert<T>,
    ) -> Result<Vec<(String, V)>, Vec<FieldError>> {
        // The derive lets no other kind be.
        let &Convert::Text(convert) = convert else { return Ok(Vec::new()) };
        let error =
            |field, value, reason| FieldError { field, selector: source.describe(), value, reason };
        let entries = self.entries(source).map_err(|why| vec![error(name.into(), None, why)])?;
        let mut errors = Vec::new();
        let mut read = Vec::new();
        for (label, mut texts) in entries {
            let mut fail = |text: &Excerpt, reason: String| {
                errors.push(error(format!("{name}[{label:?}]"), Some(text.text().into()), reason));
            };
            if V::COUNT != Count::Column {
                texts.retain(Option::is_some);
            }
            if V::COUNT == Count::One {
                // A page may have one table twice, for two sizes of screen.
                texts.dedup_by(|a, b| {
                    a.as_ref().map(Excerpt::text) == b.as_ref().map(Excerpt::text)
                });
                if let [_, Some(second), ..] = &texts[..] {
                    fail(second, IS_REPEATED.into());
                }
                texts.resize_with(1, || None);
            }
            let values = texts.iter().map(|text| {
                let text = text.as_ref()?;
                let value = convert(&self.text(Some(text), source));
                value.map_err(|reason| fail(text, advised(text.text(), &reason))).ok()
            });
            let value = V::build(values.collect());
            read.extend(value.map(|value| (label, value)));
        }
        if errors.is_empty() { Ok(read) } else { Err(errors) }
    }

    fn entries(&self, source: &'static Source) -> Result<Entries<'a>, String> {
        let found = source.find(source.start(self.scope), Take::texts(Count::Many))?;
        let mut elements = found.filter_map(|found| match found? {
            Found::Node(node) => Some(source.leave_out(node)),
            _ => None,
        });
        let mut places = HashMap::default();
        let mut entries = Entries::new();
        for Pair { label, value } in pairs_in(&mut elements)? {
            let place = *places.entry(label).or_insert_with_key(|label| {
                entries.push((label.clone(), Vec::new()));
                entries.len() - 1
            });
            let texts = source.pick_each(std::iter::once(Some(source.text_of(self.page(), value))));
            let is_value = |text: &Excerpt| source.options.is_value(text.text());
            entries[place].1.extend(texts.map(|text| text.filter(is_value)));
        }
        Ok(entries)
    }

    fn describe_entries(&self, source: &'static Source) -> String {
        let entries = self.entries(source).unwrap_or_default();
        let shown = entries.iter().take(trace::SHOWN_VALUES).map(|(label, texts)| {
            let first = texts.iter().flatten().next().map_or("", Excerpt::text);
            format!("{}: {}", quoted(label), quoted(first))
        });
        let noun = if entries.len() == 1 { "label" } else { "labels" };
        format!("{} ({} {noun})", shown.collect::<Vec<_>>().join(", "), entries.len())
    }
}
