//! Floats under each verb.

use super::scalar::zero_fill;
use super::{Spec, pad};
use crate::budget::Buffer;
use crate::error::Outcome;

/// No float has more digits than this.
const MAX_PRECISION: usize = 1100;

/// The size of a finite float as `d.ddd` times ten to the `exponent`.
pub struct Decimal {
    pub digits: String,
    pub exponent: i32,
}

impl Decimal {
    /// With so many digits after the first, or else the fewest that tell it from every other float.
    pub fn new(float: f64, decimals: Option<usize>) -> Self {
        let size = float.abs();
        let text = decimals.map_or_else(|| format!("{size:e}"), |decimals| format!("{size:.decimals$e}"));
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        Self { digits: mantissa.replace('.', ""), exponent: exponent.parse().unwrap_or_default() }
    }

    fn mantissa(&self) -> String {
        let (first, rest) = self.digits.split_at_checked(1).unwrap_or_default();
        if rest.is_empty() { first.to_owned() } else { format!("{first}.{rest}") }
    }

    fn positional(&self) -> String {
        let Ok(whole) = usize::try_from(self.exponent).map(|exponent| exponent + 1) else {
            return format!("0.{}{}", "0".repeat(self.exponent.unsigned_abs() as usize - 1), self.digits);
        };
        match self.digits.split_at_checked(whole) {
            Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
            _ => format!("{:0<whole$}", self.digits),
        }
    }
}

pub(super) fn write(out: &mut Buffer, float: f64, spec: &Spec) -> Outcome<()> {
    let (sign, spaced) = (spec.sign(float.is_sign_negative() && !float.is_nan()), Spec { zero: false, ..*spec });
    if !float.is_finite() {
        let sign = if sign.is_empty() && !float.is_nan() { "+" } else { sign };
        return pad(out, [sign, if float.is_nan() { "NaN" } else { "Inf" }].concat().as_bytes(), &spaced);
    }
    if spec.precision.is_some_and(|precision| precision > MAX_PRECISION) {
        return Err(fault!(Limit: "a float is printed with more than {MAX_PRECISION} digits; lower the precision"));
    }
    let decimals = spec.precision.unwrap_or(6);
    let (mut digits, exponent) = match spec.verb {
        'f' | 'F' => (format!("{:.decimals$}", float.abs()), None),
        'e' | 'E' => {
            let decimal = Decimal::new(float, Some(decimals));
            (decimal.mantissa(), Some(decimal.exponent))
        }
        _ => general(float, spec),
    };
    if spec.alternate && !digits.contains('.') {
        digits.push('.');
    }
    if let Some(exponent) = exponent {
        digits.push_str(&format!("{}{exponent:+03}", if spec.verb.is_ascii_uppercase() { 'E' } else { 'e' }));
    }
    pad(out, [sign, &zero_fill(&digits, spec.zero_filled(sign))].concat().as_bytes(), &spaced)
}

/// `%g`, which has an exponent only where the number is very small or large.
fn general(float: f64, spec: &Spec) -> (String, Option<i32>) {
    let significant = spec.precision.map(|precision| precision.max(1));
    let mut decimal = Decimal::new(float, significant.map(|digits| digits - 1));
    let significant = significant.unwrap_or(6);
    let least = if spec.alternate { significant } else { 1 };
    decimal.digits = format!("{:0<least$}", decimal.digits.trim_end_matches('0'));
    if (-4..significant as i32).contains(&decimal.exponent) {
        (decimal.positional(), None)
    } else {
        (decimal.mantissa(), Some(decimal.exponent))
    }
}
