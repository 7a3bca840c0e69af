//! Which emphasis can be written. CommonMark pairs delimiters only in some surroundings.

use super::piece::{Mark, Piece};

/// What is beside a delimiter, which decides whether CommonMark lets it open or close.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Space,
    Punctuation,
    Letter,
    /// Parsers differ on whether it is punctuation.
    Unsure,
}

impl Side {
    fn of(character: Option<char>) -> Self {
        match character.unwrap_or(' ') {
            ' ' => Self::Space,
            '!'..='/' | ':'..='@' | '['..='`' | '{'..='~' => Self::Punctuation,
            '«' | '»' | '‐'..='‧' | '、' | '。' | '「'..='】' | '（' | '）' | '，' | '：' => {
                Self::Punctuation
            }
            // These circled and squared letters are symbols.
            'Ⓐ'..='ⓩ' | '🄰'..='🆉' => Self::Unsure,
            character if character.is_alphanumeric() => Self::Letter,
            _ => Self::Unsure,
        }
    }

    /// The nearest side of the first of `pieces` that is no style, and whether a style with
    /// another character than `delimiter` comes before it.
    fn nearest<'p>(
        pieces: impl Iterator<Item = &'p Piece>,
        delimiter: &str,
        is_ahead: bool,
    ) -> (Self, bool) {
        let mut has_other = false;
        for piece in pieces {
            let side = match piece {
                Piece::Open(Mark::Style(other)) | Piece::Close(Mark::Style(other)) => {
                    has_other |= other[..1] != delimiter[..1];
                    continue;
                }
                Piece::Text(text) if is_ahead => Self::of(text.chars().next()),
                Piece::Text(text) => Self::of(text.chars().next_back()),
                Piece::Code(code) if code.contains("]:") || code.contains("\\|") => Self::Unsure,
                Piece::Break if !is_ahead => Self::Space,
                _ => Self::Punctuation,
            };
            return (side, has_other);
        }
        (Self::Space, has_other)
    }
}

/// Drops each style whose delimiters a parser might not pair, and so would show as text.
pub(super) fn with_sound_styles(pieces: Vec<Piece>) -> Vec<Piece> {
    let mut is_kept = vec![true; pieces.len()];
    let mut closers = vec![0; pieces.len()];
    let mut open = Vec::new();
    for (at, piece) in pieces.iter().enumerate() {
        match piece {
            Piece::Open(_) => open.push(at),
            Piece::Close(_) => closers[open.pop().unwrap_or(0)] = at,
            _ => {}
        }
    }
    // Where the outermost style of asterisks so far opens and closes.
    let mut outer = 0..0;
    let mut follows_closer = false;
    for (at, piece) in pieces.iter().enumerate() {
        let delimiter = match piece {
            Piece::Open(Mark::Style(delimiter)) => *delimiter,
            Piece::Close(Mark::Style(_)) => {
                follows_closer |= is_kept[at];
                continue;
            }
            _ => {
                follows_closer = false;
                continue;
            }
        };
        let closer = closers[at];
        let behind = |at: usize| Side::nearest(pieces[..at].iter().rev(), delimiter, false);
        let ahead = |at: usize| Side::nearest(pieces[at + 1..].iter(), delimiter, true);
        let is_edge = |(side, _): (Side, bool)| matches!(side, Side::Space | Side::Punctuation);
        let is_letter = |side| side == (Side::Letter, false);
        let flanks = |inside, outside| is_letter(inside) || is_edge(outside);
        let is_starred = delimiter != "~~";
        // Within other asterisks, a run that could also close would close those.
        let may_close_outer = is_starred
            && outer.contains(&at)
            && outer.start + 1 != at
            && !(behind(at) == (Side::Space, false) || is_edge(behind(at)) && is_letter(ahead(at)));
        let is_sound = flanks(ahead(at), behind(at))
            && flanks(behind(closer), ahead(closer))
            && !follows_closer
            && !may_close_outer;
        is_kept[at] = is_sound;
        is_kept[closer] = is_sound;
        if is_sound && is_starred && !outer.contains(&at) {
            outer = at..closer;
        }
    }
    pieces
        .into_iter()
        .zip(is_kept)
        .filter_map(|(piece, is_kept)| is_kept.then_some(piece))
        .collect()
}
