//! Reads the facts of one live object, its health among them, once for each of its states.

use std::sync::Arc;

use headway_cluster::StoredObject;
use headway_model::ObjectKey;
use headway_plan::live::Facts;
use jiff::Timestamp;

use super::compare::Subject;

#[derive(Clone, Default)]
pub(super) struct Reading(Option<(Arc<StoredObject>, Arc<Facts>)>);

impl Reading {
    /// Also returns when the facts may change though the object does not.
    pub async fn facts(
        &mut self,
        subject: &Subject<'_>,
        key: &ObjectKey,
        object: &Arc<StoredObject>,
    ) -> (Arc<Facts>, Option<Timestamp>) {
        if let Some((_, facts)) = self.0.as_ref().filter(|(known, _)| Arc::ptr_eq(known, object)) {
            return (facts.clone(), None);
        }
        let facts = Arc::new(Facts::of(key, &object.to_value(), &subject.settings.tracking));
        self.0 = Some((object.clone(), facts.clone()));
        (facts, None)
    }
}
