//! Cuts an expression into tokens.

use crate::error::{Located, Outcome};

/// It also bounds the depth of the tree, which is freed by recursion.
const MAX_TOKENS: usize = 2000;

/// The longer ones come first.
const SIGNS: [&str; 35] = [
    "?.", "??", "..", "**", "==", "!=", "<=", ">=", "&&", "||", "?", ".", ":", ";", ",", "(", ")", "[", "]", "{", "}",
    "+", "-", "*", "/", "%", "^", "<", ">", "!", "|", "=", "#index", "#acc", "#",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Sign(&'static str),
    Word(&'a str),
    Int(i64),
    Float(f64),
    Text(String),
    End,
}

/// Each with its offset.
pub fn tokens(text: &str) -> Result<Vec<(usize, Token<'_>)>, Located> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start();
        let at = text.len() - rest.len();
        if rest.is_empty() {
            return Ok(tokens);
        } else if tokens.len() == MAX_TOKENS {
            return Err(fault!(Limit: "the expression has more than {MAX_TOKENS} parts; split it").at(at));
        } else if rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
        } else if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").ok_or_else(|| fault!(Syntax: "unclosed comment").at(at))?.1;
        } else {
            let (token, after) = token(rest).map_err(|fault| fault.at(at))?;
            tokens.push((at, token));
            rest = after;
        }
    }
}

fn token(text: &str) -> Outcome<(Token<'_>, &str)> {
    if let Some(body) = text.strip_prefix('`') {
        let (raw, rest) = body.split_once('`').ok_or_else(|| fault!(Syntax: "the string does not end"))?;
        return Ok((Token::Text(raw.to_owned()), rest));
    }
    if let Some((quote, body)) = ['"', '\''].into_iter().find_map(|quote| Some((quote, text.strip_prefix(quote)?))) {
        return quoted(body, quote);
    }
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        return number(text);
    }
    if let Some(found) = SIGNS.into_iter().find_map(|sign| Some((Token::Sign(sign), text.strip_prefix(sign)?))) {
        return Ok(found);
    }
    match take_while(text, |character| character.is_alphanumeric() || matches!(character, '_' | '$')) {
        ("", _) => Err(fault!(Syntax: "unexpected character")),
        (word, rest) => Ok((Token::Word(word), rest)),
    }
}

fn take_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|character| !belongs(character)).unwrap_or(text.len()))
}

fn number(text: &str) -> Outcome<(Token<'_>, &str)> {
    let digits = |text| take_while(text, |character| character.is_ascii_alphanumeric() || character == '_').1;
    let then_a_digit = |rest: &&str| rest.starts_with(|first: char| first.is_ascii_digit());
    let read_up_to = |rest: &str| text.strip_suffix(rest).unwrap_or(text).replace('_', "").to_ascii_lowercase();
    let mut rest = digits(text);
    rest = rest.strip_prefix('.').filter(then_a_digit).map_or(rest, digits);
    if read_up_to(rest).ends_with('e') && !read_up_to(rest).starts_with("0x") {
        rest = rest.strip_prefix(['+', '-']).map_or(rest, digits);
    }
    let written = read_up_to(rest);
    let in_radix = |(prefix, radix): (&str, u32)| i64::from_str_radix(written.strip_prefix(prefix)?, radix).ok();
    let int = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)].into_iter().find_map(in_radix);
    let token = int.map(Token::Int).or_else(|| written.parse().ok().map(Token::Float));
    Ok((token.ok_or_else(|| fault!(Syntax: "bad number"))?, rest))
}

fn quoted(body: &str, quote: char) -> Outcome<(Token<'_>, &str)> {
    let (mut text, mut characters) = (String::new(), body.chars());
    loop {
        match characters.next() {
            None | Some('\n') => return Err(fault!(Syntax: "the string does not end")),
            Some('\\') => text.push(
                escaped(&mut characters)
                    .ok_or_else(|| fault!(Syntax: "invalid escape; double the backslash, or use backquotes"))?,
            ),
            Some(character) if character == quote => return Ok((Token::Text(text), characters.as_str())),
            Some(character) => text.push(character),
        }
    }
}

fn escaped(characters: &mut std::str::Chars<'_>) -> Option<char> {
    let length = match characters.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        same @ ('\\' | '\'' | '"') => return Some(same),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        _ => return None,
    };
    char::from_u32(u32::from_str_radix(&characters.take(length).collect::<String>(), 16).ok()?)
}
