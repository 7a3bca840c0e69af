//! How a page is to be drawn: what to wait for, and what to do in it. Jobs store this.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use typed_spider_select::{Language, Selector};

use crate::extract::error::quoted;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Render {
    /// Without one, the page is ready once it has stopped making requests.
    pub until: Option<SelectorText>,
    pub steps: Vec<Step>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SelectorText {
    XPath(Cow<'static, str>),
    Css(Cow<'static, str>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Scroll,
    Click(SelectorText),
    ClickAll(SelectorText),
    Fill(SelectorText, String),
    Script(Cow<'static, str>),
}

impl From<&Selector> for SelectorText {
    fn from(selector: &Selector) -> Self {
        let text = selector.as_str().to_owned().into();
        match selector.language() {
            Language::XPath => Self::XPath(text),
            Language::Css => Self::Css(text),
        }
    }
}

impl fmt::Display for SelectorText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::XPath(text) => write!(f, "xpath({text:?})"),
            Self::Css(text) => write!(f, "css({text:?})"),
        }
    }
}

/// As it is written in a rule.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scroll => f.write_str("scroll()"),
            Self::Click(selector) => write!(f, "click({selector})"),
            Self::ClickAll(selector) => write!(f, "click_all({selector})"),
            // The text may be a password.
            Self::Fill(selector, _) => write!(f, "fill({selector}, ..)"),
            Self::Script(code) => write!(f, "script({})", quoted(code)),
        }
    }
}
