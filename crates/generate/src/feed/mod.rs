//! The Applications of one set, kept current by a task that sleeps unless an input changes.
//!
//! The `follower` evaluates the set, and follows what that asked for: `revisions` of repositories, and `polls` of
//! `services` and of `decisions`.

mod decisions;
mod follower;
mod polls;
mod revisions;
mod services;

use std::sync::Arc;

use headway_model::ObjectMeta;
use headway_model::application_set::ApplicationSet;
use headway_source::PinMark;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use self::follower::Follower;
pub(crate) use self::polls::Polls;
use crate::{Generation, Shared, Surroundings};

/// Dropping it ends its work.
pub struct Feed {
    link: Arc<Link>,
    _task: AbortOnDropHandle<Option<()>>,
}

/// What a feed and its task share.
struct Link {
    state: Mutex<State>,
    wake: Arc<Notify>,
    changed: Arc<Notify>,
}

struct State {
    order: Order,
    generation: Generation,
    /// The pins that `generation` was made from.
    marks: Vec<PinMark>,
}

/// What the task is to work on.
#[derive(Clone)]
struct Order {
    set: Arc<ApplicationSet>,
    surroundings: Surroundings,
    refreshes: u64,
    /// Counts the changes of the other fields.
    era: u64,
}

impl Feed {
    pub(crate) fn start(
        shared: &Arc<Shared>,
        set: &ApplicationSet,
        stamps: Option<Vec<String>>,
        surroundings: Surroundings,
        changed: Arc<Notify>,
    ) -> Self {
        let order = Order { set: essence(set), surroundings, refreshes: 0, era: 0 };
        let state = State { order: order.clone(), generation: Generation::Pending, marks: Vec::new() };
        let link = Arc::new(Link { state: state.into(), wake: Arc::default(), changed });
        let work = Follower::new(shared.clone(), link.clone(), order, stamps).run();
        Self { link, _task: AbortOnDropHandle::new(tokio::spawn(shared.stop.clone().run_until_cancelled_owned(work))) }
    }

    /// Never blocks. It is pending from the moment that a repository's watcher has a newer pin, so it is never behind
    /// what the Applications have seen of that repository.
    pub fn current(&self) -> Generation {
        let state = self.link.state.lock();
        if state.marks.iter().any(PinMark::has_moved) { Generation::Pending } else { state.generation.clone() }
    }

    /// Does nothing unless the spec or the surroundings differ from the last.
    pub fn update(&self, set: &ApplicationSet, surroundings: Surroundings) {
        let mut state = self.link.state.lock();
        let is_same_spec = state.order.set.spec == set.spec;
        if !is_same_spec {
            state.order.set = essence(set);
        }
        if !is_same_spec || !state.order.surroundings.is_same_as(&surroundings) {
            state.order.surroundings = surroundings;
            self.link.reorder(&mut state);
        }
    }

    /// It is pending from this call until every repository and service has answered anew, or is overdue.
    pub fn refresh(&self) {
        let mut state = self.link.state.lock();
        state.order.refreshes += 1;
        self.link.reorder(&mut state);
    }
}

impl Link {
    fn reorder(&self, state: &mut State) {
        state.order.era += 1;
        state.generation = Generation::Pending;
        self.wake.notify_one();
    }

    fn publish(&self, era: u64, generation: Generation, marks: Vec<PinMark>) {
        let mut state = self.state.lock();
        if state.order.era == era {
            // Even the same outcome is news to whoever saw a mark move meanwhile.
            if generation != Generation::Pending {
                self.changed.notify_one();
            }
            (state.generation, state.marks) = (generation, marks);
        }
    }
}

/// All that may bear on the Applications.
fn essence(set: &ApplicationSet) -> Arc<ApplicationSet> {
    let ObjectMeta { name, namespace, uid, .. } = set.metadata.clone();
    let metadata = ObjectMeta { name, namespace, uid, ..ObjectMeta::default() };
    Arc::new(ApplicationSet { metadata, spec: set.spec.clone(), ..ApplicationSet::default() })
}
