//! Base 64, base 32 and checksums.

use data_encoding::{BASE32, BASE64, DecodeKind, Encoding, HEXLOWER};

use super::Type::Text;
use super::{Function, fixed};
use crate::value::Value;

pub static TABLE: &[Function] = &[
    fixed("b64enc", &[Text], |c| Ok(BASE64.encode(c.bytes(0)).into())),
    fixed("b64dec", &[Text], |c| Ok(decode(c.bytes(0), &BASE64, 64))),
    fixed("b32enc", &[Text], |c| Ok(BASE32.encode(c.bytes(0)).into())),
    fixed("b32dec", &[Text], |c| Ok(decode(c.bytes(0), &BASE32, 32))),
    fixed("sha1sum", &[Text], |c| Ok(HEXLOWER.encode(&<sha1::Sha1 as sha1::Digest>::digest(c.bytes(0))).into())),
    fixed("sha256sum", &[Text], |c| Ok(HEXLOWER.encode(&<sha2::Sha256 as sha2::Digest>::digest(c.bytes(0))).into())),
    fixed("sha512sum", &[Text], |c| Ok(HEXLOWER.encode(&<sha2::Sha512 as sha2::Digest>::digest(c.bytes(0))).into())),
    fixed("adler32sum", &[Text], |c| Ok(adler32(c.bytes(0)).to_string().into())),
];

/// Sprig returns the complaint in place of the result.
fn decode(text: &[u8], encoding: &Encoding, base: u8) -> Value {
    let mut lenient = encoding.specification();
    (lenient.check_trailing_bits, lenient.ignore) = (false, "\r\n".to_owned());
    let is_known = |byte: &u8| lenient.symbols.as_bytes().contains(byte) || b"=\r\n".contains(byte);
    let padding = text.iter().position(|byte| *byte == b'=').unwrap_or(text.len());
    let mut places = text.iter().enumerate();
    let stray =
        places.find(|(at, byte)| !is_known(byte) || (*at > padding && !b"=\r\n".contains(byte))).map(|(at, _)| at);
    let place = match (stray, lenient.encoding().unwrap_or_else(|_| encoding.clone()).decode(text)) {
        (None, Ok(bytes)) => return bytes.as_slice().into(),
        (Some(place), _) => place,
        (None, Err(error)) if error.kind == DecodeKind::Length && padding < text.len() => text.len(),
        (None, Err(error)) => error.position,
    };
    format!("illegal base{base} data at input byte {place}").into()
}

fn adler32(bytes: &[u8]) -> u32 {
    const MODULUS: u32 = 65521;
    let (low, high) = bytes.iter().fold((1, 0), |(low, high), byte| {
        let low = (low + u32::from(*byte)) % MODULUS;
        (low, (high + low) % MODULUS)
    });
    high << 16 | low
}
