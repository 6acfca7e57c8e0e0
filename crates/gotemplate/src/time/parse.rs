//! Reads a time by a layout.

use jiff::Zoned;
use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};

use super::layout::{Piece, pieces};
use super::{MONTHS, WEEKDAYS};

pub fn parse(layout: &str, text: &str) -> Option<Zoned> {
    let (mut reader, mut pieces) = (Reader { rest: text, ..Reader::default() }, pieces(layout).peekable());
    while let Some(piece) = pieces.next() {
        match piece {
            Piece::Literal(' ') => {
                while pieces.next_if(|piece| matches!(piece, Piece::Literal(' '))).is_some() {}
                if !reader.rest.is_empty() {
                    reader.rest = reader.rest.strip_prefix(' ')?.trim_start_matches(' ');
                }
            }
            Piece::Literal(character) => reader.rest = reader.rest.strip_prefix(character)?,
            Piece::Fraction { digits, .. } if digits.starts_with('9') => _ = reader.fraction(),
            Piece::Fraction { digits, .. } => _ = reader.fraction().filter(|length| *length == digits.len())?,
            Piece::Field(field) => {
                reader.field(field)?;
                if matches!(field, "5" | "05") && !matches!(pieces.peek(), Some(Piece::Fraction { .. })) {
                    reader.fraction();
                }
            }
        }
    }
    reader.finish()
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    year: i16,
    month: Option<i8>,
    day: Option<i8>,
    day_of_year: Option<i16>,
    hour: i8,
    is_afternoon: Option<bool>,
    minute: i8,
    second: i8,
    nanosecond: i32,
    offset_seconds: i32,
}

impl<'a> Reader<'a> {
    fn take(&mut self, most: usize, is_wanted: fn(&u8) -> bool) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(self.rest.bytes().take(most).take_while(is_wanted).count())?;
        self.rest = rest;
        Some(taken)
    }

    fn number<T: std::str::FromStr>(&mut self, least_digits: usize, most_digits: usize) -> Option<T> {
        self.take(most_digits, u8::is_ascii_digit).filter(|digits| digits.len() >= least_digits)?.parse().ok()
    }

    /// The place of the name that comes next, in any case.
    fn name(&mut self, names: &[&str], is_short: bool) -> Option<i8> {
        let (place, rest) = (0..).zip(names).find_map(|(place, name)| {
            let name = if is_short { name.get(..3)? } else { name };
            let (word, rest) = self.rest.split_at_checked(name.len())?;
            word.eq_ignore_ascii_case(name).then_some((place, rest))
        })?;
        self.rest = rest;
        Some(place)
    }

    fn field(&mut self, field: &str) -> Option<()> {
        if field.starts_with('_') {
            self.take(field.len() - 1, |byte| *byte == b' ');
        }
        let least = if field.starts_with('0') { field.len() } else { 1 };
        match field {
            "January" | "Jan" => self.month = Some(self.name(&MONTHS, field == "Jan")? + 1),
            "Monday" | "Mon" => _ = self.name(&WEEKDAYS, field == "Mon")?,
            "PM" | "pm" => self.is_afternoon = Some(self.name(&["AM", "PM"], false)? == 1),
            "2006" => self.year = self.number(4, 4)?,
            "06" => self.year = self.number(2, 2).map(|year: i16| year + if year >= 69 { 1900 } else { 2000 })?,
            "002" | "__2" => self.day_of_year = Some(self.number(least, 3)?),
            "1" | "01" => self.month = Some(self.number(least, 2)?),
            "2" | "02" | "_2" => self.day = Some(self.number(least, 2)?),
            "15" => self.hour = self.number(1, 2).filter(|hour| *hour < 24)?,
            "3" | "03" => self.hour = self.number(least, 2).filter(|hour| *hour <= 12)?,
            "4" | "04" => self.minute = self.number(least, 2)?,
            "5" | "05" => self.second = self.number(least, 2)?,
            // Go knows no abbreviation but the local zone's, and gives the others no offset.
            "MST" => _ = self.take(5, u8::is_ascii_uppercase).filter(|name| name.len() >= 3)?,
            _ => self.offset_seconds = self.offset(field)?,
        }
        Some(())
    }

    fn offset(&mut self, field: &str) -> Option<i32> {
        let sign = match self.take(1, |byte| b"Z+-".contains(byte))? {
            "Z" if field.starts_with('Z') => return Some(0),
            "+" => 1,
            "-" => -1,
            _ => return None,
        };
        let mut seconds = 0;
        for (unit, most) in
            [(3600, 24), (60, 60), (1, 60)].into_iter().take(field.matches(char::is_numeric).count() / 2)
        {
            if unit < 3600 && field.contains(':') {
                self.rest = self.rest.strip_prefix(':')?;
            }
            seconds += unit * self.number(2, 2).filter(|count: &i32| *count <= most)?;
        }
        Some(sign * seconds)
    }

    /// How many digits it had, if a fraction of a second comes next.
    fn fraction(&mut self) -> Option<usize> {
        self.rest =
            self.rest.strip_prefix(['.', ',']).filter(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))?;
        let digits = self.take(usize::MAX, u8::is_ascii_digit)?;
        self.nanosecond = format!("{digits:0<9.9}").parse().ok()?;
        Some(digits.len())
    }

    fn finish(self) -> Option<Zoned> {
        let hour = match (self.is_afternoon, self.hour) {
            (Some(true), hour @ 0..12) => hour + 12,
            (Some(false), 12) => 0,
            (_, hour) => hour,
        };
        let mut date = Date::new(self.year, self.month.unwrap_or(1), self.day.unwrap_or(1)).ok()?;
        if let Some(day) = self.day_of_year {
            date = date.with().day_of_year(day).build().ok()?;
        }
        let agrees =
            self.month.is_none_or(|month| month == date.month()) && self.day.is_none_or(|day| day == date.day());
        let time = Time::new(hour, self.minute, self.second, self.nanosecond).ok()?;
        let zone = TimeZone::fixed(Offset::from_seconds(self.offset_seconds).ok()?);
        date.to_datetime(time).to_zoned(zone).ok().filter(|_| agrees && self.rest.is_empty())
    }
}
