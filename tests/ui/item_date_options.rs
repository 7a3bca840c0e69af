use std::time::Duration;

use typed_spider::jiff::civil::Date;
use typed_spider::prelude::*;

#[derive(Item)]
struct Course {
    #[css(".starts", lang = "german")]
    starts: Date,
    #[css(".ends", order = "DD/MM/YYYY")]
    ends: Date,
    #[css(".added", format = "%d/%m/%Y", order = "dmy")]
    added: Date,
    #[css(".price", lang = "de")]
    price: Price,
    #[css(".length", format = "%M min")]
    length: Duration,
    #[css(".pause", order = "dmy")]
    pause: Duration,
}

fn main() {}
