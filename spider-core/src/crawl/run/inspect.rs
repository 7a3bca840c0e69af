//! `--check` and `--routes`: why a field is empty, and why a page was not visited.

use std::fmt::Write;
use std::path::Path;

use typed_spider_select::Document;
use typed_spider_select::routing::Unclaimed;
use url::Url;

use super::args::Args;
use crate::crawl::base::{CrawlError, CrawlResult, lock};
use crate::crawl::engine::{Checked, Engine};
use crate::crawl::store::{Entry, Role};
use crate::crawl::summary::Tally;
use crate::extract::{Page, ScriptShell, parse_web_url, printable, without_password};

const SHOWN_FIELDS: usize = 100;
const SHOWN_ITEMS: usize = 10;

/// The rule table, or which rule takes `url`.
pub(super) fn routes(engine: &Engine, url: &str) -> CrawlResult {
    let rules = engine.router.table.rules;
    if url.is_empty() {
        rules.iter().zip(1..).for_each(|(rule, at)| print(&format!("{at:2}  {}\n", rule.written)));
    } else {
        let mut link = parse_web_url(url).map_err(CrawlError::usage)?;
        link.set_fragment(None);
        let Some(url) = engine.router.rewrite(link.clone(), &mut Tally::default()) else {
            print("No rule: `Spider::link` drops it.\n");
            return Ok(());
        };
        if url != link {
            print(&format!("A link to it becomes {}\n", without_password(&url)));
        }
        print(&(verdict(engine, &url) + "\n"));
    }
    Ok(())
}

fn verdict(engine: &Engine, url: &Url) -> String {
    let named =
        |rule: usize| format!("rule {}, {}", rule + 1, engine.router.table.rules[rule].written);
    if !engine.scope.contains(url) {
        let host = url.host_str().unwrap_or_default();
        return format!("No rule: {host} is out of scope. Add it to `allowed_domains`.");
    }
    match engine.router.claim(url, true) {
        Ok(rule) if engine.router.table.rules[rule].within.is_empty() => {
            format!("Taken by {}", named(rule))
        }
        Ok(rule) => format!("Taken, if the link is in its `within` region, by {}", named(rule)),
        Err(Unclaimed::NoMatch) if carried_types(engine).next().is_some() => {
            "No rule takes a link to it. For a `carrying` rule, use --check with --carry TYPE=JSON, \
             and for a `named` one with --carry METHOD."
                .into()
        }
        Err(Unclaimed::NoMatch) => "No rule: no `allow` pattern has a match in it.".into(),
        Err(Unclaimed::Denied(rule)) => format!("No rule: it is denied by {}", named(rule)),
        Err(Unclaimed::Condition(rule)) => format!("No rule: `when` is false for {}", named(rule)),
        Err(Unclaimed::Extension(rule)) => {
            format!("No rule: its extension is skipped, since it is not named by {}", named(rule))
        }
    }
}

pub(super) async fn check(engine: &Engine, url: &str, args: &Args) -> CrawlResult {
    let mut url = parse_web_url(url).map_err(CrawlError::usage)?;
    // A URL that is pasted from a browser often has them, and the crawl would never meet it so.
    if !engine.settings.starts.start_urls.contains(&url) {
        engine.settings.tracking().drop_from(&mut url);
    }
    let carry = args.carry.as_deref().map(|text| carrying_rule(engine, text)).transpose()?;
    let saved = args.file.as_deref().map(read_page).transpose()?;
    let Checked { page, output, is_rendered } = engine.check(url, saved, carry).await?;
    let rules = engine.router.table.rules;
    let mut text = String::new();
    let url = without_password(page.url());
    let facts = format!("{}, {}, {} bytes", page.status(), page.encoding(), page.body().len());
    section(&mut text, "page", [format!("{url} ({facts})")]);

    let taken = output.tally.rules.iter().map(|&(rule, _)| rules[rule].written.to_owned());
    let is_unclaimed = carry.is_none() && engine.router.claim(page.url(), true).is_err();
    let unclaimed =
        is_unclaimed.then(|| format!("Handled as a start page. {}", verdict(engine, page.url())));
    section(&mut text, "rule", taken.chain(unclaimed));
    section(&mut text, "fields", at_most(SHOWN_FIELDS, fields(&page)));
    let items = output.items.iter().map(|item| item.record.json.clone());
    section(&mut text, "items", at_most(SHOWN_ITEMS, items.collect()));

    let request = |entry: &Entry| {
        let rule = entry.route.rule.and_then(|key| engine.router.rule_of(key, &entry.request));
        let rule = rule.filter(|_| entry.route.role == Role::Link);
        let action = rule.map_or("start", |rule| rules[rule].action);
        let url = without_password(&entry.request.url);
        format!("{} {url} => {action}", entry.request.extras().method)
    };
    section(&mut text, "requests", output.requests.iter().map(|found| request(&found.entry)));
    let skips = output.tally.skips().map(|(why, count)| format!("{count} {why}"));
    section(&mut text, "skipped", skips);
    section(&mut text, "dropped", output.tally.dropped.iter().map(|stage| format!("by {stage}")));
    section(&mut text, "failed", output.failures.iter().map(ToString::to_string));
    section(&mut text, "warnings", output.tally.warnings.iter().map(ToString::to_string));
    let shell = (!is_rendered).then(|| ScriptShell::of(&page)).flatten();
    section(&mut text, "hint", shell.map(|shell| shell.to_string()));
    print(&text);
    let has_failed = !output.failures.is_empty();
    if has_failed { Err(CrawlError::failed("this page would fail in a crawl")) } else { Ok(()) }
}

/// Each `carrying` rule with the name of its type, and each `named` rule with that of its method.
fn carried_types(engine: &Engine) -> impl Iterator<Item = (usize, &'static str)> {
    let rules = engine.router.table.rules.iter().enumerate();
    rules.filter_map(|(index, rule)| {
        let name = rule.label.strip_prefix("carrying(").or(rule.label.strip_prefix("named("))?;
        Some((index, name.strip_suffix(')')?))
    })
}

/// The rule that `TYPE=JSON` names, and the value.
fn carrying_rule<'a>(engine: &Engine, text: &'a str) -> CrawlResult<(usize, &'a str)> {
    let (name, json) = text.split_once('=').unwrap_or((text, "null"));
    let rule = carried_types(engine).find(|&(_, own)| own == name).map(|(rule, _)| (rule, json));
    rule.ok_or_else(|| {
        let names: Vec<_> = carried_types(engine).map(|(_, name)| name).collect();
        CrawlError::usage(format!(
            "write --carry TYPE=JSON or --carry METHOD, with one of {names:?}"
        ))
    })
}

fn read_page(path: &Path) -> CrawlResult<Vec<u8>> {
    let unreadable = |error| CrawlError::usage(format!("cannot read {}: {error}", path.display()));
    if path.metadata().map_err(unreadable)?.len() > Document::MAX_LEN as u64 {
        return Err(unreadable(std::io::Error::other("it is over the limit of 512 MiB")));
    }
    std::fs::read(path).map_err(unreadable)
}

fn fields(page: &Page) -> Vec<String> {
    let fields = page.trace().map(|trace| lock(trace).clone()).unwrap_or_default();
    let width = fields.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    fields.iter().map(|(name, found)| format!("{name:width$}  {found}")).collect()
}

fn at_most(limit: usize, mut lines: Vec<String>) -> Vec<String> {
    if let more @ 1.. = lines.len().saturating_sub(limit) {
        lines.truncate(limit);
        lines.push(format!("and {more} more"));
    }
    lines
}

fn section(text: &mut String, mut heading: &str, entries: impl IntoIterator<Item = String>) {
    for entry in entries {
        for line in printable(&entry).lines() {
            let _ = writeln!(text, "{:10}{line}", std::mem::take(&mut heading));
        }
    }
}

/// A reader that stops early, such as `head`, is no error.
pub(super) fn print(text: &str) {
    let _ = std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes());
}
