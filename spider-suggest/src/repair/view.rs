//! Every value of a page or a row, under each name that it could be known by.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use typed_spider_core::{Match, Page};
use typed_spider_select::data::schema::vocabulary::lists_steps;

use super::{likeness, words};

/// What sort of name a handle has.
#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    /// A property of the thing that the page is about, such as a `Product`.
    Thing,
    /// A property of an `Article`, which may only be the post around that thing.
    Article,
    /// A property of the site, the page or their other entities.
    Surroundings,
    Script,
    Meta,
    Label,
    /// `itemprop`, `rel` and the hooks for tests.
    Property,
    Headline,
    Class,
    /// A tag within an element that has a name.
    Within,
    /// A tag alone, or by its position.
    Tag,
}

impl Sort {
    /// How likely a name of this sort is to mean tomorrow what it means today.
    pub fn trust(self) -> f32 {
        match self {
            Self::Thing => 1.2,
            Self::Label => 1.0,
            Self::Article | Self::Property => 0.85,
            Self::Headline => 0.8,
            Self::Class | Self::Meta => 0.7,
            Self::Within => 0.6,
            Self::Surroundings | Self::Script => 0.45,
            Self::Tag => 0.25,
        }
    }
}

/// A name, and the values that have it, in the order of the page.
pub struct Handle {
    pub name: String,
    pub sort: Sort,
    pub words: Vec<String>,
    pub spots: Vec<usize>,
}

impl Handle {
    /// Of all the crops of a page's picture, `og:image` is the one that nearly every site keeps up.
    pub fn trust(&self) -> f32 {
        self.sort.trust() + if self.name == "meta og:image" { 0.1 } else { 0.0 }
    }

    /// The name of the steps with their headings, if it is that or the one without them.
    pub fn steps(&self) -> Option<&str> {
        let name = self.name.strip_suffix("/text").unwrap_or(&self.name);
        let (_, property) = name.strip_prefix('@')?.split_once('/')?;
        lists_steps(property).then_some(name)
    }
}

/// An element, a text node, an attribute or a value of data.
pub struct Spot<'p> {
    pub key: Range<usize>,
    pub text: Text<'p>,
}

pub enum Text<'p> {
    Node(Match<'p>),
    Plain(String),
}

pub struct View<'p> {
    pub page: &'p Page,
    /// The keys of all spots. That of an element is a range over those of its text nodes, so the
    /// whole is no longer than the page.
    pub keys: String,
    pub spots: Vec<Spot<'p>>,
    pub handles: Vec<Handle>,
    /// The ranges of the keys that are struck out, in order.
    pub struck: Vec<Range<usize>>,
    by_name: HashMap<String, usize>,
}

impl<'p> View<'p> {
    pub fn empty(page: &'p Page) -> Self {
        let (keys, spots, handles, struck, by_name) = Default::default();
        Self { page, keys, spots, handles, struck, by_name }
    }

    pub fn handle(&self, name: &str) -> Option<&Handle> {
        self.by_name.get(name).map(|&index| &self.handles[index])
    }

    pub fn key(&self, spot: usize) -> &str {
        &self.keys[self.spots[spot].key.clone()]
    }

    pub fn text(&self, spot: usize) -> Cow<'_, str> {
        match &self.spots[spot].text {
            Text::Node(node) => node.text().trim().to_owned().into(),
            Text::Plain(text) => text.trim().into(),
        }
    }

    pub fn add_spot(&mut self, key: Range<usize>, text: Text<'p>) -> Option<usize> {
        (!key.is_empty()).then(|| {
            self.spots.push(Spot { key, text });
            self.spots.len() - 1
        })
    }

    /// Adds a value that is no part of the page's text.
    pub fn add_plain(&mut self, text: &str) -> Option<usize> {
        let start = self.keys.len();
        self.keys += &likeness::key(text);
        self.add_spot(start..self.keys.len(), Text::Plain(text.into()))
    }

    /// Gives a spot a name. `meaning` is the part of the name that says what the value is.
    pub fn name(&mut self, spot: usize, sort: Sort, name: &str, meaning: &str) {
        let index = self.by_name.get(name).copied().unwrap_or_else(|| {
            let words = words::of(meaning);
            self.handles.push(Handle { name: name.into(), sort, words, spots: Vec::new() });
            self.by_name.insert(name.into(), self.handles.len() - 1);
            self.handles.len() - 1
        });
        let spots = &mut self.handles[index].spots;
        if spots.last() != Some(&spot) {
            spots.push(spot);
        }
    }
}
