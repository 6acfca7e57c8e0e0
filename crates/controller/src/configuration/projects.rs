//! The AppProjects.

use std::sync::Arc;

use headway_cluster::{Update, follow_collection};
use headway_model::names::{self, DEFAULT_PROJECT, STATUS_FIELD_MANAGER};
use headway_model::project::AppProject;
use headway_plan::policy::Policy;
use serde_json::json;

use crate::context::Context;
use crate::readiness::Input;

pub(super) struct Project {
    pub policy: Arc<Policy>,
    /// Made once, since a new one has every feed of the project look at its inputs again.
    pub permits: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

impl Project {
    fn new(project: AppProject) -> Self {
        let policy = Arc::new(Policy::new(project));
        Self { policy: policy.clone(), permits: Arc::new(move |url| policy.permits_repository(url)) }
    }
}

pub(super) async fn follow(context: &Context) {
    follow_collection(context.cluster.api(), &context.argo_path("appprojects"), |update: Update<AppProject>| {
        context.readiness.follow(Input::Projects, &update);
        let (name, project) = match update {
            Update::Put { name, object } => (name, Some(object)),
            // Rules that cannot be read permit nothing.
            Update::Removed { name } | Update::Unreadable { name, .. } => (name, None),
            _ => return,
        };
        let mut configuration = context.configuration.write();
        let known = configuration.projects.get(&name).map(|known| &known.policy.project.spec);
        if known == project.as_ref().map(|project| &project.spec) {
            return;
        }
        match project {
            Some(project) => configuration.projects.insert(name.clone(), Project::new(project)),
            None => configuration.projects.remove(&name),
        };
        drop(configuration);
        context.wake_where(|slot| slot.latest().is_some_and(|app| app.spec.project() == name));
    })
    .await;
}

/// As Argo CD does at its start, so that a new installation accepts Applications.
pub(crate) async fn create_default_project(context: &Context) {
    if context.configuration.read().projects.contains_key(DEFAULT_PROJECT) {
        return;
    }
    let project = json!({
        "apiVersion": names::API_VERSION,
        "kind": "AppProject",
        "metadata": {"name": DEFAULT_PROJECT},
        "spec": {
            "sourceRepos": ["*"],
            "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        },
    });
    let path = context.argo_path("appprojects").query("fieldManager", STATUS_FIELD_MANAGER);
    match context.cluster.api().create(&path, &project).await.and_then(|reply| reply.json::<AppProject>()) {
        Ok(created) => {
            tracing::info!("created the project {DEFAULT_PROJECT}, which permits everything");
            let projects = &mut context.configuration.write().projects;
            projects.entry(DEFAULT_PROJECT.to_owned()).or_insert_with(|| Project::new(created));
        }
        Err(error) if error.is_conflict() => {}
        Err(error) => tracing::warn!(%error, "cannot create the project {DEFAULT_PROJECT}; create it, or name another"),
    }
}
