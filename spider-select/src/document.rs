//! A decoded body and its tree.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use encoding_rs::Encoding;

use crate::tree::{NodeId, Source, Tree, normalize_newlines};
use crate::{AsSelector, Format, Selection, decode, html, media_type, xml};

/// A body decoded to text. Its tree is built when a selector first needs it.
pub struct Document {
    source: Arc<Source>,
    encoding: &'static Encoding,
    format: Format,
    is_xhtml: bool,
    tree: OnceLock<Tree>,
}

impl Document {
    /// The longest text, in bytes, that gets a tree. Positions in a tree take 32 bits.
    pub const MAX_LEN: usize = 512 << 20;

    /// Decodes `body`, given the Content-Type header that it came with.
    pub fn new(content_type: Option<&str>, body: impl Into<Bytes>) -> Self {
        let body: Bytes = body.into();
        let declared = content_type.and_then(Format::declared);
        let (encoding, bom) = decode::encoding_of(&body, content_type, declared);
        let source =
            Source::new(body.slice(bom..), |bytes| encoding.decode_without_bom_handling(bytes).0);
        let format = Format::of(declared, source.text().as_bytes());
        let is_xhtml = media_type::is_xhtml(content_type, source.text().as_bytes());
        Self { source: Arc::new(source), encoding, format, is_xhtml, tree: OnceLock::new() }
    }

    /// The decoded text.
    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// The encoding that the body was read in.
    pub fn encoding(&self) -> &'static Encoding {
        self.encoding
    }

    /// What the body is. Selectors read all but XML as HTML.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether the text is longer than [`MAX_LEN`](Self::MAX_LEN), so that its tree is empty.
    pub fn is_too_long(&self) -> bool {
        self.text().len() > Self::MAX_LEN
    }

    /// Whether elements were nested past the limit of 512, and so became siblings.
    pub fn is_flattened(&self) -> bool {
        self.tree().flattened
    }

    /// Everything that `selector` matches. A relative path starts at the root element, as in
    /// Scrapy, unless its first step is `html`, as in a browser.
    pub fn select(&self, selector: impl AsSelector) -> Selection<'_> {
        let (tree, selector) = (self.tree(), selector.as_selector());
        let start = if selector.starts_above_html() { NodeId::DOCUMENT } else { tree.root() };
        selector.evaluate(tree, &[start])
    }

    pub(crate) fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| {
            let source =
                if self.is_too_long() { owned(String::new()) } else { Arc::clone(&self.source) };
            match self.format {
                Format::Xml => match normalize_newlines(source.text()) {
                    Cow::Borrowed(_) => xml::parse(source),
                    Cow::Owned(text) => xml::parse(owned(text)),
                },
                _ if self.is_xhtml => {
                    html::parse(owned(html::xhtml::to_html(&normalize_newlines(source.text()))))
                }
                _ => html::parse(source),
            }
        })
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document")
            .field("format", &self.format)
            .field("encoding", &self.encoding.name())
            .field("len", &self.text().len())
            .finish()
    }
}

fn owned(text: String) -> Arc<Source> {
    Arc::new(Source::new(Bytes::new(), |_| Cow::Owned(text)))
}
