//! Drives html5ever's tree builder, and keeps its time and memory in proportion to the page.

use std::borrow::Cow;
use std::cell::RefMut;

use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{Tag, TagKind, Token, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, LocalName, local_name};

use super::lane::{Lane, Open, Place, StartTag};
use super::overflow::Overflow;
use super::scanner::RawText;
use super::sink::{Handle, OpenTag, Sink, State};
use super::stand_in::{self, TextRun};
use super::survey::survey;
use super::tag_rules::TagRules;
use super::{count_steps, doctype, elements, escapes};
use crate::tree::{Attributes, Dialect, Draft, Kind, MAX_DEPTH, NameId, Node};

/// Each survey of the builder passes all its markers, so the lane stays closed once there are many.
const MAX_LANE_MARKERS: usize = 32;

/// How much is given up for speed. A page that a pass cannot get right starts over in a later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pass {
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

pub(super) struct Builder {
    inner: TreeBuilder<Handle, Sink>,
    pass: Pass,
    /// The effort at which the pass gives way to [`Pass::Bounded`].
    max_effort: usize,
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

impl Builder {
    pub fn new(draft: Draft, page_length: usize, pass: Pass) -> Self {
        let options = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
        Self {
            inner: TreeBuilder::new(Sink::new(draft, pass == Pass::Quick), options),
            pass,
            max_effort: page_length / 4 + FREE_EFFORT,
            is_survey_due: false,
            overflow: Overflow::default(),
            measured: (0, 0),
            markers: 0,
            searches: 0,
        }
    }

    pub fn finish(self) -> Draft {
        self.send(Token::EOFToken);
        self.inner.sink.finish()
    }

    /// Whether the lane is open, after a survey if one is due.
    #[inline]
    pub fn hand_over_to(&mut self, lane: &mut Lane) -> bool {
        let may_open = std::mem::take(&mut self.is_survey_due)
            && self.pass == Pass::Quick
            && !self.state().is_after_body
            && self.measured.0 < MAX_DEPTH
            && self.overflow.is_empty()
            && self.markers < MAX_LANE_MARKERS;
        if may_open {
            survey(&self.inner, self.current_node(), lane);
            if lane.is_open() {
                self.draft().return_to(lane.place.parent);
            }
        }
        lane.is_open()
    }

    /// Closes the lane, and hears of the elements that it has left open. A token must follow.
    pub fn take_over_from(&mut self, lane: &mut Lane) -> Result<(), Pass> {
        lane.place = Place::NOWHERE;
        if lane.told == lane.open.len() {
            return Ok(());
        }
        for &Open { element, name, .. } in &lane.open[lane.told..] {
            let attributes = self.draft().node(element).attributes();
            self.send_start_tag(StartTag { name, attributes, self_closing: false }, Some(element))?;
        }
        lane.told = lane.open.len();
        self.is_survey_due = false;
        // If the last was a `pre`, the builder would drop a line feed from the next token.
        self.send(Token::CharacterTokens(StrTendril::new()));
        Ok(())
    }

    pub fn doctype(&self, declaration: &str) {
        self.send(Token::DoctypeToken(doctype::parse(declaration)));
    }

    /// Returns how the element's content is read, if not as markup.
    pub fn start_tag(&mut self, tag: StartTag) -> Result<Option<RawText>, Pass> {
        if self.is_at_depth_limit() {
            return Ok(self.start_too_deep(tag));
        }
        self.send_start_tag(tag, None)
    }

    pub fn text(&mut self, text: Cow<'_, str>) -> Result<(), Pass> {
        if let Some(element) = self.overflow.receiver {
            let draft = self.draft();
            let span = draft.strings.store(&escapes::without_nul(text));
            draft.append_new(element, Node::leaf(Kind::Text, span));
            return Ok(());
        }
        for (index, run) in text.split('\0').enumerate() {
            if index > 0 {
                self.send(Token::NullCharacterToken);
            }
            if !run.is_empty() {
                let characters = self.characters(run)?;
                self.send(Token::CharacterTokens(characters));
            }
        }
        Ok(())
    }

    fn characters(&mut self, text: &str) -> Result<StrTendril, Pass> {
        if self.pass != Pass::Quick {
            return Ok(text.into());
        }
        let state = self.inner.sink.state.get_mut();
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
        let attrs = self.attributes(&atom, attributes);
        self.state().tag = Some(OpenTag { atom: atom.clone(), name, attributes, placed });
        self.send_tag(TagKind::StartTag, atom, self_closing, attrs)
    }

    pub fn end_tag(&mut self, id: NameId) -> Result<(), Pass> {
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
        let draft = &self.inner.sink.state.borrow().draft;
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
        let draft = &mut self.inner.sink.state.borrow_mut().draft;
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
        let state = self.inner.sink.state.borrow();
        let depth = state.draft.depth(current);
        count_steps(depth);
        self.measured = (depth, state.elements);
        self.measured.0
    }

    /// The builder does not show its current node, but it reads that node's name to answer this.
    fn current_node(&self) -> u32 {
        self.is_in_foreign_element();
        self.inner.sink.last_named.get()
    }

    pub fn is_in_foreign_element(&self) -> bool {
        self.inner.adjusted_current_node_present_but_not_in_html_namespace()
    }

    fn atom(&self, name: NameId) -> LocalName {
        let atom = TagRules::get().atom(name);
        let is_hidden = self.pass == Pass::Bounded && elements::is_formatting(&atom);
        if is_hidden { stand_in::unknown_name(name) } else { atom }
    }

    #[inline(always)]
    pub fn draft(&mut self) -> &mut Draft {
        &mut self.inner.sink.state.get_mut().draft
    }

    /// The little that the builder reads of a tag's attributes.
    #[inline]
    fn attributes(&mut self, tag: &LocalName, list: Attributes) -> Vec<Attribute> {
        let State { draft, attribute_lists, .. } = &mut *self.inner.sink.state.borrow_mut();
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
        let result = self.inner.process_token(Token::TagToken(tag), 1);
        let mut state = self.state();
        (state.tag, state.text_placed) = (None, true);

        let effort = self.searches / 256 + state.copies;
        if effort > self.max_effort && self.pass < Pass::Bounded {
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
    pub fn place(&mut self, node: Node) -> u32 {
        self.overflow.receiver = None;
        self.state().comment = node;
        self.send(Token::CommentToken(StrTendril::new()));
        self.state().text_placed = true;
        self.state().latest
    }

    #[inline]
    fn send(&self, token: Token) {
        // Only a tag can change how the scanner goes on.
        let _ = self.inner.process_token(token, 1);
    }

    #[inline]
    fn state(&self) -> RefMut<'_, State> {
        self.inner.sink.state.borrow_mut()
    }
}
