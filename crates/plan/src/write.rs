//! The request that makes a live object what its target declares.

use std::collections::HashMap;

use headway_model::GroupKind;
use headway_model::names::{APPLY_FIELD_MANAGER, annotation, finalizer};
use serde_json::{Value, json};

use crate::comparison::Resource;
use crate::diff::{self, Ignored, PatchError, Schema};
use crate::options::{Directives, SyncOptions};
use crate::target::{Target, set_marks, set_metadata};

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
    /// An update with the whole object.
    Replace(Value),
}

impl Write {
    /// A patch holds only what differed from `live`, so the server must refuse it if the object has changed since.
    #[must_use]
    pub fn only_onto(mut self, live: &Value) -> Self {
        if let Self::StrategicPatch(patch) | Self::MergePatch(patch) = &mut self {
            require_version(patch, live);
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

/// The way that an object is written. `last_applied` is the annotation's text.
#[derive(Debug, PartialEq)]
pub(crate) enum Method {
    ClientSide {
        last_applied: String,
    },
    /// Asked for, or the annotation would not fit.
    ServerSide,
    /// With the annotation where it fits, so that a field that leaves Git is noticed.
    Replace {
        last_applied: Option<String>,
    },
}

impl Method {
    pub fn of(target: &Target, marked: &Value, live: Option<&Value>, options: SyncOptions) -> Self {
        let options = options_for(target, live, options);
        if options.replace {
            Self::Replace { last_applied: last_applied_text(marked, live) }
        } else if options.server_side == Some(true) {
            Self::ServerSide
        } else {
            last_applied_text(marked, live).map_or(Self::ServerSide, |last_applied| Self::ClientSide { last_applied })
        }
    }
}

/// The options in force for writing one object.
pub fn options_for(target: &Target, live: Option<&Value>, options: SyncOptions) -> SyncOptions {
    let carried = live.map(|live| Directives::of(live).options);
    options.for_object(&target.directives.options).with_live(carried.as_ref())
}

fn options_of(resource: &Resource, options: SyncOptions) -> SyncOptions {
    let declared = resource.target.as_ref().map_or(options, |target| options.for_object(&target.directives.options));
    declared.with_live(resource.facts().map(|facts| &facts.directives.options))
}

/// Whether a sync writes an object although it is in sync: to create it anew, as a Job that is to run with each sync
/// asks, or to overwrite ignored fields.
pub fn rewrites(resource: &Resource, options: SyncOptions, is_by_hand: bool) -> bool {
    let options = options_of(resource, options);
    let overwrites = is_by_hand && resource.differs_where_ignored && !options.respect_ignored_differences;
    renews(&resource.key.kind, options) || (overwrites && !options.only_out_of_sync)
}

/// `options` are those in force for the object.
pub(crate) fn renews(kind: &GroupKind, options: SyncOptions) -> bool {
    options.replace && options.force && crate::recreate::is_allowed(kind) && !options.only_out_of_sync
}

/// Whether a dry run that the server calls invalid may stop the wave before any write.
pub fn is_checked_first(resource: &Resource, options: SyncOptions) -> bool {
    let options = options_of(resource, options);
    !options.replace && !options.force
}

/// How to apply a target. `options` are the Application's or the operation's.
pub fn apply(
    target: &Target,
    live: Option<&Value>,
    options: SyncOptions,
    schema: &Schema,
) -> Result<Write, PatchError> {
    Applying { target, live, options, schema, kept: &Ignored::default(), migration_manager: None }.write()
}

/// All that decides how a target is written.
#[derive(Clone, Copy)]
pub struct Applying<'a> {
    pub target: &'a Target,
    pub live: Option<&'a Value>,
    /// The Application's or the operation's.
    pub options: SyncOptions,
    pub schema: &'a Schema,
    /// The fields that keep their live values.
    pub kept: &'a Ignored,
    /// Whose client-side fields a server-side apply takes over, if not kubectl's.
    pub migration_manager: Option<&'a str>,
}

impl Applying<'_> {
    pub fn write(&self) -> Result<Write, PatchError> {
        let (method, object) = self.object();
        Ok(match (method, self.live) {
            (Method::ServerSide, _) => Write::ServerSideApply { object, adopt_from: self.managers_to_adopt() },
            (_, None) => Write::Create(object),
            (Method::Replace { .. }, Some(live)) => Write::Replace(in_place_of(live, object)),
            (Method::ClientSide { .. }, Some(live)) => {
                client_side_patch(client_side_original(self.target, live).as_ref(), &object, live, self.schema)?
            }
        })
    }

    /// See [`Write::only_onto`]. Kept values go out of date in the same way.
    pub fn guarded_write(&self) -> Result<Write, PatchError> {
        let mut write = self.write()?;
        let Some(live) = self.live else { return Ok(write) };
        if let Write::ServerSideApply { object, .. } = &mut write
            && !self.kept.is_empty()
        {
            require_version(object, live);
        }
        Ok(write.only_onto(live))
    }

    /// The write for when the live object has been deleted to make way, and the object that it writes.
    pub fn write_anew(&self) -> (Write, Value) {
        match self.object() {
            (Method::ServerSide, object) => {
                (Write::ServerSideApply { object: object.clone(), adopt_from: Vec::new() }, object)
            }
            (_, object) => (Write::Create(object.clone()), object),
        }
    }

    /// The annotation records the manifest, and not the live values that are kept: those are not ours to withdraw.
    fn object(&self) -> (Method, Value) {
        let Self { target, live, .. } = *self;
        let mut object = target.marked();
        let method = Method::of(target, &object, live, self.options);
        if let Some(live) = live.filter(|_| !self.kept.is_empty()) {
            let tracking = &target.claimant.tracking;
            let marks = tracking.marks_in(&object["metadata"]);
            object = self.kept.keep_live(&object, live, self.schema);
            diff::normalize(&target.key.kind, &mut object);
            set_marks(&mut object, tracking, marks);
        }
        // Server-side apply merges finalizers.
        if let Some(live) = live.filter(|_| method != Method::ServerSide) {
            object = with_delete_finalizers(&target.key.kind, object, live);
        }
        if let Method::ClientSide { last_applied } | Method::Replace { last_applied: Some(last_applied) } = &method {
            set_metadata(&mut object, "annotations", annotation::LAST_APPLIED, Some(last_applied.clone()));
        }
        (method, object)
    }

    fn managers_to_adopt(&self) -> Vec<String> {
        let Some(live) = self.live.filter(|_| !self.options.skip_client_side_migration) else { return Vec::new() };
        let has = |manager: &str, operation: &str| {
            let mut entries = live["metadata"]["managedFields"].as_array().into_iter().flatten();
            entries.any(|entry| entry["manager"] == manager && entry["operation"] == operation)
        };
        let was_client_side =
            diff::last_applied(&self.target.key.kind, live).is_some() || !has(APPLY_FIELD_MANAGER, "Apply");
        let managers = was_client_side.then_some(APPLY_FIELD_MANAGER).into_iter();
        let managers = managers.chain([self.migration_manager.unwrap_or(KUBECTL_FIELD_MANAGER)]);
        managers.filter(|manager| has(manager, "Update")).map(str::to_owned).collect()
    }
}

/// A child Application gets finalizers for its delete hooks, which its parent's own list must not displace.
pub(crate) fn with_delete_finalizers(kind: &GroupKind, desired: Value, live: &Value) -> Value {
    let finalizers = |object: &Value| object["metadata"]["finalizers"].as_array().cloned().unwrap_or_default();
    let (declared, mut kept) = (finalizers(&desired), Ignored::default());
    for (index, name) in finalizers(live).iter().enumerate().rev().filter(|_| kind.is_application()) {
        let owner = name.as_str().and_then(|name| name.split('/').next());
        if matches!(owner, Some(finalizer::PRE_DELETE | finalizer::POST_DELETE)) && !declared.contains(name) {
            kept.live.add_pointer(&format!("/metadata/finalizers/{index}"), live);
        }
    }
    if kept.is_empty() { desired } else { kept.keep_live(&desired, live, &Schema::schemaless()) }
}

fn require_version(body: &mut Value, live: &Value) {
    if let Value::Object(body) = body
        && let Value::Object(metadata) = body.entry("metadata").or_insert_with(|| json!({}))
    {
        metadata.insert("resourceVersion".to_owned(), live["metadata"]["resourceVersion"].clone());
    }
}

/// An update needs the version that it replaces. It would also wipe the status of a kind without that subresource.
fn in_place_of(live: &Value, mut object: Value) -> Value {
    require_version(&mut object, live);
    if let (Some(fields), Some(status)) = (object.as_object_mut(), live.get("status")) {
        fields.insert("status".to_owned(), status.clone());
    }
    object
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

/// None where it would not fit beside the other annotations.
fn last_applied_text(desired: &Value, live: Option<&Value>) -> Option<String> {
    let text = format!("{desired}\n");
    let versions = live.into_iter().chain([desired]);
    let annotations = versions.filter_map(|object| object["metadata"]["annotations"].as_object()).flatten();
    let mut sizes: HashMap<&str, usize> =
        annotations.map(|(key, value)| (key.as_str(), value.as_str().map_or(0, str::len))).collect();
    sizes.insert(annotation::LAST_APPLIED, text.len());
    (sizes.iter().map(|(key, size)| key.len() + size).sum::<usize>() <= MAX_ANNOTATION_BYTES).then_some(text)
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
    joined.iter().for_each(|entry| diff::unite(&mut fields, &entry["fieldsV1"]));
    adopted.extend(
        [("manager", APPLY_FIELD_MANAGER.into()), ("operation", "Apply".into()), ("fieldsV1", fields)]
            .map(|(key, value)| (key.to_owned(), value)),
    );
    kept.push(adopted.into());
    Some(json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": kept}}))
}
