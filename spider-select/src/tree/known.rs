//! The names that most pages use. They have the same numbers in every tree, so no page interns them.

use super::NameId;

/// Attributes come first, so that the commonest get a sieve's bits to themselves. An element
/// must be here to have a layout, or a rule in HTML's tree builder, which is shown no other name.
#[rustfmt::skip]
pub(crate) const KNOWN_NAMES: &[&str] = &[
    "class", "href", "id", "src", "rel", "name", "type", "title", "style", "content", "property",
    "itemprop", "alt", "value", "target", "role",
    "action", "align", "aria-controls", "aria-current", "aria-expanded", "aria-haspopup",
    "aria-hidden", "aria-label", "aria-labelledby", "as", "async", "autocomplete", "bgcolor",
    "border", "cellpadding", "cellspacing", "charset", "clip-rule", "color", "colspan",
    "crossorigin", "cx", "cy", "d", "data-id", "data-src", "data-srcset", "datetime", "decoding",
    "defer", "encoding", "face", "fill", "fill-rule", "focusable", "for", "height", "hidden",
    "hreflang", "http-equiv", "itemscope", "itemtype", "lang", "loading", "media", "method",
    "onclick", "placeholder", "points", "r", "rowspan", "size", "sizes", "srcset", "stroke",
    "stroke-linecap", "stroke-linejoin", "stroke-width", "tabindex", "transform", "valign",
    "version", "viewbox", "width", "x", "xlink:href", "xmlns", "xmlns:xlink", "y",

    "a", "abbr", "address", "applet", "area", "article", "aside", "audio", "b", "base", "basefont",
    "bgsound", "big", "blockquote", "body", "br", "button", "canvas", "caption", "center", "cite", "code",
    "col", "colgroup", "datalist", "dd", "details", "dialog", "dir", "div", "dl", "dt", "em", "embed",
    "fieldset", "figcaption", "figure", "font", "footer", "form", "frame", "frameset", "h1", "h2",
    "h3", "h4", "h5", "h6", "head", "header", "hgroup", "hr", "html", "i", "iframe", "image", "img",
    "input", "ins", "isindex", "keygen", "label", "legend", "li", "link", "listing", "main",
    "marquee", "menu", "meta", "nav", "nobr", "noembed", "noframes", "noscript", "object", "ol",
    "optgroup", "option", "output", "p", "param", "picture", "plaintext", "pre", "rb", "rp", "rt",
    "rtc", "ruby", "s", "script", "search", "section", "select", "small", "source", "span",
    "strike", "strong", "sub", "summary", "sup", "table", "tbody", "td", "template", "textarea",
    "tfoot", "th", "thead", "time", "tr", "track", "tt", "u", "ul", "var", "video", "wbr", "xmp",

    "annotation-xml", "circle", "clippath", "defs", "desc", "foreignobject", "g", "line",
    "malignmark", "math", "mglyph", "mi", "mn", "mo", "ms", "mtext", "path", "polygon", "rect",
    "stop", "svg", "symbol", "text", "use",
];

/// A name's bytes, padded with zeros, and then its length.
type Key = u128;
const MAX_LEN: usize = size_of::<Key>() - 1;

const SLOT_BITS: u32 = 12;
const EMPTY: u8 = u8::MAX;

/// Each name's key, by its number.
static KEYS: [Key; 256] = {
    assert!(KNOWN_NAMES.len() <= EMPTY as usize);
    let mut keys = [0; _];
    let mut id = 0;
    while id < KNOWN_NAMES.len() {
        keys[id] = key_of(KNOWN_NAMES[id].as_bytes());
        id += 1;
    }
    keys
};

/// A hash table of numbers. It is sparse enough that nearly every name is in its first slot.
static SLOTS: [u8; 1 << SLOT_BITS] = {
    let mut slots = [EMPTY; _];
    let mut id = 0;
    while id < KNOWN_NAMES.len() {
        let mut slot = first_slot(KEYS[id]);
        while slots[slot] != EMPTY {
            slot = (slot + 1) % slots.len();
        }
        slots[slot] = id as u8;
        id += 1;
    }
    slots
};

/// For each length, the bits of a key that hold the name.
static MASKS: [Key; MAX_LEN + 1] = {
    let mut masks = [0; _];
    let mut length = 0;
    while length <= MAX_LEN {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

impl NameId {
    /// The number of a name in [`KNOWN_NAMES`], for a constant.
    pub const fn of(name: &str) -> Self {
        find(key_of(name.as_bytes())).expect("the name is not a known one")
    }

    /// The number of the first `length` bytes of `text`, if they are a known name.
    /// It is quickest if the text goes on.
    #[inline(always)]
    pub fn known(text: &[u8], length: usize) -> Option<Self> {
        let mask = MASKS.get(length)?;
        find(match text.first_chunk() {
            Some(&bytes) => Key::from_le_bytes(bytes) & mask | (length as Key) << (8 * MAX_LEN),
            None => key_of(&text[..length]),
        })
    }

    /// The name's length, if it is a known one with which a long enough `text` starts.
    #[inline(always)]
    pub fn length_at_start_of(self, text: &[u8]) -> Option<usize> {
        let key = *KEYS[..KNOWN_NAMES.len()].get(self.index())?;
        let length = (key >> (8 * MAX_LEN)) as usize;
        let difference = Key::from_le_bytes(*text.first_chunk()?) ^ key;
        (difference & MASKS.get(length)? == 0).then_some(length)
    }
}

#[inline(always)]
const fn find(key: Key) -> Option<NameId> {
    let mut slot = first_slot(key);
    while SLOTS[slot] != EMPTY {
        if KEYS[SLOTS[slot] as usize] == key {
            return Some(NameId(SLOTS[slot] as u32));
        }
        slot = (slot + 1) % SLOTS.len();
    }
    None
}

#[inline(never)]
const fn key_of(name: &[u8]) -> Key {
    let mut bytes = [0; _];
    bytes.split_at_mut(name.len()).0.copy_from_slice(name);
    bytes[MAX_LEN] = name.len() as u8;
    Key::from_le_bytes(bytes)
}

#[inline(always)]
const fn first_slot(key: Key) -> usize {
    ((key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS)) as usize
}
