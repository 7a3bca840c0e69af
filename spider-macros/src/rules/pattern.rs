//! A URL pattern: the user's regex, rewritten for the ASCII text that a URL is.

use regex_syntax::ast::{self, Ast, ClassSet, ClassSetItem};
use regex_syntax::hir::{self, Class, ClassBytes, ClassBytesRange, Hir, HirKind, Look, Repetition};
use regex_syntax::utf8::Utf8Sequences;
use syn::LitStr;
use typed_spider_select::SelectorError;

use crate::regex_error;

pub struct Pattern {
    pub literal: LitStr,
    /// With its groups.
    pub whole: Hir,
    /// The least that must be found for `whole` to match somewhere.
    pub search: Hir,
    /// Each named group, and whether every match has it.
    pub groups: Vec<(String, bool)>,
}

impl Pattern {
    pub fn new(literal: LitStr) -> syn::Result<Self> {
        let hir =
            parse(&literal.value()).map_err(|error| syn::Error::new_spanned(&literal, error))?;
        let mut groups = Vec::new();
        find_groups(&hir, true, &mut groups);
        Ok(Self {
            literal,
            whole: for_urls(&hir, true),
            search: trim(for_urls(&hir, false)),
            groups,
        })
    }
}

fn parse(source: &str) -> Result<Hir, SelectorError> {
    let explain = |error: regex_syntax::Error| {
        let help =
            "put what must not match in `.deny(r\"..\")`, or test the URL in `.when(method)`";
        regex_error::explain(source, &error, help)
    };
    let mut ast = ast::parse::Parser::new().parse(source).map_err(|error| explain(error.into()))?;
    if let Some(at) = lost_backslash(&ast, false) {
        let range = at.start.offset..at.end.offset;
        let (written, letter) = (&source[range.clone()], &source[range.start..=range.start]);
        let message =
            format!("`{written}` matches only the letter {letter}: a backslash seems lost");
        let help = format!(
            "write `\\{written}` in a raw string, or `[{letter}]{}` if you mean the letter",
            &written[1..]
        );
        return Err(SelectorError::new(source, range, message).help(help));
    }
    make_classes_ascii(&mut ast);
    let mut translator = hir::translate::TranslatorBuilder::new().utf8(false).build();
    translator.translate(source, &ast).map_err(|error| explain(error.into()))
}

/// A repeated `d` or `w` that is not the end of a word.
fn lost_backslash(ast: &Ast, after_letter: bool) -> Option<ast::Span> {
    match ast {
        Ast::Repetition(repetition) => match &*repetition.ast {
            Ast::Literal(letter)
                if matches!(letter.c, 'd' | 'w') && letter.kind == ast::LiteralKind::Verbatim =>
            {
                let is_three = matches!(
                    repetition.op.kind,
                    ast::RepetitionKind::Range(ast::RepetitionRange::Exactly(3))
                );
                let is_www = letter.c == 'w' && is_three;
                let repeats = repetition.op.kind != ast::RepetitionKind::ZeroOrOne;
                (repeats && !after_letter && !is_www).then_some(repetition.span)
            }
            inner => lost_backslash(inner, after_letter),
        },
        Ast::Group(group) => lost_backslash(&group.ast, false),
        Ast::Alternation(choices) => {
            choices.asts.iter().find_map(|choice| lost_backslash(choice, false))
        }
        Ast::Concat(parts) => {
            let is_letter =
                |part: &Ast| matches!(part, Ast::Literal(literal) if literal.c.is_alphabetic());
            let after_letters =
                std::iter::once(after_letter).chain(parts.asts.iter().map(is_letter));
            parts
                .asts
                .iter()
                .zip(after_letters)
                .find_map(|(part, after)| lost_backslash(part, after))
        }
        _ => None,
    }
}

/// `\d`, `\w` and `\s` mean their ASCII characters, as they do in effect for Scrapy.
fn make_classes_ascii(ast: &mut Ast) {
    fn ascii(perl: &ast::ClassPerl) -> ClassSetItem {
        let kind = match perl.kind {
            ast::ClassPerlKind::Digit => ast::ClassAsciiKind::Digit,
            ast::ClassPerlKind::Space => ast::ClassAsciiKind::Space,
            ast::ClassPerlKind::Word => ast::ClassAsciiKind::Word,
        };
        ClassSetItem::Ascii(ast::ClassAscii { span: perl.span, kind, negated: perl.negated })
    }
    fn in_item(item: &mut ClassSetItem) {
        match item {
            ClassSetItem::Perl(perl) => *item = ascii(perl),
            ClassSetItem::Bracketed(inner) => in_set(&mut inner.kind),
            ClassSetItem::Union(union) => union.items.iter_mut().for_each(in_item),
            _ => {}
        }
    }
    fn in_set(set: &mut ClassSet) {
        match set {
            ClassSet::Item(item) => in_item(item),
            ClassSet::BinaryOp(pair) => {
                [&mut pair.lhs, &mut pair.rhs].into_iter().for_each(|side| in_set(side))
            }
        }
    }
    match ast {
        Ast::ClassPerl(perl) => {
            let kind = ClassSet::Item(ascii(perl));
            *ast =
                Ast::class_bracketed(ast::ClassBracketed { span: perl.span, negated: false, kind });
        }
        Ast::ClassBracketed(class) => in_set(&mut class.kind),
        Ast::Repetition(repetition) => make_classes_ascii(&mut repetition.ast),
        Ast::Group(group) => make_classes_ascii(&mut group.ast),
        Ast::Alternation(choices) => choices.asts.iter_mut().for_each(make_classes_ascii),
        Ast::Concat(parts) => parts.asts.iter_mut().for_each(make_classes_ascii),
        _ => {}
    }
}

/// The same pattern over percent-encoded text.
fn for_urls(hir: &Hir, keep_groups: bool) -> Hir {
    let inner = |sub: &Hir| for_urls(sub, keep_groups);
    match hir.kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(hir::Literal(bytes)) if bytes.is_ascii() => hir.clone(),
        HirKind::Literal(hir::Literal(bytes)) => {
            let piece = |&byte: &u8| {
                if byte.is_ascii() { Hir::literal([byte]) } else { escapes(byte, byte) }
            };
            Hir::concat(bytes.iter().map(piece).collect())
        }
        HirKind::Class(Class::Bytes(class)) => {
            printable(class.iter().map(|r| (r.start().into(), r.end().into())))
        }
        HirKind::Class(Class::Unicode(class)) => {
            let mut choices =
                vec![printable(class.iter().map(|range| (range.start(), range.end())))];
            // `.` and negated classes already match escapes, a character at a time.
            if class.ranges().last().is_some_and(|last| last.end() != char::MAX) {
                let wide = class.iter().filter(|range| !range.end().is_ascii());
                let sequences = wide
                    .flat_map(|range| Utf8Sequences::new(range.start().max('\u{80}'), range.end()));
                choices.extend(sequences.map(|bytes| {
                    Hir::concat(
                        bytes
                            .as_slice()
                            .iter()
                            .map(|range| escapes(range.start, range.end))
                            .collect(),
                    )
                }));
            }
            Hir::alternation(choices)
        }
        HirKind::Look(look) => Hir::look(match look {
            Look::WordUnicode => Look::WordAscii,
            Look::WordUnicodeNegate => Look::WordAsciiNegate,
            Look::WordStartUnicode => Look::WordStartAscii,
            Look::WordEndUnicode => Look::WordEndAscii,
            Look::WordStartHalfUnicode => Look::WordStartHalfAscii,
            Look::WordEndHalfUnicode => Look::WordEndHalfAscii,
            other => *other,
        }),
        HirKind::Repetition(repetition) => Hir::repetition(repetition.with(inner(&repetition.sub))),
        HirKind::Capture(group) if keep_groups && group.name.is_some() => {
            Hir::capture(hir::Capture { sub: Box::new(inner(&group.sub)), ..group.clone() })
        }
        HirKind::Capture(group) => inner(&group.sub),
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(inner).collect()),
        HirKind::Alternation(choices) => Hir::alternation(choices.iter().map(inner).collect()),
    }
}

/// Those of the characters that are printable ASCII, which is all that a URL holds.
fn printable(ranges: impl IntoIterator<Item = (char, char)>) -> Hir {
    let clipped = ranges.into_iter().map(|(start, end)| (start.max('!'), end.min('~')));
    let ranges = clipped
        .filter(|(start, end)| start <= end)
        .map(|(s, e)| ClassBytesRange::new(s as u8, e as u8));
    Hir::class(Class::Bytes(ClassBytes::new(ranges)))
}

/// `%XX`, in either case, for each byte of a range.
fn escapes(first: u8, last: u8) -> Hir {
    let digits = |values: std::ops::RangeInclusive<u8>| {
        let digits = values.filter_map(|value| char::from_digit(value.into(), 16));
        printable(
            digits
                .flat_map(|digit| [digit, digit.to_ascii_uppercase()])
                .map(|digit| (digit, digit)),
        )
    };
    let rows = (first >> 4..=last >> 4).map(|high| {
        let lows = first.max(high << 4) & 15..=last.min(high << 4 | 15) & 15;
        Hir::concat(vec![digits(high..=high), digits(lows)])
    });
    Hir::concat(vec![Hir::literal(*b"%"), Hir::alternation(rows.collect())])
}

/// Drops what cannot decide a search, such as a final `.*`, and would only multiply DFA states.
fn trim(hir: Hir) -> Hir {
    let mut parts = match hir.kind() {
        HirKind::Concat(parts) => parts.clone(),
        _ => vec![hir],
    };
    let anything = printable([('!', '~')]);
    for edge in [Look::End, Look::Start] {
        if let [.., before, last] = &parts[..]
            && *last.kind() == HirKind::Look(edge)
            && matches!(before.kind(), HirKind::Repetition(r) if r.max.is_none() && *r.sub == anything)
        {
            parts.pop();
        }
        while let Some(HirKind::Repetition(repetition)) = parts.last().map(Hir::kind).cloned() {
            parts.pop();
            if repetition.min > 0 {
                parts.push(Hir::repetition(Repetition { max: Some(repetition.min), ..repetition }));
                break;
            }
        }
        parts.reverse();
    }
    Hir::concat(parts)
}

fn find_groups(hir: &Hir, is_certain: bool, groups: &mut Vec<(String, bool)>) {
    let is_certain = match hir.kind() {
        HirKind::Capture(group) => {
            groups.extend(group.name.as_deref().map(|name| (name.into(), is_certain)));
            is_certain
        }
        HirKind::Alternation(_) | HirKind::Repetition(Repetition { min: 0, .. }) => false,
        _ => is_certain,
    };
    hir.kind().subs().iter().for_each(|sub| find_groups(sub, is_certain, groups));
}
