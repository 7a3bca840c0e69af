//! The one element that holds the article, and as little else as can be.

use super::hints::Hint;
use super::outline::{Line, Outline};
use super::scores::Scores;

pub(super) fn find(outline: &Outline, scores: &Scores) -> Option<usize> {
    let widest = with_most_prose(outline, scores)?;
    let mut bodies = vec![0.0_f32; outline.parts.len()];
    for (index, part) in outline.parts.iter().enumerate().rev() {
        if part.hint == Hint::Body || part.element.name() == "article" {
            bodies[index] = scores.prose[index];
        }
        if !scores.is_apart(index) {
            bodies[part.parent] = bodies[part.parent].max(bodies[index]);
        }
    }
    let narrower = |&part: &usize| {
        let child = only_holder(outline, scores, part)?;
        let is_enough = if outline.parts[part].hint == Hint::Body {
            scores.prose[child] > scores.prose[part] * 0.95
                || bodies[child] > scores.prose[part] * 0.8
        } else {
            scores.prose[child] > scores.prose[part] * 0.8
                || bodies[child] > scores.prose[widest] * 0.5
        };
        is_enough.then_some(child)
    };
    std::iter::successors(Some(widest), narrower).last()
}

/// Links outside paragraphs count against a part, and so does being inside boilerplate.
fn with_most_prose(outline: &Outline, scores: &Scores) -> Option<usize> {
    let is_menu = |line: &Line| line.is_link() && outline.name(line.block) != "p";
    let links = |line: &Line| if is_menu(line) { line.linked } else { 0.0 };
    let links = outline.totals(&links, &|part| scores.is_apart(part));
    let mut trust = vec![1.0_f32; outline.parts.len()];
    for (index, part) in outline.parts.iter().enumerate() {
        let own = match part.hint {
            _ if !scores.is_apart(index) => 1.0,
            Hint::Boilerplate if !scores.is_teaser[index] => 0.3,
            _ => 0.0,
        };
        trust[index] = trust[part.parent].min(own);
    }
    let score = |part: usize| {
        let prose = scores.prose[part];
        trust[part] * prose * prose / (1.0 + prose + links[part] * 0.3)
    };
    let candidates = (0..trust.len()).filter(|&part| score(part) > 0.0);
    let best = candidates.max_by(|&a, &b| score(a).total_cmp(&score(b)))?;
    outline.ancestry(best).find(|&part| is_container(outline, part))
}

/// The child with the most prose, unless the text plainly goes on beside it.
fn only_holder(outline: &Outline, scores: &Scores, part: usize) -> Option<usize> {
    let prose = |part: usize| scores.prose[part];
    let children = || outline.children(part).filter(|&child| !scores.is_apart(child));
    let best = children().max_by(|&a, &b| prose(a).total_cmp(&prose(b)))?;
    let kind = |part: usize| {
        let part = &outline.parts[part];
        (
            part.element.name(),
            if part.hint == Hint::Body { None } else { part.element.attr("class") },
            part.hint,
        )
    };
    let best_kind = kind(best);
    let goes_on = |child: usize| {
        outline.name(child) == "p" || best_kind.0 != "article" && kind(child) == best_kind
    };
    let unrelated: f32 = children().filter(|&c| c == best || !goes_on(c)).map(prose).sum();
    (is_container(outline, best) && unrelated > prose(part) * 0.93).then_some(best)
}

/// Whether it may hold a whole text, rather than one piece of it.
fn is_container(outline: &Outline, part: usize) -> bool {
    !matches!(outline.name(part), "p" | "ul" | "ol" | "dl" | "li" | "blockquote" | "pre")
}
