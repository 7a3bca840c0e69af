//! Too few items: none, far fewer than before, or fewer than the user's limit.

use super::Case;
use super::history::History;
use crate::crawl::base::Skip;
use crate::crawl::summary::counts::Summary;
use crate::crawl::summary::verdict::Reason;

pub(super) fn too_few(case: &Case) -> Vec<Reason> {
    let run = case.run;
    let last = case.history.as_ref().map(History::last);
    let reason = |message: String| {
        let failure = run.failures.values().max_by_key(|group| group.count);
        let failure = failure.filter(|group| group.count > last.map_or(0, Summary::failed));
        let failed = failure.and_then(|group| group.examples.first()).map(|one| one.url().as_str());
        Reason::new(message + &likely_cause(run, last), failed.or(run.start_page.as_deref()))
    };
    let then = last.map(|last| format!(", against {} in the last sound run", last.items));
    let then = then.unwrap_or_default();
    if let Some(limit) = case.limits.min_items {
        let message =
            format!("The count of items is {}{then}, and --min-items asks for {limit}.", run.items);
        return Vec::from_iter((run.items < limit).then(|| reason(message)));
    }
    if !run.rules.iter().any(|rule| rule.makes_items) || run.is_incremental() {
        return Vec::new();
    }
    if run.items == 0 && last.is_none_or(|last| last.items > 0) {
        return vec![reason(format!("There are no items{then}.")).allowed_by("--min-items 0")];
    }
    let Some(history) = &case.history else { return Vec::new() };
    let of_kinds = run.fields.iter().filter(|_| run.fields.len() > 1).filter_map(|kind| {
        let count = |past: &Summary| Some(past.kind(&kind.item)?.count);
        let what = format!("{} items", kind.item);
        fall(history, &what, kind.count, count, history.is_restless(count))
            .filter(|_| !history.comes_and_goes(count))
    });
    let mut falls: Vec<_> = of_kinds.collect();
    if falls.is_empty() {
        falls.extend(fall(history, "Items", run.items, |past| Some(past.items), false));
    }
    falls.into_iter().map(|message| reason(message).allowed_by("--min-items N")).collect()
}

/// A fall by over a third since the last sound run, or by over half in smaller steps.
fn fall(
    history: &History,
    what: &str,
    now: u64,
    count: impl Fn(&Summary) -> Option<u64> + Copy,
    is_restless: bool,
) -> Option<String> {
    let then = count(history.last()).filter(|_| !history.has_dipped_to(now, count))?;
    if 3 * now < 2 * then && history.is_fall(then, now, is_restless) {
        return Some(format!("{what} fell to {now}, from {then} in the last sound run."));
    }
    let runs = history.since_accepted().iter().filter_map(|&run| Some((run, count(run)?)));
    let (at, (peak_run, peak)) = runs.clone().enumerate().max_by_key(|(_, (_, count))| *count)?;
    // A count that is back where it was before its peak has not decayed.
    let is_return = runs.skip(at).any(|(_, earlier)| 2 * earlier <= 3 * now);
    let has_decayed =
        2 * now < peak && now < then && !is_return && history.is_fall(peak, now, is_restless);
    let name = history.name(peak_run);
    has_decayed.then(|| format!("{what} have dwindled to {now}, from {peak} in {name}."))
}

/// What has taken the place of the missing pages or items, as a sentence after a space.
pub(super) fn likely_cause(run: &Summary, last: Option<&Summary>) -> String {
    let blank = Summary::default();
    let last = last.unwrap_or(&blank);
    let failures = run.failures.iter().map(|(cause, group)| {
        let then = last.failures.get(cause).map_or(0, |group| group.count);
        (group.count, then, format!("Failed as \"{cause}\""))
    });
    let is_telling = |(skip, _): &(&Skip, _)| !matches!(skip, Skip::Duplicate | Skip::Extension);
    let skips = run.skipped.iter().filter(is_telling).map(|(skip, &count)| {
        (count, last.skipped.get(skip).copied().unwrap_or(0), format!("Skipped as \"{skip}\""))
    });
    let drops = run.dropped.iter().map(|(stage, &count)| {
        (count, last.dropped.get(stage).copied().unwrap_or(0), format!("Dropped by {stage}"))
    });
    let grown = failures.chain(skips).chain(drops).filter(|(now, then, _)| now > then);
    match grown.max_by_key(|(now, then, _)| now - then) {
        Some((now, 0, what)) => format!(" {what}: {now}."),
        Some((now, then, what)) => format!(" {what}: {now}, up from {then}."),
        None => String::new(),
    }
}
