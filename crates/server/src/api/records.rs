//! What the services for projects, sets, repositories, clusters and certificates have in common.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use headway_cluster::Path;
use headway_controller::Record;
use headway_model::ObjectMeta;
use k8s_openapi::api::core::v1::ConfigMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Call, Code, Empty, Error, Result};

const ATTEMPTS: u32 = 12;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(20);
const MAX_EVENTS: &str = "2000";

pub(super) type Data = BTreeMap<String, String>;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}List")]
pub(super) struct List<T> {
    #[serde(skip_deserializing)]
    metadata: Empty,
    pub items: Vec<T>,
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self { metadata: Empty {}, items: items.into_iter().collect() }
    }
}

/// In the order of their names.
pub(super) async fn all<T: Record>(call: &Call) -> Result<Vec<Arc<T>>> {
    Ok(call.api.controller.records::<T>().await?.borrow().items.values().cloned().collect())
}

/// In Headway's own namespace.
pub(super) async fn find<T: Record>(call: &Call, name: &str) -> Result<Option<Arc<T>>> {
    Ok(call.api.controller.records::<T>().await?.borrow().items.get(name).cloned())
}

/// Reads, decides and writes once more for as long as another writer comes between.
pub(super) async fn retrying<T, F: Future<Output = Result<T>>>(attempt: impl Fn() -> F) -> Result<T> {
    for tried in 1..ATTEMPTS {
        match attempt().await {
            Err(Error { code: Code::Aborted | Code::AlreadyExists, .. }) => {
                tokio::time::sleep(BETWEEN_ATTEMPTS * tried).await;
            }
            result => return result,
        }
    }
    attempt().await
}

/// Clients match on these words.
pub(super) fn needs_upsert(what: &str) -> Error {
    Code::InvalidArgument.error(format!("existing {what} spec is different; use upsert flag to force update"))
}

pub(super) fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Code::InvalidArgument.error(message))
}

/// What policy lines call a repository or a cluster.
pub(super) fn scoped(project: &str, url: &str) -> String {
    if project.is_empty() { url.to_owned() } else { format!("{project}/{url}") }
}

pub(super) async fn events_of(call: &Call, object: &ObjectMeta) -> Result<Value> {
    let [namespace, uid] = [&object.namespace, &object.uid].map(|text| text.as_deref().unwrap_or_default());
    read_events(call.api.controller.api(), namespace, uid).await
}

pub(super) async fn read_events(api: &headway_cluster::Api, namespace: &str, uid: &str) -> Result<Value> {
    let path = Path::collection("", "v1", namespace, "events").query("limit", MAX_EVENTS);
    let list: Value = api.get(&path.query("fieldSelector", &format!("involvedObject.uid={uid}"))).await?.json()?;
    let mut items = list["items"].as_array().cloned().unwrap_or_default();
    for event in items.iter_mut().filter_map(Value::as_object_mut) {
        event.retain(|_, value| !value.is_null());
        event.get_mut("metadata").and_then(Value::as_object_mut).map(|metadata| metadata.remove("managedFields"));
    }
    Ok(json!({"metadata": {"resourceVersion": list["metadata"]["resourceVersion"]}, "items": items}))
}

/// A ConfigMap that does not exist counts as empty.
pub(super) async fn config_map(call: &Call, name: &str) -> Result<Data> {
    Ok(find::<ConfigMap>(call, name).await?.and_then(|map| map.data.clone()).unwrap_or_default())
}

/// `edit` returns its result, and what the caller did in words.
pub(super) async fn edit_config_map<T>(
    call: &Call,
    name: &str,
    edit: impl Fn(&mut Data) -> Result<(T, String)>,
) -> Result<T> {
    let controller = &call.api.controller;
    retrying(|| async {
        let before = controller.read_record::<ConfigMap>(controller.namespace(), name).await?;
        let known = before.as_ref().and_then(|map| map.data.clone()).unwrap_or_default();
        let mut data = known.clone();
        let (result, did) = edit(&mut data)?;
        let stored = match before {
            _ if data == known => return Ok(result),
            Some(before) => {
                controller.change_record(&before, &ConfigMap { data: Some(data), ..before.clone() }).await?
            }
            None => {
                // Argo CD sees no ConfigMap without it.
                let labels = [("app.kubernetes.io/part-of".to_owned(), "argocd".to_owned())].into();
                let metadata =
                    ObjectMeta { name: Some(name.to_owned()), labels: Some(labels), ..ObjectMeta::default() };
                let map = ConfigMap { metadata, data: Some(data), ..ConfigMap::default() };
                controller.create_record(controller.namespace(), &map).await?
            }
        };
        call.audit(ConfigMap::KIND, &stored.metadata, "ResourceUpdated", &did);
        Ok(result)
    })
    .await
}

/// Whether two resources of a kind differ only in zeros, which Go's client can neither send nor leave out at will.
pub(super) fn is_same_to_go<T: Serialize>(kind: &str, left: &T, right: &T) -> bool {
    let essence = |resource: &T| {
        let of = headway_protocol::Type::named(&format!("v1alpha1.{kind}"))?;
        Some(headway_protocol::without_zeros(of, serde_json::to_value(resource).ok()?))
    };
    essence(left).is_some_and(|left| Some(left) == essence(right))
}
