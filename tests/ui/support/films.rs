// The spider whose rules and callbacks hold the mistakes.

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
