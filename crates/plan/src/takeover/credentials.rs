//! Repository and cluster Secrets, which outlive their manifests unless they are marked or have a successor.

use std::hash::{DefaultHasher, Hash, Hasher};

use headway_model::ObjectKey;
use headway_model::application::{ConditionType, ResourceStatus};
use headway_model::names::label;
use serde_json::Value;

use super::Protection;
use crate::notice::{Notice, name_some};
use crate::target::Targets;

/// On one that may leave with its manifest.
pub(super) const PRUNABLE: &str = "headway/prunable";

/// Equal for two Secrets of the same repository or cluster and project, whatever their names and passwords.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registration(u32);

impl Registration {
    pub(super) fn of(secret: &Value) -> Option<Self> {
        let mut hasher = DefaultHasher::new();
        secret["metadata"]["labels"][label::SECRET_TYPE].as_str()?.hash(&mut hasher);
        ["url", "server", "project"].map(|key| secret["data"][key].as_str()).hash(&mut hasher);
        Some(Self(hasher.finish() as u32))
    }
}

/// Whether a Secret only has a new name, as a generated one has after each change. The old one would compete with it.
pub fn has_successor(key: &ObjectKey, protection: Option<Protection>, targets: &Targets) -> bool {
    let Some(Protection::Credential(registration)) = protection else { return false };
    let mut secrets = targets.objects.iter().filter(|it| it.key.kind == key.kind && it.key.namespace == key.namespace);
    secrets.any(|target| {
        let mut secret = target.manifest.to_value();
        crate::diff::normalize(&key.kind, &mut secret);
        Registration::of(&secret) == Some(registration)
    })
}

/// Whether the entry is listed only so that its Secret stays watched, and the [`warning`] true.
pub fn is_kept(entry: &ResourceStatus) -> bool {
    let is_left_over = entry.requires_pruning == Some(true) && entry.hook != Some(true);
    is_left_over && entry.status.is_none() && entry.key().kind.is_secret()
}

pub(crate) fn warning(kept: &[ObjectKey]) -> Option<Notice> {
    let message = || {
        format!(
            "these Secrets are no longer declared, but stay in force because each registers a repository or a \
             cluster: {}. Delete them, or annotate them with {PRUNABLE}=true to have them pruned",
            name_some(kept.iter().map(|key| &key.name))
        )
    };
    (!kept.is_empty()).then(|| Notice::new(ConditionType::PruneWarning, message()))
}
