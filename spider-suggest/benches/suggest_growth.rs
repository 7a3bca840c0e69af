//! The time of a suggestion as its page grows tenfold, twice, for pages of several shapes.

use std::hint::black_box;
use std::time::Instant;

use typed_spider_core::{Page, Url};
use typed_spider_suggest::{Example, Rows, suggest};

/// A page of this many parts, and its labels.
type Shape = fn(usize) -> (String, Vec<(&'static str, String)>);

fn repeat(count: usize, part: fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

fn card(n: usize) -> String {
    format!("<div class=card><h2><a href=/tea/{n}>Tea {n}</a></h2><b class=price>${n}.50</b></div>")
}

fn main() {
    let shapes: [(&str, Shape); 6] = [
        ("a product among others", |count| {
            let html = repeat(count, card) + "<h1>Sencha</h1><dl><dt>Origin<dd>Japan</dl>";
            (html, vec![("name", "Sencha".into()), ("origin", "Japan".into())])
        }),
        ("a listing", |count| {
            (repeat(count, card), vec![("name", "Tea 7".into()), ("price", "$7.50".into())])
        }),
        ("a list, all labelled", |count| {
            let html = format!("<h2>Steps</h2>{}", repeat(count, |n| format!("<p>Step {n}</p>")));
            (html, (0..count).map(|n| ("steps", format!("Step {n}"))).collect())
        }),
        ("a value that is everywhere", |count| {
            (
                repeat(count, |n| format!("<p title=tea><b>Tea</b> {n} Tea</p>")),
                vec![("name", "Tea".into())],
            )
        }),
        ("a value in a script", |count| {
            let teas = repeat(count, |n| format!("{{name: 'Tea {n}'}},"));
            (
                format!("<script>state = {{teas: [{teas}], sku: 'S-1'}}</script>"),
                vec![("sku", "S-1".into())],
            )
        }),
        ("a value that is missing", |count| {
            (repeat(count, card), vec![("name", "Coffee 7".into())])
        }),
    ];
    println!("{:28}{:>12}{:>12}{:>12}", "ms, by parts", 500, 5_000, 50_000);
    for (name, shape) in shapes {
        print!("{name:28}");
        for count in [500, 5_000, 50_000] {
            let (html, labels) = shape(count);
            let page = Page::new(Url::parse("https://shop.example/").unwrap(), None, html);
            let example = Example::new("page", page);
            let example =
                labels.iter().fold(example, |page, (field, value)| page.with(field, value));
            let started = Instant::now();
            black_box(suggest(&[example], Rows::Detect));
            print!("{:12.1}", started.elapsed().as_secs_f64() * 1e3);
        }
        println!();
    }
}
