use typed_spider::prelude::*;

#[derive(Item)]
struct Film {
    #[css("a", join = "/")]
    actors: Vec<String>,
    #[css(".badge", exists)]
    badge: String,
    #[css("time", format = "%Y")]
    year: u16,
    #[css("h1", decimal = ',')]
    name: String,
    #[css(".score", decimal = ";")]
    score: f64,
    #[css("p", raw, squash)]
    plot: String,
    #[xpath("count(//a) > 0", exists)]
    has_links: bool,
    #[css("p", join)]
    notes: String,
    forgotten: String,
    #[css("time", zone = "Paris")]
    seen: typed_spider::jiff::Timestamp,
}

fn main() {}
