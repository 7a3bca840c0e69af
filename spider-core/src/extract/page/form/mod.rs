//! HTML forms, filled and sent as a browser would.

mod body;
mod control;

use bytes::Bytes;
use encoding_rs::Encoding;
use typed_spider_select::{AsSelector, Match};

use self::body::{Entry, multipart, url_encoded};
use self::control::{Control, Kind};
use super::Page;
use crate::extract::error::{Error, Result, quoted, without_password};
use crate::extract::lazy::LazySelector;
use crate::extract::request::Request;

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
    /// The button that sends it, which at first is the one that Enter presses.
    submitter: Option<usize>,
}

impl Page {
    /// The form that `selector` matches, or the one around its first match.
    ///
    /// # Errors
    /// If there is none.
    pub fn form<'p>(&'p self, selector: impl AsSelector) -> Result<Form<'p>> {
        static AROUND: LazySelector = LazySelector::xpath("ancestor-or-self::form[1]");
        static CONTROLS: LazySelector =
            LazySelector::css(":is(input, select, textarea, button):not(template *, datalist *)");
        let selector = selector.as_selector();
        let form_of =
            |found: &Match<'p>| found.form().or_else(|| found.select(AROUND.get()).first());
        let Some(element) = self.select(selector).iter().find_map(|found| form_of(&found)) else {
            let url = without_password(self.url());
            return Err(Error::new(format!("`{}` finds no form in {url}", selector.as_str())));
        };
        let is_own = |control: &Match<'p>| match control.attr("form") {
            Some(id) => element.attr("id") == Some(id),
            None => form_of(control).as_ref() == Some(&element),
        };
        let own = self.select(CONTROLS.get()).into_iter().filter(is_own);
        let mut controls: Vec<_> = own.filter_map(Control::new).collect();
        // Of the radio buttons of one name, the last that is checked is the one that is on.
        let mut is_on = foldhash::HashSet::default();
        for control in controls.iter_mut().rev().filter(|control| control.is_radio()) {
            control.values.retain(|_| is_on.insert(control.name));
        }
        controls.retain(|control| !control.is_disabled || control.is_button());
        let submitter = controls.iter().position(Control::is_button);
        Ok(Form { page: self, element, controls, submitter })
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

    /// As [`set`](Self::set), with any number of values. None leaves the field out, or the
    /// button that [`submit`](Self::submit) would press.
    ///
    /// # Errors
    /// As for [`set`](Self::set), and if the field cannot hold so many.
    pub fn set_all(
        mut self,
        name: &str,
        values: impl IntoIterator<Item: ToString>,
    ) -> Result<Self> {
        let mut values = values.into_iter().map(|value| value.to_string()).peekable();
        let is_button = |control: &Control| control.is_button() && control.name == name;
        if values.peek().is_none() && self.controls.iter().any(is_button) {
            self.submitter.take_if(|place| is_button(&self.controls[*place]));
            return Ok(self);
        }
        let places = self.find(name, "field", |control| !control.is_button())?;
        let is_lone = places.len() == 1;
        places.iter().for_each(|&place| self.controls[place].values.clear());
        let mut radio_is_on = false;
        for value in values {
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
                    let by_label = || options.iter().find(|(_, label)| *label == value);
                    by_value.or_else(by_label).map(|(own, _)| Some(own.clone()))
                }
                Kind::Text | Kind::Hidden if control.values.is_empty() => Some(Some(value.clone())),
                _ => None,
            };
            let taker =
                places.iter().find_map(|&place| Some((place, accepts(&self.controls[place])?)));
            let (place, value) = taker.ok_or_else(|| self.no_such_choice(name, &places))?;
            radio_is_on |= self.controls[place].is_radio();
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
            is_disabled: false,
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
        self.controls[place].kind = Kind::File(content.into());
        self.controls[place].values = vec![file_name.into()];
        Ok(self)
    }

    /// The request of the submit button with this name, value or text.
    ///
    /// # Errors
    /// If the form has no such button or it is disabled, or if the action is not a URL.
    pub fn click(mut self, button: &str) -> Result<Request> {
        let is_it = |&place: &usize| {
            let control = &self.controls[place];
            control.is_button() && (control.label() == button || control.element.text() == button)
        };
        let mut places: Vec<_> = (0..self.controls.len()).filter(is_it).collect();
        if places.is_empty() {
            places = self.find(button, "button", |control| control.is_button())?;
        }
        self.submitter = places.into_iter().find(|&place| !self.controls[place].is_disabled);
        if self.submitter.is_none() {
            return Err(disabled(button));
        }
        self.request()
    }

    /// The request of pressing Enter, which is that of the first submit button. A form whose
    /// `__EVENTTARGET` is set is an ASP.NET postback, and is sent without a button.
    ///
    /// # Errors
    /// If that button is disabled and the request depends on it, or if the action is not a URL.
    pub fn submit(self) -> Result<Request> {
        let is_postback = self.controls.iter().any(|control| {
            control.name == "__EVENTTARGET" && control.values.iter().any(|value| !value.is_empty())
        });
        if is_postback {
            return self.submit_without_button();
        }
        let button = self.submitter.map(|place| &self.controls[place]);
        let Some(button) = button.filter(|button| button.is_disabled) else {
            return self.request();
        };
        // Enter then does nothing, and the next button may well be "Delete". But a lone plain
        // button, which a script enables once the form is filled, adds nothing to the request.
        let has_choice = self.controls.iter().any(|other| other.is_button() && !other.is_disabled);
        if has_choice || button.changes_request() {
            return Err(disabled(&button.label()));
        }
        self.submit_without_button()
    }

    /// The request of a script's `form.submit()`, which presses no button.
    ///
    /// # Errors
    /// If the form's action is not a URL.
    pub fn submit_without_button(mut self) -> Result<Request> {
        self.submitter = None;
        self.request()
    }

    fn request(&self) -> Result<Request> {
        let mut request = self.request_without_referrer()?;
        request.parts.referrer = Some(self.page.referrer_of(&self.element));
        Ok(request)
    }

    fn request_without_referrer(&self) -> Result<Request> {
        let button = self.submitter.map(|place| &self.controls[place].element);
        let setting = |name: &str| {
            let own = button.and_then(|button| button.attr(&format!("form{name}")));
            own.or_else(|| self.element.attr(name)).unwrap_or_default()
        };
        let mut url = match setting("action").trim_ascii() {
            "" => self.page.url().clone(),
            action => self.page.resolve_link(action).ok_or_else(|| {
                let action = quoted(action);
                Error::new(format!(
                    "the form's action {action} is not a web address; a script sends it"
                ))
            })?,
        };
        let labels = self.element.attr("accept-charset").unwrap_or_default().split([' ', ',']);
        let declared = labels.into_iter().find_map(|label| Encoding::for_label(label.as_bytes()));
        let encoding = declared.unwrap_or(self.page.document().encoding()).output_encoding();
        let entries = self.entries(encoding);
        let method = setting("method").to_ascii_lowercase();
        let request = match (&*method, &*setting("enctype").to_ascii_lowercase()) {
            ("post", "multipart/form-data") => multipart(url, &entries),
            ("post", "text/plain") => {
                let line = |entry: &Entry| [&entry.name[..], b"=", &entry.value, b"\r\n"].concat();
                Request::post(url)
                    .body("text/plain", Bytes::from_iter(entries.iter().flat_map(line)))
            }
            ("post", _) => {
                Request::post(url).body("application/x-www-form-urlencoded", url_encoded(&entries))
            }
            ("dialog", _) => {
                return Err(Error::new("the form only closes a dialog, and sends nothing"));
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
            let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\n', "\r\n");
            encoding.encode(&text).0.into_owned()
        };
        let mut entries = Vec::new();
        for (place, control) in self.controls.iter().enumerate() {
            let mut add = |name: &str, value: &str, file| {
                entries.push(Entry { name: encode(name), value: encode(value), file })
            };
            match &control.kind {
                _ if control.is_button() && self.submitter != Some(place) => {}
                Kind::Image => {
                    let dot = if control.name.is_empty() { "" } else { "." };
                    add(&format!("{}{dot}x", control.name), "0", None);
                    add(&format!("{}{dot}y", control.name), "0", None);
                }
                _ if control.name.is_empty() => {}
                Kind::File(content) => {
                    control.values.iter().for_each(|name| add(control.name, name, Some(content)))
                }
                Kind::Hidden if control.name.eq_ignore_ascii_case("_charset_") => {
                    add(control.name, encoding.name(), None)
                }
                Kind::Text | Kind::Hidden | Kind::Submit => {
                    for value in &control.values {
                        add(control.name, value, None);
                        if let Some((name, way)) = control.direction() {
                            add(name, way, None);
                        }
                    }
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
            "" if control.is_button() => Some(control.label()),
            "" => None,
            name => Some(name.into()),
        };
        let known = list(wanted().filter_map(label));
        Err(Error::new(format!("the form has no {what} {}; it has {known}", quoted(name))))
    }

    /// The value is not shown, since it may be a password.
    fn no_such_choice(&self, name: &str, places: &[usize]) -> Error {
        let choices = places.iter().flat_map(|&place| match &self.controls[place].kind {
            Kind::Choice { value, .. } => vec![value.to_string()],
            Kind::Select { options, .. } => options.iter().map(|(own, _)| own.clone()).collect(),
            _ => Vec::new(),
        });
        let error = format!("the field {} cannot take that value, or so many", quoted(name));
        Error::new(format!("{error}; its choices are {}", list(choices)))
    }
}

/// Leaves out the values, which may hold a password.
impl std::fmt::Debug for Form<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.controls.iter().map(|control| control.name)).finish()
    }
}

fn disabled(button: &str) -> Error {
    Error::new(format!(
        "the button {} is disabled; `click` another, or use `submit_without_button`, with `add` for what a script would send",
        quoted(button)
    ))
}

fn list(names: impl Iterator<Item = String>) -> String {
    let mut names: Vec<_> = names.take(200).map(|name| quoted(&name)).collect();
    names.dedup();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
