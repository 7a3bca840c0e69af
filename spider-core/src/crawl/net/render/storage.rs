//! Carries the local and session storage that a login leaves to its session's later pages.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, RemoveScriptToEvaluateOnNewDocumentParams,
    ScriptIdentifier,
};
use serde_json::Value;
use url::Url;

use super::error::RenderError;
use super::tab::Tab;
use crate::crawl::base::lock;
use crate::crawl::net::session::Session;

pub(super) fn of(session: &Session, url: &Url) -> Option<Arc<str>> {
    lock(&session.storage).get(&url.origin()).cloned()
}

/// Keeps that of the document which the tab shows, at `url`.
pub(super) async fn keep(tab: &Tab, session: &Session, url: &Url) -> Result<(), RenderError> {
    let stores: [Vec<Value>; 2] = tab.call("storage()").await?.unwrap_or_default();
    let storage = &mut *lock(&session.storage);
    storage.remove(&url.origin());
    if stores.iter().any(|entries| !entries.is_empty()) {
        storage.insert(url.origin(), Value::from_iter(stores).to_string().into());
    }
    Ok(())
}

/// Fills the storage of the tab's next document, at `url`, before its own scripts run.
pub(super) async fn give(
    tab: &Tab,
    url: &Url,
    stored: Option<&str>,
) -> Result<Option<ScriptIdentifier>, RenderError> {
    let Some(stored) = stored else { return Ok(None) };
    let origin = Value::from(url.origin().ascii_serialization());
    // The window's name outlasts a document, so a token that a page throws away stays away.
    let script = format!(
        "if (window == top && location.origin == {origin} && !window.name) {{
            window.name = 'main';
            {stored}.forEach((entries, at) =>
                entries.forEach(entry => [localStorage, sessionStorage][at].setItem(...entry)));
        }}"
    );
    Ok(Some(tab.execute(AddScriptToEvaluateOnNewDocumentParams::new(script)).await?.identifier))
}

pub(super) async fn stop_giving(
    tab: &Tab,
    giver: Option<ScriptIdentifier>,
) -> Result<(), RenderError> {
    let Some(giver) = giver else { return Ok(()) };
    tab.execute(RemoveScriptToEvaluateOnNewDocumentParams::new(giver)).await.map(drop)
}
