//! The `Refresh` header and its `meta` element, which may stand for a redirect.

use http::header::REFRESH;
use typed_spider_select::Format;
use typed_spider_select::routing::is_file;
use url::Url;

use super::redirect::escaped;
use crate::extract::{LazySelector, Page};

/// A refresh that waits longer is a timer, such as that of a session, and leads nowhere new.
const MAX_REFRESH_SECONDS: u32 = 10;
/// The most bytes of text in a page that only says where to go.
const MAX_NOTICE_LEN: usize = 500;

/// The target of a refresh that stands for a redirect: an immediate one, or a prompt one from a
/// mere notice. A page with content of its own is kept, and so is one that starts a download.
pub(super) fn target(page: &Page) -> Option<Url> {
    // Most pages stay unparsed here, so that their trees are built on the thread that reads them.
    if !(page.headers().contains_key(REFRESH) || may_have_meta(page.text().as_bytes())) {
        return None;
    }
    let (seconds, target) = prompt_refresh(page)?;
    (seconds == 0 || !is_file(&target[..url::Position::AfterPath]) && is_notice(page))
        .then_some(target)
}

/// A page that was kept still leads to the target of its refresh, as to one of its links.
pub(crate) fn refresh_link(page: &Page) -> Option<String> {
    prompt_refresh(page).map(|(_, target)| target.into())
}

fn is_notice(page: &Page) -> bool {
    static BODY: LazySelector = LazySelector::css("body");
    match page.document().format() {
        Format::Html => {
            let body = page.select(BODY.get()).first();
            body.is_some_and(|body| body.readable_text().len() <= MAX_NOTICE_LEN)
        }
        Format::Other => page.body().len() <= MAX_NOTICE_LEN,
        Format::Json | Format::Xml => false,
    }
}

/// The whole seconds that a refresh waits, and its target. A page that reloads itself has none.
fn prompt_refresh(page: &Page) -> Option<(u32, Url)> {
    static METAS: LazySelector =
        LazySelector::css("meta[http-equiv='refresh' i]:not(noscript *, template *)");
    let in_header = page.headers().get(REFRESH).map(escaped);
    let content = in_header.as_deref().or_else(|| {
        let is_html = page.document().format() == Format::Html;
        is_html.then(|| page.select(METAS.get()).first()?.attr("content"))?
    })?;

    let content = content.trim_ascii_start();
    let (seconds, rest) =
        content.split_at(content.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let seconds =
        if seconds.starts_with('.') { 0 } else { seconds.split('.').next()?.parse().ok()? };
    if seconds > MAX_REFRESH_SECONDS {
        return None;
    }
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == ';' || c == ',');
    let named =
        rest.split_once('=').filter(|(name, _)| name.trim_ascii_end().eq_ignore_ascii_case("url"));
    let href = named.map_or(rest, |(_, href)| href.trim_ascii_start());
    let href = match href.chars().next()? {
        quote @ ('"' | '\'') => href[1..].split(quote).next()?,
        _ => href,
    };
    page.resolve_link(href).filter(|target| target != page.url()).map(|target| (seconds, target))
}

/// Whether markup may have an `http-equiv` of `refresh`, in any case and with any references.
fn may_have_meta(markup: &[u8]) -> bool {
    const NAME: &[u8] = b"http-equiv";
    const BLOCK: usize = 64;
    let is_at = |at: usize| {
        let Some((name, rest)) = markup[at..].split_at_checked(NAME.len()) else { return false };
        let is_of_value = |byte: &&u8| !(byte.is_ascii_whitespace() || b"=\"'".contains(byte));
        name.eq_ignore_ascii_case(NAME)
            && matches!(rest.iter().find(is_of_value), Some(b'r' | b'R' | b'&'))
    };
    // This looks for the name's `-` and `q` without a branch, and so compiles to SIMD.
    let may_start_in = |block: &[u8; BLOCK + NAME.len()]| {
        let is_pair = |at: usize| (block[at + 4] == b'-') & (block[at + 6] | 0x20 == b'q');
        (0..BLOCK).fold(false, |any, at| any | is_pair(at))
    };
    let blocks = (0..markup.len()).step_by(BLOCK);
    let mut likely = blocks.filter(|&start| markup[start..].first_chunk().is_none_or(may_start_in));
    likely.any(|start| (start..markup.len().min(start + BLOCK)).any(is_at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_meta_is_found_wherever_it_stands_and_however_it_is_written() {
        let written = [
            "http-equiv=refresh",
            "HTTP-EQUIV=\"REFRESH\"",
            "Http-eQuiv\r\n =\t'Refresh'",
            "http-equiv=&#114;efresh",
            "http-equiv='re&#x66;resh'",
        ];
        let url = Url::parse("https://shop.example/").unwrap();
        for (written, before) in written.iter().flat_map(|one| (0..140).map(move |n| (one, n))) {
            for after in [0, 100] {
                let [before, after] = [before, after].map(|len| " ".repeat(len));
                let markup = format!("{before}<meta content='0;/new' {written}>{after}");
                let wide = "\u{feff}".encode_utf16().chain(markup.encode_utf16());
                for body in [markup.clone().into_bytes(), wide.flat_map(u16::to_le_bytes).collect()]
                {
                    let page = Page::new(url.clone(), Some("text/html"), body);
                    assert_eq!(target(&page), url.join("/new").ok(), "{markup:?}");
                }
            }
        }
        assert!(!may_have_meta(b"<meta http-equiv=Content-Type><a onclick=refresh()>http-equiv"));
    }
}
