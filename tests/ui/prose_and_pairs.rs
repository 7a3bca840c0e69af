use std::collections::BTreeMap;

use typed_spider::prelude::*;

#[derive(Item)]
struct Story {
    #[page(article, markdown, html)]
    both: String,
    #[page(article)]
    number: u32,
    #[css("p", markdown)]
    date: u32,
    #[css("p", without = ".share[")]
    malformed: String,
    #[css("p", without = ".//aside")]
    xpath_as_css: String,
    #[css("p", without = xpath("//aside"))]
    whole_page: String,
    #[css("p", without = "a::text")]
    not_elements: String,
    #[css("p::text", without = "a")]
    nothing_inside: String,
}

#[derive(Item)]
struct Specs {
    #[css("table", pairs)]
    not_a_map: String,
    #[css("table::text", pairs)]
    not_elements: BTreeMap<String, String>,
    #[css("table", pairs, join = ",")]
    joined: BTreeMap<String, String>,
    #[css("table", pairs)]
    #[css("dl")]
    only_some: BTreeMap<String, String>,
    #[css("table", pairs, decimal = ',')]
    not_numbers: BTreeMap<String, String>,
    #[json("/specs", pairs)]
    data: BTreeMap<String, String>,
}

fn callback(page: &Page) {
    page.select("h1");
    page.select(css!("p")).re(re!(r"(\d+"));
}

fn main() {}
