//! `schema` and `json_ld`: a pointer into the page's schema.org entities of one type.

use typed_spider_select::data::schema::{Syntaxes, local_name};
use typed_spider_select::data::{Datum, Leaves};

use super::{Count, Find, Finds, Found, Row, Scope, Want};
use crate::extract::page::Page;
use crate::extract::page::data::Entities;

pub struct SchemaOrigin {
    pub type_name: &'static str,
    pub pointer: &'static str,
    pub is_json_ld_only: bool,
    /// Whether all of the item's fields of this type take many values, and so list the entities.
    pub is_list: bool,
}

impl SchemaOrigin {
    fn entities<'a>(&self, page: &'a Page) -> Entities<'a> {
        let syntaxes = if self.is_json_ld_only { Syntaxes::JsonLd } else { Syntaxes::All };
        page.entities(syntaxes, self.type_name)
    }

    /// For a field of one value, the first `priceSpecification` that is not only for comparison,
    /// with the rest of the pointer. A site may state its crossed-out price first.
    fn selling_price<'a>(&self, entity: Datum<'a>, want: Want) -> Option<(Datum<'a>, &str)> {
        const PRICE: &str = "/price";
        let path = self.pointer.strip_suffix(PRICE).filter(|_| want.count == Count::One)?;
        let path = Some(path).filter(|path| path.ends_with("/priceSpecification"))?;
        let is_charged = |own: &Datum| {
            let kind = own.text_at("/priceType").unwrap_or_default();
            !matches!(local_name(&kind), "StrikethroughPrice" | "ListPrice" | "MSRP" | "SRP")
                && own.text_at(PRICE).is_some()
        };
        let all = entity.follow(path, Leaves::Elements, false).ok()?;
        Some((all.into_iter().flatten().find(is_charged)?, PRICE))
    }

    /// The entities that a field reads: a list of them, or the main one.
    fn read<'a>(&self, scope: Scope<'a>, is_list: bool, leaves: Leaves) -> Vec<Datum<'a>> {
        let entities = self.entities(scope.page);
        let limit = if is_list { usize::MAX } else { 1 };
        match scope.row.map(Row::value) {
            Some(Some(row)) => {
                row.entities_within(self.type_name).into_iter().take(limit).collect()
            }
            Some(None) => entities.within(scope.extent()).take(limit).collect(),
            None if is_list && leaves == Leaves::Rows && self.pointer.is_empty() => entities.all(),
            None if is_list => entities.listed(),
            None => entities.main().into_iter().collect(),
        }
    }
}

impl Find for SchemaOrigin {
    fn find<'a>(&self, scope: Scope<'a>, want: Want) -> Result<Finds<'a>, String> {
        let is_list = self.is_list && want.count != Count::One;
        let has_gaps = want.count == Count::Column;
        let read = self.read(scope, is_list, want.leaves);
        let mut found = Vec::new();
        let mut has_value = false;
        for &entity in &read {
            let mut values = match self.selling_price(entity, want) {
                Some((specification, rest)) => want.follow(specification, rest)?,
                None => want.follow(entity, self.pointer)?,
            };
            has_value |= values.iter().any(Option::is_some);
            // Over several entities, each keeps its place.
            if read.len() > 1 {
                values.retain(Option::is_some);
                if has_gaps {
                    values.resize(1, None);
                } else if values.is_empty() && want.leaves != Leaves::Rows {
                    values.push(Some(Found::Text("")));
                }
            }
            found.extend(values);
        }
        let keeps_places = has_gaps && is_list;
        if !has_value && !keeps_places {
            found.clear();
        }

        let entities = self.entities(scope.page);
        let is_complete =
            || has_value && (scope.row.is_some() || !is_list && entities.is_main_certain());
        if let Some(error) = entities.suspect().filter(|_| !is_complete()) {
            let reason = format!("cannot be known, since a JSON-LD script is malformed: {error}");
            if !is_list || want.leaves != Leaves::Rows {
                return Err(reason);
            }
            found.push(Some(Found::Unreadable(reason)));
        }
        Ok(found.into())
    }

    /// Where any row may hold an entity of the type, each row has only its own.
    fn leaves_row(&self, page: &Page, row: &Row, is_absolute: bool) -> bool {
        match row.value() {
            _ if is_absolute => true,
            Some(value) => !value.is_schema() || !row.any_holds(self.type_name),
            None => !self.entities(page).is_in_rows(row.extent_of_all()),
        }
    }

    fn describe(&self) -> String {
        let name = if self.is_json_ld_only { "json_ld" } else { "schema" };
        match self.pointer {
            "" => format!("{name}({:?})", self.type_name),
            pointer => format!("{name}({:?}, {pointer:?})", self.type_name),
        }
    }

    fn explain_miss(&self, scope: Scope) -> String {
        let type_name = self.type_name;
        let count = self.entities(scope.page).count();
        match self.read(scope, false, Leaves::Whole).first() {
            Some(entity) => entity.explain_miss(&format!("the {type_name}"), self.pointer),
            None if scope.row.is_some() => {
                format!("the row has no {type_name}; add `absolute` to read the page's")
            }
            None if count > 0 => format!(
                "the page lists {count} of type {type_name}, but is about none; \
                 read them with `each = schema({type_name:?})`"
            ),
            None => {
                let error = scope.page.json_ld_error();
                let error = error.map(|error| format!(", and a script is malformed: {error}"));
                format!("the page has no {type_name}{}", error.unwrap_or_default())
            }
        }
    }
}
