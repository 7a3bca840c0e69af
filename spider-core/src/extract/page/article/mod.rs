//! The main text of a page.
//!
//! `outline` gathers the page's lines, `scores` weighs the prose in each element, `root` picks the
//! element that holds the article, and `prune` leaves out the clutter in it. Each is a few passes
//! over flat arrays.

mod hints;
mod outline;
mod prune;
mod root;
mod scores;

use typed_spider_select::{Format, Match};

use self::outline::Outline;
use self::scores::Scores;
use super::Page;
use crate::extract::lazy::LazySelector;

impl Page {
    /// The page's main text, as `#[page(article)]` finds it: the element that holds it, without the
    /// headline, captions, menus, adverts and comments. A page with no article, such as an index or
    /// a login form, gives `None`.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// # let text = "Green tea is steamed soon after it is picked, which keeps its colour. ".repeat(5);
    /// # let html = format!("<nav><a href=/>Home</a></nav><article><h1>Tea</h1><p>{text}<p><img src=leaf.jpg>");
    /// # let page = Page::new(Url::parse("https://news.example/")?, None, html);
    /// let article = page.article().ok_or_else(|| Error::new("no article"))?;
    /// assert!(article.readable_text().starts_with("Green tea"));
    /// assert!(page.markdown(&article).ends_with("![](https://news.example/leaf.jpg)"));
    /// assert_eq!(article.select(css!("img::attr(src)")).get_all(), ["leaf.jpg"]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn article(&self) -> Option<Match<'_>> {
        find(&self.whole()?)
    }

    /// The root element, if the page is HTML.
    pub(crate) fn whole(&self) -> Option<Match<'_>> {
        static ROOT: LazySelector = LazySelector::xpath("/*");
        (self.document().format() == Format::Html).then(|| self.select(ROOT.get()).first())?
    }
}

/// The article in `whole`. What `whole` leaves out has no part in the choice.
pub(crate) fn find<'d>(whole: &Match<'d>) -> Option<Match<'d>> {
    let outline = Outline::of(whole);
    let scores = Scores::of(&outline);
    let root = root::find(&outline, &scores)?;
    let omitted = prune::omissions(&outline, &scores, root)?;
    Some(whole.at(outline.parts[root].element).omitting(&mut omitted.into_iter()))
}
