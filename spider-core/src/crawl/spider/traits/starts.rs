//! Start requests that are made as the crawl needs them.

use std::marker::PhantomData;

use futures_util::stream::{self, LocalBoxStream, Stream, StreamExt};

use super::Spider;
use super::output::Carries;
use crate::crawl::base::opaque_debug;
use crate::extract::{Error, Parts, Request, Result};

/// The result of [`Spider::starts`].
///
/// ```
/// # use typed_spider::prelude::*;
/// # #[derive(Item, serde::Serialize)]
/// # struct Tea { name: String }
/// # struct Shop;
/// # impl Spider for Shop { type Item = Tea; fn settings(&self) -> Settings { Settings::new("shop") }
/// fn starts(&self) -> Starts<'_, Self> {
///     Starts::new((1..1_000_000).map(|id| Request::get(format!("https://shop.example/tea/{id}"))))
/// }
/// # }
/// ```
#[must_use]
pub struct Starts<'a, S> {
    /// Each with its `carrying` rule, if it has one.
    pub(crate) requests: LocalBoxStream<'a, Result<(Parts, Option<usize>)>>,
    spider: PhantomData<fn(&S)>,
}

impl<'a, S: Spider> Starts<'a, S> {
    /// From an iterator of requests, or of `Result`s of them. An `Err` is reported and passed over.
    pub fn new(requests: impl IntoIterator<Item: Start<S>, IntoIter: 'a>) -> Self {
        Self::stream(stream::iter(requests))
    }

    /// From a stream of them. The crawl goes on until the stream ends.
    pub fn stream(requests: impl Stream<Item: Start<S>> + 'a) -> Self {
        Self { requests: requests.map(Start::into_parts).boxed_local(), spider: PhantomData }
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a start request of `{S}`",
    note = "make it with `Request::get(url)`; a `Request<T>` needs a `carrying(T)` rule"
)]
pub trait Start<S> {
    fn into_parts(self) -> Result<(Parts, Option<usize>)>;
}

#[diagnostic::do_not_recommend]
impl<S: Carries<T>, T> Start<S> for Request<T> {
    fn into_parts(self) -> Result<(Parts, Option<usize>)> {
        Ok((self.parts, S::RULE))
    }
}

#[diagnostic::do_not_recommend]
impl<S, R: Start<S>, E: Into<Box<dyn std::error::Error + Send + Sync>>> Start<S> for Result<R, E> {
    fn into_parts(self) -> Result<(Parts, Option<usize>)> {
        self.map_err(Error::new)?.into_parts()
    }
}

opaque_debug!(Starts<'a, S>);
