//! The language that a page says it is in.

use http::header::CONTENT_LANGUAGE;

use super::Page;
use crate::extract::lazy::LazySelector;

impl Page {
    /// Its language and any region, in lower case: `de` or `de-at`.
    pub(crate) fn language(&self) -> Option<&str> {
        self.language.get_or_init(|| self.declared_language()).as_deref()
    }

    fn declared_language(&self) -> Option<String> {
        static ROOT: LazySelector = LazySelector::xpath("/*");
        static ELSEWHERE: LazySelector = LazySelector::xpath(concat!(
            "/html/head/meta[@property = 'og:locale' or @http-equiv = 'content-language'",
            " or @http-equiv = 'Content-Language']/@content | /rss/channel/language",
        ));
        let root = self.select(ROOT.get()).first();
        let own = root.and_then(|root| root.attr("lang").or_else(|| root.attr("xml:lang")));
        own.and_then(language_tag)
            .or_else(|| language_tag(&self.select(ELSEWHERE.get()).get()?))
            .or_else(|| language_tag(self.headers.get(CONTENT_LANGUAGE)?.to_str().ok()?))
    }
}

/// A tag such as `zh_Hant_TW` as CLDR's tables have it, which is `zh-tw`.
pub(crate) fn language_tag(written: &str) -> Option<String> {
    let lower = written.trim().to_ascii_lowercase();
    let mut parts = lower.split(['-', '_']);
    let language = match parts.next()? {
        "iw" => "he",
        "in" => "id",
        "tl" => "fil",
        code if matches!(code.len(), 2 | 3) => code,
        _ => return None,
    };
    let region = parts.take(2).find(|part| matches!(part.len(), 2 | 3));
    Some(region.map_or_else(|| language.into(), |region| format!("{language}-{region}")))
}
