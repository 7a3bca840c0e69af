//! A spider's `rules!`, from one page of the kind that is wanted and the site's own links.

mod explore;
mod listing;
mod pager;
mod pattern;

use typed_spider_core::{Page, Url};

use self::explore::{Explorer, Findings};
use self::pager::Pager;
use self::pattern::Pattern;

const FOLLOW_ALL: &str = r#"// No pattern was found for the listings, so this follows every link.
    allow().deny(r"/(login|logout|cart)\b")"#;

/// The way from a site's start to the pages like an example.
#[derive(Debug)]
pub struct Rules {
    /// Where a crawl starts.
    pub starts: Vec<Url>,
    /// Other pages of the example's kind, which were fetched on the way.
    pub siblings: Vec<Page>,
    /// The rule of the pages that have items, up to its action.
    item: String,
    /// The rules on either side of it, which follow links, up to their actions.
    before: Option<String>,
    after: Option<String>,
}

impl Rules {
    /// Looks for listings that link to pages like `example`, in at most a dozen calls of `fetch`.
    /// `has_item` says whether a page is of the example's kind.
    pub fn to_pages_like(
        example: &Page,
        fetch: &mut dyn FnMut(&Url) -> Option<Page>,
        has_item: &dyn Fn(&Page) -> bool,
    ) -> Self {
        let found = Explorer::new(example, fetch, has_item).run();
        let url = example.url();
        let pattern = Pattern::of(url, &found.item_links, &found.seen);
        let follow = follow_patterns(&found);
        let within = found.container.as_ref().filter(|_| pattern.is_weak());
        let has_overlap = found.listings.iter().any(|listing| pattern.takes(listing));
        let is_item_last = has_overlap && within.is_none();
        // A rule that comes first must leave the example to the item's rule.
        let is_lost = follow.is_empty() || is_item_last && follow.iter().any(|p| p.takes(url));

        let mut item = vec![format!("allow({})", list([&pattern]))];
        item.extend(within.map(|within| format!(".within(css({within:?}))")));
        item.push(format!(".example({:?})", url.as_str()));
        item.extend(is_lost.then(|| ".follow()".into()));
        let follow = format!("allow({})", list(&follow));
        let (before, after) = match (is_lost, is_item_last) {
            (true, _) => (None, Some(FOLLOW_ALL.into())),
            (_, true) => (Some(follow), None),
            _ => (None, Some(follow)),
        };
        let item = item.join("\n        ");
        Self { starts: found.starts, siblings: found.siblings, item, before, after }
    }

    /// For a listing whose rows are the items: it and its further pages.
    pub fn to_rows_of(listing: &Page) -> Self {
        let (url, pager) = (listing.url(), Pager::of(listing));
        let mut patterns: Vec<_> = pager.iter().map(Pager::of_this_listing).collect();
        if !patterns.iter().any(|pattern| pattern.takes(url)) {
            patterns.insert(0, Pattern::only(url));
        }
        let mut item = vec![format!("allow({})", list(&patterns))];
        let again = pager.as_ref().and_then(Pager::first_page_again);
        item.extend(again.map(|again| format!(".deny({})", list([&again]))));
        item.push(".follow()".into());
        let item = item.join("\n        ");
        Self { starts: vec![url.clone()], siblings: Vec::new(), item, before: None, after: None }
    }

    /// The rules as indented lines, for items of this type. With `renders`, each page is rendered.
    pub fn to_rust(&self, item_type: &str, renders: bool) -> String {
        let render = if renders { ".render()" } else { "" };
        let rule = |trigger: &str, action: &str| format!("    {trigger}{render} => {action},\n");
        let follow = |trigger: &str| rule(trigger, "follow");
        let mut text = String::new();
        text.extend(renders.then(|| follow("start")));
        text.extend(self.before.as_deref().map(follow));
        text += &rule(&self.item, &format!("item({item_type})"));
        text.extend(self.after.as_deref().map(follow));
        text
    }
}

fn list<'a>(patterns: impl IntoIterator<Item = &'a Pattern>) -> String {
    patterns.into_iter().map(Pattern::to_rust).collect::<Vec<_>>().join(", ")
}

/// The patterns of the pages between the start and the items.
fn follow_patterns(found: &Findings) -> Vec<Pattern> {
    let pagers: Vec<_> = found.pagers.iter().map(Pager::of_any_listing).collect();
    let indexes = found.indexes.iter().map(|(url, alike)| Pattern::of(url, alike, &found.seen));
    // A longer listing may have pages though none was seen, and they most often start as it does.
    let indexes = indexes.map(|index| if pagers.is_empty() { index.open_ended() } else { index });
    let mut patterns = Vec::new();
    for pattern in indexes.chain(pagers.iter().cloned()) {
        if !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
    patterns
}

/// For `--repair`: a pattern, as a literal, that takes most of `wanted` and none of `others`.
pub fn link_pattern(wanted: &[Url], others: &[Url]) -> Option<String> {
    let pattern = Pattern::of(wanted.first()?, wanted, others);
    let takes = |urls: &[Url]| urls.iter().take(200).filter(|url| pattern.takes(url)).count();
    (2 * takes(wanted) > wanted.len().min(200) && takes(others) == 0).then(|| pattern.to_rust())
}
