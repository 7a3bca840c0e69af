//! What can be told of a field's type from how it is written.

use syn::{GenericArgument, PathArguments, Type};

pub struct Shape<'a> {
    /// Whether it is an `Option` or a `Vec`, and so has a value when nothing matches.
    pub may_be_empty: bool,
    pub is_vec: bool,
    /// Whether it is a `Vec` of `Option`s.
    pub has_gaps: bool,
    /// The type of one value.
    pub leaf: &'a Type,
    pub kind: Kind,
    /// With `pairs`: the map, and the type of its values. `is_vec`, `leaf` and `kind` then describe those.
    pub map: Option<(&'a Type, &'a Type)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Number,
    Boolean,
    Url,
    Date,
    Time,
    DateTime,
    Moment,
    Duration,
    /// The user's own, of which nothing is assumed.
    Other,
}

impl<'a> Shape<'a> {
    pub fn of(whole: &'a Type) -> Self {
        let option = inside(whole, "Option");
        let vec = inside(option.unwrap_or(whole), "Vec");
        let leaf = match (option, vec) {
            (None, Some(element)) => inside(element, "Option").unwrap_or(element),
            _ => vec.or(option).unwrap_or(whole),
        };
        let name = last_segment(leaf).map(|segment| segment.ident.to_string()).unwrap_or_default();
        let kind = match &*name {
            "String" | "char" => Kind::Text,
            "u8" | "u16" | "u32" | "u64" | "u128" | "usize" | "f32" | "f64" => Kind::Number,
            "i8" | "i16" | "i32" | "i64" | "i128" | "isize" | "Decimal" | "Price" => Kind::Number,
            "bool" => Kind::Boolean,
            "Url" => Kind::Url,
            "Date" => Kind::Date,
            "Time" => Kind::Time,
            "DateTime" => Kind::DateTime,
            "Timestamp" | "ZonedDateTime" => Kind::Moment,
            "Duration" | "SignedDuration" | "Span" => Kind::Duration,
            _ => Kind::Other,
        };
        let has_gaps = vec.is_some_and(|element| inside(element, "Option").is_some());
        let may_be_empty = option.or(vec).is_some();
        Self { may_be_empty, is_vec: vec.is_some(), has_gaps, leaf, kind, map: None }
    }

    /// For `AnyMap<K, V>` or `Vec<(K, V)>`, or an `Option` of one.
    pub fn of_map(whole: &'a Type) -> Option<Self> {
        let map = inside(whole, "Option").unwrap_or(whole);
        let value = match (inside(map, "Vec"), &last_segment(map)?.arguments) {
            (Some(Type::Tuple(pair)), _) if pair.elems.len() == 2 => &pair.elems[1],
            (None, PathArguments::AngleBracketed(arguments)) => match arguments.args.get(1)? {
                GenericArgument::Type(value) => value,
                _ => return None,
            },
            _ => return None,
        };
        let map = Some((map, value));
        Some(Self { may_be_empty: true, has_gaps: false, map, ..Self::of(value) })
    }
}

fn last_segment(ty: &Type) -> Option<&syn::PathSegment> {
    match ty {
        Type::Path(path) => path.path.segments.last(),
        Type::Group(group) => last_segment(&group.elem),
        _ => None,
    }
}

/// The `T` of `wrapper<T>`.
fn inside<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    let segment = last_segment(ty).filter(|segment| segment.ident == wrapper)?;
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    let GenericArgument::Type(inner) = arguments.args.first()? else { return None };
    Some(inner)
}
