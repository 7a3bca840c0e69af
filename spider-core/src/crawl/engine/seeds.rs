//! Where a crawl starts: its settings, a list of URLs, and the spider's own requests.

use futures_util::stream::{self, LocalBoxStream, StreamExt};
use url::Url;

use super::context::{Engine, LISTED};
use super::keys;
use crate::crawl::base::{Cause, CrawlResult, Failure};
use crate::crawl::formats::read;
use crate::crawl::net::Scanned;
use crate::crawl::spider::HandMade;
use crate::crawl::store::{Candidate, Note, Role, Seen, Store};
use crate::crawl::summary::Tally;
use crate::extract::{Error, Result};

const BATCH: usize = 1000;

pub(super) enum Seed {
    Start(Url),
    /// A start from `--urls`, whose host joins even a scope that `allowed_domains` has set.
    Listed(Url),
    Sitemap(Url),
    HandMade(HandMade),
    /// A response of `--scan`, or `None` once that has begun.
    Scanned(Option<Scanned>),
}

/// Each seed has its place in the order, which is the same on every run.
pub(super) type Batch = Vec<(usize, Result<Seed>)>;

pub(super) fn stream(engine: &Engine) -> CrawlResult<LocalBoxStream<'_, Batch>> {
    let Engine { settings, scope, .. } = engine;
    if let Some(replay) = engine.network.replay.as_ref().filter(|_| settings.is_scan()) {
        // An archive without a page is still a place to start.
        let scanned = stream::iter([None]).chain(replay.scan()?.map(Some));
        let seeds = scanned.map(|scanned| Ok(Seed::Scanned(scanned)));
        return Ok(seeds.enumerate().ready_chunks(BATCH).boxed_local());
    }
    let note = |url: &Url| _ = scope.add_start(url, true);
    let listed = settings.starts.urls.as_deref().map(|path| read(path, &note)).transpose()?;
    let starts = settings.starts.start_urls.iter().cloned().map(Seed::Start);
    let sitemaps = settings.starts.sitemaps.iter().cloned().map(Seed::Sitemap);
    let listed = stream::iter(listed).flatten().map(|url| url.map(Seed::Listed));
    let own = settings.replaced_starts.is_none().then(|| engine.spider.starts());
    let own = stream::iter(own).flatten().map(|request| request.map(Seed::HandMade));
    let seeds = stream::iter(starts.chain(sitemaps).map(Ok)).chain(listed).chain(own);
    Ok(seeds.enumerate().ready_chunks(BATCH).boxed_local())
}

/// Queues the seeds that the job has not seen, and counts those that are no request as failures.
pub(super) fn offer(engine: &Engine, store: &mut dyn Store, batch: Batch) -> CrawlResult {
    let mut counted = Tally::default();
    let tally = &mut counted;
    let mut candidates = Vec::new();
    let mut failures = Vec::new();
    for (place, seed) in batch {
        tally.seeds += 1;
        let seed = seed.and_then(|seed| match &seed {
            Seed::HandMade((request, _)) if request.url.password().is_some() => Err(Error::new(
                "its URL holds a password, which its links would lack; use `Settings::basic_auth`",
            )),
            Seed::HandMade((request, _)) => {
                request.extras().error.clone().map_or(Ok(seed), |error| Err(Error::new(error)))
            }
            _ => Ok(seed),
        });
        let is_listed = matches!(seed, Ok(Seed::Listed(_)));
        let candidate = match seed {
            Ok(Seed::Start(url) | Seed::Listed(url)) => Some(engine.router.start(url)),
            Ok(Seed::Sitemap(url)) => engine.router.sitemap(url, true, false, tally),
            Ok(Seed::Scanned(scanned)) => {
                let Engine { scan, router, scope, settings, .. } = engine;
                candidates.extend(
                    scanned.and_then(|one| scan.route(one, router, scope, settings, tally)),
                );
                continue;
            }
            Ok(Seed::HandMade(request)) => engine.router.hand_made(request, 0, true, tally),
            Err(error) => {
                let place = Url::parse(&format!("start:{}", place + 1)).expect("this is a URL");
                failures.push(Failure::new(&place, Cause::BadStart, error));
                None
            }
        };
        let Some(mut candidate) = candidate else { continue };
        engine.sessions.deal(&mut candidate.entry, place);
        let repeatable = || keys::repeatable_seed(candidate.entry.request.fingerprint(), place);
        candidate.key = Some(candidate.key.unwrap_or_else(repeatable));
        // The job notes each new origin, since a later run may meet the host before this seed.
        let url = &candidate.entry.request.url;
        if engine.scope.add_start(url, is_listed) {
            let note = if is_listed { LISTED } else { "" };
            store.put_note(Note::Origin, &url.origin().ascii_serialization(), Some(note))?;
        }
        candidates.push(candidate);
    }

    let start =
        |c: &Candidate| (c.entry.route.role == Role::Start).then(|| (c.entry.clone(), c.key));
    let starts: Vec<_> = candidates.iter().map(start).collect();
    let carried = keys::carried_urls(&candidates);
    engine.sessions.introduce(&candidates);
    engine.sessions.save(store)?;
    let seen = store.offer(candidates)?;
    keys::count_duplicates(tally, &seen, &carried);
    // A start URL that a link reached first is queued again, since it has yet to run `start`.
    let reached = starts.into_iter().zip(seen).filter(|(_, seen)| *seen == Seen::Differs);
    let late = reached.filter_map(|(start, _)| {
        let (mut entry, key) = start?;
        entry.route.rule = None;
        Some(Candidate { entry, key: Some(keys::late_start(key?)), is_parked: false })
    });
    store.offer(late.collect())?;
    engine.status.summary().add(counted, &failures);
    Ok(())
}
