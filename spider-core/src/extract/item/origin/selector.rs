//! `css` and `xpath`.

use typed_spider_select::{Language, Selection, Selector};

use super::{Count, Find, Finds, Found, Row, Scope, Want};
use crate::extract::lazy::LazySelector;
use crate::extract::page::Page;

const NO_ELEMENT: &str =
    "cannot start at a row that is data; use `json`, or add `absolute` to start at the page";

impl<'a> Scope<'a> {
    pub(crate) fn select(self, selector: &Selector) -> Result<Selection<'a>, String> {
        match self.row {
            Some(row) => Ok(row.element().ok_or(NO_ELEMENT)?.select(selector)),
            None => Ok(self.page.select(selector)),
        }
    }
}

impl Find for LazySelector {
    fn find<'a>(&self, scope: Scope<'a>, want: Want) -> Result<Finds<'a>, String> {
        let with_space = |all: Selection<'a>| if want.keeps_space { all.raw() } else { all };
        let Some((elements, step)) = want.column.filter(|_| want.count == Count::Column) else {
            return Ok(Finds::Nodes(with_space(scope.select(self.get())?).into_iter()));
        };
        let mut places = Vec::new();
        for element in scope.select(elements.get())? {
            let values = with_space(element.select(step.get()));
            places.extend(values.is_empty().then_some(None));
            places.extend(values.into_iter().map(|value| Some(Found::Node(value))));
        }
        Ok(places.into())
    }

    /// XPath leaves an element by its own `/`, and may still refer to the row.
    fn leaves_row(&self, _: &Page, row: &Row, is_absolute: bool) -> bool {
        is_absolute && (self.get().language() == Language::Css || row.element().is_none())
    }

    fn describe(&self) -> String {
        self.source.into()
    }

    fn explain_miss(&self, scope: Scope) -> String {
        self.get().explain_miss(|part| scope.select(part).map_or(0, |found| found.len()))
    }
}
