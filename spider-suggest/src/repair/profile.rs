//! What the old pages tell of a field: its values, their shape, and the names that they went by.

use foldhash::{HashMap, HashSet};

use super::likeness::{self, Grams, Kind, ratio, spelling};
use super::reading::{Cut, Form, Reading, Wanted};
use super::view::{Handle, Sort, View};
use super::words;

/// A field, with its values on each old page.
pub struct Known<'a> {
    pub name: &'a str,
    pub is_list: bool,
    pub values: Vec<Vec<String>>,
}

/// How a name did on the old pages.
#[derive(Default)]
pub struct Record {
    /// From 0 to 1: how well it gave the field's values.
    pub fit: f32,
    pub cut: Option<Cut>,
}

pub struct Profile<'v> {
    pub form: Form,
    /// For each old page on which the field has a value.
    pub wanted: Vec<Option<Wanted>>,
    pub records: HashMap<&'v str, Record>,
    /// How well each word says what the field is, from 0 to 1.
    meanings: HashMap<String, f32>,
    /// The words of its own name that the site used too, as `prep` in `prep_time`.
    required: Vec<String>,
    qualifiers: HashSet<String>,
    has_site_name: bool,
    /// Whether its values are most of the page's main text.
    pub is_prose: bool,
    /// For a list: by how many values the nearest name missed it, on the worst page.
    pub strays: usize,
    /// For a list: whether the nearest name's values were paragraphs on every page.
    pub is_of_paragraphs: bool,
}

impl<'v> Profile<'v> {
    /// `None` if the field has no value on any page.
    pub fn new(field: &Known, old: &'v [View]) -> Option<Self> {
        let pages = || old.iter().zip(&field.values);
        let mut kinds =
            pages().filter_map(|(view, values)| Some(Kind::of(view.page, values.first()?)));
        let first = kinds.next()?;
        let kind = if kinds.all(|kind| kind == first) { first } else { Kind::Text };
        let form = Form { kind, is_list: field.is_list };
        let wanted = pages()
            .map(|(view, values)| (!values.is_empty()).then(|| Wanted::new(view, form, values)));
        let wanted: Vec<_> = wanted.collect();
        let known =
            || old.iter().zip(&wanted).filter_map(|(view, own)| Some((view, own.as_ref()?)));
        let share = 1.0 / known().count() as f32;

        let mut records: HashMap<&str, Record> = HashMap::default();
        let (mut strays, mut is_of_paragraphs) = (0, form.is_list);
        for (view, wanted) in known() {
            let mut nearest = (usize::MAX, true);
            for handle in &view.handles {
                let record = records.entry(&handle.name).or_default();
                let reading = Reading::new(view, handle, form, None);
                let whole = reading.as_ref().map_or(0.0, |reading| reading.nearness(wanted, form));
                if let Some(reading) = reading.filter(|_| form.is_list && whole > 0.0) {
                    nearest = nearest.min((reading.strays(wanted), !reading.is_of_paragraphs()));
                }
                let cut = wanted.cut_in(view, handle).filter(|_| whole < 1.0 && !form.is_list);
                record.fit += share
                    * match &cut {
                        Some(_) => 0.7,
                        // Of a list, nearly all is nearly as good. A text that is only alike is another.
                        None if form.is_list || whole == 1.0 => whole,
                        None => 0.0,
                    };
                record.cut = record.cut.take().or(cut);
            }
            strays = strays.max(nearest.0);
            is_of_paragraphs &= !nearest.1;
        }
        let has_site_name =
            known().any(|(view, wanted)| wanted.keys.iter().any(|key| has_site_name(view, key)));
        let is_prose = form.is_list
            && known().all(|(view, wanted)| {
                share_of_article(&article(view), wanted.keys.iter().map(|key| &**key)) > 0.6
            });
        let (meanings, required, qualifiers) = Default::default();
        let mut profile = Self {
            form,
            wanted,
            records,
            meanings,
            required,
            qualifiers,
            has_site_name,
            is_prose,
            strays,
            is_of_paragraphs,
        };
        profile.learn_words(field.name, old);
        Some(profile)
    }

    /// Each sort of name that gave the values votes for its last word, and so does the field's own.
    fn learn_words(&mut self, name: &str, old: &[View]) {
        let fit =
            |handle: &Handle| self.records.get(&*handle.name).map_or(0.0, |record| record.fit);
        let fitting = old.iter().flat_map(|view| &view.handles).filter(|handle| fit(handle) > 0.6);
        let fitting: Vec<_> = fitting.collect();
        let mut votes: HashMap<(&String, u8), f32> = HashMap::default();
        for handle in &fitting {
            if let Some(last) = handle.words.last() {
                let vote = votes.entry((last, handle.sort as u8)).or_default();
                *vote = vote.max(handle.sort.trust() * fit(handle));
            }
        }
        let own = match &words::of(name)[..] {
            [] if name.contains("name") => vec!["title".into()],
            own => own.to_vec(),
        };
        let mut meanings: HashMap<String, f32> =
            own.last().map(|word| (word.clone(), 2.0)).into_iter().collect();
        let mut votes = Vec::from_iter(votes);
        votes.sort_by_key(|&(key, _)| key);
        for ((word, _), vote) in votes {
            *meanings.entry(word.clone()).or_default() += vote;
        }
        let most = meanings.values().copied().fold(1.0, f32::max);
        meanings.values_mut().for_each(|votes| *votes /= most);

        // A qualifier is the field's own if its name has it, or if all of its surest names do.
        let named =
            || fitting.iter().filter(|handle| !handle.words.is_empty() && fit(handle) > 0.9);
        let is_in_all = |word: &&String| named().all(|handle| handle.words.contains(word));
        let shared = named().take(1).flat_map(|handle| &handle.words).filter(is_in_all);
        self.qualifiers =
            own.iter().chain(shared).filter(|word| words::is_qualifier(word)).cloned().collect();
        let is_used = |word: &&String| fitting.iter().any(|handle| handle.words.contains(word));
        self.required = own.iter().rev().skip(1).filter(is_used).cloned().collect();
        self.meanings = meanings;
    }

    /// How well the handle's name says what the field is, from 0 to 1.
    pub fn meaning(&self, handle: &Handle) -> f32 {
        let weights = handle.words.iter().rev().enumerate().map(|(from_end, word)| {
            self.meanings.get(word).copied().unwrap_or(0.0) * if from_end == 0 { 1.0 } else { 0.55 }
        });
        let lacks_word = self.required.iter().any(|word| !handle.words.contains(word));
        // The description of an image is not that of the page.
        let is_foreign = |word: &String| {
            words::is_subject(word) && self.meanings.get(word).is_none_or(|&weight| weight < 0.5)
        };
        let is_of_another = handle.words.iter().rev().skip(1).take(1).any(is_foreign);
        weights.fold(0.0, f32::max) * if lacks_word || is_of_another { 0.4 } else { 1.0 }
    }

    /// Whether the handle has a word that makes it another value, such as the price before a sale.
    pub fn is_other(&self, handle: &Handle, reading: &Reading) -> bool {
        let is_foreign =
            |word: &String| words::is_qualifier(word) && !self.qualifiers.contains(word);
        handle.words.iter().any(is_foreign)
            || reading.is_struck() && !self.qualifiers.contains("old")
    }

    /// Whether the handle lacks the word that sets the field apart, and is of a sort to have it.
    pub fn is_plainer(&self, handle: &Handle) -> bool {
        let mut own = self.qualifiers.iter().filter(|word| *word != "aside");
        own.any(|word| !handle.words.contains(word)) && handle.sort != Sort::Tag
    }

    /// How much the reading looks like the old values, from 0 to 1.
    pub fn shape(&self, view: &View, reading: &Reading) -> f32 {
        // Short texts vary more than their ratio says.
        const SLACK: usize = 10;
        let length = reading.size() / reading.count();
        let of_one = |wanted: &Wanted| {
            let usual = wanted.keys.iter().map(String::len).sum::<usize>() / wanted.keys.len();
            let lengths = (ratio(length + SLACK, usual + SLACK) / 0.4).min(1.0).powi(2);
            let counts = (ratio(reading.count() + 2, wanted.keys.len() + 2) / 0.35).min(1.0);
            let has_letters = |key: &str| (key.contains(char::is_alphabetic), key.starts_with('@'));
            let is_spelled_alike =
                reading.keys().take(1).all(|key| has_letters(key) == has_letters(&wanted.keys[0]));
            // Ingredients without their amounts are only a part of what they were.
            let has_number = |key: &str| key.starts_with(char::is_numeric);
            let lost_numbers = reading.count() > 2
                && 2 * wanted.keys.iter().filter(|key| has_number(key)).count() > wanted.keys.len()
                && !reading.keys().any(|key| key.contains(char::is_numeric));
            match self.form.kind {
                Kind::Text => {
                    lengths * counts * if is_spelled_alike && !lost_numbers { 1.0 } else { 0.3 }
                }
                _ if spelling(&wanted.keys[0])
                    == spelling(reading.keys().next().unwrap_or_default()) =>
                {
                    counts
                }
                _ => 0.85 * counts,
            }
        };
        let best = self.wanted.iter().flatten().map(of_one).fold(0.0, f32::max);
        let gains_site_name = self.form.kind == Kind::Text
            && !self.form.is_list
            && !self.has_site_name
            && best > 0.05
            && reading.keys().any(|key| has_site_name(view, key));
        best * if gains_site_name { 0.5 } else { 1.0 }
    }

    /// Whether two values of a field of one value are the same thing: a long text in two wordings, or
    /// a file with two queries. Texts that differ in a number are not.
    pub fn is_version(&self, a: &str, b: &str) -> bool {
        const SHORTEST: usize = 25;
        let digits = |text: &str| text.replace(|c: char| !c.is_numeric(), "");
        match self.form.kind {
            _ if self.form.is_list => false,
            Kind::Text => {
                a.len().min(b.len()) >= SHORTEST
                    && ratio(a.len(), b.len()) > 0.4
                    && digits(a) == digits(b)
                    && Grams::of([a]).likeness(&Grams::of([b])) > 0.5
            }
            Kind::Url => likeness::picture(a).is_some_and(|a| Some(a) == likeness::picture(b)),
            Kind::Amount | Kind::Date => false,
        }
    }

    /// How unlikely it is, from 0 to 1, that a place has these old values by chance.
    pub fn rarity<'a>(&self, found: impl Iterator<Item = &'a Wanted>) -> f32 {
        let distinct: HashSet<_> = found.map(|wanted| &wanted.id).collect();
        let size: usize = distinct.iter().map(|id| id.len() + 1).sum();
        (size as f32 / 6.0).min(1.0)
    }
}

/// Whether the key has the site's name after a dash or a bar, as a `<title>` does.
fn has_site_name(view: &View, key: &str) -> bool {
    let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
    let named = view.handle("meta og:site_name").map(|handle| letters(view.key(handle.spots[0])));
    let host = letters(view.page.url().host_str().unwrap_or_default());
    let is_name = |part: &str| {
        let is_named = |name: &String| name.contains(part) || name.len() > 2 && part.contains(name);
        part.len() > 2 && (host.contains(part) || named.as_ref().is_some_and(is_named))
    };
    let parts = key.split(['|', '-', '–', '—', '·', '•', '»', '*', '~']).skip(1);
    parts.filter(|part| part.len() < 80).any(|part| is_name(&letters(part)))
}

/// The keys of the lines of the page's main text.
pub fn article(view: &View) -> HashSet<String> {
    let text = view.page.article().map(|article| article.readable_text()).unwrap_or_default();
    text.lines().map(likeness::key).collect()
}

/// How near the keys are to being the lines of the article, from 0 to 1.
pub fn share_of_article<'a>(lines: &HashSet<String>, keys: impl Iterator<Item = &'a str>) -> f32 {
    let keys: HashSet<_> = keys.collect();
    let shared: usize = keys.iter().filter(|key| lines.contains(**key)).map(|key| key.len()).sum();
    let all: usize = keys.iter().map(|key| key.len()).chain(lines.iter().map(String::len)).sum();
    2.0 * shared as f32 / all.max(1) as f32
}
