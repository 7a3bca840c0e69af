//! Function calls: their names, and the number and types of their arguments.

use std::ops::Range;

use regex::RegexBuilder;

use super::path::NODE_TYPES;
use super::{Parsed, Parser};
use crate::diagnostic::suggest;
use crate::plan::{Expr, Function, SIGNATURES};

type Argument = (Expr, Range<usize>);

impl Parser<'_> {
    /// A call, if one comes next.
    pub(super) fn call(&mut self) -> Parsed<Option<Expr>> {
        let (start, mut ahead) = (self.cursor.at(), self.cursor);
        let Some(name) = ahead.name() else { return Ok(None) };
        let opened = ahead.at();
        if NODE_TYPES.contains(&name) || !ahead.eat("(") {
            return Ok(None);
        }
        self.cursor = ahead;
        let Some(signature) = SIGNATURES.iter().find(|signature| signature.name == name) else {
            let error =
                self.cursor.error(start..start + name.len(), format!("unknown function `{name}`"));
            return Err(error.help(replacement_for(name)));
        };

        let mut arguments = Vec::new();
        let mut more = !self.cursor.rest().starts_with(')');
        while more {
            let start = self.cursor.at();
            arguments.push((self.expr()?, self.cursor.since(start)));
            more = self.cursor.eat(",");
        }
        self.close(opened, ")")?;

        let usage = format!("write `{name}({})`", signature.parameters);
        if !signature.arity.contains(&arguments.len()) {
            let plural = if arguments.len() == 1 { "" } else { "s" };
            let message = format!("`{name}` cannot take {} argument{plural}", arguments.len());
            return Err(self.cursor.error(self.cursor.since(start), message).help(usage));
        }
        if let Some((argument, range)) =
            arguments.first().filter(|_| signature.function.takes_nodes())
        {
            self.need_nodes(
                argument,
                range.clone(),
                &format!("`{name}`"),
                "give it a path, without quotes",
            )?;
        }
        Ok(Some(match signature.function {
            Function::RegexTest => self.regex_test(arguments)?,
            function => self.builder.call(function, arguments.into_iter().map(|a| a.0).collect()),
        }))
    }

    fn regex_test(&self, mut arguments: Vec<Argument>) -> Parsed {
        let literal = |(argument, range): &Argument| match argument {
            Expr::Text(text) => Ok(text.clone()),
            _ => Err(self
                .cursor
                .error(range.clone(), "`re:test` needs its pattern and flags as quoted strings")
                .help("to look for a variable's text, use `contains`, `starts-with` or `=`")),
        };
        let flags = arguments.get(2).map(literal).transpose()?.unwrap_or_default();
        if let Some(flag) = flags.chars().find(|flag| !matches!(flag, 'i' | 'g')) {
            let error = self.cursor.error(arguments[2].1.clone(), format!("unknown flag `{flag}`"));
            return Err(error
                .help("write `i` to ignore case, or start the pattern with flags such as `(?s)`"));
        }
        let regex = RegexBuilder::new(&literal(&arguments[1])?)
            .case_insensitive(flags.contains('i'))
            .build();
        let regex = regex.map_err(|error| {
            let text = error.to_string();
            let reason = text.rsplit("error: ").next().unwrap_or_default();
            self.cursor.error(arguments[1].1.clone(), format!("invalid regex: {reason}"))
        })?;
        Ok(Expr::Matches(Box::new(arguments.swap_remove(0).0), regex))
    }
}

fn replacement_for(name: &str) -> String {
    let from_later_xpath = match name {
        "ends-with" => "`re:test(text, 'suffix$')`",
        "matches" | "re:match" => "`re:test(text, pattern)`",
        "lower-case" | "upper-case" => {
            "`re:test(text, pattern, 'i')` or `translate(text, from, to)`"
        }
        "exists" => "`boolean(path)`",
        "string-join" => "a path to the parts, and join its matches",
        _ => {
            return suggest(
                name,
                SIGNATURES.iter().map(|signature| signature.name).chain(NODE_TYPES),
            );
        }
    };
    format!("this is XPath 1.0, as in Scrapy and browsers: write {from_later_xpath}")
}
