//! XML to a tree. Feeds are often malformed, so this keeps what their authors plainly meant.
//!
//! A DTD is passed over, so its entities are never expanded or fetched.

use std::sync::Arc;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::html::entities::unescape;
use crate::tree::{Dialect, Draft, Kind, MAX_DEPTH, NameId, Node, Source, Span, Tree};

pub(crate) fn parse(source: Arc<Source>) -> Tree {
    let mut parser = Parser { draft: Draft::new(Arc::clone(&source)), open: Vec::new() };
    let mut rest = source.text();
    // A stray `<` would swallow the markup after it, so reading starts afresh behind each one.
    for stray in stray_brackets(source.text()) {
        let (markup, after) = rest.split_at(rest.len() - (source.text().len() - stray));
        parser.read(markup);
        parser.text(&after[..1]);
        rest = &after[1..];
    }
    parser.read(rest);
    parser.draft.finish(true)
}

/// The places of each `<` that cannot start markup, outside comments, CDATA and tags.
fn stray_brackets(text: &str) -> impl Iterator<Item = usize> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at += text[at..].find('<')? + 1;
            let rest = &text[at..];
            let close = match rest.chars().next()? {
                '!' if rest.starts_with("!--") => "-->",
                '!' if rest.starts_with("![CDATA[") => "]]>",
                '?' => "?>",
                '!' | '/' | '_' | ':' => ">",
                first if first.is_alphabetic() => ">",
                _ => return Some(at - 1),
            };
            at += rest.find(close)?;
        }
    })
}

struct Parser {
    draft: Draft,
    open: Vec<(NameId, u32)>,
}

impl Parser {
    fn read(&mut self, markup: &str) {
        let mut reader = Reader::from_str(markup);
        let config = reader.config_mut();
        config.allow_dangling_amp = true;
        config.allow_unmatched_ends = true;
        config.check_end_names = false;
        loop {
            match reader.read_event() {
                Ok(Event::Start(tag)) => {
                    let element = self.element(&tag);
                    self.open.push(element);
                }
                Ok(Event::Empty(tag)) => drop(self.element(&tag)),
                Ok(Event::End(tag)) => self.close(tag.name().0),
                Ok(Event::Text(text)) => self.text(&text.into_inner()),
                Ok(Event::CData(text)) => self.text(&text.into_inner()),
                Ok(Event::GeneralRef(name)) => {
                    let text = self.unescaped(&format!("&{};", name.into_inner()));
                    self.add(Node::leaf(Kind::Text, text));
                }
                Ok(Event::Comment(text)) => {
                    let text = self.draft.strings.store(&text.into_inner());
                    self.add(Node::leaf(Kind::Comment, text));
                }
                Ok(Event::PI(instruction)) => {
                    let name = self.draft.names.intern(instruction.target());
                    let text = self.draft.strings.store(instruction.content().trim_start());
                    self.add(Node { name, ..Node::leaf(Kind::Instruction, text) });
                }
                Ok(Event::Decl(_) | Event::DocType(_)) | Err(quick_xml::Error::IllFormed(_)) => {}
                Ok(Event::Eof) | Err(_) => return,
            }
        }
    }

    fn element(&mut self, tag: &BytesStart) -> (NameId, u32) {
        let mut list = self.draft.start_attributes();
        for attribute in tag.html_attributes().with_checks(false).flatten() {
            let name = self.draft.names.intern(attribute.key.0);
            let value = match attribute.value.contains(['&', '\t', '\n']) {
                true => self.unescaped(&attribute.value.replace(['\t', '\n'], " ")),
                false => self.draft.strings.store(&attribute.value),
            };
            self.draft.add_attribute(&mut list, name, value);
        }
        let name = self.draft.names.intern(tag.name().0);
        let element = self.draft.element(name, Dialect::Xml, list);
        match self.open.get(MAX_DEPTH - 1) {
            Some(&(_, deepest)) => {
                self.draft.flattened = true;
                (name, self.draft.append_new(deepest, element))
            }
            None => (name, self.add(element)),
        }
    }

    /// Closes the nearest open element of this name, and any left open inside it.
    fn close(&mut self, name: &str) {
        let name = self.draft.names.find(name);
        if let Some(inside) = self.open.iter().rev().take(MAX_DEPTH).position(|open| open.0 == name)
        {
            self.open.truncate(self.open.len() - inside - 1);
        }
    }

    fn text(&mut self, text: &str) {
        if !text.is_empty() && !self.open.is_empty() {
            let text = self.draft.strings.store(text);
            self.add(Node::leaf(Kind::Text, text));
        }
    }

    /// HTML's names are a superset of XML's five, and feeds use them without declaring them.
    fn unescaped(&mut self, text: &str) -> Span {
        self.draft.strings.write(|out| unescape(text, true, out))
    }

    fn add(&mut self, node: Node) -> u32 {
        let parent = self.open.last().map_or(Draft::DOCUMENT, |&(_, element)| element);
        self.draft.append_new(parent, node)
    }
}
