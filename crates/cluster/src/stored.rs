//! A live object as the caches hold it.

use std::borrow::Cow;
use std::collections::HashMap;

use headway_model::names::annotation;
use headway_model::{GroupKind, Marks, ObjectKey, ObjectType, Tracking};
use headway_plan::diff::trim_managed_fields;
use serde::Deserialize;
use serde_json::Value;

use crate::ApiError;
use crate::packed::Packed;

/// Orders the states of one kind's objects. Zero stands for a version that is not a number, which an
/// extension API server may use; such a version is never taken for an old one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ResourceVersion(u64);

impl ResourceVersion {
    pub fn parse(text: &str) -> Self {
        Self(text.parse().unwrap_or(0))
    }

    pub fn is_after(self, other: Self) -> bool {
        self.0 > other.0 && other.0 != 0
    }

    /// Whether a stream or a state at this version already includes what happened at `other`.
    pub(crate) fn includes(self, other: Self) -> bool {
        self.0 >= other.0 && other.0 != 0
    }
}

/// What is read of every object, whether or not it is of interest.
pub(crate) struct Header {
    pub key: ObjectKey,
    pub version: ResourceVersion,
    /// The Application that the object's tracking marks name.
    pub owner: Option<String>,
}

impl Header {
    pub fn read(json: &str, kind: &GroupKind, tracking: &Tracking) -> Result<Self, ApiError> {
        type Strings<'a> = Option<HashMap<Cow<'a, str>, &'a serde_json::value::RawValue>>;
        #[derive(Deserialize)]
        struct Object<'a> {
            #[serde(borrow)]
            metadata: Metadata<'a>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Metadata<'a> {
            name: String,
            namespace: String,
            resource_version: String,
            #[serde(borrow)]
            labels: Strings<'a>,
            #[serde(borrow)]
            annotations: Strings<'a>,
        }
        let Metadata { name, namespace, resource_version, labels, annotations } =
            serde_json::from_str::<Object<'_>>(json)?.metadata;
        let read = |map: &Strings<'_>, key: &str| serde_json::from_str(map.as_ref()?.get(key)?.get()).ok();
        let marks = Marks {
            tracking_id: read(&annotations, annotation::TRACKING_ID),
            installation_id: read(&annotations, annotation::INSTALLATION_ID),
            label: read(&labels, &tracking.label_key),
        };
        let marks = marks.completed(&name, |key| annotations.as_ref().is_some_and(|all| all.contains_key(key)));
        let key = ObjectKey { kind: kind.clone(), namespace, name };
        let owner = tracking.owner(&key, &marks).map(str::to_owned);
        Ok(Self { key, version: ResourceVersion::parse(&resource_version), owner })
    }
}

/// Held as packed JSON text, a fraction of the size of the parsed tree. A new state is a new `StoredObject`.
pub struct StoredObject {
    json: Packed,
    pub(crate) uid: Box<str>,
    pub(crate) owner: Option<Box<str>>,
}

impl StoredObject {
    pub(crate) fn new(json: &str, object_type: &ObjectType, owner: Option<&str>) -> Result<Self, ApiError> {
        let mut object: Value = serde_json::from_str(json)?;
        if let Some(fields) = object.as_object_mut() {
            // The items of a list of a built-in kind lack both.
            fields.insert("apiVersion".to_owned(), object_type.api_version().into());
            fields.insert("kind".to_owned(), object_type.kind.kind.as_str().into());
        }
        trim_managed_fields(&mut object);
        Ok(Self {
            json: Packed::new(&object.to_string()),
            uid: object["metadata"]["uid"].as_str().unwrap_or_default().into(),
            owner: owner.map(Box::from),
        })
    }

    pub fn has_uid(&self, uid: &str) -> bool {
        *self.uid == *uid
    }

    pub fn to_value(&self) -> Value {
        serde_json::from_slice(&self.json.unpack()).unwrap_or_default()
    }
}
