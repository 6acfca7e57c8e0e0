//! Respells one of Go's regular expressions for the `regex` crate.
//!
//! In Go, `\d`, `\s`, `\w` and `\b` know only ASCII, classes do not nest, and a brace that starts no count is itself.

use crate::error::{Fault, Outcome};

const MAX_REPEAT: u32 = 1000;

const CLASS_NAMES: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

pub fn translate(pattern: &str) -> Outcome<String> {
    let (mut translator, mut follows_repeat) = (Translator { rest: pattern, out: String::new() }, false);
    while let Some(character) = translator.next() {
        let is_repeat = translator.repeat(character)?;
        match character {
            _ if is_repeat && follows_repeat => return Err(invalid("invalid nested repetition operator")),
            _ if is_repeat => {}
            '\\' if translator.skip("Q") => translator.quoted(),
            '\\' => translator.escape()?,
            '[' => translator.class()?,
            '(' if translator.has_unknown_flag() => return Err(invalid("invalid or unsupported Perl syntax")),
            '(' if translator.skip("?") => translator.out.push_str("(?"),
            '{' | '}' | ']' => translator.literal(character),
            _ => translator.out.push(character),
        }
        follows_repeat = is_repeat;
    }
    Ok(translator.out)
}

fn invalid(cause: &str) -> Fault {
    fault!("error parsing regexp: {cause}")
}

/// The `2`, `2,` or `2,5` that the text starts with, if a closing brace follows.
fn counts(text: &str) -> Option<&str> {
    let after = text.trim_start_matches(|character: char| character.is_ascii_digit() || character == ',');
    let counts = text.strip_suffix(after)?;
    (after.starts_with('}') && counts.starts_with(char::is_numeric) && counts.matches(',').count() < 2)
        .then_some(counts)
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn literal(&mut self, character: char) {
        self.out.push_str(&regex::escape(character.encode_utf8(&mut [0; 4])));
    }

    fn copy_through(&mut self, end: &str) -> Outcome<()> {
        let (inside, rest) = self.rest.split_once(end).ok_or_else(|| invalid(&format!("missing closing {end}")))?;
        self.out.extend([inside, end]);
        self.rest = rest;
        Ok(())
    }

    fn has_unknown_flag(&self) -> bool {
        let flags = self.rest.strip_prefix('?');
        flags.is_some_and(|flags| flags.trim_start_matches(['i', 'm', 's', 'U', '-']).starts_with(['x', 'u', 'R']))
    }

    /// Copies the repetition that `first` starts, if it starts one.
    fn repeat(&mut self, first: char) -> Outcome<bool> {
        match first {
            '*' | '+' | '?' => self.out.push(first),
            '{' if let Some(counts) = counts(self.rest) => {
                let is_allowed = |count: &str| count.parse().is_ok_and(|count: u32| count <= MAX_REPEAT);
                if !counts.split_terminator(',').all(is_allowed) {
                    return Err(invalid("invalid repeat count"));
                }
                self.out.push(first);
                self.copy_through("}")?;
            }
            _ => return Ok(false),
        }
        if self.skip("?") {
            self.out.push('?');
        }
        Ok(true)
    }

    fn quoted(&mut self) {
        let (text, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
        self.out.push_str(&regex::escape(text));
        self.rest = rest;
    }

    fn escape(&mut self) -> Outcome<()> {
        match self.next().ok_or_else(|| invalid("trailing backslash at end of expression"))? {
            'd' => self.out.push_str("[0-9]"),
            'D' => self.out.push_str("[^0-9]"),
            's' => self.out.push_str(r"[\t\n\f\r ]"),
            'S' => self.out.push_str(r"[^\t\n\f\r ]"),
            'w' => self.out.push_str("[0-9A-Za-z_]"),
            'W' => self.out.push_str("[^0-9A-Za-z_]"),
            'b' => self.out.push_str(r"(?-u:\b)"),
            'B' => self.out.push_str(r"(?-u:\B)"),
            letter @ ('p' | 'P') if self.skip("{^") => {
                self.out.push_str(if letter == 'p' { r"\P{" } else { r"\p{" });
                self.copy_through("}")?;
            }
            letter @ ('p' | 'P' | 'x') if self.rest.starts_with('{') => {
                self.out.extend(['\\', letter]);
                self.copy_through("}")?;
            }
            digit @ '1'..='7' if self.rest.starts_with(|next: char| next.is_digit(8)) => self.out.extend(['\\', digit]),
            letter @ ('0' | 'a' | 'f' | 'n' | 'r' | 't' | 'v' | 'x' | 'p' | 'P' | 'A' | 'z') => {
                self.out.extend(['\\', letter])
            }
            sign if sign.is_ascii() && !sign.is_ascii_alphanumeric() => self.literal(sign),
            _ => return Err(invalid("invalid escape sequence")),
        }
        Ok(())
    }

    fn class(&mut self) -> Outcome<()> {
        let opening = if self.skip("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        loop {
            let is_set = ["[:", r"\d", r"\D", r"\s", r"\S", r"\w", r"\W", r"\p", r"\P"]
                .iter()
                .any(|it| self.rest.starts_with(it));
            self.class_member()?;
            if !is_set && !self.rest.starts_with("-]") && self.skip("-") {
                self.out.push('-');
                self.class_member()?;
            }
            if self.skip("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Outcome<()> {
        if let Some((name, _)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
            let is_known = CLASS_NAMES.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name));
            return if is_known { self.copy_through(":]") } else { Err(invalid("unknown character class")) };
        }
        match self.next().ok_or_else(|| invalid("missing closing ]"))? {
            '\\' if self.rest.starts_with(['b', 'B']) => return Err(invalid("invalid escape sequence")),
            '\\' => self.escape()?,
            character => self.literal(character),
        }
        Ok(())
    }
}
