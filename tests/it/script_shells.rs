//! The hint of `--check` for a page that its scripts would draw.

use typed_spider::__private::ScriptShell;

use crate::support::*;

const APP: &str = "<body><noscript>Turn on JavaScript</noscript><div id=root>Loading…</div>";
const BUNDLE: &str = "<script src=/app.js></script>";

#[test]
fn a_shell_has_almost_no_text_and_a_script_that_could_give_it_some() {
    let script = |code: &str| format!("<script>{code}</script>");
    let big = format!("{{teas: [{}]}}", "'Sencha', ".repeat(80));
    let next = r#"<script id=__NEXT_DATA__ type=application/json>{"props": {"a": 1}}</script>"#;
    for (html, expected) in [
        (format!("{APP}{BUNDLE}"), Some(None)),
        (format!("<body><noscript>{}</noscript>{BUNDLE}", "word ".repeat(99)), Some(None)),
        (script(&format!("var e = {big}; {}", "draw(e);".repeat(300))), Some(None)),
        (script(&format!("dataLayer = [{big}]; appConfig = {big}")) + BUNDLE, Some(None)),
        (format!("{APP}{next}{BUNDLE}"), Some(Some("__NEXT_DATA__"))),
        (script(&format!("var shop = {big}")), Some(Some("shop"))),
        (script(&format!("menu = {big}; window.__STATE__ = {{a: 1}}")), Some(Some("__STATE__"))),
        (format!("<p>{}</p>{next}{BUNDLE}", "word ".repeat(99)), None),
        (format!("{APP}{}", script("count()")), None),
        (format!("{APP}<script type=text/template>{}</script>", "x".repeat(3000)), None),
    ] {
        let shell = ScriptShell::of(&page(&html));
        assert_eq!(shell.as_ref().map(|shell| shell.variable.as_deref()), expected, "{html}");
    }
}

#[test]
fn check_says_to_render_a_shell_or_names_its_data() {
    let folder = tempfile::tempdir().unwrap();
    let check = |html: String| {
        std::fs::write(folder.path().join("a.html"), html).unwrap();
        let words = "--check https://films.example/subject/1/ --file a.html";
        run(&mut example("films", folder.path(), words)).out
    };
    assert!(check(format!("{APP}{BUNDLE}")).contains("add `.render()` to its rule"));
    let with_data = check(format!("{APP}<script>window.__STATE__ = {{a: 1}}</script>{BUNDLE}"));
    assert!(with_data.contains(r#"#[js("__STATE__", "#), "{with_data}");
    assert!(!check(APP.into()).contains("hint"));
}
