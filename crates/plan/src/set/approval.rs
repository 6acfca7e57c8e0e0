//! A person's consent to one particular thing: a step at certain inputs, or a certain list of deletions.
//!
//! Argo CD's CRD has no field for a request, so its id travels in the command that a condition suggests. Consent is
//! that id in the annotation `headway/approved`.

use headway_model::application_set::{ApplicationSet, set_annotation};

const FLAG: &str = " --only ";

/// Reads well after what waits.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("waits for approval; run `headway rollout approve {set}{FLAG}{id} -n {namespace}`")]
pub struct Approval {
    set: String,
    namespace: String,
    /// Such as `step-3/0123456789abcdef`.
    pub id: String,
}

impl Approval {
    fn new(set: &ApplicationSet, id: String) -> Self {
        Self { set: set.name().to_owned(), namespace: set.namespace().to_owned(), id }
    }

    pub(crate) fn of_step(set: &ApplicationSet, step: usize, inputs: &str) -> Self {
        Self::new(set, format!("step-{step}/{inputs}"))
    }

    pub(super) fn of_deletions(set: &ApplicationSet, list: &str) -> Self {
        Self::new(set, format!("deletions/{list}"))
    }

    /// Those that the status asks for, each with the message that does.
    pub fn requested(set: &ApplicationSet) -> Vec<(Self, &str)> {
        let conditions = set.status.iter().flat_map(|status| &status.conditions).filter(|it| it.is_true());
        let command = format!("`headway rollout approve {}{FLAG}", set.name());
        let requests = conditions.filter_map(|condition| {
            let (id, _) = condition.message.split_once(&command)?.1.split_once(' ')?;
            Some((Self::new(set, id.to_owned()), condition.message.as_str()))
        });
        requests.collect()
    }

    pub fn is_given(&self, set: &ApplicationSet) -> bool {
        given(set).any(|id| id == self.id)
    }

    /// The annotation with this approval in the place of an earlier one of the same subject.
    pub fn added_to(&self, set: &ApplicationSet) -> String {
        let subject = |id: &str| id.split('/').next().map(str::to_owned);
        let others = given(set).filter(|id| subject(id) != subject(&self.id));
        others.chain([self.id.as_str()]).collect::<Vec<_>>().join(",")
    }
}

fn given(set: &ApplicationSet) -> impl Iterator<Item = &str> {
    set.annotation(set_annotation::APPROVED).unwrap_or_default().split(',').map(str::trim).filter(|id| !id.is_empty())
}
