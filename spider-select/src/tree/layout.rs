//! How a browser lays out an element's text, going by the markup alone.

use std::sync::LazyLock;

use super::{KNOWN_NAMES, Kind, NameId, NodeId, Omitted, Tree};

const XHTML: &str = "http://www.w3.org/1999/xhtml";

/// What stands between two runs of text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    None,
    /// The edge of a superscript or a subscript, which parts digits but not letters.
    Baseline,
    Space,
    Line,
}

/// Which text is left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Omit {
    /// Scripts, styles and other content that is not text.
    Code,
    /// Also what a reader does not see, or sees beside the text.
    Unseen,
}

/// What an element's name says of its text.
#[derive(Clone, Copy)]
struct Layout {
    gap: Gap,
    omit: Option<Omit>,
    is_verbatim: bool,
}

/// One text node.
pub(super) struct Run<'a> {
    pub text: &'a str,
    pub parent: u32,
    pub is_verbatim: bool,
    index: u32,
    /// The widest gap of an element that has started since the run before.
    opened: Gap,
    /// The parent of the run before.
    earlier_parent: u32,
}

impl Layout {
    /// Looks layouts up by number, so that a walk compares no strings. Only known names have one.
    #[inline]
    fn by_name() -> impl Fn(NameId) -> Self {
        static LAYOUTS: LazyLock<Vec<Layout>> =
            LazyLock::new(|| KNOWN_NAMES.iter().map(|name| Layout::of(name)).collect());
        let layouts = &LAYOUTS[..];
        let inline = Self { gap: Gap::None, omit: None, is_verbatim: false };
        move |name| layouts.get(name.index()).copied().unwrap_or(inline)
    }

    #[rustfmt::skip]
    fn of(name: &str) -> Self {
        let gap = match name {
            "sub" | "sup" => Gap::Baseline,
            "button" | "desc" | "img" | "input" | "select" | "svg" | "td" | "text" | "textarea"
            | "th" => Gap::Space,
            "address" | "article" | "aside" | "blockquote" | "br" | "caption" | "center" | "dd"
            | "details" | "dialog" | "dir" | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure"
            | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "header" | "hgroup" | "hr"
            | "legend" | "li" | "listing" | "main" | "menu" | "nav" | "ol" | "optgroup" | "option" | "p"
            | "plaintext" | "pre" | "search" | "section" | "summary" | "table" | "title" | "tr" | "ul"
            | "xmp" => Gap::Line,
            _ => Gap::None,
        };
        let omit = match name {
            "iframe" | "noembed" | "noframes" | "script" | "style" | "template" => Some(Omit::Code),
            "audio" | "canvas" | "datalist" | "desc" | "noscript" | "rp" | "rt" | "rtc" | "title"
            | "video" => Some(Omit::Unseen),
            _ => None,
        };
        let is_verbatim = matches!(name, "listing" | "plaintext" | "pre" | "textarea" | "xmp");
        Self { gap, omit, is_verbatim }
    }
}

impl Tree {
    /// Visits the text inside `element`. The element itself is never left out, since it was asked for.
    #[inline]
    pub(super) fn each_run<'a>(
        &'a self,
        element: u32,
        omit: Omit,
        omitted: &Omitted,
        mut visit: impl FnMut(Run<'a>),
    ) {
        let layout_of = Layout::by_name();
        let own = self.node(element);
        let is_verbatim = layout_of(own.name).is_verbatim;
        let mut verbatim_end = if is_verbatim { own.end } else { 0 };
        let mut is_html = (!self.is_xml).then_some(true);
        let mut gap = Gap::None;
        let mut earlier_parent = element;
        let mut skips = omitted.after(element);
        let mut index = element + 1;
        while index < own.end {
            let node = self.node(index);
            if skips.has(index) {
                // What stood apart stays apart, and digits never close up into another number.
                gap = gap.max(layout_of(node.name).gap).max(Gap::Baseline);
                index = node.end;
                continue;
            }
            if node.kind == Kind::Text {
                visit(Run {
                    text: self.strings.get(node.data),
                    parent: node.parent,
                    index,
                    opened: std::mem::replace(&mut gap, Gap::None),
                    earlier_parent: std::mem::replace(&mut earlier_parent, node.parent),
                    is_verbatim: index < verbatim_end,
                });
            } else if node.kind == Kind::Element {
                let layout = layout_of(node.name);
                let is_omitted = match omit {
                    Omit::Code => layout.omit == Some(Omit::Code),
                    Omit::Unseen => layout.omit.is_some() || self.is_hidden(index),
                };
                // In other XML than XHTML, an element named `style` or `title` holds data.
                let is_xhtml = || self.namespace_uri(NodeId::new(index)) == XHTML;
                if is_omitted && *is_html.get_or_insert_with(is_xhtml) {
                    index = node.end;
                    continue;
                }
                gap = gap.max(layout.gap);
                if layout.is_verbatim {
                    verbatim_end = verbatim_end.max(node.end);
                }
            }
            index += 1;
        }
    }

    /// The widest gap since the run before. It is found on demand, since most runs have white space
    /// between them anyway.
    #[inline]
    pub(super) fn gap_before(&self, run: &Run) -> Gap {
        let layout_of = Layout::by_name();
        let mut gap = run.opened;
        let mut closed = self.node(run.earlier_parent);
        while gap != Gap::Line && closed.end <= run.index {
            gap = gap.max(layout_of(closed.name).gap);
            closed = self.node(closed.parent);
        }
        gap
    }

    #[inline]
    pub fn gap_of(&self, element: u32) -> Gap {
        Layout::by_name()(self.node(element).name).gap
    }

    pub fn is_verbatim(&self, element: u32) -> bool {
        Layout::by_name()(self.node(element).name).is_verbatim
    }

    /// Whether [`Omit::Unseen`] leaves the element out.
    pub fn is_unseen(&self, element: u32) -> bool {
        let is_html = || !self.is_xml || self.namespace_uri(NodeId::new(element)) == XHTML;
        (Layout::by_name()(self.node(element).name).omit.is_some() || self.is_hidden(element))
            && is_html()
    }

    fn is_hidden(&self, element: u32) -> bool {
        let mut is_closed = self.names.get(self.node(element).name) == "dialog";
        for index in self.attribute_range(element) {
            let attribute = self.attributes[index as usize];
            let value = self.strings.get(attribute.value);
            match self.names.get(attribute.name) {
                // `until-found` marks a folded section, which a reader can open.
                "hidden" if !value.eq_ignore_ascii_case("until-found") => return true,
                "style" if style_hides(value) => return true,
                "open" => is_closed = false,
                _ => {}
            }
        }
        is_closed
    }
}

fn style_hides(style: &str) -> bool {
    let is_set = |property: &str, hiding: &str| {
        let mut declarations = style.rsplit(';').filter_map(|part| part.split_once(':'));
        let last = declarations.find(|(name, _)| name.trim().eq_ignore_ascii_case(property));
        let value = last.and_then(|(_, value)| value.split('!').next());
        value.is_some_and(|value| value.trim().eq_ignore_ascii_case(hiding))
    };
    is_set("display", "none") || is_set("visibility", "hidden")
}
