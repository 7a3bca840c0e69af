//! `--changes`: which items are the same one, how they differ, and when one is gone.

use std::collections::HashMap;
use std::fs;
use std::marker::PhantomData;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use typed_spider::jiff::Timestamp;
use typed_spider::prelude::*;
use typed_spider::{Rules, Summary, Verdict};

use crate::feeds::rows;
use crate::runs::on_both_stores;
use crate::support::*;

on_both_stores! {
    an_item_is_gone_only_if_that_is_known,
    a_list_that_was_not_read_hides_its_items,
}

/// Runs a day on which these paths answer with these statuses, and gives its changes.
fn day(shop: &Shop, job: &str, statuses: &[(&str, u16)]) -> Vec<String> {
    shop.stock().statuses = statuses.iter().map(|&(path, code)| (path.into(), code)).collect();
    let _ = fs::remove_file(shop.folder.path().join("c.jsonl"));
    shop.run(&format!("--job {job} --again --changes c.jsonl --min-items 1")).expect(0, "");
    shop.changes("c.jsonl")
}

const NONE: [&str; 0] = [];

fn an_item_is_gone_only_if_that_is_known(job: &str) {
    let shop = Shop::new(30);
    assert_eq!(day(&shop, job, &[]).len(), 30);
    // The last of these is an empty page, whose extraction fails.
    let unread = [("/p/100", 500), ("/p/101", 403), ("/p/102", 200)];
    shop.stock().prices.remove(&129);
    let changes = day(&shop, job, &[&unread[..], &[("/p/103", 404), ("/p/104", 410)]].concat());
    assert_eq!(changes, ["gone T103", "gone T104", "gone T129"]);
    assert_eq!(day(&shop, job, &unread), ["new T103", "new T104"]);

    // They have been carried over two runs, and are compared with what they last were.
    shop.stock().prices.insert(100, 1);
    shop.stock().prices.remove(&101);
    assert_eq!(day(&shop, job, &[]), ["changed T100", "gone T101"]);
    assert!(shop.lines("c.jsonl").iter().any(|line| line["before"] == json!({"price": 100.0})));
}

fn a_list_that_was_not_read_hides_its_items(job: &str) {
    let shop = Shop::new(30);
    day(&shop, job, &[]);
    shop.stock().prices.remove(&129);
    for code in [500, 403, 403, 404] {
        assert_eq!(day(&shop, job, &[("/list?page=1", code)]), NONE, "{code}");
    }
    assert_eq!(day(&shop, job, &[]), ["gone T129"]);

    // An error page with status 200 hides them too, but not twice in a row.
    assert_eq!(day(&shop, job, &[("/list?page=1", 200)]), NONE);
    assert_eq!(day(&shop, job, &[]), NONE);
    assert_eq!(day(&shop, job, &[("/list?page=1", 200)]), NONE);
    assert!(!day(&shop, job, &[("/list?page=1", 200)]).is_empty());
}

#[test]
fn every_format_takes_changes_and_each_run_adds_to_it() {
    let shop = Shop::new(5);
    let parquet = if cfg!(feature = "parquet") { "--changes c.parquet" } else { "" };
    let words = format!(
        "--job job --again -O c.db --changes c.db --changes c.jsonl --changes c.json \
         --changes c.csv --changes - {parquet}"
    );
    assert_eq!(shop.run(&words).expect(0, "").out.lines().count(), 5);
    shop.stock().prices.insert(100, 1);
    let printed: Value = serde_json::from_str(&shop.run(&words).expect(0, "").out).unwrap();
    assert_eq!(printed["change"], "changed");
    assert_eq!(printed["item"]["price"], 1.0);
    assert_eq!(printed["before"], json!({"price": 100.0}));

    let at = |name| shop.folder.path().join(name);
    let lines = shop.lines("c.jsonl");
    assert_eq!(lines[5..], [printed]);
    assert_eq!(
        serde_json::from_slice::<Vec<Value>>(&fs::read(at("c.json")).unwrap()).unwrap(),
        lines
    );
    let csv = fs::read_to_string(at("c.csv")).unwrap();
    assert!(csv.starts_with("\u{feff}change,item,before") && csv.lines().count() == 7, "{csv}");
    let query = "SELECT change || (item ->> 'sku') || before FROM changes WHERE rowid > 5";
    assert_eq!(rows(&at("c.db"), query), [r#"changedT100{"price":100.0}"#]);
    assert_eq!(rows(&at("c.db"), "SELECT sku FROM product").len(), 5);
    #[cfg(feature = "parquet")]
    {
        let file = parquet::file::reader::SerializedFileReader::try_from(&*at("c.parquet"));
        assert_eq!(file.unwrap().into_iter().count(), 6);
    }
}

/// Takes an item from each row of its start page.
struct Table<T>(Settings, PhantomData<fn() -> T>);

macro_rules! table {
    ($item:ident $(, $($method:tt)*)?) => {
        impl Spider for Table<$item> {
            type Item = $item;

            fn settings(&self) -> Settings {
                self.0.clone()
            }

            $($($method)*)?
        }

        rules! { for Table<$item>; start => item($item) }
    };
}

/// One run over rows such as `a 1 red`, with each change as JSON text.
async fn run_rows<T>(folder: &Path, rows: &[&str]) -> (Vec<String>, Summary)
where
    Table<T>: Rules,
{
    let cells = |row: &&str| format!("<tr><td>{}", row.replace(' ', "<td>"));
    let page = format!("<table>{}</table>", rows.iter().map(cells).collect::<String>());
    let site = Site::new(move |_| html(&page));
    let feed = folder.join("c.jsonl");
    let _ = fs::remove_file(&feed);
    let settings = from("https://shop.example/").mirror("https://shop.example", &site.origin);
    let settings = settings.job(folder.join("job")).again(true).changes(&feed);
    let summary = try_collect(Table::<T>(settings, PhantomData)).await.1.unwrap();
    assert_eq!(summary.verdict, Verdict::Sound, "{summary}");
    let text = |line: &Value| {
        let Value::Object(before) = &line["before"] else { panic!("{line}") };
        let before = before.iter().map(|(name, old)| format!(" {name}={old}"));
        let text = format!("{} {}", line["change"], line["item"]["id"]);
        (text + &sorted(before).concat()).replace('"', "")
    };
    (sorted(json_lines(&feed).iter().map(text)), summary)
}

#[derive(Item, Serialize)]
#[item(each = css("tr"))]
struct Keyed {
    #[item(key)]
    #[xpath("td[1]")]
    id: String,
    #[xpath("td[2]")]
    price: Option<u32>,
    #[page(fetched_at)]
    seen: Timestamp,
}
table!(Keyed);

#[derive(Item, Serialize)]
#[item(each = css("tr"))]
struct Wider {
    #[item(key)]
    #[xpath("td[1]")]
    id: String,
    #[xpath("td[3]")]
    colour: String,
    #[xpath("td[2]")]
    price: Option<u32>,
}
table!(Wider);

#[derive(Item, Serialize)]
#[item(each = css("tr"))]
struct Keyless {
    #[xpath("td[1]")]
    id: String,
    #[xpath("td[2]")]
    price: Option<u32>,
    #[page(fetched_at)]
    seen: Timestamp,
}
table!(Keyless);

#[derive(Item, Serialize)]
#[item(each = css("tr"))]
struct Unique {
    #[xpath("td[1]")]
    id: String,
    #[xpath("td[2]")]
    price: u32,
    #[item(skip)]
    sizes: HashMap<u32, u32>,
}
table!(
    Unique,
    fn pipeline(&self, pipeline: Pipeline<Self>) -> Pipeline<Self> {
        pipeline.then(Self::add_sizes).unique_by(|item| &item.id)
    }
);

impl Table<Unique> {
    async fn add_sizes(&self, item: Unique) -> Unique {
        Unique { sizes: (0..20).map(|size| (size, size)).collect(), ..item }
    }
}

#[derive(Item, Serialize)]
#[item(each = css("tr"))]
struct Priced {
    #[item(key)]
    #[xpath("td[1]")]
    id: String,
    #[xpath("td[2]")]
    price: Price,
    #[xpath("td[3]")]
    weight: Decimal,
}
table!(Priced);

#[tokio::test]
async fn an_amount_changes_with_its_value_or_currency_and_not_with_its_zeros() {
    let folder = tempfile::tempdir().unwrap();
    run_rows::<Priced>(folder.path(), &["a €4.50 2.0", "b €4 10", "c €10 1"]).await;
    let (changes, _) = run_rows::<Priced>(folder.path(), &["a €4.5 2", "b £4 1", "c €1 1"]).await;
    let expected = [
        "changed b price={amount:4,currency:EUR} weight=10",
        "changed c price={amount:10,currency:EUR}",
    ];
    assert_eq!(changes, expected);
}

#[derive(Item, Serialize)]
enum Kinds {
    Tea(Keyed),
    Pot(Keyed),
}

impl Spider for Table<Kinds> {
    type Item = Kinds;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

rules! { for Table<Kinds>; start => both_kinds }

impl Table<Kinds> {
    async fn both_kinds(&self, teas: Vec<Keyed>, pots: Vec<Keyed>) -> Vec<Kinds> {
        teas.into_iter().map(Kinds::Tea).chain(pots.into_iter().take(1).map(Kinds::Pot)).collect()
    }
}

#[tokio::test]
async fn each_kind_of_item_has_its_own_keys() {
    let folder = tempfile::tempdir().unwrap();
    let (_, first) = run_rows::<Kinds>(folder.path(), &["a 1", "b 2"]).await;
    assert_eq!((first.changes.unwrap().new, first.repeated_keys), (3, 0));
    run_rows::<Kinds>(folder.path(), &["b 3", "a 1"]).await;
    let lines = json_lines(&folder.path().join("c.jsonl"));
    let text = |line: &Value| {
        let (kind, item) = line["item"].as_object().unwrap().iter().next().unwrap();
        format!("{} {kind} {} {}", line["change"], item["id"], line["before"]).replace('"', "")
    };
    let expected = ["changed Tea b {price:2}", "gone Pot a {}", "new Pot b {}"];
    assert_eq!(sorted(lines.iter().map(text)), expected);
}

#[tokio::test]
async fn a_row_that_its_page_no_longer_has_is_gone_and_a_null_is_a_value() {
    let folder = tempfile::tempdir().unwrap();
    run_rows::<Keyed>(folder.path(), &["a 1", "b 2", "c", "d 4", "e 5"]).await;
    let (changes, summary) =
        run_rows::<Keyed>(folder.path(), &["f 6", "d 4", "c 3", "b", "a 1"]).await;
    assert_eq!(changes, ["changed b price=2", "changed c price=null", "gone e", "new f"]);
    let counted = summary.changes.unwrap();
    assert_eq!([counted.new, counted.changed, counted.gone], [1, 2, 1]);
    assert_eq!(counted.samples.len(), 4);
}

#[tokio::test]
async fn a_field_that_the_spider_gains_or_loses_is_no_change() {
    let folder = tempfile::tempdir().unwrap();
    run_rows::<Keyed>(folder.path(), &["a 1", "b 2"]).await;
    let gained = run_rows::<Wider>(folder.path(), &["a 1 red", "b 3 red"]).await;
    assert_eq!(gained.0, ["changed b price=2"]);
    let compared = run_rows::<Wider>(folder.path(), &["a 1 tan", "b 3 red"]).await;
    assert_eq!(compared.0, ["changed a colour=red"]);
    assert_eq!(run_rows::<Keyed>(folder.path(), &["a 1", "b 3"]).await.0, NONE);
}

#[tokio::test]
async fn without_a_key_the_whole_item_counts_until_the_spider_gains_one() {
    let folder = tempfile::tempdir().unwrap();
    run_rows::<Keyless>(folder.path(), &["a 1", "a 1", "b 2", "c 3"]).await;
    let (changes, summary) =
        run_rows::<Keyless>(folder.path(), &["a 1", "b 5", "c 3", "c 3"]).await;
    assert_eq!(changes, ["gone a", "gone b", "new b", "new c"]);
    assert_eq!(summary.repeated_keys, 0);
    assert_eq!(
        run_rows::<Keyed>(folder.path(), &["a 1", "b 6", "c 3"]).await.0,
        ["changed b price=5"]
    );
}

#[tokio::test]
async fn unique_by_is_a_key_and_the_order_of_a_map_is_no_change() {
    let folder = tempfile::tempdir().unwrap();
    run_rows::<Unique>(folder.path(), &["a 1", "b 2"]).await;
    assert_eq!(
        run_rows::<Unique>(folder.path(), &["a 1", "b 3", "b 4"]).await.0,
        ["changed b price=2"]
    );
}

#[tokio::test]
async fn two_items_with_one_key_are_reported_and_their_order_is_no_change() {
    let folder = tempfile::tempdir().unwrap();
    let first = run_rows::<Keyed>(folder.path(), &["a 1", "a 2", "b 3"]).await;
    assert_eq!(first.0, ["new a", "new b"]);
    let second = run_rows::<Keyed>(folder.path(), &["a 2", "a 1", "b 3"]).await;
    assert_eq!(second.0, NONE);

    let site = Site::new(|_| html("<table><tr><td>a<td>1<tr><td>a<td>2"));
    let without_job = try_collect(Table::<Keyed>(from(site.url("/")), PhantomData)).await;
    for summary in [first.1, second.1, without_job.1.unwrap()] {
        assert_eq!(summary.repeated_keys, 1);
        assert!(summary.to_string().contains(r#"another Keyed with id "a""#), "{summary}");
    }
}

#[tokio::test]
async fn two_spellings_of_an_amount_are_one_key_with_a_job_or_without() {
    #[derive(Item, Serialize)]
    #[item(each = css("tr"))]
    struct Size {
        #[item(key)]
        #[xpath("td[1]")]
        id: Decimal,
    }
    table!(Size);

    let folder = tempfile::tempdir().unwrap();
    let site = Site::new(|_| html("<table><tr><td>4.5<tr><td>4.50<tr><td>45<tr><td>450"));
    for settings in [from(site.url("/")), from(site.url("/")).job(folder.path())] {
        let summary = try_collect(Table::<Size>(settings, PhantomData)).await.1.unwrap();
        assert_eq!(summary.repeated_keys, 1, "{summary}");
    }
}

#[tokio::test]
async fn a_run_too_large_to_compare_in_memory_has_the_same_changes() {
    let folder = tempfile::tempdir().unwrap();
    for day in 0..2 {
        let price = |id: u32| if id.is_multiple_of(1000) { day } else { id };
        let rows: Vec<_> = (day..3000 + day).map(|id| format!("{id} {}", price(id))).collect();
        let rows: Vec<_> = rows.iter().map(|row| &**row).collect();
        let (changes, _) = run_rows::<Keyed>(folder.path(), &rows).await;
        if day == 1 {
            assert_eq!(
                changes,
                ["changed 1000 price=0", "changed 2000 price=0", "gone 0", "new 3000"]
            );
        }
    }
}
