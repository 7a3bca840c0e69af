//! An item struct and its attributes, as written.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, DeriveInput, Expr, FieldsNamed, Ident, LitChar, LitStr, Token, Type};
use typed_spider_select::Language;

use super::attribute::{Known, Options};
use super::origin::{self, Origin};
use super::shape::Shape;
use crate::errors::{Errors, unknown};
use crate::selector::SelectorLit;

const NULL: Known = ("null", r#"null = "N/A"` or `null = ["N/A", "-"]"#);

const ITEM_OPTIONS: &[Known] = &[
    ("nested", "nested"),
    ("each", "each = css(\"li.product\")"),
    ("sample", "sample = \"page.html\""),
    NULL,
];

const SOURCE_OPTIONS: &[Known] = &[
    ("join", "join = \"/\""),
    ("re", r#"re = r"(\d+)""#),
    ("all", "all"),
    ("after_join", "after_join"),
    ("raw", "raw"),
    ("html", "html"),
    ("markdown", "markdown"),
    ("without", "without = \".share\""),
    ("pairs", "pairs"),
    ("squash", "squash"),
    ("readable", "readable"),
    ("default", "default = value"),
    NULL,
    ("exists", "exists"),
    ("parse", "parse = your_fn"),
    ("format", "format = \"%d.%m.%Y\""),
    ("zone", "zone = \"Europe/Paris\""),
    ("lang", "lang = \"de\""),
    ("order", "order = \"dmy\""),
    ("decimal", "decimal = ','"),
    ("json", "json"),
    ("absolute", "absolute"),
];

/// What `#[page(..)]` gives.
const PAGE_FACTS: &[&str] = &["url", "requested_url", "article", "status", "fetched_at", "session"];

pub struct Struct<'a> {
    pub input: &'a DeriveInput,
    /// Whether its selectors start at a row, rather than at the page.
    pub is_row: bool,
    pub each: Option<Origin>,
    /// The attribute that has `each`, as a `Written`.
    pub written: Option<TokenStream>,
    pub samples: Vec<LitStr>,
    /// The texts that stand for no value in any of its fields.
    pub null: Vec<LitStr>,
    pub fields: Vec<Field<'a>>,
    /// Whether a field has no attribute, and so reads the key of its name.
    pub has_bare_field: bool,
}

pub struct Field<'a> {
    pub name: &'a Ident,
    pub ty: &'a Type,
    pub shape: Shape<'a>,
    pub sources: Vec<Source>,
    /// What `#[page(..)]` names, where that is not a source, or `skip`.
    pub fixed: Vec<Ident>,
    /// The `key` of `#[item(key)]`.
    pub key: Option<Ident>,
    /// Whether a mistake in it has been reported, so that no code should be made for it.
    pub is_broken: bool,
}

pub struct Source {
    pub origin: Origin,
    pub options: Options,
    pub written: TokenStream,
    pub join: Option<LitStr>,
    pub re: Option<LitStr>,
    pub without: Option<SelectorLit>,
    pub parse: Option<Expr>,
    pub format: Option<LitStr>,
    pub zone: Option<LitStr>,
    pub lang: Option<LitStr>,
    pub order: Option<LitStr>,
    pub decimal: Option<LitChar>,
    pub null: Vec<LitStr>,
}

impl<'a> Struct<'a> {
    pub fn parse(input: &'a DeriveInput, fields: &'a FieldsNamed, errors: &mut Errors) -> Self {
        let mut item = Self {
            input,
            is_row: false,
            has_bare_field: false,
            each: None,
            written: None,
            samples: Vec::new(),
            null: Vec::new(),
            fields: Vec::new(),
        };
        for attribute in &input.attrs {
            if attribute.path().is_ident("item") {
                let Some(options) = options_of(attribute, ITEM_OPTIONS, errors) else { continue };
                item.is_row |= options.flag("nested", errors) || options.name("each").is_some();
                let each = options.value::<Expr>("each", errors);
                let each = each.and_then(|each| errors.keep(syn::parse2(quote::quote!(#each))));
                if each.is_some() {
                    item.written = Some(options.written(attribute));
                }
                item.each = each.or(item.each);
                item.samples.extend(options.values("sample", errors));
                item.null.extend(Texts::of(&options, "null", errors));
            } else if origin::is_source(attribute) || attribute.path().is_ident("page") {
                let help =
                    "to read one item from each element, write `#[item(each = css(\"..\"))]`";
                errors.add(attribute, "this belongs on a field", help);
            }
        }
        item.fields.extend(fields.named.iter().filter_map(|field| Field::parse(field, errors)));
        if item.reads_keys() {
            for field in item.fields.iter_mut().filter(|field| !field.has_attribute()) {
                field.sources = Source::of_key(field.name, errors);
                item.has_bare_field = true;
            }
        }
        item
    }

    /// Whether its rows are data, in which a field without an attribute reads the key of its name.
    /// A nested item cannot see its rows, so it counts as data unless a source says otherwise.
    fn reads_keys(&self) -> bool {
        let mut sources = self.fields.iter().flat_map(|field| &field.sources);
        match &self.each {
            Some(each) => each.is_data(),
            None => {
                self.is_row && sources.all(|source| matches!(source.origin, Origin::Json { .. }))
            }
        }
    }

    /// Whether its fields of this schema.org type all take many values, and so read a list of entities.
    pub fn lists(&self, wanted: &LitStr) -> bool {
        let is_of_type = |source: &&Source| matches!(&source.origin, Origin::Schema { type_name, .. } if type_name.value().eq_ignore_ascii_case(&wanted.value()));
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
        let mut sources = Vec::new();
        let mut fixed = Vec::new();
        let earlier_errors = errors.count();
        for attribute in &field.attrs {
            let Some(name) = attribute.path().get_ident() else { continue };
            if name == "item" {
                let known = [("skip", "skip"), ("key", "key")];
                let Some(options) = options_of(attribute, &known, errors) else { continue };
                let flags = options.names().filter(|name| options.flag(&name.to_string(), errors));
                fixed.extend(flags.cloned());
            } else if name == "page" {
                let read = attribute.parse_args_with(|input: ParseStream| {
                    let fact = page_fact(input)?;
                    let is_url = fact == "url" || fact == "requested_url";
                    if fact == "article" || is_url && !(input.is_empty() && sources.is_empty()) {
                        sources.push(Source::parse(
                            Some(attribute),
                            Origin::Page(fact),
                            input,
                            errors,
                        )?);
                    } else if input.is_empty() {
                        fixed.push(fact);
                    } else {
                        return Err(input.error(format!(
                            "`{fact}` takes no options\nhelp: write `#[page({fact})]`"
                        )));
                    }
                    Ok(())
                });
                errors.keep(read);
            } else if origin::is_source(attribute) {
                let source = attribute.parse_args_with(|input: ParseStream| {
                    Source::parse(
                        Some(attribute),
                        Origin::parse_arguments(name, input)?,
                        input,
                        errors,
                    )
                });
                sources.extend(errors.keep(source));
            }
        }
        let key = fixed.extract_if(.., |name| name == "key").last();
        let is_broken = errors.count() > earlier_errors;
        let (name, ty) = (field.ident.as_ref()?, &field.ty);
        let map = Shape::of_map(ty).filter(|_| sources.iter().any(|source| source.has("pairs")));
        let shape = map.unwrap_or_else(|| Shape::of(ty));
        Some(Self { name, ty, shape, sources, fixed, key, is_broken })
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
        let joins_nothing = self.has("join") && !self.has("after_join");
        !(self.shape.may_be_empty || joins_nothing || self.has("default") || self.has("exists"))
    }
}

impl Source {
    fn parse(
        attribute: Option<&Attribute>,
        origin: Origin,
        input: ParseStream,
        errors: &mut Errors,
    ) -> syn::Result<Self> {
        let options = Options::parse(input, SOURCE_OPTIONS, errors)?;
        for (flag, _) in SOURCE_OPTIONS.iter().filter(|(name, usage)| name == usage) {
            options.flag(flag, errors);
        }
        Ok(Self {
            origin,
            written: attribute
                .map_or(quote::quote!(__ts::Written::NONE), |own| options.written(own)),
            join: options.value("join", errors),
            re: options.value("re", errors),
            without: options.value("without", errors).map(|Without(selector)| selector),
            parse: options.value("parse", errors).map(|Function(function)| function),
            lang: options.value("lang", errors),
            order: options.value("order", errors),
            format: options.value("format", errors),
            zone: options.value("zone", errors),
            decimal: options.value("decimal", errors),
            null: Texts::of(&options, "null", errors),
            options,
        })
    }

    /// Those of a field without an attribute, in a row of data: its own name, as APIs spell it.
    fn of_key(name: &Ident, errors: &mut Errors) -> Vec<Self> {
        let sources = spellings(&name.unraw().to_string()).into_iter().filter_map(|key| {
            let origin = Origin::Json { pointer: LitStr::new(&format!("/{key}"), name.span()) };
            (|input: ParseStream| Self::parse(None, origin, input, errors)).parse_str("").ok()
        });
        sources.collect()
    }

    pub fn has(&self, option: &str) -> bool {
        self.options.name(option).is_some()
    }

    /// XPath leaves a row by its own `/`, and may still refer to it.
    pub fn starts_at_page(&self) -> bool {
        self.has("absolute")
            && !matches!(&self.origin, Origin::Selector(selector) if selector.language == Language::XPath)
    }
}

/// `drive_thru`, `driveThru` and `DriveThru`, without repeats.
fn spellings(name: &str) -> Vec<String> {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let (first, rest) = name.split_once('_').unwrap_or((name, ""));
    let rest: String = rest.split('_').map(capitalised).collect();
    let mut all = vec![name.into(), format!("{first}{rest}"), capitalised(first) + &rest];
    all.dedup();
    all
}

/// A string, or an array of them.
struct Texts(Vec<LitStr>);

impl Texts {
    fn of(options: &Options, name: &str, errors: &mut Errors) -> Vec<LitStr> {
        options.values(name, errors).into_iter().flat_map(|Self(texts)| texts).collect()
    }
}

impl Parse for Texts {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if input.peek(LitStr) {
            return Ok(Self(vec![input.parse()?]));
        }
        let texts;
        syn::bracketed!(texts in input);
        Ok(Self(texts.parse_terminated(<LitStr as Parse>::parse, Token![,])?.into_iter().collect()))
    }
}

/// The value of `without`. A string alone is CSS.
struct Without(SelectorLit);

impl Parse for Without {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(Self(match input.parse::<Option<LitStr>>()? {
            Some(literal) => SelectorLit { language: Language::Css, literal },
            None => input.parse()?,
        }))
    }
}

/// The value of `parse`.
struct Function(Expr);

impl Parse for Function {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        match input.parse()? {
            Expr::Lit(literal) => Err(syn::Error::new_spanned(literal, "expected a function")),
            function => Ok(Self(function)),
        }
    }
}

/// The first word in `#[page(..)]`.
fn page_fact(input: ParseStream) -> syn::Result<Ident> {
    let fact: Ident = input.parse().map_err(|error| {
        syn::Error::new(error.span(), "expected a name\nhelp: write `#[page(url)]`")
    })?;
    if !PAGE_FACTS.iter().any(|known| fact == known) {
        return Err(unknown("option", &fact, PAGE_FACTS));
    }
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok(fact)
}

fn options_of(attribute: &Attribute, known: &[Known], errors: &mut Errors) -> Option<Options> {
    let options =
        attribute.parse_args_with(|input: ParseStream| Options::parse(input, known, errors));
    errors.keep(options)
}
