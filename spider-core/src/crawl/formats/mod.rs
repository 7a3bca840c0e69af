//! What the crawl reads besides pages: robots.txt, sitemaps, URL lists, archives and compression.

mod decompress;
mod robots;
mod sitemap;
mod url_list;
pub(crate) mod warc;

pub(crate) use decompress::{
    ACCEPTED, Coding, GZIP_MAGIC, Gzip, codings, decoder, gunzip, small_gzip_size,
};
pub use robots::RobotsTxt;
pub use sitemap::Sitemap;
pub(crate) use url_list::read;
