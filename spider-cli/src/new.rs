//! `typed-spider new`: a project that builds and runs at once.

use std::path::PathBuf;
use std::{fs, io};

use clap::Args;
use serde_json::Value;
use typed_spider::Url;

use crate::Fault;

#[derive(Args)]
pub struct New {
    /// The project's folder, whose last part names the spider
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// The page to start from
    #[arg(default_value = "https://example.com/")]
    url: Url,
    /// Take typed-spider from this git repository
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Take typed-spider from this checkout
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
}

impl New {
    pub fn run(&self) -> Result<(), Fault> {
        let (name, folder) = (self.name()?, self.folder.display());
        if !matches!(self.url.scheme(), "http" | "https") || self.url.password().is_some() {
            return Err(Fault::usage(
                "the start URL must be http or https, and without a password",
            ));
        }
        let manifest = include_str!("template/Cargo.toml.in")
            .replace("{{name}}", name)
            .replace("{{source}}", &self.source()?);
        let program = include_str!("template/main.rs.in")
            .replace("{{name}}", name)
            .replace("{{url}}", &format!("{:?}", self.url.as_str()));
        let create = || {
            self.folder.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::create_dir(&self.folder)?;
            fs::create_dir(self.folder.join("src"))?;
            let files = [
                ("Cargo.toml", &*manifest),
                ("src/main.rs", &program),
                (".gitignore", "/target\n"),
            ];
            files.into_iter().try_for_each(|(file, text)| fs::write(self.folder.join(file), text))
        };
        create().map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                Fault::usage(format!("{folder} already exists; choose another name"))
            }
            _ => Fault::failed(format!("cannot create {folder}: {error}")),
        })?;
        eprintln!("Created {folder}. In it, try `cargo run -- --max-pages 10` and `cargo test`.");
        Ok(())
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
