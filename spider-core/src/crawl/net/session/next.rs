//! One try of a request, through the spider's own `fetch`.

use std::sync::Arc;
use std::task::{Poll, ready};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::Session;
use crate::crawl::base::{Cause, lock, opaque_debug};
use crate::crawl::net::challenge::challenge;
use crate::crawl::net::error::FetchError;
use crate::crawl::net::retry::Tries;
use crate::crawl::net::transport::{Attempt, Exchange, Purpose, Trail};
use crate::extract::{Error, LoggedOut, Page, Parts, Request, Result};

/// What stands between a session and its transport.
pub(crate) trait Hook: Send + Sync {
    fn fetch<'a>(&'a self, request: Request, next: Next<'a>) -> BoxFuture<'a, Result<Page>>;
}

/// The rest of the way to the server, as [`Spider::fetch`](crate::Spider::fetch) is given it.
#[derive(Clone, Copy)]
pub struct Next<'a> {
    session: &'a Session,
    exchange: Exchange<'a>,
}

impl Next<'_> {
    /// The session that sends the request, for a spider that keeps a token for each.
    pub fn session(&self) -> &Session {
        self.session
    }

    /// Waits for the host's turn, sends `request`, and gives the response whatever its status.
    ///
    /// # Errors
    /// If there is no whole response. Pass the error on, and the crawl retries it if that may help.
    pub async fn fetch(&self, request: Request) -> Result<Page> {
        if let Some(error) = &request.parts.extras().error {
            return Err(FetchError::Failed(Cause::BadRequest, error.clone()).into());
        }
        let _under_way = Arc::clone(&self.exchange.attempt.under_way);
        let exchange = Exchange { request: &request.parts, ..self.exchange };
        let page = self.session.network.transport.send(exchange).await?;
        if matches!(exchange.purpose, Purpose::Login(_) | Purpose::Robots) {
            let (url, headers) = (page.url().clone(), page.headers().clone());
            let copy = Page::from_response(url, page.status(), headers, page.body().clone());
            *lock(&exchange.attempt.for_guests) = Some(copy);
        }
        *lock(&self.exchange.attempt.fetched_at) = Some(page.fetched_at());
        Ok(self.session.sign(page))
    }
}

opaque_debug!(Next<'a>);

impl Session {
    /// One try, through the spider's own `fetch`. The time that it takes apart from its exchanges
    /// is limited.
    pub(super) async fn try_once(
        &self,
        request: &Parts,
        purpose: Purpose<'_>,
        tries: Tries,
        trail: &mut Trail,
    ) -> Result<Page, FetchError> {
        let attempt = Attempt::default();
        let exchange =
            Exchange { request, purpose, tries, identity: &self.identity, attempt: &attempt };
        let next = Next { session: self, exchange };
        let request = Request::from_parts(request.clone());
        let mut call = match &self.hook {
            Some(hook) => hook.fetch(request, next),
            None => Box::pin(next.fetch(request)),
        };
        let limit = self.network.settings.callback_timeout();
        let mut deadline = None;
        let answer = std::future::poll_fn(|context| {
            let answer = call.poll_unpin(context);
            if answer.is_ready() || Arc::strong_count(&attempt.under_way) > 1 {
                deadline = None;
                return answer;
            }
            let deadline = deadline.get_or_insert_with(|| Box::pin(tokio::time::sleep(limit)));
            ready!(deadline.poll_unpin(context));
            let detail = format!("`Spider::fetch` has not returned in {limit:?}");
            Poll::Ready(Err(FetchError::Failed(Cause::Stuck, detail).into()))
        });
        let refusal = |error: &Error| {
            let cause = Cause::of_stand_in(error).unwrap_or(Cause::Refused);
            FetchError::Failed(cause, error.to_string())
        };
        let answer = answer.await;
        trail.extend(std::mem::take(&mut lock(&attempt.trail)));
        // A spider that looks at every response would otherwise never get past its login form.
        let answer = answer.or_else(|error| {
            let is_out = error.downcast_ref::<LoggedOut>().is_some();
            lock(&attempt.for_guests).take().filter(|_| is_out).ok_or(error)
        });
        let page = answer.map_err(|e| e.downcast_ref().cloned().unwrap_or(refusal(&e)))?;
        if let Some(reason) = challenge(&page).filter(|_| self.minds_challenge(&page, purpose)) {
            return Err(FetchError::Failed(Cause::Blocked, reason));
        }
        let steps = std::mem::take(&mut *lock(&attempt.on_accept));
        for step in steps {
            step.await?;
        }
        // The spider may have made a new page of one from the cache.
        let fetched_at = *lock(&attempt.fetched_at);
        Ok(page.or_fetched_at(fetched_at))
    }

    /// A robots.txt that is refused is none, whatever the reason, and a page may do without what
    /// it loads from other sites.
    fn minds_challenge(&self, page: &Page, purpose: Purpose) -> bool {
        match purpose {
            Purpose::Robots => !matches!(page.status(), 401..=405),
            Purpose::Resource(..) => self.network.scope.contains(page.url()),
            _ => true,
        }
    }
}
