//! The expression language of expr-lang, over the same values, methods and budget as the templates.

mod builtins;
mod evaluate;
mod lexer;
mod lists;
mod operators;
mod parser;

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::error::Located;
use crate::functions::Context;
use crate::value::Value;
use crate::{Data, Error, Options, format, unicode};

#[derive(Clone)]
pub struct Expression {
    name: Arc<str>,
    text: Arc<str>,
    root: Arc<parser::Node>,
    variables: Arc<BTreeSet<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{error}")]
pub struct Unevaluated {
    pub error: Error,
    /// It had read a field that is not there, so it may be right for other data.
    pub met_a_gap: bool,
}

impl Expression {
    /// `name` is what errors call the expression.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        let (root, variables) = parser::parse(text).map_err(|located| located.into_error(name, text))?;
        Ok(Self { name: name.into(), text: text.into(), root: root.into(), variables: variables.into() })
    }

    /// The names that it takes from the data.
    pub fn variables(&self) -> &BTreeSet<String> {
        &self.variables
    }

    /// Whether the result is `true`.
    pub fn holds(&self, data: &Data, options: &Options) -> Result<bool, Unevaluated> {
        self.run(data, options, |value, _| Ok(matches!(value, Value::Bool(true))))
    }

    /// The result as Go's `%v` prints it.
    pub fn print(&self, data: &Data, options: &Options) -> Result<String, Unevaluated> {
        self.run(data, options, |value, context| {
            let text = format::to_text(&value, &context.budget).map_err(|fault| fault.at(0))?;
            Ok(unicode::decode(&text).into_owned())
        })
    }

    fn run<T>(
        &self,
        data: &Data,
        options: &Options,
        read: impl FnOnce(Value, &Context) -> Result<T, Located>,
    ) -> Result<T, Unevaluated> {
        let context = Context::new(&self.name, data, options);
        let mut machine = evaluate::Machine::new(&context);
        let result = machine.value(&self.root).and_then(|value| read(value, &context));
        result.map_err(|it| Unevaluated { error: it.into_error(&self.name, &self.text), met_a_gap: machine.met_a_gap })
    }
}

impl std::fmt::Debug for Expression {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "expression {}", self.name)
    }
}
