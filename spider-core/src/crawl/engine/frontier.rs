//! Which host gets the next visit. Hosts take turns, and one with none under way goes first, so
//! that slow hosts cannot crowd out the rest. A host or a page that must wait holds no place.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use tokio::time::Instant;

/// Hosts that are waiting out a delay cost no connection, so this many may have a visit at once.
const HOSTS_AT_ONCE: usize = 2048;
/// A host with this many pages waiting for a retry gets no new ones, which might fail as well.
const MAX_DEFERRED: usize = 1000;

/// `T` is a page that has been taken from the store, and has come back to wait.
pub(super) struct Frontier<T> {
    hosts: HashMap<Arc<str>, Host<T>>,
    /// The hosts waiting for a first visit, and for a further one.
    lanes: [VecDeque<Arc<str>>; 2],
    /// How many visits may be under way when a host of each lane gets one.
    limits: [usize; 2],
    visits: usize,
    visits_a_host: usize,
    /// By time, and then in order: a page that becomes due, or else the end of a host's pause.
    timers: BTreeMap<(Instant, u64), (Arc<str>, Option<T>)>,
    timers_set: u64,
    /// The hosts that were passed over while no new page could be taken.
    held_back: Vec<Arc<str>>,
}

struct Host<T> {
    visits: usize,
    may_have_entries: bool,
    is_in_lane: [bool; 2],
    is_paused: bool,
    /// After a pause it has one visit at a time, until one gets through.
    is_on_trial: bool,
    /// The pages that have come back, due or not.
    deferred: usize,
    due: VecDeque<T>,
}

impl<T> Host<T> {
    fn new() -> Self {
        Self {
            visits: 0,
            may_have_entries: false,
            is_in_lane: [false; 2],
            is_paused: false,
            is_on_trial: false,
            deferred: 0,
            due: VecDeque::new(),
        }
    }

    fn wants_visit(&self, most: usize) -> bool {
        !self.is_paused
            && self.visits < if self.is_on_trial { 1 } else { most }
            && (!self.due.is_empty() || self.may_have_entries && self.deferred < MAX_DEFERRED)
    }

    fn is_idle(&self) -> bool {
        self.visits + self.deferred == 0
            && !(self.may_have_entries || self.is_paused)
            && self.is_in_lane == [false; 2]
    }
}

impl<T> Frontier<T> {
    pub fn new(concurrency: usize, connections: usize) -> Self {
        // The spare visits keep a host's slots busy while other pages are in their callbacks.
        // With one slot there is none, and pages come in the order of the queue.
        Self {
            hosts: HashMap::default(),
            lanes: Default::default(),
            limits: [HOSTS_AT_ONCE.max(2 * connections), 2 * connections],
            visits: 0,
            visits_a_host: 2 * concurrency - 1,
            timers: BTreeMap::new(),
            timers_set: 0,
            held_back: Vec::new(),
        }
    }

    pub fn wake(&mut self, name: &str) {
        self.update(name.into(), |host| host.may_have_entries = true);
    }

    /// Whether a host that is not yet known could have a visit at once.
    pub fn has_room(&self) -> bool {
        self.visits < self.limits[0] && self.lanes[0].is_empty()
    }

    /// A host that may have a visit now, with a page of its own if one is due. Answer with `started`.
    /// Unless it `may_take` a new page, only a host with one that is due is given.
    pub fn next(&mut self, may_take: bool) -> Option<(Arc<str>, Option<T>)> {
        self.fire_timers();
        for (lane, limit) in self.limits.into_iter().enumerate() {
            while self.visits < limit
                && let Some(name) = self.lanes[lane].pop_front()
            {
                let host = self.hosts.get_mut(&name)?;
                host.is_in_lane[lane] = false;
                if !may_take && host.due.is_empty() && host.may_have_entries {
                    host.may_have_entries = false;
                    self.held_back.push(Arc::clone(&name));
                } else if host.wants_visit(self.visits_a_host) {
                    let due = host.due.pop_front();
                    host.deferred -= usize::from(due.is_some());
                    return Some((name, due));
                }
                self.update(name, |_| {});
            }
        }
        None
    }

    /// New pages may be taken again.
    pub fn refill(&mut self) {
        std::mem::take(&mut self.held_back).iter().for_each(|name| self.wake(name));
    }

    pub fn has_deferred(&self) -> bool {
        !self.timers.is_empty()
    }

    pub fn started(&mut self, name: Arc<str>) {
        self.visits += 1;
        self.update(name, |host| host.visits += 1);
    }

    /// Ends a visit for which the store had no entry.
    pub fn exhausted(&mut self, name: Arc<str>) {
        self.visits -= 1;
        self.update(name, |host| {
            host.visits -= 1;
            host.may_have_entries = false;
        });
    }

    pub fn finished(&mut self, name: Arc<str>) {
        self.visits -= 1;
        self.update(name, |host| {
            host.visits -= 1;
            host.is_on_trial = host.is_paused;
        });
    }

    /// Ends a visit whose page is to be tried again at `until`.
    pub fn defer(&mut self, name: Arc<str>, page: T, until: Instant) {
        self.set_timer(until, &name, Some(page));
        self.update(Arc::clone(&name), |host| host.deferred += 1);
        self.finished(name);
    }

    /// Ends a visit whose host is to have no other before `until`.
    pub fn pause(&mut self, name: Arc<str>, page: T, until: Instant) {
        if self.hosts.get(&name).is_some_and(|host| !host.is_paused) {
            self.set_timer(until, &name, None);
        }
        self.update(Arc::clone(&name), |host| {
            host.is_paused = true;
            host.deferred += 1;
            host.due.push_front(page);
        });
        self.finished(name);
    }

    fn set_timer(&mut self, until: Instant, name: &Arc<str>, page: Option<T>) {
        self.timers_set += 1;
        self.timers.insert((until, self.timers_set), (Arc::clone(name), page));
    }

    fn fire_timers(&mut self) {
        while let Some(timer) = self.timers.first_entry()
            && timer.key().0 <= Instant::now()
        {
            let (name, page) = timer.remove();
            self.update(name, |host| match page {
                Some(page) => host.due.push_back(page),
                None => host.is_paused = false,
            });
        }
    }

    fn update(&mut self, name: Arc<str>, change: impl FnOnce(&mut Host<T>)) {
        let host = self.hosts.entry(Arc::clone(&name)).or_insert_with(Host::new);
        change(host);
        let lane = usize::from(host.visits > 0);
        if host.wants_visit(self.visits_a_host) {
            if !std::mem::replace(&mut host.is_in_lane[lane], true) {
                self.lanes[lane].push_back(name);
            }
        } else if host.is_idle() {
            self.hosts.remove(&name);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Starts every visit that may start, and names each by its host and its page, if one was due.
    fn start_all(frontier: &mut Frontier<u8>) -> String {
        let start = || {
            let (host, page) = frontier.next(true)?;
            frontier.started(Arc::clone(&host));
            Some(format!("{host}{}", page.map_or(String::new(), |page| page.to_string())))
        };
        std::iter::from_fn(start).collect::<Vec<_>>().join(" ")
    }

    fn after(seconds: u64) -> Instant {
        Instant::now() + Duration::from_secs(seconds)
    }

    #[test]
    fn hosts_take_turns_and_an_idle_one_goes_first_even_past_the_limit() {
        let mut frontier = Frontier::new(2, 2);
        ["a", "b"].iter().for_each(|host| frontier.wake(host));
        assert_eq!(start_all(&mut frontier), "a b a b");
        frontier.wake("c");
        assert_eq!(start_all(&mut frontier), "c");
    }

    #[tokio::test(start_paused = true)]
    async fn a_deferred_page_holds_no_place_and_comes_first_once_it_is_due() {
        let mut frontier = Frontier::new(1, 9);
        frontier.wake("a");
        assert_eq!(start_all(&mut frontier), "a");
        frontier.defer("a".into(), 7, after(8));
        assert_eq!(start_all(&mut frontier), "a");
        tokio::time::sleep_until(after(8)).await;
        frontier.finished("a".into());
        assert_eq!(start_all(&mut frontier), "a7");
    }

    #[tokio::test(start_paused = true)]
    async fn a_paused_host_gets_no_visit_and_then_one_until_that_gets_through() {
        let mut frontier = Frontier::new(2, 9);
        frontier.wake("a");
        assert_eq!(start_all(&mut frontier), "a a a");
        (1..=3).for_each(|page| frontier.pause("a".into(), page, after(60)));
        assert_eq!(start_all(&mut frontier), "");
        tokio::time::sleep_until(after(60)).await;
        assert_eq!(start_all(&mut frontier), "a3");
        frontier.finished("a".into());
        assert_eq!(start_all(&mut frontier), "a2 a1 a");
    }
}
