//! What an Application declares, now or at other revisions.

use std::sync::Arc;

use headway_model::application::Refresh;
use headway_model::desired::{Desired, Rendered};
use headway_plan::admission::source_faults;
use headway_plan::target::Targets;
use headway_render::{Recorded, Request, Upload};
use tokio::sync::Notify;

use super::{Inspection, Trouble};
use crate::application::{TargetCache, recorded};

#[derive(Clone, Debug, Default)]
pub struct Revisions {
    /// One for each source. An empty or missing one is left to the source's `targetRevision`.
    pub named: Vec<String>,
    pub skips_cache: bool,
}

impl Revisions {
    pub(super) fn are_the_specs(&self) -> bool {
        self.named.iter().all(String::is_empty)
    }
}

impl Inspection {
    pub async fn render(&self, revisions: &Revisions) -> Result<(Arc<Rendered>, Arc<Targets>), Trouble> {
        let Self { context, app, settings, .. } = self;
        let followed = context.slot(&settings.instance_of(app)).and_then(|slot| slot.standing());
        let followed = followed.filter(|standing| standing.app.spec == app.spec);
        let rendered = match followed.and_then(|standing| standing.rendered) {
            Some(rendered) if revisions.are_the_specs() && !revisions.skips_cache => rendered,
            _ => self.render_anew(revisions, None).await?,
        };
        Ok(self.with_targets(rendered))
    }

    /// With these files in the place of its first Git repository.
    pub async fn render_upload(&self, upload: Upload) -> Result<(Arc<Rendered>, Arc<Targets>), Trouble> {
        if !self.app.spec.sources().iter().any(|source| source.is_git()) {
            return Err(Trouble::Invalid(
                "the Application has no Git source that the files could stand for".to_owned(),
            ));
        }
        Ok(self.with_targets(self.render_anew(&Revisions::default(), Some(upload)).await?))
    }

    fn with_targets(&self, rendered: Arc<Rendered>) -> (Arc<Rendered>, Arc<Targets>) {
        let Self { app, settings, placement, discovery, .. } = self;
        let [targets] =
            TargetCache::default().resolve(app, [Some(&rendered)], settings, discovery, &placement.cluster.server);
        (rendered, targets.unwrap_or_default())
    }

    async fn render_anew(&self, revisions: &Revisions, upload: Option<Upload>) -> Result<Arc<Rendered>, Trouble> {
        let Self { context, app, settings, placement, discovery, .. } = self;
        let sources = app.spec.sources();
        let faults = source_faults(sources, placement);
        if !faults.is_empty() {
            return Err(Trouble::Invalid(faults.join("; ")));
        }
        let surroundings = context.configuration.read().surroundings(app, discovery);
        let surroundings = surroundings.ok_or_else(|| Trouble::Invalid("the project has been deleted".to_owned()))?;
        let signatures = placement.policy.signature_demands(sources, &surroundings.repositories.keyring);
        // What would fail a sync, such as rubbish over a manifest, must not show as a prune.
        let synced = if upload.is_some() { Vec::new() } else { recorded(app, sources).synced };
        let recorded = Recorded { synced, ..Recorded::default() };
        let request = Request {
            revisions: revisions.named.clone(),
            // Nobody has signed an upload, and nothing is ever synced from one.
            signatures: if upload.is_some() { Vec::new() } else { signatures.map_err(Trouble::Invalid)? },
            upload,
            ..Request::of(app, sources.to_vec(), settings)
        };
        let outcome = async {
            let changed = Arc::new(Notify::new());
            let feed = context.renderer.follow(request, surroundings, recorded, changed.clone());
            if revisions.skips_cache {
                feed.refresh(Refresh::Hard);
            }
            loop {
                match feed.current() {
                    Desired { outcome: Some(outcome), settled: true, .. } => return outcome,
                    _ => changed.notified().await,
                }
            }
        };
        context.inspections.consult_sources(outcome).await
    }
}
