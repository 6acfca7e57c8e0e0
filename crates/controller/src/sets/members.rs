//! How the Applications of one set stand, our own writes included.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use headway_generate::Generated;
use headway_model::Time;
use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_model::settings::Settings;
use headway_plan::done::Standing;
use headway_plan::set::owns;
use jiff::Timestamp;

use crate::context::Context;
use crate::standings::Follower;

/// One that is deleted at once may never be heard of.
const WATCH_PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Members {
    follower: Follower,
    /// The instance name of each that the set generates or owns, by name.
    instances: BTreeMap<String, String>,
    /// The instance names that `headway/depends-on` has led to.
    dependencies: BTreeSet<String>,
    /// What we have written, and the watch has yet to deliver. By name, and by UID.
    created: HashMap<String, (Arc<Application>, Instant)>,
    deleted: HashSet<String>,
    /// Those that have never been seen caught up. None before the first look.
    unheard_of: Option<HashSet<String>>,
}

impl Members {
    pub fn new(follower: Follower) -> Self {
        let (instances, dependencies, created, deleted) = Default::default();
        Self { follower, instances, dependencies, created, deleted, unheard_of: None }
    }

    /// Looks through all Applications, so it is for when the generated ones have changed.
    pub fn find(&mut self, context: &Context, settings: &Settings, set: &ApplicationSet, generated: &Generated) {
        let owned = owned(context, set);
        let names = owned.iter().map(|app| app.name()).chain(self.created.keys().map(String::as_str));
        let names = names.chain(generated.applications.iter().map(Application::name));
        let names = names.chain(generated.skipped.iter().map(|skipped| skipped.name.as_str()));
        self.instances = names.map(|name| (name.to_owned(), settings.instance(set.namespace(), name))).collect();
        self.follow();
    }

    /// Returns whether one of them was not followed before, so that a change of it may have been missed.
    pub fn depend_on(&mut self, dependencies: BTreeSet<String>) -> bool {
        let before = std::mem::replace(&mut self.dependencies, dependencies);
        if before != self.dependencies {
            self.follow();
        }
        !self.dependencies.is_subset(&before)
    }

    fn follow(&mut self) {
        self.follower.follow(self.instances.values().chain(&self.dependencies).cloned().collect());
    }

    /// Reads each twice, and calls `between` in between. Those whose render is the same both times had it at that one
    /// moment. So a commit that arrives meanwhile cannot show in a late step and be missing from an early one.
    pub fn read<T>(&mut self, context: &Context, between: impl FnOnce() -> T) -> (BTreeMap<String, Standing>, T) {
        let pins = |standing: &Standing| standing.rendered.as_ref().map(|it| (it.pins, it.revisions.clone()));
        let first: Vec<_> = self.instances.values().map(|it| context.standing(it).as_ref().and_then(pins)).collect();
        let meanwhile = between();
        let mut standings = BTreeMap::new();
        for ((name, instance), first) in self.instances.iter().zip(first) {
            if let Some(mut standing) = context.standing(instance) {
                standing.is_catching_up |= pins(&standing) != first;
                standings.insert(name.clone(), standing);
            }
        }
        let unheard_of = self.unheard_of.get_or_insert_with(|| standings.keys().cloned().collect());
        unheard_of.retain(|name| standings.get(name).is_some_and(|standing| standing.is_catching_up));
        self.add_own_writes(&mut standings);
        (standings, meanwhile)
    }

    fn add_own_writes(&mut self, standings: &mut BTreeMap<String, Standing>) {
        self.created.retain(|name, (_, at)| !standings.contains_key(name) && at.elapsed() < WATCH_PATIENCE);
        for (name, (app, _)) in &self.created {
            standings.insert(name.clone(), Standing { app: app.clone(), rendered: None, is_catching_up: true });
        }
        let deleted = std::mem::take(&mut self.deleted);
        for Standing { app, .. } in standings.values_mut().filter(|standing| !standing.app.is_being_deleted()) {
            if let Some(uid) = app.metadata.uid.as_ref().and_then(|uid| deleted.get(uid)) {
                self.deleted.insert(uid.clone());
                Arc::make_mut(app).metadata.deletion_timestamp = Some(Time(Timestamp::now()));
            }
        }
    }

    pub fn is_starting(&self) -> bool {
        self.unheard_of.as_ref().is_none_or(|names| !names.is_empty())
    }

    pub fn awaits_the_watch(&self) -> bool {
        !self.created.is_empty()
    }

    /// Takes in an Application as the server has it now.
    pub fn on_reply(&mut self, context: &Context, app: Application) {
        let slot = self.instances.get(app.name()).and_then(|instance| context.slots.lock().get(instance).cloned());
        match slot {
            Some(slot) if slot.latest().is_some_and(|known| known.metadata.uid == app.metadata.uid) => {
                slot.on_reply(app);
                slot.wake.notify_one();
            }
            None if !app.is_being_deleted() => {
                self.created.insert(app.name().to_owned(), (Arc::new(app), Instant::now()));
            }
            _ => {}
        }
    }

    pub fn on_deleted(&mut self, app: &Application) {
        self.deleted.extend(app.metadata.uid.clone());
    }
}

pub(super) fn owned(context: &Context, set: &ApplicationSet) -> Vec<Arc<Application>> {
    let mut all: Vec<_> = context.slots.lock().values().filter_map(|slot| slot.latest()).collect();
    all.retain(|app| app.namespace() == set.namespace() && owns(set, app));
    all
}
