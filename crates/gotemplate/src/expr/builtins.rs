//! The functions of the expression language. Most are Sprig's under another name.

use super::evaluate::{Evaluated, Machine, member};
use super::lists::{self, count};
use super::operators::number;
use super::parser::Node;
use crate::error::Outcome;
use crate::execute::apply;
use crate::functions::{self, Context};
use crate::given::{Callable, Given};
use crate::value::{Element, IntType, Value};
use crate::{format, time, unicode};

/// Each with Sprig's name, and the places from which that takes its arguments.
const BORROWED: &[(&str, &str, &[usize])] = &[
    ("upper", "upper", &[0]),
    ("lower", "lower", &[0]),
    ("trim", "trim", &[0]),
    ("trim", "trimAll", &[1, 0]),
    ("trimPrefix", "trimPrefix", &[1, 0]),
    ("trimSuffix", "trimSuffix", &[1, 0]),
    ("hasPrefix", "hasPrefix", &[1, 0]),
    ("hasSuffix", "hasSuffix", &[1, 0]),
    ("split", "splitList", &[1, 0]),
    ("replace", "replace", &[1, 2, 0]),
    ("repeat", "repeat", &[1, 0]),
    ("join", "join", &[1, 0]),
    ("first", "first", &[0]),
    ("last", "last", &[0]),
    ("reverse", "reverse", &[0]),
    ("uniq", "uniq", &[0]),
    ("toJSON", "toPrettyJson", &[0]),
    ("fromJSON", "mustFromJson", &[0]),
    ("toBase64", "b64enc", &[0]),
    ("fromBase64", "b64dec", &[0]),
];
const OWN: &[&str] = &[
    "len",
    "string",
    "int",
    "float",
    "abs",
    "ceil",
    "floor",
    "round",
    "keys",
    "values",
    "get",
    "concat",
    "now",
    "duration",
    "date",
    "timezone",
    "type",
    "indexOf",
    "lastIndexOf",
    "toPairs",
];
const DATE_LAYOUTS: [&str; 3] = ["2006-01-02T15:04:05Z07:00", "2006-01-02 15:04:05", "2006-01-02"];

pub fn find(name: &str) -> Option<&'static str> {
    let borrowed = BORROWED.iter().map(|(name, ..)| name);
    OWN.iter().chain(lists::PLAIN).chain(lists::WITH_A_PREDICATE).chain(borrowed).copied().find(|known| *known == name)
}

pub fn sprig(name: &str, arguments: Vec<Value>, context: &Context) -> Outcome<Value> {
    let (_, function) = functions::find(name).ok_or_else(|| fault!(Unsupported: "there is no function {name}"))?;
    apply(function, name, None, arguments, context)
}

pub fn call<'a>(machine: &mut Machine<'a>, at: usize, name: &str, arguments: &'a [Node]) -> Evaluated {
    if let ([list, predicate, more @ ..], true) = (arguments, lists::takes_a_predicate(name)) {
        return lists::over_items(machine, at, name, list, predicate, more);
    }
    let arguments = machine.values(arguments)?;
    machine.made(at, plain(name, &arguments, machine.context).map_err(|fault| fault.in_call_of(name)))
}

fn plain(name: &str, arguments: &[Value], context: &Context) -> Outcome<Value> {
    let budget = &context.budget;
    if let Some((_, theirs, places)) = BORROWED.iter().find(|it| it.0 == name && it.2.len() == arguments.len()) {
        return sprig(theirs, places.iter().filter_map(|place| arguments.get(*place).cloned()).collect(), context);
    }
    let text = match arguments.first() {
        Some(Value::Text(text)) => budget.scan(text.len()).map(|()| unicode::decode(text))?,
        _ => "".into(),
    };
    let result = match (name, arguments) {
        ("now", []) => return Callable::Clock.call(&[], context),
        ("concat", _) => return sprig("concat", arguments.to_vec(), context),
        ("len", [Value::Text(_)]) => Some(count(text.chars().count())),
        ("len", [Value::List(list)]) => Some(count(list.items.len())),
        ("len", [Value::Map(map)]) => Some(count(map.len())),
        ("string", [value]) => Some(Value::Text(format::to_text(value, budget)?)),
        ("join", [list]) => return sprig("join", vec!["".into(), list.clone()], context),
        ("int", [Value::Int(int, _)]) => Some(Value::int(*int)),
        ("int", [Value::Float(float)]) => Some(Value::int(*float as i64)),
        ("int", [Value::Text(_)]) => text.parse().ok().map(Value::int),
        ("float", [value]) => number(value).or_else(|| text.parse().ok()).map(Value::Float),
        ("abs", [Value::Int(int, unit)]) => Some(Value::Int(int.wrapping_abs(), *unit)),
        ("abs", [value]) => number(value).map(|it| it.abs().into()),
        ("ceil", [value]) => number(value).map(|it| it.ceil().into()),
        ("floor", [value]) => number(value).map(|it| it.floor().into()),
        ("round", [value]) => number(value).map(|it| it.round().into()),
        ("type", [value]) => Some(type_of(value).into()),
        ("timezone", [name @ Value::Text(_)]) => Some(name.clone()),
        ("indexOf" | "lastIndexOf", [Value::Text(_), Value::Text(part)]) => {
            let part = budget.scan(part.len()).map(|()| unicode::decode(part))?;
            let place = if name == "indexOf" { text.find(&*part) } else { text.rfind(&*part) };
            Some(place.map_or(Value::int(-1), count))
        }
        ("toPairs", [Value::Map(map)]) => {
            let pair = |(key, value)| Value::list(Element::Any, [Value::Text(key), value]);
            Some(Value::list(Element::Any, map.snapshot(budget)?.into_iter().map(pair)))
        }
        ("keys" | "values", [Value::Map(map)]) => {
            let part = |(key, value)| if name == "keys" { Value::Text(key) } else { value };
            Some(Value::list(Element::Any, map.snapshot(budget)?.into_iter().map(part)))
        }
        ("get", [whole, key]) => Some(member(whole, key).unwrap_or(Value::Nil)),
        ("duration", [_]) => time::parse_duration(&text).map(|it| Given::duration(it).0),
        ("date", [_]) => DATE_LAYOUTS.iter().find_map(|layout| time::parse(layout, &text)).map(Value::from),
        ("date", [value, layout]) => return sprig("mustToDate", vec![layout.clone(), value.clone()], context),
        _ => lists::plain(name, arguments, context)?,
    };
    result.ok_or_else(|| fault!("it cannot take these arguments"))
}

/// By the language's own names.
fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Missing | Value::Nil => "nil",
        Value::Int(_, IntType::Int | IntType::Int64) => "int",
        Value::Float(_) => "float",
        Value::List(_) => "array",
        Value::Map(_) => "map",
        other => other.type_name(),
    }
}
