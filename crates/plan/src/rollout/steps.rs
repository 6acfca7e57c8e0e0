//! Which step an Application belongs to, and how many of a step may be updated at once.

use std::collections::BTreeMap;

use headway_model::application_set::{ApplicationSet, MaxUpdate, RolloutStep, StepExpression};

/// The steps of a rolling set. They are numbered from 1.
#[derive(Clone, Copy, Debug)]
pub struct Steps<'a>(&'a [RolloutStep]);

impl<'a> Steps<'a> {
    /// None unless the set is a RollingSync with at least one step.
    pub fn of(set: &'a ApplicationSet) -> Option<Self> {
        let strategy = set.spec.strategy.as_ref().filter(|it| it.r#type.as_deref() == Some("RollingSync"))?;
        strategy.rolling_sync.as_ref()?.steps.as_deref().filter(|steps| !steps.is_empty()).map(Self)
    }

    #[expect(clippy::len_without_is_empty, reason = "there is always a step")]
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// The first step that selects these labels.
    pub fn step_of(self, labels: Option<&BTreeMap<String, String>>) -> Option<usize> {
        let selects = |step: &RolloutStep| step.match_expressions.iter().flatten().all(|it| matches(it, labels));
        self.0.iter().position(selects).map(|index| index + 1)
    }

    /// `maxUpdate` for a step of this size.
    pub(super) fn limit(self, step: usize, size: usize) -> usize {
        let written = self.0.get(step.wrapping_sub(1)).and_then(|step| step.max_update.as_ref());
        written.map_or(size, |written| limit(written, size).unwrap_or(0))
    }

    pub(super) fn faults(self) -> Vec<String> {
        let mut faults = Vec::new();
        for (step, number) in self.0.iter().zip(1..) {
            let operators = step.match_expressions.iter().flatten().map(|it| it.operator.as_deref().unwrap_or(""));
            let unknown = operators.filter(|operator| !["In", "NotIn"].contains(operator));
            faults.extend(unknown.map(|it| format!("step {number} has the operator {it:?}; use In or NotIn")));
            if step.max_update.as_ref().is_some_and(|written| limit(written, 1).is_none()) {
                faults.push(format!("`maxUpdate` of step {number} is invalid; use a count or a percentage, as in 25%"));
            }
        }
        faults
    }
}

fn matches(expression: &StepExpression, labels: Option<&BTreeMap<String, String>>) -> bool {
    let value = labels.zip(expression.key.as_ref()).and_then(|(labels, key)| labels.get(key));
    let is_listed = expression.values.iter().flatten().any(|listed| Some(listed) == value);
    match expression.operator.as_deref() {
        Some("In") => is_listed,
        Some("NotIn") => !is_listed,
        _ => false,
    }
}

/// A percentage rounds down, but only `0%` to zero.
fn limit(written: &MaxUpdate, size: usize) -> Option<usize> {
    match written {
        MaxUpdate::Count(count) => usize::try_from(*count).ok(),
        MaxUpdate::Text(text) => match text.trim().strip_suffix('%') {
            Some(percent) => percent.parse::<usize>().ok().map(|it| (size.saturating_mul(it) / 100).max(it.min(1))),
            None => text.trim().parse().ok(),
        },
    }
}
