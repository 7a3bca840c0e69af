//! `typed-spider shell`: a prompt for trying sources and options on one page.

use std::path::PathBuf;

use clap::Parser;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use typed_spider::{Page, Selector, SelectorError};
use typed_spider_suggest::Source;

use crate::Fault;
use crate::data::Listing;
use crate::print::{inert, write};
use crate::select::{self, Answer};
use crate::source::SourceFlags;

const SHOWN_MATCHES: usize = 10;
const SHOWN_SOURCES: usize = 5;
const SHOWN_CHARACTERS: usize = 200;
const HELP: &str = "Type a CSS selector or an XPath. Start with `css` or `xpath` to say which.
Flags may follow it, as in `.price --as price`, or name another source, as in `--schema Product /name`.
`--help` lists them. `find TEXT` proposes selectors for a text, `data` shows the page's structured data,
and Ctrl-D ends.";

/// What a field would get
#[derive(Parser)]
#[command(no_binary_name = true, override_usage = "[SELECTOR] [FLAGS]")]
struct Typed {
    #[command(flatten)]
    flags: SourceFlags,
}

pub fn run(page: &Page) -> Result<(), Fault> {
    let mut editor = DefaultEditor::new().map_err(Fault::failed)?;
    // The prompt works as well without a history file.
    let history = history_file().inspect(|file| _ = editor.load_history(file));
    eprintln!("{} ({} bytes, {})\n{HELP}", page.url(), page.body().len(), page.encoding());
    loop {
        let line = match editor.readline("> ") {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(Fault::failed(error)),
        };
        match line.trim() {
            "" => {}
            "exit" | "quit" => return Ok(()),
            "help" | "?" => eprintln!("{HELP}"),
            "data" => write(|out| out.write_all(Listing::default().text(page).as_bytes()))?,
            line => {
                let _ = editor.add_history_entry(line);
                let _ = history.as_ref().map(|file| editor.append_history(file));
                let answer = match line.strip_prefix("find ") {
                    Some(text) => find(page, text.trim()),
                    None => answer(page, line),
                };
                let answer = answer.unwrap_or_else(|Fault(_, error)| format!("error: {error}"));
                write(|out| writeln!(out, "{answer}"))?;
            }
        }
    }
}

fn history_file() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".typed_spider_history"))
}

/// Quotes around the text are no part of it, unless the page has them.
fn find(page: &Page, text: &str) -> Result<String, Fault> {
    let find = |text| typed_spider_suggest::find(page, text, SHOWN_SOURCES);
    let bare = ['"', '\''].into_iter().find_map(|mark| text.strip_prefix(mark)?.strip_suffix(mark));
    let sources =
        find(text).or_else(|error| bare.map_or(Err(error), find)).map_err(Fault::failed)?;
    let line = |source: &Source| match source.texts(page).len() {
        0 | 1 => source.attribute(),
        count => format!("{}  // the first of {count}", source.attribute()),
    };
    Ok(sources.iter().map(line).collect::<Vec<_>>().join("\n"))
}

fn answer(page: &Page, line: &str) -> Result<String, Fault> {
    let words = words_of(line)?;
    let flags = match Typed::try_parse_from(words) {
        Ok(Typed { flags }) => flags,
        Err(help) if !help.use_stderr() => return Ok(help.to_string()),
        Err(error) => {
            let message = error.to_string();
            let reason = message.split("\n\n").next().unwrap_or_default();
            return Err(Fault::usage(reason.trim_start_matches("error: ")));
        }
    };
    let (lines, field): (Vec<_>, _) = match select::read(page, &flags)? {
        Answer::Nothing(reason) => return Ok(format!("No match: {}.", inert(&reason))),
        Answer::Values(values, name) => {
            let is_list = values.len() > 1 || flags.needs_list();
            (values.into_iter().map(|value| value.text).collect(), list_if(is_list, name))
        }
        Answer::Pairs(pairs, name) => {
            let value = list_if(select::has_lists(&pairs) || flags.needs_list(), name);
            (select::lines_of(&pairs).collect(), format!("BTreeMap<String, {value}>"))
        }
    };
    let shown = lines.iter().take(SHOWN_MATCHES).zip(1..);
    let shown = shown.map(|(text, n)| format!("{n:3}  {:.SHOWN_CHARACTERS$}\n", inert(text)));
    let count =
        if lines.len() == 1 { "1 match".into() } else { format!("{} matches", lines.len()) };
    let attribute = flags.attribute()?;
    Ok(format!("{}{count}. To paste:\n{attribute}\nfield: {field},", shown.collect::<String>()))
}

fn list_if(is_list: bool, name: &str) -> String {
    if is_list { format!("Vec<{name}>") } else { name.into() }
}

/// The line as the flags of `select`. A selector at its start needs no flag and no quotes.
fn words_of(line: &str) -> Result<Vec<String>, Fault> {
    if line.starts_with("--") {
        return split(line);
    }
    // `html > body` and `html body` are selectors, so the word counts only before a language.
    let markup = line
        .strip_prefix("html ")
        .filter(|rest| rest.starts_with("css ") || rest.starts_with("xpath "));
    let line = markup.unwrap_or(line);
    // Dashes inside a selector's own quotes or brackets leave no selector before them.
    let mut starts = line.match_indices(" --").map(|(at, _)| at);
    let end = starts.find(|&at| selector_flag(&line[..at]).is_ok()).unwrap_or(line.len());
    let mut words = vec![selector_flag(&line[..end]).map_err(Fault::usage)?];
    words.extend(markup.map(|_| "--html".into()));
    words.extend(split(&line[end..])?);
    Ok(words)
}

/// Text that is a selector in both languages, such as `h1`, is meant as CSS.
fn selector_flag(line: &str) -> Result<String, SelectorError> {
    let css = |text: &str| Selector::css(text.trim()).map(|_| format!("--css={}", text.trim()));
    let xpath =
        |text: &str| Selector::xpath(text.trim()).map(|_| format!("--xpath={}", text.trim()));
    match line.split_once(' ') {
        Some(("css", text)) => css(text),
        Some(("xpath", text)) => xpath(text),
        _ => css(line).or_else(|error| {
            xpath(line).map_err(|other| {
                if line.starts_with(['/', '(']) || line.contains('@') { other } else { error }
            })
        }),
    }
}

/// Words, each of which may be in quotes. A backslash is itself, so that `\d+` needs none.
fn split(mut text: &str) -> Result<Vec<String>, Fault> {
    let mut words = Vec::new();
    loop {
        text = text.trim_start();
        let (word, rest) = match text.chars().next() {
            None => return Ok(words),
            Some(quote @ ('"' | '\'')) => text[1..]
                .split_once(quote)
                .ok_or_else(|| Fault::usage(format!("a {quote} is not closed")))?,
            Some(_) => text.split_once(char::is_whitespace).unwrap_or((text, "")),
        };
        words.push(word.into());
        text = rest;
    }
}
