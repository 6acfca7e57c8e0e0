//! Kubernetes quantities, such as `500m` and `1Gi`.

use serde_json::Value;

const BILLION: i128 = 1_000_000_000;

/// An exact amount, in billionths: the finest that the server keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Quantity(i128);

impl Quantity {
    /// `None` also for an amount that the server would round or cap.
    pub fn read(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::parse(text),
            Value::Number(number) => Self::parse(&number.to_string()),
            _ => None,
        }
    }

    /// The server rounds requests, limits and quotas like this, away from zero.
    pub fn rounded_to_thousandths(self) -> Self {
        const STEP: i128 = BILLION / 1000;
        Self(self.0.signum() * ((self.0.abs() + STEP - 1) / STEP * STEP))
    }

    fn parse(text: &str) -> Option<Self> {
        let (sign, unsigned) = match text.strip_prefix('-') {
            Some(rest) => (-1, rest),
            None => (1, text.strip_prefix('+').unwrap_or(text)),
        };
        let number_end = unsigned.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let (power_of_two, power_of_ten) = powers(suffix)?;

        let digits = format!("{whole}{fraction}").parse::<i128>().ok()?.checked_mul(1 << power_of_two)?;
        let shift = power_of_ten.checked_add(9)?.checked_sub(i32::try_from(fraction.len()).ok()?)?;
        let scale = 10i128.checked_pow(shift.unsigned_abs())?;
        let billionths = if shift >= 0 { digits.checked_mul(scale)? } else { digits / scale };
        let is_exact = shift >= 0 || digits % scale == 0;
        (is_exact && billionths <= i128::from(i64::MAX) * BILLION).then_some(Self(sign * billionths))
    }
}

/// The powers of two and of ten that a suffix stands for.
fn powers(suffix: &str) -> Option<(u32, i32)> {
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    let binary = BINARY.into_iter().zip((10..).step_by(10)).map(|(name, power)| (name, (power, 0)));
    let decimal = DECIMAL.into_iter().zip((-9..).step_by(3)).map(|(name, power)| (name, (0, power)));
    match binary.chain(decimal).find(|(name, _)| *name == suffix) {
        Some((_, powers)) => Some(powers),
        None => Some((0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?)),
    }
}
