//! How long a service asks to be left alone.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;

/// GitHub's advice where no header says more.
const UNSTATED: i64 = 60;
/// No host counts over more than an hour, and a wrong header must not stop a generator for good.
const LONGEST: i64 = 3600;

/// The headers that bear on it.
#[derive(Clone, Debug, Default)]
pub(super) struct Limits {
    retry_after: Option<i64>,
    /// Seconds until a budget that is used up is filled again.
    refill: Option<i64>,
    is_used_up: bool,
}

impl Limits {
    pub fn read<'a>(header: impl Fn(&str) -> Option<&'a str>, now: Timestamp) -> Self {
        let date = |text: &str| DateTimeParser::new().parse_timestamp(text).ok().map(Timestamp::as_second);
        // The server's own clock measures the distance to the times that it names.
        let now = header("date").and_then(date).unwrap_or(now.as_second());
        let number = |name: &str| header(&format!("x-{name}")).or_else(|| header(name))?.trim().parse::<i64>().ok();
        let retry_after =
            header("retry-after").and_then(|text| text.trim().parse().ok().or(date(text).map(|at| at - now)));
        let is_used_up = number("ratelimit-remaining") == Some(0);
        // Most give a time, and some a number of seconds.
        let reset = number("ratelimit-reset").map(|reset| if reset > 1_000_000_000 { reset - now } else { reset });
        Self { retry_after, refill: reset.filter(|_| is_used_up), is_used_up }
    }

    /// None unless the request was refused for a rate limit. GitHub may say so only in its `message`.
    pub fn refusal(&self, status: u16, message: &str) -> Option<Duration> {
        let is_limited = match status {
            429 => true,
            403 => self.is_used_up || self.retry_after.is_some() || message.contains("rate limit"),
            503 => self.retry_after.is_some(),
            _ => false,
        };
        is_limited.then(|| seconds(self.retry_after.or(self.refill).unwrap_or(UNSTATED)))
    }

    /// Azure DevOps asks for a pause in an answer that succeeds.
    pub fn pause(&self) -> Option<Duration> {
        self.retry_after.map(seconds)
    }
}

fn seconds(count: i64) -> Duration {
    Duration::from_secs(count.clamp(1, LONGEST).unsigned_abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_hosts_way_to_refuse_gives_the_wait() {
        let now: Timestamp = "2030-01-01T00:00:00Z".parse().unwrap();
        let reset = (now.as_second() + 900).to_string();
        let [used_up, reset_at] = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", &*reset)];
        let cases = [
            ("GitHub's budget", 403, vec![used_up, reset_at], "", Some(900)),
            ("by its clock", 403, vec![used_up, reset_at, ("date", "Tue, 01 Jan 2030 00:10:00 GMT")], "", Some(300)),
            ("GitHub's burst", 403, vec![("retry-after", "30"), reset_at], "", Some(30)),
            ("only in words", 403, vec![reset_at], "You have exceeded a secondary rate limit", Some(60)),
            ("no right", 403, vec![("x-ratelimit-remaining", "7"), reset_at], "Forbidden", None),
            ("GitLab", 429, vec![("ratelimit-remaining", "0"), ("ratelimit-reset", &reset)], "", Some(900)),
            ("in seconds", 429, vec![used_up, ("x-ratelimit-reset", "45")], "", Some(45)),
            ("a date", 503, vec![("retry-after", "Tue, 01 Jan 2030 00:02:00 GMT")], "", Some(120)),
            ("an outage", 503, vec![], "", None),
            ("absurd", 429, vec![("retry-after", "9223372036854775807")], "", Some(3600)),
            ("in the past", 429, vec![("retry-after", "-5")], "", Some(1)),
            ("rubbish", 429, vec![("retry-after", "soon")], "", Some(60)),
        ];
        for (story, status, headers, message, wait) in cases {
            let limits = Limits::read(|name| headers.iter().find(|it| it.0 == name).map(|it| it.1), now);
            assert_eq!(limits.refusal(status, message), wait.map(Duration::from_secs), "{story}");
        }
    }
}
