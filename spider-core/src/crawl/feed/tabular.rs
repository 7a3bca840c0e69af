//! The columns that an item has in a table, where a price has two.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::crawl::base::lock;
use crate::extract::{Column, ColumnKind, Schema};

/// The schema with a column for its currency after each price, or why no table can hold it.
pub(super) fn of(item: &Schema) -> Result<Schema, String> {
    let mut schema = Schema { columns: Vec::new(), ..item.clone() };
    let refusal = |reason: &str, fix| {
        Err(format!("a table cannot hold {}, since {reason}; {fix}", item.name))
    };
    for &column in &item.columns {
        schema.columns.push(column);
        if column.kind == ColumnKind::Price {
            let name = currency_of(column.name);
            if item.names().any(|field| field == name) {
                let reason = format!("the currency of `{}` goes in `{name}`", column.name);
                return refusal(&reason, "rename the field of that name");
            }
            schema.columns.push(Column { name, kind: ColumnKind::Text, ..column });
        }
    }
    let is_repeat = |&(at, name): &_| item.names().take(at).any(|earlier| earlier == name);
    let reason = match (item.not_a_table, item.names().enumerate().find(is_repeat)) {
        (Some(reason), _) => reason.into(),
        (_, Some((_, name))) => format!("two of its fields are named `{name}`"),
        _ if item.columns.is_empty() => "it has no fields".into(),
        _ => return Ok(schema),
    };
    refusal(&reason, "use a .jsonl feed")
}

/// Each name is made once, and lasts as long as those of the program's own fields.
fn currency_of(price: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let name = format!("{price}_currency");
    let mut names = lock(&NAMES);
    let name = names.get(&*name).copied().unwrap_or_else(|| name.leak());
    names.insert(name);
    name
}

/// Whether a feed may have JSON or text for it, as the first release made for types that it did not know.
pub(super) fn may_be_untyped(kind: ColumnKind) -> bool {
    matches!(kind, ColumnKind::Other | ColumnKind::Decimal | ColumnKind::Duration)
}
