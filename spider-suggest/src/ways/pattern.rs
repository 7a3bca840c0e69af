//! The regexes that take a value from a longer text. Page text is escaped here.

use super::Topic;
use crate::place::Part;
use crate::source::Source;
use crate::text::has_digit;

/// The longest text, in bytes, that a regex spells out on one side of the value.
const LONGEST: usize = 40;
const SEPARATORS: [char; 12] = ['|', '-', '–', '—', '·', '•', ':', '»', '/', ',', ';', '('];

/// The options that make a value of what a selector finds.
#[derive(Clone, Debug, Default)]
pub(super) struct Reading {
    pub options: Vec<(&'static str, Option<String>)>,
    pub cost: f32,
}

impl Reading {
    pub fn apply(&self, mut source: Source) -> Source {
        source.options.extend(self.options.iter().cloned());
        source
    }
}

/// The best few regexes that take the value from its text.
pub(super) fn readings(part: &Part, topic: &Topic) -> Vec<Reading> {
    let leads = leads(&part.before, topic);
    let tails = tails(&part.after, topic);
    let mut patterns = Vec::new();
    if let Some((shape, cost)) = shape(&part.value) {
        // A value that runs to the end of its text is best taken whole, whatever its form.
        let strictness = if part.after.is_empty() { 0.1 } else { -0.1 };
        let led = leads.iter().filter(|(lead, _)| lead != "^");
        patterns.extend(
            led.map(|(lead, own)| (format!("{lead}({shape})"), own + cost / 4.0 + strictness)),
        );
        let tailed = tails.iter().filter(|(tail, _)| tail != "$");
        patterns.extend(tailed.map(|(tail, own)| (format!("({shape}){tail}"), own + cost / 2.0)));
        patterns.push((shape, cost));
    }
    for (lead, lead_cost) in &leads {
        for (tail, tail_cost) in &tails {
            let cost = lead_cost + tail_cost;
            if tail == "$" {
                patterns.push((format!("{lead}(.+)"), cost));
            } else {
                // A site's name comes after the last separator, since a title may have one too.
                let greed = if lead == "^" && tail.starts_with(' ') { -0.05 } else { 0.1 };
                patterns.push((format!("{lead}(.+?){tail}"), cost));
                patterns.push((format!("{lead}(.+){tail}"), cost + greed));
                patterns.push((format!("{lead}(.+?)(?:{tail}|$)"), cost + 0.05));
            }
        }
    }
    // Another page may lack what is in brackets or after a comma.
    if let Some(mark @ ('(' | ',' | ';')) = part.after.trim_start().chars().next()
        && part.before.is_empty()
    {
        patterns.push((format!("^[^{mark}]+"), 0.1));
    }
    patterns.sort_by(|a, b| a.1.total_cmp(&b.1));

    let text = format!("{}{}{}", part.before, part.value, part.after);
    let fits = |(pattern, _): &(String, f32)| {
        let Ok(regex) = regex::Regex::new(pattern) else { return false };
        let picked = regex.captures(&text).and_then(|groups| groups.iter().last()?);
        picked.is_some_and(|picked| picked.as_str().trim() == part.value)
    };
    let reading = |(pattern, cost)| {
        let squash = part.needs_squash.then_some(("squash", None));
        Reading { options: [("re", Some(pattern))].into_iter().chain(squash).collect(), cost }
    };
    patterns.into_iter().take(10).filter(fits).take(4).map(reading).collect()
}

/// What may come before the group, with its cost.
fn leads(before: &str, topic: &Topic) -> Vec<(String, f32)> {
    let text = before.trim_end();
    let Some(last) = text.chars().next_back() else { return vec![("^".into(), 0.0)] };
    let space = if text.len() < before.len() { " " } else { "" };
    let mut leads = Vec::new();
    if text.len() < 12 && has_digit(text) {
        leads.push((format!(r"^{}\s*", generalized(text)), 0.4));
    }
    let starts = text.match_indices(' ').map(|(at, _)| at + 1).rev().chain([0]);
    for (count, start) in starts.take(3).enumerate() {
        let words = &text[start..];
        let affinity = topic.affinity(words);
        if words.len() > LONGEST || has_digit(words) && affinity == 0.0 || topic.is_echo(words) {
            break;
        }
        let cost = match () {
            _ if !words.contains(char::is_alphabetic) && start > 0 => 0.9,
            _ if matches!(last, ':' | '：') || start == 0 => 0.2,
            _ => 1.0,
        };
        leads.push((escaped(words) + space, cost + 0.1 * count as f32 - affinity / 2.0));
    }
    if !last.is_alphanumeric() {
        let mark = escaped(&last.to_string());
        leads.push((format!("{mark}{space}"), 1.0));
        leads.push((format!("^.*{mark}{space}"), 1.2));
    }
    if leads.is_empty() {
        leads.push((format!("^.{{{}}}", before.chars().count()), 4.0));
    }
    leads
}

/// What may come after the group, with its cost.
fn tails(after: &str, topic: &Topic) -> Vec<(String, f32)> {
    let text = after.trim_start();
    let Some(first) = text.chars().next() else { return vec![("$".into(), 0.0)] };
    let space = if text.len() < after.len() { " " } else { "" };
    let mut tails = Vec::new();
    if !first.is_alphanumeric() {
        let rest = &text[first.len_utf8()..];
        let gap = if rest.starts_with(' ') && !space.is_empty() { " " } else { "" };
        let cost = if SEPARATORS.contains(&first) { 0.3 } else { 0.8 };
        tails.push((format!("{space}{}{gap}", escaped(&first.to_string())), cost));
    }
    let ends = text.match_indices(' ').map(|(at, _)| at).chain([text.len()]);
    let mut words =
        ends.map(|end| &text[..end]).filter(|words| words.contains(char::is_alphanumeric));
    if let Some(words) =
        words.next().filter(|words| words.len() <= LONGEST && !topic.is_echo(words))
    {
        let cost = if has_digit(words) { 1.4 } else { 0.7 };
        tails.push((format!("{space}{}", generalized(words)), cost));
    }
    if tails.is_empty() {
        tails.push((format!(".{{{}}}$", after.chars().count()), 4.0));
    }
    tails
}

/// A regex for values like this one, if it is a number, a date, a code or the like.
fn shape(value: &str) -> Option<(String, f32)> {
    let is_numeric = |c: char| c.is_ascii_digit() || matches!(c, '.' | ',');
    if value.len() > 30 || !has_digit(value) {
        return None;
    }
    let general = generalized(value);
    let words = value.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    if general == r"\d+-\d+-\d+" && value.len() == 10 && value.find('-') == Some(4) {
        Some((r"\d{4}-\d\d-\d\d".into(), -0.8))
    } else if general == r"\d+" && (value.len() == 4 || value.len() > 8) {
        Some((format!(r"\d{{{}}}", value.len()), 0.5))
    } else if value.chars().all(is_numeric) {
        Some((r"\d(?:[\d.,]*\d)?".into(), 0.7))
    } else if let Some((sign, amount)) = value.split_at_checked(value.find(is_numeric)?)
        && amount.chars().all(is_numeric)
        && !sign.contains(char::is_lowercase)
    {
        Some((format!(r"{}\d(?:[\d.,]*\d)?", escaped(sign)), 0.1))
    } else if let unit = value.trim_start_matches(is_numeric)
        && !has_digit(unit)
        && words.clone().count() <= 1
        && value.starts_with(|c: char| c.is_ascii_digit())
        && !value[..value.len() - unit.len()].ends_with(['.', ','])
    {
        // Another page's amount may have thousands, or no decimals.
        Some((format!(r"\d(?:[\d.,]*\d)?{}", escaped(unit)), 0.3))
    } else if words.clone().count() <= 2 {
        // Beside two numbers, a word is a month. Beside one, it is a unit or a prefix.
        let is_date = general.matches(r"\d+").count() > 1
            || words.clone().any(|word| word.len() > 2) && value.contains(" 20");
        let mut names = words.filter(|word| is_date && word.len() > 2);
        Some((names.next().map_or(general.clone(), |name| general.replacen(name, r"\w+", 1)), 0.3))
    } else {
        None
    }
}

/// The text as a regex in which any number may stand for each of its own.
fn generalized(text: &str) -> String {
    let mut pattern = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        pattern += &escaped(&rest[..start]);
        pattern += r"\d+";
        rest = rest[start..].trim_start_matches(|c: char| c.is_ascii_digit());
    }
    pattern + &escaped(rest)
}

/// Outside a class, these four need no escape, and read better without.
pub(crate) fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '-' | '&' | '~' | '#' => c.to_string(),
        _ => regex::escape(&c.to_string()),
    };
    text.chars().map(escape).collect()
}
