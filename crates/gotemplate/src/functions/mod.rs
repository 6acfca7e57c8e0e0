//! The functions of Go, Sprig 3.3 and Argo CD. Each file has a table of their names, parameters and bodies.
//!
//! Arguments are checked against the table before a body runs, and the string, list or map that it returns is paid
//! for afterwards. So a body minds the budget only where it could make much more than it was given.

mod builtin;
mod call;
mod case;
mod compare;
mod dates;
mod decimal;
mod encoding;
mod json;
mod lists;
mod maps;
mod numbers;
mod paths;
mod pattern;
mod random;
mod regexes;
mod semver;
mod strings;
mod urls;

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::error::Outcome;
use crate::value::{IntType, Value};

use call::Call;
pub use call::Context;
pub use semver::Version;

/// The type of a parameter.
#[derive(Clone, Copy)]
pub enum Type {
    Any,
    Bool,
    Int,
    Float,
    Text,
    Map,
    Time,
    Duration,
    Version,
}

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Any => "interface {}",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Float => "float64",
            Self::Text => "string",
            Self::Map => "map[string]interface {}",
            Self::Time => "time.Time",
            Self::Duration => "time.Duration",
            Self::Version => "*semver.Version",
        }
    }
}

type Body = fn(&Call) -> Outcome<Value>;

pub struct Function {
    /// Separated by spaces.
    names: &'static str,
    /// Without the receiver of a method, which the body finds before the others.
    parameters: &'static [Type],
    /// The type of any number of further arguments.
    more: Option<Type>,
    /// The truth of the argument that is the result, and after which none is evaluated.
    pub stops_at: Option<bool>,
    body: Body,
}

const fn fixed(names: &'static str, parameters: &'static [Type], body: Body) -> Function {
    Function { names, parameters, more: None, stops_at: None, body }
}

const fn variadic(names: &'static str, parameters: &'static [Type], more: Type, body: Body) -> Function {
    Function { names, parameters, more: Some(more), stops_at: None, body }
}

/// A template that names one of these still parses, and fails only if it gets there.
const fn unsupported(names: &'static str) -> Function {
    variadic(names, &[], Type::Any, |_| Err(fault!(Unsupported: "it is not supported; put its result in a parameter")))
}

/// Keys must not come from a seed that anyone can work out.
static CRYPTOGRAPHY: &[Function] = &[unsupported(
    "genPrivateKey genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey \
     buildCustomCert derivePassword encryptAES decryptAES",
)];

pub fn all() -> impl Iterator<Item = (&'static str, &'static Function)> {
    let tables = [
        builtin::TABLE,
        case::TABLE,
        compare::TABLE,
        dates::TABLE,
        decimal::TABLE,
        encoding::TABLE,
        json::TABLE,
        lists::TABLE,
        maps::TABLE,
        numbers::TABLE,
        paths::TABLE,
        random::TABLE,
        regexes::TABLE,
        semver::TABLE,
        strings::TABLE,
        urls::TABLE,
        CRYPTOGRAPHY,
    ];
    tables.into_iter().flatten().flat_map(|function| function.names.split(' ').map(move |name| (name, function)))
}

pub fn find(name: &str) -> Option<(&'static str, &'static Function)> {
    static BY_NAME: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| all().collect());
    BY_NAME.get_key_value(name).map(|(name, function)| (*name, *function))
}

pub fn find_method(receiver: &Value, name: &str) -> Option<&'static Function> {
    let methods = match receiver {
        Value::Time(_) => dates::TIME_METHODS,
        Value::Int(_, IntType::Duration) => dates::DURATION_METHODS,
        Value::Int(_, IntType::Month | IntType::Weekday) => dates::NAME_METHODS,
        Value::Version(_) => semver::METHODS,
        _ => return None,
    };
    methods.iter().find(|method| method.names.split(' ').any(|known| known == name))
}

impl Function {
    pub fn check_count(&self, name: &str, count: usize) -> Outcome<()> {
        let wanted = self.parameters.len();
        if count == wanted || (count > wanted && self.more.is_some()) {
            return Ok(());
        }
        let at_least = if self.more.is_some() { "at least " } else { "" };
        Err(fault!("wrong number of args for {name}: want {at_least}{wanted} got {count}"))
    }

    pub fn parameter(&self, place: usize) -> Type {
        self.parameters.get(place).copied().or(self.more).unwrap_or(Type::Any)
    }

    pub fn call(&self, arguments: &[Value], context: &Context) -> Outcome<Value> {
        let budget = &context.budget;
        budget.scan(
            arguments.iter().map(|argument| if let Value::Text(text) = argument { text.len() } else { 0 }).sum(),
        )?;
        let result = (self.body)(&Call { arguments, context, budget })?;
        let made = result.unshared_bytes();
        if let Value::Text(_) = result {
            budget.check_text(made)?;
        }
        budget.allocate(made).map(|()| result)
    }
}
