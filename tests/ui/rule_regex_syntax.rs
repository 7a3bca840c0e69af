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
    allow(r"/film/(\d+") => item(Film),
    allow(r"/people/(?!search)") => follow,
    allow(r"*/list/") => follow,
}

fn main() {}
