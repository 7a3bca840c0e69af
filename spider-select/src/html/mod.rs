//! HTML to a tree: our scanner's tokens drive html5ever's tree builder, so the tree is a browser's.

mod builder;
mod doctype;
pub(crate) mod elements;
pub(crate) mod entities;
mod escapes;
#[cfg(test)]
mod growth;
mod lane;
mod names;
mod overflow;
pub(crate) mod scanner;
mod sink;
mod stand_in;
mod survey;
mod tag_rules;
pub(crate) mod xhtml;

use std::ops::Range;
use std::sync::Arc;

use self::builder::{Builder, Pass};
use self::escapes::Escapes;
use self::lane::{Lane, Start, StartTag};
use self::names::name_id;
use self::scanner::{RawAttribute, RawText, Scanner, Token};
use self::tag_rules::Content;
use crate::tree::{
    Attributes, Draft, Kind, NameId, Node, Reading, Source, Tree, normalize_newlines,
};

/// Notes work for the test of growth.
#[inline(always)]
fn count_steps(_steps: usize) {
    #[cfg(test)]
    growth::STEPS.set(growth::STEPS.get() + _steps);
}

pub(crate) fn parse(source: Arc<Source>) -> Tree {
    let mut pass = Pass::Quick;
    loop {
        match Parser::new(&source, pass).run() {
            Ok(draft) => return draft.finish(false),
            Err(later) => {
                debug_assert!(later > pass, "a pass may only give way to a later one");
                pass = later;
            }
        }
    }
}

/// Gives each token to the lane if that takes it, and else to the builder.
struct Parser<'a> {
    source: &'a str,
    scanner: Scanner<'a>,
    builder: Builder,
    escapes: Escapes<'a>,
    lane: Lane,
}

impl<'a> Parser<'a> {
    fn new(source: &'a Arc<Source>, pass: Pass) -> Self {
        let text = source.text();
        Self {
            source: text,
            scanner: Scanner::new(text.as_bytes()),
            builder: Builder::new(Draft::new(Arc::clone(source)), text.len(), pass),
            escapes: Escapes::new(text),
            lane: Lane::new(),
        }
    }

    fn run(mut self) -> Result<Draft, Pass> {
        while let Some((token, attributes)) = self.take_plain_tokens() {
            match token {
                Token::Text(range) => self.text(range, escapes::text)?,
                Token::StartTag { name, self_closing } => {
                    let tag = StartTag { name: self.name(name.clone()), attributes, self_closing };
                    self.start_tag(tag, name)?;
                }
                Token::EndTag { name } => {
                    let name = self.name(name);
                    self.end_tag(name)?;
                }
                Token::Cdata(token) if self.is_in_foreign_content() => {
                    let range = self.scanner.cdata(token);
                    self.text(range, normalize_newlines)?;
                }
                Token::Comment(range) | Token::Cdata(range) => self.comment(range),
                Token::Doctype(range) => self.builder.doctype(&self.source[range]),
            }
        }
        Ok(self.builder.finish())
    }

    /// Runs the lane over the commonest tokens, and returns the first other one, with its
    /// attributes. Most of the time goes here, so it has as little else to do as can be.
    #[inline(never)]
    fn take_plain_tokens(&mut self) -> Option<(Token, Attributes)> {
        let source = self.source;
        let Self { escapes, lane, builder, .. } = self;
        let draft = builder.draft();
        let mut scanner = Scanner::resume(source.as_bytes(), self.scanner.position());
        loop {
            count_steps(1);
            if scanner.skip_end_tag(|text| lane.innermost()?.length_at_start_of(text)) {
                lane.close_innermost(draft);
                continue;
            }
            let mut attributes = draft.start_attributes();
            let token = scanner.next_with_attributes(
                #[inline(always)]
                |RawAttribute { name, mut value }| {
                    let name = name_id(source, name, &mut draft.names);
                    let value = if escapes.are_in(&mut value) {
                        draft.strings.defer(value.into(), escapes::attribute)
                    } else {
                        value.into()
                    };
                    draft.add_attribute(&mut attributes, name, value);
                },
            )?;
            match token {
                Token::Text(ref range) if lane.holds_text() => {
                    let mut range = range.clone();
                    if !escapes.are_in(&mut range) {
                        draft.push_text(lane.place.parent, range.into());
                        continue;
                    }
                }
                Token::StartTag { ref name, self_closing } => {
                    let name = name_id(source, name.clone(), &mut draft.names);
                    if lane.start_plain(StartTag { name, attributes, self_closing }, draft) {
                        continue;
                    }
                }
                _ => {}
            }
            self.scanner = scanner;
            return Some((token, attributes));
        }
    }

    fn text(&mut self, mut range: Range<usize>, reading: Reading) -> Result<(), Pass> {
        let is_escaped = self.escapes.are_in(&mut range);
        let written = &self.source[range.clone()];
        if written.is_empty() {
            return Ok(());
        }
        if !self.builder.hand_over_to(&mut self.lane) {
            return self.builder.text(reading(written));
        }
        let parent = self.lane.place.parent;
        let has_nul = is_escaped && escapes::has_nul(written);
        if !has_nul && (self.lane.holds_text() || written.trim_ascii().is_empty()) {
            let draft = self.builder.draft();
            let span = range.into();
            let text = if is_escaped { draft.strings.defer(span, reading) } else { span };
            draft.push_text(parent, text);
            return Ok(());
        }
        // In a table, the builder would have moved the white space just placed, with this text.
        if !self.lane.holds_text() && self.builder.draft().ends_with_text_in(parent) {
            return Err(Pass::Exact);
        }
        self.builder.take_over_from(&mut self.lane)?;
        self.builder.text(reading(written))
    }

    fn comment(&mut self, range: Range<usize>) {
        let text = self.builder.draft().strings.defer(range.into(), escapes::raw_text);
        let comment = Node::leaf(Kind::Comment, text);
        if self.builder.hand_over_to(&mut self.lane) {
            let parent = self.lane.place.parent;
            self.builder.draft().push(parent, comment);
        } else {
            self.builder.place(comment);
        }
    }

    fn start_tag(&mut self, tag: StartTag, written: Range<usize>) -> Result<(), Pass> {
        let name = self.source[written].as_bytes();
        let reading_of = |kind| -> Reading {
            if kind == RawText::Escapable { escapes::escapable_text } else { escapes::raw_text }
        };
        match self.start_in_lane(tag)? {
            Some(Content::Raw(kind)) => {
                let range = self.scanner.raw_text(kind, name);
                if !range.is_empty() {
                    let parent = self.lane.place.parent;
                    let text = self.builder.draft().strings.defer(range.into(), reading_of(kind));
                    self.builder.draft().push_text(parent, text);
                }
            }
            Some(_) => {}
            None => {
                self.builder.take_over_from(&mut self.lane)?;
                if let Some(kind) = self.builder.start_tag(tag)? {
                    let range = self.scanner.raw_text(kind, name);
                    if !range.is_empty() {
                        self.builder.text(reading_of(kind)(&self.source[range]))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// How the element's content is read, if the lane takes the tag.
    fn start_in_lane(&mut self, tag: StartTag) -> Result<Option<Content>, Pass> {
        let may_be_feed =
            |next: &[u8]| matches!(next, [b'\n' | b'\r' | b'&', ..] | [b'<', b'/', b'>', ..]);
        let next = &self.source.as_bytes()[self.scanner.position()..];
        if self.lane.rules.of(tag.name).drops_feed && may_be_feed(next) {
            return Ok(None);
        }
        while self.builder.hand_over_to(&mut self.lane) {
            match self.lane.start(tag, self.builder.draft()) {
                Start::Taken(content) => return Ok(Some(content)),
                Start::After(name) => self.end_tag(name)?,
                Start::Refused => break,
            }
        }
        Ok(None)
    }

    fn end_tag(&mut self, name: NameId) -> Result<(), Pass> {
        if self.lane.end(name, self.builder.draft()) {
            return Ok(());
        }
        self.builder.take_over_from(&mut self.lane)?;
        self.builder.end_tag(name)
    }

    fn is_in_foreign_content(&self) -> bool {
        if self.lane.is_open() {
            self.lane.is_in_foreign_element()
        } else {
            self.builder.is_in_foreign_element()
        }
    }

    fn name(&mut self, name: Range<usize>) -> NameId {
        name_id(self.source, name, &mut self.builder.draft().names)
    }
}
