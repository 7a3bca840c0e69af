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

use self::outline::{Hidden, Outline};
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
    const SHORT: f32 = 1000.0;
    let outline = Outline::of(whole);
    let shown = find_in(whole, &outline);
    let prose = shown.as_ref().map_or(0.0, |&(_, prose)| prose);
    if prose >= SHORT {
        return shown.map(|(article, _)| article);
    }
    // An article may wait for a script to show it: the rest of a lead, or a whole page that is
    // streamed or faded in.
    static MARKS: LazySelector = LazySelector::css("body, main, article, h1");
    let hidden = outline.hidden.iter().filter_map(|&Hidden { element, is_in_article }| {
        let hidden = whole.at(element);
        let may_hold = is_in_article || shown.is_none() && !hidden.select(MARKS.get()).is_empty();
        may_hold.then(|| find_in(&hidden, &Outline::of(&hidden)))?
    });
    let longest = hidden.max_by(|(_, a), (_, b)| a.total_cmp(b));
    longest.filter(|&(_, more)| more > prose * 3.0).or(shown).map(|(article, _)| article)
}

/// The article in what a reader sees of `whole`, and how much prose it has.
fn find_in<'d>(whole: &Match<'d>, outline: &Outline<'d>) -> Option<(Match<'d>, f32)> {
    let scores = Scores::of(outline);
    let root = root::find(outline, &scores)?;
    let omitted = prune::omissions(outline, &scores, root)?;
    let article = whole.at(outline.parts[root].element).omitting(&mut omitted.into_iter());
    Some((article, scores.prose[root]))
}
