//! What an Application declares, now or at other revisions.

use std::sync::Arc;

use headway_model::application::Refresh;
use headway_model::desired::{Desired, Rendered};
use headway_plan::admission::source_faults;
use headway_plan::target::Targets;
use headway_render::{Recorded, Request};
use tokio::sync::Notify;

use super::{Inspection, Trouble};
use crate::application::TargetCache;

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
        let Self { context, app, settings, placement, discovery, .. } = self;
        let followed = context.slot(&settings.instance_of(app)).and_then(|slot| slot.standing());
        let followed = followed.filter(|standing| standing.app.spec == app.spec);
        let rendered = match followed.and_then(|standing| standing.rendered) {
            Some(rendered) if revisions.are_the_specs() && !revisions.skips_cache => rendered,
            _ => self.render_anew(revisions).await?,
        };
        let [targets] =
            TargetCache::default().resolve(app, [Some(&rendered)], settings, discovery, &placement.cluster.server);
        Ok((rendered, targets.unwrap_or_default()))
    }

    async fn render_anew(&self, revisions: &Revisions) -> Result<Arc<Rendered>, Trouble> {
        let Self { context, app, settings, placement, discovery, .. } = self;
        let sources = app.spec.sources();
        let faults = source_faults(sources, placement);
        if !faults.is_empty() {
            return Err(Trouble::Invalid(faults.join("; ")));
        }
        let surroundings = context.configuration.read().surroundings(app, discovery);
        let surroundings = surroundings.ok_or_else(|| Trouble::Invalid("the project has been deleted".to_owned()))?;
        let signatures = placement.policy.signature_demands(sources, &surroundings.repositories.keyring);
        let request = Request {
            revisions: revisions.named.clone(),
            signatures: signatures.map_err(Trouble::Invalid)?,
            ..Request::of(app, sources.to_vec(), settings)
        };
        let outcome = async {
            let changed = Arc::new(Notify::new());
            let feed = context.renderer.follow(request, surroundings, Recorded::default(), changed.clone());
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
