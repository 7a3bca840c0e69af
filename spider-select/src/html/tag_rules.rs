//! What the tree builder's rules say of each element, as far as the lane follows them.

use std::sync::{LazyLock, OnceLock};

use html5ever::LocalName;

use super::elements::{is_formatting, is_void, raw_text_kind};
use super::scanner::RawText;
use super::stand_in;
use crate::tree::{Dialect, KNOWN_NAMES, NameId};

/// What is open around a place in the tree: one bit for its parent, and some for all ancestors.
/// An ancestor's bit may outlast its reach, since it only keeps tags out of the lane.
pub(super) type Around = u32;

/// An element that the builder has no rule for.
const UNDER_INLINE: Around = 1;
const UNDER_BLOCK: Around = 1 << 1;
const UNDER_PARAGRAPH: Around = 1 << 2;
const UNDER_ITEM: Around = 1 << 3;
const UNDER_DEFINITION: Around = 1 << 4;
const UNDER_OPTION: Around = 1 << 5;
const UNDER_OPTIONS: Around = 1 << 6;
const UNDER_RUBY_PART: Around = 1 << 7;
const UNDER_HEADING: Around = 1 << 8;
pub(super) const UNDER_CELL: Around = 1 << 9;
/// An element that the lane closes only for its own end tag.
const UNDER_OTHER: Around = 1 << 10;
/// The parents under which the builder follows its rules for `body`.
pub(super) const FLOW: Around = (1 << 11) - 1;
const UNDER_HEAD: Around = 1 << 11;
pub(super) const UNDER_TABLE: Around = 1 << 12;
const UNDER_ROWS: Around = 1 << 13;
const UNDER_ROW: Around = 1 << 14;
const UNDER_COLUMNS: Around = 1 << 15;
/// An element of SVG or MathML.
pub(super) const UNDER_FOREIGN: Around = 1 << 16;
/// One whose child elements are HTML.
pub(super) const UNDER_FOREIGN_TEXT: Around = 1 << 17;
/// A parent under which the lane takes nothing.
pub(super) const CLOSED: Around = 1 << 18;
const PARENT: Around = (1 << 19) - 1;

/// Under other parents, only white space stays where it is.
pub(super) const HOLDS_TEXT: Around = FLOW | UNDER_FOREIGN | UNDER_FOREIGN_TEXT;
/// The parents that the builder closes when it "generates implied end tags".
const UNDER_IMPLIED_END: Around = UNDER_PARAGRAPH
    | UNDER_ITEM
    | UNDER_DEFINITION
    | UNDER_OPTION
    | UNDER_OPTIONS
    | UNDER_RUBY_PART;

pub(super) const IN_PARAGRAPH: Around = 1 << 19;
const IN_ANCHOR: Around = 1 << 20;
const IN_NOBR: Around = 1 << 21;
const IN_ITEM: Around = 1 << 22;
const IN_BUTTON: Around = 1 << 23;
const IN_SELECT: Around = 1 << 24;
/// The builder has a form to give controls to. It need not be an ancestor.
pub(super) const IN_FORM: Around = 1 << 25;
pub(super) const IN_TEMPLATE: Around = 1 << 26;
pub(super) const IN_HEAD: Around = 1 << 27;
/// In a table but outside its cells, or in a template, which may act as a table.
const ASTRAY: Around = 1 << 28;
/// Formatting elements set these in turn. From the fourth on, the builder compares them.
const ONE_FORMATTING: Around = 1 << 29;
const TWO_FORMATTING: Around = 1 << 30;
pub(super) const THREE_FORMATTING: Around = 1 << 31;

#[derive(Clone, Copy)]
pub(super) struct TagRule {
    /// With any of these around its start tag, the builder would do more than append it.
    pub barred_by: Around,
    /// What its children have around them, besides what it `keeps` of its own surroundings.
    pub adds: Around,
    pub keeps: Around,
    /// The parents that its start tag closes.
    pub start_closes: Around,
    /// The parents that its end tag closes on the way to the element.
    pub end_closes: Around,
    pub content: Content,
    /// Whether there is no more to its start tag than an element to append, and perhaps to push.
    pub is_plain: bool,
    /// Whether the open form owns it.
    pub is_control: bool,
    /// Whether a line feed right after its start tag is dropped.
    pub drops_feed: bool,
    /// Whether its start tag may end the SVG or MathML around it, or let HTML in.
    pub leaves_foreign: bool,
    /// Whether its end tag does nothing while no element of the name is open.
    pub may_be_stray: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Markup,
    None,
    Raw(RawText),
}

impl TagRule {
    #[rustfmt::skip]
    fn of(name: &str) -> Self {
        const INLINES: Around = UNDER_INLINE | UNDER_OPTION;
        const BLOCKS: Around = INLINES | UNDER_BLOCK | UNDER_IMPLIED_END;
        const CELLS: Around = BLOCKS | UNDER_CELL;
        const ROWS: Around = CELLS | UNDER_ROW;
        const TABLE_PARTS: Around = UNDER_TABLE | UNDER_ROWS | UNDER_ROW;

        // A longer name would be interned, under a lock that all threads share.
        let is_formatting = name.len() <= "strong".len() && is_formatting(&name.into());
        let inline = Self {
            barred_by: PARENT & !FLOW,
            adds: UNDER_INLINE,
            keeps: !PARENT,
            start_closes: 0,
            end_closes: INLINES,
            content: match raw_text_kind(name.as_bytes()) {
                Some(kind) => Content::Raw(kind),
                None if is_void(name) => Content::None,
                None => Content::Markup,
            },
            is_plain: true,
            is_control: matches!(name,
                "button" | "fieldset" | "img" | "input" | "output" | "select" | "textarea"),
            drops_feed: matches!(name, "listing" | "pre" | "textarea"),
            leaves_foreign: is_formatting && name != "a" || matches!(name,
                "annotation-xml" | "blockquote" | "body" | "br" | "center" | "dd" | "div" | "dl"
                | "dt" | "embed" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "head" | "hr" | "img"
                | "li" | "listing" | "menu" | "meta" | "ol" | "p" | "pre" | "ruby" | "span" | "sub"
                | "sup" | "table" | "ul" | "var"),
            may_be_stray: true,
        };
        let other = inline.adding(UNDER_OTHER);
        let block = Self { start_closes: UNDER_PARAGRAPH, end_closes: BLOCKS, ..inline }
            .barred(IN_PARAGRAPH)
            .adding(UNDER_BLOCK);
        let item = |parent| block.barred(IN_ITEM).closing(parent).adding(parent | IN_ITEM);
        let table_part = |parent, closes| {
            Self { start_closes: closes, end_closes: closes, ..inline }.under(parent).never_stray()
        };
        // A cell hides what is outside it from the rules.
        let cell = |rule| Self { keeps: IN_FORM | IN_TEMPLATE, ..rule };
        let left_to_builder = other.under(0).never_stray();

        let rule = match name {
            "a" => inline.barred(IN_ANCHOR).adding(UNDER_OTHER | IN_ANCHOR),
            "nobr" => inline.barred(IN_NOBR).adding(UNDER_OTHER | IN_NOBR),
            _ if is_formatting => inline.barred(THREE_FORMATTING).adding(UNDER_OTHER | ONE_FORMATTING),

            "address" | "article" | "aside" | "blockquote" | "center" | "details" | "dialog" | "div"
            | "fieldset" | "figcaption" | "figure" | "footer" | "header" | "hgroup" | "listing"
            | "main" | "nav" | "pre" | "search" | "section" | "summary" => block,
            "p" => block.adding(UNDER_PARAGRAPH | IN_PARAGRAPH).never_stray(),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                block.barred(UNDER_HEADING).adding(UNDER_HEADING).never_stray()
            }
            "dir" | "dl" | "menu" | "ol" | "ul" => block.adding(UNDER_OTHER).hiding(IN_ITEM),
            "li" => item(UNDER_ITEM),
            "dd" | "dt" => item(UNDER_DEFINITION),
            "hr" => block.barred(IN_SELECT),
            "br" => inline.never_stray(),
            "noscript" => inline.adding(UNDER_BLOCK),
            "rb" | "rp" | "rt" | "rtc" => inline.barred(UNDER_IMPLIED_END).adding(UNDER_RUBY_PART),

            "form" => Self { is_plain: false, end_closes: 0, ..inline }
                .barred(IN_PARAGRAPH | IN_FORM | IN_TEMPLATE | ASTRAY)
                .adding(UNDER_OTHER | IN_FORM)
                .never_stray(),
            "button" => Self { end_closes: BLOCKS, ..inline }
                .barred(IN_BUTTON)
                .adding(UNDER_OTHER | IN_BUTTON)
                .hiding(IN_PARAGRAPH),
            "select" => Self { end_closes: BLOCKS, ..inline }
                .barred(IN_SELECT)
                .adding(UNDER_OTHER | IN_SELECT),
            "input" => inline.barred(IN_SELECT),
            "option" => inline
                .barred(UNDER_IMPLIED_END & !UNDER_OPTIONS)
                .closing(UNDER_OPTION)
                .adding(UNDER_OPTION),
            "optgroup" => inline.barred(UNDER_IMPLIED_END).closing(UNDER_OPTION).adding(UNDER_OPTIONS),

            "table" => Self { end_closes: ROWS | UNDER_ROWS, ..inline }
                .barred(IN_PARAGRAPH | ASTRAY)
                .adding(UNDER_TABLE | ASTRAY)
                .never_stray(),
            "caption" => cell(table_part(UNDER_TABLE, 0)).adding(UNDER_OTHER),
            "colgroup" => table_part(UNDER_TABLE, 0).adding(UNDER_COLUMNS),
            "col" => table_part(UNDER_COLUMNS, 0),
            "tbody" | "tfoot" | "thead" => {
                table_part(UNDER_TABLE, ROWS).closing(UNDER_ROWS).adding(UNDER_ROWS)
            }
            "tr" => table_part(UNDER_ROWS, CELLS).closing(UNDER_ROW).adding(UNDER_ROW),
            "td" | "th" => {
                cell(table_part(UNDER_ROW, BLOCKS)).closing(UNDER_CELL).adding(UNDER_CELL)
            }

            "base" | "link" | "meta" | "title" => other.under(FLOW | UNDER_HEAD),
            "script" | "style" => other.under(FLOW | UNDER_HEAD | TABLE_PARTS),
            "math" | "svg" => Self { is_plain: false, ..inline }.adding(UNDER_FOREIGN),

            "head" => left_to_builder.adding(UNDER_HEAD | IN_HEAD),
            "template" => left_to_builder.adding(CLOSED | IN_TEMPLATE | ASTRAY).hiding(IN_HEAD),
            "frameset" | "html" => left_to_builder.adding(CLOSED),
            "applet" | "body" | "frame" | "image" | "isindex" | "marquee" | "object"
            | "plaintext" | "xmp" => left_to_builder,
            _ => inline,
        };
        let is_raw = matches!(rule.content, Content::Raw(_));
        let is_plain = rule.is_plain && !(is_raw || rule.is_control || rule.drops_feed);
        Self { is_plain, ..rule }
    }

    fn under(self, parents: Around) -> Self {
        Self { barred_by: PARENT & !parents, ..self }
    }

    fn barred(self, by: Around) -> Self {
        Self { barred_by: self.barred_by | by, ..self }
    }

    fn closing(self, parent: Around) -> Self {
        Self { start_closes: self.start_closes | parent, ..self }
    }

    fn adding(self, adds: Around) -> Self {
        Self { adds, ..self }
    }

    fn hiding(self, ancestor: Around) -> Self {
        Self { keeps: self.keeps & !ancestor, ..self }
    }

    fn never_stray(self) -> Self {
        Self { may_be_stray: false, ..self }
    }

    /// What the children of such an element have around them.
    #[inline]
    pub fn inside(&self, outside: Around) -> Around {
        let is_counted = self.adds & ONE_FORMATTING != 0;
        let counted = if is_counted { outside & (ONE_FORMATTING | TWO_FORMATTING) } else { 0 };
        outside & self.keeps | self.adds | counted << 1
    }
}

/// What the children of an element that is not HTML have around them.
pub(super) fn inside_foreign(name: NameId, dialect: Dialect, outside: Around) -> Around {
    let parent = match (dialect, KNOWN_NAMES.get(name.index()).copied().unwrap_or_default()) {
        (Dialect::Svg, "desc" | "foreignobject" | "title")
        | (Dialect::MathMl, "mi" | "mn" | "mo" | "ms" | "mtext") => UNDER_FOREIGN_TEXT,
        (Dialect::MathMl, "annotation-xml") => CLOSED,
        _ => UNDER_FOREIGN,
    };
    outside & !PARENT | parent
}

/// The rule of every name, and the atom by which the builder knows it.
pub(super) struct TagRules {
    /// For each known name, and last for all others.
    rules: [TagRule; KNOWN_NAMES.len() + 1],
    /// Made at first use, since some need the atoms' shared table, which is slow to set up.
    atoms: [OnceLock<LocalName>; KNOWN_NAMES.len()],
}

impl TagRules {
    pub fn get() -> &'static Self {
        static RULES: LazyLock<TagRules> = LazyLock::new(|| TagRules {
            rules: std::array::from_fn(|id| TagRule::of(KNOWN_NAMES.get(id).unwrap_or(&""))),
            atoms: [const { OnceLock::new() }; KNOWN_NAMES.len()],
        });
        &RULES
    }

    #[inline(always)]
    pub fn of(&self, name: NameId) -> &TagRule {
        &self.rules[name.index().min(KNOWN_NAMES.len())]
    }

    pub fn atom(&self, name: NameId) -> LocalName {
        let Some(atom) = self.atoms.get(name.index()) else { return stand_in::unknown_name(name) };
        atom.get_or_init(|| KNOWN_NAMES[name.index()].into()).clone()
    }
}
