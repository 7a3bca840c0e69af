//! `#[page(article)]`.

use super::{Find, Finds, Found, Row, Scope, Want};
use crate::extract::page::{Page, article};

pub struct ArticleOrigin;

impl Find for ArticleOrigin {
    fn find<'a>(&self, Scope { page, .. }: Scope<'a>, want: Want) -> Result<Finds<'a>, String> {
        let whole = page.whole().map(|whole| match want.without {
            Some(without) => whole.without(without.get()),
            None => whole,
        });
        Ok(vec![whole.and_then(|whole| article::find(&whole)).map(Found::Node)].into())
    }

    fn leaves_row(&self, _: &Page, _: &Row, _: bool) -> bool {
        true
    }

    fn describe(&self) -> String {
        "page(article)".into()
    }

    fn explain_miss(&self, Scope { page, .. }: Scope) -> String {
        match page.article() {
            Some(_) => "`without` or `re` leaves nothing of the article".into(),
            None => "the page has no article".into(),
        }
    }
}
