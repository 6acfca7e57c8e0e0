//! Each declared or left-over object beside what a sync would make of it.

use std::collections::HashSet;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use headway_model::application::ResourceStatus;
use headway_model::desired::Rendered;
use headway_model::names::APPLY_FIELD_MANAGER;
use headway_model::{Digest, Manifest, ObjectKey, ObjectType};
use headway_plan::conceal;
use headway_plan::diff::{self, Ignored};
use headway_plan::diff_rules::{DiffRules, Strategy};
use headway_plan::drift::{Finding, Pair};
use headway_plan::options::SyncOptions;
use headway_plan::takeover::is_kept;
use headway_plan::target::{Target, Targets};
use headway_plan::write::Write;
use serde_json::Value;

use super::live::Reader;
use super::{Inspection, REQUESTS_AT_ONCE, Revisions, Trouble};
use crate::application::{Finder, TargetCache};

/// Null stands for an object that is not there. Secrets' values are masked.
pub struct Difference {
    pub key: ObjectKey,
    pub target: Value,
    pub live: Value,
    /// `live` without what is never compared. It equals `predicted` unless the object is out of sync.
    pub normalized: Value,
    pub predicted: Value,
}

struct Comparing<'a> {
    inspection: &'a Inspection,
    reader: Reader,
    rules: DiffRules,
    /// The targets are of another revision, or the caller's own. Whoever may only look can choose those, so they must
    /// not reach an object that the Application lacks, nor show whether a guess at a Secret's value is right.
    is_proposal: bool,
    recorded: HashSet<ObjectKey>,
}

impl Inspection {
    pub async fn differences(
        &self,
        revisions: &Revisions,
        selects: impl Fn(&ObjectKey) -> bool,
    ) -> Result<Vec<Difference>, Trouble> {
        self.require_contact()?;
        let (_, targets) = self.render(revisions).await?;
        self.compare(&targets, DiffRules::of(&self.app, &self.settings), !revisions.are_the_specs(), selects).await
    }

    /// The objects that the status records, without a target, for when the sources do not render.
    pub async fn recorded_objects(&self, selects: impl Fn(&ObjectKey) -> bool) -> Result<Vec<Difference>, Trouble> {
        self.require_contact()?;
        self.compare(&Targets::default(), DiffRules::of(&self.app, &self.settings), false, selects).await
    }

    /// What applying these manifests would change, by the server's dry runs.
    pub async fn server_side_differences(&self, manifests: Vec<Manifest>) -> Result<Vec<Difference>, Trouble> {
        self.server_side_differences_with(manifests, &HashSet::new()).await
    }

    /// The same, and which of the objects in `live` the manifests would leave over.
    pub async fn server_side_differences_with(
        &self,
        manifests: Vec<Manifest>,
        live: &HashSet<ObjectKey>,
    ) -> Result<Vec<Difference>, Trouble> {
        let Self { app, settings, discovery, placement, .. } = self;
        self.require_contact()?;
        let digest = Digest::of("given");
        let given = Arc::new(Rendered {
            revisions: Vec::new(),
            source_types: Vec::new(),
            digest,
            pins: digest,
            further_pins: Vec::new(),
            manifests: manifests.into(),
        });
        let [targets] =
            TargetCache::default().resolve(app, [Some(&given)], settings, discovery, &placement.cluster.server);
        let (targets, mut rules) = (targets.unwrap_or_default(), DiffRules::of(app, settings));
        if rules.strategy == Strategy::Local {
            rules.strategy = Strategy::ServerSide;
        }
        self.compare(&targets, rules, true, |key| targets.declares(key) || live.contains(key)).await
    }

    async fn compare(
        &self,
        targets: &Targets,
        rules: DiffRules,
        is_proposal: bool,
        selects: impl Fn(&ObjectKey) -> bool,
    ) -> Result<Vec<Difference>, Trouble> {
        let recorded = self.app.inventory().iter().filter(|entry| entry.hook != Some(true) && !is_kept(entry));
        let declared = targets.objects.iter().map(|it| (it.object_type().clone(), it.key.clone(), Some(it.clone())));
        let left_over = recorded.map(|entry| (entry.object_type(), entry.key(), None));
        let left_over = left_over.filter(|(_, key, _)| !targets.declares(key));
        let objects: Vec<_> = declared.chain(left_over).filter(|(_, key, _)| selects(key)).collect();

        let comparing = Comparing {
            inspection: self,
            reader: Reader::new(self, objects.iter().map(|(object_type, key, _)| (object_type, key)), &Arc::default()),
            rules,
            is_proposal,
            recorded: self.app.inventory().iter().map(ResourceStatus::key).collect(),
        };
        let looks: Vec<_> = objects
            .iter()
            .map(|(object_type, key, target)| comparing.one(object_type, key, target.as_deref()))
            .collect();
        let mut all: Vec<_> = futures::stream::iter(looks).buffered(REQUESTS_AT_ONCE).try_collect().await?;
        all.retain(|difference: &Difference| !difference.target.is_null() || !difference.live.is_null());
        Ok(all)
    }
}

impl Comparing<'_> {
    async fn one(
        &self,
        object_type: &ObjectType,
        key: &ObjectKey,
        target: Option<&Target>,
    ) -> Result<Difference, Trouble> {
        let inspection = self.inspection;
        let live = match inspection.may_see(key) && (!self.is_proposal || self.recorded.contains(key)) {
            true => self.reader.read(inspection, object_type, key).await?,
            false => None,
        };
        let predicted = match (target, &live) {
            (Some(target), Some(live)) => self.predict(target, live).await?,
            (Some(target), None) => target.marked(),
            (None, _) => Value::Null,
        };
        let live = live.unwrap_or_default();
        let [normalized, predicted] = [live.clone(), predicted].map(|mut state| {
            if let Some(metadata) = state.get_mut("metadata").and_then(Value::as_object_mut) {
                metadata.retain(|field, _| !matches!(field.as_str(), "managedFields" | "creationTimestamp"));
            }
            state
        });
        let mut states = [live, normalized, predicted, target.map(Target::marked).unwrap_or_default()];
        let together = if self.is_proposal { 1 } else { states.len() };
        for states in states.chunks_mut(together) {
            conceal::states(&key.kind, states, &inspection.settings.diffing.sensitive_annotations);
        }
        let [live, normalized, predicted, target] = states;
        Ok(Difference { key: key.clone(), target, live, normalized, predicted })
    }

    async fn predict(&self, target: &Target, live: &Value) -> Result<Value, Trouble> {
        let Inspection { context, app, settings, cluster, .. } = self.inspection;
        let schema = cluster.schema(target.object_type()).await?;
        let rules = self.rules.for_object(target);
        let mut finder = Finder::new(&context.scripts, &rules);
        let ignored = match rules.ignores_nothing() {
            true => Ignored::default(),
            false => finder.ignored(&target.marked(), live).await.map_err(Trouble::Unavailable)?,
        };
        let marks = settings.tracking.marks_in(&live["metadata"]);
        let owner = settings.tracking.owner(&target.key, &marks).filter(|owner| *owner != &*target.claimant.instance);
        let owner = owner.and_then(|owner| context.slots.lock().get(owner).cloned()).and_then(|slot| slot.latest());
        let is_declaration = |entry: &ResourceStatus| entry.requires_pruning != Some(true) && entry.key() == target.key;
        let owner_declares_it = owner.is_some_and(|owner| owner.inventory().iter().any(is_declaration));
        let mut pair = Pair::new(target, live, SyncOptions::parse(app.spec.sync_options()), &schema, owner_declares_it);
        pair.follow(&target.key.kind, &rules, &ignored);
        let would_be = match pair.find() {
            _ if self.is_proposal && target.key.kind.is_secret() => None,
            Finding::InSync => return Ok(live.clone()),
            Finding::AskServer(write) => self.dry_run(target, &write).await,
            Finding::OutOfSync => None,
        };
        let Some(would_be) = would_be else { return Ok(pair.predicted()) };
        let ignored = Ignored { desired: finder.fields(&would_be).await.map_err(Trouble::Unavailable)?, ..ignored };
        Ok(match pair.is_unchanged(&would_be, &ignored) {
            true => live.clone(),
            false => diff::with_record_of(live, ignored.keep_live(&would_be, live, &schema)),
        })
    }

    /// None where the server refuses it. A sync will say why.
    async fn dry_run(&self, target: &Target, write: &Write) -> Option<Value> {
        let path = self.inspection.collection(target.object_type(), &target.key.namespace)?.join(&target.key.name);
        let path = path.query("dryRun", "All").query("fieldManager", APPLY_FIELD_MANAGER);
        let (path, media, body) = match write {
            Write::StrategicPatch(patch) => (path, "application/strategic-merge-patch+json", patch),
            Write::MergePatch(patch) => (path, "application/merge-patch+json", patch),
            Write::ServerSideApply { object, .. } => {
                (path.query("force", "true"), "application/apply-patch+yaml", object)
            }
            Write::Create(_) | Write::Replace(_) => return None,
        };
        self.inspection.cluster.api().patch_as(&path, media, body).await.ok()?.json().ok()
    }
}
