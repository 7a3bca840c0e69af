use typed_spider::prelude::*;

#[derive(Item)]
struct Product {
    #[schema("Prodcut", "/name")]
    name: String,
    #[json("data.items[0].id")]
    id: u32,
    #[js("var state", "/stock")]
    stock: u32,
    #[js("state", "/sizes/")]
    sizes: Vec<u32>,
    #[css("p", all)]
    numbers: Vec<u32>,
    #[css("p", re = r"\d+", all)]
    number: u32,
    #[css("p", re = r"\d+", after_join)]
    joined: u32,
    #[page(status, re = "2")]
    status: u16,
    #[page(url, html)]
    url: String,
}

#[derive(Item)]
#[item(each = json("/stores"))]
struct Store {
    #[css("h1")]
    name: String,
}

#[derive(Item)]
#[item(each = jsn("/stores"))]
struct Misspelt {}

#[derive(Item)]
#[item(each = js("stores"), sample = "stores.html")]
struct Sampled {
    #[json("/title")]
    name: String,
    #[schema("Organization", "/url")]
    owner: Option<String>,
}

#[derive(Item)]
#[item(each = schema("Event"), sample = "stores.html")]
struct NoRows {}

fn main() {}
