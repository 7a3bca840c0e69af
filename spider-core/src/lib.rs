//! Pages, items, routing and the crawl engine. This is a part of `typed-spider`; depend on that.

mod download;
mod error;
mod item;
mod json;
mod lazy;
mod page;
mod request;

pub use download::Download;
pub use error::{Error, Result};
pub use item::{Extract, ExtractError, FieldError, FromText, Item, Text};
pub use page::{Form, Links, Page};
pub use request::{Fingerprint, Request};
pub use typed_spider_select::{Match, Matches, Selection, Selector, SelectorError, Variable};
pub use url::Url;
pub use {http, jiff};

macro_rules! with_engine {
    ($($item:item)*) => { $(#[cfg(feature = "engine")] $item)* };
}

#[cfg(feature = "engine")]
mod cli;
#[cfg(feature = "engine")]
mod crawl;
#[cfg(feature = "engine")]
mod engine;
#[cfg(feature = "engine")]
mod failure;
#[cfg(feature = "engine")]
mod feed;
#[cfg(feature = "engine")]
mod fetch;
#[cfg(feature = "engine")]
mod mock;
#[cfg(any(feature = "postgres", feature = "redis"))]
mod outage;
#[cfg(feature = "engine")]
mod robots;
#[cfg(feature = "engine")]
mod route;
#[cfg(feature = "engine")]
mod settings;
#[cfg(feature = "engine")]
mod sitemap;
#[cfg(feature = "engine")]
mod spider;
#[cfg(feature = "engine")]
mod store;
#[cfg(feature = "engine")]
mod summary;
#[cfg(feature = "engine")]
mod sync;
#[cfg(feature = "engine")]
mod url_list;

with_engine! {
    pub use cli::{Args, run, run_with};
    pub use crawl::{Crawl, crawl};
    pub use failure::{CrawlError, Failure};
    pub use fetch::{Next, Session};
    pub use mock::{MockCrawl, MockSite};
    pub use route::callback::{Carried, Json};
    pub use route::output::{Carries, Output, Returned};
    pub use settings::Settings;
    pub use spider::{Pipeline, Rules, Spider, Starts};
    pub use summary::{Ending, Examples, ItemCount, RuleCount, Summary};
}

/// What generated code and the `typed-spider` command use. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use serde_json;

    pub use crate::item::field::{Convert, FieldType, Fields, from_json, parsed};
    pub use crate::item::from_page::{FromStatus, FromUrl, ManyPerPage, OnePerPage, test_sample};
    pub use crate::item::schema::{ColumnKind, Probe, Schema, Unknown};
    pub use crate::item::source::{Options, Origin, Source};
    pub use crate::lazy::{LazyRegex, LazySelector};

    with_engine! {
        pub use crate::fetch::once::fetch_one;
        pub use crate::fetch::robots::means_no_robots;
        pub use crate::robots::RobotsTxt;
        pub use crate::route::callback::{Call, Group, IsAsync, NothingCarried, OptionalGroup, bind, yield_items};
        pub use crate::route::table::{Automaton, Rule, RuleTable, Trigger};
        pub use crate::sitemap::Sitemap;
        pub use crate::spider::Condition;
        pub use crate::store::JobStatus;
    }
}
