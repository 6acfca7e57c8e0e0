//! When a sync is given up.

use std::time::Duration;

use headway_model::application::{Application, OperationState};
use headway_model::names::annotation;
use headway_model::parse_duration;
use headway_model::settings::Settings;
use jiff::Timestamp;

use super::attempt::set_info;
use crate::time;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3600);
const TIMEOUT_PARAMETER: &str = "controller.sync.timeout.seconds";
/// When the wait under way began, if it is one that does not count.
const PAUSED_AT: &str = "headway/paused-at";
/// The seconds that earlier such waits took.
const PAUSED_FOR: &str = "headway/paused-for";
pub(super) const RECORDS: [&str; 2] = [PAUSED_AT, PAUSED_FOR];

/// None while the clock is stopped, and where the deadline is lifted.
pub(super) fn of(app: &Application, state: &OperationState, settings: &Settings) -> Option<Timestamp> {
    let configured = || settings.parameters.text(TIMEOUT_PARAMETER)?.parse().ok().map(Duration::from_secs);
    let timeout = app.annotation(annotation::SYNC_TIMEOUT).and_then(parse_duration).or_else(configured);
    let timeout = Some(timeout.unwrap_or(DEFAULT_TIMEOUT)).filter(|timeout| !timeout.is_zero())?;
    let started = state.started_at.as_ref().filter(|_| state.operation.info(PAUSED_AT).is_none())?;
    Some(time::after(started.0, timeout.saturating_add(Duration::from_secs(paused_for(state)))))
}

/// What is wrong with the settings of the deadline. The default is then in force.
pub(crate) fn faults(app: &Application, settings: &Settings) -> impl Iterator<Item = String> {
    let annotated = app.annotation(annotation::SYNC_TIMEOUT).filter(|text| parse_duration(text).is_none());
    let configured = settings.parameters.text(TIMEOUT_PARAMETER).filter(|text| text.parse::<u64>().is_err());
    let annotated =
        annotated.map(|text| format!("{} is {text:?}; write a duration such as 30m", annotation::SYNC_TIMEOUT));
    annotated.into_iter().chain(configured.map(|text| format!("{TIMEOUT_PARAMETER} is {text:?}; write a whole number")))
}

fn paused_for(state: &OperationState) -> u64 {
    state.operation.info(PAUSED_FOR).and_then(|seconds| seconds.parse().ok()).unwrap_or(0)
}

/// The time that it has taken so far does not count.
pub(super) fn start_anew(state: &mut OperationState, now: Timestamp) {
    let taken = state.started_at.as_ref().map_or(0, |started| now.as_second() - started.0.as_second());
    if taken > 0 && state.operation.info(PAUSED_FOR).is_none() {
        set_info(&mut state.operation, PAUSED_FOR, Some(taken.to_string()));
    }
}

pub(super) fn set_clock(state: &mut OperationState, is_stopped: bool, now: Timestamp) {
    match (state.operation.info(PAUSED_AT), is_stopped) {
        (None, true) => set_info(&mut state.operation, PAUSED_AT, Some(time::recorded(now).0.to_string())),
        (Some(since), false) => {
            let seconds = since.parse().map_or(0, |since: Timestamp| now.as_second() - since.as_second());
            let total = paused_for(state).saturating_add(seconds.try_into().unwrap_or(0));
            set_info(&mut state.operation, PAUSED_FOR, Some(total.to_string()));
            set_info(&mut state.operation, PAUSED_AT, None);
        }
        _ => {}
    }
}
