//! Fields whose selectors have stopped matching, or match less than the user asks.

use typed_spider_select::diagnostic::suggest;

use super::chance::Share;
use super::history::History;
use super::{Case, TOLERANCE, percent};
use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::settings::VerdictSettings;
use crate::crawl::summary::counts::Summary;
use crate::crawl::summary::fields::FieldCount;
use crate::crawl::summary::fills::Fill;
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

/// Whether `wanted` is `field` or `item.field`.
fn is_named(wanted: &str, item: &str, field: &str) -> bool {
    wanted == field
        || wanted.strip_prefix(item).and_then(|rest| rest.strip_prefix('.')) == Some(field)
}

/// The user's limit for a field. Of several, the last wins.
fn limit_of(case: &Case, Fill { count, is_column }: &Fill) -> Option<f64> {
    let mut limits = case.limits.min_filled.iter().filter(|_| *is_column);
    Some(limits.rfind(|(wanted, _)| is_named(wanted, &count.item, &count.field))?.1)
}

fn share(count: &FieldCount) -> Share {
    Share::new(count.matched, count.read)
}

pub(super) fn under_limits(case: &Case) -> Vec<Reason> {
    let check = |fill: &Fill| {
        let now = share(&fill.count);
        let limit = percent(limit_of(case, fill).filter(|&limit| now.rate() < limit - TOLERANCE)?);
        let name = fill.count.name();
        let message =
            format!("`{name}` was found in {now} items, and --min-filled asks for {limit}.");
        Some(Reason::new(message, fill.count.missed_on.as_deref()))
    };
    case.run.fills().iter().filter_map(check).collect()
}

pub(super) fn stopped(case: &Case) -> Vec<Reason> {
    let Some(history) = &case.history else { return Vec::new() };
    let past: Vec<_> = history.all().iter().map(|&run| (run, run.fills())).collect();
    let fields = case.run.fills().into_iter().filter(|fill| limit_of(case, fill).is_none());
    fields.filter_map(|fill| has_stopped(&fill, history, &past)).collect()
}

/// Whether the field was only on every page for a while, as an old price is during a sale.
fn is_back_to_normal(now: Share, earlier: Vec<Share>) -> bool {
    let runs = |is_counted: &dyn Fn(f64) -> bool| {
        earlier.iter().filter(|then| is_counted(then.rate())).count()
    };
    // A run without any match may have had a wrong selector, so it takes several.
    let as_low = runs(&|rate| rate < 0.5 && rate <= 2.0 * now.rate());
    if now.part > 0 {
        as_low > runs(&|rate| rate == 0.0)
    } else {
        as_low > runs(&|rate| rate >= USUAL).max(2)
    }
}

fn has_stopped(
    Fill { count, is_column }: &Fill,
    history: &History,
    past: &[(&Summary, Vec<Fill>)],
) -> Option<Reason> {
    let earlier = past.iter().map_while(|(run, fills)| {
        let mut counts = fills.iter().map(|fill| &fill.count);
        Some((*run, counts.find(|then| then.is(&count.item, &count.field))?))
    });
    let earlier: Vec<_> = earlier.collect();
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
    let usual = usual.filter(|(_, then)| {
        now.rate() < 0.5 && is_sure(share(then)) && !is_back_to_normal(now, shares().collect())
    });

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
    Some(if *is_column {
        reason.allowed_by(format!("--min-filled {}=0%", count.field))
    } else {
        reason
    })
}
