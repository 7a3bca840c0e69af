//! A whole text of JSON, inside whatever a site has put around it.

use super::json::{Json, Kind, Node};
use super::lexer::{skip_blank, word_end};
use super::literal::{Malformed, Reader};
use super::scalar::Dialect;
use crate::{Document, unescaped};

/// What servers put first, so that the text cannot be run as a script.
const GUARDS: &[&str] = &[
    ")]}',",
    ")]}'",
    ")]}",
    "])}while(1);</x>",
    "while(1);",
    "while (1);",
    "while(true);",
    "while (true);",
    "for(;;);",
    "for (;;);",
    "{}&&",
    "{} &&",
    "throw 1;",
    "&&&START&&&",
];

impl Json {
    /// Reads a body. Several objects or arrays, as in JSON Lines, become one array.
    ///
    /// # Errors
    /// With the place and the nature of the first mistake.
    pub fn read(text: &str) -> Result<Self, String> {
        let mut json = Self::default();
        let root = read_whole(text, &mut json, 0)?;
        json.add(root);
        Ok(json)
    }
}

pub(super) fn read_whole(text: &str, json: &mut Json, depth: usize) -> Result<Node, String> {
    let values = read_values(text, Dialect::Json, json, depth)?;
    Ok(if let [only] = values[..] { only } else { json.container(Kind::Array, &values) })
}

/// The values that follow one another in the text. There is at least one.
pub(super) fn read_values(
    text: &str,
    dialect: Dialect,
    json: &mut Json,
    depth: usize,
) -> Result<Vec<Node>, String> {
    if text.len() > Document::MAX_LEN {
        return Err("it is over the limit of 512 MiB".into());
    }
    let mut read = |text: &str| {
        values(&mut Reader::new(text, 0, dialect, json).at_depth(depth), dialect)
            .map_err(|error| error.describe(text))
    };
    read(text).or_else(|error| {
        // A text is escaped as a whole only if its first quote is.
        let before_quotes = text.split('"').next().unwrap_or_default();
        let is_escaped = ["&quot;", "&#34;", "&#034;", "&#x22;", "&#39;", "&#x27;"]
            .iter()
            .any(|quote| before_quotes.contains(quote));
        if is_escaped { read(&unescaped(text)) } else { Err(error) }
    })
}

fn values(reader: &mut Reader, dialect: Dialect) -> Result<Vec<Node>, Malformed> {
    let text = reader.text;
    reader.at = after_opening(text);
    let call = after_callback(text, reader.at);
    reader.at = call.unwrap_or(reader.at);
    // In JSON-LD, what follows the last brace and quote can hold no data.
    let data_end = text.rfind(['{', '"']).filter(|_| dialect == Dialect::JsonLd);
    let mut values = Vec::new();
    loop {
        let start = reader.at;
        let Some(value) = reader.literal()?.filter(|value| value.kind != Kind::Unreadable) else {
            reader.at = skip_blank(text, start);
            return reader.fail("a value");
        };
        values.push(value);
        if call.is_some() && !reader.eat(")") {
            return reader.fail("`)`");
        }
        while [";", ",", "]]>", "-->"].iter().any(|mark| reader.eat(mark)) {}
        let is_container = matches!(value.kind, Kind::Array | Kind::Object);
        match reader.peek() {
            None => return Ok(values),
            Some(_) if data_end.is_some_and(|end| reader.at > end) => return Ok(values),
            Some(b'{' | b'[') if is_container && call.is_none() => {}
            Some(_) => return reader.fail("the end"),
        }
    }
}

/// The place after any comments, guard, and marks that once hid a script from old parsers.
fn after_opening(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let uncommented = rest.strip_prefix("//").map_or(rest, str::trim_start);
        let hidden = uncommented.strip_prefix("<!--");
        let is_data = |inner: &&str| inner.trim_start().starts_with(['{', '[', '/']);
        let after = (uncommented.strip_prefix("<![CDATA[").or(hidden.filter(is_data)))
            .or_else(|| GUARDS.iter().find_map(|guard| rest.strip_prefix(guard)))
            .or_else(|| Some(rest.strip_prefix("<!--")?.split_once("-->")?.1))
            .or_else(|| Some(rest.strip_prefix("/*")?.split_once("*/")?.1))
            .or_else(|| Some(rest.strip_prefix("//")?.split_once(['\n', '\r'])?.1));
        match after {
            Some(after) => rest = after,
            None => return text.len() - rest.len(),
        }
    }
}

/// The place after `name(` in JSONP, which may first test that there is such a function.
fn after_callback(text: &str, at: usize) -> Option<usize> {
    const LONGEST: usize = 400;
    if word_end(text, at) == at || text.as_bytes()[at].is_ascii_digit() {
        return None;
    }
    let (name, _) = text[at..text.floor_char_boundary(at + LONGEST)].split_once('(')?;
    let is_call = !name.contains(['{', '<', '\n', ':'])
        && !name.rsplit("&&").next()?.trim().contains([' ', '='])
        && !["JSON.parse", "Object.freeze"].contains(&name);
    let argument = at + name.len() + 1;
    // An error page may say "Error(404)".
    (is_call && text[skip_blank(text, argument)..].starts_with(['{', '[', '"', '\'']))
        .then_some(argument)
}
