//! Which old page shows the same thing as a new one.

use typed_spider_core::Url;

use super::likeness;
use super::profile::Known;
use super::view::View;

/// The old page of the same URL, or else the one whose headline the new page has.
pub fn of_page(new: &View, old: &[View], fields: &[Known]) -> Option<usize> {
    let url = address(new.page.url());
    let by_url = old.iter().position(|old| url.is_some() && address(old.page.url()) == url);
    by_url.or_else(|| {
        let is_same = |&index: &usize| {
            let mut values =
                fields.iter().filter(|field| !field.is_list).flat_map(|field| &field.values[index]);
            values.any(|value| {
                let key = likeness::key(value);
                is_titled(&old[index], &key) && is_titled(new, &key)
            })
        };
        let mut same = (0..old.len()).filter(is_same);
        same.next().filter(|_| same.next().is_none())
    })
}

/// Without what a site changes when it moves house.
fn address(url: &Url) -> Option<(&str, &str, Option<&str>)> {
    Some((
        url.host_str()?.trim_start_matches("www."),
        url.path().trim_end_matches('/'),
        url.query(),
    ))
}

/// Whether the key starts the page's `<title>`, as the name of the site seldom does, and is most of it.
fn is_titled(view: &View, key: &str) -> bool {
    let title = view.handle("title").map_or("", |title| view.key(title.spots[0]));
    key.len() >= 12 && title.starts_with(key) && 2 * key.len() > title.len()
}

/// For each new row, the old one whose own values it has most of.
pub fn of_rows(new: &[View], fields: &[Known]) -> Vec<Option<usize>> {
    let mut owners: foldhash::HashMap<String, Option<usize>> = Default::default();
    for (row, values) in fields.iter().flat_map(|field| field.values.iter().enumerate()) {
        for value in values {
            let owner = owners.entry(likeness::key(value)).or_insert(Some(row));
            *owner = owner.filter(|&owner| owner == row);
        }
    }
    let twin = |view: &View| {
        let keys = (0..view.spots.len()).map(|spot| view.key(spot));
        // Another row may come to have a price or a count of this one.
        let is_telling =
            |key: &&str| (3..500).contains(&key.len()) && key.contains(char::is_alphabetic);
        let keys: std::collections::BTreeSet<_> = keys.filter(is_telling).collect();
        let mut votes = std::collections::BTreeMap::<usize, usize>::new();
        for (row, key) in keys.into_iter().filter_map(|key| Some(((*owners.get(key)?)?, key))) {
            *votes.entry(row).or_default() += key.len();
        }
        votes.into_iter().max_by_key(|&(_, votes)| votes).map(|(row, _)| row)
    };
    new.iter().map(twin).collect()
}
