//! The pattern that a few URLs share.

use typed_spider_core::Url;
use typed_spider_core::regex::Regex;
use typed_spider_core::url::Position;

use crate::ways::escaped;

pub(super) const ANY: &str = "[^/?]+";
pub(super) const DIGITS: &str = r"\d+";
pub(super) const HOST: &str = "://[^/]+";

/// A regex for `allow`. It has no `"`, since a URL's path and query have none.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pattern(pub String);

impl Pattern {
    /// Takes `example` and those of `links` that are like it, and few of `seen` besides.
    pub fn of(example: &Url, links: &[Url], seen: &[Url]) -> Self {
        let own = segments(example);
        let alike = links.iter().filter(|link| is_alike(link, example) && *link != example);
        let alike: Vec<_> = alike.collect();
        let is_by_query = example.query().is_some()
            && alike.iter().all(|link| link.path() == example.path())
            && (!alike.is_empty() || is_script(example) || example.path() == "/");
        let last = own.iter().rposition(|segment| !segment.is_empty() && !is_index(segment));
        let part = |(at, &segment): (usize, &&str)| {
            let others: Vec<_> = alike.iter().map(|link| segments(link)[at]).collect();
            // With no other to compare, all but the first of several is taken to vary.
            let may_vary = others.is_empty() && !is_by_query && (at > 0 || last == Some(0));
            generalise(segment, &others, may_vary && Some(at) <= last)
        };
        let parts: Vec<_> = own.iter().enumerate().map(part).collect();
        let end = match example.query().and_then(|query| query.split(['&', '=']).next()) {
            Some(name) if is_by_query => format!(r"\?(.*&)?{}\b", escaped(name)),
            Some(_) => r"(\?|$)".into(),
            None if alike.iter().any(|link| link.query().is_some()) => r"(\?|$)".into(),
            None => "$".into(),
        };

        // Items may lie at any depth, under a name that is enough to tell them.
        let name = parts.last().filter(|name| name.contains(DIGITS) && *name != DIGITS);
        let is_deeper = |link: &&Url| segments(link).len() != own.len();
        if let Some(by_name) = name.map(|name| Self(format!("/{name}{end}")))
            && by_name.takes_any(links.iter().filter(is_deeper))
        {
            return by_name;
        }
        let short = Self(format!("/{}{end}", parts.join("/")));
        let starts_with_word = !parts[0].is_empty() && !parts[0].contains('+');
        let whole = Self(format!("{HOST}{}", short.0));
        let is_enough = starts_with_word && !short.takes_any(seen.iter().filter(is_deeper));
        let pattern = if is_enough { short } else { whole };
        if pattern.takes(example) { pattern } else { Self::only(example) }
    }

    pub fn only(url: &Url) -> Self {
        Self(format!("{HOST}{}$", escaped(path_and_query(url))))
    }

    pub fn open_ended(self) -> Self {
        Self(self.0.strip_suffix('$').unwrap_or(&self.0).into())
    }

    /// Whether it has no word or number of its own, and so takes any page at its depth.
    pub fn is_weak(&self) -> bool {
        let own = self.0.replace(HOST, "").replace(ANY, "").replace(r"\.html", "");
        !own.contains(|c: char| c.is_ascii_alphanumeric())
    }

    pub fn takes(&self, url: &Url) -> bool {
        self.takes_any([url].into_iter())
    }

    pub fn to_rust(&self) -> String {
        format!("r\"{}\"", self.0)
    }

    fn takes_any<'a>(&self, mut urls: impl Iterator<Item = &'a Url>) -> bool {
        let is_taken = |regex: &Regex, url: &Url| regex.is_match(&url[..Position::AfterQuery]);
        Regex::new(&self.0).is_ok_and(|regex| urls.any(|url| is_taken(&regex, url)))
    }
}

/// Whether two URLs have one shape: their depth, the places of their numbers, and their ending.
pub(super) fn is_alike(a: &Url, b: &Url) -> bool {
    let shape = |url| segments(url).into_iter().map(|part| (part.is_empty(), is_number(part)));
    let names = |url: &Url| url.query_pairs().map(|(name, _)| name.into_owned()).min();
    let has_own_path = a.path() == b.path() || is_script(a);
    a.origin() == b.origin()
        && shape(a).eq(shape(b))
        && extension(a.path()) == extension(b.path())
        && (!has_own_path || a.path() == b.path() && names(a) == names(b))
}

/// The pattern of one segment of a path, from what other URLs have in its place.
fn generalise(own: &str, others: &[&str], may_vary: bool) -> String {
    if is_number(own) {
        return DIGITS.into();
    } else if !may_vary && others.iter().all(|&other| other == own) {
        return escaped(own);
    }
    let ending = extension(own);
    let stems = others.iter().chain([&own]).map(|part| part.strip_suffix(ending).unwrap_or(part));
    let stems: Vec<_> = stems.collect();
    // A short number in one name, as in `catch-22`, is no sign that every name has one.
    let is_id = |digits: &str| is_number(digits) && (stems.len() > 2 || digits.len() > 3);
    let ends_in_id = |mark| stems.iter().all(|s| s.rsplit_once(mark).is_some_and(|s| is_id(s.1)));
    let starts_in_id = |mark| stems.iter().all(|s| s.split_once(mark).is_some_and(|s| is_id(s.0)));
    let outline = with_any_digits(stems[0]);
    let stem = if stems.len() > 1 && stems.iter().all(|stem| with_any_digits(stem) == outline) {
        outline
    } else if let Some(mark) = ['-', '_'].into_iter().find(|&mark| ends_in_id(mark)) {
        format!("{ANY}{mark}{DIGITS}")
    } else if let Some(mark) = ['-', '_'].into_iter().find(|&mark| starts_in_id(mark)) {
        format!("{DIGITS}{mark}{ANY}")
    } else {
        ANY.into()
    };
    stem + &escaped(ending)
}

/// The digits of `%E8` are no number.
fn with_any_digits(text: &str) -> String {
    if text.contains('%') {
        return escaped(text);
    }
    let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let runs = runs.map(String::from_utf8_lossy);
    runs.map(|run| if is_number(&run) { DIGITS.into() } else { escaped(&run) }).collect()
}

pub(super) fn path_and_query(url: &Url) -> &str {
    &url[Position::BeforePath..Position::AfterQuery]
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn segments(url: &Url) -> Vec<&str> {
    url.path_segments().map_or(vec![""], Iterator::collect)
}

/// With its dot.
fn extension(path: &str) -> &str {
    let endings = [".html", ".htm", ".shtml", ".php", ".asp", ".aspx", ".jsp", ".cfm", ".cgi"];
    endings.into_iter().find(|ending| path.ends_with(ending)).unwrap_or_default()
}

fn is_script(url: &Url) -> bool {
    url.query().is_some() && !extension(url.path()).is_empty() && !url.path().contains("htm")
}

fn is_index(segment: &str) -> bool {
    segment.strip_suffix(extension(segment)) == Some("index")
}
