//! What text/template has by itself, except for comparisons, and Sprig's functions about any value.

use super::Type::{Any, Bool, Text};
use super::{Call, Function, fixed, urls, variadic};
use crate::error::Outcome;
use crate::value::{IntType, Value};
use crate::{format, unicode};

pub static TABLE: &[Function] = &[
    Function { stops_at: Some(false), ..variadic("and", &[Any], Any, last) },
    Function { stops_at: Some(true), ..variadic("or", &[Any], Any, last) },
    fixed("not empty", &[Any], |c| Ok((!c.get(0).is_true()).into())),
    fixed("len", &[Any], length),
    variadic("index", &[Any], Any, |c| match c.get(0) {
        Value::Nil => Err(fault!("index of untyped nil")),
        whole => c.from(1).iter().try_fold(whole, index),
    }),
    variadic("call", &[Any], Any, |c| match c.get(0) {
        Value::Function(function) => function.call(c.from(1), c.context),
        other => Err(fault!("non-function of type {}", other.type_name())),
    }),
    variadic("print", &[], Any, |c| print(c, c.arguments)),
    variadic("println", &[], Any, print_line),
    variadic("printf", &[Text], Any, |c| {
        let mut out = c.budget.buffer();
        format::printf(&mut out, &c.text(0), c.from(1)).map(|()| out.finish())
    }),
    variadic("html", &[], Any, |c| escape(c, html)),
    variadic("js", &[], Any, |c| escape(c, javascript)),
    variadic("urlquery", &[], Any, |c| escape(c, urls::escape_query)),
    variadic("default", &[Any], Any, |c| Ok(c.get(usize::from(c.get(1).is_true())))),
    variadic("coalesce", &[], Any, |c| Ok(c.arguments.iter().find(|it| it.is_true()).cloned().unwrap_or(Value::Nil))),
    variadic("all", &[], Any, |c| Ok(c.arguments.iter().all(Value::is_true).into())),
    variadic("any", &[], Any, |c| Ok(c.arguments.iter().any(Value::is_true).into())),
    fixed("ternary", &[Any, Any, Bool], |c| Ok(c.get(usize::from(!c.get(2).is_true())))),
    fixed("fail", &[Text], |c| Err(fault!("{:.1000}", c.text(0)))),
    fixed("typeOf", &[Any], |c| Ok(c.get(0).type_name().into())),
    fixed("typeIs", &[Text, Any], |c| Ok((c.text(0) == c.get(1).type_name()).into())),
    fixed("typeIsLike", &[Text, Any], |c| {
        let name = c.get(1).type_name();
        Ok((c.text(0) == name || c.text(0) == name.trim_start_matches('*')).into())
    }),
    fixed("kindOf", &[Any], |c| Ok(c.get(0).kind_name().into())),
    fixed("kindIs", &[Text, Any], |c| Ok((c.text(0) == c.get(1).kind_name()).into())),
];

fn last(call: &Call) -> Outcome<Value> {
    Ok(call.arguments.last().cloned().unwrap_or_default())
}

fn length(call: &Call) -> Outcome<Value> {
    let length = match call.get(0) {
        Value::Text(text) => text.len(),
        Value::List(list) => list.items.len(),
        Value::Map(map) => map.len(),
        other => return Err(fault!("len of type {}", other.type_name())),
    };
    Ok(Value::int(length as i64))
}

fn index(whole: Value, key: &Value) -> Outcome<Value> {
    let item = match (&whole, key) {
        (Value::Map(map), Value::Text(key)) => return Ok(map.get(key).unwrap_or_else(|| map.zero())),
        (Value::List(list), Value::Int(place, _)) => {
            usize::try_from(*place).ok().and_then(|at| list.items.get(at).cloned())
        }
        (Value::Text(text), Value::Int(place, _)) => usize::try_from(*place)
            .ok()
            .and_then(|at| text.get(at))
            .map(|byte| Value::Int((*byte).into(), IntType::Uint8)),
        _ => return Err(fault!("cannot index {} with {}", whole.type_name(), key.type_name())),
    };
    item.ok_or_else(|| fault!("index out of range; check the `len` first"))
}

/// A space goes between two values of which neither is a string.
fn print(call: &Call, values: &[Value]) -> Outcome<Value> {
    let (mut out, mut follows_text) = (call.budget.buffer(), true);
    for value in values {
        let is_text = matches!(value, Value::Text(_));
        out.repeat(" ", usize::from(!is_text && !follows_text))?;
        format::print(&mut out, value)?;
        follows_text = is_text;
    }
    Ok(out.finish())
}

fn print_line(call: &Call) -> Outcome<Value> {
    let mut out = call.budget.buffer();
    for (place, value) in call.arguments.iter().enumerate() {
        out.repeat(" ", place.min(1))?;
        format::print(&mut out, value)?;
    }
    out.push("\n").map(|()| out.finish())
}

fn escape(call: &Call, escape: fn(&[u8]) -> String) -> Outcome<Value> {
    let shown =
        call.arguments.iter().map(|value| if value.is_absent() { format::NO_VALUE.into() } else { value.clone() });
    Ok(escape(&format::to_text(&print(call, &shown.collect::<Vec<_>>())?, call.budget)?).into())
}

fn html(text: &[u8]) -> String {
    let entities = [('&', "&amp;"), ('"', "&#34;"), ('\'', "&#39;"), ('<', "&lt;"), ('>', "&gt;"), ('\0', "\u{FFFD}")];
    entities
        .into_iter()
        .fold(unicode::decode(text).into_owned(), |text, (character, entity)| text.replace(character, entity))
}

fn javascript(text: &[u8]) -> String {
    let mut out = String::new();
    for character in unicode::decode(text).chars() {
        match character {
            '\\' | '\'' | '"' => out.extend(['\\', character]),
            _ if "<>&=".contains(character) || !(character == '\x7F' || unicode::is_printable(character)) => {
                out.push_str(&format!("\\u{:04X}", u32::from(character)));
            }
            _ => out.push(character),
        }
    }
    out
}
