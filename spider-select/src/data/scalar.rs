//! Strings and numbers, in all the ways that JavaScript and careless JSON write them.

use std::fmt::Write;

use super::json::Kind;
use super::lexer::word_end;

/// Whose reading a text gets, where readings differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// A browser's: `"\d"` is `d`, and `010` is 8.
    Script,
    /// Its writer's: `"\d"` and `010` are kept as they are.
    Json,
    /// As JSON, but a line break in a string is a template's layout, and so a space.
    JsonLd,
}

/// Appends the string whose quote is at `at`, and gives its end. It is `None` for a string without
/// an end, and for a template that holds code.
pub(super) fn string(text: &str, at: usize, dialect: Dialect, out: &mut String) -> Option<usize> {
    let quote = text.as_bytes()[at];
    let mut rest = &text[at + 1..];
    loop {
        let special = if quote == b'`' { b'$' } else { quote };
        let (plain, next) = rest.split_at(memchr::memchr3(quote, b'\\', special, rest.as_bytes())?);
        if dialect == Dialect::JsonLd && plain.bytes().any(|byte| byte < b' ') {
            out.push_str(&plain.replace(['\n', '\r', '\t'], " "));
        } else {
            out.push_str(plain);
        }
        rest = &next[1..];
        match next.as_bytes()[0] {
            b'\\' => rest = escape(rest, dialect, out)?,
            b'$' if rest.starts_with('{') => return None,
            b'$' => out.push('$'),
            _ => return Some(text.len() - rest.len()),
        }
    }
}

/// Appends what the escape at the start of `text` stands for, and gives the text after it.
fn escape<'t>(text: &'t str, dialect: Dialect, out: &mut String) -> Option<&'t str> {
    let first = text.chars().next()?;
    let rest = &text[first.len_utf8()..];
    let is_script = dialect == Dialect::Script;
    let decoded = match first {
        'n' => Some(('\n', rest)),
        'r' => Some(('\r', rest)),
        't' => Some(('\t', rest)),
        'b' => Some(('\u{8}', rest)),
        'f' => Some(('\u{c}', rest)),
        'v' if is_script => Some(('\u{b}', rest)),
        'u' => unicode(rest),
        'x' => hex(rest, 2).map(|(code, rest)| (char::from(code as u8), rest)),
        '0'..='7' if is_script => {
            let longest = if first < '4' { 3 } else { 2 };
            let length =
                text.bytes().take(longest).take_while(|b| matches!(b, b'0'..=b'7')).count();
            u8::from_str_radix(&text[..length], 8).ok().map(|code| (code.into(), &text[length..]))
        }
        '\r' => return Some(rest.strip_prefix('\n').unwrap_or(rest)),
        '\n' | '\u{2028}' | '\u{2029}' => return Some(rest),
        _ => None,
    };
    if decoded.is_none() && !is_script && first.is_alphanumeric() {
        out.push('\\');
    }
    let (character, rest) = decoded.unwrap_or((first, rest));
    out.push(character);
    Some(rest)
}

/// What follows `\u`. Half of a surrogate pair becomes U+FFFD, as it does when a browser shows it.
fn unicode(text: &str) -> Option<(char, &str)> {
    let (code, rest) = match text.strip_prefix('{') {
        Some(braced) => {
            let length = braced.bytes().take(8).take_while(u8::is_ascii_hexdigit).count();
            let (code, rest) = hex(braced, length)?;
            (code, rest.strip_prefix('}')?)
        }
        None => hex(text, 4)?,
    };
    let (code, rest) = match (code, rest.strip_prefix("\\u").and_then(|low| hex(low, 4))) {
        (0xd800..0xdc00, Some((low @ 0xdc00..0xe000, rest))) => {
            (0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00), rest)
        }
        _ => (code, rest),
    };
    Some((char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER), rest))
}

fn hex(text: &str, length: usize) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at_checked(length)?;
    let code = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    Some((code, rest))
}

/// Appends the unsigned number at `at` as JSON writes it, and gives its end and its kind. In JSON,
/// digits after a zero are a string, since they are most often a postcode or a product's number.
pub(super) fn number(
    text: &str,
    at: usize,
    dialect: Dialect,
    out: &mut String,
) -> Option<(usize, Kind)> {
    let bytes = text.as_bytes();
    let digits_end = |from: usize| {
        from + bytes[from..].iter().take_while(|&&b| b.is_ascii_digit() || b == b'_').count()
    };
    let whole = &text[at..digits_end(at)];
    let mut end = at + whole.len();
    let is_padded = whole.len() > 1 && whole.starts_with('0') && bytes.get(end) != Some(&b'.');
    let radix = match bytes.get(end).map(u8::to_ascii_lowercase) {
        Some(b'x') if whole == "0" => Some((16, end + 1)),
        Some(b'o') if whole == "0" => Some((8, end + 1)),
        Some(b'b') if whole == "0" => Some((2, end + 1)),
        _ if is_padded && dialect != Dialect::Script => {
            out.push_str(whole);
            return (word_end(text, end) == end).then_some((end, Kind::String));
        }
        _ => (is_padded && !whole.contains(['8', '9'])).then_some((8, at)),
    };
    if let Some((radix, start)) = radix {
        let end = word_end(text, start);
        let digits = text[start..end].trim_end_matches('n').replace('_', "");
        write!(out, "{}", u128::from_str_radix(&digits, radix).ok()?).ok()?;
        return Some((end, Kind::Number));
    }

    let mut fraction = "";
    if bytes.get(end) == Some(&b'.') {
        fraction = &text[end + 1..digits_end(end + 1)];
        end += 1 + fraction.len();
    }
    let has_digit = |digits: &str| digits.starts_with(|c: char| c.is_ascii_digit());
    if !has_digit(whole) && !has_digit(fraction) {
        return None;
    }
    let whole = whole.trim_start_matches(['0', '_']);
    out.extend(if whole.is_empty() { "0" } else { whole }.split('_'));
    if has_digit(fraction) {
        out.push('.');
        out.extend(fraction.split('_'));
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let digits = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        if !has_digit(&text[digits..]) {
            return None;
        }
        out.extend(text[end..digits_end(digits)].split('_'));
        end = digits_end(digits);
    }
    end += usize::from(bytes.get(end) == Some(&b'n'));
    (word_end(text, end) == end).then_some((end, Kind::Number))
}

/// What `decodeURIComponent` gives.
pub(super) fn percent_decoded(text: &str) -> Option<String> {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let (byte, rest) = hex(piece, 2)?;
        bytes.push(byte as u8);
        bytes.extend_from_slice(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}
