//! The annotations that shape a rollout.

use std::time::Duration;

use headway_model::application_set::{ApplicationSet, set_annotation};
use headway_model::parse_duration;

use super::Steps;

#[derive(Debug, Default)]
pub(super) struct Options {
    pub soak: Duration,
    pub pause_before: Vec<usize>,
    /// The release under way ends before a newer one begins.
    pub finishes: bool,
}

impl Options {
    /// Any fault holds the rollout: to go on without a gate that was meant to be there is worse than to wait.
    pub fn of(set: &ApplicationSet, steps: Steps<'_>) -> Result<Self, Vec<String>> {
        let (mut options, mut faults) = (Self::default(), steps.faults());
        let mut read = |key: &str, expected: &str, take: &mut dyn FnMut(&str) -> Option<()>| {
            if let Some(text) = set.annotation(key).filter(|text| take(text.trim()).is_none()) {
                faults.push(format!("the annotation {key} is {text:?}; use {expected}"));
            }
        };
        read(set_annotation::SOAK, "a duration such as 10m", &mut |text| {
            parse_duration(text).map(|soak| options.soak = soak)
        });
        read(set_annotation::PAUSE_BEFORE, &format!("steps from 1 to {}, with commas", steps.len()), &mut |text| {
            let step = |item: &str| item.trim().parse().ok().filter(|step| (1..=steps.len()).contains(step));
            text.split(',').map(step).collect::<Option<_>>().map(|listed| options.pause_before = listed)
        });
        read(set_annotation::ON_NEW_COMMIT, "restart or finish", &mut |text| {
            options.finishes = text == "finish";
            ["restart", "finish"].contains(&text).then_some(())
        });
        if faults.is_empty() { Ok(options) } else { Err(faults) }
    }
}

/// What asks for a rollout in a set that does not roll.
pub(crate) fn without_effect(set: &ApplicationSet) -> Vec<String> {
    let strategy = set.spec.strategy.clone().unwrap_or_default();
    let cause = match strategy.r#type.as_deref().unwrap_or_default() {
        "" | "AllAtOnce" => None,
        "RollingSync" => Some("the RollingSync has no steps".to_owned()),
        other => Some(format!("the strategy {other:?} is neither AllAtOnce nor RollingSync")),
    };
    let annotations = [set_annotation::SOAK, set_annotation::PAUSE_BEFORE, set_annotation::ON_NEW_COMMIT];
    let is_reversed = strategy.deletion_order.is_some_and(|order| order.eq_ignore_ascii_case("Reverse"));
    let unused = annotations.into_iter().filter(|key| set.annotation(key).is_some());
    let unused = unused.chain(is_reversed.then_some("deletionOrder"));
    let cause = cause.map(|cause| format!("{cause}, so the Applications are synced in no order"));
    cause
        .into_iter()
        .chain(unused.map(|it| format!("`{it}` has no effect without the steps of a RollingSync")))
        .collect()
}
