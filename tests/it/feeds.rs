//! Feeds: their contents, and what happens to one that exists.

use std::fs;
use std::path::Path;

use serde::Serialize;
use typed_spider::jiff::Timestamp;
use typed_spider::jiff::civil::{Date, DateTime, Time, date, time};
use typed_spider::prelude::*;
use typed_spider::{CrawlError, Summary};

use crate::rules::{Note, note};
use crate::support::*;

#[derive(Clone, Item, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TeaTin {
    #[serde(rename = "a \"name\"")]
    pub name: String,
    pub in_stock: bool,
    pub price: Option<f64>,
    pub change: i32,
    pub id: u64,
    #[serde(flatten)]
    pub times: Times,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip)]
    pub _hidden: (),
}

#[derive(Clone, Item, Serialize)]
pub struct Times {
    day: Date,
    hour: Time,
    local: DateTime,
    moment: Timestamp,
}

pub fn tins() -> Vec<TeaTin> {
    let local = date(1969, 12, 31).at(23, 5, 0, 0);
    let times = Times {
        day: local.date(),
        hour: time(23, 5, 0, 0),
        local,
        moment: Timestamp::from_second(86_400).unwrap(),
    };
    let first = TeaTin {
        name: "=1+1, \"茶\"\n".into(),
        in_stock: true,
        price: Some(0.1),
        change: -3,
        id: u64::MAX,
        times,
        tags: vec!["a".into()],
        _hidden: (),
    };
    vec![
        first.clone(),
        TeaTin {
            name: "007".into(),
            in_stock: false,
            price: None,
            change: 0,
            id: 7,
            tags: Vec::new(),
            ..first
        },
    ]
}

/// Yields the given items from its start page.
pub struct Giver<T>(pub Settings, pub std::sync::Mutex<Vec<T>>);

impl<T: Item + Serialize + Send + 'static> Spider for Giver<T> {
    type Item = T;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

rules! {
    impl<T: Item + Serialize + Send + 'static> for Giver<T>;
    start => give,
}

impl<T: Item + Serialize + Send + 'static> Giver<T> {
    async fn give(&self) -> Vec<T> {
        std::mem::take(&mut self.1.lock().unwrap())
    }
}

pub async fn write<T: Item + Serialize + Send + 'static>(
    items: Vec<T>,
    change: impl FnOnce(Settings) -> Settings,
) -> Result<Summary, CrawlError> {
    let site = Site::new(|_| html(""));
    let result = try_collect(Giver(change(from(site.url("/"))), items.into())).await.1;
    assert!(site.requests() == 0 || !result.as_ref().is_err_and(CrawlError::is_usage));
    result
}

pub fn rows(database: &Path, sql: &str) -> Vec<String> {
    let connection = rusqlite::Connection::open(database).unwrap();
    connection
        .prepare(sql)
        .unwrap()
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

#[tokio::test]
async fn csv_opens_in_a_spreadsheet_and_holds_no_formula() {
    let folder = tempfile::tempdir().unwrap();
    let (guarded, plain) = (folder.path().join("new/a.csv"), folder.path().join("b.CSV"));
    write(tins(), |settings| settings.feed(&guarded)).await.unwrap();
    write(tins(), |settings| settings.feed(&plain).plain_csv(true)).await.unwrap();
    let times = "1969-12-31,23:05:00,1969-12-31T23:05:00,1970-01-02T00:00:00Z";
    let expected = format!(
        "\"a \"\"name\"\"\",inStock,price,change,id,day,hour,local,moment,tags\r\n\
         \"=1+1, \"\"茶\"\"\n\",true,0.1,-3,18446744073709551615,{times},\"[\"\"a\"\"]\"\r\n007,false,,0,7,{times},\r\n"
    );
    assert_eq!(fs::read_to_string(plain).unwrap(), expected);
    assert_eq!(
        fs::read_to_string(guarded).unwrap(),
        format!("\u{feff}{}", expected.replace("\"=", "\"'="))
    );
}

#[tokio::test]
async fn sqlite_columns_have_the_types_of_the_fields() {
    let folder = tempfile::tempdir().unwrap();
    let database = folder.path().join("a.db");
    write(tins(), |settings| settings.feed(&database)).await.unwrap();
    assert_eq!(
        rows(&database, "SELECT type FROM pragma_table_info('tea_tin') LIMIT 5"),
        ["TEXT", "INTEGER", "REAL", "INTEGER", "INTEGER"]
    );
    let sql = r#"SELECT concat_ws('|', "a ""name""", inStock, quote(price), change, id, quote(tags)) FROM tea_tin"#;
    assert_eq!(
        rows(&database, sql),
        ["=1+1, \"茶\"\n|1|0.1|-3|18446744073709551615|'[\"a\"]'", "007|0|NULL|0|7|NULL"]
    );
}

#[tokio::test]
#[cfg(feature = "parquet")]
#[ignore = "needs python3 with pyarrow"]
async fn python_reads_every_feed_back() {
    #[derive(Item, Serialize)]
    struct Bare {
        extra: serde_json::Value,
    }
    let folder = tempfile::tempdir().unwrap();
    let feeds = |settings: Settings| {
        ["jsonl", "json", "csv", "db", "parquet"]
            .iter()
            .fold(settings, |s, e| s.feed(folder.path().join("tins").with_extension(e)))
    };
    for tin in tins() {
        write(vec![tin], |settings| feeds(settings).append(true)).await.unwrap();
    }
    let offers = folder.path().join("offers.parquet");
    write(vec![Bare { extra: 7.into() }], |settings| settings.feed(&offers)).await.unwrap();
    write(crate::columns::offers(), |settings| settings.feed(&offers).append(true)).await.unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/read_back.py");
    run(std::process::Command::new("python3").arg(script).arg(folder.path())).expect(0, "");
}

#[tokio::test]
async fn each_kind_of_item_gets_its_own_table() {
    #[derive(Item, Serialize)]
    enum Mixed {
        TeaTin(TeaTin),
        Remark(Note),
    }
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    let items = || vec![Mixed::from(note("hello")), tins().remove(1).into()];
    write(items(), |settings| settings.feed(at("a.csv")).feed(at("a.db")).feed(at("a.jsonl")))
        .await
        .unwrap();
    assert_eq!(fs::read_to_string(at("a.remark.csv")).unwrap(), "\u{feff}text\r\nhello\r\n");
    assert_eq!(fs::read_to_string(at("a.tea_tin.csv")).unwrap().lines().count(), 2);
    assert_eq!(
        rows(&at("a.db"), "SELECT text FROM remark UNION ALL SELECT day FROM tea_tin"),
        ["hello", "1969-12-31"]
    );
    assert!(
        fs::read_to_string(at("a.jsonl"))
            .unwrap()
            .starts_with("{\"Remark\":{\"text\":\"hello\"}}\n{\"TeaTin\":")
    );
}

pub const EXTENSIONS: &[&str] = &[
    "jsonl",
    "json",
    "csv",
    "db",
    #[cfg(feature = "parquet")]
    "parquet",
];

#[tokio::test]
async fn a_feed_that_exists_is_left_alone_unless_it_fits_and_append_is_set() {
    for extension in EXTENSIONS {
        let folder = tempfile::tempdir().unwrap();
        let (feed, other) = (
            folder.path().join("a").with_extension(extension),
            folder.path().join("untouched.jsonl"),
        );
        write(vec![note("old")], |settings| settings.feed(&feed)).await.unwrap();
        let before = fs::read(&feed).unwrap();
        let refused = write(vec![note("new")], |settings| settings.feed(&other).feed(&feed))
            .await
            .unwrap_err();
        assert!(refused.to_string().contains("pass -O") && !other.exists(), "{refused}");

        #[derive(Item, Serialize)]
        #[serde(rename = "Note")]
        struct Changed {
            words: String,
        }
        let refused = write(Vec::<Changed>::new(), |settings| settings.feed(&feed).append(true))
            .await
            .unwrap_err();
        assert!(refused.to_string().contains("but Note has [\"words\"]"), "{refused}");
        assert_eq!(fs::read(&feed).unwrap(), before, "{extension}");
    }
}

#[derive(Item, Serialize)]
#[serde(rename = "Note")]
struct Signed {
    author: &'static str,
    text: &'static str,
}

fn signed(text: &'static str) -> Vec<Signed> {
    vec![Signed { author: "ann", text }]
}

#[tokio::test]
async fn a_csv_file_gains_a_column_whatever_a_kill_has_left() {
    let (site, folder) = (Site::new(|_| html("")), tempfile::tempdir().unwrap());
    let feed = folder.path().join("a.csv");
    fs::write(&feed, "text\r\nmine\r\n").unwrap();
    let starts = ["/1", "/2", "/3", "/4"].map(|path| site.url(path));
    let job = from(&starts[0]).start_urls(&starts).max_pages(1).job(folder.path().join("job"));
    let settings = job.clone().feed(&feed).append(true);
    try_collect(Giver(settings.clone(), vec![note("a")].into())).await.1.unwrap();
    // The job has two more items, and has yet to note that the file has most of them.
    try_collect(Giver(job, vec![note("b"), note("cut")].into())).await.1.unwrap();
    let narrow = "text\r\nmine\r\na\r\nb\r\ncu";
    let mut expected = "author,text\r\n,mine\r\n,a\r\n,b\r\n,cut\r\n".to_owned();
    // The second time, the job has noted a wider file that never took this one's place.
    for text in ["d", "e"] {
        fs::write(&feed, narrow).unwrap();
        try_collect(Giver(settings.clone(), signed(text).into())).await.1.unwrap();
        expected += &format!("ann,{text}\r\n");
        assert_eq!(fs::read_to_string(&feed).unwrap(), expected);
    }
}

#[tokio::test]
async fn a_file_gains_the_column_of_a_new_field() {
    for has_job in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join("a").with_extension(name);
        let site = Site::new(|_| html(""));
        let starts = ["/1", "/2", "/3"].map(|path| site.url(path));
        let settings = from(&starts[0]).start_urls(&starts).max_pages(1);
        let settings = if has_job { settings.job(at("job")) } else { settings.append(true) };
        let settings = EXTENSIONS.iter().fold(settings, |settings, name| settings.feed(at(name)));
        let old = vec![note("=a,\n\"b\""), note("")];
        try_collect(Giver(settings.clone(), old.into())).await.1.unwrap();
        for text in ["c", "d"] {
            try_collect(Giver(settings.clone(), signed(text).into())).await.1.unwrap();
        }
        let csv = "\u{feff}author,text\r\n,\"'=a,\n\"\"b\"\"\"\r\n,\r\nann,c\r\nann,d\r\n";
        assert_eq!(fs::read_to_string(at("csv")).unwrap(), csv);
        assert_eq!(fs::read_to_string(at("jsonl")).unwrap().lines().count(), 4);
        #[cfg(feature = "parquet")]
        assert_eq!(
            parquet_cells(&at("parquet")),
            ["null", "=a,\n\"b\"", "null", "", "ann", "c", "ann", "d"]
        );
    }

    let folder = tempfile::tempdir().unwrap();
    let feed = folder.path().join("a.csv");
    for (before, reason) in [
        ("text\nold\nold,more\n", "mend that row"),
        ("text,mine\nold,1\n", "choose another feed"),
        ("text,text\nold,1\n", "choose another feed"),
    ] {
        fs::write(&feed, before).unwrap();
        let error = write(signed("new"), |s| s.feed(&feed).append(true)).await.unwrap_err();
        assert!(error.is_usage() && error.to_string().contains(reason), "{error}");
        assert_eq!(fs::read_to_string(&feed).unwrap(), before);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
    fs::write(&feed, "text\nold").unwrap();
    write(signed("new"), |settings| settings.feed(&feed).append(true)).await.unwrap();
    assert_eq!(fs::read_to_string(&feed).unwrap(), "author,text\r\n,old\r\nann,new\r\n");
}

#[tokio::test]
async fn append_goes_on_from_a_file_as_an_editor_left_it() {
    for (name, before, after) in [
        (
            "a.jsonl",
            "\u{feff}{\"text\":\"old\"}",
            "\u{feff}{\"text\":\"old\"}\n{\"text\":\"new\"}\n",
        ),
        (
            "a.json",
            "[\r\n  {\"text\": \"old\"}\r\n]\r\n\r\n",
            "[\r\n  {\"text\": \"old\"},\n{\"text\":\"new\"}\n]\n",
        ),
        ("a.json", "[ ]", "[\n{\"text\":\"new\"}\n]\n"),
        ("a.csv", "\"text\"\nold", "\"text\"\nold\nnew\r\n"),
        ("a.csv", "\u{feff}text\r\n", "\u{feff}text\r\nnew\r\n"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let feed = folder.path().join(name);
        fs::write(&feed, before).unwrap();
        write(vec![note("new")], |settings| settings.feed(&feed).append(true)).await.unwrap();
        assert_eq!(fs::read_to_string(feed).unwrap(), after);
    }
}

#[tokio::test]
async fn a_feed_that_cannot_hold_the_item_fails_before_the_first_request() {
    #[derive(Item, Serialize)]
    struct Open {
        #[serde(flatten)]
        rest: std::collections::HashMap<String, String>,
    }
    let folder = tempfile::tempdir().unwrap();
    let error = write(Vec::<Open>::new(), |settings| settings.feed(folder.path().join("a.csv")))
        .await
        .unwrap_err();
    assert!(error.is_usage() && error.to_string().contains("use a .jsonl feed"), "{error}");
}

#[tokio::test]
async fn append_refuses_a_file_in_another_encoding() {
    let folder = tempfile::tempdir().unwrap();
    let feed = folder.path().join("a.csv");
    fs::write(&feed, b"text\r\nCaf\xe9\r\n").unwrap();
    let refused = write(vec![note("茶")], |settings| settings.feed(&feed).append(true)).await;
    assert!(refused.unwrap_err().to_string().contains("not UTF-8"));
}

/// Builds of one item type, which differ in the type of its field.
macro_rules! prices {
    ($($name:ident: $type:ty),*) => {$(
        #[derive(Item, Serialize)]
        #[serde(rename = "Priced")]
        pub struct $name {
            pub price: $type,
        }
    )*};
}
prices!(WholePrice: i64, FloatPrice: f64, TextPrice: &'static str);

#[tokio::test]
async fn a_column_of_another_type_is_refused() {
    for extension in EXTENSIONS.iter().filter(|extension| ["db", "parquet"].contains(extension)) {
        let folder = tempfile::tempdir().unwrap();
        let feed = folder.path().join("a").with_extension(extension);
        let append = |settings: Settings| settings.feed(&feed).append(true);
        write(vec![WholePrice { price: 4 }], append).await.unwrap();
        for error in [
            write(vec![FloatPrice { price: 4.5 }], append).await.unwrap_err(),
            write(vec![TextPrice { price: "00123" }], append).await.unwrap_err(),
        ] {
            assert!(error.is_usage() && error.to_string().contains("column `price` is"), "{error}");
        }
    }
}

#[tokio::test]
async fn sqlite_takes_text_only_into_columns_that_keep_it() {
    for sql_type in ["", "VARCHAR(9)", "BLOB", "STRING", "NUMERIC", "DOUBLE", "POINT"] {
        let folder = tempfile::tempdir().unwrap();
        let feed = folder.path().join("a.db");
        let table =
            format!("CREATE TABLE priced (price {sql_type}); INSERT INTO priced VALUES ('00123')");
        rusqlite::Connection::open(&feed).unwrap().execute_batch(&table).unwrap();
        let keeps_text = rows(&feed, "SELECT typeof(price) FROM priced") == ["text"];
        let result =
            write(vec![TextPrice { price: "00123" }], |s| s.feed(&feed).append(true)).await;
        assert_eq!(result.is_ok(), keeps_text, "{sql_type}");
    }
}

#[derive(Serialize)]
pub enum Leaf {
    Green,
}

#[tokio::test]
async fn what_serde_writes_as_a_string_has_no_quotes_in_a_table() {
    #[derive(Serialize)]
    struct Code(&'static str);
    #[derive(Item, Serialize)]
    struct Tea {
        leaf: Option<Leaf>,
        code: Code,
        #[serde(serialize_with = "str::serialize")]
        custom: &'static str,
        json: serde_json::Value,
    }
    let folder = tempfile::tempdir().unwrap();
    let at = |extension: &str| folder.path().join("a").with_extension(extension);
    let tea = Tea { leaf: Some(Leaf::Green), code: Code("=007"), custom: "a", json: "1".into() };
    write(vec![tea], |settings| EXTENSIONS.iter().fold(settings, |s, e| s.feed(at(e))))
        .await
        .unwrap();
    assert!(fs::read_to_string(at("csv")).unwrap().ends_with("\nGreen,'=007,a,\"\"\"1\"\"\"\r\n"));
    let sql = "SELECT concat_ws(' ', leaf, code, custom, json) FROM tea";
    assert_eq!(rows(&at("db"), sql), ["Green =007 a \"1\""]);
    #[cfg(feature = "parquet")]
    assert_eq!(parquet_cells(&at("parquet")), ["Green", "=007", "a", "\"1\""]);
}

#[cfg(feature = "parquet")]
pub fn parquet_cells(path: &Path) -> Vec<String> {
    use parquet::record::Field;
    let rows = parquet::file::reader::SerializedFileReader::try_from(path).unwrap().into_iter();
    let text = |(_, cell)| match cell {
        Field::Str(text) => text,
        other => other.to_string(),
    };
    rows.flat_map(|row| row.unwrap().into_columns()).map(text).collect()
}

/// The first release gave every unknown type such a column.
#[tokio::test]
#[cfg(feature = "parquet")]
async fn a_json_column_of_a_parquet_file_stays_json() {
    prices!(Before: serde_json::Value, After: Leaf);
    let folder = tempfile::tempdir().unwrap();
    let feed = folder.path().join("a.parquet");
    let append = |settings: Settings| settings.feed(&feed).append(true);
    write(vec![Before { price: "Black".into() }], append).await.unwrap();
    write(vec![After { price: Leaf::Green }], append).await.unwrap();
    assert_eq!(parquet_cells(&feed), ["\"Black\"", "\"Green\""]);
}

#[tokio::test]
async fn raw_json_with_line_breaks_takes_one_line() {
    prices!(Raw: Box<serde_json::value::RawValue>);
    let folder = tempfile::tempdir().unwrap();
    let feed = folder.path().join("a.jsonl");
    let raw = Raw { price: serde_json::from_str("[1,\r\n2]").unwrap() };
    write(vec![raw], |settings| settings.feed(&feed)).await.unwrap();
    assert_eq!(column(&fs::read_to_string(feed).unwrap(), "price"), ["[1,2]"]);
}
