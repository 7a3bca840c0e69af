//! Splits XML into tokens, for trees and for sitemaps, which are read a part at a time.
//!
//! Strict readers take a bare `<` for the start of a tag, which then swallows the markup after it.
//! Here it is text.

use std::borrow::Cow;

use quick_xml::events::attributes::Attributes;

use crate::html::entities::unescape;

/// A piece of XML.
pub enum Token<'a> {
    /// A start tag.
    Start(Tag<'a>),
    /// The name in an end tag.
    End(&'a str),
    /// Text as written. [`unescaped`] replaces its references.
    Text(&'a str),
    /// The content of a CDATA section.
    Cdata(&'a str),
    /// The content of a comment.
    Comment(&'a str),
    /// The target and the content of a processing instruction.
    Instruction(&'a str, &'a str),
    /// A doctype, or a declaration within one.
    Declaration,
}

/// A start tag.
pub struct Tag<'a> {
    /// As written, with any prefix.
    pub name: &'a str,
    /// Whether it ends in `/>`.
    pub closes_itself: bool,
    attributes: &'a str,
}

impl<'a> Token<'a> {
    /// The first token of `text` and its length, unless the text is empty or ends within markup.
    pub fn first(text: &'a str) -> Option<(Self, usize)> {
        let between = |open: &str, close: &str| {
            let (inside, _) = text[open.len()..].split_once(close)?;
            Some((inside, open.len() + inside.len() + close.len()))
        };
        let names_at = |at: usize| text[at..].starts_with(starts_name);
        match text.as_bytes() {
            [] | [b'<'] | [b'<', b'/' | b'?' | b'!'] => None,
            [b'<', b'!', b'-', b'-', ..] => {
                between("<!--", "-->").map(|(inside, length)| (Self::Comment(inside), length))
            }
            _ if text.starts_with("<![CDATA[") => {
                between("<![CDATA[", "]]>").map(|(inside, length)| (Self::Cdata(inside), length))
            }
            [b'<', b'!', ..] if names_at(2) => Some((Self::Declaration, declaration_length(text)?)),
            [b'<', b'?', ..] if names_at(2) => {
                let (inside, length) = between("<?", "?>")?;
                let (target, content) = split_name(inside);
                Some((Self::Instruction(target, content), length))
            }
            [b'<', b'/', ..] if names_at(2) => Self::tag(text),
            [b'<', ..] if names_at(1) => Self::tag(text),
            [_, rest @ ..] => {
                let length = memchr::memchr(b'<', rest).map_or(text.len(), |at| at + 1);
                Some((Self::Text(&text[..length]), length))
            }
        }
    }

    /// A tag, or text if another `<` comes before its `>`.
    fn tag(text: &'a str) -> Option<(Self, usize)> {
        let end = tag_end(text)?;
        if text.as_bytes()[end] == b'<' {
            return Some((Self::Text(&text[..end]), end));
        }
        let inside = &text[1..end];
        if let Some(name) = inside.strip_prefix('/') {
            return Some((Self::End(split_name(name).0), end + 1));
        }
        let closed = inside.strip_suffix('/');
        let (name, attributes) = split_name(closed.unwrap_or(inside));
        Some((Self::Start(Tag { name, closes_itself: closed.is_some(), attributes }), end + 1))
    }
}

impl<'a> Tag<'a> {
    /// Each name and value. Values may lack their quotes, as in HTML.
    pub fn attributes(&self) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> + use<'a> {
        let mut attributes = Attributes::html(self.attributes, 0);
        attributes.with_checks(false);
        attributes.flatten().map(|attribute| {
            let mut value = attribute.value;
            if value.contains(['&', '\t', '\n']) {
                value = unescaped(&value.replace(['\t', '\n'], " ")).into_owned().into();
            }
            (attribute.key.0, value)
        })
    }

    /// The value of the attribute with this name.
    pub fn attribute(&self, wanted: &str) -> Option<Cow<'a, str>> {
        self.attributes().find(|(name, _)| *name == wanted).map(|(_, value)| value)
    }
}

/// `text` with its references replaced. A bare `&` stays. HTML's names count, since feeds use them
/// without declaring them.
pub fn unescaped(text: &str) -> Cow<'_, str> {
    let Some((before, mut rest)) = text.find('&').map(|at| text.split_at(at)) else {
        return text.into();
    };
    let mut plain = String::from(before);
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest[1..].find('&').map_or(rest.len(), |at| at + 1));
        let name = piece[1..].bytes().take_while(|&b| b.is_ascii_alphanumeric() || b == b'#');
        if piece[1 + name.count()..].starts_with(';') {
            unescape(piece, true, &mut plain);
        } else {
            plain.push_str(piece);
        }
        rest = after;
    }
    plain.into()
}

fn starts_name(character: char) -> bool {
    character.is_alphabetic() || matches!(character, '_' | ':')
}

fn split_name(text: &str) -> (&str, &str) {
    let (name, rest) = text.split_once(|c: char| c.is_ascii_whitespace()).unwrap_or((text, ""));
    (name, rest.trim_ascii_start())
}

/// The place of the next `<` or `>` that is not in a quoted value.
fn tag_end(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 1;
    loop {
        at += memchr::memchr3(b'<', b'>', b'=', &bytes[at..])?;
        if bytes[at] != b'=' {
            return Some(at);
        }
        at += 1;
        if let [quote @ (b'"' | b'\''), value @ ..] = bytes[at..].trim_ascii_start() {
            let after = &value[memchr::memchr(*quote, value)? + 1..];
            // A quote that runs into a word is the start of a later value, so this one has no end.
            if !after.first()?.is_ascii_alphanumeric() {
                at = bytes.len() - after.len();
            }
        }
    }
}

/// A doctype's token ends where its own declarations start, and each of those is a token.
fn declaration_length(text: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text[at..].find(['>', '[', '"', '\''])? + 1;
        if let quote @ (b'"' | b'\'') = text.as_bytes()[at - 1] {
            at += text[at..].find(char::from(quote))? + 1;
        } else {
            return Some(at);
        }
    }
}
