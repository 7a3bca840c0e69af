//! `#[derive(Item)]`.

mod attribute;
mod check;
mod column;
mod emit;
mod key;
mod model;
mod origin;
mod sample;
mod schema;
mod shape;
mod trial;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Fields};

use crate::errors::Errors;

pub fn expand(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let code = match &input.data {
        Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }) => {
            let mut item = model::Struct::parse(input, fields, &mut errors);
            check::check(&mut item, &mut errors);
            let samples = sample::check(&item, &mut errors);
            let keys = key::check(&item, fields, &mut errors);
            let schema = schema::of_struct(&item, fields);
            let extract = emit::extract(&item);
            quote!(#schema #extract #samples #keys)
        }
        Data::Enum(data) => schema::of_enum(input, data, &mut errors),
        _ => {
            let help = "give each field a name, which becomes its column";
            errors.add(
                &input.ident,
                "an item is a struct with named fields, or an enum of items",
                help,
            );
            schema::item_impl(input, quote!(::std::vec::Vec::new()), quote!())
        }
    };
    quote!(#errors #code)
}
