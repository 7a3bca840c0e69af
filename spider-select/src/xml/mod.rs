//! XML to a tree. Feeds are often malformed, so this keeps what their authors plainly meant.
//!
//! A DTD is passed over, so its entities are never expanded or fetched.

mod tokens;

use std::sync::Arc;

pub use self::tokens::{Tag, Token, unescaped};
use crate::tree::{Dialect, Draft, Kind, MAX_DEPTH, NameId, Node, Source, Tree};

pub(crate) fn parse(source: Arc<Source>) -> Tree {
    let mut parser = Parser { draft: Draft::new(Arc::clone(&source)), open: Vec::new() };
    let mut rest = source.text();
    while let Some((token, length)) = Token::first(rest) {
        parser.take(token);
        rest = &rest[length..];
    }
    parser.draft.finish(true)
}

struct Parser {
    draft: Draft,
    open: Vec<(NameId, u32)>,
}

impl Parser {
    fn take(&mut self, token: Token) {
        match token {
            Token::Start(tag) => {
                let element = self.element(&tag);
                self.open.extend((!tag.closes_itself).then_some(element));
            }
            Token::End(name) => self.close(name),
            Token::Text(text) => self.text(&unescaped(text)),
            Token::Cdata(text) => self.text(text),
            Token::Comment(text) => {
                let text = self.draft.strings.store(text);
                self.add(Node::leaf(Kind::Comment, text));
            }
            Token::Instruction("xml", _) | Token::Declaration => {}
            Token::Instruction(target, text) => {
                let name = self.draft.names.intern(target);
                let text = self.draft.strings.store(text);
                self.add(Node { name, ..Node::leaf(Kind::Instruction, text) });
            }
        }
    }

    fn element(&mut self, tag: &Tag) -> (NameId, u32) {
        let mut list = self.draft.start_attributes();
        for (name, value) in tag.attributes() {
            let name = self.draft.names.intern(name);
            let value = self.draft.strings.store(&value);
            self.draft.add_attribute(&mut list, name, value);
        }
        let name = self.draft.names.intern(tag.name);
        let element = Node::element(name, Dialect::Xml, list);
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

    fn add(&mut self, node: Node) -> u32 {
        let parent = self.open.last().map_or(Draft::DOCUMENT, |&(_, element)| element);
        self.draft.append_new(parent, node)
    }
}
