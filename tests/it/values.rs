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

/// The value that an item reads from a paragraph, or else the reason.
macro_rules! read {
    ($item:ty, $text:expr) => {
        <$item>::extract(&page(&format!("<p>{}", $text)))
            .map_or_else(|error| error.fields()[0].reason.clone(), |item| item.value.to_string())
    };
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
        ("12,5", "12.5"),
        ("0,125", "0.125"),
        ("1.234,50", "1234.5"),
        ("1.234.567", "1234567"),
        ("51.507", "51.507"),
        ("1,234", "1234"),
        ("1 290 Kč", "1290"),
        ("18,90 € *", "18.9"),
        ("12,- €", "12"),
        ("Rs.500", "500"),
        ("۱۲٬۵۰۰", "12500"),
        ("１２．５", "12.5"),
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
fn a_point_may_group_thousands_in_what_a_german_reads() {
    #[derive(Item)]
    struct Car {
        #[css("p", decimal = ',')]
        mileage: f64,
        #[css("p::attr(data-lat)")]
        lat: f64,
        #[css("script", re = r"[\d.]+")]
        lon: f64,
    }
    let html = "<html lang=de><p data-lat=51.507>12.500</p><script>lon = 7.465</script>";
    let car = Car::extract(&page(html)).unwrap();
    assert_eq!([car.mileage, car.lat, car.lon], [12500.0, 51.507, 7.465]);
    assert!(plain::<f64>("12.500<html lang=de>").contains("`decimal = ','` if `.` groups"));
}

#[test]
fn a_doubtful_number_names_the_option_to_add() {
    for (found, advice) in [
        (plain::<f64>("1,799 €"), "decimal = ','"),
        (plain::<f64>("1,234<html lang=de>"), "decimal = ','"),
        (comma::<f64>("12.5"), "decimal = '.'"),
        (plain::<f64>("1.2k"), "`re`"),
        (plain::<f64>("1.2K"), "`re`"),
        (plain::<f64>("5 L"), "`re`"),
        (plain::<f64>("3 4"), "`re`"),
        (plain::<f64>("۲۴<sup>۹۵</sup>"), "separate elements"),
        (read!(Digits<u32>, "۱۲,۵۰۰"), "only a part"),
        (plain::<f64>("10-20"), "`re`"),
        (plain::<f64>("NaN"), "`null = "),
        (plain::<f64>("$"), "`re`"),
        (plain::<u32>("1.000"), "`f64`"),
        (plain::<u8>("256"), "does not fit in `u8`"),
        (plain::<u8>("-1"), "signed"),
        (plain::<f32>("1e99"), "does not fit in `f32`"),
        (plain::<bool>("in stock"), "`exists`"),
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
    assert!(plain::<Date>("01/02/2026").contains("`order = "));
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

#[derive(Item)]
struct Digits<T: FromText> {
    #[css("p", re = r"\d+")]
    value: T,
}

#[derive(Item)]
struct Marks<T: FromText> {
    #[css("p", re = r"[\d.,]+")]
    value: T,
}

/// With the pattern that the error for a cut number advises.
#[derive(Item)]
struct Advised<T: FromText> {
    #[css("p", re = r"-?\d[\d.,'\s]*")]
    value: T,
}

#[test]
fn digits_in_separate_elements_are_not_one_number() {
    for text in [
        "$24<sup>95</sup>",
        "<span>24</span><span class=cents>95</span> €",
        "$1,299<small>99</small>",
        "1<sup>459</sup>",
        "<del>120</del> <ins>100</ins>",
        "24<br>950",
        "4.5<a>1</a>",
    ] {
        for found in [plain::<f64>(text), plain::<u32>(text)] {
            assert!(found.contains("separate elements"), "{text}: {found}");
        }
    }
    for text in ["$24<sup>95</sup>", "now <b>24</b><i>95</i>", "<b>24</b> <i>95</i> €"] {
        assert!(read!(Marks<f64>, text).contains("separate elements"), "{text}");
    }
    for text in ["<sup>$</sup>1,024<sup>.95</sup>", "1<i> </i>0<!-- -->24.<b>95</b>"] {
        assert_eq!(plain::<f64>(text), "1024.95");
    }
    assert_eq!(read!(Marks<f64>, "<ins>19.99</ins> <del>24.99</del>"), "19.99");

    #[derive(Item)]
    struct Node {
        #[css("p::text")]
        value: f64,
    }
    #[derive(Item)]
    struct Glued {
        #[css("p ::text", join = "")]
        value: f64,
    }
    #[derive(Item)]
    struct Parts {
        #[css("b, sup", join = ".")]
        value: f64,
    }
    assert!(read!(Node, "$24<sup>95</sup>").contains("element of its own"));
    assert_eq!(read!(Node, "$24<sup>*</sup>"), "24");
    assert!(read!(Glued, "$24<sup>95</sup>").contains("separate elements"));
    assert_eq!(read!(Parts, "<b>$24</b><sup>95</sup>"), "24.95");
    assert!(read!(Parts, "<sup>$</sup><b>24</b>").contains("no digits"));
}

#[test]
fn a_currency_settles_three_digits_after_a_mark_or_the_field_must() {
    #[derive(Item)]
    struct Point {
        #[css("p", decimal = '.')]
        value: f64,
    }
    for found in [
        plain::<f64>("12.500 ₫"),
        plain::<u32>("₩12.500"),
        comma::<f64>("12,500₫"),
        comma::<f64>("12.500 €"),
        plain::<f64>("$12,500"),
        plain::<f64>("12'500"),
        read!(Marks<f64>, "Rp 12.500"),
        read!(Marks<f64>, "Giá: 12.500đ"),
    ] {
        assert_eq!(found, "12500");
    }
    for found in
        [plain::<f64>("€1.299"), read!(Marks<f64>, "1.299 kr"), read!(Marks<f64>, "1,299 DT")]
    {
        assert!(found.contains("is ambiguous"), "{found}");
    }
    for found in [plain::<f64>("3.459"), read!(Point, "$3.459"), read!(Marks<f64>, "KWD 3.459")] {
        assert_eq!(found, "3.459");
    }
    assert!(read!(Point, "151.234 JPY").contains("its currency has none"));
    assert!(plain::<f64>("1,500 250").contains("not one number"));
    assert!(plain::<f64>("99¢").contains("not a number"));
}

#[test]
fn a_pattern_may_not_cut_a_number() {
    for text in
        ["9&nbsp;800 Kč", "CHF 2'340", "$4.50", "1,234 sold", "$.99", "35€99", "1½", "1 1/2", "2e5"]
    {
        assert!(read!(Digits<u32>, text).contains("only a part"), "{text}");
    }
    for text in [
        "9 800,50 Kč",
        "Rs.500",
        "tea,5",
        "$119. 95",
        "24 ,95 €",
        "$24 95",
        "24 95 €",
        "1 000 000 Ft",
    ] {
        assert!(read!(Marks<f64>, text).contains("only a part"), "{text}");
    }
    for text in ["-5 °C", "Change: −$5", "$-5", "-€ 5", "EUR -5", "5.00-", "($5.00)"] {
        assert!(read!(Marks<f64>, text).contains("lost its sign"), "{text}");
    }
    for text in ["1.2k views", "$3m", "2 million", "1.5万", "99¢"] {
        assert!(read!(Marks<f64>, text).contains("has lost its \""), "{text}");
    }
    for text in [
        "tea-5",
        "5-10",
        "$5 $10",
        "5€-10€",
        "Tea - 5",
        "(5)",
        "No.5",
        "5 kg",
        "5 min",
        "5/10",
        "5.1.2026",
        "5, 6",
    ] {
        assert_eq!(read!(Digits<u32>, text), "5", "{text}");
    }
    assert_eq!(
        [read!(Advised<f64>, "9 800 Kč"), read!(Advised<f64>, "at -5.5 °C")],
        ["9800", "-5.5"]
    );
    assert_eq!(read!(Digits<String>, "9 800"), "9");

    #[derive(Item)]
    struct Meant {
        #[css("p", re = r"-(\d+)%|([\d.]+)k|(\d+) Kč")]
        value: f64,
    }
    assert_eq!([read!(Meant, "-20%"), read!(Meant, "1.2k")], ["20", "1.2"]);
    assert!(read!(Meant, "1 000 500 Kč").contains("only a part"));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_picked_price_is_right_or_an_error(
        units in -9_999_999..9_999_999i32,
        cents in proptest::option::of(0..100u8),
        (mark, point) in prop_oneof![("[, \u{a0}']", "\\."), ("[. ]", ",")],
        currency in "(Kč|€|zł|EUR)",
    ) {
        let digits = units.unsigned_abs().to_string();
        let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        let sign = if units < 0 { "-" } else { "" };
        let fraction = cents.map(|cents| format!("{point}{cents:02}")).unwrap_or_default();
        let text = format!("Now {sign}{}{fraction} {currency}", groups.join(&mark));
        let expected: f64 = format!("{units}.{:02}", cents.unwrap_or(0)).parse().unwrap();
        for found in [read!(Digits<f64>, text), read!(Marks<f64>, text), read!(Advised<f64>, text)] {
            prop_assert!(found.parse::<f64>().ok().is_none_or(|found| found == expected), "{}: {}", text, found);
        }
    }

    #[test]
    fn no_text_around_a_pick_panics(text in "([-−–.,' \u{a0}$₫k万(e]|[0-9]{1,3}|</?b>){1,12}") {
        for found in [read!(Digits<f64>, text), read!(Marks<i64>, text), read!(Advised<f64>, text)] {
            prop_assert!(!found.is_empty());
        }
    }
}

#[test]
fn a_zone_in_the_text_is_honoured_or_is_an_error() {
    #[derive(Item)]
    struct London {
        #[css("p", zone = "Europe/London")]
        #[css("p", format = "%d.%m.%Y %H:%M %Q", zone = "Europe/London")]
        #[css("p", format = "%d.%m.%Y %H:%MZ", zone = "Europe/London")]
        value: Timestamp,
    }
    #[derive(Item)]
    struct Shanghai {
        #[css("p", zone = "Asia/Shanghai")]
        value: Timestamp,
    }
    #[derive(Item)]
    struct Picked {
        #[css("p", re = r"[\d-]+ [\d:]+", zone = "Europe/London")]
        value: Timestamp,
    }
    for found in [
        plain::<Timestamp>("Mon, 14 Jul 2025 09:30:00 CET"),
        plain::<Timestamp>("14 Jul 2025 10:30 cest (Berlin)"),
        read!(London, "14 Jul 2025 09:30 BST"),
        read!(London, "14 Jul 2025 17:30 JST"),
        read!(London, "2025-07-14T10:30[Europe/Paris]"),
        read!(London, "14.07.2025 10:30 Europe/Paris"),
        read!(London, "14.07.2025 08:30Z"),
        read!(Shanghai, "14 Jul 2025 16:30 CST"),
        read!(Picked, "2025-07-14 04:30 EDT"),
        read!(Picked, "2025-07-14 09:30-11:00"),
    ] {
        assert_eq!(found, "2025-07-14T08:30:00Z");
    }
    for name in ["BST", "IST", "XYZ", "A"] {
        let text = format!("14 Jul 2025 09:30 {name}");
        assert!(read!(Shanghai, text).contains("unknown or ambiguous"), "{name}");
        assert_eq!(plain::<DateTime>(&text), "2025-07-14T09:30:00");
    }
    for text in ["2025-07-14 09:30 PM", "2025-07-14 09:30 +0200", "2025-07-14 09:30:00-05:00"] {
        assert!(read!(Picked, text).contains("all of the time"), "{text}");
    }
}

#[test]
fn a_year_of_two_digits_needs_its_own_directive() {
    #[derive(Item)]
    struct Long {
        #[css("p", format = "%d/%m/%Y")]
        #[css("p", format = "%Y%m%d")]
        value: Date,
    }
    #[derive(Item)]
    struct Either {
        #[css("p", format = "%d/%m/%Y")]
        #[css("p", format = "%d/%m/%y")]
        value: Date,
    }
    assert!(read!(Long, "14/01/25").contains("`%y`"));
    assert!(read!(Long, "250114").contains("does not fit"));
    for found in [read!(Long, "20250114"), read!(Either, "14/01/25"), read!(Either, "14/01/2025")] {
        assert_eq!(found, "2025-01-14");
    }
    assert!(!plain::<Timestamp>("14252025").contains("%s"));
}
