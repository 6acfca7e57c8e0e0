//! The merge keys of built-in kinds, from the server's OpenAPI documents.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use headway_model::ObjectType;
use headway_plan::diff::{Schema, SchemaSet};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::{Api, ApiError, Path};

/// Keeps a failing server from being asked once for each Application that waits.
const FAILURE_LIFETIME: Duration = Duration::from_secs(2);
/// An upgrade of the cluster brings new fields, and nothing announces it.
const LIFETIME: Duration = Duration::from_secs(3600);

struct Fetched {
    at: Instant,
    /// None where the server publishes no document.
    set: Result<Option<SchemaSet>, ApiError>,
}

impl Fetched {
    fn is_fresh(&self) -> bool {
        self.at.elapsed() < if self.set.is_ok() { LIFETIME } else { FAILURE_LIFETIME }
    }
}

/// One entry for each API version in use.
#[derive(Default)]
pub(crate) struct Schemas(Mutex<HashMap<String, Arc<tokio::sync::Mutex<Option<Fetched>>>>>);

impl Schemas {
    pub async fn get(&self, api: &Api, object_type: &ObjectType) -> Result<Schema, ApiError> {
        let slot = self.0.lock().entry(object_type.api_version()).or_default().clone();
        let mut slot = slot.lock().await;
        let fetched = match slot.take().filter(Fetched::is_fresh) {
            Some(fetched) => fetched,
            None => Fetched { set: fetch(api, object_type).await, at: Instant::now() },
        };
        match &slot.insert(fetched).set {
            Ok(Some(set)) => Ok(set.schema(&object_type.kind.kind)),
            Ok(None) => Ok(Schema::schemaless()),
            Err(error) => Err(error.clone()),
        }
    }
}

async fn fetch(api: &Api, object_type: &ObjectType) -> Result<Option<SchemaSet>, ApiError> {
    let group = &object_type.kind.group;
    let path = Path::root("openapi").join("v3").join_api(group, &object_type.version);
    match api.get(&path).await {
        Ok(reply) => Ok(Some(SchemaSet::from_openapi_v3(&reply.body)?)),
        // An extension server need not publish a document, and that of a new CRD comes late. No CRD can have
        // a group without a dot.
        Err(error) if error.is_not_found() && group.contains('.') => Ok(None),
        Err(error) => Err(error),
    }
}
