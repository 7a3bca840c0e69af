use typed_spider::prelude::*;

#[derive(Item)]
struct Film {
    #[xpath("//a[contains(@rel)]")]
    director: String,
    #[xpath("count('//a')")]
    links: u32,
    #[xpath("//a/@href/text()")]
    link: String,
    #[xpath("//li[0]")]
    genre: String,
    #[css("a:hover")]
    hint: String,
}

fn main() {}
