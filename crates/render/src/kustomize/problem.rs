//! What can be wrong with a Kustomize source before kustomize runs.

use headway_model::yaml;

use crate::fault::Fault;

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("`kustomize.version` {0:?} is not registered; set `kustomize.path.{0}` in argocd-cm")]
    Version(String),
    #[error("`kustomize.buildOptions` has {0:?}, which is not supported; remove it from argocd-cm")]
    BuildOption(String),
    #[error("`kustomize.buildOptions` ends in {0:?}, which takes a value; add one in argocd-cm")]
    BuildOptionValue(String),
    #[error("`kustomize.buildOptions` sets `--helm-command`; remove it from argocd-cm, and put that helm on PATH")]
    HelmCommand,
    #[error("`kustomize.images`: {0:?} changes nothing; write image:tag, image@digest or image=other[:tag][@digest]")]
    Image(String),
    #[error("`kustomize.replicas`: the count of {0:?} is not a whole number; correct it")]
    ReplicaCount(String),
    #[error("the label {0:?} is already in the kustomization; set `kustomize.forceCommonLabels` to replace it")]
    LabelExists(String),
    #[error(
        "the annotation {0:?} is already in the kustomization; set `kustomize.forceCommonAnnotations` to replace it"
    )]
    AnnotationExists(String),
    #[error("`kustomize.labelIncludeTemplates` works only with `kustomize.labelWithoutSelector`; set that too")]
    TemplatesWithSelectors,
    #[error("`kustomize.components`: {0:?} matches nothing; commit it, or set `kustomize.ignoreMissingComponents`")]
    NoComponent(String),
    #[error("`{0}` of the kustomization is not a list; correct it")]
    NotAList(&'static str),
    #[error("{0:?} has no kustomization.yaml, kustomization.yml or Kustomization; commit one, or correct the path")]
    NoKustomization(String),
    #[error("{0:?} has several kustomization files; keep one")]
    SeveralKustomizations(String),
    #[error("{file:?}, {error}")]
    Unreadable { file: String, error: yaml::Error },
    #[error("{file:?} names {path:?}, which is outside the repository; use a relative path within it")]
    Escapes { file: String, path: String },
    #[error("{0:?} includes itself through its bases or components; break the cycle")]
    Cycle(String),
    #[error("with {file:?} the build has more than {limit} {what}; split it")]
    TooMany { file: String, limit: usize, what: &'static str },
    #[error(
        "{file:?} uses the external plugin {kind:?}, and only built-in plugins are run, whatever \
         `kustomize.buildOptions` says; render this source with a config management plugin"
    )]
    ExternalPlugin { file: String, kind: String },
    #[error(
        "{file:?} changes the configs of plugins with `{field}`, so the paths in them cannot be checked; write the \
         configs out in full"
    )]
    ComputedConfigs { file: String, field: &'static str },
    #[error("{0:?} has a URL that cannot be replaced by its download; write it once, on one line and without escapes")]
    TangledUrl(String),
    #[error("{file:?} has {what} {value:?}, which helm would take for a flag or another path; rename it")]
    MisreadByHelm { file: String, what: &'static str, value: String },
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        Self::Tool(problem.to_string())
    }
}
