//! Values spelled as Go programs read them.

use std::time::Duration;

/// Reads what Go's `strconv.ParseBool` reads.
pub fn parse_go_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

/// Reads a Go duration such as `1h30m` or `0.5s`. A bare number is seconds, and `d` is a day.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut rest = text.trim();
    if rest.chars().all(is_numeric) {
        return Duration::try_from_secs_f64(rest.parse().ok()?).ok();
    }
    let mut seconds = 0.0;
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let unit_seconds = match unit {
            "ns" => 1e-9,
            "us" | "µs" => 1e-6,
            "ms" => 1e-3,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            "d" => 86400.0,
            _ => return None,
        };
        seconds += number.parse::<f64>().ok()? * unit_seconds;
        rest = tail;
    }
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_go_reads_them() {
        let cases = [("180s", 180_000), ("1h30m", 5_400_000), ("0.5s", 500), ("250ms", 250), ("45", 45_000), ("0", 0)];
        for (text, milliseconds) in cases {
            assert_eq!(parse_duration(text), Some(Duration::from_millis(milliseconds)), "{text}");
        }
        for text in ["", "s", "-5s", "5 minutes", "1m30", "1.2.3s", &format!("{}h", "9".repeat(400))] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }
}
