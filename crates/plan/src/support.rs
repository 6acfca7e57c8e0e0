//! Settings that Headway reads but cannot honour. None is ignored in silence.

use headway_model::project::AppProject;
use headway_model::settings::Settings;

/// Why no sync may run: going ahead would break a restriction, or skip a step that the user relies on.
pub fn refusals(project: &AppProject, settings: &Settings) -> Vec<String> {
    let rules = &project.spec;
    let in_project = |field: &str| format!("`{field}` of the project {}", project.name());
    let features = [
        (has_items(&rules.destination_service_accounts), in_project("destinationServiceAccounts")),
        (settings.projects.impersonates, "impersonation".to_owned()),
    ];
    let used = features.into_iter().filter(|(is_used, _)| *is_used);
    used.map(|(_, feature)| format!("Headway does not support {feature} yet, and will not sync without it")).collect()
}

fn has_items<T>(list: &Option<Vec<T>>) -> bool {
    list.as_ref().is_some_and(|list| !list.is_empty())
}
