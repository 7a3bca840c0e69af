//! What a callback may return.

use std::fmt;

use super::Spider;
use super::callback::Yields;
use crate::extract::{Callback, Error, Item, Parts, Request};

/// Any mixture of items and requests, for a callback that builds its result in a loop.
///
/// ```
/// # use typed_spider::prelude::*;
/// # #[derive(Item, serde::Serialize)]
/// # struct Tea { name: String }
/// # struct Shop;
/// # impl Spider for Shop { type Item = Tea; fn settings(&self) -> Settings { Settings::new("shop") } }
/// # rules! { for Shop; start => parse_list }
/// impl Shop {
///     async fn parse_list(&self, page: &Page) -> Output<Self> {
///         let mut output = Output::new();
///         for entry in page.select(css!("li")) {
///             match page.follow(entry.select(css!("a.more"))) {
///                 Some(request) => output.push(request),
///                 None => output.push(Tea { name: entry.text().into() }),
///             }
///         }
///         output
///     }
/// }
/// ```
#[must_use = "an output only counts if a callback returns it"]
pub struct Output<S: Spider> {
    pub(crate) items: Vec<S::Item>,
    /// Each with its `carrying` rule, if it has one.
    pub(crate) requests: Vec<(Parts, Option<usize>)>,
    pub(crate) errors: Vec<Error>,
}

impl<S: Spider> Output<S> {
    /// An empty output.
    pub fn new() -> Self {
        Self { items: Vec::new(), requests: Vec::new(), errors: Vec::new() }
    }

    /// Adds anything that a callback may return. An `Err` is reported, and the rest still counts.
    pub fn push<Kind>(&mut self, value: impl Returned<S, Kind>) {
        value.add_to(self);
    }
}

impl<S: Spider> Default for Output<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Spider> fmt::Debug for Output<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output")
            .field("items", &self.items.len())
            .field("requests", &self.requests.len())
            .field("errors", &self.errors)
            .finish()
    }
}

/// Says that a spider has a `carrying(T)` rule, and so may return a `Request<T>`. `rules!`
/// implements it.
#[diagnostic::on_unimplemented(
    message = "the spider `{Self}` has no rule for requests that carry `{T}`",
    note = "add `carrying({T}) => your_callback` to its `rules!`"
)]
pub trait Carries<T>: Spider {
    #[doc(hidden)]
    const RULE: Option<usize>;
}

#[diagnostic::do_not_recommend]
impl<S: Spider> Carries<()> for S {
    const RULE: Option<usize> = None;
}

/// Says that a spider has a `named` rule for the method whose name has this hash. `Name` is only
/// for the message.
#[diagnostic::on_unimplemented(
    message = "no rule of the spider `{Self}` lets a request name `{Name}`",
    label = "not a named callback",
    note = "add `named => {Name}` to its `rules!`"
)]
#[doc(hidden)]
pub trait HasNamed<const HASH: u64, Name> {
    const CALLBACK: Callback;
}

/// What a callback of `S` may return: `()`, an item, a [`Request`], an [`Output`], or an `Option`,
/// `Vec`, array, `Result` or tuple of those. `Kind` only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "a callback of `{S}` cannot return `{Self}`",
    label = "this callback's result",
    note = "return `()`, the spider's item, a `Request`, an `Output<Self>`, or an `Option`, `Vec`, `Result` or tuple of those; `collect` an iterator into a `Vec`",
    note = "an item must be the spider's `type Item` or one of its variants, and `Request<T>` needs a `carrying(T)` rule"
)]
pub trait Returned<S: Spider, Kind> {
    #[doc(hidden)]
    const HOLDS_ITEMS: bool = true;

    #[doc(hidden)]
    fn add_to(self, output: &mut Output<S>);
}

/// Whether what a callback returns can hold items, and the way to add it to an output. The first is
/// known without a call, since `R` is inferred from the use of the second.
#[doc(hidden)]
pub fn returning<S: Spider, R: Returned<S, Kind>, Kind>() -> (bool, fn(R, &mut Output<S>)) {
    (R::HOLDS_ITEMS, R::add_to)
}

pub struct AsItem;

#[diagnostic::do_not_recommend]
impl<S: Spider, T: Item + Yields<S>> Returned<S, AsItem> for T {
    fn add_to(self, output: &mut Output<S>) {
        output.items.push(self.into_item());
    }
}

#[diagnostic::do_not_recommend]
impl<S: Carries<T>, T> Returned<S, ()> for Request<T> {
    const HOLDS_ITEMS: bool = false;

    fn add_to(self, output: &mut Output<S>) {
        output.requests.push((self.parts, S::RULE));
    }
}

#[diagnostic::do_not_recommend]
impl<S: Spider> Returned<S, ()> for Output<S> {
    fn add_to(self, output: &mut Output<S>) {
        output.items.extend(self.items);
        output.requests.extend(self.requests);
        output.errors.extend(self.errors);
    }
}

#[diagnostic::do_not_recommend]
impl<S: Spider, T: Returned<S, K>, K, E> Returned<S, (K,)> for Result<T, E>
where
    E: Into<Box<dyn std::error::Error + Send + Sync>>,
{
    const HOLDS_ITEMS: bool = T::HOLDS_ITEMS;

    fn add_to(self, output: &mut Output<S>) {
        match self {
            Ok(value) => value.add_to(output),
            Err(error) => output.errors.push(Error::new(error)),
        }
    }
}

macro_rules! collections {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Spider, T: Returned<S, K>, K, $($generics)*> Returned<S, (K,)> for $type {
            const HOLDS_ITEMS: bool = T::HOLDS_ITEMS;

            fn add_to(self, output: &mut Output<S>) {
                self.into_iter().for_each(|value| value.add_to(output));
            }
        }
    )*};
}
collections!([] Option<T>, [] Vec<T>, [const N: usize] [T; N]);

macro_rules! tuples {
    ($(($($part:ident $kind:ident $index:tt),*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Spider, $($part: Returned<S, $kind>, $kind),*> Returned<S, ($($kind,)*)> for ($($part,)*) {
            const HOLDS_ITEMS: bool = false $(|| $part::HOLDS_ITEMS)*;

            fn add_to(self, _output: &mut Output<S>) {
                $(self.$index.add_to(_output);)*
            }
        }
    )*};
}
tuples! {
    ()
    (A KA 0, B KB 1)
    (A KA 0, B KB 1, C KC 2)
    (A KA 0, B KB 1, C KC 2, D KD 3)
    (A KA 0, B KB 1, C KC 2, D KD 3, E KE 4)
}
