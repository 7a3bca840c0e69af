//! The `Item` implementation: an item's columns, under the names that serde gives them.

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, DataEnum, DeriveInput, Fields, FieldsNamed, Ident, LitStr, Meta, Token};

use super::model::Struct;
use crate::errors::Errors;

pub fn item_impl(input: &DeriveInput, schemas: TokenStream, more: TokenStream) -> TokenStream {
    let (name, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    quote! {
        const _: () = {
            use ::typed_spider::__private as __ts;

            #[automatically_derived]
            impl #generics ::typed_spider::Item for #name #arguments #bounds {
                fn schemas() -> ::std::vec::Vec<__ts::Schema> {
                    #schemas
                }
                #more
            }
        };
    }
}

/// Whether serde writes the field as a column of its own.
pub fn is_column(field: &syn::Field) -> bool {
    !Serde::of(&field.attrs).has(&["skip", "skip_serializing", "flatten"])
}

pub fn of_struct(item: &Struct, fields: &FieldsNamed) -> TokenStream {
    let input = item.input;
    let serde = Serde::of(&input.attrs);
    let columns = fields.named.iter().zip(&item.fields).filter_map(|(field, model)| {
        let (own, ty) = (Serde::of(&field.attrs), &field.ty);
        let written = field.ident.as_ref()?.unraw().to_string();
        let name = own
            .text("rename")
            .unwrap_or_else(|| recase(&written, serde.text("rename_all").as_deref()));
        let probe = quote!(__ts::Probe::<#ty>(::core::marker::PhantomData));
        let is_key = model.key.is_some();
        let is_fetch_time = model.is_fetch_time();
        let leaf = model.shape.leaf;
        let renamed = (name != written).then(|| quote!(schema.renamed.push((#name, #written));));
        let mark = quote!(#renamed schema.mark(#is_key, #is_fetch_time, __ts::Probe::<#leaf>(::core::marker::PhantomData).rows()););
        Some(match () {
            () if own.has(&["skip", "skip_serializing"]) => return None,
            () if own.has(&["flatten"]) => {
                let reason =
                    format!("its field `{written}` is flattened, and is not an item struct");
                quote!(schema.flatten(#probe.schemas(), #reason);)
            }
            () if own.has(&["with", "serialize_with"]) => {
                quote!(schema.column(#name, __ts::ColumnKind::Other); #mark)
            }
            () => quote! {
                schema.column(#name, if #probe.is_object() { __ts::ColumnKind::Json } else { #probe.kind() });
                #mark
            },
        })
    });
    let tag = serde.text("tag").map(|tag| quote!(schema.column(#tag, __ts::ColumnKind::Text);));
    let not_a_table = serde.has(&["into", "transparent"]).then(|| {
        quote!(schema.not_a_table = ::core::option::Option::Some("serde writes it as another type");)
    });
    let name = serde.name(&input.ident);
    let schemas = quote! {
        #[allow(unused_imports)]
        use __ts::Unknown as _;
        #[allow(unused_mut)]
        let mut schema = __ts::Schema::new(#name);
        #tag #(#columns)* #not_a_table
        ::std::vec![schema]
    };
    item_impl(input, schemas, quote!())
}

pub fn of_enum(input: &DeriveInput, data: &DataEnum, errors: &mut Errors) -> TokenStream {
    let mut variants = Vec::new();
    for variant in &data.variants {
        let name = &variant.ident;
        match &variant.fields {
            Fields::Unnamed(fields) if fields.unnamed.len() == 1 => {
                variants.push((variant, &fields.unnamed[0].ty))
            }
            _ => errors.add(
                name,
                "each variant of an enum of items holds one item",
                format!("write `{name}({name})`"),
            ),
        }
    }
    let schemas = variants.iter().map(|(variant, ty)| {
        let name = Serde::of(&variant.attrs).name(&variant.ident);
        quote_spanned!(ty.span()=> __ts::Schema::of_variant::<#ty>(#name))
    });
    let arms = variants.iter().enumerate().map(|(index, (variant, ty))| {
        let name = &variant.ident;
        quote_spanned!(ty.span()=> Self::#name(item) => ::core::option::Option::Some((#index, __ts::serde_json::to_string(item))),)
    });
    let names = variants.iter().filter(|_| variants.len() > 1).map(|(variant, _)| {
        let label = Serde::of(&variant.attrs).name(&variant.ident);
        let name = &variant.ident;
        quote!(Self::#name(_) => ::core::option::Option::Some(#label),)
    });
    let variant = quote! {
        fn variant_name(&self) -> ::core::option::Option<&'static str> {
            #[allow(unreachable_patterns)]
            match self { #(#names)* _ => ::core::option::Option::None }
        }

        fn variant(&self) -> ::core::option::Option<(usize, __ts::serde_json::Result<::std::string::String>)> {
            #[allow(unreachable_patterns)]
            match self { #(#arms)* _ => ::core::option::Option::None }
        }
    };

    // A type that two variants hold has no one way in.
    let written = |ty: &syn::Type| quote!(#ty).to_string();
    let is_unique =
        |ty| variants.iter().filter(|(_, other)| written(other) == written(ty)).count() == 1;
    let (name, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    let conversions = variants.iter().filter(|(_, ty)| is_unique(ty)).map(|(variant, ty)| {
        let variant = &variant.ident;
        quote! {
            #[automatically_derived]
            impl #generics ::core::convert::From<#ty> for #name #arguments #bounds {
                fn from(item: #ty) -> Self {
                    Self::#variant(item)
                }
            }
        }
    });
    let item = item_impl(input, quote!(::std::vec![#(#schemas),*]), variant);
    quote!(#item #(#conversions)*)
}

/// The contents of `#[serde(..)]` attributes. Serde reports the mistakes in them.
struct Serde(Vec<Meta>);

impl Serde {
    fn of(attributes: &[Attribute]) -> Self {
        let own = attributes.iter().filter(|attribute| attribute.path().is_ident("serde"));
        let lists = own.filter_map(|a| {
            a.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok()
        });
        Self(lists.flatten().collect())
    }

    fn has(&self, names: &[&str]) -> bool {
        self.0.iter().any(|meta| names.iter().any(|name| meta.path().is_ident(name)))
    }

    /// The text of `name = ".."` or `name(serialize = "..")`.
    fn text(&self, name: &str) -> Option<String> {
        let literal = match self.0.iter().find(|meta| meta.path().is_ident(name))? {
            Meta::NameValue(syn::MetaNameValue { value, .. }) => quote!(#value),
            Meta::List(list) => {
                let is_other = |token: &TokenTree| token.to_string() != "serialize";
                list.tokens.clone().into_iter().skip_while(is_other).nth(2)?.into()
            }
            Meta::Path(_) => return None,
        };
        Some(syn::parse2::<LitStr>(literal).ok()?.value())
    }

    fn name(&self, written: &Ident) -> String {
        self.text("rename").unwrap_or_else(|| written.unraw().to_string())
    }
}

/// A field's name under serde's `rename_all`.
fn recase(field: &str, rule: Option<&str>) -> String {
    let with_first = |word: &str, change: fn(&char) -> char| {
        word.chars()
            .take(1)
            .map(|first| change(&first))
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    let pascal = || {
        field.split('_').map(|word| with_first(word, char::to_ascii_uppercase)).collect::<String>()
    };
    match rule {
        Some("UPPERCASE" | "SCREAMING_SNAKE_CASE") => field.to_ascii_uppercase(),
        Some("PascalCase") => pascal(),
        Some("camelCase") => with_first(&pascal(), char::to_ascii_lowercase),
        Some("kebab-case") => field.replace('_', "-"),
        Some("SCREAMING-KEBAB-CASE") => field.replace('_', "-").to_ascii_uppercase(),
        _ => field.into(),
    }
}
