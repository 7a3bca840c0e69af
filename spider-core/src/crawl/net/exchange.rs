//! One request and its response: from the mock, the cache or, in its host's turn, the wire.

use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use tokio::time::Instant;
use url::Url;

use super::address;
use super::cache::{Context, Draft, Source};
use super::fault::Fault;
use super::fetcher::{Fetcher, Purpose};
use super::retry::{self, Tries};
use crate::crawl::base::lock;
use crate::crawl::settings::Mirror;
use crate::extract::{Error, Page, Parts, Request, Result};

/// The rest of the way to the server, as [`Spider::fetch`](crate::Spider::fetch) is given it.
#[derive(Clone, Copy)]
pub struct Next<'a> {
    pub(super) fetcher: &'a Fetcher,
    pub(super) purpose: Purpose<'a>,
    pub(super) tries: Tries,
    pub(super) attempt: &'a Attempt,
}

/// What one call of the spider's `fetch` has done so far.
#[derive(Default)]
pub(super) struct Attempt {
    /// Each exchange that is under way holds a clone.
    exchanges: Arc<()>,
    /// What goes into the cache, unless the spider refuses it.
    drafts: Mutex<Vec<Draft>>,
}

impl Next<'_> {
    /// Waits for the host's turn, sends `request`, and gives the response whatever its status.
    ///
    /// # Errors
    /// If there is no whole response. Pass the error on, and the crawl retries it if that may help.
    pub async fn fetch(&self, request: Request) -> Result<Page> {
        let _under_way = Arc::clone(&self.attempt.exchanges);
        self.fetcher.exchange(&request.parts, self).await.map_err(Error::new)
    }
}

impl std::fmt::Debug for Next<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}

impl Fetcher {
    /// One try, through the spider's own `fetch`. The time that it takes apart from its exchanges
    /// is limited.
    pub(super) async fn try_once(
        &self,
        request: &Parts,
        purpose: Purpose<'_>,
        tries: Tries,
    ) -> Result<Page, Fault> {
        let attempt = Attempt::default();
        let next = Next { fetcher: self, purpose, tries, attempt: &attempt };
        let mut call = self.spider.fetch(Request::from_parts(request.clone()), next);
        let limit = self.settings.callback_timeout();
        let mut deadline = None;
        let answer = std::future::poll_fn(|context| {
            let answer = call.poll_unpin(context);
            if answer.is_ready() || Arc::strong_count(&attempt.exchanges) > 1 {
                deadline = None;
                return answer;
            }
            let deadline = deadline.get_or_insert_with(|| Box::pin(tokio::time::sleep(limit)));
            deadline.poll_unpin(context).map(|()| Err(Fault::Stuck(limit).into()))
        });
        let page = answer.await.map_err(|error| {
            error.downcast_ref().cloned().unwrap_or(Fault::Spider(error.to_string()))
        })?;
        let drafts = std::mem::take(&mut *lock(&attempt.drafts));
        for draft in drafts {
            draft.store().await?;
        }
        Ok(page)
    }

    async fn exchange(&self, request: &Parts, next: &Next<'_>) -> Result<Page, Fault> {
        let Next { purpose, tries, .. } = *next;
        let is_retry = tries.retries > 0;
        if let Some(fault) = &request.extras().fault {
            return Err(Fault::BadRequest(fault.clone()));
        }
        if let Some(site) = &self.mock {
            return Ok(site.answer(request));
        }
        let Some(cache) = &self.cache else {
            return self.send_politely(request, purpose, tries).await;
        };
        let send = |request| async move { self.send_politely(&request, purpose, tries).await };
        let context = Context {
            configured: self.configured_headers(request, purpose),
            sent: self.headers_for(request, purpose),
        };
        let answer = cache.answer(request.clone(), context, purpose, is_retry, send);
        let (page, source) = Box::pin(answer).await?;
        match source {
            Source::Stored(age) => lock(&self.summary).note_cache_hit(age),
            Source::Site(draft) => lock(&next.attempt.drafts).extend(draft),
        }
        Ok(page)
    }

    pub(super) async fn send_politely(
        &self,
        request: &Parts,
        purpose: Purpose<'_>,
        tries: Tries,
    ) -> Result<Page, Fault> {
        let (url, target) = (&request.url, self.target_of(&request.url)?);
        let host = self.host(url);
        let mut pass =
            self.unless_stopping(host.gate.enter(&self.connections, tries.may_leave)).await??;

        #[cfg(feature = "browser")]
        let _on_the_wire =
            if let Purpose::Resource(count, _) = purpose { Some(Arc::clone(count)) } else { None };
        let started = Instant::now();
        let answer = self.send_by_any_proxy(request, &target, purpose, tries.retries > 0).await;
        let status = answer.as_ref().ok().map(Page::status);
        let size = answer.as_ref().map_or(0, |page| page.body().len());
        lock(&self.summary).note_response(status, size, started.elapsed());
        self.note_health(&host, request, purpose, &answer);

        // The pass is still held, so no other request slips in before a pause.
        let is_fault = status.is_none_or(retry::is_passing);
        let asked = answer
            .as_ref()
            .ok()
            .filter(|_| is_fault)
            .and_then(|page| retry::retry_after(page.headers()));
        if asked.is_some() || status == Some(429) {
            let pause = host.gate.pause(asked, &mut pass);
            tracing::info!(
                "{} is overloaded; pausing it for {pause:?}",
                url.host_str().unwrap_or_default()
            );
        } else if !is_fault {
            host.gate.note_success();
        }
        if self.settings.fetching.adaptive_delay {
            host.gate.adapt(started.elapsed(), is_fault);
        }
        pass.give_back().await?;
        answer
    }

    /// Where `url` is fetched from, if it may be.
    pub(super) fn target_of(&self, url: &Url) -> Result<Url, Fault> {
        match Mirror::of(&self.settings.fetching.mirrors, url) {
            Some(mirror) => Ok(mirror.to_stand_in(url)),
            None if !self.settings.fetching.mirrors.is_empty() => Err(Fault::NoMirror),
            None => match address::check_literal(url, &self.scope) {
                Ok(()) => Ok(url.clone()),
                Err(private) => Err(Fault::Private(private.to_string())),
            },
        }
    }
}
