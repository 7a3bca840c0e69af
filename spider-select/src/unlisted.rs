//! The nodes of a selection. When a row's selector reaches much of the page, as
//! `following-sibling::dd` does, only as many are listed as the caller reads.

use std::sync::{Arc, OnceLock};

use crate::Selector;
use crate::eval::{ALL, Evaluator, Nodes};
use crate::tree::{NodeId, Tree};

/// How many nodes are listed at first, and how many times more at each later evaluation.
pub(crate) const BATCH: usize = 8;

/// The evaluation whose first [`BATCH`] nodes a selection has.
#[derive(Clone)]
pub(crate) struct Unlisted(Arc<Evaluations>);

struct Evaluations {
    selector: Selector,
    start: NodeId,
    /// The first 64 nodes, the first 512, and so on. The last has all.
    batches: [OnceLock<Nodes>; 4],
}

impl Unlisted {
    pub fn new(selector: Selector, start: NodeId) -> Self {
        Self(Arc::new(Evaluations { selector, start, batches: Default::default() }))
    }

    #[cold]
    pub fn get(&self, tree: &Tree, index: usize) -> Option<NodeId> {
        let batch = index.max(BATCH).ilog(BATCH) as usize - 1;
        self.batch(tree, batch).get(index).copied()
    }

    pub fn all(&self, tree: &Tree) -> &[NodeId] {
        self.batch(tree, usize::MAX)
    }

    fn batch(&self, tree: &Tree, batch: usize) -> &[NodeId] {
        let Evaluations { selector, start, batches } = &*self.0;
        let last = batches.len() - 1;
        let want = if batch < last { BATCH.pow(batch as u32 + 2) } else { ALL };
        batches[batch.min(last)]
            .get_or_init(|| Evaluator::new(tree, selector).run(*start, want).into_nodes())
    }
}
