//! JSON, read with the same limits and the same numbers as YAML.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::split::{BYTE_ORDER_MARK, Text};
use super::{Document, Error, ErrorKind, MAX_DEPTH, scalar};

/// Reads a text that holds one JSON value.
pub(crate) fn document(text: &str) -> Result<Document, Error> {
    let mut start = Text { text, line: 1 };
    skip_space(&mut start);
    if start.text.is_empty() {
        return Err(ErrorKind::syntax("the file is empty, which is not JSON; restore or delete it").at(1));
    }
    let refusal = Cell::new(None);
    let mut parser = serde_json::Deserializer::from_str(start.text);
    let line_of = |error: &serde_json::Error| start.line + error.line().saturating_sub(1);
    let value = Reader { depth: 0, refusal: &refusal }.deserialize(&mut parser).map_err(|error| {
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        let hint = if start.text.starts_with(['{', '[']) { "" } else { "; remove what is before the first `{`" };
        refusal.take().unwrap_or_else(|| ErrorKind::Syntax(format!("invalid JSON: {cause}{hint}"))).at(line_of(&error))
    })?;
    parser.end().map_err(|error| {
        ErrorKind::syntax("text follows the JSON value; put several objects in a List, or each in its own file")
            .at(line_of(&error))
    })?;
    Ok(Document { value, line: start.line })
}

/// Removes a leading JSON object that only another, or the end of the text, follows. All else is left to YAML.
pub(super) fn take_streamed_object(rest: &mut Text<'_>) -> Option<Document> {
    let mut start = *rest;
    skip_space(&mut start);
    if !start.text.starts_with('{') {
        return None;
    }
    let mut stream = serde_json::Deserializer::from_str(start.text).into_iter::<de::IgnoredAny>();
    stream.next()?.ok()?;
    let mut after = start;
    after.advance(stream.byte_offset());
    skip_space(&mut after);
    if !after.text.is_empty() && !after.text.starts_with('{') {
        return None;
    }
    let Document { value, .. } = document(&start.text[..stream.byte_offset()]).ok()?;
    *rest = after;
    Some(Document { value, line: start.line })
}

fn skip_space(text: &mut Text<'_>) {
    let rest = text.text.trim_start_matches([' ', '\t', '\r', '\n', BYTE_ORDER_MARK]);
    text.advance(text.text.len() - rest.len());
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    depth: usize,
    /// Carries our own error past serde, which has room only for a message.
    refusal: &'a Cell<Option<ErrorKind>>,
}

impl Reader<'_> {
    fn refuse<E: de::Error>(self, kind: ErrorKind) -> E {
        self.refusal.set(Some(kind));
        E::custom("refused")
    }

    fn nested<E: de::Error>(self) -> Result<Self, E> {
        if self.depth < MAX_DEPTH {
            Ok(Self { depth: self.depth + 1, ..self })
        } else {
            Err(self.refuse(ErrorKind::TooDeep))
        }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(i64::try_from(value).map_or_else(|_| scalar::number(value as f64), Value::from))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(scalar::number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (nested, mut items) = (self.nested()?, Vec::new());
        while let Some(item) = access.next_element_seed(nested)? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (nested, mut entries) = (self.nested()?, Map::new());
        while let Some(key) = access.next_key::<String>()? {
            scalar::check_key(&key).map_err(|kind| self.refuse(kind))?;
            entries.insert(key, access.next_value_seed(nested)?);
        }
        Ok(entries.into())
    }
}
