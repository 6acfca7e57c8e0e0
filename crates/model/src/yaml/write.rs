//! Writes a value in the style of `kubectl get -o yaml`, except that long lines are not folded.

use serde_json::{Map, Value};

use super::encoding::is_printable;
use super::scalar::Scalar;
use super::split::BYTE_ORDER_MARK;

const INDENT: usize = 2;

/// Parsers look only so far ahead for the `:` of a key. A longer key is announced with `?`.
const MAX_SIMPLE_KEY_BYTES: usize = 128;

/// One document in block style with sorted keys, which reads back as `value`.
pub fn to_string(value: &Value) -> String {
    let mut out = String::new();
    write_value(&mut out, value, 0);
    out
}

/// Continues the current line, and ends the last one. Further lines start at column `indent`.
fn write_value(out: &mut String, value: &Value, indent: usize) {
    match value {
        Value::Object(entries) if !entries.is_empty() => write_mapping(out, entries, indent),
        Value::Array(items) if !items.is_empty() => {
            for item in items {
                start_line(out, indent);
                out.push_str("- ");
                write_value(out, item, indent + INDENT);
            }
        }
        Value::String(text) if indent > 0 && fits_literal_block(text) => write_literal_block(out, text, indent),
        Value::String(text) => out.extend([&one_line(text), "\n"]),
        other => out.extend([&other.to_string(), "\n"]),
    }
}

fn write_mapping(out: &mut String, entries: &Map<String, Value>, indent: usize) {
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by_key(|(key, _)| *key);
    for (key, value) in sorted {
        let key = one_line(key);
        start_line(out, indent);
        if key.len() > MAX_SIMPLE_KEY_BYTES {
            out.extend(["? ", &key, "\n"]);
            start_line(out, indent);
        } else {
            out.push_str(&key);
        }
        let (separator, indent) = match value {
            Value::Object(entries) if !entries.is_empty() => (":\n", indent + INDENT),
            Value::Array(items) if !items.is_empty() => (":\n", indent),
            _ => (": ", indent + INDENT),
        };
        out.push_str(separator);
        write_value(out, value, indent);
    }
}

/// Does nothing after a `- `, which has already reached the column.
fn start_line(out: &mut String, indent: usize) {
    if out.ends_with('\n') {
        out.extend(std::iter::repeat_n(' ', indent));
    }
}

/// Space at the end of a line would be invisible in a block, and editors remove it.
fn fits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.trim().is_empty()
        && text.split('\n').all(|line| !line.ends_with([' ', '\t']))
        && text.chars().all(|character| matches!(character, '\n' | '\t') || !needs_escape(character))
}

fn write_literal_block(out: &mut String, text: &str, indent: usize) {
    out.push('|');
    if text.starts_with([' ', '\t', '\n']) {
        out.push_str(&INDENT.to_string());
    }
    out.push_str(match text.strip_suffix('\n') {
        None => "-\n",
        Some(rest) if rest.ends_with('\n') => "+\n",
        Some(_) => "\n",
    });
    for line in text.split_terminator('\n') {
        if !line.is_empty() {
            start_line(out, indent);
        }
        out.extend([line, "\n"]);
    }
}

fn one_line(text: &str) -> String {
    if text.chars().any(needs_escape) || reads_as_another_type(text) {
        double_quoted(text)
    } else if reads_as_syntax(text) {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        text.to_owned()
    }
}

/// YAML 1.1 has three more line breaks than 1.2.
fn needs_escape(character: char) -> bool {
    !is_printable(character)
        || matches!(character, '\t' | '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' | BYTE_ORDER_MARK)
}

/// To us, or to other YAML 1.1 readers, which also know dates, base 60 and `=`.
fn reads_as_another_type(text: &str) -> bool {
    let is_date = matches!(text.as_bytes(), [b'0'..=b'9', _, _, b'0'..=b'9', b'-', b'0'..=b'9', ..])
        && text.bytes().all(|byte| byte.is_ascii_digit() || b"-+:. TtZ".contains(&byte))
        && text.matches('-').count() > 1;
    let is_base_60 = text.contains(':') && text.bytes().all(|byte| byte.is_ascii_digit() || b"-+:._".contains(&byte));
    is_date || is_base_60 || matches!(text, "<<" | "=") || !matches!(Scalar::plain(text.into()), Scalar::Text(_))
}

fn reads_as_syntax(text: &str) -> bool {
    text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        || matches!(text.as_bytes(), [b'-' | b'?'] | [b'-' | b'?', b' ', ..])
        || text.starts_with("---")
        || text.starts_with("...")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
}

fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            _ if needs_escape(character) => quoted.push_str(&format!("\\u{:04X}", u32::from(character))),
            _ => quoted.push(character),
        }
    }
    quoted.push('"');
    quoted
}
