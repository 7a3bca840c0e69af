use typed_spider::prelude::*;

#[derive(Item)]
#[item(each = css("tr"))]
struct Row {
    #[xpath("//td[1]")]
    name: String,
    #[xpath("normalize-space(//td[2])")]
    size: String,
    #[xpath("//caption", absolute)]
    table: String,
}

#[derive(Item)]
#[item(each = css("tr::text"))]
struct Line {
    #[xpath(".")]
    text: String,
}

fn main() {}
