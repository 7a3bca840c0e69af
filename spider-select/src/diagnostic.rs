//! Error messages that point into a selector or a pattern. The macros use these too.

use std::fmt;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

/// A mistake in a selector, with its place and, where one is known, the fix.
///
/// ```
/// # use typed_spider_select::Selector;
/// let error = Selector::xpath("//a[contans(., 'x')]").unwrap_err();
/// assert_eq!(error.position(), 4);
/// assert!(error.to_string().contains("did you mean `contains`?"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SelectorError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    help: Option<String>,
    source: String,
    range: Range<usize>,
}

impl SelectorError {
    #[doc(hidden)]
    pub fn new(source: &str, range: Range<usize>, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            message: message.into(),
            help: None,
            source: source.into(),
            range,
        }))
    }

    #[doc(hidden)]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// The byte offset of the mistake in the selector.
    pub fn position(&self) -> usize {
        self.0.range.start
    }
}

impl fmt::Display for SelectorError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CONTEXT: usize = 60;
        let Details { message, help, source, range } = &*self.0;
        let start = source.floor_char_boundary(range.start);
        let end = source.ceil_char_boundary(range.end.clamp(start, start + CONTEXT));
        let from = source.floor_char_boundary(start.saturating_sub(CONTEXT));
        let to = source.ceil_char_boundary(end + CONTEXT);
        let show = |range: Range<usize>| source[range].replace(char::is_control, " ");
        let ellipsis = |is_cut: bool| if is_cut { "..." } else { "" };

        let before = format!("{}{}", ellipsis(from > 0), show(from..start));
        let (marked, after) = (show(start..end), show(end..to));
        writeln!(f, "{message}, at character {}", source[..start].chars().count() + 1)?;
        writeln!(f, "  {before}{marked}{after}{}", ellipsis(to < source.len()))?;
        write!(f, "  {}{}", " ".repeat(before.width()), "^".repeat(marked.width().max(1)))?;
        help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl std::error::Error for SelectorError {}

/// Suggests the known name that `name` may be a slip for, or else lists them all.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let name = name.to_lowercase();
    let distances = known.iter().map(|known| (strsim::osa_distance(&name, known), known));
    match distances.min_by_key(|&(distance, _)| distance) {
        Some((distance, nearest)) if distance <= name.len().div_ceil(3) => {
            format!("did you mean `{nearest}`?")
        }
        _ => format!("write one of {}", known.join(", ")),
    }
}
