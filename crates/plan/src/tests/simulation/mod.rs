//! Random histories of commits, edits, faults and crashes, with the real planner.
//!
//! A failure prints its seed. `HEADWAY_SEED=<seed>` runs that history alone, and prints what happened in it.

mod commit;
mod witness;

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use headway_model::application::SyncCode;
use serde_json::json;

use super::server::is_held;
use super::world::*;
use crate::sync;
use crate::work::Cause;
use commit::{Commit, HOOKS, OBJECTS};
use witness::{Tally, Witness};

const HISTORIES: u64 = 2000;
const STEPS: usize = 40;

struct Simulation {
    world: World,
    random: Rng,
    witness: Witness,
    /// Like the controller, it makes a pass only when something has woken it, so a wait that nothing ends shows.
    is_woken: bool,
    is_traced: bool,
}

impl Simulation {
    fn run(seed: u64, is_traced: bool) -> Tally {
        let (world, random) = (World::new(), Rng::with_seed(seed));
        let mut simulation = Self { world, random, witness: Witness::default(), is_woken: true, is_traced };
        let retry = json!({"limit": simulation.random.i64(-1..3), "backoff": {"duration": "20s"}});
        simulation.world.policy(json!({"retry": retry}));
        simulation.commit(false);
        for _ in 0..simulation.random.usize(..STEPS) {
            simulation.happen();
            (0..simulation.random.usize(..4)).for_each(|_| simulation.pass());
        }
        simulation.end_the_faults();
        simulation.commit(true);
        simulation.come_to_rest();
        simulation.assert_converged();
        if simulation.random.u8(..4) == 0 {
            simulation.delete();
        }
        simulation.witness.tally
    }

    fn commit(&mut self, is_last: bool) {
        let commit = Commit::random(&mut self.random, is_last);
        self.trace(&format!("{commit:?}"));
        self.world.commit(&commit.manifests());
        self.witness.commits.push(Some(commit));
        self.is_woken = true;
    }

    fn happen(&mut self) {
        let (world, random) = (&mut self.world, &mut self.random);
        let (object, hook) = (random.choice(OBJECTS).unwrap().0, random.choice(HOOKS).unwrap());
        let job = random.choice(world.live.keys().filter(|key| key.kind.kind == "Job").cloned().collect::<Vec<_>>());
        let is_unfinished = job.as_ref().is_some_and(|job| world.live[job]["status"].is_null());
        let is_running = world.app.operation_state().is_some_and(|state| !state.phase.is_final());
        let roll = random.u8(..36);
        // A change that the watch misses wakes nobody.
        self.is_woken |= world.stale_objects.is_none() || roll >= 16;
        match (roll, job) {
            (0..6, Some(job)) if is_unfinished => _ = world.finish(&job.name, "Complete"),
            (6, Some(job)) if is_unfinished => _ = world.finish(&job.name, "Failed"),
            (7, Some(job)) => world.delete_unlogged(&job),
            (0..13, _) => _ = world.set_claim_phase("c", "Bound"),
            (13, _) => _ = world.set_claim_phase("c", "Lost"),
            (14, _) => _ = world.edit(object, json!({"data": {"value": "edited"}})),
            (15, _) => _ = world.remove(object),
            (16..20, _) => self.commit(false),
            (20, _) => {
                world.commit_broken();
                self.witness.commits.push(None);
            }
            (21, _) => {
                world.refused = [if random.bool() { object } else { hook }.to_owned()].into();
                world.refusal = if random.bool() { Cause::Invalid } else { Cause::Outage };
            }
            (22, _) => world.refused.clear(),
            (23, _) => {
                let kind = random.choice(["Widget", "Job"]).unwrap().to_owned();
                world.unreadable_kinds = if world.unreadable_kinds.is_empty() { [kind].into() } else { [].into() };
            }
            (24, _) if is_running => _ = world.terminate(),
            (25, _) => _ = world.patch(json!({"operation": null})).sync_by_hand(json!({"prune": true})),
            (26..30, _) => world.writes_until_crash = Some(random.usize(..4)),
            (30, _) => world.stale_objects = Some(world.live.clone()),
            (31, _) => world.stale_app = Some(world.app.clone()),
            (32, _) => (world.stale_objects, world.stale_app) = (None, None),
            _ => _ = world.wait(random.choice([1, 30, 300, 4000]).unwrap()),
        }
        self.trace(&format!("happening {roll}, with {object} or {hook}"));
    }

    fn pass(&mut self) {
        if self.is_woken || self.world.wake_at.is_some_and(|time| time <= self.world.now) {
            let before = self.witness.before_a_pass(&self.world);
            self.is_woken = self.world.pass();
            let changes = std::mem::take(&mut self.world.log);
            if self.is_traced {
                let state = self.world.app.operation_state().map(|state| (&state.phase, &state.message));
                self.trace(&format!("  pass: {changes:?} {state:?} {}", self.world.conditions().trim()));
            }
            self.witness.after_a_pass(&self.world, &before, &changes);
        }
    }

    fn trace(&self, what: &str) {
        if self.is_traced {
            println!("{} {what}", self.world.now);
        }
    }

    fn end_the_faults(&mut self) {
        let world = &mut self.world;
        (world.stale_objects, world.stale_app, world.writes_until_crash) = (None, None, None);
        world.refused.clear();
        world.unreadable_kinds.clear();
        world.set_claim_phase("c", "Pending");
    }

    /// Every Job completes and every claim binds, and time passes only as far as the planner asks.
    fn come_to_rest(&mut self) {
        for _ in 0..300 {
            self.pass();
            if self.is_woken {
                continue;
            }
            let before = self.world.live.clone();
            let world = &mut self.world;
            for key in before.keys().filter(|key| key.kind.kind == "Job" && before[key]["status"].is_null()) {
                world.finish(&key.name, "Complete");
            }
            self.is_woken = world.set_claim_phase("c", "Bound").live != before;
            match world.wake_at {
                _ if self.is_woken => {}
                Some(time) => world.now = world.now.max(time),
                None => return,
            }
        }
        panic!("it does not come to rest: {:#}", self.world.status());
    }

    fn assert_converged(&mut self) {
        let world = &mut self.world;
        let plain = world.live.iter().filter(|(key, _)| key.kind.kind != "Job");
        let live: Vec<_> = plain.map(|(key, object)| (key.name.clone(), object["data"]["value"].clone())).collect();
        let last = self.witness.commits.last().unwrap().as_ref().unwrap();
        assert_eq!(
            live.into_iter().collect::<std::collections::BTreeMap<_, _>>(),
            last.values(),
            "{:#}",
            world.status()
        );
        assert_eq!((world.sync_code(), world.conditions()), (SyncCode::Synced, String::new()));
        assert_eq!(world.standing().check(&world.settings), Ok(()));
        assert!(!world.live.values().any(is_held), "a hook is still held");
        world.wait(86_400).crash();
        assert!(!world.pass() && !sync::is_active(&world.app), "it writes at rest");
    }

    fn delete(&mut self) {
        self.world.delete_app().writes_until_crash = Some(self.random.usize(..8));
        self.is_woken = true;
        self.come_to_rest();
        assert_eq!(self.world.app.finalizers(), NOTHING);
        let is_post_delete =
            |name: &str| self.witness.commits.last().unwrap().as_ref().unwrap().runs_after_deletion(name);
        assert!(self.world.live.iter().all(|(key, object)| is_post_delete(&key.name) && !is_held(object)));
    }
}

#[test]
fn thousands_of_histories_keep_the_promises() {
    if let Ok(seed) = std::env::var("HEADWAY_SEED") {
        Simulation::run(seed.parse().unwrap(), true);
        return;
    }
    let run = |seed| {
        let outcome = catch_unwind(AssertUnwindSafe(|| Simulation::run(seed, false)));
        outcome.unwrap_or_else(|_| panic!("the history with HEADWAY_SEED={seed} breaks a promise"))
    };
    let half = |first: u64| (first..HISTORIES).step_by(2).map(run).fold(Tally::default(), Tally::plus);
    let tally = std::thread::scope(|scope| {
        let odd = scope.spawn(|| half(1));
        half(0).plus(odd.join().unwrap())
    });
    // Otherwise the promises could be kept by doing nothing.
    assert!(tally.0.len() == Tally::KINDS && tally.0.values().all(|count| *count > HISTORIES / 20), "{tally:?}");
}
