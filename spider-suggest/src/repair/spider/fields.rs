//! Which fields of an item no longer work, and the sources that give them their values again.

use typed_spider_core::__private::survey::{Advice, Edits, Field};

use super::report::{self, Sample};
use super::{At, Path, Work, is_nested, rows_at};
use crate::choose::{Judge, answer};
use crate::field::preview;
use crate::outline::{Id, Outline};
use crate::repair::guess::{self, Guess, New};
use crate::repair::likeness::{self, Kind};
use crate::repair::profile::Known;
use crate::repair::view::View;
use crate::repair::{cases, markup, page_view, topic, twins};
use crate::source::Source;
use crate::text::inert;
use crate::ways::{Goal, ways};

/// How many sources are tried in the item, and how many rows they are made from.
const MOST_TRIALS: usize = 60;
const MOST_ORIGINS: usize = 3;

/// The options that say what a field makes of its text, wherever that is found.
const ALWAYS_KEPT: &str =
    "default null parse json zone lang raw html markdown readable squash join pairs";
/// Those that work on a composed value, of which the new source knows nothing.
const KEPT_IF_COMPOSED: &str = "re all after_join without";
/// Those that hold only while the site writes its values as it did.
const KEPT_IF_SPELLED_ALIKE: &str = "format order decimal";

/// The old and the new rows of an item, for its fields that read the page or those that read a row.
struct Table<'a> {
    path: &'a Path,
    is_of_page: bool,
    old: Vec<At<'a>>,
    new: Vec<At<'a>>,
    /// For each new row, the old one that shows the same thing.
    twins: Vec<Option<usize>>,
}

/// The first row of each page stands for it.
fn rows<'a>(items: &'a [Field], path: &Path, is_of_page: bool) -> Vec<At<'a>> {
    let mut rows = rows_at(items, path);
    rows.dedup_by(|a, b| is_of_page && a.page == b.page);
    rows
}

/// The view of each row. One of data has no markup, and so an empty view.
pub(super) fn row_views<'o>(
    outlines: &'o [Outline],
    rows: impl Iterator<Item = (usize, Option<Id>)>,
) -> Vec<View<'o>> {
    let view = |(page, row): (usize, Option<Id>)| match row {
        Some(row) => markup::view(&outlines[page], row),
        None => View::empty(outlines[page].page),
    };
    rows.map(view).collect()
}

pub(super) fn known<'a>(old: &[At<'a>], index: usize) -> Known<'a> {
    let first = old[0].field(index);
    let values: Vec<_> = old.iter().map(|at| at.field(index).texts.clone()).collect();
    let is_list =
        first.is_list && !first.has("pairs") || values.iter().any(|texts| texts.len() > 1);
    Known { name: first.name, is_list, values }
}

impl Work<'_> {
    pub(super) fn repair_fields(&mut self, path: &Path, name: &str) {
        let today = self.today(&self.edits);
        let has_rows = !path.is_empty() || !self.before[0].written.is_empty();
        for is_of_page in [false, true] {
            let (old, new) = (rows(&self.before, path, is_of_page), rows(&today, path, is_of_page));
            let is_in_table = |&index: &usize| {
                let reads_page = !has_rows || old.iter().any(|at| at.field(index).is_of_page);
                reads_page == is_of_page && !is_nested(&old, index)
            };
            let count = old.first().filter(|_| !new.is_empty()).map_or(0, |at| at.row.fields.len());
            let indices: Vec<_> = (0..count).filter(is_in_table).collect();
            if !indices.is_empty() {
                let table = Table { path, is_of_page, old, new, twins: Vec::new() };
                let advice = self.advise_on(table, &indices, name);
                self.advice.add(advice);
            }
        }
    }

    fn advise_on(&self, mut table: Table, indices: &[usize], item: &str) -> Advice {
        let fields: Vec<_> = indices.iter().map(|&index| known(&table.old, index)).collect();
        let old = table.views(&self.old, &table.old);
        let new = table.views(&self.new, &table.new);
        let of_page =
            |new: &At| table.old.iter().position(|old| Some(old.page) == self.case.new[new.page].1);
        let twins = if table.is_of_page {
            table.new.iter().map(of_page).collect()
        } else {
            twins::of_rows(&new, &fields)
        };
        table.twins = twins;
        let new: Vec<_> =
            new.into_iter().zip(&table.twins).map(|(view, &twin)| New { view, twin }).collect();

        let mut advice = Advice::default();
        let guesses = guess::all(&fields, &old, &new);
        for ((&index, known), guess) in indices.iter().zip(&fields).zip(guesses) {
            // What a field that still works reads is not for another to take.
            let is_taken = |guess: &Guess| {
                let mut others =
                    indices.iter().zip(&fields).filter(|(_, other)| other.values != known.values);
                others.any(|(&other, _)| {
                    table.gives(other, guess) && self.fault(&table, other).is_none()
                })
            };
            let guess =
                guess.filter(|guess| !is_taken(guess) && !table.old[0].field(index).has("exists"));
            let drift = || guess.as_ref().and_then(|guess| table.drift(index, guess));
            let Some(fault) = self.fault(&table, index).or_else(drift) else { continue };
            let name = format!("{item}.{}", known.name);
            let proposal =
                guess.and_then(|guess| self.propose(&table, index, &name, known, &guess));
            advice.add(proposal.unwrap_or_else(|| {
                let reason = format!("{fault}, and nothing on today's pages is surely its value");
                let mut samples = self.samples(&table, index, &table.new);
                samples.sort_by_key(|sample| sample.before.as_ref() == Some(&sample.after));
                report::unsure(&name, &reason, &samples)
            }));
        }
        advice
    }

    /// Why the field no longer works, if that is plain to see.
    fn fault(&self, table: &Table, index: usize) -> Option<&'static str> {
        let is_filled = |at: &&At| !at.field(index).values.is_empty();
        let pairs = table.pairs().filter(|(old, _)| is_filled(old));
        let is_lost = if pairs.clone().count() > 0 {
            2 * pairs.clone().filter(|(_, new)| is_filled(new)).count() < pairs.count()
        } else {
            2 * table.old.iter().filter(is_filled).count() > table.old.len()
                && !table.new.iter().any(|at| is_filled(&at))
        };
        let kinds = |rows: &[At], outlines: &[Outline]| -> Vec<Kind> {
            let kind =
                |at: &At| Some(Kind::of(outlines[at.page].page, at.field(index).values.first()?));
            rows.iter().filter_map(kind).collect()
        };
        let (old, new) = (kinds(&table.old, &self.old), kinds(&table.new, &self.new));
        // Only a field of text takes any kind, and one value may be an exception, such as "sold out".
        let is_other_kind = old.len() > 1
            && new.len() > 1
            && old.iter().all(|&kind| kind == old[0])
            && new.iter().all(|&kind| kind != old[0]);
        if is_lost {
            Some("it no longer finds a value")
        } else if table.new.iter().any(|at| at.field(index).error.is_some()) {
            Some("it fails")
        } else {
            is_other_kind.then_some("it finds another kind of value")
        }
    }

    fn propose(
        &self,
        table: &Table,
        index: usize,
        name: &str,
        known: &Known,
        guess: &Guess,
    ) -> Option<Advice> {
        let old = table.old.iter().map(|at| at.field(index)).find(|old| !old.values.is_empty())?;
        let spelling = |text: &String| likeness::spelling(&likeness::key(text));
        let mut trials = self.sources(table, known, guess).into_iter().take(MOST_TRIALS);
        trials.find_map(|source| {
            let is_plain = source.options.iter().all(|(option, _)| *option == "squash");
            let source = match old.is_composed {
                true if is_plain => Source { options: Vec::new(), ..source },
                true => return None,
                false => source,
            };
            let is_spelled_alike = guess
                .values
                .iter()
                .flatten()
                .any(|text| spelling(text) == spelling(&old.values[0]));
            let is_in = |names: &str, name: &str| names.split(' ').any(|own| own == name);
            let is_kept = |&(name, _): &(&str, &str)| {
                let is_kept = is_in(ALWAYS_KEPT, name)
                    || old.is_composed && is_in(KEPT_IF_COMPOSED, name)
                    || is_spelled_alike && is_in(KEPT_IF_SPELLED_ALIKE, name);
                is_kept && !source.has(name)
            };
            let (names, mut options): (Vec<_>, Vec<_>) = old.options().filter(is_kept).unzip();
            let needs_markup = ["html", "pairs"].iter().any(|name| names.contains(name));
            let conflicts = names.contains(&"raw") && source.has("squash");
            if needs_markup && !source.is_selector() || conflicts {
                return None;
            }
            // The default may have been on another of the field's attributes.
            let all = old.written.iter().flat_map(|written| written.options.iter().copied());
            options.extend(
                all.filter(|option| option.starts_with("default"))
                    .find(|_| !names.contains(&"default")),
            );
            options.extend(old.is_of_page.then_some("absolute"));

            let edits: Edits = self.edits.clone().with(old, source.query()?, &names);
            let after = self.today(&edits);
            let after = rows(&after, table.path, table.is_of_page);
            let is_right = |(at, wanted): (&At, &Vec<String>)| {
                let field = at.field(index);
                let texts = if source.is_link {
                    resolved(&self.new[at.page], &field.texts)
                } else {
                    field.texts.clone()
                };
                field.error.is_none()
                    && (wanted.is_empty() || answer(&texts, true) == answer(wanted, true))
            };
            // The build checks the item's samples, which only the old attributes can read. They stay
            // as fallbacks if they find nothing today, and so can give no wrong value.
            let stays = self.case.item.has_samples
                && table.new.iter().all(|at| at.field(index).texts.is_empty());
            options.retain(|option| !(stays && option.starts_with("default")));
            let mut attributes = vec![report::attribute(&source, &options)];
            attributes.extend(old.written.iter().filter(|_| stays).map(|old| old.attribute.into()));
            let samples = || self.samples(table, index, &after);
            after
                .iter()
                .zip(&guess.values)
                .all(is_right)
                .then(|| report::proposal(name, old, &attributes, &samples()))
        })
    }

    /// The sources that may give the guess, from the best.
    fn sources(&self, table: &Table, known: &Known, guess: &Guess) -> Vec<Source> {
        let topic = topic(known.name, &guess.values);
        let goal = Goal { topic: &topic, is_list: known.is_list, row: None };
        if table.is_of_page {
            let mut values = vec![Vec::new(); self.new.len()];
            table
                .new
                .iter()
                .zip(&guess.values)
                .for_each(|(at, own)| values[at.page].clone_from(own));
            let trials = Judge::new(&cases(&self.new, &values), goal).trials(6.0);
            return trials.into_iter().map(|trial| trial.source).collect();
        }
        let origins = table.new.iter().zip(&guess.values);
        let origins = origins.filter_map(|(at, values)| {
            Some((&self.new[at.page], at.element(&self.new)?, values.first()?))
        });
        let mut all = Vec::new();
        for (outline, row, value) in origins.take(MOST_ORIGINS) {
            let goal = Goal { row: Some(row), ..goal };
            let is_inside = |node| outline.holds(row, node);
            let found = ways(outline, value, goal).into_iter();
            all.extend(
                found
                    .filter(|way| way.node.is_some_and(is_inside) && way.screen(outline, goal))
                    .take(MOST_TRIALS),
            );
        }
        all.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let mut seen = foldhash::HashSet::default();
        all.into_iter().map(|way| way.source).filter(|source| seen.insert(source.clone())).collect()
    }

    /// `after` has the table's new rows, as the field reads them now or would.
    fn samples(&self, table: &Table, index: usize, after: &[At]) -> Vec<Sample<'_>> {
        let shown = |at: &At| {
            let field = at.field(index);
            field
                .error
                .as_deref()
                .filter(|_| !field.values.is_empty())
                .map_or_else(|| preview(&field.values), inert)
        };
        let sample = |(at, twin): (&At, &Option<usize>)| Sample {
            page: self.new[at.page].page,
            before: twin.map(|twin| shown(&table.old[twin])),
            after: shown(at),
        };
        let mut samples: Vec<_> = after.iter().zip(&table.twins).map(sample).collect();
        samples
            .sort_by_key(|sample| sample.before.as_ref().is_none_or(|before| before == "nothing"));
        samples
    }
}

fn resolved(outline: &Outline, links: &[String]) -> Vec<String> {
    let resolve = |link: &String| outline.page.convert_text::<typed_spider_core::Url>(link).ok();
    links.iter().filter_map(resolve).map(String::from).collect()
}

impl Table<'_> {
    fn views<'o>(&self, outlines: &'o [Outline], rows: &[At]) -> Vec<View<'o>> {
        if self.is_of_page {
            rows.iter().map(|at| page_view(&outlines[at.page])).collect()
        } else {
            row_views(outlines, rows.iter().map(|at| (at.page, at.element(outlines))))
        }
    }

    fn pairs(&self) -> impl Iterator<Item = (&At<'_>, &At<'_>)> + Clone {
        self.twins.iter().zip(&self.new).filter_map(|(twin, new)| Some((&self.old[(*twin)?], new)))
    }

    fn gives(&self, index: usize, guess: &Guess) -> bool {
        let is_same = |(at, values): (&At, &Vec<String>)| {
            answer(&at.field(index).texts, true) == answer(values, true)
        };
        self.new.iter().zip(&guess.values).all(is_same)
    }

    /// A field that still finds values may find the wrong ones, as a position does when a row is put
    /// before it. But values change too, so only their label or their sameness shows that.
    fn drift(&self, index: usize, guess: &Guess) -> Option<&'static str> {
        let key = |at: &At| answer(&at.field(index).texts, true);
        let is_constant = |rows: &[At]| rows.iter().all(|at| key(at) == key(&rows[0]));
        let has_changed =
            self.pairs().count() > 0 && self.pairs().all(|(old, new)| key(old) != key(new));
        let is_stuck = self.new.len() > 2 && is_constant(&self.new) && !is_constant(&self.old);
        let has_drifted = has_changed && guess.is_unchanged && (guess.is_labelled || is_stuck);
        (has_drifted && !self.gives(index, guess)).then_some("it finds the value of something else")
    }
}
