use typed_spider::prelude::*;

struct Colour;

#[derive(Item)]
struct Person {
    #[css("b")]
    name: String,
}

fn minutes(text: &str) -> Result<u32> {
    Ok(text.parse()?)
}

#[derive(Item)]
struct Film {
    #[css(".colour::text")]
    colour: Colour,
    #[css("li.person")]
    cast: Vec<Person>,
    #[css(".length", parse = minutes)]
    length: String,
    #[page(url)]
    url: u32,
}

fn main() {}
