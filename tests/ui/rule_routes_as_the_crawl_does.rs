include!("support/films.rs");

rules! {
    for Films;
    allow(r"/film/") => item(Film),
    allow(r"/film/\d+$").accept_status(404) => item(Film),
    allow(r"/press/").example("https://films.example/press/kit.pdf") => follow,
}

fn main() {}
