//! Renders with a plugin: first from the files that the Application names, and failing that from the whole tree.
//!
//! The output may hold secrets, so it never goes to disk.

use std::sync::Arc;

use headway_model::application::SourceType;

use super::{Attempt, Engine, Part, cache_key};
use crate::cache::Reuse;
use crate::directory::Output;
use crate::fault::Fault;
use crate::job::Order;
use crate::plugin::{Failure, Inputs, Member};

impl Engine {
    /// None if the source does not set `plugin`, and no plugin claims it.
    pub async fn by_plugin(self: &Arc<Self>, order: &Arc<Order>, attempt: &Attempt) -> Result<Option<Part>, Fault> {
        // Boxed, or every render would carry room for a gRPC call.
        let choice = Box::pin(self.plugins.choose(order, attempt.reuse == Reuse::Nothing));
        let Some(member) = choice.await? else { return Ok(None) };
        let source = order.clone();
        let mut too_narrow = None;
        if let Some(narrow) = self.lookups.run(move || Inputs::narrowed(&source)).await?? {
            let key = cache_key(order, self.plugins.term(&member, order, &narrow).key);
            match self.generate(&member, order, narrow, attempt).await {
                Err(Fault::NeedsWholeTree | Fault::Plugin(Failure::Failed { .. })) => too_narrow = Some(key),
                outcome => return outcome.map(Some),
            }
        }
        let part = self.generate(&member, order, Inputs::whole_tree(order), attempt).await?;
        if let Some(key) = too_narrow {
            self.memory.replace(key, Err(Fault::NeedsWholeTree));
        }
        Ok(Some(part))
    }

    async fn generate(
        self: &Arc<Self>,
        member: &Member,
        order: &Arc<Order>,
        inputs: Inputs,
        attempt: &Attempt,
    ) -> Result<Part, Fault> {
        let term = self.plugins.term(member, order, &inputs);
        let (engine, member, source) = (self.clone(), member.clone(), order.clone());
        let make = Box::pin(async move {
            let manifests = engine.plugins.generate(&member, &source, &inputs).await?.into();
            Ok(Arc::new(Output { manifests, skipped: Vec::new() }))
        });
        let part = self.once(SourceType::Plugin, order, term.key, attempt, make).await?;
        Ok(Part { digest: term.digest, expires: Some(term.ends), ..part })
    }
}
