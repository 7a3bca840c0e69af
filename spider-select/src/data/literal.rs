//! Reads JSON and JavaScript's literals. Code is passed over, and leaves a mark in its place.
//!
//! Only what has one reading is forgiven. A stray quote or a lost comma is an error, since the text
//! after it could be taken for keys and values that its writer never meant.

use super::json::{Json, Kind, Node, Span};
use super::lexer::{Lexer, Token, is_keyword, skip_blank, word_end};
use super::scalar::{self, Dialect};

/// What lies deeper is passed over as code is. This bounds every recursion over values.
pub(super) const MAX_DEPTH: usize = 200;

/// The place and the nature of a mistake that ends the reading.
pub(super) struct Malformed {
    pub at: usize,
    pub expected: &'static str,
}

impl Malformed {
    pub fn describe(&self, text: &str) -> String {
        let Self { at, expected } = *self;
        let (before, rest) = text.split_at(at);
        if rest.is_empty() {
            return format!("expected {expected}, but the text ends");
        }
        let line = before.bytes().filter(|&byte| byte == b'\n').count() + 1;
        format!("expected {expected} on line {line}, at {}", excerpt(rest))
    }
}

type Result<T> = std::result::Result<T, Malformed>;

pub(super) fn excerpt(text: &str) -> String {
    let shown = text[..text.floor_char_boundary(40)].lines().next().unwrap_or_default();
    let more = if shown.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", shown.trim_end().replace(char::is_control, " "))
}

pub(super) struct Reader<'t, 'j> {
    pub text: &'t str,
    pub at: usize,
    pub json: &'j mut Json,
    /// Whether any code was passed over.
    pub has_code: bool,
    dialect: Dialect,
    depth: usize,
    /// The children so far of each container that is open.
    open: Vec<Node>,
}

impl<'t, 'j> Reader<'t, 'j> {
    pub fn new(text: &'t str, at: usize, dialect: Dialect, json: &'j mut Json) -> Self {
        Self { text, at, json, has_code: false, dialect, depth: 0, open: Vec::new() }
    }

    /// The next byte that is not blank, which it moves to.
    pub fn peek(&mut self) -> Option<u8> {
        self.at = skip_blank(self.text, self.at);
        self.text.as_bytes().get(self.at).copied()
    }

    pub fn eat(&mut self, wanted: &str) -> bool {
        self.peek();
        let is_next = self.text[self.at..].starts_with(wanted);
        self.at += if is_next { wanted.len() } else { 0 };
        is_next
    }

    pub fn fail<T>(&self, expected: &'static str) -> Result<T> {
        Err(Malformed { at: self.at, expected })
    }

    /// Whether the expression goes on, so that the literal before it is only an operand.
    pub fn continues(&mut self) -> bool {
        match self.peek() {
            Some(b'i') => is_keyword(&self.text[self.at..word_end(self.text, self.at)]),
            Some(byte) => b".([`+-*/%?<>=!&|^".contains(&byte),
            None => false,
        }
    }

    /// A literal or code, up to the comma or the bracket that ends it.
    pub fn value(&mut self) -> Result<Node> {
        let is_left_out = matches!(self.peek(), Some(b',' | b'}'));
        if is_left_out {
            return Ok(Node::null());
        }
        let start = self.at;
        if self.depth >= MAX_DEPTH {
            self.skip_code(false, 0)?;
            return Ok(self.json.scalar(Kind::Unreadable, "is nested too deeply"));
        }
        match self.literal()? {
            Some(node) if !self.continues() => return Ok(node),
            literal => self.skip_code(literal.is_some(), 0)?,
        }
        Ok(self.code(start))
    }

    /// `None`, without moving, where code starts.
    pub fn literal(&mut self) -> Result<Option<Node>> {
        let Some(first) = self.peek() else { return self.fail("a value") };
        let start = self.at;
        self.depth += 1;
        let node = match first {
            b'{' => Some(self.container(Kind::Object, b'}')?),
            b'[' => Some(self.container(Kind::Array, b']')?),
            b'(' => Some(self.bracketed(start)?),
            b'"' | b'\'' | b'`' => self.string()?.map(|text| self.json.string(text)),
            b'-' | b'+' | b'.' | b'0'..=b'9' => self.number(),
            b'!' => self.negation(),
            _ => self.word()?,
        };
        self.depth -= 1;
        if node.is_none() {
            self.at = start;
        }
        Ok(node)
    }

    fn container(&mut self, kind: Kind, closer: u8) -> Result<Node> {
        let first = self.open.len();
        self.at += 1;
        while self.peek() != Some(closer) {
            let child = if self.text[self.at..].starts_with("...") {
                self.spread()?
            } else if kind == Kind::Object {
                self.member()?
            } else {
                self.value()?
            };
            self.open.push(child);
            if !self.eat(",") && self.peek() != Some(closer) {
                return self.fail(if kind == Kind::Object { "`,` or `}`" } else { "`,` or `]`" });
            }
        }
        self.at += 1;
        let node = self.json.container(kind, &self.open[first..]);
        self.open.truncate(first);
        Ok(node)
    }

    fn member(&mut self) -> Result<Node> {
        let start = self.at;
        let is_script = self.dialect == Dialect::Script;
        let key = match self.peek() {
            Some(b'"' | b'\'' | b'`') => self.string()?,
            Some(b'[' | b'*') if is_script => return self.spread(),
            _ => self.bare_key(),
        };
        let Some(mut key) = key else { return self.fail("a key") };
        let mut node = if self.eat(":") {
            self.value()?
        } else if is_script && !self.text.as_bytes()[start].is_ascii_digit() {
            // A shorthand, a method or an accessor, whose name follows a word such as `get`.
            let is_bare = word_end(self.text, start) > start;
            if !is_bare && self.peek() != Some(b'(') {
                return self.fail("`:`");
            }
            key = self.bare_key().unwrap_or(key);
            self.skip_code(true, 0)?;
            self.code(start)
        } else {
            return self.fail("`:`");
        };
        node.key = key;
        Ok(node)
    }

    fn bare_key(&mut self) -> Option<Span> {
        let start = self.at;
        self.at = word_end(self.text, start);
        while self.at > start && self.text[self.at..].starts_with(['.', '-']) {
            self.at = word_end(self.text, self.at + 1);
        }
        (self.at > start).then(|| self.json.add_text(&self.text[start..self.at]))
    }

    fn spread(&mut self) -> Result<Node> {
        let start = self.at;
        self.skip_code(false, 0)?;
        let mut node = self.code(start);
        node.is_spread = true;
        Ok(node)
    }

    /// `None` for a template that holds code.
    fn string(&mut self) -> Result<Option<Span>> {
        let start = self.json.text.len();
        match scalar::string(self.text, self.at, self.dialect, &mut self.json.text) {
            Some(end) => self.at = end,
            None if self.peek() == Some(b'`') => return Ok(None),
            None => {
                self.at = self.text.len();
                return self.fail("a closing quote");
            }
        }
        Ok(Some((start..self.json.text.len()).into()))
    }

    fn number(&mut self) -> Option<Node> {
        let start = self.json.text.len();
        if self.eat("-") {
            self.json.text.push('-');
        } else {
            self.eat("+");
        }
        self.peek();
        let (end, kind) = scalar::number(self.text, self.at, self.dialect, &mut self.json.text)?;
        self.at = end;
        Some(Node::new(kind, (start..self.json.text.len()).into()))
    }

    /// How minifiers write `true` and `false`.
    fn negation(&mut self) -> Option<Node> {
        let truths = [("!0", "true"), ("!1", "false"), ("!![]", "true"), ("![]", "false")];
        let (_, truth) = truths.into_iter().find(|(written, _)| self.eat(written))?;
        Some(self.json.scalar(Kind::Boolean, truth))
    }

    fn word(&mut self) -> Result<Option<Node>> {
        let start = self.at;
        self.at = word_end(self.text, start);
        // Templates in Python print its names into data that no browser runs.
        let is_data = self.dialect != Dialect::Script;
        Ok(Some(match &self.text[start..self.at] {
            truth @ ("true" | "false") => self.json.scalar(Kind::Boolean, truth),
            "True" if is_data => self.json.scalar(Kind::Boolean, "true"),
            "False" if is_data => self.json.scalar(Kind::Boolean, "false"),
            "None" if is_data => Node::null(),
            "null" | "undefined" | "NaN" => Node::null(),
            "void" if self.eat("0") || self.eat("(0)") => Node::null(),
            "Object" if self.eat(".freeze") && self.peek() == Some(b'(') => {
                self.bracketed(start)?
            }
            "JSON" if self.eat(".parse") => return self.parsed(),
            "$" | "jQuery" if self.eat(".parseJSON") => return self.parsed(),
            _ => return Ok(None),
        }))
    }

    /// The value in round brackets.
    fn bracketed(&mut self, start: usize) -> Result<Node> {
        self.at += 1;
        if self.peek() != Some(b')') {
            let node = self.value()?;
            if self.eat(")") {
                return Ok(node);
            }
        }
        self.skip_code(false, 1)?;
        Ok(self.code(start))
    }

    /// The argument of `JSON.parse`, read as it would be.
    fn parsed(&mut self) -> Result<Option<Node>> {
        // Each call in the argument of another doubles the backslashes, so few are ever nested.
        const DEPTH_OF_A_CALL: usize = MAX_DEPTH / 8;
        let Some(argument) = self.string_argument() else { return Ok(None) };
        let depth = self.depth + DEPTH_OF_A_CALL;
        if depth >= MAX_DEPTH {
            return Ok(None);
        }
        let node = super::body::read_whole(&argument, self.json, depth).unwrap_or_else(|error| {
            self.json.scalar(Kind::Unreadable, &format!("is malformed in `JSON.parse`: {error}"))
        });
        Ok(Some(node))
    }

    fn string_argument(&mut self) -> Option<String> {
        self.eat("(").then_some(())?;
        let is_encoded = self.eat("decodeURIComponent(");
        self.peek().filter(|quote| b"\"'`".contains(quote))?;
        let mut text = String::new();
        self.at = scalar::string(self.text, self.at, Dialect::Script, &mut text)?;
        if is_encoded {
            text = scalar::percent_decoded(&text).filter(|_| self.eat(")"))?;
        }
        self.eat(")").then_some(text)
    }

    pub fn at_depth(self, depth: usize) -> Self {
        Self { depth, ..self }
    }

    pub fn code(&mut self, start: usize) -> Node {
        self.has_code = true;
        let reason = format!("is code, which is not run: {}", excerpt(&self.text[start..self.at]));
        self.json.scalar(Kind::Unreadable, &reason)
    }

    /// Moves to the comma or the bracket that ends an expression, or else past `open` brackets.
    fn skip_code(&mut self, is_after_operand: bool, open: usize) -> Result<()> {
        let mut lexer = Lexer::new(self.text, self.at);
        lexer.is_after_operand = is_after_operand;
        lexer.depth = open;
        loop {
            let is_outside = lexer.depth == 0;
            let needs_operator = lexer.is_after_operand;
            let token = lexer.next();
            self.at = lexer.start;
            match token {
                _ if is_outside && open > 0 => return Ok(()),
                None => return self.fail("a closing bracket"),
                _ if !is_outside => {}
                Some(Token::Mark(b',' | b')' | b']' | b'}')) => return Ok(()),
                Some(Token::Word(word)) if is_keyword(word) => {}
                Some(Token::Word(_) | Token::Quoted(_) | Token::Number) if needs_operator => {
                    return self.fail("`,`");
                }
                Some(Token::Mark(b';')) => return self.fail("`,`"),
                Some(_) => {}
            }
        }
    }
}
