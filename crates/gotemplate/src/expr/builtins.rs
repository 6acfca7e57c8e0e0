//! The functions of the expression language. Most are Sprig's under another name.

use super::evaluate::{Evaluated, Machine, member};
use super::operators::{number, order, truth};
use super::parser::Node;
use crate::error::Outcome;
use crate::execute::apply;
use crate::functions::{self, Context};
use crate::given::{Callable, Given};
use crate::value::{Element, Value};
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
    "len", "string", "int", "float", "abs", "ceil", "floor", "round", "min", "max", "keys", "values", "get", "concat",
    "now", "duration", "date",
];
const WITH_A_PREDICATE: &[&str] = &["all", "any", "one", "none", "filter", "map", "count", "find", "findLast"];
const DATE_LAYOUTS: [&str; 3] = ["2006-01-02T15:04:05Z07:00", "2006-01-02 15:04:05", "2006-01-02"];

pub fn find(name: &str) -> Option<&'static str> {
    let borrowed = BORROWED.iter().map(|(name, ..)| name);
    OWN.iter().chain(WITH_A_PREDICATE).chain(borrowed).copied().find(|known| *known == name)
}

pub fn takes_a_predicate(name: &str) -> bool {
    WITH_A_PREDICATE.contains(&name)
}

pub fn sprig(name: &str, arguments: Vec<Value>, context: &Context) -> Outcome<Value> {
    let (_, function) = functions::find(name).ok_or_else(|| fault!(Unsupported: "there is no function {name}"))?;
    apply(function, name, None, arguments, context)
}

pub fn call<'a>(machine: &mut Machine<'a>, at: usize, name: &str, arguments: &'a [Node]) -> Evaluated {
    if let ([list, predicate], true) = (arguments, takes_a_predicate(name)) {
        return over_items(machine, at, name, list, predicate);
    }
    let arguments = machine.values(arguments)?;
    machine.made(at, plain(name, &arguments, machine.context).map_err(|fault| fault.in_call_of(name)))
}

fn over_items<'a>(machine: &mut Machine<'a>, at: usize, name: &str, list: &'a Node, predicate: &'a Node) -> Evaluated {
    let Value::List(list) = machine.value(list)? else { return Err(fault!("{name} takes a list").at(at)) };
    let mut kept = Vec::new();
    for (index, item) in (0..).zip(&list.items) {
        let result = machine.with([("#", item.clone()), ("#index", Value::int(index))], predicate)?;
        if name == "map" {
            kept.push(result);
            continue;
        }
        match (name, truth(&result).map_err(|fault| fault.at(predicate.at))?) {
            ("all", false) | ("none", true) => return Ok(false.into()),
            ("any", true) => return Ok(true.into()),
            ("find", true) => return Ok(item.clone()),
            (_, true) => kept.push(item.clone()),
            (_, false) => {}
        }
    }
    let result = match name {
        "all" | "none" | "any" => (name != "any").into(),
        "one" => (kept.len() == 1).into(),
        "count" => count(kept.len()),
        "find" | "findLast" => kept.pop().unwrap_or(Value::Nil),
        _ => Value::list(Element::Any, kept),
    };
    machine.made(at, Ok(result))
}

fn count(count: usize) -> Value {
    Value::int(i64::try_from(count).unwrap_or(i64::MAX))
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
        ("min" | "max", [Value::List(list)]) => budget.step(list.items.len()).map(|()| extreme(name, &list.items))?,
        ("min" | "max", _) => extreme(name, arguments),
        ("keys" | "values", [Value::Map(map)]) => {
            let part = |(key, value)| if name == "keys" { Value::Text(key) } else { value };
            Some(Value::list(Element::Any, map.snapshot(budget)?.into_iter().map(part)))
        }
        ("get", [whole, key]) => Some(member(whole, key).unwrap_or(Value::Nil)),
        ("duration", [_]) => time::parse_duration(&text).map(|it| Given::duration(it).0),
        ("date", [_]) => DATE_LAYOUTS.iter().find_map(|layout| time::parse(layout, &text)).map(Value::from),
        ("date", [value, layout]) => return sprig("mustToDate", vec![layout.clone(), value.clone()], context),
        _ => None,
    };
    result.ok_or_else(|| fault!("it cannot take these arguments"))
}

fn extreme(name: &str, numbers: &[Value]) -> Option<Value> {
    let mut best = numbers.first()?;
    for other in numbers {
        number(other)?;
        if order(other, best)?.is_lt() == (name == "min") {
            best = other;
        }
    }
    Some(best.clone())
}
