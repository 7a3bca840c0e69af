//! What a word of a date can mean, and how the tables spell that.

use jiff::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// `M3` is the full name of March, and `m3` a short one.
    Month { number: i8, is_full: bool },
    /// `w1` is Monday.
    Weekday(i8),
    /// `p12-24` is the part of the day between those hours. It may span midnight.
    Period { from: i8, before: i8 },
    /// `at12` is noon.
    At(i8),
    /// `oclock` follows the hour of a time of day.
    OClock,
    /// `today=-1` is yesterday.
    Today(i8),
    /// `day` follows its count.
    Unit(Unit),
    /// `day:first` comes before its count.
    UnitFirst(Unit),
    /// `day:past` follows its count, and has the direction in it.
    Directed(Unit, i8),
    /// `day*2` has its count in it.
    Counted(Unit, i8),
    /// `day=-2` has both its count and its direction in it.
    Shift(Unit, i8),
    /// `past` is -1 and `future` is 1.
    Direction(i8),
    /// `one` is the "an" of "an hour".
    One,
    /// `and` joins two amounts.
    And,
    /// `ordinal` is the "rd" of "3rd".
    Ordinal,
    /// `filler` may stand between the parts of a date, as "of" does.
    Filler,
    /// `label` may stand around a date, as "updated" and "at" do.
    Label,
    /// `bound` makes an amount a limit, as "more than" does.
    Bound,
}

impl Meaning {
    pub fn parse(code: &str) -> Option<Self> {
        Some(match code {
            "oclock" => Self::OClock,
            "past" => Self::Direction(-1),
            "future" => Self::Direction(1),
            "one" => Self::One,
            "and" => Self::And,
            "ordinal" => Self::Ordinal,
            "filler" => Self::Filler,
            "label" => Self::Label,
            "bound" => Self::Bound,
            _ => {
                let end = code.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(code.len());
                return Self::with_detail(&code[..end], &code[end..]);
            }
        })
    }

    fn with_detail(name: &str, detail: &str) -> Option<Self> {
        let number = || detail.trim_start_matches(['=', '*']).parse().ok();
        let unit = match name {
            "M" | "m" => return Some(Self::Month { number: number()?, is_full: name == "M" }),
            "w" => return number().map(Self::Weekday),
            "at" => return number().map(Self::At),
            "today" => return number().map(Self::Today),
            "p" => {
                let (from, before) = detail.split_once('-')?;
                return Some(Self::Period {
                    from: from.parse().ok()?,
                    before: before.parse().ok()?,
                });
            }
            "year" => Unit::Year,
            "month" => Unit::Month,
            "week" => Unit::Week,
            "day" => Unit::Day,
            "hour" => Unit::Hour,
            "minute" => Unit::Minute,
            "second" => Unit::Second,
            _ => return None,
        };
        Some(match detail {
            "" => Self::Unit(unit),
            ":first" => Self::UnitFirst(unit),
            ":past" => Self::Directed(unit, -1),
            ":future" => Self::Directed(unit, 1),
            _ if detail.starts_with('*') => Self::Counted(unit, number()?),
            _ => Self::Shift(unit, number()?),
        })
    }

    pub fn month(self) -> Option<i8> {
        if let Self::Month { number, .. } = self { Some(number) } else { None }
    }

    pub fn weekday(self) -> Option<i8> {
        if let Self::Weekday(number) = self { Some(number) } else { None }
    }

    pub fn hour(self) -> Option<i8> {
        if let Self::At(hour) = self { Some(hour) } else { None }
    }

    pub fn today(self) -> Option<i8> {
        if let Self::Today(offset) = self { Some(offset) } else { None }
    }

    pub fn unit(self) -> Option<Unit> {
        if let Self::Unit(unit) = self { Some(unit) } else { None }
    }

    pub fn direction(self) -> Option<i8> {
        if let Self::Direction(sign) = self { Some(sign) } else { None }
    }

    /// Whether a text means the same without the word.
    pub fn is_padding(self) -> bool {
        matches!(self, Self::Filler | Self::Label)
    }
}
