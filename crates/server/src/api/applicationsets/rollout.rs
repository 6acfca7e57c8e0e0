//! Where the rollout of a set stands, and approving what it waits for.

use headway_controller::Record;
use headway_model::application_set::{ApplicationSet, RolloutStatus, RolloutStep, SetCondition, set_annotation};
use headway_plan::set::Approval;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::NamedSet;
use crate::api::records::retrying;
use crate::api::{Call, Code, Result};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(in crate::api) struct Rollout {
    name: String,
    namespace: String,
    /// How many Applications the set has.
    resources_count: i64,
    conditions: Vec<SetCondition>,
    /// As the spec has them.
    steps: Vec<RolloutStep>,
    /// In the order of the steps. Those that no step selects come last.
    entries: Vec<RolloutStatus>,
    approvals: Vec<ApprovalRequest>,
}

#[derive(Serialize, JsonSchema)]
pub(in crate::api) struct ApprovalRequest {
    id: String,
    /// What waits for it.
    message: String,
    /// The same, without the command that approves it.
    subject: String,
    /// True from the approval until the status no longer asks for it.
    given: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Approve {
    name: String,
    appset_namespace: String,
    /// Approve this request, and fail if another has taken its place.
    only: Option<String>,
}

pub(super) async fn get(call: Call, named: NamedSet) -> Result<Rollout> {
    let set = named.find(&call, "get").await?;
    let status = set.status.clone().unwrap_or_default();
    let mut entries = status.application_status;
    entries.sort_by_key(|entry| entry.step.parse::<usize>().unwrap_or(usize::MAX));
    let request = |(approval, message): (Approval, &str)| ApprovalRequest {
        given: approval.is_given(&set),
        subject: approval.subject_in(message),
        id: approval.id,
        message: message.to_owned(),
    };
    Ok(Rollout {
        name: set.name().to_owned(),
        namespace: set.namespace().to_owned(),
        resources_count: status.resources_count.unwrap_or(0),
        conditions: status.conditions,
        steps: set.spec.strategy.as_ref().and_then(|it| it.rolling_sync.as_ref()?.steps.clone()).unwrap_or_default(),
        entries,
        approvals: Approval::requested(&set).into_iter().map(request).collect(),
    })
}

/// The request is chosen once, so a second attempt at the write never approves something newer.
pub(super) async fn approve(call: Call, Approve { name, appset_namespace, only }: Approve) -> Result<ApprovalRequest> {
    let named = NamedSet { name, appset_namespace };
    let set = named.read(&call, "update").await?;
    let (approval, message) =
        Approval::choose(&set, only.as_deref()).map_err(|cause| Code::FailedPrecondition.error(cause))?;
    retrying(|| async {
        let before = named.read(&call, "update").await?;
        if !approval.is_given(&before) {
            let mut after = before.clone();
            let annotations = after.metadata.annotations.get_or_insert_default();
            annotations.insert(set_annotation::APPROVED.to_owned(), approval.added_to(&before));
            call.api.controller.change_record(&before, &after).await?;
            call.audit(ApplicationSet::KIND, &before.metadata, "ResourceUpdated", &format!("approved {}", approval.id));
        }
        Ok(())
    })
    .await?;
    Ok(ApprovalRequest {
        subject: approval.subject_in(message),
        id: approval.id,
        message: message.to_owned(),
        given: true,
    })
}
