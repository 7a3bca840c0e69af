include!("support/films.rs");

rules! {
    for Films;
    alow(r"/a/") => follow,
    allow(r"/b/").denny("x") => follow,
    allow(r"/c/"),
    allow(r"/d/") => "parse",
    allow(r"/e/").within(css("a::attr(href)")) => follow,
    start.deny("x") => follow,
}

fn main() {}
