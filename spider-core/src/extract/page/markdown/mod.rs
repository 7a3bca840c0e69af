//! An element as CommonMark, with GitHub's tables and strikethrough.
//!
//! One walk sorts the elements into `blocks`, `table`s and `inline` content. No HTML is passed on.

mod blocks;
mod escape;
mod inline;
mod piece;
mod styles;
mod table;

use std::collections::HashSet;

use typed_spider_select::Match;
use typed_spider_select::walk::{Element, Event, Walk};

use self::blocks::Blocks;
use self::inline::{Gap, Inline};
use self::piece::Mark;
use self::table::Table;
use super::Page;
use super::links::LinkBudget;
use crate::extract::request::{is_web, remove_login};

impl Page {
    /// A match on this page as Markdown, as the `markdown` option gives it. It has what
    /// [`Match::readable_text`] has. Links are absolute, and those that would run code are dropped.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// let html = "<div><h2>Sencha</h2><p>A <b>green</b> tea, 5* from <a href=/japan>Japan</a>.</div>";
    /// let page = Page::new(Url::parse("https://shop.example/")?, None, html);
    /// assert_eq!(
    ///     page.markdown(&page.select(css!("div")).first().unwrap()),
    ///     "## Sencha\n\nA **green** tea, 5\\* from [Japan](https://shop.example/japan)."
    /// );
    /// # Ok::<(), Error>(())
    /// ```
    pub fn markdown(&self, found: &Match) -> String {
        let mut writer = Writer {
            page: self,
            root: found,
            data_tables: table::of_data(found),
            blocks: Blocks::default(),
            inline: Inline::default(),
            roles: Vec::new(),
            lists: Vec::new(),
            table: None,
            is_one_line: false,
            is_code: false,
            link_budget: LinkBudget::default(),
        };
        let mut walk = found.walk();
        if found.walk().next().is_none() {
            writer.inline.text(&found.text(), false);
        }
        while let Some(event) = walk.next() {
            match event {
                Event::Open(element)
                    if element.is_verbatim() && element.is_block() && !writer.is_one_line =>
                {
                    writer.end_paragraph();
                    writer.blocks.write(&fenced_code(element, &mut walk));
                }
                Event::Open(element) if matches!(element.name(), "head" | "svg") => {
                    writer.part(element);
                    walk.skip_element();
                }
                Event::Open(element) => writer.open(element),
                Event::Text(node) => writer.inline.text(node.text, writer.is_code),
                Event::Close(element) => writer.close(element),
                Event::Omitted(element) => {
                    writer.inline.part(Gap::Baseline);
                    writer.part(element);
                }
                Event::Unseen(_) => {}
            }
        }
        writer.end_paragraph();
        writer.blocks.finish()
    }
}

/// What an open element has started, and so must end.
enum Role {
    None,
    Mark,
    Code,
    Heading,
    Container,
    List,
    Table,
    Cell,
}

struct List {
    id: u32,
    /// The next item's number, if it has numbers.
    next: Option<u32>,
}

struct Writer<'a, 'd> {
    page: &'a Page,
    root: &'a Match<'d>,
    data_tables: HashSet<u32>,
    blocks: Blocks,
    inline: Inline,
    roles: Vec<Role>,
    lists: Vec<List>,
    table: Option<Table>,
    /// In a heading or a cell, where blocks are parted only by spaces.
    is_one_line: bool,
    is_code: bool,
    link_budget: LinkBudget,
}

impl<'d> Writer<'_, 'd> {
    fn open(&mut self, element: Element<'d>) {
        if element.name() == "br" && !self.is_one_line && self.inline.gap() != Gap::Break {
            self.inline.part(Gap::Break);
        } else {
            self.part(element);
        }
        let role = self.start_inline(element).or_else(|| self.start_block(element));
        self.roles.push(role.unwrap_or(Role::None));
    }

    fn start_inline(&mut self, element: Element<'d>) -> Option<Role> {
        let mark = match element.name() {
            "b" | "strong" if !self.is_code => Mark::Style("**"),
            "i" | "em" if !self.is_code => Mark::Style("*"),
            "del" | "s" | "strike" => Mark::Style("~~"),
            "a" => Mark::Link(self.url(element, "href")?.into()),
            "code" | "kbd" | "samp" | "tt" | "pre" if !self.is_code => {
                self.is_code = true;
                return Some(Role::Code);
            }
            "img" => {
                // A lazy image has its real address in `data-src`, and a placeholder in `src`.
                let url = self.url(element, "data-src").or_else(|| self.url(element, "src"))?;
                self.inline.image(element.attr("alt").unwrap_or_default(), url);
                return None;
            }
            _ => return None,
        };
        self.inline.start(mark).then_some(Role::Mark)
    }

    fn start_block(&mut self, element: Element<'d>) -> Option<Role> {
        const HIGHEST_NUMBER: u32 = 999_999_999;
        if self.is_one_line {
            return None;
        }
        let id = element.index();
        let number = |name| element.attr(name)?.trim().parse().ok();
        match (element.name(), &mut self.table) {
            ("h1" | "h2" | "h3" | "h4" | "h5" | "h6", _) => {
                self.is_one_line = true;
                Some(Role::Heading)
            }
            ("blockquote", _) => {
                self.blocks.enter(id, None, "> ".into()).then_some(Role::Container)
            }
            (name @ ("ul" | "ol" | "menu"), _) => {
                self.lists
                    .push(List { id, next: (name == "ol").then(|| number("start").unwrap_or(1)) });
                Some(Role::List)
            }
            ("li", _) => {
                let list = self.lists.last_mut()?;
                let own = list.next.map(|next| number("value").unwrap_or(next).min(HIGHEST_NUMBER));
                list.next = own.map(|own| own + 1);
                let marker = own.map_or("- ".into(), |own| format!("{own}. "));
                self.blocks.enter(id, Some(list.id), marker).then_some(Role::Container)
            }
            ("hr", _) => {
                self.blocks.rule();
                None
            }
            ("table", None) if self.data_tables.contains(&id) => {
                self.table = Some(Table::default());
                Some(Role::Table)
            }
            (name @ ("thead" | "tbody" | "tfoot"), Some(table)) => {
                table.is_in_head = name == "thead";
                None
            }
            ("tr", Some(table)) => {
                table.start_row();
                None
            }
            ("td" | "th", Some(_)) => {
                self.is_one_line = true;
                Some(Role::Cell)
            }
            _ => None,
        }
    }

    fn close(&mut self, element: Element<'d>) {
        let role = self.roles.pop().unwrap_or(Role::None);
        if !matches!(role, Role::Heading | Role::Cell) && element.name() != "br" {
            self.part(element);
        }
        match role {
            Role::None => {}
            Role::Mark => self.inline.end(),
            Role::Code => self.is_code = false,
            Role::Container => self.blocks.leave(),
            Role::List => drop(self.lists.pop()),
            Role::Table => self.blocks.write(&self.table.take().unwrap_or_default().finish()),
            Role::Heading => {
                self.is_one_line = false;
                let text = self.inline.take(false);
                if !text.is_empty() {
                    let level = element.name()[1..].parse().unwrap_or(1);
                    self.blocks.write(&format!("{} {text}", "#".repeat(level)));
                }
            }
            Role::Cell => {
                self.is_one_line = false;
                self.table.get_or_insert_default().add(element, self.inline.take(true));
            }
        }
    }

    /// Parts the text at an edge of `element`, as a browser does.
    fn part(&mut self, element: Element) {
        // The cells of a table that is only for layout hold blocks.
        let is_block = element.is_block() || matches!(element.name(), "td" | "th");
        if is_block && !self.is_one_line {
            self.end_paragraph();
        } else if element.is_apart() {
            self.inline.part(Gap::Space);
        } else if matches!(element.name(), "sub" | "sup") {
            self.inline.part(Gap::Baseline);
        }
    }

    fn end_paragraph(&mut self) {
        self.blocks.write(&self.inline.take(false));
    }

    /// The absolute URL in an attribute, unless its scheme is one that could run code or embed data.
    fn url(&mut self, element: Element<'d>, attribute: &str) -> Option<String> {
        let has_room = !self.link_budget.is_overdrawn();
        let written = element.attr(attribute).filter(|url| has_room && !url.trim().is_empty())?;
        let mut url = self.page.resolve_at(&self.root.at(element), written).ok()?;
        // A relative link would take on the login in the page's own URL.
        remove_login(&mut url);
        let is_safe =
            is_web(&url) || attribute == "href" && matches!(url.scheme(), "mailto" | "tel" | "ftp");
        self.link_budget.spend(&url);
        is_safe.then(|| url.into())
    }
}

/// Reads to the end of `pre`, which `walk` has just opened.
fn fenced_code<'d>(pre: Element<'d>, walk: &mut Walk<'_, 'd>) -> String {
    let mut language = language_of(pre);
    let mut code = String::new();
    for event in walk {
        match event {
            Event::Close(element) if element.index() == pre.index() => break,
            Event::Text(node) => code.push_str(node.text),
            Event::Open(element) if element.name() == "br" => code.push('\n'),
            Event::Open(element) if element.name() == "code" => {
                language = language.or(language_of(element))
            }
            Event::Open(element) | Event::Close(element) | Event::Omitted(element) => {
                if element.is_block() && !code.ends_with('\n') {
                    code.push('\n');
                } else if element.is_apart() && !code.ends_with(char::is_whitespace) {
                    code.push(' ');
                }
            }
            Event::Unseen(_) => {}
        }
    }
    let code = code.replace("\r\n", "\n").replace('\r', "\n");
    let code = code.trim_start_matches('\n').trim_end();
    if code.is_empty() {
        return String::new();
    }
    let fence = escape::backticks(code, 3);
    format!("{fence}{}\n{code}\n{fence}", language.unwrap_or_default())
}

fn language_of(element: Element<'_>) -> Option<&str> {
    let mut classes = element.attr("class")?.split_ascii_whitespace();
    let name = classes
        .find_map(|class| class.strip_prefix("language-").or(class.strip_prefix("lang-")))?;
    name.chars().all(|c| c.is_ascii_alphanumeric() || "+#-_".contains(c)).then_some(name)
}
