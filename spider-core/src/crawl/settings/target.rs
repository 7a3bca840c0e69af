//! What `-o` names.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::extract::redacted;

#[derive(Clone)]
pub(crate) struct Target {
    pub format: Format,
    pub path: PathBuf,
    /// Whether it was given with `-O`.
    pub replace: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Format {
    Stdout,
    JsonLines,
    Json,
    Csv,
    Sqlite,
    #[cfg(feature = "parquet")]
    Parquet,
    #[cfg(feature = "postgres")]
    Postgres(String),
}

impl Target {
    pub fn stdout() -> Self {
        Self { format: Format::Stdout, path: "-".into(), replace: false }
    }

    pub fn is_stdout(&self) -> bool {
        self.format == Format::Stdout
    }

    pub fn parse(text: &OsStr) -> Result<Self, String> {
        let path = Path::new(text);
        if let Some((scheme, _)) = text.to_str().and_then(|text| text.split_once("://")) {
            return match scheme {
                #[cfg(feature = "postgres")]
                "postgres" | "postgresql" => Ok(Self {
                    format: Format::Postgres(text.to_string_lossy().into()),
                    ..Self::stdout()
                }),
                #[cfg(not(feature = "postgres"))]
                "postgres" | "postgresql" => {
                    Err("this needs the `postgres` feature of typed-spider".into())
                }
                _ => Err(format!(
                    "a feed cannot be written to a {scheme}:// address; name a file or postgres://"
                )),
            };
        }
        let format = match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            _ if text == "-" => Format::Stdout,
            "jsonl" | "ndjson" | "jl" => Format::JsonLines,
            "json" => Format::Json,
            "csv" => Format::Csv,
            "db" | "sqlite" | "sqlite3" => Format::Sqlite,
            #[cfg(feature = "parquet")]
            "parquet" => Format::Parquet,
            #[cfg(not(feature = "parquet"))]
            "parquet" => {
                return Err(
                    "Parquet needs the `parquet` feature of typed-spider, in Cargo.toml".into()
                );
            }
            _ => {
                let formats = "end it in .jsonl, .json, .csv, .db or .parquet, or write - for standard output";
                return Err(format!(
                    "the format of {} is not known; {formats}",
                    redacted(&text.to_string_lossy())
                ));
            }
        };
        Ok(Self { format, path: path.into(), replace: false })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.format {
            #[cfg(feature = "postgres")]
            Format::Postgres(url) => f.write_str(&redacted(url)),
            Format::Stdout => f.write_str("standard output"),
            _ => self.path.display().fmt(f),
        }
    }
}
