//! How much prose each part of a page has, once its boilerplate is set aside.

use super::hints::Hint;
use super::outline::{Line, Outline};

/// One value for each of an outline's parts.
pub(super) struct Scores {
    pub length: Vec<f32>,
    pub linked: Vec<f32>,
    /// The number of `h1` lines.
    pub titles: Vec<f32>,
    pub is_boilerplate: Vec<bool>,
    /// Whether it is one of several previews of other pages.
    pub is_teaser: Vec<bool>,
    /// Outside the boilerplate and the teasers that it holds.
    pub prose: Vec<f32>,
}

impl Scores {
    pub fn of(outline: &Outline) -> Self {
        let parts = &outline.parts;
        let total = |value: &dyn Fn(&Line) -> f32| outline.totals(value, &|_| false);
        let length = total(&|line| line.length);
        let titles = total(&|line| f32::from(outline.name(line.block) == "h1"));
        let native = outline.totals(&Line::prose, &|part| parts[part].hint == Hint::Foreign);
        // A name such as `sidebar-layout` may be on the wrapper of the whole page.
        let is_boilerplate = (0..parts.len()).map(|part| match parts[part].hint {
            Hint::Foreign => titles[part] == 0.0 || native[part] < native[0],
            Hint::Boilerplate if titles[part] > 0.0 => native[part] <= native[0] * 0.3,
            Hint::Boilerplate | Hint::Caption => native[part] <= native[0] * 0.6,
            _ => false,
        });
        let is_boilerplate: Vec<_> = is_boilerplate.collect();
        let is_teaser = teasers(outline, &length);
        let prose = outline.totals(&Line::prose, &|part| is_boilerplate[part] || is_teaser[part]);
        let linked = total(&|line| line.linked);
        Self { length, linked, titles, is_boilerplate, is_teaser, prose }
    }

    pub fn is_apart(&self, part: usize) -> bool {
        self.is_boilerplate[part] || self.is_teaser[part]
    }
}

/// A teaser is a short block that starts with a linked headline, among siblings of the same kind.
/// Inside an article's named body, or amid its paragraphs, such blocks are the entries of a list.
fn teasers(outline: &Outline, length: &[f32]) -> Vec<bool> {
    const HEADLINE: f32 = 12.0;
    const LONGEST: f32 = 600.0;
    const FEWEST: usize = 3;
    let parts = &outline.parts;
    // For each part: whether the first of its lines that is a headline or prose is a headline.
    let mut leads = vec![None; parts.len()];
    for line in &outline.lines {
        let is_headline = line.is_link() && line.length > HEADLINE;
        if is_headline || line.prose() > HEADLINE {
            for part in outline.ancestry(line.part) {
                if leads[part].is_some() {
                    break;
                }
                leads[part] = Some(is_headline);
            }
        }
    }
    let is_amid_paragraphs = lists_amid_paragraphs(outline);
    let mut is_teaser = vec![false; parts.len()];
    let mut parent = 0;
    while parent < parts.len() {
        if parts[parent].hint == Hint::Body {
            parent = parts[parent].end;
            continue;
        }
        let is_card = |&part: &usize| {
            leads[part] == Some(true)
                && length[part] < LONGEST
                && matches!(outline.name(part), "li" | "div" | "article" | "section" | "a")
        };
        let cards = outline.children(parent).filter(is_card).count();
        let with_text = outline.children(parent).filter(|&part| length[part] > 0.0).count();
        if cards >= FEWEST && cards * 3 > with_text * 2 && !is_amid_paragraphs[parent] {
            outline.children(parent).filter(is_card).for_each(|part| is_teaser[part] = true);
        }
        parent += 1;
    }
    is_teaser
}

/// For each part, whether it is a list with a paragraph beside it on either hand.
fn lists_amid_paragraphs(outline: &Outline) -> Vec<bool> {
    let mut is_amid = vec![false; outline.parts.len()];
    for parent in 0..is_amid.len() {
        let paragraphs = || outline.children(parent).filter(|&part| outline.name(part) == "p");
        let Some((first, last)) = paragraphs().next().zip(paragraphs().last()) else { continue };
        for part in outline.children(parent).filter(|part| (first..last).contains(part)) {
            is_amid[part] = matches!(outline.name(part), "ul" | "ol");
        }
    }
    is_amid
}
