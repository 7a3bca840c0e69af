//! A source and its options from text that is known only at run time, for the `typed-spider` command.

#![allow(missing_docs, reason = "public only for `__private`")]

use regex::Regex;
use typed_spider_select::data::schema::vocabulary;
use typed_spider_select::data::{Target, check_pointer};
use typed_spider_select::{Language, Selector};

use super::cldr::Locale;
use super::convert::{Convert, FieldType};
use super::error::FieldError;
use super::field::Fields;
use super::origin::{ArticleOrigin, JsOrigin, JsonOrigin, Origin, SchemaOrigin, Scope, UrlOrigin};
use super::page_texts::PageTexts;
use super::source::Source;
use crate::extract::error::{Error, Result, quoted};
use crate::extract::lazy::{LazyRegex, LazySelector};
use crate::extract::page::Page;
use crate::extract::page::language::language_tag;

/// What errors call the field.
const NAME: &str = "value";

/// What one attribute says. It is never freed, as a field's is not, so make few.
pub struct Query(pub(super) Source);

impl Query {
    /// The source that an attribute of this name and these arguments would be, such as `schema`
    /// with `["Product", "/name"]`, or `page` with `["article"]`.
    ///
    /// # Errors
    /// As the derive would have.
    pub fn new(attribute: &str, arguments: &[&str]) -> Result<Self> {
        let pointer = |rest: &[&str]| {
            let pointer = rest.first().copied().unwrap_or_default();
            check_pointer(pointer).map(|()| lasting(pointer)).map_err(Error::new)
        };
        let origin = match (attribute, arguments) {
            ("css", [text]) => Origin::Selector(selector(Language::Css, text)?),
            ("xpath", [text]) => Origin::Selector(selector(Language::XPath, text)?),
            ("schema" | "json_ld", [type_name, rest @ ..]) if rest.len() <= 1 => {
                vocabulary::check(type_name).map_err(Error::new)?;
                Origin::Schema(SchemaOrigin {
                    type_name: lasting(type_name),
                    pointer: pointer(rest)?,
                    is_json_ld_only: attribute == "json_ld",
                    is_list: false,
                })
            }
            ("js", [name, rest @ ..]) if rest.len() <= 1 => {
                Target::parse(name).check().map_err(Error::new)?;
                Origin::Js(JsOrigin { name: lasting(name), pointer: pointer(rest)? })
            }
            ("json", [_]) => Origin::Json(JsonOrigin { pointer: pointer(arguments)? }),
            ("page", ["article"]) => Origin::Article(ArticleOrigin),
            ("page", ["url"]) => Origin::Url(UrlOrigin { is_requested: false }),
            ("page", ["requested_url"]) => Origin::Url(UrlOrigin { is_requested: true }),
            _ => return Err(Error::new(format!("there is no source {attribute}{arguments:?}"))),
        };
        Ok(Self(Source::new(origin)))
    }

    /// With the option of this name. `without` takes CSS, or XPath that starts with `./`.
    ///
    /// # Errors
    /// If there is no such option, or its value is malformed.
    pub fn with(mut self, option: &str, value: Option<&str>) -> Result<Self> {
        let Source { without, re, options, .. } = &mut self.0;
        match (option, value.map(lasting)) {
            ("re", Some(pattern)) => {
                *re = Regex::new(pattern).map(|_| Some(LazyRegex::new(pattern)))?
            }
            ("without", Some(text)) => {
                let language = if text.starts_with("./") { Language::XPath } else { Language::Css };
                *without = Some(selector(language, text)?);
            }
            ("join", value @ Some(_)) => options.join = value,
            ("null", Some(null)) => options.null = [options.null, &[null]].concat().leak(),
            ("format", value @ Some(_)) => options.format = value,
            ("zone", Some(zone)) => {
                options.zone = jiff::tz::TimeZone::get(zone).map(|_| Some(zone))?
            }
            ("lang", Some(lang))
                if language_tag(lang).is_some_and(|tag| Locale::of(&tag).is_some()) =>
            {
                options.lang = Some(lang)
            }
            ("lang", _) => {
                return Err(Error::new("`lang` is a language's code, such as de or pt-BR"));
            }
            ("order", value @ Some("dmy" | "mdy" | "ymd")) => options.order = value,
            ("order", _) => return Err(Error::new("`order` is dmy, mdy or ymd")),
            ("decimal", Some(mark @ ("." | ","))) => options.decimal = mark.chars().next(),
            ("decimal", _) => return Err(Error::new("`decimal` is `,` or `.`")),
            ("raw", None) => options.raw = true,
            ("html", None) => options.html = true,
            ("markdown", None) => options.markdown = true,
            ("squash", None) => options.squash = true,
            ("readable", None) => options.readable = true,
            ("all", None) => options.all = true,
            ("after_join", None) => options.after_join = true,
            _ => return Err(Error::new(format!("there is no option `{option}` of that form"))),
        }
        Ok(self)
    }

    /// What a field of type `Vec<T>` gets. For `schema`, that is from the page's main entity.
    ///
    /// # Errors
    /// With each value that does not convert, or with why the source cannot be read.
    pub fn read<T: FieldType>(self, page: &Page) -> Result<Reading<T>, Vec<FieldError>> {
        self.read_with(page, T::CONVERT)
    }

    /// As [`read`](Self::read), with another way to convert.
    ///
    /// # Errors
    /// As `read`.
    pub fn read_with<T>(
        self,
        page: &Page,
        convert: Convert<T>,
    ) -> Result<Reading<T>, Vec<FieldError>> {
        self.run(page, |fields, sources| {
            let values = fields.read::<Vec<T>, T>(NAME, sources, &[convert], Some(Vec::new))?;
            let miss = values.is_empty().then(|| match sources[0].explain_absence(fields.scope) {
                (Some(text), reason) => format!("{} {reason}", quoted(&text)),
                (None, _) => sources[0].origin.finder().explain_miss(fields.scope),
            });
            Some(Reading { values, miss })
        })
    }

    /// What a map of lists gets with `pairs`, without the labels that have no value.
    ///
    /// # Errors
    /// As `read`.
    pub fn read_pairs<T>(
        self,
        page: &Page,
        convert: Convert<T>,
    ) -> Result<Reading<(String, Vec<T>)>, Vec<FieldError>> {
        self.run(page, |fields, sources| {
            let mut values = fields.pairs::<Vec<T>, T>(NAME, sources, &[convert])?;
            values.retain(|(_, values)| !values.is_empty());
            let miss = values.is_empty().then(|| fields.explain_no_pairs(&sources[0]));
            Some(Reading { values, miss })
        })
    }

    /// What a field gets with `exists`.
    ///
    /// # Errors
    /// With why the source cannot be read.
    pub fn exists(self, page: &Page) -> Result<bool, Vec<FieldError>> {
        self.run(page, |fields, sources| fields.exists(NAME, sources))
    }

    fn run<T>(
        mut self,
        page: &Page,
        read: impl FnOnce(&mut Fields, &'static [Source]) -> Option<T>,
    ) -> Result<T, Vec<FieldError>> {
        let options = &mut self.0.options;
        let has_form = options.raw || options.html || options.markdown;
        options.readable |= matches!(self.0.origin, Origin::Article(_)) && !has_form;
        let shared = PageTexts::new(page);
        let mut fields = Fields::new(Scope { page, row: None }, &shared);
        read(&mut fields, Box::leak(Box::new([self.0]))).ok_or(fields.errors)
    }
}

pub struct Reading<T> {
    pub values: Vec<T>,
    /// Why there are none, as `--check` says it.
    pub miss: Option<String>,
}

fn selector(language: Language, text: &str) -> Result<LazySelector> {
    Ok(match language {
        Language::Css => Selector::css(text).map(|_| LazySelector::css(lasting(text)))?,
        Language::XPath => Selector::xpath(text).map(|_| LazySelector::xpath(lasting(text)))?,
    })
}

fn lasting(text: &str) -> &'static str {
    text.to_owned().leak()
}
