//! `json`: a pointer into the body, or into the row.

use typed_spider_select::data::{Datum, Json};

use super::{Find, Finds, Row, Scope, Want};
use crate::extract::page::Page;

pub struct JsonOrigin {
    pub pointer: &'static str,
}

/// A row that is an element, such as a script, holds its JSON as text.
fn start(scope: Scope<'_>) -> Result<Datum<'_>, String> {
    let Some(row) = scope.row else {
        let body = scope.page.json_body();
        return body
            .map_err(|error| format!("cannot be read, since the body is not JSON: {error}"));
    };
    if let Some(value) = row.value() {
        return Ok(value);
    }
    let read = || Json::read(&row.element().map(|element| element.text()).unwrap_or_default());
    match &**row.json.get_or_init(|| read().into()) {
        Ok(json) => Ok(json.root().into()),
        Err(error) => Err(format!("cannot be read, since the row is not JSON: {error}")),
    }
}

impl Find for JsonOrigin {
    fn find<'a>(&self, scope: Scope<'a>, want: Want) -> Result<Finds<'a>, String> {
        Ok(want.follow(start(scope)?, self.pointer)?.into())
    }

    fn leaves_row(&self, _: &Page, _: &Row, is_absolute: bool) -> bool {
        is_absolute
    }

    fn describe(&self) -> String {
        format!("json({:?})", self.pointer)
    }

    fn explain_miss(&self, scope: Scope) -> String {
        let subject = if scope.row.is_some() { "the row" } else { "the body" };
        start(scope).map_or_else(|reason| reason, |start| start.explain_miss(subject, self.pointer))
    }
}
