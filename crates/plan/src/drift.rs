//! Whether one live object is what its target declares.

use headway_model::names::APPLY_FIELD_MANAGER;
use headway_model::names::annotation::LAST_APPLIED;
use headway_model::{GroupKind, Marks};
use serde_json::Value;

use crate::diff::{self, Ignored, Schema, Verdict};
use crate::diff_rules::{ObjectRules, Strategy};
use crate::options::SyncOptions;
use crate::target::{Claimant, Target, set_marks};
use crate::write::{self, Method, Write};

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    InSync,
    OutOfSync,
    /// In sync if a dry run of this changes nothing that counts. See [`Pair::is_unchanged`].
    AskServer(Write),
}

/// Compares without any rule of the user's.
pub fn find(target: &Target, live: &Value, options: SyncOptions, schema: &Schema, owner_declares_it: bool) -> Finding {
    let mut pair = Pair::new(target, live, options, schema, owner_declares_it);
    pair.follow(&target.key.kind, &ObjectRules::default(), &Ignored::default());
    pair.find()
}

/// A target and its live object, ready to be compared.
pub struct Pair<'a> {
    desired: Value,
    live: &'a Value,
    schema: &'a Schema,
    /// What was written last.
    original: Option<Value>,
    asks_by_server_side_apply: bool,
    /// Whether `original` shows that Git has moved. Managed fields do not: they hold what webhooks made of our values.
    trusts_original: bool,
    strategy: Strategy,
}

impl<'a> Pair<'a> {
    /// `owner_declares_it` says that the Application named by the live marks still declares the object.
    pub fn new(
        target: &Target,
        live: &'a Value,
        options: SyncOptions,
        schema: &'a Schema,
        owner_declares_it: bool,
    ) -> Self {
        let marked = target.marked();
        let method = Method::of(target, &marked, Some(live), options);
        let managed = match method {
            Method::ServerSide => diff::applied_fields(live, APPLY_FIELD_MANAGER),
            Method::Replace { last_applied: None } => diff::replaced_fields(live),
            Method::Replace { .. } if live["metadata"]["annotations"][LAST_APPLIED].is_null() => {
                diff::replaced_fields(live)
            }
            _ => None,
        };
        let trusts_original = managed.is_none();
        let original = managed.or_else(|| write::client_side_original(target, live));
        let desired = match tolerated_marks(target, live, original.as_ref(), owner_declares_it) {
            Some(marks) => {
                let mut desired = target.unmarked();
                set_marks(&mut desired, &target.claimant.tracking, marks);
                desired
            }
            None => marked,
        };
        // A server-side dry run would not show the removal of fields that were applied client-side.
        let asks_by_server_side_apply = method == Method::ServerSide && (!trusts_original || original.is_none());
        Self { desired, live, schema, original, asks_by_server_side_apply, trusts_original, strategy: Strategy::Local }
    }

    /// Lets the rules decide what counts. Returns whether they have hidden anything that an apply might change.
    pub fn follow(&mut self, kind: &GroupKind, rules: &ObjectRules<'_>, ignored: &Ignored) -> bool {
        self.strategy = rules.strategy;
        let declared = write::with_delete_finalizers(kind, self.desired.clone(), self.live);
        if !ignored.is_empty() {
            self.desired = ignored.keep_live(&self.desired, self.live, self.schema);
            diff::normalize(kind, &mut self.desired);
        }
        self.desired = write::with_delete_finalizers(kind, self.desired.take(), self.live);
        let hides = self.desired != declared && self.compare(&declared) != Verdict::Same;
        rules.known_types.iter().for_each(|known| diff::respell(known, &mut self.desired, self.live));
        // The items of its lists may no longer line up with the original's.
        self.trusts_original &= self.desired == declared;
        hides
    }

    fn compare(&self, desired: &Value) -> Verdict {
        diff::compare(self.original.as_ref(), desired, self.live, self.schema)
    }

    pub fn find(&self) -> Finding {
        match self.compare(&self.desired) {
            Verdict::Same if self.strategy != Strategy::ServerSideWithWebhooks => Finding::InSync,
            Verdict::Different if self.trusts_original && self.strategy == Strategy::Local => Finding::OutOfSync,
            _ if self.asks_by_server_side_apply => {
                Finding::AskServer(Write::ServerSideApply { object: self.desired.clone(), adopt_from: Vec::new() })
            }
            _ => write::client_side_patch(self.original.as_ref(), &self.desired, self.live, self.schema)
                .map_or(Finding::OutOfSync, Finding::AskServer),
        }
    }

    /// What an apply would make of the live object, before the server defaults and normalises it.
    pub fn predicted(&self) -> Value {
        diff::predict(self.original.as_ref(), &self.desired, self.live, self.schema)
    }

    /// Reads the answer to a dry run. `ignored.desired` are the ignored fields of that answer.
    pub fn is_unchanged(&self, would_be: &Value, ignored: &Ignored) -> bool {
        let would_be = ignored.keep_live(would_be, self.live, self.schema);
        let declared = [self.original.as_ref().unwrap_or(&Value::Null), &self.desired];
        diff::same_content(self.live, &would_be)
            || (self.strategy == Strategy::ServerSide
                && diff::same_where_declared(declared, [self.live, &would_be], self.schema))
    }
}

/// The live marks, where lacking ours is no reason to write: the object is shared, was deployed by another
/// tool, or was tracked by label before. A later sync marks it.
fn tolerated_marks(target: &Target, live: &Value, original: Option<&Value>, owner_declares_it: bool) -> Option<Marks> {
    if !target.takes_marks() {
        return None;
    }
    let Claimant { instance, tracking, .. } = &*target.claimant;
    let carried = tracking.marks_in(&live["metadata"]);
    let applied = original.map(|original| tracking.marks_in(&original["metadata"])).unwrap_or_default();
    let is_unmarked =
        |marks: &Marks| marks.tracking_id.is_none() && (tracking.uses_annotation() || marks.label.is_none());
    let was_never_marked = is_unmarked(&carried) && is_unmarked(&applied);
    if !owner_declares_it && !was_never_marked {
        return None;
    }
    let is_a_mark = carried.label.as_deref() == Some(instance) || (owner_declares_it && tracking.uses_label());
    let written = tracking.marks_in(&target.unmarked()["metadata"]).label;
    let label = match written {
        Some(written) if !(is_a_mark && tracking.uses_label()) => Some(written),
        _ => carried.label.clone().filter(|_| is_a_mark),
    };
    Some(Marks { label, ..carried })
}
