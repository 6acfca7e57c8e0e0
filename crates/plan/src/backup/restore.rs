//! What restoring one object writes.

use headway_model::names::{annotation, label};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Id, Kind};

/// They belong with the status, and so come from the same side.
const OF_THE_STATUS: [&str; 4] =
    [annotation::INPUTS, annotation::PINS, annotation::REFRESH, "notified.notifications.argoproj.io"];
/// What users write.
const DECLARED: [[&str; 2]; 6] = [
    ["/metadata", "labels"],
    ["/metadata", "annotations"],
    ["/metadata", "finalizers"],
    ["", "spec"],
    ["", "data"],
    ["", "binaryData"],
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub stops_operations: bool,
    pub keeps_tracking: bool,
}

pub fn to_create(id: &Id, saved: &Value, options: Options) -> Value {
    let mut object = saved.clone();
    put(&mut object, "/metadata", "namespace", &json!(id.namespace));
    if options.stops_operations {
        put(&mut object, "", "operation", &Value::Null);
    }
    object
}

/// A JSON patch for this state of `live`. None if it is as it should be.
pub fn to_update(id: &Id, saved: &Value, live: &Value, options: Options) -> Option<Value> {
    let mut wanted = saved.clone();
    let keep = |wanted: &mut Value, field: &str, key: &str| {
        if wanted["metadata"][field].is_null() {
            put(wanted, "/metadata", field, &json!({}));
        }
        put(wanted, &format!("/metadata/{field}"), key, &live["metadata"][field][key]);
    };
    for (field, key) in [("annotations", annotation::TRACKING_ID), ("labels", label::INSTANCE)] {
        if options.keeps_tracking && [saved, live].iter().all(|side| side["metadata"][field][key].is_string()) {
            keep(&mut wanted, field, key);
        }
    }
    let restores_status = matches!(id.kind, Kind::Application | Kind::AppProject) && !is_empty(&saved["status"]);
    if !restores_status || reconciled_at(live) > reconciled_at(saved) {
        // An older status would forget objects, and bring back a sync that has ended.
        let mut status = live["status"].clone();
        if restores_status && is_empty(&status["history"]) && !is_empty(&saved["status"]["history"]) {
            put(&mut status, "", "history", &saved["status"]["history"]);
        }
        put(&mut wanted, "", "status", &status);
        OF_THE_STATUS
            .iter()
            .filter(|_| id.kind == Kind::Application)
            .for_each(|key| keep(&mut wanted, "annotations", key));
    }
    put(&mut wanted, "", "operation", if options.stops_operations { &Value::Null } else { &live["operation"] });

    // By itself, it is no reason to write.
    let mut but_for_last_applied = wanted.clone();
    keep(&mut but_for_last_applied, "annotations", annotation::LAST_APPLIED);
    let fields = || DECLARED.into_iter().chain([["", "status"], ["", "operation"]]);
    fields().find(|field| differs(&but_for_last_applied, live, *field))?;
    let changes = fields().filter(|field| differs(&wanted, live, *field)).map(|[parent, name]| {
        let path = format!("{parent}/{name}");
        match wanted.pointer(&path).filter(|value| !is_empty(value)) {
            Some(value) => json!({"op": "add", "path": path, "value": value}),
            None => json!({"op": "remove", "path": path}),
        }
    });
    let condition =
        json!({"op": "add", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]});
    Some([condition].into_iter().chain(changes).collect())
}

/// Whether nobody but a controller has touched it between these two states.
pub fn is_as_it_was(before: &Value, now: &Value) -> bool {
    let [before, now] = [before, now].map(|state| {
        let mut state = state.clone();
        OF_THE_STATUS.iter().for_each(|key| put(&mut state, "/metadata/annotations", key, &Value::Null));
        state
    });
    before["metadata"]["uid"] == now["metadata"]["uid"]
        && !DECLARED.into_iter().any(|field| differs(&before, &now, field))
}

fn differs(left: &Value, right: &Value, [parent, name]: [&str; 2]) -> bool {
    let path = format!("{parent}/{name}");
    let [left, right] = [left, right].map(|side| side.pointer(&path).filter(|value| !is_empty(value)));
    left != right
}

pub(super) fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(|it| it.is_empty()) || value.as_array().is_some_and(Vec::is_empty)
}

/// Null removes the field.
fn put(object: &mut Value, parent: &str, name: &str, value: &Value) {
    if let Some(fields) = object.pointer_mut(parent).and_then(Value::as_object_mut) {
        match value {
            Value::Null => fields.remove(name),
            value => fields.insert(name.to_owned(), value.clone()),
        };
    }
}

fn reconciled_at(app: &Value) -> Option<Timestamp> {
    app["status"]["reconciledAt"].as_str()?.parse().ok()
}
