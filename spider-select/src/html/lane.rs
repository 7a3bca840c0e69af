//! The fast lane: ordinary markup goes straight into the draft.
//!
//! For most tokens of a real page, all that the tree builder would do is append a node, push it or
//! pop a few. The lane takes a token only where that is certain, and never moves or copies a node.
//! Before any other token, the builder is shown the elements that the lane still has open, and so
//! is in the state that it would have reached alone.

use super::count_steps;
use super::tag_rules::{
    Around, CLOSED, Content, FLOW, HOLDS_TEXT, IN_FORM, IN_PARAGRAPH, THREE_FORMATTING, TagRule,
    TagRules, UNDER_FOREIGN, UNDER_FOREIGN_TEXT, UNDER_TABLE, inside_foreign,
};
use crate::tree::{Attributes, Dialect, Draft, MAX_DEPTH, NameId, Node};

/// The limit on nesting is kept on the builder's side, and one tag may open two elements.
const MAX_LANE_DEPTH: u32 = MAX_DEPTH as u32 - 1;

/// Where the next node goes.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub parent: u32,
    pub around: Around,
    pub depth: u32,
}

impl Place {
    pub const NOWHERE: Self = Self { parent: Draft::DOCUMENT, around: CLOSED, depth: 0 };

    #[inline]
    fn admits(self, barred_by: Around) -> bool {
        self.around & barred_by == 0 && self.depth < MAX_LANE_DEPTH
    }
}

#[derive(Clone, Copy)]
pub(super) struct Open {
    pub element: u32,
    pub name: NameId,
    pub outside: Place,
}

#[derive(Clone, Copy)]
pub(super) struct StartTag {
    pub name: NameId,
    pub attributes: Attributes,
    pub self_closing: bool,
}

/// What the lane has made of a start tag.
pub(super) enum Start {
    Taken(Content),
    /// The lane may take it once the builder has had this end tag, which the tag implies.
    After(NameId),
    Refused,
}

pub(super) struct Lane {
    pub rules: &'static TagRules,
    pub place: Place,
    /// The open elements, outermost first. While the lane is closed, they may be out of date.
    pub open: Vec<Open>,
    /// How many of them the builder knows of.
    pub told: usize,
    /// The owner of controls, wherever [`IN_FORM`] is set.
    pub form: u32,
}

impl Lane {
    pub fn new() -> Self {
        const USUAL_DEPTH: usize = 32;
        Self {
            rules: TagRules::get(),
            place: Place::NOWHERE,
            open: Vec::with_capacity(USUAL_DEPTH),
            told: 0,
            form: Draft::DOCUMENT,
        }
    }

    pub fn is_open(&self) -> bool {
        self.place.around & CLOSED == 0
    }

    #[inline]
    pub fn holds_text(&self) -> bool {
        self.place.around & HOLDS_TEXT != 0
    }

    pub fn is_in_foreign_element(&self) -> bool {
        self.place.around & (UNDER_FOREIGN | UNDER_FOREIGN_TEXT) != 0
    }

    /// Takes the commonest start tags, and says whether this was one.
    #[inline(always)]
    pub fn start_plain(&mut self, tag: StartTag, draft: &mut Draft) -> bool {
        let rule = self.rules.of(tag.name);
        let is_taken = rule.is_plain && self.place.admits(rule.barred_by);
        if is_taken {
            self.add_html(Node::element(tag.name, Dialect::Html, tag.attributes), rule, draft);
        }
        is_taken
    }

    pub fn start(&mut self, tag: StartTag, draft: &mut Draft) -> Start {
        const FORM: NameId = NameId::of("form");
        const MATH: NameId = NameId::of("math");
        const SVG: NameId = NameId::of("svg");
        const TBODY: NameId = NameId::of("tbody");
        const TR: NameId = NameId::of("tr");

        let rule = self.rules.of(tag.name);
        let around = self.place.around;
        if !self.place.admits(CLOSED) {
            return Start::Refused;
        }
        let foreign = match tag.name {
            _ if around & UNDER_FOREIGN != 0 && !rule.leaves_foreign => {
                Some(draft.node(self.place.parent).dialect)
            }
            MATH if around & FLOW != 0 => Some(Dialect::MathMl),
            SVG if around & FLOW != 0 => Some(Dialect::Svg),
            _ => None,
        };
        if let Some(dialect) = foreign {
            let inside = (!tag.self_closing).then(|| inside_foreign(tag.name, dialect, around));
            self.add(Node::element(tag.name, dialect, tag.attributes), inside, draft);
            return Start::Taken(Content::Markup);
        }
        if around & UNDER_TABLE != 0 && tag.name == TR {
            let rows = Node::element(TBODY, Dialect::ImpliedHtml, Attributes::default());
            self.add_html(rows, self.rules.of(TBODY), draft);
        } else {
            match self.stays_open(tag.name, rule) {
                None => return Start::Refused,
                Some(count) if count >= self.told => self.close_from(count, draft),
                Some(_) => return Start::After(self.open[self.open.len() - 1].name),
            }
        }
        let is_owned = rule.is_control && self.place.around & IN_FORM != 0;
        let element = Node::element(tag.name, Dialect::Html, tag.attributes);
        let element = self.add_html(element, rule, draft);
        if is_owned {
            draft.form_owners.push((element, self.form));
        } else if tag.name == FORM {
            self.form = element;
        }
        Start::Taken(rule.content)
    }

    /// How many elements stay open for a start tag, if all that it does is to close the others.
    fn stays_open(&self, name: NameId, rule: &TagRule) -> Option<usize> {
        let mut barred_by = rule.barred_by;
        if self.place.around & barred_by == THREE_FORMATTING {
            count_steps(self.open.len());
            // The builder compares a formatting element only with those of its name.
            if self.open.iter().filter(|open| open.name == name).count() < 3 {
                barred_by &= !THREE_FORMATTING;
            }
        }
        let mut place = self.place;
        let mut closes = rule.start_closes;
        let mut count = self.open.len();
        while place.around & barred_by != 0 {
            if place.around & closes == 0 {
                return None;
            }
            // An item closes one item, even where misnesting has left it right inside another.
            closes &= !place.around;
            count = count.checked_sub(1)?;
            place = self.open[count].outside;
        }
        Some(count)
    }

    /// The name of the innermost element, if the builder has not been told of it.
    #[inline(always)]
    pub fn innermost(&self) -> Option<NameId> {
        self.open.last().filter(|_| self.open.len() > self.told).map(|open| open.name)
    }

    #[inline(always)]
    pub fn close_innermost(&mut self, draft: &mut Draft) {
        if let Some(closed) = self.open.pop() {
            draft.close(closed.element);
            self.place = closed.outside;
        }
    }

    /// Whether the lane has taken the end tag.
    pub fn end(&mut self, name: NameId, draft: &mut Draft) -> bool {
        const P: NameId = NameId::of("p");

        if !self.is_open() {
            return false;
        }
        if self.innermost() == Some(name) {
            self.close_innermost(draft);
            return true;
        }
        let rule = self.rules.of(name);
        let is_in_flow = self.place.around & FLOW != 0;
        if name == P && is_in_flow && self.place.admits(IN_PARAGRAPH) {
            self.add(Node::element(P, Dialect::ImpliedHtml, Attributes::default()), None, draft);
            return true;
        }
        let found = self.open.iter().rposition(|open| open.name == name);
        count_steps(self.open.len() - found.unwrap_or(0));
        let Some(index) = found else { return is_in_flow && rule.may_be_stray };
        // The place outside an element tells what its parent is.
        let between = self.open.iter().skip(index + 2).map(|open| open.outside);
        let is_taken = index >= self.told
            && between.chain([self.place]).all(|place| place.around & rule.end_closes != 0);
        if is_taken {
            self.close_from(index, draft);
        }
        is_taken
    }

    fn close_from(&mut self, index: usize, draft: &mut Draft) {
        while self.open.len() > index {
            self.close_innermost(draft);
        }
    }

    #[inline(always)]
    fn add_html(&mut self, element: Node, rule: &TagRule, draft: &mut Draft) -> u32 {
        let inside = (rule.content != Content::None).then(|| rule.inside(self.place.around));
        self.add(element, inside, draft)
    }

    /// Appends an element. It stays open if it has an `inside`.
    #[inline(always)]
    fn add(&mut self, node: Node, inside: Option<Around>, draft: &mut Draft) -> u32 {
        let outside = self.place;
        let element = draft.push(outside.parent, node);
        if let Some(around) = inside {
            self.open.push(Open { element, name: node.name, outside });
            self.place = Place { parent: element, around, depth: outside.depth + 1 };
        }
        element
    }
}
