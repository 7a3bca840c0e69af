//! Proposes the attributes of an item from example values. This is a part of `typed-spider`, whose
//! command runs it as `typed-spider suggest`.
//!
//! ```
//! use typed_spider_core::{Page, Url};
//! use typed_spider_suggest::{Example, Rows, suggest};
//!
//! let html = "<h1>Sencha</h1><p>Our finest.</p><b class=price>$4.35</b>";
//! let page = Page::new(Url::parse("https://shop.example/sencha")?, None, html);
//! let example = Example::new("sencha.html", page).with("name", "Sencha").with("price", "$4.35");
//! let suggestion = suggest(&[example], Rows::Detect);
//! assert_eq!(suggestion.fields[1].sources[0].attribute(), r#"#[css(".price")]"#);
//! assert!(suggestion.to_rust("Tea").contains("    price: Price,"));
//! # Ok::<(), typed_spider_core::Error>(())
//! ```

mod choose;
mod example;
mod field;
mod kind;
mod missing;
mod outline;
mod place;
mod repair;
mod rows;
mod rules;
mod rust;
mod source;
mod suggestion;
mod text;
mod ways;

pub use example::{Example, Label, Line, read_lines};
pub use field::Field;
pub use kind::Kind;
pub use repair::repair;
pub use rules::Rules;
pub use rust::type_name;
pub use source::{Source, attribute, literal};
pub use suggestion::{Rows, Suggestion, find, suggest};
#[doc(hidden)]
pub use {repair::advise, rules::link_pattern};
