//! An Application's objects and all that derives from them, in the JSON of Argo CD's `ApplicationTree`.

mod describe;
mod kinds;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use headway_model::application::{HealthCode, HealthStatus, NameValue};
use headway_model::{GroupKind, ObjectKey, ObjectType};
pub use kinds::{Offspring, offspring};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tree {
    /// A parent comes before its children.
    pub nodes: Vec<Node>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub orphaned_nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reference {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub group: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub version: String,
    pub kind: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub name: String,
    /// Empty for an object that does not exist, or that is referred to by name alone.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    #[serde(flatten)]
    pub id: Reference,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parent_refs: Vec<Reference>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub info: Vec<NameValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub networking_info: Option<Box<Networking>>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub resource_version: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<HealthStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at: Option<String>,
    /// The Application that its marks name.
    #[serde(skip)]
    pub owner: Option<String>,
    /// For a StatefulSet, how the names of its claims begin.
    #[serde(skip)]
    claim_prefixes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Networking {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub target_labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub target_refs: Vec<Reference>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ingress: Vec<Value>,
    #[serde(rename = "externalURLs", skip_serializing_if = "Vec::is_empty")]
    pub external_urls: Vec<String>,
}

impl Reference {
    pub fn new(key: &ObjectKey, version: &str, uid: &str) -> Self {
        let ObjectKey { kind: GroupKind { group, kind }, namespace, name } = key.clone();
        Self { group, version: version.to_owned(), kind, namespace, name, uid: uid.to_owned() }
    }

    pub fn key(&self) -> ObjectKey {
        ObjectKey::new(GroupKind::new(&self.group, &self.kind), &self.namespace, &self.name)
    }

    pub fn object_type(&self) -> ObjectType {
        ObjectType { kind: GroupKind::new(&self.group, &self.kind), version: self.version.clone() }
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
    }
}

impl Node {
    /// For an object that is declared, and is absent or cannot be read.
    pub fn lacking(key: &ObjectKey, version: &str, code: HealthCode, message: Option<String>) -> Self {
        let health = HealthStatus { status: Some(code), message, ..HealthStatus::default() };
        Self { id: Reference::new(key, version, ""), health: Some(health), ..Self::default() }
    }

    fn makes_claim(&self, claim: &Self) -> bool {
        let is_numbered =
            |prefix: &String| claim.id.name.strip_prefix(prefix).is_some_and(|it| it.parse::<u32>().is_ok());
        self.id.namespace == claim.id.namespace && self.claim_prefixes.iter().any(is_numbered)
    }
}

impl Tree {
    /// Orphans count too.
    pub fn all(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().chain(&self.orphaned_nodes)
    }

    /// The Pods that `selects` accepts, or that derive from an object that it accepts.
    pub fn pods_below(&self, selects: impl Fn(&Reference) -> bool) -> Vec<&Node> {
        let mut selected = HashSet::new();
        let mut is_selected = |node: &Node| {
            let is_below = node.parent_refs.iter().any(|parent| selected.contains(&parent.uid));
            !node.id.uid.is_empty() && (is_below || selects(&node.id)) && selected.insert(node.id.uid.clone())
        };
        self.nodes.iter().filter(|node| is_selected(node) && node.id.is("", "Pod")).collect()
    }
}

/// Live objects, by whom they derive from.
pub struct Families<'a> {
    all: &'a [Arc<Node>],
    by_parent: HashMap<[&'a str; 3], Vec<(&'a Node, &'a Reference)>>,
    loose_claims: Vec<&'a Node>,
}

impl<'a> Families<'a> {
    pub fn new(all: &'a [Arc<Node>]) -> Self {
        let mut families = Self { all, by_parent: HashMap::new(), loose_claims: Vec::new() };
        for node in all.iter().map(Arc::as_ref) {
            for parent in &node.parent_refs {
                families.by_parent.entry([&parent.group, &parent.kind, &parent.name]).or_default().push((node, parent));
            }
            if node.id.is("", "PersistentVolumeClaim") && node.parent_refs.is_empty() {
                families.loose_claims.push(node);
            }
        }
        families
    }

    /// The objects of this namespace that derive from no other.
    pub fn heads(&self, namespace: &str) -> Vec<&'a Node> {
        let here = || self.all.iter().map(Arc::as_ref).filter(|node| node.id.namespace == namespace);
        let makers: Vec<_> = here().filter(|node| !node.claim_prefixes.is_empty()).collect();
        let is_claim =
            |node: &Node| node.id.is("", "PersistentVolumeClaim") && makers.iter().any(|it| it.makes_claim(node));
        here().filter(|node| node.parent_refs.is_empty() && !is_claim(node)).collect()
    }

    /// The roots and their descendants, each once. What `permits` refuses is left out, with all below it.
    pub fn descend(&self, roots: Vec<Node>, permits: impl Fn(&ObjectKey) -> bool) -> Vec<Node> {
        let mut seen: HashSet<String> = roots.iter().map(|root| root.id.uid.clone()).collect();
        let (mut waiting, mut nodes) = (VecDeque::from(roots), Vec::new());
        while let Some(parent) = waiting.pop_front() {
            for child in self.children(&parent) {
                if permits(&child.id.key()) && seen.insert(child.id.uid.clone()) {
                    let is_another = |it: &&Reference| !it.uid.is_empty() && it.uid != parent.id.uid;
                    let parent_refs = [&parent.id].into_iter().chain(child.parent_refs.iter().filter(is_another));
                    waiting.push_back(Node { parent_refs: parent_refs.cloned().collect(), ..child.clone() });
                }
            }
            nodes.push(parent);
        }
        nodes
    }

    fn children(&self, parent: &Node) -> Vec<&'a Node> {
        let Reference { group, kind, namespace, name, uid, .. } = &parent.id;
        let means_it = |child: &Node, reference: &Reference| {
            let is_within = namespace.is_empty() || *namespace == child.id.namespace;
            is_within && !uid.is_empty() && (reference.uid.is_empty() || reference.uid == *uid)
        };
        let by_parent: &HashMap<[&str; 3], Vec<(&'a Node, &'a Reference)>> = &self.by_parent;
        let named = by_parent.get(&[group.as_str(), kind, name]).into_iter().flatten();
        let mut children: Vec<_> = named.filter(|(child, it)| means_it(child, it)).map(|(child, _)| *child).collect();
        if !parent.claim_prefixes.is_empty() {
            children.extend(self.loose_claims.iter().filter(|claim| parent.makes_claim(claim)));
        }
        children.sort_by(|left, right| (&left.id.kind, &left.id.name).cmp(&(&right.id.kind, &right.id.name)));
        children
    }
}
