//! A flat pass over a selector's tokens, which have the positions that the parser's results lack.

use std::ops::Range;

use cssparser::{ParseError, Parser, Token};

use crate::SelectorError;
use crate::plan::MAX_NESTING;

pub(super) struct Spanned<'a> {
    pub token: Token<'a>,
    pub range: Range<usize>,
}

/// All tokens, closing brackets too. CSS lets the end of input close what is open; we do not.
pub(super) fn tokenize(source: &str) -> Result<Vec<Spanned<'_>>, SelectorError> {
    let mut tokens = Vec::new();
    read_block(source, &mut Parser::new(source), 1, &mut tokens)?;
    Ok(tokens)
}

fn read_block<'a>(
    source: &str,
    input: &mut Parser<'a>,
    depth: usize,
    tokens: &mut Vec<Spanned<'a>>,
) -> Result<(), SelectorError> {
    loop {
        let start = input.position().byte_index();
        let Ok(token) = input.next_including_whitespace_and_comments().cloned() else {
            return Ok(());
        };
        let range = start..input.position().byte_index();
        let error = |message: &str| SelectorError::new(source, range.clone(), message);
        let (close, bracket) = match token {
            Token::SquareBracketBlock => (Some(Token::CloseSquareBracket), ']'),
            Token::Function(_) | Token::ParenthesisBlock => (Some(Token::CloseParenthesis), ')'),
            Token::CurlyBracketBlock => return Err(error("a selector cannot hold `{`")),
            Token::QuotedString(_) | Token::BadString(_)
                if range.len() < 2 || !source[range.clone()].ends_with(&source[start..=start]) =>
            {
                let help = format!("end it with {}", &source[start..=start]);
                return Err(error("this string is never closed").help(help));
            }
            _ => (None, ' '),
        };
        tokens.push(Spanned { token, range: range.clone() });
        let Some(close) = close else { continue };
        if depth >= MAX_NESTING {
            let message = format!("the selector nests more than {MAX_NESTING} brackets");
            return Err(error(&message).help("split it into chained selectors"));
        }
        let mut inner_end = Ok(range.end);
        let _ = input.parse_nested_block(|input| {
            inner_end = read_block(source, input, depth + 1, tokens)
                .map(|()| input.position().byte_index());
            Ok::<(), ParseError<()>>(())
        });
        let inner_end = inner_end?;
        if !source[inner_end..].starts_with(bracket) {
            return Err(error("this bracket is never closed").help(format!("add `{bracket}`")));
        }
        tokens.push(Spanned { token: close, range: inner_end..inner_end + 1 });
    }
}

/// The tokens as standard CSS. Parsel also takes `[a!=b]`, and `#1` for an id that starts so.
pub(super) fn standard_text(source: &str, tokens: &[Spanned]) -> String {
    let mut text = String::with_capacity(source.len());
    let (mut opened, mut negated) = (None, false);
    for Spanned { token, range } in tokens {
        let written = &source[range.clone()];
        match (token, opened) {
            (Token::Delim('!'), Some(at)) if !negated && source[range.end..].starts_with('=') => {
                text.insert_str(at, ":not(");
                negated = true;
            }
            (Token::Hash(id), None) => {
                text.push_str("[id=");
                // Writing to a string cannot fail.
                let _ = cssparser::serialize_string(id, &mut text);
                text.push(']');
            }
            (Token::CloseSquareBracket, _) => {
                text.push_str(if std::mem::take(&mut negated) { "])" } else { "]" });
                opened = None;
            }
            (Token::SquareBracketBlock, None) => {
                opened = Some(text.len());
                text.push('[');
            }
            _ => text.push_str(written),
        }
    }
    text
}
