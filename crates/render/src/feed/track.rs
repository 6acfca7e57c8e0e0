//! One source of a feed, from pin to pin.

use std::sync::Arc;

use headway_source::{CommitId, Subscription};

use super::history::{History, Verdict};
use crate::directory::{self, Output};
use crate::engine::{Engine, Part, Reuse};
use crate::fault::Fault;
use crate::recipe::Recipe;

pub(super) struct Track {
    /// Which of the feed's subscriptions pins this source.
    pub subscription: usize,
    pub recipe: Arc<Recipe>,
    /// The latest render, or its lasting fault.
    latest: Option<(CommitId, Result<Part, Fault>)>,
    /// This source's share of the feed's last good render.
    pub last_good: Option<Arc<Output>>,
    pub history: History,
}

impl Track {
    pub fn new(subscription: usize, recipe: Recipe) -> Self {
        Self { subscription, recipe: recipe.into(), latest: None, last_good: None, history: History::default() }
    }

    pub fn commit(&self) -> Option<CommitId> {
        self.latest.as_ref().map(|(commit, _)| *commit)
    }

    /// Renders the source at `pin`, unless that is done and `afresh` is false.
    pub async fn render(
        &mut self,
        engine: &Engine,
        source: &Subscription,
        pin: CommitId,
        afresh: bool,
    ) -> Result<Part, Fault> {
        let at_this_pin = self.latest.clone().filter(|(commit, _)| *commit == pin).map(|(_, result)| result);
        if !afresh && let Some(result) = at_this_pin {
            return result;
        }
        let previous = self.latest.as_ref().and_then(|(_, result)| result.clone().ok());
        let previous_digest = previous.as_ref().map(|part| part.digest);
        let reuse = if afresh { Reuse::Nothing } else { Reuse::Anything(previous) };
        match engine.render(source.mirror(), pin, &self.recipe, reuse).await {
            // What was read of this commit before the disk failed is still true.
            Err(fault) if fault.is_transient() => at_this_pin.unwrap_or(Err(fault)),
            result => {
                if result.as_ref().ok().map(|part| part.digest) != previous_digest {
                    self.history.forget();
                }
                self.latest = Some((pin, result.clone()));
                result
            }
        }
    }

    /// Whether the files that `output` skipped may be skipped for this Application.
    pub async fn judge(
        &mut self,
        engine: &Engine,
        source: &Subscription,
        pin: CommitId,
        output: &Arc<Output>,
        recorded: &[CommitId],
    ) -> Verdict {
        let earlier = self.last_good.as_ref().filter(|good| !output.skipped.is_empty() && !Arc::ptr_eq(good, output));
        match earlier.and_then(|good| directory::declared_before(&output.skipped, &good.manifests)) {
            Some(skipped) => Verdict::Broken(skipped.error.clone()),
            None => self.history.judge(engine, source, pin, output, recorded).await,
        }
    }
}
