//! The functions of the expression language that go over a list.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::evaluate::{Evaluated, Machine};
use super::operators::{binary, number, order, truth};
use super::parser::Node;
use crate::budget::Budget;
use crate::error::Outcome;
use crate::format;
use crate::functions::Context;
use crate::value::{Bytes, Element, Value};

pub const PLAIN: &[&str] = &["min", "max", "mean", "median", "sort", "take", "flatten", "fromPairs"];
pub const WITH_A_PREDICATE: &[&str] = &[
    "all",
    "any",
    "one",
    "none",
    "filter",
    "map",
    "count",
    "find",
    "findLast",
    "findIndex",
    "findLastIndex",
    "sum",
    "reduce",
    "sortBy",
    "groupBy",
];

pub fn takes_a_predicate(name: &str) -> bool {
    WITH_A_PREDICATE.contains(&name)
}

pub fn count(count: usize) -> Value {
    Value::int(i64::try_from(count).unwrap_or(i64::MAX))
}

pub fn over_items<'a>(
    machine: &mut Machine<'a>,
    at: usize,
    name: &str,
    list: &'a Node,
    predicate: &'a Node,
    more: &'a [Node],
) -> Evaluated {
    let Value::List(list) = machine.value(list)? else { return Err(fault!("{name} takes a list").at(at)) };
    let (items, more) = (list.items.as_slice(), machine.values(more)?);
    let result = match (name, more.as_slice()) {
        ("reduce", [] | [_]) => return reduce(machine, at, items, predicate, more.first()),
        ("map" | "sum" | "groupBy" | "sortBy", []) | ("sortBy", [_]) => {
            let mut results = Vec::new();
            for (index, item) in items.iter().enumerate() {
                results.push(machine.with([("#", item.clone()), ("#index", count(index))], predicate)?);
            }
            match name {
                "sum" => sum(&results, machine.context),
                "groupBy" => grouped(items, &results, &machine.context.budget),
                "sortBy" => sorted(items, &results, more.first(), &machine.context.budget),
                _ => Ok(Value::list(Element::Any, results)),
            }
        }
        (_, []) => Ok(search(machine, name, items, predicate)?),
        _ => Err(fault!("too many arguments")),
    };
    machine.made(at, result.map_err(|fault| fault.in_call_of(name)))
}

fn search<'a>(machine: &mut Machine<'a>, name: &str, items: &[Value], predicate: &'a Node) -> Evaluated {
    let mut kept = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let result = machine.with([("#", item.clone()), ("#index", count(index))], predicate)?;
        match (name, truth(&result).map_err(|fault| fault.at(predicate.at))?) {
            ("all", false) | ("none", true) => return Ok(false.into()),
            ("any", true) => return Ok(true.into()),
            ("find", true) => return Ok(item.clone()),
            ("findIndex", true) => return Ok(count(index)),
            ("findLastIndex", true) => kept.push(count(index)),
            (_, true) => kept.push(item.clone()),
            (_, false) => {}
        }
    }
    Ok(match name {
        "all" | "none" | "any" => (name != "any").into(),
        "one" => (kept.len() == 1).into(),
        "count" => count(kept.len()),
        "filter" => Value::list(Element::Any, kept),
        _ => kept.pop().unwrap_or(Value::Nil),
    })
}

fn reduce<'a>(
    machine: &mut Machine<'a>,
    at: usize,
    items: &[Value],
    predicate: &'a Node,
    start: Option<&Value>,
) -> Evaluated {
    let mut items = items.iter().enumerate();
    let start = start.or_else(|| items.next().map(|(_, first)| first));
    let mut so_far = start.ok_or_else(|| fault!("reduce of an empty list needs a first value").at(at))?.clone();
    for (index, item) in items {
        so_far = machine.with([("#", item.clone()), ("#index", count(index)), ("#acc", so_far)], predicate)?;
    }
    machine.kept.push(so_far.clone());
    Ok(so_far)
}

/// None if the function cannot take these arguments.
pub fn plain(name: &str, arguments: &[Value], context: &Context) -> Outcome<Option<Value>> {
    let budget = &context.budget;
    if matches!(name, "min" | "max" | "mean" | "median") {
        return Ok(statistic(name, flattened(arguments, budget)?));
    }
    let [Value::List(list), more @ ..] = arguments else { return Ok(None) };
    let items = budget.step(list.items.len()).map(|()| list.items.as_slice())?;
    Ok(match (name, more) {
        ("sum", []) => Some(sum(items, context)?),
        ("count", []) => {
            let flags: Vec<bool> = items.iter().map(truth).collect::<Outcome<_>>()?;
            Some(count(flags.into_iter().filter(|flag| *flag).count()))
        }
        ("sort", [] | [_]) => Some(sorted(items, items, more.first(), budget)?),
        ("take", [Value::Int(most, _)]) => {
            usize::try_from(*most).ok().map(|most| Value::list(Element::Any, items.iter().take(most)))
        }
        ("flatten", []) => Some(Value::list(Element::Any, flattened(items, budget)?)),
        ("fromPairs", []) => {
            let entries: Option<Vec<_>> = items.iter().map(entry).collect();
            entries.map(|entries| Value::map(Element::Any, entries))
        }
        _ => None,
    })
}

fn entry(pair: &Value) -> Option<(Bytes, Value)> {
    let Value::List(pair) = pair else { return None };
    if let [Value::Text(key), value] = pair.items.as_slice() { Some((key.clone(), value.clone())) } else { None }
}

fn sum(items: &[Value], context: &Context) -> Outcome<Value> {
    items.iter().try_fold(Value::int(0), |total, item| binary("+", &total, item, context))
}

fn flattened(items: &[Value], budget: &Budget) -> Outcome<Vec<Value>> {
    budget.step(items.len())?;
    let (mut unread, mut flat): (Vec<&Value>, _) = (items.iter().rev().collect(), Vec::new());
    while let Some(item) = unread.pop() {
        match item {
            Value::List(list) => budget.step(list.items.len()).map(|()| unread.extend(list.items.iter().rev()))?,
            other => flat.push(other.clone()),
        }
    }
    Ok(flat)
}

fn statistic(name: &str, items: Vec<Value>) -> Option<Value> {
    let mut numbers: Vec<(f64, Value)> = items.into_iter().map(|it| Some((number(&it)?, it))).collect::<Option<_>>()?;
    numbers.sort_by(|left, right| left.0.total_cmp(&right.0));
    let averaged = match name {
        "min" => return numbers.first().map(|(_, least)| least.clone()),
        "max" => return numbers.last().map(|(_, most)| most.clone()),
        "median" if !numbers.is_empty() => numbers.get((numbers.len() - 1) / 2..=numbers.len() / 2)?,
        _ => numbers.as_slice(),
    };
    Some(Value::Float(averaged.iter().fold(0.0, |total, (it, _)| total + it) / averaged.len().max(1) as f64))
}

fn grouped(items: &[Value], keys: &[Value], budget: &Budget) -> Outcome<Value> {
    let mut groups = BTreeMap::<Bytes, Vec<&Value>>::new();
    for (item, key) in items.iter().zip(keys) {
        groups.entry(format::to_text(key, budget)?).or_default().push(item);
    }
    Ok(Value::map(Element::Any, groups.into_iter().map(|(key, group)| (key, Value::list(Element::Any, group)))))
}

fn sorted(items: &[Value], keys: &[Value], direction: Option<&Value>, budget: &Budget) -> Outcome<Value> {
    let is_descending = match direction {
        None => false,
        Some(Value::Text(word)) if matches!(&**word, b"asc" | b"desc") => **word == *b"desc",
        Some(_) => return Err(fault!("the order must be 'asc' or 'desc'")),
    };
    for key in keys {
        budget.scan(if let Value::Text(text) = key { text.len() } else { 0 })?;
        keys.first().and_then(|first| order(first, key)).ok_or_else(|| fault!("these values have no order"))?;
    }
    let mut pairs: Vec<_> = keys.iter().zip(items).collect();
    pairs.sort_by(|(left, _), (right, _)| {
        // All numbers go by one scale, for a sort may panic if its order is not total.
        let as_floats = number(left).zip(number(right)).map(|(left, right)| left.total_cmp(&right));
        let ordering = as_floats.or_else(|| order(left, right)).unwrap_or(Ordering::Equal);
        if is_descending { ordering.reverse() } else { ordering }
    });
    Ok(Value::list(Element::Any, pairs.into_iter().map(|(_, item)| item)))
}
