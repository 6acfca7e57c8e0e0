//! The keys of `argocd-cmd-params-cm` that bear on generators.

use std::time::Duration;

use headway_model::parse_duration;
use headway_model::repository::Sensitive;
use headway_model::settings::Parameters;

use crate::hosted;

const ROOT_CA_PATH: &str = "applicationsetcontroller.scm.root.ca.path";

/// Whether only `**` crosses a `/` in the paths of a Git files generator.
pub(crate) fn has_strict_globbing(parameters: &Parameters) -> bool {
    parameters.flag("applicationsetcontroller.enable.new.git.file.globbing") == Some(true)
}

pub(crate) fn includes_hidden_directories(parameters: &Parameters) -> bool {
    parameters.flag("reposerver.include.hidden.directories") == Some(true)
}

/// How often decision resources are read, unless a generator says.
pub(crate) fn decision_interval(parameters: &Parameters) -> Duration {
    let written = parameters.text("applicationsetcontroller.requeue.after").and_then(parse_duration);
    written.filter(|interval| interval.as_secs() > 0).unwrap_or(Duration::from_mins(3))
}

pub(crate) async fn hosted_options(parameters: &Parameters) -> Result<hosted::Options, String> {
    let root_ca = match parameters.text(ROOT_CA_PATH) {
        Some(path) => Some(tokio::fs::read_to_string(path).await.map_err(|error| {
            format!("cannot read {path}: {error}; mount the file, or remove `{ROOT_CA_PATH}` from argocd-cmd-params-cm")
        })?),
        None => None,
    };
    // Argo CD has no key for these two.
    let variable = |name| std::env::var(format!("ARGOCD_APPLICATIONSET_CONTROLLER_{name}")).unwrap_or_default();
    Ok(hosted::Options {
        enable_scm_providers: parameters.flag("applicationsetcontroller.enable.scm.providers") != Some(false),
        allowed_scm_providers: parameters
            .list("applicationsetcontroller.allowed.scm.providers")
            .map(str::to_owned)
            .collect(),
        token_ref_strict_mode: parameters.flag("applicationsetcontroller.enable.tokenref.strict.mode") == Some(true),
        root_ca: root_ca.map(Into::into),
        proxy: Sensitive::new(variable("SCM_PROXY_URL")),
        no_proxy: variable("SCM_NO_PROXY"),
    })
}
