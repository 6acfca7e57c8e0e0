//! Reads a format. As in Go, a mistake in it is printed and is no error.

use super::{Spec, print, write};
use crate::budget::Buffer;
use crate::error::Outcome;
use crate::value::Value;

/// Go takes no width or precision above this.
const MAX_NUMBER: usize = 1_000_000;

pub fn printf(out: &mut Buffer, format: &str, arguments: &[Value]) -> Outcome<()> {
    let mut reader = Reader { rest: format, arguments, next: 0, is_reordered: false, has_bad_index: false };
    while let Some((text, directive)) = reader.rest.split_once('%') {
        out.push(text)?;
        reader.rest = directive;
        reader.directive(out)?;
    }
    out.push(reader.rest)?;
    let unused = arguments.get(reader.next..).filter(|_| !reader.is_reordered).unwrap_or_default();
    for (place, argument) in unused.iter().enumerate() {
        out.push(if place == 0 { "%!(EXTRA " } else { ", " })?;
        if !argument.is_absent() {
            out.push([argument.type_name(), "="].concat())?;
        }
        print(out, argument)?;
    }
    out.repeat(")", unused.len().min(1))
}

struct Reader<'a> {
    rest: &'a str,
    arguments: &'a [Value],
    next: usize,
    is_reordered: bool,
    has_bad_index: bool,
}

impl Reader<'_> {
    fn skip(&mut self, character: char) -> bool {
        self.rest.strip_prefix(character).map(|rest| self.rest = rest).is_some()
    }

    fn directive(&mut self, out: &mut Buffer) -> Outcome<()> {
        out.budget.step(1)?;
        self.has_bad_index = false;
        let mut spec = self.flags();
        let mut follows_index = self.index();
        if self.skip('*') {
            match self.number_from_argument() {
                Some(width) => (spec.width, spec.left) = (width.unsigned_abs() as usize, spec.left || width < 0),
                None => out.push("%!(BADWIDTH)")?,
            }
            follows_index = false;
        } else if let Some(width) = self.number() {
            spec.width = width;
            self.has_bad_index |= follows_index;
        }
        if self.rest != "." && self.skip('.') {
            self.has_bad_index |= follows_index;
            follows_index = self.index();
            if self.skip('*') {
                spec.precision = self.number_from_argument().and_then(|precision| precision.try_into().ok());
                out.repeat("%!(BADPREC)", spec.precision.is_none().into())?;
                follows_index = false;
            } else {
                spec.precision = Some(self.number().unwrap_or(0));
            }
        }
        if !follows_index {
            self.index();
        }
        self.verb(out, spec)
    }

    fn verb(&mut self, out: &mut Buffer, mut spec: Spec) -> Outcome<()> {
        let Some(verb) = self.rest.chars().next() else { return out.push("%!(NOVERB)") };
        self.skip(verb);
        spec.verb = verb;
        if verb == 'v' {
            spec = Spec { as_source: spec.alternate, alternate: false, plus: false, ..spec };
        }
        match self.arguments.get(self.next) {
            _ if verb == '%' => out.push("%"),
            _ if self.has_bad_index => out.push(format!("%!{verb}(BADINDEX)")),
            None => out.push(format!("%!{verb}(MISSING)")),
            Some(argument) => {
                self.next += 1;
                write(out, argument, &spec, 0)
            }
        }
    }

    fn flags(&mut self) -> Spec {
        let rest = self.rest.trim_start_matches(['-', '+', ' ', '0', '#']);
        let flags = std::mem::replace(&mut self.rest, rest).strip_suffix(rest).unwrap_or_default();
        let [left, plus, space, zero, alternate] = ['-', '+', ' ', '0', '#'].map(|flag| flags.contains(flag));
        Spec { left, plus, space, zero, alternate, ..Spec::default() }
    }

    /// Reads any `[n]`, which chooses the next argument.
    fn index(&mut self) -> bool {
        if !self.skip('[') {
            return false;
        }
        self.is_reordered = true;
        // An index is short, and a format full of `[` must not be searched to its end for each.
        let end = self.rest.bytes().take(32).position(|byte| byte == b']');
        let (inside, rest) = end.and_then(|end| self.rest.split_at_checked(end + 1)).unwrap_or(("", self.rest));
        self.rest = rest;
        let index = inside.trim_end_matches(']').parse::<usize>().ok();
        match index.filter(|index| (1..=self.arguments.len()).contains(index)) {
            Some(index) => self.next = index - 1,
            None => self.has_bad_index = true,
        }
        index.is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let rest = self.rest.trim_start_matches(|character: char| character.is_ascii_digit());
        let digits = self.rest.strip_suffix(rest).filter(|digits| !digits.is_empty())?;
        let number = digits.parse::<usize>().ok().filter(|number| number / 10 <= MAX_NUMBER);
        // Go gives up on the whole format.
        self.rest = if number.is_some() { rest } else { "" };
        number
    }

    fn number_from_argument(&mut self) -> Option<i64> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        match argument {
            Value::Int(int, _) if int.unsigned_abs() <= MAX_NUMBER as u64 => Some(*int),
            _ => None,
        }
    }
}
