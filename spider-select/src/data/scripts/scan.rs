//! Finds the assignments, properties and calls in one script.

use super::{ANY_KEY, GLOBALS, Given, Literals, Target, pointer_to};
use crate::data::json::{Kind, Node};
use crate::data::lexer::{Lexer, Token, skip_blank, word_end};
use crate::data::literal::{Malformed, Reader, excerpt};
use crate::data::scalar::Dialect;

const MOST_KEYS: usize = 16;

/// The calls that change their first argument.
const MERGES: [&str; 3] = ["Object.assign(", "$.extend(", "jQuery.extend("];

impl Literals {
    pub(super) fn scan(&mut self, text: &str, script: u32, target: Option<Target>) {
        let mut scan = Scan {
            literals: self,
            text,
            script,
            lexer: Lexer::new(text, 0),
            waiting: Vec::new(),
            rereads_left: 4 * text.len(),
        };
        let mut previous = Token::Other;
        while let Some(token) = scan.lexer.next() {
            let is_member = previous == Token::Mark(b'.');
            let may_lead =
                |word| target.is_none_or(|t| t.root() == word) || GLOBALS.contains(&word);
            match (token, target) {
                (Token::Word(key) | Token::Quoted(key), Some(Target::Property(name)))
                    if key == name && matches!(previous, Token::Mark(b'{' | b',')) =>
                {
                    scan.property(name)
                }
                (Token::Word(word), Some(Target::Call(name)))
                    if may_lead(word) && previous != Token::Word("function") =>
                {
                    scan.call(name)
                }
                (Token::Word(word), None | Some(Target::Variable(_)))
                    if may_lead(word) && !is_member =>
                {
                    scan.variable(target.map(Target::root))
                }
                _ => {}
            }
            previous = token;
        }
    }
}

/// The reading of one script.
struct Scan<'t, 'l> {
    literals: &'l mut Literals,
    text: &'t str,
    script: u32,
    lexer: Lexer<'t>,
    /// The paths that the next value is given to, each with whether it is global.
    waiting: Vec<(String, bool)>,
    /// The functions in a literal may assign too, so it is read again as code. This bounds that.
    rereads_left: usize,
}

impl<'t> Scan<'t, '_> {
    fn variable(&mut self, root: Option<&str>) {
        let Path { mut keys, names_window, end } = Path::at(self.text, self.lexer.start);
        if keys.first().is_none_or(|first| root.is_some_and(|root| root != *first)) {
            return;
        }
        let is_global = names_window || self.lexer.depth == 0;
        let rest = &self.text[end..];
        if let Some(at) = after_assignment(self.text, end) {
            self.waiting.push((pointer_to(keys.iter().copied()), is_global));
            return self.assign(&keys, at, root);
        }
        // What is merged into a variable is another value of it.
        let before = self.text[..self.lexer.start].trim_end();
        if rest.starts_with(',') && MERGES.iter().any(|call| before.ends_with(call)) {
            self.waiting.push((pointer_to(keys), names_window || self.lexer.depth <= 1));
            return self.read(end + 1, statement_value);
        }
        let code = || excerpt(&self.text[self.lexer.start..]);
        let reason = if rest.starts_with('(') && keys.len() > 1 && keys.last() == Some(&"push") {
            let call = keys.join(".");
            keys.pop();
            keys.push(ANY_KEY);
            format!("is filled by `{call}`; read its arguments with `js(\"{call}()\")`")
        } else if ["+=", "-=", "*=", "/=", "++", "--"].iter().any(|mark| rest.starts_with(mark)) {
            format!("is changed by code, which is not run: {}", code())
        } else {
            return;
        };
        self.waiting.push((pointer_to(keys), is_global));
        let node = self.literals.json.scalar(Kind::Unreadable, &reason);
        self.give(node);
    }

    /// Reads the value at `at`, past the other variables of `a = b = 1` and the `a ||` of `a = a || []`.
    fn assign(&mut self, own: &[&str], mut at: usize, root: Option<&str>) {
        loop {
            let mut path = Path::at(self.text, at);
            if let ["var" | "let" | "const"] = path.keys[..] {
                path = Path::at(self.text, path.end);
            }
            let rest = &self.text[path.end..];
            if path.keys == own && (rest.starts_with("||") || rest.starts_with("??")) {
                at = path.end + 2;
            } else if let Some(first) = path.keys.first()
                && let Some(next) = after_assignment(self.text, path.end)
            {
                if root.is_none_or(|root| root == *first) {
                    let is_global = path.names_window || self.lexer.depth == 0;
                    self.waiting.push((pointer_to(path.keys), is_global));
                }
                at = next;
            } else {
                break;
            }
        }
        self.read(at, statement_value);
    }

    fn property(&mut self, name: &str) {
        let at = skip_blank(self.text, self.lexer.at);
        if self.text[at..].starts_with(':') {
            self.waiting.push((pointer_to([name]), false));
            self.read(at + 1, statement_value);
        }
    }

    fn call(&mut self, name: &str) {
        let path = Path::at(self.text, self.lexer.start);
        if self.text[path.end..].starts_with('(') && name.split('.').eq(path.keys) {
            self.waiting.push((pointer_to([name]), self.lexer.depth == 0));
            self.lexer.depth += 1;
            self.read(path.end + 1, argument);
        }
    }

    fn read(&mut self, at: usize, read: fn(&mut Reader) -> Result<Node, Malformed>) {
        let mut reader = Reader::new(self.text, at, Dialect::Script, &mut self.literals.json);
        let node = read(&mut reader);
        let Reader { at: end, has_code, .. } = reader;
        let is_reread = (has_code || node.is_err()) && end - at < self.rereads_left;
        if is_reread {
            self.rereads_left -= end - at;
        }
        self.lexer.at = if is_reread { at } else { end };
        self.lexer.is_after_operand = self.lexer.at > at;
        let node = node.unwrap_or_else(|Malformed { at: place, expected }| {
            let error = Malformed { at: place - at, expected }.describe(&self.text[at..]);
            self.literals.json.scalar(Kind::Unreadable, &format!("is malformed: {error}"))
        });
        self.give(node);
    }

    fn give(&mut self, node: Node) {
        let value = self.literals.json.add(node);
        let script = self.script;
        let given = |(path, is_global)| Given { path, value, script, is_global, is_script: false };
        self.literals.given.extend(self.waiting.drain(..).map(given));
    }
}

/// A literal that is all of its expression. Code is not passed over, since its end is not needed.
fn statement_value(reader: &mut Reader) -> Result<Node, Malformed> {
    reader.peek();
    let start = reader.at;
    let literal = reader.literal()?;
    let end = reader.at;
    let continues = reader.continues();
    let next = &reader.text[reader.at..];
    // A script that leaves out semicolons starts no statement with an operator but these.
    let is_new_statement = reader.text[end..reader.at].contains('\n')
        && ["(", "!", "++", "--"].iter().any(|mark| next.starts_with(mark));
    let is_end = next.starts_with("-->") || next.starts_with("</");
    Ok(match literal {
        Some(node) if !continues || is_new_statement || is_end => node,
        _ => {
            reader.has_code = true;
            let code = excerpt(&reader.text[start..]);
            reader.json.scalar(Kind::Unreadable, &format!("is code, which is not run: {code}"))
        }
    })
}

/// The first argument that is an object or an array, or else the first.
fn argument(reader: &mut Reader) -> Result<Node, Malformed> {
    let mut first = None;
    while reader.peek() != Some(b')') {
        let node = reader.value()?;
        if matches!(node.kind, Kind::Array | Kind::Object) {
            return Ok(node);
        }
        first.get_or_insert(node);
        if !reader.eat(",") {
            break;
        }
    }
    Ok(first.unwrap_or(Node::null()))
}

/// The place after the `=` that is at `at`.
fn after_assignment(text: &str, at: usize) -> Option<usize> {
    let value = ["=", "||=", "??="].iter().find_map(|mark| text[at..].strip_prefix(mark))?;
    (!value.starts_with(['=', '>'])).then_some(text.len() - value.len())
}

/// A name and its members, as in `window.app["state"]`.
struct Path<'t> {
    /// Without `window`.
    keys: Vec<&'t str>,
    names_window: bool,
    /// Where the next token starts.
    end: usize,
}

impl<'t> Path<'t> {
    fn at(text: &'t str, at: usize) -> Self {
        let word = |at: usize| {
            let start = skip_blank(text, at);
            let end = word_end(text, start);
            (end > start).then(|| (&text[start..end], end))
        };
        let bracketed = |at: usize| {
            let mut lexer = Lexer::new(text, at);
            let key = match text.as_bytes().get(skip_blank(text, at))? {
                b'/' | b'`' => return None,
                _ => match lexer.next()? {
                    Token::Quoted(key) => key,
                    Token::Word(_) | Token::Number => ANY_KEY,
                    _ => return None,
                },
            };
            let end = skip_blank(text, lexer.at);
            text[end..].starts_with(']').then_some((key, end + 1))
        };
        let mut path = Self { keys: Vec::new(), names_window: false, end: at };
        let mut next = word(at).filter(|(word, _)| !word.as_bytes()[0].is_ascii_digit());
        while let Some((key, end)) = next.filter(|_| path.keys.len() < MOST_KEYS) {
            if path.keys.is_empty() && !path.names_window && GLOBALS.contains(&key) {
                path.names_window = true;
            } else {
                path.keys.push(key);
            }
            path.end = skip_blank(text, end);
            next = match text.as_bytes().get(path.end) {
                Some(b'.') => word(path.end + 1),
                Some(b'[') => bracketed(path.end + 1),
                _ => None,
            };
        }
        path
    }
}
