//! An Application's objects, declared and live, side by side.

use std::collections::HashSet;
use std::sync::Arc;

use headway_model::application::{Application, ConditionType, HealthCode, SyncCode};
use headway_model::names::GROUP;
use headway_model::settings::Settings;
use headway_model::{ObjectKey, ObjectType};

use crate::health::Health;
use crate::health::bundled;
use crate::hook::Hook;
use crate::live::Facts;
use crate::namespace;
use crate::notice::Notice;
use crate::policy::Placement;
use crate::takeover::{self, Home, Protection};
use crate::target::{Target, Targets};

#[derive(Clone, Debug, PartialEq)]
pub enum Presence {
    Absent,
    /// The cluster has no such kind, or not in this version.
    KindNotServed,
    /// It could not be read, for this reason. Nothing may be concluded from that.
    Unknown(Arc<str>),
    Present(Arc<Facts>),
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub key: ObjectKey,
    pub version: String,
    /// None for an object that is ours but not declared.
    pub target: Option<Arc<Target>>,
    pub live: Presence,
    pub in_sync: bool,
    /// It counts as out of sync only because a dry run got no answer.
    pub is_in_doubt: bool,
    /// It is in sync only because some differences are ignored.
    pub differs_where_ignored: bool,
    /// About the rules by which it was compared.
    pub notices: Vec<Notice>,
    /// Another Application that declares it.
    pub also_declared_by: Option<Arc<str>>,
    /// Its manifest has become a hook, or says to skip it, which the live object need not show.
    pub is_declared_as_hook: bool,
}

impl Resource {
    /// One that is absent, until more is known.
    pub fn new(key: ObjectKey, version: String, target: Option<Arc<Target>>) -> Self {
        Self {
            key,
            version,
            target,
            live: Presence::Absent,
            in_sync: false,
            is_in_doubt: false,
            differs_where_ignored: false,
            notices: Vec::new(),
            also_declared_by: None,
            is_declared_as_hook: false,
        }
    }

    pub fn facts(&self) -> Option<&Facts> {
        match &self.live {
            Presence::Present(facts) => Some(facts),
            _ => None,
        }
    }

    pub fn object_type(&self) -> ObjectType {
        ObjectType { kind: self.key.kind.clone(), version: self.version.clone() }
    }

    pub fn wave(&self) -> i32 {
        let declared = self.target.as_ref().map(|target| target.directives.wave);
        declared.or_else(|| self.facts().map(|facts| facts.directives.wave)).unwrap_or(0)
    }

    /// Left by an earlier sync's hook. It is neither compared nor pruned.
    pub fn is_hook(&self) -> bool {
        self.target.is_none()
            && (self.is_declared_as_hook || self.facts().is_some_and(|facts| facts.directives.hook != Hook::No))
    }

    pub fn is_leftover(&self) -> bool {
        self.target.is_none() && !self.is_hook()
    }

    pub fn is_child(&self) -> bool {
        self.target.is_some() && self.key.kind.is_application()
    }

    pub fn is_being_deleted(&self) -> bool {
        self.facts().is_some_and(|facts| facts.deletion.is_some())
    }

    /// None for a hook.
    pub fn sync_code(&self) -> Option<SyncCode> {
        match &self.live {
            _ if self.is_hook() => None,
            Presence::Unknown(_) => Some(SyncCode::Unknown),
            _ if self.in_sync => Some(SyncCode::Synced),
            _ => Some(SyncCode::OutOfSync),
        }
    }

    /// Whether it makes its Application OutOfSync.
    pub fn needs_sync(&self) -> bool {
        let is_ignored = self.is_leftover() && self.facts().is_some_and(|facts| facts.directives.ignore_extraneous);
        self.sync_code() == Some(SyncCode::OutOfSync) && !is_ignored
    }
}

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// Sorted by key.
    pub resources: Vec<Resource>,
    /// None where nothing could be rendered. `resources` are then the objects known from before.
    pub targets: Option<Arc<Targets>>,
    /// The destination namespace, where a sync may have to create it.
    pub namespace: Option<Presence>,
    /// What has the name of each of [`Targets::running_hooks`], whoever owns it.
    pub hook_namesakes: Vec<Resource>,
    pub home: Home,
    /// The repository and cluster Secrets that are marked as ours, are not declared, and stay.
    pub kept_credentials: Vec<ObjectKey>,
    /// It has yet to get the spec's `managedNamespaceMetadata`.
    pub is_namespace_outdated: bool,
}

impl Comparison {
    /// Keeps, of the undeclared candidates, those that the Application may regard as its own.
    pub fn new(
        mut resources: Vec<Resource>,
        targets: Option<Arc<Targets>>,
        app: &Application,
        placement: &Placement,
        settings: &Settings,
    ) -> Self {
        let instance = settings.instance_of(app);
        let home = Home::new(settings, settings.home_of(app), &placement.cluster.server);
        for resource in resources.iter_mut().filter(|resource| resource.target.is_none()) {
            if let (Presence::Present(facts), Some(targets)) = (&mut resource.live, &targets)
                && takeover::has_successor(&resource.key, facts.protection, targets)
            {
                Arc::make_mut(facts).protection = None;
            }
        }
        let is_kept = |resource: &&Resource| {
            let facts = resource.facts().filter(|facts| matches!(facts.protection, Some(Protection::Credential(_))));
            facts.is_some_and(|facts| facts.owner.as_ref() == Some(&instance) && !facts.is_derived)
                && resource.is_leftover()
                && resource.also_declared_by.is_none()
                && is_protected(resource, &home)
        };
        let mut kept_credentials: Vec<_> = resources.iter().filter(is_kept).map(|it| it.key.clone()).collect();
        kept_credentials.sort();
        resources.retain(|resource| resource.target.is_some() || is_ours(resource, &instance, &home, placement));
        resources.retain(|resource| resource.target.is_some() || !namespace::is_managed(app, &resource.key));
        let hooks: HashSet<_> = targets.iter().flat_map(|targets| &targets.hooks).map(|hook| &hook.key).collect();
        resources.iter_mut().for_each(|resource| resource.is_declared_as_hook = hooks.contains(&resource.key));
        resources.sort_by(|left, right| left.key.cmp(&right.key));
        Self { resources, targets, home, kept_credentials, ..Self::default() }
    }

    /// Of the credentials that stay, those that the Application has managed until now.
    pub fn released_credentials(&self, app: &Application) -> impl Iterator<Item = ObjectKey> {
        let is_listed = |key: &&ObjectKey| app.inventory().iter().any(|entry| entry.key() == **key);
        self.kept_credentials.iter().filter(is_listed).cloned()
    }

    pub fn find(&self, key: &ObjectKey) -> Option<&Resource> {
        let index = self.resources.binary_search_by(|resource| resource.key.cmp(key)).ok()?;
        self.resources.get(index)
    }

    pub(crate) fn declared_hooks(&self) -> impl Iterator<Item = (&Arc<Target>, &Resource)> {
        self.targets.iter().flat_map(|targets| targets.running_hooks()).zip(&self.hook_namesakes)
    }

    /// The objects that this Application created as hooks.
    pub(crate) fn traced(&self) -> impl Iterator<Item = &Resource> {
        let is_ours = |(target, namesake): &(&Arc<Target>, &Resource)| {
            let owner = namesake.facts().and_then(|facts| facts.owner.as_deref());
            self.find(&namesake.key).is_none() && owner.is_none_or(|owner| *owner == *target.claimant.instance)
        };
        let unlisted = self.declared_hooks().filter(is_ours).map(|(_, namesake)| namesake);
        self.resources.iter().chain(unlisted).filter(|resource| resource.facts().is_some_and(|it| it.trace.is_some()))
    }

    /// A hook's name may also be that of something that must stay.
    pub(crate) fn may_delete_as_hook(&self, resource: &Resource) -> bool {
        resource.also_declared_by.is_none()
            && !resource.key.kind.is_crd()
            && !is_protected(resource, &self.home)
            && self.targets.as_ref().is_none_or(|targets| !targets.declares(&resource.key))
    }

    pub fn sync_code(&self) -> SyncCode {
        if self.targets.is_none() {
            SyncCode::Unknown
        } else if self.is_namespace_outdated || self.resources.iter().any(Resource::needs_sync) {
            SyncCode::OutOfSync
        } else if self.resources.iter().any(|resource| matches!(resource.live, Presence::Unknown(_))) {
            SyncCode::Unknown
        } else {
            SyncCode::Synced
        }
    }

    /// The worst health of its objects. The message names the object that decides it.
    pub fn health(&self, itself: &ObjectKey) -> Health {
        let counted = || self.resources.iter().filter(|resource| !resource.is_hook() && resource.key != *itself);
        let verdicts = counted().filter_map(|resource| Some((health_of(resource)?, &resource.key)));
        let worst = verdicts.min_by(|(left, _), (right, _)| right.code.cmp(&left.code));
        let is_absent = |resource: &Resource| matches!(resource.live, Presence::Absent | Presence::KindNotServed);
        match worst {
            _ if counted().next().is_some() && counted().all(is_absent) => {
                Health { code: HealthCode::Missing, message: "none of its objects exists".to_owned() }
            }
            None | Some((Health { code: HealthCode::Healthy, .. }, _)) => {
                Health { code: HealthCode::Healthy, message: String::new() }
            }
            // The details of progress change with every Pod, and each change would be a write.
            Some((Health { code: HealthCode::Progressing, .. }, key)) => {
                Health { code: HealthCode::Progressing, message: format!("{key} is Progressing") }
            }
            Some((Health { code, message }, key)) => Health { message: format!("{key} is {code}: {message}"), code },
        }
    }

    /// Whether a child Application has yet to say what it declares: it exists but has not been compared at its
    /// spec, or, if `or_to_be_applied`, it is still to be created or changed.
    pub fn awaits_a_child(&self, or_to_be_applied: bool) -> bool {
        let mut children = self.resources.iter().filter(|resource| resource.is_child());
        children
            .any(|child| (or_to_be_applied && !child.in_sync) || child.facts().is_some_and(|facts| facts.is_uncompared))
    }

    pub fn notices(&self) -> Vec<Notice> {
        let mut notices = self.targets.as_ref().map(|targets| targets.notices.clone()).unwrap_or_default();
        notices.extend(self.targets.as_ref().and_then(|_| takeover::kept_warning(&self.kept_credentials)));
        notices.extend(bundled::warning(&self.resources));
        notices.extend(self.resources.iter().flat_map(|resource| &resource.notices).cloned());
        for Resource { key, live, also_declared_by, .. } in &self.resources {
            if let Presence::Unknown(cause) = live {
                notices.push(Notice::new(ConditionType::ComparisonError, &**cause));
            }
            if let Some(other) = also_declared_by {
                let message = format!("{key} is also declared by the Application {other}; declare it in only one");
                notices.push(Notice::new(ConditionType::SharedResourceWarning, message));
            }
        }
        notices
    }
}

fn is_ours(candidate: &Resource, instance: &str, home: &Home, placement: &Placement) -> bool {
    let is_marked = match &candidate.live {
        Presence::Present(facts) => facts.owner.as_deref() == Some(instance) && !facts.is_derived,
        // It stays in the inventory until we can tell.
        Presence::Unknown(_) => true,
        Presence::Absent | Presence::KindNotServed => false,
    };
    is_marked
        && candidate.also_declared_by.is_none()
        && !is_protected(candidate, home)
        && !is_own_project(&candidate.key, &home.namespace, placement)
        && placement.check_object(&candidate.key).is_ok()
}

/// Without it the Application could neither sync nor finish its deletion.
fn is_own_project(key: &ObjectKey, home: &str, placement: &Placement) -> bool {
    key.kind.is(GROUP, "AppProject")
        && key.namespace == home
        && placement.policy.project.metadata.name.as_ref() == Some(&key.name)
}

fn is_protected(resource: &Resource, home: &Home) -> bool {
    home.spares(&resource.key, resource.facts().and_then(|facts| facts.protection)).is_some()
}

fn health_of(resource: &Resource) -> Option<Health> {
    match &resource.live {
        Presence::Present(facts) => facts.health.clone().filter(|health| {
            let is_undeployed_child =
                resource.key.kind.is_application() && matches!(health.code, HealthCode::Missing | HealthCode::Unknown);
            !facts.directives.ignore_health && !is_undeployed_child
        }),
        Presence::Unknown(_) => Some(Health { code: HealthCode::Unknown, message: "it cannot be read".to_owned() }),
        Presence::Absent | Presence::KindNotServed => None,
    }
}
