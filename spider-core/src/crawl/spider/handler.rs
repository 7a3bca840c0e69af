//! A spider with its types erased, so that the engine is compiled once rather than for each.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use futures_util::stream::LocalBoxStream;
use futures_util::{FutureExt, TryStreamExt};
use url::Url;

use super::route::table::RuleTable;
use super::traits::callback::Call;
use super::traits::output::Output;
use super::traits::pipeline::Pipeline;
use super::traits::{KEEPS_LINKS, Rules};
use crate::crawl::base::{Failure, Record};
use crate::crawl::net::{Hook, Next, Session};
use crate::crawl::summary::{Status, Summary};
use crate::extract::{Error, Fingerprint, Item, Page, Parts, Request, Result, Schema};

/// With its `carrying` or `named` rule, if it has one.
pub(crate) type HandMade = (Parts, Option<usize>);

pub(crate) trait Handler: Hook {
    fn table(&self) -> &'static RuleTable;
    /// Each rule as it is printed, and whether its action can yield items.
    fn rules(&self) -> Vec<(String, bool)>;
    fn schemas(&self) -> &[Schema];
    fn holds(&self, rule: usize, url: &Url) -> bool;
    fn link(&self, url: Url) -> Option<Url>;
    /// Whether `link` is known to change nothing, which its first call shows.
    fn keeps_links(&self) -> bool;
    fn starts(&self) -> LocalBoxStream<'_, Result<HandMade>>;
    fn login<'a>(&'a self, session: &'a Session) -> BoxFuture<'a, Result<()>>;
    fn call<'a>(&'a self, rule: usize, call: &'a Call<'a>) -> BoxFuture<'a, Yield>;
    /// Runs the rule's action, and drops what it makes before the pipeline sees it.
    #[cfg(feature = "repair")]
    fn rehearse<'a>(&'a self, rule: usize, call: &'a Call<'a>) -> BoxFuture<'a, ()>;
    fn gave_up<'a>(&'a self, failure: &'a Failure) -> BoxFuture<'a, Yield>;
    fn closed<'a>(&'a self, summary: &'a Summary) -> BoxFuture<'a, ()>;
}

/// A callback's output, once its items have passed the pipeline.
#[derive(Default)]
pub(crate) struct Yield {
    pub items: Vec<(Option<Fingerprint>, Box<dyn AnyItem>)>,
    pub requests: Vec<HandMade>,
    pub errors: Vec<Error>,
    /// For each item that was dropped, the stage that did it.
    pub dropped: Vec<&'static str>,
}

pub(crate) trait AnyItem: Any + Send {
    /// With the index of its schema.
    fn record(&self, schemas: &[Schema]) -> serde_json::Result<(usize, Record)>;
}

impl<T: Item + serde::Serialize + Send + 'static> AnyItem for T {
    fn record(&self, schemas: &[Schema]) -> serde_json::Result<(usize, Record)> {
        let (index, row) = self.variant().map_or((0, None), |(index, row)| (index, Some(row)));
        let mut json = serde_json::to_string(self)?;
        // Only a `RawValue` can bring line breaks, and there they are just white space.
        if json.contains(['\n', '\r']) {
            json = json.replace(['\n', '\r'], " ");
        }
        Ok((index, Record { kind: schemas[index].name.into(), json, row: row.transpose()? }))
    }
}

struct Typed<S: Rules> {
    spider: S,
    pipeline: Pipeline<S>,
    schemas: Vec<Schema>,
    /// Where its own counters go.
    status: Status,
    keeps_links: AtomicBool,
}

pub(crate) fn erase<S: Rules>(spider: S, status: Status) -> Arc<dyn Handler> {
    let pipeline = spider.pipeline(Pipeline::new());
    Arc::new(Typed {
        pipeline,
        schemas: S::Item::schemas(),
        spider,
        status,
        keeps_links: false.into(),
    })
}

/// Gives a request that names its callback to that rule. From here on it is one that carries
/// nothing, so its redirects, its duplicates and a job treat it as they do any that carries a value.
fn route_by_name(table: &RuleTable, (request, rule): &mut HandMade) {
    let Some(extras) = &mut request.extras else { return };
    let Some(label) = extras.callback.take() else { return };
    let named = table.rules.iter().position(|rule| rule.label == label);
    if rule.is_some() {
        let error =
            "it has both `to` and `carry`; drop `to`, since the value's type picks the rule";
        extras.error.get_or_insert(error.into());
    } else if named.is_none() {
        extras.error.get_or_insert(format!("it is for the rule `{label}` of another spider"));
    } else {
        extras.carried = Some("null".into());
        *rule = named;
    }
}

impl<S: Rules> Typed<S> {
    async fn refine(&self, mut output: Output<S>) -> Yield {
        let dropped = self.pipeline.run(&self.spider, &mut output).await;
        let Output { items, mut requests, errors } = output;
        requests.iter_mut().for_each(|request| route_by_name(S::table(), request));
        let mut refined =
            Yield { items: Vec::with_capacity(items.len()), requests, errors, dropped };
        for item in items {
            match self.pipeline.key_of(&item) {
                Ok(key) => refined.items.push((key, Box::new(item))),
                Err(error) => refined.errors.push(error),
            }
        }
        refined
    }
}

impl<S: Rules> Hook for Typed<S> {
    fn fetch<'a>(&'a self, request: Request, next: Next<'a>) -> BoxFuture<'a, Result<Page>> {
        Box::pin(self.status.counting(self.spider.fetch(request, next)))
    }
}

impl<S: Rules> Handler for Typed<S> {
    fn table(&self) -> &'static RuleTable {
        S::table()
    }

    fn rules(&self) -> Vec<(String, bool)> {
        let yields_items = |rule| {
            let answer = self.spider.call(rule, None, &mut Output::new()).now_or_never();
            matches!(answer, Some(Ok(true)))
        };
        let rules = S::table().rules.iter().enumerate();
        rules.map(|(index, rule)| (rule.to_string(), yields_items(index))).collect()
    }

    fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    fn holds(&self, rule: usize, url: &Url) -> bool {
        self.spider.holds(rule, url)
    }

    fn link(&self, url: Url) -> Option<Url> {
        let url = self.spider.link(url);
        if KEEPS_LINKS.take() == Some(TypeId::of::<S>()) {
            self.keeps_links.store(true, Ordering::Relaxed);
        }
        url
    }

    fn keeps_links(&self) -> bool {
        self.keeps_links.load(Ordering::Relaxed)
    }

    fn starts(&self) -> LocalBoxStream<'_, Result<HandMade>> {
        Box::pin(self.spider.starts().requests.map_ok(|mut request| {
            route_by_name(S::table(), &mut request);
            request
        }))
    }

    fn login<'a>(&'a self, session: &'a Session) -> BoxFuture<'a, Result<()>> {
        Box::pin(self.status.counting(self.spider.login(session)))
    }

    fn call<'a>(&'a self, rule: usize, call: &'a Call<'a>) -> BoxFuture<'a, Yield> {
        Box::pin(self.status.counting(async move {
            let mut output = Output::new();
            let bound = self.spider.call(rule, Some(call), &mut output).await;
            output.errors.extend(bound.err());
            self.refine(output).await
        }))
    }

    #[cfg(feature = "repair")]
    fn rehearse<'a>(&'a self, rule: usize, call: &'a Call<'a>) -> BoxFuture<'a, ()> {
        Box::pin(self.status.counting(async move {
            let _ = self.spider.call(rule, Some(call), &mut Output::new()).await;
        }))
    }

    fn gave_up<'a>(&'a self, failure: &'a Failure) -> BoxFuture<'a, Yield> {
        Box::pin(
            self.status
                .counting(async move { self.refine(self.spider.gave_up(failure).await).await }),
        )
    }

    fn closed<'a>(&'a self, summary: &'a Summary) -> BoxFuture<'a, ()> {
        Box::pin(self.spider.closed(summary))
    }
}
