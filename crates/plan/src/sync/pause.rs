//! The pause between waves, for those who ask for one.

use headway_model::application::OperationState;
use headway_model::settings::Settings;
use jiff::Timestamp;

use super::attempt::set_info;
use super::results::{Entry, Results};
use super::schedule::{Schedule, Wave};
use crate::time;

/// When the sync last wrote something. It is only kept where there is a pause.
pub(super) const WRITTEN_AT: &str = "headway/written-at";
const PARAMETER: &str = "controller.sync.wave.delay.seconds";

pub(super) fn note_writes(state: &mut OperationState, settings: &Settings, now: Timestamp) {
    if settings.parameters.seconds(PARAMETER).is_some_and(|pause| !pause.is_zero()) {
        set_info(&mut state.operation, WRITTEN_AT, Some(now.to_string()));
    }
}

/// When the pause ends, if one is under way.
pub(super) fn end(state: &OperationState, settings: &Settings, now: Timestamp) -> Option<Timestamp> {
    let written = state.operation.info(WRITTEN_AT)?.parse().ok()?;
    Some(time::after(written, settings.parameters.seconds(PARAMETER)?)).filter(|end| now < *end)
}

/// Whether the next thing to write is the first of its wave.
pub(super) fn is_between_waves(schedule: &Schedule<'_>, results: &Results<'_>) -> bool {
    let written = |wave: &Wave<'_>| -> Vec<bool> {
        let hooks = wave.hooks.iter().map(|run| results.has(Entry(&run.key, Some(run.phase))));
        wave.objects.iter().map(|resource| results.has(&resource.key)).chain(hooks).collect()
    };
    let mut waves = schedule.waves.iter().map(written).enumerate();
    waves.find(|(_, members)| members.contains(&false)).is_some_and(|(at, members)| at > 0 && !members.contains(&true))
}
