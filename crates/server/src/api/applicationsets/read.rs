//! Lists, gets and watches ApplicationSets, from memory.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use futures::{StreamExt, stream};
use headway_model::application::ResourceStatus;
use headway_model::application_set::ApplicationSet;
use headway_model::names::GROUP;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{NamedSet, policy_object};
use crate::api::applications::selector;
use crate::api::records::{self, List, events_of};
use crate::api::{Call, Items, Result};
use crate::auth::Resource::ApplicationSets;

const REMEMBERED_DELETIONS: usize = 16;

/// The last sets that were deleted through this server. One may be gone before its client begins to wait for that.
#[derive(Default)]
pub(crate) struct Deletions(Mutex<VecDeque<Arc<ApplicationSet>>>);

impl Deletions {
    pub(super) fn note(&self, set: ApplicationSet) {
        let mut all = self.0.lock();
        all.push_front(Arc::new(ApplicationSet { status: None, ..set }));
        all.truncate(REMEMBERED_DELETIONS);
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Query {
    name: String,
    #[serde(alias = "appSetNamespace")]
    appset_namespace: String,
    projects: Vec<String>,
    selector: String,
    /// A stream leaves out the sets that have not changed since.
    resource_version: String,
}

/// The sets that a query asks for and the caller may see now.
fn visible(call: &Call, query: Query) -> Result<impl Fn(&ApplicationSet) -> bool + Send + Sync + use<>> {
    let (may_get, call) = (call.filter(ApplicationSets, "get"), call.clone());
    let labels = selector::parse(&query.selector)?;
    Ok(move |set: &ApplicationSet| {
        let fits = |wanted: &str, value: &str| wanted.is_empty() || wanted == value;
        fits(&query.name, set.name())
            && fits(&query.appset_namespace, set.namespace())
            && (query.projects.is_empty() || query.projects.iter().any(|it| fits(it, set.spec.template.spec.project())))
            && labels.matches(set.metadata.labels.as_ref().unwrap_or(&BTreeMap::new()))
            && may_get(&policy_object(&call, set))
    })
}

pub(super) async fn list(call: Call, query: Query) -> Result<List<Arc<ApplicationSet>>> {
    let is_visible = visible(&call, query)?;
    Ok(records::all::<ApplicationSet>(&call).await?.into_iter().filter(|set| is_visible(set)).collect())
}

pub(super) async fn get(call: Call, named: NamedSet) -> Result<Arc<ApplicationSet>> {
    named.find(&call, "get").await
}

pub(super) async fn events(call: Call, named: NamedSet) -> Result<Value> {
    events_of(&call, &named.find(&call, "get").await?.metadata).await
}

pub(super) async fn tree(call: Call, named: NamedSet) -> Result<Value> {
    let set = named.find(&call, "get").await?;
    let reference = |kind: &str, name: Option<&str>| json!({"group": GROUP, "version": "v1alpha1", "kind": kind, "namespace": set.namespace(), "name": name});
    let mut parent = reference("ApplicationSet", Some(set.name()));
    parent["uid"] = json!(set.metadata.uid);
    let node = |app: &ResourceStatus| {
        let mut node = reference("Application", app.name.as_deref());
        node["parentRefs"] = json!([parent]);
        app.health.iter().for_each(|health| node["health"] = json!(health));
        node
    };
    Ok(json!({"nodes": set.status.iter().flat_map(|status| &status.resources).map(node).collect::<Vec<_>>()}))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SetEvent {
    /// ADDED, MODIFIED or DELETED.
    r#type: &'static str,
    application_set: Arc<ApplicationSet>,
}

type Sets = BTreeMap<String, Arc<ApplicationSet>>;

fn changes(before: &Sets, now: &Sets) -> Vec<SetEvent> {
    let same_in = |sets: &Sets, key: &str, set: &ApplicationSet| {
        sets.get(key).filter(|other| other.metadata.uid == set.metadata.uid).cloned()
    };
    let gone = before.iter().filter(|(key, set)| same_in(now, key, set).is_none()).map(|(_, set)| ("DELETED", set));
    let changed = now.iter().filter_map(|(key, set)| match same_in(before, key, set) {
        None => Some(("ADDED", set)),
        Some(old) => (old.metadata.resource_version != set.metadata.resource_version).then_some(("MODIFIED", set)),
    });
    gone.chain(changed).map(|(r#type, set)| SetEvent { r#type, application_set: set.clone() }).collect()
}

/// Each time the reader is ready it is told how the sets differ from what it last saw, so nothing queues for it.
pub(super) async fn watch(call: Call, query: Query) -> Result<Items<SetEvent>> {
    let since = query.resource_version.parse::<u64>().ok().filter(|_| query.name.is_empty());
    let (is_of_one, is_visible) = (!query.name.is_empty(), visible(&call, query)?);
    let mut shelved = call.api.controller.records::<ApplicationSet>().await?;
    let version = |set: &ApplicationSet| set.metadata.resource_version.as_ref().and_then(|it| it.parse::<u64>().ok());
    let mut seen = shelved.borrow().items.clone();
    let is_absent = is_of_one && !seen.values().any(|set| is_visible(set));
    seen.retain(|_, set| since.is_some() && version(set) <= since);
    if is_absent && call.came_as_protobuf {
        let deletions = call.api.deleted_sets.0.lock().clone();
        seen.extend(deletions.into_iter().find(|set| is_visible(set)).map(|set| (String::new(), set)));
    }
    shelved.mark_changed();
    let batches = stream::unfold((shelved, seen), |(mut shelved, seen)| async move {
        shelved.changed().await.ok()?;
        let now = shelved.borrow_and_update().items.clone();
        Some((stream::iter(changes(&seen, &now)), (shelved, now)))
    });
    Ok(batches.flatten().filter(move |event| std::future::ready(is_visible(&event.application_set))).map(Ok).boxed())
}
