//! `--report`: one page with no scripts and nothing to fetch. What is wrong comes first.

mod changes;
mod charts;
mod html;

use self::html::{Bar, bars, percent, prose, quotes, section, text, wrap};
use super::timeline::Point;
use crate::crawl::summary::{Summary, Verdict};

pub(super) const OPENING: &str = "<!DOCTYPE html><!-- typed-spider report -->";
/// More of one cause would push the rest of the report out of sight.
const SHOWN_FAILURES: usize = 3;

pub(super) fn html(summary: &Summary, points: &[Point]) -> String {
    let statuses = summary.statuses.iter().map(|(&status, &count)| {
        Bar::share(status, count, summary.statuses.values().sum()).red_if(status >= 400)
    });
    let skipped = summary.skipped.values().sum();
    let skips = summary.skipped.iter().map(|(why, &count)| Bar::share(why, count, skipped));
    let samples = summary
        .fields
        .iter()
        .map(|kind| section(&format!("Sample {} items", kind.item), quotes(&kind.samples)));
    [
        head(summary),
        verdict(summary),
        failures(summary),
        section(
            &format!("Warnings ({})", summary.warnings.count),
            quotes(&summary.warnings.examples),
        ),
        section("Traps", quotes(&summary.traps)),
        charts::over_runs(summary),
        summary.changes.as_ref().map(changes::list).unwrap_or_default(),
        section("Pages for each rule", rules(summary)),
        section("Fields found", fields(summary)),
        samples.collect(),
        section("Counters", counters(summary)),
        section("Statuses", bars(statuses)),
        section("Links skipped", bars(skips)),
        charts::over_time(points),
    ]
    .join("\n")
}

fn head(summary: &Summary) -> String {
    let name = text(&summary.name);
    let date = summary.started.map(|time| time.strftime("%F %H:%M UTC").to_string());
    let run = summary.run.map(|number| format!(", run {number}"));
    format!(
        "{OPENING}<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\
         <title>{name}: crawl report</title><style>{}</style><header><h1>{name}</h1> <time>{}{}</time></header>",
        include_str!("style.css"),
        date.unwrap_or_default(),
        run.unwrap_or_default(),
    )
}

fn verdict(summary: &Summary) -> String {
    let title = match summary.verdict {
        Verdict::Sound if summary.accepted => "Sound, and accepted as the new normal",
        Verdict::Sound => "Sound",
        Verdict::Incomplete => "Incomplete",
        Verdict::Broken => "Broken",
        Verdict::Failed => "Failed",
    };
    let reasons = summary.reasons.iter().map(|reason| {
        let check = reason.check().map(|check| format!("<br>Try <code>{}</code>", text(&check)));
        format!("<li>{}{}", prose(&reason.message), check.unwrap_or_default())
    });
    format!(
        "<div class='verdict {}'><h2>{title}</h2><p>{}</p>{}{}</div>",
        summary.verdict,
        text(&summary.totals()),
        wrap("ul", reasons.collect()),
        wrap("p", text(&summary.ways_to_allow())),
    )
}

fn failures(summary: &Summary) -> String {
    let (failed, tried) = (summary.failed_pages, summary.pages + summary.unfetched);
    let figure = format!("{failed} of {tried} ({})", percent(failed, tried));
    let good = tried.saturating_sub(failed);
    let pages = Bar { label: "Pages that failed".into(), figure, good, bad: failed, whole: tried };
    let mut content = bars((failed > 0).then_some(pages));
    let mut causes: Vec<_> = summary.failures.iter().collect();
    causes.sort_by_key(|(_, group)| std::cmp::Reverse(group.count));
    for (cause, group) in causes {
        content += &wrap("h3", text(&format!("Failed: {cause} ({})", group.count)));
        content += &quotes(&group.examples[..group.examples.len().min(SHOWN_FAILURES)]);
    }
    content += &wrap("p", text(&summary.repeats_text()));
    section("Failures", if content.is_empty() { "<p>None.</p>".into() } else { content })
}

fn rules(summary: &Summary) -> String {
    let whole = summary.rules.iter().map(|rule| rule.tried()).max().unwrap_or(0);
    bars(summary.rules.iter().map(|rule| {
        let bad = rule.failed + rule.unfetched;
        let figure = match (rule.tried(), bad) {
            (0, _) => "never fired".into(),
            (tried, 0) => tried.to_string(),
            (tried, _) => format!("{bad} of {tried} failed"),
        };
        Bar { label: rule.rule.clone(), figure, good: rule.tried().saturating_sub(bad), bad, whole }
    }))
}

/// A bar is as long as a share of the pages that were tried, so that failures leave it short.
fn fields(summary: &Summary) -> String {
    let item_rules = || summary.rules.iter().filter(|rule| rule.makes_items);
    let lost: u64 = item_rules().map(|rule| rule.lost()).sum();
    let tried: u64 = item_rules().map(|rule| rule.tried()).sum();
    let read_share = 1.0 - lost as f64 / tried.max(1) as f64;
    let rows = bars(summary.fills().into_iter().map(|fill| {
        let (matched, read) = (fill.count.matched, fill.count.read);
        let whole = (read as f64 / read_share.max(1e-6)).round() as u64;
        let figure = format!("{matched} of {read} ({})", percent(matched, read));
        Bar {
            label: fill.count.name(),
            figure,
            good: matched,
            bad: whole.saturating_sub(read),
            whole,
        }
    }));
    let note =
        format!("<p class=legend>Red stands for the {lost} of {tried} item pages that failed.</p>");
    if lost > 0 && !rows.is_empty() { note + &rows } else { rows }
}

fn counters(summary: &Summary) -> String {
    let whole = summary.counters.values().copied().max().unwrap_or(0);
    bars(
        summary.counters.iter().map(|(name, &count)| Bar {
            figure: count.to_string(),
            ..Bar::share(name, count, whole)
        }),
    )
}
