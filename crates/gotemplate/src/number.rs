//! Numbers as Go's `strconv` reads them.

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// An underscore may only stand between digits, or between the prefix and a digit.
fn without_underscores(text: &str) -> Option<String> {
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    let is_digit = |character: char| character.is_digit(if is_hex { 16 } else { 10 });
    let is_well_placed = |(at, _): (usize, &str)| {
        let (before, after) = (text.get(..at).unwrap_or_default(), text.get(at + 1..).unwrap_or_default());
        (before.ends_with(is_digit) || matches!(before, "0x" | "0X" | "0o" | "0O" | "0b" | "0B"))
            && after.starts_with(is_digit)
    };
    text.match_indices('_').all(is_well_placed).then(|| text.replace('_', "").to_ascii_lowercase())
}

/// An integer in the base that its prefix says, where a bare leading zero means octal.
pub fn parse_integer(text: &str) -> Option<i128> {
    let (is_negative, text) = split_sign(text);
    let text = without_underscores(text)?;
    let prefixed =
        [("0x", 16), ("0o", 8), ("0b", 2)].iter().find_map(|(prefix, base)| Some((text.strip_prefix(prefix)?, *base)));
    let (digits, base) = prefixed.unwrap_or((&text, if text.starts_with('0') { 8 } else { 10 }));
    let size = i128::from(u64::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if is_negative { -size } else { size })
}

/// A decimal or hexadecimal float, `inf` or `nan`. One that is too large is no number.
pub fn parse_float(text: &str) -> Option<f64> {
    let (is_negative, text) = split_sign(text);
    let text = without_underscores(text).filter(|text| !text.starts_with(['+', '-']))?;
    let size = match text.strip_prefix("0x") {
        Some(hexadecimal) => parse_hexadecimal_float(hexadecimal)?,
        None => text.parse().ok()?,
    };
    (!size.is_infinite() || text.starts_with("inf")).then_some(if is_negative { -size } else { size })
}

fn parse_hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    Some(digits as f64 * (f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64).exp2())
}
