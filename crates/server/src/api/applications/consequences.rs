//! What a sync, a rollback or a deletion would destroy and spare. Asking changes nothing.

use std::sync::Arc;

use headway_controller::Revisions;
use headway_plan::consequences::Consequence;
use headway_plan::options::SyncOptions;
use serde::{Deserialize, Serialize};

use super::access::Named;
use super::revisions::by_source;
use crate::api::{Call, Code, Result};

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Query {
    #[serde(flatten)]
    app: Named,
    /// `sync`, `rollback` or `deletion`.
    of: String,
    /// The entry of the history to roll back to.
    id: i64,
    revision: String,
    revisions: Vec<String>,
    source_positions: Vec<i64>,
    prune: bool,
    force: bool,
    /// Separated by commas. They replace those of the spec.
    sync_options: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Consequences {
    items: Vec<Consequence>,
}

pub(super) async fn get(call: Call, query: Query) -> Result<Consequences> {
    let (mut app, controller) = (query.app.find(&call, "get").await?, &call.api.controller);
    let named = match query.of.as_str() {
        "deletion" => {
            return Ok(Consequences { items: controller.inspect(&app).await?.consequences_of_deletion().await? });
        }
        "sync" => by_source(&app, &query.revision, &query.source_positions, &query.revisions)?,
        "rollback" => {
            let mut history = app.status.iter().flat_map(|status| &status.history);
            let entry = history.find(|entry| entry.id == query.id && !entry.sources().is_empty()).cloned();
            let unknown = || format!("the history of {} has no entry {} with its sources", app.name(), query.id);
            let entry = entry.ok_or_else(|| Code::InvalidArgument.error(unknown()))?;
            let spec = &mut Arc::make_mut(&mut app).spec;
            spec.source.clone_from(&entry.source);
            spec.sources = Some(entry.sources.clone());
            entry.revisions().to_vec()
        }
        _ => return Err(Code::InvalidArgument.error("`of` must be sync, rollback or deletion")),
    };
    let options = match &query.sync_options {
        Some(list) => SyncOptions::parse(list.split(',')),
        None => SyncOptions::parse(app.spec.sync_options()),
    };
    let (revisions, options) = (Revisions { named, skips_cache: false }, SyncOptions { force: query.force, ..options });
    let items = controller.inspect(&app).await?.consequences_of_sync(&revisions, options, query.prune).await?;
    Ok(Consequences { items })
}
