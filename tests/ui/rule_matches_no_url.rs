include!("support/films.rs");

rules! {
    for Films;
    allow(r"^/film/\d+") => item(Film),
    allow(r"/list/$/") => follow,
    allow(r"/new films/") => follow,
    allow(r"/film#cast") => follow,
    allow(r"/people/\d+").deny(r"/people/") => follow,
}

fn main() {}
