//! Turns rendered manifests into the objects that one Application wants in one cluster.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use headway_model::application::{Application, ConditionType};
use headway_model::names::annotation;
use headway_model::settings::Settings;
use headway_model::{Digest, Digester, GroupKind, Manifest, Marks, ObjectKey, ObjectType, Tracking};
use serde_json::{Map, Value};

use crate::diff;
use crate::hook::Hook;
use crate::notice::Notice;
use crate::options::Directives;
use crate::takeover::{self, Home};

/// Who claims objects, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claimant {
    pub instance: Arc<str>,
    pub destination_namespace: String,
    pub tracking: Tracking,
}

impl Claimant {
    pub fn of(app: &Application, settings: &Settings) -> Self {
        Self {
            instance: settings.instance_of(app).into(),
            destination_namespace: app.spec.destination.namespace().to_owned(),
            tracking: settings.tracking.clone(),
        }
    }
}

/// One declared object.
#[derive(Debug)]
pub struct Target {
    pub key: ObjectKey,
    /// Its kind is namespaced, but neither the manifest nor the destination says where it goes.
    pub lacks_namespace: bool,
    pub directives: Directives,
    /// Covers everything that `marked` returns.
    pub digest: Digest,
    /// For a CRD, what it defines.
    pub defines: Option<Box<Definition>>,
    pub manifest: Manifest,
    pub claimant: Arc<Claimant>,
    /// Its place in the render.
    position: usize,
    /// Where it is not, the kind is taken to be namespaced.
    is_scope_known: bool,
}

#[derive(Debug)]
pub struct Definition {
    pub kind: GroupKind,
    pub versions: Vec<String>,
    pub namespaced: bool,
}

#[derive(Debug, Default)]
pub struct Targets {
    /// Sorted by key. Hooks are not among them.
    pub objects: Vec<Arc<Target>>,
    /// Also those that are never applied.
    pub hooks: Vec<Arc<Target>>,
    pub notices: Vec<Notice>,
    /// Argo CD's own, which are left alone. Sorted.
    pub replaced: Box<[ObjectKey]>,
}

/// What the destination says of a kind.
pub trait Kinds {
    /// None where the cluster does not serve the kind.
    fn is_namespaced(&self, kind: &GroupKind) -> Option<bool>;
    fn is_excluded(&self, kind: &GroupKind) -> bool;
    /// None where it is not known where Headway runs.
    fn home(&self) -> Option<Home> {
        None
    }
}

impl Targets {
    pub fn resolve(manifests: &[Manifest], claimant: Claimant, kinds: &impl Kinds) -> Self {
        let claimant = Arc::new(claimant);
        let definitions = manifests.iter().filter_map(definition_in);
        let declared_scopes: HashMap<_, _> = definitions.map(|defined| (defined.kind, defined.namespaced)).collect();
        let mut targets = Self::default();
        let mut objects = BTreeMap::new();
        let (home, mut replaced) = (kinds.home(), Vec::new());
        for (position, manifest) in manifests.iter().enumerate() {
            let kind = &manifest.object_type.kind;
            let namespaced = kinds.is_namespaced(kind).or_else(|| declared_scopes.get(kind).copied());
            let target = Arc::new(Target::new(manifest, position, namespaced, claimant.clone()));
            let (key, origin) = (&target.key, &manifest.origin);
            if kinds.is_excluded(kind) {
                let message = format!("{key} ({origin}) is not deployed, because the settings exclude its kind");
                targets.notices.push(Notice::new(ConditionType::ExcludedResourceWarning, message));
            } else if home.as_ref().is_some_and(|home| home.replaces(key, manifest)) {
                replaced.push(key.clone());
            } else if target.directives.hook != Hook::No {
                targets.hooks.push(target);
            } else if let Some(earlier) = objects.insert(key.clone(), target.clone()) {
                let first = &earlier.manifest.origin;
                let message = format!("{key} is declared in {first} and again in {origin}; the last one counts");
                targets.notices.push(Notice::new(ConditionType::RepeatedResourceWarning, message));
            }
        }
        replaced.sort();
        targets.notices.extend(takeover::left_alone(&replaced));
        targets.replaced = replaced.into();
        targets.objects = objects.into_values().collect();
        targets
    }

    /// The objects and hooks in the order of the render, each in its namespace where its kind is known to have one.
    pub fn as_written(&self) -> Vec<Value> {
        let mut all: Vec<_> = self.objects.iter().chain(&self.hooks).collect();
        all.sort_by_key(|target| target.position);
        all.into_iter()
            .map(|target| if target.is_scope_known { target.placed() } else { target.manifest.to_value() })
            .collect()
    }

    /// Without those that are never applied.
    pub fn running_hooks(&self) -> impl Iterator<Item = &Arc<Target>> {
        self.hooks.iter().filter(|hook| hook.directives.hook.rules().runs_at_all())
    }

    /// What an Application still declares while it is being deleted.
    #[must_use]
    pub fn only_hooks(&self) -> Self {
        Self { hooks: self.hooks.clone(), ..Self::default() }
    }

    pub fn declares(&self, key: &ObjectKey) -> bool {
        self.objects.binary_search_by(|target| target.key.cmp(key)).is_ok()
    }
}

impl Target {
    fn new(manifest: &Manifest, position: usize, namespaced: Option<bool>, claimant: Arc<Claimant>) -> Self {
        let (is_scope_known, namespaced) = (namespaced.is_some(), namespaced.unwrap_or(true));
        let namespace = match (namespaced, manifest.namespace.as_str()) {
            (false, _) => "",
            (true, "") => &claimant.destination_namespace,
            (true, own) => own,
        };
        let key = ObjectKey::new(manifest.object_type.kind.clone(), namespace, &manifest.name);
        let digest = Digester::default().part(manifest.json()).part(namespace).part(format!("{claimant:?}")).finish();
        Self {
            lacks_namespace: namespaced && namespace.is_empty(),
            key,
            digest,
            directives: Directives::of(&manifest.to_value()),
            defines: definition_in(manifest).map(Box::new),
            manifest: manifest.clone(),
            claimant,
            position,
            is_scope_known,
        }
    }

    pub fn object_type(&self) -> &ObjectType {
        &self.manifest.object_type
    }

    /// The prefix of its name, if it has no name.
    pub(crate) fn generate_name(&self) -> Option<String> {
        let object = self.key.name.is_empty().then(|| self.manifest.to_value())?;
        object["metadata"]["generateName"].as_str().map(str::to_owned)
    }

    /// The same declaration with changes of ours, which must leave it a manifest.
    pub(crate) fn edited(self: &Arc<Self>, edit: impl FnOnce(&mut Value)) -> Arc<Self> {
        let mut object = self.manifest.to_value();
        edit(&mut object);
        let namespaced = self.is_scope_known.then_some(self.lacks_namespace || !self.key.namespace.is_empty());
        match Manifest::new(&object, self.manifest.origin.clone()) {
            Ok(manifest) => Arc::new(Self::new(&manifest, self.position, namespaced, self.claimant.clone())),
            Err(_) => self.clone(),
        }
    }

    /// CRDs are never marked, so that they are never pruned: that would delete all their resources.
    pub fn takes_marks(&self) -> bool {
        !self.key.kind.is_crd()
    }

    /// The object as it is applied.
    pub fn marked(&self) -> Value {
        let mut object = self.unmarked();
        if self.takes_marks() {
            let Claimant { instance, destination_namespace, tracking } = &*self.claimant;
            let marks = tracking.marks_for(instance, &self.key, destination_namespace);
            let written = tracking.marks_in(&object["metadata"]);
            let annotated = if tracking.uses_annotation() { marks.clone() } else { written.clone() };
            set_marks(&mut object, tracking, Marks { label: marks.label.or(written.label), ..annotated });
        }
        object
    }

    /// The object with only the marks that its manifest has.
    pub(crate) fn unmarked(&self) -> Value {
        let mut object = self.placed();
        diff::normalize(&self.key.kind, &mut object);
        object
    }

    fn placed(&self) -> Value {
        let mut object = self.manifest.to_value();
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            match self.key.namespace.as_str() {
                "" => metadata.remove("namespace"),
                namespace => metadata.insert("namespace".to_owned(), namespace.into()),
            };
        }
        object
    }
}

pub(crate) fn set_marks(object: &mut Value, tracking: &Tracking, marks: Marks) {
    set_metadata(object, "annotations", annotation::TRACKING_ID, marks.tracking_id);
    set_metadata(object, "annotations", annotation::INSTALLATION_ID, marks.installation_id);
    set_metadata(object, "labels", &tracking.label_key, marks.label);
}

/// Sets or removes one label or annotation.
pub(crate) fn set_metadata(object: &mut Value, map: &str, key: &str, value: Option<String>) {
    let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) else { return };
    match (metadata.get_mut(map).and_then(Value::as_object_mut), value) {
        (Some(entries), Some(value)) => drop(entries.insert(key.to_owned(), value.into())),
        (Some(entries), None) => drop(entries.remove(key)),
        (None, Some(value)) => {
            drop(metadata.insert(map.to_owned(), Map::from_iter([(key.to_owned(), value.into())]).into()))
        }
        (None, None) => {}
    }
}

fn definition_in(manifest: &Manifest) -> Option<Definition> {
    if !manifest.object_type.kind.is_crd() {
        return None;
    }
    let crd = manifest.to_value();
    let spec = &crd["spec"];
    let served = spec["versions"].as_array()?.iter().filter(|version| version["served"] == true);
    Some(Definition {
        kind: GroupKind::new(spec["group"].as_str()?, spec["names"]["kind"].as_str()?),
        versions: served.filter_map(|version| version["name"].as_str().map(str::to_owned)).collect(),
        namespaced: spec["scope"] != "Cluster",
    })
}
