//! The macros of `typed-spider`, where they are documented. Depend on that crate.
//!
//! Each one parses its input to a model, checks the model, and emits data and calls into the
//! run time. Mistakes are gathered and reported together, beside code that still compiles, so that
//! one mistake makes one error.

mod errors;
mod item;
mod regex_error;
mod regex_literal;
mod rules;
mod selector;

use proc_macro::TokenStream;
use typed_spider_select::Language;

#[allow(missing_docs)]
#[proc_macro_derive(Item, attributes(item, xpath, css, schema, json_ld, json, js, page))]
pub fn derive_item(input: TokenStream) -> TokenStream {
    item::expand(&syn::parse_macro_input!(input)).into()
}

#[allow(missing_docs)]
#[proc_macro]
pub fn rules(input: TokenStream) -> TokenStream {
    rules::expand(input.into()).into()
}

#[allow(missing_docs)]
#[proc_macro]
pub fn callback(input: TokenStream) -> TokenStream {
    rules::named::expand(input.into()).into()
}

#[allow(missing_docs)]
#[proc_macro]
pub fn xpath(input: TokenStream) -> TokenStream {
    selector::expand(Language::XPath, input.into()).into()
}

#[allow(missing_docs)]
#[proc_macro]
pub fn css(input: TokenStream) -> TokenStream {
    selector::expand(Language::Css, input.into()).into()
}

#[allow(missing_docs)]
#[proc_macro]
pub fn re(input: TokenStream) -> TokenStream {
    regex_literal::expand(input.into()).into()
}
