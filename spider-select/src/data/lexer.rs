//! JavaScript's tokens, as far as is needed to tell code from strings, comments and regexes.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'t> {
    Word(&'t str),
    /// What is between the quotes, as written.
    Quoted(&'t str),
    Number,
    /// A regex, or a piece of a template.
    Other,
    Mark(u8),
}

/// It never goes back, so a script is read in one pass whatever it holds.
pub(super) struct Lexer<'t> {
    text: &'t str,
    pub at: usize,
    /// Where the last token starts.
    pub start: usize,
    /// How many brackets are open.
    pub depth: usize,
    /// Whether the last token ends an operand, so that a `/` divides.
    pub is_after_operand: bool,
    /// The depth inside each open `${`.
    templates: Vec<usize>,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str, at: usize) -> Self {
        Self { text, at, start: at, depth: 0, is_after_operand: false, templates: Vec::new() }
    }

    fn quoted(&mut self, quote: u8) -> Token<'t> {
        let bytes = self.text.as_bytes();
        // A string ends with its line, so one misread quote does not spoil the lines after it.
        while let Some(found) = memchr::memchr3(quote, b'\\', b'\n', &bytes[self.at..]) {
            self.at += found + 1;
            if bytes[self.at - 1] != b'\\' {
                return Token::Quoted(&self.text[self.start + 1..self.at - 1]);
            }
            let escaped = if bytes[self.at..].starts_with(b"\r\n") { 2 } else { 1 };
            self.at = bytes.len().min(self.at + escaped);
        }
        self.at = bytes.len();
        Token::Other
    }

    /// Moves to the end of a template, or into its next `${`.
    fn template(&mut self) {
        let bytes = self.text.as_bytes();
        while let Some(found) = memchr::memchr3(b'`', b'\\', b'$', &bytes[self.at..]) {
            self.at += found + 1;
            match (bytes[self.at - 1], bytes.get(self.at)) {
                (b'`', _) => return,
                (b'\\', Some(_)) => self.at += 1,
                (b'$', Some(b'{')) => {
                    self.at += 1;
                    self.depth += 1;
                    self.templates.push(self.depth);
                    self.is_after_operand = false;
                    return;
                }
                _ => {}
            }
        }
        self.at = bytes.len();
    }

    fn regex(&mut self) {
        let bytes = self.text.as_bytes();
        let mut is_in_class = false;
        while let Some(&byte) = bytes.get(self.at) {
            self.at += 1;
            match byte {
                b'\\' if self.at < bytes.len() => self.at += 1,
                b'[' | b']' => is_in_class = byte == b'[',
                b'/' if !is_in_class => return self.at = word_end(self.text, self.at),
                b'\n' => return,
                _ => {}
            }
        }
    }
}

impl<'t> Iterator for Lexer<'t> {
    type Item = Token<'t>;

    fn next(&mut self) -> Option<Token<'t>> {
        let is_property = self.text.as_bytes()[..self.at].ends_with(b".");
        self.start = skip_blank(self.text, self.at);
        self.at = self.start;
        let byte = *self.text.as_bytes().get(self.start)?;
        let was_after_operand = std::mem::replace(&mut self.is_after_operand, true);
        let end = word_end(self.text, self.start);
        if end > self.start {
            self.at = end;
            let word = &self.text[self.start..end];
            self.is_after_operand = is_property || !is_keyword(word);
            return Some(if byte.is_ascii_digit() { Token::Number } else { Token::Word(word) });
        }
        self.at += 1;
        match byte {
            b'"' | b'\'' => return Some(self.quoted(byte)),
            b'`' => self.template(),
            b'}' if self.templates.pop_if(|depth| *depth == self.depth).is_some() => {
                self.depth = self.depth.saturating_sub(1);
                self.template();
            }
            b'/' if !was_after_operand => self.regex(),
            _ => {
                self.is_after_operand = matches!(byte, b')' | b']' | b'}');
                match byte {
                    b'(' | b'[' | b'{' => self.depth += 1,
                    b')' | b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                    b'+' | b'-' if self.text.as_bytes().get(self.at) == Some(&byte) => {
                        self.at += 1;
                        self.is_after_operand = was_after_operand;
                    }
                    _ => {}
                }
                return Some(Token::Mark(byte));
            }
        }
        Some(Token::Other)
    }
}

/// Whether it is a word after which an operand may start.
pub(super) fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "async" | "await" | "case" | "class" | "delete" | "do" | "else" | "extends" | "function"
    ) || matches!(
        word,
        "in" | "instanceof" | "new" | "return" | "throw" | "typeof" | "void" | "yield"
    )
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

/// The end of the name or the number that starts at `at`.
pub(super) fn word_end(text: &str, at: usize) -> usize {
    let is_part = |c: char| {
        c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii() && !is_blank(c)
    };
    text[at..].find(|c| !is_part(c)).map_or(text.len(), |length| at + length)
}

/// The first place from `at` that is not white space or a comment.
#[inline]
pub(super) fn skip_blank(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    loop {
        match bytes.get(at) {
            Some(b' ' | b'\t'..=b'\r') => at += 1,
            Some(b'/' | b'<' | 0x80..) => match blank_length(&text[at..]) {
                0 => return at,
                length => at += length,
            },
            _ => return at,
        }
    }
}

/// The length of the comment or the blank character that starts `text`.
fn blank_length(text: &str) -> usize {
    if let Some(comment) = text.strip_prefix("/*") {
        comment.find("*/").map_or(text.len(), |end| end + 4)
    } else if text.starts_with("//") || text.starts_with("<!--") {
        memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
    } else {
        text.chars().next().filter(|&first| is_blank(first)).map_or(0, char::len_utf8)
    }
}
