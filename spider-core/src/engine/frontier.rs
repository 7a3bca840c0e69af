//! Which host gets the next visit. Hosts take turns, and one with none under way goes first, so
//! that slow or paused hosts cannot crowd out the rest.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

/// Hosts that are waiting out a delay cost no connection, so this many may have a visit at once.
const HOSTS_AT_ONCE: usize = 2048;

pub(super) struct Frontier {
    hosts: HashMap<Arc<str>, Host>,
    /// The hosts waiting for a first visit, and for a further one.
    lanes: [VecDeque<Arc<str>>; 2],
    /// How many visits may be under way when a host of each lane gets one.
    limits: [usize; 2],
    visits: usize,
    visits_a_host: usize,
}

#[derive(Default)]
struct Host {
    visits: usize,
    may_have_entries: bool,
    is_in_lane: [bool; 2],
}

impl Frontier {
    pub fn new(concurrency: usize, connections: usize) -> Self {
        // The spare visits keep a host's slots busy while other pages are in their callbacks.
        // With one slot there is none, and pages come in the order of the queue.
        Self {
            hosts: HashMap::default(),
            lanes: Default::default(),
            limits: [HOSTS_AT_ONCE.max(2 * connections), 2 * connections],
            visits: 0,
            visits_a_host: 2 * concurrency - 1,
        }
    }

    pub fn wake(&mut self, name: &str) {
        self.update(name.into(), |host| host.may_have_entries = true);
    }

    /// A host that may have a visit now. Answer with `started` or `exhausted`.
    pub fn next(&mut self) -> Option<Arc<str>> {
        for (lane, limit) in self.limits.into_iter().enumerate() {
            while self.visits < limit
                && let Some(name) = self.lanes[lane].pop_front()
            {
                let host = self.hosts.get_mut(&name)?;
                host.is_in_lane[lane] = false;
                if host.may_have_entries && host.visits < self.visits_a_host {
                    return Some(name);
                }
                self.update(name, |_| {});
            }
        }
        None
    }

    pub fn started(&mut self, name: Arc<str>) {
        self.visits += 1;
        self.update(name, |host| host.visits += 1);
    }

    pub fn exhausted(&mut self, name: Arc<str>) {
        self.update(name, |host| host.may_have_entries = false);
    }

    pub fn finished(&mut self, name: Arc<str>) {
        self.visits -= 1;
        self.update(name, |host| host.visits -= 1);
    }

    fn update(&mut self, name: Arc<str>, change: impl FnOnce(&mut Host)) {
        let host = self.hosts.entry(Arc::clone(&name)).or_default();
        change(host);
        let lane = usize::from(host.visits > 0);
        if host.may_have_entries && host.visits < self.visits_a_host {
            if !std::mem::replace(&mut host.is_in_lane[lane], true) {
                self.lanes[lane].push_back(name);
            }
        } else if host.visits == 0 && host.is_in_lane == [false; 2] {
            self.hosts.remove(&name);
        }
    }
}
