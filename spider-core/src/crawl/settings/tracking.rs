//! The parameters that say how a visitor came to a page, and not which page it is.

use url::Url;

/// Only names that one tracker or server has made its own. A site may mean anything by a plain
/// word, such as `ref`, `source` or `sid`.
#[rustfmt::skip]
const TRACKING: &[&str] = &[
    "utm_*", "gclid", "gclsrc", "dclid", "gbraid", "wbraid", "gad_source", "gad_campaignid",
    "srsltid", "_ga", "_gl", "fbclid", "igshid", "msclkid", "twclid", "ttclid", "li_fat_id",
    "yclid", "ysclid", "_openstat", "mc_cid", "mc_eid", "_hsenc", "_hsmi", "__hstc", "__hssc",
    "__hsfp", "hsctatracking", "mkt_tok", "pk_campaign", "pk_kwd", "pk_source", "pk_medium",
    "mtm_campaign", "mtm_kwd", "mtm_source", "mtm_medium", "s_kwcid", "irclickid", "oly_anon_id",
    "oly_enc_id", "jsessionid", "phpsessid",
];

/// Which parameters are dropped from links. A name that ends in `*` stands for all that start so.
#[derive(Clone, Copy)]
pub(crate) struct Tracking<'a> {
    pub dropped: &'a [String],
    pub kept: &'a [String],
}

/// A name for `--drop-query` or `--keep-query`, as a URL would spell it.
pub(super) fn parse_name(text: &str) -> Result<String, String> {
    let stem = text.strip_suffix('*').unwrap_or(text);
    if text.is_empty() || stem.contains(['=', '&', '?', ';', '#', '*', ',', ' ']) {
        return Err(format!(
            "{text:?} is not the name of a parameter; write one name at a time, such as sort or aff_*"
        ));
    }
    Ok(text.into())
}

impl Tracking<'_> {
    /// Removes them from the query, and as `;name=value` from the path. The rest stays as written.
    pub fn drop_from(self, url: &mut Url) {
        if let Some(query) = url.query()
            && query.split('&').any(|pair| self.drops(pair))
        {
            let rest: Vec<_> = query.split('&').filter(|pair| !self.drops(pair)).collect();
            let rest = rest.join("&");
            url.set_query(Some(&*rest).filter(|rest| rest.contains(|c| c != '&')));
        }
        if memchr::memchr(b';', url.path().as_bytes()).is_some() {
            let segments: Vec<_> = url.path().split('/').map(|one| self.rest_of(one)).collect();
            url.set_path(&segments.join("/"));
        }
    }

    fn rest_of(self, segment: &str) -> String {
        let is_kept = |&(place, part): &(usize, &str)| {
            place == 0 || !part.contains('=') || part.contains('&') || !self.drops(part)
        };
        let parts = segment.split(';').enumerate().filter(is_kept);
        parts.map(|(_, part)| part).collect::<Vec<_>>().join(";")
    }

    fn drops(self, pair: &str) -> bool {
        // A link that was escaped twice has this before all but its first name.
        let pair = pair.strip_prefix("amp;").unwrap_or(pair);
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        let name = std::borrow::Cow::from(percent_encoding::percent_decode_str(name));
        let is_named = |pattern: &str| match pattern.as_bytes() {
            [stem @ .., b'*'] => {
                name.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem))
            }
            whole => name.eq_ignore_ascii_case(whole),
        };
        let is_among = |patterns: &[String]| patterns.iter().any(|pattern| is_named(pattern));
        // Some servers part pairs with `;`, and some links add theirs with a second `?`.
        let holds_more = || {
            name.contains(&b';')
                || value.split_once([';', '?']).is_some_and(|(_, rest)| rest.contains('='))
        };
        (TRACKING.iter().copied().any(is_named) || is_among(self.dropped))
            && !is_among(self.kept)
            && !holds_more()
    }
}
