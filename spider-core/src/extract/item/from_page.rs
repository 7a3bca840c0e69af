//! The small traits that derived code names, each there for its message.

#![allow(missing_docs, reason = "public only for `__private`")]

use jiff::Timestamp;
use url::Url;

use super::Extract;
use crate::extract::page::Page;

/// An item of which a page has one.
pub trait OnePerPage: Extract {}
/// An item with `each`.
pub trait ManyPerPage: Extract {}

#[diagnostic::on_unimplemented(
    message = "`#[page(url)]` cannot fill a `{Self}`",
    note = "make the field a `Url` or a `String`"
)]
pub trait FromUrl {
    fn from_url(url: &Url) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: From<Url>> FromUrl for T {
    fn from_url(url: &Url) -> Self {
        url.clone().into()
    }
}

#[diagnostic::on_unimplemented(
    message = "`#[page(status)]` cannot fill a `{Self}`",
    note = "make the field a `u16`"
)]
pub trait FromStatus {
    fn from_status(status: u16) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: From<u16>> FromStatus for T {
    fn from_status(status: u16) -> Self {
        status.into()
    }
}

#[diagnostic::on_unimplemented(
    message = "`#[page(session)]` cannot fill a `{Self}`",
    note = "make the field a `String`"
)]
pub trait FromSession {
    fn from_session(key: Option<&str>) -> Self;
}

#[diagnostic::do_not_recommend]
impl FromSession for Option<String> {
    fn from_session(key: Option<&str>) -> Self {
        key.map(Into::into)
    }
}

#[diagnostic::do_not_recommend]
impl FromSession for String {
    fn from_session(key: Option<&str>) -> Self {
        key.unwrap_or_default().into()
    }
}

#[diagnostic::on_unimplemented(
    message = "`#[page(fetched_at)]` cannot fill a `{Self}`",
    note = "make the field a `jiff::Timestamp`"
)]
pub trait FromFetchTime {
    fn from_fetch_time(time: Timestamp) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: From<Timestamp>> FromFetchTime for T {
    fn from_fetch_time(time: Timestamp) -> Self {
        time.into()
    }
}

/// The test that `#[item(sample = ..)]` emits.
#[track_caller]
pub fn test_sample<T: Extract>(name: &str, bytes: &'static [u8]) {
    let mut url = Url::parse("https://sample.example/").expect("this is a URL");
    url.set_path(name);
    let failures = T::extract_all(&Page::new(url, None, bytes)).into_iter().filter_map(Result::err);
    let failures: Vec<_> = failures.map(|error| error.to_string()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
