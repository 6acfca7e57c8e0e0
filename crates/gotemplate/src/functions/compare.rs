//! Comparisons. Go compares no float with an integer, and no list or map with anything but nil.

use std::cmp::Ordering;
use std::rc::Rc;

use super::Type::Any;
use super::{Call, Function, fixed, variadic};
use crate::error::{Fault, Outcome};
use crate::value::Value;

pub static TABLE: &[Function] = &[
    variadic("eq", &[Any], Any, equals_any),
    fixed("ne", &[Any, Any], |c| Ok((!equal(&c.get(0), &c.get(1))?).into())),
    fixed("lt", &[Any, Any], |c| Ok(order(c)?.is_lt().into())),
    fixed("le", &[Any, Any], |c| Ok(order(c)?.is_le().into())),
    fixed("gt", &[Any, Any], |c| Ok(order(c)?.is_gt().into())),
    fixed("ge", &[Any, Any], |c| Ok(order(c)?.is_ge().into())),
    fixed("deepEqual", &[Any, Any], |c| Ok(c.get(0).deep_equal(&c.get(1), c.budget, 0)?.into())),
];

fn equals_any(call: &Call) -> Outcome<Value> {
    if call.from(1).is_empty() {
        return Err(fault!("missing argument for comparison"));
    }
    for other in call.from(1) {
        if equal(&call.get(0), other)? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn equal(left: &Value, right: &Value) -> Outcome<bool> {
    let are_of_a_kind = left.kind_name() == right.kind_name();
    match (left, right) {
        _ if left.is_absent() || right.is_absent() || (are_of_a_kind && (left.is_nil() || right.is_nil())) => {
            Ok(left.is_nil() == right.is_nil())
        }
        (Value::Bool(left), Value::Bool(right)) => Ok(left == right),
        (Value::Time(left), Value::Time(right)) => Ok(left == right && left.time_zone() == right.time_zone()),
        (Value::Version(left), Value::Version(right)) => Ok(Rc::ptr_eq(left, right)),
        _ => compare(left, right).map(Ordering::is_eq),
    }
}

fn order(call: &Call) -> Outcome<Ordering> {
    compare(&call.get(0), &call.get(1))
}

fn compare(left: &Value, right: &Value) -> Outcome<Ordering> {
    match (left, right) {
        (Value::Int(left, _), Value::Int(right, _)) => Ok(left.cmp(right)),
        // Go derives `gt` from `le`, so NaN is greater than everything, and everything is greater than NaN.
        (Value::Float(left), Value::Float(right)) => Ok(left.partial_cmp(right).unwrap_or(Ordering::Greater)),
        (Value::Text(left), Value::Text(right)) => Ok(left.cmp(right)),
        _ => Err(incomparable(left, right)),
    }
}

fn incomparable(left: &Value, right: &Value) -> Fault {
    let remedy = match (left, right) {
        (Value::List(_) | Value::Map(_), _) => "use `deepEqual`",
        (Value::Float(_), Value::Int(..)) | (Value::Int(..), Value::Float(_)) => "convert the float with `int`",
        _ => "convert them with `toString` or `int`",
    };
    fault!("incompatible types for comparison: {} and {}; {remedy}", left.type_name(), right.type_name())
}
