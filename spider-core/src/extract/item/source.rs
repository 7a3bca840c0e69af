//! One attribute of a field: what is done to the things that its origin finds, to make texts of them.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::borrow::Cow;

use rust_decimal::Decimal;
use typed_spider_select::data::{Datum, Integers, Kind, Leaves};
use typed_spider_select::{Match, unescaped};

use super::excerpt::{Excerpt, Provenance};
pub use super::options::Options;
use super::origin::{Count, Finds, Found, Origin, Scope, Want};
use crate::extract::lazy::{LazyRegex, LazySelector};
use crate::extract::page::Page;

const MAY_BE_MISSING: &str = "if it may be missing, use `Option` or `default`";

pub struct Source {
    pub origin: Origin,
    /// For a field with gaps: the selector as its elements, and the step to the value of each.
    pub column: Option<(LazySelector, LazySelector)>,
    pub without: Option<LazySelector>,
    pub re: Option<LazyRegex>,
    pub options: Options,
    pub written: Written,
}

/// An attribute as it stands in the program, for `--repair` to print.
#[derive(Clone, Copy)]
pub struct Written {
    pub attribute: &'static str,
    /// Each as `name` or `name = value`.
    pub options: &'static [&'static str],
}

impl Written {
    pub const NONE: Self = Self { attribute: "", options: &[] };
}

/// What a field takes from a source.
#[derive(Clone, Copy)]
pub(crate) struct Take {
    pub count: Count,
    /// Unless it is `Texts`, a value of data comes as JSON.
    pub leaves: Leaves,
    pub integers: Integers,
}

impl Take {
    pub fn texts(count: Count) -> Self {
        Self { count, leaves: Leaves::Texts, integers: Integers::AsNumbers }
    }
}

/// Each match's text, or `None` where it has none or `re` misses it.
type Texts<'a> = Box<dyn Iterator<Item = Option<Excerpt<'a>>> + 'a>;

impl Source {
    pub const fn new(origin: Origin) -> Self {
        Self {
            origin,
            column: None,
            without: None,
            re: None,
            options: Options::NONE,
            written: Written::NONE,
        }
    }

    /// Whether both read the same matches, and so differ only in how they convert them. Two
    /// `order`s are for different dates: what one fails on, the other would read as a wrong day.
    pub(crate) fn has_origin_of(&self, other: &Self) -> bool {
        let orders = self.options.order.zip(other.options.order);
        self.describe() == other.describe() && orders.is_none_or(|(own, others)| own == others)
    }

    /// Whether it can give objects and arrays, since none of its options needs text.
    pub(crate) fn gives_data(&self) -> bool {
        self.origin.is_data() && self.re.is_none() && self.options.join.is_none()
    }

    /// Whether it reads the page from a row, and so gives the same in every row.
    pub(crate) fn leaves_row(&self, Scope { page, row }: Scope) -> bool {
        row.is_some_and(|row| self.origin.finder().leaves_row(page, row, self.options.absolute))
    }

    /// Where it starts, for a field of this scope.
    pub(crate) fn start<'a>(&self, scope: Scope<'a>) -> Scope<'a> {
        if self.leaves_row(scope) { Scope { row: None, ..scope } } else { scope }
    }

    /// What its origin finds from `start`.
    ///
    /// # Errors
    /// With the reason, if the page may have it in a form that cannot be read.
    pub(crate) fn find<'a>(&self, start: Scope<'a>, take: Take) -> Result<Finds<'a>, String> {
        let want = Want {
            is_first_enough: take.count == Count::One
                && self.re.is_none()
                && self.options.join.is_none(),
            keeps_space: self.keeps_space(),
            column: self.column.as_ref(),
            without: self.without.as_ref(),
            ..Want::new(take.count, take.leaves)
        };
        self.origin.finder().find(start, want)
    }

    /// The texts for the field: one for each match, or one in all with `join`.
    pub(crate) fn texts<'a>(&'a self, start: Scope<'a>, take: Take) -> Result<Texts<'a>, String> {
        let Options { join, after_join, .. } = self.options;
        let take = if join.is_some() { Take::texts(Count::One) } else { take };
        let found = self.find(start, take)?;
        let pieces = found.map(move |found| self.read(start.page, found?, take));
        let Some(separator) = join else { return Ok(self.pick_each(pieces)) };

        let pieces = if after_join { Box::new(pieces) } else { self.pick_each(pieces) };
        let pieces: Vec<_> =
            pieces.flatten().filter(|piece| self.options.is_value(piece.text())).collect();
        let joined = pieces.iter().map(Excerpt::text).collect::<Vec<_>>().join(separator);
        let joined = self.tidy(joined.into(), self.options.raw);
        let joined = Excerpt::new(joined, Provenance::Joined(pieces));
        Ok(if after_join {
            self.pick_each(std::iter::once(Some(joined.flattened(&self.options))))
        } else {
            Box::new(std::iter::once(Some(joined)))
        })
    }

    /// Those of its [`texts`](Self::texts) that the field takes.
    pub(crate) fn wanted_texts<'a>(
        &'a self,
        start: Scope<'a>,
        take: Take,
    ) -> Result<impl Iterator<Item = Option<Excerpt<'a>>>, String> {
        let is_wanted = move |text: &Option<_>| take.count == Count::Column || text.is_some();
        Ok(self.texts(start, take)?.filter(is_wanted).take(take.count.limit()))
    }

    pub(super) fn pick_each<'a>(
        &'a self,
        texts: impl Iterator<Item = Option<Excerpt<'a>>> + 'a,
    ) -> Texts<'a> {
        let Some(re) = &self.re else { return Box::new(texts) };
        let keeps_space = self.keeps_space();
        if !self.options.all {
            return Box::new(texts.map(move |text| text?.pick(re.get(), keeps_space)));
        }
        Box::new(texts.flat_map(move |text| {
            let picks = text.map(|text| text.pick_all(re.get(), keeps_space, &self.options));
            let picks = picks.unwrap_or_default();
            let gap = picks.is_empty().then_some(None);
            picks.into_iter().map(Some).chain(gap)
        }))
    }

    fn keeps_space(&self) -> bool {
        self.options.raw || self.options.join == Some("")
    }

    /// The text of one thing that was found, before `re`. As JSON, a null has none.
    pub(crate) fn read<'a>(
        &self,
        page: &Page,
        found: Found<'a>,
        take: Take,
    ) -> Option<Excerpt<'a>> {
        Some(match found {
            Found::Node(node) => self.read_node(page, node),
            Found::Value(value) if take.leaves == Leaves::Texts => self.read_value(page, value),
            Found::Value(value) if value.value.kind() == Kind::Null => return None,
            Found::Value(value) => {
                Excerpt::new(value.to_json(take.integers).into(), Provenance::Plain)
            }
            Found::Text(text) => Excerpt::new(text.into(), Provenance::Plain),
            Found::Unreadable(_) => return None,
        })
    }

    fn read_node<'a>(&self, page: &Page, node: Match<'a>) -> Excerpt<'a> {
        self.text_of(page, self.leave_out(node))
    }

    pub(super) fn leave_out<'a>(&self, node: Match<'a>) -> Match<'a> {
        match &self.without {
            Some(without) => node.without(without.get()),
            None => node,
        }
    }

    pub(super) fn text_of<'a>(&self, page: &Page, node: Match<'a>) -> Excerpt<'a> {
        let text = match self.options {
            Options { markdown: true, .. } => page.markdown(&node).into(),
            Options { html: true, .. } => node.html().into(),
            Options { raw: true, .. } => node.text(),
            Options { readable: true, .. } => node.readable_text().into(),
            _ if self.keeps_space() => node.untrimmed_text(),
            _ => node.text(),
        };
        // Markdown has the digits of links and lists too, so the node cannot tell where its own are.
        let provenance =
            if self.options.markdown { Provenance::Plain } else { Provenance::Node(node) };
        Excerpt::new(self.tidy(text, self.keeps_space()), provenance)
    }

    fn read_value<'a>(&self, page: &Page, value: Datum<'a>) -> Excerpt<'a> {
        let Options { raw, html, readable, markdown, .. } = self.options;
        let is_number = value.value.kind() == Kind::Number;
        let is_markup = readable || markdown || self.without.is_some();
        let plain = |text| Excerpt::new(self.tidy(text, self.keeps_space()), Provenance::Plain);
        let mut excerpt = if let Some(element) = value.element() {
            self.read_node(page, element)
        } else {
            let mut text = value.text();
            // Templates escape schema.org's strings as if they were HTML, even those that are HTML.
            let has_tags = (is_markup || html) && text.contains('<');
            if value.is_schema() && !raw && !has_tags && text.contains('&') {
                text = unescaped(&text).into();
            }
            if is_number && let Some(digits) = without_exponent(&text) {
                text = digits.into();
            }
            if is_markup { self.read_markup(page, &text) } else { plain(text) }
        };
        excerpt.currency = value.currency();
        excerpt.is_machine_number = is_number;
        excerpt
    }

    /// Reads a string of data as the HTML that it holds.
    fn read_markup<'a>(&self, page: &Page, html: &str) -> Excerpt<'a> {
        static BODY: LazySelector = LazySelector::xpath("/html/body");
        let fragment = page.fragment(&format!("<body>{html}"));
        let Some(body) = fragment.select(BODY.get()).first() else {
            return Excerpt::new("".into(), Provenance::Plain);
        };
        let read = self.read_node(&fragment, body);
        let inside =
            read.text().strip_prefix("<body>").and_then(|rest| rest.strip_suffix("</body>"));
        let text = inside.filter(|_| self.options.html).unwrap_or(read.text());
        Excerpt::new(text.to_owned().into(), Provenance::Breaks(read.digit_breaks(&self.options)))
    }

    fn tidy<'a>(&self, text: Cow<'a, str>, keeps_space: bool) -> Cow<'a, str> {
        match text {
            _ if keeps_space => text,
            _ if self.options.squash => {
                text.split_whitespace().collect::<Vec<_>>().join(" ").into()
            }
            Cow::Borrowed(text) => text.trim().into(),
            Cow::Owned(text) if text.trim().len() < text.len() => text.trim().to_owned().into(),
            owned => owned,
        }
    }

    /// Why the source gave no value, and the text that it found instead.
    pub(crate) fn explain_absence(&self, scope: Scope) -> (Option<String>, String) {
        let start = self.start(scope);
        let want = Want { keeps_space: true, ..Want::new(Count::One, Leaves::Texts) };
        let found = self.origin.finder().find(start, want).into_iter().flatten().flatten().next();
        let first = found.and_then(|found| self.read(scope.page, found, Take::texts(Count::One)));
        let picked =
            self.texts(start, Take::texts(Count::One)).into_iter().flatten().flatten().next();
        let null =
            picked.filter(|text| !text.text().is_empty() && self.options.is_null(text.text()));
        if let Some(null) = null {
            return (Some(null.text().into()), format!("stands for no value; {MAY_BE_MISSING}"));
        }
        let reason = match (&first, &self.re, &self.origin) {
            (Some(first), Some(re), _) => {
                let text = first.text().trim().into();
                return (Some(text), format!("has nothing for `re = {:?}`", re.source));
            }
            (Some(_), None, _) => {
                "the match is empty; if it may be, use `Option` or `default`".into()
            }
            (None, _, Origin::Selector(_)) => format!("nothing matches; {MAY_BE_MISSING}"),
            (None, _, origin) => {
                format!("{}; {MAY_BE_MISSING}", origin.finder().explain_miss(start))
            }
        };
        (None, reason)
    }

    pub(crate) fn describe(&self) -> String {
        self.origin.finder().describe()
    }
}

/// Java writes ten million as `1.0E7`, which a field of integers must take.
fn without_exponent(number: &str) -> Option<String> {
    let (digits, exponent) = number.split_once(['e', 'E'])?;
    let is_exact = exponent.parse::<u8>().is_ok() && Decimal::from_str_exact(digits).is_ok();
    Some(is_exact.then(|| Decimal::from_scientific(number))?.ok()?.to_string())
}
