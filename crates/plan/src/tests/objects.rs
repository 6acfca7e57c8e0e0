//! Manifests for tests.

use serde_json::{Value, json};

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

pub fn config_map(name: &str, value: &str) -> Value {
    merged(object("v1", "ConfigMap", name), json!({"data": {"value": value}}))
}

/// Progressing until `World::set_claim_phase`.
pub fn claim(name: &str) -> Value {
    object("v1", "PersistentVolumeClaim", name)
}

pub fn annotated(object: Value, name: &str, value: &str) -> Value {
    merged(object, json!({"metadata": {"annotations": {format!("argocd.argoproj.io/{name}"): value}}}))
}

pub fn in_wave(wave: i32, object: Value) -> Value {
    annotated(object, "sync-wave", &wave.to_string())
}

/// Applies a JSON merge patch.
pub fn merged(base: Value, patch: Value) -> Value {
    let Value::Object(patch) = patch else { return patch };
    let mut fields = if let Value::Object(fields) = base { fields } else { Default::default() };
    for (name, value) in patch {
        let before = fields.remove(&name).unwrap_or_default();
        if !value.is_null() {
            fields.insert(name, merged(before, value));
        }
    }
    fields.into()
}

/// A Job, which runs until `World::finish`.
pub fn hook(name: &str, phase: &str) -> Value {
    annotated(object("batch/v1", "Job", name), "hook", phase)
}

pub fn deleted_on(policy: &str, hook: Value) -> Value {
    annotated(hook, "hook-delete-policy", policy)
}
