//! Whether a line may be given to a project's role through the API.

use super::Resource;

/// A role's line must be about that role, and about the project's own objects.
pub fn check_role_line(project: &str, role: &str, line: &str) -> Result<(), String> {
    check(project, role, line).map_err(|cause| format!("invalid policy rule '{line}': {cause}"))
}

fn check(project: &str, role: &str, line: &str) -> Result<(), String> {
    let fields: Vec<_> = line.split(',').map(|field| field.trim_matches(' ')).collect();
    let (["p", subject, resource, action, object, effect], false) = (&fields[..], line.contains(['\n', '\r', '"']))
    else {
        return Err("must be of the form: 'p, sub, res, act, obj, eft'".to_owned());
    };
    if *subject != format!("proj:{project}:{role}") {
        return Err(format!("policy subject must be: 'proj:{project}:{role}', not '{subject}'"));
    }
    if !Resource::named(resource).is_some_and(Resource::is_in_projects) {
        let known: Vec<_> = Resource::ALL.into_iter().filter(|it| it.is_in_projects()).map(Resource::name).collect();
        return Err(format!("project resource must be: one of {}, not '{resource}'", known.join(", ")));
    }
    let is_on_a_part = ["action/", "update/", "delete/"].iter().any(|prefix| action.starts_with(prefix));
    if !is_on_a_part && !["get", "create", "update", "delete", "sync", "override", "*"].contains(action) {
        return Err(format!("invalid action '{action}'"));
    }
    let is_name =
        |part: &str| !part.is_empty() && part.chars().all(|it| it.is_ascii_alphanumeric() || "*_-.".contains(it));
    let below = object.strip_prefix(project).and_then(|rest| rest.strip_prefix('/'));
    if !below.is_some_and(|below| below.splitn(2, '/').all(is_name)) {
        return Err(format!(
            "object must be of form '{project}/*' or '{project}[/<NAMESPACE>]/<NAME>', not '{object}'"
        ));
    }
    if matches!(*effect, "allow" | "deny") { Ok(()) } else { Err("effect must be: 'allow' or 'deny'".to_owned()) }
}
