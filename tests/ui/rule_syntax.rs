use typed_spider::prelude::*;

#[derive(Item, serde::Serialize)]
struct Film {
    #[css("h1")]
    name: String,
}

struct Films;

impl Spider for Films {
    type Item = Film;

    fn settings(&self) -> Settings {
        Settings::new("films")
    }
}

rules! {
    for Films;
    alow(r"/a/") => follow,
    allow(r"/b/").denny("x") => follow,
    allow(r"/c/"),
    allow(r"/d/") => "parse",
    allow(r"/e/").within(css("a::attr(href)")) => follow,
    start.deny("x") => follow,
}

fn main() {}
