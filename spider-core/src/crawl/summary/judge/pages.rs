//! Pages that fail, and rules that no longer fire.

use std::collections::BTreeMap;

use super::chance::Share;
use super::items::likely_cause;
use super::{Case, ENOUGH, TOLERANCE, percent};
use crate::crawl::base::{Cause, Failure};
use crate::crawl::summary::counts::Summary;
use crate::crawl::summary::rules::{Examples, RuleCount};
use crate::crawl::summary::verdict::Reason;

/// A host that was most of the crawl has blocked it for good. What lies behind its pages is unknown,
/// so their number does not matter, unless the user has set a limit.
pub(super) fn blocked(case: &Case) -> Vec<Reason> {
    let Case { run, limits, .. } = case;
    let Some((block, answers)) = &run.lasting_block else { return Vec::new() };
    let count = run.failures.get(&Cause::Blocked).map_or(0, |group| group.count);
    if count == 0 || !run.is_most(*answers) || limits.max_failed.is_some() {
        return Vec::new();
    }
    let host = block.url().host_str().unwrap_or_default();
    let whom = block.session().map_or("the crawl".into(), |key| format!("the session {key:?}"));
    let message = format!(
        "{host} still blocked {whom} after every pause. Failed as \"blocked\": {count}.\n{:.300}",
        block.detail()
    );
    vec![Reason::new(message, Some(block.url().as_str())).allowed_by("--max-failed PERCENT")]
}

/// Nothing says what a damaged record held, so no share of them is small enough.
pub(super) fn damaged(case: &Case) -> Vec<Reason> {
    let reason = |group: &Examples| {
        let first = group.examples.first().map_or("", Failure::detail);
        let count = group.count;
        let records =
            if count == 1 { "A record is".into() } else { format!("{count} records are") };
        Reason::new(format!("{records} damaged, so pages may be missing or old:\n{first}"), None)
    };
    case.run.failures.get(&Cause::BadArchive).map(reason).into_iter().collect()
}

/// Most pages of an item rule have failed, or more of all pages than the user allows.
pub(super) fn failed(case: &Case) -> Vec<Reason> {
    let run = case.run;
    let Some(limit) = case.limits.max_failed else {
        return (0..run.rules.len()).filter_map(|index| mostly_failed(case, index)).collect();
    };
    let failed = Share::new(run.failed_pages, run.pages + run.unfetched);
    if failed.rate() <= limit + TOLERANCE {
        return Vec::new();
    }
    let message = format!("{failed} pages failed, and --max-failed allows {}.", percent(limit));
    vec![with_example(message, &run.failures)]
}

fn mostly_failed(case: &Case, index: usize) -> Option<Reason> {
    let is_most = |lost: Share, run: &Summary| {
        lost.rate() > 0.5 && (lost.is_past_a_bad_day() || run.items == 0)
    };
    let rule = &case.run.rules[index];
    let now = losses(rule);
    let last = case.history.as_ref().map(|history| history.last());
    let then = last.and_then(|last| same_rule(last, case.run, index)).map(losses);
    // If a sound run was as bad, it has been accepted.
    let is_normal = (then.zip(last))
        .is_some_and(|(then, last)| is_most(then, last) && !then.is_surely_below(now));
    if !rule.makes_items || !is_most(now, case.run) || is_normal {
        return None;
    }
    let then = then.map(|then| format!(", against {then} in the last sound run"));
    let message = format!("{now} pages of `{}` failed{}.", rule.rule, then.unwrap_or_default());
    Some(with_example(message, &rule.losses))
}

/// A 404 or 410 is the site's own word that a page is gone. Once enough pages have shown that a rule
/// fits, those say nothing against it: old lists and sitemaps are full of them.
fn losses(rule: &RuleCount) -> Share {
    let groups = [404, 410].into_iter().filter_map(|status| rule.losses.get(&Cause::Http(status)));
    let fits = rule.tried().saturating_sub(rule.lost()) >= ENOUGH;
    let gone = if fits { groups.map(|group| group.count).sum() } else { 0 };
    Share::new(rule.lost() - gone, rule.tried() - gone)
}

/// Adds the commonest cause, and a page that has it.
fn with_example(mut message: String, failures: &BTreeMap<Cause, Examples>) -> Reason {
    let commonest = failures.iter().max_by_key(|(_, group)| group.count);
    let example = commonest.and_then(|(_, group)| group.examples.first());
    if let Some((cause, group)) = commonest {
        message += &format!(" The main cause is {cause} ({}).", group.count);
    }
    // The first line of an extraction's error only names the page.
    let details = example.map_or("", Failure::detail).lines();
    let details = details.skip(usize::from(example.map(Failure::kind) == Some(&Cause::Extraction)));
    if example.is_some_and(|failure| failure.status().is_none()) {
        details.take(3).for_each(|line| message += &format!("\n{:.300}", line.trim()));
    }
    Reason::new(message, example.map(|failure| failure.url().as_str()))
}

/// A rule that used to take pages is given none.
pub(super) fn stopped(case: &Case) -> Vec<Reason> {
    let Case { run, history: Some(history), .. } = case else { return Vec::new() };
    let check = |(index, rule): (usize, &RuleCount)| {
        let pages = |past: &Summary| Some(same_rule(past, run, index)?.pages);
        let then = same_rule(history.last(), run, index)?;
        if rule.tried() > 0
            || history.comes_and_goes(pages)
            || !history.is_fall(then.pages, 0, history.is_restless(pages))
        {
            return None;
        }
        let example = then.page.as_ref().map(|page| format!(", such as {page}"));
        let message = format!(
            "`{}` took no page, against {} in the last sound run{}.{}",
            rule.rule,
            then.pages,
            example.unwrap_or_default(),
            likely_cause(run, Some(history.last())),
        );
        Some(Reason::new(message, run.start_page.as_deref()))
    };
    let rules = run.rules.iter().enumerate().filter(|_| !run.is_incremental());
    rules.filter_map(check).collect()
}

fn same_rule<'a>(past: &'a Summary, run: &Summary, index: usize) -> Option<&'a RuleCount> {
    past.position_of_rule(run, index).map(|at| &past.rules[at])
}
