//! `typed-spider select`: what a field would get from a page.

use serde_json::Value;
use typed_spider::__private::Reading;
use typed_spider::{FieldError, Page};

use crate::Fault;
use crate::kind::{Kind, Shown};
use crate::print::Printer;
use crate::source::SourceFlags;

pub enum Answer {
    /// With the name of their type.
    Values(Vec<Shown>, &'static str),
    Pairs(Vec<(String, Vec<Shown>)>, &'static str),
    /// With why.
    Nothing(String),
}

pub fn print(page: &Page, flags: &SourceFlags) -> Result<(), Fault> {
    let printer = Printer { json: flags.prints_json() };
    match read(page, flags)? {
        Answer::Values(values, _) if printer.json && flags.exists => printer.json(&values[0]),
        Answer::Values(values, _) if printer.json => printer.json(&values),
        Answer::Values(values, _) => printer.list(values.into_iter().map(|value| value.text)),
        Answer::Pairs(pairs, _) if printer.json => {
            let has_lists = has_lists(&pairs);
            let entries = pairs.iter().map(|(label, values)| {
                let values = serde_json::json!(values);
                (label.clone(), if has_lists { values } else { values[0].clone() })
            });
            printer.json(&entries.collect::<Value>())
        }
        Answer::Pairs(pairs, _) => printer.list(lines_of(&pairs)),
        Answer::Nothing(_) if printer.json && flags.pairs => printer.json(&serde_json::json!({})),
        Answer::Nothing(reason) => printer.list_or(std::iter::empty(), Some(reason)),
    }
}

pub fn read(page: &Page, flags: &SourceFlags) -> Result<Answer, Fault> {
    if flags.exists {
        let exists = flags.query()?.exists(page).map_err(failed)?;
        return Ok(Answer::Values(vec![Shown::of(exists)], "bool"));
    }
    let answer = read_as(page, flags, flags.kind.unwrap_or(Kind::String))?;
    // A pointer that ends at an object has no text.
    if matches!(answer, Answer::Nothing(_)) && flags.kind.is_none() && flags.is_data() {
        let objects = read_as(page, flags, Kind::Json).ok();
        return Ok(objects.filter(|found| matches!(found, Answer::Values(..))).unwrap_or(answer));
    }
    Ok(answer)
}

fn read_as(page: &Page, flags: &SourceFlags, kind: Kind) -> Result<Answer, Fault> {
    let query = flags.query()?;
    let (name, convert) = kind.field();
    Ok(match convert {
        Some(convert) if flags.pairs => {
            answer(query.read_pairs(page, convert), |pairs| Answer::Pairs(pairs, name))?
        }
        None if flags.pairs => return Err(Fault::usage("--pairs cannot be used with --as json")),
        Some(convert) => {
            answer(query.read_with(page, convert), |values| Answer::Values(values, name))?
        }
        None => answer(query.read::<Value>(page), |values| {
            Answer::Values(values.into_iter().map(Shown::of).collect(), name)
        })?,
    })
}

fn answer<T>(
    reading: Result<Reading<T>, Vec<FieldError>>,
    found: impl FnOnce(Vec<T>) -> Answer,
) -> Result<Answer, Fault> {
    let Reading { values, miss } = reading.map_err(failed)?;
    Ok(miss.map_or_else(|| found(values), Answer::Nothing))
}

fn failed(errors: Vec<FieldError>) -> Fault {
    const MOST_SHOWN: usize = 10;
    let mut lines: Vec<_> = errors.iter().take(MOST_SHOWN).map(ToString::to_string).collect();
    if errors.len() > MOST_SHOWN {
        lines.push(format!("and {} more", errors.len() - MOST_SHOWN));
    }
    Fault::failed(lines.iter().map(|line| crate::print::inert(line)).collect::<Vec<_>>().join("\n"))
}

pub fn has_lists(pairs: &[(String, Vec<Shown>)]) -> bool {
    pairs.iter().any(|(_, values)| values.len() > 1)
}

pub fn lines_of(pairs: &[(String, Vec<Shown>)]) -> impl Iterator<Item = String> {
    pairs.iter().flat_map(|(label, values)| {
        values.iter().map(move |value| format!("{label}: {}", value.text))
    })
}
