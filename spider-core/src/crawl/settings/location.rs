//! What `--job` names.

use std::ffi::OsStr;
use std::path::PathBuf;

/// Where a job is kept.
#[derive(Clone)]
pub(crate) enum Location {
    Folder(PathBuf),
    #[cfg(feature = "redis")]
    Redis(url::Url),
}

impl Location {
    pub fn parse(text: &OsStr) -> Result<Self, String> {
        match text.to_str().and_then(|text| text.split_once("://")) {
            #[cfg(feature = "redis")]
            Some(("redis" | "rediss", _)) => match url::Url::parse(&text.to_string_lossy()) {
                Ok(url) => Ok(Self::Redis(url)),
                Err(error) => Err(format!("this is not a URL: {error}")),
            },
            #[cfg(not(feature = "redis"))]
            Some(("redis" | "rediss", _)) => {
                Err("this needs the `redis` feature of typed-spider".into())
            }
            Some((scheme, _)) => Err(format!(
                "a job cannot be kept at a {scheme}:// address; name a folder or redis://"
            )),
            None if text.is_empty() => Err("name a folder".into()),
            None => Ok(Self::Folder(text.into())),
        }
    }
}
