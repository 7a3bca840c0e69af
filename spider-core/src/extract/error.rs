//! The error type of callbacks and conversions.

use std::fmt;

type Boxed = Box<dyn std::error::Error + Send + Sync>;

/// A result whose error defaults to [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error. `?` turns every standard error into one, and it prints with its causes.
///
/// ```
/// use typed_spider::prelude::*;
///
/// fn page_number(text: &str) -> Result<u32> {
///     let number = text.strip_prefix("Page ").ok_or_else(|| Error::new("not a page label"))?;
///     Ok(number.parse()?)
/// }
/// assert_eq!(page_number("Page x").unwrap_err().to_string(), "invalid digit found in string");
/// ```
pub struct Error(Boxed);

impl Error {
    /// Wraps a message or an error, such as anyhow's.
    pub fn new(error: impl Into<Boxed>) -> Self {
        Self(error.into())
    }

    /// Says that the site has answered with a block, such as a robot check, and not with the page.
    /// Return it from `Spider::fetch`, `Spider::login` or a callback.
    ///
    /// The page goes back in the queue and out of the cache, nothing that came of it is kept, and
    /// its host is paused: for 2 s, and twice as long each time that the block is still there. After
    /// six pauses, or `--retries`, the host's pages fail as `blocked`. With `--sessions`, its session
    /// is first retired, and another takes the page.
    ///
    /// ```
    /// use typed_spider::prelude::*;
    ///
    /// fn check(page: &Page) -> Result<()> {
    ///     let is_check = !page.select(css!("#captcha")).is_empty();
    ///     if is_check { Err(Error::blocked("the robot check")) } else { Ok(()) }
    /// }
    /// let page = Page::new(Url::parse("https://shop.example/")?, None, "<div id=captcha>");
    /// assert_eq!(check(&page).unwrap_err().to_string(), "the robot check");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn blocked(reason: impl fmt::Display) -> Self {
        Self::new(Blocked(reason.to_string()))
    }

    /// Says that the page is a guest's, and not that of the user who logged in. Return it from
    /// `Spider::fetch` or a callback.
    ///
    /// Nothing that came of the page is kept. Its session logs in again, and the page is fetched
    /// again. If it is still a guest's, it fails as `logged out`.
    ///
    /// ```
    /// use typed_spider::prelude::*;
    ///
    /// fn check(page: &Page) -> Result<()> {
    ///     let is_guest = page.select(css!("a.logout")).is_empty();
    ///     if is_guest { Err(Error::logged_out()) } else { Ok(()) }
    /// }
    /// assert!(check(&Page::new(Url::parse("https://shop.example/")?, None, "<h1>Tea")).is_err());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn logged_out() -> Self {
        Self::new(LoggedOut)
    }

    /// The wrapped error, if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.downcast_ref()
    }
}

/// What [`Error::blocked`] wraps.
#[derive(Debug)]
pub(crate) struct Blocked(pub String);

impl fmt::Display for Blocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Blocked {}

/// What [`Error::logged_out`] wraps.
#[derive(Debug)]
pub(crate) struct LoggedOut;

impl fmt::Display for LoggedOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the spider takes it for a guest's page")
    }
}

impl std::error::Error for LoggedOut {}

impl<E: std::error::Error + Send + Sync + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

impl From<Error> for Boxed {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&with_causes(&*self.0))
    }
}

/// As `Display`, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The error and each cause that it does not already mention.
pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text.extend([": ", &cause]);
        }
    }
    text
}

/// Text from a site as it may go into a message: in quotes, escaped, and not too long.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 120;
    let shown = &text[..text.floor_char_boundary(LONGEST)];
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}

/// A URL as it may go into a message.
pub(crate) fn without_password(url: &url::Url) -> url::Url {
    let mut url = url.clone();
    if url.password().is_some() {
        // A URL with a password can have another.
        let _ = url.set_password(Some("***"));
    }
    url
}

/// An address as the user typed it, without what may be a password. It is not parsed, since a
/// password with a `/` in it would pass for a path.
pub(crate) fn redacted(text: &str) -> String {
    let option = text.split_once("password=");
    let text = option.map_or(text.into(), |(start, _)| format!("{start}password=***"));
    let Some((start, rest)) = text.rsplit_once('@') else { return text };
    let scheme = start.split_once("://").filter(|(scheme, _)| !scheme.contains(':'));
    format!("{}***@{rest}", scheme.map_or(String::new(), |(scheme, _)| format!("{scheme}://")))
}

/// A message that may quote a site, with nothing in it that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    const LONGEST: usize = 8 << 10;
    let is_obeyed = |c: char| c.is_control() && c != '\n';
    text[..text.floor_char_boundary(LONGEST)].replace(is_obeyed, "\u{fffd}")
}
