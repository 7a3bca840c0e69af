//! Location paths, and the check for steps that can never match.

use std::ops::Range;

use super::{Parsed, Parser};
use crate::diagnostic::suggest;
use crate::plan::{Axis, Builder, Expr, Path, SIGNATURES, Start, Step, Test};

pub(super) const NODE_TYPES: [&str; 4] = ["text", "node", "comment", "processing-instruction"];

const AXES: [(&str, Axis); 13] = [
    ("ancestor", Axis::Ancestor),
    ("ancestor-or-self", Axis::AncestorOrSelf),
    ("attribute", Axis::Attribute),
    ("child", Axis::Child),
    ("descendant", Axis::Descendant),
    ("descendant-or-self", Axis::DescendantOrSelf),
    ("following", Axis::Following),
    ("following-sibling", Axis::FollowingSibling),
    ("namespace", Axis::Namespace),
    ("parent", Axis::Parent),
    ("preceding", Axis::Preceding),
    ("preceding-sibling", Axis::PrecedingSibling),
    ("self", Axis::Itself),
];

impl Parser<'_> {
    pub(super) fn path(&mut self) -> Parsed {
        let at = self.cursor.at();
        let mut steps = Vec::new();
        let start = if let Some(primary) = self.primary()? {
            if !self.cursor.rest().starts_with(['[', '/']) {
                return Ok(primary);
            }
            let help = match self.predicates {
                0 => "put the predicate or the step inside, on a path",
                _ => "add the `]` that should follow it",
            };
            let user = if self.cursor.rest().starts_with('[') { "a predicate" } else { "`/`" };
            self.need_nodes(&primary, self.cursor.since(at), user, help)?;
            let predicates = self.predicates()?.into_iter().map(|p| self.builder.predicate(p));
            Builder::start(primary, predicates.collect())
        } else if let Some(rest) = self.cursor.rest().strip_prefix('/') {
            if self.predicates == 0 {
                self.builder.absolute_at.get_or_insert(at);
            }
            let has_step = |c: char| c.is_alphabetic() || "/.@*_".contains(c);
            if !rest.trim_ascii_start().starts_with(has_step) {
                self.cursor.eat("/");
            }
            Start::Document
        } else {
            self.step(&mut steps)?;
            Start::Context
        };
        loop {
            if self.cursor.eat("//") {
                Builder::push_step(&mut steps, Step::new(Axis::DescendantOrSelf, Test::Node));
            } else if !self.cursor.eat("/") {
                return Ok(Expr::Path(Path { start, steps }));
            }
            self.step(&mut steps)?;
        }
    }

    fn step(&mut self, steps: &mut Vec<Step>) -> Parsed<()> {
        let start = self.cursor.at();
        let step = if self.cursor.eat("..") {
            Step::new(Axis::Parent, Test::Node)
        } else if self.cursor.eat(".") {
            Step::new(Axis::Itself, Test::Node)
        } else {
            let mut step = Step::new(self.axis()?, self.test()?);
            self.note_dead_step(steps, &step, self.cursor.since(start));
            for predicate in self.predicates()? {
                self.builder.add_predicate(&mut step, predicate);
            }
            step
        };
        Builder::push_step(steps, step);
        Ok(())
    }

    fn axis(&mut self) -> Parsed<Axis> {
        if self.cursor.eat("@") {
            return Ok(Axis::Attribute);
        }
        let (start, mut ahead) = (self.cursor.at(), self.cursor);
        let Some(name) = ahead.name().filter(|_| ahead.eat("::")) else { return Ok(Axis::Child) };
        self.cursor = ahead;
        AXES.iter().find(|(known, _)| *known == name).map(|&(_, axis)| axis).ok_or_else(|| {
            let error =
                self.cursor.error(start..start + name.len(), format!("unknown axis `{name}`"));
            match ahead.name() {
                Some("text") if !ahead.eat("(") => error.help("`::text` is CSS: write `/text()`"),
                Some("attr") => error.help("`::attr(name)` is CSS: write `/@name`"),
                _ => error.help(suggest(name, AXES.map(|(name, _)| name))),
            }
        })
    }

    fn test(&mut self) -> Parsed<Test> {
        if self.cursor.eat("*") {
            return Ok(Test::AnyName);
        }
        let start = self.cursor.at();
        let expected = "a name, `*`, `@name` or `text()`";
        let name = self.cursor.name().ok_or_else(|| self.cursor.unexpected(expected))?;
        let opened = self.cursor.at();
        if !self.cursor.eat("(") {
            return Ok(match name.strip_suffix('*') {
                Some(prefix) => Test::Prefix(prefix.into()),
                None => Test::Name(self.builder.name(name)),
            });
        }
        let test = match name {
            "text" => Test::Text,
            "node" => Test::Node,
            "comment" => Test::Comment,
            "processing-instruction" => Test::Instruction(self.cursor.string()?.map(Into::into)),
            _ => {
                let error = self
                    .cursor
                    .error(start..start + name.len(), format!("`{name}()` cannot be a step"));
                return Err(error.help(match SIGNATURES.iter().any(|known| known.name == name) {
                    true => format!("put the path inside the function: `{name}(//a)`"),
                    false => suggest(name, NODE_TYPES),
                }));
            }
        };
        self.close(opened, ")")?;
        Ok(test)
    }

    fn predicates(&mut self) -> Parsed<Vec<Expr>> {
        let mut predicates = Vec::new();
        self.predicates += 1;
        while let (opened, true) = (self.cursor.at(), self.cursor.eat("[")) {
            let predicate = self.expr()?;
            self.close(opened, "]")?;
            let index = match &predicate {
                Expr::Number(index) => Some(*index),
                Expr::Negate(inner) if matches!(**inner, Expr::Number(_)) => Some(-1.0),
                _ => None,
            };
            if index.is_some_and(|index| index < 1.0 || index.fract() != 0.0) {
                let help = "the first is `[1]`, and the last is `[last()]`";
                self.note_dead_end(self.cursor.since(opened), "no node has this position", help);
            }
            predicates.push(predicate);
        }
        self.predicates -= 1;
        Ok(predicates)
    }

    fn note_dead_step(&mut self, earlier: &[Step], step: &Step, range: Range<usize>) {
        let is_leaf_test =
            |test: &Test| matches!(test, Test::Text | Test::Comment | Test::Instruction(_));
        let from =
            earlier.iter().rfind(|s| (s.axis, &s.test) != (Axis::DescendantOrSelf, &Test::Node));
        let from_attribute = from.is_some_and(|from| from.axis == Axis::Attribute);
        let goes_down = matches!(step.axis, Axis::Child | Axis::Descendant | Axis::Attribute);
        let goes_sideways = matches!(step.axis, Axis::FollowingSibling | Axis::PrecedingSibling);
        let (reason, help) = if from_attribute && goes_down {
            (
                "an attribute holds no nodes",
                "end the path at the attribute, or go back to its element with `..`",
            )
        } else if from_attribute && goes_sideways {
            ("an attribute has no siblings", "go back to its element with `..` first")
        } else if goes_down && from.is_some_and(|from| is_leaf_test(&from.test)) {
            (
                "text and comments hold no nodes",
                "end the path there, or go back to the element with `..`",
            )
        } else if is_leaf_test(&step.test) && step.axis == Axis::Attribute {
            ("an attribute is not a text node or a comment", "write `@name` or `text()`, not both")
        } else if is_leaf_test(&step.test) && matches!(step.axis, Axis::Parent | Axis::Ancestor) {
            ("only elements hold other nodes", "go up first and then down: `../text()`")
        } else {
            return;
        };
        self.note_dead_end(range, reason, help);
    }

    fn note_dead_end(&mut self, range: Range<usize>, reason: &str, help: &str) {
        if self.builder.dead_end.is_none() {
            let error = self.cursor.error(range, format!("this can never match: {reason}"));
            self.builder.dead_end = Some(error.help(help));
        }
    }
}
