//! An element's text as a reader sees it, going by the tags alone.

use super::{Kind, Tree};

/// What stands between two words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    None,
    Space,
    Line,
}

impl Tree {
    pub fn readable_text(&self, element: u32) -> String {
        let (mut out, mut gap) = (String::new(), Gap::None);
        // The end of each open element, and the gap that follows it.
        let mut open: Vec<(u32, Gap)> = Vec::new();
        let (mut index, mut verbatim_end) = (element, 0);
        while index < self.node(element).end {
            while let Some((_, after)) = open.pop_if(|(end, _)| *end <= index) {
                gap = gap.max(after);
            }
            let node = self.node(index);
            match (node.kind, self.names.get(node.name)) {
                (Kind::Element, "script" | "style" | "template") if index != element => {
                    index = node.end - 1
                }
                (Kind::Element, name) => {
                    gap = gap.max(gap_around(name));
                    open.push((node.end, gap_around(name)));
                    if name == "pre" {
                        verbatim_end = verbatim_end.max(node.end);
                    }
                }
                (Kind::Text, _) => {
                    let breaks = |c: char| index >= verbatim_end && c.is_ascii_whitespace();
                    for (place, word) in self.strings.get(node.data).split(breaks).enumerate() {
                        gap = gap.max(if place > 0 { Gap::Space } else { Gap::None });
                        if !word.is_empty() {
                            let before =
                                ["", " ", "\n"][std::mem::replace(&mut gap, Gap::None) as usize];
                            out.extend([if out.is_empty() { "" } else { before }, word]);
                        }
                    }
                }
                _ => {}
            }
            index += 1;
        }
        out
    }
}

#[rustfmt::skip]
fn gap_around(name: &str) -> Gap {
    match name {
        "td" | "th" => Gap::Space,
        "address" | "article" | "aside" | "blockquote" | "br" | "caption" | "center" | "dd"
        | "details" | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "footer" | "form"
        | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "header" | "hr" | "legend" | "li" | "main" | "nav"
        | "ol" | "option" | "p" | "pre" | "section" | "summary" | "table" | "title" | "tr" | "ul" => Gap::Line,
        _ => Gap::None,
    }
}
