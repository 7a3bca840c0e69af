//! The words of each language. A language is indexed when a date first needs it.

use std::borrow::Cow;
use std::mem::discriminant;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

use super::atom::{self, Class};
use super::meaning::Meaning;
use crate::extract::item::cldr;
use crate::extract::item::text::Text;

/// The words that sites use and CLDR lacks, in the form of its table.
const MORE_WORDS: &str = include_str!("words.txt");

type Index<T> = HashMap<Cow<'static, str>, Vec<T>>;

pub(super) struct Language {
    pub code: &'static str,
    is_widely_used: bool,
    lines: [&'static str; 2],
    words: OnceLock<Index<Meaning>>,
}

static LANGUAGES: LazyLock<HashMap<&str, Language>> = LazyLock::new(|| {
    let split = |line: &'static str| line.split_once('\t');
    let more: HashMap<_, _> = MORE_WORDS.lines().filter_map(split).collect();
    let language = |(head, line): (&'static str, _)| {
        let code = head.trim_end_matches('!');
        let lines = [line, more.get(code).copied().unwrap_or_default()];
        (code, Language { code, is_widely_used: code != head, lines, words: OnceLock::new() })
    };
    cldr::DATES.lines().filter_map(split).map(language).collect()
});

impl Language {
    /// The widely used languages that have the name of a month in the text.
    pub fn naming_a_month_in(text: &str) -> Vec<&'static Self> {
        static MONTHS: LazyLock<Index<&Language>> = LazyLock::new(|| {
            let mut months = Index::default();
            for language in LANGUAGES.values().filter(|language| language.is_widely_used) {
                // A short name in Latin letters is too likely to be some other word.
                let is_distinct = |meaning, name: &str| {
                    matches!(meaning, Meaning::Month { is_full: true, .. }) && name.len() > 2
                        || name.contains(|c| c >= '\u{370}') && name.chars().count() > 2
                };
                let names = language.phrases(|meaning| meaning.month().is_some());
                for (_, name) in names.filter(|&(meaning, name)| is_distinct(meaning, name)) {
                    months.entry(atom::key_of(name)).or_insert_with(Vec::new).push(language);
                }
            }
            months
        });
        let atoms = atom::atoms(text);
        let mut found: Vec<&Self> = Vec::new();
        let mut key = String::new();
        for start in (0..atoms.len()).filter(|&start| atoms[start].class != Class::Mark) {
            atom::each_key(&atoms[start..], &mut key, |key, _| {
                found.extend(MONTHS.get(key).into_iter().flatten());
            });
        }
        found.sort_by_key(|language| language.code);
        found.dedup_by_key(|language| language.code);
        found
    }

    fn phrases(&self, wants: fn(Meaning) -> bool) -> impl Iterator<Item = (Meaning, &'static str)> {
        let fields = self.lines.into_iter().flat_map(|line| line.split('\t'));
        let fields = fields.filter_map(move |field| {
            let (code, phrases) = field.split_once(' ')?;
            Some((Meaning::parse(code).filter(|&meaning| wants(meaning))?, phrases))
        });
        fields.flat_map(|(meaning, phrases)| phrases.split('|').map(move |one| (meaning, one)))
    }

    fn words(&self) -> &Index<Meaning> {
        self.words.get_or_init(|| {
            let mut words = Index::with_capacity_and_hasher(256, Default::default());
            for (meaning, phrase) in self.phrases(|_| true) {
                words.entry(atom::key_of(phrase)).or_insert_with(Vec::new).push(meaning);
            }
            words
        })
    }
}

/// The words that one text is read with: those of one language, and English.
#[derive(Clone, Copy)]
pub(super) struct Vocabulary {
    own: Option<&'static Language>,
    english: Option<&'static Language>,
    /// Whether the field names the language. Its words then hide English ones of the same kind.
    is_chosen: bool,
}

impl Vocabulary {
    /// With the field's language, or else the page's.
    pub fn of(text: &Text) -> Self {
        let own = text.language().and_then(|tag| LANGUAGES.get(cldr::language(&tag)));
        Self { is_chosen: text.options.lang.is_some(), ..Self::with(own) }
    }

    pub fn with(own: Option<&'static Language>) -> Self {
        let own = own.filter(|own| own.code != "en");
        Self { own, english: LANGUAGES.get("en"), is_chosen: false }
    }

    pub fn code(&self) -> &'static str {
        self.own.map_or("en", |own| own.code)
    }

    pub fn meanings(&self, key: &str) -> Vec<Meaning> {
        let of = |language: Option<&'static Language>| {
            language.and_then(|language| language.words().get(key)).map_or(&[][..], Vec::as_slice)
        };
        let own = of(self.own);
        let is_hidden = |english: &Meaning| {
            self.is_chosen && own.iter().any(|own| discriminant(own) == discriminant(english))
        };
        own.iter().chain(of(self.english).iter().filter(|m| !is_hidden(m))).copied().collect()
    }

    /// The months and the weekdays whose names start with an unknown word such as "Thurs".
    pub fn completions(&self, key: &str) -> Vec<Meaning> {
        if key.len() < 3 {
            return Vec::new();
        }
        let words = self.own.iter().chain(&self.english).flat_map(|language| language.words());
        let longer = words.filter(|(name, _)| name.starts_with(key) && !name.contains(' '));
        let is_name = |meaning: &Meaning| {
            matches!(meaning, Meaning::Month { is_full: true, .. } | Meaning::Weekday(_))
        };
        longer.flat_map(|(_, meanings)| meanings).copied().filter(is_name).collect()
    }
}
