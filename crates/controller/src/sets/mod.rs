//! Follows the ApplicationSets, and keeps one task for each that this replica holds.
//!
//! A task sleeps until its set, what its generators give, one of its Applications or a setting changes. Like that of
//! an Application, it holds only caches.

mod changes;
mod members;
pub(crate) mod surroundings;
mod switch;
mod understudy;
mod worker;
mod writes;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use headway_cluster::{ResourceVersion, Update};
use headway_model::application_set::ApplicationSet;
use headway_notify::Subject;
use headway_plan::namespaces::NamespaceList;
use headway_plan::shares::Share;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::configuration::Configuration;
use crate::context::Context;
use crate::namespaces;
use crate::notifications::{Inbox, News};
use crate::turns::Turns;
pub(crate) use understudy::SetUnderstudy;
use worker::Worker;

#[derive(Default)]
pub(crate) struct Sets {
    /// By instance name.
    slots: Mutex<HashMap<String, Arc<SetSlot>>>,
    /// Their own, so that the next step does not queue behind all the Applications that a commit has woken.
    turns: Turns,
    is_listed: AtomicBool,
    switch: switch::Switch,
}

/// The newest known state of one set, and None once it is gone.
struct SetSlot {
    wake: Arc<Notify>,
    /// With whether it came in a reply that the watch has not reached.
    state: Mutex<Option<(Arc<ApplicationSet>, bool)>>,
    is_staffed: AtomicBool,
    inbox: Arc<Inbox>,
}

impl Sets {
    pub fn wake_all(&self) {
        self.slots.lock().values().for_each(|slot| slot.wake.notify_one());
    }

    pub fn offer_all(&self) {
        self.slots.lock().values().for_each(|slot| slot.offer());
    }

    fn put(&self, context: &Arc<Context>, name: String, set: ApplicationSet) {
        let known = self.slots.lock().get(&name).cloned();
        if let Some(slot) = known.filter(|it| it.latest().is_some_and(|it| it.metadata.uid == set.metadata.uid)) {
            return slot.store(set, false);
        }
        let state = Mutex::new(Some((compact(set), false)));
        let inbox = context.directory.inbox.clone();
        let slot = Arc::new(SetSlot { wake: Arc::default(), state, is_staffed: AtomicBool::new(false), inbox });
        self.slots.lock().insert(name.clone(), slot).iter().for_each(|earlier| earlier.close());
        self.staff(context, &name);
        context.replicas.changed.notify_one();
    }

    /// The instance names.
    pub fn names(&self) -> Vec<String> {
        self.slots.lock().keys().cloned().collect()
    }

    /// Those that this replica works on.
    pub fn staffed(&self) -> Vec<Arc<ApplicationSet>> {
        let slots = self.slots.lock();
        slots.values().filter(|slot| slot.is_staffed.load(Ordering::SeqCst)).filter_map(|slot| slot.latest()).collect()
    }

    pub fn is_listed(&self) -> bool {
        self.is_listed.load(Ordering::Relaxed)
    }

    /// Starts a task for the set if it has none, and this replica holds it.
    pub fn staff(&self, context: &Arc<Context>, name: &str) {
        let slot = self.slots.lock().get(name).cloned();
        if let Some((slot, tenure)) = slot.zip(context.replicas.tenure(&Share::Set(name.to_owned())))
            && !slot.is_staffed.swap(true, Ordering::SeqCst)
        {
            slot.offer();
            tenure.spawn(Worker::new(context.clone(), slot).run(tenure.leaving.clone()));
        }
    }

    fn remove(&self, context: &Context, name: &str) {
        self.slots.lock().remove(name).iter().for_each(|slot| slot.close());
        context.replicas.changed.notify_one();
    }
}

impl SetSlot {
    fn close(&self) {
        let gone = self.state.lock().take();
        gone.into_iter().for_each(|(set, _)| self.inbox.offer(|| News::Gone(Subject::Set(set))));
        self.wake.notify_one();
    }

    /// Has the notifications look at its newest state.
    fn offer(&self) {
        self.state.lock().iter().for_each(|(set, _)| self.inbox.offer(|| News::Is(Subject::Set(set.clone()))));
    }

    fn latest(&self) -> Option<Arc<ApplicationSet>> {
        self.state.lock().as_ref().map(|(set, _)| set.clone())
    }

    fn store(&self, set: ApplicationSet, is_reply: bool) {
        let mut state = self.state.lock();
        let Some((known, is_ahead)) = state.as_mut() else { return };
        let version =
            |set: &ApplicationSet| ResourceVersion::parse(set.metadata.resource_version.as_deref().unwrap_or_default());
        if (is_reply || *is_ahead) && version(known).is_after(version(&set)) {
            return;
        }
        let is_news = known.metadata.resource_version != set.metadata.resource_version;
        *is_ahead = is_reply && (*is_ahead || is_news);
        if is_news || is_reply {
            let before = Subject::Set(std::mem::replace(known, compact(set)));
            self.inbox.offer(|| News::Changed { before, now: Subject::Set(known.clone()) });
            self.wake.notify_one();
        }
    }
}

fn compact(mut set: ApplicationSet) -> Arc<ApplicationSet> {
    set.metadata.managed_fields = None;
    Arc::new(set)
}

/// Applications do not depend on this, so a cluster without the CRD is still served.
pub(crate) async fn follow(context: &Arc<Context>) {
    context.started.cancelled().await;
    let listed = |configuration: &Configuration| {
        NamespaceList::new(configuration.settings.parameters.list("applicationsetcontroller.namespaces"))
    };
    let mut failure = None;
    namespaces::follow(context, "applicationsets", listed, |update: Update<ApplicationSet>| {
        context.records.sets.note(&update);
        match update {
            Update::Put { name, object } => context.sets.put(context, name, object),
            Update::Removed { name } => context.sets.remove(context, &name),
            Update::Unreadable { name, cause } => {
                tracing::error!(name, cause, "an ApplicationSet is malformed and is left alone; correct it");
                context.sets.remove(context, &name);
            }
            Update::Failed(error) if failure.as_ref() != Some(&error) => {
                tracing::error!(%error, "cannot read the ApplicationSets; check their CRD and Headway's permissions");
                failure = Some(error);
            }
            Update::Failed(_) => {}
            Update::CaughtUp => {
                failure = None;
                context.sets.is_listed.store(true, Ordering::Relaxed);
                context.replicas.changed.notify_one();
            }
        }
    })
    .await;
}
