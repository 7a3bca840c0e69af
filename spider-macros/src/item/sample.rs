//! `#[item(sample = "page.html")]`: runs the item's sources on saved pages while compiling.

use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::LitStr;
use typed_spider_select::Document;

use super::model::{Source, Struct};
use super::origin::Origin;
use super::trial;
use crate::errors::{Errors, error};

struct Sample<'a> {
    literal: &'a LitStr,
    path: String,
    document: Document,
}

/// Checks the samples, and gives the code that rebuilds when they change and tests extraction.
pub fn check(item: &Struct, errors: &mut Errors) -> TokenStream {
    let Some(first) = item.samples.first() else { return TokenStream::new() };
    if item.is_row && item.each.is_none() {
        let help = "put the sample on the item that holds it, or replace `nested` with `each = css(\"..\")`";
        errors.add(first, "a nested item cannot find its rows in a sample", help);
        return TokenStream::new();
    }
    let samples: Vec<_> =
        item.samples.iter().filter_map(|literal| errors.keep(load(literal))).collect();
    if samples.len() == item.samples.len() {
        check_matches(item, &samples, errors);
    }

    let name = &item.input.ident;
    let test = format_ident!("{name}_reads_its_samples");
    let paths: Vec<_> = samples.iter().map(|sample| &sample.path).collect();
    let labels = samples.iter().map(|sample| sample.literal);
    let test = item.input.generics.params.is_empty().then(|| quote! {
        #[cfg(test)]
        #[test]
        #[allow(non_snake_case)]
        fn #test() {
            #(::typed_spider::__private::test_sample::<#name>(#labels, ::core::include_bytes!(#paths));)*
        }
    });
    quote!(#(const _: &[u8] = ::core::include_bytes!(#paths);)* #test)
}

/// The path is relative to the crate's root, or else to the source file.
fn load(literal: &LitStr) -> syn::Result<Sample<'_>> {
    let root = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let source_file = literal.span().unwrap().local_file();
    let beside_source =
        source_file.as_deref().and_then(Path::parent).map(|dir| dir.join(literal.value()));
    let in_root = root.join(literal.value());
    let path = beside_source.filter(|path| !in_root.exists() && path.exists()).unwrap_or(in_root);
    let read = std::path::absolute(path).and_then(|path| Ok((std::fs::read(&path)?, path)));
    let (bytes, path) = read.map_err(|fault| {
        let help = "give a saved page's path, from the folder of Cargo.toml or of this file";
        error(literal, format!("cannot read the sample: {fault}"), help)
    })?;
    Ok(Sample { literal, path: path.display().to_string(), document: Document::new(None, bytes) })
}

fn check_matches(item: &Struct, samples: &[Sample], errors: &mut Errors) {
    let each = item.each.as_ref();
    if let Some(each) = each {
        let is_empty = |sample: &&Sample| !trial::has_rows(each, &sample.document);
        if each.check_rows().is_err() {
            return;
        } else if let Some(sample) = samples.iter().find(is_empty) {
            let message = format!("this finds no rows in {}", sample.literal.value());
            return errors.add(each.place(), message, help(each));
        }
    }
    for field in item.fields.iter().filter(|field| !field.is_broken) {
        let Some(Source { origin, .. }) = field.sources.first() else { continue };
        let is_found_in = |sample: &&Sample| {
            field.sources.iter().any(|source| trial::may_find(source, each, &sample.document))
        };
        let name = field.name;
        let literal = origin.place();
        let help = help(origin);
        match samples.iter().partition::<Vec<_>, _>(is_found_in) {
            (found, missed) if found.is_empty() => {
                let names: Vec<_> = missed.iter().map(|sample| sample.literal.value()).collect();
                let or_add = if field.is_required() {
                    ", or save the page again if the site has changed"
                } else {
                    ", or add a sample that has it"
                };
                let message = format!("`{name}` finds nothing in {}", names.join(" or "));
                errors.add(literal, message, format!("{help}{or_add}"));
            }
            (_, missed) if field.is_required() && !missed.is_empty() => {
                let message = format!(
                    "`{name}` is required, but finds nothing in {}",
                    missed[0].literal.value()
                );
                errors.add(
                    literal,
                    message,
                    "make it an `Option`, or add a second selector as a fallback",
                );
            }
            _ => {}
        }
    }
}

fn help(origin: &Origin) -> &'static str {
    if origin.is_data() {
        "mend it; `typed-spider data FILE` shows what the page has"
    } else {
        "mend the selector; try it with `typed-spider select FILE --css ..` or `--xpath ..`"
    }
}
