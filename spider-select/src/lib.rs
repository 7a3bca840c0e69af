//! Bytes to a tree, and XPath or CSS over it; and the routing of URLs, which the macros and the
//! engine share. This is a part of `typed-spider`; depend on that.
//!
//! ```
//! use typed_spider_select::{Document, Selector};
//!
//! let document = Document::new(Some("text/html"), "<ul><li>Tea<li>Coffee</ul>");
//! let drinks = Selector::css("li::text")?;
//! assert_eq!(document.select(&drinks).get_all(), ["Tea", "Coffee"]);
//! # Ok::<(), typed_spider_select::SelectorError>(())
//! ```

mod css;
#[doc(hidden)]
pub mod data;
mod decode;
pub mod diagnostic;
mod document;
mod eval;
mod html;
mod media_type;
mod plan;
pub mod routing;
mod selection;
mod selector;
mod trace;
mod tree;
mod unlisted;
#[doc(hidden)]
pub mod walk;
pub mod xml;
mod xpath;

pub use decode::declared_xml_encoding;
pub use diagnostic::SelectorError;
pub use document::Document;
pub use html::entities::unescaped;
pub use media_type::Format;
pub use selection::{Match, Matches, Selection};
pub use selector::{AsSelector, Language, Selector, Template, Variable};
