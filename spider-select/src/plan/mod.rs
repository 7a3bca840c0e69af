//! What XPath and CSS both become, and the evaluator runs.

mod builder;
mod function;

pub(crate) use builder::Builder;
pub(crate) use function::{Function, SIGNATURES};

use regex::Regex;

use crate::SelectorError;

/// The most levels of brackets and operators. It keeps every recursion over a plan shallow.
pub(crate) const MAX_NESTING: usize = 64;

#[derive(Debug)]
pub(crate) struct Plan {
    pub expr: Expr,
    /// Looked up once for each evaluation, after which names compare as numbers.
    pub names: Vec<Name>,
    /// Each variable's name, and the place of its first use.
    pub variables: Vec<(String, usize)>,
    /// How many values an evaluation may remember.
    pub slots: usize,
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
    /// The siblings that pass a test, whose places are remembered under a slot.
    Matching(usize, Expr),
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
            Self::And(_)
            | Self::Or(_)
            | Self::Compare(..)
            | Self::Matches(..)
            | Self::Attribute(_)
            | Self::Nth(_)
            | Self::IsScope => Type::Boolean,
        }
    }

    /// The parts that are evaluated at the same node and position as the whole.
    pub fn operands(&mut self) -> &mut [Expr] {
        match self {
            Self::Union(parts) | Self::And(parts) | Self::Or(parts) | Self::Call(_, parts) => parts,
            Self::Compare(_, pair) | Self::Arithmetic(_, pair) => &mut pair[..],
            Self::Negate(inner)
            | Self::Matches(inner, _)
            | Self::Path(Path { start: Start::Nodes(inner, _), .. }) => std::slice::from_mut(inner),
            _ => &mut [],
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
        Self { axis, test, filters: Vec::new(), positional: Vec::new() }
    }

    pub fn has_predicates(&self) -> bool {
        !self.filters.is_empty() || !self.positional.is_empty()
    }
}

impl Axis {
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
