//! One item for each row of a table. An empty cell is `None` in its own column.

mod support;

use std::process::ExitCode;
use std::time::Duration;

use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
#[item(each = xpath("//table/tr[td]"))]
struct Harvest {
    #[xpath("td[1]")]
    garden: String,
    #[xpath("td[2]", decimal = ',')]
    tonnes: Option<f64>,
    #[css("img[alt=organic]", exists)]
    organic: bool,
    #[xpath("//caption", re = r"\d{4}", absolute)]
    year: u16,
}

struct Harvests {
    mirror: String,
}

impl Spider for Harvests {
    type Item = Harvest;

    fn settings(&self) -> Settings {
        Settings::new("harvests")
            .start_urls(["https://tea.example/"])
            .mirror("https://tea.example", &self.mirror)
            .delay(Duration::ZERO)
    }
}

rules! {
    for Harvests;
    start => item(Harvest),
}

const PAGE: &str = "<table><caption>Harvest 2026</caption><tr><th>Garden<th>Tonnes<th>
    <tr><td>North Slope<td>1.204,5<td><img alt=organic>
    <tr><td>River Bend<td><td></table>";

#[tokio::main]
async fn main() -> ExitCode {
    let site = axum::Router::new().route("/", axum::routing::get(axum::response::Html(PAGE)));
    typed_spider::run(Harvests { mirror: support::serve(site).await }).await
}
