//! Turns parsed CSS into the plan's paths and predicates.

use selectors::attr::{
    AttrSelectorOperator, NamespaceConstraint, ParsedAttrSelectorOperation, ParsedCaseSensitivity,
};
use selectors::parser::{Combinator, NthSelectorData, NthType};

use super::grammar::{Complex, Component, PseudoClass, PseudoElement, Word};
use crate::plan::{Among, AttributeTest, Axis, Builder, Expr, Function, Nth, Operator, Step, Test};
use crate::xpath;

/// The parts between two combinators, with the combinator on their left.
type Compound<'a> = (Option<Combinator>, &'a [Component]);

pub(super) struct Lowering<'a>(pub &'a mut Builder);

impl Lowering<'_> {
    /// The nodes that a list selects in and below the context node.
    pub fn select(&mut self, list: &[Complex]) -> Expr {
        let paths: Vec<_> = list.iter().map(|complex| self.path(complex)).collect();
        match <[Expr; 1]>::try_from(paths) {
            Ok([only]) => only,
            Err(paths) => Expr::Union(paths),
        }
    }

    fn path(&mut self, complex: &Complex) -> Expr {
        let mut steps: Vec<Step> = Vec::new();
        for (combinator, parts) in compounds(complex) {
            let [Component::PseudoElement(pseudo)] = parts else {
                self.walk(&mut steps, combinator, parts, false);
                continue;
            };
            // In Parsel, `a ::text` and `a *::text` take in the element's own text and attributes.
            let is_any_below = |step: &mut Step| {
                matches!(step.axis, Axis::Descendant | Axis::DescendantOrSelf)
                    && step.test == Test::AnyName
                    && !step.has_predicates()
            };
            if steps.pop_if(is_any_below).is_some() {
                steps.push(Step::new(Axis::DescendantOrSelf, Test::Node));
            }
            let step = match pseudo {
                PseudoElement::Text => Step::new(Axis::Child, Test::Text),
                PseudoElement::Attr(name) if name == "*" => {
                    Step::new(Axis::Attribute, Test::AnyName)
                }
                PseudoElement::Attr(name) => {
                    Step::new(Axis::Attribute, Test::Name(self.0.name(name)))
                }
            };
            Builder::push_step(&mut steps, step);
        }
        Expr::relative(steps)
    }

    /// Adds the steps that cross `combinator`, rightwards or leftwards, and reach a compound.
    fn walk(
        &mut self,
        steps: &mut Vec<Step>,
        combinator: Option<Combinator>,
        parts: &[Component],
        leftwards: bool,
    ) {
        let pick = |right, left| if leftwards { left } else { right };
        let siblings = pick(Axis::FollowingSibling, Axis::PrecedingSibling);
        let axis = match combinator {
            None => pick(Axis::DescendantOrSelf, Axis::Itself),
            Some(Combinator::Child) => pick(Axis::Child, Axis::Parent),
            Some(Combinator::Descendant) => pick(Axis::Descendant, Axis::Ancestor),
            Some(Combinator::LaterSibling) => siblings,
            Some(Combinator::NextSibling) => {
                let nearest = vec![Expr::Number(1.0)];
                steps.push(Step { positional: nearest, ..Step::new(siblings, Test::AnyName) });
                Axis::Itself
            }
            Some(Combinator::PseudoElement | Combinator::SlotAssignment | Combinator::Part) => {
                Axis::Itself
            }
        };
        let mut step = Step::new(axis, self.name_test(parts));
        for part in parts {
            if let Some(condition) = self.condition(part) {
                self.0.add_predicate(&mut step, condition);
            }
        }
        steps.push(step);
    }

    fn name_test(&mut self, parts: &[Component]) -> Test {
        let prefix = parts.iter().find_map(|part| match part {
            Component::Namespace(Word(prefix), _) => Some(format!("{prefix}:")),
            _ => None,
        });
        let name = parts.iter().find_map(|part| match part {
            Component::LocalName(name) => Some(&name.name.0),
            _ => None,
        });
        match (prefix, name) {
            (prefix, Some(name)) => Test::Name(self.0.name(&(prefix.unwrap_or_default() + name))),
            (Some(prefix), None) => Test::Prefix(prefix),
            (None, None) => Test::AnyName,
        }
    }

    /// What a part asks of an element, apart from its name.
    fn condition(&mut self, part: &Component) -> Option<Expr> {
        Some(match part {
            Component::LocalName(_)
            | Component::Namespace(..)
            | Component::DefaultNamespace(_)
            | Component::ExplicitUniversalType
            | Component::ExplicitAnyNamespace
            | Component::ExplicitNoNamespace => return None,
            Component::ID(Word(id)) => self.0.attribute("id", Operator::Equals, id),
            Component::Class(Word(class)) => self.0.attribute("class", Operator::HasWord, class),
            Component::AttributeInNoNamespaceExists { local_name, .. } => {
                self.0.attribute(&local_name.0, Operator::Exists, "")
            }
            Component::AttributeInNoNamespace { local_name, operator, value, case_sensitivity } => {
                self.attribute(&local_name.0, *operator, &value.0, *case_sensitivity)
            }
            Component::AttributeOther(attribute) => {
                let name = match attribute.namespace() {
                    Some(NamespaceConstraint::Specific(Word(prefix))) if !prefix.is_empty() => {
                        format!("{prefix}:{}", attribute.local_name.0)
                    }
                    _ => attribute.local_name.0.clone(),
                };
                match &attribute.operation {
                    ParsedAttrSelectorOperation::Exists => {
                        self.0.attribute(&name, Operator::Exists, "")
                    }
                    ParsedAttrSelectorOperation::WithValue {
                        operator,
                        case_sensitivity,
                        value,
                    } => self.attribute(&name, *operator, &value.0, *case_sensitivity),
                }
            }
            Component::Is(list) | Component::Where(list) => self.is_any(list.slice()),
            Component::Negation(list) => self.is_any(list.slice()).not(),
            Component::Has(list) => {
                let paths = list.iter().map(|relative| {
                    let mut steps = Vec::new();
                    for (combinator, parts) in compounds(&relative.selector).skip(1) {
                        self.walk(&mut steps, combinator, parts, false);
                    }
                    Expr::relative(steps)
                });
                Builder::connect(Expr::Or, paths.collect())
            }
            Component::Nth(nth) if nth.ty.is_only() => {
                let is_first = |from_end| {
                    nth_test(&NthSelectorData::first(nth.ty.is_of_type()), from_end, None)
                };
                Expr::And(vec![is_first(false), is_first(true)])
            }
            Component::Nth(nth) => nth_test(nth, is_from_end(nth), None),
            Component::NthOf(nth) => {
                let filters = vec![self.is_any(nth.selectors())];
                let siblings = Step { filters, ..Step::new(Axis::Child, Test::AnyName) };
                let among = Among::Matching(self.0.slot(), siblings);
                nth_test(nth.nth_data(), is_from_end(nth.nth_data()), Some(among))
            }
            Component::Root => self.xpath("not(parent::*)"),
            Component::Empty => self.xpath("not(* or text())"),
            Component::Scope | Component::ImplicitScope => Expr::IsScope,
            Component::NonTSPseudoClass(PseudoClass::State(xpath)) => self.xpath(xpath),
            Component::NonTSPseudoClass(PseudoClass::Contains(text)) => Expr::Call(
                Function::Contains,
                vec![Expr::relative(Vec::new()), Expr::Text(text.clone())],
            ),
            Component::NonTSPseudoClass(PseudoClass::Lang(language)) => {
                Expr::Call(Function::Lang, vec![Expr::Text(language.clone())])
            }
            // The grammar refuses these, or `compounds` and `path` have taken them.
            Component::ParentSelector
            | Component::Slotted(_)
            | Component::Part(_)
            | Component::Host(_)
            | Component::Invalid(_)
            | Component::PseudoElement(_)
            | Component::Combinator(_)
            | Component::RelativeSelectorAnchor => Expr::never(),
        })
    }

    /// Whether the context element matches any of `list`, which is read from right to left.
    fn is_any(&mut self, list: &[Complex]) -> Expr {
        let paths = list.iter().map(|complex| {
            let (mut steps, mut crossing) = (Vec::new(), None);
            for (combinator, parts) in compounds(complex).rev() {
                self.walk(&mut steps, crossing, parts, true);
                crossing = combinator;
            }
            Expr::relative(steps)
        });
        Builder::connect(Expr::Or, paths.collect())
    }

    fn attribute(
        &mut self,
        name: &str,
        operator: AttrSelectorOperator,
        value: &str,
        case: ParsedCaseSensitivity,
    ) -> Expr {
        let operator = match operator {
            AttrSelectorOperator::Equal => Operator::Equals,
            AttrSelectorOperator::DashMatch => Operator::Language,
            _ if value.is_empty() => return Expr::never(),
            AttrSelectorOperator::Includes => Operator::HasWord,
            AttrSelectorOperator::Prefix => Operator::StartsWith,
            AttrSelectorOperator::Substring => Operator::Contains,
            AttrSelectorOperator::Suffix => Operator::EndsWith,
        };
        let ignore_case = case == ParsedCaseSensitivity::AsciiCaseInsensitive;
        let value = if ignore_case { value.to_ascii_lowercase() } else { value.into() };
        Expr::Attribute(AttributeTest { name: self.0.name(name), operator, value, ignore_case })
    }

    fn xpath(&mut self, definition: &'static str) -> Expr {
        xpath::parse(definition, self.0).expect("the definitions of pseudo-classes are valid XPath")
    }
}

/// From left to right. The crate stores compounds from right to left, each one's parts in order.
fn compounds(complex: &Complex) -> impl DoubleEndedIterator<Item = Compound<'_>> {
    let parts = complex.iter_raw_match_order().as_slice();
    let mut combinators = parts.iter().filter_map(Component::as_combinator);
    let compounds = parts.split(Component::is_combinator).map(|parts| (combinators.next(), parts));
    compounds.collect::<Vec<_>>().into_iter().rev()
}

fn is_from_end(nth: &NthSelectorData) -> bool {
    matches!(nth.ty, NthType::LastChild | NthType::LastOfType)
}

fn nth_test(nth: &NthSelectorData, from_end: bool, among: Option<Among>) -> Expr {
    let among = among.unwrap_or(if nth.ty.is_of_type() { Among::Namesakes } else { Among::All });
    let (a, b) = (nth.an_plus_b.0.into(), nth.an_plus_b.1.into());
    Expr::Nth(Box::new(Nth { a, b, from_end, among }))
}
