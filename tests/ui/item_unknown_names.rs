use typed_spider::prelude::*;

#[derive(Item)]
#[item(neste)]
struct Film {
    #[xpath("//a[contans(@rel, 'director')]")]
    director: String,
    #[xpath("//dt/following-siblings::dd")]
    writer: String,
    #[css("li:frist-child")]
    genre: String,
    #[css("h1::txt")]
    name: String,
    #[css("a.actor", jion = "/")]
    actors: String,
    #[page(uri)]
    url: Url,
}

fn main() {}
