//! What a chart is told about the cluster.

use std::sync::Arc;

use headway_model::desired::Capabilities;

use super::Problem;
use crate::fault::Fault;
use crate::job::Argument;

/// The destination's capabilities as flags that begin with `prefix`, unless the source gives its own.
pub(crate) fn capability_flags(
    prefix: &str,
    destination: &Arc<Capabilities>,
    kube_version: Option<&str>,
    api_versions: Option<&[String]>,
) -> Result<Vec<Argument>, Fault> {
    let mut flags = Vec::new();
    let version = kube_version.filter(|version| !version.is_empty()).unwrap_or(&destination.kube_version);
    if !version.is_empty() {
        let numbers = numbers(version).ok_or_else(|| Problem::KubeVersion(version.to_owned()))?;
        flags.push(format!("{prefix}kube-version={numbers}").into());
    }
    let flag = format!("{prefix}api-versions");
    match api_versions.filter(|apis| !apis.is_empty()) {
        Some(apis) => flags.extend(apis.iter().map(|api| format!("{flag}={api}").into())),
        None => flags.push(Argument::EachApi { flag, of: destination.clone() }),
    }
    Ok(flags)
}

/// `1.30.2` of `v1.30.2-eks-1`: a chart's `kubeVersion` range would take the suffix for a pre-release.
fn numbers(version: &str) -> Option<&str> {
    let version = version.trim();
    let version = version.strip_prefix('v').unwrap_or(version);
    let numbers = version.split(|next: char| !next.is_ascii_digit() && next != '.').next()?.trim_end_matches('.');
    (numbers.contains('.') && numbers.split('.').all(|number| !number.is_empty())).then_some(numbers)
}
