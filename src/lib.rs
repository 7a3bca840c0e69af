#![doc = include_str!("guide.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[doc(inline)]
pub use typed_spider_core::*;
/// Makes a struct an item and, given selectors, reads it from a page.
///
#[doc = include_str!("../docs/items-and-selectors.md")]
///
#[doc = include_str!("../docs/values.md")]
///
#[doc = include_str!("../docs/prose-and-tables.md")]
///
#[doc = include_str!("../docs/data.md")]
pub use typed_spider_macros::Item;
/// Names a callback for [`Request::to`]. The build fails unless a `named` rule has that method.
///
/// Outside the spider's own methods, write `callback!(Shop::parse_tea)`.
///
/// ```
/// # use typed_spider::prelude::*;
/// # #[derive(Item, serde::Serialize)]
/// # struct Tea { #[css("h1")] name: String }
/// # struct Shop;
/// # impl Spider for Shop { type Item = Tea; fn settings(&self) -> Settings { Settings::new("shop").start_urls(["https://shop.example/"]) } }
/// rules! {
///     for Shop;
///     start.nofollow() => parse_home,
///     named => parse_tea,
/// }
///
/// impl Shop {
///     async fn parse_home(&self, page: &Page) -> Option<Request> {
///         Some(page.follow(css!("a.featured"))?.to(callback!(parse_tea)))
///     }
///
///     async fn parse_tea(&self, tea: Tea) -> Tea {
///         tea
///     }
/// }
/// # #[tokio::main] async fn main() -> Result<()> {
/// # let site = typed_spider::MockSite::new()
/// #     .page("https://shop.example/", "<a class=featured href=/sencha>Sencha</a>")
/// #     .page("https://shop.example/sencha", "<h1>Sencha</h1>");
/// # assert_eq!(site.crawl(Shop).await?.items[0].name, "Sencha");
/// # Ok(()) }
/// ```
#[cfg(feature = "engine")]
pub use typed_spider_macros::callback;
/// A CSS selector that is checked at compile time and built once. It gives a `&'static Selector`.
///
/// ```
/// # use typed_spider::prelude::*;
/// # let page = Page::new(Url::parse("https://shop.example/")?, None, "<a class=tea href=/1>Sencha</a>");
/// assert_eq!(page.select(css!("a.tea::attr(href)")).get_all(), ["/1"]);
/// # Ok::<(), Error>(())
/// ```
pub use typed_spider_macros::css;
/// A regex that is checked at compile time and built once. It gives a `&'static` [`regex::Regex`].
///
/// ```
/// # use typed_spider::prelude::*;
/// # let page = Page::new(Url::parse("https://shop.example/")?, None, "<p>In tins of 50 g and 100 g");
/// let sizes = page.select(css!("p"));
/// assert_eq!(sizes.re(re!(r"(\d+) g")), ["50", "100"]);
/// assert_eq!(sizes.re_first(re!(r"\d+ g")).as_deref(), Some("50 g"));
/// # Ok::<(), Error>(())
/// ```
pub use typed_spider_macros::re;
/// Gives a spider its routes.
///
#[doc = include_str!("../docs/rules-and-callbacks.md")]
#[cfg(feature = "engine")]
pub use typed_spider_macros::rules;
/// An XPath that is checked at compile time and built once. It gives a `&'static Selector`.
///
/// Values for `$variables` follow the text, and then it gives a `Selector`. They are never read as
/// XPath, so they may be scraped text.
///
/// ```
/// # use typed_spider::prelude::*;
/// # let page = Page::new(Url::parse("https://shop.example/")?, None, "<dl><dt>Origin<dd>Japan</dl>");
/// let fact = |name: &str| page.select(xpath!("//dt[. = $name]/following-sibling::dd[1]", name = name)).get();
/// assert_eq!(fact("Origin").as_deref(), Some("Japan"));
/// # Ok::<(), Error>(())
/// ```
pub use typed_spider_macros::xpath;

#[cfg(all(doctest, feature = "engine"))]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "engine"))]
#[doc = include_str!("../docs/sessions.md")]
struct Sessions;

/// What `rules!` gives a spider for `--repair`.
#[doc(hidden)]
#[cfg(feature = "repair")]
pub const __REPAIRER: Option<__private::Repairer> = Some(__private::Repairer {
    item: typed_spider_suggest::advise,
    pattern: typed_spider_suggest::link_pattern,
});
#[doc(hidden)]
#[cfg(all(feature = "engine", not(feature = "repair")))]
pub const __REPAIRER: Option<__private::Repairer> = None;

/// What nearly every spider uses.
pub mod prelude {
    #[cfg(feature = "engine")]
    #[doc(no_inline)]
    pub use crate::{
        Carried, Failure, Json, Next, Output, Pipeline, Session, Settings, Spider, Starts,
        callback, rules,
    };
    #[doc(no_inline)]
    pub use crate::{
        Decimal, Download, Error, Extract, Item, Page, Price, Request, Result, Selector, Url, css,
        re, xpath,
    };
}
