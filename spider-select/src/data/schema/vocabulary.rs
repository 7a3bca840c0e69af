//! schema.org's types and their supertypes, from the table that `tools/vocabulary.py` writes.

use std::cmp::Ordering;
use std::sync::LazyLock;

/// Each type and then its direct supertypes, in order without regard to case.
static LINES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    include_str!("vocabulary.txt").lines().filter(|line| !line.starts_with('#')).collect()
});

fn name(line: &str) -> &str {
    line.split(' ').next().unwrap_or(line)
}

fn line_of(type_name: &str) -> Option<&'static str> {
    let compare = |line: &&str| -> Ordering {
        let lower = |byte: u8| byte.to_ascii_lowercase();
        name(line).bytes().map(lower).cmp(type_name.bytes().map(lower))
    };
    LINES.binary_search_by(compare).ok().map(|at| LINES[at])
}

pub(super) fn has_exactly(type_name: &str) -> bool {
    line_of(type_name).is_some_and(|line| name(line) == type_name)
}

/// Refuses a name that is not in the vocabulary, unless it has a prefix or an address of its own.
///
/// # Errors
/// With a message and a line of help.
pub fn check(type_name: &str) -> Result<(), String> {
    let local = super::without_schema(type_name);
    if local.contains(':') || line_of(local).is_some() {
        return Ok(());
    }
    let wanted = local.to_lowercase();
    let distance = |known: &&str| strsim::osa_distance(&wanted, &known.to_lowercase());
    let nearest = LINES.iter().map(|line| name(line)).min_by_key(distance);
    let nearest = nearest.filter(|nearest| distance(nearest) <= wanted.len().div_ceil(3));
    let guess = nearest.map(|nearest| format!("did you mean `{nearest}`? ")).unwrap_or_default();
    Err(format!(
        "schema.org has no type `{local}`\nhelp: {guess}For a site's own type, write \"site:{local}\""
    ))
}

/// Whether `own` is `wanted` or one of its subtypes, in any letter case.
pub fn is_a(own: &str, wanted: &str) -> bool {
    let supertypes = |line: &'static str| line.split(' ').skip(1);
    own.eq_ignore_ascii_case(wanted)
        || line_of(own).is_some_and(|line| supertypes(line).any(|above| is_a(above, wanted)))
}

/// Whether the property holds the steps of a recipe or of other instructions.
pub fn lists_steps(property: &str) -> bool {
    ["recipeInstructions", "step"].iter().any(|own| own.eq_ignore_ascii_case(property))
}
