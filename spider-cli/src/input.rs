//! The page that a verb works on: a URL, a file or standard input.

use std::io::Read;

use clap::Args;
use typed_spider::__private::FetchFlags;
use typed_spider::{Page, Url};

use crate::Fault;

/// The largest page that gets a tree.
pub const LIMIT: u64 = 512 << 20;

#[derive(Args)]
pub struct Input {
    /// A URL, a file, or - for standard input
    #[arg(value_name = "PAGE", default_value = "-")]
    pub source: String,
    /// Where a saved page came from
    #[arg(long)]
    url: Option<Url>,
    #[command(flatten)]
    loader: Loader,
}

/// How to get a page, whether it is saved or not.
#[derive(Args)]
pub struct Loader {
    /// The Content-Type header of a saved page
    #[arg(long, value_name = "TYPE")]
    content_type: Option<String>,
    #[command(flatten)]
    fetching: FetchFlags,
}

impl Loader {
    /// `url` is where a saved page came from.
    pub fn page(&self, source: &str, url: Option<&Url>) -> Result<Page, Fault> {
        if is_url(source) {
            let page = self.fetching.fetch(source)?.map_err(Fault::failed)?;
            if Url::parse(source).is_ok_and(|asked| asked.path() != page.url().path()) {
                eprintln!("Redirected to {}", page.url());
            }
            let retyped = |content_type| {
                Page::new(page.url().clone(), Some(content_type), page.body().clone())
            };
            return Ok(self.content_type.as_deref().map(retyped).unwrap_or(page));
        }
        let url = url.cloned().unwrap_or_else(|| Url::parse("about:blank").expect("this is a URL"));
        Ok(Page::new(url, self.content_type.as_deref(), read(source)?))
    }

    /// Refuses the flags for fetching, if all of these pages are saved.
    pub fn check<'a>(&self, sources: impl IntoIterator<Item = &'a str>) -> Result<(), Fault> {
        if sources.into_iter().any(is_url) { Ok(()) } else { refuse_unused(&self.fetching) }
    }
}

impl Input {
    pub fn page(&self) -> Result<Page, Fault> {
        self.loader.check([&*self.source])?;
        self.loader.page(&self.source, self.url.as_ref())
    }

    pub fn need_url(&self) -> Result<(), Fault> {
        match is_url(&self.source) || self.url.is_some() {
            true => Ok(()),
            false => Err(Fault::usage(
                "links are relative to their page: add --url with where it came from",
            )),
        }
    }

    pub fn is_stdin(&self) -> bool {
        self.source == "-"
    }
}

pub fn is_url(source: &str) -> bool {
    source.contains("://")
}

pub fn robots_txt(page: &Url, file: Option<&str>, fetching: &FetchFlags) -> Result<Vec<u8>, Fault> {
    if let Some(file) = file {
        refuse_unused(fetching)?;
        return read(file);
    }
    match fetching.fetch(page.join("/robots.txt").map_err(Fault::usage)?.as_str())? {
        Ok(page) => Ok(page.body().to_vec()),
        Err(failure) if typed_spider::__private::means_no_robots(&failure) => Ok(Vec::new()),
        Err(failure) => Err(Fault::failed(format!(
            "a crawl would fetch nothing, since robots.txt is unreachable: {failure}"
        ))),
    }
}

fn refuse_unused(fetching: &FetchFlags) -> Result<(), Fault> {
    let refuse = |flag| Fault::usage(format!("{flag} does nothing for a saved page; name a URL"));
    fetching.first().map(refuse).map_or(Ok(()), Err)
}

pub fn read(path: &str) -> Result<Vec<u8>, Fault> {
    let cannot_read = |error| Fault::usage(format!("cannot read {path}: {error}"));
    let too_large = || Fault::usage(format!("{path} is over the limit of 512 MiB"));
    let mut bytes = Vec::new();
    if path == "-" {
        std::io::stdin().take(LIMIT + 1).read_to_end(&mut bytes).map_err(cannot_read)?;
    } else if std::fs::metadata(path).map_err(cannot_read)?.len() <= LIMIT {
        bytes = std::fs::read(path).map_err(cannot_read)?;
    } else {
        return Err(too_large());
    }
    if bytes.len() as u64 > LIMIT { Err(too_large()) } else { Ok(bytes) }
}
