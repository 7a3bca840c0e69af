//! A project's program, from the values that are wanted of one page.

use typed_spider::__private::{FetchFlags, FetchSession};
use typed_spider::{Cause, Page, Skip, Url};
use typed_spider_suggest::{Example, Rows, Rules, Suggestion, suggest, type_name};

use crate::Fault;

pub const SAMPLE: &str = "sample.html";

pub struct Learned {
    pub program: String,
    pub sample: Vec<u8>,
}

impl Learned {
    pub fn from(
        name: &str,
        url: &Url,
        values: &[(String, String)],
        fetching: &FetchFlags,
    ) -> Result<Self, Fault> {
        let mut session = fetching.session(name, url.as_str())?;
        let page = session.fetch_start()?.map_err(Fault::failed)?;
        let example = Example::new(page.url().path().to_owned(), page);
        let example = values.iter().fold(example, |page, (name, value)| page.with(name, value));
        let mut examples = vec![example];
        let mut item = checked(suggest(&examples, Rows::Detect))?;
        let page = &examples[0].page;
        let mut rules = match item.each {
            Some(_) => Rules::to_rows_of(page),
            None => explore(page, &item, &mut session)?,
        };
        let sample = as_saved(page);
        if !rules.siblings.is_empty() {
            let siblings = rules.siblings.drain(..);
            examples.extend(siblings.map(|page| Example::new(page.url().path().to_owned(), page)));
            item = checked(suggest(&examples, Rows::Never))?;
        }
        item.notes().iter().for_each(|note| eprintln!("note: {note}"));

        let item_type =
            Some(type_name(name)).filter(|name| !["Site", "ExitCode"].contains(&&**name));
        let item_type = item_type.unwrap_or("Record".into());
        let starts: Vec<_> = rules.starts.iter().map(|url| format!("{:?}", url.as_str())).collect();
        let program = format!(
            include_str!("learned.rs.in"),
            name = name,
            item = item.to_rust_with_sample(&item_type, SAMPLE),
            item_type = item_type,
            starts = starts.join(", "),
            rules = rules.to_rust(&item_type, fetching.renders()),
        );
        Ok(Self { program, sample })
    }
}

fn checked(item: Suggestion) -> Result<Suggestion, Fault> {
    let errors = item.errors();
    if errors.is_empty() { Ok(item) } else { Err(Fault::failed(errors.join("\nerror: "))) }
}

/// Nobody has named these pages, so they are fetched as a crawl would: slowly, and if allowed.
fn explore(page: &Page, item: &Suggestion, session: &mut FetchSession) -> Result<Rules, Fault> {
    eprintln!("Looking for the pages that link to such pages, at the pace of a crawl…");
    if let Some(failure) = session.start_crawling(page.url())? {
        if *failure.kind() != Cause::Skipped(Skip::Robots) {
            return Err(Fault::failed(format!("a crawl would fetch nothing: {failure}")));
        }
        eprintln!("warning: the site's robots.txt forbids this page, so a crawl will skip it");
    }
    let mut fetch = |url: &Url| session.fetch(url).ok()?.ok();
    // A sibling may lack a field, which then becomes an `Option`.
    let has_item = |page: &Page| {
        let found = item.fields.iter().filter(|field| field.read(page).is_some());
        2 * found.count() > item.fields.len()
    };
    Ok(Rules::to_pages_like(page, &mut fetch, &has_item))
}

/// A file has no header to name its encoding, so a page that needed one is saved as marked UTF-8.
fn as_saved(page: &Page) -> Vec<u8> {
    let saved = Page::new(page.url().clone(), None, page.body().clone());
    let is_whole = saved.text() == page.text();
    if is_whole { page.body().to_vec() } else { format!("\u{feff}{}", page.text()).into() }
}
