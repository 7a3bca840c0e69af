include!("support/films.rs");

rules! {
    for Films;
    start.nofollow() => follow,
    allow("/film/").nofollow() => parse_list,
    named => parse_film,
    named => parse_film,
    named => item(Film),
    named(parse_list) => parse_list,
}

impl Films {
    async fn parse_list(&self, page: &Page) -> [Request; 3] {
        let get = || Request::get(page.url());
        [
            get().to(callback!(parse_film)),
            get().to(callback!(parse_list)),
            get().to(callback!("parse_film")),
        ]
    }

    async fn parse_film(&self) {}
}

fn main() {}
