//! Which Applications and sets a narrowed rehearsal is about, and which others their verdicts depend on.

use std::collections::{BTreeSet, HashMap};

use headway_model::Glob;
use headway_model::application::{Application, ResourceStatus};
use headway_model::application_set::ApplicationSet;
use headway_plan::check::{Checked, Report, Subject};
use headway_plan::dependencies::named_by;
use headway_plan::set::owns;

use super::roll::Roll;
use super::{Rehearsal, RehearsalError};
use crate::application::Understudy;
use crate::context::Context;

pub(super) struct Cast {
    pub players: Vec<Understudy>,
    /// They render nothing, and claim what their statuses list.
    pub bystanders: Vec<Understudy>,
    pub sets: Vec<ApplicationSet>,
    pub is_asked_about: BTreeSet<Subject>,
}

impl Cast {
    /// Also reports those of the roll's absentees that are asked about.
    pub fn choose(
        context: &Context,
        asked: &Rehearsal,
        all: Vec<Understudy>,
        Roll { mut sets, absentees }: Roll,
        report: &mut Report,
    ) -> Result<Self, RehearsalError> {
        let globs: Result<Vec<_>, _> = asked.names.iter().map(|name| Glob::new(name)).collect();
        let globs = globs.map_err(|error| RehearsalError::Selection(error.to_string()))?;
        let matches = |glob: &Glob, it: &Subject| {
            glob.matches(&it.name) || glob.matches(&format!("{}/{}", it.namespace, it.name))
        };
        let is_named = |subject: &Subject| globs.is_empty() || globs.iter().any(|glob| matches(glob, subject));
        let is_in_project = |project: &str| asked.projects.is_empty() || asked.projects.iter().any(|it| it == project);
        let apps = || all.iter().map(|understudy| &*understudy.recorded);

        let known = apps().map(Subject::application).chain(sets.iter().map(Subject::set));
        let known: Vec<_> = known.chain(absentees.iter().map(|finding| finding.subject.clone())).collect();
        if let Some((name, _)) =
            asked.names.iter().zip(&globs).find(|(_, glob)| !known.iter().any(|it| matches(glob, it)))
        {
            return Err(RehearsalError::Selection(format!("no Application or ApplicationSet is named {name}")));
        }
        if let Some(project) = asked.projects.iter().find(|project| !apps().any(|app| app.spec.project() == *project)) {
            return Err(RehearsalError::Selection(format!("no Application is in the project {project}")));
        }
        for finding in absentees.into_iter().filter(|it| it.subject.name.is_empty() || is_named(&it.subject)) {
            let list = if finding.subject.kind == "Application" {
                &mut report.applications
            } else {
                &mut report.application_sets
            };
            list.extend(Some(&finding.subject).filter(|subject| !subject.name.is_empty()).map(Checked::named));
            report.findings.push(finding);
        }

        // A set may change or delete an Application, so the one's check includes the other's.
        let named_sets: Vec<_> = sets.iter().filter(|set| is_named(&Subject::set(set))).collect();
        let is_selected = |app: &&Application| {
            is_in_project(app.spec.project())
                && (is_named(&Subject::application(app)) || named_sets.iter().any(|set| owns(set, app)))
        };
        let selected: Vec<_> = apps().filter(is_selected).collect();
        sets.retain(|set| {
            asked.projects.is_empty() && is_named(&Subject::set(set)) || selected.iter().any(|app| owns(set, app))
        });
        let members = apps().filter(|app| sets.iter().any(|set| owns(set, app)));

        let settings = context.configuration.read().settings.clone();
        let mut unneeded: HashMap<_, _> = apps().map(|app| (settings.instance_of(app), app)).collect();
        let mut needed: Vec<_> = selected.iter().copied().chain(members).map(|app| settings.instance_of(app)).collect();
        while let Some(instance) = needed.pop() {
            let Some(app) = unneeded.remove(&instance) else { continue };
            let children = app.inventory().iter().map(ResourceStatus::key).filter(|key| key.kind.is_application());
            needed.extend(children.map(|key| settings.instance(&key.namespace, &key.name)));
            needed.extend(named_by(app, &settings));
        }
        let unneeded: BTreeSet<_> = unneeded.into_keys().collect();
        let is_asked_about = selected.into_iter().map(Subject::application).collect();
        let (bystanders, players) =
            all.into_iter().partition(|it| unneeded.contains(&settings.instance_of(&it.recorded)));
        Ok(Self { players, bystanders, sets, is_asked_about })
    }
}
