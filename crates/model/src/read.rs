//! From a file, or a tool's output, to the objects that it declares.

use std::sync::Arc;

use serde_json::Value;

use crate::yaml::{self, Document};
use crate::{InvalidManifest, Manifest, Origin};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}: {cause}")]
pub struct ReadError {
    pub file: Arc<str>,
    /// From 1. For a document that is no Kubernetes object, its first line.
    pub line: usize,
    pub cause: ReadCause,
    looks_like_manifest: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadCause {
    #[error(transparent)]
    Unreadable(yaml::ErrorKind),
    #[error(transparent)]
    Invalid(InvalidManifest),
    /// `path` is such as `items[2].items[0]`.
    #[error("{path}: {cause}")]
    InvalidItem { path: String, cause: InvalidManifest },
}

impl ReadError {
    /// Whether the file seems meant to declare objects, so that skipping it could prune them.
    /// A file that is beyond a limit or cannot be decoded might, so it counts.
    pub fn looks_like_manifest(&self) -> bool {
        self.looks_like_manifest
    }

    /// False where the text is well-formed, but is no Kubernetes object.
    pub fn is_syntax(&self) -> bool {
        matches!(self.cause, ReadCause::Unreadable(_))
    }

    fn unreadable(file: &Arc<str>, yaml::Error { line, kind }: yaml::Error) -> Self {
        let looks_like_manifest = kind.is_limit() || matches!(kind, yaml::ErrorKind::Encoding(_));
        Self { file: Arc::clone(file), line, cause: ReadCause::Unreadable(kind), looks_like_manifest }
    }
}

/// The objects of a file, with lists flattened. A `.json` file holds one JSON object; any other, YAML documents.
pub fn read_manifests(file: &str, bytes: &[u8]) -> Result<Vec<Manifest>, ReadError> {
    let text = yaml::decode(bytes).map_err(|error| ReadError::unreadable(&file.into(), error))?;
    if file.ends_with(".json") {
        read_documents(file, &text, std::iter::once(yaml::json::document(&text)))
    } else {
        read_manifest_stream(file, &text)
    }
}

/// The objects of a stream of YAML documents, with lists flattened. `origin` stands for the file in messages.
pub fn read_manifest_stream(origin: &str, text: &str) -> Result<Vec<Manifest>, ReadError> {
    read_documents(origin, text, yaml::documents(text))
}

fn read_documents(
    file: &str,
    text: &str,
    mut documents: impl Iterator<Item = Result<Document, yaml::Error>>,
) -> Result<Vec<Manifest>, ReadError> {
    let file = Arc::from(file);
    let mut manifests = Vec::new();
    let mut any_list = false;
    let read = documents.try_for_each(|document| {
        let Document { value, line } = document.map_err(|error| ReadError::unreadable(&file, error))?;
        let origin = Origin { file: Arc::clone(&file), line };
        any_list |= items(&value).is_some() && has_type(&value);
        flatten(value, &origin, &mut manifests).map_err(|cause| ReadError {
            file: origin.file,
            line,
            cause,
            looks_like_manifest: false,
        })
    });
    match read {
        Ok(()) => Ok(manifests),
        Err(mut error) => {
            error.looks_like_manifest |= any_list
                || !manifests.is_empty()
                || ["apiVersion", "kind", "metadata"].iter().all(|key| mentions_key(text, key))
                || documents.any(|later| later.map_or_else(|error| error.kind.is_limit(), |it| is_manifest(&it.value)));
            Err(error)
        }
    }
}

fn flatten(mut object: Value, origin: &Origin, manifests: &mut Vec<Manifest>) -> Result<(), ReadCause> {
    if items(&object).is_none() {
        manifests.push(Manifest::new(&object, origin.clone()).map_err(ReadCause::Invalid)?);
        return Ok(());
    }
    let Value::Array(items) = object["items"].take() else { return Ok(()) };
    let item_kind = object["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).unwrap_or_default();
    for (index, mut item) in items.into_iter().enumerate() {
        // The API leaves the type out of the items of a list such as ConfigMapList.
        if item.is_object() && item["kind"].is_null() && item["apiVersion"].is_null() && !item_kind.is_empty() {
            item["kind"] = item_kind.into();
            item["apiVersion"] = object["apiVersion"].clone();
        }
        flatten(item, origin, manifests).map_err(|cause| match cause {
            ReadCause::Invalid(cause) => ReadCause::InvalidItem { path: format!("items[{index}]"), cause },
            ReadCause::InvalidItem { path, cause } => {
                ReadCause::InvalidItem { path: format!("items[{index}].{path}"), cause }
            }
            other => other,
        })?;
    }
    Ok(())
}

/// What a list holds. `None` for an object, which may well be of a kind such as `AccessList`.
fn items(object: &Value) -> Option<&[Value]> {
    if !object["kind"].as_str()?.ends_with("List") {
        return None;
    }
    match object.get("items")? {
        Value::Array(items) => Some(items),
        Value::Null if object.get("spec").is_none() && object.get("status").is_none() => Some(&[]),
        _ => None,
    }
}

fn has_type(object: &Value) -> bool {
    object["apiVersion"].is_string() && object["kind"].is_string()
}

fn is_manifest(object: &Value) -> bool {
    has_type(object) && (object["metadata"].is_object() || items(object).is_some())
}

/// Whether the text has `key:` or `"key":`.
fn mentions_key(text: &str, key: &str) -> bool {
    text.split(key).skip(1).any(|after| after.strip_prefix(['"', '\'']).unwrap_or(after).trim_start().starts_with(':'))
}
