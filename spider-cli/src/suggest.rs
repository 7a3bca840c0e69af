//! `typed-spider suggest`: an item from pages and the values that are wanted from them.

use std::path::Path;

use clap::Args;
use typed_spider::Url;
use typed_spider_suggest::{Line, Rows, Suggestion, suggest};

use crate::input::{Loader, is_url};
use crate::print::{Printer, write};
use crate::{Fault, examples};

#[derive(Args)]
pub struct Suggest {
    /// A URL, a file, or - for standard input
    #[arg(required_unless_present = "examples", requires = "values")]
    page: Option<String>,
    /// What a field should get from the page. Repeat a name for a list
    #[arg(value_name = "NAME=VALUE", value_parser = examples::value)]
    values: Vec<(String, String)>,
    /// Labelled pages, as lines of {"page": FILE, "url": URL, "fields": {NAME: VALUE}}
    #[arg(long, value_name = "FILE")]
    examples: Option<String>,
    /// More pages of the same kind, which need no labels
    #[arg(long, value_name = "PAGE", num_args = 1..)]
    also: Vec<String>,
    /// The values are those of one row of a listing [default: if they seem to be]
    #[arg(long)]
    rows: bool,
    /// The values are those of the whole page
    #[arg(long, conflicts_with = "rows")]
    no_rows: bool,
    /// The struct's name [default: from the file's]
    #[arg(long)]
    name: Option<String>,
    /// Where a saved page came from
    #[arg(long, requires = "page")]
    url: Option<Url>,
    #[command(flatten)]
    printer: Printer,
    #[command(flatten)]
    loader: Loader,
}

impl Suggest {
    pub fn run(self) -> Result<(), Fault> {
        let line = |page: &String, url| Line { page: page.clone(), url, fields: Vec::new() };
        let mut lines: Vec<_> = self.page.iter().map(|page| line(page, self.url.clone())).collect();
        lines
            .extend(self.examples.as_deref().map(examples::lines).transpose()?.unwrap_or_default());
        if self.values.is_empty() && lines.iter().all(|line| line.fields.is_empty()) {
            return Err(Fault::usage(r#"no page has labels; give one "fields": {NAME: VALUE}"#));
        }
        lines.extend(self.also.iter().map(|page| line(page, None)));
        let mut examples = examples::load(lines, &self.loader)?;
        let first = examples.remove(0);
        examples.insert(
            0,
            self.values.iter().fold(first, |page, (name, value)| page.with(name, value)),
        );

        let rows = match (self.rows, self.no_rows) {
            (true, _) => Rows::Always,
            (_, true) => Rows::Never,
            _ => Rows::Detect,
        };
        print(&suggest(&examples, rows), self.name.as_deref(), &examples[0].name, &self.printer)
    }
}

/// Without a `name`, the struct is named after `page`.
pub fn print(
    suggestion: &Suggestion,
    name: Option<&str>,
    page: &str,
    printer: &Printer,
) -> Result<(), Fault> {
    if printer.json {
        printer.json(suggestion)?;
    } else if suggestion.fields.iter().any(|field| !field.sources.is_empty()) {
        let name = name.unwrap_or_else(|| stem(page));
        write(|out| out.write_all(suggestion.to_rust(name).as_bytes()))?;
    }
    suggestion.notes().iter().for_each(|note| eprintln!("note: {note}"));
    let errors = suggestion.errors();
    if errors.is_empty() { Ok(()) } else { Err(Fault::failed(errors.join("\nerror: "))) }
}

/// What a saved page is of, as `tea` is of `pages/tea1.html`.
fn stem(page: &str) -> &str {
    let stem = Path::new(page).file_stem().and_then(|stem| stem.to_str()).filter(|_| !is_url(page));
    stem.unwrap_or_default().trim_end_matches(|c: char| !c.is_alphabetic())
}
