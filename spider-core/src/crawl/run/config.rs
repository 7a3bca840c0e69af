//! `--config FILE`: a TOML table whose keys are the flags.

use std::any::TypeId;
use std::path::Path;

use clap::{Arg, ArgAction, Args as _, Command, FromArgMatches};
use toml::de::{DeTable, DeValue};
use typed_spider_select::diagnostic::suggest;

use super::args::Args;
use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::settings::Settings;

const ONLY_FLAGS: [&str; 5] = ["config", "carry", "check", "file", "routes"];

pub(super) fn apply(path: &Path, mut settings: Settings) -> CrawlResult<Settings> {
    let name = path.display();
    let bytes = std::fs::read(path)
        .map_err(|error| CrawlError::usage(format!("cannot read {name}: {error}")))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    // The line itself is never shown, since it may hold a password.
    let at = |offset: usize, fault: &str| {
        format!("{name}, line {}: {fault}", text[..offset].matches('\n').count() + 1)
    };
    if let Some(offset) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
        return Err(CrawlError::usage(at(offset, "this is not UTF-8; save the file as UTF-8")));
    }
    let table = DeTable::parse(&text).map_err(|error| {
        CrawlError::usage(at(error.span().map_or(0, |span| span.start), error.message()))
    })?;

    let mut command =
        Args::augment_args(Command::new("config").no_binary_name(true).disable_help_flag(true));
    command.build();
    let (mut words, mut faults) = (Vec::new(), Vec::new());
    for (key, value) in table.get_ref() {
        // Each key is tried alone, so that a fault has its line.
        let checked = flag_for(&command, key.get_ref()).and_then(|flag| {
            let own = words_for(flag, value.get_ref())?;
            if own.is_empty() {
                clear(flag, &mut settings);
            }
            let own_faults = parse(&command, &own)?.apply(Settings::new("")).faults;
            own_faults.first().map_or(Ok(own), |fault| {
                Err(fault.split_once(": ").map_or(&**fault, |(_, why)| why).into())
            })
        });
        match checked {
            Ok(own) => words.extend(own),
            Err(fault) => faults.push((key.span().start, format!("`{}`: {fault}", key.get_ref()))),
        }
    }
    faults.sort();
    match faults.iter().map(|(offset, fault)| at(*offset, fault)).collect::<Vec<_>>().join("\n") {
        none if none.is_empty() => Ok(parse(&command, &words)
            .map_err(|fault| CrawlError::usage(format!("{name}: {fault}")))?
            .apply(settings)),
        faults => Err(CrawlError::usage(faults)),
    }
}

/// An empty list has no words to stand for it. Where a list replaces the spider's, it leaves none.
fn clear(flag: &Arg, settings: &mut Settings) {
    match flag.get_id().as_str() {
        "start_urls" => settings.start_urls.clear(),
        "sitemaps" => settings.sitemaps.clear(),
        "feeds" => settings.feeds.clear(),
        "mirrors" => settings.mirrors.clear(),
        "proxies" => settings.proxies.clear(),
        _ => {}
    }
}

fn flag_for<'c>(command: &'c Command, key: &str) -> Result<&'c Arg, String> {
    let names = |flag: &'c Arg| {
        let names = flag.get_long().into_iter().chain(flag.get_all_aliases().unwrap_or_default());
        names
            .chain(flag.is_positional().then(|| flag.get_id().as_str()))
            .map(|name| name.replace('-', "_"))
    };
    let flags =
        || command.get_arguments().filter(|flag| !ONLY_FLAGS.contains(&flag.get_id().as_str()));
    flags().find(|flag| names(flag).any(|name| name == key.replace('-', "_"))).ok_or_else(|| {
        let known: Vec<_> = flags().flat_map(names).collect();
        format!(
            "there is no such setting; {}",
            suggest(
                key.to_lowercase().trim_start_matches("download_"),
                known.iter().map(|name| &**name)
            )
        )
    })
}

fn words_for(flag: &Arg, value: &DeValue) -> Result<Vec<String>, String> {
    let word = |text: &str| flag.get_long().map_or(text.into(), |long| format!("--{long}={text}"));
    let takes_many = matches!(flag.get_action(), ArgAction::Append);
    let is_boolean = flag.get_value_parser().type_id() == TypeId::of::<bool>();
    Ok(match value {
        DeValue::Boolean(is_on) if is_boolean => vec![word(&is_on.to_string())],
        _ if is_boolean => return Err("write true or false".into()),
        DeValue::Boolean(is_on) if flag.get_id() == "overwrite" => {
            is_on.then(|| "--overwrite".into()).into_iter().collect()
        }
        DeValue::String(text) => vec![word(text)],
        DeValue::Integer(number) if number.radix() == 10 => vec![word(number.as_str())],
        DeValue::Float(number) => vec![word(number.as_str())],
        DeValue::Datetime(day) => vec![word(&day.to_string())],
        DeValue::Array(values) if takes_many => values
            .iter()
            .map(|value| words_for(flag, value.get_ref()))
            .collect::<Result<Vec<_>, _>>()?
            .concat(),
        _ if takes_many => return Err("write a string, or a list of strings".into()),
        _ => return Err("write one string or number".into()),
    })
}

fn parse(command: &Command, words: &[String]) -> Result<Args, String> {
    let matches = command.clone().try_get_matches_from(words);
    matches.and_then(|matches| Args::from_arg_matches(&matches)).map_err(|error| {
        let reason = std::error::Error::source(&error).map(ToString::to_string);
        reason.unwrap_or_else(|| {
            error
                .to_string()
                .lines()
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: ")
                .into()
        })
    })
}
