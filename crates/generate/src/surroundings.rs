//! What a set's Applications depend on besides the set, and lives in the cluster.

use std::sync::Arc;

use futures::future::BoxFuture;
use headway_model::application_set::ApplicationSet;
use headway_model::cluster::RegisteredCluster;
use headway_model::project::AppProject;
use headway_model::repository::Repositories;
use headway_model::settings::Settings;
use serde_json::Value;

#[derive(Clone)]
pub struct Surroundings {
    pub settings: Arc<Settings>,
    pub repositories: Arc<Repositories>,
    pub clusters: Arc<[RegisteredCluster]>,
    /// The one that [`project_of`] names, if it exists, with what global projects add to it.
    pub project: Option<Arc<AppProject>>,
    pub lookup: Arc<dyn Lookup>,
}

impl Surroundings {
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.settings.parameters == other.settings.parameters
            && (Arc::ptr_eq(&self.repositories, &other.repositories) || self.repositories == other.repositories)
            && (Arc::ptr_eq(&self.clusters, &other.clusters) || self.clusters == other.clusters)
            && self.project.as_ref().map(|it| &it.spec) == other.project.as_ref().map(|it| &it.spec)
    }
}

/// Reads the objects that generators refer to. An error is the cause, in words.
pub trait Lookup: Send + Sync {
    /// None if there is no such object.
    fn get<'a>(&'a self, collection: &'a Collection, name: &'a str) -> BoxFuture<'a, Result<Option<Value>, String>>;

    fn list<'a>(&'a self, collection: &'a Collection) -> BoxFuture<'a, Result<Vec<Value>, String>>;
}

/// The objects of one kind in one namespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Collection {
    pub group: String,
    pub version: String,
    pub namespace: String,
    pub plural: String,
}

/// The project whose credentials and required signatures apply to the set's Git generators. There is none where the
/// template leaves it to the parameters.
pub fn project_of(set: &ApplicationSet) -> Option<&str> {
    Some(set.spec.template.spec.project()).filter(|project| !project.contains("{{"))
}
