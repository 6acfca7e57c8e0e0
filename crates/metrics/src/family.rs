//! A counter or a histogram with labels, whose series are bounded in number and size.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::Page;

const MAX_SERIES: usize = 8192;
const MAX_VALUE_BYTES: usize = 512;
/// A family that is full drops the series that have not moved for so long.
const IDLE: Duration = Duration::from_secs(3600);
/// Every label of the series that counts what a full family has no room for.
const OVERFLOW: &str = "(other)";
const SEPARATOR: char = '\0';

pub struct Family {
    name: &'static str,
    help: &'static str,
    labels: &'static [&'static str],
    /// Empty for a counter.
    bounds: &'static [f64],
    state: Mutex<State>,
}

struct State {
    /// By the values of the labels, each with a separator after it.
    series: BTreeMap<Box<str>, Series>,
    swept_at: Option<Instant>,
}

struct Series {
    sum: f64,
    /// How many values were up to each bound and above the one before. The last has those above all.
    buckets: Box<[u64]>,
    moved_at: Instant,
}

impl Family {
    pub(crate) const fn counter(name: &'static str, help: &'static str, labels: &'static [&'static str]) -> Self {
        Self::histogram(name, help, labels, &[])
    }

    pub(crate) const fn histogram(
        name: &'static str,
        help: &'static str,
        labels: &'static [&'static str],
        bounds: &'static [f64],
    ) -> Self {
        Self { name, help, labels, bounds, state: Mutex::new(State { series: BTreeMap::new(), swept_at: None }) }
    }

    /// Adds one to a counter. `values` are those of its labels, in order.
    pub fn count(&self, values: &[&str]) {
        self.record(values, 1.0, Instant::now());
    }

    /// Adds one or nothing. A series that begins at zero lets a query see its first rise.
    pub fn count_if(&self, values: &[&str], has_happened: bool) {
        self.record(values, u8::from(has_happened).into(), Instant::now());
    }

    /// Adds to a histogram.
    pub fn observe(&self, values: &[&str], took: Duration) {
        self.record(values, took.as_secs_f64(), Instant::now());
    }

    fn record(&self, values: &[&str], amount: f64, now: Instant) {
        debug_assert_eq!(values.len(), self.labels.len(), "{}", self.name);
        let mut key = key(values.iter().copied());
        let mut state = self.state.lock();
        if !state.series.contains_key(key.as_str()) && !state.make_room(now) {
            key = self::key(values.iter().map(|_| OVERFLOW));
        }
        let count = if self.bounds.is_empty() { 0 } else { self.bounds.len() + 1 };
        let new = || Series { sum: 0.0, buckets: vec![0; count].into(), moved_at: now };
        let series = state.series.entry(key.into()).or_insert_with(new);
        (series.sum, series.moved_at) = (series.sum + amount, now);
        if let Some(bucket) = series.buckets.get_mut(self.bounds.partition_point(|bound| *bound < amount)) {
            *bucket += 1;
        }
    }

    /// Drops the series of things that are gone. `exists` gets the values of the labels.
    pub fn retain(&self, exists: impl Fn(&[&str]) -> bool) {
        self.state.lock().series.retain(|key, _| {
            let values: Vec<&str> = key.split_terminator(SEPARATOR).collect();
            values.first() == Some(&OVERFLOW) || exists(&values)
        });
    }

    pub fn write(&self, page: &mut Page<'_>) {
        page.begin(self.name, if self.bounds.is_empty() { "counter" } else { "histogram" }, self.help);
        let bounds: Vec<String> = self.bounds.iter().map(f64::to_string).chain(["+Inf".to_owned()]).collect();
        for (key, series) in &self.state.lock().series {
            let labels: Vec<_> = self.labels.iter().copied().zip(key.split_terminator(SEPARATOR)).collect();
            if self.bounds.is_empty() {
                page.sample(&[&labels], series.sum);
                continue;
            }
            let mut count = 0_u64;
            for (bound, within) in bounds.iter().zip(&series.buckets) {
                count += within;
                page.sample_of("_bucket", &[&labels, &[("le", bound.as_str())]], count as f64);
            }
            page.sample_of("_sum", &[&labels], series.sum);
            page.sample_of("_count", &[&labels], count as f64);
        }
    }
}

impl State {
    fn make_room(&mut self, now: Instant) -> bool {
        if self.series.len() >= MAX_SERIES && self.swept_at.is_none_or(|then| now - then > IDLE / 60) {
            self.series.retain(|_, series| now - series.moved_at < IDLE);
            self.swept_at = Some(now);
        }
        self.series.len() < MAX_SERIES
    }
}

fn key<'a>(values: impl Iterator<Item = &'a str>) -> String {
    let mut key = String::new();
    for value in values {
        let kept = value.char_indices().take_while(|(at, _)| *at < MAX_VALUE_BYTES).map(|(_, character)| character);
        key.extend(kept.filter(|character| *character != SEPARATOR).chain([SEPARATOR]));
    }
    key
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::text_of;

    fn samples(family: &Family) -> Vec<String> {
        text_of(|page| family.write(page)).lines().skip(2).map(str::to_owned).collect()
    }

    #[test]
    fn a_bucket_includes_its_bound_and_those_below() {
        let family = Family::histogram("t", "T.", &["a"], &[0.5, 2.0]);
        [500, 1000, 3000].into_iter().for_each(|millis| family.observe(&[""], Duration::from_millis(millis)));
        let expected = [
            r#"t_bucket{a="",le="0.5"} 1"#,
            r#"t_bucket{a="",le="2"} 2"#,
            r#"t_bucket{a="",le="+Inf"} 3"#,
            r#"t_sum{a=""} 4.5"#,
            r#"t_count{a=""} 3"#,
        ];
        assert_eq!(samples(&family), expected);
    }

    #[test]
    fn a_full_family_keeps_its_total_and_makes_room_later() {
        let (family, now) = (Family::counter("n", "N.", &["a"]), Instant::now());
        (0..MAX_SERIES + 5).for_each(|number| family.record(&[&number.to_string()], 1.0, now));
        assert_eq!(samples(&family).len(), MAX_SERIES + 1);
        assert!(samples(&family).contains(&r#"n{a="(other)"} 5"#.to_owned()));
        family.record(&["0"], 1.0, now + IDLE);
        family.record(&["new"], 1.0, now + IDLE);
        assert_eq!(samples(&family), [r#"n{a="0"} 2"#, r#"n{a="new"} 1"#]);
        family.retain(|values| values == ["new"]);
        assert_eq!(samples(&family), [r#"n{a="new"} 1"#]);
    }
}
