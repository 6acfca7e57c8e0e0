//! Maps. `set`, `unset` and the merges change theirs in place. Keys come sorted, where Go's come in any order.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Type::{Any, Map, Text};
use super::{Call, Function, fixed, variadic};
use crate::budget::{Budget, SLOT_BYTES};
use crate::error::Outcome;
use crate::format;
use crate::value::{self, Bytes, Element, Value};

pub static TABLE: &[Function] = &[
    variadic("dict", &[], Any, dict),
    fixed("get", &[Map, Text], |c| Ok(c.map(0).get(c.bytes(1)).unwrap_or_else(|| "".into()))),
    fixed("hasKey", &[Map, Text], |c| Ok(c.map(0).get(c.bytes(1)).is_some().into())),
    fixed("set", &[Map, Text, Any], |c| c.insert(&c.map(0), c.bytes(1).into(), c.get(2)).map(|()| c.get(0))),
    fixed("unset", &[Map, Text], |c| {
        let removed = c.map(0).entries.borrow_mut().remove(c.bytes(1));
        drop(removed);
        Ok(c.get(0))
    }),
    variadic("pluck", &[Text], Map, |c| {
        c.budget.scan(c.arguments.len().saturating_mul(c.bytes(0).len()))?;
        Ok(Value::list(Element::Any, (1..c.arguments.len()).filter_map(|place| c.map(place).get(c.bytes(0)))))
    }),
    variadic("keys", &[], Map, |c| {
        let maps = (0..c.arguments.len()).map(|place| entries(c, place)).collect::<Outcome<Vec<_>>>()?;
        Ok(Value::list(Element::Text, maps.into_iter().flatten().map(|(key, _)| Value::Text(key))))
    }),
    fixed("values", &[Map], |c| Ok(Value::list(Element::Any, entries(c, 0)?.into_iter().map(|(_, value)| value)))),
    variadic("pick", &[Map], Text, |c| select(c, true)),
    variadic("omit", &[Map], Text, |c| select(c, false)),
    variadic("dig", &[], Any, dig),
    variadic("merge mustMerge", &[Map], Map, |c| merge_all(c, false)),
    variadic("mergeOverwrite mustMergeOverwrite", &[Map], Map, |c| merge_all(c, true)),
    fixed("deepCopy mustDeepCopy", &[Any], |c| match c.get(0) {
        Value::Nil => Err(fault!("cannot copy nil")),
        value => copy(&value, c.budget, 0),
    }),
];

fn entries(call: &Call, place: usize) -> Outcome<Vec<(Bytes, Value)>> {
    call.map(place).snapshot(call.budget)
}

fn dict(call: &Call) -> Outcome<Value> {
    let entry = |place| {
        let value = call.arguments.get(place + 1).cloned().unwrap_or_else(|| "".into());
        Ok((format::to_text(&call.get(place), call.budget)?, value))
    };
    Ok(Value::map(Element::Any, (0..call.arguments.len()).step_by(2).map(entry).collect::<Outcome<Vec<_>>>()?))
}

fn select(call: &Call, keeps_named: bool) -> Outcome<Value> {
    let named: BTreeSet<_> = (1..call.arguments.len()).map(|place| call.bytes(place)).collect();
    Ok(Value::map(Element::Any, entries(call, 0)?.into_iter().filter(|(key, _)| named.contains(&**key) == keeps_named)))
}

fn dig(call: &Call) -> Outcome<Value> {
    let (keys, default, mut value) = match call.arguments {
        [keys @ .., default, map] if !keys.is_empty() && keys.iter().all(|key| matches!(key, Value::Text(_))) => {
            (keys, default, map.clone())
        }
        _ => return Err(fault!("expected one or more strings, then a default, then a map")),
    };
    for place in 0..keys.len() {
        let found = match &value {
            Value::Map(map) if map.element.get() == Element::Any => map.get(call.bytes(place)),
            other => return Err(fault!("expected map[string]interface {{}}; got {}; use `index`", other.type_name())),
        };
        let Some(found) = found else { return Ok(default.clone()) };
        value = found;
    }
    Ok(value)
}

fn merge_all(call: &Call, overwrites: bool) -> Outcome<Value> {
    let mut target = call.map(0);
    for source in (1..call.arguments.len()).map(|place| call.map(place)) {
        if target.is_nil && !source.is_nil {
            target = Rc::default();
        }
        merge(call, &target, &source, overwrites, 0)?;
    }
    Ok(Value::Map(target))
}

/// Without `overwrites`, what is empty in the target still gives way, and that includes `false` and 0.
fn merge(call: &Call, target: &Rc<value::Map>, source: &value::Map, overwrites: bool, depth: usize) -> Outcome<()> {
    let depth = call.budget.descend(depth)?;
    for (key, offered) in source.snapshot(call.budget)? {
        let present = target.get(&key).unwrap_or_default();
        let is_taken = match (&present, &offered) {
            (Value::Map(present), Value::Map(offered)) if !present.is_nil => {
                merge(call, present, offered, overwrites, depth)?;
                present.len() == 0
            }
            _ => overwrites || !(present.is_true() || offered.is_absent()),
        };
        if is_taken && target.element.get() == Element::Text && !matches!(offered, Value::Text(_)) {
            return Err(fault!("a map[string]string cannot hold a {}", offered.type_name()));
        }
        if is_taken {
            call.insert(target, key, offered)?;
        }
    }
    Ok(())
}

fn copy(value: &Value, budget: &Budget, depth: usize) -> Outcome<Value> {
    let depth = budget.descend(depth)?;
    // What is shared becomes many, so it is paid for as it grows.
    budget.allocate(SLOT_BYTES)?;
    Ok(match value {
        Value::List(list) if !list.is_nil => {
            let items = list.items.iter().map(|item| copy(item, budget, depth));
            Value::list(list.element.get(), items.collect::<Outcome<Vec<_>>>()?)
        }
        Value::Map(map) if !map.is_nil => {
            budget.allocate(10 * SLOT_BYTES)?;
            let entries = map.snapshot(budget)?.into_iter().map(|(key, value)| Ok((key, copy(&value, budget, depth)?)));
            Value::map(map.element.get(), entries.collect::<Outcome<Vec<_>>>()?)
        }
        other => other.clone(),
    })
}
