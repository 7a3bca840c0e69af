//! `js`: a literal in a script, by the name that it is given.

use std::ops::Range;

use foldhash::HashSet;
use typed_spider_select::data::{Datum, Integers, Place, Target};

use super::{Count, Find, Finds, Found, Row, Scope, Want};
use crate::extract::page::Page;

pub struct JsOrigin {
    pub name: &'static str,
    pub pointer: &'static str,
}

/// What the pointer leads to in each value that the name is given in this range of the document.
pub(crate) fn find_literals<'a>(
    page: &'a Page,
    name: &str,
    pointer: &str,
    range: Range<u32>,
    want: Want,
) -> Result<Vec<Option<Datum<'a>>>, String> {
    let target = Target::parse(name);
    let places = page.literals(name).places(target, pointer, range)?;
    let is_variable = matches!(target, Target::Variable(_));
    let is_repeated = is_variable && places.len() > 1;
    let mut seen = HashSet::default();
    let mut all = Vec::new();
    for Place { datum, pointer } in places {
        let found = datum.follow(&pointer, want.leaves, want.is_first_enough)?;
        let has_value = found.iter().any(Option::is_some);
        if is_repeated && has_value {
            let written = found.iter().flatten().map(|value| value.to_json(Integers::AsNumbers));
            // A page may hold one script twice.
            if !seen.insert(written.collect::<Vec<_>>()) {
                continue;
            }
        }
        if want.count == Count::One && seen.len() > 1 {
            return Err("is given different values in different places; read each as a row, \
                        or make the field a `Vec`"
                .into());
        }
        all.extend(found);
        if has_value && want.is_first_enough && !is_variable {
            break;
        }
    }
    Ok(all)
}

impl Find for JsOrigin {
    fn find<'a>(&self, scope: Scope<'a>, want: Want) -> Result<Finds<'a>, String> {
        let found = find_literals(scope.page, self.name, self.pointer, scope.extent(), want)?;
        Ok(Vec::from_iter(found.into_iter().map(|value| value.map(Found::Value))).into())
    }

    /// Where any row has a script that gives the name a value, each row has only its own.
    fn leaves_row(&self, page: &Page, row: &Row, is_absolute: bool) -> bool {
        is_absolute
            || row.element().is_none()
            || !page.literals(self.name).is_within(row.extent_of_all())
    }

    fn describe(&self) -> String {
        match self.pointer {
            "" => format!("js({:?})", self.name),
            pointer => format!("js({:?}, {pointer:?})", self.name),
        }
    }

    fn explain_miss(&self, scope: Scope) -> String {
        let literals = scope.page.literals(self.name);
        literals.explain_miss(self.name, self.pointer, scope.extent())
    }
}
