//! What is done to each item between its callback and the feeds.

use std::fmt;

use futures_util::future::BoxFuture;
use serde::Serialize;

use super::Spider;
use super::output::{Output, Returned};
use crate::crawl::base::begin_step;
use crate::extract::{Error, Fingerprint, Item, Result};

type Run<S> = dyn for<'a> Fn(&'a S, <S as Spider>::Item) -> BoxFuture<'a, Output<S>> + Send + Sync;
type Key<S> = dyn Fn(&<S as Spider>::Item) -> serde_json::Result<Vec<u8>> + Send + Sync;

/// Async methods that each item passes in turn. [`Spider::pipeline`] adds them.
///
/// ```
/// # use typed_spider::prelude::*;
/// # #[derive(Item, serde::Serialize)]
/// # struct Tea { sku: u32, name: String, price: f64 }
/// # struct Shop;
/// # impl Spider for Shop { type Item = Tea; fn settings(&self) -> Settings { Settings::new("shop") }
/// fn pipeline(&self, pipeline: Pipeline<Self>) -> Pipeline<Self> {
///     pipeline.then(Self::drop_samples).unique_by(|tea| &tea.sku)
/// }
/// # }
/// # impl Shop {
///
/// async fn drop_samples(&self, tea: Tea) -> Option<Tea> {
///     (tea.price > 0.0).then_some(tea)
/// }
/// # }
/// ```
#[must_use]
pub struct Pipeline<S: Spider> {
    stages: Vec<(&'static str, Box<Run<S>>)>,
    key: Option<Box<Key<S>>>,
}

/// An `async fn(&self, item)`, which returns what a callback may.
#[diagnostic::on_unimplemented(
    message = "this cannot be a stage of the pipeline",
    label = "expected a method `async fn(&self, item: YourItem) -> Option<YourItem>`",
    note = "it may also return the item, a `Vec` of items, or a `Result` of those"
)]
pub trait Stage<'a, S: Spider, Kind>: Send + Sync + 'static {
    fn run(&self, spider: &'a S, item: S::Item) -> BoxFuture<'a, Output<S>>;
}

#[diagnostic::do_not_recommend]
impl<'a, S: Spider, F, Fut, Kind> Stage<'a, S, Kind> for F
where
    F: Fn(&'a S, S::Item) -> Fut + Send + Sync + 'static,
    Fut: Future<Output: Returned<S, Kind>> + Send + 'a,
{
    fn run(&self, spider: &'a S, item: S::Item) -> BoxFuture<'a, Output<S>> {
        let future = self(spider, item);
        Box::pin(async move {
            let returned = future.await;
            let mut output = Output::new();
            output.push(returned);
            output
        })
    }
}

impl<S: Spider> Pipeline<S> {
    pub(crate) fn new() -> Self {
        Self { stages: Vec::new(), key: None }
    }

    /// Adds a stage: a method that takes an item and returns it, changed or not, or `None` to drop
    /// it. An `Err` fails that item alone.
    pub fn then<Kind, F: for<'a> Stage<'a, S, Kind>>(mut self, stage: F) -> Self {
        let name = std::any::type_name::<F>().rsplit("::").next().unwrap_or_default();
        self.stages.push((name, Box::new(move |spider, item| stage.run(spider, item))));
        self
    }

    /// Keeps only the first item with each value of a field, across restarts of a job too. This is
    /// checked after all stages, as the item is stored. An item whose value is `None` is always kept.
    /// Each variant of an enum of items has keys of its own, and so has each
    /// [session with a key](crate::Request::session).
    pub fn unique_by<K: Serialize + ?Sized>(
        mut self,
        field: impl Fn(&S::Item) -> &K + Send + Sync + 'static,
    ) -> Self {
        self.key = Some(Box::new(move |item| serde_json::to_vec(field(item))));
        self
    }

    /// As [`unique_by`](Self::unique_by), for a key that is computed, such as a tuple. A pipeline
    /// has one key.
    pub fn unique_by_key<K: Serialize>(
        mut self,
        key: impl Fn(&S::Item) -> K + Send + Sync + 'static,
    ) -> Self {
        self.key = Some(Box::new(move |item| serde_json::to_vec(&key(item))));
        self
    }

    /// Replaces the items of `output` with what the stages make of them. Gives the name of the
    /// stage for each item that was dropped.
    pub(crate) async fn run(&self, spider: &S, output: &mut Output<S>) -> Vec<&'static str> {
        let mut dropped = Vec::new();
        for (name, stage) in &self.stages {
            for item in std::mem::take(&mut output.items) {
                begin_step(name);
                let result = stage(spider, item).await;
                if result.items.is_empty() && result.errors.is_empty() {
                    dropped.push(*name);
                }
                output.push(result);
            }
        }
        dropped
    }

    pub(crate) fn key_of(&self, item: &S::Item) -> Result<Option<Fingerprint>> {
        let key = self.key.as_ref().map(|key| key(item)).transpose();
        let key =
            key.map_err(|error| Error::new(format!("the item's key cannot be stored: {error}")))?;
        Ok(key.filter(|key| key != b"null").map(|key| fingerprint(&key, item.variant_name())))
    }
}

/// Jobs store these, so the result for a key must never change.
fn fingerprint(key: &[u8], variant: Option<&str>) -> Fingerprint {
    let fingerprint = Fingerprint::of_bytes(key).and("item");
    variant.map_or(fingerprint, |name| fingerprint.and(name))
}

impl<S: Spider> fmt::Debug for Pipeline<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.stages.iter().map(|(name, _)| name)).finish()
    }
}
