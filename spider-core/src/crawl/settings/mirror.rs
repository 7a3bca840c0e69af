//! Fetching one origin's pages from another.

use url::{Position, Url};

use crate::extract::parse_web_url;

#[derive(Clone, Debug)]
pub(crate) struct Mirror {
    pub real: Url,
    pub stand_in: Url,
}

impl Mirror {
    pub fn new(real: &str, stand_in: &str) -> Result<Self, String> {
        let origin = |text| {
            let url = parse_web_url(text)?;
            if &url[Position::BeforePath..] == "/" && url.username().is_empty() {
                return Ok(url);
            }
            Err(format!("a mirror maps origins: write {}", url.origin().ascii_serialization()))
        };
        Ok(Self { real: origin(real)?, stand_in: origin(stand_in)? })
    }

    /// `ORIGIN=ORIGIN`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let example = "write two origins, as in https://example.com=http://127.0.0.1:8000";
        text.split_once('=')
            .map_or(Err(example.into()), |(real, stand_in)| Self::new(real, stand_in))
    }

    pub fn of<'a>(mirrors: &'a [Self], url: &Url) -> Option<&'a Self> {
        mirrors.iter().rfind(|mirror| is_same_origin(&mirror.real, url))
    }

    pub fn to_stand_in(&self, url: &Url) -> Url {
        moved(url, &self.stand_in)
    }

    /// A mirror that redirects to itself means the real origin.
    pub fn to_real(&self, url: Url) -> Url {
        if is_same_origin(&url, &self.stand_in) { moved(&url, &self.real) } else { url }
    }
}

pub(crate) fn is_same_origin(a: &Url, b: &Url) -> bool {
    (a.scheme(), a.host_str(), a.port()) == (b.scheme(), b.host_str(), b.port())
}

fn moved(url: &Url, origin: &Url) -> Url {
    let mut moved = origin.clone();
    moved.set_path(url.path());
    moved.set_query(url.query());
    moved
}
