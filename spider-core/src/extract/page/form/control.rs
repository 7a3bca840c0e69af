//! One control of a form, with the value that a browser gives it.

use bytes::Bytes;
use jiff::civil::Date;
use typed_spider_select::Match;

use crate::extract::lazy::{LazyRegex, LazySelector};

pub(super) struct Control<'p> {
    pub element: Match<'p>,
    pub name: &'p str,
    pub kind: Kind<'p>,
    pub values: Vec<String>,
    pub is_disabled: bool,
}

pub(super) enum Kind<'p> {
    Text,
    Hidden,
    /// A checkbox or a radio button, and what it sends when it is on.
    Choice {
        value: &'p str,
        is_radio: bool,
    },
    /// Each option's value and label.
    Select {
        options: Vec<(String, String)>,
        is_multiple: bool,
    },
    /// With the content of the file that its value names.
    File(Bytes),
    Submit,
    Image,
}

impl<'p> Control<'p> {
    /// `None` for an element that never sends anything.
    pub fn new(element: Match<'p>) -> Option<Self> {
        static DISABLED: LazySelector = LazySelector::xpath(
            "ancestor-or-self::*[parent::fieldset/@disabled][not(self::legend) or preceding-sibling::legend]",
        );
        static TEXT: LazySelector = LazySelector::xpath("string()");
        let has = |attribute| element.attr(attribute).is_some();
        let value = element.attr("value");
        let own_value = |default: &str| vec![value.unwrap_or(default).to_owned()];
        let type_name = element.attr("type").unwrap_or_default().to_ascii_lowercase();
        let (kind, values) = match (element.name()?, &*type_name) {
            ("textarea", _) => (Kind::Text, element.select(TEXT.get()).raw().get_all()),
            ("select", _) => select(&element),
            (_, "reset" | "button") => return None,
            ("button", other) if other != "submit" && (has("command") || has("commandfor")) => {
                return None;
            }
            ("button", _) => (Kind::Submit, own_value("")),
            // Browsers send the label that they show.
            (_, "submit") => (Kind::Submit, own_value("Submit")),
            (_, "image") => (Kind::Image, Vec::new()),
            (_, "file") => (Kind::File(Bytes::new()), vec![String::new()]),
            (_, "hidden") => (Kind::Hidden, own_value("")),
            (_, kind @ ("checkbox" | "radio")) => (
                Kind::Choice { value: value.unwrap_or("on"), is_radio: kind == "radio" },
                if has("checked") { own_value("on") } else { Vec::new() },
            ),
            (_, kind) => (Kind::Text, vec![sanitized(&element, kind)]),
        };
        let is_disabled = has("disabled") || !element.select(DISABLED.get()).is_empty();
        let name = element.attr("name").unwrap_or_default();
        Some(Self { element, name, kind, values, is_disabled })
    }

    pub fn is_button(&self) -> bool {
        matches!(self.kind, Kind::Submit | Kind::Image)
    }

    pub fn is_radio(&self) -> bool {
        matches!(self.kind, Kind::Choice { is_radio: true, .. })
    }

    /// A button's value, or else what it shows.
    pub fn label(&self) -> String {
        let value = self.values.iter().find(|value| !value.is_empty()).map(String::as_str);
        value.or(self.element.attr("alt")).map_or_else(|| self.element.text().into(), Into::into)
    }

    /// Whether pressing this button makes another request than pressing none.
    pub fn changes_request(&self) -> bool {
        let overrides = ["formaction", "formmethod", "formenctype"];
        !self.name.is_empty()
            || matches!(self.kind, Kind::Image)
            || overrides.iter().any(|name| self.element.attr(name).is_some())
    }

    /// The name and value of the entry that `dirname` asks for.
    pub fn direction(&self) -> Option<(&'p str, &'static str)> {
        static DIRECTION: LazySelector = LazySelector::xpath("ancestor-or-self::*[@dir][1]/@dir");
        let name = self.element.attr("dirname").filter(|name| !name.is_empty())?;
        let direction = self.element.select(DIRECTION.get()).get().unwrap_or_default();
        Some((name, if direction.eq_ignore_ascii_case("rtl") { "rtl" } else { "ltr" }))
    }
}

fn select<'p>(element: &Match<'p>) -> (Kind<'p>, Vec<String>) {
    static OPTIONS: LazySelector = LazySelector::css("option");
    static DISABLED: LazySelector = LazySelector::xpath("@disabled | parent::optgroup/@disabled");
    let is_multiple = element.attr("multiple").is_some();
    let mut options = Vec::new();
    // A disabled option can be the selected one, as a placeholder is, but it is not sent.
    let mut selected = Vec::new();
    for option in element.select(OPTIONS.get()) {
        let label = option.text().split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        let value = option.attr("value").map_or_else(|| label.clone(), Into::into);
        let is_enabled = option.select(DISABLED.get()).is_empty();
        selected.extend(option.attr("selected").map(|_| is_enabled.then(|| value.clone())));
        options.extend(is_enabled.then_some((value, label)));
    }
    if !is_multiple {
        let size = element.attr("size").and_then(|size| size.trim().parse::<u32>().ok());
        let first = options.first().filter(|_| size.is_none_or(|size| size <= 1));
        selected = vec![selected.pop().unwrap_or(first.map(|(value, _)| value.clone()))];
    }
    (Kind::Select { options, is_multiple }, selected.into_iter().flatten().collect())
}

/// An input's value after HTML's value sanitization algorithm for its type.
fn sanitized(input: &Match, type_name: &str) -> String {
    static COLOR: LazyRegex = LazyRegex::new("^#[0-9a-fA-F]{6}$");
    let value = input.attr("value").unwrap_or_default();
    let is_date = || value.len() == "2000-01-01".len() && value.parse::<Date>().is_ok();
    match type_name {
        "number" if number(value).is_none() => String::new(),
        "date" if !is_date() => String::new(),
        "range" => range_value(input).to_string(),
        "color" if COLOR.get().is_match(value) => value.to_ascii_lowercase(),
        "color" => "#000000".into(),
        "url" | "email" => value.trim_ascii().replace(['\r', '\n'], ""),
        _ => value.replace(['\r', '\n'], ""),
    }
}

/// A valid floating-point number, as HTML defines it.
fn number(text: &str) -> Option<f64> {
    let is_html = !text.starts_with('+') && !text.ends_with('.');
    text.parse().ok().filter(|number: &f64| is_html && number.is_finite())
}

/// A slider is always within its range and on a step, and starts in the middle.
fn range_value(input: &Match) -> f64 {
    let attribute = |name| input.attr(name).and_then(number);
    let min = attribute("min").unwrap_or(0.0);
    let max = attribute("max").unwrap_or(100.0).max(min);
    let value = attribute("value").unwrap_or(min.midpoint(max)).clamp(min, max);
    if input.attr("step").is_some_and(|step| step.eq_ignore_ascii_case("any")) {
        return value;
    }
    let step = attribute("step").filter(|&step| step > 0.0).unwrap_or(1.0);
    let base = attribute("min").or(attribute("value")).unwrap_or(0.0);
    let nearest = base + ((value - base) / step + 0.5).floor() * step;
    // Steps such as 0.1 are not exact in binary.
    let rounded = |number: f64| (number * 1e9).round() / 1e9;
    let candidates = [nearest, nearest - step, nearest + step].map(rounded);
    candidates.into_iter().find(|candidate| (min..=max).contains(candidate)).unwrap_or(value)
}
