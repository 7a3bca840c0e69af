//! `#[derive(Item)]`: shapes, options, rows and errors.

use serde::Deserialize;
use typed_spider::prelude::*;

use crate::support::page;

#[test]
fn each_shape_treats_empty_values_in_its_own_way() {
    #[derive(Item)]
    struct Cells {
        #[css("td")]
        first: Option<String>,
        #[css("td::text")]
        first_text: String,
        #[css("td")]
        all: Vec<String>,
        #[css("td", re = r"\d+")]
        numbers: Vec<u32>,
        #[css("td", re = r"\d+")]
        places: Vec<Option<u32>>,
        #[css("td:empty")]
        only_gaps: Vec<Option<u32>>,
        #[css("th")]
        none: Vec<String>,
        #[css("th")]
        nothing: Option<Vec<String>>,
    }
    let cells =
        Cells::extract(&page("<table><tr><td></td><td> <b></b> a1 </td><td>b</td><td>22</td>"))
            .unwrap();
    assert_eq!((cells.first, &*cells.first_text), (None, "a1"));
    assert_eq!(cells.all, ["", "a1", "b", "22"]);
    assert_eq!((cells.numbers, cells.places), (vec![1, 22], vec![None, Some(1), None, Some(22)]));
    assert_eq!((cells.only_gaps, cells.none, cells.nothing), (vec![None], vec![], None));
}

#[test]
fn options_shape_the_text() {
    #[derive(Item)]
    struct Texts {
        #[css("p ::text", join = "/")]
        joined: String,
        #[css("p ::text", join = "")]
        glued: String,
        #[css("p ::text", join = "", squash)]
        glued_and_squashed: String,
        #[css("h1", join = "/")]
        joined_nothing: String,
        #[css("h1", join = "/")]
        optional_nothing: Option<String>,
        #[css("p::text", raw)]
        raw: Vec<String>,
        #[css("b", html)]
        html: String,
        #[css("p", squash)]
        squashed: String,
        #[css("p ::text", re = r"x(\d)|t(\w+)")]
        group: String,
        #[xpath("count(//b) = 1")]
        computed: bool,
    }
    let texts = Texts::extract(&page("<p> one  <b class=x>two</b> <i>three</i>\n</p>")).unwrap();
    assert_eq!(
        [texts.joined, texts.glued, texts.glued_and_squashed],
        ["one/two/three", "one  two three", "one two three"]
    );
    assert_eq!((&*texts.joined_nothing, texts.optional_nothing), ("", None));
    assert_eq!(texts.raw, [" one  ", " ", "\n"]);
    assert_eq!(
        [texts.html, texts.squashed, texts.group],
        ["<b class=\"x\">two</b>", "one two three", "wo"]
    );
    assert!(texts.computed);
}

#[test]
fn fallbacks_defaults_and_the_response() {
    #[derive(Item)]
    struct Product {
        #[css("h1")]
        #[css("h2")]
        #[css("h3", re = "Buy (.*)")]
        name: String,
        #[css(".stock", default)]
        stock: u32,
        #[css(".minimum", default = 1)]
        minimum: u32,
        #[css(".unit", default = "piece")]
        unit: String,
        #[css(".colour", default = "plain")]
        colour: Option<String>,
        #[css("h2", exists)]
        has_subtitle: bool,
        #[css("h4", exists)]
        #[css("h3", re = "Sell", exists)]
        is_sold: bool,
        #[page(url)]
        url: String,
        #[page(status)]
        status: u16,
        #[item(skip)]
        r#type: Vec<u8>,
    }
    let p = Product::extract(&page("<h2> </h2><h3>Buy tea</h3>")).unwrap();
    assert_eq!(
        (&*p.name, p.stock, p.minimum, &*p.unit, p.colour.as_deref()),
        ("tea", 0, 1, "piece", Some("plain"))
    );
    assert_eq!(
        (p.has_subtitle, p.is_sold, &*p.url, p.status, p.r#type),
        (true, false, "https://shop.example/a/b?q", 200, vec![])
    );
}

#[test]
fn a_parse_function_may_give_one_value_or_the_whole_field() {
    fn stars(text: &str) -> Result<usize, String> {
        Some(text.matches('*').count()).filter(|&count| count > 0).ok_or("no stars".into())
    }
    fn words(text: &str) -> anyhow::Result<Vec<String>> {
        Ok(text.split(',').map(String::from).collect())
    }
    #[derive(Debug, Item)]
    struct Review {
        #[css("b", parse = stars)]
        stars: Vec<usize>,
        #[css("i", parse = words)]
        tags: Vec<String>,
        #[css("u", parse = str::parse::<std::net::Ipv4Addr>)]
        address: Option<std::net::Ipv4Addr>,
    }
    let review = Review::extract(&page("<b>**</b><b>*</b><i>a,b</i>")).unwrap();
    assert_eq!(
        (review.stars, review.tags, review.address),
        (vec![2, 1], vec!["a".into(), "b".into()], None)
    );
    let error = Review::extract(&page("<b>*</b><b>-</b>")).unwrap_err();
    assert_eq!(
        error.fields()[0].to_string(),
        "stars[1]: \"-\" could not be parsed: no stars (selector `b`)"
    );
}

#[derive(Debug, PartialEq, Item)]
#[item(nested)]
struct Offer {
    #[xpath("@data-seller")]
    seller: String,
    #[css("b")]
    price: Option<f64>,
}

#[test]
fn nested_items_are_read_from_their_elements() {
    #[derive(Debug, Item)]
    struct Listing {
        #[css("li")]
        offers: Vec<Offer>,
        #[css("li.best")]
        #[css("li:last-child")]
        best: Offer,
        #[css("li.used")]
        used: Option<Offer>,
    }
    let listing =
        Listing::extract(&page("<li data-seller=a><b>1.5</b><li data-seller=b>")).unwrap();
    let offer = |seller: &str, price| Offer { seller: seller.into(), price };
    assert_eq!(listing.offers, [offer("a", Some(1.5)), offer("b", None)]);
    assert_eq!((listing.best, listing.used), (offer("b", None), None));

    let error =
        Listing::extract(&page("<li data-seller=a><li><b>free</b><li data-seller=c>")).unwrap_err();
    assert_eq!(
        error.fields().iter().map(|field| &*field.field).collect::<Vec<_>>(),
        ["offers[1].seller", "offers[1].price"]
    );
}

#[test]
fn an_error_names_the_item_the_url_and_every_failing_field() {
    #[derive(Debug, Item)]
    #[expect(dead_code)]
    struct Film {
        #[css("h1")]
        #[xpath("//title")]
        name: String,
        #[css("b::text")]
        score: Option<f64>,
        #[css("i")]
        plot: String,
        #[css("b", re = r"\d{4}")]
        year: u16,
        #[css("i")]
        lengths: Vec<u16>,
    }
    let error = Film::extract(&page("<b>n/a\u{1b}[0m</b><i> </i>")).unwrap_err();
    let expected = r#"could not read Film from https://shop.example/a/b?q
  name: nothing matches; if it may be missing, use `Option` or `default` (selector `h1`, then `//title`)
  score: "n/a\u{1b}[0m" is not a number; add `re` to pick one out, or `parse` to read it yourself (selector `b::text`)
  plot: the match is empty; if it may be, use `Option` or `default` (selector `i`)
  year: "n/a\u{1b}[0m" has nothing for `re = "\\d{4}"` (selector `b`)
  lengths[0]: "" is empty; use `Vec<Option<_>>` (selector `i`)"#;
    assert_eq!(error.to_string(), expected);
}

#[test]
fn json_in_scripts_and_attributes() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Place {
        lat: f64,
    }
    #[derive(Debug, Item)]
    struct Map {
        #[css("script", re = r"places = (.*);", json)]
        places: Vec<Place>,
        #[css("a::attr(data-place)", json)]
        pins: Vec<Place>,
        #[css("a::attr(data-place)", json)]
        first: Option<Place>,
    }
    let map = Map::extract(&page(
        r#"<script>places = [{"lat": 1}, {"lat": 2}];</script><a data-place='{"lat":3}'>"#,
    ))
    .unwrap();
    assert_eq!(map.places, [Place { lat: 1.0 }, Place { lat: 2.0 }]);
    assert_eq!((map.pins, map.first), (vec![Place { lat: 3.0 }], Some(Place { lat: 3.0 })));
    let error = Map::extract(&page(r#"<script>places = [{"lat": 1}, {"lat": "x"}];</script>"#))
        .unwrap_err();
    assert!(error.to_string().contains("at `[1].lat`"), "{error}");
}

#[test]
fn json_ld_is_found_in_arrays_and_graphs() {
    #[derive(Debug, Item)]
    struct Product {
        #[json_ld("Product", "/name")]
        name: String,
        #[json_ld("Product", "/offers/price", decimal = ',')]
        prices: Vec<f64>,
        #[json_ld("Product", "/offers/1/stock")]
        stock: u32,
        #[json_ld("Product", "/image")]
        images: Vec<Url>,
        #[json_ld("Product", "/brand", json)]
        brand: serde_json::Value,
        #[json_ld("Recipe", "/name")]
        recipe: Option<String>,
    }
    let html = r#"<script type="application/ld+json">{"@type": "WebSite", broken</script>
        <script type="application/ld+json">//<![CDATA[
        [{"@type": "Store", "name": "Shop"}, {"@graph": [{"@type": ["Thing", "https://schema.org/Product"],
          "name": "Green
tea", "image": "/t.png", "brand": {"name": "Hill"}, "offers": [{"price": 1.234}, {"price": "2,50", "stock": 7.0}]}]}]
        //]]></script>"#;
    let product = Product::extract(&page(html)).unwrap();
    assert_eq!(
        (&*product.name, product.prices, product.stock, product.recipe),
        ("Green tea", vec![1.234, 2.5], 7, None)
    );
    assert_eq!(
        (product.images[0].as_str(), &product.brand["name"]),
        ("https://shop.example/t.png", &"Hill".into())
    );

    let error = Product::extract(&page(r#"<script type="application/ld+json">{broken</script>"#))
        .unwrap_err();
    assert!(error.fields()[0].reason.contains("a JSON-LD script is malformed"), "{error}");
    let html = r#"<script type="application/ld+json">{"@type": "Product", "name": {"en": "Tea"}}</script>"#;
    assert!(Product::extract(&page(html)).unwrap_err().fields()[0].reason.contains("is an object"));
}

#[derive(Item)]
#[item(sample = "tests/ui/rain.html", sample = "../ui/snow.html")]
struct Sampled {
    #[css("h1")]
    _name: String,
    #[css(".plot")]
    _plot: Option<String>,
}

#[test]
fn items_may_be_generic_and_pages_may_be_xml() {
    #[derive(Item)]
    #[item(each = xpath("//item"))]
    struct Story<T: typed_spider::FromText> {
        #[xpath("pubDate")]
        day: T,
    }
    let feed = "<rss><item><pubDate>Tue, 3 Mar 2026 23:30:00 -0500</pubDate></item><item/></rss>";
    let feed =
        Page::new(Url::parse("https://news.example/").unwrap(), Some("application/rss+xml"), feed);
    let stories = Story::<typed_spider::jiff::civil::Date>::extract_all(&feed);
    assert_eq!(stories[0].as_ref().unwrap().day.to_string(), "2026-03-03");
    assert!(stories[1].as_ref().is_err_and(|error| error.to_string().contains("from row 2 of")));
}

#[test]
fn readable_text_has_its_line_breaks_and_no_scripts() {
    #[derive(Item)]
    struct Post {
        #[css("div", readable)]
        text: String,
    }
    let html = "<div> <p>First.</p><p>Sec<b>ond</b><br>line \n two<style>a{}</style></p>\
        <table><tr><td>a<td>b</table><pre>x\n  y</pre><script>go()</script></div>after";
    assert_eq!(Post::extract(&page(html)).unwrap().text, "First.\nSecond\nline two\na b\nx\n  y");
}

#[test]
fn a_row_reaches_the_page_with_css_and_json_ld_is_read_as_sites_write_it() {
    #[derive(Item)]
    #[item(each = css("li"))]
    struct Row {
        #[css("h1", absolute)]
        list: String,
        #[json_ld("Thing", "/name")]
        name: String,
        #[json_ld("Thing", "/name", raw)]
        raw: String,
    }
    let json = r#"{"@type": "Thing", "name": "O&#39;Brien &amp; ,] ?a&copy=1&reg_id=5;&copy", "a": [1, ], }"#;
    let row = Row::extract(&page(&format!(
        "<h1>Teas</h1><li><script type=application/ld+json>{json}</script>"
    )))
    .unwrap();
    assert_eq!(
        [row.list, row.name, row.raw],
        [
            "Teas",
            "O'Brien & ,] ?a&copy=1&reg_id=5;&copy",
            "O&#39;Brien &amp; ,] ?a&copy=1&reg_id=5;&copy"
        ]
    );
}

#[test]
fn one_selector_may_have_several_formats_and_a_zone() {
    #[derive(Debug, Item)]
    struct Story {
        #[css("time", zone = "Europe/Paris")]
        #[css("time", format = "%B %d, %Y", zone = "Europe/Paris")]
        #[css("b::text", zone = "UTC")]
        at: typed_spider::jiff::Timestamp,
    }
    let read = |text| Story::extract(&page(&format!("<time>{text}</time><b>2000-01-01</b>")));
    for (text, moment) in [
        ("2026-04-20T09:30-05:00", "2026-04-20T14:30:00Z"),
        ("2026-04-20 09:30", "2026-04-20T07:30:00Z"),
        ("January 5, 2026", "2026-01-04T23:00:00Z"),
        ("", "2000-01-01T00:00:00Z"),
    ] {
        assert_eq!(read(text).unwrap().at.to_string(), moment);
    }
    assert_eq!(read("soon").unwrap_err().fields().len(), 2);
}

#[test]
fn a_column_keeps_a_place_for_each_element() {
    #[derive(Item)]
    struct Columns {
        #[css("li > a::text")]
        names: Vec<Option<String>>,
        #[css("a:is(.x, :not(.x))::attr(data-id)")]
        ids: Vec<Option<u32>>,
        #[xpath("//a/@title", re = r"\d+")]
        grams: Vec<Option<u32>>,
        #[xpath("//a/@data-id | //b/text()")]
        union: Vec<Option<u32>>,
    }
    let html = "<li><a title=none> </a><li><a data-id=2></a><li><a title=50g>Tea</a><b>3</b>";
    let columns = Columns::extract(&page(html)).unwrap();
    assert_eq!(columns.names, [None, None, Some("Tea".into())]);
    assert_eq!([columns.ids, columns.grams], [[None, Some(2), None], [None, None, Some(50)]]);
    assert_eq!(columns.union, [Some(2), Some(3)]);
}
