//! Queues a sitemap's URLs a batch at a time, so that a large one is never held as a list.

use std::sync::Arc;

use typed_spider_select::routing::Unclaimed;
use url::Url;

use super::context::Engine;
use super::output::PageOutput;
use crate::crawl::base::{Cause, Failure, Skip, off_thread};
use crate::crawl::formats::Sitemap;
use crate::crawl::net::{NetResult, NoPage};
use crate::crawl::store::Route;
use crate::extract::{Page, is_web, join};

const BATCH: usize = 500;

/// The sitemap's own entry is finished last, so after a kill it is read again, and the duplicate
/// filter drops what was already queued.
pub(super) async fn read(engine: &Arc<Engine>, page: Page, route: Route) -> NetResult<PageOutput> {
    let engine = Arc::clone(engine);
    off_thread(move || queue_entries(&engine, &page, &route)).await.unwrap_or(Err(NoPage::Stopping))
}

fn queue_entries(engine: &Engine, page: &Page, route: &Route) -> NetResult<PageOutput> {
    let Engine { router, settings, .. } = engine;
    let mut sitemap = Sitemap::new(page.url(), page.body(), settings.fetching.max_body_size);
    let mut output = PageOutput::default();
    let mut entries = 0;
    let PageOutput { requests, tally, is_cut_short, .. } = &mut output;
    let is_robots = page.url().path() == "/robots.txt";
    tally.page(false);
    for entry in &mut sitemap {
        let Some(mut url) = join(page.url(), &entry.location).ok().filter(is_web) else {
            continue;
        };
        router.table.trim_fragment(&mut url, false);
        entries += 1;
        let url = if entry.is_sitemap { Some(url) } else { router.rewrite(url, tally) };
        let Some(url) = url else { continue };
        let is_wanted = |url: &Url| {
            settings.sitemap_pattern.as_ref().is_none_or(|pattern| pattern.is_match(url.as_str()))
        };
        let days = entry.modified.zip(settings.starts.modified_since);
        let is_old = days.is_some_and(|(day, since)| day < since);
        // A sitemap is read whatever its date, since indexes often keep the day that it was made.
        if entry.is_sitemap && is_wanted(&url) {
            // The protocol lets a robots.txt name a sitemap on any host. Its pages still keep to the scope.
            let may_leave = is_robots || url.host() == page.url().host();
            requests.extend(router.sitemap(url, false, may_leave, tally));
        } else if entry.is_sitemap {
            tally.skip(Skip::NoRule);
        } else if may_be_a_sitemap(engine, &url) && is_wanted(&url) {
            let may_leave = url.host() == page.url().host();
            if let Some(mut found) = router.sitemap(url.clone(), false, may_leave, tally) {
                found.entry.route.matched = Some(url.into());
                requests.push(found);
            }
        } else if is_old {
            tally.skip(Skip::Unchanged);
        } else {
            requests.extend(router.listed(url, tally));
        }
        if requests.len() >= BATCH {
            engine.inbox.offer_blocking(std::mem::take(requests))?;
        }
    }
    // What was listed as a page, and only looked like a sitemap, is a page after all.
    if let Some(listed) = route.matched.as_deref().filter(|_| entries == 0) {
        requests.extend(router.listed(listed.clone(), tally));
        return Ok(output);
    }
    let bad = |detail| Err(Failure::new(page.url(), Cause::BadSitemap, detail).into());
    let mut warn = |message: &str| tally.warn(page.url(), message);
    match (sitemap.damage(), entries) {
        (Some(damage), 0) => return bad(damage),
        (Some(damage), _) => {
            *is_cut_short = true;
            warn(&format!("the sitemap is damaged, and {entries} URLs were kept: {damage}"))
        }
        (None, 0) if !is_robots && !sitemap.is_xml() => {
            return bad("it is neither XML nor a list of URLs");
        }
        (None, 0) if route.is_seed => warn("the sitemap lists nothing"),
        (None, _) => {}
    }
    Ok(output)
}

/// Whether a URL that is listed as a page is worth reading as a sitemap, as in an index that is
/// written as a `urlset`. XML that a callback asks for stays a page, unless its name says otherwise.
fn may_be_a_sitemap(engine: &Engine, url: &Url) -> bool {
    let path = url.path().to_ascii_lowercase();
    let name = path.trim_end_matches(".gz").rsplit('/').next().unwrap_or_default();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_named_so = match extension {
        "xml" | "txt" => path.contains("sitemap"),
        "htm" | "html" => false,
        _ => stem == "sitemap" || url.query().is_some_and(|query| query.contains("sitemap")),
    };
    if !is_named_so && extension != "xml" {
        return false;
    }
    match engine.router.claim(url, false) {
        Ok(rule) => is_named_so || !engine.router.table.rules[rule].has_callback,
        Err(unclaimed) => !matches!(unclaimed, Unclaimed::Denied(_)),
    }
}
