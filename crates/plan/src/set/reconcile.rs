//! The writes for a set whose generators have all answered.

use headway_model::application::Application;
use headway_model::application_set::{ApplicationSet, SetConditionType, set_annotation};

use super::status::{Findings, Progress};
use super::{Action, Candidate, Change, Generated, Observed, Plan, Policy, Write, deletion, owns};
use crate::admission::Unplaced;
use crate::notice::name_some;
use crate::rollout::{self, Gate, Member, Rollout, Spec, State, Steps};

/// The generated Applications, apart from those that are skipped.
struct Sorted<'a> {
    valid: Vec<&'a Candidate<'a>>,
    /// Each name with the cause.
    invalid: Vec<(&'a str, String)>,
    /// Why the whole change waits.
    objection: Option<String>,
}

pub(super) fn reconcile(
    set: &ApplicationSet,
    observed: &Observed<'_>,
    generated: &Generated<'_>,
    policy: Policy,
    plan: &mut Plan,
) -> Findings {
    let mut surplus = if policy.may_delete { deletion::surplus(set, observed, generated) } else { Vec::new() };
    let mut spared = Vec::new();
    if generated.lacks_a_name && !surplus.is_empty() {
        let names = name_some(surplus.drain(..).map(Application::name));
        spared.push(format!("until every name is valid, the set deletes nothing, and keeps {names}"));
    }
    let sorted = sort(observed, generated, deletion::objection(set, observed, &surplus));
    let mut findings = Findings::default();
    findings.errors.extend(sorted.objection.clone().map(|message| ("DeleteApplicationError", message)));
    let keeps_specs = roll(set, observed, generated, &sorted, plan, &mut findings);
    findings.warnings.get_or_insert_default().extend_from_slice(generated.warnings);
    findings.errors.extend(generated.outage.map(|it| ("ApplicationGenerationFromParamsError", it.to_owned())));
    let skipped = sorted.invalid.iter().map(|(name, cause)| format!("the Application {name} is skipped: {cause}"));
    findings.errors.extend(skipped.map(|message| ("ApplicationValidationError", message)));
    if sorted.objection.is_some() {
        return findings;
    }
    let live = sorted.valid.iter().filter_map(|candidate| observed.applications.get(candidate.app.name()));
    spared.extend(deletion::spare_for_heirs(set, &mut surplus, live.map(|standing| &*standing.app)));
    findings.errors.extend(spared.into_iter().map(|message| ("DeleteApplicationError", message)));
    for Candidate { app, change } in sorted.valid.iter().copied() {
        let action = match change {
            Change::Create(wanted) => Action::Create(wanted.clone()),
            Change::Update(wanted) if !keeps_specs => Action::Update(wanted.clone()),
            _ => continue,
        };
        plan.writes.push(Write { name: app.name().to_owned(), action });
    }
    if !surplus.is_empty() && may_delete_now(observed, &sorted, plan) {
        plan.writes.extend(deletion::remove_all(set, &surplus, observed));
    }
    findings
}

fn sort<'a>(observed: &Observed<'_>, generated: &'a Generated<'a>, objection: Option<String>) -> Sorted<'a> {
    let invalid = generated.skipped.iter().map(|(name, cause)| (*name, (*cause).to_owned())).collect();
    let mut sorted = Sorted { valid: Vec::new(), invalid, objection };
    for candidate in &generated.candidates {
        let fault = match candidate.change {
            Change::Impossible(cause) => Some(cause.clone()),
            _ => (observed.unplaced)(candidate.app).filter(is_fault_of_the_spec).map(|fault| fault.to_string()),
        };
        match fault {
            Some(cause) => sorted.invalid.push((candidate.app.name(), cause)),
            None => sorted.valid.push(candidate),
        }
    }
    sorted
}

/// The others are for the Application itself to report.
fn is_fault_of_the_spec(unplaced: &Unplaced) -> bool {
    use Unplaced::{AmbiguousName, MissingProject, NoCluster, ServerAndName, UnknownCluster};
    matches!(unplaced, MissingProject(_) | NoCluster | ServerAndName | UnknownCluster(_) | AmbiguousName(_))
}

/// A deletion may be half of a rename, so the new Applications must first exist and have claimed their objects.
fn may_delete_now(observed: &Observed<'_>, sorted: &Sorted<'_>, plan: &mut Plan) -> bool {
    let live = || sorted.valid.iter().map(|candidate| observed.applications.get(candidate.app.name()));
    let is_new = |app: &Application| app.status.is_none() && !app.is_frozen();
    let awaits_claims = live().flatten().any(|standing| is_new(&standing.app));
    plan.is_unsure |= awaits_claims;
    let is_all_invalid = sorted.valid.is_empty() && !sorted.invalid.is_empty();
    !is_all_invalid && live().all(|standing| standing.is_some()) && !(awaits_claims && observed.is_patient)
}

/// Returns whether a release is being finished, so that new specs have to wait.
fn roll(
    set: &ApplicationSet,
    observed: &Observed<'_>,
    generated: &Generated<'_>,
    sorted: &Sorted<'_>,
    plan: &mut Plan,
    findings: &mut Findings,
) -> bool {
    let Some(steps) = Steps::of(set) else {
        plan.annotate(set_annotation::RELEASE, None);
        findings.warnings = Some(rollout::without_effect(set));
        (findings.entries, findings.progress) = (Some(Vec::new()), Some(Progress::NotRolling));
        return false;
    };
    let members = members(set, steps, observed, sorted);
    let Observed { settings, now, dependency, is_starting, .. } = *observed;
    let rollout = Rollout {
        set,
        steps,
        members: &members,
        generator_pins: &generated.pins,
        dependency,
        is_starting,
        settings,
        now,
    };
    let decision = rollout.decide();

    let is_unsure = rollout.is_unsure(&decision);
    if !(is_unsure && observed.is_patient && set.condition(&SetConditionType::RolloutProgressing).is_some()) {
        findings.entries = Some(rollout.entries(&decision, observed.is_patient));
        findings.progress = Some(rollout.progress(&decision).map_or(Progress::Complete, Progress::UnderWay));
    }
    findings.warnings = Some(rollout.warnings());
    findings
        .errors
        .extend(decision.faults.iter().map(|fault| ("ErrorOccurred", format!("the rollout waits: {fault}"))));

    plan.is_unsure = is_unsure || decision.states.contains(&State::Unsure);
    plan.wake_at = decision.wake_at;
    if let Some(Gate::PinsDiffer(disagreement)) = decision.gate {
        plan.disagreement = Some(disagreement);
    }
    let starts = decision.starts.into_iter();
    plan.writes.extend(starts.map(|(name, operation)| Write { name, action: Action::Start(Box::new(operation)) }));
    let keeps_specs = decision.release.is_some();
    plan.annotate(set_annotation::RELEASE, decision.release);
    keeps_specs
}

/// An invalid Application is left out unless it exists: then it runs something, and later steps must not get ahead.
fn members<'a>(
    set: &ApplicationSet,
    steps: Steps<'_>,
    observed: &Observed<'a>,
    sorted: &Sorted<'a>,
) -> Vec<Member<'a>> {
    let valid = sorted.valid.iter().map(|candidate| {
        let name = candidate.app.name();
        let standing = observed.applications.get(name);
        let obstacle = || match observed.refusals.get(name) {
            _ if sorted.objection.is_some() => Spec::Blocked("the change waits, as ErrorOccurred says".to_owned()),
            Some(refusal) => Spec::Blocked(refusal.message.clone()),
            None => Spec::BeingWritten,
        };
        let (wanted, spec) = match candidate.change {
            Change::Create(wanted) | Change::Update(wanted) => (&**wanted, obstacle()),
            _ => (standing.map_or(candidate.app, |standing| &*standing.app), Spec::Current),
        };
        Member { name, step: steps.step_of(wanted.metadata.labels.as_ref()), standing, spec }
    });
    let invalid = sorted.invalid.iter().filter_map(|(name, cause)| {
        let standing = observed.applications.get(*name).filter(|standing| owns(set, &standing.app))?;
        let step = steps.step_of(standing.app.metadata.labels.as_ref());
        Some(Member { name, step, standing: Some(standing), spec: Spec::Blocked(cause.clone()) })
    });
    let mut members: Vec<_> = valid.chain(invalid).collect();
    members.sort_by_key(|member| member.name);
    members.dedup_by_key(|member| member.name);
    members
}
