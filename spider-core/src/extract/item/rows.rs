//! Reads whole items: the one of a page, its rows, or the one at a match.

use typed_spider_select::Match;

use super::Extract;
use super::error::{ExtractError, FieldError};
use super::field::Fields;
use super::origin::{Count, Row, Scope};
use super::page_texts::{PageTexts, SharedTexts};
use crate::extract::page::Page;

pub(super) fn read_first<T: Extract>(page: &Page) -> Result<T, ExtractError> {
    let mut first = None;
    read_rows(page, Count::One, &mut |item| first = first.take().or(Some(item)));
    first.unwrap_or_else(|| {
        let rows = T::rows().filter(|rows| rows.is_data());
        let miss = rows.map(|rows| rows.finder().explain_miss(Scope { page, row: None }));
        let miss = miss.map(|miss| format!(": {miss}")).unwrap_or_default();
        Err(whole_item_error::<T>(page, &format!("no row matches{miss}")))
    })
}

pub(super) fn read_all<T: Extract>(page: &Page) -> Vec<Result<T, ExtractError>> {
    let mut items = Vec::new();
    read_rows(page, Count::Many, &mut |item| items.push(item));
    items
}

pub(super) fn read_at<T: Extract>(page: &Page, found: &Match) -> Result<T, ExtractError> {
    let row = Row::alone(found.clone());
    read(Scope { page, row: Some(&row) }, &PageTexts::new(page), None)
}

fn read_rows<T: Extract>(page: &Page, count: Count, give: &mut dyn FnMut(Result<T, ExtractError>)) {
    if page.document().is_too_long() {
        return give(Err(whole_item_error::<T>(page, "the page is over the limit of 512 MiB")));
    }
    #[cfg(feature = "repair")]
    super::survey::note::<T>(page);
    let shared = PageTexts::new(page);
    let whole = Scope { page, row: None };
    let Some(rows) = T::rows() else { return give(read(whole, &shared, None)) };
    page.note(T::NAME, || {
        let mut found = 0;
        whole.each_row(rows, Count::Many, &mut |row| found += usize::from(row.is_ok()));
        match found {
            0 => format!("no rows: {}", rows.finder().explain_miss(whole)),
            found => format!("{found} rows"),
        }
    });
    let mut index = 0;
    whole.each_row(rows, count, &mut |row| {
        match row {
            Ok(Some(row)) => give(read(row, &shared, Some(index))),
            Ok(None) => {}
            Err(reason) => give(Err(whole_item_error::<T>(page, &reason))),
        }
        index += 1;
    });
}

fn read<'a, T: Extract>(
    scope: Scope<'a>,
    shared: &'a dyn SharedTexts,
    row: Option<usize>,
) -> Result<T, ExtractError> {
    let page = scope.page;
    let mut fields = Fields::new(scope, shared);
    let item = T::read(&mut fields).inspect(|_| page.count_matches(T::NAME, &fields.matches));
    let url = || page.url().clone().into();
    item.ok_or_else(|| ExtractError { item: T::NAME, row, url: url(), fields: fields.errors })
}

fn whole_item_error<T: Extract>(page: &Page, reason: &str) -> ExtractError {
    let selector = T::rows().map_or("/".into(), |rows| rows.finder().describe());
    let error = FieldError { field: T::NAME.into(), selector, value: None, reason: reason.into() };
    ExtractError { item: T::NAME, row: None, url: page.url().clone().into(), fields: vec![error] }
}
