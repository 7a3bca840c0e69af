//! A few pages of each rule with their items, which a job keeps as examples of what worked.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use url::Url;

use super::router::Router;
use crate::crawl::base::Record;
use crate::crawl::store::to_stored;
use crate::extract::{Page, Parts, Render, without_password};

const PAGES_A_RULE: u32 = 3;
const LARGEST_BODY: usize = 4 << 20;
const LARGEST_COMPRESSED: usize = 256 << 10;
const ITEM_BYTES: usize = 32 << 10;

/// For each rule, how many pages this process has taken. It is empty without a job.
#[derive(Default)]
pub(super) struct Samples(OnceLock<Vec<AtomicU32>>);

#[derive(Serialize, Deserialize)]
pub(super) struct Sample {
    /// The rule's key and a number. Every process uses the same names, which bounds what a job keeps.
    #[serde(skip)]
    pub name: String,
    /// As it is written.
    pub rule: String,
    /// Its key. A job from before these were kept has none.
    pub key: Option<u64>,
    pub url: Url,
    /// Whether a plain GET of its URL may give another page.
    #[serde(default)]
    pub is_form: bool,
    pub carried: Option<String>,
    /// The key of its session.
    pub session: Option<String>,
    /// How its request, rather than its rule, had it drawn.
    pub render: Option<Render>,
    content_type: Option<String>,
    /// As zstd, in Base64.
    body: String,
    /// The kind and the JSON of its first items.
    items: Vec<(String, String)>,
}

impl Samples {
    pub fn begin(&self, rules: usize) {
        self.0.get_or_init(|| (0..rules).map(|_| AtomicU32::new(0)).collect());
    }

    /// The page as a sample, if its rule wants another.
    pub fn take(
        &self,
        router: &Router,
        rule: usize,
        request: &Parts,
        page: &Page,
    ) -> Option<Box<Sample>> {
        let taken = self.0.get()?.get(rule).filter(|_| page.body().len() <= LARGEST_BODY)?;
        let another = |count| (count < PAGES_A_RULE).then_some(count + 1);
        let number = taken.fetch_update(Ordering::Relaxed, Ordering::Relaxed, another).ok()?;
        let body = zstd::bulk::compress(page.body(), 3).ok()?;
        let content_type = page.headers().get(http::header::CONTENT_TYPE);
        let carried = request.extras().carried.as_deref();
        (body.len() <= LARGEST_COMPRESSED).then(|| {
            Box::new(Sample {
                name: format!("{:016x}.{number}", router.key_of(rule)),
                rule: router.table.rules[rule].written.into(),
                key: Some(router.key_of(rule)),
                is_form: request.extras().method != http::Method::GET,
                carried: carried.filter(|json| json.len() <= ITEM_BYTES).map(Into::into),
                session: request.session().map(Into::into),
                render: request.extras().render.clone(),
                url: without_password(page.url()),
                content_type: content_type.and_then(|value| value.to_str().ok()).map(Into::into),
                body: BASE64_STANDARD.encode(body),
                items: Vec::new(),
            })
        })
    }
}

impl Sample {
    /// `None` if it is damaged.
    #[cfg(feature = "repair")]
    pub fn page(&self) -> Option<Page> {
        let packed = BASE64_STANDARD.decode(&self.body).ok()?;
        let body = zstd::bulk::decompress(&packed, LARGEST_BODY).ok()?;
        let page = Page::new(self.url.clone(), self.content_type.as_deref(), body);
        Some(self.session.as_deref().into_iter().fold(page, Page::with_session))
    }

    pub fn json_with<'a>(&mut self, records: impl Iterator<Item = &'a Record>) -> String {
        let mut bytes = 0;
        let first = records.take_while(|record| {
            bytes += record.json.len();
            bytes <= ITEM_BYTES
        });
        self.items = first.map(|record| (record.kind.to_string(), record.row().into())).collect();
        to_stored(self)
    }
}
