//! Walks the tree of an expression.

use super::parser::{Access, Kind, Link, Node};
use super::{builtins, operators};
use crate::error::{Located, Outcome};
use crate::execute::apply;
use crate::functions::{self, Context};
use crate::value::{Element, Value};

const MAX_DEPTH: usize = 200;

pub type Evaluated<T = Value> = Result<T, Located>;

pub struct Machine<'a> {
    pub context: &'a Context<'a>,
    /// The innermost is last.
    bound: Vec<(&'a str, Value)>,
    depth: usize,
    /// What `reduce` has made. It is paid for, and may nest too deeply to be measured again as something new.
    pub kept: Vec<Value>,
    pub met_a_gap: bool,
}

impl<'a> Machine<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, bound: Vec::new(), depth: 0, kept: Vec::new(), met_a_gap: false }
    }

    pub fn value(&mut self, node: &'a Node) -> Evaluated {
        if self.depth == MAX_DEPTH {
            return Err(fault!(Limit: "the expression has too many operators in a row; use `in`").at(node.at));
        }
        self.context.budget.step(1).map_err(|fault| fault.at(node.at))?;
        self.depth += 1;
        let value = self.of_kind(node.at, &node.kind);
        self.depth -= 1;
        value
    }

    pub fn values(&mut self, nodes: &'a [Node]) -> Evaluated<Vec<Value>> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    pub fn with(&mut self, names: impl IntoIterator<Item = (&'a str, Value)>, body: &'a Node) -> Evaluated {
        let outer = self.bound.len();
        self.bound.extend(names);
        let value = self.value(body);
        self.bound.truncate(outer);
        value
    }

    /// Pays for a value that was just made.
    pub fn made(&self, at: usize, made: Outcome<Value>) -> Evaluated {
        let paid = made.and_then(|value| self.context.budget.allocate(value.unshared_bytes()).map(|()| value));
        paid.map_err(|fault| fault.at(at))
    }

    fn truth(&mut self, node: &'a Node) -> Evaluated<bool> {
        operators::truth(&self.value(node)?).map_err(|fault| fault.at(node.at))
    }

    fn of_kind(&mut self, at: usize, kind: &'a Kind) -> Evaluated {
        match kind {
            Kind::Nil => Ok(Value::Nil),
            Kind::Bool(flag) => Ok(Value::Bool(*flag)),
            Kind::Int(int) => Ok(Value::int(*int)),
            Kind::Float(float) => Ok(Value::Float(*float)),
            Kind::Text(text) => self.made(at, Ok(text.as_str().into())),
            Kind::Variable(name) => self.variable(name).map_err(|fault| fault.at(at)),
            Kind::List(items) => self.values(items).and_then(|it| self.made(at, Ok(Value::list(Element::Any, it)))),
            Kind::Map(entries) => self.map(at, entries),
            Kind::Not(operand) => self.truth(operand).map(|flag| Value::Bool(!flag)),
            Kind::Negative(operand) => self.value(operand).and_then(|it| self.operate(at, "*", &Value::int(-1), &it)),
            Kind::Binary(operator, left, right) => self.binary(at, operator, left, right),
            Kind::Ordered(first, others) => self.ordered(first, others),
            Kind::Choice(condition, then, otherwise) => self.choice(condition, then.as_ref(), otherwise),
            Kind::Let(name, value, body) => self.value(value).and_then(|it| self.with([(name.as_str(), it)], body)),
            Kind::Builtin(name, arguments) => builtins::call(self, at, name, arguments),
            Kind::Chain(head, links) => self.chain(head, links),
        }
    }

    fn variable(&self, name: &str) -> Outcome<Value> {
        self.context.budget.scan(self.bound.len().saturating_mul(name.len()))?;
        match self.bound.iter().rev().find(|(known, _)| *known == name) {
            Some((_, value)) => Ok(value.clone()),
            None => member(&self.context.data.root, &name.into()),
        }
    }

    fn map(&mut self, at: usize, written: &'a [(Node, Node)]) -> Evaluated {
        let mut entries = Vec::new();
        for (key, value) in written {
            let text = crate::format::to_text(&self.value(key)?, &self.context.budget);
            entries.push((text.map_err(|fault| fault.at(key.at))?, self.value(value)?));
        }
        self.made(at, Ok(Value::map(Element::Any, entries)))
    }

    fn choice(&mut self, condition: &'a Node, then: Option<&'a Node>, otherwise: &'a Node) -> Evaluated {
        match (self.truth(condition)?, then) {
            (true, Some(then)) => self.value(then),
            (true, None) => Ok(Value::Bool(true)),
            (false, _) => self.value(otherwise),
        }
    }

    fn binary(&mut self, at: usize, operator: &str, left: &'a Node, right: &'a Node) -> Evaluated {
        let first = self.value(left)?;
        let is_true = || operators::truth(&first).map_err(|fault| fault.at(left.at));
        let is_decided = match operator {
            "or" | "||" => is_true()?,
            "and" | "&&" => !is_true()?,
            "??" => !first.is_absent(),
            _ => return self.value(right).and_then(|second| self.operate(at, operator, &first, &second)),
        };
        if is_decided { Ok(first) } else { self.value(right) }
    }

    fn ordered(&mut self, first: &'a Node, others: &'a [(&'static str, Node)]) -> Evaluated {
        let mut left = self.value(first)?;
        for (operator, node) in others {
            let right = self.value(node)?;
            if !self.operate(node.at, operator, &left, &right)?.is_true() {
                return Ok(Value::Bool(false));
            }
            left = right;
        }
        Ok(Value::Bool(true))
    }

    fn operate(&self, at: usize, operator: &str, left: &Value, right: &Value) -> Evaluated {
        self.made(at, operators::binary(operator, left, right, self.context))
    }

    fn chain(&mut self, head: &'a Node, links: &'a [Link]) -> Evaluated {
        let mut value = self.value(head)?;
        for Link { at, is_optional, access } in links {
            if *is_optional && value.is_absent() {
                return Ok(Value::Nil);
            }
            value = match access {
                Access::Member(key) => member(&value, &self.value(key)?).map_err(|fault| fault.at(*at))?,
                Access::Method(name, arguments) => {
                    let arguments = self.values(arguments)?;
                    self.method(value, name, arguments).map_err(|fault| fault.in_call_of(name).at(*at))?
                }
                Access::Slice(from, to) => {
                    let from = from.as_ref().map(|node| self.value(node)).transpose()?;
                    let to = to.as_ref().map(|node| self.value(node)).transpose()?;
                    self.made(*at, slice(&value, from, to))?
                }
            };
            self.met_a_gap |= value.is_absent();
        }
        Ok(value)
    }

    fn method(&self, receiver: Value, name: &str, arguments: Vec<Value>) -> Outcome<Value> {
        if let Some(method) = functions::find_method(&receiver, name) {
            return apply(method, name, Some(receiver), arguments, self.context);
        }
        match member(&receiver, &name.into())? {
            Value::Function(function) => function.call(&arguments, self.context),
            _ => Err(fault!("there is no such function")),
        }
    }
}

pub fn member(of: &Value, key: &Value) -> Outcome<Value> {
    match (of, key) {
        (Value::Map(map), Value::Text(key)) => Ok(map.get(key).unwrap_or_else(|| map.zero())),
        (Value::List(list), Value::Int(index, _)) => {
            let item = place(*index, list.items.len()).and_then(|place| list.items.get(place));
            item.cloned().ok_or_else(|| fault!("index out of range"))
        }
        _ if of.is_absent() => Err(fault!("cannot fetch a field from <nil>; guard it with `?.`")),
        _ => Err(fault!("cannot fetch by a {} from a {}", key.type_name(), of.type_name())),
    }
}

/// A negative index counts from the end.
fn place(index: i64, length: usize) -> Option<usize> {
    usize::try_from(index).ok().or_else(|| length.checked_sub(usize::try_from(index.unsigned_abs()).ok()?))
}

fn slice(whole: &Value, from: Option<Value>, to: Option<Value>) -> Outcome<Value> {
    let range = |length: usize| {
        let bound = |given: &Option<Value>, default| match given {
            None => Ok(default),
            Some(Value::Int(index, _)) => Ok(place(*index, length).unwrap_or(0).min(length)),
            Some(other) => Err(fault!("cannot slice at a {}", other.type_name())),
        };
        Outcome::Ok(bound(&from, 0)?..bound(&to, length)?)
    };
    match whole {
        Value::Text(text) => Ok(text.get(range(text.len())?).unwrap_or_default().into()),
        Value::List(list) => {
            Ok(Value::list(Element::Any, list.items.get(range(list.items.len())?).unwrap_or_default()))
        }
        other => Err(fault!("cannot slice a {}", other.type_name())),
    }
}
