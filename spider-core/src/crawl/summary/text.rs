//! The summary as it is printed.

use std::fmt::{self, Display, Formatter};

use super::counts::Summary;
use super::rules::Examples;
use crate::crawl::base::Ending;

const SHOWN_EXAMPLES: usize = 3;

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.reasons.iter().try_for_each(|reason| writeln!(f, "{reason}"))?;
        let is_resumed = self.job.is_some_and(|[before, _]| before.done + before.failed > 0);
        let is_idle = self.ending == Ending::Finished && self.pages + self.failed() == 0;
        if let Some([_, now]) = self.job.filter(|_| is_resumed && is_idle) {
            let pages = count(now.done, "page");
            let items = count(now.items, "item");
            write!(f, "The job is already finished, with {pages} and {items}.")?;
            return self.write_advice(f);
        }
        let ending = match self.ending {
            Ending::Running => "Running for",
            Ending::Finished => "Finished in",
            Ending::Limit => "Reached its limit after",
            Ending::Interrupted | Ending::OutputClosed => "Interrupted after",
            Ending::Failed => "Stopped after",
        };
        let totals = format!("{}, {}", count(self.pages, "page"), count(self.items, "item"));
        write!(f, "{ending} {:.1} s: {totals}, {} failed", self.seconds, self.failed())?;
        let statuses =
            list(self.statuses.iter().map(|(status, &count)| (format!("× {status}"), count)));
        let megabytes = self.bytes as f64 / 1e6;
        let Self { requests, retries, .. } = self;
        let traffic = format!("{requests} ({statuses}), {retries} retried, {megabytes:.1} MB");
        row(f, "requests", traffic)?;
        if self.cached > 0 {
            let age = match self.cached_age_seconds {
                seconds @ ..120 => count(seconds, "second"),
                seconds @ ..7200 => count(seconds / 60, "minute"),
                seconds @ ..172_800 => count(seconds / 3600, "hour"),
                seconds => count(seconds / 86_400, "day"),
            };
            let responses = count(self.cached, "response");
            let text = format!("{responses}, up to {age} old; --refresh asks the site again");
            row(f, "cached", text)?;
        }

        let width = self.pages.to_string().len();
        for (index, rule) in self.rules.iter().enumerate() {
            let heading = if index == 0 { "rules" } else { "" };
            row(f, heading, format!("{:width$}  {}", rule.pages, rule.rule))?;
            match (rule.pages, rule.failed) {
                (0, _) if !is_resumed => f.write_str("  (never fired)")?,
                (_, 0) => {}
                (_, failed) => write!(f, "  ({failed} failed)")?,
            }
        }
        if self.unrouted > 0 {
            let what = "hand-made requests that no rule claims, handled as start pages";
            row(f, "", format!("{:width$}  {what}", self.unrouted))?;
        }
        for kind in self.fields.iter().filter(|kind| kind.count > 0) {
            let fields: Vec<_> =
                kind.filled.iter().map(|(name, filled)| format!("{name} {filled}")).collect();
            row(f, "fields", format!("of {} {}: {}", kind.count, kind.item, fields.join(", ")))?;
        }
        let dropped = self.dropped.iter().map(|(stage, &count)| (format!("by {stage}"), count));
        row(f, "dropped", list(dropped))?;
        row(f, "skipped", list(self.skipped.iter().map(|(reason, &count)| (reason, count))))?;
        row(f, "out of scope", list(self.top_hosts(5)))?;
        for (cause, group) in &self.failures {
            write_group(f, "failed", format!("{} {cause}", group.count), group)?;
        }
        if self.warnings.count > 0 {
            write_group(f, "warnings", self.warnings.count.to_string(), &self.warnings)?;
        }
        if self.items == 0 && self.pages > 0 && !is_resumed {
            f.write_str("\nNo items were scraped.")?;
        }
        self.write_advice(f)
    }
}

impl Summary {
    fn write_advice(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some([_, now]) = self.job else {
            let left = count(self.queued, "request");
            if self.queued > 0 {
                write!(f, "\n{left} left. With --job DIR, a crawl can be resumed.")?;
            }
            return Ok(());
        };
        for (number, advice) in [
            (self.queued, "left; the same command goes on"),
            (now.parked, "past --max-depth; raise it to go on"),
            (now.failed, "failed; --retry-failed tries again"),
        ] {
            if number > 0 {
                write!(f, "\n{} {advice}.", count(number, "request"))?;
            }
        }
        Ok(())
    }
}

/// Writes nothing if the text is empty.
fn row(f: &mut Formatter, heading: &str, text: String) -> fmt::Result {
    if text.is_empty() { Ok(()) } else { write!(f, "\n  {heading:13} {text}") }
}

fn write_group(f: &mut Formatter, heading: &str, title: String, group: &Examples) -> fmt::Result {
    row(f, heading, title)?;
    let mut texts = group.examples.iter().take(SHOWN_EXAMPLES).map(ToString::to_string);
    texts.try_for_each(|text| text.lines().take(4).try_for_each(|s| write!(f, "\n{:18}{s}", "")))
}

fn list(counts: impl Iterator<Item = (impl Display, u64)>) -> String {
    counts.map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
