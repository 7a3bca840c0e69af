//! The options inside an attribute: `name` and `name = value`, in any order.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Expr, Ident, Token};

use crate::errors::{Errors, error, unknown};

/// An option's name, and how to write it.
pub type Known = (&'static str, &'static str);

const REPEATABLE: [&str; 2] = ["sample", "null"];

pub struct Options(Vec<(Ident, Option<Expr>, &'static str)>);

impl Options {
    /// Reads to the end of `input`. Options that are unknown or repeated are reported and left out.
    pub fn parse(input: ParseStream, known: &[Known], errors: &mut Errors) -> syn::Result<Self> {
        let mut options = Self(Vec::new());
        while !input.is_empty() {
            let name: Ident = input.parse()?;
            let value = input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?;
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
            match known.iter().find(|(known, _)| name == known) {
                Some((known, _))
                    if !REPEATABLE.contains(known) && options.name(known).is_some() =>
                {
                    errors.add(&name, format!("`{name}` is given twice"), "keep one");
                }
                Some(&(_, usage)) => options.0.push((name, value, usage)),
                None => {
                    let names: Vec<_> = known.iter().map(|&(name, _)| name).collect();
                    errors.keep::<()>(Err(unknown("option", &name, &names)));
                }
            }
        }
        Ok(options)
    }

    /// The option's name as the user wrote it, if it is there.
    pub fn name(&self, wanted: &str) -> Option<&Ident> {
        self.names().find(|name| *name == wanted)
    }

    pub fn names(&self) -> impl Iterator<Item = &Ident> {
        self.0.iter().map(|(name, ..)| name)
    }

    /// The `Written` of the attribute that has these options, for `--repair` to print.
    pub fn written(&self, attribute: &Attribute) -> TokenStream {
        let text = attribute.bracket_token.span.join().source_text();
        let text = text.filter(|text| text.starts_with('['));
        let text = text.unwrap_or_else(|| format!("[{}]", attribute.meta.to_token_stream()));
        let text = format!("#{text}");
        let options = self.0.iter().map(|(name, value, _)| match value {
            Some(value) => {
                let tokens = value.to_token_stream().to_string();
                format!("{name} = {}", spaced_as_in(&text, &tokens).unwrap_or(&tokens))
            }
            None => name.to_string(),
        });
        quote::quote!(__ts::Written { attribute: #text, options: &[#(#options),*] })
    }

    /// Whether an option without a value is there.
    pub fn flag(&self, wanted: &str, errors: &mut Errors) -> bool {
        let Some((name, value, usage)) = self.0.iter().find(|(name, ..)| name == wanted) else {
            return false;
        };
        if let Some(value) = value {
            errors.add(value, format!("`{name}` takes no value"), format!("write `{usage}`"));
        }
        true
    }

    /// The value of an option for which one is optional.
    pub fn expr(&self, wanted: &str) -> Option<Option<Expr>> {
        self.0.iter().find(|(name, ..)| name == wanted).map(|(_, value, _)| value.clone())
    }

    pub fn value<T: syn::parse::Parse>(&self, wanted: &str, errors: &mut Errors) -> Option<T> {
        self.values(wanted, errors).pop()
    }

    pub fn values<T: syn::parse::Parse>(&self, wanted: &str, errors: &mut Errors) -> Vec<T> {
        let given = self.0.iter().filter(|(name, ..)| name == wanted);
        let parsed = given.map(|(name, value, usage)| {
            let tokens = value.to_token_stream();
            let place = if value.is_some() { tokens.clone() } else { quote::quote!(#name) };
            let message = format!(
                "`{name}` needs {} value",
                if value.is_some() { "another kind of" } else { "a" }
            );
            T::parse.parse2(tokens).map_err(|_| error(place, message, format!("write `{usage}`")))
        });
        parsed.collect::<Vec<_>>().into_iter().filter_map(|value| errors.keep(value)).collect()
    }
}

/// The part of `text` that has these tokens, which print as `vec! [1]` where it has `vec![1]`.
/// Spacing inside a literal matters, so the part must have the same strings.
fn spaced_as_in<'a>(text: &'a str, tokens: &str) -> Option<&'a str> {
    let packed = |text: &str| text.split_whitespace().collect::<String>();
    let is_solid = |&(_, c): &(usize, char)| !c.is_whitespace();
    let places = text.char_indices().filter(is_solid).flat_map(|(at, c)| at..at + c.len_utf8());
    let places: Vec<_> = places.collect();
    let wanted = packed(tokens);
    let start = packed(text).find(&wanted).filter(|_| tokens.contains('!'))?;
    let part = text.get(places[start]..=places[start + wanted.len() - 1])?;
    let strings = |text: &str| text.split('"').skip(1).step_by(2).collect::<String>();
    (strings(part) == strings(tokens)).then_some(part)
}
