//! Fields whose selectors have stopped matching, or match less than the user asks.

use typed_spider_select::diagnostic::suggest;

use super::chance::Share;
use super::history::History;
use super::{Case, percent};
use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::settings::VerdictSettings;
use crate::crawl::summary::counts::Summary;
use crate::crawl::summary::fields::FieldCount;
use crate::crawl::summary::verdict::Reason;
use crate::extract::Schema;

/// A field that is this often there is taken to belong on every page.
const USUAL: f64 = 0.9;

/// Refuses a `--min-filled` that names no field.
pub(crate) fn check_limits(limits: &VerdictSettings, schemas: &[Schema]) -> CrawlResult {
    let columns =
        || schemas.iter().flat_map(|schema| schema.names().map(|name| (schema.name, name)));
    for (wanted, _) in &limits.min_filled {
        if !columns().any(|(item, field)| is_named(wanted, item, field)) {
            let advice = suggest(wanted, columns().map(|(_, field)| field));
            return Err(CrawlError::usage(format!(
                "--min-filled: no item has a field `{wanted}`; {advice}"
            )));
        }
    }
    Ok(())
}

/// Whether `wanted` is `field` or `item.field`, in any of the cases that serde may rename it to.
fn is_named(wanted: &str, item: &str, field: &str) -> bool {
    let plain = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    plain(wanted) == plain(field) || plain(wanted) == plain(&format!("{item}.{field}"))
}

/// Each field's count: by its selector's matches, and for one that has no selector by its values.
fn counts(run: &Summary) -> Vec<FieldCount> {
    let mut counts = run.matches.clone();
    for kind in run.fields.iter().filter(|kind| kind.count > 0) {
        // An item that a callback makes may have its fields from another type.
        let is_read = run.matches.iter().any(|count| count.item == kind.item);
        for (name, filled) in &kind.filled {
            let is_own = |count: &FieldCount| !is_read || count.item == kind.item;
            if !run.matches.iter().any(|count| is_own(count) && is_named(name, "", &count.field)) {
                let count = FieldCount::among(&mut counts, &kind.item, name);
                count.read = kind.count;
                count.matched = *filled;
                count.missed_on = run.item_page().map(Into::into);
            }
        }
    }
    counts
}

fn share(count: &FieldCount) -> Share {
    Share::new(count.matched, count.read)
}

pub(super) fn under_limits(case: &Case) -> Vec<Reason> {
    let counts = counts(case.run);
    let mut reasons = Vec::new();
    for (wanted, limit) in &case.limits.min_filled {
        for count in counts.iter().filter(|count| is_named(wanted, &count.item, &count.field)) {
            if share(count).rate() < *limit {
                let (name, now) = (count.name(), share(count));
                let limit = percent(*limit);
                let message = format!(
                    "`{name}` was found in {now} items, and --min-filled asks for {limit}."
                );
                reasons.push(Reason::new(message, count.missed_on.as_deref()));
            }
        }
    }
    reasons
}

pub(super) fn stopped(case: &Case) -> Vec<Reason> {
    let Some(history) = &case.history else { return Vec::new() };
    let has_limit = |count: &FieldCount| {
        case.limits.min_filled.iter().any(|(wanted, _)| is_named(wanted, &count.item, &count.field))
    };
    let past: Vec<_> = history.all().iter().map(|&run| (run, counts(run))).collect();
    let fields = counts(case.run).into_iter().filter(|count| !has_limit(count));
    fields.filter_map(|count| has_stopped(&count, history, &past)).collect()
}

fn has_stopped(
    count: &FieldCount,
    history: &History,
    past: &[(&Summary, Vec<FieldCount>)],
) -> Option<Reason> {
    let earlier: Vec<_> = (past.iter())
        .map_while(|(run, counts)| {
            Some((*run, counts.iter().find(|then| then.is(&count.item, &count.field))?))
        })
        .collect();
    let shares = || earlier.iter().map(|(_, then)| share(then));
    let now = share(count);

    // A field that was on nearly every page is now missing from most, at once or in steps.
    // Each run without a miss adds to the evidence, so a tiny site is watched too after some days.
    let unbroken: u64 =
        shares().take_while(|then| then.part == then.whole).map(|then| then.whole).sum();
    let is_sure =
        |then| now.is_surely_below(then) || now.is_surely_below(Share::new(unbroken, unbroken));
    let mut normal = earlier.iter().take(history.since_accepted().len());
    let usual = normal.find(|(_, then)| share(then).rate() >= USUAL);
    let usual = usual.filter(|(_, then)| now.rate() < 0.5 && is_sure(share(then)));

    // Any other must have all but vanished, and not be known to come and go as a sale's badge does.
    let has_vanished = |then: Share| now.rate() < then.rate() / 10.0 && now.is_surely_below(then);
    let occasional = earlier.first().filter(|(_, last)| {
        has_vanished(share(last)) && shares().all(|then| then.rate() > 2.0 * now.rate())
    });

    let (run, then) = usual.or(occasional)?;
    let page = if usual.is_some() { &count.missed_on } else { &then.matched_on };
    let message = format!(
        "`{}` was found in {now} items, against {} in {}.",
        count.name(),
        share(then),
        history.name(run)
    );
    let reason = Reason::new(message, page.as_deref().or(count.missed_on.as_deref()));
    Some(reason.allowed_by(format!("--min-filled {}=0%", count.field)))
}
