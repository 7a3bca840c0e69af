//! The `Rules` implementation: static tables, and a `match` that calls each callback directly.

use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};

use super::automaton::{Automaton, Matcher};
use super::model::{Action, Rule, Rules, Trigger};
use super::named;
use crate::errors::place_of;

pub fn emit(rules: &Rules, matcher: &Matcher) -> TokenStream {
    let (spider, (generics, _, bounds)) = (&rules.spider, rules.generics.split_for_impl());
    let numbered = || rules.rules.iter().enumerate();
    let conditions = numbered().filter(|(_, rule)| !rule.when.is_empty()).map(|(index, rule)| {
        let calls = rule.when.iter().map(|method| {
            quote_spanned!(place_of(method)=> __ts::Condition::holds(Self::#method, self, __url))
        });
        quote!(#index => #(#calls)&&*,)
    });
    let calls =
        numbered().filter_map(|(index, rule)| call(rule).map(|call| quote!(#index => { #call })));

    let mut carried = std::collections::HashSet::new();
    let carries = numbered().filter_map(|(index, rule)| {
        let Trigger::Carrying(ty) = &rule.trigger else { return None };
        carried.insert(rule.label()).then(|| quote! {
            impl #generics ::typed_spider::Carries<#ty> for #spider #bounds {
                const RULE: ::core::option::Option<usize> = ::core::option::Option::Some(#index);
            }
        })
    });
    let named = named::implementations(rules);
    let table = table(rules, matcher);
    quote! {
        const _: () = {
            use ::typed_spider::__private as __ts;

            #[allow(unused_variables)]
            impl #generics ::typed_spider::Rules for #spider #bounds {
                const REPAIRER: ::core::option::Option<__ts::Repairer> = ::typed_spider::__REPAIRER;

                fn table() -> &'static __ts::RuleTable {
                    #table
                }

                fn holds(&self, __rule: usize, __url: &::typed_spider::Url) -> bool {
                    match __rule { #(#conditions)* _ => true }
                }

                async fn call<'__a>(
                    &'__a self,
                    __rule: usize,
                    __call: ::core::option::Option<&'__a __ts::Call<'__a>>,
                    __output: &'__a mut ::typed_spider::Output<Self>,
                ) -> ::typed_spider::Result<bool> {
                    ::core::result::Result::Ok(match __rule { #(#calls)* _ => false })
                }
            }

            #(#carries)*
            #named
        };
    }
}

fn call(rule: &Rule) -> Option<TokenStream> {
    let method = match &rule.action {
        Action::Follow => return None,
        Action::Item(ty) => {
            return Some(
                quote_spanned!(place_of(ty)=> __ts::yield_items::<Self, #ty>(__call, __output)?; true),
            );
        }
        Action::Callback(method) if rule.is_broken => {
            return Some(quote!(let _ = Self::#method; true));
        }
        Action::Callback(method) => method,
    };
    let groups =
        rule.groups().iter().rev().fold(quote!(()), |rest, (_, is_certain)| match is_certain {
            true => quote!((__ts::Group, #rest)),
            false => quote!((__ts::OptionalGroup, #rest)),
        });
    let load = match &rule.trigger {
        Trigger::Carrying(ty) => quote!(#ty),
        _ => quote!(__ts::NothingCarried),
    };
    Some(quote_spanned! {place_of(method)=>
        let (__holds_items, __push) = __ts::returning::<Self, _, _>();
        if let ::core::option::Option::Some(__call) = __call {
            let __called = __ts::bind::<#groups, #load, _, _, _>(Self::#method, self, __call)?;
            let __returned = __ts::IsAsync::future(__called).await;
            __push(__returned, __output);
        }
        __holds_items
    })
}

fn table(rules: &Rules, matcher: &Matcher) -> TokenStream {
    let entries = rules.rules.iter().map(rule);
    let count = rules.rules.len();
    let owners = rules.rules.iter().enumerate().flat_map(|(index, rule)| {
        std::iter::repeat_n(Literal::usize_unsuffixed(index), rule.allow.len() + rule.deny.len())
    });
    let automata = matcher.automata.iter().map(automaton);
    let oversized = matcher.oversized.iter().map(|(number, source)| {
        let number = Literal::usize_unsuffixed(*number);
        quote!((#number, __ts::LazyRegex::new(#source)))
    });
    let oversized = static_slice(quote!((u16, __ts::LazyRegex)), oversized.collect());
    quote! {
        static RULES: [__ts::Rule; #count] = [#(#entries),*];
        static TABLE: __ts::RuleTable =
            __ts::RuleTable { rules: &RULES, owners: &[#(#owners),*], automata: &[#(#automata),*], oversized: #oversized };
        &TABLE
    }
}

fn rule(rule: &Rule) -> TokenStream {
    let (label, action, written) = (rule.label(), rule.action.label(), rule.written());
    let trigger = match rule.trigger {
        Trigger::Start => quote!(Start),
        Trigger::Url => quote!(Url),
        Trigger::Carrying(_) | Trigger::Named => quote!(Carrying),
    };
    let (first_allow, first_deny, end) =
        (rule.first_pattern, rule.deny_numbers().start, rule.deny_numbers().end);
    let within =
        static_slice(quote!(__ts::LazySelector), rule.within.iter().map(|s| quote!(#s)).collect());
    let groups: Vec<_> = rule.groups().into_iter().map(|(name, _)| name).collect();
    let captures = rule.allow.iter().filter(|_| !groups.is_empty()).map(|pattern| {
        let source = pattern.whole.to_string();
        quote!(__ts::LazyRegex::new(#source))
    });
    let captures = static_slice(quote!(__ts::LazyRegex), captures.collect());
    let (statuses, follows) = (&rule.statuses, rule.follows);
    let has_callback = !matches!(rule.action, Action::Follow);
    let renders = rule.render.is_some();
    let until = rule.render.iter().flatten().map(|selector| quote!(#selector));
    let until = static_slice(quote!(__ts::LazySelector), until.collect());
    let steps = rule.steps.iter().map(|step| quote!(#step));
    let steps = static_slice(quote!(__ts::Step), steps.collect());
    quote!(__ts::Rule {
        written: #written,
        renders: #renders,
        render_until: #until,
        steps: #steps,
        label: #label,
        action: #action,
        trigger: __ts::Trigger::#trigger,
        allow: #first_allow..#first_deny,
        deny: #first_deny..#end,
        within: #within,
        captures: #captures,
        groups: &[#(#groups),*],
        statuses: &[#(#statuses),*],
        has_callback: #has_callback,
        follows: #follows,
    })
}

/// Values that fill themselves in at first use cannot be constants.
fn static_slice(ty: TokenStream, values: Vec<TokenStream>) -> TokenStream {
    match values.len() {
        0 => quote!(&[]),
        count => quote!({ static VALUES: [#ty; #count] = [#(#values),*]; &VALUES }),
    }
}

fn automaton(automaton: &Automaton) -> TokenStream {
    let row_len = automaton.end_column() + 1;
    let transitions =
        automaton.rows.iter().flatten().flat_map(|state| ((state * row_len) as u32).to_le_bytes());
    let transitions = Literal::byte_string(&transitions.collect::<Vec<_>>());
    let classes = Literal::byte_string(&automaton.classes);
    let without_match = automaton.matches.partition_point(Vec::is_empty);
    let first_match = without_match * row_len;
    let matches = automaton.matches[without_match..].iter().map(|patterns| {
        let patterns = patterns.iter().copied().map(Literal::usize_unsuffixed);
        quote!(&[#(#patterns),*])
    });
    quote!(__ts::Automaton {
        classes: #classes,
        transitions: #transitions.as_chunks().0,
        row_len: #row_len,
        first_match: #first_match,
        matches: &[#(#matches),*],
    })
}
