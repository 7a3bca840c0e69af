//! What needs patterns that are not known when the tests are compiled.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use quote::quote;
use syn::LitStr;

use super::automaton::Matcher;
use super::pattern::Pattern;

fn pattern() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "a",
        "b",
        "/",
        "1",
        r"\.",
        r"\?",
        ".",
        ".*",
        ".+",
        r"\d+",
        r"\w*",
        r"\b",
        "[^/]+",
        "[ab]{2}",
        "(a|b1)",
        "(?:/a)?",
        "(?i:B)",
        "$",
        "^",
        "^https://x/",
        "a.{9}$",
    ];
    prop::collection::vec(select(PIECES), 0..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_automata_agree_with_each_regex(
        sources in prop::collection::vec(pattern(), 1..5),
        urls in prop::collection::vec("https://x/[ab/1.?B]{0,12}", 30),
    ) {
        let parse = |source: &String| Pattern::new(LitStr::new(source, proc_macro2::Span::call_site())).unwrap();
        let patterns: Vec<_> = sources.iter().map(parse).collect();
        let matcher = Matcher::new(&patterns.iter().map(|pattern| &pattern.search).collect::<Vec<_>>());
        let regexes: Vec<_> = sources.iter().map(|source| regex::Regex::new(source).unwrap()).collect();
        for url in urls {
            let expected: Vec<_> = regexes.iter().map(|regex| regex.is_match(&url)).collect();
            prop_assert_eq!(matcher.scan(&url), expected, "{}", url);
        }
    }
}

#[test]
#[ignore = "needs CORPUS"]
fn the_patterns_of_real_spiders_build() {
    let corpus = std::path::PathBuf::from(std::env::var_os("CORPUS").expect("CORPUS is not set"));
    let lines = std::fs::read_to_string(corpus.join("selectors/url-patterns.jsonl")).unwrap();
    let (mut built, mut look_around, mut after_end) = (0, 0, 0);
    for case in lines.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()) {
        let source = case["expr"].as_str().unwrap();
        let code = super::expand(quote!(for Spider; allow(#source) => follow)).to_string();
        match code.split_once("compile_error").map(|(_, message)| message) {
            None => built += 1,
            Some(message) if message.contains("look-around") && message.contains(".deny(") => {
                look_around += 1
            }
            Some(message) if message.contains("`$` is the end of the URL") => after_end += 1,
            Some(message) => panic!("{source}: {message:.400}"),
        }
    }
    assert_eq!((built, look_around, after_end), (592, 9, 1));
}
