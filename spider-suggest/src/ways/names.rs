//! What the names in markup say: whether one is made by a tool, is about looks, or means the field.

use crate::text::{has_digit, key, words};

/// The words that sites use for the same thing. A field's name picks its lines.
const SYNONYMS: &str = "\
title name headline heading model
author authors byline writer creator by contributor
date published posted pubdate publication time datetime created
price prices cost amount msrp
tag tags keyword keywords topic topics label labels
category categories genre genres section breadcrumb
step steps instruction instructions direction directions method preparation
description summary abstract excerpt
body content text article
brand manufacturer maker make mfr
company employer organization
location address locality city
phone telephone tel
rating score stars
image photo picture thumbnail img
website url link homepage web
sku id code
stock availability";

/// The first words of classes that are about looks or state, in common frameworks and by hand.
const LOOKS: &str = "absolute active align alt antialiased bg big black block blue bold border \
    bottom break center centered clear clearfix col collapse cols column columns container current \
    cursor d dark display even fade first fixed fl flex float font fr full fw gap gray green grey \
    grid grow h has hidden hover inline inner is italic items justify large last leading left lg \
    light list m max mb md me medium middle min ml mr ms mt mx my no normal nowrap odd opacity open \
    order outer overflow p pad padding pb pe pl pr ps pt pull px py red relative right rounded row \
    selected self shadow show shrink size sm small space span text top tracking transition truncate \
    tw u underline uppercase visible w white whitespace wrap wrapper xl xs z";

/// What a field is about.
pub(crate) struct Topic {
    own: Vec<String>,
    related: Vec<&'static str>,
    /// The keys of the example values of all fields, in lower case.
    values: Vec<String>,
}

impl Topic {
    /// `values` are those of all the item's fields. No selector may be built on them.
    pub fn new<'a>(field: &str, values: impl IntoIterator<Item = &'a str>) -> Self {
        let own = words(field);
        let is_own = |word: &str| own.iter().any(|own| own == word);
        let lines = SYNONYMS.lines().filter(|line| line.split(' ').any(is_own));
        let related = lines.flat_map(|line| line.split(' ')).collect();
        let values = values.into_iter().take(200).map(letters).collect();
        Self { own, related, values }
    }

    /// How surely a name or a label means the field, from 0 to 1.
    pub fn affinity(&self, name: &str) -> f32 {
        let words = words(name);
        let stem = |word: &str| word.trim_end_matches('s').to_owned();
        let is_own = |word: &String| {
            let word = stem(word);
            let fits = |own: String| own == word || own.len() > 3 && word.contains(&own);
            self.own.iter().filter(|own| own.len() > 1).map(|own| stem(own)).any(fits)
        };
        if words.iter().any(is_own) {
            1.0
        } else if words.iter().any(|word| self.related.contains(&&**word)) {
            0.7
        } else {
            0.0
        }
    }

    /// Whether a name or a label has an example value in it, and so belongs to one page.
    pub fn is_echo(&self, text: &str) -> bool {
        let text = letters(text);
        self.values.iter().any(|value| *value == text || value.len() > 3 && text.contains(value))
    }
}

fn letters(text: &str) -> String {
    key(text).to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Whether a tool made the name, so that the next build or the next page has another.
pub(super) fn is_generated(name: &str) -> bool {
    let is_hash = |part: &str| {
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        let pairs = || part.as_bytes().windows(2);
        let turns = pairs().filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        let humps =
            pairs().filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        digits >= 3
            || part.len() >= 5 && turns.count() >= 2
            || (5..9).contains(&part.len()) && humps.count() >= 2
    };
    let is_styled = ["css-", "sc-", "jsx-", "svelte-", "astro-", "emotion-"];
    is_styled.iter().any(|prefix| name.starts_with(prefix)) || name.split(['-', '_']).any(is_hash)
}

/// The part of a generated name that a person wrote, as `Card_title__` is of `Card_title__x7Yz2`.
pub(super) fn written_prefix(name: &str) -> Option<&str> {
    let prefix = &name[..=name.rfind("__").map(|at| at + 1).or_else(|| name.rfind(['-', '_']))?];
    let is_hashed = is_generated(name) || prefix.ends_with("__") && prefix.contains("module");
    (is_hashed && prefix.len() > 5 && !is_generated(prefix)).then_some(prefix)
}

/// Whether a class says how an element looks, rather than what it is.
pub(super) fn is_about_looks(class: &str) -> bool {
    let words = words(class);
    let is_look = |word: &String| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        LOOKS.split(' ').any(|look| look == word)
    };
    let is_scaled = words.len() <= 2 || has_digit(class) || words.iter().all(|word| word.len() < 8);
    class.contains([':', '[', '/', '!'])
        || words.first().is_none_or(is_look) && is_scaled
        || 2 * words.iter().filter(|word| is_look(word)).count() > words.len()
}
