//! Finds a year, a month and a day among the tokens.

use jiff::Unit;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::doubt::{only, two_meanings};
use super::meaning::Meaning;
use super::token::{Kind, Token};
use crate::extract::error::{Error, Result};
use crate::extract::item::cldr::Locale;
use crate::extract::item::text::Text;

/// Each order, with the places of its year, month and day.
const ORDERS: [(&str, [usize; 3]); 3] =
    [("dmy", [2, 1, 0]), ("mdy", [2, 0, 1]), ("ymd", [0, 1, 2])];

/// Thai sites count years from this many before the common era.
const BUDDHIST_ERA: i16 = 543;

pub(super) struct Calendar<'t, 'a> {
    pub text: &'t Text<'t>,
    pub tokens: &'t [Token<'a>],
    /// The language that the tokens were read in.
    pub language: &'t str,
}

impl Calendar<'_, '_> {
    /// `None` if the tokens do not have the shape of a date. Every number must be a part of it.
    pub fn read(&self) -> Result<Option<Date>> {
        let is_part = |&at: &usize| self.tokens[at].has_digits() && !self.is_reading_time(at);
        let numbers: Vec<_> = (0..self.tokens.len()).filter(is_part).collect();
        match numbers[..] {
            [first, second, third] => self.in_numbers([first, second, third]),
            [first, second] => self.with_name(first, second),
            _ => Ok(None),
        }
    }

    /// Whether it is the number of "· 5 min read", which many articles have beside their date.
    fn is_reading_time(&self, at: usize) -> bool {
        let is_apart = self.tokens[..at].last().is_some_and(|mark| mark.is_mark("|·•"));
        is_apart
            && self.tokens.get(at + 1).is_some_and(|word| word.means(Meaning::Unit(Unit::Minute)))
    }

    fn in_numbers(&self, places: [usize; 3]) -> Result<Option<Date>> {
        let [first, mark, second, same, third] = &self.tokens[places[0]..=places[2]] else {
            return Ok(None);
        };
        if !mark.is_mark("./-") || mark.text != same.text {
            return Ok(None);
        }
        if first.text.len() != 4 && self.follows_era(places[0]) {
            return Err(no_such_day());
        }
        let parts = [first, second, third];
        let given = self.text.options.order.filter(|_| first.text.len() != 4);
        let mut readings = Vec::new();
        let mut has_shape = false;
        for (order, [year, month, day]) in ORDERS {
            let (Some(month), Some(day)) = (parts[month].number(1..=2), parts[day].number(1..=2))
            else {
                continue;
            };
            has_shape |= matches!(parts[year].text.len(), 2 | 4);
            // Before the Gregorian calendar, a year in such a date is Iran's or Islam's.
            let year = self.years(parts[year]).into_iter().filter(|&year| year > 1582);
            let dates = year.filter_map(|year| Date::new(year, month, day).ok());
            readings.extend(dates.map(|date| (order, date)));
        }
        if readings.is_empty() {
            return if has_shape { Err(no_such_day()) } else { Ok(None) };
        }
        if readings.iter().any(|&(_, date)| self.may_be_local(parts, date)) {
            return Err(Error::new(
                "may be a day of the language's own calendar; add a `format` if it is Gregorian, or else read it with `parse`",
            ));
        }
        let usual = self
            .usual_order(mark.text)
            .filter(|usual| readings.iter().any(|(order, _)| order == usual));
        if let Some(wanted) = given.or(usual) {
            readings.retain(|&(order, _)| order == wanted);
        }
        if let Some(given) = given.filter(|_| readings.is_empty()) {
            return Err(Error::new(format!("is not a date in the field's `order = \"{given}\"`")));
        }
        self.keep_weekday(&mut readings, places[0], places[2])?;
        only(readings.iter().map(|&(_, date)| date), |one, other| {
            let mut orders: Vec<_> =
                readings.iter().map(|(order, _)| format!("`order = \"{order}\"`")).collect();
            orders.dedup();
            match orders.len() {
                1 => two_centuries(one, other),
                _ => Error::new(format!(
                    "may be {one} or {other}; add whichever the site uses, {}",
                    orders.join(" or ")
                )),
            }
        })
    }

    /// As in Japan's `R06.03.13` and `令和6.3.13`, and Taiwan's `民國99/03/13`.
    fn follows_era(&self, at: usize) -> bool {
        let is_era =
            |word: &Token| matches!(word.text, "R" | "H" | "S" | "和" | "成" | "國" | "国");
        !self.tokens[at].is_spaced && self.tokens[..at].last().is_some_and(is_era)
    }

    /// Whether the year could be one of another calendar that the language's sites print in numbers.
    fn may_be_local(&self, parts: [&Token; 3], date: Date) -> bool {
        let is_short = parts.iter().all(|part| part.text.len() < 4);
        match self.language {
            "fa" | "ps" => is_short,
            // Nepal's years are 57 ahead, and Ethiopia's 7 or 8 behind.
            "ne" => is_short || date.year() > self.fetched_year() + 10,
            "am" | "ti" => date.year() <= self.fetched_year() - 7,
            _ => false,
        }
    }

    fn fetched_year(&self) -> i16 {
        Offset::UTC.to_datetime(self.text.page.fetched_at()).year()
    }

    /// The order of the text's language, where its sites can be trusted to keep to it. Software
    /// that is made in America puts the month first, with slashes or hyphens, in any language.
    fn usual_order(&self, mark: &str) -> Option<&'static str> {
        let order = Locale::of(&self.text.language()?)?.order;
        (order == "dmy" && mark == ".").then_some(order)
    }

    fn with_name(&self, first: usize, second: usize) -> Result<Option<Date>> {
        let mut readings = Vec::new();
        let mut core = None;
        for (at, name) in
            self.tokens.iter().enumerate().filter(|(_, token)| token.can_be(Meaning::month))
        {
            let Some((year, day)) = self.year_and_day(first, second, at) else { continue };
            if day < at && at < year && self.may_be_year_first(day, year) {
                return Err(Error::new(
                    "may have its year first or last; add whichever the site uses, `order = \"ymd\"` or `order = \"dmy\"`",
                ));
            }
            let Ok(day) = self.tokens[day].text.parse() else { continue };
            core = Some((first.min(at), second.max(at)));
            for year in self.years(&self.tokens[year]) {
                let dates =
                    name.all(Meaning::month).filter_map(|month| Date::new(year, month, day).ok());
                readings.extend(dates.map(|date| ((), date)));
            }
        }
        let Some((start, end)) = core else { return Ok(None) };
        self.keep_weekday(&mut readings, start, end)?;
        let date = only(readings.into_iter().map(|(_, date)| date), |one, other| {
            if one.year() == other.year() {
                two_meanings(self.text, one, other)
            } else {
                two_centuries(one, other)
            }
        });
        date?.ok_or_else(no_such_day).map(Some)
    }

    /// Whether the two could change places, as in the Hungarian `23. júl. 12.`
    fn may_be_year_first(&self, day: usize, year: usize) -> bool {
        let [first, last] = [day, year].map(|at| self.tokens[at].number::<i8>(2..=2));
        first.zip(last).is_some_and(|(first, last)| first != last && (1..=31).contains(&last))
            && !self.tokens[year - 1].is_mark("'")
            && self.text.options.order.is_none()
            && Locale::of(self.language).is_some_and(|locale| locale.named_order == "ymd")
    }

    /// The places of the year and the day, if the two numbers make one date with this month.
    fn year_and_day(&self, first: usize, second: usize, month: usize) -> Option<(usize, usize)> {
        let tokens = self.tokens;
        let (start, end) = (first.min(month), second.max(month));
        let between =
            || (start..end).filter(|at| ![first, second, month].contains(at)).map(|at| &tokens[at]);
        let is_glue = |token: &Token| {
            token.is_mark(",.-/'[]")
                || token.means(Meaning::Filler)
                || token.means(Meaning::Unit(Unit::Year))
        };
        let follows_word = tokens[..start].last().is_some_and(Token::is_unknown);
        // As in "Issue 3, March 2020".
        let is_numbering = follows_word
            && first < month
            && tokens[first + 1].is_mark(",-/")
            && tokens[month].is_spaced;
        // As in "Vol. 3 March 2020" and "#3 March 2020".
        let is_issue = first < month
            && tokens[..first].iter().rfind(|token| !token.is_mark(".")).is_some_and(|word| {
                ["#", "№", "nr", "vol", "volume", "issue"]
                    .iter()
                    .any(|known| word.text.eq_ignore_ascii_case(known))
            });
        // As in "3 March, 1200 views" and "3 March 1430 GMT".
        let is_count = tokens[second].number(4..=4).is_some_and(|year: i16| year < 1900)
            && tokens
                .get(second + 1)
                .is_some_and(|next| next.kind == Kind::Word && !next.means(Meaning::Filler));
        if is_numbering || is_issue || is_count || !between().all(is_glue) {
            return None;
        }
        match (tokens[first].text.len(), tokens[second].text.len()) {
            (1 | 2, 4) if month < second => Some((second, first)),
            (4, 1 | 2) if first < month => Some((first, second)),
            (1 | 2, 2) if month < second && between().all(|token| token.kind == Kind::Mark) => {
                self.with_short_year(first, second, month)
            }
            _ => None,
        }
    }

    /// Two digits are a year in `Mar 3 '20`, `3-Mar-20` and `3 Mar 20`. In `March 3-20` and
    /// `3 March, 20 comments` they are not.
    fn with_short_year(&self, first: usize, second: usize, month: usize) -> Option<(usize, usize)> {
        let mark_before =
            |at: usize| Some(&self.tokens[at - 1]).filter(|t| t.is_mark(",-/'")).map(|t| t.text);
        if mark_before(second) == Some("'") {
            return Some((second, first));
        }
        let is_even = mark_before(first.max(month)) == mark_before(second)
            && mark_before(second) != Some(",");
        let is_last = self.tokens.get(second + 1).is_none_or(Token::is_padding);
        let is_year_first = self.text.options.order == Some("ymd");
        match (first < month, is_year_first) {
            _ if !is_even || !is_last => None,
            (true, true) => Some((first, second)),
            (true, false) => Some((second, first)),
            (false, _) => mark_before(second).map(|_| (second, first)),
        }
    }

    /// What a number may be as a year. Two digits are of this century up to ten years from the
    /// fetch, of the last from 69 as in `strptime`, and in between of either.
    fn years(&self, token: &Token) -> Vec<i16> {
        let is_thai = self.language == "th";
        match (token.number::<i16>(4..=4), token.number::<i16>(2..=2)) {
            (Some(year @ 2400..2700), _) if is_thai => vec![year - BUDDHIST_ERA],
            (Some(year @ 1000..2400), _) => vec![year],
            (_, Some(year)) if is_thai => vec![2000 + year, 2500 + year - BUDDHIST_ERA],
            (_, Some(year)) if 2000 + year <= self.fetched_year() + 10 => vec![2000 + year],
            (_, Some(year @ 69..)) => vec![1900 + year],
            (_, Some(year)) => vec![1900 + year, 2000 + year],
            _ => Vec::new(),
        }
    }

    /// Keeps the readings that fall on the weekday that is named beside the date, if one is.
    fn keep_weekday<T>(
        &self,
        readings: &mut Vec<(T, Date)>,
        start: usize,
        end: usize,
    ) -> Result<()> {
        let before = self.tokens[..start].iter().rfind(|token| !token.is_padding());
        let after = self.tokens[end + 1..].iter().find(|token| !token.is_padding());
        let is_weekday = |token: &&Token| {
            token.can_be(Meaning::weekday)
                && token.meanings.iter().all(|meaning| meaning.weekday().is_some())
        };
        let Some(name) = before.into_iter().chain(after).find(is_weekday) else { return Ok(()) };
        let Some(&(_, first)) = readings.first() else { return Ok(()) };
        readings.retain(|(_, date)| {
            name.means(Meaning::Weekday(date.weekday().to_monday_one_offset()))
        });
        if readings.is_empty() {
            return Err(Error::new(format!(
                "has the weekday `{}`, but {first} is a {:?}; add `re` to leave it out if the date is right",
                name.text,
                first.weekday()
            )));
        }
        Ok(())
    }
}

fn no_such_day() -> Error {
    Error::new(
        "is not a day of the Gregorian calendar; if it is one of another, read it with `parse`",
    )
}

fn two_centuries(one: Date, other: Date) -> Error {
    Error::new(format!("may be {one} or {other}; read it with `parse`"))
}
