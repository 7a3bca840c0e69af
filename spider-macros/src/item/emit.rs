//! The `Extract` implementation: a table of sources for each field, and one call to read it.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit};

use super::column;
use super::model::{Field, Source, Struct};
use super::origin::Origin;
use crate::errors::place_of;

/// The options that the run time has as flags of the same name.
const FLAGS: [&str; 8] =
    ["raw", "html", "markdown", "squash", "readable", "all", "after_join", "absolute"];

/// The options with which a field can still be a row item.
const ROW_OPTIONS: [&str; 2] = ["default", "absolute"];

pub fn extract(item: &Struct) -> TokenStream {
    if !item.is_extracted() {
        return TokenStream::new();
    }
    let (name, label) = (&item.input.ident, item.input.ident.unraw().to_string());
    let (generics, arguments, bounds) = item.input.generics.split_for_impl();
    let implement = |name_of_trait: TokenStream, body: TokenStream| quote!(#[automatically_derived] impl #generics #name_of_trait for #name #arguments #bounds { #body });

    let rows = optional(item.each.as_ref().map(|each| {
        // A pointer leads from the main entity to its rows.
        let each = each.emit(|_, pointer| pointer.is_empty());
        quote!({ static ROWS: __ts::Origin = #each; &ROWS })
    }));
    let (written, has_samples) = (item.written.iter(), !item.samples.is_empty());
    let names = item.fields.iter().map(|field| field.name);
    let locals: Vec<_> =
        (0..item.fields.len()).map(|index| format_ident!("__field{index}")).collect();
    let values = item.fields.iter().map(|field| value(field, item));
    let extract = implement(
        quote!(::typed_spider::Extract),
        quote! {
            const NAME: &'static str = #label;
            const HAS_SAMPLES: bool = #has_samples;
            #(const EACH: __ts::Written = #written;)*

            fn rows() -> ::core::option::Option<&'static __ts::Origin> {
                #rows
            }

            fn read(__fields: &mut __ts::Fields) -> ::core::option::Option<Self> {
                #(let #locals = #values;)*
                ::core::option::Option::Some(Self { #(#names: #locals?),* })
            }
        },
    );
    let keyed = if item.has_bare_field && item.each.is_none() { quote!(Self) } else { quote!(()) };
    let as_field = item.is_row.then(|| implement(quote!(__ts::FieldType), quote! {
        type Keyed = #keyed;
        const CONVERT: __ts::Convert<Self> = __ts::Convert::Row(<Self as ::typed_spider::Extract>::read);
    }));
    let as_argument = match (&item.each, item.is_row) {
        (Some(_), _) => Some(implement(quote!(__ts::ManyPerPage), quote!())),
        (None, false) => Some(implement(quote!(__ts::OnePerPage), quote!())),
        (None, true) => None,
    };
    quote! {
        const _: () = {
            use ::typed_spider::__private as __ts;
            #extract #as_field #as_argument
        };
    }
}

/// An expression for the field, which is `None` if it failed.
fn value(field: &Field, item: &Struct) -> TokenStream {
    let (ty, span) = (field.ty, place_of(field.ty));
    let some = |value| quote_spanned!(span=> ::core::option::Option::<#ty>::Some(#value));
    match field.fixed.first() {
        _ if field.is_broken => return quote!(::core::option::Option::<#ty>::None),
        Some(fixed) if fixed == "url" => {
            return some(quote_spanned!(span=> __ts::FromUrl::from_url(__fields.page().url())));
        }
        Some(fixed) if fixed == "requested_url" => {
            return some(
                quote_spanned!(span=> __ts::FromUrl::from_url(__fields.page().requested_url())),
            );
        }
        Some(fixed) if fixed == "fetched_at" => {
            return some(
                quote_spanned!(span=> __ts::FromFetchTime::from_fetch_time(__fields.page().fetched_at())),
            );
        }
        Some(fixed) if fixed == "session" => {
            return some(
                quote_spanned!(span=> __ts::FromSession::from_session(__fields.page().session())),
            );
        }
        Some(fixed) if fixed == "status" => {
            return some(
                quote_spanned!(span=> __ts::FromStatus::from_status(__fields.page().status())),
            );
        }
        Some(_) => return some(quote_spanned!(span=> ::core::default::Default::default())),
        None => {}
    }
    let name = field.name.unraw().to_string();
    let count = field.sources.len();
    let sources = field.sources.iter().map(|one| source(one, field, item));
    let sources = quote!({ static SOURCES: [__ts::Source; #count] = [#(#sources),*]; &SOURCES });
    if field.has("exists") {
        return quote_spanned!(span=> __fields.exists(#name, #sources));
    }
    let default = optional(match field.default() {
        Some(Some(text @ Expr::Lit(ExprLit { lit: Lit::Str(_), .. }))) => {
            Some(match field.shape.may_be_empty {
                true => quote_spanned!(text.span()=> || ::core::option::Option::Some(#text.into())),
                false => quote_spanned!(text.span()=> || #text.into()),
            })
        }
        Some(Some(value)) => Some(quote!(|| #value)),
        Some(None) => Some(quote_spanned!(span=> ::core::default::Default::default)),
        None => field.shape.may_be_empty.then(|| quote!(::core::default::Default::default)),
    });
    let converts = field.sources.iter().map(|source| convert(source, field));
    if let Some((map, value)) = field.shape.map {
        return quote_spanned! {span=>
            __fields.pairs::<#value, _>(#name, #sources, &[#(#converts),*]).map(|pairs| {
                let default: ::core::option::Option<fn() -> #ty> = #default;
                match default {
                    ::core::option::Option::Some(default) if pairs.is_empty() => default(),
                    _ => <#map as ::core::iter::FromIterator<_>>::from_iter(pairs).into(),
                }
            })
        };
    }
    quote_spanned!(span=> __fields.read::<#ty, _>(#name, #sources, &[#(#converts),*], #default))
}

fn source(source: &Source, field: &Field, item: &Struct) -> TokenStream {
    let origin = source.origin.emit(|type_name, _| item.lists(type_name));
    let column = match &source.origin {
        Origin::Selector(selector) if field.shape.has_gaps => column::split(selector),
        _ => None,
    };
    let column = optional(column.map(|(elements, step)| quote!((#elements, #step))));
    let re = optional(source.re.as_ref().map(|re| quote!(__ts::LazyRegex::new(#re))));
    let without = optional(source.without.as_ref());
    let texts = [
        ("join", &source.join),
        ("format", &source.format),
        ("zone", &source.zone),
        ("lang", &source.lang),
        ("order", &source.order),
    ];
    let texts = texts.into_iter().filter_map(|(name, text)| {
        let name = format_ident!("{name}");
        text.as_ref().map(|text| quote!(#name: ::core::option::Option::Some(#text)))
    });
    let decimal = source.decimal.iter();
    let null = source.null.iter().chain(&item.null);
    let has_form = ["raw", "html", "markdown"].iter().any(|form| source.has(form));
    let is_prose = source.origin.is_article() && !has_form;
    let flags =
        FLAGS.into_iter().filter(|&flag| source.has(flag) || flag == "readable" && is_prose);
    let flags = flags.map(|flag| format_ident!("{flag}"));
    let written = &source.written;
    quote!(__ts::Source {
        written: #written,
        origin: #origin,
        column: #column,
        without: #without,
        re: #re,
        options: __ts::Options {
            #(#texts,)*
            #(decimal: ::core::option::Option::Some(#decimal),)*
            null: &[#(#null),*],
            #(#flags: true,)*
            ..__ts::Options::NONE
        },
    })
}

fn convert(source: &Source, field: &Field) -> TokenStream {
    let (leaf, span) = (field.shape.leaf, field.shape.leaf.span());
    let may_be_row = source.options.names().all(|name| ROW_OPTIONS.iter().any(|row| name == row))
        && source.origin.may_give_rows();
    match &source.parse {
        Some(parse) => quote_spanned! {place_of(parse)=>
            __ts::Convert::Text(|__text| {
                #[allow(unused_imports)]
                use __ts::CannotFail as _;
                __ts::Parsed::of(&**__text, #parse).result()
            })
        },
        None if source.has("json") => {
            quote_spanned!(span=> __ts::Convert::Json(__ts::from_json::<#leaf>))
        }
        None if may_be_row && source.origin.is_data() => {
            quote_spanned!(span=> <#leaf as __ts::FieldType>::CONVERT)
        }
        None if may_be_row => quote_spanned! {span=> {
            let __convert = <#leaf as __ts::FieldType>::CONVERT;
            <<#leaf as __ts::FieldType>::Keyed as __ts::NotKeyed>::of_markup(__convert)
        }},
        None => {
            quote_spanned!(span=> __ts::Convert::Text(<#leaf as ::typed_spider::FromText>::from_text))
        }
    }
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}
