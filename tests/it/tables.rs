//! `--upsert`, `?table=` and columns that come and go, alike in SQLite and Postgres.

use std::path::PathBuf;

use serde::Serialize;
use tempfile::TempDir;
use typed_spider::CrawlError;
use typed_spider::prelude::*;

use crate::feeds::{Giver, write};
use crate::support::*;

#[derive(Item, Serialize)]
struct Tea {
    #[item(key)]
    sku: &'static str,
    price: i32,
}

#[derive(Item, Serialize)]
#[serde(rename = "Tea")]
struct StockedTea {
    #[item(key)]
    sku: &'static str,
    price: i32,
    stock: i32,
}

#[derive(Item, Serialize)]
#[serde(rename = "Tea")]
struct SizedTea {
    #[item(key)]
    sku: &'static str,
    #[item(key)]
    price: i32,
}

#[derive(Item, Serialize)]
struct Maker {
    #[item(key)]
    name: &'static str,
}

#[derive(Item, Serialize)]
enum Good {
    Tea(Tea),
    Maker(Maker),
}

fn teas(rows: &[(&'static str, i32)]) -> Vec<Tea> {
    rows.iter().map(|&(sku, price)| Tea { sku, price }).collect()
}

pub struct Database {
    pub folder: TempDir,
    postgres: Option<Postgres>,
}

impl Database {
    pub fn sqlite() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), postgres: None }
    }

    #[cfg(feature = "postgres")]
    pub fn postgres() -> Self {
        Self { postgres: Some(Postgres::start()), ..Self::sqlite() }
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("a.db")
    }

    pub fn feed(&self) -> String {
        let url = self.postgres.as_ref().map(|postgres| postgres.url("disable"));
        url.unwrap_or_else(|| self.file().display().to_string())
    }

    fn table(&self, name: &str) -> String {
        format!("{}{}table={name}", self.feed(), if self.postgres.is_some() { '&' } else { '?' })
    }

    pub fn change(&self, sql: &str) {
        match &self.postgres {
            Some(postgres) => _ = postgres.query(sql),
            None => rusqlite::Connection::open(self.file()).unwrap().execute_batch(sql).unwrap(),
        }
    }

    /// Sorted, each as its columns with `|` between.
    pub fn rows(&self, columns: &str, table: &str) -> Vec<String> {
        let texts = columns.split(' ').map(|name| format!("coalesce(CAST({name} AS TEXT), '')"));
        let sql = format!("SELECT {} FROM {table}", texts.collect::<Vec<_>>().join(" || '|' || "));
        match &self.postgres {
            Some(postgres) => sorted(postgres.query(&sql).lines()),
            None => sorted(crate::feeds::rows(&self.file(), &sql)),
        }
    }

    async fn upsert(&self, items: Vec<impl Item + Serialize + Send + 'static>) -> Written {
        write(items, |settings| settings.feed(self.feed()).upsert(true)).await
    }

    async fn append(&self, items: Vec<impl Item + Serialize + Send + 'static>) -> Written {
        write(items, |settings| settings.feed(self.feed()).append(true)).await
    }
}

type Written = Result<typed_spider::Summary, CrawlError>;

#[track_caller]
fn assert_refused(result: Written, part: &str) {
    let error = result.unwrap_err();
    assert!(error.is_usage() && error.to_string().contains(part), "{error}");
}

/// Makes a test of each function for each database.
macro_rules! in_both {
    ($($test:ident,)*) => {$(
        mod $test {
            #[tokio::test]
            async fn sqlite() {
                super::$test(super::Database::sqlite()).await;
            }

            #[tokio::test]
            #[cfg(feature = "postgres")]
            #[ignore = "needs Postgres"]
            async fn postgres() {
                super::$test(super::Database::postgres()).await;
            }
        }
    )*};
}

in_both! {
    upsert_keeps_one_row_a_key_and_the_users_own_columns,
    upsert_refuses_repeats_and_loses_nothing,
    upsert_follows_a_key_that_changes,
    a_run_that_fails_updates_no_row,
    a_table_gains_a_column_and_keeps_those_that_the_item_lacks,
    spiders_share_a_database_by_naming_their_tables,
    thirty_spiders_write_at_once,
}

async fn upsert_keeps_one_row_a_key_and_the_users_own_columns(db: Database) {
    db.upsert(teas(&[("a", 1), ("b", 2), ("a", 3)])).await.unwrap();
    assert_eq!(db.rows("sku price", "tea"), ["a|3", "b|2"]);
    db.change("ALTER TABLE tea ADD note text; UPDATE tea SET note = 'mine'");
    db.upsert(teas(&[("b", 4), ("c", 5)])).await.unwrap();
    assert_eq!(db.rows("sku price note", "tea"), ["a|3|mine", "b|4|mine", "c|5|"]);
    db.upsert(vec![StockedTea { sku: "a", price: 6, stock: 7 }]).await.unwrap();
    assert_eq!(db.rows("sku price stock note", "tea"), ["a|6|7|mine", "b|4||mine", "c|5||"]);

    assert_refused(db.append(teas(&[("a", 1)])).await, "pass --upsert");
    write(teas(&[("a", 1), ("a", 2)]), |s| s.feed(db.feed()).overwrite(true)).await.unwrap();
    assert_eq!(db.rows("sku price note", "tea"), ["a|1|", "a|2|"]);
}

async fn upsert_refuses_repeats_and_loses_nothing(db: Database) {
    db.append(teas(&[("a", 1), ("b", 2), ("b", 3)])).await.unwrap();
    assert_refused(db.upsert(teas(&[("a", 4)])).await, "several with sku = \"b\"");
    assert_eq!(db.rows("sku price", "tea"), ["a|1", "b|2", "b|3"]);
    db.change("DELETE FROM tea WHERE price = 2; CREATE UNIQUE INDEX own ON tea (sku)");
    db.upsert(teas(&[("a", 4)])).await.unwrap();
    assert_eq!(db.rows("sku price", "tea"), ["a|4", "b|3"]);
    // The user's index has served, so we have made none that would forbid this.
    db.append(teas(&[("c", 5)])).await.unwrap();

    db.change("ALTER TABLE tea RENAME sku TO code");
    assert_refused(db.upsert(teas(&[("a", 4)])).await, "its rows lack the key `sku`");
}

async fn upsert_follows_a_key_that_changes(db: Database) {
    db.upsert(teas(&[("a", 1)])).await.unwrap();
    db.upsert([1, 2, 2].map(|price| SizedTea { sku: "a", price }).into()).await.unwrap();
    assert_eq!(db.rows("sku price", "tea"), ["a|1", "a|2"]);
}

async fn a_run_that_fails_updates_no_row(db: Database) {
    db.upsert(teas(&[("a", 1)])).await.unwrap();
    let site = Site::new(|asked| if asked.path == "/" { html("") } else { status(404) });
    let settings = from(site.url("/")).start_urls([site.url("/"), site.url("/gone")]);
    let settings = settings.job(db.folder.path().join("job")).strict(true);
    let spider = Giver(settings.feed(db.feed()).upsert(true), teas(&[("a", 2)]).into());
    assert!(try_collect(spider).await.1.is_err());
    assert_eq!(db.rows("sku price", "tea"), ["a|1"]);
}

async fn a_table_gains_a_column_and_keeps_those_that_the_item_lacks(db: Database) {
    let site = Site::new(|_| html(""));
    let settings = from(site.url("/")).start_urls([site.url("/1"), site.url("/2")]);
    let settings = settings.feed(db.feed()).job(db.folder.path().join("job"));
    let first = Giver(settings.clone().max_pages(1), teas(&[("a", 1)]).into());
    try_collect(first).await.1.unwrap();
    db.change("ALTER TABLE tea ADD note text; UPDATE tea SET note = 'mine'");
    let resumed = Giver(settings, vec![StockedTea { sku: "b", price: 2, stock: 3 }].into());
    try_collect(resumed).await.1.unwrap();
    db.append(teas(&[("c", 4)])).await.unwrap();
    assert_eq!(db.rows("sku price stock note", "tea"), ["a|1||mine", "b|2|3|", "c|4||"]);

    db.change("CREATE TABLE maker (name text, rank integer NOT NULL)");
    assert_refused(db.append(vec![Maker { name: "m" }]).await, "`rank` needs a value");
}

async fn spiders_share_a_database_by_naming_their_tables(db: Database) {
    let odd = "../a%22;%20DROP%20TABLE%20one;%20--";
    for (table, price) in [("one", 1), ("excluded", 2), (odd, 3)] {
        for _ in 0..2 {
            let feed = db.table(table);
            write(teas(&[("a", price)]), |s| s.feed(feed).upsert(true)).await.unwrap();
        }
    }
    write(teas(&[("b", 4)]), |settings| settings.feed(db.table("Two"))).await.unwrap();
    assert_refused(write(teas(&[]), |s| s.feed(db.table("Two"))).await, "already exists");
    write(teas(&[("c", 5)]), |s| s.feed(db.table("Two")).overwrite(true)).await.unwrap();
    let tables = ["one", "excluded", r#""../a""; DROP TABLE one; --""#, "\"Two\""];
    assert_eq!(
        tables.map(|table| db.rows("sku price", table)).concat(),
        ["a|1", "a|2", "a|3", "c|5"]
    );

    let goods = vec![Good::Tea(Tea { sku: "d", price: 6 }), Good::Maker(Maker { name: "m" })];
    write(goods, |settings| settings.feed(db.table("shop")).upsert(true)).await.unwrap();
    assert_eq!([db.rows("sku", "shop_tea"), db.rows("name", "shop_maker")], [["d"], ["m"]]);
}

async fn thirty_spiders_write_at_once(db: Database) {
    for day in 0..2 {
        let runs = (0..30).map(|spider| {
            let feed = db.table(&format!("shop{spider}"));
            let job = db.folder.path().join(format!("job{spider}-{day}"));
            write(teas(&[(["a", "b"][day], spider)]), move |settings| match spider % 3 {
                0 => settings.feed(feed).upsert(true).job(job),
                1 => settings.feed(feed).append(true),
                _ => settings.feed(feed).overwrite(true),
            })
        });
        futures_util::future::try_join_all(runs).await.unwrap();
    }
    for spider in 0..30 {
        let kept = ["a", "b"].into_iter().skip(usize::from(spider % 3 == 2));
        let expected = sorted(kept.map(|sku| format!("{sku}|{spider}")));
        assert_eq!(db.rows("sku price", &format!("shop{spider}")), expected);
    }
}

#[tokio::test]
async fn a_tables_name_leads_to_no_other_folder() {
    let db = Database::sqlite();
    let feed = db.table("x/../../y");
    write(teas(&[("a", 1)]), |settings| settings.feed(&feed)).await.unwrap();
    let site = Site::new(|asked| if asked.path == "/" { html("") } else { status(404) });
    let settings = from(site.url("/")).start_urls([site.url("/"), site.url("/gone")]);
    let settings = settings.feed(&feed).overwrite(true).strict(true);
    assert!(try_collect(Giver(settings, teas(&[("b", 2)]).into())).await.1.is_err());
    let names = db.folder.path().read_dir().unwrap().flatten().map(|file| file.file_name());
    let names = sorted(names.map(|name| name.into_string().unwrap()));
    assert_eq!(names, ["a.db", "a.db.x%2F%2E%2E%2F%2E%2E%2Fy.jsonl.new"]);
}

#[tokio::test]
async fn misuse_is_refused_before_any_request() {
    let db = Database::sqlite();
    let at = |name: &str| db.folder.path().join(name);
    assert_refused(db.upsert(vec![crate::rules::note("a")]).await, "`#[item(key)]`");
    assert_refused(write(teas(&[]), |s| s.upsert(true)).await, "needs a database");
    let both = write(teas(&[]), |s| s.feed(db.feed()).upsert(true).append(true)).await;
    assert_refused(both, "cannot be used with --append");
    for (feed, reason) in [
        ("a.csv", "not a database"),
        ("a.jsonl", "not a database"),
        ("a.csv?table=a", "only a .db or postgres:// feed"),
        ("a.db?table=", "1 to 63 bytes"),
        ("a.db?table=a%00", "control character"),
        ("a.db?table=a&table=b", "is not known"),
        ("a.db?table=SQLite_master", "reserved"),
        ("a.db?table=_typed_spider_positions", "reserved"),
    ] {
        assert_refused(write(teas(&[]), |s| s.feed(at(feed)).upsert(true)).await, reason);
    }
    assert_eq!(db.folder.path().read_dir().unwrap().count(), 0);
}
