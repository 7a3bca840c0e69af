//! The texts that are the same for every row of a page, which are read only once.

use std::cell::RefCell;
use std::rc::Rc;

use super::excerpt::Excerpt;
use super::origin::Scope;
use super::source::{Source, Take};
use crate::extract::page::Page;

type Texts<'a> = Result<Rc<[Option<Excerpt<'a>>]>, String>;

pub(super) struct PageTexts<'a> {
    page: &'a Page,
    known: RefCell<Vec<(&'static Source, Texts<'a>)>>,
}

/// [`PageTexts`] without its lifetime, so that a row may borrow it for less than that.
pub(super) trait SharedTexts {
    /// What [`Source::wanted_texts`] gives at the page. A source has one field, and so one `take`.
    fn get(&self, source: &'static Source, take: Take) -> Texts<'_>;
}

impl<'a> PageTexts<'a> {
    pub fn new(page: &'a Page) -> Self {
        Self { page, known: RefCell::default() }
    }
}

impl SharedTexts for PageTexts<'_> {
    fn get(&self, source: &'static Source, take: Take) -> Texts<'_> {
        let mut known = self.known.borrow_mut();
        if let Some((_, texts)) = known.iter().find(|(other, _)| std::ptr::eq(*other, source)) {
            return texts.clone();
        }
        let texts = source.wanted_texts(Scope { page: self.page, row: None }, take);
        let texts: Texts = texts.map(Iterator::collect);
        known.push((source, texts.clone()));
        texts
    }
}
