//! Which Applications of a rolling set start their sync now.
//!
//! The rule remembers nothing and never reads the set's status. Each time, it takes the first step with a [`Member`]
//! that is not [done](crate::done), and starts those of that step that need it, pinned to what the earlier steps have
//! passed. So a new commit restarts the rollout at the first step that it changes, and there is no state to get stuck
//! in. Each Application undoes drift by itself (`heal`).

pub mod automation;
mod heal;
mod member;
mod operation;
mod options;
mod outlook;
mod release;
mod report;
mod steps;

use headway_model::Digester;
use headway_model::application::Operation;
use headway_model::application_set::{ApplicationSet, set_annotation};
use headway_model::settings::Settings;
use jiff::Timestamp;

pub(crate) use heal::{heal, last_synced};
pub(crate) use member::Holding;
pub use member::{Member, Spec, State, Wait};
pub use operation::Target;
pub(crate) use operation::{admitted, has_lost_its_inputs, short, was_stopped};
use options::Options;
pub(crate) use options::without_effect;
pub use outlook::{Outlook, Stage};

pub use crate::pins::{Disagreement, Pin};
use release::Release;
pub(crate) use report::{Position, Queued};
pub use steps::Steps;

use crate::done::Standing;
use crate::phrase::{Phrase, phrases};
use crate::set::Approval;
use crate::{dependencies, time};

pub struct Rollout<'a> {
    pub set: &'a ApplicationSet,
    pub steps: Steps<'a>,
    /// In the order of their names, which is the order in which they get places.
    pub members: &'a [Member<'a>],
    pub generator_pins: &'a [Pin<'a>],
    /// Looks up what `headway/depends-on` names, by instance name.
    pub dependency: &'a dyn Fn(&str) -> Option<Standing>,
    /// See [`Observed::is_starting`](crate::set::Observed::is_starting).
    pub is_starting: bool,
    pub settings: &'a Settings,
    pub now: Timestamp,
}

#[derive(Debug, Default)]
pub struct Decision {
    /// One for each member.
    pub states: Vec<State>,
    /// The first step that is not done. None once the rollout is complete.
    pub step: Option<usize>,
    /// What keeps the Applications of that step from starting.
    pub gate: Option<Gate>,
    pub starts: Vec<(String, Operation)>,
    /// The annotation `headway/release`, which must be stored before anything starts. While there is one, the specs
    /// of the Applications stay as they are.
    pub release: Option<String>,
    /// The set's annotations or steps cannot be read, and nothing starts.
    pub faults: Vec<String>,
    pub wake_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Gate {
    #[error("{}", Gated::Unsure.say(&[.0]))]
    Unsure(String),
    #[error(transparent)]
    PinsDiffer(Disagreement),
    #[error("{}", Gated::Soaking.say(&[step, until, &set_annotation::SOAK]))]
    Soaking { step: usize, until: Timestamp },
    #[error("it {0}")]
    Approval(Approval),
    #[error("{}", Gated::NoPlaces.say(&[]))]
    NoPlaces,
    #[error("{}", Gated::Invalid.say(&[]))]
    Invalid,
}

phrases! {
    /// How each [`Gate`] reads, but for an [`Approval`], which reads itself back.
    pub(crate) enum Gated {
        Unsure = "{} has yet to be compared with its newest inputs",
        PinsDiffer = "{} sees {} of {} at {}, but {} at {}; check that each can reach the repository",
        Soaking = "step {} must stay Healthy until {} ({})",
        NoPlaces = "its `maxUpdate` is 0; raise it, or sync the step by hand",
        Invalid = "nothing starts until the fault in the condition ErrorOccurred is corrected",
    }
}

impl Rollout<'_> {
    pub fn decide(&self) -> Decision {
        let newest = || self.members.iter().map(|member| member.state(self.settings)).collect::<Vec<_>>();
        let options = match Options::of(self.set, self.steps) {
            Ok(options) => options,
            Err(faults) => return Decision { gate: Some(Gate::Invalid), faults, ..self.position(newest()) },
        };
        if let Some(decision) = self.finish_release(&options) {
            return decision;
        }
        let decision = self.advance(self.position(newest()), &options, None);
        if options.finishes && !decision.starts.is_empty() { self.begin_release(decision) } else { decision }
    }

    fn position(&self, mut states: Vec<State>) -> Decision {
        let unfinished = self.members.iter().zip(&states).filter(|(_, state)| **state != State::Done);
        let step = unfinished.filter_map(|(member, _)| member.step).min();
        for (member, state) in self.members.iter().zip(&mut states).filter(|(member, _)| member.step == step) {
            if let (State::Due(_), Some(standing)) = (&*state, member.standing)
                && let Err(unmet) = dependencies::check(&standing.app, self.settings, self.dependency)
            {
                *state = State::Held(Wait::Dependency(unmet));
            }
        }
        Decision { step, states, ..Decision::default() }
    }

    fn advance(&self, mut decision: Decision, options: &Options, release: Option<&Release>) -> Decision {
        let Some(step) = decision.step else { return decision };
        let members = self.members.iter().zip(&decision.states).filter(|(member, _)| member.step == Some(step));
        let members: Vec<_> = members.collect();
        if !members.iter().any(|(_, state)| matches!(state, State::Due(_))) {
            return decision;
        }
        let limit = self.steps.limit(step, members.len());
        // The pins of a release were checked for all steps when it began.
        let gate = if release.is_none() { self.pins_differ(step) } else { self.unheard_of(step) }
            .or_else(|| self.soaking(step, options))
            .or_else(|| self.pause(step, &members, release).filter(|_| options.pause_before.contains(&step)))
            .or_else(|| (limit == 0).then_some(Gate::NoPlaces));
        match gate {
            None => decision.starts = starts(&members, limit),
            Some(Gate::Soaking { until, .. }) => decision.wake_at = Some(until),
            Some(_) => {}
        }
        Decision { gate, ..decision }
    }

    /// None unless a release is under way and can go on.
    fn finish_release(&self, options: &Options) -> Option<Decision> {
        let release = Release::of(self.set).filter(|_| options.finishes)?;
        let (states, overdue_at) = release.states(self.members, self.now)?;
        let decision = self.advance(self.position(states), options, Some(&release));
        let wake_at = decision.wake_at.into_iter().chain(overdue_at).min();
        // Dependencies go by the newest inputs, which the release may be keeping from them.
        let is_free = !decision.states.iter().any(|state| matches!(state, State::Held(Wait::Dependency(_))));
        let release = self.set.annotation(set_annotation::RELEASE).map(str::to_owned);
        is_free.then_some(Decision { release, wake_at, ..decision })
    }

    /// A release takes in all steps, so all must be known at the same pins.
    fn begin_release(&self, decision: Decision) -> Decision {
        let in_a_step = self.members.iter().zip(&decision.states).filter(|(member, _)| member.step.is_some());
        if let Some(gate) = first_unsure(in_a_step).or_else(|| self.pins_differ(self.steps.len())) {
            return Decision { gate: Some(gate), starts: Vec::new(), ..decision };
        }
        let steps = (1..=self.steps.len()).map(|step| self.inputs_of(step)).collect();
        Decision { release: Release::record(self.members, &decision.states, steps, self.now), ..decision }
    }

    fn pins_differ(&self, up_to: usize) -> Option<Gate> {
        let members = self.members.iter().filter(|member| member.step.is_some_and(|step| step <= up_to));
        let mut depended_on = std::collections::BTreeMap::new();
        for standing in members.clone().filter_map(|member| member.standing) {
            let note =
                |name: &str| (self.dependency)(name).inspect(|it| _ = depended_on.insert(name.to_owned(), it.clone()));
            let _ = dependencies::check(&standing.app, self.settings, note);
        }
        let compared = members.filter_map(|member| member.compared().map(|(app, it)| (member.name, app, it)));
        let others =
            depended_on.iter().filter_map(|(name, it)| Some((name.as_str(), &*it.app, &**it.compared().ok()?)));
        let all: Vec<_> = compared.collect();
        crate::pins::disagreement(self.generator_pins, all.into_iter().chain(others)).map(Gate::PinsDiffer)
    }

    /// A release does not wait for newer commits to be rendered, but it does wait for a first look after a restart.
    fn unheard_of(&self, step: usize) -> Option<Gate> {
        let mut earlier = self.members.iter().filter(|it| self.is_starting && it.step.is_some_and(|it| it < step));
        let member = earlier.find(|member| member.standing.is_some_and(|standing| standing.is_catching_up))?;
        Some(Gate::Unsure(member.name.to_owned()))
    }

    fn soaking(&self, step: usize, options: &Options) -> Option<Gate> {
        let earlier = self.members.iter().filter(|it| !options.soak.is_zero() && it.step.is_some_and(|it| it < step));
        let (since, step) = earlier.filter_map(|member| member.healthy_since().zip(member.step)).max()?;
        let until = time::after(since, options.soak);
        (self.now < until).then_some(Gate::Soaking { step, until })
    }

    fn pause(&self, step: usize, members: &[(&Member<'_>, &State)], release: Option<&Release>) -> Option<Gate> {
        first_unsure(members.iter().copied()).or_else(|| {
            let recorded = release.and_then(|release| release.steps.get(step.wrapping_sub(1)).cloned());
            let approval = Approval::of_step(self.set, step, &recorded.unwrap_or_else(|| self.inputs_of(step)));
            (!approval.is_given(self.set)).then_some(Gate::Approval(approval))
        })
    }

    /// Names all that a step would be synced to. It stays the same while the step is worked through.
    fn inputs_of(&self, step: usize) -> String {
        let members = self.members.iter().filter(|member| member.step == Some(step));
        let digester = members.fold(Digester::default(), |digester, member| {
            let inputs = member.compared().map(|(app, rendered)| operation::fingerprint(app, rendered));
            digester.part(member.name).part(inputs.unwrap_or_default())
        });
        short(digester.finish())
    }
}

fn first_unsure<'a>(mut members: impl Iterator<Item = (&'a Member<'a>, &'a State)>) -> Option<Gate> {
    members.find(|(_, state)| **state == State::Unsure).map(|(member, _)| Gate::Unsure(member.name.to_owned()))
}

fn starts(members: &[(&Member<'_>, &State)], limit: usize) -> Vec<(String, Operation)> {
    let taken = members.iter().filter(|(member, state)| **state != State::Done && member.holds_a_place()).count();
    let mut free = limit.saturating_sub(taken);
    let mut starts = Vec::new();
    // One that is about to be due keeps its turn, so that the order does not depend on who renders first.
    for (member, state) in members.iter().filter(|(_, state)| matches!(state, State::Due(_) | State::Unsure)) {
        if !member.holds_a_place() {
            let Some(left) = free.checked_sub(1) else { continue };
            free = left;
        }
        if let (State::Due(target), Some(app)) = (state, member.app()) {
            starts.push((member.name.to_owned(), target.operation(app)));
        }
    }
    starts
}

#[cfg(test)]
pub(crate) mod tests;
