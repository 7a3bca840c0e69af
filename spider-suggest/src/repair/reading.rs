//! What a handle gives for a field, and how near that is to a value that the field had.

use std::ops::Range;

use foldhash::HashSet;

use super::likeness::{self, Grams, Kind, ratio};
use super::view::{Handle, Text, View};

/// The most that may stand around a value which is part of a text.
const LONGEST_AFFIXES: usize = 80;

const SEPARATORS: [char; 3] = ['·', '•', '|'];

/// The keys of what stands before and after a value in its text.
#[derive(Clone, Default, PartialEq)]
pub struct Cut(String, String);

/// What a field had on one old page.
pub struct Wanted {
    pub keys: Vec<String>,
    /// As [`Reading::id`].
    pub id: String,
    size: usize,
    grams: Grams,
}

/// What a handle gives on one page.
pub struct Reading<'v> {
    view: &'v View<'v>,
    /// Each spot, with the part of its key that is read.
    parts: Vec<(usize, Range<usize>)>,
    /// The one spelling of a value that is not text.
    quantity: Option<String>,
    pub is_cut: bool,
}

/// What a field takes.
#[derive(Clone, Copy)]
pub struct Form {
    pub kind: Kind,
    pub is_list: bool,
}

impl Wanted {
    pub fn new(view: &View, form: Form, texts: &[String]) -> Self {
        let keys: Vec<_> = texts.iter().map(|text| likeness::key(text)).collect();
        let quantity = texts.first().filter(|_| !form.is_list);
        let quantity = quantity.and_then(|text| form.kind.read(view.page, text));
        Self {
            id: quantity.unwrap_or_else(|| id_of(keys.iter().map(|key| &**key))),
            size: keys.iter().map(String::len).sum(),
            grams: Grams::of(keys.iter().map(|key| &**key)),
            keys,
        }
    }

    /// What stands around the value, if the handle's first text has more than it.
    pub fn cut_in(&self, view: &View, handle: &Handle) -> Option<Cut> {
        let ([wanted], key) = (&self.keys[..], view.key(handle.spots[0])) else { return None };
        let more = key.len().checked_sub(wanted.len())?;
        let part =
            (1..=LONGEST_AFFIXES).contains(&more).then(|| likeness::find_part(key, wanted))??;
        let is_in_url = likeness::is_url(key) && !likeness::is_url(wanted);
        // `@annlee` is an account, and not the name "Ann Lee".
        let is_account = key[..part.start].ends_with('@');
        (!is_in_url && !is_account).then(|| Cut(key[..part.start].into(), key[part.end..].into()))
    }
}

fn id_of<'a>(keys: impl Iterator<Item = &'a str>) -> String {
    let keys: std::collections::BTreeSet<_> = keys.collect();
    Vec::from_iter(keys).join(" ")
}

impl<'v> Reading<'v> {
    /// `None` if it is not of the field's kind.
    pub fn new(view: &'v View, handle: &Handle, form: Form, cut: Option<&Cut>) -> Option<Self> {
        let spots = &handle.spots[..if form.is_list { handle.spots.len() } else { 1 }];
        let part = |&spot: &usize| {
            let key = view.key(spot);
            let inside = cut.and_then(|Cut(before, after)| {
                let rest = key.strip_prefix(&**before)?.strip_suffix(&**after)?;
                (!rest.is_empty()).then(|| before.len()..before.len() + rest.len())
            });
            (spot, inside.unwrap_or(0..key.len()))
        };
        let parts: Vec<_> = spots.iter().map(part).collect();
        let (spot, first) = parts[0].clone();
        let is_cut = first.len() < view.key(spot).len();
        let mut reading = Self { view, parts, quantity: None, is_cut };
        let key = &view.key(spot)[first.clone()];
        let may_be = match form.kind {
            Kind::Text => return (!likeness::is_url(key)).then_some(reading),
            Kind::Url => {
                key.len() < 4096
                    && (likeness::is_url(key)
                        || handle.name.ends_with("@href")
                        || handle.name.ends_with("@src"))
            }
            Kind::Amount | Kind::Date => key.len() < 64 && key.contains(char::is_numeric),
        };
        let read = |reading: &Self| form.kind.read(view.page, &reading.text(0));
        let mut quantity = may_be.then(|| read(&reading))?;
        if quantity.is_none()
            && form.kind == Kind::Amount
            && !form.is_list
            && !likeness::is_url(key)
        {
            let number = likeness::only_number(key)?;
            reading.parts[0].1 = first.start + number.start..first.start + number.end;
            reading.is_cut = true;
            quantity = read(&reading);
        }
        // A date may share its line with other facts.
        if form.kind == Kind::Date && !form.is_list && key.contains(SEPARATORS) {
            let whole = std::mem::take(&mut reading.parts[0].1);
            let mut start = whole.start;
            let piece = key.split_inclusive(SEPARATORS).find_map(|piece| {
                reading.parts[0].1 = start..start + piece.trim_end_matches(SEPARATORS).len();
                start += piece.len();
                read(&reading)
            });
            reading.is_cut = true;
            quantity = piece;
        }
        reading.quantity = Some(quantity?).filter(|_| !form.is_list);
        Some(reading)
    }

    pub fn keys(&self) -> impl Iterator<Item = &'v str> {
        self.parts.iter().map(|(spot, part)| &self.view.key(*spot)[part.clone()])
    }

    pub fn count(&self) -> usize {
        self.parts.len()
    }

    pub fn size(&self) -> usize {
        self.parts.iter().map(|(_, part)| part.len()).sum()
    }

    /// Whether each of its values is a `<p>`, or else is data.
    pub fn is_of_paragraphs(&self) -> bool {
        self.parts.iter().all(|(spot, _)| match &self.view.spots[*spot].text {
            Text::Node(node) => node.name() == Some("p"),
            Text::Plain(_) => true,
        })
    }

    /// How many values it has that are not wanted, and lacks that are.
    pub fn strays(&self, wanted: &Wanted) -> usize {
        let wanted: HashSet<_> = wanted.keys.iter().map(String::as_str).collect();
        self.keys().collect::<HashSet<_>>().symmetric_difference(&wanted).count()
    }

    /// Where its first value stands. An element and the one child that fills it stand in one place.
    pub fn place(&self) -> usize {
        self.view.spots[self.parts[0].0].key.start
    }

    pub fn is_struck(&self) -> bool {
        let (start, struck) = (self.place() + self.parts[0].1.start, &self.view.struck);
        let next = struck.partition_point(|range| range.end <= start);
        struck.get(next).is_some_and(|range| range.contains(&start))
    }

    /// The same for two readings if they give the same values.
    pub fn id(&self) -> String {
        self.quantity.clone().unwrap_or_else(|| id_of(self.keys()))
    }

    pub fn text(&self, index: usize) -> String {
        let (spot, part) = self.parts[index].clone();
        let text = self.view.text(spot);
        let is_whole = part.len() == self.view.key(spot).len();
        if is_whole { text.into() } else { likeness::part_of(&text, part).into() }
    }

    pub fn texts(&self) -> Vec<String> {
        (0..self.count()).map(|index| self.text(index)).collect()
    }

    /// 1 for the same values, less for values that were edited, and 0 for others.
    pub fn nearness(&self, wanted: &Wanted, form: Form) -> f32 {
        if self.quantity.as_ref() == Some(&wanted.id) {
            return 1.0;
        }
        let is_exact = matches!(form.kind, Kind::Amount | Kind::Date) && !form.is_list;
        if is_exact || ratio(self.size(), wanted.size) < 0.4 {
            return 0.0;
        }
        if self.id() == wanted.id {
            return 1.0;
        }
        let likeness = Grams::of(self.keys()).likeness(&wanted.grams);
        let counts = ratio(self.count(), wanted.keys.len());
        // All the URLs of a site are alike, and those of one picture more so.
        let weight = if form.kind == Kind::Url { 0.5 } else { 0.8 };
        if likeness < 0.4 { 0.0 } else { weight * likeness * (0.4 + 0.6 * counts) }
    }
}
