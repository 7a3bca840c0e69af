//! Where a field or a row comes from: the name of an attribute, and its first arguments.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Ident, LitStr, Meta, Token};
use typed_spider_select::Language;
use typed_spider_select::data::schema::vocabulary;
use typed_spider_select::data::{Target, check_pointer};

use crate::errors::unknown;
use crate::selector::SelectorLit;

/// The sources that give both fields and rows.
const NAMES: &[&str] = &["css", "xpath", "schema", "json_ld", "json", "js"];

/// Other derives have a `#[schema(..)]` too, as utoipa's `#[schema(example = 1)]`. Theirs have only
/// named options, so a string of its own marks ours.
pub fn is_source(attribute: &Attribute) -> bool {
    let is_foreign = || {
        let Meta::List(list) = &attribute.meta else { return false };
        let tokens: Vec<_> = list.tokens.clone().into_iter().collect();
        let is_comma =
            |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
        let mut arguments = tokens.split(is_comma);
        arguments.all(|argument| matches!(argument, [] | [TokenTree::Ident(_), ..]))
    };
    let path = attribute.path();
    NAMES.iter().any(|name| path.is_ident(name)) && !(path.is_ident("schema") && is_foreign())
}

pub enum Origin {
    Selector(SelectorLit),
    Schema {
        type_name: LitStr,
        pointer: LitStr,
        is_json_ld_only: bool,
    },
    Json {
        pointer: LitStr,
    },
    Js {
        name: LitStr,
        pointer: LitStr,
    },
    /// `url`, `requested_url` or `article`.
    Page(Ident),
}

impl Origin {
    /// Reads the strings that start the arguments of the source `name`, and any comma after them.
    pub fn parse_arguments(name: &Ident, input: ParseStream) -> syn::Result<Self> {
        let literal = |usage: &str| {
            let literal = input.parse::<LitStr>().map_err(|error| {
                let message =
                    format!("expected a string literal\nhelp: write `#[{name}({usage})]`");
                syn::Error::new(error.span(), message)
            })?;
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
            syn::Result::Ok(literal)
        };
        let with_pointer = |usage| {
            let first = literal(usage)?;
            let pointer =
                if input.peek(LitStr) { literal(usage)? } else { LitStr::new("", first.span()) };
            syn::Result::Ok((first, pointer))
        };
        let selector = |language, usage| {
            literal(usage).map(|literal| Self::Selector(SelectorLit { language, literal }))
        };
        match &*name.to_string() {
            "css" => selector(Language::Css, r#""h1::text""#),
            "xpath" => selector(Language::XPath, r#""//h1/text()""#),
            "schema" | "json_ld" => {
                let (type_name, pointer) = with_pointer(r#""Product", "/offers/price""#)?;
                Ok(Self::Schema { type_name, pointer, is_json_ld_only: name == "json_ld" })
            }
            "json" => Ok(Self::Json { pointer: literal(r#""/data/name""#)? }),
            "js" => {
                let (name, pointer) = with_pointer(r#""state", "/product/name""#)?;
                Ok(Self::Js { name, pointer })
            }
            _ => Err(unknown("source", name, NAMES)),
        }
    }

    /// Whether it finds values of JSON, rather than markup or text.
    pub fn is_data(&self) -> bool {
        matches!(self, Self::Schema { .. } | Self::Json { .. } | Self::Js { .. })
    }

    pub fn is_article(&self) -> bool {
        matches!(self, Self::Page(fact) if fact == "article")
    }

    pub fn may_give_rows(&self) -> bool {
        match self {
            Self::Selector(selector) => selector.template().is_ok_and(|t| t.may_select_elements()),
            other => other.is_data(),
        }
    }

    /// What an error about all of it points at.
    pub fn place(&self) -> TokenStream {
        match self {
            Self::Selector(selector) => selector.literal.to_token_stream(),
            Self::Json { pointer } => pointer.to_token_stream(),
            Self::Schema { type_name: first, pointer, .. } | Self::Js { name: first, pointer } => {
                quote!(#first #pointer)
            }
            Self::Page(fact) => fact.to_token_stream(),
        }
    }

    /// The checks of `each`.
    pub fn check_rows(&self) -> syn::Result<()> {
        match self {
            Self::Selector(selector) => selector.check_elements("rows").map(drop),
            other => other.check_data(),
        }
    }

    /// Checks its type, its variable and its pointer.
    pub fn check_data(&self) -> syn::Result<()> {
        let check = |literal: &LitStr, check: fn(&str) -> Result<(), String>| {
            check(&literal.value()).map_err(|message| syn::Error::new_spanned(literal, message))
        };
        match self {
            Self::Schema { type_name, pointer, .. } => {
                check(type_name, vocabulary::check).and(check(pointer, check_pointer))
            }
            Self::Js { name, pointer } => {
                check(name, |name| Target::parse(name).check()).and(check(pointer, check_pointer))
            }
            Self::Json { pointer } => check(pointer, check_pointer),
            Self::Selector(_) | Self::Page(_) => Ok(()),
        }
    }

    /// A constant `Origin`. Given a type and a pointer, `is_list` says if all entities are read.
    pub fn emit(&self, is_list: impl FnOnce(&LitStr, &str) -> bool) -> TokenStream {
        match self {
            Self::Selector(selector) => quote!(__ts::Origin::Selector(#selector)),
            Self::Schema { type_name, pointer, is_json_ld_only } => {
                let is_list = is_list(type_name, &pointer.value());
                quote!(__ts::Origin::Schema(__ts::SchemaOrigin {
                    type_name: #type_name,
                    pointer: #pointer,
                    is_json_ld_only: #is_json_ld_only,
                    is_list: #is_list,
                }))
            }
            Self::Json { pointer } => {
                quote!(__ts::Origin::Json(__ts::JsonOrigin { pointer: #pointer }))
            }
            Self::Js { name, pointer } => {
                quote!(__ts::Origin::Js(__ts::JsOrigin { name: #name, pointer: #pointer }))
            }
            Self::Page(_) if self.is_article() => {
                quote!(__ts::Origin::Article(__ts::ArticleOrigin))
            }
            Self::Page(fact) => {
                let is_requested = fact == "requested_url";
                quote!(__ts::Origin::Url(__ts::UrlOrigin { is_requested: #is_requested }))
            }
        }
    }
}

/// The value of `each`, such as `css("li")` or `json("/stores")`.
impl Parse for Origin {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let expected = |error: syn::Error| {
            let help = r#"write `each = css("li")`, `json("/stores")`, `schema("Event")` or `js("stores")`"#;
            syn::Error::new(error.span(), format!("expected a source\nhelp: {help}"))
        };
        let name: Ident = input.parse().map_err(expected)?;
        input.parse::<Option<Token![!]>>()?;
        if !input.peek(syn::token::Paren) {
            return Err(expected(syn::Error::new(name.span(), "")));
        }
        let inside;
        syn::parenthesized!(inside in input);
        Self::parse_arguments(&name, &inside)
    }
}
