//! The report's charts, of this run over time and of a job over its runs.

use super::html::{percent, section, text, wrap};
use crate::crawl::run::timeline::Point;
use crate::crawl::summary::{Summary, Verdict};

const MOST_RUNS: usize = 60;
const MOST_FIELDS: usize = 40;
const NO_ITEMS: &str = "no items";

pub(super) fn over_time(points: &[Point]) -> String {
    let spans = || points.windows(2).map(|pair| (pair[0], pair[1]));
    let rates = spans().map(|(from, to)| (from.seconds, to.seconds, to.rate_since(from)));
    let latencies =
        spans().filter_map(|(from, to)| Some((from.seconds, to.seconds, to.latency_since(from)?)));
    let charts =
        steps("Pages a second", rates.collect()) + &steps("Mean latency, ms", latencies.collect());
    section("Speed", wrap("div class=charts", charts))
}

/// Each value holds from one time to another.
fn steps(title: &str, spans: Vec<(f64, f64, f64)>) -> String {
    let end = spans.last().map_or(0.0, |span| span.1).max(0.001);
    let top = spans.iter().map(|span| span.2).fold(0.001, f64::max);
    let place = |seconds: f64, value: f64| {
        format!("{:.1},{:.1} ", LEFT + seconds / end * WIDTH, BOTTOM - value / top * HEIGHT)
    };
    let ends = spans.iter().flat_map(|&(from, to, value)| [place(from, value), place(to, value)]);
    let line = format!("<polyline points='{}'/>", ends.collect::<String>());
    let digits = usize::from(top < 100.0);
    frame(title, "", &format!("{top:.digits$}"), ["", &format!("{end:.1} s")], &line)
}

pub(super) fn over_runs(summary: &Summary) -> String {
    if summary.past.is_empty() {
        return String::new();
    }
    let earlier = &summary.past[summary.past.len().saturating_sub(MOST_RUNS - 1)..];
    let runs: Vec<_> = earlier.iter().chain([summary]).collect();
    let counts = |title, count: fn(&Summary) -> u64| {
        let top = runs.iter().map(|run| count(run)).fold(1, u64::max);
        let value = |run| Some((count(run) as f64 / top as f64, count(run).to_string()));
        columns(title, &top.to_string(), &runs, runs.iter().map(|&run| value(run)).collect())
    };
    let mut charts = counts("Items", |run| run.items) + &counts("Failures", Summary::failed);

    // A run without items has no fields, so those of the latest that has any are shown.
    let fills: Vec<_> = runs.iter().map(|run| run.fills()).collect();
    for field in
        fills.iter().rfind(|fills| !fills.is_empty()).into_iter().flatten().take(MOST_FIELDS)
    {
        let name = field.count.name();
        let values = fills.iter().map(|fills| {
            let count = &fills.iter().find(|fill| fill.count.name() == name)?.count;
            Some((
                count.matched as f64 / count.read.max(1) as f64,
                percent(count.matched, count.read),
            ))
        });
        charts += &columns(&format!("{name} found"), "100%", &runs, values.collect());
    }
    let legend = "<p class=legend>Each column is a run. A shaded one was \
        <i class=broken></i>broken or failed, or <i class=incomplete></i>incomplete.</p>";
    section(
        &format!("The last {} runs", runs.len()),
        format!("{legend}<div class=charts>{charts}</div>"),
    )
}

/// A column for each run that has a value, which is its share of the height and its text. The verdict
/// is only a shade behind it, so that a field that is fine in a broken run does not look at fault.
fn columns(
    title: &str,
    top: &str,
    runs: &[&Summary],
    values: Vec<Option<(f64, String)>>,
) -> String {
    let name = |run: &Summary| {
        let day = run.started.map(|time| time.strftime("%F").to_string()).unwrap_or_default();
        format!("#{}, {day}", run.run.unwrap_or_default())
    };
    let step = WIDTH / runs.len() as f64;
    let width = (step * 0.6).min(24.0);
    let column = |(index, run): (usize, &&Summary)| {
        let rect = |class: &str, width: f64, height: f64| {
            let x = LEFT + (index as f64 + 0.5) * step - width / 2.0;
            let y = BOTTOM - height;
            format!(
                "<rect class='{class}' x={x:.1} y={y:.1} width={width:.1} height={height:.1} />"
            )
        };
        let verdict = run.verdict;
        let (share, figure) =
            values[index].as_ref().map_or((0.0, NO_ITEMS), |(it, text)| (*it, text));
        let shade =
            (verdict != Verdict::Sound).then(|| rect(&format!("shade {verdict}"), step, BOTTOM));
        let height = if share > 0.0 { (share * HEIGHT).max(1.5) } else { 0.0 };
        format!(
            "<g><title>{}, {verdict}: {}</title>{}{}</g>",
            name(run),
            text(figure),
            shade.unwrap_or_default(),
            rect("value", width, height),
        )
    };
    let marks: String = runs.iter().enumerate().map(column).collect();
    let latest = values.last().and_then(Option::as_ref).map_or(NO_ITEMS, |value| &value.1);
    frame(title, latest, top, [&name(runs[0]), &name(runs[runs.len() - 1])], &marks)
}

const LEFT: f64 = 46.0;
const WIDTH: f64 = 250.0;
const BOTTOM: f64 = 70.0;
const HEIGHT: f64 = 62.0;

/// `ends` label the two ends of the time axis.
fn frame(title: &str, latest: &str, top: &str, ends: [&str; 2], marks: &str) -> String {
    let (title, latest) = (text(title), text(latest));
    let (right, ceiling) = (LEFT + WIDTH, BOTTOM - HEIGHT);
    format!(
        "<section><h3>{title} <b>{latest}</b></h3><svg viewBox='0 0 300 88' role=img aria-label='{title}'>\
         <path d='M{LEFT} {ceiling}H{right}M{LEFT} {BOTTOM}H{right}'/>{marks}\
         <text x={LEFT} y=85>{}</text><g text-anchor=end><text x=42 y=12>{top}</text>\
         <text x=42 y=73>0</text><text x={right} y=85>{}</text></g></svg></section>",
        ends[0], ends[1]
    )
}
