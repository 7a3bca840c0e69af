//! Decides from the Content-Type, or else from the first bytes, what a body is.

use crate::html::scanner::{Scanner, Token};

/// The kind of markup in a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// HTML or XHTML.
    Html,
    /// Any other XML, such as a feed or a sitemap.
    Xml,
    /// JSON.
    Json,
    /// Anything else.
    Other,
}

impl Format {
    /// The format that a Content-Type names, or `None` if the header says nothing.
    pub(crate) fn declared(content_type: &str) -> Option<Self> {
        let essence = essence(content_type)?;
        let (_, subtype) = essence.split_once('/')?;
        match subtype.rsplit('+').next()? {
            "" | "*" | "unknown" => None,
            _ if matches!(subtype, "html" | "xhtml+xml" | "vnd.wap.xhtml+xml") => Some(Self::Html),
            "xml" => Some(Self::Xml),
            "json" => Some(Self::Json),
            _ => Some(Self::Other),
        }
    }

    /// The format of `body`. A feed or a sitemap is XML whatever it was declared as, since servers
    /// often leave their default type on one. An undeclared body is HTML, unless it has an XML
    /// declaration and a root other than `html`.
    pub(crate) fn of(declared: Option<Self>, body: &[u8]) -> Self {
        const FEEDS: [&[u8]; 5] = [b"rss", b"feed", b"rdf:RDF", b"urlset", b"sitemapindex"];
        match (declared, root_name(body)) {
            (_, Some(root)) if FEEDS.contains(&root) => Self::Xml,
            (Some(declared), _) => declared,
            (None, Some(root)) if root.eq_ignore_ascii_case(b"html") => Self::Html,
            (None, _) if has_xml_declaration(body) => Self::Xml,
            (None, _) => Self::Html,
        }
    }
}

/// Whether a body of HTML is written in XML's syntax. One that is served as `text/html` is not,
/// whatever it says of itself, since no browser reads it so.
pub(crate) fn is_xhtml(content_type: Option<&str>, body: &[u8]) -> bool {
    match content_type.filter(|header| Format::declared(header).is_some()) {
        Some(header) => essence(header).is_some_and(|essence| essence.ends_with("xhtml+xml")),
        None => has_xml_declaration(body),
    }
}

/// The type and subtype, in lower case.
fn essence(content_type: &str) -> Option<String> {
    content_type.split([';', ',', ' ']).find(|part| !part.is_empty()).map(str::to_ascii_lowercase)
}

fn has_xml_declaration(body: &[u8]) -> bool {
    body.trim_ascii_start().starts_with(b"<?xml")
}

/// The name of the first element, in a body that starts with markup.
fn root_name(body: &[u8]) -> Option<&[u8]> {
    if !body.trim_ascii_start().starts_with(b"<") {
        return None;
    }
    let mut scanner = Scanner::new(body);
    loop {
        if let Token::StartTag { name, .. } = scanner.next_token()? {
            return Some(&body[name]);
        }
    }
}
