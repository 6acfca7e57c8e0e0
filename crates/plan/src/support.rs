//! Settings that Headway reads but cannot honour. None is ignored in silence.

use headway_model::application::{Application, ConditionType};
use headway_model::project::AppProject;
use headway_model::settings::Settings;
use headway_model::{GroupKind, names};

use crate::comparison::Comparison;
use crate::notice::Notice;
use crate::options::SyncOptions;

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

/// The settings that bear on this Application and have no effect.
pub fn warnings(app: &Application, comparison: &Comparison, settings: &Settings) -> Vec<Notice> {
    let options = SyncOptions::parse(app.spec.sync_options());
    let targets = || comparison.resources.iter().filter_map(|resource| resource.target.as_ref());
    let policy = app.spec.sync_policy.as_ref();
    let server_side_diff = app
        .annotation(names::annotation::COMPARE_OPTIONS)
        .is_some_and(|options| options.contains("ServerSideDiff=true"));
    let features = [
        (has_items(&app.spec.ignore_differences), "`ignoreDifferences`"),
        (options.respect_ignored_differences, "RespectIgnoreDifferences=true"),
        (options.replace || targets().any(|target| target.directives.options.replace), "Replace=true"),
        (targets().any(|target| target.directives.options.force), "Force=true"),
        (server_side_diff, "ServerSideDiff=true"),
        (policy.is_some_and(|policy| policy.managed_namespace_metadata.is_some()), "`managedNamespaceMetadata`"),
    ];
    let used = features.into_iter().filter(|(is_used, _)| *is_used).map(|(_, feature)| feature.to_owned());
    let customizations = settings
        .unsupported_keys
        .iter()
        .filter(|key| comparison.resources.iter().any(|resource| customizes(key, &resource.key.kind)));
    let customizations = customizations.map(|key| format!("`{key}` in {}", names::SETTINGS_CONFIG_MAP));
    let notice = |feature| format!("Headway does not support {feature} yet, so it has no effect");
    used.chain(customizations)
        .map(|feature| Notice::new(ConditionType::UnsupportedSettingWarning, notice(feature)))
        .collect()
}

fn has_items<T>(list: &Option<Vec<T>>) -> bool {
    list.as_ref().is_some_and(|list| !list.is_empty())
}

/// Whether a key of `argocd-cm` changes how objects of this kind are judged.
fn customizes(key: &str, kind: &GroupKind) -> bool {
    let Some(rest) = key.strip_prefix("resource.customizations") else { return false };
    match rest.strip_prefix(".ignoreDifferences.") {
        Some(subject) => {
            let (group, name) = subject.split_once('_').unwrap_or(("", subject));
            subject == "all" || kind.is(group, name)
        }
        None => rest.is_empty(),
    }
}
