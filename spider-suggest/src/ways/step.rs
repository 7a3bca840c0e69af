//! The ways to describe one element, in CSS and in XPath. Page text is escaped here.

use super::names::{Topic, is_about_looks, is_generated, written_prefix};
use crate::outline::{Id, Outline};
use crate::text::has_digit;

/// The attributes that say what an element means, with their costs.
const MEANINGS: [(&str, f32); 13] = [
    ("itemprop", 1.2),
    ("property", 1.3),
    ("data-testid", 1.3),
    ("data-test", 1.3),
    ("data-test-id", 1.3),
    ("data-qa", 1.3),
    ("data-cy", 1.3),
    ("name", 1.8),
    ("rel", 1.7),
    ("itemtype", 2.5),
    ("role", 3.5),
    ("aria-label", 3.5),
    ("slot", 3.0),
];

/// What a step by a tag alone costs, where the tag has no meaning.
pub(super) const PLAIN: f32 = 5.5;

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub css: String,
    pub xpath: String,
    pub cost: f32,
}

impl Step {
    /// By its tag alone.
    pub fn tag(outline: &Outline, id: Id) -> Self {
        let tag = outline.nodes[id].tag;
        let cost = match tag {
            "h1" => 1.5,
            "time" | "address" => 2.5,
            "article" | "main" => 3.0,
            "h2" | "header" | "title" => 4.0,
            "h3" | "h4" | "h5" => 4.6,
            _ => PLAIN,
        };
        if is_plain(tag) {
            Self { css: tag.into(), xpath: tag.into(), cost }
        } else {
            Self { css: identifier(tag), xpath: format!("*[name()={}]", xpath_text(tag)), cost }
        }
    }

    /// By its tag, and its position among the siblings that have it. An only one needs none.
    pub fn nth(outline: &Outline, id: Id) -> Self {
        let Self { css, xpath, .. } = Self::tag(outline, id);
        let is_alike = |other: &Id| outline.nodes[*other].tag == outline.nodes[id].tag;
        match outline.before(id).filter(is_alike).count() + 1 {
            1 if !outline.after(id).any(|other| is_alike(&other)) => Self { css, xpath, cost: 0.0 },
            1 => Self { css: css + ":first-of-type", xpath: xpath + "[1]", cost: 0.4 },
            n => Self {
                css: format!("{css}:nth-of-type({n})"),
                xpath: format!("{xpath}[{n}]"),
                cost: 1.3 + 0.2 * n.min(10) as f32,
            },
        }
    }

    fn class(class: &str, cost: f32) -> Self {
        let xpath = format!("*[has-class({})]", xpath_text(class));
        Self { css: format!(".{}", identifier(class)), xpath, cost }
    }

    /// `operator` is that of CSS: `=`, `^=` or `*=`.
    fn attribute(name: &str, operator: &str, value: &str, cost: f32) -> Self {
        let text = xpath_text(value);
        let xpath = match operator {
            "=" => format!("*[@{name}={text}]"),
            "^=" => format!("*[starts-with(@{name}, {text})]"),
            _ => format!("*[contains(@{name}, {text})]"),
        };
        let css = match (name, operator) {
            ("id", "=") if is_plain(value) => format!("#{value}"),
            _ if is_plain(value) => format!("[{name}{operator}{value}]"),
            _ => format!("[{name}{operator}{}]", css_text(value)),
        };
        Self { css, xpath, cost }
    }

    fn on(&self, tag: &Self, cost: f32) -> Self {
        let xpath = format!("{}{}", tag.xpath, &self.xpath[1..]);
        Self { css: format!("{}{}", tag.css, self.css), xpath, cost: self.cost + cost }
    }
}

/// The steps that name an element by more than its tag, from the cheapest.
pub(super) fn named_steps(outline: &Outline, id: Id, topic: &Topic) -> Vec<Step> {
    let node = &outline.nodes[id];
    let tag = Step::tag(outline, id);
    let is_usable = |name: &&str| (1..=80).contains(&name.len()) && !topic.is_echo(name);
    let worth = |name: &str| {
        let numbered = if has_digit(name) { 1.0 } else { 0.0 };
        numbered + name.len() as f32 / 200.0 - topic.affinity(name)
    };
    let mut steps = Vec::new();
    for (name, cost) in MEANINGS {
        let value = node.attribute(name).filter(is_usable).filter(|value| !is_generated(value));
        let is_technical = |value: &&str| name == "rel" && value.starts_with("no");
        if let Some(value) = value.filter(|value| !is_technical(value)) {
            let step = Step::attribute(name, "=", value, cost + worth(value));
            let is_void = matches!(node.tag, "meta" | "link" | "input");
            steps.push(if is_void { step.on(&tag, 0.0) } else { step });
        }
    }
    if let Some(name) = node.attribute("id").filter(is_usable) {
        if !is_generated(name) {
            steps.push(Step::attribute("id", "=", name, 1.6 + worth(name)));
        } else if let Some(prefix) = written_prefix(name) {
            steps.push(Step::attribute("id", "^=", prefix, 3.0 + worth(prefix)));
        } else if let Some(end) =
            name.rsplit('_').next().filter(|end| end.len() > 4 && !is_generated(end))
        {
            steps.push(Step::attribute("id", "*=", end, 2.2 + worth(end)));
        }
    }
    // A content system gives a post a class for each of its tags and states.
    let crowding = (node.classes().count().saturating_sub(4) as f32 * 0.2).min(1.5);
    for class in node.classes().filter(is_usable).take(16) {
        if let Some(prefix) = written_prefix(class) {
            steps.push(Step::attribute("class", "*=", prefix, 2.8 + worth(prefix)));
        } else if is_generated(class) {
            steps.push(Step::class(class, 6.0));
        } else if is_about_looks(class) && topic.affinity(class) < 1.0 {
            steps.push(Step::class(class, 4.2 + worth(class).max(0.0)));
        } else {
            let modifier = if class.contains("--") { 0.5 } else { 0.0 };
            steps.push(Step::class(class, 2.2 + crowding + modifier + worth(class)));
        }
    }
    steps.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    steps.truncate(3);
    // A tag narrows a class, and one with a meaning of its own confirms it.
    let surcharge = if node.tag == "h1" { -0.1 } else { 0.2 };
    let narrowed = steps.iter().filter(|step| step.css.starts_with(['.', '['])).take(2);
    let narrowed: Vec<_> = narrowed.map(|step| step.on(&tag, surcharge)).collect();
    steps.extend(narrowed);
    if let Some(link) = node.attribute("href").filter(|_| node.tag == "a") {
        for (operator, part) in link_kinds(link).into_iter().filter(|(_, part)| is_usable(part)) {
            // Another site's links have no one form.
            let host = outline.page.url().host_str().unwrap_or_default();
            let is_foreign =
                link.contains("://") && !link.contains(host.trim_start_matches("www."));
            let cost = if is_foreign { 5.5 } else { 4.0 } - 1.3 * topic.affinity(part);
            steps.push(Step::attribute("href", operator, part, cost).on(&tag, 0.0));
        }
    }
    steps.extend(by_unit(outline, id, &tag));
    steps.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    steps
}

/// For a short text such as "352 pages", whose unit is on every page.
fn by_unit(outline: &Outline, id: Id, tag: &Step) -> Option<Step> {
    let text = (outline.nodes[id].range.len() <= 40).then(|| outline.text(id))?;
    let words: Vec<_> =
        text.split_whitespace().map(|word| word.trim_end_matches(['.', ','])).collect();
    let is_unit = |pair: &&[&str]| {
        pair[0].ends_with(|c: char| c.is_ascii_digit())
            && pair[1].len() > 2
            && pair[1].chars().all(|c| c.is_ascii_lowercase())
    };
    let unit = words.windows(2).find(is_unit)?[1];
    Some(Step {
        css: format!("{}:contains('{unit}')", tag.css),
        xpath: format!("{}[contains(., '{unit}')]", tag.xpath),
        cost: 5.0,
    })
}

/// The parts of a link that say what kind of thing it leads to: its scheme, a folder or a parameter.
fn link_kinds(link: &str) -> Vec<(&'static str, &str)> {
    if let Some(scheme) = ["mailto:", "tel:"].into_iter().find(|scheme| link.starts_with(scheme)) {
        return vec![("^=", scheme)];
    }
    let (path, query) = link.split_once('?').unwrap_or((link, ""));
    let path = path.trim_end_matches('/');
    let is_word = |word: &str| word.len() > 2 && is_plain(word) && !has_digit(word);
    let slashes: Vec<_> = path.match_indices('/').map(|(at, _)| at).collect();
    let folders = slashes.windows(2).map(|pair| &path[pair[0]..=pair[1]]);
    let folders = folders.filter(|folder| is_word(folder.trim_matches('/'))).take(2);
    let names = query.split('&').filter_map(|pair| Some(&pair[..=pair.find('=')?]));
    let names = names.filter(|name| is_word(name.trim_end_matches('='))).take(3);
    folders.chain(names).map(|part| ("*=", part)).collect()
}

/// Whether it is a name in both CSS and XPath as it is.
pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

pub(super) fn identifier(name: &str) -> String {
    let escape = |(at, c): (usize, char)| match c {
        'a'..='z' | 'A'..='Z' | '_' => c.to_string(),
        '0'..='9' | '-' if at > 0 && !(at == 1 && name.starts_with('-')) => c.to_string(),
        _ if c.is_ascii_punctuation() => format!("\\{c}"),
        _ if !c.is_ascii() && c.is_alphanumeric() => c.to_string(),
        _ => format!("\\{:x} ", u32::from(c)),
    };
    name.chars().enumerate().map(escape).collect()
}

fn css_text(text: &str) -> String {
    let escape = |c: char| match c {
        '\'' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\{:x} ", u32::from(c)),
        _ => c.to_string(),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}

/// XPath has no escapes, so a text with both kinds of quote is joined from its parts.
pub(super) fn xpath_text(text: &str) -> String {
    if !text.contains('\'') {
        format!("'{text}'")
    } else if !text.contains('"') {
        format!("\"{text}\"")
    } else {
        format!("concat('{}')", text.replace('\'', "', \"'\", '"))
    }
}
