//! Integers and strings under each verb.

use super::quote::quote;
use super::{Spec, pad};
use crate::budget::Buffer;
use crate::error::Outcome;
use crate::unicode;

pub(super) fn zero_fill(digits: &str, length: usize) -> String {
    "0".repeat(length.saturating_sub(digits.len())) + digits
}

pub(super) fn integer(out: &mut Buffer, int: i64, spec: &Spec) -> Outcome<()> {
    let (size, sign, spaced) = (int.unsigned_abs(), spec.sign(int < 0), Spec { zero: false, ..*spec });
    if int == 0 && spec.precision == Some(0) {
        return pad(out, b"", &spaced);
    }
    let (digits, prefix) = match spec.verb {
        'b' => (format!("{size:b}"), "0b"),
        'o' | 'O' => (format!("{size:o}"), "0"),
        'x' => (format!("{size:x}"), "0x"),
        'X' => (format!("{size:X}"), "0X"),
        _ => (size.to_string(), ""),
    };
    let digits = zero_fill(&digits, spec.precision.unwrap_or(spec.zero_filled(sign)));
    let prefix = if spec.alternate && !(prefix == "0" && digits.starts_with('0')) { prefix } else { "" };
    pad(out, [sign, if spec.verb == 'O' { "0o" } else { "" }, prefix, &digits].concat().as_bytes(), &spaced)
}

pub(super) fn character(out: &mut Buffer, code: i64, spec: &Spec) -> Outcome<()> {
    let valid = u32::try_from(code).ok().and_then(char::from_u32);
    let text = valid.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
    match spec.verb {
        'c' => pad(out, text.as_bytes(), spec),
        'q' => pad(out, quote(text.as_bytes(), '\'', spec.plus).as_bytes(), spec),
        _ => {
            let digits = zero_fill(&format!("{code:X}"), spec.precision.unwrap_or(0).max(4));
            let is_shown = spec.alternate && valid.is_some_and(unicode::is_printable);
            let text = if is_shown { format!("U+{digits} '{text}'") } else { format!("U+{digits}") };
            pad(out, text.as_bytes(), &Spec { zero: false, ..*spec })
        }
    }
}

pub(super) fn text(out: &mut Buffer, text: &[u8], spec: &Spec) -> Outcome<()> {
    out.budget.scan(text.len())?;
    if matches!(spec.verb, 'x' | 'X') {
        return pad(out, hexadecimal(text, spec).as_bytes(), spec);
    }
    let length = spec.precision.map(|most| unicode::split_characters(text).take(most).map(<[u8]>::len).sum());
    let text = length.and_then(|length: usize| text.get(..length)).unwrap_or(text);
    let fits_backquotes =
        |text: &str| !text.contains(|it: char| matches!(it, '`' | '\u{FEFF}') || (it.is_ascii_control() && it != '\t'));
    if spec.verb == 'q' && spec.alternate && str::from_utf8(text).is_ok_and(fits_backquotes) {
        pad(out, &[b"`", text, b"`"].concat(), spec)
    } else if spec.verb == 'q' || spec.as_source {
        pad(out, quote(text, '"', spec.plus).as_bytes(), spec)
    } else {
        pad(out, text, spec)
    }
}

fn hexadecimal(bytes: &[u8], spec: &Spec) -> String {
    let mut text = String::new();
    for (place, byte) in bytes.iter().take(spec.precision.unwrap_or(usize::MAX)).enumerate() {
        if spec.space && place > 0 {
            text.push(' ');
        }
        if spec.alternate && (spec.space || place == 0) {
            text.push_str("0x");
        }
        text.push_str(&format!("{byte:02x}"));
    }
    if spec.verb == 'X' { text.to_ascii_uppercase() } else { text }
}
