//! The literals in a page's scripts, by the name that each is given.

mod scan;

use std::borrow::Cow;
use std::ops::Range;

use super::datum::Datum;
use super::json::{Json, Kind, Value};
use super::{body, elements};
use crate::{Document, Format};

const GLOBALS: [&str; 3] = ["window", "self", "globalThis"];
/// Stands in a path for a key that code computes.
const ANY_KEY: &str = "[]";

/// What a `js` source names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target<'n> {
    /// `stores` or `app.state`: a variable, or a script by its id.
    Variable(&'n str),
    /// `stores:`, in any object.
    Property(&'n str),
    /// `showMap()`, for its argument.
    Call(&'n str),
}

impl<'n> Target<'n> {
    pub fn parse(name: &'n str) -> Self {
        let local = GLOBALS.iter().find_map(|global| name.strip_prefix(global)?.strip_prefix('.'));
        let name = local.unwrap_or(name);
        let property = name.strip_suffix(':').map(Self::Property);
        property.or(name.strip_suffix("()").map(Self::Call)).unwrap_or(Self::Variable(name))
    }

    /// Refuses a name that no script could give.
    ///
    /// # Errors
    /// With a message and a line of help.
    pub fn check(self) -> Result<(), String> {
        let is_foreign = |c: char| c.is_whitespace() || "=()[]{};,\"'#".contains(c);
        let is_key = matches!(self, Self::Property(_));
        if self.name().split('.').any(str::is_empty) || !is_key && self.name().contains(is_foreign)
        {
            return Err("this is not the name of a variable or a script\nhelp: write \"stores\" or \"app.state\" for \
                a variable or a script's id, \"stores:\" for a property, or \"showMap()\" for an argument"
                .into());
        }
        Ok(())
    }

    fn name(self) -> &'n str {
        let (Self::Variable(name) | Self::Property(name) | Self::Call(name)) = self;
        name
    }

    /// The word that a script must have.
    fn root(self) -> &'n str {
        match self {
            Self::Property(name) => name,
            Self::Variable(name) | Self::Call(name) => name.split('.').next().unwrap_or(name),
        }
    }
}

/// The values that scripts give to one target, or to every variable.
#[derive(Default)]
pub struct Literals {
    json: Json,
    given: Vec<Given>,
}

/// One assignment, property or call.
struct Given {
    /// As a JSON pointer, such as `/app/state`.
    path: String,
    value: u32,
    /// The script's place in the document.
    script: u32,
    /// Whether it is outside all functions and blocks, or else names `window`.
    is_global: bool,
    /// Whether it is a whole script, named by its id.
    is_script: bool,
}

/// A value that was given, and the rest of the way from it to what a field wants.
pub struct Place<'a> {
    pub datum: Datum<'a>,
    pub pointer: String,
}

impl Literals {
    /// Without a target, it reads every variable and every script of JSON that has an id.
    pub fn of(document: &Document, target: Option<Target>) -> Self {
        let mut literals = Self::default();
        let root = target.map_or("", Target::root);
        if is_script_file(document) {
            literals.scan(document.text(), 0, target);
            return literals;
        }
        for (index, script) in elements(document, "script") {
            let text = script.text();
            let kind = script.attr("type").unwrap_or_default().to_ascii_lowercase();
            let is_json = kind.contains("json");
            let is_wanted = |id: &&str| target.map_or(is_json, |target| target.name() == *id);
            if let Some(id) = script.attr("id").filter(is_wanted)
                && literals.add_script(id, &text, index, is_json)
            {
                continue;
            }
            let is_code = !is_json && !kind.contains("template") && !kind.contains("html");
            if is_code && memchr::memmem::find(text.as_bytes(), root.as_bytes()).is_some() {
                literals.scan(&text, index, target);
            }
        }
        literals
    }

    /// Whether the script is data, or says that it is.
    fn add_script(&mut self, id: &str, text: &str, script: u32, is_json: bool) -> bool {
        let node = match body::read_whole(text, &mut self.json, 0) {
            Ok(node) => node,
            Err(_) if !is_json => return false,
            Err(error) => self.json.scalar(Kind::Unreadable, &format!("is malformed: {error}")),
        };
        let value = self.json.add(node);
        let path = pointer_to(id.split('.'));
        self.given.push(Given { path, value, script, is_global: true, is_script: true });
        true
    }

    /// The first object or array with something in it that each variable and script is given.
    pub fn variables(&self) -> Vec<(String, Datum<'_>)> {
        let mut seen = foldhash::HashSet::default();
        let has_data = |given: &&Given| {
            let mut children = self.json.value(given.value).written();
            children.any(|child| child.kind() != Kind::Unreadable) && !given.path.contains(ANY_KEY)
        };
        let first = self.given.iter().filter(has_data).filter(|given| seen.insert(&given.path));
        let name = |path: &str| path[1..].replace('/', ".").replace("~1", "/").replace("~0", "~");
        first.map(|given| (name(&given.path), self.json.value(given.value).into())).collect()
    }

    /// Whether any of it is in a script in this range of the document.
    pub fn is_within(&self, range: Range<u32>) -> bool {
        !self.within(range).is_empty()
    }

    fn within(&self, range: Range<u32>) -> &[Given] {
        let place = |index| self.given.partition_point(|given| given.script < index);
        &self.given[place(range.start)..place(range.end)]
    }

    /// The values that may hold what `pointer` leads to from the target, in the order of the page.
    ///
    /// # Errors
    /// With the reason, if it is code that gives the value.
    pub fn places(
        &self,
        target: Target,
        pointer: &str,
        range: Range<u32>,
    ) -> Result<Vec<Place<'_>>, String> {
        let all = self.within(range);
        let Target::Variable(name) = target else { return Ok(self.arguments(all, pointer)) };
        let named = pointer_to(name.split('.'));
        let wanted = format!("{named}{pointer}");
        let value = |given: &Given| self.json.value(given.value);
        let is_code = |given: &Given| value(given).kind() == Kind::Unreadable;
        let is_data = |given: &Given| !is_code(given) && !is_stand_in(value(given));

        // A script by its id comes before a variable, and a global one before those of functions.
        let mut givers: Vec<_> = all.iter().filter(|g| below(&wanted, &g.path).is_some()).collect();
        if givers.iter().any(|given| given.is_script) {
            givers.retain(|given| given.is_script);
        } else if givers.iter().any(|given| given.is_global && is_data(given)) {
            // A zero may be the value, or may only wait for the one that a function gives.
            let is_zero = |given: &&Given| !given.is_global || value(given).text() == "0";
            let may_wait = givers.iter().all(is_zero);
            givers.retain(|given| given.is_global || may_wait && is_data(given));
        }
        let has_container = givers.iter().any(|g| is_data(g) && value(g).is_container());
        let last_data = givers.iter().rev().find(|given| is_data(given)).map(|given| given.value);
        let is_later = |given: &Given| given.is_global && Some(given.value) > last_data;
        // Code may read or replace an object that it was given, but a plain value is most often only
        // the first of several.
        let mut code = givers.iter().filter(|given| is_code(given));
        if let Some(code) = code.find(|given| !has_container || is_later(given)) {
            return Err(value(code).text().into());
        }
        let mut fillers = all.iter().filter(|given| {
            let is_whole_list = below(&given.path, &wanted) == Some("/[]") && is_later(given);
            let is_part = below(&given.path, &wanted).is_some_and(|rest| !rest.is_empty())
                || below(&given.path, &named) == Some("/[]");
            is_whole_list || is_part && last_data.is_none()
        });
        if let Some(filler) = fillers.next() {
            return Err(if filler.path.ends_with(ANY_KEY) && is_code(filler) {
                value(filler).text().into()
            } else {
                format!("is filled in parts, such as `{}`", filler.path[1..].replace('/', "."))
            });
        }
        givers.retain(|given| is_data(given) || last_data.is_none());
        let place = |given: &Given| Place {
            datum: value(given).into(),
            pointer: below(&wanted, &given.path).unwrap_or_default().into(),
        };
        Ok(givers.into_iter().map(place).collect())
    }

    /// Says why the target, or `pointer` in it, has no value.
    pub fn explain_miss(&self, name: &str, pointer: &str, range: Range<u32>) -> String {
        let subject = format!("`{name}`");
        match self.places(Target::parse(name), pointer, range).as_deref() {
            Err(reason) => format!("{subject} {reason}"),
            Ok([]) => format!("no script gives {subject} a value"),
            Ok([first, ..]) => first.datum.explain_miss(&subject, &first.pointer),
        }
    }

    /// Each call and property counts. Code in a function is left out where there are literals,
    /// since it may never run.
    fn arguments(&self, all: &[Given], pointer: &str) -> Vec<Place<'_>> {
        let is_code = |given: &Given| self.json.value(given.value).kind() == Kind::Unreadable;
        let has_literal = !all.iter().all(is_code);
        let kept = all.iter().filter(|given| !is_code(given) || given.is_global || !has_literal);
        let place = |given: &Given| Place {
            datum: self.json.value(given.value).into(),
            pointer: pointer.into(),
        };
        kept.map(place).collect()
    }
}

/// Whether it is what a variable holds until it gets its value.
fn is_stand_in(value: Value) -> bool {
    value.written().len() == 0 && value.text().is_empty()
}

/// The rest of `path`, if it starts with all the keys of `start`.
fn below<'p>(path: &'p str, start: &str) -> Option<&'p str> {
    path.strip_prefix(start).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn pointer_to<'k>(keys: impl IntoIterator<Item = &'k str>) -> String {
    let escaped = |key: &'k str| -> Cow<str> {
        if key.contains(['~', '/']) {
            key.replace('~', "~0").replace('/', "~1").into()
        } else {
            key.into()
        }
    };
    keys.into_iter().flat_map(|key| ["/".into(), escaped(key)]).collect()
}

fn is_script_file(document: &Document) -> bool {
    let text = document.text();
    document.format() == Format::Other
        && !text.trim_start().starts_with('<')
        && !document.is_too_long()
}
