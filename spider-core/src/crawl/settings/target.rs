//! What `-o` names.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use super::table_option;
use crate::extract::redacted;

const NO_PARQUET: &str = "Parquet needs the `parquet` feature of typed-spider, in Cargo.toml";

#[derive(Clone)]
pub(crate) struct Target {
    pub format: Format,
    /// For Postgres, its URL. A database's may still have its `table=`.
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
    Parquet,
    Postgres,
}

impl Target {
    pub fn stdout() -> Self {
        Self { format: Format::Stdout, path: "-".into(), replace: false }
    }

    pub fn is_stdout(&self) -> bool {
        self.format == Format::Stdout
    }

    pub fn is_database(&self) -> bool {
        matches!(self.format, Format::Sqlite | Format::Postgres)
    }

    /// A database's path or URL, without `table=`.
    pub fn database(&self) -> PathBuf {
        let split = self.path.to_str().and_then(table_option::split);
        split.map_or_else(|| self.path.clone(), |(database, _)| database.into())
    }

    /// The name that `table=` gives.
    pub fn table(&self) -> Result<Option<String>, String> {
        let split = self.path.to_str().and_then(table_option::split);
        split.map(|(_, name)| table_option::name(name)).transpose()
    }

    pub fn parse(text: &OsStr) -> Result<Self, String> {
        let Some((database, _)) = text.to_str().and_then(table_option::split) else {
            return Self::parse_plain(text);
        };
        let target = Self { path: text.into(), ..Self::parse_plain(database.as_ref())? };
        if !target.is_database() {
            return Err("only a .db or postgres:// feed takes `table=`; drop it".into());
        } else if table_option::split(&database).is_some() {
            return Err("`table=` is given twice; keep one".into());
        }
        target.table().map(|_| target)
    }

    fn parse_plain(text: &OsStr) -> Result<Self, String> {
        let path = Path::new(text);
        if let Some((scheme, _)) = text.to_str().and_then(|text| text.split_once("://")) {
            let advice = "name a file or postgres://";
            return if !matches!(scheme, "postgres" | "postgresql") {
                Err(format!("a feed cannot be written to a {scheme}:// address; {advice}"))
            } else if cfg!(feature = "postgres") {
                Ok(Self { format: Format::Postgres, path: path.into(), replace: false })
            } else {
                Err("this needs the `postgres` feature of typed-spider".into())
            };
        }
        let format = match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            _ if text == "-" => Format::Stdout,
            "jsonl" | "ndjson" | "jl" => Format::JsonLines,
            "json" => Format::Json,
            "csv" => Format::Csv,
            "db" | "sqlite" | "sqlite3" => Format::Sqlite,
            "parquet" if cfg!(feature = "parquet") => Format::Parquet,
            "parquet" => return Err(NO_PARQUET.into()),
            _ => {
                let formats = "end it in .jsonl, .json, .csv, .db or .parquet, or write - for standard output";
                let name = redacted(&text.to_string_lossy());
                return Err(format!("the format of {name} is not known; {formats}"));
            }
        };
        Ok(Self { format, path: path.into(), replace: false })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.format {
            Format::Postgres => f.write_str(&redacted(&self.database().to_string_lossy())),
            Format::Sqlite => self.database().display().fmt(f),
            Format::Stdout => f.write_str("standard output"),
            _ => self.path.display().fmt(f),
        }
    }
}
