//! Queues a sitemap's URLs a batch at a time, so that a large one is never held as a list.

use std::sync::Arc;

use super::Engine;
use super::process::Harvest;
use crate::failure::Skip;
use crate::fetch::Miss;
use crate::sitemap::Sitemap;
use crate::{Failure, Page};

const BATCH: usize = 500;

/// The sitemap's own entry is finished last, so after a kill it is read again, and the duplicate
/// filter drops what was already queued.
pub(super) async fn read(engine: &Arc<Engine>, page: Page, is_seed: bool) -> Result<Harvest, Miss> {
    let engine = Arc::clone(engine);
    super::off_thread(move || queue_entries(&engine, &page, is_seed))
        .await
        .unwrap_or(Err(Miss::Stopping))
}

fn queue_entries(engine: &Engine, page: &Page, is_seed: bool) -> Result<Harvest, Miss> {
    let (router, settings) = (&engine.router, &engine.fetcher.settings);
    let mut sitemap = Sitemap::new(page.body(), settings.max_body_size);
    let (mut harvest, mut entries) = (Harvest::default(), 0);
    let Harvest { requests, tally, .. } = &mut harvest;
    let is_robots = page.url().path() == "/robots.txt";
    tally.page(false);
    for entry in &mut sitemap {
        let Some(mut url) = page.url().join(&entry.location).ok().filter(crate::request::is_web)
        else {
            continue;
        };
        url.set_fragment(None);
        entries += 1;
        if entry
            .modified
            .zip(settings.modified_since)
            .is_some_and(|(modified, since)| modified < since)
        {
            tally.skip(Skip::Unchanged);
        } else if !entry.is_sitemap {
            requests.extend(router.listed(url, tally));
        } else if settings
            .sitemap_pattern
            .as_ref()
            .is_none_or(|pattern| pattern.is_match(url.as_str()))
        {
            // The protocol lets a robots.txt name a sitemap on any host. Its pages still keep to the scope.
            let may_leave = is_robots || url.host() == page.url().host();
            requests.extend(router.sitemap(url, false, may_leave, tally));
        } else {
            tally.skip(Skip::NoRule);
        }
        if requests.len() >= BATCH {
            engine.offer_blocking(std::mem::take(requests))?;
        }
    }
    match sitemap.damage() {
        Some(damage) if entries == 0 => {
            return Err(Failure::new(page.url(), "bad sitemap", damage).into());
        }
        Some(damage) => tally.warn(
            page.url(),
            &format!("the sitemap is damaged, and {entries} URLs were kept: {damage}"),
        ),
        None if entries == 0 && !is_robots && !sitemap.is_xml() => {
            return Err(Failure::new(
                page.url(),
                "bad sitemap",
                "it is neither XML nor a list of URLs",
            )
            .into());
        }
        None if entries == 0 && is_seed => tally.warn(page.url(), "the sitemap lists nothing"),
        None => {}
    }
    Ok(harvest)
}
