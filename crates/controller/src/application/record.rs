//! Stores what the planner made of an Application.

use headway_cluster::{ApiError, Path};
use headway_model::application::Application;
use headway_model::names::{GROUP, STATUS_FIELD_MANAGER};
use headway_model::{ObjectKey, ObjectMeta};
use headway_plan::events;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Next;
use crate::context::Context;
use crate::slot::Slot;

/// Writes only if the Application is still the one that was planned on.
pub(super) async fn store(
    context: &Context,
    slot: &Slot,
    before: &Application,
    planned: Application,
    released: &[ObjectKey],
) -> Result<(), Next> {
    #[derive(Deserialize)]
    struct Stored {
        metadata: ObjectMeta,
    }
    let api = context.cluster.api();
    let path = Path::collection(GROUP, "v1alpha1", before.namespace(), "applications").join(before.name());
    let reply =
        api.json_patch(&path.clone().query("fieldManager", STATUS_FIELD_MANAGER), &patch(before, &planned)).await;
    let announce = |planned: &Application| {
        events::between(before, planned, released).into_iter().for_each(|event| context.events.record(before, event));
    };
    let error = match reply.and_then(|reply| reply.json::<Stored>()) {
        Ok(Stored { metadata }) => {
            announce(&planned);
            let is_gone = planned.is_being_deleted() && planned.finalizers().is_empty();
            // We keep our own version of the status: an older CRD drops fields, and we would write them for ever.
            slot.on_reply(Application { metadata, ..planned });
            return if is_gone { Err(Next::WhenWoken) } else { Ok(()) };
        }
        Err(error) => error,
    };
    match api.get(&path).await.and_then(|reply| reply.json::<Application>()) {
        Ok(app) if app.metadata.uid != before.metadata.uid => Err(Next::WhenWoken),
        Ok(app) if app.metadata.resource_version != before.metadata.resource_version => {
            // Only the reply was lost.
            if error.may_pass() && app.status == planned.status {
                announce(&planned);
            }
            slot.on_reply(app);
            Err(Next::Now)
        }
        Err(gone) if ApiError::is_not_found(&gone) => Err(Next::WhenWoken),
        _ => {
            let (application, namespace) = (before.name(), before.namespace());
            tracing::warn!(application, namespace, %error, "cannot write the status; trying again");
            Err(Next::AfterFailure)
        }
    }
}

/// A JSON patch, because a merge patch cannot carry the nulls that Helm values may hold.
fn patch(before: &Application, after: &Application) -> Value {
    let mut operations =
        vec![json!({"op": "add", "path": "/metadata/resourceVersion", "value": before.metadata.resource_version})];
    let mut set = |path: &str, differs: bool, value: Value| match (differs, value) {
        (false, _) => {}
        (true, Value::Null) => operations.push(json!({"op": "remove", "path": path})),
        (true, value) => operations.push(json!({"op": "add", "path": path, "value": value})),
    };
    let (old, new) = (&before.metadata, &after.metadata);
    set("/metadata/annotations", old.annotations != new.annotations, json!(new.annotations));
    set("/metadata/finalizers", old.finalizers != new.finalizers, json!(new.finalizers));
    set("/operation", before.operation != after.operation, json!(after.operation));
    set("/status", before.status != after.status, json!(after.status));
    operations.into()
}
