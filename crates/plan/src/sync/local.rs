//! A sync of manifests that the operation brings with it, as `argocd app sync --local` sends them.

use std::sync::Arc;

use headway_model::application::{Application, SyncOperation};
use headway_model::desired::{RenderFailure, Rendered};
use headway_model::{Digester, read_manifest_stream};

/// Stands in the status where a commit would.
const REVISION: &str = "local";

pub fn is_requested(sync: &SyncOperation) -> bool {
    sync.manifests.as_ref().is_some_and(|manifests| !manifests.is_empty())
}

pub fn render(app: &Application, sync: &SyncOperation) -> Result<Arc<Rendered>, RenderFailure> {
    let texts = || sync.manifests.iter().flatten();
    let read = |(index, text): (usize, &String)| read_manifest_stream(&format!("manifests[{index}]"), text);
    let manifests: Result<Vec<_>, _> = texts().enumerate().map(read).collect();
    let manifests = manifests.map_err(|error| RenderFailure { message: error.to_string(), transient: false })?;
    let digest = texts().fold(Digester::default(), Digester::part).finish();
    Ok(Arc::new(Rendered {
        revisions: vec![REVISION.to_owned(); super::inputs::sources_of(app, sync).len()],
        source_types: Vec::new(),
        digest,
        pins: digest,
        further_pins: Vec::new(),
        manifests: manifests.into_iter().flatten().collect(),
    }))
}
