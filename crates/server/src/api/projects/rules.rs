//! What a project must be like to be stored.

use std::collections::HashSet;

use headway_model::Glob;
use headway_model::project::{AppProject, DestinationServiceAccount, Role, SyncWindow};
use headway_plan::rbac::check_role_line;
use headway_plan::windows::Window;

use crate::api::records::invalid;
use crate::api::{Code, Result};

pub(super) fn check(project: &AppProject) -> Result<()> {
    let spec = &project.spec;
    if project.name().is_empty() {
        return invalid("the project has no name; set `metadata.name`");
    }
    let (destinations, repositories) = (spec.destinations.iter().flatten(), spec.source_repos.iter().flatten());
    let places = destinations.clone().flat_map(|it| [it.server(), it.name(), it.namespace()]);
    if places.chain(repositories.clone().map(String::as_str)).any(|pattern| pattern == "!*") {
        return invalid("'!*' is an invalid format for a destination or a source repository, since it denies all");
    }
    let destinations =
        destinations.map(|it| [if it.server().is_empty() { it.name() } else { it.server() }, it.namespace()]);
    once_each("destination", destinations.map(|place| place.join("/")))?;
    once_each("source repository", repositories.cloned())?;
    once_each("source namespace", spec.source_namespaces.iter().flatten().cloned())?;

    let accounts = spec.destination_service_accounts.iter().flatten();
    accounts.clone().try_for_each(check_account)?;
    let place =
        |it: &DestinationServiceAccount| format!("{}/{}", it.server, it.namespace.as_deref().unwrap_or_default());
    once_each("destinationServiceAccount", accounts.map(place))?;

    let roles = spec.roles.iter().flatten();
    no_twins("role", roles.clone().map(|role| &role.name))?;
    roles.clone().try_for_each(|role| check_role(project.name(), role))?;

    let windows = spec.sync_windows.as_deref().unwrap_or_default();
    windows.iter().try_for_each(check_window)?;
    let mut seen = HashSet::new();
    let identity = |it: &SyncWindow| {
        format!("{:?}", SyncWindow { description: None, manual_sync: None, sync_overrun: None, ..it.clone() })
    };
    match windows.iter().find(|window| !seen.insert(identity(window))) {
        Some(twin) => Err(Code::AlreadyExists.error(format!("{} already exists", Window::new(twin)))),
        None => Ok(()),
    }
}

fn repeated(items: impl Iterator<Item = String>) -> Option<String> {
    let mut seen = HashSet::new();
    items.into_iter().find(|item| !seen.insert(item.clone()))
}

fn once_each(what: &str, items: impl Iterator<Item = String>) -> Result<()> {
    repeated(items).map_or(Ok(()), |twin| invalid(format!("{what} '{twin}' already added")))
}

fn no_twins<'a>(what: &str, items: impl Iterator<Item = &'a String>) -> Result<()> {
    repeated(items.cloned())
        .map_or(Ok(()), |twin| Err(Code::AlreadyExists.error(format!("{what} '{twin}' already exists"))))
}

fn check_account(account: &DestinationServiceAccount) -> Result<()> {
    let patterns = [account.server.as_str(), account.namespace.as_deref().unwrap_or_default()];
    if let Some(pattern) = patterns.iter().find(|pattern| pattern.contains('!') || Glob::new(pattern).is_err()) {
        return invalid(format!("in destinationServiceAccounts, '{pattern}' is not a glob without '!'; correct it"));
    }
    let name = &account.default_service_account;
    if name.trim().is_empty() || name.contains(['!', '*', '[', ']', '{', '}', '\\', '/']) {
        return invalid(format!("defaultServiceAccount has an invalid format, '{name}'; write NAME or NAMESPACE:NAME"));
    }
    Ok(())
}

fn check_role(project: &str, Role { name, policies, groups, .. }: &Role) -> Result<()> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric();
    if !(name.starts_with(is_plain)
        && name.ends_with(is_plain)
        && name.chars().all(|it| is_plain(it) || "-_".contains(it)))
    {
        return invalid(format!(
            "invalid role name '{name}'; use letters and digits, with '-' or '_' only between them"
        ));
    }
    for line in policies.iter().flatten() {
        check_role_line(project, name, line).or_else(invalid)?;
    }
    for group in groups.iter().flatten() {
        let quoted = group.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let bare = quoted.unwrap_or(group);
        if quoted.is_none() && group.contains(',') {
            return invalid(format!("group '{group}' must be quoted, since it holds a comma"));
        }
        if bare.is_empty() || group.trim() != group || bare.contains(|it: char| it == '"' || it.is_control()) {
            return invalid(format!(
                "group {group:?} is empty, has a space at an end, or holds a quote or a line break"
            ));
        }
    }
    no_twins("policy", policies.iter().flatten())?;
    no_twins("group", groups.iter().flatten())
}

fn check_window(spec: &SyncWindow) -> Result<()> {
    let window = Window::new(spec);
    if let Some(flaw) = window.flaw() {
        return invalid(format!("{window} cannot be read: {flaw}"));
    }
    if [&spec.applications, &spec.clusters, &spec.namespaces].into_iter().flatten().all(Vec::is_empty) {
        return invalid(format!("{window} requires one of application, cluster or namespace"));
    }
    Ok(())
}

/// Writes each policy line with one space after each comma, so that two spellings of a line are seen to be one.
pub(super) fn tidy_policies(project: &mut AppProject) {
    for line in project.spec.roles.iter_mut().flatten().flat_map(|role| &mut role.policies).flatten() {
        *line = line.split(',').map(|part| part.trim_matches(' ')).collect::<Vec<_>>().join(", ");
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_kind_of_slip_is_refused() {
        let role = |line: &str| json!({"roles": [{"name": "ci", "policies": [line]}]});
        let window = json!({"kind": "deny", "schedule": "0 1 * * *", "duration": "1h", "applications": ["*"]});
        let cases = [
            (role("p, proj:shop:ci, applications, sync, shop/*, allow"), None),
            (role("p, proj:shop:ci, applications, sync, other/*, allow"), Some("invalid policy rule")),
            (role("p, proj:other:ci, applications, sync, shop/*, allow"), Some("invalid policy rule")),
            (role("p, proj:shop:ci, accounts, update, shop/*, allow"), Some("invalid policy rule")),
            (json!({"roles": [{"name": "c:i"}]}), Some("invalid role name")),
            (json!({"roles": [{"name": "ci"}, {"name": "ci"}]}), Some("already exists")),
            (json!({"roles": [{"name": "ci", "groups": ["\"a,b\"", "c"]}]}), None),
            (json!({"roles": [{"name": "ci", "groups": ["a, role:admin"]}]}), Some("must be quoted")),
            (json!({"roles": [{"name": "ci", "groups": ["a\nb"]}]}), Some("line break")),
            (json!({"sourceRepos": ["!*"]}), Some("denies all")),
            (json!({"destinations": [{"name": "a"}, {"name": "b"}, {"name": "a"}]}), Some("'a/' already added")),
            (json!({"syncWindows": [window]}), None),
            (json!({"syncWindows": [window, window]}), Some("already exists")),
            (json!({"syncWindows": [{"kind": "deny", "schedule": "soon", "duration": "1h"}]}), Some("cannot be read")),
            (
                json!({"destinationServiceAccounts": [{"server": "*", "defaultServiceAccount": "*"}]}),
                Some("invalid format"),
            ),
        ];
        for (spec, complaint) in cases {
            let project = serde_json::from_value(json!({"metadata": {"name": "shop"}, "spec": spec})).unwrap();
            match (check(&project), complaint) {
                (Err(error), Some(complaint)) => assert!(error.message.contains(complaint), "{error}"),
                (result, _) => assert_eq!(result.is_ok(), complaint.is_none(), "{spec}: {result:?}"),
            }
        }
    }
}
