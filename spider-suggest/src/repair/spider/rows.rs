//! Finds the rows of a listing again, by the values that they had.

use typed_spider_core::__private::survey::Field;

use super::fields::{known, row_views};
use super::report::{self, Sample};
use super::{At, Path, Work, holders_at, is_nested, rows_at};
use crate::outline::Id;
use crate::repair::guess::{self, New};
use crate::repair::twins;
use crate::rows::around;
use crate::source::Source;
use crate::ways::Way;

/// How many old rows are looked for, and how many selectors and new rows are weighed.
const MOST_SOUGHT: usize = 12;
const MOST_CANDIDATES: usize = 8;
const MOST_ROWS: usize = 200;

impl Work<'_> {
    /// Says whether there are rows to go on with.
    pub(super) fn repair_rows(&mut self, path: &Path, name: &str) -> bool {
        let today = self.today(&self.edits);
        let (old, new) = (rows_at(&self.before, path), rows_at(&today, path));
        let Some(&(_, holder)) = holders_at(&self.before, path).first() else { return false };
        if old.is_empty() || holder.written.is_empty() {
            return !old.is_empty();
        }
        // The selector may now match something else, in which no field finds anything.
        let is_filled = |at: &At| {
            at.row.fields.iter().any(|field| !field.is_of_page && !field.values.is_empty())
        };
        let had_rows = |&(_, twin): &(_, Option<usize>)| {
            twin.is_none_or(|twin| old.iter().any(|at| at.page == twin))
        };
        if new.iter().any(is_filled) || !self.case.new.iter().any(had_rows) {
            return true;
        }

        // Rows within rows would need a selector that starts at the outer one.
        let is_in_page = path.is_empty() || path.len() == 1 && self.before[0].written.is_empty();
        let present: Vec<_> =
            new.iter().filter_map(|at| Some((at.page, at.element(&self.new)?))).collect();
        let present_score = self.weigh(&old, &present);
        let candidates = if is_in_page { self.candidates(&old) } else { Vec::new() };
        let weighed =
            candidates.into_iter().map(|source| (self.weigh(&old, &self.matches(&source)), source));
        let best = weighed.reduce(|best, next| if next.0 > best.0 { next } else { best });
        let best = best.filter(|(score, _)| *score > present_score && score.0 > 0);
        let edited = best.and_then(|(_, source)| {
            Some((self.edits.clone().with(holder, source.query()?, &[]), source))
        });
        let Some((edits, source)) = edited else {
            if new.is_empty() {
                let reason =
                    "it no longer finds rows, and none of today's are surely those that it found";
                let advice = report::unsure(name, reason, &self.counts(path, &today));
                self.advice.add(advice);
            }
            return !new.is_empty();
        };
        let others =
            holder.options().filter(|&(name, _)| name != "each").map(|(_, written)| written);
        let attribute = if path.is_empty() {
            let own = source.attribute();
            let each = format!("each = {}", &own[2..own.len() - 1]);
            format!(
                "#[item({})]",
                [&*each]
                    .into_iter()
                    .chain(others.map(|other| other as &str))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        } else {
            report::attribute(&source, &others.collect::<Vec<_>>())
        };
        let advice =
            report::proposal(name, holder, &[attribute], &self.counts(path, &self.today(&edits)));
        self.advice.add(advice);
        self.edits = edits;
        true
    }

    /// The selectors of the repeated elements around the values of some old rows.
    fn candidates(&self, old: &[At]) -> Vec<Source> {
        let mut all = Vec::new();
        for (outline, &(_, twin)) in self.new.iter().zip(&self.case.new) {
            let sought = old.iter().filter(|at| twin.is_none_or(|twin| at.page == twin));
            // New rows push the old ones down, so the first are the likeliest to be left.
            for at in sought.take(MOST_SOUGHT) {
                let own = at.row.fields.iter().filter(|field| !field.is_of_page);
                let mut values: Vec<_> =
                    own.filter_map(|field| Some(&**field.texts.first()?)).collect();
                values.sort_by_key(|value| std::cmp::Reverse(value.len()));
                let mut found = around(outline, &values);
                // A price that has changed may be left in another row, so one value is tried alone.
                found.extend(around(outline, &values[..values.len().min(1)]));
                let count = all.len();
                for source in found {
                    if !all.contains(&source) {
                        all.push(source);
                    }
                }
                if all.len() >= MOST_CANDIDATES || count > 0 && all.len() == count {
                    break;
                }
            }
        }
        all.truncate(MOST_CANDIDATES);
        all
    }

    fn matches(&self, source: &Source) -> Vec<(usize, Id)> {
        let way = Way { source: source.clone(), cost: 0.0, node: None };
        let mut rows = Vec::new();
        for (page, outline) in self.new.iter().enumerate() {
            let found = way.select(outline, None).into_iter().flatten().take(MOST_ROWS);
            rows.extend(found.filter_map(|found| Some((page, outline.id_of(&found)?))));
        }
        rows
    }

    /// How many fields are found in most of the rows, and then how many old rows they show. It is
    /// nothing unless that is at least half of the fields.
    fn weigh(&self, old: &[At], rows: &[(usize, Id)]) -> (usize, usize) {
        let is_own = |&index: &usize| {
            !is_nested(old, index)
                && old
                    .iter()
                    .any(|at| !at.field(index).is_of_page && !at.field(index).texts.is_empty())
        };
        let fields: Vec<_> =
            (0..old[0].row.fields.len()).filter(is_own).map(|index| known(old, index)).collect();
        let old_views = row_views(&self.old, old.iter().map(|at| (at.page, at.element(&self.old))));
        let views = row_views(&self.new, rows.iter().map(|&(page, row)| (page, Some(row))));
        let twins = twins::of_rows(&views, &fields);
        let shown: std::collections::BTreeSet<_> = twins.iter().flatten().collect();
        let new: Vec<_> =
            views.into_iter().zip(&twins).map(|(view, &twin)| New { view, twin }).collect();
        let share = |values: &[Vec<String>]| {
            values.iter().filter(|own| !own.is_empty()).count() as f32 / values.len() as f32
        };
        let guesses = guess::all(&fields, &old_views, &new).into_iter().zip(&fields);
        let found = guesses.filter(|(guess, field)| {
            guess.as_ref().is_some_and(|guess| share(&guess.values) > 0.6 * share(&field.values))
        });
        let found = found.count();
        if 2 * found < fields.len() { (0, 0) } else { (found, shown.len()) }
    }

    fn counts(&self, path: &Path, today: &[Field]) -> Vec<Sample<'_>> {
        let count = |items: &[Field], page: usize| match rows_at(&items[page..=page], path).len() {
            1 => "1 row".into(),
            MOST_ROWS => format!("{MOST_ROWS} rows or more"),
            count => format!("{count} rows"),
        };
        let sample = |(index, &(page, twin)): (usize, &(_, Option<usize>))| Sample {
            page,
            before: twin.map(|twin| count(&self.before, twin)),
            after: count(today, index),
        };
        self.case.new.iter().enumerate().map(sample).collect()
    }
}
