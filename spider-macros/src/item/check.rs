//! The mistakes in an item that are more than syntax.

use jiff::fmt::strtime::{self, BrokenDownTime};
use quote::ToTokens;
use syn::LitStr;
use typed_spider_select::{Language, SelectorError};

use super::model::{Field, Source, Struct};
use super::origin::Origin;
use super::shape::Kind;
use crate::errors::{Errors, error};
use crate::regex_literal;
use crate::selector::SelectorLit;

/// Pairs of options that cannot both be honoured.
const CONFLICTS: &[(&str, &[&str])] = &[
    ("raw", &["squash", "readable", "markdown"]),
    ("html", &["readable", "markdown"]),
    ("markdown", &["readable", "squash"]),
    ("parse", &["json", "format", "zone", "lang", "order", "decimal"]),
    ("json", &["format", "zone", "lang", "order", "decimal"]),
    ("format", &["order"]),
    ("null", &["json", "exists"]),
    ("pairs", &["join", "json", "exists"]),
    (
        "exists",
        &["join", "all", "default", "parse", "json", "format", "zone", "lang", "order", "decimal"],
    ),
];

/// Options that only say how another works.
const NEEDS: &[(&str, &str)] = &[("all", "re"), ("after_join", "re"), ("after_join", "join")];

pub fn check(item: &mut Struct, errors: &mut Errors) {
    if let Some(each) = &item.each {
        errors.keep(each.check_rows());
    }
    if !item.is_extracted() {
        return;
    }
    let has_data_rows = item.each.as_ref().is_some_and(Origin::is_data);
    for field in item.fields.iter_mut() {
        let earlier_errors = errors.count();
        check_field(field, errors);
        for source in &field.sources {
            errors.keep(check_origin(source, item.is_row, has_data_rows));
            errors.keep(check_without(source));
            errors.keep(check_pairs(source));
            errors.keep(source.re.as_ref().map_or(Ok(()), regex_literal::check));
            check_options(source, field, errors);
        }
        field.is_broken |= errors.count() > earlier_errors;
    }
}

fn check_field(field: &Field, errors: &mut Errors) {
    let name = field.name;
    if !field.has_attribute() {
        let help = "add `#[css(..)]`, `#[xpath(..)]`, `#[schema(..)]`, `#[json(..)]`, `#[js(..)]` or `#[page(url)]`, \
                    or `#[item(skip)]` to leave it at its default";
        errors.add(name, format!("`{name}` has no source"), help);
    }
    if let Some(fixed) = field.fixed.last().filter(|_| field.fixed.len() + field.sources.len() > 1)
    {
        errors.add(fixed, format!("`{name}` has `{fixed}` and another source"), "keep one");
    }
    if let Some(second) = field.sources.iter().filter_map(|s| s.options.name("default")).nth(1) {
        errors.add(
            second,
            format!("`{name}` has two defaults"),
            "keep one: it applies when no fallback matches",
        );
    }
    for option in ["exists", "pairs"] {
        if field.has(option) && !field.sources.iter().all(|source| source.has(option)) {
            let message = format!("only some selectors of `{name}` have `{option}`");
            errors.add(name, message, "give it to all of them");
        }
    }
}

fn check_origin(source: &Source, is_row: bool, has_data_rows: bool) -> syn::Result<()> {
    match &source.origin {
        Origin::Selector(selector) if has_data_rows && !source.has("absolute") => Err(error(
            &selector.literal,
            "a selector cannot start at a row that is data",
            "write `#[json(\"/key\")]` to read the row, or add `absolute` to start at the page",
        )),
        Origin::Selector(selector) => check_selector(selector, source, is_row),
        Origin::Page(fact) if fact != "article" => {
            let mut names = ["html", "readable", "markdown", "without", "pairs"].into_iter();
            names.find_map(|name| source.options.name(name)).map_or(Ok(()), |option| {
                Err(error(option, "a URL has no markup", format!("drop `{option}`")))
            })
        }
        origin => origin.check_data(),
    }
}

fn check_without(source: &Source) -> syn::Result<()> {
    let Some(without) = &source.without else { return Ok(()) };
    let text = without.literal.value();
    if without.language == Language::Css && (text.starts_with('/') || text.starts_with("./")) {
        let help = format!("write `without = xpath({text:?})`");
        return Err(error(&without.literal, "a string alone is CSS, but this is XPath", help));
    }
    without.check_elements("what is left out")?;
    if without.template()?.absolute_at().is_some() {
        let message = "this searches the whole page, not the match";
        return Err(error(&without.literal, message, "put a `.` before the `/`"));
    }
    match &source.origin {
        Origin::Selector(selector) if selector.template().is_ok() => {
            selector.check_elements("the matches of a field with `without`").map(drop)
        }
        _ => Ok(()),
    }
}

fn check_pairs(source: &Source) -> syn::Result<()> {
    let Some(pairs) = source.options.name("pairs") else { return Ok(()) };
    match &source.origin {
        Origin::Selector(selector) if selector.template().is_ok() => {
            selector.check_elements("the matches of a field with `pairs`").map(drop)
        }
        origin if origin.is_data() => Err(error(
            pairs,
            "`pairs` reads tables and description lists, and this source is data",
            "write `json` in its place to read an object into a map",
        )),
        _ => Ok(()),
    }
}

fn check_selector(selector: &SelectorLit, source: &Source, is_row: bool) -> syn::Result<()> {
    let (template, _) = selector.check()?;
    if let Some(at) = template.absolute_at().filter(|_| is_row && !source.has("absolute")) {
        let text = selector.literal.value();
        let slashes = text[at..].bytes().take_while(|&byte| byte == b'/').count();
        let error = SelectorError::new(
            &text,
            at..at + slashes,
            "this searches the whole page, not the row",
        );
        let help = "put a `.` before it to stay in the row, or add `absolute` if every row should get the same";
        return Err(syn::Error::new_spanned(&selector.literal, error.help(help)));
    }
    match source.options.name("exists") {
        Some(exists) if !template.selects_nodes() && source.re.is_none() => Err(error(
            exists,
            "`exists` is always true here, since this XPath computes a value",
            "drop `exists`: a `bool` field takes the result of a condition",
        )),
        _ => Ok(()),
    }
}

fn check_options(source: &Source, field: &Field, errors: &mut Errors) {
    for (option, others) in CONFLICTS.iter().filter(|(option, _)| source.has(option)) {
        for other in others.iter().filter_map(|other| source.options.name(other)) {
            errors.add(other, format!("`{other}` cannot be used with `{option}`"), "keep one");
        }
    }
    for (option, needed) in NEEDS.iter().filter(|(_, needed)| !source.has(needed)) {
        if let Some(name) = source.options.name(option) {
            let help = format!("add `{needed} = \"..\"`, or drop `{option}`");
            errors.add(name, format!("`{option}` needs `{needed}`"), help);
        }
    }
    let shape = &field.shape;
    if let Origin::Page(article) = &source.origin
        && source.origin.is_article()
        && !matches!(shape.kind, Kind::Text | Kind::Other)
        && !["re", "parse", "exists", "pairs", "markdown", "html"].iter().any(|one| source.has(one))
    {
        let help = "make the field a `String`, or add `re` to pick a value out of it";
        errors.add(article, "an article is text", help);
    }
    let is_converted_by_user = source.has("parse") || source.has("json");
    let is_date = matches!(shape.kind, Kind::Date | Kind::Time | Kind::DateTime | Kind::Moment);
    let is_duration = shape.kind == Kind::Duration;
    let is_own = shape.kind == Kind::Other || is_converted_by_user;
    for (option, fits, help) in [
        (
            "join",
            !shape.is_vec || is_converted_by_user || source.has("all") && source.has("after_join"),
            "it gives one text: drop it, or make the field a `String`",
        ),
        (
            "all",
            shape.is_vec || source.has("join") && !source.has("after_join"),
            "it gives many values: make the field a `Vec`",
        ),
        (
            "lang",
            is_date || is_duration || is_own,
            "it reads dates and durations: drop it, or give a number `decimal`",
        ),
        (
            "order",
            is_date && shape.kind != Kind::Time || is_own,
            "it reads dates: make the field a `jiff::civil::Date`",
        ),
        (
            "markdown",
            shape.kind == Kind::Text || is_own || source.has("re"),
            "it gives text: make the field a `String`",
        ),
        (
            "pairs",
            shape.map.is_some(),
            "write the type out as a map, such as `BTreeMap<String, String>`, or as a `Vec` of pairs",
        ),
        ("exists", shape.kind == Kind::Boolean && !shape.may_be_empty, "make the field a `bool`"),
        (
            "format",
            is_date || is_duration || is_own,
            "it reads dates and times: make the field a `jiff::civil::Date`",
        ),
        (
            "zone",
            is_date && shape.kind != Kind::Time || is_own,
            "it places a date in time: make the field a `jiff::Timestamp`",
        ),
        (
            "decimal",
            shape.kind == Kind::Number || is_own,
            "it reads numbers: make the field an `f64`",
        ),
        (
            "html",
            shape.kind == Kind::Text || is_own || source.has("re"),
            "it gives markup: make the field a `String`",
        ),
    ] {
        if let Some(name) = source.options.name(option).filter(|_| !fits) {
            let ty = field.ty.to_token_stream().to_string().replace(' ', "");
            errors.add(name, format!("`{option}` does not fit a field of type `{ty}`"), help);
        }
    }
    if let Some(decimal) = source.decimal.as_ref().filter(|mark| !matches!(mark.value(), '.' | ','))
    {
        errors.add(decimal, "this is not a decimal mark", "write `','` or `'.'`");
    }
    if let Some(order) =
        source.order.as_ref().filter(|order| !matches!(&*order.value(), "dmy" | "mdy" | "ymd"))
    {
        errors.add(order, "this is not an order", "write \"dmy\", \"mdy\" or \"ymd\"");
    }
    if let Some(lang) = source.lang.as_ref().filter(|lang| !is_language(&lang.value())) {
        errors.add(
            lang,
            "this language is not known",
            "write its code, such as \"de\" or \"pt-BR\"",
        );
    }
    if let Some(format) = source.format.as_ref().filter(|_| is_duration)
        && !matches!(&*format.value(), "%H:%M" | "%M:%S")
    {
        errors.add(format, "this is not a format of a duration", "write \"%H:%M\" or \"%M:%S\"");
    }
    if let Some(format) = source.format.as_ref().filter(|_| is_date) {
        // A zone makes a moment of any date.
        errors.keep(check_format(
            format,
            if source.zone.is_some() && !format.value().contains("%s") {
                Kind::Date
            } else {
                shape.kind
            },
        ));
    }
    if let Some(zone) =
        source.zone.as_ref().filter(|zone| jiff::tz::TimeZone::get(&zone.value()).is_err())
    {
        errors.add(
            zone,
            "this time zone is not known",
            "write \"UTC\", or an IANA name such as \"Europe/Paris\"",
        );
    }
}

/// Whether a tag such as `pt-BR` starts with one of CLDR's languages.
fn is_language(tag: &str) -> bool {
    let code = tag.split(['-', '_']).next().unwrap_or_default();
    include_str!("languages.txt").lines().any(|known| known.eq_ignore_ascii_case(code))
}

/// Writes a moment in the format, and reads it back as the field's type.
fn check_format(literal: &LitStr, kind: Kind) -> syn::Result<()> {
    let format = literal.value();
    let moment = jiff::civil::date(2024, 11, 23)
        .at(14, 35, 46, 0)
        .to_zoned_datetime(jiff::tz::TimeZone::UTC);
    let Ok(moment) = moment else { return Ok(()) };
    let read_back = |format: &str| BrokenDownTime::parse(format, strtime::format(format, &moment)?);
    let at = |range, message: &str, help: &str| {
        syn::Error::new_spanned(literal, SelectorError::new(&format, range, message).help(help))
    };
    let parts = read_back(&format).map_err(|fault| {
        let directive = regex::Regex::new(r"%[^a-zA-Z%]*[a-zA-Z%]?").ok();
        let mut directives = directive.iter().flat_map(|directive| directive.find_iter(&format));
        let bad = directives.find(|directive| read_back(directive.as_str()).is_err());
        let help =
            "common directives are %Y %m %d, %H %M %S, %B for a month's name and %z for an offset";
        match bad {
            Some(bad) => {
                at(bad.range(), &format!("`{}` cannot be read in a date", bad.as_str()), help)
            }
            None => at(0..format.len(), &format!("this format cannot be read: {fault}"), help),
        }
    })?;
    let (is_enough, needs) = match kind {
        Kind::Date => (parts.to_date().is_ok(), "a year, a month and a day, as in \"%d.%m.%Y\""),
        Kind::DateTime => {
            (parts.to_datetime().is_ok(), "a date and a time, as in \"%d.%m.%Y %H:%M\"")
        }
        Kind::Time => {
            (parts.to_time().is_ok() && parts.hour().is_some(), "an hour, as in \"%H:%M\"")
        }
        _ => (
            parts.to_timestamp().is_ok() || parts.iana_time_zone().is_some(),
            "a date, a time and an offset (%z); without an offset, add `zone`",
        ),
    };
    match is_enough {
        true => Ok(()),
        false => Err(at(
            0..format.len(),
            "this format lacks a part of the field's type",
            &format!("it needs {needs}"),
        )),
    }
}
