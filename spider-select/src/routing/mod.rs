//! Which rule takes a URL. The checks of `rules!` and the engine both ask here, so they agree.

mod extensions;

pub use self::extensions::{SKIPPED_EXTENSIONS, is_file};
use self::extensions::{may_name_a_page, skipped_extension};

/// The patterns of a spider's rules. Rules are known by their places in the list.
pub trait Patterns {
    /// A set of patterns.
    type Matched;

    /// The patterns that have a match in `url`.
    fn scan(&self, url: &str) -> Self::Matched;

    /// The rules with an `allow` pattern among `matched`, in order.
    fn allowing(&self, matched: &Self::Matched) -> impl Iterator<Item = usize>;

    /// Whether `rule` has a `deny` pattern among `matched`.
    fn denies(&self, rule: usize, matched: &Self::Matched) -> bool;
}

/// How the crawl came by a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// As a link in a page.
    InPage,
    /// As an entry of a sitemap or a feed.
    InSitemap,
    /// As a start, a hand-made request or a redirect, which no extension rules out.
    Directly,
}

/// Why no rule takes a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unclaimed {
    /// No `allow` pattern has a match in it.
    NoMatch,
    /// By this rule's `deny`.
    Denied(usize),
    /// This rule matches, but does not name the file's extension.
    Extension(usize),
    /// This rule's `within` or `when` does not hold.
    Condition(usize),
}

/// Whether a URL's fragment names a view of an app, as `/tea/7` and `!/tea/7` do, rather than a
/// place in a page.
pub fn is_route(fragment: &str) -> bool {
    fragment.starts_with(['/', '!']) && !fragment.trim_start_matches(['/', '!']).is_empty()
}

/// The first rule that allows `url`, does not deny it, and for which `holds`. The URL is absolute,
/// and has no fragment but a route.
///
/// A link or a sitemap entry with a skipped extension goes to a rule that names the extension. If
/// there is none, it is routed as usual only if it may be a page, as `/wiki/Node.js` is.
///
/// # Errors
/// With the reason of the first rule that allows the URL.
#[inline]
pub fn claim(
    rules: &impl Patterns,
    url: &str,
    found: Found,
    mut holds: impl FnMut(usize) -> bool,
) -> Result<usize, Unclaimed> {
    let matched = rules.scan(url);
    let mut first = |ignores_extension: &dyn Fn(usize) -> bool| {
        let mut refusal = None;
        for rule in rules.allowing(&matched) {
            refusal.get_or_insert(if rules.denies(rule, &matched) {
                Unclaimed::Denied(rule)
            } else if ignores_extension(rule) {
                Unclaimed::Extension(rule)
            } else if !holds(rule) {
                Unclaimed::Condition(rule)
            } else {
                return Ok(rule);
            });
        }
        Err(refusal.unwrap_or(Unclaimed::NoMatch))
    };
    let Some(extension) = (found != Found::Directly).then(|| skipped_extension(url)).flatten()
    else {
        return first(&|_| false);
    };
    // A rule names an extension if it would not match the URL with another.
    let mut other = url.to_owned();
    other.replace_range(extension.clone(), &"q".repeat(extension.len()));
    let other = rules.scan(&other);
    match first(&|rule| rules.allowing(&other).any(|allowing| allowing == rule)) {
        Err(_) if may_name_a_page(&url[..extension.end], found) => first(&|_| false),
        claim => claim,
    }
}
