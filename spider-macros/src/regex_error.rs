//! Words a regex's syntax error, with a caret and the fix for habits from Python.

use regex_syntax::ast::ErrorKind;
use typed_spider_select::SelectorError;

/// `instead_of_look_around` says what to write where this kind of regex is used.
pub fn explain(
    source: &str,
    error: &regex_syntax::Error,
    instead_of_look_around: &str,
) -> SelectorError {
    let at = |span: &regex_syntax::ast::Span, reason: String| {
        SelectorError::new(
            source,
            span.start.offset..span.end.offset,
            format!("invalid regex: {reason}"),
        )
    };
    let error = match error {
        regex_syntax::Error::Parse(error) => error,
        regex_syntax::Error::Translate(error) => return at(error.span(), error.kind().to_string()),
        other => return SelectorError::new(source, 0..source.len(), other.to_string()),
    };
    let written = &source[error.span().start.offset..error.span().end.offset];
    let help = match error.kind() {
        ErrorKind::UnsupportedLookAround => {
            return at(error.span(), "look-around is not supported".into())
                .help(instead_of_look_around);
        }
        ErrorKind::EscapeUnrecognized if written == r"\Z" => "write `$`".into(),
        ErrorKind::EscapeUnrecognized => "drop the backslash, or double it to match one".into(),
        ErrorKind::UnsupportedBackreference => "spell out what the group matches".into(),
        ErrorKind::ClassRangeLiteral | ErrorKind::ClassRangeInvalid => {
            r"write `\-` for a hyphen".into()
        }
        ErrorKind::RepetitionCountDecimalEmpty | ErrorKind::RepetitionCountUnclosed => {
            r"write `{0,3}` for a count, or `\{` for a brace".into()
        }
        ErrorKind::GroupUnclosed | ErrorKind::ClassUnclosed => {
            format!(r"close it, or write `\{}` for the character itself", &written[..1])
        }
        ErrorKind::RepetitionMissing | ErrorKind::GroupUnopened => {
            let mark = source[error.span().start.offset..].chars().next().unwrap_or('?');
            format!(r"write `\{mark}` for the character itself, or `.*` for any text")
        }
        _ => return at(error.span(), error.kind().to_string()),
    };
    at(error.span(), error.kind().to_string()).help(help)
}
