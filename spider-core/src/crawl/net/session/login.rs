//! Requests outside the queue, for logging in.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use url::{Origin, Url};

use super::{RedirectPolicy, Session};
use crate::crawl::base::{Cause, Failure, Scope, Skip, lock, opaque_debug};
use crate::crawl::net::cookies::Access;
use crate::crawl::net::error::{NetResult, NoPage};
use crate::crawl::net::transport::Purpose;
use crate::crawl::settings::parse_proxy;
use crate::extract::{Blocked, Error, LazySelector, Page, Parts, Render, Request, Result, Step};

/// Draws the pages of a login.
pub(crate) trait Draw: Send + Sync {
    fn draw_login<'a>(
        &'a self,
        session: &'a Session,
        page: Page,
        render: &'a Render,
    ) -> BoxFuture<'a, NetResult>;
}

/// What a login has left in the browser's local and session storage, as JSON, by origin.
pub(crate) type Storage = foldhash::HashMap<Origin, Arc<str>>;

#[derive(Default)]
pub(super) struct LoginState {
    asked: Vec<Url>,
    forms: Vec<Url>,
}

impl Session {
    pub(crate) fn drawing_with(self, renderer: Arc<dyn Draw>) -> Self {
        Self { renderer: Some(renderer), ..self }
    }

    pub(crate) fn begin_login(&self) {
        lock(&self.storage).clear();
        self.identity.jar.begin_login();
        *lock(&self.login) = LoginState::default();
    }

    /// Gives the pages of the login that had a password field, or the block that has stopped it.
    pub(crate) fn end_login(&self, error: Option<&Error>) -> Result<Vec<Url>, Failure> {
        self.identity.jar.end_login();
        let LoginState { asked, forms } = std::mem::take(&mut *lock(&self.login));
        let Some(error) = error else {
            asked.iter().for_each(|url| self.passed(url));
            return Ok(forms);
        };
        match (error.downcast_ref::<Failure>(), error.downcast_ref::<Blocked>().zip(asked.last())) {
            (Some(failure), _) if *failure.kind() == Cause::Blocked => Err(failure.clone()),
            (_, Some((reason, url))) => {
                Err(Failure::new(url, Cause::Blocked, reason).without_query())
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Whether a 401 from `url` means that its login has lapsed.
    pub(super) fn has_login_for(&self, url: &Url, purpose: Purpose) -> bool {
        matches!(purpose, Purpose::Page | Purpose::Sitemap | Purpose::File(_))
            && self.identity.tether.has_login()
            && self.network.scope.contains(url)
    }

    /// Sends all of this session's requests through this proxy, and never through another. Call it
    /// at the start of [`Spider::login`](crate::Spider::login), to pair an account with its address.
    ///
    /// # Errors
    /// If it is not a proxy as `--proxy` takes it.
    pub fn use_proxy(&self, proxy: impl AsRef<str>) -> Result<()> {
        self.identity.tether.set_own(parse_proxy(proxy.as_ref()).map_err(Error::new)?);
        Ok(())
    }

    /// Fetches a URL.
    ///
    /// # Errors
    /// As for [`send`](Self::send).
    pub async fn get(&self, url: impl AsRef<str>) -> Result<Page> {
        self.send(Request::get(url)).await
    }

    /// Sends a request. If that is rendered, the session's later pages get the local and session
    /// storage that it leaves, where many sites keep their token.
    ///
    /// # Errors
    /// If it cannot be fetched, or its final status is not 2xx.
    pub async fn send(&self, request: Request) -> Result<Page> {
        let mut request = request.parts;
        let scope = &self.network.scope;
        // The first URL is the user's own. A later one may come from a page.
        if lock(&self.login).asked.is_empty() {
            scope.add_own(&request.url);
        }
        lock(&self.login).asked.push(request.url.clone());
        self.identity.tether.note_login_request();
        let render = request.extras().render.clone();
        let mut policy = BodiesStayHome { first: request.url.clone(), scope };
        let fetched = self.fetch(&mut request, Purpose::Login(Access::Login), &mut policy).await;
        let page = NoPage::split(fetched)?.map_err(Failure::without_query)?;
        static PASSWORD: LazySelector = LazySelector::css("input[type=password i]");
        let mut steps = render.iter().flat_map(|render| &render.steps);
        if steps.any(|step| matches!(step, Step::Fill(..)))
            || !page.select(PASSWORD.get()).is_empty()
        {
            lock(&self.login).forms.push(page.url().clone());
        }
        let Some((renderer, render)) = self.renderer.as_ref().zip(render) else {
            return Ok(self.sign(page));
        };
        let drawn = renderer.draw_login(self, page, &render).await;
        Ok(self.sign(NoPage::split(drawn)?.map_err(Failure::without_query)?))
    }
}

opaque_debug!(Session);

/// A login may pass through other sites, but a redirect may not take its password to them.
struct BodiesStayHome<'a> {
    first: Url,
    scope: &'a Scope,
}

impl RedirectPolicy for BodiesStayHome<'_> {
    fn hop(&mut self, request: &Parts) -> NetResult<()> {
        let url = &request.url;
        let is_home = url.host() == self.first.host() || self.scope.contains(url);
        let is_downgrade = self.first.scheme() == "https" && url.scheme() == "http";
        let may_go = request.extras().body.is_empty() || is_home && !is_downgrade;
        if may_go { Ok(()) } else { Err(NoPage::Skipped(Skip::OutOfScope, url.clone())) }
    }
}
