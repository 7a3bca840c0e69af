//! The mistakes in rules that are more than syntax: what can never fire, and examples that miss.

use std::cell::OnceCell;
use std::slice;

use syn::LitStr;
use typed_spider_select::SelectorError;
use typed_spider_select::routing::{self, Found, Patterns, SKIPPED_EXTENSIONS, Unclaimed};
use url::{Position, Url};

use super::automaton::Matcher;
use super::model::{Rule, Rules, Trigger};
use super::pattern::Pattern;
use super::reach::Urls;
use crate::errors::{Errors, error};

struct Checker<'a> {
    rules: &'a [Rule],
    matcher: &'a Matcher,
    urls: Urls,
}

pub fn check(rules: &Rules, matcher: &Matcher, errors: &mut Errors) {
    let checkers = [(); 2].map(|()| OnceCell::new());
    for (index, rule) in rules.rules.iter().enumerate() {
        let renders = rule.render.is_some();
        let checker = checkers[usize::from(renders)].get_or_init(|| Checker {
            rules: &rules.rules,
            matcher,
            urls: Urls::new(renders),
        });
        let earlier_errors = errors.count();
        for (pattern, number) in rule.allow.iter().chain(&rule.deny).zip(rule.first_pattern..) {
            errors.keep(checker.check_pattern(pattern, number));
        }
        if rule.is_broken || errors.count() > earlier_errors {
            continue;
        }
        let is_reached = match rule.trigger {
            Trigger::Url => checker.check_reached(index),
            _ => checker.check_single(index),
        };
        if errors.keep(is_reached).is_some() {
            for example in &rule.examples {
                errors.keep(checker.check_example(index, example));
            }
        }
    }
}

/// The rules that a test picks, as if there were no others.
struct Only<'a, F>(&'a Checker<'a>, F);

impl<F: Fn(usize) -> bool> Patterns for Only<'_, F> {
    type Matched = Vec<bool>;

    fn scan(&self, url: &str) -> Vec<bool> {
        self.0.matcher.scan(url)
    }

    fn allowing(&self, matched: &Vec<bool>) -> impl Iterator<Item = usize> {
        let allows = |&rule: &usize| matched[self.0.rules[rule].allow_numbers()].contains(&true);
        (0..self.0.rules.len()).filter(|&rule| self.1(rule)).filter(allows)
    }

    fn denies(&self, rule: usize, matched: &Vec<bool>) -> bool {
        matched[self.0.rules[rule].deny_numbers()].contains(&true)
    }
}

impl Checker<'_> {
    /// Where the engine would send `url`, if it had only the rules that are `picked`.
    fn claim(
        &self,
        url: &str,
        found: Found,
        picked: impl Fn(usize) -> bool,
    ) -> Result<usize, Unclaimed> {
        routing::claim(&Only(self, picked), url, found, |_| true)
    }

    fn check_pattern(&self, pattern: &Pattern, number: usize) -> syn::Result<()> {
        if let Some((_, source)) =
            self.matcher.oversized.iter().find(|(oversized, _)| *oversized == number)
        {
            let built = regex::Regex::new(source)
                .and_then(|_| regex::Regex::new(&pattern.whole.to_string()));
            return built
                .map(drop)
                .map_err(|fault| error(&pattern.literal, fault, "use smaller counts"));
        }
        let is_guessed =
            self.urls.guesses(pattern).iter().any(|url| self.matcher.scan(url)[number]);
        if is_guessed || self.urls.any(&[slice::from_ref(pattern)], |matched| matched[0]) {
            return Ok(());
        }
        let source = pattern.literal.value();
        let (at, help) = why_nothing_matches(&source);
        let range = at.map_or(0..source.len(), |at| at..at + 1);
        let error = SelectorError::new(&source, range, "no URL can match this pattern").help(help);
        Err(syn::Error::new_spanned(&pattern.literal, error))
    }

    fn check_single(&self, index: usize) -> syn::Result<()> {
        let rule = &self.rules[index];
        match self.rules[..index].iter().any(|earlier| earlier.label() == rule.label()) {
            true => Err(error(
                &rule.head,
                format!("there is already a `{}` rule", rule.label()),
                "keep one",
            )),
            false => Ok(()),
        }
    }

    fn check_reached(&self, index: usize) -> syn::Result<()> {
        let rule = &self.rules[index];
        let guesses = rule.allow.iter().flat_map(|pattern| self.urls.guesses(pattern));
        let taken: Vec<_> = guesses
            .filter(|url| self.claim(url, Found::Directly, |r| r == index).is_ok())
            .collect();
        if taken.is_empty() && !self.urls.any(&[&rule.allow, &rule.deny], |m| m[0] && !m[1]) {
            let message = "this rule never fires: its `deny` takes away all that it allows";
            return Err(error(&rule.head, message, "narrow the `deny`"));
        }
        let hides = |&(place, earlier): &(usize, &Rule)| {
            let gets_past = |url: &str| {
                self.claim(url, Found::InPage, |r| r == place || r == index) == Ok(index)
            };
            earlier.is_certain()
                && !earlier.acts_like(rule)
                && !taken.iter().any(|url| gets_past(url))
                && !self.urls.any(&[&rule.allow, &rule.deny, &earlier.allow, &earlier.deny], |m| {
                    m[0] && !m[1] && (!m[2] || m[3])
                })
                // The earlier rule passes over files whose extension it does not name.
                && !taken.iter().flat_map(|url| as_files(url)).any(|url| gets_past(&url))
        };
        self.rules[..index].iter().enumerate().find(hides).map_or(Ok(()), |(_, earlier)| {
            let message = format!(
                "this rule never fires: {} comes first and takes all its URLs",
                describe(earlier)
            );
            Err(error(
                &rule.head,
                message,
                "move this rule above that one, or narrow that one with `$` or `.deny(..)`",
            ))
        })
    }

    fn check_example(&self, index: usize, example: &LitStr) -> syn::Result<()> {
        let url = Url::parse(&example.value())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            error(example, "this is not a whole URL", "start it with https:// and the host")
        })?;
        let has_route =
            self.rules[index].render.is_some() && url.fragment().is_some_and(routing::is_route);
        let url = if has_route { url.as_str() } else { &url[..Position::AfterQuery] };
        let seen_as = if url == example.value() {
            String::new()
        } else {
            format!(" (rules see it as {url})")
        };

        let own = self.claim(url, Found::InPage, |rule| rule == index);
        let is_rival = |rule: usize| rule >= index || self.rules[rule].is_certain();
        let (message, help) = match (self.claim(url, Found::InPage, is_rival), own) {
            (Ok(taker), _) if taker == index => return Ok(()),
            (Ok(rival), _) if rival < index => (
                format!("this example goes to an earlier rule, {}", describe(&self.rules[rival])),
                "move this rule above that one, or narrow that one",
            ),
            (_, Err(Unclaimed::Denied(_))) => {
                let rule = &self.rules[index];
                let matched = self.matcher.scan(url);
                let mut denials = rule.deny.iter().zip(&matched[rule.deny_numbers()]);
                let pattern =
                    denials.find(|(_, is_match)| **is_match).map(|(p, _)| p.literal.value());
                (
                    format!(
                        "this example is denied by \"{}\"{seen_as}",
                        pattern.unwrap_or_default()
                    ),
                    "narrow the `deny`, or mend the example",
                )
            }
            (_, Ok(_) | Err(Unclaimed::Extension(_))) => (
                "a link to this example passes this rule by, for its file extension".into(),
                r"name the extension in the pattern, as in `\.pdf$`",
            ),
            (taker, Err(_)) => {
                let goes_to = taker.map_or("no rule".into(), |later| describe(&self.rules[later]));
                (
                    format!("this example does not match its rule, and goes to {goes_to}{seen_as}"),
                    r"mend the pattern; `?` and `.` need a backslash, and `$` allows nothing after it",
                )
            }
        };
        Err(error(example, message, help))
    }
}

/// `url` with each skipped extension, both after its own and in its place.
fn as_files(url: &str) -> impl Iterator<Item = String> {
    let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let stem = path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/'));
    let stems = stem.map(|(stem, _)| stem).into_iter().chain([path]);
    stems.flat_map(move |stem| {
        SKIPPED_EXTENSIONS.iter().map(move |extension| format!("{stem}.{extension}{query}"))
    })
}

fn describe(rule: &Rule) -> String {
    format!("`{} => {}`", rule.label(), rule.action.label())
}

/// The likely place of the fault in a pattern that matches no URL, and the fix.
fn why_nothing_matches(source: &str) -> (Option<usize>, &'static str) {
    let is_plain = |at: usize| !source[..at].ends_with(['\\', '[']);
    let find =
        |wanted: &[char]| source.match_indices(wanted).map(|(at, _)| at).find(|&at| is_plain(at));
    if let Some(at) = find(&['$']).filter(|&at| at + 1 < source.len()) {
        (
            Some(at),
            r"`$` is the end of the URL: move it to the end, or write `\$` for the character",
        )
    } else if let Some(at) = source.find("#/").or(source.find("#!")) {
        (Some(at), "only a rule that renders sees a hash route: add `.render()`")
    } else if let Some(at) = source.find('#') {
        (Some(at), "a URL's fragment is dropped before rules see it: leave it out")
    } else if let Some(at) = source.find([' ', '"', '<', '>']).filter(|_| !source.contains("(?<")) {
        (
            Some(at),
            "a URL holds this character as an escape: write %20 for a space, %22, %3C or %3E",
        )
    } else if let Some(at) = find(&['^']) {
        (
            Some(at),
            "`^` is the start of the whole URL, such as https://example.com/ in lower case: drop it",
        )
    } else {
        (
            None,
            "patterns are searched in the whole URL, which has no spaces, control characters or fragment",
        )
    }
}
