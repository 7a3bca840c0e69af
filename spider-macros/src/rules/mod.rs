//! `rules!`.

mod automaton;
mod check;
mod emit;
mod model;
pub mod named;
mod pattern;
mod reach;
mod step;
#[cfg(test)]
mod tests;

use proc_macro2::TokenStream;
use quote::quote;

use self::automaton::Matcher;
use crate::errors::Errors;

pub fn expand(input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Some(rules) = model::Rules::parse(input, &mut errors) else { return quote!(#errors) };
    let matcher =
        Matcher::new(&rules.patterns().map(|pattern| &pattern.search).collect::<Vec<_>>());
    check::check(&rules, &matcher, &mut errors);
    let code = emit::emit(&rules, &matcher);
    quote!(#errors #code)
}
