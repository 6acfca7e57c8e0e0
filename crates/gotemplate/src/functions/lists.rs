//! Lists. Each function makes a new one, and its `must` form differs only in how Go reports the error.

use super::Type::{Any, Int};
use super::numbers::to_int;
use super::{Call, Function, fixed, strings, variadic};
use crate::error::Outcome;
use crate::value::{Element, Value};

pub static TABLE: &[Function] = &[
    variadic("list tuple", &[], Any, |c| list(c.arguments)),
    fixed("first mustFirst", &[Any], |c| Ok(c.list(0)?.items.first().cloned().unwrap_or(Value::Nil))),
    fixed("last mustLast", &[Any], |c| Ok(c.list(0)?.items.last().cloned().unwrap_or(Value::Nil))),
    fixed("rest mustRest", &[Any], |c| remainder(c.items(0)?.split_first())),
    fixed("initial mustInitial", &[Any], |c| remainder(c.items(0)?.split_last())),
    fixed("append push mustAppend mustPush", &[Any, Any], |c| list(c.items(0)?.iter().chain(c.from(1)))),
    fixed("prepend mustPrepend", &[Any, Any], |c| list(c.from(1).iter().chain(c.items(0)?))),
    fixed("reverse mustReverse", &[Any], |c| list(c.items(0)?.iter().rev())),
    fixed("compact mustCompact", &[Any], |c| list(c.items(0)?.iter().filter(|item| item.is_true()))),
    fixed("uniq mustUniq", &[Any], |c| filter(c, |item, kept| contains(c, kept, item))),
    variadic("without mustWithout", &[Any], Any, |c| filter(c, |item, _| contains(c, c.from(1), item))),
    fixed("has mustHas", &[Any, Any], |c| {
        Ok((!c.get(1).is_absent() && contains(c, &c.list(1)?.items, &c.get(0))?).into())
    }),
    variadic("concat", &[], Any, concatenate),
    variadic("slice mustSlice", &[Any], Any, slice),
    fixed("chunk mustChunk", &[Int, Any], |c| match c.count(0)? {
        0 => Err(fault!("the size of a chunk is 0")),
        size => Ok(Value::list(Element::List, c.items(1)?.chunks(size).map(|chunk| Value::list(Element::Any, chunk)))),
    }),
    fixed("sortAlpha", &[Any], |c| {
        let mut texts = if c.get(0).is_absent() { vec![b"<nil>".as_slice().into()] } else { strings::texts(c, 0)? };
        texts.sort();
        Ok(Value::list(Element::Text, texts.into_iter().map(Value::Text)))
    }),
];

fn list<'a>(items: impl IntoIterator<Item = &'a Value>) -> Outcome<Value> {
    Ok(Value::list(Element::Any, items))
}

fn remainder(split: Option<(&Value, &[Value])>) -> Outcome<Value> {
    split.map_or(Ok(Value::nil_list(Element::Any)), |(_, others)| list(others))
}

fn contains(call: &Call, items: &[Value], wanted: &Value) -> Outcome<bool> {
    for item in items {
        if item.deep_equal(wanted, call.budget, 0)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `is_dropped` is given each item, and those that were kept before it.
fn filter(call: &Call, is_dropped: impl Fn(&Value, &[Value]) -> Outcome<bool>) -> Outcome<Value> {
    let mut kept = Vec::new();
    for item in call.items(0)? {
        if !is_dropped(item, &kept)? {
            kept.push(item.clone());
        }
    }
    Ok(Value::list(Element::Any, kept))
}

fn concatenate(call: &Call) -> Outcome<Value> {
    let lists = (0..call.arguments.len()).map(|place| call.items(place)).collect::<Outcome<Vec<_>>>()?;
    let length = lists.iter().map(|items| items.len()).sum();
    call.budget.check_slots(length)?;
    if length == 0 { Ok(Value::nil_list(Element::Any)) } else { list(lists.into_iter().flatten()) }
}

/// Sprig's `slice` hides Go's, so it takes no string.
fn slice(call: &Call) -> Outcome<Value> {
    let list = call.list(0)?;
    if list.items.is_empty() {
        return Ok(Value::Nil);
    }
    let bound =
        |place, otherwise| call.arguments.get(place).map_or(Some(otherwise), |it| usize::try_from(to_int(it)).ok());
    let items = bound(1, 0).zip(bound(2, list.items.len())).and_then(|(start, end)| list.items.get(start..end));
    Ok(Value::list(list.element.get(), items.ok_or_else(|| fault!("slice index out of bounds"))?))
}
