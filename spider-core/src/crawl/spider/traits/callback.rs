//! Binds a callback's arguments from its signature.
//!
//! The shape of the function and each of its arguments are separate traits, so that each mistake
//! has its own message. Lists of arguments and of groups are nested pairs: `(A, (B, ()))`.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::DeserializeOwned;

use super::Spider;
use super::output::Output;
use crate::crawl::base::lock;
use crate::extract::{
    Error, Extract, ExtractError, FromText, ManyPerPage, OnePerPage, Options, Page, Result, Text,
    parse, quoted,
};

/// A callback argument: the page's body, read as JSON.
#[derive(Clone, Copy, Debug)]
pub struct Json<T>(pub T);

/// A callback argument: the value that [`Request::carry`](crate::Request::carry) was given.
#[derive(Clone, Copy, Debug)]
pub struct Carried<T>(pub T);

macro_rules! wrappers {
    ($($wrapper:ident),*) => {$(
        impl<T> std::ops::Deref for $wrapper<T> {
            type Target = T;

            fn deref(&self) -> &T {
                &self.0
            }
        }
    )*};
}
wrappers!(Json, Carried);

/// All that a callback's arguments are made from.
pub struct Call<'a> {
    pub(crate) page: &'a Page,
    pub(crate) group_names: &'static [&'static str],
    pub(crate) groups: Vec<Option<String>>,
    pub(crate) carried: Option<&'a str>,
    /// Rows that could not be read, which do not stop the callback.
    pub(crate) failed_rows: Mutex<Vec<ExtractError>>,
    pub(crate) found_no_rows: AtomicBool,
}

impl Call<'_> {
    fn rows<T: Extract>(&self) -> Vec<T> {
        let mut failed = lock(&self.failed_rows);
        let rows = T::extract_all(self.page).into_iter();
        self.found_no_rows.fetch_or(rows.len() == 0, Ordering::Relaxed);
        rows.filter_map(|row| row.map_err(|error| failed.push(error)).ok()).collect()
    }

    fn group<T: FromText>(&self, index: usize, text: &str) -> Result<T> {
        let name = self.group_names[index];
        T::from_text(&Text { text, page: self.page, options: &Options::NONE, excerpt: None })
            .map_err(|error| {
                Error::new(format!("group `{name}` of the URL: {} {error}", quoted(text)))
            })
    }
}

/// The action `item(T)`.
pub fn yield_items<S: Spider, T: Extract + Yields<S>>(
    call: Option<&Call>,
    output: &mut Output<S>,
) -> Result<()> {
    let Some(call) = call else { return Ok(()) };
    let items = if T::rows().is_some() { call.rows() } else { vec![T::extract(call.page)?] };
    items.into_iter().for_each(|item| output.items.push(item.into_item()));
    Ok(())
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not what the spider `{S}` yields",
    note = "make it the spider's `type Item`, or a variant of the `#[derive(Item)]` enum that is"
)]
pub trait Yields<S: Spider> {
    fn into_item(self) -> S::Item;
}

#[diagnostic::do_not_recommend]
impl<S: Spider<Item: From<T>>, T> Yields<S> for T {
    fn into_item(self) -> S::Item {
        self.into()
    }
}

/// Calls `callback`, and gives the future that it returns.
pub fn bind<'a, Groups, Load, S, F, Args>(
    callback: F,
    spider: &'a S,
    call: &'a Call<'a>,
) -> Result<F::Returns>
where
    F: Callback<'a, S, Args>,
    Args: Arguments<'a, Groups, Load>,
{
    Ok(callback.call(spider, Args::bind(call, 0)?))
}

#[diagnostic::on_unimplemented(
    message = "this method cannot be a callback",
    label = "expected `async fn(&self, ..)`",
    note = "a callback takes `&self`, then up to 12 arguments; keep state that changes in an atomic or a `Mutex`"
)]
pub trait Callback<'a, S, Args> {
    type Returns;

    fn call(self, spider: &'a S, arguments: Args) -> Self::Returns;
}

macro_rules! list {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, list!($($rest)*)) };
}

macro_rules! callbacks {
    () => { callbacks!(@one); };
    ($first:ident $($rest:ident)*) => {
        callbacks!(@one $first $($rest)*);
        callbacks!($($rest)*);
    };
    (@one $($argument:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<'a, S: 'a, Function, R, $($argument),*> Callback<'a, S, list!($($argument)*)> for Function
        where
            Function: FnOnce(&'a S, $($argument),*) -> R,
        {
            type Returns = R;

            #[allow(non_snake_case)]
            fn call(self, spider: &'a S, list!($($argument)*): list!($($argument)*)) -> R {
                self(spider, $($argument),*)
            }
        }
    };
}
callbacks!(A B C D E F G H I J K L);

#[diagnostic::on_unimplemented(
    message = "a callback must be `async`",
    label = "this returns `{Self}` at once",
    note = "write `async fn`"
)]
pub trait IsAsync {
    type Future: Future;

    fn future(self) -> Self::Future;
}

#[diagnostic::do_not_recommend]
impl<F: Future> IsAsync for F {
    type Future = F;

    fn future(self) -> F {
        self
    }
}

/// A named group that every match has.
pub struct Group;
/// A named group that a match may lack.
pub struct OptionalGroup;
/// The load of a rule that is not `carrying`.
pub struct NothingCarried;

#[diagnostic::on_unimplemented(
    message = "the callback has no argument for a named group of the pattern",
    label = "too few arguments",
    note = "named groups are a callback's first arguments, in order; write `(?:..)` for one that you do not need"
)]
pub trait Arguments<'a, Groups, Load>: Sized {
    fn bind(call: &'a Call<'a>, group: usize) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<'a, Load> Arguments<'a, (), Load> for () {
    fn bind(_: &'a Call<'a>, _: usize) -> Result<Self> {
        Ok(())
    }
}

impl<'a, A, Rest, Load> Arguments<'a, (), Load> for (A, Rest)
where
    A: FromPage<'a, Load>,
    Rest: Arguments<'a, (), Load>,
{
    fn bind(call: &'a Call<'a>, group: usize) -> Result<Self> {
        Ok((A::from_page(call)?, Rest::bind(call, group)?))
    }
}

impl<'a, A, Rest, G, Groups, Load> Arguments<'a, (G, Groups), Load> for (A, Rest)
where
    A: FromGroup<'a, G>,
    Rest: Arguments<'a, Groups, Load>,
{
    fn bind(call: &'a Call<'a>, group: usize) -> Result<Self> {
        Ok((A::from_group(call, group)?, Rest::bind(call, group + 1)?))
    }
}

#[diagnostic::on_unimplemented(
    message = "a named group of the pattern cannot be given as `{Self}`",
    label = "an argument does not fit its group",
    note = "named groups are a callback's first arguments, in order, each a string, a number or another `FromText` type",
    note = "a group that a URL may lack needs an `Option`"
)]
pub trait FromGroup<'a, G>: Sized {
    fn from_group(call: &'a Call<'a>, index: usize) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<'a, T: FromText> FromGroup<'a, Group> for T {
    fn from_group(call: &'a Call<'a>, index: usize) -> Result<Self> {
        call.group(index, <&str as FromGroup<Group>>::from_group(call, index)?)
    }
}

#[diagnostic::do_not_recommend]
impl<'a> FromGroup<'a, Group> for &'a str {
    fn from_group(call: &'a Call<'a>, index: usize) -> Result<Self> {
        let lacking = || Error::new(format!("the URL has no group `{}`", call.group_names[index]));
        call.groups[index].as_deref().ok_or_else(lacking)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: FromText, G> FromGroup<'a, G> for Option<T> {
    fn from_group(call: &'a Call<'a>, index: usize) -> Result<Self> {
        let text = call.groups[index].as_deref().filter(|text| !text.is_empty());
        text.map(|text| call.group(index, text)).transpose()
    }
}

#[diagnostic::on_unimplemented(
    message = "this rule cannot give its callback a `{Self}`",
    label = "an argument of this callback",
    note = "a callback may take `&Page`, an item with selectors, `Vec<Row>` of an `#[item(each = ..)]`, `Json<T>`, or `Result` of an item or `Json`",
    note = "a string or a number needs a named group such as `(?<id>\\d+)`, and `Carried<T>` needs the rule `carrying(T)`"
)]
pub trait FromPage<'a, Load>: Sized {
    fn from_page(call: &'a Call<'a>) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<'a, Load> FromPage<'a, Load> for &'a Page {
    fn from_page(call: &'a Call<'a>) -> Result<Self> {
        Ok(call.page)
    }
}

#[cfg(feature = "scraper")]
#[diagnostic::do_not_recommend]
impl<'a, Load> FromPage<'a, Load> for scraper::Html {
    fn from_page(call: &'a Call<'a>) -> Result<Self> {
        Ok(Self::parse_document(call.page.text()))
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: OnePerPage, Load> FromPage<'a, Load> for T {
    fn from_page(call: &'a Call<'a>) -> Result<Self> {
        Ok(T::extract(call.page)?)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: OnePerPage, E: From<ExtractError>, Load> FromPage<'a, Load> for Result<T, E> {
    fn from_page(call: &'a Call<'a>) -> Result<Self> {
        Ok(T::extract(call.page).map_err(E::from))
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: ManyPerPage, Load> FromPage<'a, Load> for Vec<T> {
    fn from_page(call: &'a Call<'a>) -> Result<Self> {
        Ok(call.rows())
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: DeserializeOwned, Load> FromPage<'a, Load> for Json<T> {
    fn from_page(call: &'a Call<'a>) -> Result<Self> {
        call.page.json().map(Json)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: DeserializeOwned, Load> FromPage<'a, Load> for Result<Json<T>> {
    fn from_page(call: &'a Call<'a>) -> Result<Self> {
        Ok(call.page.json().map(Json))
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: DeserializeOwned> FromPage<'a, T> for Carried<T> {
    fn from_page(call: &'a Call<'a>) -> Result<Self> {
        let json = call.carried.unwrap_or("null");
        parse(json).map(Carried).map_err(|error| {
            let name = std::any::type_name::<T>();
            let json = quoted(json);
            Error::new(format!("the carried value {json} no longer fits `{name}`: {error}"))
        })
    }
}
