//! Logs a session in before its first page, and again when the site has logged it out.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use url::Url;

use crate::crawl::base::{Cause, CrawlError, Failure, lock};
use crate::crawl::net::{NetResult, Network, NoPage, RedirectPolicy, Session};
use crate::crawl::spider::Handler;
use crate::extract::{Error, Parts, quoted};

/// Logins rest after this many that did not help. A page may be closed to this user for good, and a
/// site may lock an account that keeps logging in.
const USELESS_BEFORE_REST: u32 = 3;
const REST: Duration = Duration::from_secs(300);
/// How often a page is fetched while logins help other pages, but lapse before its turn.
const MOST_ROUNDS: u32 = 10;

/// A session, and the state of its login.
pub(super) struct Login {
    pub session: Session,
    spider: Arc<dyn Handler>,
    state: Mutex<State>,
    /// It is held during each login.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// Whether its pages may go out: it has logged in, and is not doing so again.
    is_ready: bool,
    count: u64,
    /// The pages on which the spider has met a password field.
    forms: Vec<Url>,
    /// How many logins in a row are not known to have helped, and when the last was.
    useless: Option<(u32, Instant)>,
    /// Why its login has failed, for the pages that waited for it.
    error: Option<NoPage>,
}

/// One page's tries, between which its session may log in again.
pub(super) struct Rounds<'a> {
    login: &'a Login,
    /// How many logins there had been when its latest try began.
    logins: u64,
    count: u32,
    has_logged_in: bool,
}

impl Login {
    pub fn new(session: Session, spider: Arc<dyn Handler>) -> Self {
        Self { session, spider, state: Mutex::default(), turn: Default::default() }
    }

    /// Logs in unless it has, and gives the number of logins so far. `NoPage::Failed` is a block.
    pub async fn ready(&self) -> NetResult<u64> {
        let count =
            || Some(lock(&self.state)).filter(|state| state.is_ready).map(|state| state.count);
        if let Some(count) = count() {
            return Ok(count);
        }
        let _turn = self.turn.lock().await;
        match count() {
            Some(count) => Ok(count),
            None => Box::pin(self.log_in()).await,
        }
    }

    async fn log_in(&self) -> NetResult<u64> {
        let Network { settings, status, .. } = &*self.session.network;
        // A wrong password is sent once, and not once for each page.
        let is_over =
            |error: &NoPage| matches!(error, NoPage::Fatal(_)) || self.session.is_retired();
        let earlier = lock(&self.state).error.clone();
        if let Some(error) = earlier.filter(is_over) {
            return Err(error);
        }
        let tether = &self.session.identity.tether;
        let mut result = Ok(Vec::new());
        // A login that changes its proxy halfway is made again.
        for _ in (0..=settings.fetching.proxies.len()).filter(|_| !settings.is_offline()) {
            let moves = tether.moves();
            self.session.begin_login();
            let error = self.spider.login(&self.session).await.err();
            result = match (self.session.end_login(error.as_ref()), error) {
                // The next run logs in afresh, and has the pages that waited still in its queue.
                (_, Some(_)) if status.control.is_stopping() => Err(NoPage::Stopping),
                (Ok(_), Some(error)) => Err(NoPage::Fatal(self.failure(error))),
                (ended, _) => ended.map_err(NoPage::Failed),
            };
            tether.note_login(moves);
            if tether.moves() == moves {
                break;
            }
        }
        let state = &mut *lock(&self.state);
        state.error = result.as_ref().err().cloned();
        for form in result? {
            if !state.forms.contains(&form) {
                state.forms.push(form);
            }
        }
        state.is_ready = true;
        state.count += 1;
        Ok(state.count)
    }

    fn failure(&self, error: Error) -> CrawlError {
        let session = &self.session;
        let name = match session.index() {
            Some(_) if session.network.settings.fetching.sessions == 1 => String::new(),
            Some(index) => format!(" for session {index}"),
            None => format!(" for the session {}", quoted(session.key().unwrap_or_default())),
        };
        CrawlError::failed(format!("login failed{name}: {error}"))
    }

    /// Fails a request that a redirect has sent to the login form.
    pub fn check_logged_in(&self, asked: &Url, target: &Url) -> Result<(), Failure> {
        let state = lock(&self.state);
        let is_form = |url| state.forms.iter().any(|form| is_page_of(form, url));
        let is_spelling = target.path().strip_suffix('/') == Some(asked.path());
        if is_form(target) && !is_form(asked) && !is_spelling {
            return Err(Failure::new(asked, Cause::LoggedOut, "it leads to the login form"));
        }
        Ok(())
    }

    pub fn rounds(&self) -> Rounds<'_> {
        Rounds { login: self, logins: 0, count: 0, has_logged_in: false }
    }
}

impl Rounds<'_> {
    /// Call it before each try. It waits for the login, and fails as [`Login::ready`] does.
    pub async fn begin(&mut self) -> NetResult<()> {
        self.count += 1;
        self.logins = self.login.ready().await?;
        Ok(())
    }

    /// Whether to try again, since `result` is a guest's and a login may mend that.
    pub fn goes_on<T>(&mut self, result: &NetResult<T>) -> bool {
        let is_out = is_logged_out(result);
        if !is_out && (self.count == 1 || matches!(result, Err(NoPage::Later(_)))) {
            return false;
        }
        let session = &self.login.session;
        let state = &mut *lock(&self.login.state);
        if !is_out {
            state.useless = None;
            return false;
        }
        if self.count >= MOST_ROUNDS || session.network.settings.is_offline() {
            return false;
        } else if state.count > self.logins || !state.is_ready {
            return true;
        }
        let is_hopeless = state.useless.is_some_and(|(count, then)| {
            self.has_logged_in || count >= USELESS_BEFORE_REST && then.elapsed() < REST
        });
        if is_hopeless && !session.identity.tether.is_adrift() {
            return false;
        }
        tracing::info!("the session has ended; logging in again");
        state.useless = Some((state.useless.map_or(1, |(count, _)| count + 1), Instant::now()));
        state.is_ready = false;
        self.has_logged_in = true;
        true
    }
}

fn is_logged_out<T>(result: &NetResult<T>) -> bool {
    matches!(result, Err(NoPage::Failed(failure)) if *failure.kind() == Cause::LoggedOut)
}

/// Follows a download's redirects, unless they lead to the login form.
pub(super) struct StaysLoggedIn<'a> {
    pub login: &'a Login,
    pub url: &'a Url,
    /// Whether the folder has the file, so that "not modified" is an answer.
    pub has_copy: bool,
}

impl RedirectPolicy for StaysLoggedIn<'_> {
    fn accepts(&self, status: u16) -> bool {
        status == 304 && self.has_copy
    }

    fn hop(&mut self, request: &Parts) -> NetResult<()> {
        Ok(self.login.check_logged_in(self.url, &request.url)?)
    }
}

/// At a site's front door, only a query such as `?do=login` tells the form from the home page.
/// Elsewhere the query holds what differs each time, such as where to go next.
fn is_page_of(form: &Url, url: &Url) -> bool {
    let is_front_door = form.path() == "/" || form.path().contains("/index.");
    let picking: Vec<_> = form.query_pairs().filter(|(_, value)| !value.contains('/')).collect();
    let is_in_url = |pair: &_| url.query_pairs().any(|own| own == *pair);
    let is_picked = !picking.is_empty() && picking.iter().all(is_in_url);
    (form.host(), form.path()) == (url.host(), url.path()) && (!is_front_door || is_picked)
}
