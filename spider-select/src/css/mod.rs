//! Parses CSS selectors, with Parsel's `::text`, `::attr()` and `:contains()`, to a plan.

mod explain;
mod grammar;
mod lower;
mod tokens;

use crate::SelectorError;
use crate::plan::{Builder, Expr};

pub(crate) fn parse(source: &str, builder: &mut Builder) -> Result<Expr, SelectorError> {
    let tokens = tokens::tokenize(source)?;
    let list = grammar::parse(&tokens::standard_text(source, &tokens))
        .ok_or_else(|| explain::syntax_error(source, &tokens))?;
    builder.dead_end = explain::dead_end(source, &tokens);
    Ok(lower::Lowering(builder).select(list.slice()))
}
