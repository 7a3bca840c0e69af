//! The Postgres feed, on a real server.

use typed_spider::jiff::civil::{Date, date};
use typed_spider::prelude::*;

use crate::feed_safety::{Gated, crawl};
use crate::feeds::{FloatPrice, WholePrice, tins, write};
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres"]
async fn columns_have_their_types_over_tls_and_a_table_in_use_is_refused() {
    let postgres = Postgres::start();
    let (url, certificate) = (postgres.url("verify-full"), postgres.folder.path().join("cert.pem"));
    let secure = |settings: Settings| settings.feed(&url).ca_cert(&certificate);
    let untrusted = write(tins(), |settings| settings.feed(&url)).await.unwrap_err().to_string();
    assert!(untrusted.contains("--ca-cert") && !untrusted.contains(PASSWORD), "{untrusted}");

    write(tins(), secure).await.unwrap();
    let times = "1969-12-31|23:05:00|1969-12-31 23:05:00|1970-01-02 00:00:00+00";
    let rows = format!(
        "=1+1, \"茶\"\n|t|0.1|-3|18446744073709551615|{times}|[\"a\"]\n007|f||0|7|{times}|\n"
    );
    assert_eq!(postgres.query("SELECT * FROM tea_tin"), rows);
    let types = "SELECT string_agg(udt_name, ' ' ORDER BY ordinal_position) FROM information_schema.columns WHERE table_name = 'tea_tin'";
    assert_eq!(
        postgres.query(types),
        "text bool float8 int8 numeric date time timestamp timestamptz jsonb\n"
    );

    assert!(write(tins(), secure).await.unwrap_err().to_string().contains("already exists"));
    write(tins(), |settings| secure(settings).append(true)).await.unwrap();
    assert_eq!(postgres.query("SELECT count(*) FROM tea_tin"), "4\n");
    postgres.query("ALTER TABLE tea_tin ALTER price TYPE text");
    let other = write(tins(), |settings| secure(settings).append(true)).await.unwrap_err();
    assert!(other.is_usage() && other.to_string().contains("its column `price` is text"));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn no_scraped_value_stops_the_feed() {
    #[derive(Item, serde::Serialize)]
    struct Select {
        text: &'static str,
        list: [&'static str; 2],
        day: Date,
        raw: Box<serde_json::value::RawValue>,
    }

    let postgres = Postgres::start();
    let items = [0, -43, -9999].map(|year| Select {
        text: "a\0'); DROP TABLE x; --",
        list: ["\0", r"\u0000"],
        day: date(year, 3, 15),
        raw: serde_json::from_str(r#"["\ud83c\udf75 \uD83D"]"#).unwrap(),
    });
    write(items.into(), |settings| settings.feed(postgres.url("disable"))).await.unwrap();
    assert_eq!(
        postgres.query("SELECT DISTINCT text, list->>0, list->>1, raw->>0 FROM \"select\""),
        "a\u{fffd}'); DROP TABLE x; --|\u{fffd}|\\u0000|🍵 \u{fffd}\n"
    );
    assert_eq!(
        postgres.query("SELECT day FROM \"select\""),
        "0001-03-15 BC\n0044-03-15 BC\n-infinity\n"
    );
}

#[test]
#[ignore = "needs Postgres"]
fn a_bad_server_is_found_before_any_request_and_kills_repeat_nothing() {
    let (postgres, site, folder) =
        (Postgres::start(), Site::tree(400, 10), tempfile::tempdir().unwrap());
    let crawl = |feed: &str| {
        example(
            "site",
            folder.path(),
            &format!("{} --delay 0 --job job {feed}", site.url("/item/1")),
        )
    };
    let url = postgres.url("disable");
    for (feed, message) in [
        (url.replace(PASSWORD, "hunter22"), "password authentication failed"),
        (format!("postgres://ann:{PASSWORD}@127.0.0.1:{}", free_port()), "refused"),
        (format!("postgres://ann:1/{PASSWORD}@127.0.0.1:{}", free_port()), "refused"),
    ] {
        assert!(!run(&mut crawl(&format!("-o {feed}"))).expect(1, message).err.contains(PASSWORD));
    }
    assert_eq!(site.requests(), 0);
    postgres.query("CREATE TABLE entry AS SELECT 1 AS old");
    assert!(crate::jobs::kill_until_done(&mut crawl(&format!("-O {url}")), 5, 700) > 0);
    assert_eq!(sorted(postgres.query("SELECT title FROM entry").lines()), sorted(1..=400));
}

fn titles(postgres: &Postgres, table: &str) -> Vec<String> {
    sorted(postgres.query(&format!("SELECT title FROM {table}")).lines())
}

#[test]
#[ignore = "needs Postgres"]
fn rows_are_replaced_at_once_and_the_table_keeps_what_was_built_on_it() {
    let postgres = Postgres::start();
    let folder = tempfile::tempdir().unwrap();
    let words = format!("-O {} --retries 0", postgres.url("disable"));
    let replace = |site: &Site, more: &str| {
        run(crawl(site, folder.path(), &format!("{words} {more}")).env("TMPDIR", folder.path()))
    };
    replace(&Site::tree(20, 0), "").expect(0, "");
    postgres.query(
        "CREATE INDEX by_title ON entry (title); CREATE VIEW shown AS SELECT title FROM entry; \
         CREATE ROLE bob; GRANT SELECT ON entry TO bob; ALTER TABLE entry ADD id serial, ADD own text",
    );
    replace(&Site::bare("127.0.0.1", |_| status(503)), "").expect(1, "was not replaced");
    let partly = Site::new(|asked| match &*asked.path {
        "/item/1" => html("<h1>new</h1><a href=2>a</a>"),
        _ => status(404),
    });
    let message = replace(&partly, "--strict").expect(1, "the new items are in ").err;
    let spool = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(message.contains(spool.to_str().unwrap()), "{message}");
    assert_eq!(column(&std::fs::read_to_string(spool).unwrap(), "title"), ["new"]);

    let gated = Gated::new();
    let child = gated.start(folder.path(), &words);
    postgres.restart();
    assert_eq!(titles(&postgres, "shown"), sorted(1..=20));
    gated.open();
    finish(child).expect(0, "");
    assert_eq!(titles(&postgres, "shown"), sorted(1..=9));
    let kept = "SELECT to_regclass('by_title'), has_table_privilege('bob', 'entry', 'SELECT'), count(id), count(own) FROM entry";
    assert_eq!(postgres.query(kept), "by_title|t|9|0\n");
    assert_eq!(postgres.query("SELECT count(*) FROM _typed_spider_positions"), "0\n");

    postgres
        .query("ALTER TABLE entry ALTER url TYPE int USING NULL; CREATE VIEW needy AS SELECT url FROM entry");
    replace(&partly, "").expect(2, "its columns cannot be changed");
    assert_eq!(titles(&postgres, "shown"), sorted(1..=9));
}

#[test]
#[cfg(feature = "redis")]
#[ignore = "needs redis-server and Postgres"]
fn workers_replace_the_rows_once_between_them() {
    let postgres = Postgres::start();
    let redis = Redis::start("");
    let site = Site::tree(300, 10);
    postgres.query("CREATE TABLE entry AS SELECT 'old' AS url, 'old' AS title");
    let words = format!("-O {} --job {}", postgres.url("disable"), redis.url());
    let workers = [(); 3].map(|()| start(&mut crawl(&site, redis.folder.path(), &words)));
    workers.into_iter().for_each(|worker| _ = finish(worker).expect(0, ""));
    assert_eq!(titles(&postgres, "entry"), sorted(1..=300));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_column_that_would_round_a_value_is_refused() {
    let postgres = Postgres::start();
    let append = |settings: Settings| settings.feed(postgres.url("disable")).append(true);
    write(vec![WholePrice { price: 4 }], append).await.unwrap();
    for sql_type in ["bigint", "numeric(9,0)", "real"] {
        postgres.query(&format!("ALTER TABLE priced ALTER price TYPE {sql_type}"));
        let error = write(vec![FloatPrice { price: 4.5 }], append).await.unwrap_err().to_string();
        assert!(error.contains(&format!("`price` is {sql_type}")), "{error}");
    }
    postgres.query("ALTER TABLE priced ALTER price TYPE float8");
    write(vec![FloatPrice { price: 4.5 }], append).await.unwrap();
    assert_eq!(postgres.query("SELECT price FROM priced ORDER BY 1"), "4\n4.5\n");

    postgres.query("CREATE TABLE entry AS SELECT 'old' AS url, 7 AS title");
    let words = format!("-O {}", postgres.url("disable"));
    run(&mut crawl(&Site::new(|_| titled("007")), postgres.folder.path(), &words)).expect(0, "");
    assert_eq!(titles(&postgres, "entry"), ["007"]);
}

#[test]
#[ignore = "needs Postgres"]
fn rights_on_the_tables_are_enough() {
    let postgres = Postgres::start();
    let folder = tempfile::tempdir().unwrap();
    let site = Site::tree(3, 0);
    let url = postgres.url("disable").replace("ann", "bob");
    let write = |flags: &str| run(&mut crawl(&site, folder.path(), &format!("-o {url} {flags}")));
    postgres.query(&format!(
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC; REVOKE TEMP ON DATABASE postgres FROM PUBLIC; \
         CREATE ROLE bob LOGIN PASSWORD '{PASSWORD}'; CREATE TABLE entry (url text, title text); \
         GRANT INSERT ON entry TO bob"
    ));
    write("--append").expect(0, "");
    postgres.query("GRANT SELECT ON entry TO bob");
    let requests = site.requests();
    write("-O").expect(1, "permission denied");
    assert_eq!(site.requests(), requests);
    postgres.query("GRANT DELETE ON entry TO bob");
    write("-O").expect(0, "");

    let advice = write("-O --job job").expect(2, "_typed_spider_positions").err;
    postgres.query(advice.split('`').nth(1).unwrap());
    write("-O").expect(0, "");
    postgres.query("GRANT SELECT, INSERT, UPDATE, DELETE ON _typed_spider_positions TO bob");
    write("-O --job job").expect(0, "");
    assert_eq!(titles(&postgres, "entry"), sorted(1..=3));
}

#[test]
#[ignore = "needs Postgres and pgbouncer"]
fn nothing_stays_on_a_connection_that_a_pooler_shares() {
    let postgres = Postgres::start();
    let folder = tempfile::tempdir().unwrap();
    let (_pooler, url) = postgres.pooler();
    let leftovers = "SELECT current_setting('idle_in_transaction_session_timeout'), \
        current_setting('client_min_messages'), (SELECT count(*) FROM pg_prepared_statements), \
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')";
    let site = Site::tree(200, 5);
    let crawls = ["a", "b", "c"].map(|job| {
        start(&mut crawl(&site, folder.path(), &format!("-o {url} --append --job {job}")))
    });
    crawls.into_iter().for_each(|child| _ = finish(child).expect(0, ""));
    assert_eq!(postgres.query("SELECT count(*), count(DISTINCT title) FROM entry"), "600|200\n");
    run(&mut crawl(&site, folder.path(), &format!("-O {url}"))).expect(0, "");
    assert_eq!(titles(&postgres, "entry"), sorted(1..=200));
    assert_eq!(psql(&url, leftovers), "0|notice|0|0\n");
}
