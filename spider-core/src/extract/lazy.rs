//! Selectors and regexes that a macro has checked, and that are built at first use.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::sync::OnceLock;

use regex::Regex;
use typed_spider_select::{Language, Selector, Template, Variable};

const CHECKED: &str = "this was checked when the program was compiled";

pub struct LazySelector {
    language: Language,
    pub(crate) source: &'static str,
    template: OnceLock<Template>,
    selector: OnceLock<Selector>,
}

impl LazySelector {
    pub const fn xpath(source: &'static str) -> Self {
        Self::new(Language::XPath, source)
    }

    pub const fn css(source: &'static str) -> Self {
        Self::new(Language::Css, source)
    }

    const fn new(language: Language, source: &'static str) -> Self {
        Self { language, source, template: OnceLock::new(), selector: OnceLock::new() }
    }

    #[cfg(feature = "repair")]
    pub(crate) fn copy(&self) -> Self {
        Self::new(self.language, self.source)
    }

    pub fn get(&self) -> &Selector {
        self.selector.get_or_init(|| self.bind(&[]))
    }

    pub fn bind(&self, variables: &[(&str, Variable)]) -> Selector {
        let parse = || Template::parse(self.language, self.source).expect(CHECKED);
        self.template.get_or_init(parse).bind(variables, |_| String::new()).expect(CHECKED)
    }
}

pub struct LazyRegex {
    pub(crate) source: &'static str,
    regex: OnceLock<Regex>,
}

impl LazyRegex {
    pub const fn new(source: &'static str) -> Self {
        Self { source, regex: OnceLock::new() }
    }

    pub fn get(&self) -> &Regex {
        self.regex.get_or_init(|| Regex::new(self.source).expect(CHECKED))
    }
}
