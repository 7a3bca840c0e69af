//! Prices, decimals, durations, maps and loose JSON, as each feed holds them.

use std::collections::BTreeMap;
use std::fs;

use serde::Serialize;
use serde_json::{Value, json};
use typed_spider::jiff::{SignedDuration, Span};
use typed_spider::prelude::*;

use crate::feeds::write;
use crate::support::*;
use crate::tables::Database;

#[derive(Item, Serialize)]
pub struct Offer {
    price: Option<Price>,
    weight: Decimal,
    brew: SignedDuration,
    keeps: Span,
    rest: std::time::Duration,
    specs: BTreeMap<&'static str, u8>,
    extra: Value,
}

/// A double holds neither end of this.
const LONG: &str = "12345678901.123456789012345678";

fn price(amount: &str, currency: Option<&str>) -> Price {
    Price { amount: amount.parse().unwrap(), currency: currency.map(Into::into) }
}

pub fn offers() -> Vec<Offer> {
    let offer = |price, weight: &str, brew: &str, extra| Offer {
        price,
        weight: weight.parse().unwrap(),
        brew: brew.parse().unwrap(),
        keeps: "P1Y2W".parse().unwrap(),
        rest: std::time::Duration::from_secs(90),
        specs: [("size", 2)].into(),
        extra,
    };
    vec![
        offer(Some(price("10.50", Some("EUR"))), LONG, "PT1H30M", json!({"a": [1]})),
        offer(Some(price("-9", Some("=$"))), "0.1", "-PT1M1.5S", json!("=1")),
        offer(None, "0", "PT0S", Value::Null),
    ]
}

#[tokio::test]
async fn csv_has_each_digit_and_a_column_for_the_currency() {
    let folder = tempfile::tempdir().unwrap();
    let [csv, lines] = ["a.csv", "a.jsonl"].map(|name| folder.path().join(name));
    write(offers(), |settings| settings.feed(&csv).feed(&lines)).await.unwrap();
    let same = r#"P1Y2W,PT1M30S,"{""size"":2}""#;
    assert_eq!(
        fs::read_to_string(csv).unwrap().lines().collect::<Vec<_>>(),
        [
            "\u{feff}price,price_currency,weight,brew,keeps,rest,specs,extra".into(),
            format!(r#"10.50,EUR,{LONG},PT1H30M,{same},"{{""a"":[1]}}""#),
            format!(r#"-9,'=$,0.1,'-PT1M1.5S,{same},"""=1""""#),
            format!(",,0,PT0S,{same},"),
        ]
    );
    let first = format!(r#"{{"price":{{"amount":"10.50","currency":"EUR"}},"weight":"{LONG}","#);
    assert!(fs::read_to_string(lines).unwrap().starts_with(&first));
}

#[tokio::test]
async fn sqlite_compares_decimals_as_numbers_and_rounds_none() {
    let db = Database::sqlite();
    write(offers(), |settings| settings.feed(db.feed())).await.unwrap();
    assert_eq!(
        db.rows("price price_currency weight brew specs->>'size' extra", "offer"),
        [
            "-9|=$|0.1|-PT1M1.5S|2|\"=1\"".into(),
            format!("10.5|EUR|{LONG}|PT1H30M|2|{{\"a\":[1]}}"),
            "||0|PT0S|2|".into(),
        ]
    );
    assert_eq!(db.rows("price", "offer WHERE price > 9"), ["10.5"]);
}

#[derive(Item, Serialize)]
struct Amount {
    value: Decimal,
}

#[tokio::test]
async fn any_decimal_comes_back_from_any_column_of_sqlite() {
    let mut seed = 7u128;
    let numbers: Vec<_> = (0..96 * 29)
        .map(|step| {
            seed = seed.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
            Decimal::from_i128_with_scale(seed.cast_signed() >> (32 + step % 96), step / 96)
        })
        .collect();
    for sql_type in ["NUMERIC", "REAL", "INTEGER", "TEXT", ""] {
        let db = Database::sqlite();
        db.change(&format!("CREATE TABLE amount (value {sql_type})"));
        let items = numbers.iter().map(|&value| Amount { value }).collect();
        write(items, |settings| settings.feed(db.feed()).append(true)).await.unwrap();
        let read = |text: &String| Decimal::from_str_exact(text).unwrap();
        let connection = rusqlite::Connection::open(db.feed()).unwrap();
        let sql = "SELECT value, typeof(value) = 'real', CAST(value AS TEXT) FROM amount";
        let mut select = connection.prepare(sql).unwrap();
        // SQLite prints a double with up to 17 digits, and Rust with the fewest that identify it.
        let text = |row: &rusqlite::Row| {
            if row.get(1)? { row.get(0).map(|real: f64| real.to_string()) } else { row.get(2) }
        };
        let texts: Vec<_> = select.query_map([], text).unwrap().map(Result::unwrap).collect();
        let differing = texts.iter().zip(&numbers).find(|&(text, number)| read(text) != *number);
        assert_eq!((texts.len(), differing), (numbers.len(), None), "{sql_type}");
    }
}

#[tokio::test]
async fn a_job_whose_number_became_a_price_keeps_its_old_items() {
    #[derive(Item, Serialize)]
    struct Priced {
        price: Price,
    }
    use crate::feeds::{FloatPrice, Giver};
    let db = Database::sqlite();
    let csv = db.folder.path().join("a.csv");
    let site = Site::new(|_| html(""));
    let settings = from(site.url("/")).start_urls([site.url("/1"), site.url("/2")]);
    let settings = settings.feed(db.feed()).job(db.folder.path().join("job")).max_pages(1);
    let old = vec![FloatPrice { price: 4.5 }, FloatPrice { price: 1e-7 }];
    try_collect(Giver(settings.clone(), old.into())).await.1.unwrap();
    let new = vec![Priced { price: price("6.25", Some("USD")) }];
    try_collect(Giver(settings.feed(&csv), new.into())).await.1.unwrap();
    assert_eq!(db.rows("price price_currency", "priced WHERE price > 1"), ["4.5|", "6.25|USD"]);
    assert!(fs::read_to_string(csv).unwrap().ends_with("\n4.5,\r\n0.0000001,\r\n6.25,USD\r\n"));
}

#[tokio::test]
async fn a_field_with_the_name_of_a_currencys_column_is_refused() {
    #[derive(Item, Serialize)]
    struct Twice {
        price: Price,
        price_currency: String,
    }
    let db = Database::sqlite();
    let error = write(Vec::<Twice>::new(), |s| s.feed(db.feed())).await.unwrap_err();
    assert!(error.is_usage() && error.to_string().contains("rename the field"), "{error}");
}

#[cfg(any(feature = "parquet", feature = "postgres"))]
#[derive(Item, Serialize)]
#[serde(rename = "Amount")]
struct LooseAmount {
    value: Value,
}

#[tokio::test]
#[cfg(feature = "postgres")]
#[ignore = "needs Postgres"]
async fn postgres_has_numerics_and_intervals() {
    let db = Database::postgres();
    let mut items = offers();
    items.push(Offer { brew: SignedDuration::MAX, ..offers().remove(0) });
    let summary = write(items, |settings| settings.feed(db.feed())).await.unwrap();
    assert_eq!(causes(&summary), [("item cannot be written", 1)]);
    let same = "1 year 14 days|00:01:30|2";
    assert_eq!(
        db.rows("price price_currency weight brew keeps rest specs->>'size' extra", "offer"),
        [
            format!("-9|=$|0.1|-00:01:01.5|{same}|\"=1\""),
            format!("10.50|EUR|{LONG}|01:30:00|{same}|{{\"a\": [1]}}"),
            format!("||0|00:00:00|{same}|"),
        ]
    );

    let append = |settings: Settings| settings.feed(db.feed()).append(true);
    write(offers(), append).await.unwrap();
    db.change("ALTER TABLE offer ALTER price TYPE numeric(9, 2)");
    let error = write(offers(), append).await.unwrap_err();
    assert!(error.is_usage() && error.to_string().contains("`price` is numeric(9,2)"), "{error}");

    // The first release gave a decimal such a column.
    write(vec![LooseAmount { value: "1.5".into() }], append).await.unwrap();
    write(vec![Amount { value: Decimal::TWO }], append).await.unwrap();
    assert_eq!(db.rows("value", "amount"), ["\"1.5\"", "\"2\""]);
}

#[tokio::test]
#[cfg(feature = "parquet")]
async fn parquet_has_decimals_and_one_that_it_would_round_fails_alone() {
    use crate::feeds::parquet_cells;
    let folder = tempfile::tempdir().unwrap();
    let feed = folder.path().join("a.parquet");
    let mut items = offers();
    for weight in ["0.0000000000000000001", "100000000000000000000"] {
        items.push(Offer { weight: weight.parse().unwrap(), ..offers().remove(0) });
    }
    let summary = write(items, |settings| settings.feed(&feed)).await.unwrap();
    assert_eq!(causes(&summary), [("item cannot be written", 2)]);
    assert!(summary.to_string().contains("Offer.weight is 0.0000000000000000001"), "{summary}");
    write(offers(), |settings| settings.feed(&feed).append(true)).await.unwrap();
    let cells = parquet_cells(&feed);
    let rows: Vec<_> = cells.chunks(8).map(|row| row.join("|")).collect();
    let same = r#"P1Y2W|PT1M30S|{"size":2}"#;
    assert_eq!(rows[0], format!(r#"10.500000000000000000|EUR|{LONG}|PT1H30M|{same}|{{"a":[1]}}"#));
    assert!(rows[1].starts_with("-9.000000000000000000|=$|") && rows[2].starts_with("null|null|"));
    assert_eq!(rows[..3], rows[3..]);

    // The first release gave a decimal such a column.
    let old = folder.path().join("old.parquet");
    let append = |settings: Settings| settings.feed(&old).append(true);
    write(vec![LooseAmount { value: "1.5".into() }], append).await.unwrap();
    write(vec![Amount { value: Decimal::TWO }], append).await.unwrap();
    assert_eq!(parquet_cells(&old), ["\"1.5\"", "\"2\""]);
}

#[cfg(any(feature = "parquet", feature = "postgres"))]
mod of_pairs {
    use super::*;

    #[derive(Item, Serialize)]
    struct Sheet {
        #[css("table", pairs)]
        specs: BTreeMap<String, String>,
        #[css("table", pairs)]
        in_order: Vec<(String, String)>,
        #[css("table", pairs, re = r"\d+")]
        numbers: BTreeMap<String, Vec<u32>>,
        #[css("dl", pairs)]
        terms: Option<BTreeMap<String, String>>,
    }

    fn sheets() -> Vec<Sheet> {
        let html = r#"<table><tr><th>Weight:<td>50 g<tr><th>Name "茶"<td>a\b</table>"#;
        vec![Sheet::extract(&page(html)).unwrap()]
    }

    #[track_caller]
    fn assert_whole(cells: &[impl AsRef<str>]) {
        let values = cells.iter().map(|cell| serde_json::from_str::<Value>(cell.as_ref()).unwrap());
        let expected = json!([
            {"Weight": "50 g", "Name \"茶\"": "a\\b"},
            [["Weight", "50 g"], ["Name \"茶\"", "a\\b"]],
            {"Weight": [50], "Name \"茶\"": []},
        ]);
        assert_eq!(values.collect::<Value>(), expected);
    }

    #[tokio::test]
    #[cfg(feature = "parquet")]
    async fn parquet_has_them_as_json() {
        let folder = tempfile::tempdir().unwrap();
        let feed = folder.path().join("a.parquet");
        write(sheets(), |settings| settings.feed(&feed)).await.unwrap();
        let cells = crate::feeds::parquet_cells(&feed);
        assert_whole(&cells[..3]);
        assert_eq!(cells[3..], ["null"]);
    }

    #[tokio::test]
    #[cfg(feature = "postgres")]
    #[ignore = "needs Postgres"]
    async fn postgres_has_them_as_jsonb() {
        let db = Database::postgres();
        write(sheets(), |settings| settings.feed(db.feed())).await.unwrap();
        let rows = db.rows("specs in_order numbers", "sheet WHERE terms IS NULL");
        assert_whole(&rows[0].split('|').collect::<Vec<_>>());
        assert_eq!(db.rows("specs->>'Weight' pg_typeof(in_order)", "sheet"), ["50 g|jsonb"]);
    }
}
