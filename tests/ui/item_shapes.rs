use typed_spider::prelude::*;

#[derive(Item)]
struct Pair(String, String);

#[derive(Item)]
enum Thing {
    Film { name: String },
}

#[derive(Item)]
#[css("li")]
struct Row {
    #[css("b")]
    name: String,
}

fn main() {}
