//! The unique index by which `--upsert` keeps one row for each key.

use xxhash_rust::xxh3::xxh3_64;

use super::error::{FeedError, Result};
use super::layout::Layout;
use super::sql::{self, Database, UniqueIndex};
use crate::crawl::base::unique_id;
use crate::extract::quoted;

/// Starts the name of an index that we made.
const PREFIX: &str = "_typed_spider_key_";

/// Gives the table an index on its key, unless the user has. Ours on an earlier key goes.
pub(super) fn ensure(db: &mut impl Database, layout: &Layout) -> Result {
    let is_on_key = |index: &UniqueIndex| {
        index.columns.len() == layout.keys.len()
            && index.columns.iter().all(|column| layout.keys.contains(&&**column))
    };
    let (fitting, others): (Vec<_>, _) =
        db.unique_indexes(&layout.name)?.into_iter().partition(is_on_key);
    drop_ours(db, &others)?;
    if !fitting.is_empty() {
        return Ok(());
    }
    check_no_repeats(db, layout)?;
    // A table that the user has renamed keeps its index, so the name cannot come from the table's.
    let name = format!("{PREFIX}{:016x}", xxh3_64(unique_id().as_bytes()));
    let table = sql::quoted(&layout.name);
    let keys = sql::list(layout.keys.iter().copied());
    match db.run(&format!("CREATE UNIQUE INDEX {name} ON {table} ({keys})"), &[]) {
        Err(FeedError::Failed(reason)) => Err(FeedError::Refused(format!(
            "--upsert needs a unique index on its key, and cannot make one ({reason}); \
             have its owner run `CREATE UNIQUE INDEX ON {table} ({keys})`"
        ))),
        made => made.map(drop),
    }
}

/// For a table whose rows are replaced by a crawl's, among which a key may repeat.
pub(super) fn remove(db: &mut impl Database, table: &str) -> Result {
    let indexes = db.unique_indexes(table)?;
    drop_ours(db, &indexes)
}

/// Without `--upsert`, the first item that the table already has would fail the crawl.
pub(super) fn refuse_if_present(db: &mut impl Database, table: &str) -> Result {
    if db.unique_indexes(table)?.iter().any(is_ours) {
        let reason = "it keeps one row for each key; pass --upsert, or -O to replace its rows";
        return Err(FeedError::Refused(reason.into()));
    }
    Ok(())
}

fn is_ours(index: &UniqueIndex) -> bool {
    index.name.starts_with(PREFIX)
}

fn drop_ours(db: &mut impl Database, indexes: &[UniqueIndex]) -> Result {
    for index in indexes.iter().filter(|index| is_ours(index)) {
        db.run(&format!("DROP INDEX {}", sql::quoted(&index.name)), &[])?;
    }
    Ok(())
}

fn check_no_repeats(db: &mut impl Database, layout: &Layout) -> Result {
    let each = |form: fn(String) -> String, separator| {
        layout.keys.iter().map(|key| form(sql::quoted(key))).collect::<Vec<_>>().join(separator)
    };
    let sql = format!(
        "SELECT {} FROM {} WHERE {} GROUP BY {} HAVING count(*) > 1 LIMIT 1",
        each(|key| format!("CAST({key} AS TEXT)"), ", "),
        sql::quoted(&layout.name),
        each(|key| format!("{key} IS NOT NULL"), " AND "),
        each(|key| key, ", "),
    );
    let Some(values) = db.run(&sql, &[])?.pop() else { return Ok(()) };
    let pairs = layout.keys.iter().zip(values);
    let pairs: Vec<_> = pairs.map(|(key, value)| format!("{key} = {}", quoted(&value))).collect();
    Err(FeedError::Refused(format!(
        "--upsert keeps one row for each key, but it has several with {}; \
         delete the rows that you do not want, or name another table with `?table=NAME`",
        pairs.join(" and ")
    )))
}
