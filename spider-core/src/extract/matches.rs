//! Which fields' selectors have matched. A field's value cannot tell, since it may be a default.

/// How often a field was read, and how often it had a match.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) struct FieldMatches {
    /// The item's type, or for a nested item the field that holds it.
    pub owner: &'static str,
    pub name: &'static str,
    pub read: u64,
    pub matched: u64,
}

/// The fields of one item, in the order in which they are read. It is `None` if no one counts them.
pub(super) struct ItemMatches {
    fields: Option<Vec<FieldMatches>>,
    current: usize,
}

impl ItemMatches {
    pub fn new(is_counted: bool) -> Self {
        Self { fields: is_counted.then(|| Vec::with_capacity(16)), current: 0 }
    }

    /// A field is about to be read.
    pub fn begin(&mut self, name: &'static str) {
        if let Some(fields) = &mut self.fields {
            self.current = fields.len();
            fields.push(FieldMatches { owner: "", name, read: 1, matched: 0 });
        }
    }

    /// That field has a match.
    pub fn found(&mut self) {
        if let Some(field) = self.fields.as_mut().and_then(|fields| fields.get_mut(self.current)) {
            field.matched = 1;
        }
    }

    /// That field holds an item, whose fields are these.
    pub fn nest(&mut self, inner: &Self) {
        if let Some(fields) = &mut self.fields
            && let Some(&FieldMatches { name, .. }) = fields.get(self.current)
        {
            inner.add_to(fields, name);
        }
    }

    pub fn add_to(&self, totals: &mut Vec<FieldMatches>, owner: &'static str) {
        // Items have their fields in one order, so the next total is nearly always the right one.
        let mut next = 0;
        for field in self.fields.iter().flatten() {
            let owner = if field.owner.is_empty() { owner } else { field.owner };
            let is_same = |&at: &usize| totals[at].name == field.name && totals[at].owner == owner;
            let at = (next..totals.len()).chain(0..next).find(is_same).unwrap_or_else(|| {
                totals.push(FieldMatches { owner, name: field.name, read: 0, matched: 0 });
                totals.len() - 1
            });
            totals[at].read += field.read;
            totals[at].matched += field.matched;
            next = at + 1;
        }
    }
}
