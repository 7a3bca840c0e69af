//! The thirteen axes, from one node and from a set of nodes.

use std::ops::ControlFlow::{self, Continue};

use foldhash::HashSet;

use super::{Evaluator, Nodes, put_in_order};
use crate::plan::{Axis, Expr, Test};
use crate::tree::{Dialect, Kind, NameId, NodeId, Sieve, Tree};

/// A sieve passes over this many nodes in the time of one visit.
const SIFTED_A_VISIT: usize = 16;

impl Evaluator<'_> {
    /// Every node on `axis` from any of `from` that passes `test`. No node is visited twice.
    /// Some that would fail `filters` may be left out.
    #[inline(always)]
    pub(super) fn along(
        &self,
        from: &[NodeId],
        axis: Axis,
        test: &Test,
        filters: &[Expr],
    ) -> Nodes {
        let mut found = Nodes::new();
        if matches!(test, Test::Name(name) if self.name(*name) == NameId::UNUSED)
            && axis != Axis::Namespace
        {
            return found;
        }
        // The commonest axes each get a walk that is compiled for them alone.
        match axis {
            Axis::Child => self.add_from_each(from, Axis::Child, test, &[], &mut found),
            Axis::Attribute => self.add_from_each(from, Axis::Attribute, test, &[], &mut found),
            Axis::Parent => self.add_from_each(from, Axis::Parent, test, &[], &mut found),
            _ => self.add_from_set(from, axis, test, filters, &mut found),
        }
        put_in_order(&mut found);
        found
    }

    #[inline(always)]
    fn add_from_each(
        &self,
        from: &[NodeId],
        axis: Axis,
        test: &Test,
        filters: &[Expr],
        found: &mut Nodes,
    ) {
        for &node in from {
            let _ = self.walk(node, axis, test, filters, |node| {
                found.push(node);
                Continue(())
            });
        }
    }

    /// Leaves out those of `from` that would only find what others do.
    fn add_from_set(
        &self,
        from: &[NodeId],
        axis: Axis,
        test: &Test,
        filters: &[Expr],
        found: &mut Nodes,
    ) {
        let tree = self.tree;
        let mut add_from = |node| self.add_from_each(&[node], axis, test, filters, found);
        match axis {
            _ if from.len() == 1 => add_from(from[0]),
            Axis::Descendant | Axis::DescendantOrSelf => {
                let mut covered = 0;
                for &node in from {
                    if node.is_owned() {
                        add_from(node);
                    } else if node.index() >= covered {
                        covered = tree.node(node.index()).end;
                        add_from(node);
                    }
                }
            }
            Axis::Following => from
                .iter()
                .min_by_key(|&&node| following_start(tree, node))
                .into_iter()
                .for_each(|&node| add_from(node)),
            Axis::Preceding => from.last().into_iter().for_each(|&node| add_from(node)),
            Axis::FollowingSibling | Axis::PrecedingSibling => {
                let mut parents = HashSet::default();
                let once_a_parent = |&node: &NodeId| {
                    if !node.is_owned() && parents.insert(tree.parent(node)) {
                        add_from(node);
                    }
                };
                match axis {
                    Axis::FollowingSibling => from.iter().for_each(once_a_parent),
                    _ => from.iter().rev().for_each(once_a_parent),
                }
            }
            Axis::Ancestor | Axis::AncestorOrSelf => {
                // An ancestor that comes before the previous node is that node's ancestor too.
                let mut previous = NodeId::DOCUMENT;
                for &node in from {
                    let own = (axis == Axis::AncestorOrSelf).then_some(node);
                    let above = tree.ancestors(node).map(NodeId::new);
                    let above = above.take_while(|&a| a >= previous).inspect(|_| self.spend(1));
                    found.extend(
                        own.into_iter()
                            .chain(above)
                            .filter(|&n| self.passes(n, test, Kind::Element)),
                    );
                    previous = node;
                }
            }
            Axis::Attribute | Axis::Child | Axis::Namespace | Axis::Parent | Axis::Itself => {
                from.iter().for_each(|&node| add_from(node));
            }
        }
    }

    /// Visits the nodes on `axis` that pass `test`, nearest first, until `visit` breaks.
    #[inline(always)]
    pub(super) fn walk(
        &self,
        from: NodeId,
        axis: Axis,
        test: &Test,
        filters: &[Expr],
        mut visit: impl FnMut(NodeId) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (tree, index) = (self.tree, from.index());
        let principal = match axis {
            Axis::Attribute => Kind::Attribute,
            Axis::Namespace => Kind::Namespace,
            _ => Kind::Element,
        };
        let mut offer = |node| {
            if self.passes(node, test, principal) { visit(node) } else { Continue(()) }
        };
        if axis.includes_self() {
            offer(from)?;
        }
        let mut offer_index = |index| {
            self.spend(1);
            offer(NodeId::new(index))
        };
        match axis {
            Axis::Itself => Continue(()),
            Axis::Parent => {
                let Some(parent) = tree.parent(from) else { return Continue(()) };
                let skips_body = self.is_implied_body(parent) && self.is_named(test, "table");
                offer_index(if skips_body { tree.node(parent).parent } else { parent })
            }
            Axis::Ancestor | Axis::AncestorOrSelf => tree.ancestors(from).try_for_each(offer_index),
            Axis::Following => self.scan(
                following_start(tree, from)..tree.nodes.len() as u32,
                test,
                filters,
                visit,
            ),
            Axis::Preceding => {
                (0..index).rev().filter(|&n| tree.node(n).end <= index).try_for_each(offer_index)
            }
            _ if from.is_owned() => Continue(()),
            Axis::Descendant | Axis::DescendantOrSelf => {
                self.scan(tree.descendants(index), test, filters, visit)
            }
            Axis::Child => tree.children(index).try_for_each(|child| {
                match self.is_implied_body(child) && self.is_named(test, "tr") {
                    true => tree.children(child).try_for_each(&mut offer_index),
                    false => offer_index(child),
                }
            }),
            Axis::FollowingSibling => tree.following_siblings(index).try_for_each(offer_index),
            Axis::PrecedingSibling => tree.preceding_siblings(index).try_for_each(offer_index),
            Axis::Attribute => {
                let name = if let Test::Name(name) = test { Some(self.name(*name)) } else { None };
                for attribute in tree.attribute_range(index) {
                    if name.is_none_or(|name| tree.attributes[attribute as usize].name == name)
                        && tree.declared_prefix(attribute).is_none()
                    {
                        offer(NodeId::attribute(index, attribute))?;
                    }
                }
                Continue(())
            }
            Axis::Namespace if tree.kind(from) != Kind::Element => Continue(()),
            Axis::Namespace => tree.namespaces(index).into_iter().try_for_each(offer),
        }
    }

    /// Visits the matching nodes of a range. Most selectors spend their time here.
    #[inline]
    fn scan(
        &self,
        range: std::ops::Range<u32>,
        test: &Test,
        filters: &[Expr],
        mut visit: impl FnMut(NodeId) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut sieve = match test {
            Test::Node => Sieve::ALL,
            Test::Name(name) => Sieve::of(Kind::Element).named(self.name(*name)),
            Test::AnyName | Test::Prefix(_) => Sieve::of(Kind::Element),
            Test::Text => Sieve::of(Kind::Text),
            Test::Comment => Sieve::of(Kind::Comment),
            Test::Instruction(_) => Sieve::of(Kind::Instruction),
        };
        for filter in filters {
            if let Expr::Attribute(test) = filter {
                sieve = sieve.with_attribute(self.name(test.name));
            }
        }
        let mut last = range.start;
        let flow = self.tree.sift(range.clone(), sieve, |node| {
            last = node.index();
            self.spend(1);
            if self.passes(node, test, Kind::Element) { visit(node) } else { Continue(()) }
        });
        let end = if flow.is_break() { last } else { range.end };
        self.spend((end - range.start) as usize / SIFTED_A_VISIT);
        flow
    }

    /// `principal` is the kind of node that names refer to on the axis.
    #[inline(always)]
    fn passes(&self, node: NodeId, test: &Test, principal: Kind) -> bool {
        let (tree, kind) = (self.tree, self.tree.kind(node));
        match test {
            Test::Node => true,
            Test::Text => kind == Kind::Text,
            Test::Comment => kind == Kind::Comment,
            Test::Instruction(target) => {
                kind == Kind::Instruction
                    && target.as_ref().is_none_or(|name| name == tree.name(node))
            }
            _ if kind != principal => false,
            Test::AnyName => true,
            Test::Name(name) if kind == Kind::Namespace => {
                tree.name(node) == self.plan.names[name.0].written
            }
            Test::Name(name) => tree.name_id(node) == self.name(*name),
            Test::Prefix(prefix) => tree.name(node).get(..prefix.len()).is_some_and(|start| {
                if tree.is_xml { start == prefix } else { start.eq_ignore_ascii_case(prefix) }
            }),
        }
    }

    /// Scrapy's parser adds no `tbody` and a browser's does, so `table/tr` sees through one.
    #[inline]
    pub(super) fn is_implied_body(&self, index: u32) -> bool {
        let node = self.tree.node(index);
        node.dialect == Dialect::ImpliedHtml && self.tree.names.get(node.name) == "tbody"
    }

    pub(super) fn is_named(&self, test: &Test, lower: &str) -> bool {
        matches!(test, Test::Name(name) if self.plan.names[name.0].lower == lower)
    }
}

/// The first index on the `following` axis. An attribute comes before its element's children.
pub(super) fn following_start(tree: &Tree, node: NodeId) -> u32 {
    if node.is_owned() { node.index() + 1 } else { tree.node(node.index()).end }
}
