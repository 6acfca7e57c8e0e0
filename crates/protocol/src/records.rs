//! Protobuf without a schema: a message is a run of numbered records.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, encode_key, encode_varint, skip_field};

use crate::error::{Cause, Result};

/// A record of our own, in any message, which holds the number of a field that is zero or empty on purpose.
///
/// Go sends its zeros whether or not anybody wrote them, and no client can send an empty list. So without this record
/// neither survives a round trip. Other programs skip it, as they do any number that they do not know.
pub(crate) const EXPLICIT_ZERO: u32 = 2047;

#[derive(Clone, Copy)]
pub(crate) enum Record<'a> {
    Number(u64),
    Bytes(&'a [u8]),
    /// Of a wire type that no field of the schema has.
    Other,
}

impl<'a> Record<'a> {
    pub fn number(self) -> Result<u64> {
        match self {
            Self::Number(number) => Ok(number),
            _ => Err(Cause::Expected("a varint").into()),
        }
    }

    pub fn bytes(self) -> Result<&'a [u8]> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            _ => Err(Cause::Expected("length-delimited").into()),
        }
    }

    pub fn text(self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| Cause::Expected("UTF-8").into())
    }
}

/// Takes a record and its field's number from the front of `rest`.
pub(crate) fn take<'a>(rest: &mut &'a [u8]) -> Result<Option<(u32, Record<'a>)>> {
    if rest.is_empty() {
        return Ok(None);
    }
    let (number, wire_type) = decode_key(rest)?;
    let record = match wire_type {
        WireType::Varint => Record::Number(decode_varint(rest)?),
        WireType::LengthDelimited => {
            let length = usize::try_from(decode_varint(rest)?).unwrap_or(usize::MAX);
            Record::Bytes(rest.split_off(..length).ok_or(Cause::Malformed)?)
        }
        _ => {
            skip_field(wire_type, number, rest, DecodeContext::default())?;
            Record::Other
        }
    };
    Ok(Some((number, record)))
}

/// The last record of a field, which is the one that counts.
pub(crate) fn last(mut message: &[u8], field: u32) -> Result<Option<Record<'_>>> {
    let mut found = None;
    while let Some((number, record)) = take(&mut message)? {
        if number == field {
            found = Some(record);
        }
    }
    Ok(found)
}

pub(crate) fn put_number(field: u32, number: i64, out: &mut Vec<u8>) {
    encode_key(field, WireType::Varint, out);
    encode_varint(number.cast_unsigned(), out);
}

pub(crate) fn put_bytes(field: u32, bytes: &[u8], out: &mut Vec<u8>) {
    encode_key(field, WireType::LengthDelimited, out);
    encode_varint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}
