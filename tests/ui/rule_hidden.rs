include!("support/films.rs");

rules! {
    for Films;
    start => follow,
    allow(r"/film/") => follow,
    allow(r"/film/\d+$") => item(Film),
    start => item(Film),
}

fn main() {}
