//! Cuts a template into tokens. Comments and the space that trim markers remove do not come out.

use crate::error::{Located, Outcome};

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// What is outside of actions.
    Text,
    /// A keyword, or the name of a function.
    Word,
    Field,
    Variable,
    Number,
    Character,
    Quoted,
    /// Punctuation, the delimiters and the lone dot.
    Sign,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub at: usize,
    pub follows_space: bool,
}

impl Token<'_> {
    /// Whether it is this keyword or sign.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Sign) && self.text == text
    }
}

pub fn tokenize(text: &str) -> Result<Vec<Token<'_>>, Located> {
    let mut lexer = Lexer { length: text.len(), rest: text, tokens: Vec::new() };
    while !lexer.rest.is_empty() {
        lexer.text_and_action()?;
    }
    Ok(lexer.tokens)
}

struct Lexer<'a> {
    length: usize,
    rest: &'a str,
    tokens: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    fn at(&self) -> usize {
        self.length - self.rest.len()
    }

    fn emit(&mut self, kind: Kind, text: &'a str, at: usize, follows_space: bool) {
        self.tokens.push(Token { kind, text, at, follows_space });
    }

    fn text_and_action(&mut self) -> Result<(), Located> {
        let (before, inside) = self.rest.split_once("{{").map_or((self.rest, None), |(text, rest)| (text, Some(rest)));
        let trimming = inside.and_then(|inside| inside.strip_prefix('-')?.strip_prefix(SPACE));
        let text = if trimming.is_some() { before.trim_end_matches(SPACE) } else { before };
        if !text.is_empty() {
            self.emit(Kind::Text, text, self.at(), false);
        }
        let start = self.at() + before.len();
        self.rest = trimming.or(inside).unwrap_or_default();
        match self.rest.strip_prefix("/*") {
            Some(comment) => self.comment(comment).map_err(|fault| fault.at(start)),
            None if inside.is_some() => self.action(start),
            None => Ok(()),
        }
    }

    fn comment(&mut self, comment: &'a str) -> Outcome<()> {
        let (_, after) =
            comment.split_once("*/").ok_or_else(|| fault!(Syntax: "unclosed comment; end it with */}}}}"))?;
        self.rest = after_action(after).ok_or_else(|| fault!(Syntax: "comment ends before closing delimiter"))?;
        Ok(())
    }

    fn action(&mut self, start: usize) -> Result<(), Located> {
        self.emit(Kind::Sign, "{{", start, false);
        let mut follows_space = false;
        loop {
            let at = self.at();
            if let Some(after) = after_action(self.rest) {
                self.emit(Kind::Sign, "}}", at, follows_space);
                self.rest = after;
                return Ok(());
            }
            if let Some(after) = self.rest.strip_prefix(SPACE) {
                (self.rest, follows_space) = (after, true);
                continue;
            }
            let first = self.rest.chars().next();
            let first = first.ok_or_else(|| fault!(Syntax: "unclosed action; end it with }}}}").at(start))?;
            let (kind, after) = token(first, self.rest).map_err(|fault| fault.at(at))?;
            self.emit(kind, self.rest.strip_suffix(after).unwrap_or_default(), at, follows_space);
            (self.rest, follows_space) = (after, false);
        }
    }
}

/// What follows the closing delimiter, if the text starts with one.
fn after_action(text: &str) -> Option<&str> {
    let trimmed = || Some(text.strip_prefix(SPACE)?.strip_prefix("-}}")?.trim_start_matches(SPACE));
    text.strip_prefix("}}").or_else(trimmed)
}

/// The kind of the token that `text` starts with, and what follows it.
fn token(first: char, text: &str) -> Outcome<(Kind, &str)> {
    let after = text.strip_prefix(first).unwrap_or_default();
    Ok(match first {
        '=' | '|' | '(' | ')' | ',' => (Kind::Sign, after),
        ':' => (Kind::Sign, after.strip_prefix('=').ok_or_else(|| fault!(Syntax: "expected :="))?),
        '"' => (Kind::Quoted, after_quoted(after, '"').ok_or_else(|| fault!(Syntax: "unterminated quoted string"))?),
        '`' => (Kind::Quoted, after.split_once('`').ok_or_else(|| fault!(Syntax: "unterminated raw quoted string"))?.1),
        '\'' => (
            Kind::Character,
            after_quoted(after, '\'').ok_or_else(|| fault!(Syntax: "unterminated character constant"))?,
        ),
        '$' => (Kind::Variable, after_name(after)?),
        '.' if !after.starts_with(|next: char| next.is_ascii_digit()) => {
            (if after.starts_with(is_in_name) { Kind::Field } else { Kind::Sign }, after_name(after)?)
        }
        '.' | '+' | '-' | '0'..='9' => (Kind::Number, after_number(after)),
        _ if is_in_name(first) => (Kind::Word, after_name(after)?),
        _ => return Err(fault!(Syntax: "unexpected {first:?} in action")),
    })
}

fn is_in_name(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

fn after_name(text: &str) -> Outcome<&str> {
    let after = text.trim_start_matches(is_in_name);
    match after.chars().next() {
        None | Some('.' | ',' | '|' | ':' | '(' | ')') => Ok(after),
        Some(next) if SPACE.contains(&next) || after.starts_with("}}") => Ok(after),
        Some(next @ ('-' | '/' | '[')) => {
            Err(fault!(Syntax: "bad character {next:?}; for such a key or an item, write: index .map \"the-key\""))
        }
        Some(next) => Err(fault!(Syntax: "bad character {next:?}")),
    }
}

/// Takes all that could belong to a number. Whether it is one is found when it is read.
fn after_number(text: &str) -> &str {
    text.trim_start_matches(|character| is_in_name(character) || matches!(character, '.' | '+' | '-'))
}

fn after_quoted(text: &str, quote: char) -> Option<&str> {
    let mut characters = text.chars();
    loop {
        match characters.next().filter(|character| *character != '\n')? {
            '\\' => _ = characters.next().filter(|character| *character != '\n')?,
            character if character == quote => return Some(characters.as_str()),
            _ => {}
        }
    }
}
