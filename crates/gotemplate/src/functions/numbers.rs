//! Conversions to numbers, which give 0 for what is none, and arithmetic, which wraps around.

use super::Type::{Any, Float, Int, Text};
use super::{Call, Function, fixed, variadic};
use crate::error::Outcome;
use crate::number::{parse_float, parse_integer};
use crate::value::{Element, IntType, Value};
use crate::{format, unicode};

pub static TABLE: &[Function] = &[
    fixed("int", &[Any], |c| Ok(Value::int(to_int(&c.get(0))))),
    fixed("int64", &[Any], |c| Ok(Value::int64(to_int(&c.get(0))))),
    fixed("float64", &[Any], |c| Ok(to_float(&c.get(0)).into())),
    fixed("atoi", &[Text], |c| Ok(Value::int(atoi(&c.text(0))))),
    fixed("toDecimal", &[Any], |c| {
        let octal = format::to_text(&c.get(0), c.budget)?;
        Ok(Value::int64(i64::from_str_radix(&unicode::decode(&octal), 8).unwrap_or(0)))
    }),
    fixed("add1", &[Any], |c| Ok(Value::int64(to_int(&c.get(0)).wrapping_add(1)))),
    variadic("add", &[], Any, |c| fold(c, i64::wrapping_add)),
    fixed("sub", &[Any, Any], |c| fold(c, i64::wrapping_sub)),
    variadic("mul", &[Any], Any, |c| fold(c, i64::wrapping_mul)),
    fixed("div", &[Any, Any], |c| divide(c, i64::wrapping_div)),
    fixed("mod", &[Any, Any], |c| divide(c, i64::wrapping_rem)),
    variadic("max biggest", &[Any], Any, |c| fold(c, i64::max)),
    variadic("min", &[Any], Any, |c| fold(c, i64::min)),
    variadic("maxf", &[Any], Any, |c| fold_floats(c, f64::max)),
    variadic("minf", &[Any], Any, |c| fold_floats(c, f64::min)),
    fixed("floor", &[Any], |c| Ok(to_float(&c.get(0)).floor().into())),
    fixed("ceil", &[Any], |c| Ok(to_float(&c.get(0)).ceil().into())),
    variadic("round", &[Any, Int], Float, round),
    fixed("until", &[Int], |c| int_list(c, 0, c.int(0), if c.int(0) < 0 { -1 } else { 1 })),
    fixed("untilStep", &[Int, Int, Int], |c| int_list(c, c.int(0), c.int(1), c.int(2))),
    variadic("seq", &[], Int, sequence),
];

pub(super) fn to_int(value: &Value) -> i64 {
    match value {
        Value::Int(_, IntType::Duration) => 0,
        Value::Int(int, _) => *int,
        Value::Bool(flag) => (*flag).into(),
        Value::Float(float) => *float as i64,
        Value::Text(text) => {
            let text = unicode::decode(text);
            let whole = text.trim_end_matches('0').strip_suffix('.').filter(|_| text.ends_with('0')).unwrap_or(&text);
            parse_integer(whole).and_then(|int| int.try_into().ok()).unwrap_or(0)
        }
        _ => 0,
    }
}

pub(super) fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(float) => *float,
        Value::Text(text) => parse_float(&unicode::decode(text)).unwrap_or(0.0),
        other => to_int(other) as f64,
    }
}

fn atoi(text: &str) -> i64 {
    text.parse().unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
        std::num::IntErrorKind::PosOverflow => i64::MAX,
        std::num::IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    })
}

fn fold(call: &Call, combine: fn(i64, i64) -> i64) -> Outcome<Value> {
    Ok(Value::int64(call.arguments.iter().map(to_int).reduce(combine).unwrap_or(0)))
}

fn fold_floats(call: &Call, combine: fn(f64, f64) -> f64) -> Outcome<Value> {
    Ok(call.arguments.iter().map(to_float).reduce(combine).unwrap_or(0.0).into())
}

fn divide(call: &Call, divide: fn(i64, i64) -> i64) -> Outcome<Value> {
    if to_int(&call.get(1)) == 0 { Err(fault!("integer divide by zero")) } else { fold(call, divide) }
}

/// A negative number is always rounded down, as in Sprig.
fn round(call: &Call) -> Outcome<Value> {
    let (scale, threshold) = (10_f64.powf(call.int(1) as f64), call.arguments.get(2).map_or(0.5, to_float));
    let scaled = scale * to_float(&call.get(0));
    Ok((if scaled.fract() >= threshold { scaled.ceil() } else { scaled.floor() } / scale).into())
}

/// Without `stop`. It is empty if the step leads away from there.
fn count(call: &Call, start: i64, stop: i64, step: i64) -> Outcome<impl Iterator<Item = i64>> {
    let arrives = (start < stop && step > 0) || (start > stop && step < 0);
    let length = if arrives { start.abs_diff(stop).div_ceil(step.unsigned_abs()) as usize } else { 0 };
    call.budget.check_slots(length)?;
    Ok(std::iter::successors(Some(start), move |int| int.checked_add(step)).take(length))
}

fn int_list(call: &Call, start: i64, stop: i64, step: i64) -> Outcome<Value> {
    Ok(Value::list(Element::Int, count(call, start, stop, step)?.map(Value::int)))
}

fn sequence(call: &Call) -> Outcome<Value> {
    let (start, step, end) = match call.arguments.len() {
        1 => (1, None, call.int(0)),
        2 => (call.int(0), None, call.int(1)),
        3 => (call.int(0), Some(call.int(1)), call.int(2)),
        _ => return Ok("".into()),
    };
    let (mut out, direction) = (call.budget.buffer(), if end < start { -1 } else { 1 });
    for (place, int) in count(call, start, end.wrapping_add(direction), step.unwrap_or(direction))?.enumerate() {
        out.repeat(" ", place.min(1))?;
        out.push(int.to_string())?;
    }
    Ok(out.finish())
}
