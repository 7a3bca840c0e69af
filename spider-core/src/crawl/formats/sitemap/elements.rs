//! Finds the entries among the tags of a sitemap or a feed, however they are nested.
//!
//! An entry ends at its end tag or at the start of the next, and a field ends at any tag.

use std::collections::VecDeque;
use std::rc::Rc;

use jiff::civil::Date;
use typed_spider_select::xml::{Tag, Token, unescaped};
use url::Url;

use super::Entry;
use crate::extract::{inner_base, join};

/// Elements nested deeper than this are not tracked.
const MAX_DEPTH: usize = 64;

/// A `loc` or a `link` in one of these is not the entry's own.
const ASIDES: &[&str] = &["author", "image", "source", "video"];

pub(super) struct Elements {
    url: Url,
    open: Vec<Element>,
    entry: Option<OpenEntry>,
    /// The field being read, and its text so far.
    field: Option<(Field, Location)>,
    /// Whether the latest root was `sitemapindex`, whose entries are sitemaps by any name.
    is_index: bool,
    finished: VecDeque<(Location, bool, Option<Date>)>,
}

struct Element {
    /// In lower case, with any prefix.
    name: String,
    base: Option<Rc<Url>>,
}

/// A URL as written, and the `xml:base` in force there.
struct Location {
    text: String,
    base: Option<Rc<Url>>,
}

#[derive(Clone, Copy)]
enum Field {
    Loc,
    Link,
    Guid,
    Date,
}

/// A `url`, `sitemap`, `item` or `entry`.
#[derive(Default)]
struct OpenEntry {
    /// Its fields have its prefix too, which sets them apart from those of extensions.
    name: String,
    depth: usize,
    locs: Vec<Location>,
    link: Option<Location>,
    guid: Option<Location>,
    modified: Option<Date>,
}

impl Elements {
    pub fn new(url: &Url) -> Self {
        Self {
            url: url.clone(),
            open: Vec::new(),
            entry: None,
            field: None,
            is_index: false,
            finished: VecDeque::new(),
        }
    }

    pub fn take(&mut self, token: Token) -> Result<(), &'static str> {
        let is_html = |tag: &Tag| self.open.is_empty() && tag.name.eq_ignore_ascii_case("html");
        match (token, &mut self.field) {
            (Token::Start(tag), _) if is_html(&tag) => return Err("it is an HTML page"),
            (Token::Start(tag), _) => self.start(&tag),
            (Token::End(name), _) => self.end(name),
            (Token::Text(text), Some((_, value))) => value.text.push_str(&unescaped(text)),
            (Token::Cdata(text), Some((_, value))) => value.text.push_str(text),
            _ => {}
        }
        Ok(())
    }

    pub fn next_entry(&mut self) -> Option<Entry> {
        let (Location { text, base }, is_sitemap, modified) = self.finished.pop_front()?;
        let resolved = base.and_then(|base| join(&base, &text).ok());
        Some(Entry { location: resolved.map_or(text, String::from), is_sitemap, modified })
    }

    pub fn is_inside_root(&self) -> bool {
        !self.open.is_empty()
    }

    fn start(&mut self, tag: &Tag) {
        self.end_field();
        let name = tag.name.to_ascii_lowercase();
        let (prefix, local) = split(&name);
        let entry = self.entry.as_ref().map(|entry| split(&entry.name));
        let parent = self.open.last().map(|parent| split(&parent.name)).unwrap_or_default();
        let is_aside = parent.0 == prefix && ASIDES.contains(&parent.1);
        let is_own = entry.map_or(parent.0, |(own, _)| own) == prefix && !is_aside;
        let in_feed = matches!(entry, Some((_, "item" | "entry")));
        let in_root = matches!(parent.1, "urlset" | "sitemapindex");

        let mut field = None;
        match local {
            "urlset" | "sitemapindex" => {
                self.end_entry();
                self.is_index = local == "sitemapindex";
            }
            _ if entry.is_some() && !is_own => {}
            "url" | "sitemap" if in_feed => {}
            "url" | "sitemap" | "item" | "entry" if !tag.closes_itself => {
                self.end_entry();
                let depth = self.open.len();
                self.entry = Some(OpenEntry { name: name.clone(), depth, ..OpenEntry::default() });
                // Some write the URL straight into the entry.
                field = in_root.then_some(Field::Guid);
            }
            "loc" if is_own => field = Some(Field::Loc),
            "link" => field = Some(Field::Link),
            "guid" => field = Some(Field::Guid),
            "lastmod" | "pubdate" | "updated" | "published" => field = Some(Field::Date),
            _ => {}
        }

        let outer = self.open.last().and_then(|parent| parent.base.clone());
        let own = tag.attribute("xml:base");
        let own = own.and_then(|own| inner_base(outer.as_deref().unwrap_or(&self.url), &own));
        let base = own.map(Rc::new).or(outer);
        self.field =
            field.map(|field| (field, Location { text: String::new(), base: base.clone() }));
        // Atom has its link in an attribute.
        if let Some((Field::Link, value)) = &mut self.field
            && let Some(href) = tag.attribute("href")
        {
            if tag.attribute("rel").is_none_or(|rel| rel == "alternate") {
                value.text = href.into();
            }
            self.end_field();
        }
        if tag.closes_itself {
            self.end_field();
        } else if self.open.len() < MAX_DEPTH {
            self.open.push(Element { name, base });
        }
    }

    fn end(&mut self, name: &str) {
        self.end_field();
        let depth = self.open.iter().rposition(|open| open.name.eq_ignore_ascii_case(name));
        let Some(depth) = depth else {
            return;
        };
        if self.entry.as_ref().is_some_and(|entry| entry.depth >= depth) {
            self.end_entry();
        }
        self.open.truncate(depth);
    }

    fn end_field(&mut self) {
        let Some((field, mut value)) = self.field.take() else { return };
        if value.text.trim().len() < value.text.len() {
            value.text = value.text.trim().into();
        }
        match (field, &mut self.entry) {
            _ if value.text.is_empty() => {}
            (Field::Loc, None) => self.finished.push_back((value, self.is_index, None)),
            (_, None) => {}
            (Field::Loc, Some(entry)) => entry.locs.push(value),
            (Field::Link, Some(entry)) => _ = entry.link.get_or_insert(value),
            (Field::Guid, Some(entry)) if value.text.starts_with("http") => {
                entry.guid = Some(value)
            }
            (Field::Guid, _) => {}
            (Field::Date, Some(entry)) => entry.modified = entry.modified.max(day_of(&value.text)),
        }
    }

    /// Gives each `loc` of the open entry, or else its link, or else its `guid`.
    pub fn end_entry(&mut self) {
        let Some(mut entry) = self.entry.take() else { return };
        self.open.truncate(entry.depth);
        if entry.locs.is_empty() {
            entry.locs.extend(entry.link.or(entry.guid));
        }
        let is_sitemap = self.is_index || split(&entry.name).1 == "sitemap";
        self.finished.extend(entry.locs.into_iter().map(|loc| (loc, is_sitemap, entry.modified)));
    }
}

fn split(name: &str) -> (&str, &str) {
    name.split_once(':').unwrap_or(("", name))
}

/// The day as the site wrote it.
fn day_of(text: &str) -> Option<Date> {
    let iso = text.get(..10).and_then(|day| day.parse().ok());
    iso.or_else(|| Some(jiff::fmt::rfc2822::parse(text).ok()?.date()))
}
