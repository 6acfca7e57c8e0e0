//! The requests that carry out the plan of a set. Each holds only for the state that was planned on.

use headway_cluster::{Api, ApiError, Path};
use headway_model::ObjectMeta;
use headway_model::application::Application;
use headway_model::application_set::{ApplicationSet, ApplicationSetStatus};
use headway_model::names::{GROUP, STATUS_FIELD_MANAGER};
use headway_plan::set::{Action, Write};
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) enum Outcome {
    Stored(Box<Application>),
    Deleted,
    /// The Application had changed. It is this now, or it is gone.
    Overtaken(Option<Box<Application>>),
    Refused(ApiError),
}

pub(super) async fn application(api: &Api, namespace: &str, write: &Write, live: Option<&Application>) -> Outcome {
    let collection = Path::collection(GROUP, "v1alpha1", namespace, "applications");
    let path = collection.clone().join(&write.name);
    let reply = match (&write.action, live) {
        (Action::Create(app), _) => api.create(&as_headway(collection), &json!(app)).await,
        (_, None) => return Outcome::Overtaken(None),
        (Action::Update(wanted), Some(live)) => {
            let mut patch = metadata_patch(&live.metadata, &wanted.metadata);
            patch.extend((live.spec != wanted.spec).then(|| replace("/spec", json!(wanted.spec))));
            api.json_patch(&as_headway(path.clone()), &patch.into()).await
        }
        (Action::Start(operation), Some(live)) => {
            let patch = json!([precondition(&live.metadata), replace("/operation", json!(operation))]);
            api.json_patch(&as_headway(path.clone()), &patch).await
        }
        (Action::Delete, Some(live)) => api.delete_unchanged(&path, &live.metadata).await,
    };
    let error = match reply {
        Ok(_) if write.action == Action::Delete => return Outcome::Deleted,
        Ok(reply) => return reply.json().map_or_else(Outcome::Refused, Outcome::Stored),
        Err(error) => error,
    };
    let planned_on = live.and_then(|live| live.metadata.resource_version.as_ref());
    match api.get(&path).await.and_then(|reply| reply.json::<Box<Application>>()) {
        Ok(now) if now.metadata.resource_version.as_ref() != planned_on => Outcome::Overtaken(Some(now)),
        Err(gone) if gone.is_not_found() && live.is_some() => Outcome::Overtaken(None),
        _ => Outcome::Refused(error),
    }
}

pub(super) async fn read_set(api: &Api, set: &ApplicationSet) -> Result<ApplicationSet, ApiError> {
    api.get(&set_path(set)).await?.json()
}

pub(super) async fn set_metadata(
    api: &Api,
    set: &ApplicationSet,
    new: &ObjectMeta,
) -> Result<ApplicationSet, ApiError> {
    let metadata = patch_set(api, set_path(set), metadata_patch(&set.metadata, new).into()).await?;
    Ok(ApplicationSet { metadata, ..set.clone() })
}

/// Returns our own version of the status: an older CRD drops fields, and we would write them for ever.
pub(super) async fn set_status(
    api: &Api,
    set: &ApplicationSet,
    status: ApplicationSetStatus,
) -> Result<ApplicationSet, ApiError> {
    let patch = json!([precondition(&set.metadata), replace("/status", json!(status))]);
    let metadata = patch_set(api, set_path(set).join("status"), patch).await?;
    Ok(ApplicationSet { metadata, status: Some(status), ..set.clone() })
}

async fn patch_set(api: &Api, path: Path, patch: Value) -> Result<ObjectMeta, ApiError> {
    #[derive(Deserialize)]
    struct Stored {
        metadata: ObjectMeta,
    }
    Ok(api.json_patch(&as_headway(path), &patch).await?.json::<Stored>()?.metadata)
}

fn set_path(set: &ApplicationSet) -> Path {
    Path::collection(GROUP, "v1alpha1", set.namespace(), "applicationsets").join(set.name())
}

fn as_headway(path: Path) -> Path {
    path.query("fieldManager", STATUS_FIELD_MANAGER)
}

fn metadata_patch(old: &ObjectMeta, new: &ObjectMeta) -> Vec<Value> {
    let fields = [
        ("/metadata/labels", json!(old.labels), json!(new.labels)),
        ("/metadata/annotations", json!(old.annotations), json!(new.annotations)),
        ("/metadata/finalizers", json!(old.finalizers), json!(new.finalizers)),
        ("/metadata/ownerReferences", json!(old.owner_references), json!(new.owner_references)),
    ];
    let changed = fields.into_iter().filter(|(_, old, new)| old != new).map(|(path, _, new)| replace(path, new));
    [precondition(old)].into_iter().chain(changed).collect()
}

fn precondition(metadata: &ObjectMeta) -> Value {
    json!({"op": "add", "path": "/metadata/resourceVersion", "value": metadata.resource_version})
}

fn replace(path: &str, value: Value) -> Value {
    if value.is_null() {
        json!({"op": "remove", "path": path})
    } else {
        json!({"op": "add", "path": path, "value": value})
    }
}
