//! `#[item(key)]`: a key is made of plain values that every item has.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::FieldsNamed;

use super::model::Struct;
use super::schema::is_column;
use crate::errors::{Errors, place_of};

const USE_A_PLAIN_FIELD: &str =
    "put `#[item(key)]` on a field that holds one string, number, URL or date";

/// Reports what shows in how a key is written, and gives the checks that need its type.
pub fn check(item: &Struct, fields: &FieldsNamed, errors: &mut Errors) -> TokenStream {
    let mut checks = TokenStream::new();
    for (field, written) in item.fields.iter().zip(&fields.named) {
        let Some(key) = &field.key else { continue };
        let name = field.name;
        let not_plain = format!("the key `{name}` is not a plain value");
        if field.shape.is_vec || field.shape.map.is_some() {
            errors.add(key, not_plain, USE_A_PLAIN_FIELD);
        } else if field.shape.may_be_empty {
            let help = "drop the `Option`; if it is one of several keys, add `default` too";
            errors.add(key, format!("the key `{name}` may be missing"), help);
        } else if field.is_fetch_time() {
            errors.add(key, format!("the key `{name}` differs in every run"), USE_A_PLAIN_FIELD);
        } else if !is_column(written) {
            let help = "drop serde's `skip` or `flatten`, or make another field the key";
            errors.add(key, format!("the key `{name}` has no column of its own"), help);
        } else if item.input.generics.params.is_empty() {
            let ty = field.ty;
            let message = format!("{not_plain}; {USE_A_PLAIN_FIELD}");
            checks.extend(quote_spanned! {place_of(ty)=>
                const _: () = {
                    #[allow(unused_imports)]
                    use ::typed_spider::__private::{Probe, Unknown as _};
                    ::core::assert!(!Probe::<#ty>::IS_COLLECTION && !Probe::<#ty>::IS_ITEM, #message);
                };
            });
        }
    }
    checks
}
