//! What the Applications deploy: each a folder with a ConfigMap, a Service and a Deployment that runs no Pod.

use clap::ValueEnum;
use headway_model::names::{API_VERSION, DEFAULT_PROJECT, IN_CLUSTER_SERVER};
use headway_model::yaml;
use headway_sandbox::files;
use headway_sandbox::git::Content;
use serde::Serialize;
use serde_json::{Value, json};

/// Where the Applications live.
pub const HOME: &str = "headway";
/// Where they deploy to.
pub const DESTINATION: &str = "fleet";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Plain,
    Kustomize,
    Helm,
}

pub fn names(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{prefix}{number}")).collect()
}

pub fn application(name: &str, repository: &str) -> Value {
    json!({
        "apiVersion": API_VERSION,
        "kind": "Application",
        "metadata": {"name": name, "namespace": HOME},
        "spec": {
            "project": DEFAULT_PROJECT,
            "source": {"repoURL": repository, "targetRevision": "main", "path": format!("apps/{name}")},
            "destination": {"server": IN_CLUSTER_SERVER, "namespace": DESTINATION},
            "syncPolicy": {"automated": {"prune": true, "selfHeal": true}},
        },
    })
}

/// The ConfigMap comes first, and only it depends on the release.
pub fn objects(name: &str, release: &str) -> [Value; 3] {
    let (metadata, labels) = (json!({"name": name, "namespace": DESTINATION}), json!({"app": name}));
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "web:1"}]}});
    let service = json!({"clusterIP": "None", "selector": labels, "ports": [{"port": 80}]});
    let deployment = json!({"replicas": 0, "selector": {"matchLabels": labels}, "template": pod});
    [
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"release": release}}),
        json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": service}),
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": deployment}),
    ]
}

impl Tool {
    pub fn files(self, name: &str, release: &str) -> Vec<(String, Content)> {
        let manifests = |release| objects(name, release).map(|object| yaml::to_string(&object)).join("---\n");
        let files = match self {
            Self::Plain => files!["all.yaml" => manifests(release)].to_vec(),
            Self::Kustomize => {
                files!["all.yaml" => manifests(release), "kustomization.yaml" => "resources: [all.yaml]\n"].to_vec()
            }
            Self::Helm => Vec::from(files![
                "Chart.yaml" => json!({"apiVersion": "v2", "name": name, "version": "1.0.0"}),
                "values.yaml" => json!({"release": release}),
                "templates/all.yaml" => manifests("RELEASE").replace("RELEASE", "{{ .Values.release }}"),
            ]),
        };
        files.into_iter().map(|(path, content)| (format!("apps/{name}/{path}"), content)).collect()
    }
}
