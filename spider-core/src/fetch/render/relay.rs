//! Answers a tab's requests, by way of the fetcher.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use chromiumoxide::Page as Tab;
use chromiumoxide::cdp::browser_protocol::fetch::{
    EventRequestPaused, FailRequestParams, FulfillRequestParams, HeaderEntry,
};
use chromiumoxide::cdp::browser_protocol::network::{self, ErrorReason, ResourceType};
use chromiumoxide::cdp::browser_protocol::page::FrameId;
use foldhash::HashMap;
use http::HeaderMap;
use http::header::{self, HeaderValue};
use url::Url;

use super::Trouble;
use super::cookies::Cookies;
use crate::fetch::{Fetcher, Miss, Purpose, Unguided, retry};
use crate::request::Parts;
use crate::sync::lock;
use crate::{Failure, Page, Request};

const MAX_REQUESTS: usize = 500;
const MAX_SCRIPT_BYTES: usize = 32 << 20;

/// The scripts that pages have loaded, so that a site's bundle is fetched once.
#[derive(Default)]
pub(super) struct Scripts(Mutex<(usize, HashMap<Url, Answer>)>);

#[derive(Clone)]
struct Answer {
    status: u16,
    headers: HeaderMap,
    body: Bytes,
}

pub(super) struct Relay<'a> {
    fetcher: &'a Fetcher,
    tab: &'a Tab,
    main_frame: Option<FrameId>,
    pub cookies: Cookies<'a>,
    on_the_wire: Arc<()>,
    state: Mutex<State>,
}

struct State {
    /// The page that the crawl has fetched, until the tab asks for it.
    first: Option<Answer>,
    document: (Url, u16, HeaderMap),
    requests: usize,
    pending: usize,
    last_answer: Instant,
    /// The first of the site's own scripts and data that could not be fetched.
    lacking: Option<Failure>,
}

impl<'a> Relay<'a> {
    pub async fn new(fetcher: &'a Fetcher, tab: &'a Tab, page: &Page) -> Result<Self, Trouble> {
        let mut first = Answer::of(page);
        // The browser shows no error page in place of this one, and reads it as we do.
        first.status = 200;
        let content_type = HeaderValue::try_from(format!("text/html; charset={}", page.encoding()));
        first.headers.extend(content_type.ok().map(|value| (Some(header::CONTENT_TYPE), value)));
        let state = State {
            first: Some(first),
            document: (page.url().clone(), page.status(), page.headers().clone()),
            requests: 0,
            pending: 0,
            last_answer: Instant::now(),
            lacking: None,
        };
        let cookies = Cookies::new(&fetcher.jar, tab);
        cookies.give_to_tab(page.url()).await;
        Ok(Self {
            fetcher,
            tab,
            main_frame: tab.mainframe().await?,
            cookies,
            on_the_wire: Arc::default(),
            state: state.into(),
        })
    }

    /// Zero while a request is under way.
    pub fn idle_for(&self) -> Duration {
        let state = lock(&self.state);
        if state.pending == 0 { state.last_answer.elapsed() } else { Duration::ZERO }
    }

    /// Whether the page is only waiting for a host's turn, which is not its own doing.
    pub fn is_held_up(&self) -> bool {
        lock(&self.state).pending > 0 && Arc::strong_count(&self.on_the_wire) == 1
    }

    /// The URL, status and headers of what the tab shows, which a script may have replaced.
    pub fn document(&self) -> (Url, u16, HeaderMap) {
        lock(&self.state).document.clone()
    }

    pub fn lacking(&self) -> Option<Failure> {
        lock(&self.state).lacking.clone()
    }

    /// An error ends the page. The browser may have lost interest in a request, so its replies to
    /// our answers do not count.
    pub async fn answer(&self, paused: Arc<EventRequestPaused>) -> Result<(), Miss> {
        let id = paused.request_id.clone();
        let is_document = paused.resource_type == ResourceType::Document;
        let is_wanted = match paused.resource_type {
            ResourceType::Document => Some(&paused.frame_id) == self.main_frame.as_ref(),
            ResourceType::Script
            | ResourceType::Xhr
            | ResourceType::Fetch
            | ResourceType::Preflight => true,
            _ => false,
        };
        let answer = match request_of(&paused.request).filter(|_| is_wanted && self.count_request())
        {
            Some(request) => {
                let answer = self.fetch(request, &paused.resource_type).await;
                let mut state = lock(&self.state);
                (state.pending, state.last_answer) = (state.pending - 1, Instant::now());
                answer?
            }
            // Scripts often wait for their styles, and give up if one fails.
            None if paused.resource_type == ResourceType::Stylesheet => Some(Answer::empty_style()),
            None => None,
        };
        match answer {
            Some(answer) => _ = self.tab.execute(answer.fulfil(id)).await,
            // Only this reason leaves the present document in place.
            None if is_document => {
                _ = self.tab.execute(FailRequestParams::new(id, ErrorReason::Aborted)).await
            }
            None => {
                _ = self.tab.execute(FailRequestParams::new(id, ErrorReason::BlockedByClient)).await
            }
        }
        Ok(())
    }

    fn count_request(&self) -> bool {
        let mut state = lock(&self.state);
        state.requests += 1;
        state.pending += usize::from(state.requests <= MAX_REQUESTS);
        state.requests <= MAX_REQUESTS
    }

    /// One hop. The browser follows redirects, and asks again for each.
    async fn fetch(&self, request: Parts, kind: &ResourceType) -> Result<Option<Answer>, Miss> {
        let (url, scripts) = (&request.url, &self.fetcher.browsers.scripts);
        let (is_document, is_own) =
            (*kind == ResourceType::Document, self.fetcher.scope.contains(url));
        let known = match kind {
            ResourceType::Document => lock(&self.state).first.take(),
            ResourceType::Script => lock(&scripts.0).1.get(url).cloned(),
            _ => None,
        };
        if known.is_some() || is_document && !is_own {
            return Ok(known);
        }
        // If the tab is gone, the page ends anyway.
        let _ = self.cookies.take_from_tab().await;
        let purpose = Purpose::Resource(&self.on_the_wire);
        // What a refusal of data means is for the page's own script to say.
        let is_needed = is_document || *kind == ResourceType::Script;
        let page = match self
            .fetcher
            .fetch_once(&request, purpose, &mut Unguided, Default::default())
            .await
        {
            Ok(page) if retry::is_passing(page.status()) || is_needed && page.status() >= 400 => {
                Err(Failure::of_status(url, page.status()))
            }
            Ok(page) => Ok(page),
            Err(Miss::Failed(failure)) => Err(failure),
            Err(Miss::Skipped(..)) if is_document => return Ok(None),
            Err(Miss::Skipped(skip, _)) => Err(skip.failure(url)),
            Err(other) => return Err(other),
        };
        let page = match page {
            Ok(page) => page,
            Err(failure) if is_document => return Err(failure.into()),
            Err(failure) => {
                if is_own {
                    lock(&self.state).lacking.get_or_insert(failure);
                }
                return Ok(None);
            }
        };
        if page.headers().contains_key(header::SET_COOKIE) {
            self.cookies.give_to_tab(url).await;
        }
        match kind {
            // After any other status, the tab may go on showing what it had.
            ResourceType::Document if matches!(page.status(), 200..=203) => {
                lock(&self.state).document = (url.clone(), page.status(), page.headers().clone())
            }
            ResourceType::Script => scripts.keep(&page),
            _ => {}
        }
        Ok(Some(Answer::of(&page)))
    }
}

/// The fetcher adds the cookies, and says for itself who it is and what it can decompress.
fn request_of(sent: &network::Request) -> Option<Parts> {
    let mut request = Request::new(&sent.method, &sent.url);
    for (name, value) in sent.headers.inner().as_object()? {
        if !matches!(
            &*name.to_ascii_lowercase(),
            "cookie" | "user-agent" | "accept-encoding" | "content-length"
        ) {
            request = request.header(name, value.as_str()?);
        }
    }
    let pieces = sent.post_data_entries.iter().flatten().filter_map(|entry| entry.bytes.as_ref());
    let body =
        pieces.map(|piece| BASE64_STANDARD.decode(piece).ok()).collect::<Option<Vec<_>>>()?;
    request.parts.extras_mut().body = body.concat().into();
    Some(request.parts).filter(|parts| parts.extras().fault.is_none())
}

impl Answer {
    fn of(page: &Page) -> Self {
        let mut headers = page.headers().clone();
        for name in [
            "content-encoding",
            "content-length",
            "transfer-encoding",
            "content-disposition",
            "set-cookie",
        ] {
            headers.remove(name);
        }
        Self { status: page.status(), headers, body: page.body().clone() }
    }

    fn empty_style() -> Self {
        let headers = [(header::CONTENT_TYPE, HeaderValue::from_static("text/css"))];
        Self { status: 200, headers: headers.into_iter().collect(), body: Bytes::new() }
    }

    fn fulfil(
        self,
        id: chromiumoxide::cdp::browser_protocol::fetch::RequestId,
    ) -> FulfillRequestParams {
        let headers = self.headers.iter().map(|(name, value)| {
            HeaderEntry::new(name.as_str(), String::from_utf8_lossy(value.as_bytes()))
        });
        FulfillRequestParams {
            response_headers: Some(headers.collect()),
            // Without a phrase, Chromium refuses a status that it does not know.
            response_phrase: Some("Relayed".into()),
            body: Some(BASE64_STANDARD.encode(&self.body).into()),
            ..FulfillRequestParams::new(id, self.status)
        }
    }
}

impl Scripts {
    fn keep(&self, script: &Page) {
        let words = |name| {
            let values =
                script.headers().get_all(name).iter().filter_map(|value| value.to_str().ok());
            values.flat_map(|value| value.split(',')).map(|word| word.trim().to_ascii_lowercase())
        };
        let is_made_anew = words(header::CACHE_CONTROL)
            .any(|word| matches!(&*word, "no-cache" | "no-store" | "private" | "max-age=0"))
            || words(header::VARY).any(|name| !matches!(&*name, "accept-encoding" | "origin"));
        if script.status() != 200 || is_made_anew {
            return;
        }
        let (bytes, scripts) = &mut *lock(&self.0);
        *bytes += script.body().len() + 1024;
        if *bytes > MAX_SCRIPT_BYTES {
            (*bytes, *scripts) = Default::default();
        } else {
            // The fetched bytes hold a share of the budget for bodies in flight.
            let body = Bytes::copy_from_slice(script.body());
            scripts.insert(script.url().clone(), Answer { body, ..Answer::of(script) });
        }
    }
}
