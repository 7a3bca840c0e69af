//! What to leave out of the article's element, and whether what is left is an article.

use super::hints::{Hint, is_heading};
use super::outline::{Ending, Line, Outline};
use super::scores::Scores;

/// Less prose than this says nothing for a block that looks like boilerplate.
const LITTLE_PROSE: f32 = 100.0;

/// The least that a paragraph says beside its link, if it is more than a label such as "Read more".
const REMARK: f32 = 24.0;

/// The numbers of the nodes to leave out of `root`, if it has an article.
pub(super) fn omissions(outline: &Outline, scores: &Scores, root: usize) -> Option<Vec<u32>> {
    let parts = &outline.parts;
    let mut omitted = outline.controls.clone();
    let mut is_kept = vec![false; parts.len()];
    let mut is_caption = vec![false; parts.len()];
    is_kept[root] = true;
    for index in root + 1..parts[root].end {
        let part = &parts[index];
        if !is_kept[part.parent] {
            continue;
        }
        let is_clutter = is_clutter(outline, scores, index, root);
        is_caption[index] = is_caption[part.parent] || is_clutter && part.hint == Hint::Caption;
        is_kept[index] = !is_clutter || is_caption[index];
        omitted.extend((!is_kept[index]).then(|| part.element.index()));
    }

    let inside = outline.lines.iter().filter(|line| is_kept[line.part]);
    let (captions, lines): (Vec<_>, Vec<_>) = inside.partition(|line| is_caption[line.part]);
    let block = |line: &Line| outline.name(line.block);
    let is_entry = |line: &Line| matches!(block(line), "li" | "td" | "th" | "pre" | "dt" | "dd");
    let is_prose =
        |line: &&Line| line.prose() > if line.ending == Ending::Sentence { 0.0 } else { 15.0 };
    let is_last = |line: &&Line| {
        !is_heading(block(line)) && is_prose(line)
            || (is_entry(line) || block(line) == "p") && line.linked < line.length * 0.5
            // An entry of a round-up is a link with a remark, or one that is longer than a headline.
            || block(line) == "p" && (line.length - line.linked > REMARK || line.length > LITTLE_PROSE)
    };
    let first = lines.iter().position(is_prose)?;
    // A text may open with a few short sentences.
    let is_opening = |line: &&&Line| {
        matches!(block(line), "p" | "blockquote")
            && line.ending == Ending::Sentence
            && !line.is_link()
    };
    let first = first - lines[..first].iter().rev().take_while(is_opening).count();
    let last = lines.iter().rposition(is_last)?;
    let mut omit = |line: &Line| omitted.extend(&outline.texts[line.texts.clone()]);
    captions.into_iter().for_each(&mut omit);
    // One link amid prose leads elsewhere, but a run of them is a list.
    let is_link = |at: usize| lines.get(at).is_some_and(|line| line.is_link());
    let mut kept = Vec::new();
    for (at, &line) in lines.iter().enumerate() {
        let is_structure = is_entry(line) || is_heading(block(line));
        let is_listed = block(line) == "p"
            && (line.ending == Ending::Sentence || is_link(at + 1) || is_link(at.wrapping_sub(1)));
        if at > last || !is_structure && (at < first || line.is_link() && !is_listed) {
            // A link that starts an entry of a list is the name of that entry.
            let is_name = (first..last).contains(&at)
                && block(line) == "p"
                && outline.name(parts[line.block].parent) == "li";
            if !is_name {
                omit(line);
            }
        } else {
            kept.push(line);
        }
    }
    is_article(outline, scores, root, &kept).then_some(omitted)
}

fn is_clutter(outline: &Outline, scores: &Scores, part: usize, root: usize) -> bool {
    let element = outline.parts[part].element;
    let length = scores.length[part];
    // A name on a few words of a sentence, such as `author`, describes those words.
    if length == 0.0 && !element.is_block() {
        return false;
    }
    let has_little_prose = scores.prose[part] < LITTLE_PROSE;
    let is_links = matches!(element.name(), "ul" | "ol" | "div" | "section" | "table")
        && scores.linked[part] > length * 0.7;
    let is_doubtful = outline.parts[part].hint == Hint::Doubtful && length > 0.0;
    let is_title = element.name() == "h1" && scores.titles[root] < 2.0;
    let is_suspect = is_title || has_little_prose && (is_links || is_doubtful);
    outline.parts[part].hint == Hint::Foreign
        || scores.is_teaser[part]
        || (scores.is_boilerplate[part] || is_suspect) && length < scores.length[root] * 0.6
}

/// A notice, a form or an index has some prose too, but not much of it in one stretch.
fn is_article(outline: &Outline, scores: &Scores, root: usize, lines: &[&Line]) -> bool {
    let is_named = |part: usize| {
        outline.parts[part].hint == Hint::Body
            || outline.name(part) == "article" && scores.titles[part] == 1.0
    };
    if outline.ancestry(root).any(is_named) {
        return lines.iter().map(|line| line.prose()).sum::<f32>() >= LITTLE_PROSE;
    }
    let mut posts = 0;
    let mut in_posts = 0.0;
    let mut in_teasers = 0.0;
    for part in root + 1..outline.parts[root].end {
        if scores.is_teaser[part] {
            in_teasers += scores.length[part];
        } else if outline.name(part) == "article" && scores.prose[part] > 0.0 {
            posts += 1;
            in_posts += scores.prose[part];
        }
    }
    let prose = scores.prose[root];
    let is_in_article = outline.ancestry(root).any(|part| outline.name(part) == "article");
    let is_of_posts = posts >= 3 && in_posts > prose * 0.7 && !is_in_article;
    let needed = if in_teasers > prose * 2.0 { 6.0 } else { 2.0 } * LITTLE_PROSE;
    !is_of_posts && longest_stretch(lines) >= needed
}

/// The most prose that has no link, and no two lines without prose, in its midst.
fn longest_stretch(lines: &[&Line]) -> f32 {
    let stretches = lines.chunk_by(|a, b| !b.is_link() && a.prose() + b.prose() > 0.0);
    stretches.map(|lines| lines.iter().map(|line| line.prose()).sum()).fold(0.0, f32::max)
}
