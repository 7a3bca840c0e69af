//! A spider's rules, as written.

use std::collections::BTreeSet;
use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Generics, Ident, LitInt, LitStr, Token, Type};

use super::pattern::Pattern;
use super::step::Step;
use crate::errors::{Errors, error, unknown};
use crate::selector::SelectorLit;

const URL_MODIFIERS: &[&str] = &["deny", "within", "when", "example"];
const MODIFIERS: &[&str] = &[
    "deny",
    "within",
    "when",
    "example",
    "follow",
    "nofollow",
    "accept_status",
    "render",
    "scroll",
    "click",
    "click_all",
    "script",
];

pub struct Rules {
    pub generics: Generics,
    pub spider: Type,
    pub rules: Vec<Rule>,
}

pub struct Rule {
    /// The trigger and its arguments, for messages.
    pub head: TokenStream,
    pub trigger: Trigger,
    pub allow: Vec<Pattern>,
    pub deny: Vec<Pattern>,
    /// The number of its first pattern among those of all rules.
    pub first_pattern: usize,
    pub within: Vec<SelectorLit>,
    pub when: Vec<Ident>,
    pub examples: Vec<LitStr>,
    pub statuses: Vec<u16>,
    pub follows: bool,
    pub nofollow: Option<Ident>,
    /// With the selector to wait for, if there is one.
    pub render: Option<Option<SelectorLit>>,
    pub steps: Vec<Step>,
    pub action: Action,
    /// Whether a mistake in it has been reported, so that what it matches is not known.
    pub is_broken: bool,
}

pub enum Trigger {
    Start,
    Url,
    Carrying(Box<Type>),
    Named,
}

pub enum Action {
    Follow,
    Item(Box<Type>),
    Callback(Ident),
}

impl Rules {
    pub fn parse(input: TokenStream, errors: &mut Errors) -> Option<Self> {
        let (generics, spider, body) = errors.keep(parse_header.parse2(input))?;
        let mut parsed = Self { generics, spider, rules: Vec::new() };
        let body: Vec<_> = body.into_iter().collect();
        let is_comma =
            |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ',');
        for tokens in body.split(is_comma).filter(|tokens| !tokens.is_empty()) {
            let first_pattern = parsed.rules.last().map_or(0, |rule| rule.deny_numbers().end);
            let parse = |input: ParseStream| Rule::parse(input, first_pattern, errors);
            let rule = parse.parse2(tokens.iter().cloned().collect());
            parsed.rules.extend(errors.keep(rule));
        }
        Some(parsed)
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.rules.iter().flat_map(|rule| rule.allow.iter().chain(&rule.deny))
    }
}

/// `for Spider;` or `impl<T> for Spider<T> where ..;`, and what follows.
fn parse_header(input: ParseStream) -> syn::Result<(Generics, Type, TokenStream)> {
    let mut generics = match input.parse::<Option<Token![impl]>>()? {
        Some(_) => input.parse()?,
        None => Generics::default(),
    };
    input.parse::<Token![for]>().map_err(|error| {
        syn::Error::new(
            error.span(),
            "expected the spider's type\nhelp: start with `for YourSpider;`",
        )
    })?;
    let spider = input.parse()?;
    generics.where_clause = input.parse()?;
    input.parse::<Token![;]>()?;
    Ok((generics, spider, input.parse()?))
}

impl Rule {
    fn parse(input: ParseStream, first_pattern: usize, errors: &mut Errors) -> syn::Result<Self> {
        let earlier_errors = errors.count();
        let name: Ident = input.parse()?;
        let mut allow = Vec::new();
        let (trigger, head) = match &*name.to_string() {
            "start" => (Trigger::Start, quote!(#name)),
            "named" if input.peek(syn::token::Paren) => {
                let help = "write `named => your_callback`; a request names that method";
                return Err(error(name, "`named` takes no argument", help));
            }
            "named" => (Trigger::Named, quote!(#name)),
            "carrying" => {
                let group: TokenTree = input.fork().parse()?;
                (
                    Trigger::Carrying(Box::new(one(input, &name, "carrying(YourType)")?)),
                    quote!(#name #group),
                )
            }
            "allow" => {
                let group: TokenTree = input.fork().parse()?;
                let mut literals: Vec<LitStr> = arguments(input)?;
                if literals.is_empty() {
                    literals.push(LitStr::new("", group.span()));
                }
                allow.extend(
                    literals.into_iter().filter_map(|literal| errors.keep(Pattern::new(literal))),
                );
                (Trigger::Url, quote!(#name #group))
            }
            "deny" => {
                return Err(error(
                    name,
                    "a rule cannot start with `deny`",
                    "write `allow().deny(..)`",
                ));
            }
            _ => {
                return Err(unknown(
                    "kind of rule",
                    &name,
                    &["start", "allow", "carrying", "named"],
                ));
            }
        };
        let mut rule = Self {
            head,
            trigger,
            allow,
            deny: Vec::new(),
            first_pattern,
            within: Vec::new(),
            when: Vec::new(),
            examples: Vec::new(),
            statuses: Vec::new(),
            follows: false,
            nofollow: None,
            render: None,
            steps: Vec::new(),
            action: Action::Follow,
            is_broken: false,
        };
        while input.parse::<Option<Token![.]>>()?.is_some() {
            let (name, group): (Ident, TokenTree) = (input.parse()?, input.parse()?);
            let parse = |input: ParseStream| rule.modify(&name, input, errors);
            let modified = parse.parse2(group.into());
            errors.keep(modified);
        }
        if input.parse::<Option<Token![=>]>>()?.is_none() {
            let help = "end it with `=> follow`, `=> item(YourItem)` or `=> your_callback`";
            return Err(error(&rule.head, "this rule has no action", help));
        }
        rule.action = input.parse()?;
        if matches!(rule.trigger, Trigger::Named) && !matches!(rule.action, Action::Callback(_)) {
            let help =
                "write `named => your_callback`; the method may just take an item and return it";
            return Err(error(&rule.head, "a `named` rule needs a method to name", help));
        }
        rule.follows |= matches!(rule.action, Action::Follow);
        match &rule.nofollow {
            Some(name) if rule.follows => {
                errors.add(name, "this rule has both `nofollow` and `follow`", "keep one");
            }
            Some(_) => {}
            None => rule.follows |= matches!(rule.trigger, Trigger::Start),
        }
        rule.is_broken = errors.count() > earlier_errors;
        Ok(rule)
    }

    fn modify(&mut self, name: &Ident, input: ParseStream, errors: &mut Errors) -> syn::Result<()> {
        let word = name.to_string();
        if URL_MODIFIERS.contains(&&*word) && !matches!(self.trigger, Trigger::Url) {
            return Err(error(
                name,
                format!("`{name}` chooses among URLs"),
                "use it on an `allow(..)` rule",
            ));
        }
        match &*word {
            "deny" => self
                .deny
                .extend(arguments(input)?.into_iter().filter_map(|l| errors.keep(Pattern::new(l)))),
            "when" => self.when.push(one(input, name, "when(your_method)")?),
            "example" => self.examples.extend(arguments::<LitStr>(input)?),
            "within" => {
                for selector in arguments::<SelectorLit>(input)? {
                    errors.keep(selector.check_elements("the regions of `within`"));
                    self.within.push(selector);
                }
            }
            "nofollow" if !matches!(self.trigger, Trigger::Start) => {
                let message = "only `start` follows links without being told to";
                return Err(error(name, message, "leave `.nofollow()` out"));
            }
            "follow" | "nofollow" => {
                if let Some(extra) = arguments::<syn::Expr>(input)?.first() {
                    return Err(error(
                        extra,
                        format!("`{name}` takes no argument"),
                        format!("write `.{name}()`, or leave it out"),
                    ));
                }
                if name == "follow" {
                    self.follows = true;
                } else {
                    self.nofollow = Some(name.clone());
                }
            }
            "render" => {
                let mut selectors = arguments::<SelectorLit>(input)?;
                if selectors.len() > 1 {
                    return Err(error(
                        name,
                        "`render` waits for one selector",
                        "write `render()` or `render(css(\"..\"))`",
                    ));
                }
                selectors.iter().try_for_each(|selector| selector.check().map(drop))?;
                self.render = Some(selectors.pop());
                if !cfg!(feature = "browser") {
                    let help = "add `features = [\"browser\"]` to typed-spider in Cargo.toml";
                    return Err(error(name, "`render` needs the `browser` feature", help));
                }
            }
            "scroll" | "click" | "click_all" | "script" => {
                self.steps.push(Step::parse(name, input)?);
                if self.render.is_none() {
                    let message = format!("`{name}` is a step in a rendered page");
                    return Err(error(name, message, "put `.render()` before it"));
                }
            }
            "accept_status" => {
                for literal in arguments::<LitInt>(input)? {
                    let status =
                        literal.base10_parse().ok().filter(|status| (300..1000).contains(status));
                    let help = "name one that would otherwise not reach the callback, such as 404";
                    self.statuses.push(
                        status
                            .ok_or_else(|| error(literal, "this is not an error status", help))?,
                    );
                }
            }
            _ => return Err(unknown("modifier", name, MODIFIERS)),
        }
        Ok(())
    }

    pub fn allow_numbers(&self) -> Range<usize> {
        self.first_pattern..self.first_pattern + self.allow.len()
    }

    pub fn deny_numbers(&self) -> Range<usize> {
        self.allow_numbers().end..self.allow_numbers().end + self.deny.len()
    }

    /// Whether its patterns alone say which URLs it takes.
    pub fn is_certain(&self) -> bool {
        matches!(self.trigger, Trigger::Url)
            && !self.is_broken
            && self.within.is_empty()
            && self.when.is_empty()
    }

    /// Whether a page is fetched and handled the same under both rules.
    pub fn acts_like(&self, other: &Self) -> bool {
        let conduct = |rule: &Self| {
            let until = |until: &Option<SelectorLit>| until.as_ref().map(|s| s.literal.value());
            let statuses: BTreeSet<u16> = rule.statuses.iter().copied().collect();
            let steps: Vec<_> = rule.steps.iter().map(Step::written).collect();
            (rule.action.label(), rule.follows, statuses, rule.render.as_ref().map(until), steps)
        };
        conduct(self) == conduct(other)
    }

    /// Each named group of its patterns, and whether every matching URL has it.
    pub fn groups(&self) -> Vec<(&str, bool)> {
        let mut groups: Vec<(&str, bool)> = Vec::new();
        for (name, _) in self.allow.iter().flat_map(|pattern| &pattern.groups) {
            let is_certain_in =
                |pattern: &Pattern| pattern.groups.iter().any(|g| g.0 == *name && g.1);
            if groups.iter().all(|(known, _)| known != name) {
                groups.push((name, self.allow.iter().all(is_certain_in)));
            }
        }
        groups
    }

    /// The whole rule without its examples, for `--routes`.
    pub fn written(&self) -> String {
        let listed = |name: &str, parts: Vec<String>| match parts.is_empty() {
            true => String::new(),
            false => format!(".{name}({})", parts.join(", ")),
        };
        let selector = |selector: &SelectorLit| format!("\"{}\"", selector.literal.value());
        let is_marked = self.follows
            && !matches!((&self.trigger, &self.action), (Trigger::Start, _) | (_, Action::Follow));
        let render = self
            .render
            .as_ref()
            .map(|until| format!(".render({})", until.as_ref().map(selector).unwrap_or_default()));
        [
            if matches!(self.trigger, Trigger::Named) { "named".into() } else { self.label() },
            self.nofollow.as_ref().map(|name| format!(".{name}()")).unwrap_or_default(),
            listed("deny", quoted(&self.deny)),
            listed("within", self.within.iter().map(selector).collect()),
            listed("when", self.when.iter().map(Ident::to_string).collect()),
            listed("accept_status", self.statuses.iter().map(u16::to_string).collect()),
            render.unwrap_or_default(),
            self.steps.iter().map(Step::written).collect(),
            format!("{} => {}", if is_marked { ".follow()" } else { "" }, self.action.label()),
        ]
        .concat()
    }

    /// Such as `allow("/a/", "/b/")`.
    pub fn label(&self) -> String {
        match &self.trigger {
            Trigger::Start => "start".into(),
            Trigger::Url => format!("allow({})", quoted(&self.allow).join(", ")),
            Trigger::Carrying(ty) => format!("carrying({})", compact(ty)),
            Trigger::Named => format!("named({})", self.action.label()),
        }
    }
}

impl Parse for Action {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if input.parse::<Option<Token![Self]>>()?.is_some() {
            input.parse::<Token![::]>()?;
        }
        let help = "write `follow`, `item(YourItem)` or the name of a method, without quotes";
        let name: Ident = input
            .parse()
            .map_err(|e| syn::Error::new(e.span(), format!("expected an action\nhelp: {help}")))?;
        let action = match &*name.to_string() {
            "follow" => Self::Follow,
            "item" if !input.is_empty() => {
                Self::Item(Box::new(one(input, &name, "item(YourItem)")?))
            }
            _ => Self::Callback(name),
        };
        match input.is_empty() {
            true => Ok(action),
            false => Err(input.error("expected `,` after the action\nhelp: modifiers go before `=>`, and a callback has no brackets")),
        }
    }
}

impl Action {
    pub fn label(&self) -> String {
        match self {
            Self::Follow => "follow".into(),
            Self::Item(ty) => format!("item({})", compact(ty)),
            Self::Callback(name) => name.to_string(),
        }
    }
}

fn quoted(patterns: &[Pattern]) -> Vec<String> {
    let texts = patterns.iter().map(|pattern| pattern.literal.value());
    texts.filter(|text| !text.is_empty()).map(|text| format!("\"{text}\"")).collect()
}

fn compact(ty: &Type) -> String {
    ty.to_token_stream().to_string().replace(' ', "")
}

fn arguments<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    let inside;
    syn::parenthesized!(inside in input);
    Ok(Punctuated::<T, Token![,]>::parse_terminated(&inside)?.into_iter().collect())
}

fn one<T: Parse>(input: ParseStream, name: &Ident, usage: &str) -> syn::Result<T> {
    let only = <[T; 1]>::try_from(arguments(input)?).map(|[only]| only);
    only.map_err(|_| {
        error(name, format!("`{name}` takes one argument"), format!("write `{usage}`"))
    })
}
