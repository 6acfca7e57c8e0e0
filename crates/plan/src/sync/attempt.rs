//! What an operation remembers about itself, in `operationState.operation.info`.
//!
//! The Application is the only memory, so that any process can go on with a sync, and Argo CD's CRD has no
//! other place for it.

use headway_model::Digester;
use headway_model::application::{
    Application, NameValue, Operation, OperationState, Phase, SelectedResource, Source, SyncOperation,
};
use headway_model::desired::Rendered;
use headway_model::settings::Settings;
use jiff::Timestamp;

use super::{aside, deadline, inherit};

/// The input digest of the render.
pub(super) const INPUTS: &str = "headway/inputs";
/// A digest of all its pins, which `syncResult` has only for the sources themselves.
pub(super) const PINS: &str = "headway/pins";
/// A digest of the parts of the spec and the settings that decide what a sync writes.
pub(super) const SPEC: &str = "headway/spec";
/// A digest of the destination alone. What a sync has done in one says nothing of another.
const DESTINATION: &str = "headway/destination";
/// Why the attempt failed, where that decides whether there is another.
const ENDED_BY: &str = "headway/ended-by";
/// How many attempts in a row an outage or the deadline had ended before this one.
const OUTAGES: &str = "headway/outages";
/// The waves of the objects to prune when the sync began. Pruned objects take their waves with them.
const PRUNE_WAVES: &str = "headway/prune-waves";
/// Set where the sync has hooks to run.
const HOOKS: &str = "headway/hooks";
/// Tells this attempt, and the hooks that it creates, from every other.
const ID: &str = "headway/attempt";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EndedBy {
    /// Newer inputs, or another operation, took its place. That was no attempt at its target.
    Replacement,
    /// Something that may arrive without a commit: a kind, a permission.
    Lack,
    /// Nothing announces its end, so automated sync tries again from time to time.
    Outage,
    /// What it waited for may still come.
    Deadline,
    /// A person stopped it, and so its hooks.
    Termination,
}

impl EndedBy {
    fn as_str(self) -> &'static str {
        match self {
            Self::Replacement => "replacement",
            Self::Lack => "lack",
            Self::Outage => "outage",
            Self::Deadline => "deadline",
            Self::Termination => "termination",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Attempt<'a>(&'a OperationState);

impl<'a> Attempt<'a> {
    pub fn of(state: &'a OperationState) -> Self {
        Self(state)
    }

    /// The sources and revisions that it applies, once it has pinned them.
    pub fn pins(self) -> Option<(&'a [Source], &'a [String])> {
        let result = self.0.sync_result.as_ref()?;
        Some((result.sources(), result.revisions()))
            .filter(|(sources, revisions)| !sources.is_empty() && sources.len() == revisions.len())
    }

    pub(crate) fn ended_by(self, cause: EndedBy) -> bool {
        self.0.operation.info(ENDED_BY) == Some(cause.as_str())
    }

    /// Whether its author has put a newer one in its place. Its phase is Failed then, but nothing has gone wrong.
    pub fn was_replaced(self) -> bool {
        self.0.phase == Phase::Failed && self.ended_by(EndedBy::Replacement) && self.0.operation.is_automated()
    }

    /// Whether a person stopped it before it had its inputs.
    pub(crate) fn was_stopped_unbegun(self) -> bool {
        self.ended_by(EndedBy::Termination) && self.pins().is_none()
    }

    /// Whether it was an attempt at the pins and the spec that the Application has now.
    pub(crate) fn was_at(self, app: &Application, rendered: &Rendered, settings: &Settings) -> bool {
        self.counts()
            && self.pins().is_some_and(|(_, revisions)| revisions == rendered.revisions)
            && self.has_spec_of(app, settings)
            && !self.is_outdated(app, rendered, settings)
    }

    /// Like [`Self::was_at`], but a commit that leaves the input digest alone makes no difference.
    pub(crate) fn was_of_inputs(self, app: &Application, rendered: &Rendered, settings: &Settings) -> bool {
        let has_revisions = || self.pins().is_some_and(|(_, revisions)| revisions == rendered.revisions);
        self.counts() && self.has_spec_of(app, settings) && self.has_inputs_of(rendered).unwrap_or_else(has_revisions)
    }

    /// Whether it was a real attempt at the whole Application.
    pub(super) fn counts(self) -> bool {
        is_whole(&self.0.operation) && !self.ended_by(EndedBy::Replacement)
    }

    /// The objects that it was to put back, if it was a self-heal. That follows a sync that has succeeded.
    pub(crate) fn healed(self) -> Option<&'a [SelectedResource]> {
        let sync = self.0.operation.sync.as_ref().filter(|sync| sync.self_heal_attempts.is_some_and(|count| count > 0));
        sync.map(SyncOperation::selection).filter(|selection| !selection.is_empty())
    }

    /// Whether it had hooks and did not succeed. Objects that are in sync then do not show that all is well.
    pub(crate) fn owes_hooks(self) -> bool {
        (self.0.phase != Phase::Succeeded && self.has_hooks()) || self.0.operation.info(aside::HOOKS_OWED).is_some()
    }

    pub(crate) fn is_for_another_destination(self, app: &Application) -> bool {
        self.0.operation.info(DESTINATION).is_some_and(|digest| digest != destination_digest(app))
    }

    pub(crate) fn has_hooks(self) -> bool {
        self.0.operation.info(HOOKS).is_some()
    }

    pub fn id(self) -> Option<&'a str> {
        self.0.operation.info(ID)
    }

    /// Whether it has done anything to the cluster, or found that it need not.
    pub(crate) fn has_results(self) -> bool {
        self.0.sync_result.as_ref().is_some_and(|result| !result.resources.is_empty())
    }

    /// Whether a new pin or a new spec has changed what there is to apply.
    pub(crate) fn is_outdated(self, app: &Application, rendered: &Rendered, settings: &Settings) -> bool {
        let Some((_, revisions)) = self.pins() else { return false };
        let has_moved = revisions != rendered.revisions
            || self.0.operation.info(PINS).is_some_and(|pins| pins != rendered.pins.to_string());
        !self.has_spec_of(app, settings) || (has_moved && self.has_inputs_of(rendered) != Some(true))
    }

    /// None for an operation of Argo CD's, which records no digest.
    pub(crate) fn has_inputs_of(self, rendered: &Rendered) -> Option<bool> {
        self.0.operation.info(INPUTS).map(|digest| digest == rendered.digest.to_string())
    }

    fn has_spec_of(self, app: &Application, settings: &Settings) -> bool {
        let is_argo_cds = self.0.operation.info(SPEC).is_none();
        let are_the_specs = |sources: &[Source]| {
            sources == app.spec.sources() || (is_argo_cds && inherit::are_same_sources(sources, app.spec.sources()))
        };
        self.pins().is_some_and(|(sources, _)| are_the_specs(sources))
            && crate::namespace::is_recorded(app, self.0)
            && self.0.operation.info(SPEC).is_none_or(|digest| digest == spec_digest(app, settings))
    }

    /// How many attempts in a row have ended through no fault of theirs, if this one ended in this way.
    pub(crate) fn in_a_row(self, cause: EndedBy) -> Option<i64> {
        let before = self.0.operation.info(OUTAGES).and_then(|count| count.parse::<i64>().ok()).unwrap_or(0);
        self.ended_by(cause).then(|| before.saturating_add(1))
    }

    pub(crate) fn prune_waves(self) -> Vec<i32> {
        let waves = self.0.operation.info(PRUNE_WAVES).into_iter().flat_map(|waves| waves.split(','));
        waves.filter_map(|wave| wave.parse().ok()).collect()
    }
}

pub(super) fn is_whole(operation: &Operation) -> bool {
    let sync = operation.sync.as_ref();
    sync.is_some_and(|sync| !sync.is_dry_run() && (sync.selection().is_empty() || operation.is_automated()))
}

pub(crate) fn record_inputs(operation: &mut Operation, app: &Application, rendered: &Rendered, settings: &Settings) {
    set_info(operation, INPUTS, Some(rendered.digest.to_string()));
    set_info(operation, PINS, Some(rendered.pins.to_string()));
    set_info(operation, DESTINATION, Some(destination_digest(app)));
    set_info(operation, SPEC, Some(spec_digest(app, settings)));
}

/// It is stored before any hook carries it, so it only has to be new.
pub(crate) fn record_new_id(operation: &mut Operation, app: &Application, now: Timestamp) {
    let version = app.metadata.resource_version.as_deref().unwrap_or_default();
    let digest = Digester::default().part(app.name()).part(version).part(now.to_string()).finish();
    set_info(operation, ID, Some(digest.to_string().chars().take(12).collect()));
}

pub(crate) fn record_hooks(operation: &mut Operation, has_hooks: bool) {
    set_info(operation, HOOKS, has_hooks.then(|| true.to_string()));
}

pub(crate) fn record_prune_waves(operation: &mut Operation, waves: &[i32]) {
    let list = || waves.iter().map(i32::to_string).collect::<Vec<_>>().join(",");
    set_info(operation, PRUNE_WAVES, (waves.len() > 1).then(list));
}

/// A request may be a copy of an earlier operation, whose records are not about this one.
pub(crate) fn without_records(requested: &Operation) -> Operation {
    let mut operation = requested.clone();
    let is_a_record = |name: &&str| [INPUTS, PINS, SPEC, DESTINATION, ENDED_BY, PRUNE_WAVES, HOOKS, ID].contains(name);
    let records = requested.info.iter().flatten().map(|item| item.name.as_str()).filter(is_a_record);
    records
        .chain(deadline::RECORDS)
        .chain(aside::RECORDS)
        .chain([super::pause::WRITTEN_AT])
        .for_each(|name| set_info(&mut operation, name, None));
    operation
}

pub(crate) fn record_outages(operation: &mut Operation, count: i64) {
    set_info(operation, OUTAGES, (count > 0).then(|| count.to_string()));
}

pub(crate) fn record_end(operation: &mut Operation, cause: Option<EndedBy>) {
    set_info(operation, ENDED_BY, cause.map(|cause| cause.as_str().to_owned()));
}

pub(super) fn set_info(operation: &mut Operation, name: &str, value: Option<String>) {
    let mut info = operation.info.take().unwrap_or_default();
    info.retain(|item| item.name != name);
    info.extend(value.map(|value| NameValue { name: name.to_owned(), value, ..NameValue::default() }));
    operation.info = Some(info).filter(|info| !info.is_empty());
}

fn destination_digest(app: &Application) -> String {
    let destination = &app.spec.destination;
    let parts = [destination.server(), destination.name(), destination.namespace()];
    parts.into_iter().fold(Digester::default(), Digester::part).finish().to_string().chars().take(12).collect()
}

/// This is stored, so what goes into it must not change between releases: a different digest is a new target.
pub(super) fn spec_digest(app: &Application, settings: &Settings) -> String {
    let (destination, tracking) = (&app.spec.destination, &settings.tracking);
    let flags = [
        app.spec.automated().is_some_and(|automated| automated.prune == Some(true)),
        tracking.uses_annotation(),
        tracking.uses_label(),
    ];
    let texts = [
        destination.server(),
        destination.name(),
        destination.namespace(),
        &tracking.label_key,
        &tracking.installation_id,
    ];
    let texts = texts.into_iter().chain(app.spec.sync_options().iter().map(String::as_str));
    texts.fold(Digester::default().part(flags.map(u8::from)), Digester::part).finish().to_string()
}
