//! Cutting, joining and searching strings. Lengths and places are in bytes.

use super::Type::{Any, Int, Text};
use super::{Call, Function, fixed, variadic};
use crate::budget::Buffer;
use crate::error::Outcome;
use crate::value::{Bytes, Element, IntType, Value};
use crate::{format, names};

pub static TABLE: &[Function] = &[
    fixed("hello", &[], |_| Ok("Hello!".into())),
    fixed("toString", &[Any], |c| format::to_text(&c.get(0), c.budget).map(Value::Text)),
    fixed("toStrings", &[Any], |c| Ok(Value::list(Element::Text, texts(c, 0)?.into_iter().map(Value::Text)))),
    fixed("trim", &[Text], |c| Ok(c.text(0).trim().into())),
    fixed("trimAll trimall", &[Text, Text], |c| {
        let unwanted: std::collections::BTreeSet<_> = c.text(0).chars().collect();
        Ok(c.text(1).trim_matches(|character| unwanted.contains(&character)).into())
    }),
    fixed("trimPrefix", &[Text, Text], |c| Ok(c.bytes(1).strip_prefix(c.bytes(0)).map_or(c.get(1), Value::from))),
    fixed("trimSuffix", &[Text, Text], |c| Ok(c.bytes(1).strip_suffix(c.bytes(0)).map_or(c.get(1), Value::from))),
    fixed("nospace", &[Text], |c| Ok(c.text(0).replace(char::is_whitespace, "").into())),
    fixed("contains", &[Text, Text], |c| Ok(c.text(1).contains(&*c.text(0)).into())),
    fixed("hasPrefix", &[Text, Text], |c| Ok(c.bytes(1).starts_with(c.bytes(0)).into())),
    fixed("hasSuffix", &[Text, Text], |c| Ok(c.bytes(1).ends_with(c.bytes(0)).into())),
    fixed("trunc", &[Int, Text], truncate),
    fixed("substr", &[Int, Int, Text], substring),
    fixed("abbrev", &[Int, Text], |c| Ok(abbreviate(c.bytes(1), 0, c.int(0)).as_slice().into())),
    fixed("abbrevboth", &[Int, Int, Text], |c| Ok(abbreviate(c.bytes(2), c.int(0), c.int(1)).as_slice().into())),
    fixed("repeat", &[Int, Text], |c| build(c, |out| out.repeat(c.bytes(1), c.count(0)?))),
    fixed("replace", &[Text, Text, Text], |c| {
        build(c, |out| join(out, c.bytes(1), c.text(2).split(&*c.text(0)).map(str::as_bytes)))
    }),
    fixed("indent", &[Int, Text], |c| indent(c, "")),
    fixed("nindent", &[Int, Text], |c| indent(c, "\n")),
    fixed("wrap", &[Int, Text], |c| build(c, |out| wrap(out, c.bytes(1), c.int(0), b"\n", false))),
    fixed("wrapWith", &[Int, Text, Text], |c| {
        build(c, |out| wrap(out, c.bytes(2), c.int(0), if c.bytes(1).is_empty() { b"\n" } else { c.bytes(1) }, true))
    }),
    fixed("plural", &[Text, Text, Int], |c| Ok(c.get(usize::from(c.int(2) != 1)))),
    variadic("quote", &[], Any, |c| words(c, |out, text| out.push(format::quote(text, '"', false)))),
    variadic("squote", &[], Any, |c| words(c, |out, text| out.push([b"'", text, b"'"].concat()))),
    variadic("cat", &[], Any, |c| words(c, |out, text| out.push(text))),
    fixed("join", &[Text, Any], |c| build(c, |out| join(out, c.bytes(0), texts(c, 1)?.iter().map(|text| &**text)))),
    fixed("splitList", &[Text, Text], |c| Ok(Value::list(Element::Text, split(c, -1, 1)?))),
    fixed("split", &[Text, Text], |c| split(c, -1, 1).map(numbered)),
    fixed("splitn", &[Text, Int, Text], |c| split(c, c.int(1), 2).map(numbered)),
    fixed("normalize", &[Text], |c| Ok(names::normalize(&c.text(0)).into())),
    variadic("slugify", &[], Any, slugify),
];

fn build(call: &Call, write: impl FnOnce(&mut Buffer) -> Outcome<()>) -> Outcome<Value> {
    let mut out = call.budget.buffer();
    write(&mut out).map(|()| out.finish())
}

/// The items of a list as strings, without the nils. Any other value counts as a list of one.
pub(super) fn texts(call: &Call, place: usize) -> Outcome<Vec<Bytes>> {
    let value = [call.get(place)];
    let items = if let [Value::List(_)] = value { call.items(place)? } else { &value };
    items.iter().filter(|item| !item.is_absent()).map(|item| format::to_text(item, call.budget)).collect()
}

fn join<'a>(out: &mut Buffer, separator: &[u8], mut parts: impl Iterator<Item = &'a [u8]>) -> Outcome<()> {
    out.push(parts.next().unwrap_or_default())?;
    parts.try_for_each(|part| out.push(separator).and_then(|()| out.push(part)))
}

fn words(call: &Call, write: fn(&mut Buffer, &[u8]) -> Outcome<()>) -> Outcome<Value> {
    let mut out = call.budget.buffer();
    for (place, value) in call.arguments.iter().filter(|value| !value.is_absent()).enumerate() {
        out.repeat(" ", place.min(1))?;
        write(&mut out, &format::to_text(value, call.budget)?)?;
    }
    Ok(out.finish())
}

fn truncate(call: &Call) -> Outcome<Value> {
    let (length, text) = (call.int(0).unsigned_abs() as usize, call.bytes(1));
    let kept = if call.int(0) < 0 { text.get(text.len().saturating_sub(length)..) } else { text.get(..length) };
    Ok(kept.unwrap_or(text).into())
}

fn substring(call: &Call) -> Outcome<Value> {
    let text = call.bytes(2);
    let part = match (usize::try_from(call.int(0)), usize::try_from(call.int(1))) {
        (Ok(start), end) => text.get(start..end.map_or(text.len(), |end| end.min(text.len()))),
        (Err(_), end) => end.ok().and_then(|end| text.get(..end)),
    };
    part.map(Value::from).ok_or_else(|| fault!("slice bounds out of range"))
}

/// At most `width` bytes that show the text from `offset`, with `...` where some is left out.
fn abbreviate(text: &[u8], offset: i64, width: i64) -> Vec<u8> {
    const DOTS: &[u8] = b"...";
    if width < 4 || (offset > 0 && width < 7) || text.len() <= width as usize {
        return text.to_vec();
    }
    let room = width as usize - DOTS.len();
    match usize::try_from(offset).unwrap_or(0).min(text.len() - room) {
        0..=4 => [text.get(..room).unwrap_or(text), DOTS].concat(),
        offset => [DOTS, &abbreviate(text.get(offset..).unwrap_or(text), 0, room as i64)].concat(),
    }
}

fn indent(call: &Call, start: &str) -> Outcome<Value> {
    let (mut out, spaces) = (call.budget.buffer(), call.count(0)?);
    for (place, line) in call.bytes(1).split(|byte| *byte == b'\n').enumerate() {
        out.push(if place == 0 { start } else { "\n" })?;
        out.repeat(" ", spaces)?;
        out.push(line)?;
    }
    Ok(out.finish())
}

fn wrap(out: &mut Buffer, mut text: &[u8], width: i64, line_break: &[u8], cuts_words: bool) -> Outcome<()> {
    let (width, is_space) = (width.max(1) as usize, |byte: &u8| *byte == b' ');
    while text.len() > width {
        if let Some(rest) = text.strip_prefix(b" ") {
            text = rest;
            continue;
        }
        let end = text.iter().take(width + 1).rposition(is_space);
        let Some(end) = end.or_else(|| if cuts_words { Some(width) } else { text.iter().position(is_space) }) else {
            break;
        };
        let (line, rest) = text.split_at_checked(end).unwrap_or_default();
        out.push([line, line_break].concat())?;
        text = rest.strip_prefix(b" ").unwrap_or(rest);
    }
    out.push(text)
}

/// At most `most` parts, unless that is negative. An empty separator stands between all characters.
fn split(call: &Call, most: i64, place: usize) -> Outcome<Vec<Value>> {
    let (separator, text, most) = (call.text(0), call.text(place), usize::try_from(most).unwrap_or(usize::MAX));
    call.budget.check_slots(text.matches(&*separator).count().min(most))?;
    if !separator.is_empty() {
        return Ok(text.splitn(most, &*separator).map(Value::from).collect());
    }
    let parts = text.splitn(most.saturating_add(1), "").filter(|part| most > 0 && !part.is_empty());
    Ok(parts.map(Value::from).collect())
}

fn numbered(parts: Vec<Value>) -> Value {
    Value::map(
        Element::Text,
        parts.into_iter().enumerate().map(|(at, part)| (format!("_{at}").as_bytes().into(), part)),
    )
}

fn slugify(call: &Call) -> Outcome<Value> {
    let (length, whole_words) = match call.arguments {
        [] | [Value::Text(_)] => (50, true),
        [Value::Int(length, IntType::Int), Value::Text(_)] => (*length, true),
        [Value::Int(length, IntType::Int), Value::Bool(whole_words), .., Value::Text(_)] => (*length, *whole_words),
        _ => return Err(fault!("expected an optional int, then an optional bool, then a string")),
    };
    let length = if whole_words { length.max(0) as usize } else { call.count(0)? };
    Ok(names::slugify(&call.text(call.arguments.len().saturating_sub(1)), length, whole_words).into())
}
