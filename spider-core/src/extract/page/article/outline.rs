//! A page as its lines of text and the elements that hold them, gathered in one walk.

use std::ops::Range;

use typed_spider_select::Match;
use typed_spider_select::walk::{Element, Event, TextNode};

use super::hints::{self, Hint};

/// An element that a reader sees.
pub(super) struct Part<'d> {
    pub element: Element<'d>,
    pub hint: Hint,
    /// The root is its own parent.
    pub parent: usize,
    /// One past its last descendant.
    pub end: usize,
}

/// The text between two line breaks.
#[derive(Default)]
pub(super) struct Line {
    /// The innermost part that holds all of it.
    pub part: usize,
    /// The innermost block that holds it.
    pub block: usize,
    pub texts: Range<usize>,
    /// In letters of English, or their like.
    pub length: f32,
    pub linked: f32,
    pub ending: Ending,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Ending {
    #[default]
    Open,
    Sentence,
    /// With an ellipsis, as a preview of another page is.
    Cut,
}

#[derive(Default)]
pub(super) struct Outline<'d> {
    /// In document order.
    pub parts: Vec<Part<'d>>,
    pub lines: Vec<Line>,
    /// The numbers of the text nodes that are not blank.
    pub texts: Vec<u32>,
    /// The numbers of the elements that were passed over.
    pub controls: Vec<u32>,
    /// The blocks that an attribute hides, unless they or those around them are named as boilerplate.
    pub hidden: Vec<Hidden<'d>>,
}

pub(super) struct Hidden<'d> {
    pub element: Element<'d>,
    pub is_in_article: bool,
}

#[derive(Clone, Copy, Default)]
struct Open {
    part: usize,
    block: usize,
    is_link: bool,
    is_code: bool,
    is_foreign: bool,
    is_article: bool,
}

impl<'d> Outline<'d> {
    pub fn of(root: &Match<'d>) -> Self {
        let mut outline = Self::default();
        let mut open: Vec<Open> = Vec::new();
        let mut is_in_line = false;
        // How many elements have been open all through the line.
        let mut shared = 0;
        let mut walk = root.walk();
        while let Some(event) = walk.next() {
            let outer = open.last().copied().unwrap_or_default();
            match event {
                Event::Open(element) => {
                    let name = element.name();
                    let is_code = outer.is_code || element.is_verbatim() || name == "code";
                    // A highlighter's classes, such as `comment`, say nothing of the page.
                    let hint = if outer.is_code {
                        Hint::None
                    } else {
                        hints::of(element, outline.name(outer.block))
                    };
                    if hint == Hint::Control {
                        outline.controls.push(element.index());
                        walk.skip_element();
                        continue;
                    }
                    let part = outline.parts.len();
                    is_in_line &= !is_block(element);
                    outline.parts.push(Part { element, hint, parent: outer.part, end: 0 });
                    open.push(Open {
                        part,
                        block: if is_block(element) { part } else { outer.block },
                        is_link: outer.is_link || name == "a" && element.attr("href").is_some(),
                        is_code,
                        is_foreign: outer.is_foreign || hint == Hint::Foreign,
                        is_article: outer.is_article || name == "article" || hint == Hint::Body,
                    });
                }
                Event::Close(element) => {
                    is_in_line &= !is_block(element);
                    open.pop();
                    shared = shared.min(open.len());
                    outline.parts[outer.part].end = outline.parts.len();
                }
                Event::Text(node) if !node.text.trim_start().is_empty() => {
                    if !std::mem::replace(&mut is_in_line, true) {
                        shared = open.len();
                        let texts = outline.texts.len()..outline.texts.len();
                        outline.lines.push(Line { texts, block: outer.block, ..Line::default() });
                    }
                    outline.add(node, open[shared - 1].part, outer.is_link);
                }
                Event::Unseen(element) if element.is_block() || element.name() == "body" => {
                    let is_plain = !outer.is_foreign && hints::of(element, "") <= Hint::Body;
                    let hidden = Hidden { element, is_in_article: outer.is_article };
                    outline.hidden.extend(is_plain.then_some(hidden));
                }
                Event::Text(_) | Event::Omitted(_) | Event::Unseen(_) => {}
            }
        }
        outline
    }

    fn add(&mut self, node: TextNode, part: usize, is_link: bool) {
        let Some(line) = self.lines.last_mut() else { return };
        let length = length_of(node.text);
        self.texts.push(node.index);
        line.part = part;
        line.texts.end += 1;
        line.length += length;
        line.linked += if is_link { length } else { 0.0 };
        let closers = |c: char| c.is_whitespace() || "\"'”’»«)]」』）".contains(c);
        let text = node.text.trim_end_matches(closers);
        if text.ends_with("...") || text.ends_with('…') {
            line.ending = Ending::Cut;
        } else if text.ends_with(['.', '!', '?', ':', '。', '！', '？', '：', '।', '۔', '؟'])
        {
            line.ending = Ending::Sentence;
        } else if !text.is_empty() {
            line.ending = Ending::Open;
        }
    }

    pub fn name(&self, part: usize) -> &'d str {
        self.parts.get(part).map_or("", |part| part.element.name())
    }

    pub fn children(&self, part: usize) -> impl Iterator<Item = usize> {
        let next = |&child: &usize| self.parts.get(child).map(|child| child.end);
        std::iter::successors(Some(part + 1), next)
            .take_while(move |&child| child < self.parts[part].end)
    }

    /// The part, and each that holds it.
    pub fn ancestry(&self, part: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(part), |&part| (part > 0).then(|| self.parts[part].parent))
    }

    /// For each part, the sum over its lines. A part that `is_apart` adds nothing to its parent's.
    pub fn totals(
        &self,
        value: &dyn Fn(&Line) -> f32,
        is_apart: &dyn Fn(usize) -> bool,
    ) -> Vec<f32> {
        let mut totals = vec![0.0; self.parts.len()];
        for line in &self.lines {
            totals[line.part] += value(line);
        }
        for part in (1..totals.len()).rev().filter(|&part| !is_apart(part)) {
            totals[self.parts[part].parent] += totals[part];
        }
        totals
    }
}

impl Line {
    pub fn is_link(&self) -> bool {
        self.linked > self.length * 0.8
    }

    /// How much it says for an article: its own words, beyond those of a mere label.
    pub fn prose(&self) -> f32 {
        const LABEL: f32 = 15.0;
        let weight = match self.ending {
            _ if self.linked > self.length * 0.6 => 0.0,
            Ending::Sentence => 1.0,
            Ending::Open => 0.6,
            Ending::Cut => 0.2,
        };
        (self.length - self.linked - LABEL).max(0.0) * weight
    }
}

/// A cell counts, since old pages have their menu in one and their article in the next.
fn is_block(element: Element) -> bool {
    element.is_block() || matches!(element.name(), "td" | "th")
}

/// A character of Chinese, Japanese or Korean says about as much as three letters.
fn length_of(text: &str) -> f32 {
    let weight = |byte: &u8| match byte {
        ..=b' ' | 0x80..0xc0 => 0,
        0xe3..0xee => 3,
        _ => 1,
    };
    text.as_bytes().iter().map(weight).sum::<u32>() as f32
}
