//! Gathers what the planner needs to know of an Application's objects.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::StreamExt;
use headway_cluster::{Cluster, Discovery};
use headway_model::application::{Application, ResourceStatus};
use headway_model::settings::Settings;
use headway_model::{GroupKind, ObjectKey, ObjectType};
use headway_plan::comparison::Comparison;
use headway_plan::diff_rules::DiffRules;
use headway_plan::options::SyncOptions;
use headway_plan::policy::Placement;
use headway_plan::target::Targets;
use headway_plan::work::namespace_key;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::assess::Assessment;
use super::awaited::Awaited;
use super::kinds::WatchedKinds;
use crate::claims::Claimant;
use crate::context::Context;
use crate::peers::Peer;

/// How many of one Application's objects may wait for the server at once.
pub(super) const REQUESTS_AT_ONCE: usize = 8;

pub(super) struct Subject<'a> {
    pub context: &'a Context,
    /// The destination.
    pub cluster: &'a Cluster,
    pub app: &'a Application,
    pub instance: &'a Arc<str>,
    pub wake: &'a Arc<Notify>,
    pub settings: &'a Settings,
    pub discovery: &'a Discovery,
    pub placement: &'a Placement,
    /// Of the newest render.
    pub revisions: &'a [String],
}

impl Subject<'_> {
    pub fn excludes(&self, kind: &GroupKind) -> bool {
        self.settings.resource_filter.excludes(kind, &self.placement.cluster.server)
    }

    /// The destination namespace, where a sync may have to create it.
    fn namespace_to_watch(&self) -> Option<ObjectKey> {
        let requested = self.app.operation.iter().flat_map(|operation| &operation.sync).flat_map(|sync| sync.options());
        let creates = SyncOptions::parse(self.app.spec.sync_options()).create_namespace
            || SyncOptions::parse(requested).create_namespace;
        Some(self.app.spec.destination.namespace())
            .filter(|name| creates && !name.is_empty() && self.placement.cluster.scope.includes(""))
            .map(namespace_key)
    }
}

#[derive(Default)]
pub(super) struct Comparisons {
    pub latest: Option<Arc<Comparison>>,
    pub for_sync: Option<Arc<Comparison>>,
    pub peers_caught_up: bool,
    /// Objects that were declared and no longer are, and stay because they lack our marks or are credentials.
    pub released: Vec<ObjectKey>,
    /// Set where something could not be read that no watch will announce.
    pub look_again_at: Option<Timestamp>,
}

#[derive(Default)]
pub(super) struct Comparer {
    pub kinds: WatchedKinds,
    /// As of the last comparison.
    pub rules: DiffRules,
    pub assessments: Mutex<HashMap<ObjectKey, Assessment>>,
}

impl Comparer {
    pub async fn compare(
        &mut self,
        subject: &Subject<'_>,
        targets: Option<Arc<Targets>>,
        sync_targets: Option<Arc<Targets>>,
        claimant: &mut Claimant,
        peer: &Peer,
        awaited: &mut Awaited,
    ) -> Comparisons {
        let namespace = subject.namespace_to_watch().map(|key| (ObjectType::new("v1", "Namespace"), key));
        let declared = || [&targets, &sync_targets].into_iter().flatten().flat_map(|targets| &targets.objects);
        let hooks = || [&targets, &sync_targets].into_iter().flatten().flat_map(|targets| targets.running_hooks());
        let wanted = declared().chain(hooks()).map(|target| (target.object_type(), &target.key));
        self.kinds.follow(subject, wanted.chain(namespace.iter().map(|(object_type, key)| (object_type, key))));
        if let Some(look_again_at) = self.kinds.pending(subject.app) {
            return Comparisons { look_again_at, ..Comparisons::default() };
        }
        self.rules = DiffRules::of(subject.app, subject.settings);
        let candidates = self.kinds.candidates(subject);
        let declared_keys: HashSet<&ObjectKey> = declared().map(|target| &target.key).collect();
        let hook_keys: HashSet<&ObjectKey> = hooks().map(|hook| &hook.key).collect();
        let is_known =
            |key: &ObjectKey| declared_keys.contains(key) || hook_keys.contains(key) || candidates.contains_key(key);
        self.assessments.get_mut().retain(|key, _| is_known(key));
        let is_undeclared = |key: &&ObjectKey| {
            targets.as_ref().is_none_or(|targets| !targets.declares(key))
                || sync_targets.as_ref().is_some_and(|targets| !targets.declares(key))
        };
        let leftovers: HashSet<ObjectKey> = candidates.keys().filter(is_undeclared).cloned().collect();
        let may_delete =
            !leftovers.is_empty() && (targets.is_some() || sync_targets.is_some() || subject.app.is_being_deleted());
        let shares = || declared().any(|target| claimant.other_declarer(&target.key, None).is_some());
        // Asked before the claims are read: a peer that has caught up has made its claims.
        let peers_caught_up = (may_delete || shares()) && peer.all_caught_up(subject.revisions);
        claimant.watch_leftovers(leftovers);

        let namespace = match &namespace {
            Some((object_type, key)) => Some(self.observe(subject, claimant, object_type, key, None).await.0.live),
            None => None,
        };
        let mut look_again_at = None;
        let mut compare = async |targets: &Option<Arc<Targets>>| {
            let declared = targets.iter().flat_map(|targets| &targets.objects);
            let declared = declared.map(|target| (target.object_type(), &target.key, Some(target)));
            let undeclared =
                candidates.iter().filter(|(key, _)| targets.as_ref().is_none_or(|targets| !targets.declares(key)));
            let objects = declared.chain(undeclared.map(|(key, object_type)| (object_type, key, None)));
            let hooks = || targets.iter().flat_map(|targets| targets.running_hooks());
            let looks: Vec<_> = objects
                .chain(hooks().map(|hook| (hook.object_type(), &hook.key, None)))
                .map(|(object_type, key, target)| self.observe(subject, claimant, object_type, key, target))
                .collect();
            let (mut resources, times): (Vec<_>, Vec<_>) =
                futures::stream::iter(looks).buffered(REQUESTS_AT_ONCE).unzip().await;
            look_again_at = times.into_iter().flatten().chain(look_again_at).min();
            let hook_namesakes = resources.split_off(resources.len() - hooks().count());
            awaited.correct_children(subject, &mut resources);
            let comparison =
                Comparison::new(resources, targets.clone(), subject.app, subject.placement, subject.settings);
            let comparison = Comparison { namespace: namespace.clone(), hook_namesakes, ..comparison };
            Arc::new(Comparison {
                is_namespace_outdated: self.is_namespace_outdated(subject.app, &comparison),
                ..comparison
            })
        };
        let latest = compare(&targets).await;
        let for_sync = match (&targets, &sync_targets) {
            (_, None) => None,
            (Some(targets), Some(same)) if Arc::ptr_eq(targets, same) => Some(latest.clone()),
            _ => Some(compare(&sync_targets).await),
        };
        if targets.is_some() {
            self.kinds.note_compared();
        }
        let released = subject.app.inventory().iter().filter(|entry| entry.hook != Some(true));
        let released = released
            .map(ResourceStatus::key)
            .filter(|key| !is_known(key) && self.kinds.exists(key) && claimant.other_declarer(key, None).is_none());
        let released = released.chain(latest.released_credentials(subject.app).filter(|_| may_delete)).collect();
        Comparisons { latest: Some(latest), for_sync, peers_caught_up, released, look_again_at }
    }
}
