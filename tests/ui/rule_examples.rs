include!("support/films.rs");

rules! {
    for Films;
    allow(r"/list/").example("https://films.example/lists/1") => follow,
    allow(r"/\d+$").example("https://films.example/list/1") => item(Film),
    allow(r"/people/").deny(r"\?").example("https://films.example/people/?a") => follow,
    allow(r"/tag/").example("/tag/new") => follow,
}

fn main() {}
