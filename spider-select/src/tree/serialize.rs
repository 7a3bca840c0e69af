//! Writes a subtree back as markup.

use super::{Dialect, Kind, Node, NodeId, Omitted, Tree};
use crate::html::elements::{is_void, raw_text_kind};
use crate::html::scanner::RawText;

impl Tree {
    /// The node with its tags and all that it holds. For an attribute, its value as markup.
    pub fn outer_markup(&self, id: NodeId, omitted: &Omitted) -> String {
        let mut out = String::new();
        if id.is_owned() {
            self.escape(&self.string_value(id), true, &mut out);
            return out;
        }
        let mut open: Vec<&Node> = Vec::new();
        let nodes = id.index()..self.node(id.index()).end;
        for index in nodes.filter(|&node| !omitted.contains(node)) {
            while let Some(element) = open.pop_if(|element| element.end <= index) {
                out.extend(["</", self.names.get(element.name), ">"]);
            }
            let node = self.node(index);
            let text = || self.strings.get(node.data);
            match node.kind {
                Kind::Element => open.extend(self.start_tag(index, &mut out).then_some(node)),
                Kind::Text if open.last().is_some_and(|parent| self.holds_raw_text(parent)) => {
                    out.push_str(text());
                }
                Kind::Text => self.escape(text(), false, &mut out),
                Kind::Comment => out.extend(["<!--", text(), "-->"]),
                Kind::Instruction => {
                    out.extend(["<?", self.names.get(node.name), " ", text(), "?>"])
                }
                Kind::Document | Kind::Attribute | Kind::Namespace => {}
            }
        }
        for element in open.iter().rev() {
            out.extend(["</", self.names.get(element.name), ">"]);
        }
        out
    }

    /// Writes the tag, and says whether an end tag must follow.
    fn start_tag(&self, index: u32, out: &mut String) -> bool {
        let node = self.node(index);
        let name = self.names.get(node.name);
        out.extend(["<", name]);
        for attribute in &self.attributes[node.data.range()] {
            out.extend([" ", self.names.get(attribute.name), "=\""]);
            self.escape(self.strings.get(attribute.value), true, out);
            out.push('"');
        }
        let closes_itself = self.is_xml && self.descendants(index).is_empty();
        out.push_str(if closes_itself { "/>" } else { ">" });
        let is_html = matches!(node.dialect, Dialect::Html | Dialect::ImpliedHtml);
        !(closes_itself || is_html && is_void(name))
    }

    fn holds_raw_text(&self, element: &Node) -> bool {
        let kind = raw_text_kind(self.names.get(element.name).as_bytes());
        element.dialect == Dialect::Html && kind.is_some_and(|kind| kind != RawText::Escapable)
    }

    fn escape(&self, text: &str, in_attribute: bool, out: &mut String) {
        for character in text.chars() {
            match character {
                '&' => out.push_str("&amp;"),
                '<' => out.push_str("&lt;"),
                '>' => out.push_str("&gt;"),
                '"' if in_attribute => out.push_str("&quot;"),
                '\u{a0}' if !self.is_xml => out.push_str("&nbsp;"),
                _ => out.push(character),
            }
        }
    }
}
