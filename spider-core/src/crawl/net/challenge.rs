//! Knows the challenge pages of the common bot filters, by what their makers put in the response.
//!
//! Bodies are never searched, since an ordinary page may load the same scripts or quote the words.

use crate::crawl::base::Failure;
use crate::extract::Page;

const ADVICE: &str = "which is meant to keep programs out; ask the site for access";

/// What the response is, if it is a challenge and not the page that was asked for.
pub(super) fn challenge(page: &Page) -> Option<String> {
    let status = page.status();
    // AWS WAF's has status 202. No maker's is a plain success.
    if status == 200 {
        return None;
    }
    let header = |name| page.headers().get(name).map(|value| value.as_bytes());
    let says = |name, word: &str| {
        header(name).is_some_and(|text| text.eq_ignore_ascii_case(word.as_bytes()))
    };
    let what = if says("cf-mitigated", "challenge") {
        "a Cloudflare challenge"
    } else if says("x-amzn-waf-action", "challenge") {
        "an AWS WAF challenge"
    } else if says("x-amzn-waf-action", "captcha") {
        "an AWS WAF CAPTCHA"
    } else if says("x-vercel-mitigated", "challenge") {
        "a Vercel challenge"
    // DataDome's other headers are on the answers that it lets through too.
    } else if matches!(status, 401 | 403) && header("x-dd-b").is_some() {
        "a DataDome challenge"
    } else {
        return None;
    };
    Some(format!("{what} (HTTP {status}), {ADVICE}"))
}

/// Whether a block was found here, and not by the spider.
pub(super) fn is_of_challenge(block: &Failure) -> bool {
    block.detail().ends_with(ADVICE)
}
