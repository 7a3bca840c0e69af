//! The tree is the one that html5ever builds alone.

use proptest::prelude::*;
use typed_spider_select::{Document, Selector};

use crate::oracle::assert_same_tree;
use crate::soup::{ALL_NAMES, loosely_closed, misnested, nearly_tidy, soup};
use crate::{html, seeded, xpath};

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn tag_soup(markup in soup()) {
        assert_same_tree(&html(&markup));
    }

    /// The scanner reads in blocks, and has another way for what is near the end.
    #[test]
    fn tag_soup_far_from_the_end(markup in soup()) {
        assert_same_tree(&html(&format!("<body>{markup}{}", " ".repeat(64))));
    }

    #[test]
    fn nearly_tidy_markup(markup in nearly_tidy()) {
        assert_same_tree(&html(&markup));
    }

    #[test]
    fn loosely_closed_markup(markup in loosely_closed()) {
        assert_same_tree(&html(&markup));
    }

    #[test]
    fn misnested_formatting(markup in misnested()) {
        assert_same_tree(&html(&markup));
    }

    #[test]
    fn any_bytes_in_any_format(
        body in prop_oneof![any::<Vec<u8>>(), soup().prop_map(String::into_bytes)],
        content_type in prop::option::of(prop_oneof![Just("text/xml".to_owned()), ".{0,20}"]),
    ) {
        let document = Document::new(content_type.as_deref(), body);
        let markup = document.select(Selector::xpath("/").unwrap()).first().unwrap().html();
        prop_assert!(!markup.contains('\r') || document.text().contains("&#"));
    }
}

#[test]
fn text_that_the_builder_holds_back_or_splits() {
    for markup in [
        "<table>a</> <tr><td>b",
        "<table> <!doctype html>a<tr>",
        "<frameset> a b\nc </frameset> d e",
        "<template><col> a b </template>",
        "<head> \n a b",
        "<body><svg></body></svg><!--after the body-->",
        "<body>a</body><!--1--> </html><!--2--> b<!--3--></body><!--4-->",
        "<body><pre><b></b>\na\0b</pre><svg>\0a\0</svg><table> \0 a\0b</table></body>\0<!--c-->",
        "<html> <!doctype html> <head> \0 a",
        "<table><b><tr><td>a<i>b</b></i><td>c</table>d",
        "<pre>\n\na</pre><textarea>\n b</textarea>",
        "<svg><style> <![CDATA[a<b]]> </style></svg>",
    ] {
        assert_same_tree(&html(markup));
    }
}

#[test]
fn every_element_in_every_kind_of_place() {
    const PLACES: &str = "<head> <body> <p> <p><span> <h1> <ul><li> <dl><dd><div> <a> <b><b><b> \
        <button> <form> <select> <select><option> <select><optgroup> <ruby><rt> <table> \
        <table><colgroup> <table><caption> <table><tbody> <table><tr> <table><tr><td> <table><div> <table><tr><p> <head><noscript> <svg> \
        <svg><title> <math> <math><mi> <math><annotation-xml> <template><div> <template><tr></tr><div>";
    for place in PLACES.split_whitespace() {
        let body = if place.starts_with("<head>") { "" } else { "<body><div>" };
        for name in ALL_NAMES.split_whitespace() {
            for rest in [
                format!("<{name}>a</{name}>b<{name}/>\nc<{name}><tr>d"),
                format!("a</{name}>b<{name}><span>c</{name}><p>d</span>"),
                format!("<span><{name}>a</span>b<{name}><div>c</{name}>d</div><li>e"),
            ] {
                assert_same_tree(&html(&format!("{body}{place}{rest}")));
            }
        }
    }
}

#[test]
fn misnesting_that_leaves_an_element_right_inside_its_like() {
    for markup in [
        "<body><ul><li><form><li><span></form></span><li>a",
        "<body><option><a><option><table><a></a></table><option>a",
    ] {
        assert_same_tree(&html(markup));
    }
}

#[test]
fn four_anchors_alike_are_three() {
    let left_open = format!("<a href=x>{}", "<div>".repeat(9));
    assert_same_tree(&html(&format!("<section>{}</section>text", left_open.repeat(6))));
}

#[test]
fn noscript_and_template_hold_elements() {
    let page = html("<body><noscript><img src=a></noscript><template><p>b</template>");
    assert_eq!(xpath(&page, "//noscript/img/@src | //template/p"), ["a", "b"]);
}

#[test]
fn outer_html_reads_back_the_same() {
    let markup =
        "<div title=\"a&quot;&amp;\">1 &lt; 2&nbsp;<br><!--c--><script>a<b&&c</script></div>";
    let page = html(markup);
    assert_eq!(page.select(Selector::css("div").unwrap()).first().unwrap().html(), markup);
}

#[test]
fn a_tree_has_nothing_of_those_before_it() {
    let kept = html(&"<p id=kept>x".repeat(50));
    assert_same_tree(&kept);
    for count in [100, 60, 200, 1] {
        assert_same_tree(&html(&"<b id=1><p class=a>x</b>y</p>".repeat(count)));
    }
    assert_same_tree(&kept);
}

#[test]
fn a_document_can_be_shared_between_threads() {
    let page = html("<p>shared");
    std::thread::scope(|scope| {
        let readers = [(); 2].map(|()| scope.spawn(|| xpath(&page, "//p")));
        readers.into_iter().for_each(|reader| assert_eq!(reader.join().unwrap(), ["shared"]));
    });
}
