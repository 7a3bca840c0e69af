//! What `repair` finds on a page that is not among the old ones.

use typed_spider_core::{Page, Url};
use typed_spider_suggest::{Example, repair};

use crate::{MIXED_STEPS, example, read, recipe};

fn repaired<T: AsRef<str>>(name: &str, old: &str, values: &[T], new: &str) -> Vec<String> {
    let values: Vec<_> = values.iter().map(|value| (name, value.as_ref())).collect();
    let url = Url::parse("https://shop.example/other").unwrap();
    let page = Page::new(url, Some("text/html; charset=utf-8"), new.to_owned());
    read(&repair(&[example("old", old, &values)], &[Example::new("new", page)]).fields[0], new)
}

fn prose(tea: &str) -> Vec<String> {
    let seasons = ["spring", "summer", "autumn", "winter", "the rains", "the drought"];
    let paragraph = |season| {
        format!(
            "In {season}, the growers of {tea} walk the hills, pick the leaves, and dry them with care."
        )
    };
    seasons.map(paragraph).into()
}

fn each<T: AsRef<str>>(tag: &str, texts: &[T]) -> String {
    texts.iter().map(|text| format!("<{tag}>{}</{tag}>", text.as_ref())).collect()
}

#[test]
fn steps_are_read_with_or_without_headings_as_before() {
    let (old, new) = (recipe(&MIXED_STEPS.replace("Boil", "Heat")), recipe(MIXED_STEPS));
    let steps = repaired("steps", &old, &["Heat", "Leaves", "Weigh", "Pour"], &new);
    assert_eq!(steps, ["Boil", "Leaves", "Weigh", "Pour"]);
    let steps = repaired("steps", &old, &["Heat", "Weigh", "Pour"], &new);
    assert_eq!(steps, ["Boil", "Weigh", "Pour"]);
}

#[test]
fn one_stray_paragraph_is_an_exception_and_several_are_a_rule() {
    let (before, after) = (prose("Sencha"), prose("Assam"));
    let old = format!("<article class=story>{}</article>", each("p", &before));
    let new = format!("<article><div class=body>{}</div></article>", each("p", &after));
    assert_eq!(repaired("paragraphs", &old, &before[1..], &new), after);
    assert!(repaired("paragraphs", &old, &before[2..], &new).is_empty());
}

#[test]
fn paragraphs_do_not_take_in_headings() {
    let (before, after) = (prose("Sencha"), prose("Assam"));
    let old = format!("<article class=story>{}</article>", each("p", &before));
    let blocks = each("p", &after[..3]) + "<h2>Later</h2>" + &each("p", &after[3..]);
    let blocks = blocks.replace("<p>", "<p class=x>").replace("<h2>", "<h2 class=x>");
    let new = format!("<article>{blocks}</article>");
    assert_eq!(repaired("paragraphs", &old, &before, &new), after);
}

#[test]
fn a_list_without_a_rival_needs_less_evidence() {
    let steps = |tea| {
        ["Weigh", "Rinse", "Warm", "Steep", "Strain", "Pour", "Sip"]
            .map(|verb| format!("{verb} the {tea}"))
    };
    let (before, after) = (steps("Sencha"), steps("Assam"));
    let story = each("p", &prose("tea"));
    let old = format!("<article>{story}</article><ol class=steps>{}</ol>", each("li", &before));
    let new = format!("<article>{story}</article><ol class=method>{}</ol>", each("li", &after));
    assert_eq!(repaired("steps", &old, &before, &new), after);
}

#[test]
fn ingredients_without_their_amounts_are_not_proposed() {
    let before = ["5 g of tea", "1 l of water", "2 lemons"];
    let old = format!("<ul class=ingredients>{}</ul>", each("li", &before));
    let new = |list| recipe(list).replace("recipeInstructions", "recipeIngredient");
    let bare = new(r#"["Black tea", "Whole milk", "Brown sugar"]"#);
    assert!(repaired("ingredients", &old, &before, &bare).is_empty());
    let whole = new(r#"["8 g of tea", "1 l of milk", "4 cloves"]"#);
    assert_eq!(repaired("ingredients", &old, &before, &whole).len(), 3);
}

#[test]
fn two_wordings_of_a_headline_are_no_rivals() {
    let html = |heading: &str, meta: &str| {
        format!("<meta property=og:title content='{meta}'><h1>{heading}</h1>")
    };
    let before = "Sencha growers expect a late harvest";
    let after = "Assam planters fear another dry summer";
    let title = |meta| repaired("title", &html(before, before), &[before], &html(after, meta));
    assert_eq!(title("Assam planters fear a new dry summer"), [after]);
    assert!(title("Read all of our stories from the hills").is_empty());
}

#[test]
fn of_two_sizes_of_a_picture_open_graph_has_the_one() {
    let html = |small: &str, large: &str| {
        format!("<meta name=image content='{small}'><meta property=og:image content='{large}'>")
    };
    let before = "https://shop.example/sencha.jpg";
    let new = html("https://shop.example/assam.jpg?w=1", "https://shop.example/assam.jpg?w=9");
    let image = repaired("image", &html(before, before), &[before], &new);
    assert_eq!(image, ["https://shop.example/assam.jpg?w=9"]);
}

#[test]
fn an_account_is_not_a_name() {
    let account = "<meta name=twitter:creator content=@annlee>";
    let old = format!("{account}<b class=x>Ann Lee</b>");
    assert!(repaired("author", &old, &["Ann Lee"], account).is_empty());
}

#[test]
fn a_title_does_not_gain_the_name_of_the_site() {
    let html = |title: &str| format!("<meta property=og:title content='{title}'>");
    let new = html("Assam in summer * Shop") + "<b class=title>Assam in summer</b>";
    let title = repaired("title", &html("Sencha in spring"), &["Sencha in spring"], &new);
    assert_eq!(title, ["Assam in summer"]);
}
