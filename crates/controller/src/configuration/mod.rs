//! Follows the settings, projects, clusters and repositories, and wakes the Applications that a change concerns.

mod config_maps;
mod projects;
mod secrets;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use headway_cluster::{Discovery, Update, follow_collection};
use headway_model::application::Application;
use headway_model::repository::Repositories;
use headway_model::settings::Settings;
use headway_plan::admission::{Admission, RegisteredCluster};
use headway_render::Surroundings;
use serde::de::IgnoredAny;

use crate::context::Context;
use crate::readiness::Input;
use projects::Project;
pub(crate) use projects::create_default_project;
pub use secrets::SecretValue;
use secrets::SettingsSecrets;

#[derive(Default)]
pub(crate) struct Configuration {
    pub settings: Arc<Settings>,
    pub secrets: SettingsSecrets,
    projects: HashMap<String, Project>,
    clusters: Vec<RegisteredCluster>,
    repositories: Arc<Repositories>,
}

impl Configuration {
    pub fn admit(&self, app: &Application) -> Admission {
        let policy = self.projects.get(app.spec.project()).map(|project| project.policy.clone());
        Admission::of(app, policy, &self.clusters, &self.settings)
    }

    /// The URL of the destination cluster, even if the Application may not use it.
    pub fn server_of(&self, app: &Application) -> Option<String> {
        headway_plan::clusters::find(&app.spec.destination, &self.clusters).ok().map(|cluster| cluster.server.clone())
    }

    /// None for an Application whose project does not exist.
    pub fn surroundings(&self, app: &Application, discovery: &Discovery) -> Option<Surroundings> {
        Some(Surroundings {
            capabilities: discovery.capabilities().clone(),
            settings: self.settings.clone(),
            repositories: self.repositories.clone(),
            permits: self.projects.get(app.spec.project())?.permits.clone(),
        })
    }
}

pub(crate) async fn follow(context: &Context) {
    let kinds = context.cluster.on_discovery(|| {
        context.readiness.set_current(Input::Kinds);
        context.wake_where(|_| true);
    });
    tokio::join!(
        kinds,
        config_maps::follow(context),
        secrets::follow(context),
        projects::follow(context),
        report_sets(context)
    );
}

fn edit_repositories(context: &Context, edit: impl FnOnce(&mut Repositories)) {
    let mut configuration = context.configuration.write();
    let mut repositories = Repositories::clone(&configuration.repositories);
    edit(&mut repositories);
    if repositories != *configuration.repositories {
        configuration.repositories = Arc::new(repositories);
        drop(configuration);
        context.wake_where(|_| true);
    }
}

async fn report_sets(context: &Context) {
    let mut reported = HashSet::new();
    let path = context.argo_path("applicationsets");
    follow_collection(context.cluster.api(), &path, |update: Update<IgnoredAny>| match update {
        Update::Put { name, .. } if reported.insert(name.clone()) => {
            tracing::warn!(name, "ApplicationSets are not supported yet; this one generates nothing");
        }
        Update::Removed { name } => drop(reported.remove(&name)),
        _ => {}
    })
    .await;
}
