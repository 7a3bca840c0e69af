//! No text panics a reader of numbers, prices, dates or durations, and what is read reads back.
//!
//! The input is a page's language, a line break, and the markup of a value.

#![no_main]

use std::fmt::{Debug, Display};

use libfuzzer_sys::fuzz_target;
use typed_spider::FromText;
use typed_spider::jiff::civil::{Date, DateTime, Time};
use typed_spider::jiff::{SignedDuration, Timestamp};
use typed_spider::prelude::*;

#[derive(Item)]
struct Whole<T: FromText> {
    #[css("p")]
    value: T,
}

/// The options that make a reader look around its text, or translate it.
#[derive(Item)]
struct WithOptions<T: FromText> {
    #[css("p", re = r"\d[\d.,:/ ]*", zone = "Europe/Paris", order = "dmy", decimal = ',')]
    #[css("p", format = "%a %d %B %Y %I:%M %p", lang = "es")]
    value: T,
}

fn page(lang: &str, markup: &str) -> Page {
    let url = Url::parse("https://site.example/").unwrap();
    Page::new(url, Some("text/html; charset=utf-8"), format!("<html lang='{lang}'><p>{markup}"))
}

fn read<T: FromText>(page: &Page) -> Option<T> {
    let _ = WithOptions::<T>::extract(page).map(|read| read.value);
    Whole::extract(page).ok().map(|whole| whole.value)
}

fn reads_back<T: FromText + Display + Debug + PartialEq>(from: &Page) {
    if let Some(value) = read::<T>(from) {
        assert_eq!(read(&page("en", &value.to_string())), Some(value));
    }
}

fuzz_target!(|input: &str| {
    let (lang, markup) = input.split_once('\n').unwrap_or(("en", input));
    let page = page(lang, markup);
    read::<Price>(&page);
    reads_back::<i64>(&page);
    reads_back::<f64>(&page);
    reads_back::<Decimal>(&page);
    reads_back::<Date>(&page);
    reads_back::<Time>(&page);
    reads_back::<DateTime>(&page);
    reads_back::<Timestamp>(&page);
    read::<SignedDuration>(&page);
});
