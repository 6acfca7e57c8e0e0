//! Regular expressions.

use std::collections::HashMap;
use std::rc::Rc;

use regex::{Captures, Regex, RegexBuilder};

use super::Type::{Int, Text};
use super::{Call, Function, fixed, pattern};
use crate::budget::Buffer;
use crate::error::{Outcome, forgive};
use crate::value::{Bytes, Element, Value};

pub static TABLE: &[Function] = &[
    fixed("regexMatch", &[Text, Text], |c| Ok(forgive(is_match(c))?.unwrap_or(false.into()))),
    fixed("mustRegexMatch", &[Text, Text], is_match),
    fixed("regexFind mustRegexFind", &[Text, Text], |c| {
        Ok(compile(c)?.regex.find(&c.text(1)).map_or("", |found| found.as_str()).into())
    }),
    fixed("regexFindAll mustRegexFindAll", &[Text, Text, Int], find_all),
    fixed("regexSplit mustRegexSplit", &[Text, Text, Int], split),
    fixed("regexReplaceAll mustRegexReplaceAll", &[Text, Text, Text], |c| replace(c, true)),
    fixed("regexReplaceAllLiteral mustRegexReplaceAllLiteral", &[Text, Text, Text], |c| replace(c, false)),
    fixed("regexQuoteMeta", &[Text], |c| {
        let escape = |character| r"\.+*?()|[]{}^$".contains(character).then_some('\\').into_iter().chain([character]);
        Ok(c.text(0).chars().flat_map(escape).collect::<String>().into())
    }),
];

/// The library does not tell how large a pattern turns out, so it is compiled within one size after the other, and
/// paid for by the first that it fits.
const SIZES: [usize; 3] = [16 << 10, 256 << 10, 4 << 20];

const MAX_PATTERN_BYTES: usize = 16 << 10;
const MAX_NESTING: u32 = 60;
const MAX_GROUPS: usize = 100;

/// The patterns of one rendering, which a loop would compile again and again.
pub type Compiled = HashMap<Bytes, Rc<Pattern>>;

pub struct Pattern {
    regex: Regex,
    /// How many times slower than a small pattern it may search.
    weight: usize,
}

/// The pattern in the first argument, with one search of the second paid for.
fn compile(call: &Call) -> Outcome<Rc<Pattern>> {
    let mut compiled = call.context.regexes.borrow_mut();
    let pattern = match compiled.get(call.bytes(0)) {
        Some(pattern) => pattern.clone(),
        None => compiled.entry(call.bytes(0).into()).or_insert(build(call)?.into()).clone(),
    };
    call.budget.scan(call.bytes(1).len().saturating_mul(4 * pattern.weight)).map(|()| pattern)
}

fn build(call: &Call) -> Outcome<Pattern> {
    let too_large = || fault!(Limit: "the regular expression is too large; simplify it");
    if call.bytes(0).len() > MAX_PATTERN_BYTES {
        return Err(too_large());
    }
    call.budget.step(call.bytes(0).len() * 16)?;
    let source = pattern::translate(&call.text(0))?;
    for size in SIZES {
        call.budget.step(size / 64)?;
        match RegexBuilder::new(&source)
            .size_limit(size)
            .dfa_size_limit(size)
            .nest_limit(MAX_NESTING)
            .octal(true)
            .build()
        {
            Ok(regex) if regex.captures_len() > MAX_GROUPS => break,
            Ok(regex) => return call.budget.allocate(2 * size).map(|()| Pattern { regex, weight: size / SIZES[0] }),
            Err(regex::Error::Syntax(message)) if message.contains("maximum number of nested") => break,
            Err(regex::Error::Syntax(message)) if message.ends_with("duplicate capture group name") => {
                return Err(fault!(Unsupported: "two groups of one name are not supported; rename one"));
            }
            Err(regex::Error::Syntax(message)) => {
                let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
                return Err(fault!("error parsing regexp: {cause}"));
            }
            Err(_) => {}
        }
    }
    Err(too_large())
}

fn is_match(call: &Call) -> Outcome<Value> {
    Ok(compile(call)?.regex.is_match(&call.text(1)).into())
}

/// Visits the first matches. The search for each may have to read the text to its end.
fn each_match<'t>(
    call: &Call,
    text: &'t str,
    most: usize,
    mut visit: impl FnMut(Captures<'t>) -> Outcome<()>,
) -> Outcome<()> {
    let pattern = compile(call)?;
    pattern.regex.captures_iter(text).take(most).try_for_each(|found| {
        call.budget.scan((text.len() - found.get_match().end()).saturating_mul(pattern.weight) / 4)?;
        visit(found)
    })
}

/// The third argument, where a negative one means all.
fn most(call: &Call) -> usize {
    call.count(2).unwrap_or(usize::MAX)
}

fn texts(texts: Vec<&str>) -> Value {
    if texts.is_empty() { Value::nil_list(Element::Text) } else { Value::list(Element::Text, texts) }
}

fn find_all(call: &Call) -> Outcome<Value> {
    let (text, mut all) = (call.text(1), Vec::new());
    each_match(call, &text, most(call), |found| {
        all.push(found.get_match().as_str());
        Ok(())
    })?;
    Ok(texts(all))
}

fn split(call: &Call) -> Outcome<Value> {
    let (text, mut parts, mut last) = (call.text(1), Vec::new(), 0..0);
    each_match(call, &text, most(call), |found| {
        let found = found.get_match().range();
        if parts.len() + 1 < most(call) {
            parts.extend(text.get(last.end..found.start).filter(|_| found.end > 0));
            last = found;
        }
        Ok(())
    })?;
    if most(call) == 0 {
        return Ok(Value::nil_list(Element::Text));
    }
    if last.start < text.len() || (text.is_empty() && !call.bytes(0).is_empty()) {
        parts.extend(text.get(last.end..));
    }
    Ok(Value::list(Element::Text, parts))
}

fn replace(call: &Call, expands: bool) -> Outcome<Value> {
    let (text, replacement, mut out, mut done) = (call.text(1), call.text(2), call.budget.buffer(), 0);
    each_match(call, &text, usize::MAX, |found| {
        out.push(text.get(done..found.get_match().start()).unwrap_or_default())?;
        done = found.get_match().end();
        if expands { expand(&mut out, &replacement, &found) } else { out.push(&*replacement) }
    })?;
    out.push(text.get(done..).unwrap_or_default()).map(|()| out.finish())
}

/// `$name` and `${name}` stand for a group, and `$$` for `$`. Unlike in the library, `${a-b}` is plain text.
fn expand(out: &mut Buffer, mut replacement: &str, found: &Captures) -> Outcome<()> {
    fn reference(text: &str) -> Option<(&str, &str)> {
        let start = text.strip_prefix('{').unwrap_or(text);
        let after = start.trim_start_matches(|character: char| character == '_' || character.is_alphanumeric());
        let name = start.strip_suffix(after).filter(|name| !name.is_empty())?;
        Some((name, if text.starts_with('{') { after.strip_prefix('}')? } else { after }))
    }
    out.budget.scan(replacement.len().saturating_mul(4))?;
    while let Some((before, after)) = replacement.split_once('$') {
        let group = |name: &str| {
            let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
            number.map_or_else(|| found.name(name), |number| found.get(number)).map_or("", |group| group.as_str())
        };
        let (inserted, rest) = match reference(after) {
            Some((name, rest)) => (group(name), rest),
            None => ("$", after.strip_prefix('$').unwrap_or(after)),
        };
        out.push(before)?;
        out.push(inserted)?;
        replacement = rest;
    }
    out.push(replacement)
}
