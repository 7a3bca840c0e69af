//! The ways to select a value, each with a cost: how likely it is to go wrong on another page, or
//! after a small change to the site. What is anchored on meaning costs 1 or 2, and a position 5 or more.

mod data;
mod label;
mod list;
mod names;
mod path;
mod pattern;
mod step;

use typed_spider_core::{Selection, Selector};

pub(crate) use self::list::list_ways;
pub(crate) use self::names::Topic;
pub(crate) use self::path::{Path, paths};
pub(crate) use self::pattern::escaped;
use crate::outline::{Id, Outline};
use crate::place::{Fit, Place, places};
use crate::source::Source;

pub(crate) use self::data::shapes;

#[derive(Clone, Debug)]
pub(crate) struct Way {
    pub source: Source,
    pub cost: f32,
    /// The node that a selector is meant to find.
    pub node: Option<Id>,
}

/// What the ways are for.
#[derive(Clone, Copy)]
pub(crate) struct Goal<'a> {
    pub topic: &'a Topic,
    /// Whether the node is one of a list, and so has no position of its own.
    pub is_list: bool,
    /// The row that selectors start from.
    pub row: Option<Id>,
}

/// Every way to `value` on a page, from the cheapest. None has been tried: see [`Way::screen`].
pub(crate) fn ways(outline: &Outline, value: &str, goal: Goal) -> Vec<Way> {
    let places = places(outline, value);
    let mut ways: Vec<_> = places.iter().flat_map(|place| ways_to(outline, place, goal)).collect();
    ways.extend(data::ways(outline, value, goal));
    ways.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    ways
}

/// The ways to one place, in no order. None has been tried: see [`Way::screen`].
pub(crate) fn ways_to(outline: &Outline, place: &Place, goal: Goal) -> Vec<Way> {
    let mut paths = paths(outline, place.node, goal);
    let mut cost = place.cost;
    if let Some(name) = &place.attribute {
        paths = paths.into_iter().map(|path| path.attribute(name)).collect();
        cost -= goal.topic.affinity(name).min(0.8);
    }
    let readings = match &place.fit {
        Fit::Part(part) => {
            let mut readings = pattern::readings(part, goal.topic);
            readings.extend(list::leaving_out(outline, place, part, goal));
            readings
        }
        Fit::Whole | Fit::Link => vec![pattern::Reading::default()],
    };
    let mut ways = Vec::new();
    for path in &paths {
        for reading in &readings {
            let source = Source { is_link: place.fit == Fit::Link, ..reading.apply(path.source()) };
            ways.push(Way {
                source,
                cost: cost + path.cost + reading.cost,
                node: Some(place.node),
            });
        }
    }
    ways
}

impl Way {
    /// What its selector finds, if it has one.
    pub fn select<'p>(&self, outline: &Outline<'p>, row: Option<Id>) -> Option<Selection<'p>> {
        let text = self.source.arguments.first()?;
        let selector = match self.source.name {
            "css" => Selector::css(text).ok()?,
            "xpath" => Selector::xpath(text).ok()?,
            _ => return None,
        };
        Some(match row {
            Some(row) => outline.nodes[row].found.select(&selector),
            None => outline.page.select(&selector),
        })
    }

    /// A quick test on the page that it was made from: whether its selector finds its node, and
    /// early enough. It spares most ways a real trial.
    pub fn screen(&self, outline: &Outline, goal: Goal) -> bool {
        let Some(node) = self.node else { return true };
        let Some(found) = self.select(outline, goal.row) else { return false };
        // A regex passes over the matches that it does not fit.
        let most = match (goal.is_list, self.source.has("re")) {
            (true, _) => usize::MAX,
            (false, true) => 30,
            (false, false) => 1,
        };
        found.iter().take(most).any(|found| outline.id_of(&found) == Some(node))
    }
}
