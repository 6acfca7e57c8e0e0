//! Compares single values as the server reads them.

use base64::Engine as _;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;

use super::Verdict::{self, Different, Doubtful, Same};
use super::quantity::Quantity;
use super::schema::Type;

/// Up to here, a float holds every whole number.
const LARGEST_EXACT_FLOAT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

pub(super) fn compare(merged: &Value, live: &Value, value_type: &Type) -> Verdict {
    if merged == live || same_number(merged, live) {
        return Same;
    }
    match (value_type, merged, live) {
        (Type::Quantity, ..) => compare_quantities(merged, live).unwrap_or(Doubtful),
        (Type::Time, ..) => Doubtful,
        (Type::Bytes, Value::String(merged), Value::String(live)) => match (decode(merged), decode(live)) {
            (Some(merged), Some(live)) if merged == live => Same,
            (Some(_), Some(_)) => Different,
            _ => Doubtful,
        },
        // With no schema to say otherwise, these may be quantities.
        (Type::Any, Value::String(_), Value::String(_))
            if compare_quantities(merged, live).is_some_and(|verdict| verdict != Different) =>
        {
            Doubtful
        }
        // The server may keep a large number as a float.
        (_, Value::Number(merged), Value::Number(live)) if merged.as_f64() != live.as_f64() => Different,
        (_, Value::String(_), Value::String(_)) | (_, Value::Bool(_), Value::Bool(_)) => Different,
        _ => Doubtful,
    }
}

fn compare_quantities(merged: &Value, live: &Value) -> Option<Verdict> {
    let (merged, live) = (Quantity::read(merged)?, Quantity::read(live)?);
    Some(if merged == live {
        Same
    } else if merged.rounded_to_thousandths() == live.rounded_to_thousandths() {
        Doubtful
    } else {
        Different
    })
}

pub(super) fn is_zero(value: &Value) -> bool {
    *value == false || *value == "" || whole_number(value) == Some(0)
}

/// Whether both are the same whole number, however each is written.
pub(super) fn same_number(left: &Value, right: &Value) -> bool {
    whole_number(left).is_some_and(|left| whole_number(right) == Some(left))
}

pub(super) fn whole_number(value: &Value) -> Option<i64> {
    let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() < LARGEST_EXACT_FLOAT;
    value.as_i64().or_else(|| value.as_f64().filter(is_whole).map(|float| float as i64))
}

/// Decodes base64 as Go does, which skips line breaks and ignores spare bits.
pub(super) fn decode(base64: &str) -> Option<Vec<u8>> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    LENIENT.decode(base64.replace(['\r', '\n'], "")).ok()
}
