//! The request that makes a live object what its target declares.

use headway_model::names::{APPLY_FIELD_MANAGER, annotation};
use serde_json::{Value, json};

use crate::diff::{self, PatchError, Schema};
use crate::options::SyncOptions;
use crate::target::{Target, set_metadata};

/// The server's limit on all of an object's annotations together.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;
const KUBECTL_FIELD_MANAGER: &str = "kubectl-client-side-apply";

#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    Create(Value),
    StrategicPatch(Value),
    MergePatch(Value),
    ServerSideApply {
        object: Value,
        /// The managers whose client-side fields become ours first.
        adopt_from: Vec<String>,
    },
}

impl Write {
    /// A patch holds only what differed from `live`, so the server must refuse it if the object has changed since.
    #[must_use]
    pub fn only_onto(mut self, live: &Value) -> Self {
        if let Self::StrategicPatch(Value::Object(patch)) | Self::MergePatch(Value::Object(patch)) = &mut self
            && let Value::Object(metadata) = patch.entry("metadata").or_insert_with(|| json!({}))
        {
            metadata.insert("resourceVersion".to_owned(), live["metadata"]["resourceVersion"].clone());
        }
        self
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Propagation {
    #[default]
    Foreground,
    Background,
    Orphan,
}

impl Propagation {
    pub fn parse(text: &str) -> Option<Self> {
        [Self::Foreground, Self::Background, Self::Orphan]
            .into_iter()
            .find(|policy| policy.as_str().eq_ignore_ascii_case(text))
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Foreground => "Foreground",
            Self::Background => "Background",
            Self::Orphan => "Orphan",
        }
    }
}

/// How to apply a target. `options` are the Application's or the operation's.
pub fn apply(
    target: &Target,
    live: Option<&Value>,
    options: SyncOptions,
    schema: &Schema,
) -> Result<Write, PatchError> {
    let desired = target.marked();
    let Some(annotated) = with_last_applied(target, &desired, live, options) else {
        let was_client_side = live.is_some_and(|live| diff::last_applied(&target.key.kind, live).is_some());
        let adopts = was_client_side && !options.skip_client_side_migration;
        let managers = [APPLY_FIELD_MANAGER, KUBECTL_FIELD_MANAGER].into_iter().filter(|_| adopts);
        return Ok(Write::ServerSideApply { object: desired, adopt_from: managers.map(str::to_owned).collect() });
    };
    match live {
        None => Ok(Write::Create(annotated)),
        Some(live) => client_side_patch(client_side_original(target, live).as_ref(), &annotated, live, schema),
    }
}

pub(crate) fn client_side_patch(
    original: Option<&Value>,
    desired: &Value,
    live: &Value,
    schema: &Schema,
) -> Result<Write, PatchError> {
    let patch = diff::patch(original, desired, live, schema)?;
    Ok(if schema.is_strategic() { Write::StrategicPatch(patch) } else { Write::MergePatch(patch) })
}

/// What was applied last. An object that was too large for the annotation has only its managed fields to tell.
pub(crate) fn client_side_original(target: &Target, live: &Value) -> Option<Value> {
    diff::last_applied(&target.key.kind, live).or_else(|| diff::applied_fields(live, APPLY_FIELD_MANAGER))
}

/// The object for a client-side apply. None where server-side apply is asked for, or the annotation would not fit.
pub(crate) fn with_last_applied(
    target: &Target,
    desired: &Value,
    live: Option<&Value>,
    options: SyncOptions,
) -> Option<Value> {
    if options.for_object(&target.directives.options).server_side == Some(true) {
        return None;
    }
    let mut annotated = desired.clone();
    set_metadata(&mut annotated, "annotations", annotation::LAST_APPLIED, Some(format!("{desired}\n")));
    let annotations = |object: &Value| object["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    let mut all = live.map(annotations).unwrap_or_default();
    all.extend(annotations(&annotated));
    let size: usize = all.iter().map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    (size <= MAX_ANNOTATION_BYTES).then_some(annotated)
}

pub fn create_namespace(name: &str) -> Write {
    Write::Create(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}))
}

/// A merge patch that folds these managers' client-side fields into our server-side apply, if they have any.
///
/// Without it they would stay joint owners, and a field that leaves Git would stay in the cluster.
pub fn adopt_client_side_fields(live: &Value, managers: &[String]) -> Option<Value> {
    let is_adopted = |entry: &Value| {
        entry["operation"] == "Update"
            && entry["subresource"].is_null()
            && managers.iter().any(|name| entry["manager"] == *name)
    };
    let is_ours = |entry: &Value| entry["operation"] == "Apply" && entry["manager"] == APPLY_FIELD_MANAGER;
    let entries = live["metadata"]["managedFields"].as_array()?;
    let mut adopted = entries.iter().find(|entry| is_adopted(entry))?.as_object()?.clone();
    let (joined, mut kept): (Vec<_>, Vec<_>) =
        entries.iter().cloned().partition(|entry| is_adopted(entry) || is_ours(entry));
    let mut fields = json!({});
    joined.iter().for_each(|entry| unite(&mut fields, &entry["fieldsV1"]));
    adopted.extend(
        [("manager", APPLY_FIELD_MANAGER.into()), ("operation", "Apply".into()), ("fieldsV1", fields)]
            .map(|(key, value)| (key.to_owned(), value)),
    );
    kept.push(adopted.into());
    Some(json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": kept}}))
}

fn unite(into: &mut Value, fields: &Value) {
    if let (Some(into), Some(fields)) = (into.as_object_mut(), fields.as_object()) {
        fields.iter().for_each(|(name, below)| unite(into.entry(name).or_insert_with(|| json!({})), below));
    }
}
