use typed_spider::prelude::*;

use typed_spider::jiff::civil::Date;

#[derive(Item)]
struct Film {
    #[xpath("//div[@id='content'/h1")]
    name: String,
    #[css("a[href=/people]::text")]
    director: String,
    #[css(".year", re = r"(\d{4}")]
    year: u16,
    #[css(".votes", re = r"\d+(?= votes)")]
    votes: u32,
    #[css("time", format = "%d.%m.%J")]
    released: Date,
    #[css("time", format = "dd.MM.yyyy")]
    shown: Date,
    #[json_ld("Movie", "aggregateRating.ratingValue")]
    score: f64,
    #[xpath("//a[@id = $id]")]
    link: String,
}

// The item still exists for the rest of the program.
fn read(page: &Page) -> Option<u16> {
    Some(Film::extract(page).ok()?.year)
}

fn main() {}
