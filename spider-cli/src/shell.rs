//! `typed-spider shell`: a prompt for trying selectors on one page.

use std::path::PathBuf;

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use typed_spider::{Page, Selector, SelectorError};

use crate::Fault;
use crate::print::{inert, write};

const SHOWN_MATCHES: usize = 10;
const SHOWN_CHARACTERS: usize = 200;
const HELP: &str = "Type a CSS selector or an XPath. Start with `css` or `xpath` to say which, \
    and put `html` before that to see markup. Ctrl-D ends.";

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
            line => {
                let _ = editor.add_history_entry(line);
                let _ = history.as_ref().map(|file| editor.append_history(file));
                let answer = answer(page, line).unwrap_or_else(|error| format!("error: {error}"));
                write(|out| writeln!(out, "{answer}"))?;
            }
        }
    }
}

fn history_file() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".typed_spider_history"))
}

fn answer(page: &Page, line: &str) -> Result<String, SelectorError> {
    // `html > body` and `html body` are selectors, so the word counts only before a language.
    let markup = line
        .strip_prefix("html ")
        .filter(|rest| rest.starts_with("css ") || rest.starts_with("xpath "));
    let (language, selector) = parse(markup.unwrap_or(line))?;
    let matches = page.select(&selector);
    if matches.is_empty() {
        return Ok(format!("No match: {}.", selector.explain_miss(|part| page.select(part).len())));
    }
    let shown = matches.iter().take(SHOWN_MATCHES).zip(1..).map(|(found, number)| {
        let text = if markup.is_some() { found.html() } else { found.text().into() };
        format!("{number:3}  {:.SHOWN_CHARACTERS$}\n", inert(&text))
    });
    let (count, kind) = match matches.len() {
        1 => ("1 match".into(), "String"),
        count => (format!("{count} matches"), "Vec<String>"),
    };
    let option = if markup.is_some() { ", html" } else { "" };
    let attribute = format!("#[{language}({}{option})]", literal(selector.as_str()));
    Ok(format!("{}{count}. To paste:\n{attribute}\nfield: {kind},", shown.collect::<String>()))
}

/// Text that is a selector in both languages, such as `h1`, is meant as CSS.
fn parse(line: &str) -> Result<(&'static str, Selector), SelectorError> {
    let css = |text: &str| Selector::css(text.trim()).map(|selector| ("css", selector));
    let xpath = |text: &str| Selector::xpath(text.trim()).map(|selector| ("xpath", selector));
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

/// As a Rust string literal.
fn literal(text: &str) -> String {
    match text.contains(['"', '\\']) && !text.contains("\"#") {
        true => format!("r#\"{text}\"#"),
        false => format!("{text:?}"),
    }
}
