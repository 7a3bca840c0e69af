//! HTML that came inside a page, as in a string of JSON.

use http::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use typed_spider_select::Document;

use super::Page;
use super::referrers::Referrers;
use crate::extract::lazy::LazySelector;

const HTML: &str = "text/html; charset=utf-8";

impl Page {
    /// `html` as a page of its own, with this page's URL, base and time of fetching. Rows and cells
    /// that have no table around them get one, where a browser would drop their tags.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// let url = Url::parse("https://shop.example/api/more")?;
    /// let page = Page::new(url, Some("application/json"), r#"{"rows": "<tr><td><a href=/1>Sencha"}"#);
    /// # let json: serde_json::Value = serde_json::from_str(page.text())?;
    /// let rows = page.fragment(json["rows"].as_str().unwrap_or_default());
    /// assert_eq!(rows.select(css!("tr > td")).get_all(), ["Sencha"]);
    /// assert_eq!(rows.links()[0].as_str(), "https://shop.example/1");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn fragment(&self, html: &str) -> Self {
        let mut headers = self.headers.clone();
        headers.remove(CONTENT_LENGTH);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(HTML));
        let body = bytes::Bytes::copy_from_slice(html.as_bytes());
        let plain = Document::new(Some(HTML), body.clone());
        let in_table =
            may_have_rows(html).then(|| Document::new(Some(HTML), format!("<table>{html}")));
        let document = in_table.filter(|other| table_parts(other) > table_parts(&plain));
        Self {
            requested_url: self.requested_url.clone(),
            session: self.session.clone(),
            fetched_at: Some(self.fetched_at()),
            document: document.unwrap_or(plain).into(),
            base: Some(self.base().clone()).into(),
            referrers: Referrers::new(self.referrer().clone()).into(),
            trace: self.trace.clone(),
            matches: self.matches.clone(),
            ..Self::from_response(self.url.clone(), self.status, headers, body)
        }
    }
}

fn may_have_rows(html: &str) -> bool {
    html.split('<').skip(1).any(|tag| {
        matches!(tag.as_bytes(), [b't' | b'T', b'r' | b'R' | b'd' | b'D' | b'h' | b'H', ..])
    })
}

fn table_parts(document: &Document) -> usize {
    static PARTS: LazySelector = LazySelector::css("tr, td, th");
    document.select(PARTS.get()).len()
}
