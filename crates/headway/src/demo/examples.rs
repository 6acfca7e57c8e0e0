//! What the demo deploys: one Application that declares three others.

use std::path::Path;

use anyhow::anyhow;
use headway_model::names::{API_VERSION, DEFAULT_PROJECT, IN_CLUSTER_SERVER, SETTINGS_CONFIG_MAP};
use headway_sandbox::git::{Content, Repository};
use serde_json::{Value, json};
use url::Url;

pub const NAMESPACE: &str = "argocd";
const ROOT: &str = "apps";
pub const APPLICATIONS: [&str; 4] = [ROOT, "database", "guestbook", "reports"];

macro_rules! embed {
    ($($path:literal),+ $(,)?) => { [$(($path, include_str!(concat!("examples/", $path)))),+] };
}

const FILES: &[(&str, &str)] = &embed![
    "apps/database.yaml",
    "apps/guestbook.yaml",
    "apps/reports.yaml",
    "database/service.yaml",
    "database/statefulset.yaml",
    "guestbook/deployment.yaml",
    "guestbook/pages.yaml",
    "guestbook/service.yaml",
    "reports/cronjob.yaml",
];

/// Makes a repository of the examples in `folder`, and returns its URL.
pub async fn publish(folder: &Path) -> anyhow::Result<Url> {
    let url = Url::from_file_path(folder)
        .map_err(|()| anyhow!("cannot make a URL of {}; set TMPDIR to an absolute path", folder.display()))?;
    let files = FILES.iter().map(|(path, text)| (path, Content::from(text.replace("REPO_URL", url.as_str()))));
    Repository::init(folder).await?.commit_as("Add the examples", files).await?;
    Ok(url)
}

/// What must be in the cluster before Headway starts.
pub fn installation() -> [Value; 2] {
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}});
    let settings = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {
            "name": SETTINGS_CONFIG_MAP,
            "namespace": NAMESPACE,
            "labels": {"app.kubernetes.io/part-of": "argocd"},
        },
        "data": {"timeout.reconciliation": "2s", "timeout.reconciliation.jitter": "0s"},
    });
    [namespace, settings]
}

pub fn root_application(repository: &Url) -> Value {
    json!({
        "apiVersion": API_VERSION,
        "kind": "Application",
        "metadata": {"name": ROOT, "namespace": NAMESPACE},
        "spec": {
            "project": DEFAULT_PROJECT,
            "source": {"repoURL": repository.as_str(), "targetRevision": "main", "path": ROOT},
            "destination": {"server": IN_CLUSTER_SERVER, "namespace": NAMESPACE},
            "syncPolicy": {"automated": {"prune": true, "selfHeal": true}},
        },
    })
}
