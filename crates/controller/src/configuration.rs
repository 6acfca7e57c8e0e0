//! Follows the settings, projects and clusters, and wakes the Applications that a change concerns.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use headway_cluster::{Update, follow_collection};
use headway_model::application::Application;
use headway_model::names::{self, DEFAULT_PROJECT, SETTINGS_CONFIG_MAP, STATUS_FIELD_MANAGER, label};
use headway_model::project::AppProject;
use headway_model::settings::Settings;
use headway_plan::admission::{Admission, RegisteredCluster};
use headway_plan::policy::Policy;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use serde::de::IgnoredAny;
use serde_json::json;

use crate::context::Context;
use crate::readiness::Input;

#[derive(Default)]
pub(crate) struct Configuration {
    pub settings: Arc<Settings>,
    projects: HashMap<String, Arc<Policy>>,
    clusters: Vec<RegisteredCluster>,
}

impl Configuration {
    pub fn admit(&self, app: &Application) -> Admission {
        Admission::of(app, self.projects.get(app.spec.project()).cloned(), &self.clusters, &self.settings)
    }
}

pub(crate) async fn follow(context: &Context) {
    let kinds = context.cluster.on_discovery(|| {
        context.readiness.set_current(Input::Kinds);
        context.wake_where(|_| true);
    });
    tokio::join!(
        kinds,
        follow_settings(context),
        follow_projects(context),
        follow_clusters(context),
        report_sets(context)
    );
}

async fn follow_settings(context: &Context) {
    let path = context.core_path("configmaps").query("fieldSelector", &format!("metadata.name={SETTINGS_CONFIG_MAP}"));
    let mut in_force = BTreeMap::new();
    put_in_force(context, Settings::default());
    follow_collection(context.cluster.api(), &path, |update: Update<ConfigMap>| {
        context.readiness.follow(Input::Settings, &update);
        let data = match update {
            Update::Put { object, .. } => object.data.unwrap_or_default(),
            // The defaults could claim another installation's objects, or kinds that were excluded.
            Update::Removed { .. } => {
                return tracing::error!(
                    "{SETTINGS_CONFIG_MAP} was deleted; its settings stay in force until a restart"
                );
            }
            _ => return,
        };
        if data != in_force {
            put_in_force(context, Settings::from_config_map(&data));
            in_force = data;
        }
    })
    .await;
}

fn put_in_force(context: &Context, settings: Settings) {
    settings.invalid.iter().for_each(|invalid| tracing::error!("{invalid}"));
    if !settings.unsupported_keys.is_empty() {
        let keys = settings.unsupported_keys.join(", ");
        tracing::warn!(keys, "these keys of {SETTINGS_CONFIG_MAP} are not supported yet, and have no effect");
    }
    context.renderer.set_polling(settings.poll_interval, settings.poll_jitter);
    context.configuration.write().settings = Arc::new(settings);
    context.wake_where(|_| true);
}

async fn follow_projects(context: &Context) {
    let path = context.argo_path("appprojects");
    let follow = follow_collection(context.cluster.api(), &path, |update: Update<AppProject>| {
        context.readiness.follow(Input::Projects, &update);
        let (name, policy) = match update {
            Update::Put { name, object } => (name, Some(Arc::new(Policy::new(object)))),
            // Rules that cannot be read permit nothing.
            Update::Removed { name } | Update::Unreadable { name, .. } => (name, None),
            _ => return,
        };
        let before = match policy.clone() {
            Some(policy) => context.configuration.write().projects.insert(name.clone(), policy),
            None => context.configuration.write().projects.remove(&name),
        };
        if before.as_ref().map(|policy| &policy.project.spec) != policy.as_ref().map(|policy| &policy.project.spec) {
            context.wake_where(|slot| slot.latest().is_some_and(|app| app.spec.project() == name));
        }
    });
    follow.await;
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
            projects.entry(DEFAULT_PROJECT.to_owned()).or_insert_with(|| Arc::new(Policy::new(created)));
        }
        Err(error) if error.is_conflict() => {}
        Err(error) => tracing::warn!(%error, "cannot create the project {DEFAULT_PROJECT}; create it, or name another"),
    }
}

async fn follow_clusters(context: &Context) {
    let path = context.core_path("secrets").query("labelSelector", &format!("{}=cluster", label::SECRET_TYPE));
    let mut by_secret = BTreeMap::new();
    follow_collection(context.cluster.api(), &path, |update: Update<Secret>| {
        context.readiness.follow(Input::Secrets, &update);
        match update {
            Update::Put { name, object } => by_secret.insert(name, registered_cluster(&object)),
            Update::Removed { name } => by_secret.remove(&name),
            _ => return,
        };
        let clusters: Vec<_> = by_secret.values().cloned().collect();
        if std::mem::replace(&mut context.configuration.write().clusters, clusters.clone()) != clusters {
            context.wake_where(|_| true);
        }
    })
    .await;
}

fn registered_cluster(secret: &Secret) -> RegisteredCluster {
    let text = |key: &str| {
        let bytes = secret.data.as_ref().and_then(|data| data.get(key));
        bytes.map(|bytes| String::from_utf8_lossy(&bytes.0).trim().to_owned()).unwrap_or_default()
    };
    RegisteredCluster {
        server: text("server").trim_end_matches('/').to_owned(),
        name: text("name"),
        project: text("project"),
        limits_namespaces: !text("namespaces").is_empty(),
    }
}

async fn report_sets(context: &Context) {
    let mut reported = std::collections::HashSet::new();
    follow_collection(context.cluster.api(), &context.argo_path("applicationsets"), |update: Update<IgnoredAny>| {
        match update {
            Update::Put { name, .. } if reported.insert(name.clone()) => {
                tracing::warn!(name, "ApplicationSets are not supported yet; this one generates nothing");
            }
            Update::Removed { name } => drop(reported.remove(&name)),
            _ => {}
        }
    })
    .await;
}
