//! Which shapes have given items or led to them, in bounded memory.
//!
//! A shape may be taken for one that leads to items when it does not, but never the other way.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};

const NODES: usize = 1 << 20;
const MOST_EDGES: usize = 8192;

/// A shape, or several whose ids end alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node(u32);

impl Node {
    pub fn of(id: u64) -> Self {
        Self((id % NODES as u64) as u32)
    }
}

struct NodeSet(Box<[u64]>);

impl NodeSet {
    fn new() -> Self {
        Self(vec![0; NODES / 64].into())
    }

    fn contains(&self, Node(node): Node) -> bool {
        self.0[node as usize / 64] >> (node % 64) & 1 == 1
    }

    /// Whether it is new.
    fn insert(&mut self, node: Node) -> bool {
        let is_new = !self.contains(node);
        self.0[node.0 as usize / 64] |= 1 << (node.0 % 64);
        is_new
    }
}

pub(super) struct Leads {
    fruitful: NodeSet,
    /// The families of which this process has had a page.
    visited: NodeSet,
    /// For each family that is not fruitful, the shapes that were the first to link to a page of it.
    finders: HashMap<Node, Vec<Node>>,
    edges: usize,
    /// What a job has yet to store: `NODE` for a fruitful one, and `FINDER>FAMILY`.
    news: Option<String>,
}

impl Leads {
    pub fn new(has_job: bool) -> Self {
        Self {
            fruitful: NodeSet::new(),
            visited: NodeSet::new(),
            finders: HashMap::default(),
            edges: 0,
            news: has_job.then(String::new),
        }
    }

    pub fn is_fruitful(&self, node: Node) -> bool {
        self.fruitful.contains(node)
    }

    pub fn visit(&mut self, family: Node) {
        self.visited.insert(family);
    }

    /// Marks a shape as fruitful, and all that have led to it.
    pub fn mark(&mut self, node: Node) {
        if self.is_fruitful(node) {
            return;
        }
        let mut left = vec![node];
        while let Some(node) = left.pop() {
            if self.fruitful.insert(node) {
                self.tell(format_args!("{:x} ", node.0));
                let finders = self.finders.remove(&node).unwrap_or_default();
                self.edges -= finders.len();
                left.extend(finders);
            }
        }
    }

    /// A page of the shape `finder` was the first to link to one of `family`.
    pub fn link(&mut self, finder: Node, family: Node) {
        let is_known = self.finders.get(&family).is_some_and(|known| known.contains(&finder));
        if is_known || self.is_fruitful(finder) {
            return;
        }
        if self.is_fruitful(family) || self.edges >= MOST_EDGES {
            return self.mark(finder);
        }
        self.finders.entry(family).or_default().push(finder);
        self.edges += 1;
        self.tell(format_args!("{:x}>{:x} ", finder.0, family.0));
    }

    /// The shapes that lead to a family of which no page has been read, and so may yet be fruitful.
    pub fn undecided(&mut self) -> HashSet<Node> {
        self.finders.retain(|_, finders| {
            finders.retain(|&finder| !self.fruitful.contains(finder));
            !finders.is_empty()
        });
        self.edges = self.finders.values().map(Vec::len).sum();
        let families = self.finders.keys().copied();
        let mut left: Vec<_> = families.filter(|&family| !self.visited.contains(family)).collect();
        let mut undecided = HashSet::default();
        while let Some(family) = left.pop() {
            let finders = self.finders.get(&family).into_iter().flatten();
            left.extend(finders.filter(|&&finder| undecided.insert(finder)));
        }
        undecided
    }

    pub fn take_news(&mut self) -> Option<String> {
        self.news.as_mut().map(std::mem::take).filter(|news| !news.is_empty())
    }

    /// Takes in the news of another process of the run.
    pub fn hear(&mut self, news: &str) {
        let own = self.news.take();
        let node = |text| u64::from_str_radix(text, 16).ok().map(Node::of);
        for word in news.split_whitespace() {
            match word.split_once('>').map(|(finder, family)| node(finder).zip(node(family))) {
                Some(Some((finder, family))) => self.link(finder, family),
                _ => node(word).into_iter().for_each(|node| self.mark(node)),
            }
        }
        self.news = own;
    }

    fn tell(&mut self, word: std::fmt::Arguments) {
        if let Some(news) = &mut self.news {
            // Writing to a string cannot fail.
            let _ = news.write_fmt(word);
        }
    }
}
