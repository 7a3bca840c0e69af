//! Dates, times and durations as sites print them.

use std::time::Duration;

use proptest::prelude::*;
use typed_spider::FromText;
use typed_spider::jiff::civil::{Date, DateTime, Time, date};
use typed_spider::jiff::{SignedDuration, Span, Timestamp};
use typed_spider::prelude::*;

use crate::support::{page, seeded};

/// Declares a function that reads a paragraph on a page in some language, with these options.
/// It gives the value, or else the reason. The page was fetched on Monday 15 June 2026 at 23:00 UTC.
macro_rules! reader {
    ($name:ident $($options:tt)*) => {
        fn $name<T: FromText + std::fmt::Debug>(lang: &str, text: &str) -> String {
            #[derive(Item)]
            struct One<T: FromText> {
                #[css("p" $($options)*)]
                value: T,
            }
            let page = page(&format!("<html lang='{lang}'><p>{text}"));
            let read = One::<T>::extract(&page.with_fetched_at("2026-06-15T23:00Z".parse().unwrap()));
            read.map_or_else(|error| error.fields()[0].reason.clone(), |one| format!("{:?}", one.value))
        }
    };
}

reader!(plain);
reader!(day_first, order = "dmy");
reader!(month_first, order = "mdy");
reader!(year_first, order = "ymd");
reader!(in_paris, zone = "Europe/Paris");

#[track_caller]
fn assert_has(found: String, part: &str) {
    assert!(found.contains(part), "no `{part}` in: {found}");
}

#[test]
fn a_date_is_read_in_the_language_of_the_page_or_in_english() {
    for (lang, text) in [
        ("", "March 3, 2024"),
        ("de", "Sun, 3rd of Mar. 2024"),
        ("en", "Last updated on: 03-MAR-24"),
        ("en", "asked Mar 3 '24 at 14:05"),
        ("en", "By May Lund | 3 March 2024 • 1:16pm"),
        ("en", "Mar 3, 2024 · 12 min read"),
        ("de-AT", "Sonntag, den 3. März 2024"),
        ("de", "3. MARZ 2024"),
        ("de", "3. Ma\u{308}rz 2024"),
        ("es", "3 de marzo del 2024"),
        ("ru", "3-го марта 2024 года"),
        ("el", "3 ΜΑΡΤΙΟΥ 2024"),
        ("hu", "2024. márc. 3."),
        ("lv", "2024. gada 3. marts"),
        ("vi", "ngày 3 tháng 3 năm 2024"),
        ("ja", "２０２４年０３月０３日(日)"),
        ("ko", "2024. 3. 3. 일요일"),
        ("ar", "\u{200f}٣ مارس ٢٠٢٤"),
        ("hi", "३ मार्च २०२४"),
        ("th", "3 มี.ค. 2567"),
    ] {
        assert_eq!(plain::<Date>(lang, text), "2024-03-03", "{text}");
    }
    assert_eq!(plain::<Date>("es", "mar, 5 mar 2024"), "2024-03-05");
}

#[test]
fn a_page_that_is_wrong_about_its_language_is_read_if_the_others_agree() {
    reader!(polish, lang = "pl");
    assert_eq!(plain::<Date>("en", "28. Januar 2022"), "2022-01-28");
    assert_eq!(plain::<DateTime>("", "2016年3月20日 21時40分"), "2016-03-20T21:40:00");
    assert_has(plain::<Date>("en", "3 listopad 2020"), "`lang = ");
    assert_eq!(plain::<Date>("hr", "3 listopad 2020"), "2020-10-03");
    assert_eq!(polish::<Date>("hr", "3 listopad 2020"), "2020-11-03");
    assert_has(plain::<Date>("en", "2 dni temu"), "`lang`");
    assert_eq!(polish::<Date>("en", "2 dni temu"), "2026-06-13");
}

#[test]
fn a_date_in_numbers_has_one_reading_or_needs_an_order() {
    for (lang, text, expected) in [
        ("", "13/03/2014", "2014-03-13"),
        ("de", "03/31/2026", "2026-03-31"),
        ("", "04/04/2020", "2020-04-04"),
        ("", "2020/3/4", "2020-03-04"),
        ("", "Fri 03/04/2020", "2020-04-03"),
        ("de", "03.04.2020", "2020-04-03"),
        ("de", "28. 10. 14", "2014-10-28"),
    ] {
        assert_eq!(plain::<Date>(lang, text), expected, "{text}");
    }
    for (lang, text) in [("", "03/04/2020"), ("en-US", "03.04.2020"), ("fr", "03/04/2020")] {
        assert_has(plain::<Date>(lang, text), r#"`order = "dmy"` or `order = "mdy"`"#);
    }
    assert_eq!(day_first::<Date>("", "03/04/05"), "2005-04-03");
    assert_eq!(month_first::<Date>("de", "03.04.05"), "2005-03-04");
    assert_eq!(year_first::<Date>("", "03/04/05"), "2003-04-05");
    assert_eq!(year_first::<Date>("hu", "23. júl. 12."), "2023-07-12");
    assert_eq!(day_first::<Date>("hu", "23 júl 12"), "2012-07-23");
    assert_eq!(plain::<Date>("sv", "23 juli 12"), "2012-07-23");
    assert_eq!(plain::<Date>("am", "26/06/2025"), "2025-06-26");
    assert_eq!(day_first::<Date>("", "2020/03/04"), "2020-03-04");
    assert_has(day_first::<Date>("", "03/31/2020"), "the field's `order");
}

#[test]
fn what_is_not_surely_one_day_is_an_error() {
    for (lang, text, reason) in [
        ("", "March 2020", "has no day"),
        ("", "March 3", "has no year"),
        ("", "Friday 10:30", "no day"),
        ("", "31 June 2015", "not a day"),
        ("fa", "۱۴۰۲/۰۵/۱۲", "Gregorian"),
        ("", "Monday, 3 March 2024", "is a Sunday"),
        ("", "3 March 45", "1945-03-03 or 2045-03-03"),
        ("th", "15/01/69", "may be"),
        ("", "3-5 March 2020", "`re`"),
        ("", "Aug 7, 2014Aug 7, 2014", "`re`"),
        ("", "March 3-10", "`re`"),
        ("", "3 March, 12 comments", "`re`"),
        ("", "3 March, 1200 views", "`re`"),
        ("", "Issue 3, March 2020", "`re`"),
        ("ja", "令和5年3月4日", "`re`"),
        ("", "Buy now", "`re`"),
        ("", "half a year ago", "`re`"),
        ("", "30+ days ago", "`re`"),
        ("", "2-3 days ago", "`re`"),
        ("", "a week ago yesterday", "`re`"),
        ("", "2 days", "`re`"),
        ("", "999999999 days ago", "`re`"),
        ("", "19000 years ago", "too far"),
        ("", "1700000000", "%s"),
        ("", "1700000000000", "milliseconds"),
        ("de", "03.05. - 07.05.2024", "`re`"),
        ("de", "12.03 bis 14.03.2024", "`re`"),
        ("de", "08.04.24 – 13.05.25", "`re`"),
        ("de", "08.04.2024 bis 13.05.25", "`re`"),
        ("", "04.28.24 - 05.13.25", "`re`"),
        ("de", "08.04.24, 13.05.25", "`re`"),
        ("hu", "23. júl. 12.", "year first or last"),
        ("fa", "۰۲/۰۹/۲۲", "own calendar"),
        ("ne", "२०८१/०३/१५", "own calendar"),
        ("am", "26/06/2015", "own calendar"),
        ("ko", "2024.03.05 ~ 03.07", "`re`"),
        ("", "Vol. 3 March 2020", "`re`"),
        ("ja", "R06.03.13", "Gregorian"),
        ("", "more than 30 days ago", "`re`"),
        ("ru", "более 30 дней назад", "`re`"),
        ("", "<b>1</b><time>3 March 2024</time>", "separate elements"),
    ] {
        assert_has(plain::<Date>(lang, text), reason);
    }
    reader!(cut, re = r"\d+/\d+/\d\d");
    assert_has(cut::<Date>("", "31/12/1999"), "only a part");
}

#[test]
fn a_time_follows_its_words() {
    for (lang, text, expected) in [
        ("", "2:21 p.m., March 3, 2024", "14:21:00"),
        ("", "March 3, 2024 12:04AM", "00:04:00"),
        ("", "3pm March 3, 2024", "15:00:00"),
        ("", "March 3, 2024 at noon", "12:00:00"),
        ("", "Sun Mar 03 13:11:23.678 EDT 2024", "13:11:23.678"),
        ("de", "3.3.2024, 14.30 Uhr", "14:30:00"),
        ("de", "12.03 Uhr - 3.3.2024", "12:03:00"),
        ("fi", "3.3.2024 klo 12.03.25", "12:03:25"),
        ("it", "12.03 - 3 marzo 2024", "12:03:00"),
        ("it", "3.3.2024 - 12.03", "12:03:00"),
        ("de", "3. März 2024, 8 Uhr abends", "20:00:00"),
        ("fr", "le 3 mars 2024 à 14h40", "14:40:00"),
        ("es", "3 de marzo de 2024, 12:30 de la noche", "00:30:00"),
        ("zh", "2024年3月3日 下午3:05", "15:05:00"),
        ("zh", "2024年3月3日 00:07:00", "00:07:00"),
    ] {
        assert_eq!(plain::<DateTime>(lang, text), format!("2024-03-03T{expected}"), "{text}");
        assert_eq!(plain::<Time>(lang, text), expected, "{text}");
    }
    assert_eq!(plain::<Time>("", "Mon 9am"), "09:00:00");
    for text in ["2020", "2020-01-01", "2 hours", "9:00 - 17:00", "09:00-17:00", "25:00"] {
        assert!(plain::<Time>("", text).parse::<Time>().is_err(), "{text}");
    }
}

#[test]
fn a_morning_never_reaches_the_afternoon_nor_a_night_the_morning() {
    for (lang, text, expected) in [
        ("es", "1:00 de la mañana", "01:00:00"),
        ("it", "2:30 di mattina", "02:30:00"),
        ("nl", "2 uur ’s ochtends", "02:00:00"),
        ("ru", "1:30 утра", "01:30:00"),
        ("vi", "1:15 sáng", "01:15:00"),
        ("de", "11 Uhr morgens", "11:00:00"),
        ("en", "12:30 in the morning", "00:30:00"),
        ("it", "11:00 di notte", "23:00:00"),
        ("it", "6:00 di notte", "06:00:00"),
    ] {
        assert_eq!(plain::<Time>(lang, text), expected, "{text}");
    }
    for (lang, text) in
        [("es", "12:30 de la mañana"), ("vi", "12:30 sáng"), ("it", "8:00 di notte")]
    {
        assert_has(plain::<Time>(lang, text), "may change the hour");
    }
}

#[test]
fn an_unknown_word_beside_a_time_fails_only_the_types_that_it_may_change() {
    for text in [
        "March 3, 2024 3:05 CH",
        "March 3, 2024 3:05 nachm.",
        "Evening Post, March 3, 2024 8:00",
        "2024年3月3日 8点半",
        "2024-03-03+05:00",
    ] {
        assert_eq!(plain::<Date>("", text), "2024-03-03");
        assert_has(plain::<DateTime>("", text), "may change the hour");
    }
    assert_has(plain::<Timestamp>("", "March 3, 2024 6:46 pm West Coast time"), "`West` after");
    let text = "March 3, 2024 6:46 pm Lagos time";
    assert_eq!(plain::<DateTime>("", text), "2024-03-03T18:46:00");
    assert_has(in_paris::<Timestamp>("", text), "`Lagos` after its time");
}

#[test]
fn a_printed_zone_has_the_last_word() {
    for text in [
        "Tue, Jan 14 2025 09:30:00 -0500",
        "Tue Jan 14 2025 22:30:00 GMT+0800 (China Standard Time)",
        "14 January 2025, 8:00 p.m. UTC+5:30",
        "2025-01-14 09:30 -05:00",
        "Jan 14, 2025 at 9:30 am ET",
        "9:30 am, Jan 14, 2025 EST",
        "Jan 14, 2025 EST 9:30",
        "14 Jan 2025 15:30",
    ] {
        assert_eq!(in_paris::<Timestamp>("", text), "2025-01-14T14:30:00Z", "{text}");
    }
    assert_has(plain::<Timestamp>("", "14 Jan 2025 15:30"), "`zone = ");
    for text in ["14 Jan 2025 09:30-11:00", "2025-01-14 09:30-11:00", "14 Jan 2025 $4.50"] {
        assert_has(in_paris::<Timestamp>("", text), "`re`");
    }
    assert_eq!(plain::<Timestamp>("", "2025-01-14T09:30-05:00"), "2025-01-14T14:30:00Z");
}

#[test]
fn an_american_zone_is_doubted_where_another_has_its_name() {
    reader!(in_shanghai, zone = "Asia/Shanghai");
    let text = "Tue Jan 14 22:30:00 CST 2025";
    assert_eq!(plain::<Timestamp>("en", text), "2025-01-15T04:30:00Z");
    assert_has(plain::<Timestamp>("zh-CN", text), "set `zone`");
    assert_eq!(in_shanghai::<Timestamp>("zh-CN", text), "2025-01-14T14:30:00Z");
    assert_has(plain::<Timestamp>("en", "Jan 14 2025 22:30 CST (China)"), "set `zone`");
}

#[test]
fn re_must_take_all_of_a_length_of_time() {
    reader!(last, re = r"\d+ (?:hours|min)(?: ago)?");
    for text in ["1.5 hours", "1 1/2 hours", "1 hour 30 min", "2 hours, 5 min", "1:30 min"] {
        assert_has(last::<Duration>("", text), "only a part");
    }
    assert_has(last::<Date>("", "3 days 2 hours ago"), "only a part");
    for text in ["Serves 4, 120 min", "2 hours 12 servings", "Prep 120 min, 20 min to cook"] {
        assert_eq!(last::<Duration>("", text), "7200s", "{text}");
    }
}

#[test]
fn a_relative_date_counts_from_the_fetch() {
    for (lang, text, expected) in [
        ("", "just now", "2026-06-15T23:00:00Z"),
        ("", "Posted 2 hours ago by Ada", "2026-06-15T21:00:00Z"),
        ("", "an hour ago", "2026-06-15T22:00:00Z"),
        ("", "1h 5m ago", "2026-06-15T21:55:00Z"),
        ("", "1 year, 2 months ago", "2025-04-15T23:00:00Z"),
        ("", "in 3 days", "2026-06-18T23:00:00Z"),
        ("", "today 09:00 JST", "2026-06-16T00:00:00Z"),
        ("de", "vor einer Stunde", "2026-06-15T22:00:00Z"),
        ("ru", "2 дня назад", "2026-06-13T23:00:00Z"),
        ("ro", "acum 5 minute", "2026-06-15T22:55:00Z"),
        ("id", "2 tahun lalu", "2024-06-15T23:00:00Z"),
        ("sw", "siku 2 zilizopita", "2026-06-13T23:00:00Z"),
        ("ar", "منذ يومين", "2026-06-13T23:00:00Z"),
        ("hi-Latn", "2 hr mein", "2026-06-16T01:00:00Z"),
        ("ja", "3日前", "2026-06-12T23:00:00Z"),
    ] {
        assert_eq!(plain::<Timestamp>(lang, text), expected, "{text}");
    }
    assert_eq!(plain::<Date>("", "Updated yesterday"), "2026-06-14");
    assert_eq!(in_paris::<Date>("", "yesterday"), "2026-06-15");
    assert_eq!(plain::<DateTime>("fr", "il y a 2 jours à 14h"), "2026-06-13T14:00:00");
    assert_eq!(plain::<DateTime>("de", "morgen 20:00"), "2026-06-16T20:00:00");

    reader!(turkish, lang = "tr");
    assert_has(plain::<Timestamp>("tr", "5 d önce"), "`lang = ");
    assert_eq!(turkish::<Timestamp>("tr", "5 d önce"), "2026-06-15T22:55:00Z");
}

#[test]
fn a_format_takes_names_as_sites_write_them() {
    reader!(named, format = "%A, %d %B %Y");
    reader!(spanish, format = "%a, %d de %b de %Y", lang = "es");
    reader!(clock, format = "%b %d, %Y %I:%M %p");
    for (lang, text) in [
        ("", "Tues, 9th Sept. 2025"),
        ("", "Tuesday,&nbsp;9\u{2009}September 2025"),
        ("de", "Dienstag, 9 September 2025"),
        ("ru", "вт, 9 сентября 2025"),
    ] {
        assert_eq!(named::<Date>(lang, text), "2025-09-09", "{text}");
    }
    assert_eq!(spanish::<Date>("", "mar, 5 de mar. de 2024"), "2024-03-05");
    assert_eq!(clock::<DateTime>("", "Jan 14, 2025 3:05\u{202f}p.m."), "2025-01-14T15:05:00");
    assert_has(named::<Date>("", "9 September 2025"), "does not fit the format");
}

#[test]
fn a_duration_is_iso_8601_or_printed() {
    for (lang, text) in [
        ("", "PT1H30M"),
        ("", "P0Y0M0DT0H90M0.000S"),
        ("", "1 h 30 min"),
        ("", "1h30"),
        ("", "Total time: 1 hour and 30 minutes"),
        ("", "about 1½ hrs"),
        ("", "1 1/2 hours"),
        ("", "90 min read"),
        ("", "1:30:00"),
        ("de", "1,5 Std."),
        ("de", "1:30 Std."),
        ("fr", "1h 30m"),
        ("ja", "1時間30分"),
    ] {
        assert_eq!(plain::<Duration>(lang, text), "5400s", "{text}");
    }
    for text in [
        "45",
        "10-15 min",
        "half an hour",
        "1 hour and a half",
        "about .5 hours",
        "1,500 hours",
        "2 hours ago",
        "-5 min",
    ] {
        assert_has(plain::<Duration>("", text), "is not one duration");
    }
    assert_has(plain::<Duration>("de", "1.30 Std."), "sixtieths");
    assert_eq!(plain::<Duration>("", "1.25 hours"), "4500s");
    assert_eq!(plain::<Duration>("", "2 days"), "172800s");
    assert_eq!(plain::<Span>("", "1.5 years"), "1y 6mo");
    assert_has(plain::<SignedDuration>("", "2 months"), "`jiff::Span`");
    assert_has(plain::<Duration>("", "-PT5M"), "`jiff::SignedDuration`");

    reader!(hours, format = "%H:%M");
    reader!(minutes, format = "%M:%S");
    assert_has(plain::<Duration>("", "3:45"), "`format = \"%M:%S\"`");
    assert_eq!(
        [hours::<Duration>("", "3:45"), minutes::<Duration>("", "3:45")],
        ["13500s", "225s"]
    );
    assert_eq!(minutes::<Duration>("", "1:03:45"), "3825s");
}

fn any_time() -> impl Strategy<Value = DateTime> {
    let first = date(1970, 1, 1).at(0, 0, 0, 0);
    (0..30_000_000i64).prop_map(move |minutes| first + SignedDuration::from_mins(minutes))
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_time_with_a_named_month_reads_back(
        time in any_time(),
        day in "(%a,? |%A, )?(%B %-d, %Y|%-d %b %Y|%d-%b-%Y|%b\\. %d %Y|%Y/%m/%d|%Y年%-m月%-d日)",
        clock in "(,| at| -|) (%H:%M|%-I:%M %p|%I:%M:%S%P|%-Hh%M)",
        lang in "(en|de|fr|es|ru|ja|tr)",
    ) {
        let text = time.strftime(&format!("{day}{clock}")).to_string();
        prop_assert_eq!(plain::<DateTime>(&lang, &text), time.to_string(), "{}", text);
    }

    #[test]
    fn a_date_in_numbers_is_right_or_its_order_makes_it_so(time in any_time(), mark in "[-./]", year in "%[yY]") {
        let expected = time.date().to_string();
        for (parts, with_order) in [
            (["%d", "%m", &year], day_first::<Date> as fn(&str, &str) -> String),
            (["%m", "%d", &year], month_first::<Date>),
            ([&year, "%m", "%d"], year_first::<Date>),
        ] {
            let text = time.strftime(&parts.join(&mark)).to_string();
            let found = plain::<Date>("en", &text);
            prop_assert!(found == expected || found.contains("`order = "), "{}: {}", text, found);
            prop_assert_eq!(&with_order("en", &text), &expected, "{}", text);
        }
    }

    #[test]
    fn a_duration_reads_back(seconds in 1..1_000_000u32) {
        let duration = SignedDuration::from_secs(seconds.into());
        for text in [duration.to_string(), format!("{duration:#}")] {
            prop_assert_eq!(plain::<Duration>("", &text), format!("{seconds}s"), "{}", text);
        }
    }

    #[test]
    fn no_text_panics(
        text in "([-+:.,/' (]|[0-9]{1,4}|[0-9]{2}:[0-9]{2}| ?(mar|pm|h|th|ago|GMT|EST|a|noon|today)|[年月時½٣]|\\PC){1,12}",
        lang in "(en|de|es|zh|th|ar)",
    ) {
        reader!(by_format, format = "%a %d %B %Y %I:%M %p");
        for read in [plain::<Date>, plain::<Time>, in_paris::<Timestamp>, plain::<Duration>, by_format::<DateTime>] {
            prop_assert!(!read(&lang, &text).is_empty());
        }
    }
}
