include!("support/films.rs");

rules! {
    for Films;
    allow(r"https://movie.douban.com/subject/d+/") => item(Film),
}

fn main() {}
