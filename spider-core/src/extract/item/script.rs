//! What the readers of numbers and dates need to know of writing systems.

/// The zero of each script's digits, in order.
const ZEROS: &[u32] = &[
    0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xe50,
    0xed0, 0xf20, 0x1040, 0x17e0, 0x1c50, 0xff10, 0x1e950,
];

/// A digit, or a mark of a number, as ASCII has it. Any other character stays as it is.
pub(super) fn in_ascii(character: char) -> char {
    match character {
        ..'\u{660}' => character,
        '٫' => '.',
        '٬' => '\'',
        '٪' => '%',
        '，' | '－' | '．' | '／' | '：' | '％' | '（' | '）' => {
            char::from_u32(u32::from(character) - 0xfee0).unwrap_or(character)
        }
        _ => {
            let value = ZEROS.iter().rev().find_map(|zero| u32::from(character).checked_sub(*zero));
            value.and_then(|value| char::from_digit(value, 10)).unwrap_or(character)
        }
    }
}

/// White space, or an invisible mark such as those that right-to-left pages put around values.
pub(super) fn is_blank(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{2066}'..='\u{2069}')
}

/// Whether its script has no spaces between words: Thai to Myanmar, Khmer, kana, Han or Hangul.
pub(super) fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
        || matches!(character, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Whether it carries on the word that it stands beside.
pub(super) fn joins_word(character: char) -> bool {
    character.is_alphabetic() && !is_unspaced(character)
}
