//! Turns the one declaration of a setting into its field, default, method, flag and config key.

use std::ffi::OsString;

use super::Settings;

/// What a flag takes. The text names its value in `--help`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Takes {
    /// Nothing, or `=false`.
    Switch,
    One(&'static str),
    Many(&'static str),
}

/// A setting as the command line and a config file know it.
pub(crate) struct Flag {
    /// The name of its field.
    pub id: &'static str,
    /// Its long name and then its aliases, unless the id serves.
    pub(super) names: &'static [&'static str],
    pub heading: &'static str,
    pub help: &'static str,
    pub takes: Takes,
    pub(super) apply: fn(Settings, &[OsString]) -> Settings,
}

impl Flag {
    /// As they are spelt on the command line.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let id = self.names.is_empty().then(|| self.id.replace('_', "-"));
        id.into_iter().chain(self.names.iter().map(|&name| name.into()))
    }
}

/// Each group has two lists.
///
/// - `field: Type = default, [names] takes, apply;` is a setting whose methods are written by hand.
/// - `field(Argument): Type = default, check, takes, parse;` gets a method that stores
///   `check(argument)`, and a flag that passes `parse(text)` to that method.
macro_rules! settings {
    ($(#[$meta:meta])* pub struct Settings { $($(#[$note:meta])* $own:ident: $own_type:ty,)* } $(
        $group:ident: $group_type:ident $heading:literal {$(
            $(#[doc = $help:literal])+
            $custom:ident: $custom_type:ty = $start:expr, [$($name:literal),*] $form:expr, $apply:expr;
        )*} {$(
            $(#[doc = $doc:literal])+
            $field:ident($argument:ty): $type:ty = $default:expr, $check:expr, $takes:expr, $parse:expr;
        )*}
    )*) => {
        $(#[$meta])*
        pub struct Settings {
            $($(#[$note])* pub(crate) $own: $own_type,)*
            $(pub(crate) $group: $group_type,)*
        }

        $(
            #[derive(Clone)]
            pub(crate) struct $group_type {
                $(pub $custom: $custom_type,)*
                $(pub $field: $type,)*
            }
        )*

        impl Settings {
            fn defaults() -> Self {
                Self {
                    $($own: Default::default(),)*
                    $($group: $group_type { $($custom: $start,)* $($field: $default,)* },)*
                }
            }

            $($(
                $(#[doc = $doc])+
                pub fn $field(mut self, $field: $argument) -> Self {
                    if let Some(value) = self.unless_bad(stringify!($field), $check($field)) {
                        self.$group.$field = value;
                    }
                    self
                }
            )*)*
        }

        pub(crate) static FLAGS: &[declare::Flag] = &[$(
            $(declare::Flag {
                id: stringify!($custom),
                names: &[$($name),*],
                heading: $heading,
                help: concat!($($help),+),
                takes: $form,
                apply: $apply,
            },)*
            $(declare::Flag {
                id: stringify!($field),
                names: &[],
                heading: $heading,
                help: concat!($($doc),+),
                takes: $takes,
                apply: |settings, texts| settings.with_each(texts, $parse, Settings::$field),
            },)*
        )*];
    };
}

pub(super) use settings;
