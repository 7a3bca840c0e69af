//! For `shapes.py`: reads `[file, language, selector]` lines, and prints `[ours, scraper's]` seconds.

mod support;

use std::collections::HashMap;
use std::hint::black_box;
use std::io::IsTerminal;

use typed_spider::prelude::*;

fn main() -> Result<()> {
    let mut pages = HashMap::new();
    // A plain `cargo bench` has no cases to give.
    if std::io::stdin().is_terminal() {
        return Ok(());
    }
    for line in std::io::stdin().lines() {
        let [file, language, text]: [String; 3] = serde_json::from_str(&line?)?;
        if !pages.contains_key(&file) {
            let page = Page::new(
                Url::parse("https://a.example/")?,
                Some("text/html"),
                std::fs::read(&file)?,
            );
            pages.insert(file.clone(), (scraper::Html::parse_document(page.text()), page));
        }
        let (html, page) = &pages[&file];
        // A page caches for a selector that it keeps being asked. White space makes each one new.
        let parse = if language == "css" { Selector::css } else { Selector::xpath };
        let copies = (0..300).map(|spaces| parse(&format!("{}{text}", " ".repeat(spaces))));
        let copies = copies.collect::<Result<Vec<_>, _>>()?;
        let mut copies = copies.iter().cycle();
        let ours = support::best_seconds(0.003, || {
            black_box(copies.next().map(|selector| page.select(selector).get_all()));
        });

        // scraper has no pseudo-elements, so their work is done by hand.
        let (elements, part) = text.split_once("::").unwrap_or((&text, ""));
        let attribute = part.strip_prefix("attr(").map(|name| name.trim_end_matches(')'));
        let read = |element: scraper::ElementRef| -> String {
            match (attribute, part) {
                (Some(name), _) => element.attr(name).unwrap_or_default().into(),
                (_, "text") if !elements.ends_with(' ') => {
                    element.children().filter_map(|node| Some(&**node.value().as_text()?)).collect()
                }
                _ => element.text().collect(),
            }
        };
        let theirs =
            scraper::Selector::parse(elements).ok().filter(|_| language == "css").map(|selector| {
                support::best_seconds(0.003, || {
                    drop(black_box(html.select(&selector).map(read).collect::<Vec<_>>()))
                })
            });
        println!("{}", serde_json::json!([ours, theirs]));
    }
    Ok(())
}
