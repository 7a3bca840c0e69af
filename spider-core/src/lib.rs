//! Pages, items, routing and the crawl engine. This is a part of `typed-spider`; depend on that.

#[cfg(feature = "engine")]
mod crawl;
#[cfg_attr(not(feature = "engine"), allow(dead_code, unused_imports, reason = "the crawl uses it"))]
mod extract;

pub use extract::{
    Callback, Download, Error, Extract, ExtractError, FieldError, Fingerprint, Form, FromText,
    Item, Links, Page, Price, Request, Result, Text,
};
pub use rust_decimal::Decimal;
pub use typed_spider_select::unescaped;
pub use typed_spider_select::{
    AsSelector, Match, Matches, Selection, Selector, SelectorError, Variable,
};
pub use url::Url;
pub use {bytes, http, jiff, regex, rust_decimal, url};

macro_rules! with_engine {
    ($($item:item)*) => { $(#[cfg(feature = "engine")] $item)* };
}

with_engine! {
    pub use crawl::base::{Cause, CrawlError, Ending, Failure, Skip};
    pub use crawl::net::{Next, Session};
    pub use crawl::run::{Args, Crawl, MockCrawl, MockSite, crawl, run, run_with};
    pub use crawl::settings::Settings;
    pub use crawl::spider::{Carried, Carries, Json, Output, Pipeline, Returned, Rules, Spider, Starts};
    pub use crawl::summary::{Changes, Examples, FieldCount, ItemCount, Reason, RuleCount, Summary, Trap, Verdict, count};
    pub use {clap, futures_util::Stream};
}

/// What generated code and the `typed-spider` command use. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use serde_json;

    #[cfg(feature = "repair")]
    pub use crate::extract::survey;
    pub use crate::extract::{
        ArticleOrigin, CannotFail, ColumnKind, Convert, FieldType, Fields, FromFetchTime,
        FromSession, FromStatus, FromUrl, JsOrigin, JsonOrigin, LazyRegex, LazySelector,
        ManyPerPage, NotKeyed, OnePerPage, Options, Origin, PageData, Parsed, Probe, Query,
        Reading, Schema, SchemaOrigin, ScriptShell, SelectorText, Source, Step, Unknown, UrlOrigin,
        Written, from_json, test_sample,
    };

    with_engine! {
        pub use crate::crawl::formats::{RobotsTxt, Sitemap};
        pub use crate::crawl::net::means_no_robots;
        pub use crate::crawl::spider::{Automaton, Call, Condition, Group, HasNamed, IsAsync, NothingCarried, OptionalGroup};
        pub use crate::crawl::run::{FetchFlags, FetchSession};
        pub use crate::crawl::spider::{Rule, RuleTable, Trigger, bind, returning, yield_items};
        pub use crate::crawl::spider::Repairer;
        pub use crate::crawl::store::JobStatus;
    }
}
