//! Finds the fields of a spec that no CRD knows. A misspelt `targetRevision` would otherwise deploy HEAD.

use anyhow::{Result, ensure};
use serde_json::Value;

pub fn check(kind: &str, spec: &Value) -> Result<()> {
    let paths = headway_model::crds::unknown_fields(kind, spec);
    ensure!(paths.is_empty(), "an {kind} has no field `{}`; check its spelling and its place", paths.join("` or `"));
    Ok(())
}

#[test]
fn values_may_have_any_keys_and_sources_may_not() {
    let spec = serde_json::json!({"sources": [{"path": "a", "pth": "b", "helm": {"valuesObject": {"any": 1}}}]});
    assert!(check("Application", &spec).unwrap_err().to_string().contains("no field `spec.sources[0].pth`;"));
    assert!(check("AppProject", &serde_json::json!({"sourceRepos": ["*"]})).is_ok());
}
