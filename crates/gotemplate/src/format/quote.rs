//! Strings and characters as Go source.

use crate::unicode::is_printable;

pub fn quote(bytes: &[u8], mark: char, is_ascii_only: bool) -> String {
    let mut quoted = String::from(mark);
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            let code = u32::from(character);
            match character {
                _ if character == mark || character == '\\' => quoted.extend(['\\', character]),
                _ if is_printable(character) && (character.is_ascii() || !is_ascii_only) => quoted.push(character),
                '\x07'..='\r' => quoted.extend(std::iter::once('\\').chain("abtnvfr".chars().nth(code as usize - 7))),
                '\0'..='\x7F' => quoted.push_str(&format!("\\x{code:02x}")),
                '\u{80}'..='\u{FFFF}' => quoted.push_str(&format!("\\u{code:04x}")),
                _ => quoted.push_str(&format!("\\U{code:08x}")),
            }
        }
        quoted.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    quoted.push(mark);
    quoted
}
