use typed_spider::prelude::*;

#[derive(Item)]
#[item(sample = "rain.html", sample = "snow.html")]
struct Film {
    #[css("h1")]
    name: String,
    #[css("p.plot")]
    plot: String,
    #[css(".score")]
    score: Option<f64>,
}

#[derive(Item)]
#[item(each = css("li"), sample = "rain.html")]
struct Person {
    #[css("h1")]
    name: String,
}

#[derive(Item)]
#[item(sample = "missing.html")]
struct Review {
    #[css("p")]
    text: String,
}

fn main() {}
