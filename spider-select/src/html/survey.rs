//! Reads the tree builder's state, so that the lane can go on from it.

use std::cell::RefCell;

use html5ever::interface::Tracer;
use html5ever::local_name;
use html5ever::tree_builder::TreeBuilder;

use super::count_steps;
use super::elements::is_formatting;
use super::lane::{Lane, Open, Place};
use super::sink::{Handle, Sink};
use super::tag_rules::{HOLDS_TEXT, IN_FORM, IN_HEAD, IN_TEMPLATE, UNDER_CELL, inside_foreign};
use crate::tree::{Dialect, Draft};

/// Each formatting element that is not open costs a search of the stack, so a survey stops at these.
const MAX_CLOSED: usize = 16;

/// Opens the lane if the builder's mode goes with its `current` node, and it has no formatting to
/// reopen.
pub(super) fn survey(builder: &TreeBuilder<Handle, Sink>, current: u32, lane: &mut Lane) {
    let draft = &builder.sink.state.borrow().draft;
    let survey = Survey(RefCell::new(Walk {
        lane,
        draft,
        current,
        depth: 0,
        is_past_stack: current == Draft::DOCUMENT,
        searched: 0,
        closed_count: 0,
        latest_closed: Draft::DOCUMENT,
        form: None,
    }));
    builder.trace_handles(&survey);
    let walk = survey.0.into_inner();
    let mut place = walk.inside(walk.depth);
    let Walk { lane, depth, closed_count, latest_closed, form, .. } = walk;
    lane.open.truncate(depth);
    lane.told = depth;

    place.around &= !IN_FORM;
    if let Some(form) = form.filter(|_| place.around & IN_TEMPLATE == 0) {
        place.around |= IN_FORM;
        lane.form = form;
    }
    // The builder reopens nothing between the parts of a table, nor in a cell that came later.
    let is_in_later_cell = || {
        let places = lane.open.iter().map(|open| open.outside).chain([place]);
        let mut later = places.rev().take_while(|place| place.parent > latest_closed);
        closed_count < MAX_CLOSED && later.any(|place| place.around & UNDER_CELL != 0)
    };
    let may_open = place.around & HOLDS_TEXT == 0
        || place.around & IN_HEAD == 0 && (closed_count == 0 || is_in_later_cell());
    lane.place = if may_open { place } else { Place::NOWHERE };
}

/// The builder lists the document, its open elements from the outermost, its formatting elements,
/// and then its `head` and its form.
struct Survey<'a>(RefCell<Walk<'a>>);

struct Walk<'a> {
    lane: &'a mut Lane,
    draft: &'a Draft,
    current: u32,
    /// How many open elements have been listed.
    depth: usize,
    is_past_stack: bool,
    /// How many of them have been passed in search of formatting elements.
    searched: usize,
    /// The formatting elements that are not open, which the builder may be about to reopen.
    closed_count: usize,
    latest_closed: u32,
    form: Option<u32>,
}

impl Tracer for Survey<'_> {
    type Handle = Handle;

    #[inline]
    fn trace_handle(&self, handle: &Handle) {
        count_steps(1);
        let walk = &mut *self.0.borrow_mut();
        if walk.is_past_stack {
            walk.note_listed(handle);
        } else if handle.node != Draft::DOCUMENT {
            // Most of the stack is as the lane left it.
            if walk.lane.open.get(walk.depth).is_none_or(|open| open.element != handle.node) {
                walk.note_open(handle);
            }
            walk.depth += 1;
            walk.is_past_stack = handle.node == walk.current;
        }
    }
}

impl Walk<'_> {
    #[inline(never)]
    fn note_open(&mut self, handle: &Handle) {
        let outside = self.inside(self.depth);
        self.lane.open.truncate(self.depth);
        self.lane.open.push(Open { element: handle.node, name: handle.id, outside });
    }

    #[inline(never)]
    fn note_listed(&mut self, handle: &Handle) {
        if handle.name == local_name!("form") {
            self.form = Some(handle.node);
        } else if self.closed_count < MAX_CLOSED && is_formatting(&handle.name) {
            let rest = &self.lane.open[self.searched..self.depth];
            match rest.iter().position(|open| open.element == handle.node) {
                Some(passed) => self.searched += passed + 1,
                None => {
                    self.closed_count += 1;
                    self.latest_closed = self.latest_closed.max(handle.node);
                }
            }
        }
    }

    /// The place inside the first `count` open elements.
    fn inside(&self, count: usize) -> Place {
        let Some(&Open { element, name, outside }) = self.lane.open[..count].last() else {
            return Place::NOWHERE;
        };
        let node = self.draft.node(element);
        let around = match node.dialect {
            Dialect::Html | Dialect::ImpliedHtml => self.lane.rules.of(name).inside(outside.around),
            dialect => inside_foreign(name, dialect, outside.around),
        };
        // Misnesting can take an ancestor off the stack, or move an element out of a table.
        let is_nested = node.parent == outside.parent;
        let depth = if is_nested { outside.depth + 1 } else { self.draft.depth(element) as u32 };
        Place { parent: element, around, depth }
    }
}
