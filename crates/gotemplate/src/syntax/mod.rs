//! The tree of a template. Every `at` is an offset into its text, in bytes.

mod expression;
mod lexer;
mod literal;
mod parser;

use std::collections::HashMap;

use crate::functions::Function;
use crate::value::Bytes;

pub use parser::parse;

pub struct Tree {
    pub root: Vec<Node>,
    /// What `define` and `block` named.
    pub definitions: HashMap<Bytes, Vec<Node>>,
}

pub enum Node {
    Text {
        at: usize,
        text: Box<str>,
    },
    Action(Pipeline),
    /// An `if` or `with`, and those that follow its `else`.
    Choice {
        moves_dot: bool,
        branches: Vec<(Pipeline, Vec<Node>)>,
        otherwise: Vec<Node>,
    },
    Range {
        over: Pipeline,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
    Template {
        at: usize,
        name: Bytes,
        data: Option<Pipeline>,
    },
    Break,
    Continue,
}

pub struct Pipeline {
    pub at: usize,
    /// At most two, and only a `range` has two.
    pub variables: Vec<Box<str>>,
    /// Whether the variables are followed by `=`, not `:=`.
    pub assigns: bool,
    pub commands: Vec<Command>,
}

pub struct Command {
    pub head: Operand,
    pub arguments: Vec<Operand>,
}

/// A term, and the fields or methods that are looked up in it, one after the other.
pub struct Operand {
    pub at: usize,
    pub term: Term,
    pub fields: Vec<Box<str>>,
}

pub enum Term {
    Dot,
    Nil,
    Bool(bool),
    Number(Number),
    Text(Bytes),
    Variable(Box<str>),
    Function(&'static str, &'static Function),
    Parenthesized(Box<Pipeline>),
}

/// A constant, whose type is that of the parameter that takes it.
#[derive(Clone, Copy)]
pub struct Number {
    /// If it is whole and not too large.
    pub int: Option<i64>,
    pub float: f64,
    /// Decides where any type would do.
    pub is_written_as_float: bool,
}

impl Operand {
    /// Whether it has a value by itself, and so cannot take one from a pipe.
    fn is_constant(&self) -> bool {
        self.fields.is_empty()
            && matches!(self.term, Term::Dot | Term::Nil | Term::Bool(_) | Term::Number(_) | Term::Text(_))
    }
}
