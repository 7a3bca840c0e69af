//! Loads one page in a tab of its own, and waits until it is drawn.

use std::time::{Duration, Instant};

use chromiumoxide::Page as Tab;
use chromiumoxide::cdp::browser_protocol::fetch::EventRequestPaused;
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use futures_util::{StreamExt, TryStreamExt};
use http::HeaderValue;
use http::header::CONTENT_TYPE;
use serde_json::Value;
use typed_spider_select::Selector;

use super::RenderError;
use super::browser::Context;
use super::relay::{Relay, Scripts};
use crate::crawl::base::{Cause, Failure};
use crate::crawl::net::session::Session;
use crate::extract::Page;

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// A page that has made no request for this long has settled.
const QUIET: Duration = Duration::from_millis(500);

/// A dialog would stop the page, and a new window would outlive it.
const NO_DIALOGS: &str = "alert = print = open = prompt = () => null; confirm = () => true";
const IS_READY: &str = "location.protocol.startsWith('http') && document.readyState != 'loading'";
const MARKUP: &str = "((document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '') + \
    document.documentElement.outerHTML).toWellFormed()";

pub(super) async fn load(
    session: &Session,
    scripts: &Scripts,
    context: &Context<'_>,
    page: &Page,
    until: Option<&Selector>,
) -> Result<Page, RenderError> {
    let tab = &context.new_tab().await?;
    tab.evaluate_on_new_document(NO_DIALOGS).await?;
    let requests = tab.event_listener::<EventRequestPaused>().await?;
    let relay = Relay::new(session, scripts, tab, context, page).await?;
    let failure = |detail: String| {
        RenderError::NoPage(Failure::new(page.url(), Cause::Rendering, detail).into())
    };
    let watch = async {
        // `Page.navigate` would give up on a page that politeness makes slow.
        evaluate(tab, &format!("location.href = {}", Value::from(page.url().as_str()))).await;
        let snapshot = format!("{IS_READY} && {MARKUP}");
        let mut ready_since = None;
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            if until.is_none() {
                // A busy browser may not have begun to make its requests, so it must be ready first.
                let is_ready = evaluate(tab, IS_READY).await == Some(Value::Bool(true));
                ready_since = is_ready.then(|| ready_since.unwrap_or_else(Instant::now));
                if ready_since.is_none_or(|since| since.elapsed().min(relay.idle_for()) < QUIET) {
                    continue;
                }
            }
            let Some(Value::String(html)) = evaluate(tab, &snapshot).await else { continue };
            if until.is_none() && relay.idle_for() < QUIET {
                continue;
            }
            if html.len() as u64 > session.network.settings.fetching.max_body_size {
                return Err(failure("the drawn page is too large; raise --max-body-size".into()));
            }
            let (url, status, mut headers) = relay.document();
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
            let drawn = Page::from_response(url, status, headers, html);
            match (until, relay.lacking()) {
                (None, Some(lacking)) => {
                    let advice = "if it does not, give `render` a selector to wait for";
                    return Err(failure(format!("it needs {lacking}; {advice}")));
                }
                (Some(selector), _) if drawn.select(selector).is_empty() => {}
                _ => return relay.cookies.take_from_tab().await.map(|()| drawn),
            }
        }
    };
    let clock = async {
        let mut spent = Duration::ZERO;
        while spent < session.network.settings.fetching.timeout {
            tokio::time::sleep(LOOK_EVERY).await;
            spent += if relay.is_held_up() { Duration::ZERO } else { LOOK_EVERY };
        }
        let awaited = until.map_or("it did not settle".into(), |selector| {
            format!("`{}` had no match", selector.as_str())
        });
        let lacking =
            relay.lacking().map(|lacking| format!("; it needs {lacking}")).unwrap_or_default();
        failure(format!("{awaited} within --timeout{lacking}"))
    };
    let answers = requests.map(|request| relay.answer(request)).buffer_unordered(64);
    let serve = answers.try_collect::<()>();
    tokio::select! {
        drawn = watch => drawn,
        late = clock => Err(late),
        served = serve => Err(served.map_or_else(RenderError::NoPage, |()| RenderError::Crash("the tab closed".into()))),
    }
}

/// `None` while the tab is between two documents.
async fn evaluate(tab: &Tab, script: &str) -> Option<Value> {
    let call = EvaluateParams { return_by_value: Some(true), ..EvaluateParams::new(script) };
    tab.execute(call).await.ok()?.result.result.value
}
