//! One object as a source declares it.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::ObjectType;

/// Where a manifest came from, for messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The path from the root of the repository.
    pub file: Arc<str>,
    /// The first line of the document, from 1.
    pub line: usize,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

/// A declared object. It is held as JSON text, a fraction of the size of the parsed tree.
#[derive(Clone, PartialEq, Eq)]
pub struct Manifest {
    pub object_type: ObjectType,
    /// As written; empty where the manifest has none.
    pub namespace: String,
    /// Empty only where the manifest has a `generateName` instead.
    pub name: String,
    pub origin: Origin,
    json: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidManifest {
    #[error("the document is not a mapping, so it is not a Kubernetes object")]
    NotAnObject,
    #[error("the object has no `{0}`")]
    Missing(&'static str),
    #[error("`{0}` is not a string; put its value in quotes")]
    NotAString(String),
    #[error("`{0}` is not a mapping")]
    NotAMapping(String),
    #[error("`{field}` is {value:?}, which Kubernetes does not accept there")]
    Malformed { field: &'static str, value: String },
}

impl Manifest {
    pub fn new(object: &Value, origin: Origin) -> Result<Self, InvalidManifest> {
        if !object.is_object() {
            return Err(InvalidManifest::NotAnObject);
        }
        let required = |field| match text(object, field)? {
            "" => Err(InvalidManifest::Missing(field)),
            text => Ok(text),
        };
        let object_type = ObjectType::new(required("apiVersion")?, required("kind")?);
        let (namespace, name) = (text(object, "metadata.namespace")?, text(object, "metadata.name")?);
        if name.is_empty() && text(object, "metadata.generateName")?.is_empty() {
            return Err(InvalidManifest::Missing("metadata.name"));
        }
        for (field, value) in [("metadata.name", name), ("metadata.namespace", namespace)] {
            // These become segments of a URL.
            if matches!(value, "." | "..") || value.contains(['/', '%']) {
                return Err(InvalidManifest::Malformed { field, value: value.to_owned() });
            }
        }
        for field in ["labels", "annotations"] {
            check_string_map(&object["metadata"][field], field)?;
        }
        let json = object.to_string().into();
        Ok(Self { object_type, namespace: namespace.to_owned(), name: name.to_owned(), origin, json })
    }

    pub fn json(&self) -> &str {
        &self.json
    }

    pub fn to_value(&self) -> Value {
        // The text came from a `Value`, and the readers refuse what nests deeper than the JSON parser reads.
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

/// Leaves the content out: it may be a Secret.
impl fmt::Debug for Manifest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}/{} from {}", self.object_type, self.namespace, self.name, self.origin)
    }
}

/// The string at a dotted path, or an empty one.
fn text<'a>(object: &'a Value, path: &str) -> Result<&'a str, InvalidManifest> {
    match path.split('.').fold(object, |value, field| &value[field]) {
        Value::Null => Ok(""),
        Value::String(text) => Ok(text),
        _ => Err(InvalidManifest::NotAString(path.to_owned())),
    }
}

fn check_string_map(map: &Value, field: &str) -> Result<(), InvalidManifest> {
    match map {
        Value::Null => Ok(()),
        Value::Object(entries) => match entries.iter().find(|(_, value)| !value.is_string() && !value.is_null()) {
            Some((key, _)) => Err(InvalidManifest::NotAString(format!("metadata.{field}.{key}"))),
            None => Ok(()),
        },
        _ => Err(InvalidManifest::NotAMapping(format!("metadata.{field}"))),
    }
}
