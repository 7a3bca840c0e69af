//! Regex literals, in the `re` option and the `re!` macro.

use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;

use crate::errors::{Errors, error};
use crate::regex_error;

pub fn expand(input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let literal = syn::parse2::<LitStr>(input).map_err(|fault| {
        let help = "write `re!(r\"..\")`, or use `Regex::new` for text known only at run time";
        syn::Error::new(fault.span(), format!("expected a string literal\nhelp: {help}"))
    });
    let checked = errors.keep(literal.and_then(|literal| check(&literal).map(|()| literal)));
    let literal = checked.map_or(quote!(""), |literal| quote!(#literal));
    quote!({
        #errors
        static REGEX: ::typed_spider::__private::LazyRegex =
            ::typed_spider::__private::LazyRegex::new(#literal);
        REGEX.get()
    })
}

pub fn check(literal: &LitStr) -> syn::Result<()> {
    let source = literal.value();
    if let Err(fault) = regex_syntax::parse(&source) {
        let help = "match the text around it too, and put the part that you want in a group";
        return Err(syn::Error::new_spanned(literal, regex_error::explain(&source, &fault, help)));
    }
    // Only a large count can take a regex past the size limit, and building one is slow here.
    let built = source.contains('{').then(|| regex::Regex::new(&source)).transpose();
    built
        .map(drop)
        .map_err(|fault| error(literal, fault, r"use smaller counts, or `[0-9a-z]` for `\w`"))
}
