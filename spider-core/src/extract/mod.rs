//! Errors, requests, pages, items and values. Nothing here does I/O or needs a runtime.

mod download;
mod error;
mod item;
mod json;
mod lazy;
mod matches;
mod page;
mod request;

pub use download::Download;
pub(crate) use download::{Outcome, noting_downloads};
pub(crate) use error::{
    Blocked, LoggedOut, printable, quoted, redacted, with_causes, without_password,
};
pub use error::{Error, Result};
pub use item::by_hand::PageData;
pub use item::convert::{CannotFail, Convert, FieldType, NotKeyed, Parsed, from_json};
pub use item::error::{ExtractError, FieldError};
pub use item::field::Fields;
pub use item::from_page::{
    FromFetchTime, FromSession, FromStatus, FromUrl, ManyPerPage, OnePerPage, test_sample,
};
pub use item::number::price::Price;
pub(crate) use item::number::price::exact;
pub use item::origin::{ArticleOrigin, JsOrigin, JsonOrigin, Origin, SchemaOrigin, UrlOrigin};
pub use item::query::{Query, Reading};
pub(crate) use item::schema::Column;
pub use item::schema::{ColumnKind, Probe, Schema, Unknown};
pub use item::source::{Options, Source, Written};
#[cfg(feature = "repair")]
pub use item::survey;
pub use item::text::{FromText, Text};
pub use item::{Extract, Item};
pub(crate) use json::parse;
pub use lazy::{LazyRegex, LazySelector};
pub(crate) use matches::FieldMatches;
pub use page::Page;
#[cfg(feature = "engine")]
pub(crate) use page::drawing::Drawing;
pub use page::form::Form;
pub(crate) use page::links::LinkBudget;
pub use page::links::Links;
pub(crate) use page::resolve::{inner_base, join};
pub use page::script_shell::ScriptShell;
pub use request::fingerprint::Fingerprint;
pub(crate) use request::fingerprint::hash_route;
pub(crate) use request::referrer::{Policy, Referrer};
pub(crate) use request::render::Render;
pub use request::render::{SelectorText, Step};
pub(crate) use request::{
    ACCEPT_JSON, Extras, MAX_URL_LEN, Parts, has_login, is_web, parse_header, parse_web_url,
    remove_login,
};
pub use request::{Callback, Request};
