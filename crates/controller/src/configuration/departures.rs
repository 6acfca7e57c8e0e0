//! Lets a deleted AppProject go, once the last of its Applications has.

use std::collections::BTreeMap;
use std::time::Duration;

use headway_cluster::Update;
use headway_model::application::Application;
use headway_model::names::STATUS_FIELD_MANAGER;
use headway_model::project::AppProject;
use headway_plan::deletion::project_finalizers_left;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::context::Context;

/// Only while a project waits, and only in memory.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
const RETRY_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Departures {
    /// The patch that lets each go, by its name.
    waiting: Mutex<BTreeMap<String, Value>>,
    news: Notify,
}

impl Departures {
    pub fn follow(&self, update: &Update<AppProject>) {
        let (name, metadata) = match update {
            Update::Put { name, object } => (name, Some(&object.metadata)),
            Update::Removed { name } | Update::Unreadable { name, .. } => (name, None),
            Update::CaughtUp | Update::Failed(_) => return,
        };
        let mut waiting = self.waiting.lock();
        waiting.remove(name);
        if let Some((metadata, left)) = metadata.and_then(|it| Some((it, project_finalizers_left(it)?))) {
            let patch = json!([
                {"op": "add", "path": "/metadata/resourceVersion", "value": metadata.resource_version},
                {"op": "add", "path": "/metadata/finalizers", "value": left},
            ]);
            waiting.insert(name.clone(), patch);
            self.news.notify_one();
        }
    }

    pub async fn release(&self, context: &Context) {
        context.started.cancelled().await;
        // Those that were free before the last catch-up.
        let mut checked = BTreeMap::new();
        while !context.is_read_only() {
            let mut free = self.waiting.lock().clone();
            let mut pause = if free.is_empty() { Duration::MAX } else { LOOK_AGAIN };
            free.retain(|name, _| !is_in_use(context, name));
            for (project, patch) in free.iter().filter(|(name, patch)| checked.get(*name) == Some(*patch)) {
                let path = context.argo_path("appprojects").join(project).query("fieldManager", STATUS_FIELD_MANAGER);
                match context.cluster.api().json_patch(&path, patch).await {
                    Err(error) if !error.is_conflict() && !error.is_not_found() => {
                        tracing::warn!(project, %error, "cannot remove the finalizer of a project; trying again");
                        pause = RETRY_AFTER;
                    }
                    _ => {}
                }
            }
            let has_news = free.iter().any(|(name, patch)| checked.get(name) != Some(patch));
            checked = free;
            if has_news {
                // An Application may have joined one, and the watch be late.
                tokio::time::sleep(LOOK_AGAIN).await;
                context.catch_up().await;
            } else {
                let _ = tokio::time::timeout(pause, self.news.notified()).await;
            }
        }
    }
}

/// An Application that the project does not admit from its namespace has no hold on it.
fn is_in_use(context: &Context, project: &str) -> bool {
    let apps: Vec<_> = context.slots.lock().values().filter_map(|slot| slot.latest()).collect();
    let configuration = context.configuration.read();
    let needs_it = |app: &Application| app.spec.project() == project && configuration.recognises(app);
    apps.iter().any(|app| needs_it(app))
}
