//! `role:readonly` sees everything, and `role:admin`, which the account `admin` has, also changes everything.

use headway_model::settings::ADMIN;

use super::Resource::{self, *};
use super::lines::{Lines, Pattern, Rule};

const READER: &str = "role:readonly";
const ADMINISTRATOR: &str = "role:admin";

const CHANGES: &[(&[Resource], &[&str])] = &[
    (
        &[Applications, ApplicationSets, Certificates, Clusters, Projects, Repositories, WriteRepositories],
        &["create", "update", "delete"],
    ),
    (&[Applications], &["sync", "override", "update/", "delete/", "action/"]),
    (&[Accounts], &["update"]),
    (&[GpgKeys], &["create", "delete"]),
    (&[Exec], &["create"]),
];

pub(super) fn lines() -> Lines {
    let rule = |resources: &[Resource], action: &str| {
        let action = if action.ends_with('/') { Pattern::Prefix(action.into()) } else { Pattern::Exact(action.into()) };
        Rule { resources: resources.to_vec(), action, object: Pattern::Any, allows: true }
    };
    let mut lines = Lines::default();
    let readable: Vec<_> = Resource::ALL.into_iter().filter(|it| !matches!(it, Exec | Extensions)).collect();
    lines.put(READER, rule(&readable, "get"));
    for (resources, actions) in CHANGES {
        actions.iter().for_each(|action| lines.put(ADMINISTRATOR, rule(resources, action)));
    }
    lines.join(ADMINISTRATOR, READER);
    lines.join(ADMIN, ADMINISTRATOR);
    lines
}
