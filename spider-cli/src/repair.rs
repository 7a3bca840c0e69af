//! `typed-spider repair`: an item for a site's new pages, from its old pages and their values.

use clap::Args;
use typed_spider_suggest::{Line, repair};

use crate::input::Loader;
use crate::print::Printer;
use crate::{Fault, examples, suggest};

#[derive(Args)]
pub struct Repair {
    /// Pages from before the change, as lines of {"page": FILE, "url": URL, "fields": {NAME: VALUE}}
    #[arg(long, value_name = "FILE")]
    examples: String,
    /// Pages from after it: URLs or files
    #[arg(value_name = "PAGE", required_unless_present = "pages")]
    new: Vec<String>,
    /// Pages from after it, as lines of {"page": FILE, "url": URL}
    #[arg(long, value_name = "FILE")]
    pages: Option<String>,
    /// The struct's name [default: from the first old file's]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    printer: Printer,
    #[command(flatten)]
    loader: Loader,
}

impl Repair {
    pub fn run(self) -> Result<(), Fault> {
        let mut lines = examples::lines(&self.examples)?;
        if lines.iter().all(|line| line.fields.is_empty()) {
            return Err(Fault::usage(
                r#"no old page has labels; give one "fields": {NAME: VALUE}"#,
            ));
        }
        let count = lines.len();
        lines.extend(self.pages.as_deref().map(examples::lines).transpose()?.unwrap_or_default());
        lines.extend(self.new.into_iter().map(|page| Line { page, url: None, fields: Vec::new() }));
        if lines.len() == count {
            return Err(Fault::usage("there is no new page; name one, or list it in --pages"));
        }
        let pages = examples::load(lines, &self.loader)?;
        let (old, new) = pages.split_at(count);
        suggest::print(&repair(old, new), self.name.as_deref(), &old[0].name, &self.printer)
    }
}
