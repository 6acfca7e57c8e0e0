//! A project's rules with all that is added to them: its own repositories, and those of its global projects.

use std::collections::BTreeMap;

use headway_model::names::SETTINGS_CONFIG_MAP;
use headway_model::project::AppProject;
use headway_model::repository::Repositories;
use headway_model::settings::Settings;

/// Fails where a global project, and so some of the rules, cannot be had.
pub fn effective_project(
    written: &AppProject,
    all: &BTreeMap<String, AppProject>,
    settings: &Settings,
    repositories: &Repositories,
) -> Result<AppProject, String> {
    let mut project = written.clone();
    let spec = &mut project.spec;
    append(&mut spec.source_repos, &Some(repositories.scoped_to(written.name()).map(str::to_owned).collect()));
    let labels = written.metadata.labels.clone().unwrap_or_default();
    let globals = settings.projects.global_projects.iter().filter(|global| global.selects(&labels));
    for name in globals.map(|global| &global.project_name).filter(|name| *name != written.name()) {
        let global = &all.get(name).ok_or_else(|| missing(written.name(), name))?.spec;
        append(&mut spec.source_repos, &global.source_repos);
        append(&mut spec.destinations, &global.destinations);
        append(&mut spec.cluster_resource_whitelist, &global.cluster_resource_whitelist);
        append(&mut spec.cluster_resource_blacklist, &global.cluster_resource_blacklist);
        append(&mut spec.namespace_resource_whitelist, &global.namespace_resource_whitelist);
        append(&mut spec.namespace_resource_blacklist, &global.namespace_resource_blacklist);
        append(&mut spec.sync_windows, &global.sync_windows);
        append(&mut spec.destination_service_accounts, &global.destination_service_accounts);
    }
    Ok(project)
}

/// Adding nothing leaves an absent list absent, since an empty whitelist means something else.
fn append<T: Clone>(list: &mut Option<Vec<T>>, more: &Option<Vec<T>>) {
    if let Some(more) = more.as_deref().filter(|more| !more.is_empty()) {
        list.get_or_insert_default().extend_from_slice(more);
    }
}

fn missing(project: &str, global: &str) -> String {
    format!(
        "the project {project} inherits from the project {global}, which does not exist; create it, or take it out \
         of `globalProjects` in {SETTINGS_CONFIG_MAP}"
    )
}
