//! An item in the form that stores and feeds share.

/// An item as it is logged.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record {
    /// The name of its schema.
    pub kind: std::borrow::Cow<'static, str>,
    pub json: String,
    /// For a variant of an enum, the variant's content alone.
    pub row: Option<String>,
}

impl Record {
    pub fn row(&self) -> &str {
        self.row.as_deref().unwrap_or(&self.json)
    }
}
