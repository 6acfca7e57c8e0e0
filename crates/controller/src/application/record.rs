//! Stores what the planner made of an Application.

use headway_cluster::{ApiError, Path};
use headway_model::application::Application;
use headway_model::names::{GROUP, STATUS_FIELD_MANAGER};
use headway_model::{ObjectKey, ObjectMeta};
use headway_plan::events::{self, Event, Herald};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Next;
use crate::context::Context;
use crate::slot::Slot;

/// The Events of the write that ends an Application. The watch may outrun its reply, and the pass is then dropped.
struct LastWords<'a> {
    context: &'a Context,
    slot: &'a Slot,
    app: &'a Application,
    events: Vec<Event>,
}

impl Drop for LastWords<'_> {
    fn drop(&mut self) {
        for event in self.events.drain(..).filter(|_| self.slot.latest().is_none()) {
            self.context.events.record(self.app, event);
        }
    }
}

/// Writes only if the Application is still the one that was planned on.
pub(super) async fn store(
    context: &Context,
    slot: &Slot,
    before: &Application,
    planned: Application,
    released: &[ObjectKey],
    herald: &mut Herald,
) -> Result<(), Next> {
    #[derive(Deserialize)]
    struct Stored {
        metadata: ObjectMeta,
    }
    let api = context.cluster.api();
    // This write is most of what we cost the server, so it is spared warnings and a reply that nobody reads.
    let target = path(before).query("fieldManager", STATUS_FIELD_MANAGER).query("fieldValidation", "Ignore");
    let is_gone = planned.is_being_deleted() && planned.finalizers().is_empty();
    let events = if is_gone { events::between(before, &planned, released) } else { Vec::new() };
    let mut last_words = LastWords { context, slot, app: before, events };
    let reply = api.replying_with_metadata().json_patch(&target, &patch(before, &planned)).await;
    last_words.events.clear();
    let mut announce = |planned: &Application| {
        slot.tally.lock().note(before, planned);
        herald.between(before, planned, released).into_iter().for_each(|event| context.events.record(before, event));
    };
    let error = match reply.and_then(|reply| reply.json::<Stored>()) {
        Ok(Stored { metadata }) => {
            announce(&planned);
            // We keep our own version of the status: an older CRD drops fields, and we would write them for ever.
            slot.on_reply(Application { metadata, ..planned });
            return if is_gone { Err(Next::WhenWoken) } else { Ok(()) };
        }
        Err(error) => error,
    };
    match catch_up(context, slot, before).await {
        Ok(Some(next)) => {
            // Only the reply was lost.
            if error.may_pass()
                && matches!(next, Next::Now)
                && slot.latest().is_some_and(|it| it.status == planned.status)
            {
                announce(&planned);
            }
            Err(next)
        }
        _ => Err(failed(before, "cannot write the status", &error)),
    }
}

/// For work that follows from no write of ours: goes on only if the Application is still the one that was planned on.
pub(super) async fn confirm(context: &Context, slot: &Slot, app: &Application) -> Result<(), Next> {
    let moved_on = catch_up(context, slot, app).await;
    moved_on.map_err(|error| failed(app, "cannot read the Application", &error))?.map_or(Ok(()), Err)
}

/// What to do next, if the server has another state than `known`.
async fn catch_up(context: &Context, slot: &Slot, known: &Application) -> Result<Option<Next>, ApiError> {
    match context.cluster.api().get(&path(known)).await.and_then(|reply| reply.json::<Application>()) {
        Ok(app) if app.metadata.uid != known.metadata.uid => Ok(Some(Next::WhenWoken)),
        Ok(app) if app.metadata.resource_version != known.metadata.resource_version => {
            slot.on_reply(app);
            Ok(Some(Next::Now))
        }
        Err(gone) if gone.is_not_found() => Ok(Some(Next::WhenWoken)),
        reply => reply.map(|_| None),
    }
}

fn failed(app: &Application, what: &str, error: &ApiError) -> Next {
    tracing::warn!(application = app.name(), namespace = app.namespace(), %error, "{what}; trying again");
    Next::AfterFailure
}

fn path(app: &Application) -> Path {
    Path::collection(GROUP, "v1alpha1", app.namespace(), "applications").join(app.name())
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
    match (json!(before.status), json!(after.status)) {
        // Only additions: what we believe to be stored may have been dropped by an older CRD.
        (Value::Object(old), Value::Object(new)) if old.keys().all(|name| new.contains_key(name)) => {
            for (name, value) in new {
                let path = format!("/status/{}", name.replace('~', "~0").replace('/', "~1"));
                set(&path, old.get(&name) != Some(&value), value);
            }
        }
        (old, new) => set("/status", old != new, new),
    }
    operations.into()
}
