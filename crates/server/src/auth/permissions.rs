//! The policy in force, and what has been worked out from it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};

use headway_model::project::AppProject;
use headway_plan::rbac::{Grants, Policy, ProjectRoles, Resource, project_role};
use parking_lot::Mutex;

use super::{Authenticator, Caller, Login};

pub(super) const CONFIG_MAP: &str = "argocd-rbac-cm";

#[derive(Default)]
pub(super) struct Compiled {
    policy: Policy,
    roles: Mutex<HashMap<String, ForProject<Arc<ProjectRoles>>>>,
}

/// Holds for one state of a project.
struct ForProject<T>(Weak<AppProject>, T);

impl<T> ForProject<T> {
    fn is_of(&self, project: &Arc<AppProject>) -> bool {
        std::ptr::eq(self.0.as_ptr(), Arc::as_ptr(project))
    }
}

/// One caller's rules, kept so that a list resolves them once for each project and not for each item.
#[derive(Default)]
pub(super) struct Resolved {
    under: Weak<Compiled>,
    groups: Vec<String>,
    outside_projects: Grants,
    in_projects: HashMap<String, ForProject<Grants>>,
}

impl Compiled {
    pub fn new(data: &BTreeMap<String, String>) -> Self {
        let policy = Policy::read(data);
        policy.faults.iter().for_each(|fault| tracing::error!("in the ConfigMap {CONFIG_MAP}, {fault}"));
        Self { policy, roles: Mutex::default() }
    }

    fn roles_of(&self, project: &Arc<AppProject>) -> Arc<ProjectRoles> {
        let mut known = self.roles.lock();
        if let Some(known) = known.get(project.name()).filter(|known| known.is_of(project)) {
            return known.1.clone();
        }
        let roles = Arc::new(self.policy.roles_of(project));
        roles.faults.iter().for_each(|fault| tracing::error!(project = project.name(), "{fault}"));
        known.retain(|_, known| known.0.strong_count() > 0);
        known.insert(project.name().to_owned(), ForProject(Arc::downgrade(project), roles.clone()));
        roles
    }

    fn groups_of(&self, caller: &Caller) -> Vec<String> {
        let claims = self.policy.scopes.iter().map(|scope| &caller.claims[scope]);
        let values = claims.flat_map(|claim| claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice));
        values.filter_map(|value| Some(value.as_str()?.to_owned())).collect()
    }
}

impl Authenticator {
    pub fn groups_of(&self, caller: &Caller) -> Vec<String> {
        self.policy.read().groups_of(caller)
    }

    pub fn allows(&self, caller: &Caller, resource: Resource, action: &str, object: &str) -> bool {
        match caller.login {
            Login::Trusted => return true,
            Login::Nobody => return false,
            _ => {}
        }
        let compiled = self.policy.read().clone();
        let resolved = &mut *caller.resolved.lock();
        if !std::ptr::eq(resolved.under.as_ptr(), Arc::as_ptr(&compiled)) {
            let groups = compiled.groups_of(caller);
            let outside_projects = compiled.policy.grants(&caller.subject, &groups, None);
            *resolved = Resolved { under: Arc::downgrade(&compiled), groups, outside_projects, ..Resolved::default() };
        }
        let has_a_say =
            |project: &Arc<AppProject>| project.spec.roles.is_some() || project_role(&caller.subject).is_some();
        let Some(project) =
            resource.project_of(object).and_then(|name| self.controller.project(name)).filter(has_a_say)
        else {
            return resolved.outside_projects.allow(resource, action, object);
        };
        if let Some(known) = resolved.in_projects.get(project.name()).filter(|known| known.is_of(&project)) {
            return known.1.allow(resource, action, object);
        }
        let grants = compiled.policy.grants(&caller.subject, &resolved.groups, Some(&compiled.roles_of(&project)));
        let is_allowed = grants.allow(resource, action, object);
        resolved.in_projects.retain(|_, known| known.0.strong_count() > 0);
        resolved.in_projects.insert(project.name().to_owned(), ForProject(Arc::downgrade(&project), grants));
        is_allowed
    }
}
