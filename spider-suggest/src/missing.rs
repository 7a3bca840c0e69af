//! What to say of a value that is not on its page.

use std::collections::HashSet;

use crate::outline::Outline;
use crate::text::{inert, key, quoted};

/// The least text, in bytes, of a page that its scripts do not have to fill.
const LEAST_TEXT: usize = 300;

pub(crate) fn explain(outline: &Outline, page: &str, value: &str) -> String {
    let page = if page == "-" { "the page" } else { page };
    let mut message = format!("{} is not in {}", quoted(value), inert(page));
    match nearest(outline, value) {
        Some(text) => message += &format!("; the nearest text is {}", quoted(&text)),
        None => message += "; copy it as the page shows it",
    }
    if needs_rendering(outline) {
        message += ". The page has scripts and little text, so it seems to need rendering: \
            give its URL with --render";
    }
    message
}

/// The text that shares the largest part of its pairs of characters with the value.
fn nearest(outline: &Outline, value: &str) -> Option<String> {
    let pairs = |text: &str| {
        let characters: Vec<_> =
            ['\n'].into_iter().chain(key(text).to_lowercase().chars()).collect();
        characters.windows(2).map(|pair| (pair[0], pair[1])).collect::<HashSet<_>>()
    };
    let wanted = pairs(value);
    let likeness = |text: &str| {
        let own = pairs(text);
        2.0 * own.intersection(&wanted).count() as f32 / (own.len() + wanted.len()) as f32
    };
    let is_short = |length: usize| (1..4 * value.len() + 40).contains(&length);
    let mut best = (0.25, None);
    let mut last = 0..0;
    for (id, node) in outline.nodes.iter().enumerate() {
        if is_short(node.range.len())
            && std::mem::replace(&mut last, node.range.clone()) != node.range
        {
            let own = likeness(outline.key_of(id));
            if own > best.0 {
                best = (own, Some(outline.text(id)));
            }
        }
        let is_text =
            |name| matches!(name, "content" | "datetime" | "href" | "src" | "title" | "alt");
        for (_, text) in
            node.attributes.iter().filter(|(name, text)| is_text(*name) && is_short(text.len()))
        {
            let own = likeness(text);
            if own > best.0 {
                best = (own, Some(text.to_string()));
            }
        }
    }
    best.1
}

fn needs_rendering(outline: &Outline) -> bool {
    let nodes = || outline.nodes.iter();
    let is_mount = |id| matches!(id, "root" | "app" | "__next" | "__nuxt");
    let has_empty_mount =
        nodes().any(|node| node.range.is_empty() && node.attribute("id").is_some_and(is_mount));
    nodes().any(|node| node.tag == "script") && (outline.key.len() < LEAST_TEXT || has_empty_mount)
}
