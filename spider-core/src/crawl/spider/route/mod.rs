//! Which rule takes a URL.

pub(crate) mod table;

use percent_encoding::percent_decode_str;
use typed_spider_select::routing::{self, Found, Patterns, Unclaimed};
use url::{Position, Url};

use self::table::{Matched, Rule, RuleTable, Trigger};
use crate::extract::hash_route;

/// A table as routing reads it.
struct Embedded(&'static RuleTable);

impl Patterns for Embedded {
    type Matched = Matched;

    fn scan(&self, url: &str) -> Matched {
        self.0.scan(url)
    }

    fn allowing(&self, matched: &Matched) -> impl Iterator<Item = usize> {
        let mut latest = usize::MAX;
        matched.iter().filter_map(move |pattern| {
            let rule = usize::from(self.0.owners[pattern]);
            let allows = self.0.rules[rule].allow.contains(&pattern);
            (allows && std::mem::replace(&mut latest, rule) != rule).then_some(rule)
        })
    }

    fn denies(&self, rule: usize, matched: &Matched) -> bool {
        matched.any_of(self.0.rules[rule].deny.clone())
    }
}

/// What patterns are searched in.
fn text_of(url: &Url) -> &str {
    if hash_route(url).is_some() { url.as_str() } else { &url[..Position::AfterQuery] }
}

impl RuleTable {
    /// Drops the fragment, unless it is a hash route and its page `is_rendered`, or is for a rule
    /// that renders. Any other page is the same whatever its route.
    pub(crate) fn trim_fragment(&'static self, url: &mut Url, is_rendered: bool) {
        let is_for_rendering = |url: &Url| match self.claim(url, Found::Directly, |_| true) {
            Ok(rule) | Err(Unclaimed::Denied(rule)) => self.rules[rule].renders,
            Err(_) => false,
        };
        if !(hash_route(url).is_some() && (is_rendered || is_for_rendering(url))) {
            url.set_fragment(None);
        }
    }

    /// The rule that takes `url`, of those for which `holds`.
    pub(crate) fn claim(
        &'static self,
        url: &Url,
        found: Found,
        holds: impl FnMut(usize) -> bool,
    ) -> Result<usize, Unclaimed> {
        routing::claim(&Embedded(self), text_of(url), found, holds)
    }

    /// The first rule whose patterns take `url`, for the benchmarks.
    pub fn first_match(&'static self, url: &Url) -> Option<usize> {
        self.claim(url, Found::Directly, |_| true).ok()
    }

    pub(crate) fn denies(&'static self, rule: usize, url: &Url) -> bool {
        self.scan(text_of(url)).any_of(self.rules[rule].deny.clone())
    }

    pub(crate) fn start(&self) -> Option<usize> {
        self.rules.iter().position(|rule| rule.trigger == Trigger::Start)
    }
}

impl Rule {
    /// The text of each named group in `url`, without percent-escapes.
    pub(crate) fn groups_in(&self, url: &Url) -> Vec<Option<String>> {
        let text = text_of(url);
        let captures = self.captures.iter().find_map(|regex| regex.get().captures(text));
        let group = |name: &&str| {
            let written = captures.as_ref()?.name(name)?.as_str();
            // Escapes of another encoding stay as they are, which loses nothing.
            Some(percent_decode_str(written).decode_utf8().unwrap_or(written.into()).into_owned())
        };
        self.groups.iter().map(group).collect()
    }
}
