//! From protobuf to JSON. No type of the schema contains itself, so the schema bounds the depth.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use headway_model::names::API_VERSION;
use headway_model::yaml;
use jiff::Timestamp;
use prost::encoding::decode_varint;
use serde_json::{Map, Value};

use crate::error::{Cause, Result};
use crate::records::{self, EXPLICIT_ZERO, Record};
use crate::schema::{Field, Form, Kind, Message, Type};

/// Four bytes on the wire can be an object of 700 in memory, so the size of a message is too weak a bound.
const MAX_MEMORY: usize = 64 << 20;
/// Roughly what the parts of a [`Value`] take, besides their text.
const OBJECT_COST: usize = 640;
const VALUE_COST: usize = 96;
/// The first second of the year 1, which is Go's way to say that there is no time.
const ZERO_TIME: i64 = -62_135_596_800;

/// Gives the JSON that Go would, less its nulls and the structs in which nothing is set.
///
/// Fields that the schema lacks are skipped, and a required one may be missing.
pub fn decode(of: Type, bytes: &[u8]) -> Result<Value> {
    Ok(Value::Object(Decoder { memory_left: MAX_MEMORY }.message(of.0, bytes)?.value))
}

struct Decoder {
    memory_left: usize,
}

struct Decoded<T> {
    value: T,
    /// Whether Go would have sent just this had nothing been set.
    is_blank: bool,
}

/// What has been read for one field.
#[derive(Default)]
struct Slot<'a> {
    content: Content<'a>,
    is_explicit: bool,
}

#[derive(Default)]
enum Content<'a> {
    #[default]
    Absent,
    Scalar(Record<'a>),
    /// A message may come in parts, which merge as if their bytes were joined.
    Parts(Cow<'a, [u8]>),
    List(Vec<Value>),
    Map(Map<String, Value>),
}

impl Decoder {
    fn spend(&mut self, memory: usize) -> Result<()> {
        self.memory_left = self.memory_left.checked_sub(memory).ok_or(Cause::TooLarge)?;
        Ok(())
    }

    fn message(&mut self, message: &Message, mut bytes: &[u8]) -> Result<Decoded<Map<String, Value>>> {
        let mut slots: Vec<_> = message.fields.iter().map(|field| (field, Slot::default())).collect();
        while let Some((number, record)) = records::take(&mut bytes)? {
            if let (EXPLICIT_ZERO, Record::Number(meant)) = (number, record) {
                if let Some((_, slot)) = slots.iter_mut().find(|(field, _)| u64::from(field.number) == meant) {
                    slot.is_explicit = true;
                }
            } else if let Some((field, slot)) = slots.iter_mut().find(|(field, _)| field.number == number) {
                let before = std::mem::take(&mut slot.content);
                slot.content = self.add(field, before, record).map_err(|error| error.within(field.name))?;
            }
        }

        let mut object = Decoded { value: Map::new(), is_blank: true };
        for (field, slot) in slots {
            self.settle(field, slot, &mut object).map_err(|error| error.within(field.name))?;
        }
        if let Some(kind) = message.kind {
            object.value.insert("apiVersion".to_owned(), API_VERSION.into());
            object.value.insert("kind".to_owned(), kind.into());
        }
        if !object.value.is_empty() {
            self.spend(OBJECT_COST)?;
        }
        Ok(object)
    }

    fn add<'a>(&mut self, field: &Field, before: Content<'a>, record: Record<'a>) -> Result<Content<'a>> {
        Ok(match (field.form, field.kind) {
            (Form::List, kind) => {
                let mut items = if let Content::List(items) = before { items } else { Vec::new() };
                if let (Kind::Bool | Kind::Int32 | Kind::Int64, Record::Bytes(mut packed)) = (kind, record) {
                    while !packed.is_empty() {
                        items.push(self.value(kind, Record::Number(decode_varint(&mut packed)?))?.value);
                    }
                } else {
                    items.push(self.value(kind, record)?.value);
                }
                Content::List(items)
            }
            (Form::Map, kind) => {
                let mut entries = if let Content::Map(entries) = before { entries } else { Map::new() };
                self.spend(if entries.is_empty() { OBJECT_COST } else { VALUE_COST })?;
                let entry = record.bytes()?;
                let key = records::last(entry, 1)?.map_or(Ok(""), Record::text)?;
                let value = records::last(entry, 2)?.unwrap_or_else(|| zero(kind));
                entries.insert(key.to_owned(), self.value(kind, value)?.value);
                Content::Map(entries)
            }
            (_, Kind::String | Kind::Bool | Kind::Int32 | Kind::Int64 | Kind::Bytes) => Content::Scalar(record),
            _ => Content::Parts(match before {
                Content::Parts(mut parts) => {
                    parts.to_mut().extend_from_slice(record.bytes()?);
                    parts
                }
                _ => Cow::Borrowed(record.bytes()?),
            }),
        })
    }

    /// Puts a field in its object, if it belongs there.
    fn settle(&mut self, field: &Field, slot: Slot<'_>, object: &mut Decoded<Map<String, Value>>) -> Result<()> {
        let set = |value: Value| Decoded { value, is_blank: false };
        let Decoded { value, is_blank } = match (slot.content, field.form) {
            (Content::Absent, Form::List) if slot.is_explicit => set(Value::Array(Vec::new())),
            (Content::Absent, Form::Map) if slot.is_explicit => set(Value::Object(Map::new())),
            (Content::Absent, _) => return Ok(()),
            (Content::Scalar(record), _) => self.value(field.kind, record)?,
            (Content::Parts(bytes), _) => self.value(field.kind, Record::Bytes(&bytes))?,
            (Content::List(items), _) => set(Value::Array(items)),
            (Content::Map(entries), _) => set(Value::Object(entries)),
        };
        let is_set =
            !is_blank || slot.is_explicit || matches!(field.form, Form::Optional | Form::Required | Form::Wrapper);
        object.is_blank &= !is_set;
        match (field.form, field.kind, value) {
            (_, _, Value::Null) => {}
            (Form::Inline, _, Value::Object(inner)) => object.value.extend(inner),
            (Form::Wrapper, Kind::Message(wrapper), Value::Object(mut inner)) => {
                for wrapped in &wrapper.get()?.fields {
                    let empty =
                        if wrapped.form == Form::Map { Value::Object(Map::new()) } else { Value::Array(Vec::new()) };
                    inner.entry(wrapped.name).or_insert(empty);
                }
                object.value.extend(inner);
            }
            (form, _, value) if is_set || form == Form::Always => {
                object.value.insert(field.name.to_owned(), value);
            }
            _ => {}
        }
        Ok(())
    }

    fn value(&mut self, kind: Kind, record: Record<'_>) -> Result<Decoded<Value>> {
        self.spend(VALUE_COST)?;
        let value = match kind {
            Kind::String => Value::from(record.text()?),
            Kind::Bool => Value::from(record.number()? != 0),
            Kind::Int32 => Value::from(record.number()? as i32),
            Kind::Int64 => Value::from(record.number()?.cast_signed()),
            Kind::Bytes => Value::from(BASE64_STANDARD.encode(record.bytes()?)),
            Kind::Time | Kind::MicroTime => time(record.bytes()?, kind)?,
            Kind::IntOrString => int_or_string(record.bytes()?)?,
            Kind::Json => {
                let value = self.json(record.bytes()?)?;
                return Ok(Decoded { is_blank: value.is_null(), value });
            }
            Kind::Message(inner) | Kind::Yaml(inner) => {
                let Decoded { value, is_blank } = self.message(inner.get()?, record.bytes()?)?;
                let value = Value::Object(value);
                let value = if matches!(kind, Kind::Yaml(_)) { Value::from(yaml::to_string(&value)) } else { value };
                return Ok(Decoded { value, is_blank });
            }
        };
        Ok(Decoded { is_blank: value.is_null() || value == "" || value == false || value == 0, value })
    }

    fn json(&mut self, message: &[u8]) -> Result<Value> {
        let text = records::last(message, 1)?.unwrap_or(Record::Bytes(&[])).bytes()?;
        if text.is_empty() {
            return Ok(Value::Null);
        }
        let cost = |byte: &u8| match byte {
            b'{' => OBJECT_COST,
            b'[' | b',' => VALUE_COST,
            _ => 0,
        };
        self.spend(text.iter().map(cost).fold(0, usize::saturating_add))?;
        serde_json::from_slice(text).map_err(|_| Cause::Expected("JSON of fewer than 128 levels").into())
    }
}

fn zero(kind: Kind) -> Record<'static> {
    if matches!(kind, Kind::Bool | Kind::Int32 | Kind::Int64) { Record::Number(0) } else { Record::Bytes(&[]) }
}

fn number_in(message: &[u8], field: u32) -> Result<i64> {
    Ok(records::last(message, field)?.map_or(Ok(0), Record::number)?.cast_signed())
}

fn time(message: &[u8], kind: Kind) -> Result<Value> {
    let (seconds, nanos) = (number_in(message, 1)?, number_in(message, 2)?);
    if message.is_empty() || seconds == ZERO_TIME {
        return Ok(Value::Null);
    }
    let nanos = i32::try_from(nanos).ok().filter(|nanos| (0..1_000_000_000).contains(nanos) && seconds > ZERO_TIME);
    let time = nanos.and_then(|nanos| Timestamp::new(seconds, nanos).ok());
    let time = time.ok_or(Cause::Expected("a time between the years 1 and 9999"))?;
    Ok(Value::from(if kind == Kind::MicroTime { format!("{time:.6}") } else { format!("{time:.0}") }))
}

fn int_or_string(message: &[u8]) -> Result<Value> {
    match number_in(message, 1)? {
        0 => Ok(Value::from(number_in(message, 2)? as i32)),
        1 => Ok(Value::from(records::last(message, 3)?.map_or(Ok(""), Record::text)?)),
        _ => Err(Cause::Expected("a number or a string").into()),
    }
}
