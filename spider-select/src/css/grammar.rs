//! Teaches the `selectors` crate our dialect: Selectors 4 with Parsel's additions.

use std::fmt;

use cssparser::{ParseError, ToCss};
use precomputed_hash::PrecomputedHash;
use selectors::parser::{self, ParseRelative, SelectorParseErrorKind};

pub(super) type List = selectors::SelectorList<Dialect>;
pub(super) type Complex = parser::Selector<Dialect>;
pub(super) type Component = parser::Component<Dialect>;

/// The pseudo-classes that tell an element's state, each as the XPath for it in a page at rest.
pub(super) const STATES: [(&str, &str); 12] = [
    (
        "checked",
        "self::input[@checked][re:test(@type, '^(checkbox|radio)$', 'i')] or self::option[@selected]",
    ),
    ("disabled", DISABLED),
    ("enabled", ENABLED),
    ("required", "(self::input or self::select or self::textarea) and @required"),
    ("optional", "(self::input or self::select or self::textarea) and not(@required)"),
    ("link", LINK),
    ("any-link", LINK),
    ("active", NEVER),
    ("focus", NEVER),
    ("hover", NEVER),
    ("target", NEVER),
    ("visited", NEVER),
];
pub(super) const NEVER: &str = "false()";
const LINK: &str = "(self::a or self::area) and @href";

macro_rules! control_that {
    ($test:literal) => {
        concat!(
            "(self::button or self::input or self::select or self::textarea or self::fieldset) and ",
            $test,
            "(@disabled or ancestor-or-self::*[parent::fieldset/@disabled]",
            "[not(self::legend) or preceding-sibling::legend])",
            " or (self::option or self::optgroup) and ",
            $test,
            "(@disabled or parent::optgroup/@disabled)"
        )
    };
}
const DISABLED: &str = control_that!("boolean");
const ENABLED: &str = control_that!("not");

pub(super) fn parse(source: &str) -> Option<List> {
    let mut input = cssparser::Parser::new(source);
    input.parse_entirely(|input| List::parse(&Dialect, input, ParseRelative::No)).ok()
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Word(pub String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum PseudoClass {
    /// The XPath from [`STATES`].
    State(&'static str),
    Contains(String),
    Lang(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum PseudoElement {
    Text,
    Attr(String),
}

#[derive(Clone, Debug)]
pub(super) struct Dialect;

impl parser::SelectorImpl for Dialect {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Word;
    type Identifier = Word;
    type LocalName = Word;
    type NamespaceUrl = Word;
    type NamespacePrefix = Word;
    type BorrowedNamespaceUrl = Word;
    type BorrowedLocalName = Word;
    type NonTSPseudoClass = PseudoClass;
    type PseudoElement = PseudoElement;
}

type Parsed<T> = Result<T, ParseError<SelectorParseErrorKind>>;

fn unknown<T>() -> Parsed<T> {
    Err(ParseError::custom(SelectorParseErrorKind::UnsupportedPseudoClassOrElement))
}

impl<'i> parser::Parser<'i> for Dialect {
    type Impl = Self;
    type Error = SelectorParseErrorKind;

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn is_is_alias(&self, name: &str) -> bool {
        name.eq_ignore_ascii_case("matches")
    }

    /// A browser skips a mistake inside `:is()`. We report it.
    fn allow_forgiving_selectors(&self) -> bool {
        false
    }

    /// Names match as written, so a prefix stands for itself.
    fn namespace_for_prefix(&self, prefix: &Word) -> Option<Word> {
        Some(prefix.clone())
    }

    fn parse_non_ts_pseudo_class(&self, name: &str) -> Parsed<PseudoClass> {
        let state = STATES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        state.map_or_else(unknown, |(_, xpath)| Ok(PseudoClass::State(xpath)))
    }

    fn parse_non_ts_functional_pseudo_class(
        &self,
        name: &str,
        input: &mut cssparser::Parser<'i>,
        _after_part: bool,
    ) -> Parsed<PseudoClass> {
        let argument = input.expect_ident_or_string()?.to_string();
        match &*name.to_ascii_lowercase() {
            "contains" => Ok(PseudoClass::Contains(argument)),
            "lang" => Ok(PseudoClass::Lang(argument)),
            _ => unknown(),
        }
    }

    fn parse_pseudo_element(&self, name: &str) -> Parsed<PseudoElement> {
        if name.eq_ignore_ascii_case("text") { Ok(PseudoElement::Text) } else { unknown() }
    }

    fn parse_functional_pseudo_element(
        &self,
        name: &str,
        input: &mut cssparser::Parser<'i>,
    ) -> Parsed<PseudoElement> {
        let argument = input.expect_ident_or_string()?.to_string();
        if name.eq_ignore_ascii_case("attr") {
            Ok(PseudoElement::Attr(argument))
        } else {
            unknown()
        }
    }
}

impl parser::PseudoElement for PseudoElement {}

impl parser::NonTSPseudoClass for PseudoClass {
    fn is_active_or_hover(&self) -> bool {
        false
    }

    fn is_user_action_state(&self) -> bool {
        false
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

/// Only the crate's own matcher, which we do not use, reads this.
impl PrecomputedHash for Word {
    fn precomputed_hash(&self) -> u32 {
        0
    }
}

/// The crate prints selectors only for debugging.
macro_rules! print_as_debug {
    ($($type:ty),*) => {$(
        impl ToCss for $type {
            fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
                write!(out, "{self:?}")
            }
        }
    )*};
}
print_as_debug!(Word, PseudoClass, PseudoElement);
