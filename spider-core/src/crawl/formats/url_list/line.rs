//! What one line says of itself: whether it is a URL, a title, or a row of cells.

use url::Url;

use crate::extract::{parse_web_url, quoted, redacted};

pub(super) const DELIMITERS: [char; 4] = ['\t', ';', ',', '|'];

/// What a delimiter after the start of a URL seems to be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reading {
    /// A part of the URL, as in `?ids=1,2` and `;jsessionid=7`; or the line has none.
    Url,
    /// Either, as in `/tea/a,b`.
    Unclear,
    /// More likely the start of a cell, as in `/tea/1,Sencha`.
    LikelyCells,
    /// What follows is no part of a URL.
    Cells,
}

pub(super) fn reading(line: &str, delimiter: char) -> Reading {
    let line = without_comment(line);
    let Some((url, rest)) = line.split_once(delimiter).filter(|_| unquoted(line).is_none()) else {
        return Reading::Url;
    };
    let pieces = || rest.split(delimiter);
    let last = pieces().next_back().unwrap_or_default();
    let is_foreign = |c: char| c.is_whitespace() || c == '"';
    if delimiter == '\t' || !is_url(url) || rest.contains(is_foreign) || last.is_empty() {
        return Reading::Cells;
    }
    if pieces().any(is_url) {
        return Reading::LikelyCells;
    }
    let is_date = last.chars().all(|c| c.is_ascii_digit() || c == '/') && !last.ends_with('/');
    let goes_on = last.contains(['=', '?']) || last.contains('/') && !is_date;
    let is_page = [".htm", ".html", ".php", ".aspx"].iter().any(|end| last.ends_with(end));
    let is_phrase = pieces().all(|piece| piece.starts_with(['_', '+', '%']));
    let value = url.split_once('?').and_then(|(_, query)| query.rsplit_once('='));
    let is_list = value.is_some_and(|(_, first)| pieces().all(|piece| kind(piece) == kind(first)));
    if goes_on || is_page || is_phrase || is_list {
        Reading::Url
    } else if pieces().any(|piece| piece.starts_with(|c: char| c.is_uppercase() || !c.is_ascii())) {
        Reading::LikelyCells
    } else {
        Reading::Unclear
    }
}

/// Tells whole numbers, decimals, words and capitalised words apart.
fn kind(value: &str) -> (bool, bool, bool) {
    let is_number = value.parse::<f64>().is_ok();
    (is_number, is_number && value.contains('.'), value.starts_with(char::is_uppercase))
}

pub(super) fn parse_url(text: &str) -> Result<Url, String> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err("it is not UTF-8; save the file as UTF-8".into());
    }
    if text.contains(['\t', '\n']) || text.split_whitespace().skip(1).any(is_url) {
        return Err("it holds more than a URL; put one alone on each line".into());
    }
    match parse_web_url(text)? {
        url if url.password().is_some() => {
            Err("it holds a password, which would end up in items; use `Settings::basic_auth`"
                .into())
        }
        url => Ok(url),
    }
}

pub(super) fn ambiguity(line: &str, delimiter: char) -> String {
    format!(
        "{} may be one URL, or cells parted by {delimiter:?}; start the list with the line \
         `url` if its lines are whole URLs, or with a header such as `url{delimiter}name` if not",
        quoted(&redacted(line))
    )
}

pub(super) fn is_url(text: &str) -> bool {
    let scheme = text.trim_start().split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

/// Whether the line, or a cell of it by any delimiter, is a URL.
pub(super) fn holds_url(line: &str) -> bool {
    without_comment(line).split(DELIMITERS).any(|cell| is_url(trim(cell).trim_start_matches('"')))
}

/// Whether `text` is meant as an address, however badly written. It is then no title to pass over.
pub(super) fn is_address(text: &str) -> bool {
    let word = text.split_whitespace().next().unwrap_or_default();
    let has_parts = word.trim_end_matches('.').contains(['.', '/']);
    word.contains("//") || has_parts && word.contains(char::is_alphabetic)
}

/// Whether it heads a column of URLs.
pub(super) fn is_heading(text: &str) -> bool {
    const HEADINGS: [&str; 10] =
        ["url", "urls", "link", "links", "address", "loc", "href", "uri", "page url", "start url"];
    HEADINGS.contains(&&*text.to_ascii_lowercase().replace(['_', '-'], " "))
}

/// A `#` within a URL starts its fragment, so a comment needs white space before it.
pub(super) fn without_comment(line: &str) -> &str {
    let line = trim(line);
    let starts_comment =
        |&(at, _): &(usize, _)| at == 0 || line[..at].ends_with(char::is_whitespace);
    line[..line.match_indices('#').find(starts_comment).map_or(line.len(), |(at, _)| at)].trim_end()
}

/// The text of a line that is one quoted cell.
pub(super) fn unquoted(line: &str) -> Option<&str> {
    line.strip_prefix('"')?.strip_suffix('"').filter(|inside| !inside.contains('"')).map(trim)
}

pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
    })
}
