//! Parses XPath 1.0 to a plan. This file has the operators; paths and calls have their own.

mod call;
mod cursor;
mod path;

use std::ops::Range;

use self::cursor::Cursor;
use crate::SelectorError;
use crate::plan::{Arithmetic, Builder, Comparison, Expr, MAX_NESTING, Type};

type Parsed<T = Expr> = Result<T, SelectorError>;

pub(crate) fn parse(source: &str, builder: &mut Builder) -> Parsed {
    let mut parser =
        Parser { cursor: Cursor::new(source), builder, depth: 0, deepest: 0, predicates: 0 };
    let expr = parser.expr()?;
    match parser.cursor.rest() {
        "" => Ok(expr),
        _ => Err(parser.cursor.unexpected("`/`, an operator or the end")),
    }
}

#[derive(Clone, Copy)]
enum Binary {
    Compare(Comparison),
    Arithmetic(Arithmetic),
}

/// From the loosest binding to the tightest.
const OPERATORS: [&[(&str, Binary)]; 4] = {
    use self::{Arithmetic::*, Comparison::*};
    use Binary::{Arithmetic as Work, Compare};
    [
        &[("=", Compare(Equal)), ("!=", Compare(NotEqual))],
        &[
            ("<=", Compare(LessOrEqual)),
            ("<", Compare(Less)),
            (">=", Compare(GreaterOrEqual)),
            (">", Compare(Greater)),
        ],
        &[("+", Work(Add)), ("-", Work(Subtract))],
        &[("*", Work(Multiply)), ("div", Work(Divide)), ("mod", Work(Remainder))],
    ]
};

struct Parser<'a> {
    cursor: Cursor<'a>,
    builder: &'a mut Builder,
    depth: usize,
    /// The greatest depth within the current operand, which sinks as operators are put above it.
    deepest: usize,
    /// How many predicates enclose the cursor.
    predicates: usize,
}

impl Parser<'_> {
    fn expr(&mut self) -> Parsed {
        self.descend()?;
        let mut any = Vec::new();
        while any.is_empty() || self.cursor.eat_operator("or") {
            let mut all = Vec::new();
            while all.is_empty() || self.cursor.eat_operator("and") {
                all.push(self.binary(0)?);
            }
            any.push(Builder::connect(Expr::And, all));
        }
        self.depth -= 1;
        Ok(Builder::connect(Expr::Or, any))
    }

    fn binary(&mut self, level: usize) -> Parsed {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let beside = std::mem::replace(&mut self.deepest, self.depth);
        let mut left = self.binary(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|op| self.cursor.eat_operator(op.0)) {
            self.deepest += 1;
            self.descend()?;
            let pair = [left, self.binary(level + 1)?];
            self.depth -= 1;
            left = match *operator {
                Binary::Compare(comparison) => self.builder.compare(comparison, pair),
                Binary::Arithmetic(operator) => Expr::Arithmetic(operator, Box::new(pair)),
            };
        }
        self.deepest = self.deepest.max(beside);
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        if self.cursor.eat("-") {
            self.descend()?;
            let inner = self.unary()?;
            self.depth -= 1;
            return Ok(Expr::Negate(Box::new(inner)));
        }
        let mut parts = Vec::new();
        loop {
            let start = self.cursor.at();
            let part = self.path()?;
            let range = self.cursor.since(start);
            let more = self.cursor.eat("|");
            if parts.is_empty() && !more {
                return Ok(part);
            }
            if self.cursor.rest().starts_with('|') {
                return Err(self.cursor.unexpected("a path"));
            }
            self.need_nodes(&part, range, "`|`", "join conditions with `or`")?;
            parts.push(part);
            if !more {
                return Ok(Expr::Union(parts));
            }
        }
    }

    /// A literal, a variable, a call or a bracketed expression, if one comes next.
    fn primary(&mut self) -> Parsed<Option<Expr>> {
        let start = self.cursor.at();
        Ok(Some(if let Some(text) = self.cursor.string()? {
            Expr::Text(text.into())
        } else if let Some(number) = self.cursor.number() {
            Expr::Number(number)
        } else if self.cursor.eat("$") {
            let name = self.cursor.name().ok_or_else(|| self.cursor.unexpected("a name"))?;
            self.builder.variable(name, start)
        } else if self.cursor.eat("(") {
            let inner = self.expr()?;
            self.close(start, ")")?;
            inner
        } else {
            return self.call();
        }))
    }

    /// Takes the bracket that closes the one at `opened`.
    fn close(&mut self, opened: usize, bracket: &str) -> Parsed<()> {
        if self.cursor.eat(bracket) {
            Ok(())
        } else if self.cursor.rest().is_empty() {
            let error = self.cursor.error(opened..opened + 1, "this bracket is never closed");
            Err(error.help(format!("add `{bracket}`")))
        } else {
            Err(self.cursor.unexpected(&format!("`{bracket}`")))
        }
    }

    fn need_nodes(&self, expr: &Expr, range: Range<usize>, user: &str, help: &str) -> Parsed<()> {
        let found = match expr.value_type() {
            Type::Nodes => return Ok(()),
            Type::Text => "a string",
            Type::Number => "a number",
            Type::Boolean => "a condition",
            Type::Scalar => "a variable, which holds a string, a number or a boolean",
        };
        Err(self.cursor.error(range, format!("{user} needs nodes, but this is {found}")).help(help))
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        if self.deepest <= MAX_NESTING {
            return Ok(());
        }
        let at = self.cursor.at();
        let message = format!("the XPath nests more than {MAX_NESTING} brackets and operators");
        Err(self.cursor.error(at..at + 1, message).help("split it into chained selectors"))
    }
}
