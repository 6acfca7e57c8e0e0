//! What the demo deploys: one Application that declares four others, and a set of three.

use std::path::Path;

use anyhow::anyhow;
use headway_model::names::{API_VERSION, DEFAULT_PROJECT, IN_CLUSTER_SERVER, SETTINGS_CONFIG_MAP};
use headway_sandbox::git::{Content, Repository};
use serde_json::{Value, json};
use url::Url;

pub const NAMESPACE: &str = "argocd";
const ROOT: &str = "apps";
/// The set's Applications, in the order of its steps.
pub const STEPS: [&str; 3] = ["web-dev", "web-staging", "web-prod"];
pub const APPLICATIONS: [&str; 8] = [ROOT, "database", "guestbook", "reports", "shop", STEPS[0], STEPS[1], STEPS[2]];

macro_rules! embed {
    ($($path:literal),+ $(,)?) => { [$(($path, include_str!(concat!("examples/", $path)))),+] };
}

const FILES: &[(&str, &str)] = &embed![
    "apps/database.yaml",
    "apps/guestbook.yaml",
    "apps/reports.yaml",
    "apps/shop.yaml",
    "apps/web.yaml",
    "charts/shop/Chart.yaml",
    "charts/shop/templates/deployment.yaml",
    "charts/shop/values.yaml",
    "database/service.yaml",
    "database/statefulset.yaml",
    "guestbook/deployment.yaml",
    "guestbook/pages.yaml",
    "guestbook/service.yaml",
    "reports/cronjob.yaml",
    "web/deployment.yaml",
];

const SHOP_VALUES: &str = include_str!("examples/values/shop.yaml");

/// Makes one repository of the examples and another of the chart's values, and returns the URL of the first.
pub async fn publish(folder: &Path, values_folder: &Path) -> anyhow::Result<Url> {
    let url_of = |folder: &Path| {
        Url::from_file_path(folder)
            .map_err(|()| anyhow!("cannot make a URL of {}; set TMPDIR to an absolute path", folder.display()))
    };
    let (url, values_url) = (url_of(folder)?, url_of(values_folder)?);
    let fill_in = |text: &str| text.replace("REPO_URL", url.as_str()).replace("VALUES_URL", values_url.as_str());
    let files = FILES.iter().map(|(path, text)| (path, Content::from(fill_in(text))));
    Repository::init(folder).await?.commit_as("Add the examples", files).await?;
    Repository::init(values_folder)
        .await?
        .commit_as("Add the shop's values", [("shop.yaml", SHOP_VALUES.into())])
        .await?;
    Ok(url)
}

/// Commits a new image for the set to roll out, and returns the commit.
pub async fn upgrade_web(folder: &Path) -> anyhow::Result<String> {
    let upgraded = include_str!("examples/web/deployment.yaml").replace("nginx:1.27", "nginx:1.28");
    Ok(Repository::at(folder).commit_as("Upgrade the web server", [("web/deployment.yaml", upgraded.into())]).await?)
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
