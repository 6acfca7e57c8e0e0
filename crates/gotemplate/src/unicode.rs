//! Characters as Go sees them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Each byte that is not UTF-8 becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    text.into()
}

/// Each character's bytes, and each byte that is not UTF-8 on its own.
pub fn split_characters(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.utf8_chunks().flat_map(|chunk| {
        chunk.valid().split_inclusive(|_: char| true).map(str::as_bytes).chain(chunk.invalid().chunks(1))
    })
}

/// Go maps one character to one, so `ß` stays as it is.
pub fn upper(character: char) -> char {
    let mut mapped = character.to_uppercase();
    mapped.next().filter(|_| mapped.len() == 0).unwrap_or(character)
}

pub fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

pub fn is_printable(character: char) -> bool {
    static CLASS: Class = LazyLock::new(|| Regex::new(r"[\pL\pM\pN\pP\pS]").ok());
    if character.is_ascii() { !character.is_ascii_control() } else { is_in(&CLASS, character) }
}

pub fn is_punctuation(character: char) -> bool {
    static CLASS: Class = LazyLock::new(|| Regex::new(r"\pP").ok());
    is_in(&CLASS, character)
}

/// The standard library does not tell general categories, and `regex` already holds their tables.
type Class = LazyLock<Option<Regex>>;

fn is_in(class: &Class, character: char) -> bool {
    class.as_ref().is_some_and(|class| class.is_match(character.encode_utf8(&mut [0; 4])))
}
