//! Everything that there is to say of one Application.

use std::collections::{BTreeSet, HashSet};

use headway_model::ObjectKey;
use headway_model::application::{Application, ConditionType, ResourceStatus, SourceType, SyncCode};
use headway_model::desired::{RenderFailure, Rendered};

use super::{Effect, Finding, Item, Subject, Topic, intent, usage, verdict};
use crate::admission::source_faults;
use crate::comparison::{Comparison, Presence};
use crate::health::bundled;
use crate::notice::Notice;
use crate::observed::{Observed, SyncInputs};
use crate::sync::Wanted;
use crate::{deletion, report, takeover};

#[derive(Clone, Debug)]
pub struct Forecast {
    /// With the sync status, health and conditions that Headway would report. Its operation is as it was.
    pub described: Application,
    pub findings: Vec<Finding>,
}

impl Forecast {
    pub fn of_frozen(app: &Application) -> Self {
        let finding = Subject::application(app).finding(Topic::Frozen, "it, or its cluster, is not reconciled");
        Self { described: app.clone(), findings: vec![finding] }
    }

    pub fn finds_a_change(&self) -> bool {
        self.findings.iter().any(|finding| finding.effect == Effect::Change)
    }
}

/// Whether Argo CD, or someone else, has changed anything that a forecast goes by.
pub fn has_moved_on(before: &Application, now: &Application) -> bool {
    let gist = |app: &Application| {
        let mut app = app.clone();
        (app.metadata.resource_version, app.metadata.generation, app.metadata.managed_fields) = (None, None, None);
        app.status_mut().reconciled_at = None;
        (app.metadata, app.spec, app.operation, app.status)
    };
    gist(before) != gist(now)
}

/// The error says what it still waits for. It must be asked once the other Applications have made their claims.
pub fn forecast(app: &Application, observed: &Observed<'_>) -> Result<Forecast, String> {
    if let Some(awaited) = awaited(app, observed) {
        return Err(awaited);
    }
    let mut doubts = BTreeSet::new();
    let rendered = observed.rendered().map(|rendered| &**rendered);
    let latest = observed.comparison.map(|comparison| side_with_argo_cd(app, rendered, comparison, &mut doubts));
    let for_sync = match observed.sync_inputs {
        SyncInputs::Ready(rendered, it) => Some((rendered, side_with_argo_cd(app, Some(rendered), it, &mut doubts))),
        _ => None,
    };
    let observed = &Observed {
        comparison: latest.as_ref(),
        sync_inputs: for_sync.as_ref().map_or(observed.sync_inputs, |(rendered, it)| SyncInputs::Ready(rendered, it)),
        peers_caught_up: true,
        ..*observed
    };
    let (subject, mut described) = (Subject::application(app), app.clone());
    let notices = crate::application::describe(&mut described, observed);
    notices.into_iter().for_each(|notices| report::conditions(&mut described, notices, observed.now));

    let mut findings = obstacles(app, observed);
    if findings.is_empty() && !app.is_being_deleted() {
        findings.extend(verdict::differences(app, &described, observed.comparison));
    }
    let doubts = doubts.iter().map(|key| Item::new(None, key, "")).collect();
    findings.extend(subject.listing(Topic::Doubt, "these may or may not be in sync", doubts));
    let planned = intent::on_starting(app, observed, &mut findings);
    let told_apart = observed.comparison.and_then(|comparison| bundled::warning(&comparison.resources));
    let conditions = new_conditions(app, &planned).filter(|notice| Some(notice) != told_apart.as_ref());
    findings.extend(conditions.map(|notice| subject.finding(Topic::Condition, notice.message)));
    findings.extend(usage::of_application(app, observed.comparison));
    let targets = observed.comparison.and_then(|comparison| comparison.targets.as_ref());
    if let Some((placement, targets)) = observed.admission.placement().ok().zip(targets) {
        findings.extend(revival(&subject, &placement.cluster.server, &targets.replaced));
    }
    Ok(Forecast { described, findings })
}

/// A check knows our cluster by the address in its kubeconfig too, which the Headway in a Pod will not have.
pub(super) fn revival(subject: &Subject, server: &str, replaced: &[ObjectKey]) -> Option<Finding> {
    let exposed = replaced.iter().filter(|_| !takeover::is_in_cluster(server));
    let message = format!("it installs this Argo CD through {server}, so Headway in a Pod would apply these");
    subject.listing(Topic::Revival, message, exposed.map(|key| Item::new(None, key, "")).collect())
}

fn awaited(app: &Application, observed: &Observed<'_>) -> Option<String> {
    let (is_deleted, desired) = (app.is_being_deleted(), observed.desired);
    let is_at_work = match is_deleted {
        true => observed.admission.placement().is_ok() && deletion::has_work(app),
        false => observed.admission.verdict().is_ok(),
    };
    if !is_at_work || observed.destination_outage.is_some() {
        return None;
    }
    let renders = observed.admission.verdict().ok().filter(|_| !is_deleted || deletion::awaits_hooks(app));
    let is_wanted = |placement| Wanted::by(app).is_some_and(|it| source_faults(&it.sources, placement).is_empty());
    if let Some(outage) = desired.outage.as_ref().filter(|_| desired.outcome.is_none()) {
        Some(outage.clone())
    } else if observed.comparison.is_none() {
        Some("its objects have not been read".to_owned())
    } else if renders.is_some() && !(desired.settled && desired.outcome.is_some()) {
        Some("its sources have not been rendered".to_owned())
    } else if renders.is_some_and(is_wanted) && matches!(observed.sync_inputs, SyncInputs::Pending) {
        Some("the revision of its sync has not been rendered".to_owned())
    } else {
        None
    }
}

/// Where only a dry run could tell, what Argo CD found at the same revisions is the best guess.
fn side_with_argo_cd(
    app: &Application,
    rendered: Option<&Rendered>,
    comparison: &Comparison,
    doubts: &mut BTreeSet<ObjectKey>,
) -> Comparison {
    let recorded = app.status.as_ref().and_then(|status| status.sync.as_ref());
    let is_current = recorded.zip(rendered).is_some_and(|(recorded, it)| recorded.revisions() == it.revisions);
    let synced = app.inventory().iter().filter(|entry| is_current && entry.status == Some(SyncCode::Synced));
    let synced: HashSet<_> = synced.map(ResourceStatus::key).collect();
    let mut comparison = comparison.clone();
    for resource in comparison.resources.iter_mut().filter(|resource| resource.is_in_doubt) {
        resource.in_sync = synced.contains(&resource.key);
        doubts.insert(resource.key.clone());
    }
    comparison
}

/// What keeps Headway from a verdict.
fn obstacles(app: &Application, observed: &Observed<'_>) -> Vec<Finding> {
    let subject = Subject::application(app);
    if let Some(faults) = observed.admission.verdict().err().filter(|_| !app.is_being_deleted()) {
        let topic = if reports(app, &ConditionType::InvalidSpecError) { Topic::Condition } else { Topic::Refusal };
        return faults.into_iter().map(|fault| subject.finding(topic, fault)).collect();
    }
    if let Some(outage) = observed.destination_outage {
        return vec![subject.finding(Topic::Cluster, outage)];
    }
    let of_the_spec = observed.desired.outcome.as_ref().and_then(|outcome| outcome.as_ref().err());
    let of_the_sync = if let SyncInputs::Failed(failure) = observed.sync_inputs { Some(failure) } else { None };
    let failure = of_the_spec.or(of_the_sync).map(|failure| subject.finding(topic_of(app, failure), &failure.message));
    let outage = observed.desired.outage.iter().filter(|_| of_the_spec.is_none());
    let unknown = observed.comparison.iter().flat_map(|it| &it.resources).filter_map(|it| match &it.live {
        Presence::Unknown(cause) => Some(subject.finding(Topic::Cluster, &**cause)),
        _ => None,
    });
    failure.into_iter().chain(outage.map(|outage| subject.finding(Topic::Source, outage))).chain(unknown).collect()
}

fn topic_of(app: &Application, failure: &RenderFailure) -> Topic {
    let mut tools = app.status.iter().flat_map(|status| status.source_type.iter().chain(&status.source_types));
    if app.spec.sources().iter().any(|it| it.plugin.is_some()) || tools.any(|tool| *tool == SourceType::Plugin) {
        Topic::Plugin
    } else if failure.transient || app.status.is_none() || reports(app, &ConditionType::ComparisonError) {
        Topic::Source
    } else {
        Topic::Refusal
    }
}

fn reports(app: &Application, kind: &ConditionType) -> bool {
    app.status.iter().flat_map(|status| &status.conditions).any(|condition| condition.r#type == *kind)
}

/// Those of the types that Argo CD does not report, and that are no [`obstacles`].
fn new_conditions<'a>(app: &'a Application, planned: &'a Application) -> impl Iterator<Item = Notice> + 'a {
    use ConditionType::{ComparisonError, InvalidSpecError, SourceUnreachableWarning};

    let conditions = planned.status.iter().flat_map(|status| &status.conditions);
    conditions
        .filter(|it| !matches!(it.r#type, ComparisonError | InvalidSpecError | SourceUnreachableWarning))
        .filter(move |it| !reports(app, &it.r#type))
        .map(|it| Notice::new(it.r#type.clone(), &it.message))
}
