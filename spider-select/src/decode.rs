//! Finds a body's encoding as a browser does: BOM, header, declaration, then a guess.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, X_USER_DEFINED};

use crate::Format;
use crate::html::elements::raw_text_kind;
use crate::html::scanner::{Scanner, Token};

/// The detector is slow, and has long made up its mind after this many bytes.
const DETECTOR_SAMPLE: usize = 256 << 10;

/// A browser's first look covers this many bytes, and takes a `meta` even from inside a script.
const PRESCAN: usize = 1024;

/// The encoding of `body`, and the length of its byte order mark.
pub(crate) fn encoding_of(
    body: &[u8],
    content_type: Option<&str>,
    declared: Option<Format>,
) -> (&'static Encoding, usize) {
    if let Some(found) = Encoding::for_bom(body) {
        return found;
    }
    let in_header = content_type.and_then(|header| labelled(header.as_bytes(), b"charset"));
    let encoding = in_header.or_else(|| match Format::of(declared, body) {
        Format::Html => in_meta(body, true)
            .or_else(|| in_meta(&body[..body.len().min(PRESCAN)], false))
            .or_else(|| declared_xml_encoding(body)),
        Format::Xml => declared_xml_encoding(body).or_else(|| is_utf8(body).then_some(UTF_8)),
        Format::Json => Some(UTF_8),
        Format::Other => None,
    });
    (encoding.unwrap_or_else(|| guess(body)), 0)
}

/// The first `meta` that names a known encoding, however late it comes.
fn in_meta(body: &[u8], skip_raw_text: bool) -> Option<&'static Encoding> {
    let mut scanner = Scanner::new(body);
    let mut attributes = Vec::new();
    loop {
        attributes.clear();
        let token = scanner.next_with_attributes(|attribute| attributes.push(attribute))?;
        let Token::StartTag { name, .. } = token else { continue };
        let name = &body[name];
        if let Some(kind) = raw_text_kind(name).filter(|_| skip_raw_text) {
            scanner.raw_text(kind, name);
        } else if name.eq_ignore_ascii_case(b"meta") {
            let value = |wanted: &[u8]| {
                let mut attributes = attributes.iter();
                let found = attributes.find(|a| body[a.name.clone()].eq_ignore_ascii_case(wanted));
                found.map(|attribute| &body[attribute.value.clone()])
            };
            let declared = value(b"charset").and_then(Encoding::for_label).or_else(|| {
                value(b"http-equiv").filter(|name| name.eq_ignore_ascii_case(b"content-type"))?;
                labelled(value(b"content")?, b"charset")
            });
            if declared.is_some() {
                return declared.map(readable_as_ascii);
            }
        }
    }
}

/// The encoding that the XML declaration at the start of `body` names.
pub fn declared_xml_encoding(body: &[u8]) -> Option<&'static Encoding> {
    match body {
        [b'<', 0, b'?', 0, ..] => Some(UTF_16LE),
        [0, b'<', 0, b'?', ..] => Some(UTF_16BE),
        _ => {
            let rest = body.trim_ascii_start().strip_prefix(b"<?xml")?;
            labelled(&rest[..memchr::memchr(b'>', rest)?], b"encoding").map(readable_as_ascii)
        }
    }
}

/// A declaration that could be read as ASCII cannot be right about UTF-16.
fn readable_as_ascii(declared: &'static Encoding) -> &'static Encoding {
    match declared {
        _ if declared == UTF_16LE || declared == UTF_16BE => UTF_8,
        _ if declared == X_USER_DEFINED => WINDOWS_1252,
        _ => declared,
    }
}

/// The encoding after `key=` in `text`, read as HTML reads a `meta` element's `content`.
fn labelled(mut text: &[u8], key: &[u8]) -> Option<&'static Encoding> {
    let value = loop {
        let at = text.windows(key.len()).position(|window| window.eq_ignore_ascii_case(key))?;
        text = text[at + key.len()..].trim_ascii_start();
        if let Some(value) = text.strip_prefix(b"=") {
            break value.trim_ascii_start();
        }
    };
    let label = match value {
        [quote @ (b'"' | b'\''), rest @ ..] => &rest[..memchr::memchr(*quote, rest)?],
        _ => {
            value.split(|&byte| byte.is_ascii_whitespace() || matches!(byte, b';' | b',')).next()?
        }
    };
    Encoding::for_label(label)
}

fn guess(body: &[u8]) -> &'static Encoding {
    let ascii = Encoding::ascii_valid_up_to(body);
    if ascii == body.len() {
        return WINDOWS_1252;
    }
    if is_utf8(body) {
        return UTF_8;
    }
    let sample = &body[..body.len().min(ascii + DETECTOR_SAMPLE)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() == body.len());
    detector.guess(None, Utf8Detection::Allow)
}

/// Whether `body` is UTF-8, but for a few bad bytes such as those of an excerpt that was cut short.
///
/// Text in other encodings forms valid sequences by chance, but seldom more of them than faults.
/// So good characters must outnumber the faults four to one, unless the fault is one cut character.
fn is_utf8(body: &[u8]) -> bool {
    if Encoding::utf8_valid_up_to(body) == body.len() {
        return true;
    }
    let mut good = 0;
    let mut cut = 0;
    let mut stray = 0;
    let mut chunks = body.utf8_chunks().peekable();
    while let Some(chunk) = chunks.next() {
        good += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        let next = chunks.peek().map(|next| next.valid().bytes().next());
        match (chunk.invalid(), next) {
            ([], _) | ([0xc2..=0xf4, ..], None) => {}
            ([0xc2..=0xf4, ..], Some(Some(0..0x80))) => cut += 1,
            _ => stray += 1,
        }
    }
    good > 0 && (good >= 4 * (cut + stray) || (cut, stray) == (1, 0))
}
