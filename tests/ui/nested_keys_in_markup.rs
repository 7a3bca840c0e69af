use typed_spider::prelude::*;

#[derive(Item)]
#[item(nested)]
struct Size {
    grams: Option<u32>,
}

#[derive(Item)]
struct Tea {
    #[css("li")]
    sizes: Vec<Size>,
}

fn main() {}
