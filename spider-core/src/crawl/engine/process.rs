//! Runs a page's callbacks and reads its links. Whatever goes wrong fails that page alone.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use typed_spider_select::Format;
use url::Url;

use super::context::Engine;
use super::files;
use super::links;
use super::login::Login;
use super::output::{PageOutput, Scraped};
use crate::crawl::base::{Cause, CrawlError, Failure, Skip, Stuck, begin_step, lock};
use crate::crawl::feed::{check_limits, row};
use crate::crawl::net::NoPage;
use crate::crawl::spider::{Call, Yield};
use crate::crawl::store::{Entry, Role};
use crate::crawl::summary::Value;
use crate::extract::{Error, ExtractError, LazySelector, Page, Referrer, noting_downloads};

/// Processes the page at which `entry` has become `moved`.
pub(super) async fn page(
    engine: &Arc<Engine>,
    login: &Login,
    page: Page,
    entry: &Entry,
    moved: Entry,
    rule: Option<usize>,
) -> Result<PageOutput, NoPage> {
    let url = page.url().clone();
    // A job keeps the request as it is after a redirect that it has claimed.
    let request = if entry.claimed.is_some() { &moved.request } else { &entry.request }.clone();
    let mark = engine.crashes.mark(&request);
    let start = engine.router.start_rule(&moved.route);
    let owned = Arc::clone(engine);
    // The page ends with this work, since its downloads may queue behind bodies that wait for its
    // share of memory.
    let page = Box::new(page.counted());
    let work = async move {
        let _written = mark.begin();
        let mut output = read(&owned, &page, &moved, rule).await;
        if output.downloads.is_empty() {
            make_records(&owned, &mut output, page.url());
        }
        if let Some(rule) = rule.or(start).filter(|_| output.failures.is_empty()) {
            output.sample = owned.samples.take(&owned.router, rule, &moved.request, &page);
        }
        output
    };
    let run = on_a_worker(engine, &url, Box::pin(work));
    let mut output = engine.crashes.unless_crashing(&request, run).await?;
    // Whatever else came of a block is not of the page that was asked for.
    if let Some(block) = output.failures.iter().find(|failure| failure.kind().is_stand_in()) {
        return Err(block.clone().into());
    }
    login.session.passed(&url);
    // A callback that is stuck has taken the page's tally with it.
    if output.tally.pages == 0 {
        output.tally.page(false);
        rule.or(start).inspect(|&rule| output.tally.rule(rule, &output.failures, 0));
    }
    output.offer_early(engine).await;
    complete(engine, login, output, &url).await
}

async fn on_a_worker(
    engine: &Engine,
    url: &Url,
    work: BoxFuture<'static, PageOutput>,
) -> Result<PageOutput, NoPage> {
    let control = &engine.status.control;
    let limit = engine.settings.callback_timeout();
    match engine.workers.run(work, limit, control).await {
        Ok(output) => Ok(output),
        Err(Stuck::In(name)) if control.is_stopping() => {
            tracing::warn!("{url}: `{name}` has not returned, and the crawl is stopping");
            Err(NoPage::Stopping)
        }
        Err(Stuck::In(name)) => {
            let detail = format!(
                "`{name}` has not returned in {limit:?}; if it is just slow, raise --timeout"
            );
            Ok(PageOutput::failed(Failure::new(url, Cause::Stuck, detail)))
        }
        Err(Stuck::NoThread) if control.is_stopping() => Err(NoPage::Stopping),
        Err(Stuck::NoThread) => Err(NoPage::Fatal(CrawlError::failed(
            "hundreds of callbacks have never returned, and no thread is left to run another",
        ))),
    }
}

pub(super) async fn read(
    engine: &Engine,
    page: &Page,
    entry: &Entry,
    rule: Option<usize>,
) -> PageOutput {
    let table = engine.router.table;
    let is_start = entry.route.role == Role::Start;
    let start = engine.router.start_rule(&entry.route);
    // One callback that both rules name runs once.
    let is_repeat = |start: &usize| {
        rule.is_some_and(|rule| table.rules[rule].action == table.rules[*start].action)
    };
    let is_scan = engine.settings.is_scan();
    let mut output = PageOutput::default();
    output.tally.page(is_start && !entry.route.is_seed && rule.is_none() && !is_scan);

    for index in start.filter(|start| !is_repeat(start)).into_iter().chain(rule) {
        let (rule, failures) = (&table.rules[index], output.failures.len());
        let earlier_results = output.results();
        let is_wanted =
            (200..300).contains(&page.status()) || rule.statuses.contains(&page.status());
        if rule.has_callback && is_wanted {
            let call = Call {
                page,
                group_names: rule.groups,
                groups: rule.groups_in(entry.route.matched.as_deref().unwrap_or(page.url())),
                carried: entry.request.extras().carried.as_deref(),
                failed_rows: Default::default(),
                found_no_rows: false.into(),
            };
            begin_step(rule.action);
            let mut result =
                catch_panic(engine.spider.call(index, &call), page.url(), &mut output).await;
            result.errors.extend(lock(&call.failed_rows).drain(..).map(Error::from));
            if call.found_no_rows.into_inner() {
                output.tally.skip(Skip::NoRows);
            }
            let referrer_to = |url: &Url| Some(page.referrer_to(url).clone());
            gather(engine, result, page.url(), entry, &referrer_to, &mut output);
        }
        let results = output.results() - earlier_results;
        output.tally.rule(index, &output.failures[failures..], results);
    }
    output.tally.read(page);
    if let Some(drawing) = page.drawing() {
        output.is_cut_short = page.is_cut_short();
        drawing.cut.iter().chain(&drawing.warning).for_each(|it| output.tally.warn(page.url(), it));
    }
    output.tally.rules.extend(start.filter(is_repeat).map(|start| (start, false)));

    let follows = |rule: usize| table.rules[rule].follows;
    if !is_scan && start.map_or(is_start || rule.is_some_and(follows), follows) {
        match page.document().format() {
            Format::Html | Format::Xml => {
                links::follow(engine, page, entry, &mut output).await;
            }
            Format::Json | Format::Other => output.tally.skip(Skip::NotMarkup),
        }
    }
    if let Some(warning) = warning(page, entry.route.is_seed && output.requests.is_empty()) {
        output.tally.warn(page.url(), &warning);
    }
    output
}

fn warning(page: &Page, is_dead_start: bool) -> Option<String> {
    static SITEMAP: LazySelector = LazySelector::xpath("/urlset | /sitemapindex");
    match page.document().format() {
        Format::Html if page.document().is_flattened() => {
            Some("elements nested past 512 levels were read as siblings".into())
        }
        Format::Xml if is_dead_start && !page.select(SITEMAP.get()).is_empty() => {
            Some("this is a sitemap; to crawl its URLs, give it with --sitemap".into())
        }
        _ => page.json_ld_error().map(|error| format!("a JSON-LD script is malformed: {error}")),
    }
}

/// Tells the spider of a request that could not be fetched.
pub(super) async fn give_up(
    engine: &Arc<Engine>,
    login: &Login,
    entry: &Entry,
    mut failure: Failure,
) -> Result<PageOutput, NoPage> {
    failure.carried = entry.request.extras().carried.as_deref().map(Into::into);
    failure.session = entry.request.session().map(Into::into);
    let work = {
        let (engine, entry, failure) = (Arc::clone(engine), entry.clone(), failure.clone());
        async move {
            let mut output = PageOutput::default();
            begin_step("gave_up");
            let told = engine.spider.gave_up(&failure);
            let result = catch_panic(told, failure.url(), &mut output).await;
            // What is asked for in a page's place comes from where that page was found.
            let referrer_to = |_: &Url| entry.request.referrer.clone();
            gather(&engine, result, failure.url(), &entry, &referrer_to, &mut output);
            output
        }
    };
    let mut output = on_a_worker(engine, failure.url(), Box::pin(work)).await?;
    output.failures.insert(0, failure.clone());
    let rule = entry.route.rule.and_then(|key| engine.router.rule_of(key, &entry.request));
    output.tally.unfetched(rule.or(engine.router.start_rule(&entry.route)), &failure);
    complete(engine, login, output, failure.url()).await
}

async fn catch_panic(
    callback: impl Future<Output = Yield>,
    url: &Url,
    output: &mut PageOutput,
) -> Yield {
    AssertUnwindSafe(callback).catch_unwind().await.unwrap_or_else(|payload| {
        output.failures.push(panic_failure(url, &*payload));
        Yield::default()
    })
}

pub(super) fn panic_failure(url: &Url, payload: &(dyn Any + Send)) -> Failure {
    let message =
        payload.downcast_ref::<String>().map(|text| &**text).or(payload.downcast_ref().copied());
    Failure::new(url, Cause::Panic, message.unwrap_or_default())
}

fn gather(
    engine: &Engine,
    result: Yield,
    url: &Url,
    entry: &Entry,
    referrer_to: &dyn Fn(&Url) -> Option<Referrer>,
    output: &mut PageOutput,
) {
    for error in result.errors {
        let cause = if error.downcast_ref::<ExtractError>().is_some() {
            Cause::Extraction
        } else {
            Cause::of_stand_in(&error).unwrap_or(Cause::Callback)
        };
        output.failures.push(Failure::new(url, cause, error));
    }
    output.tally.dropped.extend(result.dropped);
    output.has_hand_made |= !result.requests.is_empty();
    let earlier = output.requests.len();
    for mut request in result.requests.into_iter().filter(|_| !engine.settings.is_scan()) {
        let parts = &mut request.0;
        parts.referrer = parts.referrer.take().or_else(|| referrer_to(&parts.url));
        parts.inherit_session(entry.request.extras().session.as_ref());
        match &request.0.extras().error {
            Some(reason) => output.failures.push(Failure::new(url, Cause::BadRequest, reason)),
            None => output.requests.extend(engine.router.hand_made(
                request,
                entry.depth.saturating_add(1),
                false,
                &mut output.tally,
            )),
        }
    }
    for request in &mut output.requests[earlier..] {
        request.entry.route.session = entry.route.session;
    }

    let schemas = engine.spider.schemas();
    for (key, item) in result.items {
        let (record, wanted) = noting_downloads(|| item.record(schemas));
        // Each account has its own items, as it has its own pages.
        let key = key.map(|key| key.in_session(entry.request.session()));
        output.drafts.push((key, item, wanted.is_empty().then_some(record)));
        output.downloads.extend(wanted.into_iter().map(|file| (referrer_to(file.url()), file)));
    }
}

/// Fetches the files that the items name, and makes their records.
pub(super) async fn complete(
    engine: &Engine,
    login: &Login,
    mut output: PageOutput,
    url: &Url,
) -> Result<PageOutput, NoPage> {
    let downloads = std::mem::take(&mut output.downloads);
    if !downloads.is_empty() && !engine.settings.is_dry {
        Box::pin(files::download_all(&engine.files, login, downloads, &mut output.tally)).await?;
    }
    make_records(engine, &mut output, url);
    Ok(output)
}

fn make_records(engine: &Engine, output: &mut PageOutput, url: &Url) {
    let schemas = engine.spider.schemas();
    for (key, item, record) in std::mem::take(&mut output.drafts) {
        match record.unwrap_or_else(|| item.record(schemas)) {
            Ok((schema, record)) => {
                let values = row::split(&schemas[schema], record.row()).unwrap_or_default();
                let feeds = &engine.settings.output.feeds;
                if let Err(reason) = check_limits(feeds, &schemas[schema], &values) {
                    output.failures.push(Failure::new(url, Cause::BadItem, reason));
                    continue;
                }
                let filled = Value::of_row(record.row(), &values);
                let item = engine.has_stream.then_some(item);
                output.items.push(Scraped { key, schema, record, filled, item });
            }
            Err(error) => output.failures.push(Failure::new(url, Cause::BadItem, error)),
        }
    }
}
