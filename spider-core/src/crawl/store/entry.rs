//! A request in the queue, and the form in which jobs store it.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use http::HeaderName;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::extract::{Error, Extras, Parts, Render, Result, parse_header};

#[derive(Clone)]
pub(crate) struct Entry {
    pub request: Parts,
    pub route: Route,
    pub depth: u32,
    /// Hashes of the items that an earlier, partly failed, visit has already stored.
    pub emitted: Vec<u64>,
    /// The key of the page that its redirects led to then, which is no duplicate of itself.
    pub claimed: Option<u128>,
}

/// What is to be done with a response.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Route {
    #[serde(skip_serializing_if = "is_default")]
    pub role: Role,
    /// Whether the user named it, rather than a page.
    #[serde(skip_serializing_if = "is_default")]
    pub is_seed: bool,
    /// The key of the rule that claimed it.
    #[serde(skip_serializing_if = "is_default")]
    pub rule: Option<u64>,
    /// The URL that the rule matched, if a redirect has led on from it.
    #[serde(skip_serializing_if = "is_default")]
    pub matched: Option<Box<Url>>,
    /// The URL that was first asked for, once a redirect has led on from it.
    #[serde(skip_serializing_if = "is_default")]
    pub requested: Option<Box<Url>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    #[default]
    Link,
    Start,
    Sitemap,
}

/// Its fields have names and are left out when they are unset, so a new one needs no new format.
/// An unknown one is refused, since the request would otherwise go out without it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    url: Url,
    route: Route,
    depth: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    emitted: Vec<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    claimed: Option<u128>,
    #[serde(default, skip_serializing_if = "is_default")]
    extras: Option<StoredExtras>,
}

/// Header values and the body are in Base64, since they need not be text.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredExtras {
    method: String,
    headers: Vec<(String, String)>,
    body: String,
    priority: i32,
    allow_duplicate: bool,
    offsite: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    render: Option<Render>,
    carried: Option<String>,
}

pub(super) fn unreadable(error: Error) -> String {
    format!("a stored request is damaged, or needs a newer typed-spider ({error})")
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Entry {
    pub fn host(&self) -> &str {
        self.request.url.host_str().unwrap_or_default()
    }

    pub fn priority(&self) -> i32 {
        self.request.extras().priority
    }

    pub fn into_json(self) -> String {
        let Self { request: Parts { url, extras }, route, depth, emitted, claimed } = self;
        let encode = |(name, value): (&HeaderName, &_)| (name.to_string(), BASE64.encode(value));
        let extras = extras.map(|extras| StoredExtras {
            method: extras.method.to_string(),
            headers: extras.headers.iter().map(encode).collect(),
            body: BASE64.encode(&extras.body),
            priority: extras.priority,
            allow_duplicate: extras.allow_duplicate,
            offsite: extras.offsite,
            render: extras.render,
            carried: extras.carried,
        });
        serde_json::to_string(&Stored { url, route, depth, emitted, claimed, extras })
            .expect("these fields are plain data")
    }

    pub fn from_json(json: &str) -> Result<Self> {
        let Stored { url, route, depth, emitted, claimed, extras } = serde_json::from_str(json)?;
        let mut request = Parts::get(url);
        if let Some(stored) = extras {
            let headers = stored.headers.into_iter().map(|(name, value)| {
                parse_header(&name, &BASE64.decode(value)?).map_err(Error::new)
            });
            *request.extras_mut() = Extras {
                method: stored.method.parse()?,
                headers: headers.collect::<Result<_>>()?,
                body: BASE64.decode(stored.body)?.into(),
                priority: stored.priority,
                allow_duplicate: stored.allow_duplicate,
                offsite: stored.offsite,
                render: stored.render,
                carried: stored.carried,
                callback: None,
                error: None,
            };
        }
        Ok(Self { request, route, depth, emitted, claimed })
    }
}
