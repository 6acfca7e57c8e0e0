//! A world's Applications.
//!
//! Tracking is cluster-wide and worlds share a cluster, so the Application `web` is really named `w007-web`.
//! Every method here takes the short name.

use headway_model::names::{API_VERSION, DEFAULT_PROJECT, IN_CLUSTER_SERVER, annotation};
use serde_json::{Value, json};

use crate::manifests::Edit;
use crate::waiting::eventually;
use crate::world::World;

const KIND: &str = "Application";

/// Acting.
impl World {
    pub fn full_name(&self, name: &str) -> String {
        format!("{}-{name}", self.namespace)
    }

    /// The manifest of one that syncs the folder `name` automatically, with prune and self-heal.
    pub fn application(&self, name: &str) -> Value {
        json!({
            "apiVersion": API_VERSION,
            "kind": KIND,
            "metadata": {"name": self.full_name(name), "namespace": self.home},
            "spec": {
                "project": DEFAULT_PROJECT,
                "source": {"repoURL": self.repo.url(), "targetRevision": "main", "path": name},
                "destination": {"server": IN_CLUSTER_SERVER, "namespace": self.namespace},
                "syncPolicy": {"automated": {"prune": true, "selfHeal": true}},
            },
        })
    }

    pub async fn add_app(&self, name: &str) {
        self.add_app_with(name, json!({})).await;
    }

    /// `changes` are a merge patch of [`Self::application`]: `{"spec": {"syncPolicy": null}}` makes it manual.
    pub async fn add_app_with(&self, name: &str, changes: Value) {
        self.apply(self.application(name).with(changes)).await;
    }

    pub async fn patch_app(&self, name: &str, patch: Value) {
        self.objects().patch(KIND, &self.home, &self.full_name(name), &patch).await.unwrap();
    }

    pub async fn delete_app(&self, name: &str) {
        self.objects().delete(KIND, &self.home, &self.full_name(name)).await.unwrap();
    }

    /// Asks for a sync, and does not wait for it.
    pub async fn sync(&self, name: &str) {
        self.sync_with(name, json!({})).await;
    }

    /// `sync` is the operation's field of that name, such as `{"prune": true}`.
    pub async fn sync_with(&self, name: &str, sync: Value) {
        self.patch_app(name, json!({"operation": {"initiatedBy": {"username": "scenario"}, "sync": sync}})).await;
    }

    /// Asks for a refresh, and waits until it is done.
    pub async fn refresh(&self, name: &str) {
        self.patch_app(name, json!({}).annotated(annotation::REFRESH, "normal")).await;
        let done = async || self.app(name).await["metadata"]["annotations"][annotation::REFRESH].is_null();
        eventually(&format!("{name} is refreshed"), done).await;
    }
}

/// Looking.
impl World {
    pub async fn app(&self, name: &str) -> Value {
        self.get_in(&self.home, KIND, &self.full_name(name)).await
    }

    pub async fn status(&self, name: &str) -> Value {
        self.app(name).await["status"].clone()
    }

    /// Sync and health, as in `w.state("web").await == ["Synced", "Healthy"]`.
    pub async fn state(&self, name: &str) -> [String; 2] {
        let status = self.status(name).await;
        ["sync", "health"].map(|aspect| text(&status[aspect]["status"]).to_owned())
    }

    /// Of the current or last operation.
    pub async fn phase(&self, name: &str) -> String {
        text(&self.status(name).await["operationState"]["phase"]).to_owned()
    }

    /// A line of `Type: message` for each.
    pub async fn conditions(&self, name: &str) -> String {
        let status = self.status(name).await;
        let conditions = status["conditions"].as_array().into_iter().flatten();
        conditions.map(|each| format!("{}: {}\n", text(&each["type"]), text(&each["message"]))).collect()
    }

    /// `Reason: message` of each Kubernetes Event about it, oldest first.
    pub async fn events(&self, name: &str) -> Vec<String> {
        let mut events = self.objects().list("Event", &self.home).await.unwrap();
        events.retain(|event| event["involvedObject"]["name"] == self.full_name(name));
        // Their timestamps have whole seconds only.
        events.sort_by_key(|event| text(&event["metadata"]["resourceVersion"]).parse::<u64>().unwrap());
        events.iter().map(|event| format!("{}: {}", text(&event["reason"]), text(&event["message"]))).collect()
    }

    /// Waits until it is Synced and Healthy with no operation under way, and returns that status.
    pub async fn settle(&self, name: &str) -> Value {
        let settled = async || Some(self.app(name).await).filter(is_settled);
        eventually(&format!("{name} is Synced and Healthy"), settled).await["status"].take()
    }

    /// Like [`Self::settle`], but not content with the state before `revision` was seen.
    pub async fn settle_at(&self, name: &str, revision: &str) -> Value {
        let at_revision = |app: &Value| app["status"]["sync"]["revision"] == revision;
        let settled = async || Some(self.app(name).await).filter(is_settled).filter(at_revision);
        eventually(&format!("{name} is Synced and Healthy at {revision}"), settled).await["status"].take()
    }
}

pub fn is_settled(app: &Value) -> bool {
    let status = &app["status"];
    status["sync"]["status"] == "Synced"
        && status["health"]["status"] == "Healthy"
        && app["operation"].is_null()
        && !matches!(text(&status["operationState"]["phase"]), "Running" | "Terminating")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
