//! `typed-spider new`: a project that builds and runs at once.

mod learned;

use std::path::PathBuf;
use std::{fs, io};

use clap::Args;
use serde_json::Value;
use typed_spider::__private::FetchFlags;
use typed_spider::Url;

use self::learned::{Learned, SAMPLE};
use crate::{Fault, examples};

#[derive(Args)]
pub struct New {
    /// The project's folder, whose last part names the spider
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// The page to start from or, with values, a page that has them
    #[arg(default_value = "https://example.com/")]
    url: Url,
    /// What a field should get from that page. The item and the rules are then written for you
    #[arg(value_name = "FIELD=VALUE", value_parser = examples::value)]
    values: Vec<(String, String)>,
    /// Take typed-spider from this git repository
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Take typed-spider from this checkout
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    #[command(flatten)]
    fetching: FetchFlags,
}

impl New {
    pub fn run(&self) -> Result<(), Fault> {
        let (name, folder) = (self.name()?, self.folder.display());
        if !matches!(self.url.scheme(), "http" | "https") || self.url.password().is_some() {
            return Err(Fault::usage(
                "the start URL must be http or https, and without a password",
            ));
        }
        let taken = || Fault::usage(format!("{folder} already exists; choose another name"));
        if self.folder.exists() {
            return Err(taken());
        }
        let features = if self.fetching.renders() { ", features = [\"browser\"]" } else { "" };
        let manifest = include_str!("Cargo.toml.in")
            .replace("{{name}}", name)
            .replace("{{source}}", &(self.source()? + features));
        let mut files = vec![("Cargo.toml", manifest.into()), (".gitignore", "/target\n".into())];
        files.extend(self.program(name)?);
        let create = || {
            self.folder.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::create_dir(&self.folder)?;
            fs::create_dir(self.folder.join("src"))?;
            files.into_iter().try_for_each(|(file, bytes)| fs::write(self.folder.join(file), bytes))
        };
        create().map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => taken(),
            _ => Fault::failed(format!("cannot create {folder}: {error}")),
        })?;
        eprintln!("Created {folder}. In it, try `cargo run -- --max-pages 10` and `cargo test`.");
        Ok(())
    }

    /// The files that depend on the site.
    fn program(&self, name: &str) -> Result<Vec<(&str, Vec<u8>)>, Fault> {
        const MAIN: &str = "src/main.rs";
        if !self.values.is_empty() {
            let Learned { program, sample } =
                Learned::from(name, &self.url, &self.values, &self.fetching)?;
            return Ok(vec![(MAIN, program.into()), (SAMPLE, sample)]);
        }
        if let Some(flag) = self.fetching.first() {
            return Err(Fault::usage(format!("{flag} does nothing without a FIELD=VALUE")));
        }
        let program = include_str!("main.rs.in")
            .replace("{{name}}", name)
            .replace("{{url}}", &format!("{:?}", self.url.as_str()));
        Ok(vec![(MAIN, program.into())])
    }

    fn name(&self) -> Result<&str, Fault> {
        let name = self.folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        // Cargo keeps these for its own folders, or the project would hide a crate that it needs.
        let taken = ["build", "deps", "examples", "incremental", "serde", "tokio", "typed_spider"];
        if taken.contains(&&*name.replace('-', "_")) {
            return Err(Fault::usage(format!("the name {name} is taken; choose another")));
        }
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        let advice = "start with a letter, and use only letters, digits, - and _";
        is_plain
            .then_some(name)
            .ok_or_else(|| Fault::usage(format!("{name:?} cannot name a project: {advice}")))
    }

    /// A JSON string is a TOML string too.
    fn source(&self) -> Result<String, Fault> {
        Ok(match (&self.git, &self.path) {
            (Some(url), _) => format!("git = {}", Value::from(&**url)),
            (_, Some(path)) => {
                let checkout =
                    std::path::absolute(path).ok().filter(|path| path.join("Cargo.toml").is_file());
                let checkout = checkout
                    .ok_or_else(|| Fault::usage(format!("{} has no Cargo.toml", path.display())))?;
                format!("path = {}", Value::from(checkout.to_string_lossy()))
            }
            _ => format!("version = \"{}\"", env!("CARGO_PKG_VERSION")),
        })
    }
}
