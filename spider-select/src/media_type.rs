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
        let essence = content_type.split([';', ',', ' ']).find(|part| !part.is_empty())?;
        let essence = essence.to_ascii_lowercase();
        let (_, subtype) = essence.split_once('/')?;
        match subtype.rsplit('+').next()? {
            "" | "*" | "unknown" => None,
            _ if matches!(subtype, "html" | "xhtml+xml" | "vnd.wap.xhtml+xml") => Some(Self::Html),
            "xml" => Some(Self::Xml),
            "json" => Some(Self::Json),
            _ => Some(Self::Other),
        }
    }

    /// HTML, unless the markup has an XML declaration and a root other than `html`.
    pub(crate) fn sniff(markup: &[u8]) -> Self {
        if !markup.trim_ascii_start().starts_with(b"<?xml") {
            return Self::Html;
        }
        let mut scanner = Scanner::new(markup);
        while let Some(token) = scanner.next_token() {
            if let Token::StartTag { name, .. } = token {
                let is_html = markup[name].eq_ignore_ascii_case(b"html");
                return if is_html { Self::Html } else { Self::Xml };
            }
        }
        Self::Xml
    }
}
