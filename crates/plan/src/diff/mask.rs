//! Hides a Secret's values in the server's errors and warnings.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::ops::Range;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::content::recorded_configuration;
use super::scalar::decode;

const MASK: &str = "++++++++";
/// A value in the last-applied annotation, in a patch, in a quoted string.
const DEEPEST_ESCAPING: usize = 3;
/// A longer message loses its dumps first, so that they are not searched once for each value.
const LONGEST_SEARCHED_WHOLE: usize = 16 * 1024;

/// Hides every value of `data` and `stringData` of these objects, and of their last-applied annotations.
/// A quoted patch or object is cut out whole: it may hold values that none of them has.
pub fn mask_secret_values(message: &str, objects: &[&Value]) -> String {
    let shortened = (message.len() > LONGEST_SEARCHED_WHOLE).then(|| hide(message, dumps(message)));
    let message = shortened.as_deref().unwrap_or(message);

    let mut values = BTreeSet::new();
    for object in objects {
        for secret in [*object].into_iter().chain(&recorded_configuration(object)) {
            collect_values(&secret["data"], &mut values);
            collect_values(&secret["stringData"], &mut values);
        }
    }
    let mut hidden = dumps(message);
    for spelling in values.iter().flat_map(|value| spellings(value, message.len())) {
        let found = message.match_indices(&spelling).map(|(start, found)| start..start + found.len());
        hidden.extend(found.filter(|found| is_a_value(message, found)));
    }
    hide(message, hidden)
}

/// A value may be in the wrong field or of the wrong type, which is just when the server complains.
fn collect_values(value: &Value, values: &mut BTreeSet<Vec<u8>>) {
    match value {
        Value::Null => {}
        Value::Object(entries) => entries.values().for_each(|value| collect_values(value, values)),
        Value::Array(list) => list.iter().for_each(|value| collect_values(value, values)),
        Value::String(text) => values.extend([text.as_bytes().to_vec()].into_iter().chain(decode(text))),
        other => values.extend([other.to_string().into_bytes()]),
    }
}

fn spellings(value: &[u8], longest: usize) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(value);
    // A parser's complaint quotes one line of a file.
    let lines = text.lines().map(str::trim).filter(|line| line.len() >= 8);
    let mut all: BTreeSet<String> = [&text, text.trim()].into_iter().chain(lines).map(str::to_owned).collect();
    if !value.is_empty() && value.len() <= longest {
        let decimal: Vec<_> = value.iter().map(u8::to_string).collect();
        all.extend([BASE64_STANDARD.encode(value), format!("[{}]", decimal.join(" ")), go_escaped(value)]);
    }
    for _ in 0..DEEPEST_ESCAPING {
        all.retain(|spelling| spelling.len() <= longest);
        let escaped: Vec<_> = all.iter().flat_map(|spelling| escapings(spelling)).collect();
        all.extend(escaped);
    }
    all.remove("");
    all
}

fn escapings(text: &str) -> [String; 3] {
    let quoted = Value::from(text).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let go_json = ['<', '>', '&', '\u{2028}', '\u{2029}']
        .into_iter()
        .fold(json.to_owned(), |json, special| json.replace(special, &format!("\\u{:04x}", u32::from(special))));
    [json.to_owned(), go_json, go_escaped(text.as_bytes())]
}

/// As Go's `%q` writes it, without the quotes.
fn go_escaped(bytes: &[u8]) -> String {
    const NAMED: [(char, char); 9] = [
        ('"', '"'),
        ('\\', '\\'),
        ('\x07', 'a'),
        ('\x08', 'b'),
        ('\t', 't'),
        ('\n', 'n'),
        ('\x0b', 'v'),
        ('\x0c', 'f'),
        ('\r', 'r'),
    ];
    let mut escaped = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            let is_printable = character == ' ' || !(character.is_control() || character.is_whitespace());
            let _infallible = match NAMED.iter().find(|(special, _)| *special == character) {
                Some((_, name)) => write!(escaped, "\\{name}"),
                None if is_printable => write!(escaped, "{character}"),
                None if character.is_ascii() => write!(escaped, "\\x{:02x}", u32::from(character)),
                None => write!(escaped, "\\u{:04x}", u32::from(character)),
            };
        }
        escaped.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    escaped
}

/// The shorter a value, the likelier it is part of the server's own words, so the more its setting must show.
fn is_a_value(message: &str, found: &Range<usize>) -> bool {
    let (before, after) = (&message[..found.start], &message[found.end..]);
    let is_word = !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
    let is_quoted = before.ends_with(['"', '\'', '`']) && after.starts_with(['"', '\'', '`', '\\']);
    let is_assigned = before.ends_with([':', '=']) || before.ends_with("value: ");
    match found.len() {
        ..4 => is_word && (is_quoted || is_assigned),
        4..8 => is_word,
        _ => true,
    }
}

/// Where the message prints a whole object or a byte slice.
fn dumps(message: &str) -> Vec<Range<usize>> {
    let mut dumps = Vec::new();
    let mut searched = 0;
    for (start, _) in message.char_indices() {
        if start < searched {
            continue;
        }
        let (before, rest) = message.split_at(start);
        if let Some(length) = byte_slice_length(rest) {
            searched = start + length;
            dumps.push(start..searched);
        } else if let Some(length) = object_length(rest, before.ends_with('"')) {
            searched = start + length;
            if ["data", "Data"].iter().any(|field| rest[..length].contains(field)) {
                dumps.push(start..searched);
            }
        }
    }
    dumps
}

fn byte_slice_length(text: &str) -> Option<usize> {
    if text.starts_with("[]byte{") || text.starts_with("[]uint8{") {
        return Some(text.find('}').map_or(text.len(), |end| end + 1));
    }
    let numbers = text.strip_prefix('[')?;
    let end = numbers.find(|it: char| !it.is_ascii_digit() && it != ' ').unwrap_or(numbers.len());
    numbers[..end].trim().contains(' ').then(|| 1 + end + usize::from(numbers[end..].starts_with(']')))
}

/// An object whose end cannot be found runs to the end of the message.
fn object_length(text: &str, is_quoted: bool) -> Option<usize> {
    if !["{\"", "{\\", "map["].iter().any(|opening| text.starts_with(opening)) {
        return None;
    }
    let length = if text.starts_with("{\"") {
        let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        stream.next().and_then(Result::ok).map(|_| stream.byte_offset())
    } else if is_quoted {
        closing_quote(text).filter(|end| text[..*end].trim_end_matches("\\n").ends_with(['}', ']']))
    } else {
        // Nothing is escaped here, so a value may hold any bracket.
        let is_balanced = text.matches(['[', '{']).count() == text.matches([']', '}']).count();
        text.rfind([']', '}']).filter(|_| is_balanced).map(|last| last + 1)
    };
    Some(length.unwrap_or(text.len()))
}

fn closing_quote(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    text.bytes().position(|byte| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    })
}

fn hide(message: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let mut masked = String::new();
    let mut copied = 0;
    for range in ranges {
        if range.start >= copied {
            masked.push_str(&message[copied..range.start]);
            masked.push_str(MASK);
        }
        copied = copied.max(range.end);
    }
    masked + &message[copied..]
}
