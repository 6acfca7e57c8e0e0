//! Follows Applications and sets to all that they declare, and on from there.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::{StreamExt, stream};
use headway_model::application::{Application, Destination};
use headway_model::cluster::RegisteredCluster;
use headway_model::names::GROUP;
use headway_model::{Manifest, ObjectKey};
use headway_plan::hook::Hook;
use headway_plan::set::Policy;
use headway_plan::target::Target;

use super::fate::Fates;
use super::pinning::Pinning;
use super::world::{Declaration, Id, Node, World};
use crate::appset::describe;
use crate::documents::{Documents, typed};
use crate::offline::{APPLICATIONS_AT_ONCE, Workbench};

const MAX_DEPTH: usize = 16;
const MAX_NODES: usize = 50_000;

type Objects = BTreeMap<ObjectKey, Arc<Target>>;

pub(super) struct Expander<'a> {
    workbench: &'a Workbench,
    pinning: &'a Pinning,
    home: &'a str,
    /// What is deployed now, where this is the head.
    base: Option<&'a World>,
    world: World,
    applications: Vec<Id>,
    sets: Vec<Id>,
}

/// Headway's namespace, as far as the roots tell.
pub(super) fn home_of(documents: &Documents) -> String {
    let of_sets = documents.sets.iter().map(|set| set.namespace());
    let mut namespaces = documents.applications.iter().map(Application::namespace).chain(of_sets);
    namespaces.find(|namespace| !namespace.is_empty()).unwrap_or("argocd").to_owned()
}

impl<'a> Expander<'a> {
    pub fn new(workbench: &'a Workbench, pinning: &'a Pinning, home: &'a str, base: Option<&'a World>) -> Self {
        let world = World { parameters: workbench.surroundings.settings.parameters.clone(), ..World::default() };
        Self { workbench, pinning, home, base, world, applications: Vec::new(), sets: Vec::new() }
    }

    pub async fn expand(mut self, mut documents: Documents) -> World {
        let applications = std::mem::take(&mut documents.applications).into_iter().map(Arc::new);
        let sets = std::mem::take(&mut documents.sets).into_iter().map(Arc::new);
        for root in applications.map(Declaration::Application).chain(sets.map(Declaration::Set)) {
            self.add(Node::new(root, None));
        }
        loop {
            // Applications go first, since they may declare the cluster Secrets that the sets ask for.
            while !self.applications.is_empty() {
                self.render(&mut documents).await;
            }
            if !self.sets.is_empty() {
                self.generate(&Arc::new(documents.clone())).await;
                continue;
            }
            self.locate(&documents.clusters());
            if !self.add_survivors() {
                return self.world;
            }
        }
    }

    /// A destination that is written as before keeps its cluster, whether or not that gains or loses a Secret.
    fn locate(&mut self, clusters: &[RegisteredCluster]) {
        self.world.servers = clusters.iter().map(|cluster| cluster.server.clone()).collect();
        for (id, node) in &mut self.world.nodes {
            let Some(destination) = node.application().map(|app| &app.spec.destination) else { continue };
            let is_same = |app: &Application| written(&app.spec.destination) == written(destination);
            let before =
                self.base.and_then(|base| base.nodes.get(id)).filter(|it| it.application().is_some_and(is_same));
            node.cluster = match (before, headway_plan::clusters::find(destination, clusters)) {
                (Some(before), _) => before.cluster.clone(),
                (None, Ok(cluster)) => cluster.server,
                (None, Err(_)) => written(destination),
            };
        }
    }

    /// What nothing declares any more and nothing deletes goes on following the repository.
    fn add_survivors(&mut self) -> bool {
        let Some(base) = self.base else { return false };
        let (count, survivors) = (self.world.nodes.len(), Fates::new(base, &self.world).survivors());
        survivors.into_iter().for_each(|node| self.add(node));
        self.world.nodes.len() > count
    }

    fn add(&mut self, node: Node) {
        let id = node.declaration.id(self.home);
        let ancestors: Vec<_> = node.parent.iter().flat_map(|it| self.world.lineage(it)).map(|(id, _)| id).collect();
        let (is_a_cycle, depth, count) = (ancestors.contains(&&id), ancestors.len(), self.world.nodes.len());
        match self.world.nodes.get_mut(&id) {
            // An Application that manages itself is common, and shows among its own objects.
            Some(_) if is_a_cycle => {}
            Some(known) if known.parent.is_none() && node.parent.is_some() => {
                (known.parent, known.key) = (node.parent, node.key)
            }
            Some(known) if known.declaration != node.declaration => {
                let place = node.parent.map_or("the file".to_owned(), |parent| parent.to_string());
                known.warnings.push(format!("{place} declares it once more, and differently; the first is shown"));
            }
            Some(_) => {}
            None if depth > MAX_DEPTH || count >= MAX_NODES => {
                let cause = format!("it leads more than {MAX_DEPTH} levels deep, or to over {MAX_NODES} Applications");
                node.parent.iter().for_each(|parent| self.fail(parent, cause.clone()));
            }
            None => {
                if node.set().is_some() { &mut self.sets } else { &mut self.applications }.push(id.clone());
                self.world.nodes.insert(id, node);
            }
        }
    }

    fn fail(&mut self, id: &Id, cause: String) {
        if let Some(node) = self.world.nodes.get_mut(id) {
            node.failure.get_or_insert(cause);
        }
    }

    async fn render(&mut self, documents: &mut Documents) {
        let ids = std::mem::take(&mut self.applications);
        let renders = stream::iter(&ids).map(|id| self.objects_of(id)).buffered(APPLICATIONS_AT_ONCE);
        let results: Vec<_> = renders.collect().await;
        for (id, result) in ids.iter().zip(results) {
            let (objects, warnings) = match result {
                Ok(rendered) => rendered,
                Err(error) => {
                    self.fail(id, error.to_string());
                    continue;
                }
            };
            for (key, target) in objects.iter().filter(|(_, target)| target.directives.hook != Hook::NeverApplied) {
                match declaration_in(target) {
                    Some(Ok(child)) => self.add(Node { key: Some(key.clone()), ..Node::new(child, Some(id.clone())) }),
                    Some(Err(error)) => self.fail(id, error.to_string()),
                    None if key.namespace == self.home => documents.add(placed(target)),
                    None => {}
                }
            }
            if let Some(node) = self.world.nodes.get_mut(id) {
                node.objects = objects;
                node.warnings.extend(warnings);
            }
        }
    }

    async fn objects_of(&self, id: &Id) -> anyhow::Result<(Objects, Vec<String>)> {
        let Some(app) = self.world.nodes.get(id).and_then(Node::application) else { return Ok(Default::default()) };
        // A chart from elsewhere cannot depend on the change, and may well render differently each time.
        let is_remote = app.spec.sources().iter().all(|it| it.chart.is_some() || it.repo_url.starts_with("oci://"));
        let before = self.base.and_then(|base| base.nodes.get(id)).filter(|node| is_remote && node.failure.is_none());
        let is_same = |other: &Application| {
            (other.spec.sources(), &other.spec.destination) == (app.spec.sources(), &app.spec.destination)
        };
        if let Some(before) = before.filter(|node| node.application().is_some_and(is_same)) {
            return Ok((before.objects.clone(), Vec::new()));
        }
        let targets = self.workbench.render(&self.pinning.application(app)).await?;
        let objects = targets.objects.into_iter().chain(targets.hooks).map(|target| {
            let mut key = target.key.clone();
            if key.name.is_empty() {
                key.name =
                    target.manifest.to_value()["metadata"]["generateName"].as_str().unwrap_or_default().to_owned();
            }
            (key, target)
        });
        Ok((objects.collect(), targets.notices.into_iter().map(|notice| notice.message).collect()))
    }

    async fn generate(&mut self, documents: &Arc<Documents>) {
        let ids = std::mem::take(&mut self.sets);
        let sets = ids.iter().filter_map(|id| Some((id, self.world.nodes.get(id)?.set()?)));
        let (workbench, pinning, parameters) = (self.workbench, self.pinning, &self.world.parameters);
        let work = stream::iter(sets).map(|(id, set)| async move {
            let policy = Policy::of(set, parameters).map_err(anyhow::Error::msg);
            let generated = workbench.generate(&pinning.set(set), documents).await;
            (id, policy.and_then(|policy| Ok((policy, generated?))))
        });
        let results: Vec<_> = work.buffered(APPLICATIONS_AT_ONCE).collect().await;
        for (id, result) in results {
            let (policy, generated) = match result {
                Ok(result) => result,
                Err(error) => {
                    self.fail(id, error.to_string());
                    continue;
                }
            };
            let mut warnings: Vec<_> =
                generated.warnings.iter().cloned().chain(generated.skipped.iter().map(describe)).collect();
            for app in generated.applications.iter() {
                let mut child = Declaration::Application(Arc::new(app.clone()));
                let existing = self.base.and_then(|base| base.nodes.get(&child.id(self.home)));
                if let Some(existing) = existing.filter(|it| !policy.may_update && it.declaration != child) {
                    warnings
                        .push(format!("its policy forbids updates, so the Application {} keeps its spec", app.name()));
                    child = existing.declaration.clone();
                }
                self.add(Node::new(child, Some(id.clone())));
            }
            if let Some(node) = self.world.nodes.get_mut(id) {
                node.generated = generated;
                node.warnings.extend(warnings);
            }
        }
    }
}

fn declaration_in(target: &Target) -> Option<anyhow::Result<Declaration>> {
    match (target.key.kind.group.as_str(), target.key.kind.kind.as_str()) {
        (GROUP, "Application") => Some(typed(&placed(target)).map(Declaration::Application)),
        (GROUP, "ApplicationSet") => Some(typed(&placed(target)).map(Declaration::Set)),
        _ => None,
    }
}

/// The manifest, in the namespace that it goes to.
pub(super) fn placed(target: &Target) -> Manifest {
    let mut object = target.manifest.to_value();
    if !target.key.namespace.is_empty() {
        object["metadata"]["namespace"] = target.key.namespace.as_str().into();
    }
    Manifest::new(&object, target.manifest.origin.clone()).unwrap_or_else(|_| target.manifest.clone())
}

fn written(destination: &Destination) -> String {
    [destination.server().trim_end_matches('/'), destination.name()].concat()
}
