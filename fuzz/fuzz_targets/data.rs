//! No text makes the readers of JSON, scripts and schema.org data panic. What they write is JSON,
//! and they read strict JSON as serde does.

#![no_main]

use serde_json::Value;
use typed_spider_select::Document;
use typed_spider_select::data::schema::{Statements, Syntaxes};
use typed_spider_select::data::{Datum, Integers, Json, Leaves, Literals, Target, with_reasons};

fn walk(datum: Datum) {
    let written = datum.to_json(Integers::AsNumbers);
    for json in [&written, &with_reasons(&written)] {
        serde_json::from_str::<serde::de::IgnoredAny>(json).expect(json);
    }
    for pointer in ["", "/a", "/a/0/a", "/*/*"] {
        for leaves in [Leaves::Whole, Leaves::Texts, Leaves::Rows] {
            for found in datum.follow(pointer, leaves, false).into_iter().flatten().flatten() {
                found.text();
                found.currency();
            }
        }
        datum.explain_miss("it", pointer);
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let json = Json::read(text);
    json.iter().for_each(|json| walk(json.root().into()));
    // serde reads `-0` as a float.
    if let Some(strict) = serde_json::from_str::<Value>(text).ok().filter(|_| !text.contains("-0"))
    {
        let written = Datum::from(json.expect("it is JSON").root()).to_json(Integers::AsNumbers);
        assert_eq!(serde_json::from_str::<Value>(&written).expect(&written), strict);
    }

    let html =
        format!("<script>{text}</script><script type=application/ld+json>{text}</script>{text}");
    let document = Document::new(Some("text/html; charset=utf-8"), html);
    Literals::of(&document, None).variables().into_iter().for_each(|(_, value)| walk(value));
    for target in ["a", "a.a", "a:", "a()"].map(Target::parse) {
        let literals = Literals::of(&document, Some(target));
        let places = literals.places(target, "/a", 0..u32::MAX);
        places.into_iter().flatten().for_each(|place| walk(place.datum));
    }
    let statements = Statements::of(&document, Syntaxes::All);
    for thing in &statements.things {
        let entity = statements.graph(&document).datum(thing.node);
        entity.entities_within("Thing").into_iter().chain([entity]).for_each(walk);
    }
});
