//! HTML to a tree: our scanner's tokens drive html5ever's tree builder, so the tree is a browser's.

mod doctype;
pub(crate) mod elements;
pub(crate) mod entities;
#[cfg(test)]
mod growth;
mod lane;
mod name_cache;
mod overflow;
pub(crate) mod scanner;
mod sink;
mod stand_in;
pub(crate) mod xhtml;

use std::cell::RefMut;
use std::ops::Range;
use std::sync::Arc;

use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{self as builder, Tag, TagKind, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, LocalName, local_name};

use self::lane::{Content, Lane, MAX_LANE_DEPTH, MAX_LANE_MARKERS, Place, Untold};
use self::name_cache::NameCache;
use self::overflow::Overflow;
use self::scanner::{RawText, Scanner, Text, Token};
use self::sink::{Handle, OpenTag, Sink, State};
use self::stand_in::TextRun;
use crate::tree::{Dialect, Draft, Kind, MAX_DEPTH, NameId, Node, Source, Span, Tree};

/// How much is given up for speed. A page that a pass cannot get right starts over in a later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pass {
    /// The lane takes what it can. The builder sees stand-ins for text, and no two anchors alike.
    Quick,
    /// The builder sees every token and real text, and compares anchors.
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
    let has_nul = memchr::memchr(0, source.text().as_bytes()).is_some();
    let mut pass = if has_nul { Pass::Exact } else { Pass::Quick };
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
    names: NameCache,
    lane: Lane,
    untold: Vec<Untold>,
    /// Whether `</body>` has been the latest word, which the builder's stack does not show.
    is_after_body: bool,
    overflow: Overflow,
    /// The depth when last measured, and how many elements had been made by then.
    measured: (usize, usize),
    seen_template: bool,
    /// How many `template`s, `object`s and their like are open or were never closed. Each leaves a
    /// marker in the builder's list of formatting elements.
    markers: usize,
    /// A rough count of the steps that the builder has spent searching that list.
    searches: usize,
}

impl<'a> Parser<'a> {
    fn new(source: &'a Arc<Source>, pass: Pass) -> Self {
        let options = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
        Self {
            source: source.text(),
            pass,
            scanner: Scanner::new(source.text().as_bytes()),
            builder: TreeBuilder::new(Sink::new(Draft::new(Arc::clone(source))), options),
            names: NameCache::new(pass == Pass::Bounded),
            lane: Lane::Closed,
            untold: Vec::new(),
            is_after_body: false,
            overflow: Overflow::default(),
            measured: (0, 0),
            seen_template: false,
            markers: 0,
            searches: 0,
        }
    }

    fn run(mut self) -> Result<Draft, Pass> {
        while let Some(token) = self.scanner.next_token() {
            count_steps(1);
            match token {
                Token::Text(text) => match self.lane() {
                    Some(place) if place.admits_any_text() || self.is_blank(&text) => {
                        self.append_text(place.parent, text)
                    }
                    _ => self.text(text, false)?,
                },
                Token::StartTag { name, self_closing } => {
                    let (id, attributes) = (self.name(name.clone()), self.attributes());
                    if !self.start_in_lane(id, attributes, &name) {
                        self.start_tag(id, attributes, name, self_closing)?;
                    }
                }
                Token::EndTag { name } => {
                    let id = self.name(name);
                    match self.untold.pop_if(|open| open.name == id) {
                        Some(closed) => self.lane = Lane::Open(closed.outside),
                        None => self.end_tag(id)?,
                    }
                }
                Token::Cdata(token) if self.is_in_foreign_element() => {
                    let text = self.scanner.cdata(token);
                    self.text(text, false)?;
                }
                Token::Comment(range) | Token::Cdata(range) => {
                    let text = self.span(Text { range, escaped: false }, true);
                    let comment = Node::leaf(Kind::Comment, text);
                    match self.lane() {
                        Some(place) => self.draft().append_new(place.parent, comment),
                        None => self.place(comment),
                    };
                }
                Token::Doctype(range) => {
                    self.send(builder::DoctypeToken(doctype::parse(&self.source[range])));
                }
            }
        }
        self.send(builder::EOFToken);
        Ok(self.builder.sink.finish())
    }

    /// Where the next node goes, if the lane is open.
    #[inline(always)]
    fn lane(&mut self) -> Option<Place> {
        if let Lane::Unknown = self.lane {
            self.look_at_lane();
        }
        if let Lane::Open(place) = self.lane { Some(place) } else { None }
    }

    #[inline(never)]
    fn look_at_lane(&mut self) {
        let may_open = self.pass == Pass::Quick
            && !self.is_after_body
            && self.measured.0 < MAX_LANE_DEPTH
            && self.markers < MAX_LANE_MARKERS;
        self.lane = if may_open {
            lane::look(&self.builder, self.current_node(), &|open| {
                self.names.manner(open.id, &open.name)
            })
        } else {
            Lane::Closed
        };
    }

    fn is_blank(&self, text: &Text) -> bool {
        self.source.as_bytes()[text.range.clone()].iter().all(u8::is_ascii_whitespace)
    }

    #[inline(always)]
    fn append_text(&mut self, parent: u32, text: Text) {
        let (source, draft) = (self.source, self.draft());
        let span = store(source, text, false, false, draft);
        draft.append_new(parent, Node::leaf(Kind::Text, span));
    }

    /// Whether the lane has taken the tag.
    #[inline(always)]
    fn start_in_lane(&mut self, name: NameId, attributes: Span, written: &Range<usize>) -> bool {
        let &(_, manner) = self.names.element(name, &self.builder.sink.state.get_mut().draft.names);
        let place = if manner.is_ever_plain() { self.lane() } else { None };
        let Some(outside) = place.filter(|place| place.admits(manner)) else { return false };
        let draft = self.draft();
        let element =
            draft.append_new(outside.parent, draft.element(name, Dialect::Html, attributes));
        if manner.content != Content::None {
            self.untold.push(Untold { element, name, attributes, outside });
            self.lane = Lane::Open(outside.inside(element, manner));
        }
        if let Content::Raw(kind) = manner.content {
            let text = self.scanner.raw_text(kind, self.source[written.clone()].as_bytes());
            if !text.range.is_empty() {
                self.append_text(element, text);
            }
        }
        true
    }

    /// Tells the builder of the elements that the lane has left open.
    fn leave_lane(&mut self) -> Result<(), Pass> {
        let mut untold = std::mem::take(&mut self.untold);
        for Untold { element, name, attributes, .. } in untold.drain(..) {
            self.send_start_tag(name, attributes, false, Some(element))?;
        }
        self.untold = untold;
        Ok(())
    }

    #[inline(never)]
    fn text(&mut self, text: Text, is_raw: bool) -> Result<(), Pass> {
        if text.range.is_empty() {
            return Ok(());
        }
        if let Lane::Open(place) = self.lane {
            // In a table, the builder would have moved the white space just placed, with this text.
            if self.draft().ends_with_text_in(place.parent) {
                return Err(Pass::Exact);
            }
            self.leave_lane()?;
            self.lane = Lane::Closed;
        }
        let span = self.span(text, is_raw || self.overflow.receiver.is_some());
        let mut state = self.state();
        if let Some(element) = self.overflow.receiver {
            state.draft.append_new(element, Node::leaf(Kind::Text, span));
        } else if self.pass == Pass::Quick {
            // Two runs in a row would share one stand-in, if the builder still holds the first.
            if !state.text_placed && state.elements > 0 {
                return Err(Pass::Exact);
            }
            let (run, stand_in) = TextRun::new(span, state.draft.strings.get(span));
            (state.text, state.text_placed) = (Some(run), false);
            drop(state);
            self.send(builder::CharacterTokens(stand_in));
        } else {
            let text = state.draft.strings.get(span).to_owned();
            drop(state);
            for (index, piece) in text.split('\0').enumerate() {
                if index > 0 {
                    self.send(builder::NullCharacterToken);
                }
                self.send(builder::CharacterTokens(piece.into()));
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn start_tag(
        &mut self,
        id: NameId,
        attributes: Span,
        name: Range<usize>,
        self_closing: bool,
    ) -> Result<(), Pass> {
        self.leave_lane()?;
        let raw_text = match self.is_at_depth_limit() {
            true => self.start_too_deep(id, attributes),
            false => self.send_start_tag(id, attributes, self_closing, None)?,
        };
        if let Some(kind) = raw_text {
            let text = self.scanner.raw_text(kind, self.source[name].as_bytes());
            self.text(text, true)?;
        }
        Ok(())
    }

    fn send_start_tag(
        &mut self,
        name: NameId,
        attributes: Span,
        self_closing: bool,
        placed: Option<u32>,
    ) -> Result<Option<RawText>, Pass> {
        let atom = self.atom(name);
        let attrs = self.attributes_for_builder(&atom, attributes)?;
        self.state().tag = Some(OpenTag { atom: atom.clone(), name, attributes, placed });
        self.send_tag(TagKind::StartTag, atom, self_closing, attrs)
    }

    #[inline(never)]
    fn end_tag(&mut self, id: NameId) -> Result<(), Pass> {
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
    fn start_too_deep(&mut self, id: NameId, attributes: Span) -> Option<RawText> {
        let element = self.draft().element(id, Dialect::Html, attributes);
        let element = self.place(element);
        self.lane = Lane::Closed;
        let draft = &mut self.builder.sink.state.borrow_mut().draft;
        draft.flattened = true;
        let name = draft.names.get(id);
        if !elements::is_void(name) {
            self.overflow.open(id, element);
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
        let depth = std::iter::successors(Some(current), |&node| state.draft.parent(node)).count();
        count_steps(depth);
        self.measured = (depth - 1, state.elements);
        self.measured.0
    }

    /// The builder does not show its current node, but it reads that node's name to answer this.
    fn current_node(&self) -> u32 {
        self.is_in_foreign_element();
        self.builder.sink.last_named.get()
    }

    fn is_in_foreign_element(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }

    #[inline(always)]
    fn name(&mut self, name: Range<usize>) -> NameId {
        self.names.id(self.source, name, &mut self.builder.sink.state.get_mut().draft.names)
    }

    fn atom(&mut self, name: NameId) -> LocalName {
        self.names.element(name, &self.builder.sink.state.get_mut().draft.names).0.clone()
    }

    #[inline(always)]
    fn draft(&mut self) -> &mut Draft {
        &mut self.builder.sink.state.get_mut().draft
    }

    /// Stores the latest tag's attributes.
    #[inline(always)]
    fn attributes(&mut self) -> Span {
        let draft = &mut self.builder.sink.state.get_mut().draft;
        let mut list = draft.start_attributes();
        for attribute in self.scanner.attributes() {
            let name = self.names.id(self.source, attribute.name.clone(), &mut draft.names);
            let value = Text { range: attribute.value.clone(), escaped: attribute.escaped };
            let value = store(self.source, value, true, self.pass != Pass::Quick, draft);
            draft.add_attribute(&mut list, name, value);
        }
        list
    }

    /// The little that the builder reads of a tag's attributes.
    #[inline]
    fn attributes_for_builder(
        &mut self,
        tag: &LocalName,
        list: Span,
    ) -> Result<Vec<Attribute>, Pass> {
        let State { draft, attribute_lists, .. } = &mut *self.builder.sink.state.borrow_mut();
        let find = |name: &LocalName| {
            let mut attributes = draft.attributes[list.range()].iter();
            attributes.find(|attribute| draft.names.get(attribute.name) == &**name)
        };
        let pass_on = |name: LocalName| {
            let value = find(&name).map(|attribute| draft.strings.get(attribute.value).into());
            value.map(|value| stand_in::attribute(name, value)).unwrap_or_default()
        };
        match *tag {
            local_name!("input") => return Ok(pass_on(local_name!("type"))),
            local_name!("annotation-xml") => return Ok(pass_on(local_name!("encoding"))),
            // After these, the builder may keep the white space between words and drop the words.
            local_name!("frameset") if self.pass == Pass::Quick => return Err(Pass::Exact),
            local_name!("col") if self.pass == Pass::Quick && self.seen_template => {
                return Err(Pass::Exact);
            }
            local_name!("template") => self.seen_template = true,
            _ => {}
        }
        self.markers += usize::from(elements::may_leave_marker(tag));
        if list.is_empty() || !elements::is_formatting(tag) {
            return Ok(Vec::new());
        }
        let value = match (tag, self.pass) {
            (&local_name!("a"), Pass::Quick) => attribute_lists.unique(list),
            _ => attribute_lists.shared(list, draft),
        };
        // A `font` with one of these ends the SVG or MathML around it.
        let looks = [local_name!("color"), local_name!("face"), local_name!("size")];
        let is_styled =
            *tag == local_name!("font") && looks.iter().any(|name| find(name).is_some());
        Ok(stand_in::attribute(
            if is_styled { local_name!("color") } else { local_name!("id") },
            value,
        ))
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
        self.is_after_body = match name {
            local_name!("html") | local_name!("body") => {
                self.is_after_body || kind == TagKind::EndTag
            }
            // Inside SVG, a tag does not reach the rules that would take the builder back to the body.
            _ => self.is_after_body && self.is_in_foreign_element(),
        };
        // The builder drops a line feed that follows these, so it must see the next token.
        let drops_feed = matches!(name, local_name!("pre") | local_name!("listing"));
        self.lane =
            if drops_feed && kind == TagKind::StartTag { Lane::Closed } else { Lane::Unknown };
        let tag = Tag { kind, name, self_closing, attrs, had_duplicate_attributes: false };
        let result = self.builder.process_token(builder::TagToken(tag), 1);
        let mut state = self.state();
        (state.tag, state.text_placed) = (None, true);

        // The builder gives up after this many repairs. Only then can two anchors be open at once,
        // and it matter whether they are alike.
        const MAX_REPAIRS: usize = 8;
        if std::mem::take(&mut state.repairs) >= MAX_REPAIRS && self.pass == Pass::Quick {
            return Err(Pass::Exact);
        }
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
        let node = self.state().draft.create(node);
        self.state().comment = node;
        self.send(builder::CommentToken(StrTendril::new()));
        self.state().text_placed = true;
        node
    }

    #[inline]
    fn span(&self, text: Text, replace_nul: bool) -> Span {
        let replace_nul = replace_nul && self.pass != Pass::Quick;
        store(self.source, text, false, replace_nul, &mut self.state().draft)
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

/// The span of `text` once its references, and its NULs if asked, are replaced.
#[inline(always)]
fn store(
    source: &str,
    text: Text,
    in_attribute: bool,
    replace_nul: bool,
    draft: &mut Draft,
) -> Span {
    match text.escaped || replace_nul {
        true => store_changed(source, text, in_attribute, replace_nul, draft),
        false => text.range.into(),
    }
}

#[inline(never)]
fn store_changed(
    source: &str,
    text: Text,
    in_attribute: bool,
    replace_nul: bool,
    draft: &mut Draft,
) -> Span {
    let mut raw = std::borrow::Cow::Borrowed(&source[text.range]);
    if replace_nul && raw.contains('\0') {
        raw = raw.replace('\0', "\u{fffd}").into();
    }
    match text.escaped {
        true => draft.strings.write(|out| entities::unescape(&raw, in_attribute, out)),
        false => draft.strings.store(&raw),
    }
}
