//! How a sound run differs from the last one. It reads and writes a job's lists in batches, so it is
//! the same for every store, and never holds all items.

mod buckets;
mod identity;
mod lists;
mod missing;
mod packed;

use url::Url;

use self::buckets::{Buckets, Row};
use self::identity::Identities;
pub(super) use self::identity::{ItemKey, field_names, key_of, kind_name};
pub(super) use self::lists::for_each_item;
use self::lists::{Appender, for_each_text};
use self::missing::Missing;
use self::packed::{pack, unpack};
use crate::crawl::base::{Cause, CrawlResult, Record, Skip};
use crate::crawl::settings::Tracking;
use crate::crawl::store::{Baseline, Columns, List, Logged, Run, Runs, from_stored, to_stored};
use crate::crawl::summary::{Changes, Counts, Summary};
use crate::extract::{ColumnKind, Schema};

const KIND: &str = "Changes";
/// How many changes of each sort a summary shows.
const SAMPLES: u64 = 3;

/// The tags of rows. An item without a key may have any number of copies, each of which counts.
const OLD: u8 = 0;
const NEW: u8 = 1;
/// The `value` of a row whose key is its content.
const KEYLESS: u128 = 0;

/// The columns of a feed of changes.
pub(super) fn schema() -> Schema {
    let mut schema = Schema::new(KIND);
    schema.column("change", ColumnKind::Text);
    schema.column("item", ColumnKind::Json);
    schema.column("before", ColumnKind::Json);
    schema
}

pub(super) fn record(json: String) -> Record {
    Record { kind: KIND.into(), json, row: None }
}

pub(super) fn as_new(item: &Record) -> String {
    change("new", item, "{}")
}

fn change(sort: &str, item: &Record, before: &str) -> String {
    format!(r#"{{"change":"{sort}","item":{},"before":{before}}}"#, item.json)
}

/// Counts an item whose key an earlier one of the run has. `key` is the text of its `ItemKey`.
pub(super) fn report_repeat(summary: &mut Summary, place: &Url, key: &str) {
    summary.repeated_keys += 1;
    summary.repeated_key.get_or_insert_with(|| format!("{key:.300}"));
    let advice = "add a field to `#[item(key)]`, or drop repeats with `unique_by`; \
        with several accounts, add one with `#[page(session)]`";
    summary.warn(place, &format!("this run has another {key:.300}; {advice}"));
}

/// A sound run that is to become the baseline.
pub(super) struct Comparison<'a> {
    pub schemas: &'a [Schema],
    pub tracking: Tracking<'a>,
    pub counts: Counts,
    /// The fields that all of its items were written with.
    pub columns: Columns,
    pub summary: &'a mut Summary,
}

impl Comparison<'_> {
    /// Adds to the run's lists, and makes `run` describe them. Until that is stored, they count for
    /// nothing, so a kill only means that this is done again.
    pub fn run(mut self, store: &mut dyn Runs, run: &mut Run) -> CrawlResult {
        let number = run.stamp.number;
        let own = run.baseline.as_ref().filter(|_| run.is_baseline());
        let carried_before = own.map_or(0, |baseline| baseline.carried.end);
        store.truncate(List::Changes(number), run.changes.listed)?;
        store.truncate(List::Carried(number), carried_before)?;
        let earlier = run.end.as_ref().and_then(|end| end.summary.changes.clone());
        let mut found = Found {
            changes: earlier.unwrap_or_default(),
            listed: Appender::new(List::Changes(number)),
            carried: Appender::new(List::Carried(number)),
        };
        match &run.baseline {
            Some(baseline) => self.against(baseline, number, store, &mut found)?,
            None => run.changes.fresh = self.first(store, &mut found)?,
        }
        run.changes.listed += found.listed.flush(store)?;
        let carried = found.carried.flush(store)?;
        if carried > 0 {
            tracing::info!(
                "items that were not found but may still be there, and so are not gone: {carried}"
            );
        }
        self.summary.changes = Some(found.changes);
        run.baseline = Some(Baseline {
            stamp: run.stamp.clone(),
            items: self.counts.items,
            carried: carried_before..carried_before + carried,
            columns: self.columns,
            changes: run.changes,
            is_migrated: run.is_migrated,
            drops_tracking: run.drops_tracking,
        });
        Ok(())
    }

    /// Every item is new. Unless two have one key, the log itself says so: gives its length then.
    fn first(&mut self, store: &mut dyn Runs, found: &mut Found) -> CrawlResult<u64> {
        let count = self.counts.items;
        if self.schemas.iter().any(|schema| schema.keys().next().is_some()) {
            let columns = Columns::new();
            let identities = Identities::new(self.schemas, &columns, false, None);
            let mut keys = Buckets::new(count);
            for_each_item(store, false, count, |item| {
                let row = |key| Row { key, tag: NEW, value: 0, item: &[] };
                identities.of(&item).key.map_or(Ok(()), |key| keys.push(row(key)))
            })?;
            let mut has_repeats = false;
            keys.for_each_key(|rows| {
                has_repeats |= rows.len() > 1;
                Ok(())
            })?;
            if has_repeats {
                let old = Buckets::new(count);
                return self.join(old, &identities, store, found, &mut Missing::new(0)).map(|()| 0);
            }
        }
        found.changes.new = count;
        let samples = store.items(0, SAMPLES as usize)?;
        found.changes.samples = samples.iter().map(as_new).collect();
        Ok(count)
    }

    fn against(
        &mut self,
        baseline: &Baseline,
        number: u32,
        store: &mut dyn Runs,
        found: &mut Found,
    ) -> CrawlResult {
        let Baseline { stamp, items, carried, columns, is_migrated, drops_tracking, .. } = baseline;
        let ignored = (!drops_tracking).then_some(self.tracking);
        let identities = Identities::new(self.schemas, columns, !is_migrated, ignored);
        let mut rows = Buckets::new(items + (carried.end - carried.start) + self.counts.items);
        let mut add = adder(&mut rows, &identities, OLD);
        for_each_item(store, stamp.number != number, *items, &mut add)?;
        let list = List::Carried(stamp.number);
        for_each_text(store, list, (carried.start, carried.end), |text| add(from_stored(&text)?))?;
        drop(add);

        let mut missing = Missing::new(items + self.counts.done + self.counts.failed);
        self.join(rows, &identities, store, found, &mut missing)?;
        let Summary { skipped, failures, .. } = &*self.summary;
        let is_whole = self.counts.parked == 0
            && !skipped.contains_key(&Skip::Unchanged)
            && !failures.contains_key(&Cause::BadStart);
        missing.settle(store, baseline, number, is_whole, |store, packed, is_gone| {
            let item = unpack(packed)?;
            if !is_gone {
                return found.carried.push(store, to_stored(&item));
            }
            found.changes.gone += 1;
            found.list(store, found.changes.gone, change("gone", &item.record, "{}"))
        })
    }

    /// Pairs the run's items with the old ones in `rows`. Of several with one key, the one whose
    /// content has the lowest hash stands for all, so that the order of a crawl is no change.
    fn join(
        &mut self,
        mut rows: Buckets,
        identities: &Identities,
        store: &mut dyn Runs,
        found: &mut Found,
        missing: &mut Missing,
    ) -> CrawlResult {
        for_each_item(store, false, self.counts.items, adder(&mut rows, identities, NEW))?;
        let place = Url::parse("item:key").expect("this is a URL");
        rows.for_each_key(|rows| {
            let (old, new) = rows.split_at(rows.partition_point(|row| row.tag == OLD));
            let counted = if rows[0].value == KEYLESS { rows.len() } else { 1 };
            for repeat in new.iter().skip(counted) {
                let key = identities.key_text(&unpack(repeat.item)?.record);
                report_repeat(self.summary, &place, &key.unwrap_or_default());
            }
            for index in 0..counted {
                match (old.get(index), new.get(index)) {
                    (Some(old), None) => missing.add(unpack(old.item)?.page, old.item)?,
                    (None, Some(new)) => {
                        found.changes.new += 1;
                        found.list(store, found.changes.new, as_new(&unpack(new.item)?.record))?;
                    }
                    (Some(old), Some(new)) if old.value != new.value => {
                        let new = unpack(new.item)?.record;
                        let before = identities.before(&unpack(old.item)?.record, &new);
                        found.changes.changed += 1;
                        found.list(
                            store,
                            found.changes.changed,
                            change("changed", &new, &before),
                        )?;
                    }
                    _ => {}
                }
            }
            Ok(())
        })
    }
}

struct Found {
    changes: Changes,
    listed: Appender,
    carried: Appender,
}

impl Found {
    /// `number` counts the changes of its sort.
    fn list(&mut self, store: &mut dyn Runs, number: u64, json: String) -> CrawlResult {
        if number <= SAMPLES {
            self.changes.samples.push(json.clone());
        }
        self.listed.push(store, json)
    }
}

/// Adds each item that it is given to `rows`.
fn adder(
    rows: &mut Buckets,
    identities: &Identities,
    tag: u8,
) -> impl FnMut(Logged) -> CrawlResult {
    let mut packed = Vec::new();
    move |item| {
        let identity = identities.of(&item);
        let (key, value) =
            identity.key.map_or((identity.content, KEYLESS), |key| (!key, identity.content | 1));
        packed.clear();
        pack(&item, &mut packed);
        rows.push(Row { key, tag, value, item: &packed })
    }
}
