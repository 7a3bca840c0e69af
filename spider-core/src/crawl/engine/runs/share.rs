//! A run's counts, which are the sum of what each of its processes has counted.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::crawl::base::{CrawlResult, Failure, unique_id};
use crate::crawl::engine::changes::{field_names, for_each_item, kind_name};
use crate::crawl::feed::row;
use crate::crawl::store::{Columns, Run, Runs, Seen, from_stored, to_stored};
use crate::crawl::summary::{Summary, Tally, Value};
use crate::extract::Schema;

/// What one process adds to a run.
#[derive(Serialize, Deserialize)]
pub(crate) struct Share {
    id: String,
    started: Timestamp,
    /// Whether it has queued the run's failures again, so that they no longer count.
    pub(super) is_retry: bool,
    columns: Columns,
    summary: Summary,
}

/// What is counted of a page once the store has accepted it.
#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub(crate) struct PageCounts {
    pub tally: Tally,
    pub failures: Vec<Failure>,
    /// Each item's schema, and its columns.
    pub items: Vec<(usize, Vec<Value>)>,
}

impl PageCounts {
    /// `seen` is what the duplicate filter made of each item, and `left` is how many more may count.
    pub fn add_to(mut self, summary: &mut Summary, seen: &[Seen], left: &mut u64) {
        for (item, &seen) in self.items.into_iter().zip(seen) {
            if seen != Seen::New {
                self.tally.dropped.push("unique_by");
            } else if *left > 0 {
                *left -= 1;
                self.tally.items.push(item);
            }
        }
        summary.add(self.tally, &self.failures);
    }
}

impl Share {
    pub(super) fn new(schemas: &[Schema]) -> Self {
        let names =
            |schema: &Schema| (kind_name(schema).into(), schema.names().map(Into::into).collect());
        Self {
            id: unique_id(),
            started: Timestamp::now(),
            is_retry: false,
            columns: schemas.iter().map(names).collect(),
            summary: Summary::default(),
        }
    }

    pub fn save(&mut self, store: &mut dyn Runs, summary: Summary) -> CrawlResult {
        self.summary = summary;
        store.save_share(&to_stored(self))
    }

    /// Adds all other shares to `summary`. Gives the fields that all of the run's items were written with.
    pub(super) fn add_others(
        &self,
        store: &mut dyn Runs,
        run: &Run,
        schemas: &[Schema],
        summary: &mut Summary,
    ) -> CrawlResult<Columns> {
        let mut shares = Vec::new();
        for stored in store.shares()? {
            let mut share: Self = from_stored(&stored.json)?;
            // A tally's names are static, so its text is leaked. Only a worker that died leaves any.
            for (json, seen) in stored.tallies {
                if let Ok(counts) = serde_json::from_str::<PageCounts>(json.leak()) {
                    counts.add_to(&mut share.summary, &seen, &mut { u64::MAX });
                }
            }
            shares.push(share);
        }
        shares.sort_by_key(|share| share.started);
        let seconds = seconds_at_work(&shares);
        let mut others = Summary::default();
        let mut columns = self.columns.clone();
        for share in shares {
            if share.is_retry {
                others.forget_failures();
            }
            if share.id != self.id {
                others.merge(&share.summary);
            }
            if share.summary.items > 0 {
                narrow(&mut columns, &share.columns);
            }
        }
        summary.merge(&others);
        summary.seconds = seconds;
        if run.is_migrated {
            narrow(&mut columns, &add_format_1(store, schemas, summary)?);
        }
        Ok(columns)
    }
}

/// Time in which several workers ran counts once. The shares are sorted by their starts.
fn seconds_at_work(shares: &[Share]) -> f64 {
    let mut total = 0.0;
    let mut counted_until = f64::MIN;
    for share in shares {
        let start = share.started.duration_since(shares[0].started).as_secs_f64();
        let end = counted_until.max(start + share.summary.seconds);
        total += end - counted_until.max(start);
        counted_until = end;
    }
    total
}

fn narrow(columns: &mut Columns, other: &Columns) {
    for (kind, names) in columns {
        other.get(kind).inspect(|other| names.retain(|name| other.contains(name)));
    }
}

/// Format 1 kept no counts, so those of its items are taken from the log. Gives their fields.
fn add_format_1(
    store: &mut dyn Runs,
    schemas: &[Schema],
    summary: &mut Summary,
) -> CrawlResult<Columns> {
    let counts = store.counts()?;
    let mut columns = Columns::new();
    summary.pages = summary.pages.max(counts.done);
    for_each_item(store, false, counts.items, |item| {
        let record = &item.record;
        let index = schemas.iter().position(|schema| schema.holds(&record.kind));
        if let Some(index) = index.filter(|_| item.page.is_none()) {
            let cells = row::split(&schemas[index], record.row()).unwrap_or_default();
            let mut tally = Tally::default();
            tally.items.push((index, Value::of_row(record.row(), &cells)));
            summary.add(tally, &[]);
            let names: &mut BTreeSet<_> =
                columns.entry(kind_name(&schemas[index]).into()).or_default();
            names.extend(field_names(record));
        }
        Ok(())
    })?;
    Ok(columns)
}
