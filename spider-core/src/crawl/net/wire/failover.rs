//! Which proxy a request takes, and what it does when that fails.

use url::Url;

use super::Wire;
use super::clients::Route;
use super::proxy::Pool;
use crate::crawl::base::Cause;
use crate::crawl::net::error::{FetchError, FetchResult};
use crate::crawl::net::tether::Way;
use crate::crawl::net::transport::{Exchange, Purpose};
use crate::extract::Parts;

const WRONG_PASSWORD: &str = "it wants another user or password";

impl Wire {
    /// A proxy's failure is not the page's, so it costs no retry while another proxy is awake.
    pub(super) async fn send_by_any_proxy(
        &self,
        exchange: Exchange<'_>,
        target: &Url,
    ) -> FetchResult {
        let is_fresh = exchange.tries.retries > 0;
        let direct = Route { url: &exchange.request.url, target, proxy: None, is_fresh };
        let tether = &exchange.identity.tether;
        let own;
        let pool = match (tether.way(), self.proxies.pool_for(target)) {
            (Way::Own(url), _) => {
                own = Pool::new(&[url]);
                &own
            }
            (_, Some(pool)) => pool,
            (_, None) => return self.send_by(exchange, direct).await,
        };
        let mut untried = pool.urls.len();
        loop {
            let (index, is_tied) = match tether.way() {
                Way::At(index) if !self.settings.fetching.rotate_proxies => (index, true),
                _ => (pool.pick(), false),
            };
            let needs_login =
                !matches!(exchange.purpose, Purpose::Login(_) | Purpose::Robots | Purpose::Probe);
            if needs_login && tether.is_adrift() {
                let detail = "its session has had to leave the proxy of its login";
                return Err(FetchError::Failed(Cause::LoggedOut, detail.into()));
            }
            let route = Route { proxy: Some(&pool.urls[index]), ..direct };
            let answer = self.send_by(exchange, route).await;
            let Some((error, was_refused)) = proxy_error(&answer) else {
                pool.note_success(index);
                tether.note_use();
                return answer;
            };
            untried -= 1;
            if !pool.note_error(index, was_refused).await {
                return answer;
            }
            let is_lost = untried == 0
                || !pool.any_awake()
                || is_tied && !Box::pin(self.change_proxy(exchange, direct, pool, index)).await;
            if is_lost {
                return Err(FetchError::Failed(Cause::Proxy, error));
            }
        }
    }

    /// Moves a session on from a proxy that has failed, and says whether it could. That costs a
    /// login, and the site may be what is down. So another proxy must first be seen to reach it.
    async fn change_proxy(
        &self,
        exchange: Exchange<'_>,
        direct: Route<'_>,
        pool: &Pool,
        from: usize,
    ) -> bool {
        let tether = &exchange.identity.tether;
        let (Ok(url), Ok(target)) =
            (direct.url.join("/robots.txt"), direct.target.join("/robots.txt"))
        else {
            return false;
        };
        let request = &Parts::get(url);
        let identity = &exchange.identity.stranger();
        let trial = Exchange { request, identity, purpose: Purpose::Probe, ..exchange };
        for to in pool.awake_after(from) {
            if tether.index() != from {
                break;
            }
            let proxy = Some(&pool.urls[to]);
            let route = Route { url: &request.url, target: &target, proxy, is_fresh: true };
            if !tether.has_login() || proxy_error(&self.send_by(trial, route).await).is_none() {
                tether.move_on(from, to);
            }
        }
        tether.index() != from
    }
}

/// What may be the proxy's fault, and whether it has refused the password.
fn proxy_error(answer: &FetchResult) -> Option<(String, bool)> {
    match answer {
        Ok(page) if page.status() == 407 => Some((WRONG_PASSWORD.into(), true)),
        Err(FetchError::Failed(Cause::Network, text)) => {
            Some((text.clone(), text.contains("auth") || text.contains("credentials")))
        }
        Err(error @ FetchError::Timeout) => Some((error.to_string(), false)),
        _ => None,
    }
}
