//! What a change to a project would do to its Applications.

use std::sync::Arc;

use headway_model::application::Application;
use headway_model::project::AppProject;
use headway_plan::admission::Admission;
use headway_plan::inheritance::effective_project;
use headway_plan::policy::Policy;

use super::Handle;

impl Handle {
    pub fn applications_of(&self, project: &str) -> Vec<Arc<Application>> {
        self.applications().items.into_iter().filter(|app| app.spec.project() == project).collect()
    }

    /// For each Application that is admitted now and would not be under these rules, why not.
    pub fn refusals_under(&self, project: &AppProject) -> Vec<String> {
        let (settings, clusters) = (self.settings(), self.0.clusters.registered.borrow().clone());
        let all =
            self.0.records.projects.items().into_iter().map(|(name, it)| (name, AppProject::clone(&it))).collect();
        let effective = effective_project(project, &all, &settings, &self.repositories());
        let policy = Arc::new(effective.map_or_else(|flaw| Policy::incomplete(project.clone(), flaw), Policy::new));
        let refusal = |app: &Application| {
            self.admission(app).verdict().ok()?;
            Admission::of(app, Some(policy.clone()), &clusters, &settings).verdict().err()?.into_iter().next()
        };
        self.applications_of(project.name()).iter().filter_map(|app| refusal(app)).collect()
    }
}
