//! Who a session is to a site: the headers and the cookies that its requests go out with.

use std::sync::Arc;

use http::header::{self, HeaderMap, HeaderValue};

use super::cookies::{Access, Jar};
use super::tether::Tether;
use crate::crawl::base::Scope;
use crate::crawl::formats::ACCEPTED;
use crate::crawl::settings::{OwnHeader, Settings};
use crate::extract::{ACCEPT_JSON, Fingerprint, Parts};

/// Which of a crawl's sessions one is.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum SessionId {
    /// One of `--sessions`, which can stand in for one another.
    Index(usize),
    Key(Arc<str>),
}

impl SessionId {
    /// The only session of most crawls.
    pub const FIRST: Self = Self::Index(0);

    pub fn key(&self) -> Option<&Arc<str>> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }

    pub fn index(&self) -> Option<usize> {
        if let Self::Index(index) = self { Some(*index) } else { None }
    }

    /// What a stored answer to `request` goes by, so that no other session is given it.
    pub(super) fn fingerprint(&self, request: &Parts) -> Fingerprint {
        let shared = request.fingerprint_without_session();
        match self {
            Self::Index(0) => shared,
            Self::Index(index) => shared.and("index").and(index.to_string()),
            Self::Key(key) => shared.in_session(Some(key)),
        }
    }
}

pub(crate) struct Identity {
    pub id: SessionId,
    pub jar: Jar,
    pub tether: Tether,
    settings: Arc<Settings>,
    scope: Arc<Scope>,
    default_headers: Arc<HeaderMap>,
}

impl Identity {
    /// `turn` picks its proxy.
    pub(super) fn new(
        id: SessionId,
        turn: usize,
        settings: Arc<Settings>,
        scope: Arc<Scope>,
        default_headers: Arc<HeaderMap>,
    ) -> Self {
        let is_tied = id.key().is_some() || settings.fetching.sessions > 1;
        let tether = Tether::new(turn % settings.fetching.proxies.len().max(1), is_tied);
        Self { id, jar: Jar::default(), tether, settings, scope, default_headers }
    }

    /// One without cookies.
    pub(super) fn stranger(&self) -> Self {
        let Self { id, settings, scope, default_headers, .. } = self;
        Self::new(
            id.clone(),
            0,
            Arc::clone(settings),
            Arc::clone(scope),
            Arc::clone(default_headers),
        )
    }

    pub(super) fn headers_for(&self, request: &Parts, access: Access, is_file: bool) -> HeaderMap {
        let mut headers = HeaderMap::clone(&self.default_headers);
        if is_file {
            headers.insert(header::ACCEPT, HeaderValue::from_static("*/*"));
            headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        } else if request.extras().sends_json() {
            headers.insert(header::ACCEPT, ACCEPT_JSON);
        }
        if let Some(referer) = request.referer().and_then(|url| url.try_into().ok()) {
            headers.insert(header::REFERER, referer);
        }
        headers.extend(self.configured_headers(request, access));
        headers.extend(request.extras().headers.clone());
        // An empty one is how a user asks for none.
        if headers.get(header::REFERER).is_some_and(HeaderValue::is_empty) {
            headers.remove(header::REFERER);
        }
        let by_hand = headers.remove(header::COOKIE);
        if let Some(cookies) = self.jar.header_for(&request.url, access, by_hand) {
            headers.insert(header::COOKIE, cookies);
        }
        headers
    }

    /// The headers and the password that the settings have for a request.
    pub(super) fn configured_headers(&self, request: &Parts, access: Access) -> HeaderMap {
        let mut headers = HeaderMap::new();
        let mut overridden = 0;
        for own in self.own_headers(request, access) {
            headers.insert(&own.name, own.value.clone());
            if own.name == header::AUTHORIZATION {
                overridden = own.overridden_credentials;
            }
        }
        let mut credentials = self.settings.credentials.iter().skip(overridden);
        let credential = credentials.rfind(|one| one.applies_to(&request.url, &self.scope));
        if let Some(credential) = credential.filter(|_| sends_secrets(access)) {
            headers.insert(header::AUTHORIZATION, credential.header.clone());
        }
        headers
    }

    /// Gives the jar the cookies that the response to `request` sets.
    pub(super) fn store_cookies(&self, request: &Parts, access: Access, response: &HeaderMap) {
        if !response.contains_key(header::SET_COOKIE) {
            return;
        }
        let by_hand = request.extras().headers.get(header::COOKIE).or_else(|| {
            let own = self.own_headers(request, access).filter(|own| own.name == header::COOKIE);
            own.last().map(|own| &own.value)
        });
        self.jar.store_from(&request.url, response, access, by_hand);
    }

    /// The settings' headers that go with a request. Of two with one name, the later counts.
    fn own_headers(&self, request: &Parts, access: Access) -> impl Iterator<Item = &OwnHeader> {
        self.settings.fetching.headers.iter().filter(move |own| {
            (!own.is_secret || sends_secrets(access)) && own.applies_to(&request.url, &self.scope)
        })
    }
}

/// Secrets go where a `SameSite=Lax` cookie would, so no page can spend those of another site.
fn sends_secrets(access: Access) -> bool {
    !matches!(access, Access::CrossSite | Access::Anonymous)
}

pub(super) fn default_headers(user_agent: &str) -> HeaderMap {
    let accept = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";
    let names = [header::USER_AGENT, header::ACCEPT, header::ACCEPT_ENCODING];
    let headers = names.into_iter().zip([user_agent, accept, ACCEPTED]);
    headers.filter_map(|(name, text)| Some((name, text.as_bytes().try_into().ok()?))).collect()
}
