//! Answers a tab's requests, by way of the session.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use chromiumoxide::Page as Tab;
use chromiumoxide::cdp::browser_protocol::fetch::{
    EventRequestPaused as Paused, FailRequestParams, FulfillRequestParams, HeaderEntry, RequestId,
};
use chromiumoxide::cdp::browser_protocol::network::{self, ErrorReason, ResourceType};
use chromiumoxide::cdp::browser_protocol::page::FrameId;
use foldhash::{HashMap, HashSet};
use http::HeaderMap;
use http::header::{self, HeaderValue};
use url::Url;

use super::browser::Context;
use super::cookies::Cookies;
use super::{RenderError, markers};
use crate::crawl::base::{Failure, lock, site_of};
use crate::crawl::net::cookies::Access;
use crate::crawl::net::error::{NetResult, NoPage};
use crate::crawl::net::identity::SessionId;
use crate::crawl::net::retry;
use crate::crawl::net::session::{FollowAll, Session};
use crate::crawl::net::transport::Purpose;
use crate::extract::{Page, Parts, Request};

/// What a page may fetch, besides its document.
const NEEDED: [ResourceType; 4] =
    [ResourceType::Script, ResourceType::Xhr, ResourceType::Fetch, ResourceType::Preflight];
const MAX_REQUESTS: usize = 500;
const MAX_SCRIPT_BYTES: usize = 32 << 20;

/// The scripts that pages have loaded, so that a site's bundle is fetched once.
#[derive(Default)]
pub(super) struct Scripts(Mutex<(usize, HashMap<ScriptKey, Answer>)>);

/// A script may differ by the session, the credentials and the Origin that it was asked for with.
type ScriptKey = (Url, SessionId, Access, Option<HeaderValue>);

#[derive(Clone)]
struct Answer {
    status: u16,
    headers: HeaderMap,
    body: Bytes,
}

pub(super) struct Relay<'a> {
    session: &'a Session,
    scripts: &'a Scripts,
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
    /// The sites that the tab has shown, which had their markers before they could make a request.
    shown: HashSet<String>,
    /// The requests that were sent round again, to come back with their site's markers.
    repeated: HashSet<RequestId>,
    requests: usize,
    pending: usize,
    last_answer: Instant,
    /// The first of the site's own scripts and data that could not be fetched.
    lacking: Option<Failure>,
}

impl<'a> Relay<'a> {
    pub async fn new(
        session: &'a Session,
        scripts: &'a Scripts,
        tab: &'a Tab,
        context: &'a Context<'a>,
        page: &Page,
    ) -> Result<Self, RenderError> {
        let mut first = Answer::of(page);
        // The browser shows no error page in place of this one, and reads it as we do.
        first.status = 200;
        let content_type = HeaderValue::try_from(format!("text/html; charset={}", page.encoding()));
        first.headers.extend(content_type.ok().map(|value| (Some(header::CONTENT_TYPE), value)));
        let state = State {
            first: Some(first),
            document: (page.url().clone(), page.status(), page.headers().clone()),
            shown: HashSet::default(),
            repeated: HashSet::default(),
            requests: 0,
            pending: 0,
            last_answer: Instant::now(),
            lacking: None,
        };
        let relay = Self {
            session,
            scripts,
            tab,
            main_frame: tab.mainframe().await?,
            cookies: Cookies::new(session, tab, context),
            on_the_wire: Arc::default(),
            state: state.into(),
        };
        relay.prepare_for(page.url()).await?;
        Ok(relay)
    }

    /// Readies the tab to show the document at `url`.
    async fn prepare_for(&self, url: &Url) -> Result<(), RenderError> {
        markers::mark(self.tab, url).await;
        lock(&self.state).shown.extend(url.host_str().map(|host| site_of(host).into()));
        self.cookies.give_to_tab(url).await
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
    pub async fn answer(&self, paused: Arc<Paused>) -> NetResult<()> {
        let id = paused.request_id.clone();
        let is_document = paused.resource_type == ResourceType::Document;
        let is_wanted = match paused.resource_type {
            ResourceType::Document => Some(&paused.frame_id) == self.main_frame.as_ref(),
            ref kind => NEEDED.contains(kind),
        };
        let request = request_of(&paused.request).filter(|_| is_wanted && self.count_request());
        let answer = match request {
            Some(request) => {
                let answer = self.fetch(request, &paused).await;
                let mut state = lock(&self.state);
                state.pending -= 1;
                state.last_answer = Instant::now();
                answer?
            }
            // Scripts often wait for their styles, and give up if one fails.
            None if paused.resource_type == ResourceType::Stylesheet => Some(Answer::empty_style()),
            None => None,
        };
        // Only `Aborted` leaves the present document in place.
        let reason = if is_document { ErrorReason::Aborted } else { ErrorReason::BlockedByClient };
        match answer {
            Some(answer) => _ = self.tab.execute(answer.fulfil(id)).await,
            None => _ = self.tab.execute(FailRequestParams::new(id, reason)).await,
        }
        Ok(())
    }

    fn count_request(&self) -> bool {
        let mut state = lock(&self.state);
        state.requests += 1;
        state.pending += usize::from(state.requests <= MAX_REQUESTS);
        state.requests <= MAX_REQUESTS
    }

    /// The credentials that a request may carry. `None` if its site needs markers to tell.
    fn access_of(&self, request: &Parts, paused: &Paused) -> Option<Access> {
        if let Some(access) = markers::access_of(paused) {
            return Some(access);
        }
        let state = lock(&self.state);
        let host = request.url.host_str().unwrap_or_default();
        let earlier = paused.redirected_request_id.as_ref();
        let is_repeated = earlier.is_some_and(|id| state.repeated.contains(id));
        let is_preflight =
            request.extras().headers.contains_key(header::ACCESS_CONTROL_REQUEST_METHOD);
        if state.shown.contains(site_of(host)) || is_repeated || is_preflight {
            return Some(Access::Anonymous);
        }
        // Most other sites have no cookie that such a request could take along.
        let cookies = self.session.identity.jar.cookies_for(&request.url, Access::CrossSite);
        cookies.is_empty().then_some(Access::CrossSite)
    }

    /// One hop. The browser follows redirects, and asks again for each. It also sends preflights,
    /// and keeps from a page the answers that CORS does not let it read.
    async fn fetch(&self, mut request: Parts, paused: &Paused) -> NetResult<Option<Answer>> {
        let Some(access) = self.access_of(&request, paused) else {
            markers::mark(self.tab, &request.url).await;
            lock(&self.state).repeated.insert(paused.request_id.clone());
            return Ok(Answer::repeat(&request));
        };
        let kind = &paused.resource_type;
        let is_document = *kind == ResourceType::Document;
        let is_own = self.session.network.scope.contains(&request.url);
        if is_own && access == Access::CrossSite {
            // The cache counts this header, so it will not answer with what a logged-in page got.
            let value = HeaderValue::from_static("cross-site");
            request.extras_mut().headers.insert("sec-fetch-site", value);
        }
        let url = &request.url;
        let scripts = self.scripts;
        let session = self.session.identity.id.clone();
        let key =
            (url.clone(), session, access, request.extras().headers.get(header::ORIGIN).cloned());
        let known = match kind {
            ResourceType::Document => lock(&self.state).first.take(),
            ResourceType::Script => lock(&scripts.0).1.get(&key).cloned(),
            _ => None,
        };
        if known.is_some() || is_document && !is_own {
            return Ok(known);
        }
        // If the tab is gone, the page ends anyway.
        let _ = self.cookies.take_from_tab().await;
        let purpose = Purpose::Resource(&self.on_the_wire, access);
        // What a refusal of data means is for the page's own script to say.
        let is_needed = is_document || *kind == ResourceType::Script;
        let fetched =
            self.session.fetch_once(&request, purpose, &mut FollowAll, Default::default()).await;
        let page = match fetched {
            Ok(page) if retry::is_transient(page.status()) || is_needed && page.status() >= 400 => {
                Err(Failure::of_status(url, page.status()))
            }
            Ok(page) => Ok(page),
            Err(NoPage::Failed(failure)) => Err(failure),
            Err(NoPage::Skipped(..)) if is_document => return Ok(None),
            Err(NoPage::Skipped(skip, _)) => Err(Failure::of_skip(url, skip)),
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
            let (document, ..) = self.document();
            let _ = self.cookies.give_to_tab(&document).await;
        }
        match kind {
            // After any other status, the tab may go on showing what it had.
            ResourceType::Document if matches!(page.status(), 200..=203) => {
                let _ = self.prepare_for(url).await;
                lock(&self.state).document = (url.clone(), page.status(), page.headers().clone())
            }
            ResourceType::Script => scripts.keep(key, &page),
            _ => {}
        }
        Ok(Some(Answer::of(&page)))
    }
}

/// Leaves out what the session says for itself: its cookies, who it is and what it can decompress.
fn request_of(sent: &network::Request) -> Option<Parts> {
    let mut request = Request::new(&sent.method, &sent.url);
    let own = ["cookie", "user-agent", "accept-encoding", "content-length"];
    for (name, value) in sent.headers.inner().as_object()? {
        if !own.contains(&&*name.to_ascii_lowercase()) {
            request = request.header(name, value.as_str()?);
        }
    }
    let pieces = sent.post_data_entries.iter().flatten().filter_map(|entry| entry.bytes.as_ref());
    let body =
        pieces.map(|piece| BASE64_STANDARD.decode(piece).ok()).collect::<Option<Vec<_>>>()?;
    request.parts.extras_mut().body = body.concat().into();
    Some(request.parts).filter(|parts| parts.extras().error.is_none())
}

impl Answer {
    fn of(page: &Page) -> Self {
        let mut headers = page.headers().clone();
        let framing = ["content-encoding", "content-length", "transfer-encoding"];
        let actions = ["content-disposition", "set-cookie", "clear-site-data"];
        framing.into_iter().chain(actions).for_each(|name| _ = headers.remove(name));
        Self { status: page.status(), headers, body: page.body().clone() }
    }

    /// A redirect of a request to its own URL, which any page may follow.
    fn repeat(request: &Parts) -> Option<Self> {
        let mut headers = HeaderMap::new();
        headers.insert(header::LOCATION, request.url.as_str().try_into().ok()?);
        if let Some(origin) = request.extras().headers.get(header::ORIGIN) {
            headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
            headers
                .insert(header::ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true"));
        }
        Some(Self { status: 307, headers, body: Bytes::new() })
    }

    fn empty_style() -> Self {
        let headers = [(header::CONTENT_TYPE, HeaderValue::from_static("text/css"))];
        Self { status: 200, headers: headers.into_iter().collect(), body: Bytes::new() }
    }

    fn fulfil(self, id: RequestId) -> FulfillRequestParams {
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
    fn keep(&self, key: ScriptKey, script: &Page) {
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
            scripts.insert(key, Answer { body, ..Answer::of(script) });
        }
    }
}
