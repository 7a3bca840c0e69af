//! HTML forms, filled and sent as a browser would.

use std::borrow::{Borrow, Cow};

use bytes::Bytes;
use encoding_rs::Encoding;
use typed_spider_select::{Match, Selector};
use url::{Url, form_urlencoded};

use super::Page;
use crate::error::{quoted, without_password};
use crate::lazy::LazySelector;
use crate::{Error, Request, Result};

/// A form of a page, holding the values that it would send.
///
/// ```
/// # use typed_spider::prelude::*;
/// # let url = Url::parse("https://forum.example/login")?;
/// let html = "<form method=post><input type=hidden name=token value=t0>\
///             <input name=user><input type=password name=pass><button name=go value=1>Go</button>";
/// let page = Page::new(url, None, html);
/// let request = page.form(css!("form"))?.set("user", "ann")?.set("pass", "p&q")?.submit()?;
/// assert_eq!(request.body_bytes(), b"token=t0&user=ann&pass=p%26q&go=1");
/// # Ok::<(), Error>(())
/// ```
#[must_use]
pub struct Form<'p> {
    page: &'p Page,
    element: Match<'p>,
    controls: Vec<Control<'p>>,
    /// The button that sends it.
    submitter: Option<usize>,
}

struct Control<'p> {
    element: Match<'p>,
    name: &'p str,
    kind: Kind<'p>,
    values: Vec<String>,
}

enum Kind<'p> {
    Text,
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

impl Page {
    /// The form that `selector` matches, or the one around its first match.
    ///
    /// # Errors
    /// If there is none.
    pub fn form(&self, selector: impl Borrow<Selector>) -> Result<Form<'_>> {
        static AROUND: LazySelector = LazySelector::xpath("ancestor-or-self::form[1]");
        // A script enables a button once the form is filled. Passing it over would press another.
        static CONTROLS: LazySelector = LazySelector::css(
            ":is(:is(input, select, textarea):enabled, button, input[type=submit i]):not(template *)",
        );
        let selector = selector.borrow();
        let found = self
            .select(selector)
            .iter()
            .find_map(|found| found.form().or_else(|| found.select(AROUND.get()).first()));
        let element = found.ok_or_else(|| {
            Error::new(format!(
                "`{}` finds no form in {}",
                selector.as_str(),
                without_password(self.url())
            ))
        })?;
        let is_own = |control: &Match| match control.attr("form") {
            Some(id) => element.attr("id") == Some(id),
            None => {
                control.form().or_else(|| control.select(AROUND.get()).first()).as_ref()
                    == Some(&element)
            }
        };
        let mut controls: Vec<_> = self
            .select(CONTROLS.get())
            .into_iter()
            .filter(is_own)
            .filter_map(Control::new)
            .collect();
        // Of the radio buttons of one name, the last that is checked is the one that is on.
        let mut is_on = foldhash::HashSet::default();
        for control in controls
            .iter_mut()
            .rev()
            .filter(|control| matches!(control.kind, Kind::Choice { is_radio: true, .. }))
        {
            control.values.retain(|_| is_on.insert(control.name));
        }
        let submitter = controls.iter().position(Control::is_button);
        Ok(Form { page: self, element, controls, submitter })
    }
}

impl<'p> Control<'p> {
    fn new(element: Match<'p>) -> Option<Self> {
        static OPTIONS: LazySelector = LazySelector::css("option:enabled");
        static PLACEHOLDER: LazySelector = LazySelector::css("option[selected]:disabled");
        static TEXT: LazySelector = LazySelector::xpath("string()");
        let (name, value) = (element.attr("name").unwrap_or_default(), element.attr("value"));
        let own_value = vec![value.unwrap_or_default().to_owned()];
        let (kind, values) = match (
            element.name()?,
            &*element.attr("type").unwrap_or_default().to_ascii_lowercase(),
        ) {
            ("textarea", _) => (Kind::Text, element.select(TEXT.get()).raw().get_all()),
            ("select", _) => {
                let is_multiple = element.attr("multiple").is_some();
                let (mut options, mut values) = (Vec::new(), Vec::new());
                for option in element.select(OPTIONS.get()) {
                    let label =
                        option.text().split_ascii_whitespace().collect::<Vec<_>>().join(" ");
                    let value = option.attr("value").map_or_else(|| label.clone(), Into::into);
                    values.extend(option.attr("selected").map(|_| value.clone()));
                    options.push((value, label));
                }
                if !is_multiple {
                    let is_drop_down = element
                        .attr("size")
                        .and_then(|size| size.parse::<u32>().ok())
                        .is_none_or(|size| size <= 1);
                    let shows_first = is_drop_down && element.select(PLACEHOLDER.get()).is_empty();
                    let first =
                        options.first().filter(|_| shows_first).map(|(value, _)| value.clone());
                    values = values.pop().or(first).into_iter().collect();
                }
                (Kind::Select { options, is_multiple }, values)
            }
            (_, "reset" | "button") => return None,
            ("button", _) | (_, "submit") => (Kind::Submit, own_value),
            (_, "image") => (Kind::Image, Vec::new()),
            (_, "file") => (Kind::File(Bytes::new()), vec![String::new()]),
            (_, kind @ ("checkbox" | "radio")) => {
                let value = value.unwrap_or("on");
                (
                    Kind::Choice { value, is_radio: kind == "radio" },
                    element.attr("checked").map(|_| value.into()).into_iter().collect(),
                )
            }
            _ => (Kind::Text, own_value),
        };
        Some(Self { element, name, kind, values })
    }

    fn is_button(&self) -> bool {
        matches!(self.kind, Kind::Submit | Kind::Image)
    }
}

impl Form<'_> {
    /// Fills a field. For a select, radio buttons or checkboxes, picks the choice with this value,
    /// or the option with this label. A lone checkbox also takes `true` or `false`.
    ///
    /// # Errors
    /// If the form has no such field or choice. The message lists those that it has.
    pub fn set(self, name: &str, value: impl ToString) -> Result<Self> {
        self.set_all(name, [value])
    }

    /// As [`set`](Self::set), with any number of values. None leaves the field out.
    ///
    /// # Errors
    /// As for [`set`](Self::set), and if the field cannot hold so many.
    pub fn set_all(
        mut self,
        name: &str,
        values: impl IntoIterator<Item: ToString>,
    ) -> Result<Self> {
        let places = self.find(name, "field", |control| !control.is_button())?;
        let is_lone = places.len() == 1;
        places.iter().for_each(|&place| self.controls[place].values.clear());
        let mut radio_is_on = false;
        for value in values.into_iter().map(|value| value.to_string()) {
            let accepts = |control: &Control| match &control.kind {
                Kind::Choice { is_radio: true, .. } if radio_is_on => None,
                Kind::Choice { value: own, .. } if *own == value || is_lone && value == "true" => {
                    Some(Some(own.to_string()))
                }
                Kind::Choice { .. } => (is_lone && value == "false").then_some(None),
                Kind::Select { options, is_multiple }
                    if *is_multiple || control.values.is_empty() =>
                {
                    let by_value = options.iter().find(|(own, _)| *own == value);
                    by_value
                        .or_else(|| options.iter().find(|(_, label)| *label == value))
                        .map(|(own, _)| Some(own.clone()))
                }
                Kind::Text if control.values.is_empty() => Some(Some(value.clone())),
                _ => None,
            };
            let taker =
                places.iter().find_map(|&place| Some((place, accepts(&self.controls[place])?)));
            let (place, value) = taker.ok_or_else(|| self.no_such_choice(name, &places))?;
            radio_is_on |= matches!(self.controls[place].kind, Kind::Choice { is_radio: true, .. });
            self.controls[place].values.extend(value);
        }
        Ok(self)
    }

    /// Adds a field that the page lacks, as its script might.
    pub fn add<'a>(self, name: &'a str, value: impl ToString) -> Form<'a>
    where
        Self: 'a,
    {
        let mut form: Form<'a> = self;
        form.controls.push(Control {
            element: form.element.clone(),
            name,
            kind: Kind::Text,
            values: vec![value.to_string()],
        });
        form
    }

    /// Attaches a file to a file field.
    ///
    /// # Errors
    /// If the form has no such field.
    pub fn file(mut self, name: &str, file_name: &str, content: impl Into<Bytes>) -> Result<Self> {
        let place =
            self.find(name, "file field", |control| matches!(control.kind, Kind::File(_)))?[0];
        (self.controls[place].kind, self.controls[place].values) =
            (Kind::File(content.into()), vec![file_name.into()]);
        Ok(self)
    }

    /// The request of the submit button with this name, value or text.
    ///
    /// # Errors
    /// If the form has no such button, or its action is not a URL.
    pub fn click(mut self, button: &str) -> Result<Request> {
        let is_it = |control: &Control| {
            control.is_button() && (control.values == [button] || control.element.text() == button)
        };
        let place = self.controls.iter().position(is_it);
        self.submitter = Some(place.map_or_else(
            || self.find(button, "button", |control| control.is_button()).map(|all| all[0]),
            Ok,
        )?);
        self.submit()
    }

    /// The request of pressing Enter, which is that of the first submit button.
    ///
    /// # Errors
    /// If the form's action is not a URL.
    pub fn submit(self) -> Result<Request> {
        let setting = |name: &str| {
            let own = self
                .submitter
                .and_then(|button| self.controls[button].element.attr(&format!("form{name}")));
            own.or_else(|| self.element.attr(name)).unwrap_or_default().trim()
        };
        let mut url = match setting("action") {
            "" => self.page.url().clone(),
            action => self.page.resolve_link(action).ok_or_else(|| {
                Error::new(format!(
                    "the form's action {} is not a web address; a script sends it",
                    quoted(action)
                ))
            })?,
        };
        let labels = self.element.attr("accept-charset").unwrap_or_default().split([' ', ',']);
        let declared = labels.into_iter().find_map(|label| Encoding::for_label(label.as_bytes()));
        let encoding = declared.unwrap_or(self.page.document().encoding()).output_encoding();
        let entries = self.entries(encoding);
        let request = match (
            &*setting("method").to_ascii_lowercase(),
            &*setting("enctype").to_ascii_lowercase(),
        ) {
            ("post", "multipart/form-data") => multipart(url, &entries),
            ("post", "text/plain") => {
                let lines = entries
                    .iter()
                    .map(|entry| [&entry.name[..], b"=", &entry.value, b"\r\n"].concat());
                Request::post(url).body("text/plain", lines.collect::<Vec<_>>().concat())
            }
            ("post", _) => {
                Request::post(url).body("application/x-www-form-urlencoded", url_encoded(&entries))
            }
            _ => {
                url.set_query(Some(&url_encoded(&entries)));
                return Ok(Request::from(url));
            }
        };
        // Guards against forged requests look for it.
        Ok(request.header("origin", self.page.url().origin().ascii_serialization()))
    }

    fn entries(&self, encoding: &'static Encoding) -> Vec<Entry<'_>> {
        let encode = |text: &str| {
            encoding
                .encode(&text.replace("\r\n", "\n").replace('\r', "\n").replace('\n', "\r\n"))
                .0
                .into_owned()
        };
        let mut entries = Vec::new();
        for (place, control) in self.controls.iter().enumerate() {
            let mut add = |name: &str, value: &str, file| {
                entries.push(Entry { name: encode(name), value: encode(value), file })
            };
            match &control.kind {
                _ if control.is_button() && self.submitter != Some(place) => {}
                Kind::Image if control.name.is_empty() => {
                    ["x", "y"].iter().for_each(|axis| add(axis, "0", None))
                }
                Kind::Image => ["x", "y"]
                    .iter()
                    .for_each(|axis| add(&format!("{}.{axis}", control.name), "0", None)),
                _ if control.name.is_empty() => {}
                Kind::File(content) => {
                    control.values.iter().for_each(|name| add(control.name, name, Some(content)))
                }
                Kind::Text if control.name.eq_ignore_ascii_case("_charset_") => {
                    add(control.name, encoding.name(), None)
                }
                _ => control.values.iter().for_each(|value| add(control.name, value, None)),
            }
        }
        entries
    }

    fn find(&self, name: &str, what: &str, is_wanted: fn(&Control) -> bool) -> Result<Vec<usize>> {
        let wanted = || self.controls.iter().enumerate().filter(|(_, control)| is_wanted(control));
        let places: Vec<_> =
            wanted().filter(|(_, control)| control.name == name).map(|(place, _)| place).collect();
        if !places.is_empty() {
            return Ok(places);
        }
        let label = |(_, control): (usize, &Control)| match control.name {
            "" if control.is_button() => Some(
                control
                    .values
                    .iter()
                    .find(|value| !value.is_empty())
                    .cloned()
                    .unwrap_or(control.element.text().into()),
            ),
            "" => None,
            name => Some(name.into()),
        };
        Err(Error::new(format!(
            "the form has no {what} {}; it has {}",
            quoted(name),
            list(wanted().filter_map(label))
        )))
    }

    /// The value is not shown, since it may be a password.
    fn no_such_choice(&self, name: &str, places: &[usize]) -> Error {
        let choices = places.iter().flat_map(|&place| match &self.controls[place].kind {
            Kind::Choice { value, .. } => vec![value.to_string()],
            Kind::Select { options, .. } => {
                options.iter().map(|(value, _)| value.clone()).collect()
            }
            _ => Vec::new(),
        });
        Error::new(format!(
            "the field {} cannot take that value, or so many; its choices are {}",
            quoted(name),
            list(choices)
        ))
    }
}

/// Leaves out the values, which may hold a password.
impl std::fmt::Debug for Form<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.controls.iter().map(|control| control.name)).finish()
    }
}

fn list(names: impl Iterator<Item = String>) -> String {
    let mut names: Vec<_> = names.take(200).map(|name| quoted(&name)).collect();
    names.dedup();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

/// A name and a value in the form's encoding. For a file, the value is its name.
struct Entry<'a> {
    name: Vec<u8>,
    value: Vec<u8>,
    file: Option<&'a Bytes>,
}

fn url_encoded(entries: &[Entry]) -> String {
    let escape = |bytes| form_urlencoded::byte_serialize(bytes).collect::<Cow<str>>();
    entries
        .iter()
        .map(|entry| format!("{}={}", escape(&entry.name), escape(&entry.value)))
        .collect::<Vec<_>>()
        .join("&")
}

fn multipart(url: Url, entries: &[Entry]) -> Request {
    let escape = |name: &[u8]| -> Vec<u8> {
        let escaped = |&byte: &u8| {
            if b"\"\r\n".contains(&byte) { format!("%{byte:02X}").into_bytes() } else { vec![byte] }
        };
        name.iter().flat_map(escaped).collect()
    };
    let part = |entry: &Entry| {
        let (head, name) = (&b"Content-Disposition: form-data; name=\""[..], escape(&entry.name));
        match entry.file {
            None => [head, &name, b"\"\r\n\r\n", &entry.value].concat(),
            Some(content) => {
                let media_type = b"\"\r\nContent-Type: application/octet-stream\r\n\r\n";
                [head, &name, b"\"; filename=\"", &escape(&entry.value), media_type, content]
                    .concat()
            }
        }
    };
    let parts: Vec<_> = entries.iter().map(part).collect();
    // A hash of the parts is in none of them, and keeps equal forms equal to the duplicate filter.
    let boundary = format!("----{}", crate::Fingerprint::of_bytes(&parts.concat()));
    let mut body: Vec<u8> = parts
        .iter()
        .flat_map(|part| [b"--", boundary.as_bytes(), b"\r\n", part, b"\r\n"].concat())
        .collect();
    body.extend(format!("--{boundary}--\r\n").bytes());
    Request::post(url).body(&format!("multipart/form-data; boundary={boundary}"), body)
}
