//! `typed-spider suggest`, and the structs that it prints as a compiler and a spider see them.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::compile::compile;
use crate::support::*;
use crate::typed_spider;

const HTML: &str = "text/html; charset=utf-8";

fn save(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> String {
    std::fs::write(folder.join(name), content).unwrap();
    folder.join(name).to_str().unwrap().into()
}

#[test]
fn values_as_arguments_give_a_struct_with_previews() {
    let folder = tempfile::tempdir().unwrap();
    let first = "<h1>Sencha</h1><b class=price>4,35 €</b><a rel=tag>green</a><a rel=tag>japan</a>";
    let first = save(folder.path(), "tea1.html", first);
    let second = save(folder.path(), "tea2.html", "<h1>Assam</h1><a rel=tag>black</a>");
    let words = ["suggest", &first, "name=Sencha", "price=4,35 €", "tags=green", "tags=japan"];
    let ran = typed_spider(&[&words[..], &["--also", &second]].concat(), "").expect(0, "");
    let expected = r#"#[derive(Item, Serialize)]
struct Tea {
    #[css("h1")]
    name: String, // tea2.html: "Assam"
    #[css(".price")]
    price: Option<Price>, // tea2.html: nothing
    #[css("[rel=tag]")]
    tags: Vec<String>, // tea2.html: "black"
}
"#;
    assert_eq!(ran.out.replace(&second, "tea2.html"), expected);
}

#[test]
fn a_missing_value_fails_and_the_other_fields_are_still_printed() {
    let folder = tempfile::tempdir().unwrap();
    save(folder.path(), "tea.html", "<h1>Sencha</h1><b>Japan</b>");
    let line = r#"{"page": "tea.html", "fields": {"name": "Sencha", "origin": "Japon"}}"#;
    let examples = save(folder.path(), "examples.jsonl", line);
    let ran = typed_spider(&["suggest", "--examples", &examples, "--json"], "");
    let ran = ran.expect(1, r#"the nearest text is "Japan""#);
    let name = json!({"attribute": "#[css(\"h1\")]", "select": ["--css", "h1"], "type": "String"});
    assert_eq!(
        serde_json::from_str::<Value>(&ran.out).unwrap(),
        json!({"name": [name], "origin": []})
    );
}

#[test]
fn mistakes_in_the_command_name_their_fix() {
    typed_spider(&["suggest", "-"], "").expect(2, "NAME=VALUE");
    typed_spider(&["suggest", "-", "Sencha"], "").expect(2, "write a field as NAME=VALUE");
    typed_spider(&["suggest", "missing.html", "a=b"], "").expect(2, "cannot read missing.html");
    typed_spider(&["suggest", "--examples", "-"], "[1]").expect(2, "write each line as");
    typed_spider(&["suggest", "--examples", "-"], "").expect(2, "no page has labels");
}

/// Any text may be a value, a label, a class, a tag, a key or a field's name.
#[test]
fn page_text_stays_text() {
    let pieces = [
        "\"", "'", "\\", "\"#", "*/", "//", "{", "}", "]", "(", ".*", "$a", "|", "~", "/", ":",
        "-", " ", "\n", "\u{202e}", "\u{2028}", "\u{1b}", "\u{a0}", "é", "茶", "7", "self", "fn",
        "Tea", "&",
    ];
    let text = prop::collection::vec(prop::sample::select(pieces.to_vec()), 1..5)
        .prop_map(|all| all.concat());
    let texts = prop::array::uniform4(text);
    let mut runner = TestRunner::deterministic();
    let folder = tempfile::tempdir().unwrap();
    let mut items = Vec::new();
    let mut values = Vec::new();
    for round in 0..48 {
        let [name, label, value, after] = texts.new_tree(&mut runner).unwrap().current();
        let value = format!("V{value}w");
        let escaped = |text: &str| text.replace('&', "&amp;").replace('"', "&quot;");
        let (l, v, a) = (escaped(&label), escaped(&value), escaped(&after));
        let html = match round % 8 {
            0 => format!("<dl><dt>Other<dd>x<dt>L{l}<dd>{v}</dl>"),
            1 => format!("<p>x<p class=\"{l}\">{v}"),
            2 => format!("<p>x<p id=\"{l}\" itemprop=\"{a}\">{v}"),
            3 => format!("<p>x<p>{l} {v} {a}"),
            4 => format!("<script>var state = {}</script>", json!({&label: {&after: value}})),
            5 => format!("<p>x</p><t{0} d{0}=\"{v}\">", label.replace(['/', ' ', '\n'], "")),
            6 => format!("<p>L{l}: <b>{v}</b>"),
            _ => format!("<p><i class=\"{l}\">x</i> V<b></b>{}", &v[1..]),
        };
        let page = save(folder.path(), &format!("{round}.html"), html);
        let line = json!({"page": page, "fields": {&name: value}}).to_string();
        let other = save(
            folder.path(),
            &format!("{round}{}", after.replace('/', "")),
            std::fs::read(&page).unwrap(),
        );
        let words = ["suggest", "--examples", "-", "--content-type", HTML, "--also", &other];
        let ran =
            typed_spider(&[&words[..], &[&format!("--name={label}")]].concat(), line).expect(0, "");
        assert!(!ran.out.contains(['\u{1b}', '\u{202e}']), "{}", ran.out);
        items.push((ran.out, vec![page]));
        values.push((name, value));
    }
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    for ((read, (name, value)), (item, _)) in extract(&items).iter().zip(values).zip(&items) {
        assert_eq!(read[name].as_str().map(bare), Some(bare(&value)), "{item}{read}");
    }
}

#[test]
fn a_listing_compiles_and_reads_every_row() {
    let folder = tempfile::tempdir().unwrap();
    let row =
        |(name, stock)| format!("<a class=tea href=/{name}><h2>{name}</h2> Stock: {stock}</a>");
    let page = save(
        folder.path(),
        "teas.html",
        [("Sencha", 4), ("Assam", 15), ("Oolong", 6)].map(row).concat(),
    );
    let words = [
        "suggest",
        &page,
        "name=Assam",
        "stock=15",
        "url=/Assam",
        "--url",
        "https://shop.example/",
    ];
    let item = typed_spider(&words, "").expect(0, "").out;
    let read = extract(&[(item, vec![page])]);
    assert_eq!(read.len(), 3);
    assert_eq!(
        read[2],
        json!({"name": "Oolong", "stock": 6, "url": "https://shop.example/Oolong"})
    );
}

/// Compiles all of these structs as one program, and gives what they extract from their pages.
fn extract(items: &[(String, Vec<String>)]) -> Vec<Value> {
    let mut modules = String::new();
    let mut calls = String::new();
    for (at, (item, pages)) in items.iter().enumerate() {
        let name = item.split("\nstruct ").nth(1).and_then(|rest| rest.split(' ').next()).unwrap();
        let imports = "use serde::Serialize; use typed_spider::prelude::*;";
        let run = format!("pub fn run() {{ crate::print::<{name}>(&{pages:?}) }}");
        writeln!(modules, "mod m{at} {{ {imports}\n{item}{run} }}").unwrap();
        write!(calls, "m{at}::run();").unwrap();
    }
    let program = format!(
        r#"{modules}
        use typed_spider::__private::serde_json::to_string;
        fn main() {{ {calls} }}
        fn print<T: typed_spider::Extract + serde::Serialize>(paths: &[&str]) {{
            for path in paths {{
                let url = "https://shop.example/".parse().unwrap();
                let page = typed_spider::Page::new(url, Some({HTML:?}), std::fs::read(path).unwrap());
                for item in T::extract_all(&page) {{
                    println!("{{}}", to_string(&item.unwrap()).unwrap());
                }}
            }}
        }}"#
    );
    let folder = tempfile::tempdir().unwrap();
    let program = save(folder.path(), "items.rs", program);
    compile(folder.path(), Path::new(&program));
    let out = run(&mut Command::new(folder.path().join("items"))).expect(0, "").out;
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

mod corpus {
    use std::io::Read;
    use std::path::PathBuf;

    use super::*;

    const SITES: [&str; 10] = [
        "blog-apache-infra",
        "blog-quansight",
        "mixed-douban-movie",
        "mixed-goodreads",
        "mixed-this-week-in-rust",
        "swde-auto-yahoo",
        "swde-book-borders",
        "swde-camera-amazon",
        "swde-job-dice",
        "swde-restaurant-fodors",
    ];

    /// Of each site's first three pages, one has labels.
    #[test]
    #[ignore = "needs CORPUS"]
    fn the_struct_extracts_what_select_gave() {
        let corpus = PathBuf::from(std::env::var_os("CORPUS").expect("CORPUS is not set"));
        let folder = tempfile::tempdir().unwrap();
        let mut items = Vec::new();
        let mut selected = Vec::new();
        for name in SITES {
            let site = corpus.join("suggest/sites").join(name);
            let text = |file| std::fs::read_to_string(site.join(file)).unwrap();
            let about: Value = serde_json::from_str(&text("site.json")).unwrap();
            let mut lines: Vec<Value> = text("truth.jsonl")
                .lines()
                .take(3)
                .map(|line| serde_json::from_str(line).unwrap())
                .collect();
            let unpack = |line: &Value| {
                let file = line["page"].as_str().unwrap();
                let mut html = Vec::new();
                let packed = std::fs::File::open(site.join(file)).unwrap();
                flate2::read::GzDecoder::new(packed).read_to_end(&mut html).unwrap();
                save(folder.path(), &format!("{name}-{file}.html"), html)
            };
            let pages: Vec<_> = lines.iter().map(unpack).collect();
            let mut fields = lines[0]["fields"].take();
            for (field, values) in fields.as_object_mut().unwrap() {
                if about["fields"][field]["list"] == false {
                    *values = values[0].take();
                }
            }
            let line = json!({"page": pages[0], "fields": fields}).to_string();
            let words = [
                "suggest",
                "--examples",
                "-",
                "--content-type",
                HTML,
                "--also",
                &pages[1],
                &pages[2],
            ];
            let item = typed_spider(&words, &line).expect(0, "").out;
            let proposals = typed_spider(&[&words[..], &["--json"]].concat(), &line).out;
            let proposals: serde_json::Map<_, _> = serde_json::from_str(&proposals).unwrap();
            for page in &pages {
                let fields =
                    proposals.iter().map(|(field, all)| (field.clone(), select(page, all)));
                selected.push(fields.collect::<Value>());
            }
            items.push((item, pages));
        }
        assert_eq!(extract(&items), selected);
    }

    /// What the first proposal that finds anything gives, as the field's type.
    fn select(page: &str, proposals: &Value) -> Value {
        let rust_type = proposals[0]["type"].as_str().unwrap();
        let kind = rust_type.trim_end_matches('>').rsplit(['<', ':']).next().unwrap();
        let mut answers = proposals.as_array().unwrap().iter().map(|proposal| {
            let mut words =
                vec!["select", page, "--content-type", HTML, "--url", "https://shop.example/"];
            words.extend(proposal["select"].as_array().unwrap().iter().filter_map(Value::as_str));
            if let Some((_, order)) =
                proposal["attribute"].as_str().unwrap().split_once("order = \"")
            {
                words.extend(["--order", &order[..3]]);
            }
            words.extend(["--as", kind, "--json"]);
            serde_json::from_str::<Vec<Value>>(&typed_spider(&words, "").expect(0, "").out).unwrap()
        });
        let values = answers.find(|values| !values.is_empty()).unwrap_or_default();
        if rust_type.starts_with("Vec") { values.into() } else { values.into_iter().next().into() }
    }
}
