include!("../support/films.rs");

rules! {
    for Films;
    allow(r"/film/") => item(Film),
    allow(r"/film/\d+$").render() => item(Film),
}

fn main() {}
