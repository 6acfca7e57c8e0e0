//! JSON as Go writes it, and YAML by way of JSON.

use headway_model::yaml;
use serde_json::Value as Json;

use super::Type::{Any, Text};
use super::{Call, Function, fixed};
use crate::budget::{Budget, Buffer, SLOT_BYTES};
use crate::error::{Outcome, forgive};
use crate::value::{Element, Value};
use crate::{format, time, unicode};

pub static TABLE: &[Function] = &[
    fixed("toJson", &[Any], |c| or_empty(to_json(c, COMPACT))),
    fixed("mustToJson", &[Any], |c| to_json(c, COMPACT)),
    fixed("toPrettyJson", &[Any], |c| or_empty(to_json(c, PRETTY))),
    fixed("mustToPrettyJson", &[Any], |c| to_json(c, PRETTY)),
    fixed("toRawJson mustToRawJson", &[Any], |c| to_json(c, Style { escapes_html: false, ..COMPACT })),
    fixed("fromJson", &[Text], |c| Ok(forgive(from_json(c))?.unwrap_or(Value::Nil))),
    fixed("mustFromJson", &[Text], from_json),
    fixed("toYaml", &[Any], |c| {
        let text = yaml::to_string(&to_tree(&c.get(0), c.budget, 0)?);
        Ok(text.strip_suffix('\n').unwrap_or(&text).into())
    }),
    fixed("fromYaml", &[Text], |c| from_yaml(c, Value::map(Element::Any, []))),
    fixed("fromYamlArray", &[Text], |c| from_yaml(c, Value::List(Default::default()))),
];

#[derive(Clone, Copy)]
struct Style {
    is_indented: bool,
    escapes_html: bool,
}

const COMPACT: Style = Style { is_indented: false, escapes_html: true };
const PRETTY: Style = Style { is_indented: true, escapes_html: true };

fn or_empty(outcome: Outcome<Value>) -> Outcome<Value> {
    Ok(forgive(outcome)?.unwrap_or_else(|| "".into()))
}

fn from_json(call: &Call) -> Outcome<Value> {
    // The shortest value, with its comma, has two bytes.
    call.budget.check_slots(call.bytes(0).len() / 2)?;
    serde_json::from_str(&call.text(0)).map_err(|error| fault!("the text is not JSON: {error}"))
}

/// `nothing` is the result for a text without a document, and says which kind is wanted.
fn from_yaml(call: &Call, nothing: Value) -> Outcome<Value> {
    // The reader starts again for each spelling that it has to repair, up to a limit of its own.
    let length = call.bytes(0).len();
    call.budget.step(length / 4 + length.min(10_000).pow(2) / 2048)?;
    call.budget.check_slots(length / 2)?;
    match yaml::documents(&call.text(0)).next() {
        None => Ok(nothing),
        Some(Ok(document)) => match Value::from(&document.value) {
            value if value.kind_name() == nothing.kind_name() => Ok(value),
            value => Err(fault!("the YAML holds a {}, not a {}", value.kind_name(), nothing.kind_name())),
        },
        Some(Err(error)) => Err(fault!("the text is not YAML: {error}")),
    }
}

/// What is written as a string.
fn spelling(value: &Value, budget: &Budget) -> Outcome<String> {
    match value {
        Value::Time(time) => Ok(time::format(time, "2006-01-02T15:04:05.999999999Z07:00")),
        other => Ok(unicode::decode(&format::to_text(other, budget)?).into_owned()),
    }
}

fn finite(float: f64) -> Outcome<f64> {
    if float.is_finite() { Ok(float) } else { Err(fault!("JSON has no {float}")) }
}

fn to_tree(value: &Value, budget: &Budget, depth: usize) -> Outcome<Json> {
    let inner = budget.descend(depth)?;
    let line_bytes = SLOT_BYTES + 2 * depth;
    let text = |value: &Value| {
        let text = spelling(value, budget)?;
        budget.allocate(2 * text.len() + text.matches('\n').count() * line_bytes).map(|()| text)
    };
    budget.allocate(line_bytes)?;
    Ok(match value {
        _ if value.is_nil() => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(int, _) => (*int).into(),
        Value::Float(float) => finite(*float)?.to_string().parse::<i64>().map_or_else(|_| (*float).into(), Json::from),
        Value::List(list) => list.items.iter().map(|item| to_tree(item, budget, inner)).collect::<Outcome<_>>()?,
        Value::Map(map) => {
            budget.allocate(10 * SLOT_BYTES)?;
            let entry = |(key, value)| Ok((text(&Value::Text(key))?, to_tree(&value, budget, inner)?));
            map.snapshot(budget)?.into_iter().map(entry).collect::<Outcome<_>>()?
        }
        other => text(other)?.into(),
    })
}

fn to_json(call: &Call, style: Style) -> Outcome<Value> {
    let mut writer = Writer { out: call.budget.buffer(), style };
    writer.value(&call.get(0), 0).map(|()| writer.out.finish())
}

struct Writer<'a> {
    out: Buffer<'a>,
    style: Style,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> Outcome<()> {
        let inner = self.out.budget.descend(depth)?;
        match value {
            _ if value.is_nil() => self.out.push("null"),
            Value::Bool(flag) => self.out.push(flag.to_string()),
            Value::Int(int, _) => self.out.push(int.to_string()),
            Value::Float(float) => self.out.push(number(finite(*float)?)),
            Value::List(list) => {
                self.out.push("[")?;
                for (place, item) in list.items.iter().enumerate() {
                    self.out.repeat(",", place.min(1))?;
                    self.start_line(inner)?;
                    self.value(item, inner)?;
                }
                self.close("]", value, depth)
            }
            Value::Map(map) => {
                self.out.push("{")?;
                for (place, (key, item)) in map.entries.borrow().iter().enumerate() {
                    self.out.repeat(",", place.min(1))?;
                    self.start_line(inner)?;
                    self.string(&Value::Text(key.clone()))?;
                    self.out.push(if self.style.is_indented { ": " } else { ":" })?;
                    self.value(item, inner)?;
                }
                self.close("}", value, depth)
            }
            other => self.string(other),
        }
    }

    fn start_line(&mut self, depth: usize) -> Outcome<()> {
        if self.style.is_indented { self.out.push("\n").and_then(|()| self.out.repeat("  ", depth)) } else { Ok(()) }
    }

    fn close(&mut self, bracket: &str, of: &Value, depth: usize) -> Outcome<()> {
        if of.is_true() {
            self.start_line(depth)?;
        }
        self.out.push(bracket)
    }

    fn string(&mut self, value: &Value) -> Outcome<()> {
        let mut quoted = Json::from(spelling(value, self.out.budget)?).to_string();
        let escaped = if self.style.escapes_html { "\u{2028}\u{2029}<>&" } else { "\u{2028}\u{2029}" };
        for character in escaped.chars() {
            if quoted.contains(character) {
                quoted = quoted.replace(character, &format!("\\u{:04x}", u32::from(character)));
            }
        }
        self.out.push(quoted)
    }
}

fn number(float: f64) -> String {
    match float.abs() {
        0.0 | 1e-6..1e21 => float.to_string(),
        1e21.. => format!("{float:e}").replace('e', "e+"),
        _ => format!("{float:e}"),
    }
}
