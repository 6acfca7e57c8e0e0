//! Gathers what [`headway_plan::consequences`] needs. It goes by statuses, so any process gives the same answer.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use headway_model::ObjectKey;
use headway_model::application::ResourceStatus;
use headway_plan::comparison::{Presence, Resource};
use headway_plan::consequences::{self, Act, Consequence};
use headway_plan::live::Facts;
use headway_plan::options::SyncOptions;
use headway_plan::takeover::has_successor;
use headway_plan::target::Targets;
use headway_plan::work::namespace_key;

use super::live::Reader;
use super::{Inspection, REQUESTS_AT_ONCE, Revisions, Trouble};

impl Inspection {
    pub async fn consequences_of_deletion(&self) -> Result<Vec<Consequence>, Trouble> {
        self.removals(Act::Deletion, &Targets::default()).await
    }

    pub async fn consequences_of_sync(
        &self,
        revisions: &Revisions,
        options: SyncOptions,
        prunes: bool,
    ) -> Result<Vec<Consequence>, Trouble> {
        let (_, targets) = self.render(revisions).await?;
        let mut all = self.removals(Act::Sync { options, prunes }, &targets).await?;
        let declared: HashMap<_, _> = targets.objects.iter().map(|target| (&target.key, target)).collect();
        for difference in self.differences(revisions, |key| declared.contains_key(key)).await? {
            let Some(target) = declared.get(&difference.key).filter(|_| !difference.live.is_null()) else { continue };
            // Against another revision, the masks hide whether a Secret differs.
            let differs = difference.normalized != difference.predicted
                || (difference.key.kind.is_secret() && !revisions.are_the_specs());
            all.extend(consequences::of_write(target, &difference.live, differs, options));
        }
        Ok(all)
    }

    async fn removals(&self, act: Act, targets: &Targets) -> Result<Vec<Consequence>, Trouble> {
        self.require_contact()?;
        let hooks: HashSet<_> = targets.hooks.iter().map(|hook| &hook.key).collect();
        let recorded = self.app.inventory().iter().map(|entry| (entry.object_type(), entry.key()));
        let undeclared: Vec<_> =
            recorded.filter(|(_, key)| self.may_see(key) && !targets.declares(key) && !hooks.contains(key)).collect();
        let needed = self.still_needed(act, undeclared.iter().map(|(_, key)| key).collect());
        let reader = Reader::new(self, undeclared.iter().map(|(object_type, key)| (object_type, key)), &Arc::default());
        let reads: Vec<_> = undeclared.iter().map(|(object_type, key)| reader.read(self, object_type, key)).collect();
        let objects: Vec<_> = futures::stream::iter(reads).buffered(REQUESTS_AT_ONCE).try_collect().await?;
        let candidates = undeclared.iter().zip(objects).filter_map(|((object_type, key), object)| {
            let mut facts = Facts::of(key, &object?, &self.settings.tracking);
            facts.protection.take_if(|protection| has_successor(key, Some(*protection), targets));
            Some(Resource {
                live: Presence::Present(Arc::new(facts)),
                also_declared_by: needed.get(key).cloned(),
                ..Resource::new(key.clone(), object_type.version.clone(), None)
            })
        });
        Ok(consequences::of_removal(act, &candidates.collect::<Vec<_>>(), &self.app, &self.placement, &self.settings))
    }

    /// Those of `keys` that another Application declares, or that are the Namespace of something declared, each with
    /// the Application's name.
    fn still_needed(&self, act: Act, keys: HashSet<&ObjectKey>) -> HashMap<ObjectKey, Arc<str>> {
        let mut needed = HashMap::new();
        let is_declared = |entry: &&ResourceStatus| entry.requires_pruning != Some(true) && entry.hook != Some(true);
        let apps = if keys.is_empty() { Vec::new() } else { self.context.directory.list().items };
        for app in apps.iter().filter(|app| !app.is_being_deleted()) {
            let is_itself = app.metadata.uid == self.app.metadata.uid;
            let server = self.context.configuration.read().server_of(app);
            if server.as_ref() != Some(&self.placement.cluster.server) || (is_itself && matches!(act, Act::Deletion)) {
                continue;
            }
            for key in app.inventory().iter().filter(is_declared).map(ResourceStatus::key) {
                let claims = [Some(namespace_key(&key.namespace)), Some(key).filter(|_| !is_itself)];
                let claims = claims.into_iter().flatten().filter(|key| keys.contains(key));
                needed.extend(claims.map(|key| (key, Arc::from(app.name()))));
            }
        }
        needed
    }
}
