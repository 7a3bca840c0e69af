//! What XPath and CSS both become, and the evaluator runs.

mod builder;
mod caching;
mod function;

pub(crate) use builder::Builder;
pub(crate) use function::{Function, SIGNATURES};

use regex::Regex;

use crate::SelectorError;

/// The most levels of brackets and operators. It keeps every recursion over a plan shallow.
pub(crate) const MAX_NESTING: usize = 64;

#[derive(Debug)]
pub(crate) struct Plan {
    pub root: Cached,
    /// Looked up once for each evaluation, after which names compare as numbers.
    pub names: Vec<Name>,
    /// Each variable's name, and the place of its first use.
    pub variables: Vec<(String, usize)>,
    /// How many values an evaluation may remember.
    pub slots: usize,
    /// How many steps and values a document may keep between evaluations.
    pub cache_slots: usize,
    /// A part that is valid, but can match nothing in any document.
    pub dead_end: Option<SelectorError>,
    /// The place of a `/` that makes the result ignore the node it starts from.
    pub absolute_at: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Name {
    pub written: String,
    pub lower: String,
}

/// An index into [`Plan::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NameRef(pub usize);

#[derive(Debug)]
pub(crate) enum Expr {
    Text(String),
    Number(f64),
    Variable(usize),
    Path(Path),
    Union(Vec<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Compare(Comparison, Box<[Expr; 2]>),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    Negate(Box<Expr>),
    Call(Function, Vec<Expr>),
    Matches(Box<Expr>, Regex),
    Attribute(AttributeTest),
    Nth(Box<Nth>),
    /// Whether this is the element at which the selector was started.
    IsScope,
    /// A part of a predicate that is the same for every node, and so is worked out once.
    Once(usize, Box<Expr>),
    Cached(Box<Cached>),
}

/// A value that a document may keep, for all the nodes that have the same anchor.
#[derive(Debug)]
pub(crate) struct Cached {
    pub slot: usize,
    pub anchor: Anchor,
    pub inner: Expr,
}

/// All that a value depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Anchor {
    Document,
    /// The node at which the selector was started.
    Context,
    /// What this many steps of its [only path](Expr::only_path) reach.
    Steps(usize),
}

#[derive(Debug)]
pub(crate) struct Path {
    pub start: Start,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub(crate) enum Start {
    Document,
    Context,
    /// A set of nodes, and predicates over the whole of it.
    Nodes(Box<Expr>, Vec<Expr>),
}

#[derive(Debug)]
pub(crate) struct Step {
    pub axis: Axis,
    pub test: Test,
    /// The leading predicates that ignore position, and so can run on the merged results.
    pub filters: Vec<Expr>,
    /// The first predicate that depends on position, and all after it.
    pub positional: Vec<Expr>,
    /// Where a document may keep an index of the step.
    pub slot: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Namespace,
    Parent,
    Preceding,
    PrecedingSibling,
    Itself,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Test {
    Name(NameRef),
    /// `*`.
    AnyName,
    /// `prefix:*`, with its colon.
    Prefix(String),
    Node,
    Text,
    Comment,
    Instruction(Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// A test of one attribute of the context element: CSS's `[name^=value]` and XPath's like of it.
#[derive(Debug)]
pub(crate) struct AttributeTest {
    pub name: NameRef,
    pub operator: Operator,
    /// In lower case if case is ignored.
    pub value: String,
    pub ignore_case: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Exists,
    Equals,
    HasWord,
    /// Equal, or followed by a hyphen.
    Language,
    StartsWith,
    EndsWith,
    Contains,
}

/// `:nth-child(an+b)` and its relatives.
#[derive(Debug)]
pub(crate) struct Nth {
    pub a: i64,
    pub b: i64,
    pub from_end: bool,
    pub among: Among,
}

#[derive(Debug)]
pub(crate) enum Among {
    All,
    Namesakes,
    /// The parent's children that a step reaches, whose places are remembered under a slot.
    Matching(usize, Step),
}

/// What an expression gives, which XPath 1.0 fixes before it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Nodes,
    Text,
    Number,
    Boolean,
    /// A variable: anything but nodes.
    Scalar,
}

impl Expr {
    pub fn value_type(&self) -> Type {
        match self {
            Self::Path(_) | Self::Union(_) => Type::Nodes,
            Self::Text(_) => Type::Text,
            Self::Number(_) | Self::Arithmetic(..) | Self::Negate(_) => Type::Number,
            Self::Variable(_) => Type::Scalar,
            Self::Call(function, _) => function.signature().returns,
            Self::Once(_, inner) => inner.value_type(),
            Self::Cached(cached) => cached.inner.value_type(),
            Self::And(_)
            | Self::Or(_)
            | Self::Compare(..)
            | Self::Matches(..)
            | Self::Attribute(_)
            | Self::Nth(_)
            | Self::IsScope => Type::Boolean,
        }
    }

    pub fn may_be_number(&self) -> bool {
        matches!(self.value_type(), Type::Number | Type::Scalar)
    }

    /// The parts that are evaluated at the same node and position as the whole.
    pub fn operands(&self) -> &[Expr] {
        match self {
            Self::Union(parts) | Self::And(parts) | Self::Or(parts) | Self::Call(_, parts) => parts,
            Self::Compare(_, pair) | Self::Arithmetic(_, pair) => &pair[..],
            Self::Negate(inner)
            | Self::Matches(inner, _)
            | Self::Path(Path { start: Start::Nodes(inner, _), .. }) => std::slice::from_ref(inner),
            Self::Cached(cached) => std::slice::from_ref(&cached.inner),
            _ => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Self::Union(parts) | Self::And(parts) | Self::Or(parts) | Self::Call(_, parts) => parts,
            Self::Compare(_, pair) | Self::Arithmetic(_, pair) => &mut pair[..],
            Self::Negate(inner)
            | Self::Matches(inner, _)
            | Self::Path(Path { start: Start::Nodes(inner, _), .. }) => std::slice::from_mut(inner),
            Self::Cached(cached) => std::slice::from_mut(&mut cached.inner),
            _ => &mut [],
        }
    }

    /// Whether its value is at hand throughout an evaluation.
    pub fn is_constant(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Number(_) | Self::Variable(_) | Self::Once(..))
    }

    /// Whether it reads the context's node, position or size, apart from what its operands do.
    pub fn itself_reads_context(&self) -> bool {
        match self {
            Self::Path(Path { start: Start::Context, .. })
            | Self::Attribute(_)
            | Self::Nth(_)
            | Self::IsScope => true,
            Self::Call(function, _) => function.reads_node() || function.reads_position(),
            _ => false,
        }
    }

    pub fn reads_context(&self) -> bool {
        self.itself_reads_context() || self.operands().iter().any(Self::reads_context)
    }

    /// The steps of the one relative path through which it reads its context, if that is all.
    pub fn only_path(&self) -> Option<&[Step]> {
        if let Self::Path(Path { start: Start::Context, steps }) = self {
            return Some(steps);
        }
        let mut readers = self.operands().iter().filter(|part| part.reads_context());
        let only = readers.next()?;
        if self.itself_reads_context() || readers.next().is_some() {
            None
        } else {
            only.only_path()
        }
    }

    pub fn not(self) -> Self {
        Self::Call(Function::Not, vec![self])
    }

    pub fn never() -> Self {
        Self::Call(Function::False, Vec::new())
    }

    pub fn relative(steps: Vec<Step>) -> Self {
        Self::Path(Path { start: Start::Context, steps })
    }
}

impl Step {
    pub fn new(axis: Axis, test: Test) -> Self {
        Self { axis, test, filters: Vec::new(), positional: Vec::new(), slot: None }
    }

    /// Whether it takes all that it finds on one side of the context node.
    pub fn is_sweeping(&self) -> bool {
        self.axis.is_sideways() && self.positional.is_empty()
    }

    pub fn has_predicates(&self) -> bool {
        !self.filters.is_empty() || !self.positional.is_empty()
    }
}

impl Comparison {
    /// The one that means the same with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Equal | Self::NotEqual => self,
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
        }
    }

    pub fn is_less(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual)
    }
}

impl Axis {
    pub fn includes_self(self) -> bool {
        matches!(self, Self::Itself | Self::AncestorOrSelf | Self::DescendantOrSelf)
    }

    /// Whether it reaches only the context node and what that holds.
    pub fn is_inward(self) -> bool {
        use Axis::*;
        matches!(self, Itself | Attribute | Namespace | Child | Descendant | DescendantOrSelf)
    }

    /// Whether it leads neither up nor down.
    pub fn is_sideways(self) -> bool {
        use Axis::*;
        matches!(self, Following | FollowingSibling | Preceding | PrecedingSibling)
    }

    /// Whether many nodes can reach the same many along it.
    pub fn is_far(self) -> bool {
        self.far_inverse().is_some()
    }

    /// Whether positions count backwards from the context node.
    pub fn is_reverse(self) -> bool {
        use Axis::*;
        matches!(self, Ancestor | AncestorOrSelf | Preceding | PrecedingSibling)
    }

    /// The axis that leads back, for the axes along which many nodes can reach the same many.
    pub fn far_inverse(self) -> Option<Self> {
        use Axis::*;
        Some(match self {
            Ancestor => Descendant,
            Descendant => Ancestor,
            AncestorOrSelf => DescendantOrSelf,
            DescendantOrSelf => AncestorOrSelf,
            Following => Preceding,
            Preceding => Following,
            FollowingSibling => PrecedingSibling,
            PrecedingSibling => FollowingSibling,
            Attribute | Child | Namespace | Parent | Itself => return None,
        })
    }
}
