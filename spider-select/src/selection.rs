//! What a selector found.

use std::borrow::Cow;
use std::fmt;

use regex::Regex;

use crate::AsSelector;
use crate::eval::{Nodes, Value};
use crate::tree::{Kind, NodeId, Omit, Omitted, Tree};
use crate::unlisted::Unlisted;
use crate::walk::{Element, Walk};

/// The matches of a selector, in document order.
///
/// Values are trimmed and blank text nodes are skipped, unless you ask for [`raw`](Self::raw).
///
/// ```
/// # use typed_spider_select::{Document, Selector};
/// # let page = Document::new(None, "<p class=cast> <a href=/1>Ann </a> <a href=/2>Bo</a> </p>");
/// let cast = page.select(Selector::css("p.cast")?);
/// assert_eq!(cast.select(Selector::xpath(".//text()")?).get_all(), ["Ann", "Bo"]);
/// for link in cast.select(Selector::css("a")?) {
///     println!("{} is at {:?}", link.text(), link.attr("href"));
/// }
/// # Ok::<(), typed_spider_select::SelectorError>(())
/// ```
#[derive(Clone)]
pub struct Selection<'d> {
    tree: &'d Tree,
    /// A selector gives nodes or computed values, never both.
    nodes: Nodes,
    /// Set if `nodes` are only the first.
    pub(crate) unlisted: Option<Unlisted>,
    values: Vec<String>,
    omitted: Omitted,
    is_raw: bool,
}

impl<'d> Selection<'d> {
    pub(crate) fn empty(tree: &'d Tree) -> Self {
        Self {
            tree,
            nodes: Nodes::new(),
            unlisted: None,
            values: Vec::new(),
            omitted: Omitted::default(),
            is_raw: false,
        }
    }

    pub(crate) fn add(&mut self, value: Value) {
        match value {
            Value::Nodes(nodes) if self.nodes.is_empty() => self.nodes = nodes,
            Value::Nodes(nodes) => self.nodes.extend_from_slice(&nodes),
            computed => self.values.push(computed.into_text(self.tree).into_owned()),
        }
    }

    /// Runs `selector` from each match in turn, as Parsel does. Start an XPath with `.//` to stay
    /// inside the match.
    pub fn select(&self, selector: impl AsSelector) -> Selection<'d> {
        let nodes = self.unlisted.as_ref().map_or(&self.nodes[..], |nodes| nodes.all(self.tree));
        let kept: Vec<_>;
        let nodes = if self.omitted.is_empty() {
            nodes
        } else {
            kept =
                nodes.iter().copied().filter(|node| !self.omitted.contains(node.index())).collect();
            &kept
        };
        Self { omitted: self.omitted.clone(), ..selector.as_selector().evaluate(self.tree, nodes) }
    }

    /// The same matches, with nothing trimmed, skipped or added: each value is XPath's string-value.
    pub fn raw(self) -> Self {
        Self { is_raw: true, ..self }
    }

    /// The value of the first match, unless there is none or it is empty.
    pub fn get(&self) -> Option<String> {
        Some(self.first()?.text().into_owned()).filter(|text| !text.is_empty())
    }

    /// The value of every match. Empty ones keep their place.
    pub fn get_all(&self) -> Vec<String> {
        self.iter().map(|found| found.text().into_owned()).collect()
    }

    /// The values that are not empty, with `separator` between them, as the `join` option gives
    /// them. An empty separator keeps the white space between the matches.
    ///
    /// ```
    /// # use typed_spider_select::{Document, Selector};
    /// # let page = Document::new(None, "<ol><li> Tea <li><li>Green</ol>");
    /// assert_eq!(page.select(Selector::css("li")?).join(" > "), "Tea > Green");
    /// # Ok::<(), typed_spider_select::SelectorError>(())
    /// ```
    pub fn join(&self, separator: &str) -> String {
        if separator.is_empty() && !self.is_raw {
            let all = self.clone().raw().into_iter().map(|found| found.untrimmed_text());
            return all.collect::<String>().trim().to_owned();
        }
        let texts = self.iter().map(|found| found.text()).filter(|text| !text.is_empty());
        texts.collect::<Vec<_>>().join(separator)
    }

    /// Everything that `regex` picks from the values, as [`Match::re`] picks it.
    ///
    /// ```
    /// # use typed_spider_select::{Document, Selector};
    /// # let page = Document::new(None, "<li>Sold out<li>50 g or 100 g<li>250 g");
    /// # let grams = &regex::Regex::new(r"(\d+) g").unwrap();
    /// let sizes = page.select(Selector::css("li")?);
    /// assert_eq!(sizes.re(grams), ["50", "100", "250"]);
    /// assert_eq!(sizes.re_first(grams).as_deref(), Some("50"));
    /// # Ok::<(), typed_spider_select::SelectorError>(())
    /// ```
    pub fn re(&self, regex: &Regex) -> Vec<String> {
        self.iter().flat_map(|found| found.re(regex)).collect()
    }

    /// The first thing that [`re`](Self::re) gives.
    pub fn re_first(&self, regex: &Regex) -> Option<String> {
        self.iter().find_map(|found| found.re_first(regex))
    }

    /// The first match.
    pub fn first(&self) -> Option<Match<'d>> {
        self.iter().next()
    }

    /// Every match.
    pub fn iter(&self) -> impl Iterator<Item = Match<'d>> {
        let mut next = 0;
        std::iter::from_fn(move || self.match_from(&mut next))
    }

    /// The number of matches.
    pub fn len(&self) -> usize {
        self.iter().count()
    }

    /// Whether nothing matched.
    pub fn is_empty(&self) -> bool {
        self.first().is_none()
    }

    /// The first match at or after `next`, which is moved past it.
    #[inline]
    fn match_from(&self, next: &mut usize) -> Option<Match<'d>> {
        let Self { tree, is_raw, .. } = *self;
        let is_blank =
            |node| tree.kind(node) == Kind::Text && tree.string_value(node).trim_start().is_empty();
        loop {
            let index = std::mem::replace(next, *next + 1);
            let unlisted = || self.unlisted.as_ref()?.get(tree, index);
            let found = match self.nodes.get(index).copied().or_else(unlisted) {
                Some(node) if !is_raw && is_blank(node) => continue,
                Some(node) if self.omitted.contains(node.index()) => continue,
                Some(node) => Found::Node(node),
                None => Found::Value(self.values.get(index)?.clone()),
            };
            return Some(Match { tree, found, omitted: self.omitted.clone(), is_raw });
        }
    }
}

impl fmt::Debug for Selection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<'d> IntoIterator for Selection<'d> {
    type Item = Match<'d>;
    type IntoIter = Matches<'d>;

    fn into_iter(self) -> Matches<'d> {
        Matches { selection: self, next: 0 }
    }
}

/// The iterator of a [`Selection`].
#[derive(Clone, Debug)]
pub struct Matches<'d> {
    selection: Selection<'d>,
    next: usize,
}

impl<'d> Iterator for Matches<'d> {
    type Item = Match<'d>;

    #[inline]
    fn next(&mut self) -> Option<Match<'d>> {
        self.selection.match_from(&mut self.next)
    }
}

/// One thing that a selector found: a node, or the string, number or boolean that it computed.
#[derive(Clone)]
pub struct Match<'d> {
    tree: &'d Tree,
    found: Found,
    omitted: Omitted,
    is_raw: bool,
}

#[derive(Clone, PartialEq)]
enum Found {
    Node(NodeId),
    Value(String),
}

impl<'d> Match<'d> {
    pub(crate) fn of_element(tree: &'d Tree, index: u32) -> Self {
        Self {
            tree,
            found: Found::Node(NodeId::new(index)),
            omitted: Omitted::default(),
            is_raw: false,
        }
    }

    /// Its value, trimmed. For an element that is the text inside, without scripts and styles, and
    /// with a space between what a browser shows apart. In a raw selection it is XPath's string-value.
    #[inline]
    pub fn text(&self) -> Cow<'d, str> {
        if let Some(element) = self.container().filter(|_| !self.is_raw) {
            return self.tree.shown_text(element, &self.omitted, true);
        }
        let text = match &self.found {
            Found::Node(node) if !self.omitted.is_empty() && self.container().is_some() => {
                self.tree.remaining_text(node.index(), &self.omitted).into()
            }
            Found::Node(node) => self.tree.string_value(*node),
            Found::Value(text) => Cow::Owned(text.clone()),
        };
        match text {
            Cow::Borrowed(text) if !self.is_raw => text.trim().into(),
            Cow::Owned(text) if !self.is_raw && text.trim().len() < text.len() => {
                text.trim().to_owned().into()
            }
            text => text,
        }
    }

    /// As [`text`](Self::text) gives it outside a raw selection, but not trimmed.
    #[doc(hidden)]
    pub fn untrimmed_text(&self) -> Cow<'d, str> {
        match self.container() {
            Some(element) => self.tree.shown_text(element, &self.omitted, false),
            None => Self { is_raw: true, ..self.clone() }.text(),
        }
    }

    /// Each place in its text, or its readable text, where only markup and white space part two
    /// digits. A place is the number of digits before it.
    #[doc(hidden)]
    pub fn digit_breaks(&self, is_readable: bool) -> Vec<usize> {
        let omit = if is_readable { Omit::Unseen } else { Omit::Code };
        self.container()
            .map_or_else(Vec::new, |element| self.tree.digit_breaks(element, omit, &self.omitted))
    }

    /// Its text as a reader sees it: with a line break at each block and `br`, and with other white
    /// space collapsed outside `pre`. It has no scripts, styles, ruby annotations or `noscript`, and
    /// nothing that a `hidden` or `style` attribute hides.
    pub fn readable_text(&self) -> String {
        match self.container() {
            Some(element) => self.tree.readable_text(element, &self.omitted),
            None => self.text().split_ascii_whitespace().collect::<Vec<_>>().join(" "),
        }
    }

    /// From each match of `regex` in its text: every group that takes part, or the whole match if
    /// `regex` has no group. They are trimmed, except in a raw selection.
    pub fn re(&self, regex: &Regex) -> Vec<String> {
        self.picks(regex, usize::MAX)
    }

    /// The first thing that [`re`](Self::re) gives.
    pub fn re_first(&self, regex: &Regex) -> Option<String> {
        self.picks(regex, 1).pop()
    }

    fn picks(&self, regex: &Regex, limit: usize) -> Vec<String> {
        let text = self.text();
        let groups = usize::from(regex.captures_len() > 1)..regex.captures_len();
        let matches = regex.captures_iter(&text);
        let picks = matches.flat_map(|found| groups.clone().filter_map(move |n| found.get(n)));
        let tidy = |pick: &str| if self.is_raw { pick } else { pick.trim() }.to_owned();
        picks.take(limit).map(|pick| tidy(pick.as_str())).collect()
    }

    /// Its markup: for an element, the outer HTML.
    pub fn html(&self) -> String {
        match &self.found {
            Found::Node(node) => self.tree.outer_markup(*node, &self.omitted),
            Found::Value(text) => {
                text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
            }
        }
    }

    /// Whether it is an element, rather than text, an attribute or a computed value.
    pub fn is_element(&self) -> bool {
        self.id().is_some_and(|node| self.tree.kind(node) == Kind::Element)
    }

    /// The name of an element or an attribute, in lower case in HTML.
    pub fn name(&self) -> Option<&'d str> {
        Some(self.tree.name(self.id()?)).filter(|name| !name.is_empty())
    }

    /// An element's attribute, as written.
    pub fn attr(&self, name: &str) -> Option<&'d str> {
        let element = self.id().filter(|node| !node.is_owned())?.index();
        let needs_lowering =
            !self.tree.is_xml && name.bytes().any(|byte| byte.is_ascii_uppercase());
        let name =
            if needs_lowering { name.to_ascii_lowercase().into() } else { Cow::Borrowed(name) };
        self.tree.attribute(element, self.tree.names.find(&name))
    }

    /// Runs `selector` from here. Start an XPath with `.//` to stay inside this element.
    pub fn select(&self, selector: impl AsSelector) -> Selection<'d> {
        let found = selector.as_selector().evaluate(self.tree, self.id().as_slice());
        Selection { omitted: self.omitted.clone(), ..found }
    }

    /// The same match, with everything inside it that `selector` matches left out of its text, its
    /// markup and what it selects. XPath's own predicates and functions still see the whole page.
    ///
    /// ```
    /// # use typed_spider_select::{Document, Selector};
    /// # let page = Document::new(None, "<p><del>$6</del> $4 <a>Share</a></p>");
    /// let price = page.select(Selector::css("p")?).first().unwrap();
    /// assert_eq!(price.without(Selector::css("del, a")?).text(), "$4");
    /// # Ok::<(), typed_spider_select::SelectorError>(())
    /// ```
    pub fn without(&self, selector: impl AsSelector) -> Self {
        let found = self.select(selector).raw();
        let nodes = found.iter().filter_map(|found| found.id()).filter(|node| !node.is_owned());
        self.omitting(&mut nodes.map(NodeId::index))
    }

    /// The same match, without the nodes that a walk gave these numbers.
    #[doc(hidden)]
    pub fn omitting(&self, nodes: &mut dyn Iterator<Item = u32>) -> Self {
        let Some(element) = self.container() else { return self.clone() };
        Self { omitted: self.omitted.and(self.tree, element, nodes), ..self.clone() }
    }

    /// The numbers of its node and of those inside it. A computed value has none.
    #[doc(hidden)]
    pub fn span(&self) -> std::ops::Range<u32> {
        self.id().map_or(0..0, |node| node.index()..self.tree.node(node.index()).end)
    }

    /// What a reader sees of it. There are no steps unless it is an element or the document.
    #[doc(hidden)]
    pub fn walk(&self) -> Walk<'_, 'd> {
        let root = self.container();
        Walk::new(self.tree, root, self.omitted.after(root.unwrap_or(0)))
    }

    /// An element of its [`walk`](Self::walk), as a match.
    #[doc(hidden)]
    pub fn at(&self, element: Element<'d>) -> Self {
        Self { found: Found::Node(NodeId::new(element.index)), ..self.clone() }
    }

    /// The form that the parser gave this control to. In a table, it need not be an ancestor.
    #[doc(hidden)]
    pub fn form(&self) -> Option<Self> {
        let (owners, control) = (&self.tree.form_owners, self.id()?.index());
        let (_, form) =
            owners[owners.binary_search_by_key(&control, |&(control, _)| control).ok()?];
        Some(Self { found: Found::Node(NodeId::new(form)), ..self.clone() })
    }

    /// Its index, if it is an element or the document.
    #[inline]
    fn container(&self) -> Option<u32> {
        let is_container =
            |&node: &NodeId| matches!(self.tree.kind(node), Kind::Element | Kind::Document);
        self.id().filter(is_container).map(NodeId::index)
    }

    #[inline]
    fn id(&self) -> Option<NodeId> {
        match self.found {
            Found::Node(node) => Some(node),
            Found::Value(_) => None,
        }
    }
}

/// Two matches are equal if they are the same node of the same page, or the same computed value.
impl PartialEq for Match<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.found == other.found
    }
}

impl fmt::Debug for Match<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.id().map(|node| self.tree.kind(node)) {
            Some(Kind::Element | Kind::Document) => self.html().fmt(f),
            _ => self.text().fmt(f),
        }
    }
}
