use typed_spider::prelude::*;

#[derive(Item)]
#[item(nested)]
struct Size {
    #[css("td")]
    grams: u32,
    price: f64,
}

fn main() {}
