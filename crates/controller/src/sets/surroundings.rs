//! What generators see of the cluster.

use std::sync::Arc;

use futures::future::BoxFuture;
use headway_cluster::{Api, Path};
use headway_generate::{Collection, Failure, Lookup, Stage, Surroundings, project_of};
use headway_model::application_set::ApplicationSet;
use headway_plan::policy::Policy;
use serde::Deserialize;
use serde_json::Value;

use crate::context::Context;

pub(crate) fn of(context: &Context, set: &ApplicationSet) -> Surroundings {
    let clusters = context.clusters.registered.borrow().clone();
    let configuration = context.configuration.read();
    let project = |policy: &Arc<Policy>| Arc::new(policy.project.clone());
    Surroundings {
        settings: configuration.settings.clone(),
        repositories: configuration.repositories.clone(),
        clusters,
        project: project_of(set).and_then(|name| configuration.project(name)).map(project),
        lookup: Arc::new(HomeCluster(context.cluster.api().clone())),
    }
}

/// Applications are made in the namespace of their set, so they must be followed there too.
pub(super) fn forbids(context: &Context, set: &ApplicationSet) -> Option<Failure> {
    let namespace = set.namespace();
    let is_followed =
        namespace == context.namespace || context.configuration.read().application_namespaces().matches(namespace);
    let remedy = "add it to `application.namespaces` in argocd-cmd-params-cm";
    let message = || format!("Applications are not followed in the namespace {namespace}; {remedy}");
    (!is_followed).then(|| Failure { stage: Stage::Parameters, message: message() })
}

struct HomeCluster(Api);

impl Lookup for HomeCluster {
    fn get<'a>(&'a self, collection: &'a Collection, name: &'a str) -> BoxFuture<'a, Result<Option<Value>, String>> {
        Box::pin(async move {
            match self.0.get(&path(collection).join(name)).await.and_then(|reply| reply.json()) {
                Err(error) if error.is_not_found() => Ok(None),
                result => result.map(Some).map_err(|error| error.to_string()),
            }
        })
    }

    fn list<'a>(&'a self, collection: &'a Collection) -> BoxFuture<'a, Result<Vec<Value>, String>> {
        #[derive(Deserialize)]
        struct List {
            items: Vec<Value>,
        }
        Box::pin(async move {
            let list = self.0.get(&path(collection)).await.and_then(|reply| reply.json::<List>());
            list.map(|list| list.items).map_err(|error| error.to_string())
        })
    }
}

fn path(Collection { group, version, namespace, plural }: &Collection) -> Path {
    Path::collection(group, version, namespace, plural)
}
