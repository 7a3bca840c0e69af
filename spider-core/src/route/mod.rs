//! Which rule takes a URL, and how its callback is called.

pub(crate) mod callback;
pub(crate) mod extensions;
pub(crate) mod output;
pub(crate) mod table;

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use self::table::{Rule, RuleTable, Trigger};

/// Why no rule takes a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unclaimed {
    NoMatch,
    /// By this rule's `deny`.
    Denied(usize),
    /// This rule matches, but does not name the file's extension.
    Extension(usize),
    /// This rule's `within` or `when` does not hold.
    Condition(usize),
}

impl RuleTable {
    /// The first rule that allows `url`, does not deny it, and for which `holds`. A link found in
    /// a page must also not lead to a skipped type of file.
    pub(crate) fn claim(
        &'static self,
        url: &Url,
        is_link: bool,
        mut holds: impl FnMut(usize) -> bool,
    ) -> Result<usize, Unclaimed> {
        let text = &url[..Position::AfterQuery];
        let matched = self.scan(text);
        let mut refusal = None;
        let mut tried = usize::MAX;
        for pattern in matched.iter() {
            let index = usize::from(self.owners[pattern]);
            let rule = &self.rules[index];
            if !rule.allow.contains(&pattern) || std::mem::replace(&mut tried, index) == index {
                continue;
            }
            refusal.get_or_insert(if matched.any_of(rule.deny.clone()) {
                Unclaimed::Denied(index)
            } else if is_link && self.skips_extension(rule, url) {
                Unclaimed::Extension(index)
            } else if !holds(index) {
                Unclaimed::Condition(index)
            } else {
                return Ok(index);
            });
        }
        Err(refusal.unwrap_or(Unclaimed::NoMatch))
    }

    /// The first rule whose patterns take `url`, for the benchmarks.
    pub fn first_match(&'static self, url: &Url) -> Option<usize> {
        self.claim(url, false, |_| true).ok()
    }

    /// A rule names an extension if it would not match the URL with another.
    fn skips_extension(&'static self, rule: &Rule, url: &Url) -> bool {
        extensions::skipped_extension(url).is_some_and(|extension| {
            let mut other = url[..Position::AfterQuery].to_owned();
            other.replace_range(extension.clone(), &"q".repeat(extension.len()));
            self.scan(&other).any_of(rule.allow.clone())
        })
    }

    pub(crate) fn denies(&'static self, rule: usize, url: &Url) -> bool {
        self.scan(&url[..Position::AfterQuery]).any_of(self.rules[rule].deny.clone())
    }

    pub(crate) fn start(&self) -> Option<usize> {
        self.rules.iter().position(|rule| rule.trigger == Trigger::Start)
    }
}

impl Rule {
    /// The text of each named group in `url`, without percent-escapes.
    pub(crate) fn groups_in(&self, url: &Url) -> Vec<Option<String>> {
        let text = &url[..Position::AfterQuery];
        let captures = self.captures.iter().find_map(|regex| regex.get().captures(text));
        let group = |name: &&str| {
            let written = captures.as_ref()?.name(name)?.as_str();
            // Escapes of another encoding stay as they are, which loses nothing.
            Some(percent_decode_str(written).decode_utf8().unwrap_or(written.into()).into_owned())
        };
        self.groups.iter().map(group).collect()
    }
}
