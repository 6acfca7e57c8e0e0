//! Five-field cron schedules as Argo CD's cron library reads them, on a wall clock.

use jiff::civil::{Date, DateTime};

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
/// More steps than any search needs: the 29th of February comes at least every eight years.
const MAX_STEPS: usize = 9 * (31 + 12);

#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    minutes: Field,
    hours: Field,
    days: Field,
    months: Field,
    weekdays: Field,
}

#[derive(Clone, Copy, Debug, Default)]
struct Field {
    bits: u64,
    /// Written as `*` or `?`, which matters for how the two kinds of day combine.
    is_any: bool,
}

impl Field {
    /// `names` stand for the numbers from `least` on.
    fn parse(text: &str, what: &str, least: u8, most: u8, names: &[&str]) -> Result<Self, String> {
        let number = |text: &str| {
            let named = names.iter().zip(least..).find(|(name, _)| name.eq_ignore_ascii_case(text));
            let number = named.map(|(_, number)| number).or(text.parse().ok());
            let in_range = number.filter(|number| (least..=most).contains(number));
            in_range.ok_or_else(|| format!("the {what} {text:?} is not from {least} to {most}"))
        };
        let mut field = Self::default();
        for item in text.split(',').filter(|item| !item.is_empty()) {
            let (range, step) = item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
            let is_any = matches!(range, "*" | "?");
            let (first, last) = match range.split_once('-') {
                _ if is_any => (least, most),
                Some((first, last)) => (number(first)?, number(last)?),
                None => (number(range)?, if step.is_some() { most } else { number(range)? }),
            };
            let step = step.map_or(Some(1), |step| step.parse().ok().filter(|step| *step > 0));
            let step = step.ok_or_else(|| format!("the step of {item:?} is not a number above 0"))?;
            if first > last {
                return Err(format!("the range {range:?} runs backwards"));
            }
            (first..=last).step_by(step).for_each(|number| field.bits |= 1 << number);
            field.is_any |= is_any && step == 1;
        }
        Ok(field)
    }

    fn has(self, number: i8) -> bool {
        self.bits >> number & 1 == 1
    }
}

impl Schedule {
    pub fn parse(text: &str) -> Result<Self, String> {
        let fields = match text.trim() {
            "@yearly" | "@annually" => "0 0 1 1 *",
            "@monthly" => "0 0 1 * *",
            "@weekly" => "0 0 * * 0",
            "@daily" | "@midnight" => "0 0 * * *",
            "@hourly" => "0 * * * *",
            fields => fields,
        };
        let [minutes, hours, days, months, weekdays] = fields.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err("it needs five fields: minute, hour, day, month and weekday".to_owned());
        };
        let schedule = Self {
            minutes: Field::parse(minutes, "minute", 0, 59, &[])?,
            hours: Field::parse(hours, "hour", 0, 23, &[])?,
            days: Field::parse(days, "day", 1, 31, &[])?,
            months: Field::parse(months, "month", 1, 12, &MONTHS)?,
            weekdays: Field::parse(weekdays, "weekday", 0, 6, &WEEKDAYS)?,
        };
        schedule.first_after(DateTime::ZERO).map(|_| schedule).ok_or_else(|| "that time never comes".to_owned())
    }

    pub fn first_after(&self, time: DateTime) -> Option<DateTime> {
        let next = |day: &Date| if self.months.has(day.month()) { *day } else { day.last_of_month() }.tomorrow().ok();
        let mut days = std::iter::successors(Some(time.date()), next).take(MAX_STEPS);
        days.find_map(|day| self.times_on(day).find(|start| *start > time))
    }

    pub fn last_until(&self, time: DateTime) -> Option<DateTime> {
        let next = |day: &Date| if self.months.has(day.month()) { *day } else { day.first_of_month() }.yesterday().ok();
        let mut days = std::iter::successors(Some(time.date()), next).take(MAX_STEPS);
        days.find_map(|day| self.times_on(day).rfind(|start| *start <= time))
    }

    fn times_on(&self, day: Date) -> impl DoubleEndedIterator<Item = DateTime> {
        let (by_number, by_weekday) =
            (self.days.has(day.day()), self.weekdays.has(day.weekday().to_sunday_zero_offset()));
        // Where both are given, either is enough.
        let is_day =
            if self.days.is_any || self.weekdays.is_any { by_number && by_weekday } else { by_number || by_weekday };
        let hours = 0..if is_day && self.months.has(day.month()) { 24 } else { 0 };
        let times =
            move |hour| (0..60).filter(|minute| self.minutes.has(*minute)).map(move |it| day.at(hour, it, 0, 0));
        hours.filter(|hour| self.hours.has(*hour)).flat_map(times)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_names_its_last_and_next_times() {
        // A Wednesday.
        let now: DateTime = "2025-01-15T10:30:00".parse().unwrap();
        let cases = [
            ("* * * * *", "2025-01-15T10:30", "2025-01-15T10:31"),
            ("5/20 * * * ?", "2025-01-15T10:25", "2025-01-15T10:45"),
            ("0 9-17/4,22 * * *", "2025-01-15T09:00", "2025-01-15T13:00"),
            ("0 22 * * Fri-SAT", "2025-01-11T22:00", "2025-01-17T22:00"),
            ("0 0 1 * mon", "2025-01-13T00:00", "2025-01-20T00:00"),
            ("0 0 */10 * thu", "2025-01-11T00:00", "2025-01-16T00:00"),
            ("0 0 */1 * thu", "2025-01-09T00:00", "2025-01-16T00:00"),
            ("0 0 29 feb *", "2024-02-29T00:00", "2028-02-29T00:00"),
            ("@weekly", "2025-01-12T00:00", "2025-01-19T00:00"),
        ];
        for (text, last, next) in cases {
            let schedule = Schedule::parse(text).unwrap();
            assert_eq!(schedule.last_until(now), last.parse().ok(), "{text}");
            assert_eq!(schedule.first_after(now), next.parse().ok(), "{text}");
        }
    }

    #[test]
    fn a_malformed_schedule_says_why() {
        let cases = [
            ("", "five fields"),
            ("0 0 0 * * *", "five fields"),
            ("@every 1h", "five fields"),
            ("60 * * * *", "minute \"60\""),
            ("* * L * *", "day \"L\""),
            ("* * * * 7", "weekday \"7\""),
            ("* 22-6 * * *", "backwards"),
            ("*/0 * * * *", "step"),
            ("0 0 30 2 *", "never"),
            (", * * * *", "never"),
        ];
        for (text, cause) in cases {
            let error = Schedule::parse(text).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
