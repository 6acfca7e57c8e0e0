//! From bytes to text.

use std::borrow::Cow;

use super::split::count_line_breaks;
use super::{Error, ErrorKind};

/// Decodes UTF-8 or UTF-16, and drops the byte order mark.
///
/// UTF-16 without a mark is known by the zero byte in its first character, which in YAML and JSON is ASCII.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Err(ErrorKind::Encoding("UTF-8 or UTF-16").at(1)),
        [0xEF, 0xBB, 0xBF, rest @ ..] => utf8(rest),
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8(bytes),
    }
}

fn utf8(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    match std::str::from_utf8(bytes) {
        Ok(text) => without_nul(text.into()),
        Err(error) => Err(ErrorKind::Encoding("UTF-8").at(line_after(&bytes[..error.valid_up_to()]))),
    }
}

fn utf16(bytes: &[u8], to_unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, Error> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let invalid_after = |text: &str| ErrorKind::Encoding("UTF-16").at(line_after(text.as_bytes()));
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(to_unit)) {
        text.push(character.map_err(|_| invalid_after(&text))?);
    }
    if odd_byte.is_empty() { without_nul(text.into()) } else { Err(invalid_after(&text)) }
}

/// A NUL means another encoding, or a mix of two, which must not pass for a text that holds no manifest.
fn without_nul(text: Cow<'_, str>) -> Result<Cow<'_, str>, Error> {
    match text.find('\0') {
        Some(at) => Err(ErrorKind::Encoding("UTF-8 or UTF-16").at(line_after(&text.as_bytes()[..at]))),
        None => Ok(text),
    }
}

/// Refuses the characters that YAML allows only as escapes.
pub(super) fn check_printable(text: &str) -> Result<(), Error> {
    match text.find(|character| !is_printable(character)) {
        Some(at) => {
            Err(ErrorKind::syntax("the line has a control character; remove it, or escape it in double quotes")
                .at(line_after(&text.as_bytes()[..at])))
        }
        None => Ok(()),
    }
}

pub(super) fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~' | '\t' | '\n' | '\r' | '\u{85}' | '\u{A0}'..='\u{FFFD}' | '\u{10000}'..)
}

fn line_after(prefix: &[u8]) -> usize {
    count_line_breaks(prefix) + 1
}
