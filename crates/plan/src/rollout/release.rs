//! `headway/on-new-commit: finish`: the release under way, as an annotation of the set records it.
//!
//! Applications are compared with the newest commit only, so what an older one changed has to be written down. The
//! record is dropped at the first sign of trouble and the plain rule takes over, so it is nothing to get stuck in.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use headway_model::application::{Application, HealthCode, Phase};
use headway_model::application_set::{ApplicationSet, set_annotation};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::member::{self, Member, State, Wait};
use super::operation::{self, Target};
use crate::done::NotDone;
use crate::{sync, time};

/// Not every kind ever calls itself Degraded.
const LONGEST_PROGRESS: Duration = Duration::from_secs(30 * 60);
/// All annotations together may take 256 KiB.
const MAX_BYTES: usize = 160 << 10;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Release {
    /// In seconds since the epoch.
    began: i64,
    /// What an approval of each step names.
    pub steps: Vec<String>,
    /// The Applications that have a sync to get through.
    changes: Vec<Group>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Group {
    /// Empty for those that could not be synced when the release began.
    revisions: Vec<String>,
    /// [`Target::admitted`] by name.
    applications: BTreeMap<String, String>,
}

impl Release {
    pub fn of(set: &ApplicationSet) -> Option<Self> {
        serde_json::from_str(set.annotation(set_annotation::RELEASE)?).ok()
    }

    /// The annotation for the newest inputs. None if it would be too large.
    pub fn record(members: &[Member<'_>], states: &[State], steps: Vec<String>, now: Timestamp) -> Option<String> {
        let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (member, state) in members.iter().zip(states).filter(|(member, _)| member.step.is_some()) {
            let target = match (state, member.compared()) {
                (State::Done | State::Held(Wait::NotDone(NotDone::Unhealthy(..))), _) => continue,
                (
                    State::Due(_) | State::Held(Wait::Dependency(_) | Wait::NotDone(NotDone::Syncing(_))),
                    Some((app, rendered)),
                ) => Target::of(app, rendered),
                _ => Target { revisions: Vec::new(), admitted: String::new() },
            };
            groups.entry(target.revisions).or_default().insert(member.name.to_owned(), target.admitted);
        }
        let changes = groups.into_iter().map(|(revisions, applications)| Group { revisions, applications }).collect();
        let text = serde_json::to_string(&Self { began: now.as_second(), steps, changes }).ok()?;
        Some(text).filter(|text| text.len() <= MAX_BYTES)
    }

    /// How each member stands in this release, and when one of them will have taken too long. None if the release
    /// has ended or is failing.
    pub fn states(&self, members: &[Member<'_>], now: Timestamp) -> Option<(Vec<State>, Option<Timestamp>)> {
        let listed = self.changes.iter().flat_map(|group| {
            group.applications.iter().map(|(name, admitted)| (name.as_str(), (&group.revisions, admitted)))
        });
        let listed: HashMap<_, _> = listed.collect();
        let verdict = |member: &Member<'_>| {
            let target = listed
                .get(member.name)
                .map(|&(revisions, admitted)| Target { revisions: revisions.clone(), admitted: admitted.clone() });
            match member.app() {
                Some(app) if target.is_some() || !self.is_older_than(app) => self.state(app, target, now),
                None if target.is_some() => None,
                // It waits for the next release.
                _ => Some(State::Done),
            }
        };
        let verdicts: Vec<Option<State>> = members.iter().map(verdict).collect();
        let unfinished = || members.iter().zip(&verdicts).filter(|(_, verdict)| **verdict != Some(State::Done));
        let step = unfinished().filter_map(|(member, _)| member.step).min()?;
        let current = || unfinished().filter(|(member, _)| member.step == Some(step));
        if current().any(|(_, verdict)| verdict.is_none()) {
            return None;
        }
        let overdue_at = current().filter_map(|(member, _)| overdue_at(member.app()?)).filter(|due| now < *due).min();
        let later = || State::Held(Wait::NotDone(NotDone::NeedsSync));
        Some((verdicts.iter().map(|verdict| verdict.clone().unwrap_or_else(later)).collect(), overdue_at))
    }

    fn is_older_than(&self, app: &Application) -> bool {
        app.metadata.creation_timestamp.as_ref().is_some_and(|created| created.0.as_second() > self.began)
    }

    /// None if it is failing, or a person has stepped in.
    fn state(&self, app: &Application, target: Option<Target>, now: Timestamp) -> Option<State> {
        let last = app.operation_state();
        let operation = app.operation.as_deref().or(last.map(|state| &state.operation));
        let is_by_hand = operation.is_some_and(|operation| !operation::is_ours(operation))
            && (sync::is_active(app) || last?.started_at.as_ref().is_some_and(|at| at.0.as_second() >= self.began));
        if app.is_frozen() || app.is_being_deleted() || is_by_hand {
            return None;
        }
        let admitted = operation.and_then(operation::admitted);
        let is_listed = target.is_some();
        if let Some(target) = target.filter(|target| admitted != Some(&target.admitted)) {
            return (!target.revisions.is_empty()).then_some(State::Due(target));
        }
        let held = |not_done| Some(State::Held(Wait::NotDone(not_done)));
        let of_this = last.filter(|state| operation::admitted(&state.operation) == admitted);
        let health = member::health(app);
        match (of_this, health.status?) {
            (_, HealthCode::Degraded) if of_this.is_some() || !sync::is_active(app) => None,
            (Some(state), _) if !state.phase.is_final() && state.retry_count.is_some_and(|count| count > 0) => None,
            _ if sync::is_active(app) => {
                let message = of_this.filter(|state| !state.phase.is_final()).and_then(|state| state.message.clone());
                held(NotDone::Syncing(message.unwrap_or_else(|| "it is about to begin".to_owned())))
            }
            (Some(state), _) if is_listed && state.phase != Phase::Succeeded => None,
            (_, HealthCode::Healthy) => Some(State::Done),
            (_, code @ (HealthCode::Progressing | HealthCode::Suspended)) => {
                let state = held(NotDone::Unhealthy(code, health.message.unwrap_or_default()));
                state.filter(|_| overdue_at(app).is_none_or(|due| now < due))
            }
            _ => None,
        }
    }
}

fn overdue_at(app: &Application) -> Option<Timestamp> {
    let health = member::health(app);
    let since = health.last_transition_time.filter(|_| health.status == Some(HealthCode::Progressing))?;
    let synced = app.operation_state().and_then(|state| state.finished_at.as_ref()).map_or(since.0, |time| time.0);
    Some(time::after(since.0.max(synced), LONGEST_PROGRESS))
}
