//! How often each field was found: by its selector's matches, or by its values if it has no selector.

use super::counts::Summary;
use super::fields::{FieldCount, ItemCount};

pub(crate) struct Fill {
    pub count: FieldCount,
    /// Whether it is a field of the feeds, and so is named as they name it.
    pub is_column: bool,
}

impl Summary {
    /// The columns of each kind of item, and then the other fields that were read, such as nested ones.
    pub(crate) fn fills(&self) -> Vec<Fill> {
        let mut fills = Vec::new();
        let mut others: Vec<_> = self.matches.iter().collect();
        for kind in self.fields.iter().filter(|kind| kind.count > 0) {
            for (name, filled) in &kind.filled {
                let by_values = || FieldCount {
                    read: kind.count,
                    matched: *filled,
                    missed_on: self.item_page().map(Into::into),
                    ..FieldCount::default()
                };
                let source = self.source_of(kind, name);
                others.retain(|&other| !source.is_some_and(|source| std::ptr::eq(source, other)));
                let count = source.cloned().unwrap_or_else(by_values);
                let count = FieldCount { item: kind.item.clone(), field: name.clone(), ..count };
                fills.push(Fill { count, is_column: true });
            }
        }
        fills.extend(
            others.into_iter().map(|count| Fill { count: count.clone(), is_column: false }),
        );
        fills
    }

    /// The field with a selector that a column holds.
    ///
    /// A kind may have another name than its type, or be made from another type by a callback. Its
    /// fields are then those of the type that shares the most names with it.
    fn source_of(&self, kind: &ItemCount, column: &str) -> Option<&FieldCount> {
        let find = |item: &str, column: &str| {
            let field = kind.renamed.get(column).map_or(column, String::as_str);
            self.matches.iter().find(|count| count.is(item, field))
        };
        let is_nested = |item: &str| self.matches.iter().any(|count| count.field == item);
        let types = self.matches.iter().map(|count| &*count.item);
        let types = types
            .filter(|&item| item == kind.item || self.kind(item).is_none() && !is_nested(item));
        let mut types: Vec<_> = types.collect();
        types.dedup();
        let shared =
            |item| kind.filled.iter().filter(|(name, _)| find(item, name).is_some()).count();
        find(types.into_iter().max_by_key(|&item| (item == kind.item, shared(item), item))?, column)
    }
}
