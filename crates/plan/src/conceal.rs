//! Takes Secrets' values out of the objects that the API shows.

use std::collections::HashMap;

use headway_model::names::annotation::LAST_APPLIED;
use headway_model::{GroupKind, read_manifest_stream};
use serde_json::Value;

const MASK: &str = "++++++++";
const LONGER: &str = "++++";
const LOCAL_MANIFESTS: [&str; 2] = ["/operation/sync/manifests", "/status/operationState/operation/sync/manifests"];

/// `states` are versions of one object. Where their values differ, so do the masks, and a diff shows which keys change.
pub fn states(kind: &GroupKind, states: &mut [Value], sensitive_annotations: &[String]) {
    if kind.is_application() {
        states.iter_mut().for_each(|state| application(state, sensitive_annotations));
    }
    if !kind.is_secret() {
        return;
    }
    let (mut data, mut annotations) = (Masks::default(), Masks::default());
    for state in states {
        for field in ["data", "stringData"] {
            match state.get_mut(field) {
                Some(Value::Object(entries)) => entries.iter_mut().for_each(|(key, value)| data.hide(key, value)),
                None | Some(Value::Null) => {}
                Some(malformed) => *malformed = MASK.into(),
            }
        }
        let entries = state.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut);
        for (key, value) in entries.into_iter().flatten() {
            if key == LAST_APPLIED {
                *value = MASK.into();
            } else if sensitive_annotations.contains(key) {
                annotations.hide(key, value);
            }
        }
    }
}

pub fn object(kind: &GroupKind, mut object: Value, sensitive_annotations: &[String]) -> Value {
    states(kind, std::slice::from_mut(&mut object), sensitive_annotations);
    object
}

/// One of the manifests that a sync brings with it. Text that cannot be read may hold anything.
pub fn manifest_text(text: &mut String, sensitive_annotations: &[String]) {
    match read_manifest_stream("manifests", text) {
        Ok(all) if all.iter().any(|manifest| manifest.object_type.kind.is_secret()) => {
            let shown = all.iter().map(|manifest| match &manifest.object_type.kind {
                kind if kind.is_secret() => object(kind, manifest.to_value(), sensitive_annotations).to_string(),
                _ => manifest.json().to_owned(),
            });
            *text = shown.collect::<Vec<_>>().join("\n---\n");
        }
        Ok(_) => {}
        Err(_) => MASK.clone_into(text),
    }
}

fn application(app: &mut Value, sensitive_annotations: &[String]) {
    for pointer in LOCAL_MANIFESTS {
        for manifest in app.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten() {
            if let Value::String(text) = manifest {
                manifest_text(text, sensitive_annotations);
            }
        }
    }
}

/// The values that each key has had.
#[derive(Default)]
struct Masks(HashMap<String, Vec<Value>>);

impl Masks {
    fn hide(&mut self, key: &str, value: &mut Value) {
        let seen = self.0.entry(key.to_owned()).or_default();
        let rank = seen.iter().position(|known| known == value).unwrap_or(seen.len());
        let hidden = std::mem::replace(value, format!("{MASK}{}", LONGER.repeat(rank)).into());
        seen.extend((rank == seen.len()).then_some(hidden));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn masks_differ_where_values_do() {
        let secret = |changing: &str| {
            let annotations = json!({LAST_APPLIED: changing, "token": changing, "team": "shop"});
            json!({"metadata": {"annotations": annotations}, "data": {"same": "x", "other": changing}})
        };
        let mut both = [secret("before"), secret("after"), Value::Null];
        states(&GroupKind::new("", "Secret"), &mut both, &["token".to_owned()]);
        let annotations = json!({LAST_APPLIED: MASK, "token": "++++++++++++", "team": "shop"});
        assert_eq!(both[0]["data"], json!({"same": MASK, "other": MASK}));
        assert_eq!(both[1]["data"], json!({"same": MASK, "other": "++++++++++++"}));
        assert_eq!((&both[1]["metadata"]["annotations"], &both[2]), (&annotations, &Value::Null));
    }

    #[test]
    fn the_manifests_of_a_local_sync_lose_their_secrets() {
        let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: private";
        let plain = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}";
        let manifests = json!([format!("{plain}\n---\n{secret}"), "{private", plain]);
        let kind = GroupKind::new("argoproj.io", "Application");
        let shown = object(&kind, json!({"operation": {"sync": {"manifests": manifests}}}), &[]);
        assert!(!shown.to_string().contains("private"), "{shown}");
        assert_eq!(shown["operation"]["sync"]["manifests"][2], plain);
    }
}
