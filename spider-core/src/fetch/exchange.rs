//! One request and its response, on the wire.

use std::pin::pin;

use bytes::Bytes;
use http::header::{self, HeaderMap, HeaderValue};
use tokio::time::Instant;
use url::Url;

use super::body::Body;
use super::fault::Fault;
use super::{Fetcher, Mirror, Purpose, address, decompress, retry};
use crate::request::Parts;
use crate::sync::lock;
use crate::{Error, Page, Request, Result};

/// The rest of the way to the server, as [`Spider::fetch`](crate::Spider::fetch) is given it.
#[derive(Clone, Copy)]
pub struct Next<'a> {
    pub(super) fetcher: &'a Fetcher,
    pub(super) purpose: Purpose<'a>,
    pub(super) is_retry: bool,
}

impl Next<'_> {
    /// Waits for the host's turn, sends `request`, and gives the response whatever its status.
    ///
    /// # Errors
    /// If there is no whole response. Pass the error on, and the crawl retries it if that may help.
    pub async fn fetch(&self, request: Request) -> Result<Page> {
        self.fetcher.exchange(&request.parts, self.purpose, self.is_retry).await.map_err(Error::new)
    }
}

impl std::fmt::Debug for Next<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}

impl Fetcher {
    async fn exchange(
        &self,
        request: &Parts,
        purpose: Purpose<'_>,
        is_retry: bool,
    ) -> Result<Page, Fault> {
        if let Some(fault) = &request.extras().fault {
            return Err(Fault::BadRequest(fault.clone()));
        }
        if let Some(site) = &self.mock {
            return Ok(site.answer(request));
        }
        let Some(cache) = &self.cache else {
            return self.send_politely(request, purpose, is_retry).await;
        };
        let send = |request| async move { self.send_politely(&request, purpose, is_retry).await };
        Box::pin(cache.answer(request.clone(), purpose, is_retry, send)).await
    }

    async fn send_politely(
        &self,
        request: &Parts,
        purpose: Purpose<'_>,
        is_retry: bool,
    ) -> Result<Page, Fault> {
        let (url, target) = (&request.url, self.target_of(&request.url)?);
        let host = self.host(url);
        let mut pass = self.unless_stopping(host.gate.enter(&self.connections)).await??;

        #[cfg(feature = "browser")]
        let _on_the_wire = if let Purpose::Resource(count) = purpose {
            Some(std::sync::Arc::clone(count))
        } else {
            None
        };
        let started = Instant::now();
        let answer = self.send_by_any_proxy(request, &target, purpose, is_retry).await;
        let status = answer.as_ref().ok().map(Page::status);
        let size = answer.as_ref().map_or(0, |page| page.body().len());
        lock(&self.summary).note_response(status, size, started.elapsed());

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
        if self.settings.adaptive_delay {
            host.gate.adapt(started.elapsed(), is_fault);
        }
        pass.give_back().await?;
        answer
    }

    /// Where `url` is fetched from, if it may be.
    pub(super) fn target_of(&self, url: &Url) -> Result<Url, Fault> {
        match Mirror::of(&self.settings.mirrors, url) {
            Some(mirror) => Ok(mirror.to_stand_in(url)),
            None if !self.settings.mirrors.is_empty() => Err(Fault::NoMirror),
            None => match address::check_literal(url, &self.scope) {
                Ok(()) => Ok(url.clone()),
                Err(private) => Err(Fault::Private(private.to_string())),
            },
        }
    }

    /// A proxy's failure is not the page's, so it costs no retry while another proxy is awake.
    async fn send_by_any_proxy(
        &self,
        request: &Parts,
        target: &Url,
        purpose: Purpose<'_>,
        is_retry: bool,
    ) -> Result<Page, Fault> {
        let mut untried = self.proxies.urls.len();
        loop {
            let picked = self.proxies.pick();
            let proxy = picked.map(|index| &self.proxies.urls[index]);
            let client = self.clients.get(&request.url, target, proxy, is_retry)?;
            let answer = self.send(&client, request, target, purpose).await;
            let Some(index) = picked else { return answer };
            let (fault, was_refused) = match &answer {
                Ok(page) if page.status() == 407 => {
                    ("it wants another user or password".into(), true)
                }
                Err(Fault::Network(text)) => {
                    (text.clone(), text.contains("auth") || text.contains("credentials"))
                }
                Err(fault @ Fault::Timeout) => (fault.to_string(), false),
                _ => {
                    self.proxies.note_success(index);
                    return answer;
                }
            };
            untried -= 1;
            match self.proxies.note_fault(index, was_refused).await {
                false => return answer,
                true if untried == 0 || !self.proxies.any_awake() => {
                    return Err(Fault::Proxy(fault));
                }
                true => {}
            }
        }
    }

    async fn send(
        &self,
        client: &reqwest::Client,
        request: &Parts,
        target: &Url,
        purpose: Purpose<'_>,
    ) -> Result<Page, Fault> {
        let (url, extras) = (&request.url, request.extras());
        let mut outgoing = client
            .request(extras.method.clone(), target.clone())
            .headers(self.headers_for(request, purpose));
        if !extras.body.is_empty() {
            outgoing = outgoing.body(extras.body.clone());
        } else if matches!(extras.method.as_str(), "POST" | "PUT" | "PATCH") {
            outgoing = outgoing.header(header::CONTENT_LENGTH, 0);
        }

        let mut deadline = pin!(tokio::time::sleep(self.settings.timeout));
        let mut response = tokio::select! {
            biased;
            response = outgoing.send() => response.map_err(Fault::of)?,
            () = &mut deadline => return Err(Fault::Timeout),
        };
        self.jar.store_from(url, response.headers(), purpose == Purpose::Login);
        let status = response.status();
        let body = Body {
            response: &mut response,
            deadline,
            limit: match purpose {
                Purpose::Robots => self.settings.max_body_size.max(64 << 20),
                _ => self.settings.max_body_size,
            },
            share: match purpose {
                Purpose::Page | Purpose::Sitemap => self.budget.share(),
                _ => self.side_budget.share(),
            },
        };
        let body = match purpose {
            Purpose::File(path) if status.is_success() => {
                Body { limit: self.settings.max_file_size, ..body }
                    .save(path)
                    .await
                    .map(|()| Bytes::new())
            }
            _ => body.read().await,
        };
        let head_says_all = status.is_redirection()
            || !status.is_success()
                && (purpose == Purpose::Robots
                    || response.headers().contains_key(header::RETRY_AFTER));
        let body = if head_says_all { body.unwrap_or_default() } else { body? };
        Ok(Page::from_response(
            url.clone(),
            status.as_u16(),
            std::mem::take(response.headers_mut()),
            body,
        ))
    }

    pub(super) fn headers_for(&self, request: &Parts, purpose: Purpose) -> HeaderMap {
        let (url, mut headers) = (&request.url, self.default_headers.clone());
        if let Purpose::File(_) = purpose {
            headers.insert(header::ACCEPT, HeaderValue::from_static("*/*"));
            headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        }
        if !self.settings.headers.is_empty() && self.scope.contains(url) {
            let may_have_secrets = self.scope.may_have_secrets(url);
            let own = self.settings.headers.iter().filter(|&(name, _)| {
                may_have_secrets
                    || name == header::USER_AGENT
                    || name.as_str().starts_with("accept")
            });
            own.for_each(|(name, value)| _ = headers.insert(name, value.clone()));
        }
        if let Some(credential) = self
            .settings
            .credentials
            .iter()
            .rfind(|credential| credential.applies_to(url, &self.scope))
        {
            headers.insert(header::AUTHORIZATION, credential.header.clone());
        }
        headers.extend(request.extras().headers.clone());
        if let Some(stored) = self.jar.header_for(url, purpose == Purpose::Login) {
            let both = headers
                .get(header::COOKIE)
                .map(|own| [own.as_bytes(), b"; ", stored.as_bytes()].concat());
            headers.insert(
                header::COOKIE,
                both.and_then(|both| HeaderValue::from_bytes(&both).ok()).unwrap_or(stored),
            );
        }
        headers
    }
}

pub(super) fn default_headers(user_agent: &str) -> HeaderMap {
    let accept = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";
    let headers = [
        (header::USER_AGENT, user_agent),
        (header::ACCEPT, accept),
        (header::ACCEPT_ENCODING, decompress::ACCEPTED),
    ];
    headers
        .into_iter()
        .filter_map(|(name, value)| Some((name, HeaderValue::from_str(value).ok()?)))
        .collect()
}
