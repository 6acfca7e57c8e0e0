//! A layout shows how one moment would be written: `Mon Jan 2 15:04:05 MST 2006`.

use jiff::Zoned;

use super::{MONTHS, WEEKDAYS};

/// None comes after another that it starts with.
const FIELDS: &str = "January Jan Monday Mon MST 002 01 02 03 04 05 06 15 1 2006 2 __2 _2 3 4 5 PM pm \
    -070000 -07:00:00 -0700 -07:00 -07 Z070000 Z07:00:00 Z0700 Z07:00 Z07";

pub(super) enum Piece<'a> {
    Literal(char),
    Field(&'static str),
    /// Of a second: a separator, then zeros for a fixed number of digits or nines for at most so many.
    Fraction {
        separator: char,
        digits: &'a str,
    },
}

pub(super) fn pieces(mut layout: &str) -> impl Iterator<Item = Piece<'_>> {
    let fields: Vec<_> = FIELDS.split(' ').collect();
    std::iter::from_fn(move || {
        let first = layout.chars().next()?;
        let after = layout.strip_prefix(first)?;
        let field = fields.iter().find_map(|&field| {
            let rest = layout.strip_prefix(field)?;
            let is_other = match field {
                "Jan" | "Mon" => rest.starts_with(|next: char| next.is_ascii_lowercase()),
                "_2" => rest.starts_with("006"),
                _ => false,
            };
            (!is_other).then_some((Piece::Field(field), rest))
        });
        let fraction = || {
            let digit = after.chars().next().filter(|digit| matches!((first, digit), ('.' | ',', '0' | '9')))?;
            let rest = Some(after.trim_start_matches(digit))
                .filter(|rest| !rest.starts_with(|it: char| it.is_ascii_digit()))?;
            Some((Piece::Fraction { separator: first, digits: after.strip_suffix(rest)? }, rest))
        };
        let (piece, rest) = field.or_else(fraction).unwrap_or((Piece::Literal(first), after));
        layout = rest;
        Some(piece)
    })
}

pub fn format(time: &Zoned, layout: &str) -> String {
    let mut out = String::new();
    for piece in pieces(layout) {
        match piece {
            Piece::Literal(character) => out.push(character),
            Piece::Field(name) => out.push_str(&field(time, name)),
            Piece::Fraction { separator, digits } => {
                let mut shown = format!("{:09}", time.subsec_nanosecond());
                shown.truncate(digits.len());
                let shown = if digits.starts_with('9') { shown.trim_end_matches('0') } else { &shown };
                out.extend((!shown.is_empty()).then_some(separator).into_iter().chain(shown.chars()));
            }
        }
    }
    out
}

fn field(time: &Zoned, field: &str) -> String {
    let name = |names: &[&str], place: i8| {
        let name = names.get(place as usize).copied().unwrap_or_default();
        name.chars().take(if field.len() == 3 { 3 } else { name.len() }).collect()
    };
    let number = match field {
        "January" | "Jan" => return name(&MONTHS, time.month() - 1),
        "Monday" | "Mon" => return name(&WEEKDAYS, time.weekday().to_sunday_zero_offset()),
        "PM" | "pm" if time.hour() >= 12 => return field.to_owned(),
        "PM" => return "AM".to_owned(),
        "pm" => return "am".to_owned(),
        "MST" if time.time_zone().iana_name().is_none() => return offset(time, "-0700"),
        "MST" => return time.time_zone().to_offset_info(time.timestamp()).abbreviation().to_owned(),
        "2006" => time.year(),
        "06" => time.year().rem_euclid(100),
        "002" | "__2" => time.day_of_year(),
        "1" | "01" => time.month().into(),
        "2" | "02" | "_2" => time.day().into(),
        "15" => time.hour().into(),
        "3" | "03" => ((time.hour() + 11) % 12 + 1).into(),
        "4" | "04" => time.minute().into(),
        "5" | "05" => time.second().into(),
        _ => return offset(time, field),
    };
    let width = field.len();
    if field.starts_with('_') { format!("{number:width$}") } else { format!("{number:0width$}") }
}

fn offset(time: &Zoned, field: &str) -> String {
    let seconds = time.offset().seconds();
    if seconds == 0 && field.starts_with('Z') {
        return "Z".to_owned();
    }
    let size = seconds.abs();
    let parts = [size / 3600, size / 60 % 60, size % 60].map(|part| format!("{part:02}"));
    let mut text =
        (if seconds < 0 { "-" } else { "+" }).to_owned() + &parts.join(if field.contains(':') { ":" } else { "" });
    text.truncate(field.len());
    text
}
