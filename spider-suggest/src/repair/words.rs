//! The words in the names of fields, classes and properties, and which of them mean the same.

/// The first word of each line stands for the rest.
const SYNONYMS: &[&str] = &[
    "title headline hed heading h1 titel titre titulo ttl",
    "author byline creator writer contributor autor auteur bylines",
    "summary description desc lead lede dek deck standfirst teaser excerpt intro subtitle subhead \
     subheading subheadline abstract preface overview tagline",
    "body paragraph prose richtext articlebody",
    "image img photo picture thumbnail thumb",
    "date published publish pubdate posted created datetime timestamp",
    "modified updated update edited",
    "price cost preis prix precio",
    "stock availability available inventory",
    "brand maker manufacturer vendor",
    "sku mpn",
    "rating score star",
    "category section",
    "tag keyword topic",
    "step instruction direction method preparation",
    "yield serving portion",
    "phone telephone tel",
    "address location",
    "company employer",
    "old was del strike strikethrough struck crossed regular original previous compare msrp rrp",
    "shipping delivery postage",
    "aside related recommended recommendation similar comment sidebar nav footer trending popular \
     upsell breadcrumb newsletter promo",
];

/// Words that say how a value is shown, and not what it is.
const FILLERS: &str = "name text value content item link url src href label wrap wrapper container \
    inner box block list info meta main data detail a span div p li ul ol strong b em og twitter \
    article post entry page recipe product field amount element header current the of is js";

/// Words that make a value another one, as in "old price" or "date modified".
const QUALIFIERS: &str = "aside old modified shipping caption credit alternative bio count min max \
    unit tax total site publisher video logo avatar";

/// The words of a name such as `articleHeader__sub-title`, each as the first of its synonyms.
pub fn of(name: &str) -> Vec<String> {
    let spaced = crate::text::words(&name.replace("h1", " title ")).join(" ");
    let spaced = spaced.replace(|c: char| c.is_numeric(), " ");
    let spaced = spaced.replace("sub title", "subtitle").replace("sub head", "subhead");
    spaced.split_whitespace().map(usual).filter(|word| !is_filler(word)).collect()
}

/// Whether the word names a usual field, and so a thing that has parts of its own.
pub fn is_subject(word: &str) -> bool {
    matches!(
        word,
        "author" | "image" | "brand" | "company" | "review" | "rating" | "category" | "tag"
    )
}

fn usual(word: &str) -> String {
    static USUAL: std::sync::LazyLock<foldhash::HashMap<&str, &str>> =
        std::sync::LazyLock::new(|| {
            let lines = SYNONYMS.iter().map(|line| line.split_whitespace());
            let pairs = |line: std::str::SplitWhitespace<'static>| {
                let first = line.clone().next().unwrap_or_default();
                line.map(move |word| (word, first))
            };
            lines.flat_map(pairs).collect()
        });
    let singular = match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word).into(),
    };
    USUAL.get(word).or(USUAL.get(&*singular)).map_or(singular, |&usual| usual.into())
}

fn is_filler(word: &str) -> bool {
    static ALL: std::sync::LazyLock<foldhash::HashSet<&str>> =
        std::sync::LazyLock::new(|| FILLERS.split_whitespace().collect());
    ALL.contains(word) || word.len() < 2
}

pub fn is_qualifier(word: &str) -> bool {
    QUALIFIERS.split_whitespace().any(|qualifier| qualifier == word)
}
