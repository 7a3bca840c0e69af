//! Whether two values are the same, alike or of one kind.

use std::ops::Range;

use foldhash::HashSet;
use typed_spider_core::jiff::civil::Date;
use typed_spider_core::{Page, Price};

/// The longest text that is read as a number or a date.
const LONGEST_QUANTITY: usize = 60;

/// The text without what a redesign changes freely: its spacing and its case.
pub fn key(text: &str) -> String {
    let mut key = crate::text::key(text);
    key.make_ascii_lowercase();
    key
}

/// The part of `text` that has this range of its key.
pub fn part_of(text: &str, range: Range<usize>) -> &str {
    let mut at = 0;
    let mut inside = text.char_indices().filter(|&(_, c)| {
        let start = at;
        at += key(c.encode_utf8(&mut [0; 4])).len();
        at > start && range.contains(&start)
    });
    let Some(first) = inside.next() else { return "" };
    let (last, c) = inside.last().unwrap_or(first);
    &text[first.0..last + c.len_utf8()]
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    /// A number or a price.
    Amount,
    Date,
    Url,
}

impl Kind {
    pub fn of(page: &Page, text: &str) -> Self {
        let mut kinds = [Self::Url, Self::Amount, Self::Date].into_iter();
        kinds.find(|kind| kind.read(page, text).is_some()).unwrap_or(Self::Text)
    }

    /// One spelling for all the ways to write the value, if it is of this kind. Text has none.
    pub fn read(self, page: &Page, text: &str) -> Option<String> {
        let is_quantity = text.len() <= LONGEST_QUANTITY && text.contains(char::is_numeric);
        let letters = || text.chars().filter(|c| c.is_alphabetic()).count();
        match self {
            Self::Amount if is_quantity && letters() <= 3 && !text.contains(['/', ':']) => {
                Some(page.convert_text::<Price>(text).ok()?.amount.normalize().to_string())
            }
            Self::Date if is_quantity => day(page, text),
            Self::Url if is_url(text) => {
                let url = page.url().join(text).ok();
                let url = url.as_ref().map_or(text, |url| url.as_str());
                Some(url.split_once("://").map_or(url, |(_, rest)| rest).into())
            }
            _ => None,
        }
    }
}

/// Its month and its day come in rising order, so that `03/04/2020` matches either way round.
fn day(page: &Page, text: &str) -> Option<String> {
    let date = page.convert_text::<Date>(text).ok().or_else(|| {
        let numbers: Result<Vec<i16>, _> =
            text.trim().split(['/', '.', '-']).map(str::parse).collect();
        let [month @ 1..=12, day @ 1..=12, year @ 1900..=9999] = numbers.ok()?[..] else {
            return None;
        };
        Date::new(year, month as i8, day as i8).ok()
    })?;
    let (month, day) = (date.month(), date.day());
    Some(format!("{} {} {}", date.year(), month.min(day), month.max(day)))
}

pub fn is_url(text: &str) -> bool {
    ["http://", "https://", "/", "./", "../"].iter().any(|start| text.starts_with(start))
        && !text.contains(char::is_whitespace)
}

/// The address of a picture without its query, which only sizes it.
pub fn picture(url: &str) -> Option<&str> {
    let path = url.split('?').next()?;
    let (_, extension) = path.rsplit_once('.')?;
    let is_it = |own: &&str| own.eq_ignore_ascii_case(extension);
    ["jpg", "jpeg", "png", "webp", "avif", "gif"].iter().any(is_it).then_some(path)
}

/// The range of the one number in a key, such as `only3left`.
pub fn only_number(key: &str) -> Option<Range<usize>> {
    let start = key.find(|c: char| c.is_ascii_digit())?;
    let end = key.rfind(|c: char| c.is_ascii_digit())? + 1;
    let is_one = key[start..end].bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    (is_one && key.len() <= LONGEST_QUANTITY).then_some(start..end)
}

/// Where `part` is in `key`, unless it only goes on a longer number there.
pub fn find_part(key: &str, part: &str) -> Option<Range<usize>> {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_whole = |range: &Range<usize>| {
        let before = key[..range.start].trim_end_matches(['.', ',']);
        let after = key[range.end..].trim_start_matches(['.', ',']);
        !(part.starts_with(is_digit) && before.ends_with(is_digit)
            || part.ends_with(is_digit) && after.starts_with(is_digit))
    };
    key.match_indices(part).map(|(at, _)| at..at + part.len()).find(is_whole)
}

/// The runs of four bytes in some keys.
pub struct Grams(HashSet<[u8; 4]>);

impl Grams {
    pub fn of<'a>(keys: impl IntoIterator<Item = &'a str>) -> Self {
        Self(keys.into_iter().flat_map(|key| key.as_bytes().array_windows().copied()).collect())
    }

    /// Dice's coefficient, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f32 {
        let shared = self.0.intersection(&other.0).count();
        2.0 * shared as f32 / (self.0.len() + other.0.len()).max(1) as f32
    }
}

/// The marks in a number or a date, which tell its format.
pub fn spelling(key: &str) -> Vec<char> {
    let mark = |c: char| if c.is_alphabetic() { 'a' } else { c };
    let mut marks: Vec<_> = key.chars().filter(|c| !c.is_numeric()).map(mark).take(40).collect();
    marks.dedup();
    marks
}

/// The smaller over the larger.
pub fn ratio(a: usize, b: usize) -> f32 {
    a.min(b) as f32 / a.max(b).max(1) as f32
}
