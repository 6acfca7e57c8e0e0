//! Explores every order of commits, late refreshes, syncs, failures, writes and restarts, against the real rule.
//!
//! The rollout ends because each Application starts at most once for each of its inputs, and because the only good
//! state in which nothing is left to happen is the one where the newest commit is everywhere.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use headway_model::Time;
use headway_model::application_set::set_annotation::{ON_NEW_COMMIT, RELEASE};
use headway_model::application_set::{ApplicationSet, SetConditionType};
use headway_model::settings::Settings;
use serde_json::json;
use stateright::{Checker, HasDiscoveries, Model, Property};

use super::fleet::{App, At, NAMES, Stage, noon, plan, rolling_set};
use crate::done::Standing;
use crate::rollout::{Member, Rollout, Spec, Steps};

const IN_ORDER: &str = "no step gets inputs that an earlier one has not passed";
const MAX_UPDATE: &str = "maxUpdate holds";
const ADVANCES: &str = "no Application starts twice at the same inputs, or goes back";
const ENDS: &str = "the rollout ends once commits stop and are good";
const SILENT: &str = "at rest it writes nothing";
const REACHES_THE_END: &str = "the last commit can reach the last step";

/// The ways in which rolling syncs have been reported to fail.
#[derive(Clone, Copy, PartialEq)]
enum Breakage {
    None,
    /// An Application stays Pending until its sync is seen to end at the commit that it was started for.
    RemembersPending,
    AsksOnlyTheStepBefore,
    DoesNotComparePins,
    StampsTheStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct State<const N: usize> {
    /// The newest commit, as each Application would see it.
    head: [At; N],
    /// The one before it. A plan cannot be older, since no third commit is made.
    before: [At; N],
    apps: [App; N],
    /// The commits at which the controller is about to start them.
    planned: [Option<u8>; N],
    /// An index into `Rollouts::releases`.
    release: Option<usize>,
    /// A bit for each of its inputs that an Application has been Healthy at.
    passed: [u8; N],
    pending: [Option<u8>; N],
    violated: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    /// With a bit for each Application that it touches.
    Commit(u8),
    Refresh(usize),
    Plan,
    Write(usize),
    Reach(usize, Stage),
    Restart,
}

/// What the rule sees, and what it answers.
type View<const N: usize> = ([App; N], Option<usize>);
type Answer<const N: usize> = ([Option<u8>; N], Option<usize>);

struct Rollouts<const N: usize> {
    set: ApplicationSet,
    steps: [usize; N],
    /// What each commit may touch.
    commits: Vec<Vec<u8>>,
    breakage: Breakage,
    releases: Mutex<Vec<String>>,
    standings: Memo<(usize, App), Standing>,
    answers: Memo<View<N>, Answer<N>>,
    /// Whether the status says complete, and whether it then stays as it is.
    reports: Memo<View<N>, (bool, bool)>,
}

struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.0.lock().unwrap().entry(key).or_insert_with(compute).clone()
    }
}

impl<const N: usize> Rollouts<N> {
    fn new(steps: [usize; N], commits: &[&[u8]], breakage: Breakage) -> Self {
        let commits = commits.iter().map(|subsets| subsets.to_vec()).collect();
        let (standings, answers, reports) = (Memo::new(), Memo::new(), Memo::new());
        let set = rolling_set(json!(1));
        Self { set, steps, commits, breakage, releases: Mutex::default(), standings, answers, reports }
    }

    /// The properties that do not hold.
    fn violations(self) -> Vec<&'static str> {
        let is_intact = self.breakage == Breakage::None;
        let checker = self.checker().finish_when(HasDiscoveries::AnyFailures).spawn_dfs().join();
        let mut discoveries = checker.discoveries();
        println!("{} states", checker.unique_state_count());
        let is_reached = discoveries.remove(REACHES_THE_END).is_some();
        discoveries.iter().for_each(|(name, path)| println!("{name}: {:?}", path.clone().into_actions()));
        assert!(is_reached || !is_intact || !discoveries.is_empty());
        discoveries.into_keys().collect()
    }

    fn objects(&self, (apps, release): View<N>) -> (ApplicationSet, Vec<Standing>) {
        let mut set = self.set.clone();
        let release = release.map(|index| (RELEASE.to_owned(), self.releases.lock().unwrap()[index].clone()));
        set.metadata.annotations.get_or_insert_default().extend(release);
        let standing = |index: usize| {
            self.standings.get((index, apps[index]), || {
                let mut standing = apps[index].standing(index, self.steps[index]);
                if self.breakage == Breakage::DoesNotComparePins {
                    let own_name = json!(*standing.app).to_string().replace("example/fleet", NAMES[index]);
                    standing.app = Arc::new(serde_json::from_str(&own_name).unwrap());
                }
                standing
            })
        };
        (set, (0..N).map(standing).collect())
    }

    fn ask_the_rule(&self, view: View<N>) -> Answer<N> {
        let (set, standings) = self.objects(view);
        let member = |index: usize| {
            let standing = Some(&standings[index]);
            Member { name: NAMES[index], step: Some(self.steps[index]), standing, spec: Spec::Current }
        };
        let all: Vec<_> = (0..N).map(member).collect();
        let (steps, settings) = (Steps::of(&set).unwrap(), &Settings::default());
        let decide = |members| {
            Rollout {
                set: &set,
                steps,
                members,
                generator_pins: &[],
                dependency: &|_| None,
                is_starting: true,
                settings,
                now: noon(),
            }
            .decide()
        };
        let mut decision = decide(&all);
        if self.breakage == Breakage::AsksOnlyTheStepBefore {
            decision.starts.extend(decide(&all[1..]).starts.into_iter().filter(|(name, _)| name == NAMES[2]));
        }
        let commit = |index: usize| {
            let (_, operation) = decision.starts.iter().find(|(name, _)| name == NAMES[index])?;
            operation.sync.as_ref()?.revisions()[0].parse().ok()
        };
        let planned = std::array::from_fn(commit);
        let mut releases = self.releases.lock().unwrap();
        let release = decision.release.map(|release| {
            releases.iter().position(|known| *known == release).unwrap_or_else(|| {
                releases.push(release);
                releases.len() - 1
            })
        });
        (planned, release)
    }

    fn after_planning(&self, state: &State<N>) -> State<N> {
        let view = (state.apps, state.release);
        let (planned, release) = self.answers.get(view, || self.ask_the_rule(view));
        let planned = std::array::from_fn(|index| planned[index].filter(|_| state.pending[index].is_none()));
        State { planned, release, ..*state }
    }

    fn is_at_rest(&self, state: &State<N>) -> bool {
        let is_still = |index: usize| {
            let App { seen, stage, .. } = state.apps[index];
            seen == Some(state.head[index]) && matches!(stage, Stage::Healthy | Stage::Failed)
        };
        (0..N).all(is_still) && state.planned == [None; N] && self.after_planning(state) == *state
    }

    fn report(&self, state: &State<N>) -> (bool, bool) {
        let view = (state.apps, state.release);
        self.reports.get(view, || {
            let (mut set, standings) = self.objects(view);
            let status_at = |set: &ApplicationSet, now| {
                let mut status = plan(set, &standings, now, true).status.or(set.status.clone());
                if self.breakage == Breakage::StampsTheStatus {
                    let entries = status.iter_mut().flat_map(|status| &mut status.application_status);
                    entries.for_each(|entry| entry.last_transition_time = Some(Time(now)));
                }
                status
            };
            set.status = status_at(&set, noon());
            let later = noon() + Duration::from_secs(3600);
            let next = plan(&set, &standings, later, true);
            let is_silent = next.metadata == set.metadata && next.wake_at.is_none() && !next.is_unsure;
            let is_complete = set.condition(&SetConditionType::RolloutProgressing).is_some_and(|it| !it.is_true());
            (is_complete, is_silent && status_at(&set, later) == set.status)
        })
    }

    fn write(&self, state: &mut State<N>, index: usize, commit: u8) {
        let at =
            |index: usize| if state.head[index].commit == commit { state.head[index] } else { state.before[index] };
        let has_passed = |earlier: usize| state.passed[earlier] & (1 << at(earlier).inputs) != 0;
        let synced = at(index);
        if !(0..N).filter(|other| self.steps[*other] < self.steps[index]).all(has_passed) {
            state.violated = Some(IN_ORDER);
        } else if synced.inputs <= state.apps[index].synced.inputs {
            state.violated = Some(ADVANCES);
        }
        state.apps[index] = App { synced, stage: Stage::Running, ..state.apps[index] };
        state.pending[index] = Some(commit).filter(|_| self.breakage == Breakage::RemembersPending);
    }
}

impl<const N: usize> Model for Rollouts<N> {
    type State = State<N>;
    type Action = Event;

    fn init_states(&self) -> Vec<State<N>> {
        let (head, none) = ([At::default(); N], [None; N]);
        let apps = [App::AT_REST; N];
        vec![State {
            head,
            before: head,
            apps,
            planned: none,
            release: None,
            passed: [1; N],
            pending: none,
            violated: None,
        }]
    }

    fn actions(&self, state: &State<N>, events: &mut Vec<Event>) {
        if state.apps.iter().all(|app| app.seen.is_some()) {
            events.push(Event::Restart);
            events.extend(
                self.commits.get(usize::from(state.head[0].commit)).into_iter().flatten().map(|it| Event::Commit(*it)),
            );
        }
        events.extend((state.planned == [None; N]).then_some(Event::Plan));
        for (index, app) in state.apps.iter().enumerate() {
            events.extend((app.seen != Some(state.head[index])).then_some(Event::Refresh(index)));
            events.extend(state.planned[index].map(|_| Event::Write(index)));
            match app.stage {
                Stage::Running => events.extend([Stage::Progressing, Stage::Failed].map(|it| Event::Reach(index, it))),
                Stage::Progressing => events.push(Event::Reach(index, Stage::Healthy)),
                Stage::Healthy | Stage::Failed => {}
            }
        }
    }

    fn next_state(&self, last: &State<N>, event: Event) -> Option<State<N>> {
        let mut state = *last;
        match event {
            Event::Commit(touched) => {
                state.before = state.head;
                for (index, at) in state.head.iter_mut().enumerate() {
                    at.commit += 1;
                    at.inputs = if touched & (1 << index) != 0 { at.commit } else { at.inputs };
                }
            }
            Event::Refresh(index) => state.apps[index].seen = Some(state.head[index]),
            Event::Plan => state = self.after_planning(last),
            Event::Write(index) => self.write(&mut state, index, last.planned[index]?),
            Event::Reach(index, stage) => {
                state.apps[index].stage = stage;
                if stage == Stage::Healthy {
                    state.passed[index] |= 1 << state.apps[index].synced.inputs;
                }
                if stage != Stage::Progressing {
                    state.pending[index].take_if(|commit| last.apps[index].seen.is_some_and(|at| at.commit == *commit));
                }
            }
            Event::Restart => state.apps.iter_mut().for_each(|app| app.seen = None),
        }
        // A write holds only for the Application that it was planned on.
        state.planned = std::array::from_fn(|it| state.planned[it].filter(|_| state.apps[it] == last.apps[it]));
        Some(state).filter(|state| state != last)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::<Self>::always(IN_ORDER, |_, state| state.violated != Some(IN_ORDER)),
            Property::<Self>::always(ADVANCES, |_, state| state.violated != Some(ADVANCES)),
            Property::<Self>::always(MAX_UPDATE, |model, state| {
                let is_busy = |index: &usize| model.steps[*index] == 2 && state.apps[*index].stage != Stage::Healthy;
                (0..N).filter(is_busy).count() <= 1
            }),
            Property::<Self>::always(ENDS, |model, state| {
                let has_head = |index: usize| state.apps[index].synced.inputs == state.head[index].inputs;
                let is_bad = |index: usize| has_head(index) && state.apps[index].stage == Stage::Failed;
                !model.is_at_rest(state) || (0..N).any(is_bad) || ((0..N).all(has_head) && model.report(state).0)
            }),
            Property::<Self>::always(SILENT, |model, state| !model.is_at_rest(state) || model.report(state).1),
            Property::<Self>::sometimes(REACHES_THE_END, |model, state| {
                usize::from(state.apps[N - 1].synced.inputs) == model.commits.len() && model.is_at_rest(state)
            }),
        ]
    }
}

const ANY_OF_THREE: &[u8] = &[0, 1, 2, 3, 4, 5, 6, 7];
const NOTHING: [&str; 0] = [];

fn three_steps(breakage: Breakage) -> Rollouts<3> {
    Rollouts::new([1, 2, 3], &[ANY_OF_THREE, ANY_OF_THREE], breakage)
}

#[test]
fn two_commits_that_touch_anything_keep_every_promise() {
    assert_eq!(three_steps(Breakage::None).violations(), NOTHING);
}

#[test]
fn a_step_of_two_keeps_to_its_max_update() {
    let commits: [&[u8]; 2] = [&[0b1111, 0b0110, 0b0100, 0b1010], &Vec::from_iter(0..16)];
    assert_eq!(Rollouts::new([1, 2, 2, 3], &commits, Breakage::None).violations(), NOTHING);
}

#[test]
fn finishing_a_release_keeps_every_promise() {
    let mut model = Rollouts::new([1, 2, 3], &[ANY_OF_THREE, ANY_OF_THREE], Breakage::None);
    model.set.metadata.annotations = Some([(ON_NEW_COMMIT.to_owned(), "finish".to_owned())].into());
    assert_eq!(model.violations(), NOTHING);
}

#[test]
fn a_rule_that_remembers_pending_is_caught_stuck_after_a_second_commit() {
    assert_eq!(three_steps(Breakage::RemembersPending).violations(), [ENDS]);
}

#[test]
fn a_rule_that_an_unchanged_or_unaware_step_satisfies_is_caught_out_of_order() {
    assert_eq!(three_steps(Breakage::AsksOnlyTheStepBefore).violations(), [IN_ORDER]);
    assert_eq!(three_steps(Breakage::DoesNotComparePins).violations(), [IN_ORDER]);
}

#[test]
fn a_rule_that_rewrites_its_status_is_caught_restless() {
    assert_eq!(three_steps(Breakage::StampsTheStatus).violations(), [SILENT]);
}
