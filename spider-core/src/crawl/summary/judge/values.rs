//! Fields that still match, but now hold something else.

use super::chance::Share;
use super::{Case, ENOUGH};
use crate::crawl::summary::fields::{ItemCount, KindCount, Values};
use crate::crawl::summary::kind::Kind;
use crate::crawl::summary::verdict::Reason;

pub(super) fn changed(case: &Case) -> Vec<Reason> {
    let Some(history) = &case.history else { return Vec::new() };
    let mut reasons = Vec::new();
    for kind in &case.run.fields {
        for (field, filled, now) in kind.columns() {
            // Older runs are compared too, since a site may change a part of its pages each day.
            let change = history.since_accepted().iter().enumerate().find_map(|(age, run)| {
                let earlier = run.kind(&kind.item)?;
                let (_, filled_then, then) = earlier.columns().find(|column| column.0 == field)?;
                let is_same_items = || has_same_items(earlier, kind, field);
                let overnight = || {
                    other_texts(then, now, is_same_items)
                        .or_else(|| placeholder((then, filled_then), (now, filled)))
                        .filter(|_| age == 0)
                };
                Some((run, other_kind(then, now).or_else(overnight)?))
            });
            reasons.extend(change.map(|(run, Change { now, then, page })| {
                let name = history.name(run);
                let message =
                    format!("`{}.{field}` now holds {now}. In {name} it held {then}.", kind.item);
                Reason::new(message, page.or(case.run.item_page()))
            }));
        }
    }
    reasons
}

struct Change<'a> {
    now: String,
    then: String,
    page: Option<&'a str>,
}

/// Most values are of kinds that the field hardly ever had.
fn other_kind<'a>(then: &Values, now: &'a Values) -> Option<Change<'a>> {
    let is_new = |kind: Kind| share(then, |old| old.is_like(kind)).rate() <= 0.1;
    let new_kinds: Vec<_> = now.kinds.keys().copied().filter(|&kind| is_new(kind)).collect();
    let new_now = share(now, |kind| new_kinds.contains(&kind));
    let new_then = share(then, |kind| new_kinds.iter().any(|new| new.is_like(kind)));
    if new_now.rate() - new_then.rate() <= 0.5 || !new_then.is_surely_below(new_now) {
        return None;
    }
    let (new_kind, new) = commonest(now, is_new)?;
    let (old_kind, old) = commonest(then, |_| true)?;
    let describe = |kind: Kind, example: &KindCount, values| {
        let count = share(values, |other| other.plural() == kind.plural());
        format!("{} such as {:?} ({count})", kind.plural(), example.example)
    };
    let page = new.page.as_deref();
    Some(Change { now: describe(new_kind, new, now), then: describe(old_kind, old, then), page })
}

/// Both are text, which no shape tells apart. But names that were each an item's own are now a few
/// labels, or the same items have lost every one of their few labels.
fn other_texts<'a>(
    then: &Values,
    now: &'a Values,
    is_same_items: impl Fn() -> bool,
) -> Option<Change<'a>> {
    let (texts_then, texts_now) = (share(then, Kind::is_text), share(now, Kind::is_text));
    if [texts_then, texts_now].iter().any(|texts| texts.part < ENOUGH || texts.rate() < 0.5) {
        return None;
    }
    let (distinct_then, distinct_now) = (then.sketch.distinct(), now.sketch.distinct());
    let has_collapsed = then.is_varied(texts_then.whole)
        && 4 * distinct_now <= texts_now.whole
        && 5 * distinct_now <= distinct_then;

    // Labels with digits in them, such as a day of delivery, may all move on overnight.
    let were_labels = share(then, |kind| kind == Kind::Words).rate() > 0.5
        && (3..=texts_then.whole / 4).contains(&distinct_then)
        && 3 * then.sketch.commonest().1 <= 2 * texts_then.whole;
    let (kept, known) = then.sketch.kept_in(&now.sketch);
    let are_gone =
        kept == 0 && (known >= 3 || now.is_varied(texts_now.whole)) && !is_reworded(then, now);
    if !(has_collapsed || were_labels && are_gone && is_same_items()) {
        return None;
    }
    let (new, old) = (commonest(now, Kind::is_text)?.1, commonest(then, Kind::is_text)?.1);
    let describe =
        |distinct: u64, texts: Share, example: &KindCount| match distinct.min(texts.whole) {
            1 => format!("{:?} in all {} items", example.example, texts.whole),
            count => format!(
                "{count} different texts in {} items, such as {:?}",
                texts.whole, example.example
            ),
        };
    let page = new.page.as_deref();
    let now = describe(distinct_now, texts_now, new);
    Some(Change { now, then: describe(distinct_then, texts_then, old), page })
}

/// Whether the labels are only written in another way, as `Alder` may become `ALDER Ltd`.
fn is_reworded(then: &Values, now: &Values) -> bool {
    let [then, now] = [then, now].map(|values| {
        let labels = values.firsts.iter().map(|(_, text)| text.to_lowercase());
        labels.filter(|label| label.len() >= 3).collect::<Vec<_>>()
    });
    then.iter().any(|old| now.iter().any(|new| new.contains(old) || old.contains(new)))
}

/// Each item had a value of its own, and now nearly all have one stand-in, such as a price of 0 that a
/// script fills in or the address of a blank image. Any other amount may be a sale at one price.
fn placeholder(
    (then, filled_then): (&Values, u64),
    (now, filled): (&Values, u64),
) -> Option<Change<'static>> {
    let (hash, count) = now.sketch.commonest();
    let distinct = then.sketch.distinct().min(filled_then);
    if filled.min(distinct) < ENOUGH || !then.is_varied(filled_then) || 10 * count < 9 * filled {
        return None;
    }
    let (_, value) = now.firsts.iter().find(|first| first.0 == hash)?;
    let is_zero = value.contains('0') && !value.contains(|c| matches!(c, '1'..='9'));
    let is_name = share(now, |kind| matches!(kind, Kind::Link | Kind::Code | Kind::Email));
    let example = then.firsts.first().map(|(_, old)| format!(", such as {old:?}"));
    (is_zero || is_name.rate() > 0.5).then(|| Change {
        now: format!("{value:?} in {} items", Share::new(count, filled)),
        then: format!("{distinct} different values{}", example.unwrap_or_default()),
        page: None,
    })
}

/// Whether some other field tells the items apart, and has kept most of its values.
fn has_same_items(then: &ItemCount, now: &ItemCount, except: &str) -> bool {
    then.columns().filter(|column| column.0 != except).any(|(name, filled, then)| {
        let now = now.columns().find(|column| column.0 == name);
        let (kept, known) = now.map_or((0, 0), |(.., now)| then.sketch.kept_in(&now.sketch));
        then.is_varied(filled) && known >= 8 && 3 * kept >= 2 * known
    })
}

fn share(values: &Values, is_counted: impl Fn(Kind) -> bool) -> Share {
    let part = values.kinds.iter().filter(|(kind, _)| is_counted(**kind));
    let whole = values.kinds.values().map(|kind| kind.count).sum();
    Share::new(part.map(|(_, kind)| kind.count).sum(), whole)
}

fn commonest(values: &Values, is_counted: impl Fn(Kind) -> bool) -> Option<(Kind, &KindCount)> {
    let kinds = values.kinds.iter().map(|(&kind, count)| (kind, count));
    kinds.filter(|(kind, _)| is_counted(*kind)).max_by_key(|(_, kind)| kind.count)
}
