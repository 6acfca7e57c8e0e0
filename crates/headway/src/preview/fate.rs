//! What becomes of an object, an Application or a set that the head no longer declares.

use std::collections::HashMap;

use headway_model::ObjectKey;
use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_model::application_set::set_annotation::MAX_DELETIONS;
use headway_model::names::IN_CLUSTER_SERVER;
use headway_plan::deletion::cascade;
use headway_plan::hook::Hook;
use headway_plan::options::{Guard, SyncOptions};
use headway_plan::rollout::Steps;
use headway_plan::set::{Policy, preserves_resources};
use headway_plan::target::Target;
use headway_plan::write::Propagation;

use super::world::{Id, Node, World};

/// Each with its reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Deleted(String),
    /// It is deleted once a person has acted.
    Awaits(String),
    Stays(String),
}

pub(super) struct Fates<'a> {
    base: &'a World,
    head: &'a World,
    /// Who declares each object of each cluster at the head, and who declares anything in each namespace.
    claims: HashMap<(&'a str, &'a ObjectKey), Vec<&'a Id>>,
    tenants: HashMap<(&'a str, &'a str), Vec<&'a Id>>,
    /// How many Applications each set no longer generates.
    dropped: HashMap<&'a str, usize>,
}

impl<'a> Fates<'a> {
    pub fn new(base: &'a World, head: &'a World) -> Self {
        let mut fates = Self { base, head, claims: HashMap::new(), tenants: HashMap::new(), dropped: HashMap::new() };
        for (id, node) in &head.nodes {
            for (key, _) in node.objects.iter().filter(|(_, target)| target.directives.hook == Hook::No) {
                fates.claims.entry((&node.cluster, key)).or_default().push(id);
                fates.tenants.entry((&node.cluster, &key.namespace)).or_default().push(id);
            }
        }
        for (id, node) in base.nodes.iter().filter(|(_, node)| base.set_of(node).is_some()) {
            let is_kept = head.nodes.get(id).is_some_and(|now| now.parent == node.parent && now.lingers.is_none());
            if let Some(set) = node.parent.as_ref().filter(|_| !is_kept) {
                *fates.dropped.entry(&set.name).or_default() += 1;
            }
        }
        fates
    }

    /// The topmost of the nodes that stay, though the head lacks them.
    pub fn survivors(&self) -> Vec<Node> {
        let stays =
            |id: &Id| self.of_node(id).filter(|it| matches!(it, Fate::Stays(_)) && !self.head.nodes.contains_key(id));
        let topmost = self.base.nodes.iter().filter(|(_, node)| node.parent.as_ref().and_then(stays).is_none());
        let survivor = |(id, node): (&Id, &Node)| {
            let parent = node.parent.clone().filter(|parent| self.head.nodes.contains_key(parent));
            Some(Node { lingers: Some(stays(id)?), is_root: false, ..Node::new(node.declaration.clone(), parent) })
        };
        topmost.filter_map(survivor).collect()
    }

    /// Whether the set that owns it deletes it, although something else now declares it.
    pub fn is_replaced(&self, id: &Id) -> bool {
        let Some((before, now)) = self.base.nodes.get(id).zip(self.head.nodes.get(id)) else { return false };
        self.base.set_of(before).is_some()
            && before.parent != now.parent
            && now.lingers.is_none()
            && matches!(self.of_node(id), Some(Fate::Deleted(_) | Fate::Awaits(_)))
    }

    /// For a node that its parent no longer declares. None where a failure at the head hides whether that is so.
    pub fn of_node(&self, id: &Id) -> Option<Fate> {
        let node = self.base.nodes.get(id)?;
        let Some(parent_id) = &node.parent else {
            return Some(Fate::Awaits("the file no longer holds it, and it goes when someone deletes it".to_owned()));
        };
        let parent = self.base.nodes.get(parent_id)?;
        let successor = self.head.nodes.get(parent_id).filter(|_| !self.is_replaced(parent_id));
        match (node.key.as_ref().and_then(|key| parent.objects.get(key)), successor) {
            (_, Some(successor)) if successor.failure.is_some() => None,
            (Some(target), Some(successor)) => Some(self.of_leftover(parent_id, target, parent, successor)),
            (Some(target), None) => Some(self.of_dependent(parent_id, target, parent, &self.of_node(parent_id)?)),
            (None, Some(set)) => Some(self.of_dropped(node, parent_id, set)),
            (None, None) => Some(match self.of_node(parent_id)? {
                _ if self.is_orphaning(parent) => Fate::Stays("its set lets go of it".to_owned()),
                fate => along_with(parent_id, &fate),
            }),
        }
    }

    /// For an object whose Application stays.
    pub fn of_leftover(&self, id: &Id, target: &Target, before: &Node, now: &Node) -> Fate {
        let Some(app) = now.application() else { return Fate::Stays("its Application is not known".to_owned()) };
        let guard = options(app, target).prune;
        let steps = self.head.set_of(now).and_then(Steps::of);
        let automated = app.spec.automated().filter(|_| !app.is_frozen());
        let declares_nothing = now.objects.values().all(|target| target.directives.hook != Hook::No);
        let awaits = |reason: &str| Fate::Awaits(format!("{reason}, so it waits for a sync with pruning"));
        match automated {
            _ if before.cluster != now.cluster => {
                Fate::Stays(format!("its Application leaves the cluster {}", before.cluster))
            }
            _ if let Some(reason) = self.spared(id, target, before) => Fate::Stays(reason),
            _ if guard == Some(Guard::Never) => Fate::Stays("it has the option Prune=false".to_owned()),
            _ if steps.is_some_and(|steps| steps.step_of(app.metadata.labels.as_ref()).is_none()) => {
                awaits("no step of the rollout selects its Application")
            }
            None => awaits("automated sync is off"),
            Some(policy) if policy.prune != Some(true) => awaits("automated pruning is off"),
            Some(policy) if declares_nothing && policy.allow_empty != Some(true) => {
                awaits("its Application would be empty and `allowEmpty` is off")
            }
            Some(_) if guard == Some(Guard::Confirm) => Fate::Awaits("it has the option Prune=confirm".to_owned()),
            Some(_) => Fate::Deleted(with_consequence("automated sync prunes it", target)),
        }
    }

    /// For an object whose Application has this fate.
    pub fn of_dependent(&self, id: &Id, target: &Target, owner: &Node, fate: &Fate) -> Fate {
        let Some(app) = owner.application() else { return Fate::Stays("its Application is not known".to_owned()) };
        let is_its_owner = target.key.kind.is_application() && target.key.name == app.name();
        match (options(app, target).delete, along_with(id, fate)) {
            _ if cascade(app).is_none() => Fate::Stays("its Application has no resources finalizer".to_owned()),
            _ if self.head.set_of(owner).is_some_and(preserves_resources) => {
                Fate::Stays("its set has `preserveResourcesOnDeletion`".to_owned())
            }
            _ if self.is_unregistered(&owner.cluster) => Fate::Stays("its cluster is no longer registered".to_owned()),
            (_, fate) if is_its_owner => fate,
            _ if let Some(reason) = self.spared(id, target, owner) => Fate::Stays(reason),
            _ if target.directives.kept_by_helm => Fate::Stays("its Helm resource policy is `keep`".to_owned()),
            (Some(Guard::Never), _) => Fate::Stays("it has the option Delete=false".to_owned()),
            (Some(Guard::Confirm), Fate::Deleted(_)) => Fate::Awaits("it has the option Delete=confirm".to_owned()),
            (_, Fate::Deleted(reason)) => Fate::Deleted(with_consequence(&reason, target)),
            (_, fate) => fate,
        }
    }

    /// For an Application whose set stays.
    fn of_dropped(&self, node: &Node, id: &Id, successor: &Node) -> Fate {
        let (name, generated) = (node.application().map_or("", Application::name), &successor.generated);
        let set = successor.set();
        let may_delete =
            set.and_then(|set| Policy::of(set, &self.head.parameters).ok()).is_some_and(|it| it.may_delete);
        let limit = set.and_then(|set| set.annotation(MAX_DELETIONS)?.trim().parse().ok());
        let count = self.dropped.get(id.name.as_str()).copied().unwrap_or_default();
        if generated.skipped.iter().any(|skipped| skipped.name == name) {
            Fate::Stays(format!("{id} skips it as invalid"))
        } else if !generated.names_all() || (generated.applications.is_empty() && !generated.skipped.is_empty()) {
            Fate::Stays(format!("{id} generates an invalid Application, which may be meant for it"))
        } else if !may_delete {
            Fate::Stays(format!("{id} no longer generates it, but its policy keeps it"))
        } else if limit.is_some_and(|limit: usize| count > limit) {
            Fate::Awaits(format!("{id} drops {count} Applications, more than {MAX_DELETIONS} allows without approval"))
        } else {
            Fate::Deleted(format!("{id} no longer generates it"))
        }
    }

    /// Why neither a prune nor a deletion touches the object.
    fn spared(&self, id: &Id, target: &Target, owner: &Node) -> Option<String> {
        let other = |ids: Option<&Vec<&'a Id>>| ids?.iter().copied().find(|other| *other != id);
        let (key, cluster) = (&target.key, owner.cluster.as_str());
        if target.directives.hook != Hook::No {
            Some("it is a hook, and no longer runs".to_owned())
        } else if key.kind.is_crd() {
            Some("a CustomResourceDefinition is never pruned".to_owned())
        } else if let Some(other) = other(self.claims.get(&(cluster, key))) {
            Some(format!("{other} declares it"))
        } else {
            let tenant = other(self.tenants.get(&(cluster, key.name.as_str())).filter(|_| key.kind.is_namespace()));
            tenant.map(|tenant| format!("{tenant} has objects in it"))
        }
    }

    fn is_unregistered(&self, server: &str) -> bool {
        server != IN_CLUSTER_SERVER && self.base.servers.contains(server) && !self.head.servers.contains(server)
    }

    /// Whether the set is pruned in a way that leaves what it owns. In the foreground, which is the default,
    /// Kubernetes deletes the Applications before a policy can save them.
    fn is_orphaning(&self, node: &Node) -> bool {
        let pruner = node.parent.as_ref().and_then(|id| self.head.nodes.get(id)?.application());
        let protects = |set: &ApplicationSet| {
            !set.finalizers().is_empty()
                && Policy::of(set, &self.head.parameters).is_ok_and(|policy| !policy.may_delete)
        };
        match pruner.and_then(|app| SyncOptions::parse(app.spec.sync_options()).propagation) {
            Some(Propagation::Orphan) => true,
            Some(Propagation::Background) => node.set().is_some_and(protects),
            Some(Propagation::Foreground) | None => false,
        }
    }
}

fn options(app: &Application, target: &Target) -> SyncOptions {
    SyncOptions::parse(app.spec.sync_options()).for_object(&target.directives.options)
}

fn along_with(owner: &Id, fate: &Fate) -> Fate {
    match fate {
        Fate::Deleted(_) => Fate::Deleted(format!("it goes with {owner}")),
        Fate::Awaits(_) => Fate::Awaits(format!("it goes with {owner}")),
        Fate::Stays(_) => Fate::Stays(format!("{owner} stays")),
    }
}

fn with_consequence(reason: &str, target: &Target) -> String {
    if target.key.kind.is_namespace() { format!("{reason}, and all that is in it goes too") } else { reason.to_owned() }
}
