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
    start => follow,
    allow(r"/film/") => follow,
    allow(r"/film/\d+$") => item(Film),
    start => item(Film),
}

fn main() {}
