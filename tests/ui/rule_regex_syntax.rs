include!("support/films.rs");

rules! {
    for Films;
    allow(r"/film/(\d+") => item(Film),
    allow(r"/people/(?!search)") => follow,
    allow(r"*/list/") => follow,
}

fn main() {}
