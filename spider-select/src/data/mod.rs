//! The data that a page holds beside its markup: JSON, the literals in its scripts, and schema.org
//! entities. The macros read samples with the same code that reads pages.

#![allow(missing_docs, reason = "public only for the other parts of typed-spider")]

mod body;
mod datum;
mod explain;
mod json;
mod lexer;
mod literal;
mod scalar;
pub mod schema;
mod scripts;
mod write;

pub use datum::{Datum, Leaves};
pub use explain::check_pointer;
pub use json::{Json, Kind, Value};
pub use scripts::{Literals, Place, Target};
pub use write::{Integers, unreadable_before, with_reasons};

use crate::{Document, Match};

/// Each element of this name, with its place in the document.
fn elements<'d>(document: &'d Document, name: &str) -> impl Iterator<Item = (u32, Match<'d>)> {
    let tree = document.tree();
    let name = tree.names.find(name);
    let nodes = (0..).zip(&tree.nodes);
    let named =
        nodes.filter(move |(_, node)| node.name == name && node.kind == crate::tree::Kind::Element);
    named.map(move |(index, _)| (index, Match::of_element(tree, index)))
}
