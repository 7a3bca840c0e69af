//! One request and its response, on the wire.

use std::pin::pin;

use bytes::Bytes;
use http::header;
use url::Url;

use super::body::Body;
use super::fault::Fault;
use super::{Fetcher, Purpose};
use crate::Page;
use crate::request::Parts;

impl Fetcher {
    /// A proxy's failure is not the page's, so it costs no retry while another proxy is awake.
    pub(super) async fn send_by_any_proxy(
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
}
