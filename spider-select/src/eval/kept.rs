//! Values that are the same for many nodes, such as `//h1` and `count(../tr)`.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::cache::{Slot, lock};
use super::text_index::TextIndex;
use super::{ALL, Evaluator, Focus, Nodes, Value, one};
use crate::plan::{Anchor, Cached, Expr};
use crate::tree::{NodeId, Tree};

pub(super) struct Kept {
    pub value: Value<'static>,
    /// The nodes that the value follows from.
    anchor: Nodes,
    /// How many nodes were asked for.
    want: usize,
    texts: OnceLock<TextIndex>,
    extremes: OnceLock<[f64; 2]>,
}

impl Kept {
    fn new(value: Value, anchor: Nodes, want: usize) -> Arc<Self> {
        let value = value.into_static();
        Arc::new(Self { value, anchor, want, texts: OnceLock::new(), extremes: OnceLock::new() })
    }

    pub fn has_text(&self, tree: &Tree, text: &str) -> bool {
        let nodes = self.value.nodes();
        let texts =
            self.texts.get_or_init(|| TextIndex::new(tree, nodes.iter().copied().enumerate()));
        texts.contains(tree, text, 0..nodes.len())
    }

    /// The least of its numbers, or the greatest.
    pub fn extreme(&self, tree: &Tree, least: bool) -> f64 {
        let both = || [false, true].map(|least| self.value.extreme(tree, least));
        self.extremes.get_or_init(both)[usize::from(least)]
    }

    fn has_enough_for(&self, want: usize) -> bool {
        want <= self.want || self.value.nodes().len() != self.want
    }

    /// With room for the texts, which may be indexed later.
    fn bytes(&self) -> usize {
        let text = if let Value::Text(text) = &self.value { text.len() } else { 0 };
        let nodes = self.value.nodes().len() * (size_of::<NodeId>() + TextIndex::BYTES_A_NODE);
        text + nodes + size_of_val(&self.anchor[..])
    }
}

impl<'a> Evaluator<'a> {
    /// The value of an [`Expr::Once`].
    pub(super) fn once(&self, slot: usize, inner: &'a Expr, focus: Focus) -> &Arc<Kept> {
        self.slots[slot].value.get_or_init(|| {
            let compute = || Kept::new(self.value(inner, focus), Nodes::new(), ALL);
            self.kept(inner, focus).map_or_else(compute, Cow::into_owned)
        })
    }

    /// The whole value of `expr`, if it is one that is kept.
    #[inline]
    pub(super) fn kept(&self, expr: &'a Expr, focus: Focus) -> Option<Cow<'_, Arc<Kept>>> {
        match expr {
            Expr::Once(slot, inner) => Some(Cow::Borrowed(self.once(*slot, inner, focus))),
            Expr::Cached(cached) => self.recall(cached, focus, ALL).map(Cow::Owned),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn cached(&self, cached: &'a Cached, focus: Focus, want: usize) -> Value<'a> {
        match self.recall(cached, focus, want) {
            Some(kept) => self.head(&kept.value, want),
            None => {
                self.charged(Some(cached.slot), || self.value_up_to(&cached.inner, focus, want))
            }
        }
    }

    /// A copy of `value`, with no more than `want` nodes.
    pub(super) fn head(&self, value: &Value<'a>, want: usize) -> Value<'a> {
        let Some(first) = value.nodes().get(..want) else { return value.clone() };
        self.has_cut.set(true);
        Value::Nodes(Nodes::from_slice(first))
    }

    #[inline]
    fn recall(&self, cached: &'a Cached, focus: Focus, want: usize) -> Option<Arc<Kept>> {
        Some(self.recall_from(self.hot_slot(Some(cached.slot))?, cached, focus, want))
    }

    /// Nodes come in document order, so it is enough to keep the last value that was dear.
    #[inline(never)]
    fn recall_from(&self, slot: &Slot, cached: &'a Cached, focus: Focus, want: usize) -> Arc<Kept> {
        let anchor = self.anchor(cached, focus.node);
        let last = lock(&slot.last).clone();
        last.filter(|last| last.anchor == anchor && last.has_enough_for(want)).unwrap_or_else(
            || {
                let (value, work) = self.measure(|| self.value_up_to(&cached.inner, focus, want));
                let kept = Kept::new(value, anchor, want);
                if work.is_some() && self.has_room() {
                    let old = lock(&slot.last).replace(Arc::clone(&kept));
                    self.hold(kept.bytes(), old.map_or(0, |old| old.bytes()));
                }
                kept
            },
        )
    }

    fn anchor(&self, cached: &'a Cached, node: NodeId) -> Nodes {
        let start = one(node);
        match (cached.anchor, cached.inner.only_path()) {
            (Anchor::Document, _) => Nodes::new(),
            (Anchor::Steps(length), Some(steps)) => {
                (0..length).fold(start, |nodes, at| self.step(&nodes, &steps[at], &steps[at + 1..]))
            }
            _ => start,
        }
    }
}
