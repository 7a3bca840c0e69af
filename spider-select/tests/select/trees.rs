//! The tree is the one that html5ever builds alone.

use proptest::prelude::*;
use typed_spider_select::{Document, Selector};

use crate::oracle::assert_same_tree;
use crate::soup::{misnested, nearly_tidy, soup};
use crate::{html, seeded, xpath};

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn tag_soup(markup in soup()) {
        assert_same_tree(&html(&markup));
    }

    #[test]
    fn nearly_tidy_markup(markup in nearly_tidy()) {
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
        "<pre>\n\na</pre><textarea>\n b</textarea>",
        "<svg><style> <![CDATA[a<b]]> </style></svg>",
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
fn a_document_can_be_shared_between_threads() {
    let page = html("<p>shared");
    std::thread::scope(|scope| {
        let readers = [(); 2].map(|()| scope.spawn(|| xpath(&page, "//p")));
        readers.into_iter().for_each(|reader| assert_eq!(reader.join().unwrap(), ["shared"]));
    });
}
