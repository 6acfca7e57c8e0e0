//! The values of strings, characters and numbers, as Go spells them.

use std::str::Chars;

use super::Number;
use crate::error::Outcome;
use crate::number::{parse_float, parse_integer};
use crate::value::Bytes;

/// The characters between the quotes.
fn inside(quoted: &str) -> Chars<'_> {
    let mut characters = quoted.chars();
    characters.next();
    characters.next_back();
    characters
}

pub fn string(quoted: &str) -> Outcome<Bytes> {
    let mut characters = inside(quoted);
    if quoted.starts_with('`') {
        return Ok(characters.as_str().replace('\r', "").as_bytes().into());
    }
    let mut bytes = Vec::new();
    while !characters.as_str().is_empty() {
        match unit(&mut characters, '"') {
            Some(Unit::Byte(byte)) => bytes.push(byte),
            Some(Unit::Character(character)) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            None => {
                return Err(fault!(Syntax: "invalid escape in a string; double the backslash, or use `backquotes`"));
            }
        }
    }
    Ok(bytes.into())
}

pub fn character(quoted: &str) -> Outcome<Number> {
    let mut characters = inside(quoted);
    let code = match (unit(&mut characters, '\''), characters.next()) {
        (Some(Unit::Byte(byte)), None) => u32::from(byte),
        (Some(Unit::Character(character)), None) => u32::from(character),
        _ => return Err(fault!(Syntax: "malformed character constant; a string needs double quotes")),
    };
    Ok(Number { int: Some(code.into()), float: code.into(), is_written_as_float: false })
}

enum Unit {
    Byte(u8),
    Character(char),
}

fn unit(characters: &mut Chars, quote: char) -> Option<Unit> {
    fn digits(characters: &mut Chars, count: usize, base: u32, start: u32) -> Option<u32> {
        (0..count).try_fold(start, |code, _| Some(code * base + characters.next()?.to_digit(base)?))
    }
    let first = characters.next()?;
    if first != '\\' {
        return Some(Unit::Character(first));
    }
    Some(match characters.next()? {
        'a' => Unit::Byte(7),
        'b' => Unit::Byte(8),
        't' => Unit::Byte(9),
        'n' => Unit::Byte(10),
        'v' => Unit::Byte(11),
        'f' => Unit::Byte(12),
        'r' => Unit::Byte(13),
        'x' => Unit::Byte(digits(characters, 2, 16, 0)?.try_into().ok()?),
        'u' => Unit::Character(digits(characters, 4, 16, 0)?.try_into().ok()?),
        'U' => Unit::Character(digits(characters, 8, 16, 0)?.try_into().ok()?),
        octal @ '0'..='7' => Unit::Byte(digits(characters, 2, 8, octal.to_digit(8)?)?.try_into().ok()?),
        escaped if escaped == '\\' || escaped == quote => Unit::Character(escaped),
        _ => return None,
    })
}

pub fn number(text: &str) -> Outcome<Number> {
    if let Some(integer) = parse_integer(text).filter(|integer| *integer >= i64::MIN.into()) {
        return Ok(Number { int: integer.try_into().ok(), float: integer as f64, is_written_as_float: false });
    }
    match parse_float(text).filter(|_| text.contains(['.', 'e', 'E', 'p', 'P'])) {
        Some(float) => {
            let is_whole = float.fract() == 0.0 && float.abs() < i64::MAX as f64;
            Ok(Number { int: is_whole.then_some(float as i64), float, is_written_as_float: true })
        }
        None if text.ends_with('i') => Err(fault!(Unsupported: "complex numbers are not supported")),
        None => Err(fault!(Syntax: "bad number syntax: {text:?}")),
    }
}
