//! Gathers a macro's errors, so that they are reported together.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Ident;
use typed_spider_select::diagnostic::suggest;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn add(&mut self, tokens: impl ToTokens, message: impl Display, help: impl Display) {
        self.0.push(error(tokens, message, help));
    }

    /// The value, or `None` once the error is noted.
    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}

pub fn error(tokens: impl ToTokens, message: impl Display, help: impl Display) -> syn::Error {
    syn::Error::new_spanned(tokens, format!("{message}\nhelp: {help}"))
}

/// The error for a name that is not among `known`.
pub fn unknown(what: &str, name: &Ident, known: &[&str]) -> syn::Error {
    error(
        name,
        format!("unknown {what} `{name}`"),
        suggest(&name.to_string(), known.iter().copied()),
    )
}

/// Where the user wrote `tokens`, for generated code that errors should point there. Its own names
/// still resolve, even if the tokens came through a `macro_rules!`.
pub fn place_of(tokens: &impl syn::spanned::Spanned) -> proc_macro2::Span {
    tokens.span().resolved_at(proc_macro2::Span::call_site())
}
