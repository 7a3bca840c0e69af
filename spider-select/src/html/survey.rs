//! Reads the tree builder's state, so that the lane can go on from it.

use std::cell::RefCell;

use html5ever::interface::Tracer;
use html5ever::local_name;
use html5ever::tree_builder::TreeBuilder;

use super::count_steps;
use super::elements::is_formatting;
use super::lane::{Lane, Open, Place};
use super::manner::{HOLDS_TEXT, IN_BODY, IN_FORM, IN_TEMPLATE, inside_foreign};
use super::sink::{Handle, Sink};
use crate::tree::{Dialect, Draft};

/// Opens the lane if the builder's mode goes with its `current` node, and it has no formatting to
/// reopen. With `has_template_rows`, a template may be in one of the modes for tables.
pub(super) fn survey(
    builder: &TreeBuilder<Handle, Sink>,
    current: u32,
    has_template_rows: bool,
    lane: &mut Lane,
) {
    let draft = &builder.sink.state.borrow().draft;
    let survey = Survey(RefCell::new(Walk {
        lane,
        draft,
        current,
        has_template_rows,
        depth: 0,
        is_past_stack: current == Draft::DOCUMENT,
        searched: 0,
        is_calm: true,
        form: None,
    }));
    builder.trace_handles(&survey);
    let walk = survey.0.into_inner();
    let mut place = walk.inside(walk.depth);
    let Walk { lane, depth, is_calm, form, .. } = walk;
    lane.open.truncate(depth);
    lane.told = depth;

    place.around &= !IN_FORM;
    if let Some(form) = form.filter(|_| place.around & IN_TEMPLATE == 0) {
        place.around |= IN_FORM;
        lane.form = form;
    }
    let is_astray = place.around & HOLDS_TEXT != 0 && place.around & IN_BODY == 0;
    lane.place = if is_calm && !is_astray { place } else { Place::NOWHERE };
}

/// The builder lists the document, its open elements from the outermost, its formatting elements,
/// and then its `head` and its form.
struct Survey<'a>(RefCell<Walk<'a>>);

struct Walk<'a> {
    lane: &'a mut Lane,
    draft: &'a Draft,
    current: u32,
    has_template_rows: bool,
    /// How many open elements have been listed.
    depth: usize,
    is_past_stack: bool,
    /// How many of them have been passed in search of formatting elements.
    searched: usize,
    is_calm: bool,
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
        } else if self.is_calm && is_formatting(&handle.name) {
            let rest = &self.lane.open[self.searched..self.depth];
            match rest.iter().position(|open| open.element == handle.node) {
                Some(passed) => self.searched += passed + 1,
                None => self.is_calm = false,
            }
        }
    }

    /// The place inside the first `count` open elements.
    fn inside(&self, count: usize) -> Place {
        let Some(&Open { element, name, outside }) = self.lane.open[..count].last() else {
            return Place::NOWHERE;
        };
        let node = self.draft.node(element);
        let mut around = match node.dialect {
            Dialect::Html | Dialect::ImpliedHtml => {
                self.lane.manners.of(name).inside(outside.around)
            }
            dialect => inside_foreign(name, dialect == Dialect::Svg, outside.around),
        };
        if self.has_template_rows && name == super::TEMPLATE {
            around &= !IN_BODY;
        }
        // Misnesting can take an ancestor off the stack, or move an element out of a table.
        let is_nested = node.parent == outside.parent;
        let depth = if is_nested { outside.depth + 1 } else { self.draft.depth(element) as u32 };
        Place { parent: element, around, depth }
    }
}
