use typed_spider::prelude::*;

fn read(page: &Page, name: &str) {
    page.select(css!("div > > a")).get();
    page.select(xpath!("//a[. = $name]")).get();
    page.select(xpath!("//a[. = '$name']", name = name)).get();
    page.select(xpath!(format!("//a[. = '{name}']"))).get();
}

fn main() {}
