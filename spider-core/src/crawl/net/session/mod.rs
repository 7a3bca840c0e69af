//! From a request to its final page: redirects, robots.txt and retries around each exchange.

mod blocked;
pub(crate) mod login;
pub(crate) mod next;
mod note;
mod outage;
mod robots;

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use tokio::time::Instant;
use url::Url;

use self::login::{Draw, LoginState, Storage};
use self::next::Hook;
use super::blocks::{Blocks, Judge};
use super::error::{FetchError, NetResult, NoPage};
use super::identity::{Identity, SessionId};
use super::network::Network;
use super::retry::{self, Tries};
use super::transport::{Purpose, Trail};
use super::{archive, redirect, refresh};
use crate::crawl::base::{Cause, Failure, Skip, off_thread};
use crate::crawl::settings::Mirror;
use crate::extract::{MAX_URL_LEN, Page, Parts};

/// A larger page takes over a millisecond to parse, which is too long for a thread that does I/O.
const LARGE_PAGE: usize = 512 << 10;

/// Decides what one chain of redirects may do.
pub(crate) trait RedirectPolicy: Send {
    /// Whether a response that would be an error or a redirect is wanted as it is.
    fn accepts(&self, _status: u16) -> bool {
        false
    }

    fn tries(&self) -> Tries {
        Tries::default()
    }

    /// Where to note what the cache has of the chain, if its page may yet prove to be a block.
    fn trail(&mut self) -> Option<&mut Trail> {
        None
    }

    /// Sees each request after the first.
    fn hop(&mut self, _request: &Parts) -> NetResult<()> {
        Ok(())
    }
}

pub(crate) struct FollowAll;

impl RedirectPolicy for FollowAll {}

/// One visitor of a site: a cookie jar, a proxy and a login, which stay together.
///
/// A crawl has one session, or as many as [`Settings::sessions`](crate::Settings::sessions) says,
/// and one more for each key given to [`Request::session`](crate::Request::session).
///
/// [`Spider::login`](crate::Spider::login) sends its requests with it. They share the crawl's
/// politeness and retries, give the session their cookies, and follow redirects. They skip the
/// rules, robots.txt and the duplicate filter, and are never stored.
///
/// ```
/// # use typed_spider::prelude::*;
/// # #[derive(Item, serde::Serialize)]
/// # struct Tea { name: String }
/// # struct Shop { passwords: std::collections::HashMap<String, String> }
/// # impl Spider for Shop { type Item = Tea; fn settings(&self) -> Settings { Settings::new("shop") }
/// fn starts(&self) -> Starts<'_, Self> {
///     Starts::new(self.passwords.keys().map(|user| Request::get("https://shop.example/").session(user)))
/// }
///
/// async fn login(&self, session: &Session) -> Result<()> {
///     let Some(user) = session.key() else { return Ok(()) };
///     let form = [("user", user), ("password", &self.passwords[user])];
///     session.send(Request::post("https://shop.example/login").form(form)).await.map(drop)
/// }
/// # }
/// ```
pub struct Session {
    pub(crate) network: Arc<Network>,
    pub(crate) identity: Identity,
    hook: Option<Arc<dyn Hook>>,
    renderer: Option<Arc<dyn Draw>>,
    login: Mutex<LoginState>,
    pub(super) storage: Mutex<Storage>,
    /// If it has a key, the hosts that have blocked it, whatever they do to other sessions.
    blocks: Mutex<HashMap<Box<str>, Arc<Blocks>>>,
    /// Its note as the job has it.
    saved: Mutex<Option<note::Note>>,
}

impl Session {
    /// The first session.
    pub(crate) fn new(network: Arc<Network>, hook: Option<Arc<dyn Hook>>) -> Self {
        Self::with_id(network, hook, SessionId::FIRST, 0)
    }

    /// `turn` picks its proxy.
    pub(crate) fn with_id(
        network: Arc<Network>,
        hook: Option<Arc<dyn Hook>>,
        id: SessionId,
        turn: usize,
    ) -> Self {
        let Network { settings, scope, default_headers, .. } = &*network;
        let headers = Arc::clone(default_headers);
        let identity = Identity::new(id, turn, Arc::clone(settings), Arc::clone(scope), headers);
        let (login, storage, blocks, saved) = Default::default();
        Self { network, identity, hook, renderer: None, login, storage, blocks, saved }
    }

    /// The key that [`Request::session`](crate::Request::session) gave it. A session for requests
    /// without a key has an [`index`](Self::index) instead.
    pub fn key(&self) -> Option<&str> {
        self.identity.id.key().map(|key| &**key)
    }

    /// Which of the [`Settings::sessions`](crate::Settings::sessions) it is, from 0.
    pub fn index(&self) -> Option<usize> {
        self.identity.id.index()
    }

    /// Marks a page as this session's.
    pub(crate) fn sign(&self, page: Page) -> Page {
        self.identity.id.key().cloned().into_iter().fold(page, Page::with_session)
    }

    /// The page at the end of all redirects, with `request` changed to the one that fetched it.
    pub(crate) async fn fetch(
        &self,
        request: &mut Parts,
        purpose: Purpose<'_>,
        policy: &mut dyn RedirectPolicy,
    ) -> NetResult {
        let mut tries = policy.tries();
        let is_repeatable = request.extras().method == http::Method::GET;
        let posted = if is_repeatable { None } else { archive::of_post(request) };
        let mut first = None;
        for _ in 0..=redirect::MAX_HOPS {
            let mut page = self.fetch_once(request, purpose, policy, tries).await?;
            let status = page.status();
            let target = match redirect::location(&page) {
                _ if policy.accepts(status) => None,
                Ok(None) if status == 401 && self.has_login_for(page.url(), purpose) => {
                    return Err(Failure::new(page.url(), Cause::LoggedOut, "HTTP 401").into());
                }
                Ok(None) if !(200..300).contains(&status) => {
                    return Err(Failure::of_status(page.url(), status).into());
                }
                Ok(None) if matches!(purpose, Purpose::Page | Purpose::Login(_)) => {
                    let target;
                    (page, target) = self.look_for_refresh(page).await?;
                    target
                }
                location => location?,
            };
            let Some(target) = target else {
                return Ok(first.into_iter().fold(page, Page::with_requested_url));
            };
            first.get_or_insert_with(|| request.url.clone());
            let mirror = Mirror::of(&self.network.settings.fetching.mirrors, &request.url);
            let target = if let Some(mirror) = mirror { mirror.to_real(target) } else { target };
            redirect::pass_referrer(request, &page);
            redirect::follow(request, status, target);
            policy.hop(request)?;
            // A POST that has been accepted must not be sent again.
            tries = if is_repeatable {
                Tries { is_redirected: true, ..tries }
            } else {
                Tries { posted, ..Tries::default() }
            };
        }
        let detail = format!("gave up after {}", redirect::MAX_HOPS);
        Err(Failure::new(&request.url, Cause::TooManyRedirects, detail).into())
    }

    /// The response of one URL, after any retries.
    pub(super) async fn fetch_once(
        &self,
        request: &Parts,
        purpose: Purpose<'_>,
        policy: &mut dyn RedirectPolicy,
        mut tries: Tries,
    ) -> NetResult {
        let url = &request.url;
        if url.as_str().len() > MAX_URL_LEN {
            return Err(NoPage::Skipped(Skip::TooLong, url.clone()));
        }
        self.network.transport.check(url).map_err(|error| error.at(url))?;
        let host = self.network.hosts.get(url);
        let settings = &self.network.settings.fetching;
        if settings.obey_robots && !matches!(purpose, Purpose::Robots | Purpose::Login(_)) {
            self.check_robots(&host, url, tries).await?;
        }
        loop {
            self.wait_for(&host, url, tries).await?;
            let mut own_trail = Trail::default();
            let trail = policy.trail().unwrap_or(&mut own_trail);
            let answer = self.try_once(request, purpose, tries, trail).await;
            match &answer {
                // A login starts again from its first request, perhaps in another session.
                Err(FetchError::Failed(Cause::Blocked, reason))
                    if !matches!(purpose, Purpose::Login(_)) =>
                {
                    let failure = Failure::new(url, Cause::Blocked, reason);
                    let trail = std::mem::take(trail);
                    let block = self.note_block(failure, Judge::Fetch, trail, tries);
                    let later = Box::pin(block).await?;
                    if tries.may_leave {
                        return Err(NoPage::Later(later));
                    }
                    tries.retries = later.retries;
                    self.sleep_until(later.until).await?;
                    continue;
                }
                // A redirect may yet lead to a block, and sites seldom guard robots.txt.
                Ok(page) if !(300..400).contains(&page.status()) && purpose != Purpose::Robots => {
                    self.note_pass(url, Judge::Fetch);
                }
                _ => {}
            }
            let is_transient = match &answer {
                Ok(page) => retry::is_transient(page.status()) && !policy.accepts(page.status()),
                // The gate has turned it away, however the spider's own `fetch` has put that.
                Err(_) if tries.may_leave && host.gate.long_pause().is_some() => continue,
                Err(FetchError::Paused) => continue,
                Err(error) => error.is_transient(),
            };
            let is_patient =
                tries.may_leave && (!tries.is_seed || self.network.hosts.was_answering(&host));
            let default = if is_patient { retry::QUEUED_RETRIES } else { retry::QUICK_RETRIES };
            let retries = settings.retries.unwrap_or(default);
            if !is_transient || retries == 0 {
                return answer.map_err(|error| error.at(url));
            }
            // The body is dropped first, since a probe may need its share of memory.
            let error = match answer {
                Ok(page) => Failure::of_status(url, page.status()).into(),
                Err(error) => error.at(url),
            };
            let is_last = tries.retries >= retries;
            if Box::pin(self.is_outage(&host, url, is_last)).await? {
                continue;
            } else if is_last {
                return Err(error);
            }
            self.network.status.summary().retries += 1;
            let until = Instant::now() + retry::back_off(tries.retries);
            tries.retries += 1;
            // Every page of the origin waits for robots.txt, so there is nothing to make room for.
            if tries.may_leave && (purpose != Purpose::Robots || retry::is_far(&until)) {
                return Err(NoPage::Later(tries.wait_alone(until)));
            }
            self.sleep_until(until).await?;
        }
    }

    /// This decodes the page and may parse it, so a large one moves off the threads that do I/O.
    async fn look_for_refresh(&self, page: Page) -> NetResult<(Page, Option<Url>)> {
        let is_large = page.body().len() > LARGE_PAGE;
        let look = move || {
            let target = refresh::target(&page);
            (page, target)
        };
        if !is_large {
            return Ok(look());
        }
        let _parser = self.network.parsers.acquire().await;
        off_thread(look).await.ok_or(NoPage::Stopping)
    }
}
