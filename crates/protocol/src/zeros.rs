//! What Go cannot tell apart.

use serde_json::Value;

use crate::schema::{Form, Kind, Message, Type};

/// Drops each zero that Go reads as it does an absent field. Keys that the schema lacks are kept.
///
/// An object from Go's client lacks zeros that its file had, and one that Argo CD stored has zeros that its file
/// lacked. After this they compare equal.
pub fn without_zeros(of: Type, mut value: Value) -> Value {
    drop_zeros(of.0, &mut value);
    value
}

fn drop_zeros(message: &Message, object: &mut Value) {
    for field in &message.fields {
        let inner = if let Kind::Message(inner) = field.kind { inner.get().ok() } else { None };
        if let (Form::Inline, Some(inner)) = (field.form, inner) {
            drop_zeros(inner, object);
            continue;
        }
        let Some(object) = object.as_object_mut() else { return };
        let Some(value) = object.get_mut(field.name) else { continue };
        match (inner, field.form, &mut *value) {
            (Some(inner), Form::List, Value::Array(items)) => items.iter_mut().for_each(|it| drop_zeros(inner, it)),
            (Some(inner), Form::Map, Value::Object(items)) => items.values_mut().for_each(|it| drop_zeros(inner, it)),
            (Some(inner), _, value) => drop_zeros(inner, value),
            (None, ..) => {}
        }
        let is_pointer = matches!(field.form, Form::Optional | Form::Required);
        if value.is_null() || (!is_pointer && is_zero(value)) {
            object.remove(field.name);
        }
    }
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        scalar => *scalar == "" || *scalar == false || *scalar == 0,
    }
}
