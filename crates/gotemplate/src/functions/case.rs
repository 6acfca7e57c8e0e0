//! Upper and lower case, and the ways to join the words of a name.

use super::Type::Text;
use super::{Call, Function, fixed};
use crate::error::Outcome;
use crate::unicode::{is_punctuation, lower, upper};
use crate::value::Value;

pub static TABLE: &[Function] = &[
    fixed("upper", &[Text], |c| respell(c, |_, character| Some(upper(character)))),
    fixed("lower", &[Text], |c| respell(c, |_, character| Some(lower(character)))),
    fixed("title", &[Text], |c| respell(c, |before, it| Some(if separates_words(before) { upper(it) } else { it }))),
    fixed("untitle", &[Text], |c| respell(c, |before, it| Some(if before.is_whitespace() { lower(it) } else { it }))),
    fixed("swapcase", &[Text], |c| respell(c, |_, it| Some(if it.is_lowercase() { upper(it) } else { lower(it) }))),
    fixed("initials", &[Text], |c| {
        respell(c, |before, it| (before.is_whitespace() && !it.is_whitespace()).then_some(it))
    }),
    fixed("camelcase", &[Text], |c| Ok(pascal_case(&c.text(0)).into())),
    fixed("snakecase", &[Text], |c| c.budget.step(c.bytes(0).len()).map(|()| joined_by('_', &c.text(0)).into())),
    fixed("kebabcase", &[Text], |c| c.budget.step(c.bytes(0).len()).map(|()| joined_by('-', &c.text(0)).into())),
];

/// `change` is given the character before, and then the one to change.
fn respell(call: &Call, change: fn(char, char) -> Option<char>) -> Outcome<Value> {
    let text = call.text(0);
    let pairs = std::iter::once(' ').chain(text.chars()).zip(text.chars());
    Ok(pairs.filter_map(|(before, character)| change(before, character)).collect::<String>().into())
}

fn separates_words(character: char) -> bool {
    character.is_whitespace() || (character.is_ascii() && !character.is_ascii_alphanumeric() && character != '_')
}

fn is_connector(character: char) -> bool {
    matches!(character, '-' | '_') || character.is_whitespace()
}

/// Each word loses one connector before it, and `HTTP` becomes `Http`.
fn pascal_case(text: &str) -> String {
    let words = text.trim_start_matches(is_connector);
    let mut out = text.strip_suffix(words).unwrap_or_default().to_owned();
    if words.is_empty() {
        // Sprig repeats the last character of a text that has no word.
        out.extend(text.chars().last());
    }
    let (mut before, mut is_in_capitals) = (None, false);
    for character in words.chars() {
        if is_connector(character) {
            out.push(character);
        } else if before.is_none_or(is_connector) {
            if before.is_some() {
                out.pop();
            }
            is_in_capitals = character.is_uppercase();
            out.push(upper(character));
        } else {
            is_in_capitals &= character.is_uppercase();
            out.push(if is_in_capitals { lower(character) } else { character });
        }
        before = Some(character);
    }
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Connector,
    Punctuation,
    Capital,
    Letter,
    Digit,
    Other,
}

fn classify(character: char) -> Class {
    match character {
        '\u{3400}'..='\u{4D85}' | '\u{4E00}'..='\u{9FCC}' | '\u{20000}'..='\u{2B81D}' => Class::Other,
        _ if is_connector(character) => Class::Connector,
        _ if character.is_uppercase() => Class::Capital,
        _ if character.is_numeric() => Class::Digit,
        _ if character.is_alphabetic() => Class::Letter,
        _ if is_punctuation(character) => Class::Punctuation,
        _ => Class::Other,
    }
}

/// Runs of one class. A capital takes the letters after it along, so `HTTPServer` is `HTTP` and `Server`.
fn words(text: &str) -> Vec<(Class, String)> {
    let mut words: Vec<(Class, String)> = Vec::new();
    let (mut characters, mut before) = (text.chars().map(|it| (classify(it), it)).peekable(), Class::Other);
    while let Some((class, character)) = characters.next() {
        let starts_a_word = characters.peek().is_some_and(|(next, _)| *next == Class::Letter);
        let continues = |word: Class| match (word, class) {
            (Class::Capital, Class::Capital) => before == Class::Capital && !starts_a_word,
            (Class::Capital, Class::Letter) => true,
            (Class::Punctuation, Class::Connector) => !character.is_whitespace(),
            _ => word == class,
        };
        match words.last_mut().filter(|(word, _)| continues(*word)) {
            Some((_, word)) => word.push(character),
            None => words.push((class, character.into())),
        }
        before = class;
    }
    words
}

/// A number stays with the word before it, as in `http2_server`, unless letters follow, as in `http_2xx`.
fn joined_by(connector: char, text: &str) -> String {
    let (mut out, mut words) = (String::new(), words(text).into_iter().peekable());
    let (mut before, mut is_in_number) = (Class::Connector, false);
    while let Some((class, word)) = words.next() {
        let is_joint = |class| matches!(class, Class::Connector | Class::Punctuation);
        let continues_number = is_in_number && matches!(class, Class::Letter | Class::Digit);
        let is_suffix = class == Class::Digit && words.peek().is_none_or(|(next, _)| *next != Class::Letter);
        if !(is_joint(before) || is_joint(class) || continues_number || is_suffix) {
            out.push(connector);
        }
        out.extend(word.chars().map(|character| if class == Class::Connector { connector } else { lower(character) }));
        (before, is_in_number) = (class, continues_number || class == Class::Digit);
    }
    out
}
