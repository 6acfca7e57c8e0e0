//! Evaluates pipelines: fields, variables, and calls with Go's checks of their arguments.

use super::{Evaluated, Machine};
use crate::MissingKey;
use crate::error::Outcome;
use crate::functions::{self, Context, Function, Type};
use crate::syntax::{Operand, Pipeline, Term};
use crate::value::{Element, IntType, Value};

/// What an operand is called with.
#[derive(Default)]
struct Arguments<'a> {
    written: &'a [Operand],
    /// From the command before. It comes last.
    piped: Option<Value>,
}

impl Arguments<'_> {
    fn count(&self) -> usize {
        self.written.len() + usize::from(self.piped.is_some())
    }
}

/// A function, or a method with its receiver, as it is named at one place.
struct Callee<'a> {
    at: usize,
    name: &'a str,
    function: &'static Function,
    receiver: Option<Value>,
}

impl<'a> Machine<'a> {
    pub(super) fn pipeline(&mut self, pipeline: &'a Pipeline, dot: &Value) -> Evaluated<Value> {
        let mut piped = None;
        for command in &pipeline.commands {
            let value = self.operand(&command.head, Arguments { written: &command.arguments, piped }, dot)?;
            piped = Some(if value.is_absent() { Value::Missing } else { value });
        }
        let value = piped.unwrap_or_default();
        for name in &pipeline.variables {
            if pipeline.assigns {
                *self.variable(name).map_err(|fault| fault.at(pipeline.at))? = value.clone();
            } else {
                self.variables.push((name, value.clone()));
            }
        }
        Ok(value)
    }

    fn operand(&mut self, operand: &'a Operand, arguments: Arguments<'a>, dot: &Value) -> Evaluated<Value> {
        self.step(operand.at)?;
        let Some((last, leading)) = operand.fields.split_last() else { return self.term(operand, arguments, dot) };
        let mut value = self.term(operand, Arguments::default(), dot)?;
        for name in leading {
            value = self.field(operand.at, value, name, Arguments::default(), dot)?;
        }
        self.field(operand.at, value, last, arguments, dot)
    }

    fn term(
        &mut self,
        &Operand { at, ref term, .. }: &'a Operand,
        arguments: Arguments<'a>,
        dot: &Value,
    ) -> Evaluated<Value> {
        match term {
            Term::Function(name, function) => self.call(Callee { at, name, function, receiver: None }, arguments, dot),
            _ if arguments.count() > 0 => Err(fault!("can't give argument to non-function").at(at)),
            Term::Parenthesized(pipeline) => self.nested(at, |machine| machine.pipeline(pipeline, dot)),
            Term::Variable(name) => self.variable(name).cloned().map_err(|fault| fault.at(at)),
            Term::Dot => Ok(dot.clone()),
            Term::Nil => Err(fault!("nil is not a command").at(at)),
            Term::Bool(flag) => Ok(Value::Bool(*flag)),
            Term::Text(text) => Ok(Value::Text(text.clone())),
            Term::Number(number) if number.is_written_as_float => Ok(Value::Float(number.float)),
            Term::Number(number) => number.int.map(Value::int).ok_or_else(|| fault!("the number overflows int").at(at)),
        }
    }

    fn field(
        &mut self,
        at: usize,
        of: Value,
        name: &'a str,
        arguments: Arguments<'a>,
        dot: &Value,
    ) -> Evaluated<Value> {
        if arguments.count() > 0
            && let Value::Map(map) = &of
            && let Some(method @ Value::Function(_)) = map.get(name.as_bytes())
            && let Some((_, function)) = functions::find("call")
        {
            return self.call(Callee { at, name, function, receiver: Some(method) }, arguments, dot);
        }
        match functions::find_method(&of, name) {
            Some(function) => self.call(Callee { at, name, function, receiver: Some(of) }, arguments, dot),
            None => self.entry(&of, name, arguments.count()).map_err(|fault| fault.at(at)),
        }
    }

    fn entry(&self, of: &Value, key: &str, arguments: usize) -> Outcome<Value> {
        self.context.budget.scan(key.len())?;
        match (of, self.context.options.missing_key) {
            (Value::Missing, MissingKey::Error) => Err(fault!("nil data; no entry for key {key:?}")),
            (Value::Missing, _) => Ok(Value::Missing),
            (Value::Nil, _) => Err(fault!("nil pointer evaluating interface {{}}.{key}; guard it with `with`")),
            (Value::Map(_), _) if arguments > 0 => Err(fault!("{key} is not a method but has arguments")),
            (Value::Map(map), if_missing) => match (map.get(key.as_bytes()), if_missing) {
                (Some(value), _) => Ok(value),
                (None, MissingKey::NoValue) => Ok(Value::Missing),
                (None, MissingKey::Zero) => Ok(map.zero()),
                (None, MissingKey::Error) => {
                    Err(fault!("map has no entry for key {key:?}; if it is optional, read it with `index` or `dig`"))
                }
            },
            (other, _) => Err(fault!("can't evaluate field {key} in type {}", other.type_name())),
        }
    }

    fn call(&mut self, callee: Callee, arguments: Arguments<'a>, dot: &Value) -> Evaluated<Value> {
        let Callee { at, name, function, receiver } = callee;
        function.check_count(name, arguments.count()).map_err(|fault| fault.at(at))?;
        let mut values = Vec::from_iter(receiver);
        for (place, argument) in arguments.written.iter().enumerate() {
            let value = match argument.term {
                Term::Nil => Value::Missing,
                _ => self.operand(argument, Arguments::default(), dot)?,
            };
            if function.stops_at == Some(value.is_true()) {
                return Ok(value);
            }
            let value = convert(value, Some(&argument.term), function.parameter(place));
            values.push(value.map_err(|fault| fault.in_call_of(name).at(argument.at))?);
        }
        self.finish_call(function, values, arguments).map_err(|fault| fault.in_call_of(name).at(at))
    }

    fn finish_call(&self, function: &Function, mut values: Vec<Value>, arguments: Arguments) -> Outcome<Value> {
        if let Some(piped) = arguments.piped {
            values.push(convert(piped, None, function.parameter(arguments.written.len()))?);
        }
        function.call(&values, self.context)
    }
}

/// Calls a function, or a method of `receiver`, with values that are already there.
pub fn apply(
    function: &Function,
    name: &str,
    receiver: Option<Value>,
    arguments: Vec<Value>,
    context: &Context,
) -> Outcome<Value> {
    function.check_count(name, arguments.len())?;
    let converted = arguments.into_iter().enumerate().map(|(place, value)| match (function.parameter(place), value) {
        (Type::Int, Value::Int(int, IntType::Int64)) => Ok(Value::int(int)),
        (wanted, value) => convert(value, None, wanted),
    });
    function.call(&receiver.map(Ok).into_iter().chain(converted).collect::<Outcome<Vec<_>>>()?, context)
}

/// Go converts only constants. Any other value must have the very type of the parameter.
fn convert(value: Value, written: Option<&Term>, wanted: Type) -> Outcome<Value> {
    match (wanted, written, &value) {
        (Type::Int, Some(Term::Number(number)), _) => {
            number.int.map(Value::int).ok_or_else(|| fault!("expected integer; found a fraction"))
        }
        (Type::Duration, Some(Term::Number(number)), _) if let Some(int) = number.int => Ok(Value::int64(int)),
        (Type::Float, Some(Term::Number(number)), _) => Ok(Value::Float(number.float)),
        (Type::Any, _, Value::Missing) => Ok(Value::Nil),
        (Type::Map, _, Value::Missing) => Ok(Value::nil_map()),
        (Type::Map, _, Value::Map(map)) if map.element.get() == Element::Any => Ok(value),
        (Type::Any, _, _)
        | (Type::Bool, _, Value::Bool(_))
        | (Type::Int, _, Value::Int(_, IntType::Int))
        | (Type::Duration, _, Value::Int(_, IntType::Duration))
        | (Type::Float, _, Value::Float(_))
        | (Type::Text, _, Value::Text(_))
        | (Type::Time, _, Value::Time(_))
        | (Type::Version, _, Value::Version(_)) => Ok(value),
        (_, _, Value::Missing | Value::Nil) => {
            Err(fault!("invalid value; expected {}; check the key, or give a `default`", wanted.name()))
        }
        _ => {
            let remedy = match (wanted, &value) {
                (Type::Text, _) => "; convert it with `toString`",
                (Type::Int, _) => "; convert it with `int`",
                (Type::Map, Value::Map(_)) => "; read it with `index`",
                _ => "",
            };
            Err(fault!("wrong type for value; expected {}; got {}{remedy}", wanted.name(), value.type_name()))
        }
    }
}
