//! One run's summary from those of its resumes and workers, and the form in which a job keeps it.

use std::collections::BTreeMap;

use super::counts::Summary;
use super::fields::{FieldCount, ItemCount};

const STORED_HOSTS: usize = 5;
const STORED_EXAMPLES: usize = 3;
const STORED_CHANGE_BYTES: usize = 1000;

impl Summary {
    /// Adds the counts of another part of the same run, which may be of another build of the spider.
    ///
    /// What describes the run as a whole stays as it is: its name, number, ending, verdict, queue,
    /// changes and past.
    pub(crate) fn merge(&mut self, other: &Self) {
        self.started = self.started.into_iter().chain(other.started).min();
        self.seconds += other.seconds;
        self.pages += other.pages;
        self.items += other.items;
        self.requests += other.requests;
        self.retries += other.retries;
        self.cached += other.cached;
        self.replayed += other.replayed;
        self.cached_age_seconds = self.cached_age_seconds.max(other.cached_age_seconds);
        self.bytes += other.bytes;
        self.unrouted += other.unrouted;
        self.failed_pages += other.failed_pages;
        self.unfetched += other.unfetched;
        self.latency_seconds += other.latency_seconds;
        self.start_page = self.start_page.take().or_else(|| other.start_page.clone());
        if let Some((block, answers)) = other.lasting_block.clone() {
            self.note_lasting_block(block, answers);
        }
        add_up(&mut self.statuses, &other.statuses);
        add_up(&mut self.dropped, &other.dropped);
        add_up(&mut self.skipped, &other.skipped);
        add_up(&mut self.out_of_scope, &other.out_of_scope);
        other.counters.iter().for_each(|(name, &amount)| self.count(name, amount));
        self.warnings.merge(&other.warnings);
        for (cause, group) in &other.failures {
            self.failures.entry(cause.clone()).or_default().merge(group);
        }
        for (index, rule) in other.rules.iter().enumerate() {
            match self.position_of_rule(other, index) {
                Some(at) => self.rules[at].merge(rule),
                None => self.rules.push(rule.clone()),
            }
        }
        for kind in &other.fields {
            match self.fields.iter_mut().find(|own| own.item == kind.item) {
                Some(own) => ItemCount::merge(own, kind),
                None => self.fields.push(kind.clone()),
            }
        }
        for count in &other.matches {
            FieldCount::among(&mut self.matches, &count.item, &count.field).merge(count);
        }
    }

    /// A copy whose size depends on the spider alone, and not on the site or the run's length.
    pub(crate) fn for_storage(&self) -> Self {
        let mut copy = self.clone();
        copy.past = Default::default();
        let hosts = self.top_hosts(STORED_HOSTS);
        copy.out_of_scope = hosts.map(|(host, links)| (host.into(), links)).collect();
        copy.fields.iter_mut().for_each(ItemCount::shorten);
        let groups = copy.failures.values_mut().chain([&mut copy.warnings]);
        groups.for_each(|group| group.shorten(STORED_EXAMPLES));
        let losses = copy.rules.iter_mut().flat_map(|rule| rule.losses.values_mut());
        losses.for_each(|group| group.shorten(1));
        for sample in copy.changes.iter_mut().flat_map(|changes| &mut changes.samples) {
            sample.truncate(sample.floor_char_boundary(STORED_CHANGE_BYTES));
        }
        copy
    }
}

fn add_up<K: Ord + Clone>(totals: &mut BTreeMap<K, u64>, more: &BTreeMap<K, u64>) {
    more.iter().for_each(|(key, count)| *totals.entry(key.clone()).or_default() += count);
}
