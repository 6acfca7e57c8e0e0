//! The settings, projects and clusters of an installation.

use std::collections::BTreeMap;

use headway_model::cluster::RegisteredCluster;
use headway_model::names::{PARAMETERS_CONFIG_MAP, SETTINGS_CONFIG_MAP};
use headway_model::parse_go_bool;
use headway_model::project::AppProject;
use headway_model::settings::{Parameters, Settings};

use super::set::PROGRESSIVE_SYNCS;
use super::{Finding, Subject, Topic, usage};
use crate::rbac::Policy;

pub const RBAC_CONFIG_MAP: &str = "argocd-rbac-cm";

type Data = BTreeMap<String, String>;

/// Keys of `argocd-cm` for things that Headway does in any case, or has no need of.
const NOT_NEEDED: [&str; 4] = [
    "server.rbac.log.enforce.enable",
    "timeout.hard.reconciliation",
    "webhook.refresh.jitter",
    "webhook.refresh.jitter.threshold",
];

pub fn of_settings(namespace: &str, data: &Data) -> Vec<Finding> {
    let (subject, settings) =
        (Subject::new("ConfigMap", namespace, SETTINGS_CONFIG_MAP), Settings::from_config_map(data));
    let invalid = settings.invalid.iter().map(|invalid| {
        let consequence = if invalid.stops_syncs() { "nothing would be synced" } else { "its default would hold" };
        subject.finding(Topic::Setting, format!("`{}` is invalid, so {consequence}: {}", invalid.key, invalid.cause))
    });
    let unread = settings.unsupported_keys.iter().map(|key| {
        let is_off = key.to_lowercase().contains("enable")
            && data.get(key).and_then(|it| parse_go_bool(it.trim())) == Some(false);
        unread(&subject, key, is_off || NOT_NEEDED.contains(&key.as_str()))
    });
    let dex = data
        .get("dex.config")
        .filter(|text| !text.trim().is_empty())
        .map(|_| subject.finding(Topic::Condition, "`dex.config` is set, so Argo CD's Dex server has to keep running"));
    invalid.chain(unread).chain(dex).collect()
}

pub fn of_parameters(namespace: &str, parameters: &Parameters) -> Vec<Finding> {
    let subject = Subject::new("ConfigMap", namespace, PARAMETERS_CONFIG_MAP);
    // Each set that this key would hold back has a finding of its own.
    let unsupported = parameters.unsupported_keys().into_iter();
    let mut findings: Vec<_> = unsupported.map(|key| unread(&subject, key, key == PROGRESSIVE_SYNCS)).collect();
    findings.extend(parameters.meaningless_keys().iter().map(|key| unread(&subject, key, true)));
    let invalid = |key: &str| subject.finding(Topic::Setting, format!("`{key}` is invalid, so its default would hold"));
    findings.extend(parameters.invalid_keys().into_iter().map(invalid));
    findings
}

fn unread(subject: &Subject, key: &str, is_harmless: bool) -> Finding {
    subject.finding(if is_harmless { Topic::NoEffect } else { Topic::Setting }, format!("`{key}` is not read"))
}

/// `data` is that of `argocd-rbac-cm`.
pub fn of_permissions<'a>(
    namespace: &str,
    data: &Data,
    projects: impl Iterator<Item = &'a AppProject>,
) -> Vec<Finding> {
    let (subject, policy) = (Subject::new("ConfigMap", namespace, RBAC_CONFIG_MAP), Policy::read(data));
    let is_read = |key: &str| {
        matches!(key, "policy.default" | "policy.matchMode" | "scopes")
            || key.starts_with("policy.") && key.ends_with(".csv")
    };
    let mut findings: Vec<_> = policy.faults.iter().map(|fault| subject.finding(Topic::Setting, fault)).collect();
    findings.extend(data.keys().filter(|key| !is_read(key)).map(|key| unread(&subject, key, true)));
    for project in projects {
        let subject = Subject::new("AppProject", namespace, project.name());
        findings.extend(policy.roles_of(project).faults.iter().map(|fault| subject.finding(Topic::Setting, fault)));
        findings.extend(usage::fields(&subject, &project.spec));
    }
    findings
}

pub fn of_cluster(namespace: &str, cluster: &RegisteredCluster) -> Vec<Finding> {
    let subject = Subject::new("Secret", namespace, &cluster.secret);
    let mut findings = usage::marks(&subject, cluster.labels.keys().chain(cluster.annotations.keys()));
    let faults = cluster.fault.iter().map(|fault| format!("the cluster cannot be used: {fault}"));
    findings.extend(faults.map(|message| subject.finding(Topic::Setting, message)));
    findings
}
