//! The parts of a paragraph, before they are written.

use std::rc::Rc;

pub(super) enum Piece {
    Text(String),
    Code(String),
    Image { alt: String, url: String },
    Break,
    Open(Mark),
    Close(Mark),
}

#[derive(Clone, PartialEq)]
pub(super) enum Mark {
    /// With its delimiter: `*`, `**` or `~~`.
    Style(&'static str),
    Link(Rc<String>),
}

impl Mark {
    /// Two links are two, even if they lead to one place.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Link(own), Self::Link(other)) => Rc::ptr_eq(own, other),
            _ => self == other,
        }
    }
}
