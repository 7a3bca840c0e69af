//! The command line of every spider: a flag for each setting, and the ways to look inside.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use crate::crawl::base::{CrawlResult, opaque_debug};
use crate::crawl::settings::{FLAGS, Flag, Given, Settings, Takes, Target};
use crate::extract::parse_web_url;

/// The first screen of `--help` has these flags, in this order, and then `--check`.
const MOST_USED: [&str; 9] =
    ["start_urls", "feeds", "overwrite", "job", "again", "changes", "max_pages", "delay", "cache"];
const FIRST_HEADING: &str = "Most used";

/// The command line of a spider. Flatten it into your own arguments, and pass it to
/// [`run_with`](crate::run_with).
#[derive(Clone, Default, clap::Args)]
#[command(about = None, long_about = None, allow_negative_numbers = true)]
#[group(id = "typed_spider")]
pub struct Args {
    /// A TOML file with any of these options, which the command line overrides
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    /// Shows what the spider makes of one page, and crawls no further
    #[arg(long, value_name = "URL", help_heading = FIRST_HEADING)]
    pub(super) check: Option<String>,
    /// A saved copy of the page for --check
    #[arg(long, value_name = "PAGE", requires = "check", help_heading = "Looking inside")]
    pub(super) file: Option<PathBuf>,
    /// For --check, sends the page to the `carrying` rule of this type, with this value, or
    /// to the `named` rule of this method
    #[arg(long, value_name = "TYPE=JSON", requires = "check", help_heading = "Looking inside")]
    pub(super) carry: Option<String>,
    /// Prints the rules, or which of them takes this URL
    #[arg(long, value_name = "URL", num_args = 0..=1, default_missing_value = "", conflicts_with = "check", help_heading = "Looking inside")]
    pub(super) routes: Option<String>,
    /// Compares today's pages with those of the job's last sound run, and prints the attributes to
    /// change. It needs the feature `repair`
    #[arg(long, conflicts_with_all = ["check", "routes"], help_heading = "Looking inside")]
    pub(super) repair: bool,
}

impl Args {
    /// Whether `--mirror` was given.
    pub fn has_mirror(&self) -> bool {
        self.flags.0.iter().any(|given| given.flag.id == "mirrors")
    }

    /// Flags override the config file, which overrides the spider.
    pub(super) fn apply(&self, mut settings: Settings) -> CrawlResult<Settings> {
        if let Some(path) = &self.config {
            settings = settings.overridden_by_file(path)?;
        }
        let mut settings = settings.overridden_by(&self.flags.0);
        if settings.output.feeds.is_empty() && settings.output.changes.is_empty() {
            settings.output.feeds.push(Target::stdout());
        }
        settings.checked()
    }
}

// The values are left out, since they may hold secrets.
opaque_debug!(Args);

/// clap takes each value as it is, since it would repeat a bad one that holds a password.
#[derive(Clone, Default)]
struct Flags(Vec<Given>);

pub(super) fn arg_for(flag: &Flag) -> Arg {
    let arg =
        Arg::new(flag.id).help(flag.help.trim().trim_end_matches('.')).help_heading(flag.heading);
    let arg = arg.value_parser(value_parser!(OsString));
    let optional = |arg: Arg, value| arg.num_args(0..=1).default_missing_value(value);
    let arg = match flag.takes {
        Takes::Switch => optional(arg, "true").value_name("BOOL").require_equals(true),
        Takes::One(name) => arg.value_name(name),
        Takes::Many(name) => arg.value_name(name).action(ArgAction::Append),
    };
    let named =
        arg.clone().long(flag.names().next().unwrap_or_default()).aliases(flag.names().skip(1));
    match flag.id {
        "start_urls" => arg.num_args(1..),
        "replay" | "scan" => named.num_args(1..),
        "feeds" => named.short('o'),
        "overwrite" => optional(named, "").short('O'),
        _ => named,
    }
}

impl clap::Args for Flags {
    fn augment_args(command: Command) -> Command {
        let first = MOST_USED.iter().filter_map(|&id| FLAGS.iter().find(|flag| flag.id == id));
        let rest = FLAGS.iter().filter(|flag| !MOST_USED.contains(&flag.id));
        let first = first.map(|flag| arg_for(flag).help_heading(FIRST_HEADING));
        command.args(first.chain(rest.map(arg_for)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let texts = |id| matches.get_many::<OsString>(id).into_iter().flatten().cloned();
        // `-O` takes an optional value and `--replay` several, so a start URL after them lands there.
        let is_url =
            |text: &OsString| text.to_str().is_some_and(|text| parse_web_url(text).is_ok());
        let given = FLAGS.iter().map(|flag| {
            let label = match flag.id {
                "start_urls" => "start URL".into(),
                _ => format!("--{}", flag.names().next().unwrap_or_default()),
            };
            let own = texts(flag.id);
            let values = match flag.id {
                "start_urls" => own
                    .chain(
                        ["overwrite", "replay", "scan"].into_iter().flat_map(texts).filter(is_url),
                    )
                    .collect(),
                "replay" | "scan" => own.filter(|arg| !is_url(arg)).collect(),
                "overwrite" => own.map(|arg| if is_url(&arg) { "".into() } else { arg }).collect(),
                _ => own.collect(),
            };
            Given { flag, label, values }
        });
        // Without its archive, a replay would be a live crawl.
        let lacks_path =
            |&id: &&'static str| texts(id).next().is_some() && texts(id).all(|arg| is_url(&arg));
        if let Some(id) = ["replay", "scan"].into_iter().find(lacks_path) {
            let message = format!("--{id} takes files or folders; download the archive first\n");
            return Err(clap::Error::raw(clap::error::ErrorKind::InvalidValue, message));
        }
        Ok(Self(given.filter(|given| !given.values.is_empty()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|more| self.0.extend(more.0))
    }
}
