//! A spider's life with no selector written by hand: `new`, a redesign, and `--repair`.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::compile::compile;
use crate::support::*;
use crate::typed_spider;

const KINDS: [&str; 3] = ["green", "black", "white"];
const FARMS: [&str; 5] = ["Uji", "Wazuka", "Nilgiri", "Fuding", "Kericho"];
const MENU: &str = "<nav><a href=/>Home</a><a href=/teas/green>Green</a>\
    <a href=/teas/black>Black</a><a href=/teas/white>White</a><a href=/about>About</a></nav>";

/// Three kinds of tea, each with two pages of six.
fn shop(path: &str, is_redesigned: bool) -> Reply {
    let frame =
        |main: String| html(format!("<html lang=de><title>Teas</title>{MENU}<main>{main}</main>"));
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    if let Some(kind) = KINDS.iter().position(|kind| path == format!("/teas/{kind}")) {
        let first = 100 + 12 * kind + if query == "page=2" { 6 } else { 0 };
        let card = |id| format!("<li class=card><a href=/tea/blend-{id}>Blend {id}</a>");
        let cards: String = (first..first + 6).map(card).collect();
        return frame(format!("<ul>{cards}</ul><a rel=next href=?page=2>Next</a>"));
    }
    let Some(id) = path.strip_prefix("/tea/blend-").and_then(|id| id.parse::<usize>().ok()) else {
        return frame("<h1>Welcome</h1>".into());
    };
    let (price, farm) = (format!("{},{:02} €", id / 20, id % 100), FARMS[id % 5]);
    frame(match is_redesigned {
        false => format!(
            "<h1>Blend {id}</h1><p class=price>{price}</p><p class=shipping>3,90 €</p>\
             <dl><dt>Weight<dd>{id} g<dt>Origin<dd>{farm}</dl>"
        ),
        true => format!(
            "<h1>Blend {id}</h1><div class=buy><span class=delivery>3,90 €</span>\
             <span class=amount>{price}</span></div>\
             <table><tr><th>Grown in<td>{farm}<tr><th>Net<td>{id} g</table>"
        ),
    })
}

fn day(project: &Path, words: &str) -> Ran {
    let mut spider = Command::new(project.join("main"));
    run(spider.current_dir(project).args(["--delay=0", "--job=state"]).args(words.split(' ')))
}

/// Puts each block of `+` lines in place of the `-` lines before it.
fn paste(program: &str, advice: &str) -> String {
    advice.split("\n\n").fold(program.into(), |program, block| {
        let lines = |mark| block.lines().filter_map(move |line| line.strip_prefix(mark));
        let [old, new] = ["- ", "+ "].map(|mark| Vec::from_iter(lines(mark)).join("\n    "));
        assert!(program.contains(&old), "{advice}");
        program.replacen(&old, &new, 1)
    })
}

#[test]
fn a_spider_is_made_from_values_and_repaired_after_a_redesign() {
    let is_redesigned = Arc::new(AtomicBool::new(false));
    let design = Arc::clone(&is_redesigned);
    let site = Site::new(move |asked| shop(&asked.path, design.load(Ordering::SeqCst)));
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("teas");
    let (main, url) = (project.join("src/main.rs"), site.url("/tea/blend-103"));
    let words = ["new", project.to_str().unwrap(), &url, "name=Blend 103", "price=5,03 €"];
    typed_spider(&[&words[..], &["origin=Nowhere"]].concat(), "").expect(1, "Nowhere");
    assert!(!project.exists());
    typed_spider(&[&words[..], &["origin=Fuding"]].concat(), "").expect(0, "Created");
    compile(&project, &main);

    let daily = "--again -O latest.jsonl --changes changes-{run}.jsonl";
    day(&project, daily).expect(0, "");
    let items = || sorted(json_lines(&project.join("latest.jsonl")));
    let before = items();
    assert_eq!(before.len(), 36);
    let last = r#""name":"Blend 135","origin":"Uji","price":{"amount":"6.35","currency":"EUR"}"#;
    assert!(before[35].contains(last), "{}", before[35]);

    is_redesigned.store(true, Ordering::SeqCst);
    day(&project, daily).expect(3, "--repair");
    let advice = day(&project, "--repair").expect(0, "").out;
    std::fs::write(&main, paste(&std::fs::read_to_string(&main).unwrap(), &advice)).unwrap();
    compile(&project, &main);

    day(&project, daily).expect(0, "");
    assert_eq!(items(), before);
    assert_eq!(std::fs::read_to_string(project.join("changes-3.jsonl")).unwrap(), "");
}
