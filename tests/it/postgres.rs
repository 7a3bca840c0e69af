//! The Postgres feed, on a real server.

use typed_spider::jiff::civil::{Date, date};
use typed_spider::prelude::*;

use crate::feeds::{tins, write};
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
    postgres.query("ALTER TABLE tea_tin DROP price");
    let other = write(tins(), |settings| secure(settings).append(true)).await.unwrap_err();
    assert!(other.is_usage() && other.to_string().contains("it has the columns"));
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
