//! What is known of a page that a browser has drawn, besides its markup.

use super::Page;
use crate::extract::error::{Error, Result};

#[derive(Default)]
pub(crate) struct Drawing {
    /// The JSON that its scripts fetched, in the order in which they asked.
    pub replies: Vec<Page>,
    /// Whether there was more of that than could be kept.
    pub lacks_replies: bool,
    /// Why it may hold only a part of its list.
    pub cut: Option<String>,
    /// Any other reason to doubt that it was ready.
    pub warning: Option<String>,
}

impl Page {
    /// The JSON that a rendered page fetched, in the order in which it asked. Each reply is a page
    /// of its own. A page that was not rendered has none.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// fn names(page: &Page) -> Result<Vec<String>> {
    ///     let mut names = Vec::new();
    ///     for reply in page.replies()?.iter().filter(|reply| reply.url().path() == "/api/teas") {
    ///         names.extend(reply.json::<Vec<String>>()?);
    ///     }
    ///     Ok(names)
    /// }
    /// # assert!(names(&Page::new(Url::parse("https://shop.example/")?, None, ""))?.is_empty());
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If together they were larger than `--max-body-size`, and so were not kept.
    pub fn replies(&self) -> Result<&[Page]> {
        match self.drawing() {
            Some(drawing) if drawing.lacks_replies => Err(Error::new(
                "the page's JSON replies are too large to keep; raise --max-body-size",
            )),
            drawing => Ok(drawing.map_or(&[], |drawing| &drawing.replies)),
        }
    }

    /// Whether a browser step ended before the page's list did, as `scroll` does at
    /// `--max-repeats`. The summary gives the reason, and no item counts as gone from such a page.
    pub fn is_cut_short(&self) -> bool {
        self.drawing().is_some_and(|drawing| drawing.cut.is_some())
    }

    pub(crate) fn drawing(&self) -> Option<&Drawing> {
        self.drawing.as_deref()
    }

    pub(crate) fn with_drawing(self, drawing: Drawing) -> Self {
        Self { drawing: Some(drawing.into()), ..self }
    }

    /// The view that a hash route names, of the document that was fetched without it.
    pub(crate) fn with_route(mut self, route: &str) -> Self {
        self.url.set_fragment(Some(route));
        self.base.take();
        self
    }
}
