include!("support/films.rs");

#[derive(Item, serde::Serialize)]
#[item(each = css("li"))]
struct Person {
    #[css("b")]
    name: String,
}

rules! {
    for Films;
    allow("/a/") => not_async,
    allow("/b/") => mutable,
    allow("/c/") => page_by_value,
    allow("/d/") => one_of_many_rows,
    allow("/e/") => returns_text,
    allow("/f/") => item(Person),
    allow("/g/") => carries_without_a_rule,
    allow("/h/") => expects_a_load,
}

impl Films {
    fn not_async(&self, film: Film) -> Film {
        film
    }

    async fn mutable(&mut self, _page: &Page) {}
    async fn page_by_value(&self, _page: Page) {}
    async fn one_of_many_rows(&self, _person: Person) {}

    async fn returns_text(&self, film: Film) -> String {
        film.name
    }

    async fn carries_without_a_rule(&self, page: &Page) -> Request<u32> {
        Request::get(page.url()).carry(1)
    }

    async fn expects_a_load(&self, _rank: Carried<u32>) {}
}

fn main() {}
