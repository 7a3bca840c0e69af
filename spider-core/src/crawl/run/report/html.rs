//! The parts that the report is made of. Each escapes the text that it is given.

use quick_xml::escape::escape;

use crate::extract::printable;

pub(super) fn text(text: &str) -> String {
    escape(printable(text)).into_owned()
}

/// What is in backticks becomes code, unless one is left over.
pub(super) fn prose(message: &str) -> String {
    if message.matches('`').count() % 2 == 1 {
        return text(message);
    }
    let parts = message.split('`').map(text).enumerate();
    parts.map(|(index, part)| if index % 2 == 1 { wrap("code", part) } else { part }).collect()
}

/// Nothing, if there is no content.
pub(super) fn section(title: &str, content: String) -> String {
    if content.is_empty() { content } else { format!("<h2>{}</h2>{content}", text(title)) }
}

/// Nothing, if there is no content. `tag` may have attributes.
pub(super) fn wrap(tag: &str, content: String) -> String {
    let name = tag.split(' ').next().unwrap_or(tag);
    if content.is_empty() { content } else { format!("<{tag}>{content}</{name}>") }
}

pub(super) fn quotes(texts: &[impl ToString]) -> String {
    texts.iter().map(|quote| wrap("pre", text(&quote.to_string()))).collect()
}

/// A row of a table of counts. Its bar is blue for `good` and red for `bad`, as shares of `whole`.
pub(super) struct Bar {
    pub label: String,
    pub figure: String,
    pub good: u64,
    pub bad: u64,
    pub whole: u64,
}

impl Bar {
    pub fn share(label: impl ToString, count: u64, whole: u64) -> Self {
        let figure = format!("{count} ({})", percent(count, whole));
        Self { label: label.to_string(), figure, good: count, bad: 0, whole }
    }

    pub fn red_if(self, is_bad: bool) -> Self {
        if is_bad { Self { good: 0, bad: self.good, ..self } } else { self }
    }
}

/// It is 0% only for none, and 100% only for all.
pub(super) fn percent(part: u64, whole: u64) -> String {
    match (part as f64 * 100.0 / whole.max(1) as f64).round() {
        0.0 if part > 0 => "<1%".into(),
        100.0 if part < whole => ">99%".into(),
        share => format!("{share}%"),
    }
}

pub(super) fn bars(rows: impl IntoIterator<Item = Bar>) -> String {
    let row = |Bar { label, figure, good, bad, whole }| {
        let part = |class, count: u64| {
            let share = (count as f64 * 100.0 / whole.max(1) as f64).min(100.0);
            let part = format!("<i class={class} style='width:{share:.1}%'></i>");
            if count > 0 { part } else { String::new() }
        };
        let (label, figure) = (text(&label), text(&figure));
        format!(
            "<tr><td>{label}<td>{figure}<td><div class=bar>{}{}</div>",
            part("good", good),
            part("bad", bad)
        )
    };
    wrap("table", rows.into_iter().map(row).collect())
}
