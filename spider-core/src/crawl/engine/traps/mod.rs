//! Notices traps: shapes of URL that take many pages, and neither give an item nor lead to one.
//!
//! A page leads only to the pages that it is the first to link to. So a listing is no trap, while
//! its endless variants, which show the same products again, are one.

mod leads;
mod shape;
mod streaks;

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use url::Url;

use self::leads::{Leads, Node};
use self::shape::{Kind, Shape, Shapes, pattern, shapes_of};
use self::streaks::Streaks;
use super::output::PageOutput;
use crate::crawl::base::{Cause, CrawlResult, unique_id};
use crate::crawl::store::{Entry, Note, Role, Seen, Store};
use crate::crawl::summary::Trap;

/// A trap is named once it has taken a page for so many that gave items. A listing whose products
/// were all found by another way takes fewer.
const ITEM_PAGES_A_PAGE: u64 = 4;
const MOST_SUSPECTS: usize = 256;
const MOST_NAMED: usize = 3;
const LONGEST_SHOWN: usize = 300;

pub(super) struct Traps {
    leads: Leads,
    streaks: Streaks,
    suspects: HashMap<u64, Suspect>,
    /// The suspects that are traps, as of the latest review.
    traps: HashSet<u64>,
    item_pages: u64,
}

/// A shape that has taken many pages.
struct Suspect {
    kind: Kind,
    deny: String,
    example: Url,
}

/// A page without items, which waits for the store to say which of its links are new.
pub(super) struct Barren {
    /// Its family comes first. Those past `counted` do not count the page as theirs.
    shapes: Shapes,
    counted: usize,
    url: Url,
    /// For each request, its family and a bit for each of `shapes` that it has too.
    links: Vec<(Node, u64)>,
}

impl Traps {
    pub fn new(has_job: bool) -> Self {
        Self {
            leads: Leads::new(has_job),
            streaks: Streaks::default(),
            suspects: HashMap::default(),
            traps: HashSet::default(),
            item_pages: 0,
        }
    }

    /// Marks an entry that is in a trap to go last, and says whether that is a change.
    pub fn put_last(&self, entry: &mut Entry) -> bool {
        let is_caught = !self.traps.is_empty()
            && entry.priority() == 0
            && is_found(entry)
            && shapes_of(&entry.request.url).iter().any(|shape| self.traps.contains(&shape.id));
        entry.route.is_last |= is_caught;
        is_caught
    }

    /// Sees what has come of an entry. Pass the result to `count` once the store has the page.
    pub fn observe(&mut self, entry: &Entry, output: &PageOutput) -> Option<Box<Barren>> {
        let url = &entry.request.url;
        let was_read = output.tally.pages > 0;
        let is_missing = |cause: &Cause| matches!(cause, Cause::Http(404 | 410));
        let has_failed = output.failures.iter().any(|failure| !is_missing(failure.kind()));
        if entry.route.role == Role::Sitemap || has_failed && !was_read {
            return None;
        }
        let mut shapes = shapes_of(url);
        self.leads.visit(Node::of(shapes[0].id));
        let counted = if was_read && is_found(entry) { shapes.len() } else { 0 };
        // A `deny` holds for the end of a redirect too.
        if let Some(end) = output.tally.url().filter(|end| *end != url) {
            shapes.extend(shapes_of(end));
        }

        let has_items = !output.items.is_empty() || !output.tally.dropped.is_empty();
        self.item_pages += u64::from(has_items);
        // A page that has failed, or is too large to keep track of, has the benefit of the doubt.
        if has_items || has_failed || output.has_offered || shapes.len() > u64::BITS as usize {
            for shape in shapes {
                self.leads.mark(Node::of(shape.id));
                self.streaks.end(shape.id);
            }
            return None;
        }
        let links = output.requests.iter().map(|link| {
            let own = shapes_of(&link.entry.request.url);
            let has = |shape: &Shape| u64::from(own.iter().any(|own| own.id == shape.id));
            (Node::of(own[0].id), shapes.iter().rfold(0, |bits, shape| bits << 1 | has(shape)))
        });
        Some(Box::new(Barren { links: links.collect(), shapes, counted, url: url.clone() }))
    }

    /// `seen` is what the duplicate filter made of each of the page's requests.
    pub fn count(&mut self, page: &Barren, seen: &[Seen]) {
        let mut has_left_its_family = false;
        let new_links = page.links.iter().zip(seen).filter(|(_, seen)| **seen == Seen::New);
        for (&(family, shared), _) in new_links {
            has_left_its_family |= shared & 1 == 0;
            let left = page.shapes.iter().enumerate().filter(|(at, _)| shared >> at & 1 == 0);
            left.for_each(|(_, shape)| self.leads.link(Node::of(shape.id), family));
        }
        let mut is_due = false;
        for (at, &shape) in page.shapes.iter().enumerate().take(page.counted).skip(1) {
            let is_fruitful = self.leads.is_fruitful(Node::of(shape.id));
            // A query may have a name twice.
            let is_repeat = page.shapes[..at].iter().any(|other| other.id == shape.id);
            // Where a fruitful shape leads is no longer followed up, so any way out may be to items.
            if is_fruitful && has_left_its_family {
                self.streaks.end(shape.id);
            } else if !is_repeat
                && self.streaks.add(shape.id, is_fruitful).is_multiple_of(many_pages(is_fruitful))
            {
                self.suspect(shape, &page.url);
                is_due = true;
            }
        }
        if is_due {
            self.review();
        }
    }

    fn suspect(&mut self, Shape { id, kind }: Shape, url: &Url) {
        let has_login = !url.username().is_empty() || url.password().is_some();
        let has_room = self.suspects.len() < MOST_SUSPECTS || self.suspects.contains_key(&id);
        let deny = pattern(url, kind).filter(|deny| deny.len() <= LONGEST_SHOWN);
        if let Some(deny) = deny.filter(|_| has_room && !has_login) {
            self.suspects.insert(id, Suspect { kind, deny, example: url.clone() });
        }
    }

    fn review(&mut self) {
        self.suspects.retain(|&id, _| {
            let is_fruitful = self.leads.is_fruitful(Node::of(id));
            self.streaks.pages(id, is_fruitful) >= many_pages(is_fruitful)
        });
        let undecided = self.leads.undecided();
        let suspects = self.suspects.keys().copied();
        self.traps = suspects.filter(|&id| !undecided.contains(&Node::of(id))).collect();
    }

    /// Shares what it knows with the run's other processes, so that none names a shape that has
    /// given items in another. Call it before each commit.
    pub fn save(&mut self, store: &mut dyn Store) -> CrawlResult {
        for (_, news) in store.new_notes(Note::Leads)? {
            self.leads.hear(&news.unwrap_or_default());
        }
        self.review();
        let news = self.leads.take_news();
        news.map_or(Ok(()), |news| store.put_note(Note::Leads, &unique_id(), Some(&news)))
    }

    /// The largest traps, without those that are only another way to describe one of them.
    pub fn named(&self) -> Vec<Trap> {
        let sized = self.traps.iter().map(|&id| {
            let is_fruitful = self.leads.is_fruitful(Node::of(id));
            (is_fruitful, Reverse(self.streaks.pages(id, is_fruitful)), self.suspects[&id].kind, id)
        });
        let mut sized: Vec<_> = sized.collect();
        sized.sort_unstable();
        let mut named = Vec::new();
        let mut covered = Vec::new();
        for (is_fruitful, Reverse(pages), _, id) in sized {
            if named.len() == MOST_NAMED || pages * ITEM_PAGES_A_PAGE <= self.item_pages {
                continue;
            }
            let Suspect { deny, example, .. } = &self.suspects[&id];
            if !shapes_of(example).iter().any(|shape| covered.contains(&shape.id)) {
                covered.push(id);
                let example = format!("{:.LONGEST_SHOWN$}", example.as_str());
                named.push(Trap { pages, example, deny: (!is_fruitful).then(|| deny.clone()) });
            }
        }
        named
    }
}

/// How many pages in a row make a trap. A shape that has led to items before is given longer.
fn many_pages(is_fruitful: bool) -> u64 {
    if is_fruitful { 500 } else { 100 }
}

/// Whether a page has led to it, so that a `deny` could keep it out.
fn is_found(entry: &Entry) -> bool {
    !entry.route.is_seed && entry.route.role != Role::Sitemap
}
