//! A proposal: one attribute of a field, as Rust, as flags, and run on a page.

use serde::ser::{Serialize, SerializeMap, Serializer};
use typed_spider_core::__private::{FieldType, Query};
use typed_spider_core::{Page, Url};

/// The options that say how a text converts, which `typed-spider select` takes only with `--as`.
const CONVERSIONS: [&str; 2] = ["order", "decimal"];

/// One attribute of a field, such as `#[css("h1", squash)]`. As JSON, it has its
/// [`attribute`](Self::attribute) and its [`select`](Self::select_words) words.
///
/// ```
/// # use typed_spider_core::{Page, Url};
/// # use typed_spider_suggest::Source;
/// let source = Source::new("css", ["p"]).with("re", r"\d+");
/// assert_eq!(source.attribute(), r#"#[css("p", re = r"\d+")]"#);
/// assert_eq!(source.select_words(), ["--css", "p", "--re", r"\d+"]);
/// let page = Page::new(Url::parse("https://shop.example/")?, None, "<p>50 g");
/// assert_eq!(source.texts(&page), ["50"]);
/// # Ok::<(), typed_spider_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// The attribute's name, such as `css` or `schema`.
    pub name: &'static str,
    /// A selector, or a type or a variable and its pointer.
    pub arguments: Vec<String>,
    /// Each option, and its value if it takes one.
    pub options: Vec<(&'static str, Option<String>)>,
    /// Whether its texts are links, which are resolved against the page.
    pub is_link: bool,
}

impl Source {
    /// One without options.
    pub fn new(name: &'static str, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { name, arguments, options: Vec::new(), is_link: false }
    }

    /// With an option that takes a value, such as `re`.
    pub fn with(mut self, option: &'static str, value: impl Into<String>) -> Self {
        self.options.push((option, Some(value.into())));
        self
    }

    /// With an option that takes none, such as `squash`.
    pub fn with_switch(mut self, option: &'static str) -> Self {
        if !self.has(option) {
            self.options.push((option, None));
        }
        self
    }

    /// Whether it has this option.
    pub fn has(&self, option: &str) -> bool {
        self.options.iter().any(|(own, _)| *own == option)
    }

    /// As it is written on a field.
    pub fn attribute(&self) -> String {
        let arguments: Vec<_> = self.arguments.iter().map(String::as_str).collect();
        let options = self.options.iter().map(|(option, value)| (*option, value.as_deref()));
        attribute(self.name, &arguments, options)
    }

    /// The arguments with which `typed-spider select` gives its texts.
    pub fn select_words(&self) -> Vec<String> {
        let flag = |name: &str| format!("--{}", name.replace('_', "-"));
        let mut words = vec![flag(self.name)];
        words.extend(self.arguments.iter().cloned());
        for (option, value) in self.options.iter().filter(|(own, _)| !CONVERSIONS.contains(own)) {
            words.push(flag(option));
            words.extend(value.clone());
        }
        if self.is_link {
            words.extend(["--as".into(), "url".into()]);
        }
        words
    }

    /// What a `Vec<String>` gets with it, or nothing if that is an error. A field of one value gets
    /// the first.
    pub fn texts(&self, page: &Page) -> Vec<String> {
        if self.is_link {
            return self.read::<Url>(page).into_iter().flatten().map(String::from).collect();
        }
        self.read(page).unwrap_or_default()
    }

    /// What a `Vec<T>` gets with it, unless that is an error. Like a field's attribute, each call's
    /// is never freed.
    pub fn read<T: FieldType>(&self, page: &Page) -> Option<Vec<T>> {
        Some(self.query()?.read(page).ok()?.values)
    }

    pub(crate) fn query(&self) -> Option<Query> {
        let arguments: Vec<_> = self.arguments.iter().map(String::as_str).collect();
        let mut query = Query::new(self.name, &arguments).ok()?;
        for (option, value) in &self.options {
            query = query.with(option, value.as_deref()).ok()?;
        }
        Some(query)
    }

    pub(crate) fn is_selector(&self) -> bool {
        matches!(self.name, "css" | "xpath")
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("attribute", &self.attribute())?;
        map.serialize_entry("select", &self.select_words())?;
        map.end()
    }
}

/// The attribute of this name, arguments and options, as it is written on a field.
pub fn attribute<'a>(
    name: &str,
    arguments: &[&str],
    options: impl IntoIterator<Item = (&'static str, Option<&'a str>)>,
) -> String {
    let arguments =
        arguments.iter().map(|&text| if name == "page" { text.into() } else { literal(text) });
    let options = options.into_iter().map(|option| match option {
        ("decimal", Some(mark)) => format!("decimal = '{mark}'"),
        ("without", Some(path)) if path.starts_with("./") => {
            format!("without = xpath({})", literal(path))
        }
        (option, Some(value)) => format!("{option} = {}", literal(value)),
        (option, None) => option.into(),
    });
    format!("#[{name}({})]", arguments.chain(options).collect::<Vec<_>>().join(", "))
}

/// As a Rust string literal, which is raw where that is easier to read.
pub fn literal(text: &str) -> String {
    let is_plain = |c: char| matches!(c, '"' | '\'' | '\\') || c.escape_debug().len() == 1;
    if text.contains("\"#") || !text.chars().all(is_plain) {
        format!("{text:?}")
    } else if text.contains('"') {
        format!("r#\"{text}\"#")
    } else if text.contains('\\') {
        format!("r\"{text}\"")
    } else {
        format!("{text:?}")
    }
}
