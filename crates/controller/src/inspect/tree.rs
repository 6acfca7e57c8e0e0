//! Gathers an Application's resource tree, once or whenever it changes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use headway_cluster::Served;
use headway_model::application::{HealthCode, HealthStatus, ResourceStatus};
use headway_model::{GroupKind, ObjectKey, ObjectType};
use headway_plan::health::script;
use headway_plan::live::Facts;
use headway_plan::orphans;
use headway_plan::tree::{Families, Node, Offspring, Tree, offspring};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::live::Reader;
use super::survey::{Roll, Scope, Scripted, Survey};
use super::{Inspection, REQUESTS_AT_ONCE, Trouble};

/// For the first lists. A kind that takes longer is missing from this one answer.
const LIST_PATIENCE: Duration = Duration::from_secs(10);
/// A rollout changes many objects at once.
const SETTLE: Duration = Duration::from_millis(250);
/// For objects that no watch covers.
const POLL: Duration = Duration::from_secs(5);
/// For changes of the project and the settings.
const RECHECK: Duration = Duration::from_secs(60);

type Recorded<'a> = (ObjectType, ObjectKey, &'a ResourceStatus);

/// What a tree was made from. Keeping it keeps those watches running.
pub struct TreeWatch {
    reader: Reader,
    wake: Arc<Notify>,
    surveys: Vec<(Arc<Survey>, watch::Receiver<Roll>)>,
}

impl TreeWatch {
    /// Returns when the tree may have changed, apart from changes to the Application itself.
    pub async fn changed(&mut self) {
        let patience = if self.reader.hears_of_every_change() { RECHECK } else { POLL };
        let mut surveys: FuturesUnordered<_> = self.surveys.iter_mut().map(|(_, roll)| roll.changed()).collect();
        tokio::select! {
            Some(_) = surveys.next() => {}
            () = self.wake.notified() => {}
            () = sleep(patience) => {}
        }
        sleep(SETTLE).await;
    }
}

impl Inspection {
    pub async fn tree(&self) -> Result<Tree, Trouble> {
        Ok(self.watch_tree().await?.0)
    }

    pub async fn watch_tree(&self) -> Result<(Tree, TreeWatch), Trouble> {
        self.require_contact()?;
        let (recorded, wake) = (self.recorded(), Arc::new(Notify::new()));
        let reader = Reader::new(self, recorded.iter().map(|(object_type, key, _)| (object_type, key)), &wake);
        let mut surveys = self.join_surveys(recorded.iter().map(|(_, key, _)| key));
        let listed = async {
            for (_, roll) in &mut surveys {
                let _ = roll.wait_for(|roll| roll.is_known).await;
            }
        };
        let _ = timeout(LIST_PATIENCE, listed).await;
        let roots = self.roots(&reader, &recorded).await;

        let (mut seen, mut scripted) = (Vec::new(), HashMap::new());
        for (_, roll) in &mut surveys {
            for object in roll.borrow_and_update().objects.values() {
                seen.push(object.node.clone());
                scripted.extend(object.scripted.clone().map(|it| (object.node.id.uid.clone(), it)));
            }
        }
        let root_count = roots.len();
        let families = Families::new(&seen);
        let mut tree = Tree {
            nodes: families.descend(roots, |key| self.may_see(key)),
            orphaned_nodes: families.descend(self.orphans(&families), |key| self.may_see(key)),
        };
        for node in tree.nodes.iter_mut().chain(&mut tree.orphaned_nodes).skip(root_count) {
            if let Some(scripted) = scripted.get(&node.id.uid) {
                self.judge(node, scripted).await;
            }
        }
        Ok((tree, TreeWatch { reader, wake, surveys }))
    }

    /// The health of each object of `status.resources` that has one. The status leaves it out, to save writes.
    pub async fn health(&self) -> Result<HashMap<ObjectKey, HealthStatus>, Trouble> {
        self.require_contact()?;
        let recorded = self.recorded();
        let reader =
            Reader::new(self, recorded.iter().map(|(object_type, key, _)| (object_type, key)), &Arc::default());
        Ok(self
            .roots(&reader, &recorded)
            .await
            .into_iter()
            .filter_map(|node| Some((node.id.key(), node.health?)))
            .collect())
    }

    fn recorded(&self) -> Vec<Recorded<'_>> {
        let recorded = self.app.inventory().iter().map(|entry| (entry.object_type(), entry.key(), entry));
        recorded.filter(|(_, key, _)| self.may_see(key)).collect()
    }

    async fn roots(&self, reader: &Reader, recorded: &[Recorded<'_>]) -> Vec<Node> {
        let roots: Vec<_> = recorded.iter().map(|recorded| self.root(reader, recorded)).collect();
        let roots: Vec<Option<Node>> = futures::stream::iter(roots).buffered(REQUESTS_AT_ONCE).collect().await;
        roots.into_iter().flatten().collect()
    }

    /// None for a hook or a leftover that is gone.
    async fn root(&self, reader: &Reader, (object_type, key, entry): &Recorded<'_>) -> Option<Node> {
        let version = &object_type.version;
        let object = match reader.read(self, object_type, key).await {
            Ok(Some(object)) => object,
            Ok(None) if entry.hook == Some(true) || entry.requires_pruning == Some(true) => return None,
            Ok(None) => return Some(Node::lacking(key, version, HealthCode::Missing, None)),
            Err(error) => return Some(Node::lacking(key, version, HealthCode::Unknown, Some(error.to_string()))),
        };
        let mut node = Node::of(object_type, &object, &self.settings.tracking);
        if self.has_health_script(&key.kind) && script::applies_to(&object) {
            self.judge(&mut node, &Scripted { object, verdict: Default::default() }).await;
        }
        Some(node)
    }

    fn has_health_script(&self, kind: &GroupKind) -> bool {
        self.context.customizations.health_script(&self.settings.scripts, kind).is_some()
    }

    async fn judge(&self, node: &mut Node, scripted: &Scripted) {
        let customizations = &self.context.customizations;
        let Some(check) = customizations.health_script(&self.settings.scripts, &node.id.key().kind) else { return };
        let known = scripted.verdict.lock().clone().filter(|(judged_by, _)| *judged_by == check);
        if let Some((_, health)) = known {
            return node.set_health(health);
        }
        let (verdict, mut facts) = (customizations.judge(&check, &scripted.object).await, Facts::default());
        script::record(verdict.health, &mut facts);
        *scripted.verdict.lock() = verdict.is_lasting.then(|| (check, facts.health.clone()));
        node.set_health(facts.health);
    }

    /// The destination namespace, where the project asks for its orphans.
    fn namespace_of_orphans(&self) -> Option<&str> {
        self.placement.policy.project.spec.orphaned_resources.as_ref()?;
        Some(self.app.spec.destination.namespace()).filter(|name| !name.is_empty())
    }

    fn orphans(&self, families: &Families<'_>) -> Vec<Node> {
        let Some(namespace) = self.namespace_of_orphans() else { return Vec::new() };
        let is_stray = |node: &&Node| node.owner.as_ref().is_none_or(|it| !self.context.slots.lock().contains_key(it));
        let strays: BTreeMap<_, _> =
            families.heads(namespace).into_iter().filter(is_stray).map(|it| (it.id.key(), it)).collect();
        let claims = self.context.claims.join(&self.placement.cluster.server, Arc::default(), Arc::default());
        let keys = strays.keys().filter(|key| claims.other_declarer(key, None).is_none()).cloned().collect();
        orphans::reportable(&self.app, &self.placement, keys)
            .iter()
            .filter_map(|key| strays.get(key).copied().cloned())
            .collect()
    }

    fn join_surveys<'a>(
        &self,
        roots: impl Iterator<Item = &'a ObjectKey>,
    ) -> Vec<(Arc<Survey>, watch::Receiver<Roll>)> {
        let destination = self.app.spec.destination.namespace();
        let mut everything_in: HashSet<&str> = self.namespace_of_orphans().into_iter().collect();
        let mut wanted = BTreeSet::new();
        for ObjectKey { kind, namespace, .. } in roots {
            match offspring(kind) {
                Offspring::Only(kinds) => {
                    wanted.extend(kinds.iter().map(|(group, kind)| (namespace.as_str(), GroupKind::new(group, kind))));
                }
                Offspring::Any if namespace.is_empty() => everything_in.extend(["", destination]),
                Offspring::Any => _ = everything_in.insert(namespace),
            }
        }
        for namespace in everything_in {
            wanted.extend(self.discovery.kinds().map(|(kind, _)| (namespace, kind.clone())));
        }
        let join = |(namespace, kind): (&str, GroupKind)| {
            let fits = |served: &&Served| served.watchable && served.namespaced != namespace.is_empty();
            let served = self.discovery.versions(&kind).first().filter(fits)?;
            // Definitions are large, and derive from nothing that an Application would show.
            let is_wanted = self.cluster.scope().includes(namespace) && !self.excludes(&kind) && !kind.is_crd();
            let is_permitted = namespace.is_empty() || self.placement.check_namespace(namespace).is_ok();
            let scope = (is_wanted && is_permitted).then(|| Scope {
                connection: self.cluster.id(),
                keeps_objects: self.has_health_script(&kind),
                object_type: ObjectType { kind: kind.clone(), version: served.version.clone() },
                namespace: namespace.to_owned(),
                tracking: self.settings.tracking.clone(),
            })?;
            let survey = self.context.inspections.surveys.join(&self.cluster, served, scope);
            let roll = survey.roll.clone();
            Some((survey, roll))
        };
        wanted.into_iter().filter_map(join).collect()
    }
}
