//! What a scalar means to Kubernetes: YAML 1.1 as go-yaml resolves it, then passed through JSON.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;

use super::ErrorKind;

#[derive(Clone, PartialEq)]
pub(super) enum Scalar<'a> {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
}

impl<'a> Scalar<'a> {
    /// A scalar with neither quotes nor a tag.
    pub fn plain(text: Cow<'a, str>) -> Self {
        match &*text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Self::Bool(true),
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Self::Bool(false),
            ".nan" | ".NaN" | ".NAN" => Self::Float(f64::NAN),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Self::Float(f64::INFINITY),
            "-.inf" | "-.Inf" | "-.INF" => Self::Float(f64::NEG_INFINITY),
            other => numeric(other).unwrap_or(Self::Text(text)),
        }
    }

    /// A scalar tagged `!!name`. Quotes make no difference to it.
    pub fn tagged(name: &str, text: Cow<'a, str>) -> Result<Self, ErrorKind> {
        match name {
            "null" | "bool" | "int" | "float" => match (name, Self::plain(text)) {
                ("float", Self::Integer(integer)) => Ok(Self::Float(integer as f64)),
                ("null", scalar @ Self::Null)
                | ("bool", scalar @ Self::Bool(_))
                | ("int", scalar @ Self::Integer(_))
                | ("float", scalar @ Self::Float(_)) => Ok(scalar),
                _ => Err(ErrorKind::Syntax(format!("the value does not fit its tag !!{name}; change either"))),
            },
            "binary" => binary(&text).map(|text| Self::Text(text.into())),
            _ => Ok(Self::Text(text)),
        }
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Integer(value) => i64::try_from(*value).map_or_else(|_| number(*value as f64), Value::from),
            Self::Float(value) => number(*value),
            Self::Text(text) => text.as_ref().into(),
        }
    }

    /// JSON has only strings for keys.
    pub fn to_key(&self) -> Result<Cow<'a, str>, ErrorKind> {
        match self {
            Self::Null => Err(ErrorKind::syntax("a key is empty or null; put it in quotes")),
            Self::Bool(value) => Ok(value.to_string().into()),
            Self::Integer(value) => Ok(value.to_string().into()),
            Self::Float(value) => Ok(float_key(*value as f32).into()),
            Self::Text(text) => check_key(text).map(|()| text.clone()),
        }
    }
}

/// serde_json takes the value of this key for JSON text to parse, with a fresh depth limit.
pub(super) fn check_key(key: &str) -> Result<(), ErrorKind> {
    match key {
        "$serde_json::private::RawValue" => Err(ErrorKind::syntax("a key has a name that is reserved; rename it")),
        _ => Ok(()),
    }
}

/// Go writes a whole float without a fraction, so Kubernetes reads it back as an integer.
pub(super) fn number(float: f64) -> Value {
    float.to_string().parse::<i64>().map_or_else(|_| float.into(), Value::from)
}

fn numeric(text: &str) -> Option<Scalar<'static>> {
    match text.as_bytes() {
        [b'0'..=b'9' | b'+' | b'-', ..] => {
            let text = text.replace('_', "");
            integer(&text).map(Scalar::Integer).or_else(|| float(&text))
        }
        // After a leading dot, an underscore counts only between digits.
        bytes @ [b'.', .., b'0'..=b'9'] => {
            let misplaced =
                |three: &[u8]| three[1] == b'_' && !(three[0].is_ascii_digit() && three[2].is_ascii_digit());
            if bytes.windows(3).any(misplaced) { None } else { float(&text.replace('_', "")) }
        }
        _ => None,
    }
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_signed = unsigned.len() < text.len();
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'b', b'+' | b'-', ..] if !is_signed => return i64::from_str_radix(&text[2..], 2).ok().map(i128::from),
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (!is_signed || i64::try_from(value).is_ok()).then_some(value)
}

/// A number too large for a float, such as the commit id `1234e567`, stays text.
fn float(text: &str) -> Option<Scalar<'static>> {
    text.parse().ok().filter(|float: &f64| float.is_finite()).map(Scalar::Float)
}

/// Go's shortest `%g`, at the single precision that Kubernetes uses for keys.
fn float_key(float: f32) -> String {
    let scientific = format!("{float:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((_, -4..6)) => float.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None if float.is_nan() => ".nan".to_owned(),
        None if float > 0.0 => ".inf".to_owned(),
        None => "-.inf".to_owned(),
    }
}

/// Each byte that is not UTF-8 becomes U+FFFD, as in Go's JSON.
fn binary(text: &str) -> Result<String, ErrorKind> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    let bytes = BASE64
        .decode(text.replace(['\r', '\n'], ""))
        .map_err(|_| ErrorKind::syntax("a value tagged !!binary is not base64; encode it, or remove the tag"))?;
    let mut decoded = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        decoded.push_str(chunk.valid());
        decoded.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    Ok(decoded)
}
