//! Whether an item that a run did not find is known to be gone.
//!
//! It is if its page was read or answered 404 or 410. It is also if nothing led to its page, and no
//! page that might have done so went unread.

use foldhash::{HashMap, HashSet};

use super::buckets::{Buckets, Row};
use super::lists::{Appender, for_each_text};
use crate::crawl::base::CrawlResult;
use crate::crawl::store::{Baseline, List, PageRecord, PageState, Runs};

/// The tag of an item's row. That of a page's row is its state.
const ITEM: u8 = u8::MAX;
/// In the key of an item from format 1, whose page is not known.
const NO_PAGE: u128 = 1 << 64;
const ALL: (u64, u64) = (0, u64::MAX);

/// The items that were not found, grouped with the records of their pages.
pub(super) struct Missing {
    rows: Buckets,
    count: u64,
    /// For each rule of which a page was read, in this run or the last, whether one gave requests.
    leads: HashMap<u32, bool>,
    /// How many records came before the latest retry.
    retried: u64,
}

/// What a run has left unread.
#[derive(Default)]
struct Gaps {
    /// Whether it has a page that might have led to others.
    hides_pages: bool,
    rules: HashSet<u32>,
    has_failed: bool,
}

impl Missing {
    pub fn new(pages: u64) -> Self {
        Self { rows: Buckets::new(pages), count: 0, leads: HashMap::default(), retried: 0 }
    }

    pub fn add(&mut self, page: Option<u64>, item: &[u8]) -> CrawlResult {
        self.count += 1;
        let key = page.map_or(NO_PAGE | u128::from(self.count), u128::from);
        self.rows.push(Row { key, tag: ITEM, value: 0, item })
    }

    /// Shows `decide` each item, and whether it is gone. `is_whole` says that the run has passed
    /// over nothing for which it has no record, as it does past `--max-depth`.
    pub fn settle(
        mut self,
        store: &mut dyn Runs,
        baseline: &Baseline,
        run: u32,
        is_whole: bool,
        mut decide: impl FnMut(&mut dyn Runs, &[u8], bool) -> CrawlResult,
    ) -> CrawlResult {
        self.read_pages(store, baseline.stamp.number, true)?;
        self.read_pages(store, run, false)?;
        let gaps = self.find_gaps(store, run, baseline.is_migrated)?;
        if self.count == 0 {
            return Ok(());
        }
        let is_unlinked = is_whole && !gaps.hides_pages;
        self.rows.for_each_key(|rows| {
            let mut visits = visits(rows, self.retried).peekable();
            let is_gone = match visits.peek() {
                None if rows[0].key >= NO_PAGE => is_unlinked && gaps.rules.is_empty(),
                // Its page may be one that has failed under a URL without tracking parameters.
                None if !baseline.drops_tracking => is_unlinked && !gaps.has_failed,
                None => is_unlinked,
                Some(_) => visits.all(|page| match page.state {
                    PageState::Refused | PageState::Failed => false,
                    // The page that it led to was left to another visit, which may have failed.
                    PageState::Duplicate => !gaps.rules.contains(&page.rule),
                    _ => true,
                }),
            };
            let mut items = rows.iter().filter(|row| row.tag == ITEM);
            items.try_for_each(|row| decide(store, row.item, is_gone))
        })
    }

    /// Of an earlier run, it only matters which pages were read.
    fn read_pages(&mut self, store: &mut dyn Runs, run: u32, is_earlier: bool) -> CrawlResult {
        let mut place = 0;
        for_each_text(store, List::Pages(run), ALL, |text| {
            for mut page in PageRecord::parse_all(&text) {
                place += 1;
                let is_read = matches!(page.state, PageState::Read | PageState::Led);
                if is_read {
                    *self.leads.entry(page.rule).or_default() |= page.state == PageState::Led;
                }
                match page.state {
                    PageState::Known => {}
                    _ if is_earlier && is_read => page.state = PageState::Known,
                    _ if is_earlier => continue,
                    PageState::Retry => self.retried = place,
                    _ => {}
                }
                self.rows.push(row_of(page, place))?;
            }
            Ok(())
        })
    }

    /// Also notes each unread page that an earlier run has read, so that the next run knows it.
    /// A run of format 1 kept no records, so it may have read any page.
    fn find_gaps(
        &mut self,
        store: &mut dyn Runs,
        run: u32,
        follows_format_1: bool,
    ) -> CrawlResult<Gaps> {
        let mut gaps = Gaps::default();
        let mut known = Appender::new(List::Pages(run));
        self.rows.for_each_key(|rows| {
            let was_read = rows.iter().any(|row| row.tag == PageState::Known as u8);
            for page in visits(rows, self.retried) {
                // A page that has always been closed, as a basket is, has never led anywhere.
                let counts = match page.state {
                    PageState::Failed => true,
                    PageState::Refused | PageState::Missing => was_read || follows_format_1,
                    PageState::Blank => was_read,
                    _ => continue,
                };
                let has_callback = page.rule != PageRecord::NO_CALLBACK;
                let may_ask = has_callback && self.leads.get(&page.rule) != Some(&false);
                gaps.hides_pages |= counts && (page.hides_links || may_ask);
                // These are taken at their word if the next run finds them so again.
                if matches!(page.state, PageState::Missing | PageState::Blank) {
                    continue;
                }
                gaps.rules.insert(page.rule);
                gaps.has_failed |= page.state == PageState::Failed;
                if was_read {
                    known.push(store, PageRecord::mark(page.id, PageState::Known).to_string())?;
                }
            }
            Ok(())
        })?;
        known.flush(store).map(|_| gaps)
    }
}

fn row_of(page: PageRecord, place: u64) -> Row<'static> {
    let value =
        u128::from(place) << 64 | u128::from(page.hides_links) << 32 | u128::from(page.rule);
    Row { key: page.id.into(), tag: page.state as u8, value, item: &[] }
}

/// This run's records among the rows of one page, without those that a retry has replaced.
fn visits(rows: &[Row], retried: u64) -> impl Iterator<Item = PageRecord> {
    let is_visit =
        |row: &&Row| ![ITEM, PageState::Known as u8, PageState::Retry as u8].contains(&row.tag);
    let is_late = move |row: &Row| (row.value >> 64) as u64 > retried;
    let was_retried = retried > 0 && rows.iter().filter(is_visit).any(is_late);
    let standing = rows.iter().filter(is_visit).filter(move |row| !was_retried || is_late(row));
    standing.filter_map(|row| {
        let state = PageState::from_number(row.tag)?;
        let hides_links = row.value >> 32 & 1 == 1;
        Some(PageRecord { id: row.key as u64, rule: row.value as u32, hides_links, state })
    })
}
