include!("support/films.rs");

rules! {
    for Films;
    allow(r"/film/") => parse_flim,
    allow(r"/list/").when(is_wanted) => follow,
}

impl Films {
    async fn parse_film(&self, film: Film) -> Film {
        film
    }

    fn is_wanted(&self, url: &str) -> bool {
        url.is_empty()
    }
}

fn main() {}
