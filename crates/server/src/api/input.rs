//! A request before it has a type. The parts that came in a URL are text until the type says otherwise.

use std::collections::BTreeMap;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde_json::Value;

use super::{Code, Result};

/// Deeper than any field that a URL has reason to name.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Debug)]
pub enum Input {
    Json(Value),
    /// Each value of a parameter.
    Texts(Vec<String>),
    Fields(BTreeMap<String, Input>),
}

impl Default for Input {
    fn default() -> Self {
        Self::Fields(BTreeMap::new())
    }
}

impl Input {
    /// The field at a path such as `repo.url`, which is created if need be.
    pub fn at(&mut self, path: &str) -> &mut Self {
        path.splitn(MAX_DEPTH, '.').fold(self, Self::field)
    }

    fn field(&mut self, name: &str) -> &mut Self {
        *self = match std::mem::take(self) {
            Self::Json(Value::Object(all)) => {
                Self::Fields(all.into_iter().map(|(key, it)| (key, Self::Json(it))).collect())
            }
            fields @ Self::Fields(_) => fields,
            _ => Self::default(),
        };
        match self {
            Self::Fields(fields) => fields.entry(name.to_owned()).or_default(),
            other => other,
        }
    }

    pub fn add_text(&mut self, text: String) {
        match self {
            Self::Texts(texts) => texts.push(text),
            other => *other = Self::Texts(vec![text]),
        }
    }

    /// A field that is `#[serde(flatten)]` sees text only as text.
    pub fn read<T: DeserializeOwned>(self) -> Result<T> {
        serde_path_to_error::deserialize(self).map_err(|error| {
            // The cause may quote a value, and the value may be a credential.
            let cause = error.inner().to_string();
            let expected = cause.rsplit_once(", expected ").map_or("something else", |(_, expected)| expected);
            Code::InvalidArgument.error(format!("`{}` of the request is malformed: expected {expected}", error.path()))
        })
    }
}

/// For `deserialize_with`. Clients that are made from the swagger document may send a 64-bit number as text.
pub fn whole_number<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<i64, D::Error> {
    let value = <Value as serde::Deserialize>::deserialize(from)?;
    let number = value.as_i64().or_else(|| value.as_str()?.parse().ok());
    number.ok_or_else(|| D::Error::custom("another value, expected a whole number"))
}

impl IntoDeserializer<'_, serde_json::Error> for Input {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

type Visited<T> = std::result::Result<T, serde_json::Error>;

macro_rules! parse_text {
    ($($method:ident => $visit:ident, $parse:expr, $expected:literal;)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Visited<V::Value> {
            let Self::Texts(texts) = &self else { return self.deserialize_any(visitor) };
            let parsed = texts.last().map(String::as_str).and_then($parse);
            visitor.$visit(parsed.ok_or_else(|| serde_json::Error::custom(concat!("text, expected ", $expected)))?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Input {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Visited<V::Value> {
        match self {
            Self::Json(value) => value.deserialize_any(visitor),
            Self::Texts(mut texts) => visitor.visit_string(texts.pop().unwrap_or_default()),
            Self::Fields(fields) => visitor.visit_map(MapDeserializer::new(fields.into_iter())),
        }
    }

    parse_text! {
        deserialize_bool => visit_bool, headway_model::parse_go_bool, "true or false";
        deserialize_i32 => visit_i64, |text| text.parse().ok(), "a whole number";
        deserialize_i64 => visit_i64, |text| text.parse().ok(), "a whole number";
        deserialize_u32 => visit_u64, |text| text.parse().ok(), "a whole number";
        deserialize_u64 => visit_u64, |text| text.parse().ok(), "a whole number";
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Visited<V::Value> {
        if matches!(self, Self::Json(Value::Null)) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Visited<V::Value> {
        let Self::Texts(texts) = self else { return self.deserialize_any(visitor) };
        visitor.visit_seq(SeqDeserializer::new(texts.into_iter().map(|text| Self::Texts(vec![text]))))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Visited<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Visited<V::Value> {
        <Value as serde::Deserialize>::deserialize(self)?.deserialize_enum(name, variants, visitor)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 u8 u16 f32 f64 char str string bytes byte_buf unit unit_struct tuple tuple_struct map struct
        identifier ignored_any
    }
}
