//! Says where and why a selector is wrong, which the `selectors` crate does not.

use cssparser::Token;

use super::grammar::{self, NEVER, STATES};
use super::tokens::{Spanned, standard_text};
use crate::SelectorError;
use crate::diagnostic::suggest;

const STRUCTURAL: [&str; 9] = [
    "first-child",
    "last-child",
    "only-child",
    "first-of-type",
    "last-of-type",
    "only-of-type",
    "empty",
    "root",
    "scope",
];
const FUNCTIONAL: [&str; 11] = [
    "nth-child",
    "nth-last-child",
    "nth-of-type",
    "nth-last-of-type",
    "not",
    "is",
    "where",
    "has",
    "contains",
    "lang",
    "matches",
];

/// The error for a selector that does not parse.
pub(super) fn syntax_error(source: &str, tokens: &[Spanned]) -> SelectorError {
    // The mistake is the first token after which no ending can make a selector.
    let can_go_on = |count: &usize| {
        let start = standard_text(source, &tokens[..*count]);
        let endings = ["", "a", "=a", "1", "root", "text"];
        endings.iter().any(|ending| grammar::parse(&format!("{start}{ending}")).is_some())
    };
    let index = (1..=tokens.len()).collect::<Vec<_>>().partition_point(can_go_on);
    let Some(Spanned { token, range }) = tokens.get(index) else {
        let end = source.len()..source.len();
        return match source.trim() {
            "" => SelectorError::new(source, end, "the selector is empty")
                .help("`*` matches every element"),
            rest if rest.ends_with("::") => {
                SelectorError::new(source, end, "the selector ends too soon")
                    .help("write `::text` or `::attr(name)`")
            }
            _ => SelectorError::new(source, end, "the selector ends too soon")
                .help("finish it, or drop its last mark"),
        };
    };
    let before = &tokens[..index];
    let colons = before.iter().rev().take_while(|t| t.token == Token::Colon).count();
    let error = |message: String| SelectorError::new(source, range.clone(), message);
    if let (Token::Ident(name) | Token::Function(name), 1..) = (token, colons) {
        let (message, help) = misused_pseudo(&name.to_ascii_lowercase(), colons, token);
        return error(message).help(help);
    }
    let error = error(format!("unexpected `{}`", &source[range.clone()]));
    match advice(token, before) {
        Some(help) => error.help(help),
        None => error,
    }
}

fn misused_pseudo(name: &str, colons: usize, token: &Token) -> (String, String) {
    let is_call = matches!(token, Token::Function(_));
    let plain = || STRUCTURAL.into_iter().chain(STATES.map(|(name, _)| name));
    let (is_plain, is_functional) = (plain().any(|n| n == name), FUNCTIONAL.contains(&name));
    let help = match name {
        "text" => "write `::text`, once, at the end of a selector".into(),
        "attr" => "write `::attr(name)`, once, at the end of a selector".into(),
        _ if colons > 1 && (is_plain || is_functional) => {
            format!("write `:{name}`, with one colon")
        }
        _ if colons > 1 => suggest(name, ["text", "attr"]),
        _ if is_plain && is_call => format!("write `:{name}`, without brackets"),
        _ if is_functional && !is_call => format!("write `:{name}(...)`"),
        "has" => "`:has` cannot be inside another `:has`, or follow `::text` or `::attr`".into(),
        _ if is_plain || is_functional => "put it before `::text` or `::attr`".into(),
        "first" | "last" | "eq" => {
            "that is jQuery: write `:first-child`, `:last-child` or `:nth-child(n)`".into()
        }
        _ => suggest(name, plain().chain(FUNCTIONAL)),
    };
    let written = format!("{}{name}", ":".repeat(colons));
    let message = match colons {
        _ if is_plain || is_functional || matches!(name, "text" | "attr") => {
            format!("`{written}` cannot be used like this")
        }
        1 => format!("unknown pseudo-class `{written}`"),
        _ => format!("unknown pseudo-element `{written}`"),
    };
    (message, help)
}

fn advice(token: &Token, before: &[Spanned]) -> Option<&'static str> {
    let is_open = |t: &&Spanned| t.token == Token::SquareBracketBlock;
    let last_bracket = before.iter().rfind(|t| is_open(t) || t.token == Token::CloseSquareBracket);
    let in_attribute = last_bracket.is_some_and(|t| is_open(&t));
    let is_value = in_attribute && before.iter().rev().take_while(|t| !is_open(t)).count() > 1;
    let is_pseudo = |pair: &[Spanned]| pair.iter().all(|t| t.token == Token::Colon);
    let last_selector = before.rsplit(|t| t.token == Token::Comma).next().unwrap_or_default();
    Some(match token {
        Token::AtKeyword(_) if in_attribute => "drop the `@`: write `[name=\"value\"]`",
        Token::Number { .. } if in_attribute && !is_value => {
            "count with `:nth-child(n)` or `:nth-of-type(n)`"
        }
        _ if is_value => "put the value in quotes: `[name=\"value\"]`",
        Token::Delim('/') | Token::AtKeyword(_) => {
            "if this is XPath, use `xpath` in place of `css`"
        }
        Token::Number { .. } | Token::Dimension { .. } => {
            "a name cannot start with a digit: write `[class~=\"2col\"]`, or quote a text"
        }
        _ if last_selector.windows(2).any(is_pseudo) => {
            "`::text` and `::attr(name)` end a selector"
        }
        Token::Delim('>' | '+' | '~')
            if last_selector.iter().all(|t| matches!(t.token, Token::WhiteSpace(_))) =>
        {
            "start with `:scope`, as in `:scope > a`"
        }
        _ => return None,
    })
}

/// The first pseudo-class that needs a user, whom a crawler lacks.
pub(super) fn dead_end(source: &str, tokens: &[Spanned]) -> Option<SelectorError> {
    tokens.windows(2).find_map(|pair| {
        let (Token::Colon, Token::Ident(name)) = (&pair[0].token, &pair[1].token) else {
            return None;
        };
        STATES.iter().find(|(known, xpath)| *xpath == NEVER && known.eq_ignore_ascii_case(name))?;
        let message = format!("this can never match: nothing is `:{name}` in a downloaded page");
        Some(SelectorError::new(source, pair[1].range.clone(), message).help("drop it"))
    })
}
