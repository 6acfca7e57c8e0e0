//! How long to wait, and for what.

use std::time::Duration;

/// Deadlines and pauses. Tests shorten them.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// How long a subscriber waits for a listing before it makes do with the pins in force.
    pub overdue: Duration,
    /// How long a listing may take, and how long a fetch may go without progress.
    pub silence: Duration,
    /// How long a fetch, or the upkeep of a mirror, may take in all.
    pub transfer: Duration,
    pub first_retry: Duration,
    pub longest_retry: Duration,
    /// What the pause between checks, or rebuilds, of one mirror grows to.
    pub repair_pause: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            overdue: Duration::from_secs(10),
            silence: Duration::from_secs(25),
            transfer: Duration::from_mins(15),
            first_retry: Duration::from_secs(1),
            longest_retry: Duration::from_secs(30),
            repair_pause: Duration::from_mins(1),
        }
    }
}

impl Timing {
    /// The pause after this many failures in a row.
    pub fn back_off(&self, failures: u32) -> Duration {
        self.first_retry.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1))).min(self.longest_retry)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Polling {
    /// Zero turns polling off.
    pub interval: Duration,
    pub jitter: Duration,
}

impl Polling {
    pub const OFF: Self = Self { interval: Duration::ZERO, jitter: Duration::ZERO };

    /// The pause before the next listing, if one is due at all. `chance` is a random number from 0 to 1.
    pub fn pause(self, timing: &Timing, failures: u32, chance: f64) -> Option<Duration> {
        // Settings can hold any duration, and a clock cannot.
        const LONGEST: Duration = Duration::from_hours(24 * 365);
        let interval = Some(self.interval.min(LONGEST)).filter(|interval| !interval.is_zero());
        if failures == 0 {
            return Some(interval? + self.jitter.min(LONGEST).mul_f64(chance));
        }
        // Repositories of one server fail together, and should not all come back to it together.
        Some(timing.back_off(failures).min(interval.unwrap_or(LONGEST)).mul_f64(1.0 - chance / 5.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_listing_is_due_after_the_interval_or_the_back_off() {
        let cases = [
            ("at rest", 120, 0, 0.0, Some(120)),
            ("with jitter", 120, 0, 0.5, Some(150)),
            ("polling is off", 0, 0, 0.5, None),
            ("first failure", 3600, 1, 0.0, Some(1)),
            ("third failure with polling off", 0, 3, 0.0, Some(4)),
            ("long outage", 3600, u32::MAX, 0.0, Some(30)),
            ("retries are spread", 3600, 9, 1.0, Some(24)),
            ("short interval", 2, 9, 0.0, Some(2)),
            ("absurd interval", u64::MAX, 0, 0.0, Some(365 * 24 * 3600)),
        ];
        for (story, interval, failures, chance, expected) in cases {
            let polling = Polling { interval: Duration::from_secs(interval), jitter: Duration::from_secs(60) };
            let pause = polling.pause(&Timing::default(), failures, chance);
            assert_eq!(pause, expected.map(Duration::from_secs), "{story}");
        }
    }
}
