//! An item struct and its attributes, as written.

use syn::parse::ParseStream;
use syn::{
    Attribute, DeriveInput, Expr, ExprPath, FieldsNamed, Ident, LitChar, LitStr, Token, Type,
};
use typed_spider_select::Language;

use super::attribute::{Known, Options};
use super::shape::Shape;
use crate::errors::Errors;
use crate::selector::SelectorLit;

const ITEM_OPTIONS: &[Known] = &[
    ("nested", "nested"),
    ("each", "each = css(\"li.product\")"),
    ("sample", "sample = \"page.html\""),
];

const SOURCE_OPTIONS: &[Known] = &[
    ("join", "join = \"/\""),
    ("re", r#"re = r"(\d+)""#),
    ("raw", "raw"),
    ("html", "html"),
    ("squash", "squash"),
    ("readable", "readable"),
    ("default", "default = value"),
    ("exists", "exists"),
    ("parse", "parse = your_fn"),
    ("format", "format = \"%d.%m.%Y\""),
    ("zone", "zone = \"Europe/Paris\""),
    ("decimal", "decimal = ','"),
    ("json", "json"),
    ("absolute", "absolute"),
];

pub struct Struct<'a> {
    pub input: &'a DeriveInput,
    /// Whether its selectors start at a row, rather than at the page.
    pub is_row: bool,
    pub each: Option<SelectorLit>,
    pub samples: Vec<LitStr>,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub name: &'a Ident,
    pub ty: &'a Type,
    pub shape: Shape<'a>,
    pub sources: Vec<Source>,
    /// An option of `#[page(..)]`, or `skip`.
    pub fixed: Vec<Ident>,
    /// The `key` of `#[item(key)]`.
    pub key: Option<Ident>,
    /// Whether a mistake in it has been reported, so that no code should be made for it.
    pub is_broken: bool,
}

pub struct Source {
    pub origin: Origin,
    pub options: Options,
    pub join: Option<LitStr>,
    pub re: Option<LitStr>,
    pub parse: Option<ExprPath>,
    pub format: Option<LitStr>,
    pub zone: Option<LitStr>,
    pub decimal: Option<LitChar>,
}

pub enum Origin {
    Selector(SelectorLit),
    JsonLd { type_name: LitStr, pointer: LitStr },
}

impl<'a> Struct<'a> {
    pub fn parse(input: &'a DeriveInput, fields: &'a FieldsNamed, errors: &mut Errors) -> Self {
        let mut item =
            Self { input, is_row: false, each: None, samples: Vec::new(), fields: Vec::new() };
        for attribute in &input.attrs {
            if attribute.path().is_ident("item") {
                let Some(options) = options_of(attribute, ITEM_OPTIONS, errors) else { continue };
                item.is_row |= options.flag("nested", errors) || options.name("each").is_some();
                item.each = options.value("each", errors).or(item.each);
                item.samples.extend(options.values("sample", errors));
            } else if ["css", "xpath", "json_ld", "page"]
                .iter()
                .any(|name| attribute.path().is_ident(name))
            {
                let help =
                    "to read one item from each element, write `#[item(each = css(\"..\"))]`";
                errors.add(attribute, "this belongs on a field", help);
            }
        }
        item.fields.extend(fields.named.iter().filter_map(|field| Field::parse(field, errors)));
        item
    }

    /// Whether its fields of this JSON-LD type all take many values, and so read a list of entities.
    pub fn lists(&self, wanted: &LitStr) -> bool {
        let is_of_type = |source: &&Source| matches!(&source.origin, Origin::JsonLd { type_name, .. } if type_name.value() == wanted.value());
        self.fields.iter().all(|field| {
            let mut sources = field.sources.iter().filter(is_of_type);
            sources.all(|source| field.shape.is_vec && !source.has("join"))
        })
    }

    /// Whether it is read from pages, rather than built by hand.
    pub fn is_extracted(&self) -> bool {
        self.is_row || !self.samples.is_empty() || self.fields.iter().any(Field::has_attribute)
    }
}

impl<'a> Field<'a> {
    fn parse(field: &'a syn::Field, errors: &mut Errors) -> Option<Self> {
        let (mut sources, mut fixed, earlier_errors) = (Vec::new(), Vec::new(), errors.count());
        for attribute in &field.attrs {
            let name = attribute.path().get_ident().map(Ident::to_string).unwrap_or_default();
            let known: &[Known] = match &*name {
                "page" => &[
                    ("url", "url"),
                    ("requested_url", "requested_url"),
                    ("status", "status"),
                    ("fetched_at", "fetched_at"),
                ],
                "item" => &[("skip", "skip"), ("key", "key")],
                "css" | "xpath" | "json_ld" => {
                    let source = attribute
                        .parse_args_with(|input: ParseStream| Source::parse(&name, input, errors));
                    sources.extend(errors.keep(source));
                    continue;
                }
                _ => continue,
            };
            if let Some(options) = options_of(attribute, known, errors) {
                fixed.extend(
                    options.names().filter(|name| options.flag(&name.to_string(), errors)).cloned(),
                );
            }
        }
        let key = fixed.extract_if(.., |name| name == "key").last();
        let is_broken = errors.count() > earlier_errors;
        let (name, ty) = (field.ident.as_ref()?, &field.ty);
        Some(Self { name, ty, shape: Shape::of(ty), sources, fixed, key, is_broken })
    }

    pub fn is_fetch_time(&self) -> bool {
        self.fixed.iter().any(|name| name == "fetched_at")
    }

    pub fn has_attribute(&self) -> bool {
        self.is_broken || !self.sources.is_empty() || !self.fixed.is_empty()
    }

    pub fn has(&self, option: &str) -> bool {
        self.sources.iter().any(|source| source.has(option))
    }

    /// `None` without the option, and `Some(None)` for a bare `default`.
    pub fn default(&self) -> Option<Option<Expr>> {
        self.sources.iter().find_map(|source| source.options.expr("default"))
    }

    /// Whether a page on which nothing matches fails.
    pub fn is_required(&self) -> bool {
        !self.shape.may_be_empty
            && !["default", "exists", "join"].iter().any(|option| self.has(option))
    }
}

impl Source {
    fn parse(attribute: &str, input: ParseStream, errors: &mut Errors) -> syn::Result<Self> {
        let literal = |usage: &str| {
            let literal = input.parse::<LitStr>().map_err(|error| {
                syn::Error::new(
                    error.span(),
                    format!("expected a string literal\nhelp: write `#[{usage}]`"),
                )
            })?;
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
            syn::Result::Ok(literal)
        };
        let selector =
            |language, usage| literal(usage).map(|literal| SelectorLit { language, literal });
        let origin = match attribute {
            "css" => Origin::Selector(selector(Language::Css, "css(\"h1::text\")")?),
            "xpath" => Origin::Selector(selector(Language::XPath, "xpath(\"//h1/text()\")")?),
            _ => {
                let usage = "json_ld(\"Product\", \"/offers/price\")";
                Origin::JsonLd { type_name: literal(usage)?, pointer: literal(usage)? }
            }
        };
        let options = Options::parse(input, SOURCE_OPTIONS, errors)?;
        for (flag, _) in SOURCE_OPTIONS.iter().filter(|(name, usage)| name == usage) {
            options.flag(flag, errors);
        }
        Ok(Self {
            origin,
            join: options.value("join", errors),
            re: options.value("re", errors),
            parse: options.value("parse", errors),
            format: options.value("format", errors),
            zone: options.value("zone", errors),
            decimal: options.value("decimal", errors),
            options,
        })
    }

    pub fn has(&self, option: &str) -> bool {
        self.options.name(option).is_some()
    }

    /// CSS has no way of its own to leave a row, as XPath has in `/`.
    pub fn starts_at_page(&self) -> bool {
        self.has("absolute")
            && matches!(&self.origin, Origin::Selector(selector) if selector.language == Language::Css)
    }
}

fn options_of(attribute: &Attribute, known: &[Known], errors: &mut Errors) -> Option<Options> {
    let options =
        attribute.parse_args_with(|input: ParseStream| Options::parse(input, known, errors));
    errors.keep(options)
}
