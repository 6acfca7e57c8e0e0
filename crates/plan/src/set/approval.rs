//! A person's consent to one particular thing: a step at certain inputs, or a certain list of deletions.
//!
//! Argo CD's CRD has no field for a request, so its id travels in the command that a condition suggests. Consent is
//! that id in the annotation `headway/approved`.

use headway_model::application_set::{ApplicationSet, set_annotation};

const FLAG: &str = " --only ";

/// Reads well after what waits.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("waits for approval; run {}", self.command())]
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

    /// The one request that there is, or the one with this id. The error lists those that there are.
    pub fn choose<'a>(set: &'a ApplicationSet, only: Option<&str>) -> Result<(Self, &'a str), String> {
        let (name, requested, only) = (set.name(), Self::requested(set), only.filter(|id| !id.is_empty()));
        let listed: String = requested.iter().map(|(_, request)| format!("\n  {request}")).collect();
        let mut matching = requested.into_iter().filter(|(approval, _)| only.is_none_or(|id| approval.id == id));
        Err(match (matching.next(), matching.next(), only) {
            (Some(request), None, _) => return Ok(request),
            (Some(_), Some(_), _) => format!("{name} waits for more than one approval; choose with --only:{listed}"),
            (None, _, Some(id)) if !listed.is_empty() => {
                format!("{name} does not wait for {id} now, but for this:{listed}")
            }
            (None, ..) => format!("{name} waits for no approval; `headway rollout status {name}` says where it stands"),
        })
    }

    pub(crate) fn command(&self) -> String {
        format!("`headway rollout approve {}{FLAG}{} -n {}`", self.set, self.id, self.namespace)
    }

    /// The message that requests it, less the command.
    pub fn subject_in(&self, request: &str) -> String {
        request.replacen(&format!("; run {}", self.command()), "", 1)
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn of_several_requests_none_is_guessed() {
        let mut set: ApplicationSet =
            serde_json::from_value(json!({"metadata": {"name": "shop", "namespace": "cd"}})).unwrap();
        assert!(Approval::choose(&set, None).unwrap_err().contains("no approval"));
        let (step, deletions) = (Approval::of_step(&set, 2, "ab"), Approval::of_deletions(&set, "cd"));
        let conditions = json!([
            {"type": "RolloutProgressing", "status": "True", "message": format!("it {step}")},
            {"type": "ErrorOccurred", "status": "True", "message": format!("a change {deletions}. It deletes web")},
        ]);
        set.status = serde_json::from_value(json!({"conditions": conditions})).unwrap();
        assert!(Approval::choose(&set, None).unwrap_err().contains("more than one"));
        assert!(Approval::choose(&set, Some("step-2/old")).unwrap_err().contains("step-2/ab"));
        let (chosen, request) = Approval::choose(&set, Some("deletions/cd")).unwrap();
        assert_eq!(chosen.subject_in(request), "a change waits for approval. It deletes web");
    }
}
