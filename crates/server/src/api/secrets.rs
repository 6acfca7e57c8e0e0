//! The Secrets of repositories, credential templates and clusters, named and marked as Argo CD does it.

use headway_controller::{Attempt, Record, secret_data};
use headway_model::names::label;
use headway_model::{ObjectMeta, Time};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use schemars::JsonSchema;
use serde::Serialize;

use super::records::{self, Data, invalid};
use super::{Call, Code, Result};

pub(super) const MANAGED_BY: (&str, &str) = ("managed-by", "argocd.argoproj.io");

/// A Secret with its values as text. It has no `Debug`, so that it cannot be logged.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Entry {
    pub metadata: ObjectMeta,
    pub data: Data,
}

impl Entry {
    fn of(secret: &Secret) -> Self {
        Self { metadata: secret.metadata.clone(), data: secret_data(secret) }
    }

    /// One that is not stored yet. Its name ends in the FNV-1a hash of `identity`.
    pub fn new(prefix: &str, identity: &str) -> Self {
        let hash =
            identity.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        Self {
            metadata: ObjectMeta { name: Some(format!("{prefix}-{hash}")), ..ObjectMeta::default() },
            data: Data::new(),
        }
    }

    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn is_stored(&self) -> bool {
        self.metadata.uid.is_some()
    }

    pub fn text(&self, key: &str) -> &str {
        self.data.get(key).map_or("", |value| value.trim())
    }

    /// Empty text removes the key.
    pub fn set(&mut self, key: &str, value: &str) {
        let _ =
            if value.is_empty() { self.data.remove(key) } else { self.data.insert(key.to_owned(), value.to_owned()) };
    }
}

pub(super) async fn of_type(call: &Call, secret_type: &str) -> Result<Vec<Entry>> {
    let is_of_type = |labels: &Data| labels.get(label::SECRET_TYPE).is_some_and(|it| it == secret_type);
    let all = records::all::<Secret>(call).await?;
    Ok(all.iter().filter(|secret| secret.metadata.labels.iter().any(is_of_type)).map(|it| Entry::of(it)).collect())
}

/// Fails with `Aborted` unless the Secret is still the one that `entry` was made from.
pub(super) async fn store(call: &Call, secret_type: &str, mut entry: Entry, what: &str) -> Result<Entry> {
    let controller = &call.api.controller;
    entry.metadata.labels.get_or_insert_default().insert(label::SECRET_TYPE.to_owned(), secret_type.to_owned());
    entry.metadata.annotations.get_or_insert_default().insert(MANAGED_BY.0.to_owned(), MANAGED_BY.1.to_owned());
    let before = current(call, &entry).await?;
    // A value that is not text, and has not changed, keeps its bytes.
    let bytes = |key: &String, value: &String| {
        let stored = before.iter().flat_map(|secret| &secret.data).find_map(|data| data.get(key));
        let same = stored.filter(|stored| String::from_utf8_lossy(&stored.0) == **value);
        same.cloned().unwrap_or_else(|| ByteString(value.clone().into_bytes()))
    };
    let data = entry.data.iter().map(|(key, value)| (key.clone(), bytes(key, value))).collect();
    let after = Secret { metadata: entry.metadata, data: Some(data), ..Secret::default() };
    let (stored, reason, did) = match &before {
        Some(before) => (controller.change_record(before, &after).await?, "ResourceUpdated", "updated"),
        None => (controller.create_record(controller.namespace(), &after).await?, "ResourceCreated", "created"),
    };
    call.audit(Secret::KIND, &stored.metadata, reason, &format!("{did} {what}"));
    Ok(Entry::of(&stored))
}

/// A Secret that the API has never written is someone's own, and only loses its label.
pub(super) async fn remove(call: &Call, entry: &Entry, what: &str) -> Result<()> {
    let Some(before) = current(call, entry).await? else { return Ok(()) };
    if before.metadata.annotations.iter().any(|all| all.get(MANAGED_BY.0).is_some_and(|it| it == MANAGED_BY.1)) {
        call.api.controller.delete_record(&before).await?;
    } else {
        let mut after = before.clone();
        after.metadata.labels.get_or_insert_default().remove(label::SECRET_TYPE);
        call.api.controller.change_record(&before, &after).await?;
    }
    call.audit(Secret::KIND, &before.metadata, "ResourceDeleted", &format!("deleted {what}"));
    Ok(())
}

async fn current(call: &Call, entry: &Entry) -> Result<Option<Secret>> {
    let (controller, name) = (&call.api.controller, entry.name());
    let stored = controller.read_record::<Secret>(controller.namespace(), name).await?;
    let metadata = stored.as_ref().map(|secret| &secret.metadata);
    if metadata.and_then(|it| it.resource_version.as_ref()) == entry.metadata.resource_version.as_ref() {
        return Ok(stored);
    }
    let has_type = |it: &ObjectMeta| it.labels.iter().any(|labels| labels.contains_key(label::SECRET_TYPE));
    if !entry.is_stored() && !metadata.is_some_and(has_type) {
        return invalid(format!(
            "the Secret {name} exists without the label {}; label or delete it",
            label::SECRET_TYPE
        ));
    }
    Err(Code::Aborted.error(format!("the Secret {name} has changed meanwhile, or describes something else; try again")))
}

/// Without its login, even where it has no scheme.
pub(super) fn shown_proxy(proxy: &str) -> String {
    let Some((login, host)) = proxy.rsplit_once('@') else { return proxy.to_owned() };
    login.split_once("://").map_or_else(|| format!("***@{host}"), |(scheme, _)| format!("{scheme}://***@{host}"))
}

#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ConnectionState {
    /// Successful, Failed or Unknown.
    status: &'static str,
    message: String,
    attempted_at: Option<Time>,
}

impl ConnectionState {
    /// `otherwise` says why there is no attempt to tell of.
    pub fn of(attempt: Option<Attempt>, otherwise: &str) -> Self {
        let attempted_at = attempt.as_ref().map(|attempt| Time(attempt.at));
        let (status, message) = match attempt.map(|attempt| attempt.failure) {
            None => ("Unknown", otherwise.to_owned()),
            Some(None) => ("Successful", String::new()),
            Some(Some(failure)) => ("Failed", failure),
        };
        Self { status, message, attempted_at }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_ends_in_the_fnv_1a_hash() {
        assert_eq!(Entry::new("repo", "foobar").name(), format!("repo-{}", 0xbf9c_f968_u32));
    }
}
