//! Text, code and URLs, written so that a Markdown parser reads them back as they are.

/// Appends `text`, with a backslash before each character that could be read as markup there.
pub(super) fn text(text: &str, out: &mut String) {
    const MOST_DIGITS_OF_AN_ITEM: usize = 9;
    for (at, character) in text.char_indices() {
        let rest = &text[at + character.len_utf8()..];
        let is_markup = match character {
            '\\' | '*' | '[' | ']' | '<' | '`' | '~' | '|' => true,
            '_' => !(text[..at].ends_with(is_plain) && rest.starts_with(is_plain)),
            '&' => may_end_reference(rest),
            '#' => out.is_empty() || out.ends_with([' ', '\n']),
            '>' | '-' | '+' | '=' | ':' => out.is_empty() || out.ends_with('\n'),
            '.' | ')' => {
                let digits = out.bytes().rev().take(MOST_DIGITS_OF_AN_ITEM);
                let before = &out[..out.len() - digits.take_while(u8::is_ascii_digit).count()];
                before.len() < out.len()
                    && (before.is_empty() || before.ends_with('\n'))
                    && (rest.is_empty() || rest.starts_with(' '))
            }
            _ => false,
        };
        if is_markup {
            out.push('\\');
        }
        out.push(character);
    }
}

fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric()
}

/// Whether an `&` before `rest` may start a character reference, given that more text may follow.
fn may_end_reference(rest: &str) -> bool {
    let after = rest.trim_start_matches(|character| is_plain(character) || character == '#');
    after.starts_with(';') || after.is_empty()
}

/// Appends the `(destination)` of a link.
pub(super) fn destination(url: &str, out: &mut String) {
    let has_semicolon = url.contains(';');
    out.push('(');
    for (at, character) in url.char_indices() {
        match character {
            ' ' => out.push_str("%20"),
            '\\' => out.push_str("%5C"),
            '|' => out.push_str("%7C"),
            '`' => out.push_str("%60"),
            '(' | ')' | '<' | '>' => out.extend(['\\', character]),
            '&' if has_semicolon && may_end_reference(&url[at + 1..]) => out.push_str("\\&"),
            _ => out.push(character),
        }
    }
    out.push(')');
}

/// Appends a code span.
pub(super) fn code(code: &str, out: &mut String) {
    let ticks = backticks(code, 1);
    let padding = if code.starts_with('`') || code.ends_with('`') { " " } else { "" };
    out.extend([&ticks, padding, code, padding, &ticks]);
}

/// A run of backticks that is longer than any in `code`.
pub(super) fn backticks(code: &str, fewest: usize) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max();
    "`".repeat(fewest.max(longest.unwrap_or(0) + 1))
}
