//! Data that JSON cannot express: times, durations, and functions that the caller provides.

use std::rc::Rc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::error::Outcome;
use crate::functions::Context;
use crate::value::{Element, IntType, Value};

/// Gets None for each argument that is no string. Its error must not quote them.
type Body = dyn Fn(&[Option<String>]) -> Result<Given, String>;

#[derive(Clone, Default)]
pub struct Given(pub(crate) Value);

pub enum Callable {
    Clock,
    Provided(Box<Body>),
}

impl Given {
    /// As Kubernetes decodes JSON: a whole number is an `int64`.
    pub fn json(json: &serde_json::Value) -> Self {
        Self(match json {
            serde_json::Value::Number(number) if let Some(int) = number.as_i64() => Value::int64(int),
            serde_json::Value::Array(items) => Value::list(Element::Any, items.iter().map(|item| Self::json(item).0)),
            serde_json::Value::Object(fields) => {
                Self::object(fields.iter().map(|(name, value)| (name.as_str(), Self::json(value)))).0
            }
            other => other.into(),
        })
    }

    pub fn text(text: &str) -> Self {
        Self(text.into())
    }

    pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self(Value::map(Element::Any, fields.into_iter().map(|(name, value)| (name.as_bytes().into(), value.0))))
    }

    /// A `map[string]string`.
    pub fn texts<'a>(entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self(Value::map(Element::Text, entries.into_iter().map(|(key, text)| (key.as_bytes().into(), text.into()))))
    }

    pub fn time(time: Timestamp) -> Self {
        Self(time.to_zoned(TimeZone::UTC).into())
    }

    /// None unless the text is in the layout of RFC 3339.
    pub fn rfc3339(text: &str) -> Option<Self> {
        crate::time::parse("2006-01-02T15:04:05Z07:00", text).map(|time| Self(time.into()))
    }

    pub fn duration(nanoseconds: i64) -> Self {
        Self(Value::Int(nanoseconds, IntType::Duration))
    }

    /// A function that returns [`Options::now`](crate::Options::now).
    pub fn clock() -> Self {
        Self(Value::Function(Rc::new(Callable::Clock)))
    }

    /// A template calls it with `call`, or as a method of the object that holds it.
    pub fn function(body: impl Fn(&[Option<String>]) -> Result<Self, String> + 'static) -> Self {
        Self(Value::Function(Rc::new(Callable::Provided(Box::new(body)))))
    }
}

impl Callable {
    pub fn call(&self, arguments: &[Value], context: &Context) -> Outcome<Value> {
        let Self::Provided(body) = self else {
            context.data.has_read_the_clock.set(true);
            return Ok(Given::time(context.options.now).0);
        };
        let mut texts = Vec::new();
        for argument in arguments {
            let text = if let Value::Text(text) = argument { Some(text) } else { None };
            context.budget.scan(text.map_or(0, |text| text.len()))?;
            texts.push(text.map(|text| crate::unicode::decode(text).into_owned()));
        }
        let Given(result) = body(&texts).map_err(|message| fault!("{message}"))?;
        context.budget.allocate(result.unshared_bytes()).map(|()| result)
    }
}
