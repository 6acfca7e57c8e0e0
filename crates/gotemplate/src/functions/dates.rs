//! Times and durations.

use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Span, Timestamp, Zoned};

use super::Type::{Any, Duration, Int, Text, Time};
use super::{Call, Function, fixed};
use crate::error::{Fault, Outcome, forgive};
use crate::format;
use crate::time::{self, SECOND, format_duration, parse_duration};
use crate::value::{IntType, Value};

pub static TABLE: &[Function] = &[
    fixed("now", &[], |c| Ok(utc(c.context.options.now).into())),
    fixed("date", &[Text, Any], |c| write(c, &c.text(0), &moment(c, 1, "UTC")?)),
    fixed("dateInZone date_in_zone", &[Text, Any, Text], |c| write(c, &c.text(0), &moment(c, 1, &c.text(2))?)),
    fixed("htmlDate", &[Any], |c| write(c, "2006-01-02", &moment(c, 0, "UTC")?)),
    fixed("htmlDateInZone", &[Any, Text], |c| write(c, "2006-01-02", &moment(c, 0, &c.text(1))?)),
    fixed("toDate", &[Text, Text], |c| Ok(forgive(read(c))?.unwrap_or_else(|| utc(ZERO_TIME).into()))),
    fixed("mustToDate", &[Text, Text], read),
    fixed("dateModify date_modify", &[Text, Time], |c| shift(time(c, 1)?, parse_duration(&c.text(0)).unwrap_or(0))),
    fixed("mustDateModify must_date_modify", &[Text, Time], |c| {
        shift(time(c, 1)?, parse_duration(&c.text(0)).ok_or_else(|| fault!("invalid duration; write it like -1h30m"))?)
    }),
    fixed("unixEpoch", &[Time], |c| Ok(since_1970(c, SECOND)?.to_string().into())),
    fixed("ago", &[Any], |c| {
        let elapsed = between(moment(c, 0, "UTC")?.timestamp(), c.context.options.now);
        Ok(format_duration(elapsed.saturating_add(elapsed.signum() * SECOND / 2) / SECOND * SECOND).into())
    }),
    fixed("duration", &[Any], |c| {
        let seconds = if let Value::Int(int, IntType::Int64) = c.get(0) { int } else { c.text(0).parse().unwrap_or(0) };
        Ok(format_duration(seconds.wrapping_mul(SECOND)).into())
    }),
    fixed("durationRound", &[Any], round_duration),
];

pub static TIME_METHODS: &[Function] = &[
    fixed("Format", &[Text], |c| write(c, &c.text(1), time(c, 0)?)),
    fixed("String", &[], spell),
    fixed("UTC Local", &[], |c| Ok(utc(time(c, 0)?.timestamp()).into())),
    fixed("Unix", &[], |c| since_1970(c, SECOND).map(Value::int64)),
    fixed("UnixMilli", &[], |c| since_1970(c, 1_000_000).map(Value::int64)),
    fixed("UnixMicro", &[], |c| since_1970(c, 1_000).map(Value::int64)),
    fixed("UnixNano", &[], |c| since_1970(c, 1).map(Value::int64)),
    fixed("Year", &[], |c| Ok(Value::int(time(c, 0)?.year().into()))),
    fixed("Month", &[], |c| Ok(Value::Int(time(c, 0)?.month().into(), IntType::Month))),
    fixed("Day", &[], |c| Ok(Value::int(time(c, 0)?.day().into()))),
    fixed("YearDay", &[], |c| Ok(Value::int(time(c, 0)?.day_of_year().into()))),
    fixed("Weekday", &[], |c| Ok(Value::Int(time(c, 0)?.weekday().to_sunday_zero_offset().into(), IntType::Weekday))),
    fixed("Hour", &[], |c| Ok(Value::int(time(c, 0)?.hour().into()))),
    fixed("Minute", &[], |c| Ok(Value::int(time(c, 0)?.minute().into()))),
    fixed("Second", &[], |c| Ok(Value::int(time(c, 0)?.second().into()))),
    fixed("Nanosecond", &[], |c| Ok(Value::int(time(c, 0)?.subsec_nanosecond().into()))),
    fixed("IsZero", &[], |c| Ok((time(c, 0)?.timestamp() == ZERO_TIME).into())),
    fixed("Before", &[Time], |c| Ok((time(c, 0)? < time(c, 1)?).into())),
    fixed("After", &[Time], |c| Ok((time(c, 0)? > time(c, 1)?).into())),
    fixed("Equal", &[Time], |c| Ok((time(c, 0)? == time(c, 1)?).into())),
    fixed("Compare", &[Time], |c| Ok(Value::int(time(c, 0)?.cmp(time(c, 1)?) as i64))),
    fixed("Sub", &[Time], |c| {
        Ok(Value::Int(between(time(c, 1)?.timestamp(), time(c, 0)?.timestamp()), IntType::Duration))
    }),
    fixed("Add", &[Duration], |c| shift(time(c, 0)?, c.int(1))),
    fixed("AddDate", &[Int, Int, Int], |c| {
        add_date(time(c, 0)?, [c.int(1), c.int(2), c.int(3)]).map(Value::from).map_err(out_of_range)
    }),
    fixed("Truncate", &[Duration], |c| shift(time(c, 0)?, -excess(c)?)),
    fixed("Round", &[Duration], |c| shift(time(c, 0)?, to_the_nearest(excess(c)?, c.int(1)))),
    // A location is its name here.
    fixed("In", &[Text], |c| Ok(time(c, 0)?.with_time_zone(zone(&c.text(1))?).into())),
    fixed("Location", &[], |c| Ok(time(c, 0)?.time_zone().iana_name().unwrap_or_default().into())),
    fixed("IsDST", &[], |c| time(c, 0).map(|it| it.time_zone().to_offset_info(it.timestamp()).dst().is_dst().into())),
];

pub static DURATION_METHODS: &[Function] = &[
    fixed("String", &[], spell),
    fixed("Hours", &[], |c| Ok((c.int(0) as f64 / 3600e9).into())),
    fixed("Minutes", &[], |c| Ok((c.int(0) as f64 / 60e9).into())),
    fixed("Seconds", &[], |c| Ok((c.int(0) as f64 / 1e9).into())),
    fixed("Milliseconds", &[], |c| Ok(Value::int64(c.int(0) / 1_000_000))),
    fixed("Microseconds", &[], |c| Ok(Value::int64(c.int(0) / 1_000))),
    fixed("Nanoseconds", &[], |c| Ok(Value::int64(c.int(0)))),
    fixed("Abs", &[], |c| Ok(Value::Int(c.int(0).saturating_abs(), IntType::Duration))),
    fixed("Truncate", &[Duration], |c| Ok(Value::Int(c.int(0) - c.int(0) % c.int(1).max(1), IntType::Duration))),
    fixed("Round", &[Duration], |c| {
        let change = to_the_nearest((c.int(0) % c.int(1).max(1)).abs(), c.int(1));
        Ok(Value::Int(c.int(0).saturating_add(change * c.int(0).signum()), IntType::Duration))
    }),
];

/// Of a month or a weekday.
pub static NAME_METHODS: &[Function] = &[fixed("String", &[], spell)];

/// The first moment of the year 1.
const ZERO_TIME: Timestamp = Timestamp::constant(-62_135_596_800, 0);

fn utc(timestamp: Timestamp) -> Zoned {
    timestamp.to_zoned(TimeZone::UTC)
}

fn out_of_range(_: jiff::Error) -> Fault {
    fault!(Unsupported: "times beyond the year 9999 are not supported")
}

fn spell(call: &Call) -> Outcome<Value> {
    format::to_text(&call.get(0), call.budget).map(Value::Text)
}

fn time<'a>(call: &Call<'a>, place: usize) -> Outcome<&'a Zoned> {
    if let Some(Value::Time(time)) = call.arguments.get(place) { Ok(time) } else { Err(fault!("expected a time")) }
}

/// As in Sprig, what is neither a time nor an integer stands for now, and an unknown zone for UTC.
fn moment(call: &Call, place: usize, zone_name: &str) -> Outcome<Zoned> {
    let timestamp = match call.get(place) {
        Value::Time(time) => time.timestamp(),
        Value::Int(seconds, IntType::Int | IntType::Int64) => Timestamp::from_second(seconds).map_err(out_of_range)?,
        _ => call.context.options.now,
    };
    Ok(timestamp.to_zoned(zone(zone_name).unwrap_or(TimeZone::UTC)))
}

fn zone(name: &str) -> Outcome<TimeZone> {
    let found = TimeZoneDatabase::bundled().get(name).ok().filter(|found| found.iana_name() == Some(name));
    found.ok_or_else(|| fault!("unknown time zone; write it like Europe/Paris"))
}

/// How far a time is past a multiple of a duration. Go counts those from the year 1, so weeks begin on Monday.
fn excess(call: &Call) -> Outcome<i64> {
    let elapsed = time(call, 0)?.timestamp().as_nanosecond() - ZERO_TIME.as_nanosecond();
    Ok(elapsed.rem_euclid(call.int(1).max(1).into()) as i64)
}

/// What to add to reach the nearest multiple of `unit`. A half goes up.
fn to_the_nearest(excess: i64, unit: i64) -> i64 {
    let lack = unit.max(1) - excess;
    if excess < lack { -excess } else { lack }
}

fn write(call: &Call, layout: &str, time: &Zoned) -> Outcome<Value> {
    call.budget.step(layout.len()).map(|()| time::format(time, layout).into())
}

fn read(call: &Call) -> Outcome<Value> {
    call.budget.step(call.bytes(0).len())?;
    let time = time::parse(&call.text(0), &call.text(1));
    time.map(Value::from).ok_or_else(|| fault!("the text is not a time in this layout"))
}

fn shift(time: &Zoned, nanoseconds: i64) -> Outcome<Value> {
    time.checked_add(SignedDuration::from_nanos(nanoseconds)).map(Value::from).map_err(out_of_range)
}

/// In nanoseconds, which reach 292 years.
fn between(earlier: Timestamp, later: Timestamp) -> i64 {
    (later.as_nanosecond() - earlier.as_nanosecond()).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn since_1970(call: &Call, unit: i64) -> Outcome<i64> {
    Ok(time(call, 0)?.timestamp().as_nanosecond().div_euclid(unit.into()) as i64)
}

/// Days that a month lacks spill into the next.
fn add_date(time: &Zoned, [years, months, days]: [i64; 3]) -> Result<Zoned, jiff::Error> {
    let months = Span::new().try_months(years.saturating_mul(12).saturating_add(months))?;
    let days = Span::new().try_days(days.saturating_add(i64::from(time.day()) - 1))?;
    time.datetime().first_of_month().checked_add(months)?.checked_add(days)?.to_zoned(time.time_zone().clone())
}

fn round_duration(call: &Call) -> Outcome<Value> {
    const DAY: u64 = 86400;
    let nanoseconds = match call.get(0) {
        Value::Int(nanoseconds, IntType::Int64) => nanoseconds,
        Value::Time(time) => between(time.timestamp(), call.context.options.now),
        _ => parse_duration(&call.text(0)).unwrap_or(0),
    };
    let units = [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (3600, "h"), (60, "m"), (1, "s")];
    let mut units = units.into_iter().map(|(seconds, name)| (seconds * SECOND.unsigned_abs(), name));
    let size = nanoseconds.unsigned_abs();
    Ok(units
        .find(|(unit, _)| size > *unit)
        .map_or("0s".to_owned(), |(unit, name)| format!("{}{name}", size / unit))
        .into())
}
