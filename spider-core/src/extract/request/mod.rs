//! A request made by hand.

pub(crate) mod fingerprint;
pub(crate) mod referrer;
pub(crate) mod render;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use http::Method;
use http::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde::Serialize;
#[cfg(feature = "browser")]
use typed_spider_select::Selector;
use url::Url;

use self::fingerprint::Fingerprint;
use self::referrer::Referrer;
use self::render::Render;
#[cfg(feature = "browser")]
use self::render::Step;
use super::error::{quoted, redacted, without_password};

pub(crate) const MAX_URL_LEN: usize = 16 << 10;
const MAX_SESSION_KEY_LEN: usize = 1 << 10;
/// Anything else is still welcome, since a server that has no JSON would otherwise answer 406.
pub(crate) const ACCEPT_JSON: HeaderValue = HeaderValue::from_static("application/json, */*;q=0.1");

/// A page to fetch. Return it from a callback, and the rules route it like a link.
///
/// Nothing here fails on the spot. A request with a bad URL, header or body is reported, with the
/// reason, when the crawl receives it.
///
/// ```
/// use typed_spider::prelude::*;
///
/// let search = Request::post("https://shop.example/search")
///     .query([("lang", "en")])
///     .header("x-requested-with", "fetch")
///     .form([("q", "green tea")]);
/// assert_eq!(search.url().as_str(), "https://shop.example/search?lang=en");
/// assert_eq!(search.body_bytes(), b"q=green+tea");
/// ```
#[must_use = "a request is only sent if a callback returns it"]
pub struct Request<T = ()> {
    pub(crate) parts: Parts,
    carried: PhantomData<fn() -> T>,
}

#[derive(Clone)]
pub struct Parts {
    pub url: Url,
    /// `None` for a plain GET, which keeps a queue of links small.
    pub extras: Option<Box<Extras>>,
    /// The page that led to it.
    pub(crate) referrer: Option<Referrer>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Extras {
    pub method: Method,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub priority: i32,
    pub allow_duplicate: bool,
    pub offsite: bool,
    pub render: Option<Render>,
    /// The key of its session.
    pub session: Option<Arc<str>>,
    /// As JSON.
    pub carried: Option<String>,
    /// The label of the `named` rule that is to take it. Routing takes this out.
    pub callback: Option<&'static str>,
    /// Whether its URL is still as a page wrote it. Routing takes this out.
    pub is_link: bool,
    /// Why the request cannot be sent.
    pub error: Option<String>,
}

impl Extras {
    /// A request that sends JSON wants JSON back, unless a header says otherwise.
    pub(crate) fn sends_json(&self) -> bool {
        let content_type = self.headers.get(CONTENT_TYPE);
        content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/json"))
    }
}

/// A callback that a request can be sent [`to`](Request::to). Make one with `callback!`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Callback(&'static str);

impl Callback {
    #[doc(hidden)]
    pub const fn of_rule(label: &'static str) -> Self {
        Self(label)
    }
}

impl Parts {
    pub fn get(url: Url) -> Self {
        Self { url, extras: None, referrer: None }
    }

    pub fn extras(&self) -> &Extras {
        static PLAIN: std::sync::LazyLock<Extras> = std::sync::LazyLock::new(Extras::default);
        self.extras.as_deref().unwrap_or(&PLAIN)
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    /// The Referer that it is sent with, unless one is set by hand.
    pub fn referer(&self) -> Option<&str> {
        self.referrer.as_ref()?.told_to(&self.url)
    }

    pub fn session(&self) -> Option<&str> {
        self.extras.as_ref()?.session.as_deref()
    }

    /// Puts it in the session with this key, unless it has one.
    pub fn inherit_session(&mut self, key: Option<&Arc<str>>) {
        if let Some(key) = key {
            self.extras_mut().session.get_or_insert_with(|| Arc::clone(key));
        }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint_without_session().in_session(self.session())
    }

    pub fn fingerprint_without_session(&self) -> Fingerprint {
        let of_url = Fingerprint::of_url(&self.url);
        match self.extras() {
            Extras { method: Method::GET, body, .. } if body.is_empty() => of_url,
            Extras { method, body, .. } => of_url.and(method.as_str()).and(body),
        }
    }
}

pub(crate) fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Whether a URL has a user or a password.
pub(crate) fn has_login(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

/// Takes the user and the password out of a URL.
pub(crate) fn remove_login(url: &mut Url) {
    if has_login(url) {
        // These fail only for a URL that cannot have a login.
        let _ = url.set_password(None).and_then(|()| url.set_username(""));
    }
}

/// An absolute http or https URL, or what is wrong with the text and how to mend it.
pub(crate) fn parse_web_url(text: &str) -> Result<Url, String> {
    let shown = || quoted(&redacted(text));
    match Url::parse(text) {
        Ok(url) if is_web(&url) => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            Err(format!("{} is not a web address: start it with https:// or http://", shown()))
        }
        Err(error) => Err(format!("{} is not a URL: {error}", shown())),
    }
}

impl Request {
    /// A GET of an absolute URL, given as a [`Url`] or as text.
    pub fn get(url: impl AsRef<str>) -> Self {
        match parse_web_url(url.as_ref()) {
            Ok(url) => Self::from(url),
            Err(error) => Self::from(Url::parse("about:invalid").expect("a URL")).invalid(error),
        }
    }

    /// A POST. Give it a body with [`form`](Self::form), [`json`](Self::json) or [`body`](Self::body).
    pub fn post(url: impl AsRef<str>) -> Self {
        Self::new("POST", url)
    }

    /// A request with any method.
    pub fn new(method: &str, url: impl AsRef<str>) -> Self {
        match Method::from_bytes(method.to_ascii_uppercase().as_bytes()) {
            Ok(method) => Self::get(url).with(|extras| extras.method = method),
            Err(_) => Self::get(url).invalid(format!("{} is not an HTTP method", quoted(method))),
        }
    }

    /// Sends the response to a callback, whatever its URL. Name that with `callback!`.
    ///
    /// The name is kept with the request, so it survives redirects and restarts. To send a value
    /// along, use [`carry`](Self::carry) instead.
    pub fn to(self, callback: Callback) -> Self {
        self.with(|extras| extras.callback = Some(callback.0))
    }

    /// Sends the response, and `value` with it, to the `carrying(T)` rule.
    ///
    /// The value is kept with the request, so it survives redirects and restarts.
    pub fn carry<T: Serialize>(self, value: T) -> Request<T> {
        let request = match serde_json::to_string(&value) {
            Ok(json) => self.with(|extras| extras.carried = Some(json)),
            Err(error) => self.invalid(format!("the carried value cannot be stored: {error}")),
        };
        Request::from_parts(request.parts)
    }
}

impl<T> Request<T> {
    /// Appends pairs to the URL's query, escaping them. To change one that it has, use
    /// [`set_param`](Self::set_param).
    pub fn query(
        mut self,
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl ToString)>,
    ) -> Self {
        for (name, value) in pairs {
            self.parts.url.query_pairs_mut().append_pair(name.as_ref(), &value.to_string());
        }
        self.parts.extras.iter_mut().for_each(|extras| extras.is_link = false);
        self
    }

    /// Gives the URL's query this pair, in place of any with that name. The rest stays as written.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// let next = Request::get("https://shop.example/api?page=1&q=green%20tea").set_param("page", 2);
    /// assert_eq!(next.url().query(), Some("q=green%20tea&page=2"));
    /// ```
    pub fn set_param(mut self, name: &str, value: impl ToString) -> Self {
        let is_other = |pair: &&str| {
            url::form_urlencoded::parse(pair.as_bytes()).next().is_some_and(|(own, _)| own != name)
        };
        let pairs = self.parts.url.query().unwrap_or_default().split('&');
        let others = pairs.filter(is_other).collect::<Vec<_>>().join("&");
        self.parts.url.set_query(Some(&others));
        self.query([(name, value)])
    }

    /// Sets a header. Any but Accept and Content-Type is dropped if a redirect leaves this scheme,
    /// host and port.
    pub fn header(self, name: &str, value: impl AsRef<[u8]>) -> Self {
        match parse_header(name, value.as_ref()) {
            Ok((name, value)) => self.with(|extras| _ = extras.headers.insert(name, value)),
            Err(error) => self.invalid(error),
        }
    }

    /// Sets the body to URL-encoded pairs, as a form sends them.
    pub fn form(self, pairs: impl IntoIterator<Item = (impl AsRef<str>, impl ToString)>) -> Self {
        let pairs = pairs.into_iter().map(|(name, value)| (name, value.to_string()));
        let body =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
        self.body("application/x-www-form-urlencoded", body)
    }

    /// Asks for JSON rather than HTML, as an API that serves both needs.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// let stock = Request::get("https://shop.example/tea/42/stock").accept_json();
    /// assert!(stock.headers()["accept"].as_bytes().starts_with(b"application/json"));
    /// ```
    pub fn accept_json(self) -> Self {
        self.with(|extras| _ = extras.headers.insert(ACCEPT, ACCEPT_JSON))
    }

    /// Sets the body to `value` as JSON. It asks for JSON too, unless it is given an Accept header.
    pub fn json(self, value: impl Serialize) -> Self {
        match serde_json::to_vec(&value) {
            Ok(body) => self.body("application/json", body),
            Err(error) => self.invalid(format!("the body cannot be written as JSON: {error}")),
        }
    }

    /// Sets the body and its Content-Type.
    pub fn body(self, content_type: &str, body: impl Into<Bytes>) -> Self {
        self.header(CONTENT_TYPE.as_str(), content_type).with(|extras| extras.body = body.into())
    }

    /// Among the requests waiting for a host, the highest priority goes first. The default is 0.
    pub fn priority(self, priority: i32) -> Self {
        self.with(|extras| extras.priority = priority)
    }

    /// Sends this request even if the same one has been seen.
    pub fn allow_duplicate(self) -> Self {
        self.with(|extras| extras.allow_duplicate = true)
    }

    /// Sends this request in the session with this key, such as an account's name. The session has
    /// its own cookies, proxy and login, and the page's links and requests stay in it.
    ///
    /// Each session fetches a URL once, since each may be shown another page.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// let [ann, bob] = ["ann", "bob"].map(|name| Request::get("https://shop.example/").session(name));
    /// assert_ne!(ann.fingerprint(), bob.fingerprint());
    /// ```
    pub fn session(self, key: impl ToString) -> Self {
        let key = key.to_string();
        if key.len() > MAX_SESSION_KEY_LEN || key.contains(char::is_control) {
            let error = "the key of a session must be at most 1 KiB, without control characters";
            return self.invalid(error.into());
        }
        self.with(|extras| extras.session = Some(key.into()))
    }

    /// Lets this request, and its redirects, leave the spider's domains.
    pub fn offsite(self) -> Self {
        self.with(|extras| extras.offsite = true)
    }

    /// Loads the response in Chromium, and gives its callback the page once its scripts have
    /// stopped making requests.
    #[cfg(feature = "browser")]
    pub fn render(self) -> Self {
        self.rendered(|render| render.until = None)
    }

    /// As [`render`](Self::render), but waits until `selector` has a match.
    #[cfg(feature = "browser")]
    pub fn render_until(self, selector: &Selector) -> Self {
        self.checked("render_until", selector).rendered(|it| it.until = Some(selector.into()))
    }

    /// Renders the page, and scrolls it and each list in it until they stop growing.
    ///
    /// This is a step. Steps run in the order in which they are added, once the page is ready.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// let reviews = Request::get("https://shop.example/tea/42")
    ///     .render_until(css!("h1"))
    ///     .click(css!("#reviews-tab"))
    ///     .scroll();
    /// ```
    #[cfg(feature = "browser")]
    pub fn scroll(self) -> Self {
        self.step(Step::Scroll)
    }

    /// A step that waits for a match that is shown and enabled, and clicks it.
    #[cfg(feature = "browser")]
    pub fn click(self, selector: &Selector) -> Self {
        self.checked("click", selector).step(Step::Click(selector.into()))
    }

    /// A step that waits for a match, and clicks each match until the page stops growing.
    #[cfg(feature = "browser")]
    pub fn click_all(self, selector: &Selector) -> Self {
        self.checked("click_all", selector).step(Step::ClickAll(selector.into()))
    }

    /// A step that waits for a field that is shown and enabled, and puts the text in it. No message
    /// shows the text, but a job stores it with a request that is queued.
    #[cfg(feature = "browser")]
    pub fn fill(self, selector: &Selector, text: impl Into<String>) -> Self {
        self.checked("fill", selector).step(Step::Fill(selector.into(), text.into()))
    }

    /// A step that runs JavaScript in the page, as the body of an async function. If that throws,
    /// the page fails.
    #[cfg(feature = "browser")]
    pub fn script(self, code: impl Into<String>) -> Self {
        self.step(Step::Script(code.into().into()))
    }

    #[cfg(feature = "browser")]
    fn step(self, step: Step) -> Self {
        self.rendered(|render| render.steps.push(step))
    }

    #[cfg(feature = "browser")]
    fn rendered(self, change: impl FnOnce(&mut Render)) -> Self {
        self.with(|extras| change(extras.render.get_or_insert_default()))
    }

    /// A job stores only a selector's text.
    #[cfg(feature = "browser")]
    fn checked(self, method: &str, selector: &Selector) -> Self {
        match selector.has_variables() {
            true => self.invalid(format!("the selector of `{method}` cannot have `$variables`")),
            false => self,
        }
    }

    /// The URL, or `about:invalid` if it was given a bad one.
    pub fn url(&self) -> &Url {
        &self.parts.url
    }

    /// The method, such as `GET`.
    pub fn method(&self) -> &str {
        self.parts.extras().method.as_str()
    }

    /// The headers that were set by hand.
    pub fn headers(&self) -> &HeaderMap {
        &self.parts.extras().headers
    }

    /// The Referer that the page which led to this request gives it. One that is set by hand, here
    /// or in the settings, is sent in its place.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// let page = Page::new(Url::parse("https://shop.example/teas?page=2")?, None, "");
    /// let near = page.follow("/tea/1").unwrap();
    /// assert_eq!(near.referer(), Some("https://shop.example/teas?page=2"));
    /// let far = page.follow("https://blog.example/").unwrap();
    /// assert_eq!(far.referer(), Some("https://shop.example/"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn referer(&self) -> Option<&str> {
        self.parts.referer()
    }

    /// The body, which may be empty.
    pub fn body_bytes(&self) -> &[u8] {
        &self.parts.extras().body
    }

    /// The key by which duplicates are found: the method, the body, the session's key, and the URL
    /// without its fragment, needless escapes or order of query names. The URL is still fetched as
    /// written. A hash route, such as `#/tea/7`, counts, but a crawl drops it from a page that it
    /// does not render.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// let key = |url| Request::get(url).fingerprint();
    /// assert_eq!(key("https://a.example/%7Ea?y=2&x=1#top"), key("https://a.example/~a?x=1&y=2"));
    /// ```
    pub fn fingerprint(&self) -> Fingerprint {
        self.parts.fingerprint()
    }

    pub(crate) fn from_parts(parts: Parts) -> Self {
        Self { parts, carried: PhantomData }
    }

    fn invalid(self, error: String) -> Self {
        self.with(|extras| _ = extras.error.get_or_insert(error))
    }

    fn with(mut self, change: impl FnOnce(&mut Extras)) -> Self {
        change(self.parts.extras_mut());
        self
    }
}

/// The error never shows the value, which may be a secret.
pub(crate) fn parse_header(name: &str, value: &[u8]) -> Result<(HeaderName, HeaderValue), String> {
    let name =
        HeaderName::try_from(name).map_err(|_| format!("{} is not a header name", quoted(name)))?;
    let mut value = HeaderValue::from_bytes(value).map_err(|_| {
        format!("the value of the header {name} holds a line break or control character")
    })?;
    value.set_sensitive(true);
    Ok((name, value))
}

impl From<Url> for Request {
    fn from(url: Url) -> Self {
        Self::from_parts(Parts::get(url))
    }
}

impl<T> Clone for Request<T> {
    fn clone(&self) -> Self {
        Self::from_parts(self.parts.clone())
    }
}

/// Leaves out headers and the body, which may hold secrets.
impl<T> fmt::Debug for Request<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method(), without_password(self.url()))
    }
}
