//! All that one revision declares: Applications and sets, who declares each, and their objects.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use headway_generate::Generated;
use headway_model::ObjectKey;
use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_model::settings::Parameters;
use headway_plan::target::Target;
use serde_json::{Value, json};

use super::fate::Fate;

#[derive(Default)]
pub(super) struct World {
    pub nodes: BTreeMap<Id, Node>,
    pub parameters: Parameters,
    /// The clusters that a Secret describes.
    pub servers: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id {
    pub kind: &'static str,
    /// With its namespace in front, unless that is Headway's own.
    pub name: String,
}

#[derive(Clone, PartialEq)]
pub(super) enum Declaration {
    Application(Arc<Application>),
    Set(Arc<ApplicationSet>),
}

pub(super) struct Node {
    pub declaration: Declaration,
    pub parent: Option<Id>,
    /// What the parent calls it, where that is an Application.
    pub key: Option<ObjectKey>,
    /// It was read from the file, whoever else declares it.
    pub is_root: bool,
    /// Why it is still there, where nothing declares it any more.
    pub lingers: Option<Fate>,
    /// Why its objects or its Applications are not known.
    pub failure: Option<String>,
    pub warnings: Vec<String>,
    /// The destination of an Application.
    pub cluster: String,
    /// With the hooks.
    pub objects: BTreeMap<ObjectKey, Arc<Target>>,
    pub generated: Generated,
}

impl World {
    /// Itself first. A node gets a parent only if that is none of its descendants, so this ends.
    pub fn lineage<'a>(&'a self, id: &'a Id) -> impl Iterator<Item = (&'a Id, &'a Node)> {
        std::iter::successors(self.nodes.get_key_value(id), |(_, node)| self.nodes.get_key_value(node.parent.as_ref()?))
    }

    pub fn children<'a>(&'a self, id: &'a Id) -> impl Iterator<Item = (&'a Id, &'a Node)> {
        self.nodes.iter().filter(move |(_, node)| node.parent.as_ref() == Some(id))
    }

    /// The set that generates this node.
    pub fn set_of(&self, node: &Node) -> Option<&ApplicationSet> {
        self.nodes.get(node.parent.as_ref()?)?.set()
    }
}

impl Node {
    pub fn new(declaration: Declaration, parent: Option<Id>) -> Self {
        Self {
            declaration,
            is_root: parent.is_none(),
            parent,
            key: None,
            lingers: None,
            failure: None,
            warnings: Vec::new(),
            cluster: String::new(),
            objects: BTreeMap::new(),
            generated: Generated::default(),
        }
    }

    pub fn application(&self) -> Option<&Application> {
        match &self.declaration {
            Declaration::Application(app) => Some(app),
            Declaration::Set(_) => None,
        }
    }

    pub fn set(&self) -> Option<&ApplicationSet> {
        match &self.declaration {
            Declaration::Set(set) => Some(set),
            Declaration::Application(_) => None,
        }
    }
}

impl Declaration {
    /// `home` is Headway's namespace.
    pub fn id(&self, home: &str) -> Id {
        let (kind, namespace, name) = match self {
            Self::Application(app) => ("Application", app.namespace(), app.name()),
            Self::Set(set) => ("ApplicationSet", set.namespace(), set.name()),
        };
        let is_at_home = namespace.is_empty() || namespace == home;
        Id { kind, name: if is_at_home { name.to_owned() } else { format!("{namespace}/{name}") } }
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Application(app) => json!(app),
            Self::Set(set) => json!(set),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.name)
    }
}
