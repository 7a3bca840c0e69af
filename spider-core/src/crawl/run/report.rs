//! `--report`: one page with no scripts and nothing to fetch. All text in it is escaped.

use quick_xml::escape::escape;

use super::timeline::Point;
use crate::crawl::summary::{Examples, Summary};
use crate::extract::printable;

pub(super) const OPENING: &str = "<!DOCTYPE html><!-- typed-spider report -->";

pub(super) fn html(spider: &str, summary: &Summary, points: &[Point]) -> String {
    let spans = || points.windows(2).map(|pair| (pair[0], pair[1]));
    let rates = spans().map(|(from, to)| (from.seconds, to.seconds, to.rate_since(from)));
    let latencies =
        spans().filter_map(|(from, to)| Some((from.seconds, to.seconds, to.latency_since(from)?)));
    let rates = chart("Pages a second", rates.collect());
    let latencies = chart("Mean latency, ms", latencies.collect());
    let rules = summary.rules.iter().map(|rule| match rule.failed {
        0 => (rule.rule.clone(), rule.pages),
        failed => (format!("{} ({failed} failed)", rule.rule), rule.pages),
    });
    let mut parts = vec![
        format!(
            "{OPENING}<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\
             <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\
             <title>{0}: crawl report</title><style>{1}</style><h1>{0}</h1><p>{2}</p>",
            escape(spider),
            include_str!("report.css"),
            escape(summary.to_string().lines().next().unwrap_or_default()),
        ),
        format!("<div class=charts>{rates}{latencies}</div>"),
        bars("Statuses", summary.statuses.clone(), summary.requests),
        bars("Pages for each rule", rules, summary.pages),
    ];
    for kind in summary.fields.iter().filter(|kind| kind.count > 0) {
        let title = format!("Fields filled, of {} {}", kind.count, kind.item);
        parts.push(bars(&title, kind.filled.iter().cloned(), kind.count));
        parts.push(quotes(&format!("Sample {} items", kind.item), &kind.samples));
    }
    parts.push(bars("Links skipped", summary.skipped.clone(), summary.skipped.values().sum()));
    parts.extend(
        summary.failures.iter().map(|(cause, group)| cases(&format!("Failed: {cause}"), group)),
    );
    parts.push(cases("Warnings", &summary.warnings));
    parts.join("\n")
}

/// Each value holds from one time to another.
fn chart(title: &str, spans: Vec<(f64, f64, f64)>) -> String {
    let end = spans.last().map_or(0.0, |span| span.1).max(0.001);
    let top = spans.iter().map(|span| span.2).fold(0.001, f64::max);
    let place = |seconds: f64, value: f64| {
        format!("{:.1},{:.1} ", 50.0 + seconds / end * 390.0, 120.0 - value / top * 110.0)
    };
    let ends = spans.iter().flat_map(|&(from, to, value)| [place(from, value), place(to, value)]);
    let line: String = ends.collect();
    let digits = usize::from(top < 100.0);
    format!(
        "<section><h2>{title}</h2><svg viewBox='0 0 445 140' role=img aria-label='{title}'>\
         <path d='M50 10H440M50 120H440'/><polyline points='{line}'/><g text-anchor=end>\
         <text x=44 y=14>{top:.digits$}</text><text x=44 y=124>0</text>\
         <text x=440 y=137>{end:.1} s</text></g></svg></section>"
    )
}

fn bars(title: &str, rows: impl IntoIterator<Item = (impl ToString, u64)>, whole: u64) -> String {
    let row = |(name, count): (_, u64)| {
        let name = escape(ToString::to_string(&name));
        let share = count as f64 * 100.0 / whole.max(1) as f64;
        format!("<tr><td>{name}<td>{count} ({share:.0}%)<td><div style='width:{share:.1}%'></div>")
    };
    titled(title, "table", rows.into_iter().map(row).collect())
}

fn cases(title: &str, group: &Examples) -> String {
    quotes(&format!("{title} ({})", group.count), &group.examples)
}

fn quotes(title: &str, texts: &[impl ToString]) -> String {
    let quote = |text: &_| format!("<pre>{}</pre>", escape(printable(&ToString::to_string(text))));
    titled(title, "div", texts.iter().map(quote).collect())
}

fn titled(title: &str, tag: &str, content: String) -> String {
    let title = escape(title);
    if content.is_empty() { content } else { format!("<h2>{title}</h2><{tag}>{content}</{tag}>") }
}
