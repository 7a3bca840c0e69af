include!("support/films.rs");

rules! {
    for Films;
    allow(r"/a/(?<id>\d+)") => without_argument,
    allow(r"/b/(?<id>\d+)") => in_the_wrong_order,
    allow(r"/c/(\d+)") => without_group,
    allow(r"/d/(?<page>\d+)?") => not_optional,
}

impl Films {
    async fn without_argument(&self) {}
    async fn in_the_wrong_order(&self, _film: Film, _id: u64) {}
    async fn without_group(&self, _id: u64) {}
    async fn not_optional(&self, _page: u32) {}
}

fn main() {}
