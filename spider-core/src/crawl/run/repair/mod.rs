//! `--repair`: what to change in the spider, from the pages of the last sound run and of today.

mod links;

use std::fmt::Write;
use std::sync::Arc;

use url::Url;

use self::links::Moves;
use super::inspect::print;
use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::engine::{Engine, Kept};
use crate::crawl::settings::Settings;
use crate::crawl::spider::{Handler, Repairer};
use crate::extract::survey::{Advice, Case, ItemType};
use crate::extract::{Page, printable, without_password};

/// How many start pages are fetched, and how many pages in place of those of a rule that are gone.
const FEW: usize = 3;

/// A page of today.
struct Today {
    page: Page,
    rule: Option<usize>,
    /// The kept page that it stands for.
    kept: Option<usize>,
}

/// The exit status is 1 if anything no longer works and has no proposal.
pub(super) async fn run(
    spider: Arc<dyn Handler>,
    mut settings: Settings,
    repairer: Repairer,
) -> CrawlResult<u8> {
    let Some(job) = settings.limits.job.clone() else {
        return Err(CrawlError::usage("--repair needs the --job that holds the last sound run"));
    };
    // A cache may hold the pages as they were.
    if !settings.inspection.offline {
        settings.inspection.cache = None;
    }
    let engine = Engine::for_inspection(spider, settings)?;
    let kept = engine.kept_pages(&job)?;
    if kept.is_empty() {
        return Err(CrawlError::failed(
            "the job has no page of a sound run to compare with; try a page with --check URL, \
             or give `typed-spider suggest` the values that you want",
        ));
    }
    let advice = async {
        engine.begin_revisit(&kept).await?;
        advise(&engine, &kept, repairer).await
    };
    let advice = advice.await;
    engine.end_revisit().await;
    let Advice { text, proposed, unsure } = advice?;
    let changes = format!("{proposed} change{}", if proposed == 1 { "" } else { "s" });
    let last = match (proposed, unsure) {
        (0, 0) => {
            "Nothing to change: today's pages read as those of the last sound run did.".into()
        }
        (_, 0) => format!("{changes} to make. Check the values, edit the spider and run it again."),
        _ => format!("{changes} to make, and {unsure} without a proposal."),
    };
    print(&format!("{text}{last}\n"));
    Ok(u8::from(unsure > 0))
}

async fn advise(engine: &Engine, kept: &[Kept], repairer: Repairer) -> CrawlResult<Advice> {
    let today = fetch_all(engine, kept).await?;
    let moves = Moves::of(engine, kept, &today);
    let mut all = Advice::default();
    let mut items: Vec<(ItemType, Vec<usize>)> = Vec::new();
    for (index, page) in kept.iter().enumerate() {
        for item in engine.items_of(page).await {
            match items.iter_mut().find(|(known, _)| known.is(&item)) {
                Some((_, pages)) if pages.contains(&index) => {}
                Some((_, pages)) => pages.push(index),
                None => items.push((item, vec![index])),
            }
        }
    }
    for rule in kept.chunk_by(|a, b| a.rule == b.rule).map(|pages| pages[0].rule) {
        all.add(moves.advice(rule, repairer));
        if !today.iter().any(|page| page.rule == Some(rule)) {
            let written = printable(engine.router.table.rules[rule].written);
            let _ = writeln!(
                all.text,
                "{written}\n  no proposal: none of its pages could be fetched again\n"
            );
            all.unsure += 1;
        }
    }
    for (item, pages) in items {
        let is_its = |today: &&Today| match today.kept {
            Some(index) => pages.contains(&index),
            None => pages.iter().any(|&index| today.rule == Some(kept[index].rule)),
        };
        let twin = |today: &Today| pages.iter().position(|&index| today.kept == Some(index));
        let old = pages.iter().map(|&index| &kept[index].page).collect();
        let new: Vec<_> = today.iter().filter(is_its).map(|one| (&one.page, twin(one))).collect();
        if !new.is_empty() {
            all.add((repairer.item)(&Case { item, old, new }));
        }
    }
    Ok(all)
}

/// The kept pages, and the start pages for their links. A page that is gone is looked for where
/// its link now leads, and else another of its rule is taken.
async fn fetch_all(engine: &Engine, kept: &[Kept]) -> CrawlResult<Vec<Today>> {
    let mut fetcher = Fetcher { engine, asked: Vec::new(), today: Vec::new() };
    for (index, old) in kept.iter().enumerate().filter(|(_, old)| !old.is_form) {
        fetcher.fetch(old.page.url(), Some(old), Some(index)).await?;
    }
    for url in engine.settings.starts.start_urls.iter().take(FEW) {
        fetcher.fetch(url, None, None).await?;
    }
    // A site may answer for every page that is gone with a redirect to its home page.
    let starts = &engine.settings.starts.start_urls;
    let is_sent_home = |today: &Today| {
        let url = today.page.url();
        let is_home = url.path() == "/" && url.query().is_none() || starts.contains(url);
        is_home && today.kept.is_some_and(|index| kept[index].page.url() != url)
    };
    for today in fetcher.today.iter_mut().filter(|today| is_sent_home(today)) {
        (today.rule, today.kept) = (None, None);
    }
    // A listing that has moved must be found before the pages that it leads to.
    for _ in 0..FEW {
        let known = fetcher.today.len();
        let moves = Moves::of(engine, kept, &fetcher.today);
        let is_lost = |&index: &usize| fetcher.today.iter().all(|today| today.kept != Some(index));
        let lost = (0..kept.len()).filter(is_lost).filter(|&index| !kept[index].is_form);
        let mut wanted = Vec::new();
        for index in lost {
            let rule = kept[index].rule;
            let is_new = |url: &&Url| {
                fetcher.asked.iter().all(|(own, _)| own != *url)
                    && wanted.iter().all(|(own, _, _)| own != *url)
            };
            let moved = moves.new_place(kept[index].page.url()).filter(is_new);
            let has_enough =
                fetcher.today.iter().filter(|one| one.rule == Some(rule)).count() >= FEW;
            let other = || moves.links_for(rule).find(is_new).filter(|_| !has_enough);
            let url = moved.or_else(other).cloned();
            wanted.extend(url.map(|url| (url, &kept[index], moved.map(|_| index))));
        }
        for (url, like, index) in wanted {
            fetcher.fetch(&url, Some(like), index).await?;
        }
        if fetcher.today.len() == known {
            break;
        }
    }
    Ok(fetcher.today)
}

struct Fetcher<'a> {
    engine: &'a Engine,
    /// Each with the key of its session.
    asked: Vec<(Url, Option<String>)>,
    today: Vec<Today>,
}

impl Fetcher<'_> {
    async fn fetch(&mut self, url: &Url, like: Option<&Kept>, kept: Option<usize>) -> CrawlResult {
        let asked = (url.clone(), like.and_then(|like| like.page.session()).map(Into::into));
        if self.asked.contains(&asked) {
            return Ok(());
        }
        self.asked.push(asked);
        let rule = like.map(|like| like.rule);
        match self.engine.revisit(url, like).await? {
            Ok(page) if (200..300).contains(&page.status()) => {
                self.today.push(Today { page, rule, kept })
            }
            Ok(page) => tracing::warn!("{}: status {}", without_password(url), page.status()),
            Err(failure) => tracing::warn!("{failure}"),
        }
        Ok(())
    }
}
