//! The counters that a spider keeps for itself.

use super::counts::Status;

tokio::task_local! {
    static CRAWL: Status;
}

/// Adds to a counter of the spider's own, as Scrapy's `stats.inc_value` does. The summary, `--stats`,
/// `--metrics` and `--report` show them all.
///
/// Call it in a callback, a stage of the pipeline, `fetch`, `login` or `gave_up`. Anywhere else, such
/// as in a task that one of those has spawned, there is no crawl to count in. A run has up to 200
/// counters, and any more are added up as `(others)`.
///
/// ```
/// # use typed_spider::prelude::*;
/// # #[derive(Item, serde::Serialize)]
/// # struct Tea { #[css("h1")] name: String }
/// # struct Shop;
/// # impl Spider for Shop { type Item = Tea;
/// #   fn settings(&self) -> Settings { Settings::new("shop").start_urls(["https://shop.example/"]) } }
/// # rules! { for Shop; start => parse }
/// # impl Shop {
/// async fn parse(&self, tea: Tea) -> Tea {
///     if tea.name.contains("Sencha") {
///         typed_spider::count("green teas", 1);
///     }
///     tea
/// }
/// # }
/// # #[tokio::main] async fn main() -> Result<()> {
/// # let site = typed_spider::MockSite::new().page("https://shop.example/", "<h1>Sencha</h1>");
/// assert_eq!(site.crawl(Shop).await?.summary.counters["green teas"], 1);
/// # Ok(()) }
/// ```
pub fn count(name: &str, amount: u64) {
    if CRAWL.try_with(|crawl| crawl.summary().count(name, amount)).is_err() {
        static WARNED: std::sync::Once = std::sync::Once::new();
        WARNED.call_once(|| {
            tracing::warn!("{name:?} was not counted, since that was outside a crawl")
        });
    }
}

impl Status {
    /// Runs the spider's code so that [`count`] reaches this crawl.
    pub fn counting<F: Future>(&self, code: F) -> impl Future<Output = F::Output> + use<F> {
        CRAWL.scope(self.clone(), code)
    }
}
