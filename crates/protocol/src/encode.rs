//! From JSON to protobuf.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use headway_model::yaml;
use jiff::Timestamp;
use serde_json::Value;

use crate::error::{Cause, Result};
use crate::records::{EXPLICIT_ZERO, put_bytes, put_number};
use crate::schema::{Field, Form, Kind, Message, Type};

/// Keys that the schema lacks are left out, and so are nulls. A required field that is missing is sent as zero, since
/// Go refuses a message without it.
pub fn encode(of: Type, value: &Value) -> Result<Vec<u8>> {
    message(of.0, value)
}

fn message(of: &Message, object: &Value) -> Result<Vec<u8>> {
    if !object.is_object() && !object.is_null() {
        return Err(Cause::Expected("an object").into());
    }
    let mut out = Vec::new();
    for field in &of.fields {
        put_field(field, object, &mut out).map_err(|error| error.within(field.name))?;
    }
    Ok(out)
}

pub(crate) fn put_field(field: &Field, object: &Value, out: &mut Vec<u8>) -> Result<()> {
    let value = object.get(field.name).unwrap_or(&Value::Null);
    let is_zero = match (field.form, field.kind) {
        (Form::Inline | Form::Wrapper, Kind::Message(inner)) => {
            let bytes = message(inner.get()?, object)?;
            if !bytes.is_empty() {
                put_bytes(field.number, &bytes, out);
            }
            false
        }
        (form, _) if value.is_null() && form != Form::Required => false,
        (Form::List, kind) => {
            let items = value.as_array().ok_or(Cause::Expected("a list"))?;
            for item in items {
                put_value(field.number, kind, item, out)?;
            }
            items.is_empty()
        }
        (Form::Map, kind) => {
            let entries = value.as_object().ok_or(Cause::Expected("an object"))?;
            for (key, item) in entries {
                let mut entry = Vec::new();
                put_bytes(1, key.as_bytes(), &mut entry);
                put_value(2, kind, item, &mut entry)?;
                put_bytes(field.number, &entry, out);
            }
            entries.is_empty()
        }
        (form, kind) => put_value(field.number, kind, value, out)? && matches!(form, Form::Plain | Form::Always),
    };
    if is_zero {
        put_number(EXPLICIT_ZERO, field.number.into(), out);
    }
    Ok(())
}

/// Says whether the value is zero, as null is for every kind.
pub(crate) fn put_value(field: u32, kind: Kind, value: &Value, out: &mut Vec<u8>) -> Result<bool> {
    let put_varint = |number: i64, out: &mut Vec<u8>| {
        put_number(field, number, out);
        number == 0
    };
    let bytes = match kind {
        Kind::Bool | Kind::Int32 | Kind::Int64 if value.is_null() => return Ok(put_varint(0, out)),
        Kind::Bool => return Ok(put_varint(value.as_bool().ok_or(Cause::Expected("true or false"))?.into(), out)),
        Kind::Int32 => return Ok(put_varint(int32(value)?, out)),
        Kind::Int64 => return Ok(put_varint(int64(value)?, out)),
        Kind::Message(inner) => message(inner.get()?, value)?,
        _ if value.is_null() => Vec::new(),
        Kind::String => text(value)?.as_bytes().to_vec(),
        Kind::Bytes => BASE64_STANDARD.decode(text(value)?).map_err(|_| Cause::Expected("base64"))?,
        Kind::Time | Kind::MicroTime => time(text(value)?, kind)?,
        Kind::IntOrString => int_or_string(value)?,
        Kind::Json => {
            let mut bytes = Vec::new();
            put_bytes(1, value.to_string().as_bytes(), &mut bytes);
            bytes
        }
        Kind::Yaml(_) if text(value)?.trim().is_empty() => Vec::new(),
        Kind::Yaml(inner) => {
            let object: Value = yaml::from_str(text(value)?).map_err(|_| Cause::Expected("YAML"))?;
            message(inner.get()?, &object)?
        }
    };
    put_bytes(field, &bytes, out);
    Ok(bytes.is_empty() || (kind == Kind::IntOrString && (*value == 0 || *value == "")))
}

fn text(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| Cause::Expected("a string").into())
}

/// The swagger document has 64-bit numbers as text.
fn int64(value: &Value) -> Result<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok()).ok_or_else(|| Cause::Expected("a whole number").into())
}

fn int32(value: &Value) -> Result<i64> {
    Ok(i32::try_from(int64(value)?).map_err(|_| Cause::Expected("a number of 32 bits"))?.into())
}

fn time(text: &str, kind: Kind) -> Result<Vec<u8>> {
    let time: Timestamp = text.parse().map_err(|_| Cause::Expected("a time as in RFC 3339"))?;
    // Before 1970 jiff counts the fraction backwards, and protobuf never does.
    let seconds = time.as_second() - i64::from(time.subsec_nanosecond() < 0);
    let micros = time.subsec_nanosecond().rem_euclid(1_000_000_000) / 1000;
    let mut bytes = Vec::new();
    put_number(1, seconds, &mut bytes);
    put_number(2, if kind == Kind::MicroTime { i64::from(micros) * 1000 } else { 0 }, &mut bytes);
    Ok(bytes)
}

fn int_or_string(value: &Value) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    put_number(1, value.is_string().into(), &mut bytes);
    match value.as_str() {
        Some(text) => put_bytes(3, text.as_bytes(), &mut bytes),
        None => put_number(2, int32(value)?, &mut bytes),
    }
    Ok(bytes)
}
