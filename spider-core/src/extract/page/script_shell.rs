//! Whether a page is only the shell that its scripts fill.

use std::fmt;

use typed_spider_select::Format;
use typed_spider_select::data::{Integers, Literals};

use super::Page;
use crate::extract::lazy::LazySelector;

/// The most characters in a page that has almost no text, as a menu and "Loading…" are.
const MOST_TEXT: usize = 200;
/// An inline script of this many bytes is a program, and no mere snippet.
const BUNDLE_LEN: usize = 2000;
/// A value of this many bytes may be the page's data, whatever it is called.
const DATA_LEN: usize = 500;
const DATA_WORDS: [&str; 6] = ["data", "state", "props", "store", "nuxt", "preload"];
const OTHER_WORDS: [&str; 6] = ["config", "datalayer", "i18n", "manifest", "settings", "webpack"];

/// A page with almost no text, whose scripts would draw it. It prints as what to do about that.
#[derive(Debug)]
pub struct ScriptShell {
    /// The variable, or the id of the script, that most likely holds the page's data.
    pub variable: Option<String>,
}

impl ScriptShell {
    /// `None` if the page has text of its own, or no script that could give it any.
    pub fn of(page: &Page) -> Option<Self> {
        if page.document().format() != Format::Html || has_text(page) {
            return None;
        }
        let variable = data_variable(page);
        (variable.is_some() || has_bundle(page)).then_some(Self { variable })
    }
}

fn has_text(page: &Page) -> bool {
    static BODY: LazySelector = LazySelector::css("body");
    static UNSEEN: LazySelector = LazySelector::css("noscript, template");
    page.select(BODY.get()).first().is_some_and(|body| {
        let text = body.without(UNSEEN.get()).readable_text();
        text.chars().filter(|character| !character.is_whitespace()).nth(MOST_TEXT).is_some()
    })
}

fn has_bundle(page: &Page) -> bool {
    static SCRIPTS: LazySelector = LazySelector::css(
        "script:is(:not([type]), [type=''], [type=module i], [type*=javascript i])",
    );
    page.select(SCRIPTS.get()).iter().any(|script| {
        script.attr("src").is_some()
            || script.attr("type") == Some("module")
            || script.text().len() >= BUNDLE_LEN
    })
}

/// One that is named as data comes before one that is only large. A bundle's own variables have
/// names of a letter or two.
fn data_variable(page: &Page) -> Option<String> {
    let literals = Literals::of(page.document(), None);
    let ranked = literals.variables().into_iter().filter_map(|(name, value)| {
        let lower = name.to_lowercase();
        let has_any = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let is_minified = name.split('.').next().is_none_or(|root| root.len() < 3);
        if is_minified || has_any(&OTHER_WORDS) {
            return None;
        }
        let size = value.to_json(Integers::AsNumbers).len();
        let is_named_so = has_any(&DATA_WORDS);
        (is_named_so || size >= DATA_LEN).then_some((is_named_so, size, name))
    });
    ranked.max().map(|(_, _, name)| name)
}

impl fmt::Display for ScriptShell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let render = "add `.render()` to its rule, which needs the `browser` feature";
        f.write_str("the page has almost no text, so its scripts may draw it: ")?;
        match &self.variable {
            Some(name) => write!(
                f,
                "read its data with #[js({name:?}, \"/…\")], whose values `typed-spider data` lists, \
                 or {render}"
            ),
            None => f.write_str(render),
        }
    }
}
