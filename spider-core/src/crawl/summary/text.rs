//! The summary as it is printed.

use std::fmt::{self, Display, Formatter};

use super::counts::{Changes, Summary};
use super::rules::Examples;
use super::verdict::Verdict;
use crate::crawl::base::Ending;
use crate::extract::printable;

const SHOWN_EXAMPLES: usize = 3;

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reasons_text())?;
        let is_resumed = self.job.is_some_and(|[before, _]| before.done + before.failed > 0);
        let is_idle =
            self.is_idle || self.ending == Ending::Finished && self.pages + self.failed() == 0;
        if let Some([_, now]) = self.job.filter(|_| is_resumed && is_idle) {
            let pages = count(now.done, "page");
            let items = count(now.items, "item");
            write!(f, "The job is already finished, with {pages} and {items}.")?;
            return self.write_advice(f);
        }
        f.write_str(&self.totals())?;
        let accepted = if self.accepted { ", and the new normal" } else { "" };
        row(f, "verdict", format!("{}{accepted}", self.verdict))?;
        if let Some(Changes { new, changed, gone, .. }) = self.changes {
            row(f, "changes", format!("{new} new, {changed} changed, {gone} gone"))?;
        }
        row(f, "keys", self.repeats_text())?;
        let statuses =
            list(self.statuses.iter().map(|(status, &count)| (format!("× {status}"), count)));
        let megabytes = self.bytes as f64 / 1e6;
        let Self { requests, retries, .. } = self;
        let traffic = format!("{requests} ({statuses}), {retries} retried, {megabytes:.1} MB");
        if self.replayed > 0 {
            row(f, "archive", count(self.replayed, "response"))?;
        }
        if self.replayed == 0 || self.requests > 0 {
            row(f, "requests", traffic)?;
        }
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

        let width = (self.pages + self.unfetched).to_string().len();
        for (index, rule) in self.rules.iter().enumerate() {
            let heading = if index == 0 { "rules" } else { "" };
            row(f, heading, format!("{:width$}  {}", rule.tried(), rule.rule))?;
            match (rule.tried(), rule.failed + rule.unfetched) {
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
        let unmatched =
            self.matches.iter().filter(|field| field.matched == 0).map(|field| field.name());
        row(f, "never matched", unmatched.collect::<Vec<_>>().join(", "))?;
        row(f, "counters", list(self.counters.iter().map(|(name, &count)| (name, count))))?;
        let dropped = self.dropped.iter().map(|(stage, &count)| (format!("by {stage}"), count));
        row(f, "dropped", list(dropped))?;
        row(f, "skipped", list(self.skipped.iter().map(|(reason, &count)| (reason, count))))?;
        row(f, "out of scope", list(self.top_hosts(5)))?;
        for (index, trap) in self.traps.iter().enumerate() {
            row(f, if index == 0 { "traps" } else { "" }, trap.to_string())?;
        }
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
    /// How it ended, and its main counts.
    pub(crate) fn totals(&self) -> String {
        let ending = match self.ending {
            Ending::Running => "Running for",
            Ending::Finished => "Finished in",
            Ending::Limit => "Reached its limit after",
            Ending::Interrupted | Ending::OutputClosed => "Interrupted after",
            Ending::Failed => "Stopped after",
        };
        let totals = format!("{}, {}", count(self.pages, "page"), count(self.items, "item"));
        format!("{ending} {:.1} s: {totals}, {} failed", self.seconds, self.failed())
    }

    /// What `--quiet` prints, in whole lines. An error is printed apart from this.
    pub(crate) fn faults(&self) -> String {
        let name = printable(&self.name);
        let mut text = match self.verdict {
            Verdict::Broken => self.reasons_text(),
            Verdict::Incomplete => format!("{name} is incomplete. {}.\n", self.totals()),
            Verdict::Sound | Verdict::Failed => String::new(),
        };
        if self.repeated_keys > 0 {
            text += &format!("{name}: {}.\n", self.repeats_text());
        }
        text
    }

    /// What to do if a broken run is in fact right. It is empty for any other.
    pub(crate) fn ways_to_allow(&self) -> String {
        if self.verdict != Verdict::Broken {
            return String::new();
        }
        // Options that allow only some of the reasons would leave it broken.
        let options = self.reasons.iter().map(|reason| reason.allowed_by.as_deref());
        let mut options = options.collect::<Option<Vec<_>>>().unwrap_or_default();
        options.dedup();
        let once = "If this run is right, run it again with --accept";
        if options.is_empty() {
            format!("{once}.")
        } else {
            format!("{once}, or allow it for good with {}.", options.join(" "))
        }
    }

    /// In whole lines.
    fn reasons_text(&self) -> String {
        let title = match self.verdict {
            _ if self.reasons.is_empty() => return String::new(),
            Verdict::Broken => "looks broken",
            Verdict::Failed => "has failed",
            Verdict::Sound | Verdict::Incomplete => "would look broken, but for --accept",
        };
        let mut lines = vec![format!("{} {title}:", printable(&self.name))];
        let reasons = self.reasons.iter().map(|reason| reason.to_string().replace('\n', "\n    "));
        lines.extend(reasons.map(|reason| format!("  - {reason}")));
        // Only a job's later runs can have a sound one before them.
        if self.verdict == Verdict::Broken && self.run.is_some_and(|run| run > 1) {
            lines.push("If the site has changed, --repair proposes what to edit.".into());
        }
        lines.extend(Some(self.ways_to_allow()).filter(|advice| !advice.is_empty()));
        lines.join("\n") + "\n"
    }

    pub(crate) fn repeats_text(&self) -> String {
        if self.repeated_keys == 0 {
            return String::new();
        }
        let items = count(self.repeated_keys, "item");
        let example = self.repeated_key.as_ref().map(|key| format!(", such as {}", printable(key)));
        format!("{items} had the key of an earlier one{}", example.unwrap_or_default())
    }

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
