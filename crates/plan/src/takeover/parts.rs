//! Recognises the workloads and Services of Argo CD, whether its manifests, its chart or its operator made them.

use std::fmt;

use headway_model::GroupKind;
use headway_model::names::GROUP;
use serde_json::Value;

const NAME: &str = "app.kubernetes.io/name";
const COMPONENT: &str = "app.kubernetes.io/component";
const PART_OF: &str = "app.kubernetes.io/part-of";
const INSTALLATION: &str = "headway/installation";
const HEADWAY: &str = "headway";
/// What may stand before the program in a container's command.
const LAUNCHERS: &[&str] = &["tini", "--", "entrypoint.sh", "uid_entrypoint.sh", "sh", "bash", "-c", "exec"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    ApplicationController,
    SetController,
    NotificationsController,
    RepoServer,
    CommitServer,
    Dex,
    Redis,
    Server,
    /// The `ArgoCD` object, from which the operator makes all the others.
    OperatorResource,
}

/// Each with its component label, which its names also end in, and its program. `server` ends other components too,
/// so it comes last.
const PARTS: &[(Part, &str, &str)] = &[
    (Part::ApplicationController, "application-controller", "argocd-application-controller"),
    (Part::SetController, "applicationset-controller", "argocd-applicationset-controller"),
    (Part::SetController, "applicationset", "applicationset-controller"),
    (Part::NotificationsController, "notifications-controller", "argocd-notifications"),
    (Part::RepoServer, "repo-server", "argocd-repo-server"),
    (Part::CommitServer, "commit-server", "argocd-commit-server"),
    (Part::Dex, "dex-server", "argocd-dex"),
    (Part::Redis, "redis", ""),
    (Part::Redis, "redis-ha", ""),
    (Part::Redis, "redis-ha-server", ""),
    (Part::Redis, "redis-ha-haproxy", ""),
    (Part::Redis, "redis-secret-init", ""),
    (Part::Server, "server", "argocd-server"),
];

impl Part {
    /// What a workload runs, or a Service leads to. The object is a manifest or a live one, of any namespace.
    pub fn of(kind: &GroupKind, object: &Value) -> Option<Self> {
        if kind.is(GROUP, "ArgoCD") {
            return Some(Self::OperatorResource);
        }
        let metadata = &object["metadata"];
        let by_metadata = || Self::labelled(text(&metadata["name"]), &metadata["labels"]);
        match pod_of(kind, object) {
            Some(_) if is_headways(kind, object) => None,
            Some(pod) => items(&pod["spec"]["containers"])
                .find_map(Self::run_by)
                .or_else(by_metadata)
                .or_else(|| Self::labelled("", &pod["metadata"]["labels"])),
            None if kind.is("", "Service") && !is_headways(kind, object) => {
                Self::labelled("", &object["spec"]["selector"]).or_else(by_metadata)
            }
            None => None,
        }
    }

    /// By its name and labels alone, which also serves for a part's account and roles.
    pub(super) fn labelled(name: &str, labels: &Value) -> Option<Self> {
        let names = [text(&labels[NAME]), name].map(|name| name.strip_suffix("-metrics").unwrap_or(name));
        let is_of_argo_cd = labels[PART_OF] == "argocd";
        let fits = |(part, component, _): &&(Self, &str, &str)| {
            // Others have servers too, and Kustomize may put one `part-of` on all that a folder holds.
            let is_telling = is_of_argo_cd && !matches!(part, Self::Server | Self::Redis);
            let mut prefixes = names.iter().filter_map(|name| name.strip_suffix(*component)?.strip_suffix('-'));
            prefixes.any(|prefix| is_telling || prefix.ends_with("argocd") || prefix.ends_with("argo-cd"))
                || (is_of_argo_cd && labels[COMPONENT] == *component)
        };
        let is_plain_metrics = name == "argocd-metrics";
        PARTS.iter().find(fits).map(|(part, ..)| *part).or(is_plain_metrics.then_some(Self::ApplicationController))
    }

    fn run_by(container: &Value) -> Option<Self> {
        let program = program_of(container)?;
        PARTS.iter().find(|(.., its_own)| !its_own.is_empty() && *its_own == program).map(|(part, ..)| *part)
    }

    /// Headway does its work. Dex goes on serving logins.
    pub fn is_replaced(self) -> bool {
        self != Self::Dex
    }
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::ApplicationController => "application controller",
            Self::SetController => "ApplicationSet controller",
            Self::NotificationsController => "notifications controller",
            Self::RepoServer => "repository server",
            Self::CommitServer => "commit server",
            Self::Dex => "Dex",
            Self::Redis => "Redis",
            Self::Server => "API server",
            Self::OperatorResource => "operator resource",
        })
    }
}

/// Whether it is part of an installation of Headway, even under one of Argo CD's names.
pub(super) fn is_headways(kind: &GroupKind, object: &Value) -> bool {
    let says_so = |labels: &Value| labels[NAME] == HEADWAY || labels[INSTALLATION].is_string();
    if kind.is("", "Service") {
        return says_so(&object["spec"]["selector"]) || says_so(&object["metadata"]["labels"]);
    }
    // A sidecar that serves a plugin has the same image, so only the first container tells.
    let runs_it = |pod: &Value| {
        let container = &pod["spec"]["containers"][0];
        let image = file_name(text(&container["image"])).split([':', '@']).next();
        image == Some(HEADWAY) || program_of(container) == Some(HEADWAY)
    };
    says_so(&object["metadata"]["labels"]) || pod_of(kind, object).is_some_and(runs_it)
}

/// A Pod, or a workload's template of one.
fn pod_of<'a>(kind: &GroupKind, object: &'a Value) -> Option<&'a Value> {
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("", "Pod") => Some(object),
        ("apps", "Deployment" | "StatefulSet" | "ReplicaSet" | "DaemonSet") | ("batch", "Job") => {
            Some(&object["spec"]["template"])
        }
        _ => None,
    }
}

fn program_of(container: &Value) -> Option<&str> {
    let words = items(&container["command"]).chain(items(&container["args"]));
    words.flat_map(|word| text(word).split_whitespace()).map(file_name).find(|word| !LAUNCHERS.contains(word))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
