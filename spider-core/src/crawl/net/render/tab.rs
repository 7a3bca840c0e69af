//! A tab with cookies and storage of its own, as a private window has.
//!
//! Opening one costs several times more than drawing a page, so it is emptied and used again.

use std::sync::Arc;

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::browser::{
    BrowserContextId, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use chromiumoxide::cdp::browser_protocol::emulation::SetDeviceMetricsOverrideParams;
use chromiumoxide::cdp::browser_protocol::network::Cookie;
use chromiumoxide::cdp::browser_protocol::page::{
    self, AddScriptToEvaluateOnNewDocumentParams, FrameId, NavigateParams,
    ResetNavigationHistoryParams,
};
use chromiumoxide::cdp::browser_protocol::storage::{
    ClearCookiesParams, ClearDataForOriginParams, GetCookiesParams,
};
use chromiumoxide::cdp::browser_protocol::target::{
    AttachToTargetParams, CreateBrowserContextParams, CreateTargetParams,
    DisposeBrowserContextParams,
};
use chromiumoxide::cdp::browser_protocol::{fetch, inspector};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use futures_util::future::try_join_all;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Mutex;

use super::error::RenderError;
use super::protocol::{Connection, Requests};

/// These share one scope, and run in each document before its own scripts.
const HELPERS: &str = concat!(
    "(() => {",
    include_str!("scripts/markup.js"),
    include_str!("scripts/rows.js"),
    include_str!("scripts/steps.js"),
    include_str!("scripts/main.js"),
    include_str!("scripts/timers.js"),
    "})()",
);
const BLANK: &str = "about:blank";

/// Dropping it closes it.
pub(super) struct Tab {
    connection: Arc<Connection>,
    context: BrowserContextId,
    id: String,
    pub main_frame: FrameId,
    pub requests: Mutex<Requests>,
}

impl Tab {
    pub async fn open(connection: &Arc<Connection>) -> Result<Self, RenderError> {
        let context = connection.send(None, CreateBrowserContextParams::default()).await?;
        let context = context.browser_context_id;
        let browser_context_id = Some(context.clone());
        let no_downloads = SetDownloadBehaviorParams {
            browser_context_id: browser_context_id.clone(),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::Deny)
        };
        connection.send(None, no_downloads).await?;
        let blank = CreateTargetParams { browser_context_id, ..CreateTargetParams::new(BLANK) };
        let target_id = connection.send(None, blank).await?.target_id;
        // A page's main frame has the id of its target.
        let main_frame = FrameId::new(target_id.inner());
        let attach = AttachToTargetParams { target_id, flatten: Some(true) };
        let id = String::from(connection.send(None, attach).await?.session_id);
        let requests = connection.attach(&id).into();
        let tab = Self { connection: Arc::clone(connection), context, id, main_frame, requests };
        tokio::try_join!(
            tab.execute(inspector::EnableParams::default()),
            tab.execute(page::EnableParams::default()),
            tab.execute(fetch::EnableParams::default()),
            tab.execute(SetDeviceMetricsOverrideParams::new(1366, 768, 1, false)),
            tab.execute(AddScriptToEvaluateOnNewDocumentParams::new(HELPERS)),
        )?;
        Ok(tab)
    }

    /// Commands go out in the order of these calls, and need not be awaited.
    pub fn execute<C: Command>(
        &self,
        command: C,
    ) -> impl Future<Output = Result<C::Response, RenderError>> + use<C> {
        self.connection.send(Some(&self.id), command)
    }

    /// The value of an expression, or what it threw. `None` while the tab is between two documents.
    pub async fn evaluate(&self, expression: &str) -> Option<Result<Value, String>> {
        let (return_by_value, await_promise) = (Some(true), Some(true));
        let call =
            EvaluateParams { return_by_value, await_promise, ..EvaluateParams::new(expression) };
        let outcome = self.execute(call).await.ok()?;
        Some(match outcome.exception_details {
            None => Ok(outcome.result.value.unwrap_or_default()),
            Some(details) => Err(details
                .exception
                .and_then(|thrown| thrown.description.or(thrown.value.map(|it| it.to_string())))
                .and_then(|text| text.lines().next().map(String::from))
                .unwrap_or(details.text)),
        })
    }

    /// Calls one of the helpers in `scripts/main.js`. `None` if the tab has no document to ask.
    pub async fn call<T: DeserializeOwned>(&self, call: &str) -> Result<Option<T>, RenderError> {
        match self.evaluate(&format!("window[Symbol.for('typed-spider')]?.{call}")).await {
            Some(Err(thrown)) => Err(RenderError::Page(format!("it cannot be read: {thrown}"))),
            value => Ok(value.and_then(Result::ok).and_then(|it| serde_json::from_value(it).ok())),
        }
    }

    /// All of them. A tab can tell only those that go to its own URL.
    pub async fn cookies(&self) -> Result<Vec<Cookie>, RenderError> {
        let all = GetCookiesParams { browser_context_id: Some(self.context.clone()) };
        Ok(self.connection.send(None, all).await?.cookies)
    }

    /// Removes the page, and then all that it has left at these origins. `None` if any may remain.
    pub async fn empty(&self, origins: Vec<String>) -> Option<()> {
        self.call::<bool>("leave()").await.ok()??;
        self.execute(NavigateParams::new(BLANK)).await.ok()?;
        // The reply may come before the new document does.
        while self.evaluate("location.href").await != Some(Ok(BLANK.into())) {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
        let clear = |origin| self.execute(ClearDataForOriginParams::new(origin, "all"));
        let cookies = ClearCookiesParams { browser_context_id: Some(self.context.clone()) };
        let cleared = tokio::try_join!(
            try_join_all(origins.into_iter().map(clear)),
            self.connection.send(None, cookies),
            self.execute(ResetNavigationHistoryParams::default()),
        );
        cleared.ok().map(drop)
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.connection.detach(&self.id);
        drop(self.connection.send(None, DisposeBrowserContextParams::new(self.context.clone())));
    }
}
