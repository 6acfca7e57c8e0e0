//! The AppProjects.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use headway_cluster::Update;
use headway_model::ObjectMeta;
use headway_model::names::{self, DEFAULT_PROJECT, STATUS_FIELD_MANAGER};
use headway_model::project::AppProject;
use headway_model::repository::Repositories;
use headway_model::settings::Settings;
use headway_plan::inheritance::effective_project;
use headway_plan::policy::Policy;
use serde_json::json;

use super::departures::Departures;
use crate::context::Context;
use crate::readiness::Input;

#[derive(Default)]
pub(super) struct Projects {
    written: BTreeMap<String, AppProject>,
    compiled: HashMap<String, Project>,
}

pub(super) struct Project {
    pub policy: Arc<Policy>,
    /// Made once, since a new one has every feed of the project look at its inputs again.
    pub permits: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

impl Projects {
    pub fn get(&self, name: &str) -> Option<&Project> {
        self.compiled.get(name)
    }

    /// Returns the names of those whose rules have changed. The others stay as they are.
    pub fn compile(&mut self, settings: &Settings, repositories: &Repositories) -> HashSet<String> {
        let gone = self.compiled.extract_if(|name, _| !self.written.contains_key(name));
        let mut changed: HashSet<String> = gone.map(|(name, _)| name).collect();
        for (name, written) in &self.written {
            let effective = effective_project(written, &self.written, settings, repositories);
            if self.compiled.get(name).is_none_or(|known| !known.policy.is_of(&effective)) {
                let policy =
                    Arc::new(effective.map_or_else(|flaw| Policy::incomplete(written.clone(), flaw), Policy::new));
                let project =
                    Project { policy: policy.clone(), permits: Arc::new(move |url| policy.permits_repository(url)) };
                self.compiled.insert(name.clone(), project);
                changed.insert(name.clone());
            }
        }
        changed
    }
}

pub(super) async fn follow(context: &Context) {
    let mut is_listed = false;
    let (departures, path) = (Departures::default(), context.argo_path("appprojects"));
    let relister = context.relister_of(Input::Projects);
    let follow = relister.follow(context.cluster.api(), &path, |update: Update<AppProject>| {
        departures.follow(&update);
        is_listed |= matches!(update, Update::CaughtUp);
        let mut configuration = context.configuration.write();
        let written = &mut configuration.projects.written;
        let has_news = match &update {
            Update::Put { name, object } => {
                written.insert(name.clone(), essentials(object)).as_ref() != written.get(name)
            }
            // Rules that cannot be read permit nothing.
            Update::Removed { name } | Update::Unreadable { name, .. } => written.remove(name).is_some(),
            Update::CaughtUp => true,
            Update::Failed(_) => false,
        };
        let changed = if has_news && is_listed { configuration.compile_projects() } else { HashSet::new() };
        drop(configuration);
        if !changed.is_empty() {
            context.wake_where(|slot| slot.latest().is_some_and(|app| changed.contains(app.spec.project())));
        }
        context.records.projects.note(&update);
        context.readiness.follow(Input::Projects, &update);
    });
    tokio::join!(follow, departures.release(context));
}

/// What the rules are made from.
fn essentials(project: &AppProject) -> AppProject {
    let ObjectMeta { name, namespace, labels, .. } = project.metadata.clone();
    let metadata = ObjectMeta { name, namespace, labels, ..ObjectMeta::default() };
    AppProject { metadata, spec: project.spec.clone(), ..AppProject::default() }
}

/// As Argo CD does at its start, so that a new installation accepts Applications.
pub(crate) async fn create_default_project(context: &Context) {
    if context.configuration.read().projects.written.contains_key(DEFAULT_PROJECT) {
        return;
    }
    let project = default_project();
    let path = context.argo_path("appprojects").query("fieldManager", STATUS_FIELD_MANAGER);
    match context.cluster.api().create(&path, &project).await.and_then(|reply| reply.json::<AppProject>()) {
        Ok(created) => {
            tracing::info!("created the project {DEFAULT_PROJECT}, which permits everything");
            let mut configuration = context.configuration.write();
            configuration.projects.written.entry(DEFAULT_PROJECT.to_owned()).or_insert_with(|| essentials(&created));
            configuration.compile_projects();
            drop(configuration);
            context.records.projects.note_created(created);
        }
        Err(error) if error.is_conflict() => {}
        Err(error) => tracing::warn!(%error, "cannot create the project {DEFAULT_PROJECT}; create it, or name another"),
    }
}

/// For a rehearsal. Returns whether it was missing.
pub(crate) fn assume_default_project(context: &Context) -> bool {
    let mut configuration = context.configuration.write();
    let is_missing = !configuration.projects.written.contains_key(DEFAULT_PROJECT);
    let assumed = serde_json::from_value(default_project()).ok().filter(|_| is_missing);
    configuration.projects.written.extend(assumed.map(|project| (DEFAULT_PROJECT.to_owned(), project)));
    configuration.compile_projects();
    is_missing
}

fn default_project() -> serde_json::Value {
    json!({
        "apiVersion": names::API_VERSION,
        "kind": "AppProject",
        "metadata": {"name": DEFAULT_PROJECT},
        "spec": {
            "sourceRepos": ["*"],
            "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        },
    })
}
