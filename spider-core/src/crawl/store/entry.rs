//! A request in the queue, and the form in which jobs store it.

use std::num::NonZeroU64;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use http::HeaderName;
use serde::{Deserialize, Serialize};
use url::Url;

use super::referrer::{Shared, StoredUrl};
use crate::extract::{
    Error, Extras, Parts, Policy, Render, Result, SelectorText, Step, parse_header,
};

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
    /// Whether it is in a trap, and so waits for all other entries of its host.
    #[serde(skip_serializing_if = "is_default")]
    pub is_last: bool,
    /// The key of the rule that claimed it.
    #[serde(skip_serializing_if = "is_default")]
    pub rule: Option<u64>,
    /// The URL that the rule matched, if a redirect has led on from it.
    #[serde(skip_serializing_if = "is_default")]
    pub matched: Option<Box<Url>>,
    /// The URL that was first asked for, once a redirect has led on from it.
    #[serde(skip_serializing_if = "is_default")]
    pub requested: Option<Box<Url>>,
    /// The number of its response in `--scan`, which has no job.
    #[serde(skip_serializing_if = "is_default")]
    pub scanned: Option<NonZeroU64>,
    /// Which of `--sessions` is to fetch it, if its request has no key.
    #[serde(skip_serializing_if = "is_default")]
    pub session: Option<u16>,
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
    /// The referrer.
    #[serde(default, skip_serializing_if = "is_default")]
    from: Option<StoredUrl>,
    #[serde(default, skip_serializing_if = "is_default")]
    policy: Policy,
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
    render: Option<Until>,
    #[serde(default, skip_serializing_if = "is_default")]
    steps: Vec<Step>,
    #[serde(default, skip_serializing_if = "is_default")]
    session: Option<String>,
    carried: Option<String>,
}

/// What a rendered page waits for.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Until {
    Settled,
    #[serde(untagged)]
    Match(SelectorText),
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
        if self.route.is_last { i32::MIN } else { self.request.extras().priority }
    }

    /// With all of it, which suits an entry that is stored alone.
    pub fn into_json(self) -> String {
        self.write(false).0
    }

    /// For the entries of a page, which may have one long referrer between them.
    pub(super) fn into_shared_json(self) -> (String, Option<Shared>) {
        self.write(true)
    }

    fn write(self, may_share: bool) -> (String, Option<Shared>) {
        let Self { request: Parts { url, extras, referrer }, route, depth, emitted, claimed } =
            self;
        let referrer = referrer.filter(|referrer| referrer.told_to(&url).is_some());
        let policy = referrer.as_ref().map(|referrer| referrer.policy()).unwrap_or_default();
        let (from, shared) = referrer.map(|own| StoredUrl::new(own, &url, may_share)).unzip();
        let encode = |(name, value): (&HeaderName, &_)| (name.to_string(), BASE64.encode(value));
        let extras = extras.map(|extras| StoredExtras {
            method: extras.method.to_string(),
            headers: extras.headers.iter().map(encode).collect(),
            body: BASE64.encode(&extras.body),
            priority: extras.priority,
            allow_duplicate: extras.allow_duplicate,
            offsite: extras.offsite,
            render: (extras.render.as_ref())
                .map(|render| render.until.clone().map_or(Until::Settled, Until::Match)),
            steps: extras.render.map(|render| render.steps).unwrap_or_default(),
            session: extras.session.as_deref().map(Into::into),
            carried: extras.carried,
        });
        let stored = Stored { url, route, depth, emitted, claimed, extras, from, policy };
        (serde_json::to_string(&stored).expect("these fields are plain data"), shared.flatten())
    }

    /// `shared` gives the referrer that the store keeps under an id.
    pub fn from_json(
        json: &str,
        shared: impl FnOnce(&str) -> Result<Option<String>>,
    ) -> Result<Self> {
        let Stored { url, route, depth, emitted, claimed, extras, from, policy } =
            serde_json::from_str(json)?;
        let mut request = Parts::get(url);
        request.referrer = from.map(|from| from.read(&request.url, policy, shared)).transpose()?;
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
                render: stored.render.map(|until| Render {
                    until: if let Until::Match(selector) = until { Some(selector) } else { None },
                    steps: stored.steps,
                }),
                session: stored.session.map(Into::into),
                carried: stored.carried,
                callback: None,
                is_link: false,
                error: None,
            };
        }
        Ok(Self { request, route, depth, emitted, claimed })
    }
}
