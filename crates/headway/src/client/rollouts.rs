//! Answers `headway rollout` from the ApplicationSet alone, for someone who may get and patch it and nothing else.

use anyhow::{Context, bail};
use headway_client::Kube;
use headway_cluster::{Api, Path};
use headway_model::application_set::{ApplicationSet, set_annotation};
use headway_model::names::GROUP;
use headway_plan::set::Approval;
use serde_json::{Value, json};

use crate::serve::{DEFAULT_NAMESPACE, kubeconfigs};

/// The controller may write the status between our read and our write.
const ATTEMPTS: usize = 10;

struct Set {
    api: Api,
    path: Path,
    description: String,
}

impl Set {
    async fn find(kube: &Kube, name: &str) -> anyhow::Result<Self> {
        let files = kubeconfigs(kube.kubeconfig.clone());
        let (api, own) = headway_cluster::connect_to(&files, kube.kube_context.as_deref()).await?;
        let namespace = kube.control_namespace.clone().or(own).unwrap_or_else(|| DEFAULT_NAMESPACE.to_owned());
        let path = Path::collection(GROUP, "v1alpha1", &namespace, "applicationsets").join(name);
        Ok(Self { api, path, description: format!("the ApplicationSet {name} in the namespace {namespace}") })
    }

    async fn read(&self) -> anyhow::Result<ApplicationSet> {
        let set = self.api.get(&self.path).await.and_then(|reply| reply.json());
        set.with_context(|| format!("cannot read {}", self.description))
    }
}

pub async fn status(kube: &Kube, name: &str) -> anyhow::Result<Value> {
    let mut status = Set::find(kube, name).await?.read().await?.status.unwrap_or_default();
    status.application_status.sort_by_key(|entry| entry.step.parse::<usize>().unwrap_or(usize::MAX));
    Ok(json!({
        "name": name,
        "resourcesCount": status.resources_count,
        "conditions": status.conditions,
        "entries": status.application_status,
    }))
}

pub async fn give_approval(kube: &Kube, name: &str, only: Option<&str>) -> anyhow::Result<Value> {
    let found = Set::find(kube, name).await?;
    let set = found.read().await?;
    let (approval, message) = Approval::choose(&set, only).map_err(anyhow::Error::msg)?;
    approve(&found.api, &found.path, &approval, async || found.read().await).await?;
    Ok(json!({"id": approval.id, "subject": approval.subject_in(message)}))
}

async fn approve(
    api: &Api,
    path: &Path,
    approval: &Approval,
    read: impl AsyncFn() -> anyhow::Result<ApplicationSet>,
) -> anyhow::Result<()> {
    for _ in 0..ATTEMPTS {
        let set = read().await?;
        let mut annotations = set.metadata.annotations.clone().unwrap_or_default();
        annotations.insert(set_annotation::APPROVED.to_owned(), approval.added_to(&set));
        let patch = json!([
            {"op": "add", "path": "/metadata/resourceVersion", "value": set.metadata.resource_version},
            {"op": "add", "path": "/metadata/annotations", "value": annotations},
        ]);
        match api.json_patch(path, &patch).await {
            Err(error) if error.is_conflict() => {}
            result => return result.map(drop).context("cannot store the approval in the ApplicationSet"),
        }
    }
    bail!("the ApplicationSet keeps changing, so the approval is not stored; try again")
}
