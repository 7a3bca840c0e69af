//! What HTML says of particular elements, where html5ever does not tell us.

use html5ever::{LocalName, local_name};

use super::scanner::RawText;

/// How the content of an HTML element is read, if not as markup.
pub(crate) fn raw_text_kind(name: &[u8]) -> Option<RawText> {
    const KINDS: [(&[u8], RawText); 9] = [
        (b"script", RawText::Script),
        (b"style", RawText::Plain),
        (b"title", RawText::Escapable),
        (b"textarea", RawText::Escapable),
        (b"iframe", RawText::Plain),
        (b"noembed", RawText::Plain),
        (b"noframes", RawText::Plain),
        (b"xmp", RawText::Plain),
        (b"plaintext", RawText::ToEnd),
    ];
    KINDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, kind)| kind)
}

/// Whether the element has neither content nor an end tag.
#[rustfmt::skip]
pub(crate) fn is_void(name: &str) -> bool {
    matches!(name,
        "area" | "base" | "basefont" | "bgsound" | "br" | "col" | "embed" | "frame" | "hr" | "img"
        | "input" | "keygen" | "link" | "meta" | "param" | "source" | "track" | "wbr")
}

/// Whether the tree builder reopens the element, as a copy, when it was closed too early.
#[rustfmt::skip]
#[inline]
pub(super) fn is_formatting(name: &LocalName) -> bool {
    matches!(*name,
        local_name!("a") | local_name!("b") | local_name!("big") | local_name!("code")
        | local_name!("em") | local_name!("font") | local_name!("i") | local_name!("nobr")
        | local_name!("s") | local_name!("small") | local_name!("strike") | local_name!("strong")
        | local_name!("tt") | local_name!("u"))
}

/// Whether the tree builder sets a marker for the element in its list of formatting elements.
pub(super) fn sets_marker(name: &str) -> bool {
    matches!(name, "applet" | "caption" | "marquee" | "object" | "td" | "template" | "th")
}

/// Whether a marker stays for good if the element is not properly closed.
#[rustfmt::skip]
#[inline]
pub(super) fn may_leave_marker(name: &LocalName) -> bool {
    matches!(*name,
        local_name!("applet") | local_name!("marquee") | local_name!("object")
        | local_name!("template"))
}
