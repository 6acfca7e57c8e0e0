//! Follows the settings, projects, clusters and repositories, and wakes the Applications that a change concerns.

mod config_maps;
mod departures;
mod projects;
mod secrets;

use std::collections::HashSet;
use std::sync::Arc;

use headway_cluster::Discovery;
use headway_model::application::Application;
use headway_model::repository::Repositories;
use headway_model::settings::Settings;
use headway_plan::admission::{Admission, RegisteredCluster, check_origin};
use headway_plan::namespaces::NamespaceList;
use headway_plan::policy::Policy;
use headway_plan::shares::Share;
use headway_render::Surroundings;
use tokio::sync::watch;

use crate::context::Context;
use crate::readiness::Input;
use projects::Projects;
pub(crate) use projects::{assume_default_project, create_default_project};
use secrets::SettingsSecrets;
pub use secrets::{SecretValue, secret_data};

#[derive(Default)]
pub(crate) struct Configuration {
    pub settings: Arc<Settings>,
    pub secrets: SettingsSecrets,
    pub parameter_changes: watch::Sender<()>,
    /// From the command line.
    pub given_namespaces: NamespaceList,
    projects: Projects,
    clusters: Vec<RegisteredCluster>,
    pub repositories: Arc<Repositories>,
}

impl Configuration {
    pub fn admit(&self, app: &Application) -> Admission {
        Admission::of(app, self.project(app.spec.project()).cloned(), &self.clusters, &self.settings)
    }

    pub fn project(&self, name: &str) -> Option<&Arc<Policy>> {
        self.projects.get(name).map(|project| &project.policy)
    }

    /// False for an Application in another namespace, unless its project admits it from there.
    pub fn recognises(&self, app: &Application) -> bool {
        check_origin(app, self.project(app.spec.project()).map(Arc::as_ref), &self.settings).is_ok()
    }

    pub fn application_namespaces(&self) -> NamespaceList {
        match self.given_namespaces.is_empty() {
            true => NamespaceList::new(self.settings.parameters.list("application.namespaces")),
            false => self.given_namespaces.clone(),
        }
    }

    /// Called when a project or something that it inherits has changed. Returns the projects with new rules.
    fn compile_projects(&mut self) -> HashSet<String> {
        self.projects.compile(&self.settings, &self.repositories)
    }

    /// The URL of the destination cluster, even if the Application may not use it.
    pub fn server_of(&self, app: &Application) -> Option<String> {
        headway_plan::clusters::find(&app.spec.destination, &self.clusters).ok().map(|cluster| cluster.server.clone())
    }

    pub fn share_of(&self, app: &Application) -> Share {
        Share::of(&app.spec.destination, &self.clusters)
    }

    /// None for an Application whose project does not exist.
    pub fn surroundings(&self, app: &Application, discovery: &Discovery) -> Option<Surroundings> {
        Some(Surroundings {
            capabilities: discovery.capabilities().clone(),
            ..self.surroundings_in(app.spec.project())?
        })
    }

    /// With no cluster.
    pub fn surroundings_in(&self, project: &str) -> Option<Surroundings> {
        Some(Surroundings {
            capabilities: Arc::default(),
            settings: self.settings.clone(),
            repositories: self.repositories.clone(),
            permits: self.projects.get(project)?.permits.clone(),
        })
    }
}

pub(crate) async fn follow(context: &Context) {
    let kinds = context.cluster.on_discovery(|| {
        context.readiness.set_current(Input::Kinds);
        context.wake_where(|_| true);
    });
    tokio::join!(kinds, config_maps::follow(context), secrets::follow(context), projects::follow(context));
}

fn edit_repositories(context: &Context, edit: impl FnOnce(&mut Repositories)) {
    let mut configuration = context.configuration.write();
    let mut repositories = Repositories::clone(&configuration.repositories);
    edit(&mut repositories);
    if repositories != *configuration.repositories {
        configuration.repositories = Arc::new(repositories);
        configuration.compile_projects();
        drop(configuration);
        context.wake_where(|_| true);
    }
}
