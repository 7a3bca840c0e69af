//! The main text of a page.

use typed_spider::prelude::*;

use crate::support::page;

const FIRST: &str = "Green tea is steamed within hours of being picked, which stops it from darkening \
    and keeps the taste of the leaf as it was in the field on that morning.";
const SECOND: &str = "Black tea is left to wither and then rolled, so that the air can reach its juices \
    and turn them to the colour that gives it its name in most languages.";
const OTHER: &str = "This sentence is long enough to pass for prose, but it is about something else \
    altogether, and no reader came to the page for it.";

fn article(html: &str) -> Option<String> {
    let html = html.replace("FIRST", FIRST).replace("SECOND", SECOND).replace("OTHER", OTHER);
    let text = page(&html).article()?.readable_text();
    Some(text.replace(FIRST, "FIRST").replace(SECOND, "SECOND").replace(OTHER, "OTHER"))
}

#[test]
fn the_article_is_found_amid_a_pages_furniture() {
    let teasers = "<li><h3><a href=/a>The headline of another page</a></h3><p>OTHER".repeat(5);
    for html in [
        "<nav><a href=/>Home</a></nav><h1>Tea</h1><p>FIRST<p>SECOND<footer>OTHER</footer>".into(),
        format!("<div><p>FIRST<p>SECOND</div><div id=comments>{}</div>", "<p>OTHER".repeat(9)),
        format!("<div><div><p>FIRST<p>SECOND</div><ul>{teasers}</ul></div>"),
        "<div class=sidebar-layout><div><p>FIRST<p>SECOND</div><div class=sidebar><p>OTHER".into(),
        "<article class='tag-comments has-ads'><div class=x>FIRST</div><div class=x>SECOND".into(),
        "<form><table><tr><td><a href=/>Home</a><td>FIRST<br><br>SECOND</table></form>".into(),
        "<div itemprop=articleBody><p>FIRST<p>SECOND</div><div><p>OTHER</div>".into(),
    ] {
        assert_eq!(article(&html).as_deref(), Some("FIRST\nSECOND"), "{html}");
    }
}

#[test]
fn clutter_inside_it_is_left_out_and_its_structure_is_kept() {
    let html = "<article><h1>Tea</h1><p class=byline>By Ann Lee, who writes on drinks.<p>FIRST</p>
        <figure><img src=/a.jpg><figcaption>OTHER</figcaption></figure><div class=ad-slot>Advert</div>
        <p><a href=/b>Read another story of ours</a><h2 id=related>Black</h2>
        <p>SECOND <a class=author href=/c>Lu Yu</a> said so.<button>Copy</button>
        <pre><span class=comment>// brew</span></pre><ul><li>Assam</ul>
        <ul class=shareButtons><li>Post</ul><h3>More</h3></article>";
    assert_eq!(article(html).unwrap(), "FIRST\nBlack\nSECOND Lu Yu said so.\n// brew\nAssam");
    let page = page(&html.replace("FIRST", FIRST).replace("SECOND", SECOND));
    assert_eq!(page.article().unwrap().select(css!("img::attr(src)")).get_all(), ["/a.jpg"]);
}

#[test]
fn an_article_that_waits_for_a_script_to_show_it_is_found() {
    for html in [
        "<p>Loading</p><div hidden id=S:0><main><p>FIRST<p>SECOND</main></div>",
        "<body style='display: none'><p>FIRST<p>SECOND",
        "<article><h1>Tea</h1><p>FIRST<p>SECOND</p><div class=comments hidden>OTHERS</div>",
        "<div><p>FIRST<p>SECOND</div><div hidden><h1>Terms</h1>OTHERS</div>",
    ] {
        let html = html.replace("OTHERS", &"<p>OTHER".repeat(12));
        assert_eq!(article(&html).as_deref(), Some("FIRST\nSECOND"), "{html}");
    }
    let rest = "<p>FIRST<p>SECOND".repeat(2);
    let html = format!("<article><h1>Tea</h1><p>OTHER</p><div hidden>{rest}</div>");
    assert_eq!(article(&html).unwrap(), "FIRST\nSECOND\nFIRST\nSECOND");
    assert_eq!(article(&format!("<h1>Log in</h1><div hidden>{rest}</div>")), None);
}

#[test]
fn the_links_of_a_round_up_are_its_text() {
    let list = "<li><p><a href=/a>The name of a shop</a><p>OTHER".repeat(3);
    let entries = "The name of a shop\nOTHER\n".repeat(3);
    let text = article(&format!("<div><p>FIRST</p><ul>{list}</ul><p>SECOND</div>"));
    assert_eq!(text.unwrap(), format!("FIRST\n{entries}SECOND"));
    let text =
        article("<div><p>FIRST<p>SECOND<p><a href=/a>OTHER</a><p><a href=/b>OTHER</a></div>");
    assert_eq!(text.unwrap(), "FIRST\nSECOND\nOTHER\nOTHER");
}

#[test]
fn a_short_article_in_a_dense_script_counts() {
    let text = "绿茶在采摘后几个小时内就要杀青，这样可以保持茶叶的颜色和田间的味道。".repeat(3);
    assert_eq!(article(&format!("<div><a href=/>首页</a></div><div>{text}</div>")), Some(text));
}

#[test]
fn a_page_with_no_article_has_none() {
    for html in [
        String::new(),
        "<h1>Not found</h1><div class=entry-content><p>It looks like nothing was found here."
            .into(),
        "<h1>Log in</h1><form><p>Enter the name and the password that we sent you.<input></form>"
            .into(),
        "<div id=app></div><noscript>OTHER OTHER</noscript><footer><p>OTHER<p>OTHER</footer>"
            .into(),
        "<div class=cookie-banner><p>OTHER<p>OTHER<p>OTHER</div>".into(),
        "<div><h2><a href=/a>The headline of another page</a></h2><p>OTHER OTHER</div>".repeat(6),
        "<article><h2>Post</h2><p>OTHER<p>OTHER</article>".repeat(6),
        "<li><a href=/a><img src=a>Sencha, 100 g</a><p>$4.50".repeat(60),
    ] {
        assert_eq!(article(&html), None, "{html}");
    }
    let url = Url::parse("https://shop.example/").unwrap();
    let json = format!(r#"{{"text": "{FIRST} {SECOND}"}}"#);
    assert!(Page::new(url, Some("application/json"), json).article().is_none());
}

#[test]
fn deep_and_wide_pages_are_read() {
    let deep = format!("{}<p>FIRST<p>SECOND", "<div><span>".repeat(20_000));
    assert_eq!(article(&deep).as_deref(), Some("FIRST\nSECOND"));
    let wide = article(&"<div><p>FIRST</p><div class=ad>x</div></div>".repeat(5000)).unwrap();
    assert_eq!(wide, ["FIRST"; 5000].join("\n"));
}
