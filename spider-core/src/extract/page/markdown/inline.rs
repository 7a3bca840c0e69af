//! The content of one paragraph, heading or cell.

use super::escape;
use super::piece::{Mark, Piece};
use super::styles::with_sound_styles;

/// A link around several blocks is written again in each, up to this many.
const MOST_BLOCKS_OF_A_LINK: usize = 4;

/// What parts the next content from the last.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    #[default]
    None,
    /// The edge of a superscript, which parts digits but not letters.
    Baseline,
    /// White space inside code, which stays a part of it.
    CodeSpace,
    Space,
    Break,
}

/// Marks are opened only when content comes, so none is empty or has white space at an edge.
#[derive(Default)]
pub(super) struct Inline {
    pieces: Vec<Piece>,
    wanted: Vec<Mark>,
    opened: Vec<Mark>,
    blocks_of_link: usize,
    gap: Gap,
    ends_in_digit: bool,
}

impl Inline {
    /// Starts a mark and says so, unless one of its kind is in force.
    pub fn start(&mut self, mark: Mark) -> bool {
        let is_link = |mark: &Mark| matches!(mark, Mark::Link(_));
        if self.wanted.iter().any(|outer| is_link(outer) && is_link(&mark) || *outer == mark) {
            return false;
        }
        if is_link(&mark) {
            self.blocks_of_link = 0;
        }
        self.wanted.push(mark);
        true
    }

    /// Ends the latest mark that [`start`](Self::start) took.
    pub fn end(&mut self) {
        self.wanted.pop();
    }

    pub fn gap(&self) -> Gap {
        self.gap
    }

    pub fn part(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    pub fn text(&mut self, text: &str, is_code: bool) {
        for (place, word) in text.split(char::is_whitespace).enumerate() {
            if place > 0 {
                self.part(if is_code { Gap::CodeSpace } else { Gap::Space });
            }
            if word.is_empty() {
                continue;
            }
            if self.gap == Gap::Baseline && self.ends_in_digit && word.starts_with(char::is_numeric)
            {
                self.gap = Gap::Space;
            }
            self.prepare(is_code);
            self.append(word, is_code);
            self.ends_in_digit = word.ends_with(char::is_numeric);
        }
    }

    pub fn image(&mut self, alt: &str, url: String) {
        self.prepare(false);
        let alt = alt.split_whitespace().collect::<Vec<_>>().join(" ");
        self.pieces.push(Piece::Image { alt, url });
    }

    /// Writes the gap, and the changes of marks, that come before the next content.
    fn prepare(&mut self, is_code: bool) {
        let is_spent = self.blocks_of_link >= MOST_BLOCKS_OF_A_LINK;
        let wanted = self.wanted.iter().filter(|mark| !is_spent || matches!(mark, Mark::Style(_)));
        let shared = wanted.clone().zip(&self.opened).take_while(|(a, b)| a.is(b)).count();
        let new: Vec<_> = wanted.skip(shared).cloned().collect();
        self.pieces.extend(self.opened.drain(shared..).rev().map(Piece::Close));
        let is_in_code =
            is_code && new.is_empty() && matches!(self.pieces.last(), Some(Piece::Code(_)));
        match std::mem::take(&mut self.gap) {
            _ if self.pieces.is_empty() => {}
            Gap::CodeSpace => self.append(" ", is_in_code),
            Gap::Space => self.append(" ", false),
            Gap::Break => self.pieces.push(Piece::Break),
            Gap::None | Gap::Baseline => {}
        }
        self.pieces.extend(new.iter().cloned().map(Piece::Open));
        self.opened.extend(new);
    }

    fn append(&mut self, text: &str, is_code: bool) {
        match (self.pieces.last_mut(), is_code) {
            (Some(Piece::Text(last)), false) | (Some(Piece::Code(last)), true) => {
                last.push_str(text)
            }
            (_, false) => self.pieces.push(Piece::Text(text.into())),
            (_, true) => self.pieces.push(Piece::Code(text.into())),
        }
    }

    /// The Markdown of the content so far. Marks that are in force stay so for the next block.
    pub fn take(&mut self, is_in_cell: bool) -> String {
        self.gap = Gap::None;
        self.blocks_of_link +=
            usize::from(self.opened.iter().any(|mark| matches!(mark, Mark::Link(_))));
        self.pieces.extend(self.opened.drain(..).rev().map(Piece::Close));
        let mut pieces = with_sound_styles(std::mem::take(&mut self.pieces)).into_iter().peekable();
        let mut out = String::new();
        let mut is_in_link = false;
        while let Some(piece) = pieces.next() {
            match piece {
                Piece::Text(text) => escape::text(&text, &mut out),
                Piece::Code(mut code) => {
                    while let Some(Piece::Code(more)) =
                        pieces.next_if(|next| matches!(next, Piece::Code(_)))
                    {
                        code.push_str(&more);
                    }
                    // Parsers find link definitions and cells before they find code spans.
                    if is_in_link && code.contains("]:") || is_in_cell && code.contains("\\|") {
                        escape::text(&code, &mut out);
                    } else if is_in_cell {
                        escape::code(&code.replace('|', "\\|"), &mut out);
                    } else {
                        escape::code(&code, &mut out);
                    }
                }
                Piece::Image { alt, url } => {
                    out.push_str("![");
                    escape::text(&alt, &mut out);
                    out.push(']');
                    escape::destination(&url, &mut out);
                }
                Piece::Break => out.push_str("\\\n"),
                Piece::Open(Mark::Style(delimiter)) | Piece::Close(Mark::Style(delimiter)) => {
                    out.push_str(delimiter);
                }
                Piece::Open(Mark::Link(_)) => {
                    is_in_link = true;
                    if out.ends_with('!') {
                        out.insert(out.len() - 1, '\\');
                    }
                    out.push('[');
                }
                Piece::Close(Mark::Link(url)) => {
                    is_in_link = false;
                    out.push(']');
                    escape::destination(&url, &mut out);
                }
            }
        }
        out
    }
}
