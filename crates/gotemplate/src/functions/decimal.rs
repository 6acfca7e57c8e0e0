//! Arithmetic on floats, which Sprig does in decimal: `addf 0.1 0.2` is 0.3.

use num_bigint::BigInt;

use super::Type::Any;
use super::numbers::to_float;
use super::{Call, Function, fixed, variadic};
use crate::error::Outcome;
use crate::format::Decimal;
use crate::value::Value;

pub static TABLE: &[Function] = &[
    variadic("addf", &[], Any, |c| fold(c, c.arguments, add)),
    fixed("add1f", &[Any], |c| fold(c, &[c.get(0), Value::int(1)], add)),
    variadic("subf", &[Any], Any, |c| {
        fold(c, c.arguments, |left, right| add(left, Exact { units: -right.units, ..right }))
    }),
    variadic("mulf", &[Any], Any, |c| fold(c, c.arguments, multiply)),
    variadic("divf", &[Any], Any, |c| fold(c, c.arguments, divide)),
];

/// The places of a quotient.
const DIVISION_DECIMALS: i32 = 16;

/// Several times the range of a float.
const MAX_DIGITS: u64 = 4000;

/// `units` times ten to the `exponent`.
#[derive(Default)]
struct Exact {
    units: BigInt,
    exponent: i32,
}

impl Exact {
    fn new(value: &Value) -> Outcome<Self> {
        let float =
            Some(to_float(value)).filter(|float| float.is_finite()).ok_or_else(|| fault!("a number is not finite"))?;
        let Decimal { digits, exponent } = Decimal::new(float, None);
        let size: BigInt = digits.parse().unwrap_or_default();
        Ok(Self { units: if float < 0.0 { -size } else { size }, exponent: exponent + 1 - digits.len() as i32 })
    }

    /// The count of smaller units.
    fn in_units_of(self, exponent: i32) -> BigInt {
        self.units * BigInt::from(10).pow(self.exponent.abs_diff(exponent))
    }
}

fn fold(call: &Call, values: &[Value], combine: fn(Exact, Exact) -> Outcome<Exact>) -> Outcome<Value> {
    let mut numbers = values.iter().map(Exact::new);
    let mut result = numbers.next().transpose()?.unwrap_or_default();
    for number in numbers {
        result = combine(result, number?)?;
        let digits = result.units.bits() / 3 + u64::from(result.exponent.unsigned_abs());
        if digits > MAX_DIGITS {
            return Err(fault!(Limit: "the result has more than {MAX_DIGITS} digits; use fewer or smaller numbers"));
        }
        call.budget.step(digits as usize / 4)?;
    }
    Ok(Value::Float(format!("{}e{}", result.units, result.exponent).parse().unwrap_or_default()))
}

fn add(left: Exact, right: Exact) -> Outcome<Exact> {
    let exponent = left.exponent.min(right.exponent);
    Ok(Exact { units: left.in_units_of(exponent) + right.in_units_of(exponent), exponent })
}

fn multiply(left: Exact, right: Exact) -> Outcome<Exact> {
    Ok(Exact { units: left.units * right.units, exponent: left.exponent + right.exponent })
}

/// A half is rounded away from zero.
fn divide(left: Exact, right: Exact) -> Outcome<Exact> {
    if right.units == BigInt::ZERO {
        return Err(fault!("decimal division by 0"));
    }
    let left = Exact { exponent: left.exponent + DIVISION_DECIMALS, ..left };
    let exponent = left.exponent.min(right.exponent);
    let halves: BigInt = left.in_units_of(exponent) * 2 / right.in_units_of(exponent);
    Ok(Exact { units: &halves / 2 + &halves % 2, exponent: -DIVISION_DECIMALS })
}
