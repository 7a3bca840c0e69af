//! What a rule does in a page that it has rendered.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::{Ident, LitStr};
use typed_spider_select::Language;

use crate::errors::error;
use crate::selector::SelectorLit;

pub enum Step {
    Scroll,
    Click(SelectorLit),
    ClickAll(SelectorLit),
    Script(LitStr),
}

impl Step {
    /// `input` is the brackets that follow `name`.
    pub fn parse(name: &Ident, input: ParseStream) -> syn::Result<Self> {
        let inside;
        syn::parenthesized!(inside in input);
        let arguments: TokenStream = inside.parse()?;
        let misuse = |takes: &str, usage: &str| {
            error(name, format!("`{name}` takes {takes}"), format!("write `.{name}({usage})`"))
        };
        if name == "scroll" {
            return arguments.is_empty().then_some(Self::Scroll).ok_or(misuse("no argument", ""));
        }
        if name == "script" {
            let code = only::<LitStr>(arguments).filter(|code| !code.value().trim().is_empty());
            return code.map(Self::Script).ok_or(misuse("JavaScript in a string", "\"..\""));
        }
        let selector: SelectorLit = only(arguments).ok_or(misuse("one selector", "css(\"..\")"))?;
        selector.check_elements(&format!("the targets of `{name}`"))?;
        Ok(if name == "click" { Self::Click(selector) } else { Self::ClickAll(selector) })
    }

    pub fn written(&self) -> String {
        match self {
            Self::Scroll => ".scroll()".into(),
            Self::Click(selector) => format!(".click(\"{}\")", selector.literal.value()),
            Self::ClickAll(selector) => format!(".click_all(\"{}\")", selector.literal.value()),
            Self::Script(code) => format!(".script({:?})", code.value()),
        }
    }
}

fn only<T: syn::parse::Parse>(arguments: TokenStream) -> Option<T> {
    let parser = syn::punctuated::Punctuated::<T, syn::Token![,]>::parse_terminated;
    let all = syn::parse::Parser::parse2(parser, arguments).ok()?;
    (all.len() == 1).then(|| all.into_iter().next())?
}

/// A constant `Step`.
impl ToTokens for Step {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let text = |literal: &LitStr| quote!(::std::borrow::Cow::Borrowed(#literal));
        let selector = |selector: &SelectorLit| {
            let text = text(&selector.literal);
            match selector.language {
                Language::XPath => quote!(__ts::SelectorText::XPath(#text)),
                Language::Css => quote!(__ts::SelectorText::Css(#text)),
            }
        };
        let (variant, argument) = match self {
            Self::Scroll => return tokens.extend(quote!(__ts::Step::Scroll)),
            Self::Click(target) => (quote!(Click), selector(target)),
            Self::ClickAll(target) => (quote!(ClickAll), selector(target)),
            Self::Script(code) => (quote!(Script), text(code)),
        };
        tokens.extend(quote!(__ts::Step::#variant(#argument)));
    }
}
