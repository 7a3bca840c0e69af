//! What further pages add, with labels and without.

use typed_spider_suggest::{Rows, suggest};

use crate::{attributes, example};

#[test]
fn an_unlabelled_page_shows_what_is_boilerplate() {
    let html = |name| format!("<h1>Sencha</h1><p class=product>{name}");
    let labelled = || example("1.html", &html("Sencha"), &[("value", "Sencha")]);
    assert!(
        attributes(&suggest(&[labelled()], Rows::Detect).fields[0]).starts_with(r#"#[css("h1")]"#)
    );

    let suggestion = suggest(&[labelled(), example("2.html", &html("Assam"), &[])], Rows::Detect);
    let expected = "#[derive(Item, Serialize)]\nstruct Tea {\n    #[css(\".product\")]\n    \
        value: String, // 2.html: \"Assam\"\n}\n";
    assert_eq!(suggestion.to_rust("tea"), expected);
}

#[test]
fn a_page_on_which_proposals_differ_is_the_one_to_label() {
    let html = |list, sale| format!("<b class=regular>{list}</b><b class=charged>{sale}</b>");
    let examples = |label: &[(&str, &str)]| {
        [
            example("1.html", &html("$4", "$4"), &[("price", "$4")]),
            example("2.html", &html("$5", "$5"), &[]),
            example("3.html", &html("$9", "$7"), label),
        ]
    };
    let notes = suggest(&examples(&[]), Rows::Detect).notes();
    assert!(notes[0].ends_with("on 3.html; label that page"), "{notes:?}");

    let settled = suggest(&examples(&[("price", "$7")]), Rows::Detect);
    assert_eq!(attributes(&settled.fields[0]), r#"#[css(".charged")]"#);
    assert!(settled.notes().is_empty());
}

#[test]
fn two_layouts_get_fallbacks_and_an_absent_value_an_option() {
    let examples = [
        example("1.html", "<i>New</i><b class=price>$4</b>", &[("price", "$4")]),
        example("2.html", "<b class=price>$9</b><p><i class=sale>$7</i>", &[("price", "$7")]),
        example("3.html", "<b>Sold out</b>", &[("price", "")]),
    ];
    let suggestion = suggest(&examples, Rows::Detect);
    assert_eq!(attributes(&suggestion.fields[0]), r#"#[css(".sale")] #[css(".price")]"#);
    assert_eq!(suggestion.fields[0].rust_type(), "Option<Price>");
    assert!(suggestion.errors().is_empty());
}

#[test]
fn labels_that_no_proposal_meets_are_an_error() {
    let html = "<b id=one>Sencha</b><b id=other>Assam</b>";
    let examples = [
        example("1.html", html, &[("name", "Sencha")]),
        example("2.html", html, &[("name", "Assam")]),
    ];
    let suggestion = suggest(&examples, Rows::Detect);
    assert!(suggestion.errors()[0].ends_with("check that label"));
    assert!(suggestion.to_rust("Tea").contains("// FIXME"));
}
