//! HTML to a tree: our scanner's tokens drive html5ever's tree builder, so the tree is a browser's.

mod doctype;
pub(crate) mod elements;
pub(crate) mod entities;
mod escapes;
#[cfg(test)]
mod growth;
mod lane;
mod manner;
mod names;
mod overflow;
pub(crate) mod scanner;
mod sink;
mod stand_in;
mod survey;
pub(crate) mod xhtml;

use std::cell::RefMut;
use std::ops::Range;
use std::sync::Arc;

use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{self as builder, Tag, TagKind, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, LocalName, local_name};

use self::escapes::Escapes;
use self::lane::{Lane, Open, Place, Start, StartTag};
use self::manner::Content;
use self::names::name_id;
use self::overflow::Overflow;
use self::scanner::{RawAttribute, RawText, Scanner, Token};
use self::sink::{Handle, OpenTag, Sink, State};
use self::stand_in::TextRun;
use crate::tree::{
    Attributes, Dialect, Draft, Kind, MAX_DEPTH, NameId, Node, Reading, Source, Tree,
    normalize_newlines,
};

/// Each survey of the builder passes all its markers, so the lane stays closed once there are many.
const MAX_LANE_MARKERS: usize = 32;

/// How much is given up for speed. A page that a pass cannot get right starts over in a later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pass {
    /// The lane takes what it can. The builder sees stand-ins for text.
    Quick,
    /// The builder sees every token and real text.
    Exact,
    /// As `Exact`, but `b` and its like are ordinary elements, never reopened. Reopening can take
    /// time and memory out of all proportion to the page.
    Bounded,
}

/// The effort that any page may take, however short. The test of growth allows none, since it
/// would hide all that short pages can show.
const FREE_EFFORT: usize = if cfg!(test) { 0 } else { 1 << 18 };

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

struct Parser<'a> {
    source: &'a str,
    pass: Pass,
    scanner: Scanner<'a>,
    builder: TreeBuilder<Handle, Sink>,
    escapes: Escapes<'a>,
    lane: Lane,
    /// Whether the builder has had a tag since the last survey, after which the lane may open.
    is_survey_due: bool,
    overflow: Overflow,
    /// The depth when last measured, and how many elements had been made by then.
    measured: (usize, usize),
    /// How many `template`s, `object`s and their like are open or were never closed. Each leaves a
    /// marker in the builder's list of formatting elements.
    markers: usize,
    /// A rough count of the steps that the builder has spent searching that list.
    searches: usize,
}

impl<'a> Parser<'a> {
    fn new(source: &'a Arc<Source>, pass: Pass) -> Self {
        let options = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
        let sink = Sink::new(Draft::new(Arc::clone(source)), pass == Pass::Quick);
        Self {
            source: source.text(),
            pass,
            scanner: Scanner::new(source.text().as_bytes()),
            builder: TreeBuilder::new(sink, options),
            escapes: Escapes::new(source.text()),
            lane: Lane::new(),
            is_survey_due: false,
            overflow: Overflow::default(),
            measured: (0, 0),
            markers: 0,
            searches: 0,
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
                Token::Doctype(range) => {
                    self.send(builder::DoctypeToken(doctype::parse(&self.source[range])));
                }
            }
        }
        self.send(builder::EOFToken);
        Ok(self.builder.sink.finish())
    }

    /// Runs the lane over the commonest tokens, and returns the first other one, with its
    /// attributes. Most of the time goes here, so it has as little else to do as can be.
    #[inline(never)]
    fn take_plain_tokens(&mut self) -> Option<(Token, Attributes)> {
        let source = self.source;
        let Self { escapes, lane, builder, .. } = self;
        let draft = &mut builder.sink.state.get_mut().draft;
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

    /// Whether the lane is open, after a survey if one is due.
    #[inline]
    fn enter_lane(&mut self) -> bool {
        if std::mem::take(&mut self.is_survey_due) {
            self.survey();
        }
        self.lane.is_open()
    }

    fn survey(&mut self) {
        let may_open = self.pass == Pass::Quick
            && !self.state().is_after_body
            && self.measured.0 < MAX_DEPTH
            && self.overflow.is_empty()
            && self.markers < MAX_LANE_MARKERS;
        if may_open {
            let current = self.current_node();
            survey::survey(&self.builder, current, &mut self.lane);
        }
        if self.lane.is_open() {
            let parent = self.lane.place.parent;
            self.draft().return_to(parent);
        }
    }

    /// Closes the lane, and tells the builder of the elements that it has left open.
    fn leave_lane(&mut self) -> Result<(), Pass> {
        self.lane.place = Place::NOWHERE;
        while let Some(&Open { element, name, .. }) = self.lane.open.get(self.lane.told) {
            self.lane.told += 1;
            let attributes = self.draft().node(element).attributes();
            self.send_start_tag(StartTag { name, attributes, self_closing: false }, Some(element))?;
        }
        Ok(())
    }

    fn text(&mut self, mut range: Range<usize>, reading: Reading) -> Result<(), Pass> {
        let is_escaped = self.escapes.are_in(&mut range);
        let written = &self.source[range.clone()];
        if written.is_empty() {
            return Ok(());
        }
        if !self.enter_lane() {
            return self.send_text(range, reading);
        }
        let parent = self.lane.place.parent;
        let has_nul = is_escaped && escapes::has_nul(written);
        if !has_nul && (self.lane.holds_text() || written.trim_ascii().is_empty()) {
            let draft = self.draft();
            let span = range.into();
            let text = if is_escaped { draft.strings.defer(span, reading) } else { span };
            draft.push_text(parent, text);
            return Ok(());
        }
        // In a table, the builder would have moved the white space just placed, with this text.
        if !self.lane.holds_text() && self.draft().ends_with_text_in(parent) {
            return Err(Pass::Exact);
        }
        self.leave_lane()?;
        self.is_survey_due = false;
        // If it has just heard of a `pre`, the builder drops a line feed from the next token.
        self.send(builder::CharacterTokens(StrTendril::new()));
        self.send_text(range, reading)
    }

    fn comment(&mut self, range: Range<usize>) {
        let text = self.draft().strings.defer(range.into(), escapes::raw_text);
        let comment = Node::leaf(Kind::Comment, text);
        if self.enter_lane() {
            let parent = self.lane.place.parent;
            self.draft().push(parent, comment);
        } else {
            self.place(comment);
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
                    let text = self.draft().strings.defer(range.into(), reading_of(kind));
                    self.draft().push_text(parent, text);
                }
            }
            Some(_) => {}
            None => {
                self.leave_lane()?;
                let raw_text = if self.is_at_depth_limit() {
                    self.start_too_deep(tag)
                } else {
                    self.send_start_tag(tag, None)?
                };
                if let Some(kind) = raw_text {
                    let range = self.scanner.raw_text(kind, name);
                    if !range.is_empty() {
                        self.send_text(range, reading_of(kind))?;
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
        if self.lane.manners.of(tag.name).drops_feed && may_be_feed(next) {
            return Ok(None);
        }
        while self.enter_lane() {
            match self.lane.start(tag, &mut self.builder.sink.state.get_mut().draft) {
                Start::Taken(content) => return Ok(Some(content)),
                Start::After(name) => self.end_tag(name)?,
                Start::Refused => break,
            }
        }
        Ok(None)
    }

    fn end_tag(&mut self, name: NameId) -> Result<(), Pass> {
        if self.lane.end(name, &mut self.builder.sink.state.get_mut().draft) {
            return Ok(());
        }
        self.send_end_tag(name)
    }

    fn send_text(&mut self, range: Range<usize>, reading: Reading) -> Result<(), Pass> {
        let text = reading(&self.source[range]);
        if let Some(element) = self.overflow.receiver {
            let draft = self.draft();
            let span = draft.strings.store(&escapes::without_nul(text));
            draft.append_new(element, Node::leaf(Kind::Text, span));
            return Ok(());
        }
        for (index, run) in text.split('\0').enumerate() {
            if index > 0 {
                self.send(builder::NullCharacterToken);
            }
            if !run.is_empty() {
                let characters = self.text_for_builder(run)?;
                self.send(builder::CharacterTokens(characters));
            }
        }
        Ok(())
    }

    fn text_for_builder(&mut self, text: &str) -> Result<StrTendril, Pass> {
        if self.pass != Pass::Quick {
            return Ok(text.into());
        }
        let state = self.builder.sink.state.get_mut();
        // Two runs in a row would share one stand-in, if the builder still holds the first. Until
        // there is more than the root element, it has only dropped it.
        if !state.text_placed && state.elements > 1 {
            return Err(Pass::Exact);
        }
        let (run, stand_in) = TextRun::new(state.draft.strings.store(text), text);
        state.text = Some(run);
        state.text_placed = false;
        Ok(stand_in)
    }

    fn send_start_tag(
        &mut self,
        StartTag { name, attributes, self_closing }: StartTag,
        placed: Option<u32>,
    ) -> Result<Option<RawText>, Pass> {
        let atom = self.atom(name);
        // After these, the builder may keep the white space between words and drop the words.
        let may_drop_words = match atom {
            local_name!("frameset") => true,
            local_name!("col") => {
                let current = self.current_node();
                self.draft().node(current).name == const { NameId::of("template") }
            }
            _ => false,
        };
        if may_drop_words && self.pass == Pass::Quick {
            return Err(Pass::Exact);
        }
        let attrs = self.attributes_for_builder(&atom, attributes);
        self.state().tag = Some(OpenTag { atom: atom.clone(), name, attributes, placed });
        self.send_tag(TagKind::StartTag, atom, self_closing, attrs)
    }

    fn send_end_tag(&mut self, id: NameId) -> Result<(), Pass> {
        self.leave_lane()?;
        if !self.overflow.is_empty() && self.overflow.close(id) {
            return Ok(());
        }
        let atom = self.atom(id);
        let marked = elements::may_leave_marker(&atom).then(|| self.innermost_marked()).flatten();
        self.send_tag(TagKind::EndTag, atom, false, Vec::new())?;
        // An element that its own end tag closes takes its marker with it.
        if marked.is_some_and(|(_, name)| name == id) && self.innermost_marked() != marked {
            self.markers = self.markers.saturating_sub(1);
        }
        if self.measured.0 >= MAX_DEPTH && self.measure_depth() < MAX_DEPTH {
            self.overflow = Overflow::default();
        }
        Ok(())
    }

    /// The innermost open element for which the builder has set a marker, and its name.
    #[cold]
    fn innermost_marked(&self) -> Option<(u32, NameId)> {
        let current = self.current_node();
        let draft = &self.builder.sink.state.borrow().draft;
        std::iter::successors(Some(current), |&node| draft.parent(node)).find_map(|node| {
            count_steps(1);
            let Node { dialect, name, .. } = draft.node(node);
            let is_marked =
                dialect == Dialect::Html && elements::sets_marker(draft.names.get(name));
            is_marked.then_some((node, name))
        })
    }

    /// Adds an element beside the deepest ones. The builder's time grows with the depth that it
    /// knows of, so it takes this one for a comment.
    fn start_too_deep(&mut self, tag: StartTag) -> Option<RawText> {
        let element = self.place(Node::element(tag.name, Dialect::Html, tag.attributes));
        self.is_survey_due = false;
        let draft = &mut self.builder.sink.state.borrow_mut().draft;
        draft.flattened = true;
        let name = draft.names.get(tag.name);
        if !elements::is_void(name) {
            self.overflow.open(tag.name, element);
        }
        elements::raw_text_kind(name.as_bytes())
    }

    #[inline]
    fn is_at_depth_limit(&mut self) -> bool {
        let (depth, elements) = self.measured;
        let made_since = self.state().elements - elements;
        depth + made_since >= MAX_DEPTH && (made_since == 0 || self.measure_depth() >= MAX_DEPTH)
    }

    fn measure_depth(&mut self) -> usize {
        let current = self.current_node();
        let state = self.builder.sink.state.borrow();
        let depth = state.draft.depth(current);
        count_steps(depth);
        self.measured = (depth, state.elements);
        self.measured.0
    }

    /// The builder does not show its current node, but it reads that node's name to answer this.
    fn current_node(&self) -> u32 {
        self.is_in_foreign_element();
        self.builder.sink.last_named.get()
    }

    fn is_in_foreign_content(&self) -> bool {
        if self.lane.is_open() { self.lane.is_in_svg() } else { self.is_in_foreign_element() }
    }

    fn is_in_foreign_element(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }

    fn name(&mut self, name: Range<usize>) -> NameId {
        name_id(self.source, name, &mut self.draft().names)
    }

    fn atom(&self, name: NameId) -> LocalName {
        let atom = self.lane.manners.atom(name);
        let is_hidden = self.pass == Pass::Bounded && elements::is_formatting(&atom);
        if is_hidden { stand_in::unknown_name(name) } else { atom }
    }

    #[inline(always)]
    fn draft(&mut self) -> &mut Draft {
        &mut self.builder.sink.state.get_mut().draft
    }

    /// The little that the builder reads of a tag's attributes.
    #[inline]
    fn attributes_for_builder(&mut self, tag: &LocalName, list: Attributes) -> Vec<Attribute> {
        let State { draft, attribute_lists, .. } = &mut *self.builder.sink.state.borrow_mut();
        let find = |name: &LocalName| {
            let mut attributes = draft.attributes[list.span.range()].iter();
            attributes.find(|attribute| draft.names.get(attribute.name) == &**name)
        };
        let pass_on = |name: LocalName| {
            let value = find(&name).map(|attribute| draft.strings.get(attribute.value).into());
            value.map(|value| stand_in::attribute(name, value)).unwrap_or_default()
        };
        match *tag {
            local_name!("input") => return pass_on(local_name!("type")),
            local_name!("annotation-xml") => return pass_on(local_name!("encoding")),
            _ => {}
        }
        self.markers += usize::from(elements::may_leave_marker(tag));
        if list.span.is_empty() || !elements::is_formatting(tag) {
            return Vec::new();
        }
        let value = attribute_lists.stand_in(list, draft);
        // A `font` with one of these ends the SVG or MathML around it.
        let looks = [local_name!("color"), local_name!("face"), local_name!("size")];
        let is_styled =
            *tag == local_name!("font") && looks.iter().any(|name| find(name).is_some());
        stand_in::attribute(if is_styled { local_name!("color") } else { local_name!("id") }, value)
    }

    /// Gives the builder a tag, and returns how it wants the element's content read.
    #[inline]
    fn send_tag(
        &mut self,
        kind: TagKind,
        name: LocalName,
        self_closing: bool,
        attrs: Vec<Attribute>,
    ) -> Result<Option<RawText>, Pass> {
        if elements::is_formatting(&name) {
            self.searches = self.searches.saturating_add(self.markers + 8 * self.measured.0);
        }
        let was_after_body = self.state().is_after_body;
        let is_after_body = match name {
            local_name!("html") | local_name!("body") => was_after_body || kind == TagKind::EndTag,
            // Inside SVG, a tag does not reach the rules that would take the builder back to the body.
            _ => was_after_body && self.is_in_foreign_element(),
        };
        self.state().is_after_body = is_after_body;
        // The builder drops a line feed that follows these, so it must see the next token.
        let drops_feed = matches!(name, local_name!("pre") | local_name!("listing"));
        self.is_survey_due = !(drops_feed && kind == TagKind::StartTag);
        let tag = Tag { kind, name, self_closing, attrs, had_duplicate_attributes: false };
        let result = self.builder.process_token(builder::TagToken(tag), 1);
        let mut state = self.state();
        (state.tag, state.text_placed) = (None, true);

        let effort = self.searches / 256 + state.copies;
        if effort > self.source.len() / 4 + FREE_EFFORT && self.pass < Pass::Bounded {
            return Err(Pass::Bounded);
        }
        Ok(match result {
            TokenSinkResult::RawData(RawKind::Rcdata) => Some(RawText::Escapable),
            TokenSinkResult::RawData(RawKind::Rawtext) => Some(RawText::Plain),
            TokenSinkResult::RawData(_) => Some(RawText::Script),
            TokenSinkResult::Plaintext => Some(RawText::ToEnd),
            _ => None,
        })
    }

    /// Has the builder put a new node where a comment would go.
    fn place(&mut self, node: Node) -> u32 {
        self.overflow.receiver = None;
        self.state().comment = node;
        self.send(builder::CommentToken(StrTendril::new()));
        self.state().text_placed = true;
        self.state().latest
    }

    #[inline]
    fn send(&self, token: builder::Token) {
        // Only a tag can change how the scanner goes on.
        let _ = self.builder.process_token(token, 1);
    }

    #[inline]
    fn state(&self) -> RefMut<'_, State> {
        self.builder.sink.state.borrow_mut()
    }
}
