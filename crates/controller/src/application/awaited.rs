//! The other Applications that one Application waits for: its dependencies and its children.

use std::collections::HashSet;
use std::sync::Arc;

use headway_model::application::Application;
use headway_model::desired::{Desired, Rendered};
use headway_model::names::{IN_CLUSTER_SERVER, annotation};
use headway_model::settings::Settings;
use headway_plan::comparison::{Presence, Resource};
use headway_plan::dependencies::{self, Unmet};
use headway_plan::done::{RECHECK, Standing};
use headway_plan::live::Facts;
use headway_plan::{children, pins};
use jiff::Timestamp;

use super::compare::Subject;
use crate::context::Context;
use crate::replicas;
use crate::standings::Follower;

pub(super) struct Awaited {
    follower: Follower,
    /// Those that the pass under way has looked at.
    read: HashSet<String>,
    is_any_catching_up: bool,
    /// The waiting Application, and what it renders to.
    own: Option<(Arc<Application>, Arc<Rendered>)>,
}

impl Awaited {
    pub fn new(follower: Follower) -> Self {
        Self { follower, read: HashSet::new(), is_any_catching_up: false, own: None }
    }

    pub fn begin_pass(&mut self, app: &Arc<Application>, desired: &Desired) {
        self.own = desired.outcome.clone().and_then(Result::ok).map(|rendered| (app.clone(), rendered));
    }

    fn standing(&mut self, context: &Context, instance: &str) -> Option<Standing> {
        self.follower.add(instance);
        self.read.insert(instance.to_owned());
        let slot = context.slot(instance)?;
        let mut standing = context.standing_of(&slot)?;
        self.is_any_catching_up |= standing.is_catching_up;
        // Those of this replica hear of a commit when we do. Whichever side is behind, its catching up wakes us.
        if let (false, Some((app, own)), Some(theirs)) = (slot.is_staffed(), &self.own, &standing.rendered)
            && let Some(disagreement) = pins::disagreement(&[], [("", &**app, &**own), ("", &*standing.app, &**theirs)])
        {
            replicas::relist(context, disagreement);
            standing.is_catching_up = true;
        }
        Some(standing)
    }

    pub fn unmet_dependency(
        &mut self,
        context: &Context,
        app: &Arc<Application>,
        settings: &Settings,
    ) -> Option<Unmet> {
        app.annotation(annotation::DEPENDS_ON)?;
        dependencies::check(app, settings, |instance| self.standing(context, instance)).err()
    }

    pub fn correct_children(&mut self, subject: &Subject<'_>, resources: &mut [Resource]) {
        for resource in resources.iter_mut().filter(|resource| resource.is_child()) {
            let instance = subject.settings.instance(&resource.key.namespace, &resource.key.name);
            let Some(facts) = resource.facts().filter(|it| it.health.is_some() && *instance != **subject.instance)
            else {
                continue;
            };
            // Our own cluster may be registered under any address.
            let known = || subject.context.slot(&instance)?.latest();
            let is_local = subject.placement.cluster.server == IN_CLUSTER_SERVER
                || known().is_some_and(|child| child.metadata.uid.as_ref() == Some(&facts.uid));
            let standing = is_local.then(|| self.standing(subject.context, &instance)).flatten();
            if let Some(health) = children::correction(subject.app, facts, standing.as_ref(), subject.settings) {
                resource.live = Presence::Present(Arc::new(Facts { health: Some(health), ..facts.clone() }));
            }
        }
    }

    /// Stops following those that this pass had no use for. Returns when to look again unprompted.
    pub fn end_pass(&mut self) -> Option<Timestamp> {
        self.own = None;
        self.follower.follow(std::mem::take(&mut self.read));
        Timestamp::now().checked_add(RECHECK).ok().filter(|_| std::mem::take(&mut self.is_any_catching_up))
    }
}
