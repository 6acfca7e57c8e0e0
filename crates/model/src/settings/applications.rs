//! What `argocd-cm` says about the API's routes for Applications.

const USUAL_MAX_POD_LOGS: usize = 10;

#[derive(Clone, Debug)]
pub struct ApplicationApiSettings {
    pub shows_badges: bool,
    /// Whether `update` and `delete` on an Application extend to its objects.
    pub rights_reach_objects: bool,
    /// Whether a sync to another revision takes the right `override`.
    pub guards_revisions: bool,
    pub max_pod_logs: usize,
}

impl Default for ApplicationApiSettings {
    fn default() -> Self {
        Self {
            shows_badges: false,
            rights_reach_objects: false,
            guards_revisions: false,
            max_pod_logs: USUAL_MAX_POD_LOGS,
        }
    }
}

impl ApplicationApiSettings {
    /// None for a key that is not one of these settings.
    pub(super) fn set(&mut self, key: &str, value: &str) -> Option<Result<(), String>> {
        let flag = || crate::parse_go_bool(value).ok_or_else(|| format!("{value:?} is not true or false"));
        Some(match key {
            "statusbadge.enabled" => flag().map(|on| self.shows_badges = on),
            "server.rbac.disableApplicationFineGrainedRBACInheritance" => {
                flag().map(|disabled| self.rights_reach_objects = !disabled)
            }
            "application.sync.requireOverridePrivilegeForRevisionSync" => flag().map(|on| self.guards_revisions = on),
            "server.maxPodLogsToRender" => value
                .parse()
                .map(|most| self.max_pod_logs = most)
                .map_err(|_| format!("{value:?} is not a whole number")),
            _ => return None,
        })
    }
}
