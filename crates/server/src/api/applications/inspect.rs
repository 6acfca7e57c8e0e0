//! What an Application declares, and what of it is in the cluster.

use std::collections::HashSet;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::StreamExt;
use headway_controller::{Difference, Revisions, TreeWatch, Trouble, Upload};
use headway_model::application::Application;
use headway_model::desired::Rendered;
use headway_model::settings::Settings;
use headway_model::{Digest, GroupKind, ObjectKey, read_manifest_stream};
use headway_plan::conceal;
use headway_plan::target::Targets;
use headway_plan::tree::Tree;
use serde::Deserialize;
use serde_json::{Value, json};

use super::access::Named;
use super::revisions::by_source;
use crate::api::records::{invalid, read_events};
use crate::api::{Call, Code, Items, Result, without_empty};

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ManifestQuery {
    #[serde(flatten)]
    app: Named,
    revision: String,
    revisions: Vec<String>,
    source_positions: Vec<i64>,
    no_cache: bool,
}

pub(super) async fn manifests(call: Call, query: ManifestQuery) -> Result<Value> {
    let (app, settings) = (query.app.find(&call, "get").await?, call.api.controller.settings());
    let named = by_source(&app, &query.revision, &query.source_positions, &query.revisions)?;
    let revisions = Revisions { named, skips_cache: query.no_cache };
    let (rendered, targets) = call.api.controller.inspect(&app).await?.render(&revisions).await?;
    Ok(declared(&rendered, &targets, &settings))
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub(super) struct FilesRequest {
    query: FilesQuery,
    chunk: Chunk,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct FilesQuery {
    #[serde(flatten)]
    app: Named,
    /// The archive's SHA-256, in hexadecimal.
    checksum: String,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct Chunk {
    /// The whole repository as a tar.gz, in Base64.
    chunk: String,
}

pub(super) async fn manifests_with_files(call: Call, FilesRequest { query, chunk }: FilesRequest) -> Result<Value> {
    let app = query.app.find(&call, "get").await?;
    if chunk.chunk.is_empty() {
        return invalid("no files came with the request; `argocd` cannot send them with --grpc-web, so leave that out");
    }
    let is_whole = |archive: &Vec<u8>| Digest::parse(&query.checksum) == Some(Digest::of(archive));
    let Some(archive) = BASE64_STANDARD.decode(chunk.chunk).ok().filter(is_whole) else {
        return invalid("the files do not match their `checksum`; send them again");
    };
    let _room = call.api.limits.room_for_upload().await?;
    let upload = tokio::task::spawn_blocking(move || Upload::unpack(&archive)).await;
    let upload = upload.map_err(|error| Code::Internal.error(format!("cannot unpack the files: {error}")))?;
    let upload = upload.map_err(|cause| Code::InvalidArgument.error(format!("cannot unpack the files: {cause}")))?;
    let (rendered, targets) = call.api.controller.inspect(&app).await?.render_upload(upload).await?;
    Ok(declared(&rendered, &targets, &call.api.controller.settings()))
}

fn declared(rendered: &Rendered, targets: &Targets, settings: &Settings) -> Value {
    let manifests = targets.objects.iter().chain(&targets.hooks).map(|target| {
        conceal::object(&target.key.kind, target.marked(), &settings.diffing.sensitive_annotations).to_string()
    });
    let mut reply = json!({"manifests": manifests.collect::<Vec<_>>()});
    if let ([revision], [source_type]) = (&rendered.revisions[..], &rendered.source_types[..]) {
        (reply["revision"], reply["sourceType"]) = (json!(revision), json!(source_type));
    }
    reply
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ResourcesQuery {
    application_name: String,
    app_namespace: String,
    project: String,
    group: String,
    kind: String,
    namespace: String,
    name: String,
    /// These three are Headway's own, for a diff against another revision.
    revision: String,
    revisions: Vec<String>,
    source_positions: Vec<i64>,
}

impl ResourcesQuery {
    fn app(&self) -> Named {
        let (name, app_namespace) = (self.application_name.clone(), self.app_namespace.clone());
        Named { name, app_namespace, project: self.project.clone() }
    }

    fn selects(&self, key: &ObjectKey) -> bool {
        let wanted = [&self.group, &self.kind, &self.namespace, &self.name];
        let parts = [&key.kind.group, &key.kind.kind, &key.namespace, &key.name];
        wanted.into_iter().zip(parts).all(|(wanted, part)| wanted.is_empty() || wanted == part)
    }
}

pub(super) async fn managed(call: Call, query: ResourcesQuery) -> Result<Value> {
    let app = query.app().find(&call, "get").await?;
    let named = by_source(&app, &query.revision, &query.source_positions, &query.revisions)?;
    let (inspection, revisions) = (call.api.controller.inspect(&app).await?, Revisions { named, skips_cache: false });
    let settings = call.api.controller.settings();
    let item = |Difference { key, target, live, mut normalized, mut predicted }| {
        let mut item = headline(&key, &live, normalized != predicted);
        // `argocd app diff` compares anew, and can leave out a manager's fields only if it is told which they are.
        if let Some(record) =
            live.pointer("/metadata/managedFields").filter(|_| ignores_managers(&app, &settings, &key))
        {
            for metadata in [&mut normalized, &mut predicted].into_iter().filter_map(|it| it.get_mut("metadata")) {
                metadata.as_object_mut().map(|metadata| metadata.insert("managedFields".to_owned(), record.clone()));
            }
        }
        (item["targetState"], item["liveState"]) = (target.to_string().into(), live.to_string().into());
        item["normalizedLiveState"] = normalized.to_string().into();
        item["predictedLiveState"] = predicted.to_string().into();
        item
    };
    let differences = match inspection.differences(&revisions, |key| query.selects(key)).await {
        // `argocd` asks this before it restarts a workload, or compares the commit that mends the sources.
        Err(Trouble::Invalid(_)) if call.came_as_protobuf => {
            inspection.recorded_objects(|key| query.selects(key)).await?
        }
        differences => differences?,
    };
    Ok(json!({"items": differences.into_iter().map(item).collect::<Vec<_>>()}))
}

fn ignores_managers(app: &Application, settings: &Settings, key: &ObjectKey) -> bool {
    let own = app.spec.ignore_differences.iter().flatten().map(|rule| &rule.managed_fields_managers);
    let general = settings.diffing.customizations_of(&key.kind).map(|it| &it.ignored.managed_fields_managers);
    own.chain(general).flatten().any(|managers| !managers.is_empty())
}

/// An item of a diff, without its states.
fn headline(key: &ObjectKey, live: &Value, is_modified: bool) -> Value {
    without_empty(json!({
        "group": key.kind.group,
        "kind": key.kind.kind,
        "namespace": key.namespace,
        "name": key.name,
        "resourceVersion": live["metadata"]["resourceVersion"],
        "modified": is_modified,
    }))
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct DiffQuery {
    app_name: String,
    app_namespace: String,
    project: String,
    /// Each is JSON or YAML.
    target_manifests: Vec<String>,
    /// Those that no manifest declares would be pruned. Only their names are read.
    live_resources: Vec<LiveResource>,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct LiveResource {
    group: String,
    kind: String,
    namespace: String,
    name: String,
}

pub(super) async fn server_side_diff(call: Call, query: DiffQuery) -> Result<Value> {
    let named = Named { name: query.app_name, app_namespace: query.app_namespace, project: query.project };
    let (app, mut manifests) = (named.find(&call, "get").await?, Vec::new());
    for (index, text) in query.target_manifests.iter().enumerate() {
        let read = read_manifest_stream(&format!("targetManifests[{index}]"), text);
        manifests.extend(read.map_err(|error| Code::InvalidArgument.error(error.to_string()))?);
    }
    let item = |Difference { key, live, normalized, predicted, .. }| {
        let mut item = headline(&key, &live, normalized != predicted);
        (item["targetState"], item["liveState"]) = (predicted.to_string().into(), normalized.to_string().into());
        item
    };
    let key = |it: &LiveResource| ObjectKey::new(GroupKind::new(&it.group, &it.kind), &it.namespace, &it.name);
    let named_live: HashSet<_> = query.live_resources.iter().map(key).collect();
    let inspection = call.api.controller.inspect(&app).await?;
    let differences = inspection.server_side_differences_with(manifests, &named_live).await?;
    let items: Vec<_> = differences.into_iter().map(item).collect();
    Ok(json!({"modified": items.iter().any(|item| item["modified"] == true), "items": items}))
}

pub(super) async fn tree(call: Call, query: ResourcesQuery) -> Result<Tree> {
    let app = query.app().find(&call, "get").await?;
    Ok(call.api.controller.inspect(&app).await?.tree().await?)
}

/// Holds the last tree sent and nothing else. The next is made only when the reader wants it.
struct TreeStream {
    call: Call,
    named: Named,
    last: Option<(Arc<Application>, Tree, TreeWatch)>,
}

impl TreeStream {
    async fn next(&mut self) -> Result<Tree> {
        let controller = &self.call.api.controller;
        loop {
            if let Some((app, _, watch)) = &mut self.last {
                let is_another = |now: Option<&Application>| now.is_none_or(|now| !std::ptr::eq(now, &**app));
                tokio::select! {
                    () = watch.changed() => {}
                    _ = controller.application_when(app, is_another) => {}
                }
            }
            let app = self.named.recall(&self.call, "get")?;
            let (tree, watch) = controller.inspect(&app).await?.watch_tree().await?;
            let before = self.last.replace((app, tree.clone(), watch));
            if before.is_none_or(|(_, before, _)| before != tree) {
                return self.named.recall(&self.call, "get").and(Ok(tree));
            }
        }
    }
}

pub(super) async fn watch_tree(call: Call, query: ResourcesQuery) -> Result<Items<Tree>> {
    let named = query.app();
    named.recall(&call, "get")?;
    let trees = futures::stream::unfold(Some(TreeStream { call, named, last: None }), |stream| async {
        let mut stream = stream?;
        let tree = stream.next().await;
        let rest = tree.is_ok().then_some(stream);
        Some((tree, rest))
    });
    Ok(trees.boxed())
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct EventsQuery {
    #[serde(flatten)]
    app: Named,
    resource_namespace: String,
    resource_name: String,
    #[serde(rename = "resourceUID")]
    resource_uid: String,
}

pub(super) async fn events(call: Call, query: EventsQuery) -> Result<Value> {
    let (app, controller) = (query.app.find(&call, "get").await?, &call.api.controller);
    let EventsQuery { resource_namespace: namespace, resource_name: name, resource_uid: uid, .. } = &query;
    let (api, namespace, uid) = if name.is_empty() && uid.is_empty() {
        (controller.api().clone(), app.namespace(), app.metadata.uid.as_deref().unwrap_or_default())
    } else {
        let inspection = controller.inspect(&app).await?;
        let tree = inspection.tree().await?;
        if uid.is_empty()
            || !tree.all().any(|node| (&node.id.uid, &node.id.namespace, &node.id.name) == (uid, namespace, name))
        {
            return Err(Code::InvalidArgument.error(format!("{name} not found as part of application {}", app.name())));
        }
        (inspection.api()?, namespace.as_str(), uid.as_str())
    };
    read_events(&api, namespace, uid).await
}
