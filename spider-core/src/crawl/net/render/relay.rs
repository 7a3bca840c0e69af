//! Answers a tab's requests, by way of the session.

use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide::cdp::browser_protocol::fetch::{
    EventRequestPaused as Paused, FailRequestParams, RequestId,
};
use chromiumoxide::cdp::browser_protocol::network::{self, ErrorReason, ResourceType};
use foldhash::HashSet;
use futures_util::future::OptionFuture;
use http::HeaderMap;
use http::header::{self, HeaderValue};
use url::Url;

use super::answer::{Answer, Scripts};
use super::cookies::Cookies;
use super::error::RenderError;
use super::markers;
use super::tab::Tab;
use super::traffic::Traffic;
use crate::crawl::base::{Cause, Failure, lock, site_of};
use crate::crawl::net::cookies::Access;
use crate::crawl::net::error::{NetResult, NoPage};
use crate::crawl::net::retry;
use crate::crawl::net::session::{FollowAll, Session};
use crate::crawl::net::transport::Purpose;
use crate::extract::{LazySelector, Page, Parts, Request};

/// What a page may fetch.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Document,
    Script,
    Style,
    Data,
}

/// What a page has to do with its session's login.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    Login,
    /// It was given the storage that the login left.
    HasStorage,
}

pub(super) struct Relay<'a> {
    role: Role,
    session: &'a Session,
    scripts: &'a Scripts,
    tab: &'a Tab,
    pub cookies: Cookies<'a>,
    on_the_wire: Arc<()>,
    state: Mutex<State>,
    traffic: Mutex<Traffic>,
}

struct State {
    /// The page that the crawl has fetched, until the tab asks for it.
    first: Option<Answer>,
    document: (Url, u16, HeaderMap),
    /// How many have taken the first one's place.
    documents: usize,
    /// The sites that the tab has shown, which had their markers before they could make a request.
    shown: HashSet<String>,
    /// The origins of all documents that the tab has been given.
    origins: HashSet<String>,
    /// The requests that were sent round again, to come back with their site's markers.
    repeated: HashSet<RequestId>,
    /// Whether style sheets are fetched. Otherwise they are empty.
    has_styles: bool,
}

impl<'a> Relay<'a> {
    /// Steps need the styles, which say what is hidden and what scrolls.
    pub fn new(
        session: &'a Session,
        scripts: &'a Scripts,
        tab: &'a Tab,
        page: &Page,
        has_steps: bool,
        role: Role,
    ) -> Self {
        let state = State {
            first: Some(Answer::first(page)),
            document: (page.url().clone(), page.status(), page.headers().clone()),
            documents: 0,
            shown: HashSet::default(),
            origins: HashSet::from_iter([page.url().origin().ascii_serialization()]),
            repeated: HashSet::default(),
            has_styles: has_steps || checks_styles(page),
        };
        Self {
            role,
            session,
            scripts,
            tab,
            cookies: Cookies::new(session, tab),
            on_the_wire: Arc::default(),
            state: state.into(),
            traffic: Traffic::new(session.network.settings.fetching.max_body_size).into(),
        }
    }

    /// Readies the tab to show the document at `url`.
    pub async fn prepare_for(&self, url: &Url) -> Result<(), RenderError> {
        markers::mark(self.tab, url).await;
        lock(&self.state).shown.extend(url.host_str().map(|host| site_of(host).into()));
        self.cookies.give_to_tab(url).await
    }

    pub fn traffic(&self) -> MutexGuard<'_, Traffic> {
        lock(&self.traffic)
    }

    /// Whether the page is only waiting for a host's turn, which is not its own doing unless it
    /// keeps asking for the same.
    pub fn is_held_up(&self) -> bool {
        self.traffic().awaits_news() && Arc::strong_count(&self.on_the_wire) == 1
    }

    /// The URL, status and headers of what the tab shows, which a script may have replaced.
    pub fn document(&self) -> (Url, u16, HeaderMap) {
        lock(&self.state).document.clone()
    }

    pub fn documents(&self) -> usize {
        lock(&self.state).documents
    }

    pub fn origins(&self) -> Vec<String> {
        lock(&self.state).origins.iter().cloned().collect()
    }

    /// An error ends the page. The browser may have lost interest in a request, so its replies to
    /// our answers do not count.
    pub async fn answer(&self, paused: Paused) -> NetResult<()> {
        let id = paused.request_id.clone();
        let wanted = request_of(&paused.request)
            .and_then(|request| Some((self.kind_of(&request, &paused)?, request)));
        let answer = match wanted {
            // Scripts often wait for their styles, and give up if one fails.
            Some((Kind::Style, request)) => {
                let empty = Answer::empty_style(&request);
                let is_fetched = self.has_styles().await;
                let fetching = is_fetched.then(|| self.counted(Kind::Style, request, &paused));
                OptionFuture::from(fetching).await.transpose()?.flatten().or(Some(empty))
            }
            Some((kind, request)) => self.counted(kind, request, &paused).await?,
            None => None,
        };
        // Only `Aborted` leaves the present document in place.
        let is_document = paused.resource_type == ResourceType::Document;
        let reason = if is_document { ErrorReason::Aborted } else { ErrorReason::BlockedByClient };
        match answer {
            Some(answer) => drop(self.tab.execute(answer.fulfil(id))),
            None => drop(self.tab.execute(FailRequestParams::new(id, reason))),
        }
        Ok(())
    }

    fn kind_of(&self, request: &Parts, paused: &Paused) -> Option<Kind> {
        let accept = request.extras().headers.get(header::ACCEPT);
        let accepts = |start: &[u8]| accept.is_some_and(|it| it.as_bytes().starts_with(start));
        match paused.resource_type {
            ResourceType::Document if paused.frame_id == self.tab.main_frame => {
                Some(Kind::Document)
            }
            // What comes before the page is its predecessor's.
            _ if lock(&self.state).first.is_some() => None,
            // A stream of events never ends, and has the type of any other request for data.
            _ if accepts(b"text/event-stream") => None,
            ResourceType::Script => Some(Kind::Script),
            ResourceType::Stylesheet => Some(Kind::Style),
            ResourceType::Xhr | ResourceType::Fetch | ResourceType::Preflight => Some(Kind::Data),
            // A preloaded fetch has no type, and nor has an icon.
            ResourceType::Other if accepts(b"*/*") => Some(Kind::Data),
            _ => None,
        }
    }

    /// An empty sheet would fail a check of its `integrity`, which a script may have added.
    async fn has_styles(&self) -> bool {
        let has_styles = lock(&self.state).has_styles;
        has_styles || matches!(self.tab.call("checksStyles()").await, Ok(Some(true)))
    }

    async fn counted(
        &self,
        kind: Kind,
        request: Parts,
        paused: &Paused,
    ) -> NetResult<Option<Answer>> {
        let url = request.url.clone();
        let begun = self.traffic().begin(&request);
        let ticket = match begun {
            Ok(ticket) => ticket,
            Err(reason) => {
                self.note_failure(kind, Failure::new(&url, Cause::Rendering, reason));
                return Ok(None);
            }
        };
        let mut data = None;
        let answer = self.fetch(kind, request, paused, &mut data).await;
        self.traffic().end(ticket, &url, data.as_ref());
        answer
    }

    fn note_failure(&self, kind: Kind, failure: Failure) {
        let is_own = self.session.network.scope.contains(failure.url());
        if kind != Kind::Style {
            let mut traffic = self.traffic();
            traffic.note_trouble(&failure, is_own);
            traffic.lacking = traffic.lacking.take().or(is_own.then_some(failure));
        }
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
    /// and keeps from a page the answers that CORS does not let it read. `data` gets the response
    /// to a request for data.
    async fn fetch(
        &self,
        kind: Kind,
        mut request: Parts,
        paused: &Paused,
        data: &mut Option<Page>,
    ) -> NetResult<Option<Answer>> {
        let Some(access) = self.access_of(&request, paused) else {
            markers::mark(self.tab, &request.url).await;
            lock(&self.state).repeated.insert(paused.request_id.clone());
            return Ok(Answer::repeat(&request));
        };
        let is_document = kind == Kind::Document;
        let is_own = self.session.network.scope.contains(&request.url);
        if is_own && access == Access::CrossSite {
            // The cache counts this header, so it will not answer with what a logged-in page got.
            let value = HeaderValue::from_static("cross-site");
            request.extras_mut().headers.insert("sec-fetch-site", value);
        }
        let url = &request.url;
        let session = self.session.identity.id.clone();
        let key =
            (url.clone(), session, access, request.extras().headers.get(header::ORIGIN).cloned());
        let known = match kind {
            Kind::Document => lock(&self.state).first.take(),
            Kind::Script | Kind::Style => self.scripts.get(&key),
            Kind::Data => None,
        };
        if known.is_some() || is_document && !is_own {
            return Ok(known);
        }
        // If the tab is gone, the page ends anyway.
        let _ = self.cookies.take_from_tab().await;
        let purpose = match (self.role, access) {
            (Role::Login, Access::Full) => Purpose::Login(Access::Login),
            (Role::Login, _) => Purpose::Login(access),
            _ => Purpose::Resource(&self.on_the_wire, access),
        };
        let has_token = self.role == Role::HasStorage
            && is_own
            && request.extras().headers.contains_key(header::AUTHORIZATION);
        // What a refusal of data means is for the page's own script to say.
        let is_needed = kind != Kind::Data;
        let fetched =
            self.session.fetch_once(&request, purpose, &mut FollowAll, Default::default()).await;
        let page = match fetched {
            Ok(page) if has_token && page.status() == 401 => {
                return Err(Failure::new(url, Cause::LoggedOut, "HTTP 401").into());
            }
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
                self.note_failure(kind, failure);
                return Ok(None);
            }
        };
        if page.headers().contains_key(header::SET_COOKIE) {
            let (document, ..) = self.document();
            let _ = self.cookies.give_to_tab(&document).await;
        }
        let answer = Answer::of(&page);
        match kind {
            Kind::Document => self.show(&page).await,
            // The crawl's pages must fetch their own, to have them in a cache.
            Kind::Script | Kind::Style if self.role == Role::Login => {}
            Kind::Script | Kind::Style => self.scripts.keep(key, &page),
            Kind::Data => {
                // Many lists end with a page that is not found.
                if page.status() >= 400 && !matches!(page.status(), 404 | 410) {
                    self.traffic().note_trouble(&Failure::of_status(url, page.status()), is_own);
                }
                *data = Some(page);
            }
        }
        Ok(Some(answer))
    }

    async fn show(&self, page: &Page) {
        let url = page.url();
        lock(&self.state).origins.insert(url.origin().ascii_serialization());
        // After any other status, the tab may go on showing what it had.
        if matches!(page.status(), 200..=203) {
            let _ = self.prepare_for(url).await;
            let mut state = lock(&self.state);
            state.document = (url.clone(), page.status(), page.headers().clone());
            state.documents += 1;
            state.has_styles |= checks_styles(page);
        }
    }
}

/// The browser may ask for a style sheet before it has made its element, so the markup must tell.
fn checks_styles(page: &Page) -> bool {
    static CHECKED: LazySelector = LazySelector::css("link[integrity]");
    !page.select(CHECKED.get()).is_empty()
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
