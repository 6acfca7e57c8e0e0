//! Whether the controller has read all that it works from.

use std::collections::BTreeMap;

use headway_cluster::{ApiError, Update};
use tokio::sync::watch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Input {
    Kinds,
    Settings,
    Parameters,
    KnownHosts,
    Certificates,
    GpgKeys,
    TypedSecrets,
    SettingsSecret,
    ReferencedSecrets,
    Projects,
    Applications,
    StatefulSets,
    Deployments,
    Pods,
}

const INPUTS: &[(Input, &str)] = &[
    (Input::Kinds, "the cluster's kinds"),
    (Input::Settings, "the ConfigMap argocd-cm"),
    (Input::Parameters, "the ConfigMap argocd-cmd-params-cm"),
    (Input::KnownHosts, "the ConfigMap argocd-ssh-known-hosts-cm"),
    (Input::Certificates, "the ConfigMap argocd-tls-certs-cm"),
    (Input::GpgKeys, "the ConfigMap argocd-gpg-keys-cm"),
    (Input::TypedSecrets, "the cluster and repository Secrets"),
    (Input::SettingsSecret, "the Secret argocd-secret"),
    (Input::ReferencedSecrets, "the Secrets that settings may refer to"),
    (Input::Projects, "the AppProjects"),
    (Input::Applications, "the Applications"),
    (Input::StatefulSets, "the StatefulSets that may be Argo CD's"),
    (Input::Deployments, "the Deployments that may be Argo CD's"),
    (Input::Pods, "the Pods that may be Argo CD's"),
];

impl Input {
    /// They say which cluster is meant, and what may be done there. They are small enough to list often.
    pub const RULES: [Self; 3] = [Self::Settings, Self::TypedSecrets, Self::Projects];

    fn name(self) -> &'static str {
        INPUTS.iter().copied().find_map(|(input, name)| (input == self).then_some(name)).unwrap_or_default()
    }
}

/// Holds the inputs that are not current, each with the reason.
pub(crate) struct Readiness(watch::Sender<BTreeMap<Input, String>>);

impl Default for Readiness {
    fn default() -> Self {
        let unread = INPUTS.iter().map(|(input, name)| (*input, format!("reading {name}")));
        Self(watch::Sender::new(unread.collect()))
    }
}

impl Readiness {
    /// Empty when the controller is ready.
    pub fn obstacles(&self) -> Vec<String> {
        self.0.borrow().values().cloned().collect()
    }

    pub(crate) fn are_current(&self, inputs: &[Input]) -> bool {
        !self.0.borrow().keys().any(|input| inputs.contains(input))
    }

    pub(crate) async fn reached(&self) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.0.subscribe().wait_for(BTreeMap::is_empty).await;
    }

    /// Returns once all that says how to read an Application has been read.
    pub(crate) async fn configured(&self) {
        let _ = self.0.subscribe().wait_for(|unread| unread.keys().all(|input| *input >= Input::Applications)).await;
    }

    pub(crate) fn set_current(&self, input: Input) {
        self.0.send_if_modified(|obstacles| obstacles.remove(&input).is_some());
    }

    /// Notes the updates that are about the watch and not about an object, and logs each failure once.
    pub(crate) fn follow<T>(&self, input: Input, update: &Update<T>) {
        match update {
            Update::CaughtUp => self.set_current(input),
            Update::Failed(error) => {
                let reason = format!("cannot read {}: {error}{}", input.name(), remedy(error));
                if self.0.borrow().get(&input) != Some(&reason) {
                    tracing::error!("{reason}");
                    self.0.send_modify(|obstacles| drop(obstacles.insert(input, reason)));
                }
            }
            Update::Unreadable { name, cause } => {
                tracing::error!(name, cause, "one of {} is malformed and is left alone; correct it", input.name());
            }
            Update::Put { .. } | Update::Removed { .. } => {}
        }
    }
}

fn remedy(error: &ApiError) -> &'static str {
    match error.code() {
        Some(404) => "; install the CRDs with `headway crds | kubectl apply --server-side -f -`",
        Some(401) => "; check the credentials",
        Some(403) => "; allow Headway's account to list and watch them",
        _ => "",
    }
}
