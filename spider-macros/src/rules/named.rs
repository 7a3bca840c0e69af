//! `callback!`, and the `named` rules that it is checked against.
//!
//! A trait cannot be implemented for a method, so each rule implements one for a hash of its name.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Ident, Path};

use super::model::{Action, Rules, Trigger};
use crate::errors::{error, place_of};

pub fn implementations(rules: &Rules) -> TokenStream {
    let spider = &rules.spider;
    let mut generics = rules.generics.clone();
    generics.params.push(syn::parse_quote!(__Name));
    let (generics, _, bounds) = generics.split_for_impl();
    let mut seen = HashSet::new();
    let implementations = rules.rules.iter().filter_map(|rule| {
        let (Trigger::Named, Action::Callback(method)) = (&rule.trigger, &rule.action) else {
            return None;
        };
        let hash = hash_of(method);
        let label = rule.label();
        seen.insert(hash).then(|| quote! {
            #[diagnostic::do_not_recommend]
            impl #generics __ts::HasNamed<#hash, __Name> for #spider #bounds {
                const CALLBACK: ::typed_spider::Callback = ::typed_spider::Callback::of_rule(#label);
            }
        })
    });
    quote!(#(#implementations)*)
}

/// `callback!(method)` or `callback!(Spider::method)`.
pub fn expand(input: TokenStream) -> TokenStream {
    let Some((spider, method)) = syn::parse2(input.clone()).ok().and_then(split) else {
        let help = "write `callback!(your_method)`, or `callback!(YourSpider::your_method)`";
        return error(input, "expected the name of a method", help).into_compile_error();
    };
    let hash = hash_of(&method);
    let callback = quote_spanned! {place_of(&method)=>
        <#spider as ::typed_spider::__private::HasNamed<#hash, #method>>::CALLBACK
    };
    quote!({
        #[allow(non_camel_case_types)]
        enum #method {}
        #callback
    })
}

fn split(path: Path) -> Option<(TokenStream, Ident)> {
    let method = path.segments.last()?.ident.clone();
    let root = path.leading_colon;
    let owner = path.segments.iter().take(path.segments.len() - 1);
    let spider = if path.segments.len() > 1 {
        quote!(#root #(#owner)::*)
    } else {
        quote_spanned!(method.span()=> Self)
    };
    Some((spider, method))
}

/// It need only agree within one build, since jobs store the name itself.
fn hash_of(method: &Ident) -> u64 {
    let mut hasher = DefaultHasher::new();
    method.to_string().hash(&mut hasher);
    hasher.finish()
}
