//! Selector literals, wherever they appear, and the `xpath!` and `css!` macros.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Expr, Ident, LitStr, Token};
use typed_spider_select::{Language, Selector, Template};

use crate::errors::{Errors, error, unknown};

pub struct SelectorLit {
    pub language: Language,
    pub literal: LitStr,
}

impl SelectorLit {
    /// Refuses what is malformed, and what can never match.
    pub fn template(&self) -> syn::Result<Template> {
        let template = Template::parse(self.language, &self.literal.value());
        let checked = template.and_then(|t| t.dead_end().cloned().map_or(Ok(t.clone()), Err));
        checked.map_err(|error| syn::Error::new_spanned(&self.literal, error))
    }

    /// For a place where variables cannot be given values.
    pub fn check(&self) -> syn::Result<(Template, Selector)> {
        let template = self.template()?;
        let help = |name: &str| {
            format!("only `xpath!(\"..\", {name} = value)` can give it one, as in a callback")
        };
        let selector =
            template.bind(&[], help).map_err(|e| syn::Error::new_spanned(&self.literal, e))?;
        Ok((template, selector))
    }

    /// For a place that needs elements, which `purpose` names.
    pub fn check_elements(&self, purpose: &str) -> syn::Result<Selector> {
        let (template, selector) = self.check()?;
        if template.may_select_elements() {
            return Ok(selector);
        }
        let message = format!("{purpose} must be elements, but this selects text or attributes");
        Err(error(&self.literal, message, "end the selector at the element"))
    }
}

/// `css("..")` or `xpath("..")`, with or without the `!` of the macros.
impl Parse for SelectorLit {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let name: Ident = input.parse().map_err(|error| {
            syn::Error::new(
                error.span(),
                "expected a selector\nhelp: write `css(\"..\")` or `xpath(\"..\")`",
            )
        })?;
        let language = match &*name.to_string() {
            "css" => Language::Css,
            "xpath" => Language::XPath,
            _ => return Err(unknown("selector language", &name, &["css", "xpath"])),
        };
        input.parse::<Option<Token![!]>>()?;
        let inside;
        syn::parenthesized!(inside in input);
        Ok(Self { language, literal: inside.parse()? })
    }
}

/// A constant `LazySelector`.
impl ToTokens for SelectorLit {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let literal = &self.literal;
        tokens.extend(match self.language {
            Language::XPath => quote!(::typed_spider::__private::LazySelector::xpath(#literal)),
            Language::Css => quote!(::typed_spider::__private::LazySelector::css(#literal)),
        });
    }
}

pub fn expand(language: Language, input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Some((literal, bindings)) = errors.keep(parse_arguments.parse2(input)) else {
        return quote!({ #errors ::typed_spider::Selector::css("*").unwrap() });
    };
    let selector = SelectorLit { language, literal };
    if let Some(template) = errors.keep(selector.template()) {
        check_bindings(&selector.literal, &template, &bindings, &mut errors);
    }
    let values = bindings.iter().map(|(name, value)| {
        let name = name.unraw().to_string();
        quote!((#name, ::typed_spider::Variable::from(#value)))
    });
    let lazy = quote!({
        static SELECTOR: ::typed_spider::__private::LazySelector = #selector;
        &SELECTOR
    });
    match bindings.is_empty() {
        true => quote!({ #errors (#lazy).get() }),
        false => quote!({ #errors (#lazy).bind(&[#(#values),*]) }),
    }
}

/// `"selector", name = value, name`.
fn parse_arguments(input: ParseStream) -> syn::Result<(LitStr, Vec<(Ident, Expr)>)> {
    let literal = input.parse().map_err(|error| {
        let help = "bind values to `$variables`, or use `Selector` for text known only at run time";
        syn::Error::new(error.span(), format!("expected a string literal\nhelp: {help}"))
    })?;
    let mut bindings = Vec::new();
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        let name: Ident = input.parse()?;
        let value = match input.parse::<Option<Token![=]>>()? {
            Some(_) => input.parse()?,
            None => syn::parse_quote!(#name),
        };
        bindings.push((name, value));
    }
    Ok((literal, bindings))
}

fn check_bindings(
    literal: &LitStr,
    template: &Template,
    bindings: &[(Ident, Expr)],
    errors: &mut Errors,
) {
    let names: Vec<_> = bindings.iter().map(|(name, _)| name.unraw().to_string()).collect();
    let placeholders: Vec<_> = names.iter().map(|name| (&**name, true.into())).collect();
    let bound =
        template.bind(&placeholders, |name| format!("add `, {name} = value` after the string"));
    errors.keep(bound.map_err(|error| syn::Error::new_spanned(literal, error)));
    for ((ident, _), name) in bindings.iter().zip(&names) {
        if template.variables().all(|variable| variable != name) {
            let help = format!("write `${name}` in an XPath, outside quotes");
            errors.add(ident, format!("the selector does not use `{name}`"), help);
        }
    }
}
