//! A value as strict JSON, which is how it reaches serde.

use std::fmt::Write;

use super::datum::Datum;
use super::json::{Kind, Value};

/// Starts the string that stands for an unreadable part. It is half of a surrogate pair, which
/// serde_json passes over in a field that it ignores and refuses anywhere else.
const UNREADABLE: &str = "\"\\udead";

/// How to write an integer that needs more than 64 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Integers {
    AsNumbers,
    /// For a reader that would round it to a float.
    LongAsStrings,
}

impl Datum<'_> {
    /// It is on one line, so the column of an error in it is an offset.
    pub fn to_json(&self, integers: Integers) -> String {
        let mut writer = Writer { datum: *self, integers, may_expand: true, out: String::new() };
        writer.write(self.value);
        writer.out
    }
}

struct Writer<'a> {
    datum: Datum<'a>,
    integers: Integers,
    /// A reference is replaced by its node, but not those in that node, which may lead back.
    may_expand: bool,
    out: String,
}

impl<'a> Writer<'a> {
    /// The readers limit nesting, and so this recursion.
    fn write(&mut self, value: Value<'a>) {
        let text = value.text();
        let out = &mut self.out;
        match value.kind() {
            Kind::Null => out.push_str("null"),
            Kind::Number if text == "-0" => out.push('0'),
            Kind::Number if self.integers == Integers::LongAsStrings && is_long_integer(text) => {
                write_string("\"", text, out)
            }
            Kind::Boolean | Kind::Number => out.push_str(text),
            Kind::String => write_string("\"", text, out),
            Kind::Element => write_string("\"", &self.datum.with(value).text(), out),
            Kind::Unreadable => write_string(UNREADABLE, &text.replace(['"', '\\'], "'"), out),
            Kind::Array | Kind::Object => self.write_container(value),
        }
    }

    fn write_container(&mut self, value: Value<'a>) {
        // Any number of references may lead to one large node.
        const LONGEST_EXPANDED: usize = 1 << 20;
        if let Some(spread) = value.spread() {
            return self.write(spread);
        }
        let graph = self.datum.graph;
        if let Some(graph) = graph.filter(|_| self.may_expand && self.out.len() < LONGEST_EXPANDED)
            && let Some(node) = graph.referent(value)
        {
            self.may_expand = false;
            self.write(node);
            self.may_expand = true;
            return;
        }
        let is_object = value.kind() == Kind::Object;
        let twins = if self.out.is_empty() && is_object { self.datum.twins } else { &[] };
        let mut added = foldhash::HashSet::default();
        let twins = graph.iter().flat_map(|graph| twins.iter().map(|&twin| graph.value(twin)));
        let others = twins.flat_map(Value::children);
        let others =
            others.filter(|other| value.get(other.key()).is_none() && added.insert(other.key()));
        self.out.push(if is_object { '{' } else { '[' });
        for (index, child) in value.children().chain(others).enumerate() {
            if index > 0 {
                self.out.push(',');
            }
            if is_object {
                write_string("\"", child.key(), &mut self.out);
                self.out.push(':');
            }
            self.write(child);
        }
        self.out.push(if is_object { '}' } else { ']' });
    }
}

/// What [`Datum::to_json`] wrote, with the reason as a string in place of each unreadable part.
pub fn with_reasons(json: &str) -> String {
    json.replace(UNREADABLE, "\"")
}

/// Why a part is unreadable, if serde_json stopped at one in what [`Datum::to_json`] wrote.
pub fn unreadable_before(json: &str, column: usize) -> Option<&str> {
    let near = json.floor_char_boundary(column.saturating_sub(UNREADABLE.len() + 1));
    let start = json[near..].find(UNREADABLE).filter(|&offset| near + offset < column)?;
    json[near + start + UNREADABLE.len()..].split('"').next()
}

fn is_long_integer(number: &str) -> bool {
    number.len() > 18
        && !number.contains(['.', 'e', 'E'])
        && number.parse::<u64>().is_err()
        && number.parse::<i64>().is_err()
}

fn write_string(opening: &str, mut text: &str, out: &mut String) {
    out.push_str(opening);
    while let Some(at) = text.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ')) {
        out.push_str(&text[..at]);
        let _ = match text.as_bytes()[at] {
            b'\n' => write!(out, "\\n"),
            control @ ..b' ' => write!(out, "\\u{control:04x}"),
            mark => write!(out, "\\{}", char::from(mark)),
        };
        text = &text[at + 1..];
    }
    out.push_str(text);
    out.push('"');
}
