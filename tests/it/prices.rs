//! `Price` and `Decimal`.

use proptest::prelude::*;
use typed_spider::prelude::*;

use crate::support::{page, seeded};

#[derive(Item)]
struct Tag {
    #[css("p")]
    price: Price,
}

/// The price of a paragraph, or else the reason.
fn price(html: &str) -> String {
    let read = Tag::extract(&page(&format!("<p>{html}")));
    read.map_or_else(|error| error.fields()[0].reason.clone(), |tag| tag.price.to_string())
}

#[test]
fn a_currency_is_its_code_if_that_is_sure_and_otherwise_as_printed() {
    for (text, expected) in [
        ("1 290 Kč", "1290 CZK"),
        ("US$ 5", "5 USD"),
        ("12,- €", "12 EUR"),
        ("$1,234", "1234 $"),
        ("$19.90 CAD", "19.90 CAD"),
        ("USD $5", "5 USD"),
        ("£7.50", "7.50 GBP"),
        ("R$ 1.500,00", "1500.00 BRL"),
        ("7 990 kr", "7990 kr"),
        ("199:- kr", "199 kr"),
        ("419 руб.", "419 руб"),
        ("12.500 ₫", "12500 VND"),
        ("1.727 Ft", "1727 HUF"),
        ("KWD 3.459", "3.459 KWD"),
        ("¥1,200", "1200 ¥"),
        ("税込1,200円です", "1200 JPY"),
        ("۱۵۱,۲۰۰ تومان", "151200 تومان"),
        ("25 دولار أسترالي", "25 دولار"),
        ("25 долларов Тринидада и Тобаго", "25 долларов"),
        ("25米ドル", "25 USD"),
        ("2,50 dinara kuwejckiego", "2.50 dinara"),
        ("25 ر. س", "25 ر"),
        ("S/.20", "20 PEN"),
        ("USD.99", "0.99 USD"),
        ("530,42 ZŁ", "530.42 PLN"),
        ("-$5", "-5 $"),
        ("19,90", "19.90"),
    ] {
        assert_eq!(price(text), expected, "{text}");
    }
}

#[test]
fn a_price_is_found_among_words_and_asides() {
    for (text, expected) in [
        ("Price: $15.95/mo", "15.95 $"),
        ("Nu 19,99", "19.99"),
        ("Size S 19,99", "19.99"),
        ("TOP 10 €", "10 EUR"),
        ("Price 29", "29"),
        ("Tea - $5", "5 $"),
        ("Discount -5 €", "-5 EUR"),
        ("129,00 € (-15%)", "129.00 EUR"),
        ("4,99 € * (9,98 €/kg)", "4.99 EUR"),
        ("4,99 € (1 kg = 9,98 €)", "4.99 EUR"),
        ("$5 per 100 g", "5 $"),
        ("£5 p/m", "5 GBP"),
        ("<b>$5.00</b> <i>$5.00</i>", "5.00 $"),
        ("$119. 95", "119.95 $"),
        ("1.235€<sup>99</sup>", "1235.99 EUR"),
        ("392. 00", "392.00"),
        ("105. –", "105"),
        ("1.899,-", "1899"),
        ("€ 1.499 ,–", "1499 EUR"),
        ("12 €/m2", "12 EUR"),
        ("AED 8000 (USD 2179)", "8000 AED"),
        ("Free!", "0"),
        ("$20 Free shipping", "20 $"),
        ("4,99 € (0,75 l)", "4.99 EUR"),
        ("4,99 €/100 g", "4.99 EUR"),
        ("$9.99/12-pack", "9.99 $"),
        ("5 € m", "5 EUR"),
        ("－500円", "-500 JPY"),
        ("\u{2011}5 €", "-5 EUR"),
        ("1.5E7", "15000000"),
        ("Save 10% $18", "18 $"),
        ("Save! $18", "18 $"),
        ("$18 Save 10%", "18 $"),
        ("$18 Off-white", "18 $"),
        ("Discount price: $18", "18 $"),
        ("Up to $18", "18 $"),
    ] {
        assert_eq!(price(text), expected, "{text}");
    }
}

#[test]
fn what_may_be_another_price_is_an_error() {
    for (text, reason) in [
        ("<del>$120</del> $60", "several"),
        ("From 26 to 50 €", "several"),
        ("$5 - 10", "several"),
        ("$15 (now $10)", "several"),
        ("$15 (now 9.99)", "several"),
        ("$19.99/24.99", "several"),
        ("4.50/5", "several"),
        ("Free - $20", "several"),
        ("<del>$120</del> Free", "several"),
        ("12e5", "several"),
        ("Save $5", "a saving"),
        ("You save: $5.00 (20%)", "a saving"),
        ("SAVE UP TO £5", "a saving"),
        ("$5 off!", "a saving"),
        ("Sie sparen 5,00 €", "a saving"),
        ("Économisez jusqu’à 5 €", "a saving"),
        ("5 € Rabatt", "a saving"),
        ("1.50 kg", "a measure"),
        ("4.50 stars", "a measure"),
        ("50 euro cents", "`parse`"),
        ("5 € Mio", "`parse`"),
        ("$5 USD million", "`parse`"),
        ("—5 €", "negative"),
        ("3 x 9,99 €", "several"),
        ("5 euros 50", "several"),
        ("$24<sup>95</sup>", "separate elements"),
        ("$24⁹⁵", "raised"),
        ("$1.2M", "`parse`"),
        ("€ 1,25 miljoen", "`parse`"),
        ("1,25 Mio. €", "`parse`"),
        ("₹45 L", "`parse`"),
        ("1.5万円", "`parse`"),
        ("99¢", "`parse`"),
        ("50p", "`parse`"),
        ("($5.00)", "debit"),
        ("\u{200e}(\u{61c}5.00€)", "debit"),
        ("යුරෝ-42.00", "negative"),
        ("5.00-", "debit"),
        ("- $44.99", "minus"),
        ("Only 3 left", "no currency"),
        ("20% off", "no price"),
        ("Free shipping", "no price"),
        ("129.900", "`decimal = ','`"),
        ("1.299 €", "`decimal = ','`"),
        ("1,799 €", "`decimal = ','`"),
        ("R$ 5,899<html lang=pt-BR>", "`decimal = ','`"),
        ("$1.2.3", "not one number"),
        ("$123456789012345678901234567890", "more digits"),
    ] {
        assert!(price(text).contains(reason), "{text}: {}", price(text));
    }
}

#[test]
fn options_settle_a_price_and_a_pick_keeps_its_currency() {
    #[derive(Item)]
    struct Offer {
        #[css("b", decimal = ',')]
        car: Price,
        #[css("i", re = r"now \D*([\d.]+)")]
        now: Price,
        #[css("u")]
        exact: Vec<Decimal>,
    }
    let html = "<b>12.990 €</b><i>was US$9.90, now US$7.50</i><u>0.10</u><u>1.234.567,890123456789</u><u>1.5e3</u>";
    let offer = Offer::extract(&page(html)).unwrap();
    assert_eq!([offer.car.to_string(), offer.now.to_string()], ["12990 EUR", "7.50 USD"]);
    let exact: Vec<_> = offer.exact.iter().map(Decimal::to_string).collect();
    assert_eq!(exact, ["0.10", "1234567.890123456789", "1500"]);
}

#[test]
fn a_price_goes_to_json_and_back_with_its_digits() {
    let price = Price { amount: Decimal::new(1990, 2), currency: Some("EUR".into()) };
    let json = serde_json::to_string(&price).unwrap();
    assert_eq!(json, r#"{"amount":"19.90","currency":"EUR"}"#);
    assert_eq!(serde_json::from_str::<Price>(&json).unwrap().to_string(), "19.90 EUR");
    assert_eq!(serde_json::from_str::<Price>(r#"{"amount":4.5}"#).unwrap().to_string(), "4.5");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_price_with_cents_reads_back_in_any_style(
        cents in 0..99_999_999_999i64,
        (group, point) in prop_oneof![("[, \u{a0}']?", "\\."), ("[. \u{202f}]?", ",")],
        start in "(|Now |Price: |ab )(|\\$|€ |CHF |Rs\\. ?)",
        end in "(| \\*| each|/kg| inkl\\. 19% MwSt\\.)",
    ) {
        let units = (cents / 100).to_string();
        let groups: Vec<_> = units.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        let text = format!("{start}{}{point}{:02}{end}", groups.join(&group), cents % 100);
        let found = price(&text);
        prop_assert_eq!(found.split(' ').next().unwrap(), Decimal::new(cents, 2).to_string(), "{}: {}", text, found);
    }

    #[test]
    fn a_price_has_only_digits_of_its_text(text in "([-−.,' \u{a0}$€₫%/(k万e]|[0-9]{1,3}|۵|Rs|</?b>){1,10}") {
        let found = price(&text);
        let digits = |text: &str| text.replace('۵', "5").matches(char::is_numeric).collect::<String>();
        if found.starts_with(|c: char| c == '-' || c.is_ascii_digit()) && !text.contains('e') {
            prop_assert!(digits(&text).contains(digits(&found).trim_start_matches('0')), "{}", found);
        }
    }
}
