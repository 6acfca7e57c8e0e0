//! Values as Go's `fmt` prints them.

mod float;
mod printf;
mod quote;
mod scalar;

use crate::budget::{Budget, Buffer};
use crate::error::Outcome;
use crate::time;
use crate::value::{Bytes, IntType, List, Map, Value};

pub use float::Decimal;
pub use printf::printf;
pub use quote::quote;

pub const NO_VALUE: &str = "<no value>";

/// What stands between a `%` and the end of its verb.
#[derive(Clone, Copy, Default)]
struct Spec {
    verb: char,
    left: bool,
    plus: bool,
    space: bool,
    zero: bool,
    alternate: bool,
    /// `%#v`
    as_source: bool,
    width: usize,
    precision: Option<usize>,
}

/// `%v`
pub fn print(out: &mut Buffer, value: &Value) -> Outcome<()> {
    write(out, value, &Spec { verb: 'v', ..Spec::default() }, 0)
}

pub fn to_text(value: &Value, budget: &Budget) -> Outcome<Bytes> {
    if let Value::Text(text) = value {
        return budget.scan(text.len()).map(|()| text.clone());
    }
    let mut out = budget.buffer();
    print(&mut out, value)?;
    Ok(out.bytes().into())
}

/// What the value's `String` method returns, if it has one.
fn own_spelling(value: &Value) -> Option<String> {
    match value {
        Value::Time(time) => Some(time::format(time, "2006-01-02 15:04:05.999999999 -0700 MST")),
        Value::Version(version) => Some(version.to_string()),
        Value::Int(month, IntType::Month) => time::MONTHS.get(usize::try_from(month - 1).ok()?).map(|&it| it.into()),
        Value::Int(day, IntType::Weekday) => time::WEEKDAYS.get(usize::try_from(*day).ok()?).map(|&it| it.into()),
        Value::Int(nanoseconds, IntType::Duration) => Some(time::format_duration(*nanoseconds)),
        _ => None,
    }
}

fn write(out: &mut Buffer, value: &Value, spec: &Spec, depth: usize) -> Outcome<()> {
    let inner = out.budget.descend(depth)?;
    match value {
        _ if spec.verb == 'T' => scalar::text(out, value.type_name().as_bytes(), spec),
        _ if spec.verb == 'p' => Err(fault!(Unsupported: "%p is not supported")),
        Value::Missing | Value::Nil if depth > 0 => {
            out.push(if spec.as_source { "interface {}(nil)" } else { "<nil>" })
        }
        Value::List(_) | Value::Map(_) if spec.as_source && value.is_nil() => {
            out.push(format!("{}(nil)", value.type_name()))
        }
        Value::List(list) => write_list(out, list, value.type_name(), spec, inner),
        Value::Map(map) => write_map(out, map, value.type_name(), spec, inner),
        _ => write_scalar(out, value, spec),
    }
}

fn write_scalar(out: &mut Buffer, value: &Value, spec: &Spec) -> Outcome<()> {
    let is_for_text = matches!(spec.verb, 'v' | 's' | 'q' | 'x' | 'X');
    if let Some(text) = own_spelling(value).filter(|_| is_for_text && !spec.as_source) {
        return scalar::text(out, text.as_bytes(), spec);
    }
    match (value, spec.verb) {
        (Value::Missing | Value::Nil, 'v') => pad(out, b"<nil>", spec),
        (Value::Missing | Value::Nil, verb) => out.push(format!("%!{verb}(<nil>)")),
        (Value::Bool(flag), 'v' | 't') => pad(out, flag.to_string().as_bytes(), spec),
        (Value::Int(int, _), 'v' | 'd' | 'b' | 'o' | 'O' | 'x' | 'X') => scalar::integer(out, *int, spec),
        (Value::Int(int, _), 'c' | 'q' | 'U') => scalar::character(out, *int, spec),
        (Value::Float(float), 'v' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G') => float::write(out, *float, spec),
        (Value::Text(text), _) if is_for_text => scalar::text(out, text, spec),
        (Value::Float(_), 'b' | 'x' | 'X') | (Value::Time(_) | Value::Version(_) | Value::Function(_), _) => {
            Err(fault!(Unsupported: "%{} of a {} is not supported; use %v", spec.verb, value.type_name()))
        }
        (_, verb) => {
            out.push(format!("%!{verb}({}=", value.type_name()))?;
            let bare = if let Value::Int(int, _) = value { &Value::int(*int) } else { value };
            write_scalar(out, bare, &Spec { verb: 'v', ..*spec })?;
            out.push(")")
        }
    }
}

fn write_list(out: &mut Buffer, list: &List, type_name: &str, spec: &Spec, depth: usize) -> Outcome<()> {
    let [name, open, separator, close] = if spec.as_source { [type_name, "{", ", ", "}"] } else { ["", "[", " ", "]"] };
    out.push([name, open].concat())?;
    for (place, item) in list.items.iter().enumerate() {
        out.repeat(separator, place.min(1))?;
        write(out, item, spec, depth)?;
    }
    out.push(close)
}

fn write_map(out: &mut Buffer, map: &Map, type_name: &str, spec: &Spec, depth: usize) -> Outcome<()> {
    let [name, open, separator, close] =
        if spec.as_source { [type_name, "{", ", ", "}"] } else { ["map", "[", " ", "]"] };
    out.push([name, open].concat())?;
    for (place, (key, value)) in map.entries.borrow().iter().enumerate() {
        out.repeat(separator, place.min(1))?;
        write(out, &Value::Text(key.clone()), spec, depth)?;
        out.push(":")?;
        write(out, value, spec, depth)?;
    }
    out.push(close)
}

fn pad(out: &mut Buffer, text: &[u8], spec: &Spec) -> Outcome<()> {
    let lacking = spec.width - crate::unicode::split_characters(text).take(spec.width).count();
    if spec.left {
        out.push(text)?;
        out.repeat(" ", lacking)
    } else {
        out.repeat(if spec.zero { "0" } else { " " }, lacking)?;
        out.push(text)
    }
}

impl Spec {
    fn sign(&self, is_negative: bool) -> &'static str {
        match self {
            _ if is_negative => "-",
            Self { plus: true, .. } => "+",
            Self { space: true, .. } => " ",
            _ => "",
        }
    }

    /// How many characters after `sign` are filled with leading zeros.
    fn zero_filled(&self, sign: &str) -> usize {
        if self.zero && !self.left { self.width.saturating_sub(sign.len()) } else { 0 }
    }
}
