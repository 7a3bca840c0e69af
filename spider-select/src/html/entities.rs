//! Character references, such as `&amp;` and `&#8364;`.

use html5ever::data::{C1_REPLACEMENTS, NAMED_ENTITIES};

/// `text` with its character references resolved. It may not be HTML, so each needs its `;`.
///
/// ```
/// # use typed_spider_select::unescaped;
/// assert_eq!(unescaped("Fish &amp; chips, &#163;4: /?a=1&copy=2"), "Fish & chips, £4: /?a=1&copy=2");
/// ```
pub fn unescaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for piece in text.split_inclusive(';') {
        let (plain, reference) = piece.split_at(piece.rfind('&').unwrap_or(0));
        out.push_str(plain);
        let name = reference.strip_prefix('&').and_then(|rest| rest.strip_suffix(';'));
        match name.is_some_and(|name| {
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'#')
        }) {
            true => unescape(reference, true, &mut out),
            false => out.push_str(reference),
        }
    }
    out
}

/// Appends `text` to `out` with its character references resolved.
///
/// In an attribute, a name without its semicolon stays as it is if `=`, a letter or a digit
/// follows, so that `?a=1&copy=2` survives.
pub(crate) fn unescape(mut text: &str, in_attribute: bool, out: &mut String) {
    while let Some(at) = memchr::memchr(b'&', text.as_bytes()) {
        out.push_str(&text[..at]);
        text = &text[at + 1..];
        let rest = match text.strip_prefix('#') {
            Some(number) => numeric(number, out),
            None => named(text, in_attribute, out),
        };
        match rest {
            Some(rest) => text = rest,
            None => out.push('&'),
        }
    }
    out.push_str(text);
}

/// Appends the character that `text` starts by numbering, and returns the remainder.
fn numeric<'a>(text: &'a str, out: &mut String) -> Option<&'a str> {
    let (text, radix) = text.strip_prefix(['x', 'X']).map_or((text, 10), |hex| (hex, 16));
    let (digits, rest) = text.split_at(text.chars().take_while(|c| c.is_digit(radix)).count());
    if digits.is_empty() {
        return None;
    }
    let character = match u32::from_str_radix(digits, radix) {
        Ok(code @ 0x80..=0x9f) => C1_REPLACEMENTS[code as usize - 0x80].or(char::from_u32(code)),
        Ok(code @ 1..) => char::from_u32(code),
        _ => None,
    };
    out.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
    Some(rest.strip_prefix(';').unwrap_or(rest))
}

/// Appends the characters of the longest name that starts `text`, and returns the remainder.
fn named<'a>(text: &'a str, in_attribute: bool, out: &mut String) -> Option<&'a str> {
    // Only the oldest names, none longer than this, count without a semicolon.
    const LONGEST_BARE_NAME: usize = 6;
    // The table also lists every prefix of a name, with a first code of zero.
    let look_up = |length| {
        let &(first, second) = NAMED_ENTITIES.get(text.get(..length)?)?;
        (first != 0).then(|| ([first, second], &text[length..]))
    };
    let word = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let next = text.as_bytes().get(word);
    let whole = if next == Some(&b';') { look_up(word + 1) } else { None };
    let (codes, rest) = whole.or_else(|| match in_attribute {
        true if next == Some(&b'=') => None,
        true => look_up(word),
        false => (2..=word.min(LONGEST_BARE_NAME)).rev().find_map(look_up),
    })?;
    out.extend(codes.into_iter().filter(|&code| code != 0).filter_map(char::from_u32));
    Some(rest)
}
