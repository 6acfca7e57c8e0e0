//! What applies across projects, as `argocd-cm` configures it.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::application_set::LabelSelector;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProjectSettings {
    pub global_projects: Vec<GlobalProject>,
    /// Whether syncs act as the projects' `destinationServiceAccounts`.
    pub impersonates: bool,
    /// Whether a destination that has no such account is then synced with Headway's own.
    pub falls_back_to_own_account: bool,
}

/// A project whose rules are added to those of all projects with certain labels.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GlobalProject {
    pub project_name: String,
    label_selector: Option<LabelSelector>,
}

impl GlobalProject {
    pub fn selects(&self, labels: &BTreeMap<String, String>) -> bool {
        self.label_selector.as_ref().is_none_or(|selector| selector.matches(labels))
    }
}

impl ProjectSettings {
    /// None for a key that is not one of these settings.
    pub(super) fn set(&mut self, key: &str, text: &str) -> Option<Result<(), String>> {
        let flag = || text.trim().parse::<bool>().map_err(|_| format!("{:?} is not true or false", text.trim()));
        Some(match key {
            "globalProjects" => read_global_projects(text).map(|read| self.global_projects = read),
            "application.sync.impersonation.enabled" => flag().map(|is_on| self.impersonates = is_on),
            "application.sync.impersonation.enforced" => flag().map(|is_on| self.falls_back_to_own_account = !is_on),
            _ => return None,
        })
    }
}

fn read_global_projects(text: &str) -> Result<Vec<GlobalProject>, String> {
    let read: Option<Vec<GlobalProject>> = crate::yaml::from_str(text).map_err(|error| error.to_string())?;
    let read = read.unwrap_or_default();
    for selector in read.iter().filter_map(|global| global.label_selector.as_ref()) {
        selector.check().map_err(|error| error.to_string())?;
    }
    Ok(read)
}
