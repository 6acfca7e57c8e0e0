//! Watches of the kinds that derive from Applications' objects, such as Pods.
//!
//! No decision needs them, so each runs only while trees are being asked for, covers one namespace, and serves all
//! the trees that reach into it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use headway_cluster::{Cluster, Path, Served, Update, follow_collection};
use headway_model::settings::HealthScript;
use headway_model::{GroupKind, ObjectType, Tracking};
use headway_plan::health::Health;
use headway_plan::tree::Node;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

/// How long one goes on after it was last asked for.
const LINGER: Duration = Duration::from_secs(120);
/// Each holds a connection. Beyond this many, one ends with its last reader.
const MAX_LINGERING: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Scope {
    pub connection: u64,
    pub object_type: ObjectType,
    /// Empty for a cluster-scoped kind.
    pub namespace: String,
    pub tracking: Tracking,
    /// For a health script to read.
    pub keeps_objects: bool,
}

#[derive(Default)]
pub(super) struct Surveys {
    running: Mutex<HashMap<Scope, Weak<Survey>>>,
    /// With when each was last asked for.
    lingering: Mutex<HashMap<Scope, (Arc<Survey>, Instant)>>,
}

pub(super) struct Survey {
    pub roll: watch::Receiver<Roll>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
pub(super) struct Roll {
    /// The first list has ended or failed.
    pub is_known: bool,
    /// By name.
    pub objects: HashMap<String, Seen>,
}

pub(super) struct Seen {
    pub node: Arc<Node>,
    pub scripted: Option<Arc<Scripted>>,
}

pub(super) struct Scripted {
    pub object: Value,
    pub verdict: Mutex<Option<(HealthScript, Option<Health>)>>,
}

impl Surveys {
    pub fn join(self: &Arc<Self>, cluster: &Arc<Cluster>, served: &Served, scope: Scope) -> Arc<Survey> {
        let mut running = self.running.lock();
        let survey = running.get(&scope).and_then(Weak::upgrade).unwrap_or_else(|| {
            let survey = Arc::new(Survey::start(cluster.clone(), served, scope.clone()));
            running.retain(|_, survey| survey.strong_count() > 0);
            running.insert(scope.clone(), Arc::downgrade(&survey));
            survey
        });
        drop(running);
        let mut lingering = self.lingering.lock();
        let has_room = lingering.len() < MAX_LINGERING || lingering.contains_key(&scope);
        if has_room && lingering.insert(scope.clone(), (survey.clone(), Instant::now())).is_none() {
            tokio::spawn(self.clone().release_when_idle(scope));
        }
        survey
    }

    async fn release_when_idle(self: Arc<Self>, scope: Scope) {
        loop {
            let ends_at = {
                let mut lingering = self.lingering.lock();
                let ends_at = lingering.get(&scope).map(|(_, asked_at)| *asked_at + LINGER);
                let Some(ends_at) = ends_at.filter(|ends_at| *ends_at > Instant::now()) else {
                    lingering.remove(&scope);
                    return;
                };
                ends_at
            };
            tokio::time::sleep_until(ends_at).await;
        }
    }
}

impl Survey {
    fn start(cluster: Arc<Cluster>, served: &Served, scope: Scope) -> Self {
        let GroupKind { group, .. } = &scope.object_type.kind;
        let path = Path::collection(group, &served.version, &scope.namespace, &served.plural);
        let (published, roll) = watch::channel(Roll::default());
        let task = tokio::spawn(async move {
            follow_collection(cluster.api(), &path, |update: Update<Value>| match update {
                Update::Put { name, object } => {
                    let seen = scope.see(object);
                    published.send_modify(|roll| drop(roll.objects.insert(name, seen)));
                }
                Update::Removed { name } | Update::Unreadable { name, .. } => {
                    published.send_modify(|roll| drop(roll.objects.remove(&name)));
                }
                // One kind that cannot be listed must not hide the others.
                Update::CaughtUp | Update::Failed(_) => {
                    let is_first = published.send_if_modified(|roll| !std::mem::replace(&mut roll.is_known, true));
                    if let (true, Update::Failed(error)) = (is_first, update) {
                        let (kind, namespace) = (&scope.object_type, &scope.namespace);
                        tracing::info!(%kind, namespace, %error, "cannot list this kind, so resource trees lack it");
                    }
                }
            })
            .await;
        });
        Self { roll, _task: AbortOnDropHandle::new(task) }
    }
}

impl Scope {
    fn see(&self, mut object: Value) -> Seen {
        if let Some(fields) = object.as_object_mut() {
            // The items of a list of a built-in kind lack both.
            fields.insert("apiVersion".to_owned(), self.object_type.api_version().into());
            fields.insert("kind".to_owned(), self.object_type.kind.kind.as_str().into());
        }
        let node = Arc::new(Node::of(&self.object_type, &object, &self.tracking));
        let is_scripted = self.keeps_objects && headway_plan::health::script::applies_to(&object);
        Seen { node, scripted: is_scripted.then(|| Arc::new(Scripted { object, verdict: Mutex::default() })) }
    }
}
