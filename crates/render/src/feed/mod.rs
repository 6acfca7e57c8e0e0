//! The desired state of one Application, kept current by a task that sleeps unless a pin moves.
//!
//! `address` decides where each source and each further pin comes from, and the `watchlist` follows each such `input`.
//! A `track` for each source renders it, and tries again as `retry` says. The `follower` joins them,
//! and lets no pin through that lacks a required `signature`.

mod address;
mod follower;
mod history;
mod input;
mod pins;
mod retry;
mod signature;
mod track;
mod watchlist;

use std::sync::Arc;

use headway_model::application::Refresh;
use headway_model::desired::{Desired, RenderFailure};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::AbortHandle;

use self::follower::Follower;
use self::input::Mark;
use crate::engine::Engine;
use crate::{Recorded, Request, Surroundings, recipe};

/// Dropping it ends its work.
pub struct Feed {
    link: Arc<Link>,
    /// None if the spec is at fault, which no commit can mend.
    task: Option<AbortHandle>,
}

/// What a feed and its task share.
struct Link {
    state: Mutex<State>,
    wake: Notify,
    changed: Arc<Notify>,
}

struct State {
    desired: Desired,
    /// The pins that `desired` was made from.
    marks: Vec<Mark>,
    waits_for_the_disk: bool,
    recorded: Arc<Recorded>,
    surroundings: Surroundings,
    /// Counts the changes of the surroundings that may bear on a render.
    era: u64,
    /// A refresh that the task has not seen yet.
    refresh: Option<Refresh>,
}

impl Feed {
    pub(crate) fn start(
        engine: &Arc<Engine>,
        request: Request,
        surroundings: Surroundings,
        recorded: Recorded,
        changed: Arc<Notify>,
    ) -> Self {
        let state = State {
            desired: Desired::default(),
            marks: Vec::new(),
            waits_for_the_disk: false,
            recorded: recorded.into(),
            surroundings: surroundings.clone(),
            era: 0,
            refresh: None,
        };
        let link = Arc::new(Link { state: state.into(), wake: Notify::new(), changed });
        let task = match recipe::folders(&request.sources) {
            Ok(folders) => {
                let follower = Follower::new(engine.clone(), link.clone(), request, folders, &surroundings);
                let (stop, work) = (engine.stop.clone(), Box::new(follower).run());
                Some(engine.runtime.spawn(stop.run_until_cancelled_owned(work)).abort_handle())
            }
            Err(invalid) => {
                let failure = RenderFailure { message: invalid.to_string(), transient: false };
                link.publish(Desired { outcome: Some(Err(failure)), settled: true, outage: None }, Vec::new(), false);
                None
            }
        };
        Self { link, task }
    }

    /// Never blocks.
    pub fn current(&self) -> Desired {
        self.link.state.lock().desired.clone()
    }

    /// Like [`Self::current`], but None unless it is settled and no pin has moved since. The feeds of one
    /// repository hear of a commit one after the other, and this does not wait for that.
    pub fn caught_up(&self) -> Option<Desired> {
        self.link.state.lock().caught_up()
    }

    /// Like [`Self::caught_up`], but also None while a wiped or full data folder keeps the pins from being rendered.
    pub fn caught_up_unhindered(&self) -> Option<Desired> {
        let state = self.link.state.lock();
        state.caught_up().filter(|_| !state.waits_for_the_disk)
    }

    /// `current().settled` is false from this call until a listing that began after it has been rendered, or is
    /// overdue. `Hard` also renders again. A feed whose spec is at fault has nothing to list, and stays settled.
    pub fn refresh(&self, depth: Refresh) {
        if self.task.is_some() {
            let mut state = self.link.state.lock();
            state.refresh = state.refresh.max(Some(depth));
            state.desired.settled = false;
            self.link.wake.notify_one();
        }
    }

    /// It is free if the `Arc`s are those of the last call, and silent if it changes no input.
    pub fn set_surroundings(&self, surroundings: Surroundings) {
        let mut state = self.link.state.lock();
        let old = &state.surroundings;
        let bears_on_renders = !Arc::ptr_eq(&old.capabilities, &surroundings.capabilities)
            || !Arc::ptr_eq(&old.settings, &surroundings.settings)
            || !Arc::ptr_eq(&old.repositories, &surroundings.repositories);
        if bears_on_renders || !Arc::ptr_eq(&old.permits, &surroundings.permits) {
            state.era += u64::from(bears_on_renders);
            state.surroundings = surroundings;
            self.link.wake.notify_one();
        }
    }

    /// Passes on what the Application's status records. It is cheap, and silent if it changes no outcome.
    pub fn set_recorded(&self, recorded: Recorded) {
        let mut state = self.link.state.lock();
        if *state.recorded != recorded {
            state.recorded = recorded.into();
            self.link.wake.notify_one();
        }
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        if let Some(task) = &self.task {
            task.abort();
        }
    }
}

impl State {
    fn caught_up(&self) -> Option<Desired> {
        (self.desired.settled && !self.marks.iter().any(Mark::has_moved)).then(|| self.desired.clone())
    }
}

impl Link {
    fn publish(&self, mut desired: Desired, marks: Vec<Mark>, waits_for_the_disk: bool) {
        let mut state = self.state.lock();
        (state.marks, state.waits_for_the_disk) = (marks, waits_for_the_disk);
        desired.settled &= state.refresh.is_none();
        if state.desired != desired {
            state.desired = desired;
            self.changed.notify_one();
        }
    }

    /// It wakes nobody: there is nothing to be done about it but wait.
    fn unsettle(&self) {
        self.state.lock().desired.settled = false;
    }
}
