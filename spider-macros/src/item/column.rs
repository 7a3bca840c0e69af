//! The two steps of a selector such as `a::attr(href)`: its elements, and the value of each.

use syn::LitStr;
use typed_spider_select::Language;

use crate::selector::SelectorLit;

/// `None` unless the selector is one path that ends in an attribute or the text of its elements.
pub fn split(selector: &SelectorLit) -> Option<(SelectorLit, SelectorLit)> {
    let source = selector.literal.value();
    let (elements, step) = match selector.language {
        Language::Css => split_css(source.trim())?,
        Language::XPath => split_xpath(source.trim())?,
    };
    let part = |language, text: &str| SelectorLit {
        language,
        literal: LitStr::new(text, selector.literal.span()),
    };
    let parts = (part(selector.language, elements), part(Language::XPath, &step));
    let is_sound = parts.0.check_elements("columns").is_ok() && parts.1.check().is_ok();
    (is_sound && !is_union(elements)).then_some(parts)
}

fn split_css(source: &str) -> Option<(&str, String)> {
    let (elements, pseudo) = source.rsplit_once("::")?;
    let step = match pseudo.strip_prefix("attr(") {
        Some(name) => format!("@{}", name.strip_suffix(')')?.trim_matches([' ', '"', '\''])),
        None => (pseudo == "text").then_some("text()")?.into(),
    };
    // After a space, the pseudo-element is that of every descendant.
    (!elements.ends_with(char::is_whitespace)).then_some((elements, step))
}

fn split_xpath(source: &str) -> Option<(&str, String)> {
    let (elements, step) = source.rsplit_once('/')?;
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c));
    let is_value = step == "text()" || step.strip_prefix('@').is_some_and(is_name);
    is_value.then(|| (elements, step.into()))
}

/// Whether it has a `,` or a `|` outside brackets and quotes.
fn is_union(source: &str) -> bool {
    let mut depth = 0;
    let mut quote = None;
    for character in source.chars() {
        match character {
            _ if quote.is_some() => quote = quote.filter(|&quote| quote != character),
            '"' | '\'' => quote = Some(character),
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            ',' | '|' if depth == 0 => return true,
            _ => {}
        }
    }
    false
}
