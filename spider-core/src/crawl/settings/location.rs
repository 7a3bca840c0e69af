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
        let advice = "name a folder or redis://";
        match text.to_str().and_then(|text| Some(text.split_once("://")?.0)) {
            #[cfg(feature = "redis")]
            Some("redis" | "rediss") => url::Url::parse(&text.to_string_lossy())
                .map(Self::Redis)
                .map_err(|error| format!("this is not a URL: {error}")),
            #[cfg(not(feature = "redis"))]
            Some("redis" | "rediss") => {
                Err("this needs the `redis` feature of typed-spider".into())
            }
            Some(scheme) => Err(format!("a job cannot be kept at a {scheme}:// address; {advice}")),
            None if text.is_empty() => Err("name a folder".into()),
            None => Ok(Self::Folder(text.into())),
        }
    }
}
