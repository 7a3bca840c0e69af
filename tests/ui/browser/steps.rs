include!("../support/films.rs");

rules! {
    for Films;
    allow(r"/a/").scroll() => follow,
    allow(r"/b/").render().scroll(3) => follow,
    allow(r"/c/").render().click("button") => follow,
    allow(r"/d/").render().click_all(css("a::attr(href)")) => follow,
    allow(r"/e/").render().click(css("button[")) => follow,
    allow(r"/f/").render().script("") => follow,
    allow(r"/g/").render() => follow,
    allow(r"/g/all").render().scroll() => follow,
    allow(r"/h/#/film/\d+") => follow,
}

fn main() {}
