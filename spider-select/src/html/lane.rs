//! The fast lane: well-nested, ordinary markup goes straight into the draft.
//!
//! For most tokens of a real page, all that the tree builder would do is append a node, push it or
//! pop it. The lane takes a token only where that is certain, and has no recovery of its own. Before
//! any other token, the builder is shown the elements that the lane still has open, and so is in
//! the state that it would have reached alone.

use std::cell::RefCell;

use html5ever::interface::Tracer;
use html5ever::tree_builder::TreeBuilder;
use html5ever::{LocalName, local_name};
use smallvec::SmallVec;

use super::elements::{is_formatting, is_void, raw_text_kind};
use super::scanner::RawText;
use super::sink::{Handle, Sink};
use crate::tree::{MAX_DEPTH, NameId, Span};

/// The lane stays well clear of the nesting limit, which is kept on the builder's side.
pub(super) const MAX_LANE_DEPTH: usize = MAX_DEPTH / 2;

/// Each look at the builder passes all its markers, so the lane stays closed once there are many.
pub(super) const MAX_LANE_MARKERS: usize = 32;

/// What is open around a place in the tree: one bit for its parent, and some for all ancestors.
type Around = u16;
const UNDER_PLAIN: Around = 1;
const UNDER_HEADING: Around = 1 << 1;
const UNDER_LIST: Around = 1 << 2;
const UNDER_HEAD: Around = 1 << 3;
const UNDER_TABLE: Around = 1 << 4;
const UNDER_ROWS: Around = 1 << 5;
const UNDER_ROW: Around = 1 << 6;
const PARENT: Around = (1 << 7) - 1;
/// The parents under which the builder follows its rules for `body`.
const FLOW: Around = UNDER_PLAIN | UNDER_HEADING | UNDER_LIST;

const IN_PARAGRAPH: Around = 1 << 7;
const IN_ANCHOR: Around = 1 << 8;
/// Formatting elements set these in turn. From the fourth on, the builder compares them.
const ONE_FORMATTING: Around = 1 << 9;
const THREE_FORMATTING: Around = 1 << 11;
const FORMATTING: Around = 0b111 << 9;

/// What the builder's rules say of a start tag.
#[derive(Clone, Copy)]
pub(super) struct Manner {
    /// With any of these around it, the builder would do more than append it.
    barred_by: Around,
    /// What its children have around them, besides what it `keeps` of its own surroundings.
    adds: Around,
    keeps: Around,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Markup,
    None,
    Raw(RawText),
}

impl Manner {
    pub fn of(name: &str, atom: &LocalName) -> Self {
        // The parents that it may have, what else bars it, and what it adds.
        let (parents, barred_by, adds) = match name {
            "a" => (FLOW, IN_ANCHOR | THREE_FORMATTING, UNDER_PLAIN | IN_ANCHOR | ONE_FORMATTING),
            "nobr" => (0, 0, UNDER_PLAIN | ONE_FORMATTING),
            _ if is_formatting(atom) => (FLOW, THREE_FORMATTING, UNDER_PLAIN | ONE_FORMATTING),
            "p" => (FLOW, IN_PARAGRAPH, UNDER_PLAIN | IN_PARAGRAPH),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                (FLOW, IN_PARAGRAPH | UNDER_HEADING, UNDER_HEADING)
            }
            "ul" | "ol" | "dl" => (FLOW, IN_PARAGRAPH, UNDER_LIST),
            "li" | "dd" | "dt" => (UNDER_LIST, IN_PARAGRAPH, UNDER_PLAIN),
            "address" | "article" | "aside" | "blockquote" | "center" | "details" | "div"
            | "fieldset" | "figcaption" | "figure" | "footer" | "header" | "main" | "nav"
            | "section" | "summary" => (FLOW, IN_PARAGRAPH, UNDER_PLAIN),
            "table" => (FLOW, IN_PARAGRAPH, UNDER_TABLE),
            "tbody" | "tfoot" | "thead" => (UNDER_TABLE, 0, UNDER_ROWS),
            "tr" => (UNDER_ROWS, 0, UNDER_ROW),
            "td" | "th" => (UNDER_ROW, 0, UNDER_PLAIN),
            "head" => (0, 0, UNDER_HEAD),
            "link" | "meta" | "script" | "style" | "title" => (FLOW | UNDER_HEAD, 0, UNDER_PLAIN),
            "abbr" | "area" | "br" | "cite" | "del" | "img" | "ins" | "kbd" | "label"
            | "legend" | "mark" | "noscript" | "picture" | "q" | "source" | "span" | "sub"
            | "sup" | "time" | "var" | "video" | "wbr" => (FLOW, 0, UNDER_PLAIN),
            // HTML keeps names with a hyphen for custom elements.
            _ if name.contains('-') => (FLOW, 0, UNDER_PLAIN),
            _ => (0, 0, UNDER_PLAIN),
        };
        let content = match raw_text_kind(name.as_bytes()) {
            Some(kind) => Content::Raw(kind),
            None if is_void(name) => Content::None,
            None => Content::Markup,
        };
        // A cell hides what is outside it from the rules.
        let keeps = if parents == UNDER_ROW { 0 } else { !PARENT };
        Self { barred_by: barred_by | PARENT & !parents, adds, keeps, content }
    }

    pub fn is_ever_plain(self) -> bool {
        self.barred_by & PARENT != PARENT
    }
}

/// Where the next node goes.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub parent: u32,
    around: Around,
    depth: u16,
}

impl Place {
    #[inline]
    pub fn admits(self, manner: Manner) -> bool {
        self.around & manner.barred_by == 0 && usize::from(self.depth) < MAX_LANE_DEPTH
    }

    /// In `head` and between the parts of a table, only white space stays where it is.
    #[inline]
    pub fn admits_any_text(self) -> bool {
        self.around & FLOW != 0
    }

    #[inline]
    pub fn inside(self, element: u32, manner: Manner) -> Self {
        let counted = if manner.adds & ONE_FORMATTING != 0 {
            (self.around & FORMATTING) << 1 & FORMATTING
        } else {
            0
        };
        Self {
            parent: element,
            around: self.around & manner.keeps | manner.adds | counted,
            depth: self.depth.saturating_add(1),
        }
    }
}

/// An element that the builder has not been told of.
pub(super) struct Untold {
    pub element: u32,
    pub name: NameId,
    pub attributes: Span,
    pub outside: Place,
}

#[derive(Clone, Copy)]
pub(super) enum Lane {
    Open(Place),
    /// Until the builder has had another tag.
    Closed,
    /// The builder has had a tag since the last look.
    Unknown,
}

/// The lane is open if the builder's mode goes with its current node, and it has no formatting to
/// reopen.
/// `current` is its current node.
pub(super) fn look(
    builder: &TreeBuilder<Handle, Sink>,
    current: u32,
    manner_of: &dyn Fn(&Handle) -> Manner,
) -> Lane {
    let walk = Walk {
        place: Place { parent: 0, around: 0, depth: 0 },
        is_in_body: false,
        is_calm: true,
        is_past_stack: false,
        formatting: SmallVec::new(),
    };
    let survey = Survey { current, manner_of, walk: RefCell::new(walk) };
    builder.trace_handles(&survey);
    let Walk { place, is_in_body, is_calm, .. } = survey.walk.into_inner();
    if is_calm && place.parent == current && (is_in_body || !place.admits_any_text()) {
        Lane::Open(place)
    } else {
        Lane::Closed
    }
}

/// The builder lists its open elements, outermost first, and then its formatting elements.
struct Survey<'a> {
    current: u32,
    manner_of: &'a dyn Fn(&Handle) -> Manner,
    walk: RefCell<Walk>,
}

struct Walk {
    place: Place,
    is_in_body: bool,
    is_calm: bool,
    is_past_stack: bool,
    formatting: SmallVec<[u32; 8]>,
}

impl Tracer for Survey<'_> {
    type Handle = Handle;

    fn trace_handle(&self, handle: &Handle) {
        super::count_steps(1);
        let walk = &mut *self.walk.borrow_mut();
        if walk.is_past_stack {
            walk.is_calm &= !is_formatting(&handle.name) || walk.formatting.contains(&handle.node);
            return;
        }
        walk.is_past_stack = handle.node == self.current;
        if !handle.is_html() {
            return;
        }
        match handle.name {
            local_name!("body")
            | local_name!("td")
            | local_name!("th")
            | local_name!("caption") => walk.is_in_body = true,
            local_name!("table") | local_name!("template") => walk.is_in_body = false,
            _ if is_formatting(&handle.name) => walk.formatting.push(handle.node),
            _ => {}
        }
        walk.place = walk.place.inside(handle.node, (self.manner_of)(handle));
    }
}
