//! Leases as Headway writes them, and the requests for them.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use headway_cluster::{Api, ApiError, Path};
use headway_model::names::STATUS_FIELD_MANAGER;
use headway_model::{Digest, ObjectMeta};
use headway_plan::shares::Share;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::context::Context;

/// For people.
const LABEL: &str = "headway/lease";
const OF_A_REPLICA: &str = "headway-replica-";
/// Short, so that a dead connection costs a renewal and not the Lease.
const PATIENCE: Duration = Duration::from_secs(6);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Lease {
    pub metadata: ObjectMeta,
    pub spec: Spec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spec {
    pub holder_identity: String,
}

impl Lease {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    /// What a share's Lease calls the replica whose own Lease this is. It changes if that is evicted and joins anew.
    pub fn as_holder(&self) -> String {
        format!("{}/{}", self.name(), self.metadata.uid.as_deref().unwrap_or_default())
    }

    /// Of a share's Lease: the name of its holder's own.
    pub fn holder_name(&self) -> &str {
        self.spec.holder_identity.split('/').next().unwrap_or_default()
    }

    /// An annotation in JSON. One that is absent or unreadable says nothing.
    pub fn read<T: DeserializeOwned + Default>(&self, annotation: &str) -> T {
        let text = self.metadata.annotations.as_ref().and_then(|all| all.get(annotation));
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}

pub(super) fn replica_name(place: &str) -> String {
    format!("{OF_A_REPLICA}{:.12}", Digest::of(place).to_string())
}

pub(super) fn is_of_a_replica(name: &str) -> bool {
    name.starts_with(OF_A_REPLICA)
}

pub(super) fn is_ours(name: &str) -> bool {
    is_of_a_replica(name) || Share::may_have_lease(name)
}

pub(super) fn random_text() -> String {
    format!("{:016x}", RandomState::new().hash_one(Timestamp::now()))
}

/// In microseconds, as a Lease's times must be.
pub(super) fn now() -> String {
    format!("{:.6}", Timestamp::now())
}

pub(super) struct Leases {
    api: Api,
    collection: Path,
}

impl Leases {
    pub fn of(context: &Context) -> Self {
        let collection = Path::collection("coordination.k8s.io", "v1", &context.namespace, "leases");
        Self { api: context.cluster.api().clone(), collection }
    }

    pub fn despite_embargo(&self) -> Self {
        Self { api: self.api.despite_embargo(), collection: self.collection.clone() }
    }

    /// With no selector, so that a watch that misses our own renewals is known to have stalled.
    pub fn all(&self) -> Path {
        self.collection.clone()
    }

    pub async fn get(&self, name: &str) -> Result<Option<Lease>, ApiError> {
        match in_time(self.api.get(&self.collection.clone().join(name))).await {
            Err(error) if error.is_not_found() => Ok(None),
            reply => reply?.json(),
        }
    }

    /// Fails with a conflict unless the Lease is still as it was `seen`, or still absent.
    pub async fn put(
        &self,
        name: &str,
        seen: Option<&Lease>,
        annotations: Value,
        spec: Value,
    ) -> Result<Lease, ApiError> {
        let labels = json!({LABEL: if is_of_a_replica(name) { "replica" } else { "share" }});
        let Some(seen) = seen else {
            let metadata = json!({"name": name, "labels": labels, "annotations": annotations});
            let lease =
                json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec});
            let path = self.collection.clone().query("fieldManager", STATUS_FIELD_MANAGER);
            return in_time(self.api.create(&path, &lease)).await?.json();
        };
        let version = json!(seen.metadata.resource_version);
        let fields = [
            ("/metadata/resourceVersion", version),
            ("/metadata/labels", labels),
            ("/metadata/annotations", annotations),
            ("/spec", spec),
        ];
        self.patch(name, fields.map(|(path, value)| json!({"op": "add", "path": path, "value": value})).into()).await
    }

    /// Sets these fields while the Lease has the UID and holder of `ours`. It can be repeated when a reply is lost.
    pub async fn amend(&self, ours: &Lease, fields: &[(&str, Value)]) -> Result<Lease, ApiError> {
        let tests =
            [("/metadata/uid", json!(ours.metadata.uid)), ("/spec/holderIdentity", json!(ours.spec.holder_identity))];
        let tests = tests.into_iter().map(|(path, value)| json!({"op": "test", "path": path, "value": value}));
        let changes = fields.iter().map(|(path, value)| json!({"op": "add", "path": path, "value": value}));
        self.patch(ours.name(), tests.chain(changes).collect()).await
    }

    /// Fails with a conflict if it has changed since.
    pub async fn delete(&self, seen: &Lease) -> Result<(), ApiError> {
        self.delete_if(
            seen.name(),
            json!({"uid": seen.metadata.uid, "resourceVersion": seen.metadata.resource_version}),
        )
        .await
    }

    pub async fn delete_if(&self, name: &str, preconditions: Value) -> Result<(), ApiError> {
        let (path, options) = (self.collection.clone().join(name), json!({"preconditions": preconditions}));
        match in_time(self.api.delete_with(&path, &options)).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }

    async fn patch(&self, name: &str, operations: Vec<Value>) -> Result<Lease, ApiError> {
        let path = self.collection.clone().join(name).query("fieldManager", STATUS_FIELD_MANAGER);
        in_time(self.api.json_patch(&path, &operations.into())).await?.json()
    }
}

async fn in_time<T>(request: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
    tokio::time::timeout(PATIENCE, request).await.unwrap_or(Err(ApiError::TimedOut(PATIENCE.as_secs())))
}

pub(super) fn describe_failure(what: &str, error: &ApiError) -> String {
    let remedy = "; allow Headway's account to get, list, watch, create, patch and delete Leases in its namespace";
    format!("{what}: {error}{}", if error.code() == Some(403) { remedy } else { "" })
}
