//! A rendered page in an archive: its markup in a `conversion` record, and anything else that its
//! callbacks can see in a `metadata` record.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use http::HeaderMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

use super::capture::draft;
use super::{key, secrets};
use crate::crawl::formats::warc::{Draft, Head};
use crate::extract::{Drawing, Page, Parts, Render, Result, parse_header};

/// The field with the URL at which a page was drawn, if a script has moved it.
const DRAWN_AT: &str = "Typed-Spider-Drawn-At";
/// The field with the status of the document that was drawn, unless that is 200.
const STATUS: &str = "Typed-Spider-Status";
/// The field with the id of the `metadata` record, if there is one.
pub(super) const NOTES: &str = "Typed-Spider-Notes";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Notes {
    replies: Vec<Reply>,
    lacks_replies: bool,
    cut: Option<String>,
    warning: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Reply {
    url: Url,
    status: u16,
    headers: Vec<(String, String)>,
    fetched_at: Timestamp,
    /// In Base64.
    body: String,
}

/// They have the date of the response that the page was drawn from.
pub(super) fn drafts(request: &Parts, render: &Render, drawn: &Page) -> Vec<Draft> {
    let url = secrets::url(&request.url);
    let key = key::of_drawing(request, render);
    let markup = draft("conversion", drawn.fetched_at(), &url, key);
    let mut markup = key::with_session(markup, request.session());
    if *drawn.url() != request.url {
        markup = markup.field(DRAWN_AT, secrets::url(drawn.url()).as_str());
    }
    if drawn.status() != 200 {
        markup = markup.field(STATUS, &drawn.status().to_string());
    }
    let markup = markup
        .field("Content-Type", "text/html; charset=utf-8")
        .payload(drawn.body().clone(), false);
    let Some(json) = drawn.drawing().and_then(notes_of) else { return vec![markup] };
    let notes = draft("metadata", drawn.fetched_at(), &url, key.and("notes"))
        .field("WARC-Refers-To", &markup.id)
        .field("Content-Type", "application/json")
        .head(json);
    let markup = markup.field(NOTES, &notes.id);
    vec![notes, markup]
}

/// `None` if there is nothing to note.
fn notes_of(drawing: &Drawing) -> Option<Vec<u8>> {
    let reply = |page: &Page| {
        let headers = secrets::response_headers(page.headers(), &HeaderMap::new());
        let texts = headers
            .iter()
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
        Reply {
            url: secrets::url(page.url()).into_owned(),
            status: page.status(),
            headers: texts.collect(),
            fetched_at: page.fetched_at(),
            body: BASE64.encode(page.body()),
        }
    };
    let notes = Notes {
        replies: drawing.replies.iter().map(reply).collect(),
        lacks_replies: drawing.lacks_replies,
        cut: drawing.cut.as_deref().map(secrets::text),
        warning: drawing.warning.as_deref().map(secrets::text),
    };
    let has_any = !notes.replies.is_empty()
        || notes.lacks_replies
        || notes.cut.is_some()
        || notes.warning.is_some();
    serde_json::to_vec(&notes).ok().filter(|_| has_any)
}

/// The page that was drawn from `fetched`, given the pages that its records' blocks make.
pub(super) fn page(
    fetched: &Page,
    head: &Head,
    markup: &Page,
    notes: Option<Page>,
) -> Result<Page> {
    let notes = notes.map(|notes| serde_json::from_slice(notes.body())).transpose()?;
    let Notes { replies, lacks_replies, cut, warning } = notes.unwrap_or_default();
    let reply = |reply: Reply| {
        let headers =
            reply.headers.iter().flat_map(|(name, value)| parse_header(name, value.as_bytes()));
        let page = Page::from_response(
            reply.url,
            reply.status,
            headers.collect(),
            BASE64.decode(reply.body)?,
        );
        Ok(page.with_fetched_at(reply.fetched_at))
    };
    let replies = replies.into_iter().map(reply).collect::<Result<_>>()?;
    let url = head.field(DRAWN_AT).map_or(Ok(fetched.url().clone()), Url::parse)?;
    let status = head.field(STATUS).map_or(Ok(200), str::parse)?;
    let mut headers = fetched.headers().clone();
    headers.extend(markup.headers().clone());
    let page = Page::from_response(url, status, headers, markup.body().clone());
    Ok(page.with_fetched_at(head.date).with_drawing(Drawing {
        replies,
        lacks_replies,
        cut,
        warning,
    }))
}

/// The URL of a `conversion` record of ours, with any hash route.
pub(super) fn url_of(head: &Head) -> Option<Url> {
    head.field(key::KEY).and(head.field("WARC-Target-URI"))?.parse().ok()
}
