//! `#[page(article)]`, and the options `markdown` and `without`.

use typed_spider::prelude::*;

use crate::support::page;

#[derive(Item, Debug)]
struct Story {
    #[page(article)]
    text: String,
    #[page(article, markdown, without = "blockquote")]
    markdown: String,
    #[page(article, html, without = xpath(".//p[b]"))]
    html: String,
    #[page(article, re = r"(\d+) degrees")]
    degrees: u8,
}

#[test]
fn an_article_is_text_markdown_or_markup() {
    let more = "Pour the water over the leaves, and wait for two minutes. ".repeat(6);
    let more = more.trim();
    let story = Story::extract(&page(&format!(
        "<nav>Home</nav><div><h1>Tea</h1><p>Heat the water to <b>80</b> degrees first.</p>\
         <blockquote>Never boil it.</blockquote><p>{more}</p><aside>Share</aside></div>"
    )))
    .unwrap();
    assert_eq!(story.text, format!("Heat the water to 80 degrees first.\nNever boil it.\n{more}"));
    assert_eq!(story.markdown, format!("Heat the water to **80** degrees first.\n\n{more}"));
    assert_eq!(
        story.html,
        format!("<div><blockquote>Never boil it.</blockquote><p>{more}</p></div>")
    );
    assert_eq!(story.degrees, 80);
}

#[test]
fn a_page_with_no_article_has_a_missing_value() {
    #[derive(Item)]
    struct Lenient {
        #[page(article)]
        text: Option<String>,
        #[page(article)]
        #[css("p")]
        fallback: String,
    }
    let page = page("<p>Log in</p>");
    let error = Story::extract(&page).unwrap_err().to_string();
    assert!(error.contains("text: ") && error.contains("page(article)"), "{error}");
    let lenient = Lenient::extract(&page).unwrap();
    assert_eq!((lenient.text, &*lenient.fallback), (None, "Log in"));
}

#[test]
fn what_an_article_is_read_without_has_no_part_in_finding_it() {
    #[derive(Item)]
    struct Post {
        #[page(article, without = "#terms")]
        text: String,
    }
    let text = "Pour the water over the leaves, and wait for two minutes. ".repeat(6);
    let terms = "These terms are much longer than the story that they follow. ".repeat(60);
    let html = format!("<div><p>{text}</div><div id=terms><p>{terms}</div>");
    assert_eq!(Post::extract(&page(&html)).unwrap().text, text.trim());
}

#[test]
fn without_works_with_every_way_to_read_an_element() {
    #[derive(Item)]
    struct Tea {
        #[css("div", without = ".share")]
        text: String,
        #[css("div", without = ".share", raw)]
        raw: String,
        #[css("div", without = ".share", readable)]
        readable: String,
        #[css("div", without = css(".share"), html)]
        html: String,
        #[xpath("//div", without = ".share", markdown)]
        markdown: String,
        #[css("span.price", without = "span")]
        prices: Vec<f64>,
        #[css("h1", without = "a")]
        emptied: Option<String>,
    }
    let html = "<div><p>a<b class=share>x</b></p><p><i>b</i></p></div><h1><a>c</a></h1>\
                <span class=price><span>$6</span>$4</span><span class=price>$5</span>";
    let tea = Tea::extract(&page(html)).unwrap();
    assert_eq!([tea.text, tea.raw, tea.readable], ["a b", "ab", "a\nb"]);
    assert_eq!([tea.html, tea.markdown], ["<div><p>a</p><p><i>b</i></p></div>", "a\n\n*b*"]);
    assert_eq!((tea.prices, tea.emptied), (vec![4.0, 5.0], None));
}

#[test]
fn digits_on_both_sides_of_what_is_left_out_make_no_number() {
    #[derive(Item, Debug)]
    struct Offer {
        #[css("p", without = "i")]
        _price: u32,
    }
    assert!(Offer::extract(&page("<p>12<i>.</i>500")).is_err());
}
