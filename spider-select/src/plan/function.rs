//! The XPath functions and their signatures.

use std::ops::RangeInclusive;

use super::Type;

pub(crate) struct Signature {
    pub function: Function,
    pub name: &'static str,
    /// As shown in errors.
    pub parameters: &'static str,
    pub arity: RangeInclusive<usize>,
    pub returns: Type,
}

const MANY: usize = usize::MAX;

macro_rules! functions {
    ($($function:ident $name:literal $parameters:literal $arity:expr => $returns:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Function { $($function,)* }

        pub(crate) static SIGNATURES: &[Signature] = &[$(Signature {
            function: Function::$function,
            name: $name,
            parameters: $parameters,
            arity: $arity,
            returns: Type::$returns,
        },)*];
    };
}

functions! {
    Last "last" "" 0..=0 => Number,
    Position "position" "" 0..=0 => Number,
    Count "count" "nodes" 1..=1 => Number,
    Id "id" "ids" 1..=1 => Nodes,
    LocalName "local-name" "nodes?" 0..=1 => Text,
    NamespaceUri "namespace-uri" "nodes?" 0..=1 => Text,
    Name "name" "nodes?" 0..=1 => Text,
    String "string" "value?" 0..=1 => Text,
    Concat "concat" "text, text, ..." 2..=MANY => Text,
    StartsWith "starts-with" "text, prefix" 2..=2 => Boolean,
    Contains "contains" "text, part" 2..=2 => Boolean,
    SubstringBefore "substring-before" "text, part" 2..=2 => Text,
    SubstringAfter "substring-after" "text, part" 2..=2 => Text,
    Substring "substring" "text, start, length?" 2..=3 => Text,
    StringLength "string-length" "text?" 0..=1 => Number,
    NormalizeSpace "normalize-space" "text?" 0..=1 => Text,
    Translate "translate" "text, from, to" 3..=3 => Text,
    Boolean "boolean" "value" 1..=1 => Boolean,
    Not "not" "condition" 1..=1 => Boolean,
    True "true" "" 0..=0 => Boolean,
    False "false" "" 0..=0 => Boolean,
    Lang "lang" "language" 1..=1 => Boolean,
    Number "number" "value?" 0..=1 => Number,
    Sum "sum" "nodes" 1..=1 => Number,
    Floor "floor" "number" 1..=1 => Number,
    Ceiling "ceiling" "number" 1..=1 => Number,
    Round "round" "number" 1..=1 => Number,
    HasClass "has-class" "class, ..." 1..=MANY => Boolean,
    RegexTest "re:test" "text, pattern, flags?" 2..=3 => Boolean,
}

impl Function {
    pub fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }

    pub fn takes_nodes(self) -> bool {
        self.signature().parameters.starts_with("nodes")
    }

    /// Whether a call without arguments reads the context node.
    pub fn defaults_to_context(self) -> bool {
        self.signature().arity == (0..=1)
    }

    /// Whether it reads the context node, whatever its arguments.
    pub fn reads_node(self) -> bool {
        matches!(self, Self::Lang | Self::HasClass)
    }

    pub fn reads_position(self) -> bool {
        matches!(self, Self::Last | Self::Position)
    }
}
