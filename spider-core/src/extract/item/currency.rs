//! What the currency beside a number says of its decimals.

/// How many decimals the prices in a currency have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decimals {
    None,
    Two,
    Three,
}

#[rustfmt::skip]
const WITHOUT_DECIMALS: &[&str] = &[
    "₫", "₩", "￦", "₲", "đ", "Đ", "円", "원", "vnd", "vnđ", "Rp", "Gs", "CFA", "FCFA", "BIF", "CLP", "DJF",
    "GNF", "IDR", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "VND", "VNĐ", "VUV", "XAF", "XOF", "XPF",
];

#[rustfmt::skip]
const WITH_THREE_DECIMALS: &[&str] = &[
    "BD", "BHD", "DT", "IQD", "JD", "JOD", "KD", "KWD", "LYD", "OMR", "TND",
];

#[rustfmt::skip]
const WITH_TWO_DECIMALS: &[&str] = &[
    "AED", "ALL", "AMD", "ARS", "AUD", "AZN", "BAM", "BDT", "BGN", "BOB", "BRL", "BYN", "CAD", "CHF", "CNY",
    "COP", "CRC", "CZK", "DKK", "DOP", "DZD", "EGP", "EUR", "GBP", "GEL", "GHS", "HKD", "HRK", "HUF", "ILS",
    "INR", "IRR", "KES", "KZT", "LBP", "LKR", "MAD", "MDL", "MKD", "MXN", "MYR", "NGN", "NOK", "NZD", "PEN",
    "PHP", "PKR", "PLN", "QAR", "RMB", "RON", "RSD", "RUB", "SAR", "SEK", "SGD", "THB", "TRY", "TWD", "TZS",
    "UAH", "USD", "UYU", "UZS", "VES", "ZAR", "Bs", "DH", "Eur", "Euro", "Euros", "Fr", "Ft", "KM", "Kr", "Kč",
    "Lei", "Lekë", "RM", "Rs", "TL", "din", "eur", "euro", "euros", "kn", "kr", "lei", "zł", "грн", "ден",
    "дин", "лв", "р", "руб", "元",
];

/// Unicode's currency symbols, but for the cent's, which changes what the number means.
pub(super) fn is_sign(character: char) -> bool {
    matches!(character, '\u{20a0}'..='\u{20cf}') || "$£¤¥֏؋৲৳૱௹฿៛﷼﹩＄￡￥￦".contains(character)
}

/// The decimals of the currency at the end of `before` or the start of `after`, if there is one.
pub(super) fn beside(before: &str, after: &str) -> Option<Decimals> {
    let is_filler = |c: char| is_blank(c) || ".,:-−–+".contains(c);
    let is_other = |c: char| !c.is_alphabetic() && !is_sign(c);
    let last = before.trim_end_matches(is_filler).rsplit(is_other).next();
    let first = after.trim_start_matches(is_blank).split(is_other).next();
    // A code after the number says which dollar the sign before it is.
    [first, last].into_iter().flatten().find_map(decimals)
}

/// White space, or one of the direction marks that right-to-left pages put around prices.
pub(super) fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}')
}

fn decimals(name: &str) -> Option<Decimals> {
    if WITHOUT_DECIMALS.contains(&name) {
        Some(Decimals::None)
    } else if WITH_THREE_DECIMALS.contains(&name) {
        Some(Decimals::Three)
    } else {
        (name.contains(is_sign) || WITH_TWO_DECIMALS.contains(&name)).then_some(Decimals::Two)
    }
}
