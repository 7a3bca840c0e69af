//! The entities of one type, and which of them the page is about.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;
use typed_spider_select::data::Datum;
use typed_spider_select::data::schema::{
    Graph, Malformed, Role, Thing, has_type, id_of, is_reference, local_name, types_of,
};

use super::subject::{Rank, Subject, folded, name_of};
use crate::extract::page::Page;

/// Two nodes that differ in one of these are not one thing, whatever their names.
const IDENTIFIERS: &[&str] = &[
    "/sku",
    "/mpn",
    "/gtin",
    "/gtin13",
    "/productID",
    "/url",
    "/color",
    "/size",
    "/startDate",
    "/address/streetAddress",
];

/// The things that describe one entity, and their nodes. There is at least one.
#[derive(Clone, Default)]
struct Entity {
    things: Vec<usize>,
    nodes: Vec<u32>,
}

pub(super) struct Grouped {
    type_name: Box<str>,
    all: Vec<Entity>,
    /// The place in the document of each thing, with its entity, in order.
    places: Vec<(u32, usize)>,
    /// A malformed script that may hold another.
    suspect: Option<usize>,
    choice: OnceLock<Choice>,
}

struct Choice {
    /// Its place among all, and its nodes with those of its twins.
    main: Option<(usize, Vec<u32>)>,
    /// Whether the page shows which is the main one, so that no other could be.
    is_certain: bool,
    /// Those that the page declares as its own, or else all.
    listed: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Entities<'a> {
    page: &'a Page,
    graph: Graph<'a>,
    grouped: &'a Grouped,
}

impl<'a> Entities<'a> {
    pub(super) fn new(page: &'a Page, graph: Graph<'a>, grouped: &'a Grouped) -> Self {
        Self { page, graph, grouped }
    }

    pub fn count(self) -> usize {
        self.grouped.all.len()
    }

    pub fn all(self) -> Vec<Datum<'a>> {
        (0..self.grouped.all.len()).map(|at| self.entity(at)).collect()
    }

    pub fn main(self) -> Option<Datum<'a>> {
        self.choice().main.as_ref().map(|(_, nodes)| self.graph.entity(nodes))
    }

    /// The main one, and then the others.
    pub fn main_first(self) -> impl Iterator<Item = Datum<'a>> {
        let main = self.choice().main.as_ref().map(|&(at, _)| at);
        let others = (0..self.grouped.all.len()).filter(move |&at| Some(at) != main);
        self.main().into_iter().chain(others.map(move |at| self.entity(at)))
    }

    pub fn is_main_certain(self) -> bool {
        self.choice().is_certain
    }

    /// Those that the page declares as its own, or else all.
    pub fn listed(self) -> Vec<Datum<'a>> {
        self.choice().listed.iter().map(|&at| self.entity(at)).collect()
    }

    /// Those that are stated in this range of the document.
    pub fn within(self, range: Range<u32>) -> impl Iterator<Item = Datum<'a>> {
        let places = &self.grouped.places;
        let index = |place| places.partition_point(|&(other, _)| other < place);
        let mut seen = foldhash::HashSet::default();
        let inside = places[index(range.start)..index(range.end)].iter();
        inside.filter(move |(_, at)| seen.insert(*at)).map(move |&(_, at)| self.entity(at))
    }

    /// Whether rows that cover this range hold entities of their own. A page's only script may
    /// stand in a row by chance, as it does after an `li` that is not closed.
    pub fn is_in_rows(self, range: Range<u32>) -> bool {
        let things = &self.graph.statements.things;
        let is_lone_script =
            matches!(&self.grouped.all[..], [only] if !things[only.things[0]].is_microdata);
        !is_lone_script && self.within(range).next().is_some()
    }

    /// The error of a malformed script that may hold another.
    pub fn suspect(self) -> Option<&'a str> {
        self.grouped.suspect.map(|at| &*self.graph.statements.malformed[at].error)
    }

    fn entity(self, at: usize) -> Datum<'a> {
        self.graph.entity(&self.grouped.all[at].nodes)
    }

    fn choice(self) -> &'a Choice {
        self.grouped.choice.get_or_init(|| self.choose())
    }

    fn choose(self) -> Choice {
        let Grouped { all, type_name, suspect, .. } = self.grouped;
        let things = &self.graph.statements.things;
        let role = |entity: &Entity| entity.things.iter().map(|&at| things[at].role).max();
        if all.len() <= 1 && suspect.is_none() && all.iter().all(|e| role(e) >= Some(Role::Part)) {
            let main = all.first().map(|only| (0, only.nodes.clone()));
            return Choice { main, is_certain: true, listed: (0..all.len()).collect() };
        }

        let subject = Subject::of(self.page, self.graph);
        let mut known = HashMap::default();
        let mut rank = |at: usize| *known.entry(at).or_insert_with(|| subject.rank(&things[at]));
        let ranks: Vec<_> = all.iter().map(|e| e.things.iter().map(|&at| rank(at)).max()).collect();
        let best = (0..all.len()).max_by_key(|&at| {
            let first = all[at].things[0];
            let node = self.graph.value(things[first].node);
            let around = || std::iter::successors(things[first].parent, |&at| things[at].parent);
            let is_at_top = role(&all[at]) >= Some(Role::Top);
            // The variant that the page shows comes before its group.
            let is_shown_variant = ranks[at] == Some(Rank::Declared)
                && things[first].role == Role::Part
                && around()
                    .take(1)
                    .any(|at| has_type(self.graph.value(things[at].node), type_name));
            let is_exact =
                types_of(node).any(|own| own.eq_ignore_ascii_case(local_name(type_name)));
            let is_aside = role(&all[at]) < Some(Role::Part) && ranks[at] < Some(Rank::OnThisPage);
            let by_owner = (around().last().map(&mut rank), Reverse(around().count()));
            let by_itself = (is_at_top || is_shown_variant, !is_aside, ranks[at], is_at_top);
            (by_itself, by_owner, is_exact, Reverse(at))
        });
        // The first of a list, or a related thing, is not what the page is about.
        let best = best.filter(|&best| match role(&all[best]) {
            _ if ranks[best] >= Some(Rank::OnThisPage) => true,
            Some(Role::Top) if ranks[best] == Some(Rank::OnAnotherPage) => !self.is_listing(),
            Some(Role::Listed) => all.len() == 1 && ranks[best] == Some(Rank::Unknown),
            role => role >= Some(Role::Part),
        });
        let best_rank = best.and_then(|best| ranks[best]);
        let is_listed =
            |&at: &usize| best_rank != Some(Rank::Declared) || ranks[at] == Some(Rank::Declared);
        Choice {
            main: best.map(|best| (best, self.with_twins(best))),
            is_certain: best_rank >= Some(Rank::NamedInHeading),
            listed: (0..all.len()).filter(is_listed).collect(),
        }
    }

    /// Whether those at the top of the data have pages of their own, as the cards of a category do.
    /// Variants differ only in the query, and organizations in the host.
    fn is_listing(self) -> bool {
        let things = &self.graph.statements.things;
        let is_at_top = |&at: &usize| things[self.grouped.all[at].things[0]].role >= Role::Top;
        let mut paths = (0..self.count()).filter(is_at_top).filter_map(|at| {
            let url = self.page.resolve(&self.entity(at).text_at("/url")?).ok()?;
            Some(url.path().trim_end_matches('/').to_owned()).filter(|path| !path.is_empty())
        });
        paths.next().is_some_and(|first| paths.any(|other| other != first))
    }

    /// Adds the nodes of the same name, such as those of a shop's theme and of its reviews.
    fn with_twins(self, main: usize) -> Vec<u32> {
        const MOST_TWINS: usize = 8;
        let all = &self.grouped.all;
        let name = name_of(self.entity(main));
        let is_twin = |&other: &usize| {
            other != main
                && name.is_some()
                && name == name_of(self.entity(other))
                && !differ(self.page, self.entity(main), self.entity(other), IDENTIFIERS)
        };
        let twins = (0..all.len()).filter(is_twin).take(MOST_TWINS);
        [main].into_iter().chain(twins).flat_map(|at| &all[at].nodes).copied().collect()
    }
}

impl Grouped {
    pub fn of(page: &Page, graph: Graph, type_name: &str) -> Self {
        let things = &graph.statements.things;
        let mut all = by_id(page, graph, type_name);
        join_syntaxes(page, graph, &mut all);
        let placed = all.iter().enumerate().flat_map(|(at, entity)| {
            entity.things.iter().map(move |&thing| (things[thing].place, at))
        });
        let mut places: Vec<_> = placed.collect();
        places.sort_unstable();
        let may_hold =
            |script: &Malformed| script.names(type_name) || all.is_empty() && !script.has_types();
        Self {
            type_name: type_name.into(),
            places,
            suspect: graph.statements.malformed.iter().position(may_hold),
            all,
            choice: OnceLock::new(),
        }
    }
}

/// Nodes with one `@id` are one entity, unless their names show that a template has reused it. So
/// are a thing and what a review inside it says it is about.
fn by_id(page: &Page, graph: Graph, type_name: &str) -> Vec<Entity> {
    let things = &graph.statements.things;
    let mut entities: Vec<Entity> = Vec::new();
    let mut of_id = HashMap::default();
    let mut of_thing = HashMap::default();
    for at in graph.things_of(type_name) {
        let Thing { node, parent, .. } = things[at];
        let datum = graph.datum(node);
        let reviewed = || {
            let review = parent.filter(|_| datum.value.key() == "itemReviewed")?;
            of_thing.get(&things[review].parent?).copied()
        };
        let named = id_of(datum.value).map(|id| *of_id.entry(id).or_insert(entities.len()));
        let is_same = |&other: &usize| {
            let keys = ["/name", "/sku", "/startDate"];
            entities
                .get(other)
                .is_some_and(|e| !differ(page, graph.datum(e.nodes[0]), datum, &keys))
        };
        let reviewed = reviewed().filter(|_| named.is_none());
        let place = named.filter(is_same).or(reviewed).unwrap_or(entities.len());
        if place == entities.len() {
            entities.push(Entity::default());
        }
        of_thing.insert(at, place);
        let Entity { things, nodes } = &mut entities[place];
        things.push(at);
        // A bare reference adds nothing to what the others say.
        nodes.pop_if(|last| is_reference(graph.value(*last)));
        if nodes.is_empty() || !is_reference(datum.value) {
            nodes.push(node);
        }
    }
    entities
}

/// A page may state each thing in both JSON-LD and microdata. They are paired by name, in order.
fn join_syntaxes(page: &Page, graph: Graph, all: &mut Vec<Entity>) {
    let things = &graph.statements.things;
    let in_json_ld = all.partition_point(|entity| !things[entity.things[0]].is_microdata);
    if in_json_ld == 0 || in_json_ld == all.len() {
        return;
    }
    let name = |entity: &Entity| name_of(graph.entity(&entity.nodes));
    // With one of each, a name may be missing or have the site's added to it.
    let is_pair = all.len() == 2
        && name(&all[0]).zip(name(&all[1])).is_none_or(|(a, b)| a.contains(&b) || b.contains(&a));
    let key = |entity: &Entity| if is_pair { None } else { name(entity) };
    let mut unpaired: HashMap<_, VecDeque<usize>> = HashMap::default();
    for (at, entity) in all[..in_json_ld].iter().enumerate() {
        unpaired.entry(key(entity)).or_default().push_back(at);
    }
    for entity in all.split_off(in_json_ld) {
        const MOST_TRIED: usize = 8;
        let is_same = |&at: &usize| {
            !differ(page, graph.entity(&all[at].nodes), graph.entity(&entity.nodes), IDENTIFIERS)
        };
        let key = key(&entity);
        let twin =
            unpaired.get_mut(&key).filter(|_| is_pair || key.is_some()).and_then(|namesakes| {
                namesakes.remove(namesakes.iter().take(MOST_TRIED).position(is_same)?)
            });
        match twin {
            Some(twin) => {
                all[twin].things.extend(entity.things);
                all[twin].nodes.extend(entity.nodes);
            }
            None => all.push(entity),
        }
    }
}

fn differ(page: &Page, a: Datum, b: Datum, pointers: &[&str]) -> bool {
    pointers.iter().any(|&pointer| {
        let plain = |node: Datum| {
            let text = node.text_at(pointer)?;
            let url = (pointer == "/url").then(|| page.resolve(&text).ok()).flatten();
            Some(url.map_or_else(|| folded(&text), |url| url[url::Position::BeforePath..].into()))
        };
        plain(a).zip(plain(b)).is_some_and(|(a, b)| a != b)
    })
}
