//! The words and marks of XPath. What a word means depends on its place, so the parser asks.

use std::ops::Range;

use crate::SelectorError;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    source: &'a str,
    /// Never at white space.
    at: usize,
    /// Where the latest token ended.
    token_end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut cursor = Self { source, at: 0, token_end: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn at(&self) -> usize {
        self.at
    }

    /// From `start` to the end of the latest token.
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.token_end
    }

    pub fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    pub fn eat(&mut self, mark: &str) -> bool {
        let found = self.rest().starts_with(mark);
        if found {
            self.advance(mark.len());
        }
        found
    }

    /// Takes an operator, which if it is a word must be the whole of a name.
    pub fn eat_operator(&mut self, operator: &str) -> bool {
        let after = self.rest().strip_prefix(operator);
        let runs_on = after.is_some_and(|after| after.starts_with(starts_name));
        !(operator.starts_with(starts_name) && runs_on) && self.eat(operator)
    }

    /// Takes `name`, `prefix:name` or `prefix:*`.
    pub fn name(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let mut length = name_length(rest)?;
        if let Some(local) = rest[length..].strip_prefix(':') {
            let local = if local.starts_with('*') { Some(1) } else { name_length(local) };
            length += local.map_or(0, |local| local + 1);
        }
        Some(self.advance(length))
    }

    pub fn number(&mut self) -> Option<f64> {
        let rest = self.rest();
        let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
        let whole = digits(rest);
        let length = whole + rest[whole..].strip_prefix('.').map_or(0, |rest| digits(rest) + 1);
        let number = rest[..length].parse().ok()?;
        self.advance(length);
        Some(number)
    }

    pub fn string(&mut self) -> Result<Option<&'a str>, SelectorError> {
        let Some(quote) = self.rest().chars().next().filter(|c| matches!(c, '"' | '\'')) else {
            return Ok(None);
        };
        let Some(length) = self.rest()[1..].find(quote) else {
            let error = self.error(self.at..self.at + 1, "this string is never closed");
            return Err(error.help(format!("end it with {quote}")));
        };
        Ok(Some(&self.advance(length + 2)[1..=length]))
    }

    pub fn error(&self, range: Range<usize>, message: impl Into<String>) -> SelectorError {
        SelectorError::new(self.source, range, message)
    }

    /// An error at the next token, with the fix for habits from CSS and other languages.
    pub fn unexpected(&self, expected: &str) -> SelectorError {
        let rest = self.rest();
        let Some(first) = rest.chars().next() else {
            return self
                .error(self.at..self.at, format!("expected {expected}, but the XPath ends"));
        };
        let found = &rest[..name_length(rest).unwrap_or(first.len_utf8())];
        let range = self.at..self.at + found.len();
        let error = self.error(range, format!("expected {expected}, found `{found}`"));
        let help = match found {
            "=" if self.source[..self.at].ends_with('=') => "compare with a single `=`",
            "&" => "join conditions with `and`",
            "|" if self.source[..self.at].ends_with('|') => "join conditions with `or`",
            "!" => "negate a condition with `not(...)`",
            "AND" | "OR" => "write operators in lower case",
            "#" | ":" => "if this is CSS, use `css` in place of `xpath`",
            "“" | "”" | "‘" | "’" => "use straight quotes: \" or '",
            "\\" => "XPath has no escapes: put the string in the other kind of quotes",
            "[" => "a predicate follows a name, as in `*[...]` or `self::*[...]`",
            _ => return error,
        };
        error.help(help)
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest().split_at(length);
        self.token_end = self.at + length;
        self.at = self.source.len() - rest.trim_ascii_start().len();
        token
    }
}

fn starts_name(character: char) -> bool {
    character.is_alphabetic() || character == '_'
}

fn name_length(text: &str) -> Option<usize> {
    let continues =
        |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '·' | '\u{300}'..='\u{36f}');
    text.starts_with(starts_name).then(|| text.find(|c| !continues(c)).unwrap_or(text.len()))
}
