//! Predicates that ignore position: tests of attributes, of siblings' counts, and of paths.

use super::{Evaluator, Focus, Nodes};
use crate::plan::{
    Among, AttributeTest, Axis, Expr, Function, Nth, Operator, Path, Start, Step, Test,
};
use crate::tree::NodeId;

/// With fewer nodes than this, testing each is cheaper than working on the set.
pub(super) const FEW: usize = 8;

impl<'a> Evaluator<'a> {
    /// Keeps the nodes for which `condition` holds.
    pub(super) fn keep(&self, nodes: &mut Nodes, condition: &'a Expr) {
        match condition {
            Expr::Attribute(test) => nodes.retain(|node| self.has_attribute(test, *node)),
            _ if nodes.len() < FEW || nodes.iter().any(|node| node.is_owned()) => {
                nodes.retain(|node| self.truth(condition, Focus::on(*node)));
            }
            Expr::And(parts) => parts.iter().for_each(|part| self.keep(nodes, part)),
            Expr::Or(parts) | Expr::Union(parts) => {
                let mut failed = nodes.clone();
                parts.iter().for_each(|part| self.discard(&mut failed, part));
                retain_by_membership(nodes, &failed, false);
            }
            Expr::Call(Function::Boolean, inner) => self.keep(nodes, &inner[0]),
            Expr::Call(Function::Not, inner) => self.discard(nodes, &inner[0]),
            Expr::Path(Path { start: Start::Context, steps }) => self.keep_reaching(nodes, steps),
            _ => nodes.retain(|node| self.truth(condition, Focus::on(*node))),
        }
    }

    fn discard(&self, nodes: &mut Nodes, condition: &'a Expr) {
        let mut passed = nodes.clone();
        self.keep(&mut passed, condition);
        retain_by_membership(nodes, &passed, false);
    }

    /// Keeps the nodes from which `steps` reach anything. Asking of each node in turn would make
    /// `p[following-sibling::x]` quadratic, so the set goes out along the axes and comes back.
    pub(super) fn keep_reaching(&self, nodes: &mut Nodes, steps: &'a [Step]) {
        let way_back = |step: &Step| match step.axis {
            _ if !step.positional.is_empty() => None,
            Axis::Itself => Some(Axis::Itself),
            axis => axis.far_inverse(),
        };
        let mut trail = Vec::new();
        for (step, back) in steps.iter().map_while(|step| Some((step, way_back(step)?))) {
            let reached = self.filtered(nodes, step.axis, step);
            trail.push((std::mem::replace(nodes, reached), back));
        }
        let rest = &steps[trail.len()..];
        nodes.retain(|node| self.reaches(*node, rest));
        while let Some((earlier, back)) = trail.pop() {
            let sources = self.along(nodes, back, &Test::Node, &[]);
            *nodes = earlier;
            retain_by_membership(nodes, &sources, true);
        }
    }

    #[inline(always)]
    pub(super) fn has_attribute(&self, test: &AttributeTest, node: NodeId) -> bool {
        let found = self.tree.attribute(node.index(), self.name(test.name));
        found.is_some_and(|value| !node.is_owned() && value_passes(test, value))
    }

    pub(super) fn is_nth(&self, nth: &'a Nth, element: u32) -> bool {
        let places = match &nth.among {
            Among::All => Some(self.tree.ordinals(element).among_all),
            Among::Namesakes => Some(self.tree.ordinals(element).among_namesakes),
            Among::Matching(slot, step) => self.places_among(*slot, step, element),
        };
        places.is_some_and(|places| {
            let offset = i64::from(places[usize::from(nth.from_end)]) - nth.b;
            if nth.a == 0 { offset == 0 } else { offset % nth.a == 0 && offset / nth.a >= 0 }
        })
    }

    /// An element's places among the siblings that `step` reaches, counted once for them all.
    fn places_among(&self, slot: usize, step: &'a Step, element: u32) -> Option<[u32; 2]> {
        let parent = NodeId::new(self.tree.node(element).parent);
        if let Some(index) = self.index(&[parent], step, &[]) {
            let range = self.share(index, parent, step).ranges.pop()?;
            let before = index.nodes[range.clone()].binary_search(&NodeId::new(element)).ok()?;
            return Some([before + 1, range.len() - before].map(|place| place as u32));
        }
        let known = &self.slots[slot].places;
        if let Some(&places) = known.borrow().get(&element) {
            return places;
        }
        known.borrow_mut().extend(self.tree.children(parent.index()).map(|child| (child, None)));
        let siblings = self.step(&[parent], step, &[]);
        let total = siblings.len() as u32;
        let places =
            (0..).zip(siblings).map(|(n, sibling)| (sibling.index(), Some([n + 1, total - n])));
        known.borrow_mut().extend(places);
        known.borrow().get(&element).copied().flatten()
    }
}

#[inline(always)]
fn value_passes(test: &AttributeTest, value: &str) -> bool {
    value.len() >= test.value.len()
        && match test.ignore_case {
            true => lowered_passes(test, value),
            false => compare(test, value),
        }
}

#[inline(never)]
fn lowered_passes(test: &AttributeTest, value: &str) -> bool {
    compare(test, &value.to_ascii_lowercase())
}

#[inline(always)]
fn compare(test: &AttributeTest, value: &str) -> bool {
    let wanted = &*test.value;
    match test.operator {
        Operator::Exists => true,
        Operator::Equals => value == wanted,
        Operator::HasWord => has_word(value, wanted),
        Operator::Language => is_language(value, wanted),
        Operator::StartsWith => value.starts_with(wanted),
        Operator::EndsWith => value.ends_with(wanted),
        Operator::Contains => value.contains(wanted),
    }
}

/// Most lists are short and lack the word, so this looks for its first byte rather than splitting.
#[inline]
pub(super) fn has_word(words: &str, word: &str) -> bool {
    let (words, word) = (words.as_bytes(), word.as_bytes());
    let Some(&first) = word.first() else { return false };
    let is_edge = |at: usize| words.get(at).is_none_or(u8::is_ascii_whitespace);
    words.windows(word.len()).enumerate().any(|(at, found)| {
        found[0] == first
            && is_edge(at.wrapping_sub(1))
            && is_edge(at + word.len())
            && found == word
            && !word.iter().any(u8::is_ascii_whitespace)
    })
}

/// Whether `tag` is `language`, or a variant of it as `en-GB` is of `en`.
pub(super) fn is_language(tag: &str, language: &str) -> bool {
    tag.strip_prefix(language).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// Keeps those of `nodes` that are in `others`, or those that are not. Both are in order.
fn retain_by_membership(nodes: &mut Nodes, mut others: &[NodeId], members: bool) {
    nodes.retain(|node| {
        others = &others[others.iter().take_while(|other| *other < node).count()..];
        (others.first() == Some(node)) == members
    });
}
