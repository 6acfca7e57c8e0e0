//! The Secrets that describe clusters and repositories, and those that hold secret settings.

use std::collections::BTreeMap;

use headway_cluster::Update;
use headway_model::ObjectMeta;
use headway_model::cluster::RegisteredCluster;
use headway_model::names::{SETTINGS_SECRET, label};
use headway_model::repository::{RepositorySecret, Sensitive};
use k8s_openapi::api::core::v1::Secret;

use super::edit_repositories;
use crate::context::Context;
use crate::readiness::Input;

/// Leaves out the Secrets of Helm's releases and the like, which can be many and large.
const SETTINGS_LABEL: &str = "app.kubernetes.io/part-of=argocd";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SecretValue {
    Unset,
    Set(Sensitive),
    /// It refers to another Secret's key, which does not exist.
    Dangling,
}

struct Contents {
    secret_type: String,
    metadata: ObjectMeta,
    data: BTreeMap<String, String>,
}

/// By the Secret's name.
type Secrets = BTreeMap<String, Contents>;

#[derive(Default)]
pub(crate) struct SettingsSecrets {
    own: BTreeMap<String, String>,
    /// By `<Secret>:<key>`.
    others: BTreeMap<String, String>,
}

impl SettingsSecrets {
    /// By `<Secret>:<key>`.
    pub fn referenced(&self, reference: &str) -> Option<Sensitive> {
        self.others.get(reference).map(Sensitive::new)
    }

    /// Follows a value of the form `$<Secret>:<key>`, or `$<key>`.
    pub fn get(&self, key: &str) -> SecretValue {
        let Some(value) = self.own.get(key).filter(|value| !value.trim().is_empty()) else { return SecretValue::Unset };
        let found = match value.trim().strip_prefix('$') {
            Some(reference) if reference.contains(':') => self.others.get(reference),
            Some(reference) => self.own.get(reference).or(Some(value)),
            None => Some(value),
        };
        found.map_or(SecretValue::Dangling, |value| SecretValue::Set(Sensitive::new(value.trim())))
    }
}

pub(super) async fn follow(context: &Context) {
    let by_name = format!("metadata.name={SETTINGS_SECRET}");
    tokio::join!(
        follow_some(context, ("labelSelector", label::SECRET_TYPE), Input::TypedSecrets, |secrets| register(
            context, secrets
        )),
        follow_some(context, ("fieldSelector", &by_name), Input::SettingsSecret, |secrets| {
            let own = secrets.get(SETTINGS_SECRET).map(|contents| contents.data.clone());
            context.configuration.write().secrets.own = own.unwrap_or_default();
        }),
        follow_some(context, ("labelSelector", SETTINGS_LABEL), Input::ReferencedSecrets, |secrets| {
            let entries = secrets.iter().flat_map(|(name, contents)| {
                contents.data.iter().map(move |(key, value)| (format!("{name}:{key}"), value.clone()))
            });
            context.configuration.write().secrets.others = entries.collect();
        }),
    );
}

/// Calls `changed` once for a whole list, and then for each change.
async fn follow_some(context: &Context, (selector, value): (&str, &str), input: Input, changed: impl Fn(&Secrets)) {
    let (mut secrets, mut is_listed) = (Secrets::new(), false);
    let path = context.core_path("secrets").query(selector, value);
    context
        .relister_of(input)
        .follow(context.cluster.api(), &path, |update: Update<Secret>| {
            match &update {
                Update::Put { name, object } => drop(secrets.insert(name.clone(), contents(object))),
                Update::Removed { name } => drop(secrets.remove(name)),
                Update::CaughtUp => is_listed = true,
                Update::Unreadable { .. } | Update::Failed(_) => {}
            }
            if is_listed {
                changed(&secrets);
            }
            if input == Input::TypedSecrets {
                context.records.secrets.note(&update);
            }
            context.readiness.follow(input, &update);
        })
        .await;
}

/// Its values as text.
pub fn secret_data(secret: &Secret) -> BTreeMap<String, String> {
    let entries = secret.data.iter().flatten();
    entries.map(|(key, bytes)| (key.clone(), String::from_utf8_lossy(&bytes.0).into_owned())).collect()
}

fn contents(secret: &Secret) -> Contents {
    let secret_type = secret.metadata.labels.as_ref().and_then(|labels| labels.get(label::SECRET_TYPE));
    let metadata = ObjectMeta { managed_fields: None, ..secret.metadata.clone() };
    Contents { secret_type: secret_type.cloned().unwrap_or_default(), metadata, data: secret_data(secret) }
}

fn register(context: &Context, secrets: &Secrets) {
    let repositories = secrets
        .iter()
        .filter_map(|(name, Contents { secret_type, data, .. })| RepositorySecret::of_type(secret_type, name, data));
    edit_repositories(context, |known| known.set_secrets(repositories));
    let clusters = secrets.values().filter(|contents| contents.secret_type == "cluster");
    let clusters: Vec<_> =
        clusters.map(|contents| RegisteredCluster::from_secret(&contents.metadata, &contents.data)).collect();
    let destinations = headway_plan::clusters::confined(clusters.clone(), context.cluster.scope());
    if std::mem::replace(&mut context.configuration.write().clusters, destinations.clone()) != destinations {
        context.clusters.registered.send_replace(clusters.into());
        context.wake_where(|_| true);
    }
}
