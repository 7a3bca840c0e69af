//! Numbers, dates and URLs as sites print them.

use proptest::prelude::*;
use typed_spider::FromText;
use typed_spider::jiff::civil::{Date, DateTime, Time};
use typed_spider::jiff::{Timestamp, ZonedDateTime};
use typed_spider::prelude::*;

use crate::support::{page, seeded};

#[derive(Item)]
struct Plain<T: FromText> {
    #[css("p")]
    value: T,
}

#[derive(Item)]
struct Comma<T: FromText> {
    #[css("p", decimal = ',')]
    value: T,
}

/// The value, or else the reason.
fn plain<T: FromText + ToString>(text: &str) -> String {
    let read = Plain::<T>::extract(&page(&format!("<p>{text}")));
    read.map_or_else(|error| error.fields()[0].reason.clone(), |item| item.value.to_string())
}

fn comma<T: FromText + ToString>(text: &str) -> String {
    let read = Comma::<T>::extract(&page(&format!("<p>{text}")));
    read.map_or_else(|error| error.fields()[0].reason.clone(), |item| item.value.to_string())
}

#[test]
fn numbers_lose_their_signs_and_grouping() {
    for (text, expected) in [
        ("$1,234", "1234"),
        ("1 234 567.5 €", "1234567.5"),
        ("1&nbsp;234", "1234"),
        ("₹12,34,567", "1234567"),
        ("-$5", "-5"),
        ("£ −5.25", "-5.25"),
        (".5", "0.5"),
        ("+1.5e3", "1500"),
    ] {
        assert_eq!(plain::<f64>(text), expected, "{text}");
    }
    assert_eq!(
        [comma::<f64>("1.234,5 €"), comma::<f64>("12,5"), comma::<u32>("1.234")],
        ["1234.5", "12.5", "1234"]
    );
    assert_eq!(plain::<u64>("18,446,744,073,709,551,615"), u64::MAX.to_string());
}

#[test]
fn a_doubtful_number_names_the_option_to_add() {
    for (found, advice) in [
        (plain::<f64>("12,5"), "decimal = ','"),
        (plain::<f64>("0,125"), "decimal = ','"),
        (plain::<f64>("1.234,50"), "decimal = ','"),
        (plain::<f64>("1.234.567"), "decimal = ','"),
        (comma::<f64>("12.5"), "decimal = '.'"),
        (plain::<f64>("1.2k"), "`re`"),
        (plain::<f64>("3 4"), "`re`"),
        (plain::<f64>("10-20"), "`re`"),
        (plain::<f64>("NaN"), "`re`"),
        (plain::<f64>("$"), "`re`"),
        (plain::<u32>("1.000"), "`f64`"),
        (plain::<u8>("256"), "does not fit in `u8`"),
        (plain::<u8>("-1"), "signed"),
        (plain::<f32>("1e99"), "does not fit in `f32`"),
        (plain::<bool>("yes"), "`exists`"),
    ] {
        assert!(found.contains(advice), "{found}");
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_grouped_number_reads_back(number: i64, mark in "[, \u{a0}\u{202f}]") {
        let digits = number.unsigned_abs().to_string();
        let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        let text = format!("{}${}", if number < 0 { "-" } else { "" }, groups.join(&mark));
        prop_assert_eq!(plain::<i64>(&text), number.to_string());
    }

    #[test]
    fn what_is_accepted_keeps_its_digits(text in "[-0-9,. $€]{1,9}") {
        let digits = |text: &str| text.matches(char::is_numeric).collect::<String>().trim_matches('0').to_owned();
        let read = plain::<f64>(&text);
        prop_assert!(read.parse::<f64>().is_err() || digits(&read) == digits(&text), "{}", read);
    }
}

#[test]
fn dates_are_iso_8601_or_rfc_2822() {
    let moment = "2026-03-01T23:30:00-05:00";
    assert_eq!([plain::<Date>(moment), plain::<Date>("2026-03-01T23:30:00Z")], ["2026-03-01"; 2]);
    assert_eq!(
        [plain::<DateTime>(moment), plain::<DateTime>("2026-03-01 23:30")],
        ["2026-03-01T23:30:00"; 2]
    );
    assert_eq!(
        [plain::<Timestamp>(moment), plain::<Timestamp>("Sun, 1 Mar 2026 23:30:00 EST")],
        ["2026-03-02T04:30:00Z"; 2]
    );
    assert_eq!(
        [plain::<ZonedDateTime>(moment), plain::<Time>("09:05")],
        [&*format!("{moment}[-05:00]"), "09:05:00"]
    );
    assert!(plain::<Date>("01/02/2026").contains("add a `format`"));
    assert!(plain::<Timestamp>("2026-03-01T23:30:00").contains("no offset"));
}

#[test]
fn a_format_reads_any_other() {
    #[derive(Debug, Item)]
    struct Event {
        #[css("b", format = "%B %d, %Y")]
        day: Date,
        #[css("i", format = "%s")]
        moment: Option<Timestamp>,
    }
    let event = Event::extract(&page("<b>March 5, 2026</b><i>86400</i>")).unwrap();
    assert_eq!(
        format!("{} {}", event.day, event.moment.unwrap()),
        "2026-03-05 1970-01-02T00:00:00Z"
    );
    assert!(
        Event::extract(&page("<b>February 30, 2026</b>"))
            .unwrap_err()
            .to_string()
            .contains("`%B %d, %Y`")
    );
}

#[test]
fn a_url_is_resolved_against_the_base() {
    assert_eq!(plain::<Url>("../c#d"), "https://shop.example/c#d");
    assert_eq!(plain::<Url>("c</p><base href=//cdn.example/x/>"), "https://cdn.example/x/c");
    assert!(plain::<Url>("http://[").contains("is not a URL"));
}
