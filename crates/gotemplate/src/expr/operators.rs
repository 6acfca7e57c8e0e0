//! The operators that evaluate both sides. Unlike in templates, integers and floats mix.

use std::cmp::Ordering;

use super::builtins::sprig;
use crate::error::{Fault, Outcome};
use crate::execute::apply;
use crate::functions::{Context, find_method};
use crate::value::{Element, IntType, Value};

pub fn truth(value: &Value) -> Outcome<bool> {
    if let Value::Bool(flag) = value { Ok(*flag) } else { Err(fault!("expected bool; got {}", value.type_name())) }
}

pub fn binary(operator: &str, left: &Value, right: &Value, context: &Context) -> Outcome<Value> {
    let length = |value: &Value| if let Value::Text(text) = value { text.len() } else { 0 };
    context.budget.scan(length(left) + length(right))?;
    let ordered =
        |is_such: fn(Ordering) -> bool| order(left, right).ok_or_else(|| invalid(operator, left, right)).map(is_such);
    let on_texts = |function| match left.is_absent() || right.is_absent() {
        true => Ok(false),
        false => truth(&sprig(function, vec![right.clone(), left.clone()], context)?),
    };
    let flag = match operator {
        "==" => equal(left, right, context),
        "!=" => equal(left, right, context).map(|is_equal| !is_equal),
        "<" => ordered(Ordering::is_lt),
        ">" => ordered(Ordering::is_gt),
        "<=" => ordered(Ordering::is_le),
        ">=" => ordered(Ordering::is_ge),
        "in" => is_in(left, right, context),
        "matches" => on_texts("mustRegexMatch"),
        "contains" => on_texts("contains"),
        "startsWith" => on_texts("hasPrefix"),
        "endsWith" => on_texts("hasSuffix"),
        _ => return calculate(operator, left, right, context),
    };
    flag.map(Value::Bool)
}

fn invalid(operator: &str, left: &Value, right: &Value) -> Fault {
    fault!("invalid operation: {} {operator} {}", left.type_name(), right.type_name())
}

pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Int(int, _) => Some(*int as f64),
        Value::Float(float) => Some(*float),
        _ => None,
    }
}

pub fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(left, _), Value::Int(right, _)) => Some(left.cmp(right)),
        (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
        (Value::Time(left), Value::Time(right)) => Some(left.cmp(right)),
        _ => number(left)?.partial_cmp(&number(right)?),
    }
}

fn equal(left: &Value, right: &Value, context: &Context) -> Outcome<bool> {
    match (left, right) {
        _ if left.is_absent() || right.is_absent() => Ok(left.is_nil() && right.is_nil()),
        (Value::Int(..) | Value::Float(_), _) => Ok(order(left, right) == Some(Ordering::Equal)),
        _ => left.deep_equal(right, &context.budget, 0),
    }
}

fn is_in(needle: &Value, whole: &Value, context: &Context) -> Outcome<bool> {
    match (needle, whole) {
        (_, Value::List(list)) => {
            for item in &list.items {
                context.budget.step(1)?;
                if equal(needle, item, context)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
        (Value::Text(key), Value::Map(map)) => Ok(map.get(key).is_some()),
        (_, Value::Missing | Value::Nil | Value::Map(_)) => Ok(false),
        _ => Err(invalid("in", needle, whole)),
    }
}

fn calculate(operator: &str, left: &Value, right: &Value, context: &Context) -> Outcome<Value> {
    let invalid = || invalid(operator, left, right);
    let on_time = |time: &Value, name, argument| {
        apply(find_method(time, name).ok_or_else(invalid)?, name, Some(time.clone()), vec![argument], context)
    };
    let is_duration = |value: &Value| matches!(value, Value::Int(_, IntType::Duration));
    let whole = if is_duration(left) || is_duration(right) { IntType::Duration } else { IntType::Int };
    match (operator, left, right) {
        ("+", Value::Text(left), Value::Text(right)) => {
            context.budget.check_text(left.len() + right.len())?;
            Ok([&**left, &**right].concat().as_slice().into())
        }
        ("+", Value::Time(_), _) => on_time(left, "Add", right.clone()),
        ("+", _, Value::Time(_)) => on_time(right, "Add", left.clone()),
        ("-", Value::Time(_), Value::Time(_)) => on_time(left, "Sub", right.clone()),
        ("-", Value::Time(_), Value::Int(span, unit)) => on_time(left, "Add", Value::Int(span.wrapping_neg(), *unit)),
        ("+", Value::Int(left, _), Value::Int(right, _)) => Ok(Value::Int(left.wrapping_add(*right), whole)),
        ("-", Value::Int(left, _), Value::Int(right, _)) => Ok(Value::Int(left.wrapping_sub(*right), whole)),
        ("*", Value::Int(left, _), Value::Int(right, _)) => Ok(Value::Int(left.wrapping_mul(*right), whole)),
        ("%", Value::Int(left, _), Value::Int(right, _)) => {
            left.checked_rem(*right).map(Value::int).ok_or_else(|| fault!("integer divide by zero"))
        }
        ("..", Value::Int(first, _), Value::Int(last, _)) => {
            context.budget.check_slots(usize::try_from(last.saturating_sub(*first)).unwrap_or(0))?;
            Ok(Value::list(Element::Any, (*first..=*last).map(Value::int)))
        }
        _ => {
            let (left, right) = number(left).zip(number(right)).ok_or_else(invalid)?;
            Ok(Value::Float(match operator {
                "+" => left + right,
                "-" => left - right,
                "*" => left * right,
                "/" => left / right,
                "**" | "^" => left.powf(right),
                _ => return Err(invalid()),
            }))
        }
    }
}
