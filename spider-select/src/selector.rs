//! A parsed selector, in either language.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::hash::BuildHasher;
use std::sync::Arc;

use crate::eval::{ALL, Evaluator, Value};
use crate::plan::{Axis, Builder, Expr, Path, Plan, Start, Step, Test, Type};
use crate::tree::{NodeId, Tree};
use crate::unlisted::{BATCH, Unlisted};
use crate::{Selection, SelectorError, css, xpath};

/// A selector's language.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    XPath,
    Css,
}

/// A parsed selector whose variables have no values yet. The macros check these.
#[doc(hidden)]
#[derive(Clone)]
pub struct Template(Arc<Parsed>);

struct Parsed {
    source: String,
    source_hash: u64,
    language: Language,
    plan: Plan,
}

impl Template {
    pub fn parse(language: Language, source: &str) -> Result<Self, SelectorError> {
        let mut builder = Builder::default();
        let expr = match language {
            Language::XPath => xpath::parse(source, &mut builder)?,
            Language::Css => css::parse(source, &mut builder)?,
        };
        let source_hash = foldhash::quality::FixedState::default().hash_one(source);
        let plan = builder.finish(expr);
        Ok(Self(Arc::new(Parsed { source: source.into(), source_hash, language, plan })))
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.plan().variables.iter().map(|(name, _)| &**name)
    }

    /// A part that is valid, but can match nothing in any document.
    pub fn dead_end(&self) -> Option<&SelectorError> {
        self.plan().dead_end.as_ref()
    }

    /// The place of a `/` that makes the result ignore the node it starts from.
    pub fn absolute_at(&self) -> Option<usize> {
        self.plan().absolute_at
    }

    /// Whether it finds nodes, rather than computing one value.
    pub fn selects_nodes(&self) -> bool {
        self.plan().root.inner.value_type() == Type::Nodes
    }

    /// Whether matches can be elements, rather than only text, attributes or computed values.
    pub fn may_select_elements(&self) -> bool {
        may_be_elements(&self.plan().root.inner)
    }

    /// Gives each variable its value. `help` says how, for one that has none.
    pub fn bind(
        &self,
        values: &[(&str, Variable)],
        help: impl Fn(&str) -> String,
    ) -> Result<Selector, SelectorError> {
        let variables = self.plan().variables.iter().map(|(name, at)| {
            let value = values.iter().find(|(given, _)| given == name);
            value.map(|(_, value)| value.clone()).ok_or_else(|| {
                let message = format!("`${name}` has no value");
                SelectorError::new(&self.0.source, *at..at + name.len() + 1, message)
                    .help(help(name))
            })
        });
        Ok(Selector { template: self.clone(), variables: variables.collect::<Result<_, _>>()? })
    }

    fn plan(&self) -> &Plan {
        &self.0.plan
    }
}

fn may_be_elements(expr: &Expr) -> bool {
    match expr {
        Expr::Cached(cached) => may_be_elements(&cached.inner),
        Expr::Union(parts) => parts.iter().any(may_be_elements),
        Expr::Path(Path { start, steps }) => match (steps.last(), start) {
            (Some(Step { axis: Axis::Attribute | Axis::Namespace, .. }), _) => false,
            (Some(step), _) => {
                !matches!(step.test, Test::Text | Test::Comment | Test::Instruction(_))
            }
            (None, Start::Nodes(inner, _)) => may_be_elements(inner),
            (None, _) => true,
        },
        _ => expr.value_type() == Type::Nodes,
    }
}

/// An XPath or CSS selector, ready to run. Cloning one is cheap.
///
/// The `xpath!` and `css!` macros make these at compile time. Use the constructors here for text
/// that is known only at run time.
///
/// ```
/// # use typed_spider_select::{Document, Selector};
/// # let page = Document::new(None, "<dl><dt>Year<dd>1994<dt>Length<dd>142 min</dl>");
/// let label = "Length";
/// let value = Selector::xpath_with("//dt[. = $label]/following::dd[1]", &[("label", label.into())])?;
/// assert_eq!(page.select(&value).get().as_deref(), Some("142 min"));
/// # Ok::<(), typed_spider_select::SelectorError>(())
/// ```
#[derive(Clone)]
pub struct Selector {
    template: Template,
    variables: Vec<Variable>,
}

impl Selector {
    /// Parses XPath 1.0, with `has-class()` and `re:test()`.
    ///
    /// # Errors
    /// If it is malformed, has a `$variable`, or nests more than 64 brackets and operators.
    pub fn xpath(source: &str) -> Result<Self, SelectorError> {
        Self::xpath_with(source, &[])
    }

    /// Parses XPath and gives its `$variables` their values, which are never read as XPath.
    ///
    /// # Errors
    /// As for [`xpath`](Self::xpath), for a variable that is not among `variables`.
    pub fn xpath_with(source: &str, variables: &[(&str, Variable)]) -> Result<Self, SelectorError> {
        let help =
            |name: &str| format!("pass `(\"{name}\", value.into())` to `Selector::xpath_with`");
        Template::parse(Language::XPath, source)?.bind(variables, help)
    }

    /// Parses CSS, with `::text`, `::attr(name)` and `:contains(text)`.
    ///
    /// # Errors
    /// If it is malformed, or nests more than 64 brackets.
    pub fn css(source: &str) -> Result<Self, SelectorError> {
        Ok(Self { template: Template::parse(Language::Css, source)?, variables: Vec::new() })
    }

    /// The text that it was parsed from.
    pub fn as_str(&self) -> &str {
        &self.template.0.source
    }

    #[doc(hidden)]
    pub fn language(&self) -> Language {
        self.template.0.language
    }

    #[doc(hidden)]
    pub fn has_variables(&self) -> bool {
        !self.variables.is_empty()
    }

    /// Another selector in the same language, with the same values for its variables.
    pub(crate) fn with_source(&self, source: &str) -> Option<Self> {
        let values: Vec<_> = self.template.variables().zip(self.variables.clone()).collect();
        Template::parse(self.language(), source).ok()?.bind(&values, |_| String::new()).ok()
    }

    /// Whether it is a relative path such as `html/body`, which only makes sense from the document.
    pub(crate) fn starts_above_html(&self) -> bool {
        let plan = self.template.plan();
        let Expr::Path(Path { start: Start::Context, steps }) = &plan.root.inner else {
            return false;
        };
        matches!(steps.first(), Some(Step { axis: Axis::Child, test: Test::Name(name), .. })
            if plan.names[name.0].lower == "html")
    }

    pub(crate) fn plan(&self) -> &Plan {
        self.template.plan()
    }

    pub(crate) fn variables(&self) -> &[Variable] {
        &self.variables
    }

    pub(crate) fn source_hash(&self) -> u64 {
        self.template.0.source_hash
    }

    /// Whether both have the same plan and variables, even if they were parsed apart.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let is_same = |(own, other): (&Variable, &Variable)| match (&own.0, &other.0) {
            (Value::Text(own), Value::Text(other)) => own == other,
            (Value::Number(own), Value::Number(other)) => own.to_bits() == other.to_bits(),
            (Value::Boolean(own), Value::Boolean(other)) => own == other,
            _ => false,
        };
        self.language() == other.language()
            && self.as_str() == other.as_str()
            && self.variables.iter().zip(&other.variables).all(is_same)
    }

    /// The matches from each of `starts` in turn.
    pub(crate) fn evaluate<'d>(&self, tree: &'d Tree, starts: &[NodeId]) -> Selection<'d> {
        let mut evaluator = Evaluator::new(tree, self);
        let mut selection = Selection::empty(tree);
        if let [start] = *starts {
            let value = evaluator.run(start, BATCH);
            if evaluator.has_cut() && value.nodes().len() == BATCH {
                selection.unlisted = Some(Unlisted::new(self.clone(), start));
            }
            selection.add(value);
        } else {
            starts.iter().for_each(|&start| selection.add(evaluator.run(start, ALL)));
        }
        selection
    }
}

impl fmt::Debug for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Selector").field(&self.as_str()).finish()
    }
}

/// What `select` takes: a [`Selector`], or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a selector",
    label = "write `css!(\"..\")` or `xpath!(\"..\")`, which check the selector at compile time",
    note = "for text that is known only at run time, use `Selector::css(text)?` or `Selector::xpath(text)?`"
)]
pub trait AsSelector {
    /// The selector.
    fn as_selector(&self) -> &Selector;
}

#[diagnostic::do_not_recommend]
impl<T: Borrow<Selector>> AsSelector for T {
    fn as_selector(&self) -> &Selector {
        self.borrow()
    }
}

/// The value of an XPath `$variable`: text, a number or a `bool`, made with `into()`.
#[derive(Clone, Debug)]
pub struct Variable(Value<'static>);

impl Variable {
    pub(crate) fn value(&self) -> Value<'_> {
        match &self.0 {
            Value::Text(text) => Value::Text(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }
}

macro_rules! variable_from {
    ($($type:ty),* => |$value:ident| $convert:expr) => {$(
        impl From<$type> for Variable {
            fn from($value: $type) -> Self {
                Self($convert)
            }
        }
    )*};
}
variable_from!(String => |text| Value::Text(Cow::Owned(text)));
variable_from!(&str, &String, Cow<'_, str> => |text| Value::Text(Cow::Owned(text.into())));
variable_from!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64 => |number| Value::Number(number as f64));
variable_from!(bool => |truth| Value::Boolean(truth));
