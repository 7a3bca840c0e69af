//! The shapes that a URL has. Each stands for a regex, which matches exactly the URLs of that shape.

use smallvec::SmallVec;
use url::{Position, Url};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const FOLDERS: usize = 3;
const PAIRS: usize = 4;
const DEPTHS: [usize; 4] = [4, 6, 8, 12];
/// A longer last segment names one page, and so is no shape of many.
const LONGEST_NAME: usize = 20;
/// Stands for a run of digits in a template. No URL has it.
const DIGITS: char = '\0';

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub id: u64,
    pub kind: Kind,
}

/// Each is of one origin, and takes any number for any other. The plainest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Below the folder that takes this many bytes of the template: `/calendar/2027/1`.
    Folder(usize),
    /// This path, with at least so many pairs in its query: `/list?size=m&colour=red`.
    Pairs(usize),
    /// This path alone: `/week-2027-1.html`.
    Path,
    /// With the name of the pair at this place in its query: `?sort=`.
    Name(usize),
    /// With at least so many segments: `/a/b/a/b/a/b`.
    Depth(usize),
    /// Its first segment, and how many segments and pairs it has. A URL has one, and it has no regex.
    Family,
}

pub(super) type Shapes = SmallVec<[Shape; 12]>;

/// Its family is the first.
pub(super) fn shapes_of(url: &Url) -> Shapes {
    let origin = xxh3_64_with_seed(url[..Position::BeforePath].as_bytes(), 0);
    let shape = |kind, sort: usize, number: usize, text: &str| {
        let seed = origin ^ (number << 3 | sort) as u64;
        Shape { id: xxh3_64_with_seed(text.as_bytes(), seed), kind }
    };
    let (path, query) = split(url);
    let slashes = || memchr::memchr_iter(b'/', path.as_bytes());
    let pairs = || query.into_iter().flat_map(|query| query.split('&'));
    let depth = slashes().count();
    let width = pairs().take(PAIRS).count();

    let first = &path[..slashes().nth(1).unwrap_or(path.len())];
    let mut shapes = Shapes::new();
    shapes.push(shape(Kind::Family, 0, depth.min(8) << 3 | width, first));
    let ends = slashes().skip(1).take(FOLDERS).map(|slash| slash + 1);
    let folders = ends.filter(|&end| end < path.len());
    shapes.extend(folders.map(|end| shape(Kind::Folder(end), 1, 0, &path[..end])));
    shapes.extend((1..=width).map(|least| shape(Kind::Pairs(least), 2, least, &path)));
    let last = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    if width == 0 && last.len() <= LONGEST_NAME && path.contains(DIGITS) {
        shapes.push(shape(Kind::Path, 3, 0, &path));
    }
    let names = pairs().enumerate().filter_map(|(at, pair)| Some((at, pair.split_once('=')?.0)));
    shapes.extend(names.map(|(at, name)| shape(Kind::Name(at), 4, 0, name)));
    let depths = DEPTHS.into_iter().filter(|&least| depth >= least);
    shapes.extend(depths.map(|least| shape(Kind::Depth(least), 5, least, "")));
    shapes
}

/// The regex of one of `url`'s shapes.
pub(super) fn pattern(url: &Url, kind: Kind) -> Option<String> {
    let (path, query) = split(url);
    let rest = match kind {
        Kind::Folder(end) => escaped(&path[..end]) + "[^?]",
        Kind::Pairs(least) => escaped(&path) + r"\?" + &".*&".repeat(least - 1),
        Kind::Path => escaped(&path) + "$",
        Kind::Name(at) => {
            let (name, _) = query?.split('&').nth(at)?.split_once('=')?;
            format!(r"/[^?]*\?(?:.*&)?{}=", escaped(name))
        }
        Kind::Depth(least) => format!("(?:/[^/?]*){{{least}}}"),
        Kind::Family => return None,
    };
    Some(format!("^{}{rest}", escaped(&url[..Position::BeforePath])))
}

/// The template of its path, and its query. Rules see a hash route as more of either.
fn split(url: &Url) -> (String, Option<&str>) {
    let rest = &url[Position::BeforePath..];
    let (path, query) = rest.split_once('?').unzip();
    (template(path.unwrap_or(rest)), query)
}

/// The digits of an escape are part of a letter, and so they stay.
fn template(path: &str) -> String {
    let mut template = String::with_capacity(path.len());
    let mut escape_left = 0;
    for character in path.chars() {
        if escape_left > 0 || !character.is_ascii_digit() {
            template.push(character);
        } else if !template.ends_with(DIGITS) {
            template.push(DIGITS);
        }
        escape_left = if character == '%' { 2 } else { u8::saturating_sub(escape_left, 1) };
    }
    template
}

/// `regex::escape` would also escape `-`, `&` and `~`, which a reader does not expect.
fn escaped(template: &str) -> String {
    let mut pattern = String::new();
    for character in template.chars() {
        match character {
            DIGITS => pattern.push_str(r"\d+"),
            _ if r"\.+*?()|[]{}^$".contains(character) => pattern.extend(['\\', character]),
            _ => pattern.push(character),
        }
    }
    pattern
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_pattern_matches_the_urls_of_its_shape_and_no_other() {
        let pieces = ["", "/", "a", "1", "%2", "?", "&", "a=", "/(/#/"];
        let count = pieces.len();
        let url = |number: usize| {
            let rest: String = (0..4).map(|at| pieces[number / count.pow(at) % count]).collect();
            let url = Url::parse(&format!("http://a.example/{rest}")).unwrap();
            (shapes_of(&url), url)
        };
        let urls: Vec<_> = (0..count.pow(4)).map(url).collect();
        let mut tried = HashSet::new();
        for (shapes, example) in urls.iter().step_by(101) {
            for shape in shapes.iter().skip(1).filter(|shape| tried.insert(shape.id)) {
                let regex = regex::Regex::new(&pattern(example, shape.kind).unwrap()).unwrap();
                for (others, url) in &urls {
                    let has_it = others.iter().any(|other| other.id == shape.id);
                    assert_eq!(regex.is_match(url.as_str()), has_it, "{regex} on {url}");
                }
            }
        }
        assert!(tried.len() > 50);
    }
}
