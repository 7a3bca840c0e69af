//! The traits that make a type a spider.

pub(crate) mod callback;
pub(crate) mod output;
pub(crate) mod pipeline;
pub(crate) mod starts;

use std::any::TypeId;
use std::cell::Cell;

use serde::Serialize;
use url::Url;

use self::callback::Call;
use self::output::Output;
use self::pipeline::Pipeline;
use self::starts::Starts;
use super::route::table::RuleTable;
use crate::crawl::base::Failure;
use crate::crawl::net::{Next, Session};
use crate::crawl::settings::Settings;
use crate::crawl::summary::Summary;
use crate::extract::{Item, Page, Request, Result};

thread_local! {
    /// The latest spider whose `link` was the default. Links out of its scope need not be parsed.
    pub(super) static KEEPS_LINKS: Cell<Option<TypeId>> = const { Cell::new(None) };
}

/// A crawler of one site or kind of site. Its routes and callbacks are given by `rules!`.
///
/// Only [`Item`](Self::Item) and [`settings`](Self::settings) are required. Implement the methods
/// that return a future as `async fn`.
pub trait Spider: Sized + Send + Sync + 'static {
    /// What the spider yields. For several kinds of item, derive `Item` on an enum of them.
    type Item: Item + Serialize + Send + 'static;

    /// Its name, where it starts and how it behaves. The command line overrides these.
    fn settings(&self) -> Settings;

    /// Requests to start from, besides the settings' start URLs. They are drawn as the crawl needs
    /// them, and routed like any request made by hand. URLs on the command line replace them.
    fn starts(&self) -> Starts<'_, Self> {
        Starts::new(std::iter::empty::<Request>())
    }

    /// Logs in a [`Session`]: the first before the crawl, any other before its first page, and each
    /// again whenever a job resumes. [`Session::key`] and [`Session::index`] say which it is.
    ///
    /// It also runs when a page answers 401, is redirected to where it met a password field, or is
    /// refused with [`Error::logged_out`](crate::Error::logged_out). That page is then fetched
    /// again, or else fails as "logged out". After three logins in a row that did not help, the
    /// session tries none for five minutes.
    ///
    /// It starts without cookies. Those that it gets serve that session alone, and what it sends is
    /// never stored. An error ends the crawl, but a [block](crate::Error::blocked) is waited out.
    fn login(&self, session: &Session) -> impl Future<Output = Result<()>> + Send {
        let _ = session;
        async { Ok(()) }
    }

    /// Rewrites a link, or with `None` drops it, before the scope and the rules see it. It gets each
    /// link of a page, those of [`Page::follow`] too, and each page of a sitemap, without their
    /// tracking parameters. Start URLs, redirects, forms, downloads and requests for a URL of your
    /// own are left as they are.
    ///
    /// Give the same answer for the same URL, since the crawl may remember it or ask twice.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// # #[derive(Item, serde::Serialize)]
    /// # struct Tea { name: String }
    /// # struct Shop;
    /// # impl Spider for Shop { type Item = Tea; fn settings(&self) -> Settings { Settings::new("shop") }
    /// fn link(&self, url: Url) -> Option<Url> {
    ///     match url.query_pairs().find(|(name, _)| name == "to") {
    ///         Some((_, target)) if url.path() == "/out" => target.parse().ok(),
    ///         _ => Some(url),
    ///     }
    /// }
    /// # }
    /// ```
    fn link(&self, url: Url) -> Option<Url> {
        KEEPS_LINKS.set(Some(TypeId::of::<Self>()));
        Some(url)
    }

    /// Adds the stages that each item passes before it is stored.
    fn pipeline(&self, pipeline: Pipeline<Self>) -> Pipeline<Self> {
        pipeline
    }

    /// Wraps every HTTP exchange: each retry and redirect, robots.txt and downloads too. It can
    /// see or change the request and the response. An error of its own is retried like a network
    /// error. For a page that says "too many requests" with status 200, return
    /// [`Error::blocked`](crate::Error::blocked), which pauses the host too.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// # #[derive(Item, serde::Serialize)]
    /// # struct Tea { name: String }
    /// # struct Shop;
    /// # impl Spider for Shop { type Item = Tea; fn settings(&self) -> Settings { Settings::new("shop") }
    /// async fn fetch(&self, request: Request, next: Next<'_>) -> Result<Page> {
    ///     let page = next.fetch(request.header("accept-language", "de")).await?;
    ///     if page.select(css!("#captcha")).is_empty() { Ok(page) } else { Err(Error::blocked("a captcha")) }
    /// }
    /// # }
    /// ```
    fn fetch(&self, request: Request, next: Next<'_>) -> impl Future<Output = Result<Page>> + Send {
        async move { next.fetch(request).await }
    }

    /// Hears of each request that could not be fetched, once its retries are spent. What it
    /// returns counts like a callback's result.
    fn gave_up(&self, failure: &Failure) -> impl Future<Output = Output<Self>> + Send {
        let _ = failure;
        async { Output::new() }
    }

    /// Hears how the run has ended, once the feeds are closed: the place to send an alert. It is
    /// called whatever the [`verdict`](Summary::verdict), but not for bad usage, and cannot change it.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// use typed_spider::{Summary, Verdict};
    /// # #[derive(Item, serde::Serialize)]
    /// # struct Tea { name: String }
    /// # struct Shop;
    /// # impl Spider for Shop { type Item = Tea; fn settings(&self) -> Settings { Settings::new("shop") }
    ///
    /// async fn closed(&self, summary: &Summary) {
    ///     if summary.verdict != Verdict::Sound {
    ///         eprintln!("{} is {}: {:?}", summary.name, summary.verdict, summary.reasons);
    ///     }
    /// }
    /// # }
    /// ```
    fn closed(&self, summary: &Summary) -> impl Future<Output = ()> + Send {
        let _ = summary;
        async {}
    }
}

/// A spider with routes. Implement it with `rules!`.
#[diagnostic::on_unimplemented(
    message = "the spider `{Self}` has no rules",
    note = "add `rules! {{ for {Self}; allow(r\"..\") => your_callback }}`"
)]
pub trait Rules: Spider {
    /// The facade has one if it is built with the feature `repair`.
    #[doc(hidden)]
    const REPAIRER: Option<Repairer>;

    #[doc(hidden)]
    fn table() -> &'static RuleTable;

    /// Whether the rule's `when` conditions hold.
    #[doc(hidden)]
    fn holds(&self, rule: usize, url: &Url) -> bool;

    /// Runs the rule's action, if there is a call, and says whether it is one that can yield items.
    #[doc(hidden)]
    fn call<'a>(
        &'a self,
        rule: usize,
        call: Option<&'a Call<'a>>,
        output: &'a mut Output<Self>,
    ) -> impl Future<Output = Result<bool>> + Send;
}

/// What `--repair` asks of typed-spider-suggest, which this crate cannot depend on.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Repairer {
    /// What to change in an item.
    #[cfg(feature = "repair")]
    pub item: fn(&crate::extract::survey::Case) -> crate::extract::survey::Advice,
    /// A rule's pattern, as a literal, that takes the first URLs and none of the second.
    #[cfg(feature = "repair")]
    pub pattern: fn(&[Url], &[Url]) -> Option<String>,
}

#[diagnostic::on_unimplemented(
    message = "this method cannot be a `when` condition",
    label = "expected `fn(&self, url: &Url) -> bool`"
)]
#[doc(hidden)]
pub trait Condition<'a, S, Signature> {
    fn holds(self, spider: &'a S, url: &'a Url) -> bool;
}

/// The signature is inferred and then compared, so that a wrong one gets the message above.
#[diagnostic::do_not_recommend]
impl<'a, S: 'a, F: FnOnce(&'a S, A) -> R, A, R> Condition<'a, S, (A, R)> for F
where
    (A, R): ConditionSignature<'a, A, R>,
{
    fn holds(self, spider: &'a S, url: &'a Url) -> bool {
        <(A, R)>::result(self(spider, <(A, R)>::argument(url)))
    }
}

pub trait ConditionSignature<'a, A, R> {
    fn argument(url: &'a Url) -> A;
    fn result(result: R) -> bool;
}

impl<'a> ConditionSignature<'a, &'a Url, bool> for (&'a Url, bool) {
    fn argument(url: &'a Url) -> &'a Url {
        url
    }

    fn result(result: bool) -> bool {
        result
    }
}
