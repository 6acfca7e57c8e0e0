//! Whether one live object is what its target declares.

use headway_model::Marks;
use headway_model::names::APPLY_FIELD_MANAGER;
use serde_json::Value;

use crate::diff::{self, Schema, Verdict};
use crate::options::SyncOptions;
use crate::target::{Claimant, Target, set_marks};
use crate::write::{self, Write};

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    InSync,
    OutOfSync,
    /// They differ in a way that the server might normalise away: in sync if a dry run of this changes nothing.
    AskServer(Write),
}

/// `owner_declares_it` says that the Application named by the live marks still declares the object.
pub fn find(target: &Target, live: &Value, options: SyncOptions, schema: &Schema, owner_declares_it: bool) -> Finding {
    let marked = target.marked();
    let server_side = write::with_last_applied(target, &marked, Some(live), options).is_none();
    let applied_fields = server_side.then(|| diff::applied_fields(live, APPLY_FIELD_MANAGER)).flatten();
    let was_server_side = applied_fields.is_some();
    let original = applied_fields.or_else(|| write::client_side_original(target, live));
    let desired = match tolerated_marks(target, live, original.as_ref(), owner_declares_it) {
        Some(marks) => {
            let mut desired = target.unmarked();
            set_marks(&mut desired, &target.claimant.tracking, marks);
            desired
        }
        None => marked,
    };
    match diff::compare(original.as_ref(), &desired, live, schema) {
        Verdict::Same => Finding::InSync,
        // Managed fields hold what webhooks made of our values, so they do not show that Git has moved.
        Verdict::Different if !was_server_side => Finding::OutOfSync,
        _ if was_server_side || (server_side && original.is_none()) => {
            Finding::AskServer(Write::ServerSideApply { object: desired, adopt_from: Vec::new() })
        }
        // A server-side dry run would not show the removal of fields that were applied client-side.
        _ => match write::client_side_patch(original.as_ref(), &desired, live, schema) {
            Ok(write) => Finding::AskServer(write),
            Err(_) => Finding::OutOfSync,
        },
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
