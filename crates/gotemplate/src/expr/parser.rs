//! Builds the tree of an expression, by precedence climbing.

use std::collections::BTreeSet;

use super::lexer::{Token, tokens};
use super::{builtins, lists};
use crate::error::Located;

const MAX_NESTING: usize = 48;

const COMPARISON: u8 = 3;
const NEGATION: u8 = 6;
const SIGN: u8 = 8;
/// From the loosest to the tightest.
const OPERATORS: [(u8, &[&str]); 8] = [
    (1, &["or", "||"]),
    (2, &["and", "&&"]),
    (COMPARISON, &["==", "!=", "<", ">", "<=", ">=", "in", "matches", "contains", "startsWith", "endsWith"]),
    (4, &[".."]),
    (5, &["+", "-"]),
    (7, &["*", "/", "%"]),
    (9, &["**", "^"]),
    (10, &["??"]),
];
const ORDERINGS: [&str; 4] = ["<", ">", "<=", ">="];

pub struct Node {
    pub at: usize,
    pub kind: Box<Kind>,
}

pub enum Kind {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Variable(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
    Not(Node),
    Negative(Node),
    Binary(&'static str, Node, Node),
    /// Such as `a < b <= c`.
    Ordered(Node, Vec<(&'static str, Node)>),
    /// Without a second part, the condition is its own.
    Choice(Node, Option<Node>, Node),
    Let(String, Node, Node),
    Builtin(&'static str, Vec<Node>),
    Chain(Node, Vec<Link>),
}

pub struct Link {
    pub at: usize,
    /// If what comes before it is nil, so is the whole chain.
    pub is_optional: bool,
    pub access: Access,
}

pub enum Access {
    Member(Node),
    Method(String, Vec<Node>),
    Slice(Option<Node>, Option<Node>),
}

type Parsed<T = Node> = Result<T, Located>;

struct Parser<'a> {
    /// The next is last.
    unread: Vec<(usize, Token<'a>)>,
    end: usize,
    depth: usize,
    declared: Vec<&'a str>,
    variables: BTreeSet<String>,
}

/// Also returns the variables that it does not declare itself.
pub fn parse(text: &str) -> Parsed<(Node, BTreeSet<String>)> {
    let unread = tokens(text)?.into_iter().rev().collect();
    let mut parser = Parser { unread, end: text.len(), depth: 0, declared: Vec::new(), variables: BTreeSet::new() };
    let root = parser.expression()?;
    if parser.unread.is_empty() { Ok((root, parser.variables)) } else { Err(parser.expected("an operator")) }
}

fn node(at: usize, kind: Kind) -> Node {
    Node { at, kind: Box::new(kind) }
}

impl<'a> Parser<'a> {
    fn at(&self) -> usize {
        self.unread.last().map_or(self.end, |(at, _)| *at)
    }

    /// The sign or word that is so many tokens ahead.
    fn peek(&self, ahead: usize) -> &'a str {
        match self.unread.iter().rev().nth(ahead) {
            Some((_, Token::Sign(sign))) => sign,
            Some((_, Token::Word(word))) => word,
            _ => "",
        }
    }

    fn take(&mut self) -> Token<'a> {
        self.unread.pop().map_or(Token::End, |(_, token)| token)
    }

    fn eat(&mut self, spelling: &str) -> bool {
        self.peek(0) == spelling && self.unread.pop().is_some()
    }

    fn expect(&mut self, spelling: &str) -> Parsed<()> {
        if self.eat(spelling) { Ok(()) } else { Err(self.expected(&format!("`{spelling}`"))) }
    }

    fn expected(&self, what: &str) -> Located {
        fault!(Syntax: "expected {what}").at(self.at())
    }

    fn word(&mut self) -> Parsed<&'a str> {
        let lacking = self.expected("a name");
        if let Token::Word(word) = self.take() { Ok(word) } else { Err(lacking) }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth == MAX_NESTING {
            return Err(fault!(Limit: "the expression nests too deeply; flatten it").at(self.at()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn expression(&mut self) -> Parsed {
        self.nested(|parser| match parser.peek(0) {
            "let" => parser.declaration(),
            "if" => parser.branches(),
            _ => parser.choice(),
        })
    }

    fn declaration(&mut self) -> Parsed {
        let at = self.at();
        self.take();
        let name = self.word()?;
        self.expect("=")?;
        let value = self.expression()?;
        self.expect(";")?;
        self.declared.push(name);
        let body = self.expression()?;
        self.declared.pop();
        Ok(node(at, Kind::Let(name.to_owned(), value, body)))
    }

    fn branches(&mut self) -> Parsed {
        let at = self.at();
        self.take();
        let (condition, then) = (self.expression()?, self.enclosed("{", "}")?);
        self.expect("else")?;
        let otherwise = if self.peek(0) == "if" { self.expression()? } else { self.enclosed("{", "}")? };
        Ok(node(at, Kind::Choice(condition, Some(then), otherwise)))
    }

    fn enclosed(&mut self, open: &str, close: &str) -> Parsed {
        self.expect(open)?;
        let inner = self.expression()?;
        self.expect(close).map(|()| inner)
    }

    fn choice(&mut self) -> Parsed {
        let mut value = self.binary(0)?;
        while self.eat("|") {
            let (at, name) = (self.at(), self.word()?);
            let piped = self.builtin(at, name, Some(value))?;
            value = self.operations(piped, 0)?;
        }
        let at = self.at();
        if !self.eat("?") {
            return Ok(value);
        }
        let then = if self.peek(0) == ":" { None } else { Some(self.expression()?) };
        self.expect(":")?;
        Ok(node(at, Kind::Choice(value, then, self.expression()?)))
    }

    fn binary(&mut self, loosest: u8) -> Parsed {
        self.nested(|parser| {
            let left = parser.unary()?;
            parser.operations(left, loosest)
        })
    }

    fn operations(&mut self, mut left: Node, loosest: u8) -> Parsed {
        loop {
            let (at, is_negated) = (self.at(), self.peek(0) == "not");
            let spelling = self.peek(usize::from(is_negated));
            let mut known = OPERATORS.iter().flat_map(|(level, names)| names.iter().map(|name| (*level, *name)));
            let Some((level, operator)) = known.find(|(level, name)| *name == spelling && *level >= loosest) else {
                return Ok(left);
            };
            if is_negated && level != COMPARISON {
                return Err(self.expected("an operator"));
            }
            self.eat("not");
            self.take();
            let right = self.binary(if matches!(operator, "**" | "^") { level } else { level + 1 })?;
            left = if ORDERINGS.contains(&operator) && ORDERINGS.contains(&self.peek(0)) {
                let mut others = vec![(operator, right)];
                while let Some(next) = ORDERINGS.into_iter().find(|sign| self.eat(sign)) {
                    others.push((next, self.binary(level + 1)?));
                }
                node(at, Kind::Ordered(left, others))
            } else {
                node(at, Kind::Binary(operator, left, right))
            };
            if is_negated {
                left = node(at, Kind::Not(left));
            }
        }
    }

    fn unary(&mut self) -> Parsed {
        let at = self.at();
        if self.eat("not") || self.eat("!") {
            Ok(node(at, Kind::Not(self.binary(NEGATION)?)))
        } else if self.eat("-") {
            Ok(node(at, Kind::Negative(self.binary(SIGN)?)))
        } else if self.eat("+") {
            self.binary(SIGN)
        } else {
            let head = self.primary()?;
            self.chain(head)
        }
    }

    fn primary(&mut self) -> Parsed {
        let at = self.at();
        match self.peek(0) {
            "(" => return self.enclosed("(", ")"),
            // `.name` is short for `#.name`.
            "." => return Ok(node(at, Kind::Variable("#".to_owned()))),
            _ => {}
        }
        let kind = match self.take() {
            Token::Int(int) => Kind::Int(int),
            Token::Float(float) => Kind::Float(float),
            Token::Text(text) => Kind::Text(text),
            Token::Word("nil") => Kind::Nil,
            Token::Word(word @ ("true" | "false")) => Kind::Bool(word == "true"),
            Token::Word(name) if self.peek(0) == "(" => return self.builtin(at, name, None),
            Token::Word(name) => {
                self.variables.extend((!self.declared.contains(&name)).then(|| name.to_owned()));
                Kind::Variable(name.to_owned())
            }
            Token::Sign(pointer @ ("#" | "#index" | "#acc")) => Kind::Variable(pointer.to_owned()),
            Token::Sign("[") => Kind::List(self.listed("]", |parser, _| parser.expression())?),
            Token::Sign("{") => Kind::Map(self.listed("}", |parser, _| parser.entry())?),
            Token::Sign(_) | Token::End => return Err(fault!(Syntax: "expected a value").at(at)),
        };
        Ok(node(at, kind))
    }

    fn entry(&mut self) -> Parsed<(Node, Node)> {
        let is_bare = matches!(self.unread.last(), Some((_, Token::Word(_))));
        let key = if is_bare { node(self.at(), Kind::Text(self.word()?.to_owned())) } else { self.binary(SIGN)? };
        self.expect(":")?;
        Ok((key, self.expression()?))
    }

    /// `item` is told how many came before.
    fn listed<T>(&mut self, close: &str, item: impl Fn(&mut Self, usize) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self, items.len())?);
            if self.peek(0) != close {
                self.expect(",")?;
            }
        }
        Ok(items)
    }

    fn builtin(&mut self, at: usize, name: &str, piped: Option<Node>) -> Parsed {
        let name = builtins::find(name).ok_or_else(|| fault!(Unsupported: "there is no function {name}").at(at))?;
        self.expect("(")?;
        let predicate_place = lists::takes_a_predicate(name).then_some(usize::from(piped.is_none()));
        let written = self.listed(")", |parser, place| match parser.peek(0) {
            "{" if Some(place) == predicate_place => parser.enclosed("{", "}"),
            _ => parser.expression(),
        })?;
        Ok(node(at, Kind::Builtin(name, piped.into_iter().chain(written).collect())))
    }

    fn chain(&mut self, head: Node) -> Parsed {
        let mut links = Vec::new();
        loop {
            let (at, is_optional) = (self.at(), self.eat("?."));
            let access = if self.eat("[") {
                self.subscript()?
            } else if is_optional || self.eat(".") {
                let name = self.word()?.to_owned();
                match self.eat("(") {
                    true => Access::Method(name, self.listed(")", |parser, _| parser.expression())?),
                    false => Access::Member(node(at, Kind::Text(name))),
                }
            } else {
                return Ok(if links.is_empty() { head } else { node(head.at, Kind::Chain(head, links)) });
            };
            links.push(Link { at, is_optional, access });
        }
    }

    fn subscript(&mut self) -> Parsed<Access> {
        let from = if self.peek(0) == ":" { None } else { Some(self.expression()?) };
        let access = match (from, self.eat(":")) {
            (Some(index), false) => Access::Member(index),
            (from, _) => Access::Slice(from, if self.peek(0) == "]" { None } else { Some(self.expression()?) }),
        };
        self.expect("]").map(|()| access)
    }
}
