//! One request and its response, on the wire.

use std::path::Path;
use std::pin::pin;

use bytes::Bytes;
use http::{HeaderMap, StatusCode, header};
use reqwest::{RequestBuilder, Response};

use super::body::Body;
use super::clients::Route;
use super::{Wire, file};
use crate::crawl::net::error::{FetchError, FetchResult, cause_of};
use crate::crawl::net::transport::{Exchange, Purpose};
use crate::extract::Page;

impl Wire {
    /// After a timeout the connection is not used again. Over HTTP/2 it would stay in the pool,
    /// however dead it is.
    pub(super) async fn send_by(&self, exchange: Exchange<'_>, route: Route<'_>) -> FetchResult {
        let answer = self.receive(exchange, route).await;
        if matches!(answer, Err(FetchError::Timeout)) {
            self.clients.discard(route);
        }
        answer
    }

    async fn receive(&self, exchange: Exchange<'_>, route: Route<'_>) -> FetchResult {
        let Exchange { request, purpose, identity, .. } = exchange;
        let url = &request.url;
        let mut deadline = pin!(tokio::time::sleep(self.settings.fetching.timeout));
        let mut response = tokio::select! {
            biased;
            response = self.head(exchange, route) => response?,
            () = &mut deadline => return Err(FetchError::Timeout),
        };
        identity.store_cookies(request, exchange.access(), response.headers());
        let status = response.status();
        let is_file = matches!(purpose, Purpose::File(_));
        let wants_part = || !is_file && exchange.headers().contains_key(header::RANGE);
        let is_unasked_part = status == StatusCode::PARTIAL_CONTENT && !wants_part();
        let whole_len = is_unasked_part.then(|| whole_len(response.headers())).transpose()?;
        let is_own = matches!(purpose, Purpose::Robots | Purpose::Probe);
        let limit = self.settings.fetching.max_body_size.max(if is_own { 64 << 20 } else { 0 });
        let share = match purpose {
            Purpose::Page | Purpose::Sitemap => self.budget.share(),
            _ => self.side_budget.share(),
        };
        let body = Body { response: &mut response, deadline, limit, share, whole_len, received: 0 };
        let body = match purpose {
            Purpose::File(path) if status.is_success() => {
                Box::pin(self.save(body, path)).await.map(|()| Bytes::new())
            }
            _ => body.read().await,
        };
        let asks_for_rest = response.headers().contains_key(header::RETRY_AFTER);
        let head_says_all =
            status.is_redirection() || !status.is_success() && (is_own || asks_for_rest);
        let body = if head_says_all { body.unwrap_or_default() } else { body? };
        let headers = std::mem::take(response.headers_mut());
        Ok(Page::from_response(url.clone(), status.as_u16(), headers, body))
    }

    /// A server that requires HTTP/1.1 has not acted on the request, so it is sent again at once.
    async fn head(&self, exchange: Exchange<'_>, route: Route<'_>) -> FetchResult<Response> {
        let mut response = self.outgoing(exchange, route)?.send().await;
        let reason = response.as_ref().err().and_then(cause_of).and_then(h2::Error::reason);
        if reason == Some(h2::Reason::HTTP_1_1_REQUIRED) {
            self.clients.fall_back_to_http1(route);
            response = self.outgoing(exchange, route)?.send().await;
        }
        response.map_err(FetchError::of)
    }

    fn outgoing(&self, exchange: Exchange, route: Route) -> FetchResult<RequestBuilder> {
        let extras = exchange.request.extras();
        let mut headers = exchange.headers();
        // One that was set by hand would otherwise go to the site.
        if !route.is_read_by_proxy() {
            headers.remove(header::PROXY_AUTHORIZATION);
        }
        let client = self.clients.get(route)?;
        let mut outgoing =
            client.request(extras.method.clone(), route.target.clone()).headers(headers);
        if !extras.body.is_empty() {
            outgoing = outgoing.body(extras.body.clone());
        } else if matches!(extras.method.as_str(), "POST" | "PUT" | "PATCH") {
            outgoing = outgoing.header(header::CONTENT_LENGTH, 0);
        }
        Ok(outgoing)
    }

    /// A file may take any time while it keeps coming, but a crawl that is stopping gives it only
    /// one more timeout.
    async fn save(&self, body: Body<'_>, path: &Path) -> Result<(), FetchError> {
        let is_stopped = async {
            self.status.control.stopping().await;
            tokio::time::sleep(self.settings.fetching.timeout).await;
        };
        tokio::select! {
            saved = file::save(body, path, &self.settings) => saved,
            () = is_stopped => Err(FetchError::Stopping),
        }
    }
}

/// The length of a 206 that nobody asked for. It counts only if its range is the whole.
fn whole_len(headers: &HeaderMap) -> Result<u64, FetchError> {
    let range = headers.get(header::CONTENT_RANGE).and_then(|range| range.to_str().ok());
    let whole = range.and_then(|range| {
        let (part, len) =
            range.trim_start_matches(|c: char| !c.is_ascii_digit()).split_once('/')?;
        let len: u64 = len.parse().ok()?;
        (part == format!("0-{}", len.checked_sub(1)?)).then_some(len)
    });
    let detail = "the server sent only a part of it, with HTTP 206";
    whole.ok_or_else(|| FetchError::CutBody(detail.into()))
}
