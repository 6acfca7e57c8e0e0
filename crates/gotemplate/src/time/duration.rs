//! Durations in nanoseconds, spelled like `-1h30m0.5s`.

pub const SECOND: i64 = 1_000_000_000;

/// Stricter than the durations of settings, and signed and exact.
pub fn parse_duration(text: &str) -> Option<i64> {
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let (mut rest, mut total) = (text.strip_prefix(['+', '-']).unwrap_or(text), 0_i64);
    if rest == "0" {
        return Some(0);
    }
    loop {
        let (number, tail) = rest.split_at_checked(rest.find(|character| !is_numeric(character))?)?;
        let (unit, tail) = tail.split_at_checked(tail.find(is_numeric).unwrap_or(tail.len()))?;
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => 60 * SECOND,
            "h" => 3600 * SECOND,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let fraction = format!("0.{fraction}").parse::<f64>().ok()? * unit as f64;
        let whole = format!("0{whole}").parse::<i64>().ok()?.checked_mul(unit)?;
        (rest, total) = (tail, total.checked_add(whole)?.checked_add(fraction as i64)?);
        if rest.is_empty() {
            return Some(if text.starts_with('-') { -total } else { total });
        }
    }
}

pub fn format_duration(nanoseconds: i64) -> String {
    let scaled = |count: u64, decimals: usize| {
        let scale = 10_u64.pow(decimals as u32);
        let fraction = format!(".{:0decimals$}", count % scale);
        format!("{}{}", count / scale, fraction.trim_end_matches('0').trim_end_matches('.'))
    };
    let (sign, size) = (if nanoseconds < 0 { "-" } else { "" }, nanoseconds.unsigned_abs());
    let minute = 60 * SECOND.unsigned_abs();
    let (minutes, seconds) = (size / minute, scaled(size % minute, 9));
    match size {
        0 => "0s".to_owned(),
        1..1_000 => format!("{sign}{size}ns"),
        1_000..1_000_000 => format!("{sign}{}µs", scaled(size, 3)),
        1_000_000..1_000_000_000 => format!("{sign}{}ms", scaled(size, 6)),
        _ if minutes == 0 => format!("{sign}{seconds}s"),
        _ if minutes < 60 => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}
