//! How a rollout turns automated sync off in its Applications, and still knows what their template asked for.
//!
//! As Argo CD does, it sets `automated.enabled` to false. The CRDs of Argo CD 3.0 and older drop that field, which would
//! leave every step syncing by itself. There `automated` is moved to an annotation.

use headway_model::application::{Application, Automated};
use headway_model::application_set::ApplicationSet;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Steps;

/// The template asks for automated sync, and the rollout has turned that off.
const MARK: (&str, &str) = ("headway/automated", "rollout");
/// The template's `automated` as JSON, where the spec cannot hold it.
const MOVED: &str = "headway/automated-policy";

fn in_the_spec(app: &Application) -> Option<&Automated> {
    app.spec.sync_policy.as_ref()?.automated.as_ref()
}

pub(crate) fn turn_off(app: &mut Application) {
    if app.spec.automated().is_some() {
        app.metadata.annotations.get_or_insert_default().insert(MARK.0.to_owned(), MARK.1.to_owned());
    }
    if let Some(automated) = app.spec.sync_policy.as_mut().and_then(|policy| policy.automated.as_mut()) {
        automated.enabled = Some(false);
    }
}

/// Whether the Application is to be generated with its policy [`moved`]. None where only the CRD can tell.
pub fn needs_moving(set: &ApplicationSet, generated: &Application, live: Option<&Application>) -> Option<bool> {
    if Steps::of(set).is_none() || generated.spec.automated().is_none() {
        return Some(false);
    }
    let live = live?;
    if in_the_spec(live).is_some_and(|automated| automated.enabled.is_some()) {
        return Some(false);
    }
    live.annotation(MOVED).map(|_| true)
}

pub fn moved(generated: &Application) -> Application {
    let mut app = generated.clone();
    if let Some(automated) = app.spec.sync_policy.as_mut().and_then(|policy| policy.automated.take()) {
        let marks = [(MARK.0, MARK.1.to_owned()), (MOVED, json!(automated).to_string())];
        app.metadata.annotations.get_or_insert_default().extend(marks.map(|(key, value)| (key.to_owned(), value)));
    }
    app
}

/// Whether the CRD keeps `automated.enabled`, by the OpenAPI document of its group. None if that does not have it yet.
pub fn crd_has_the_switch(document: &[u8]) -> Option<bool> {
    #[derive(Deserialize)]
    struct Document {
        components: Components,
    }
    #[derive(Deserialize)]
    struct Components {
        schemas: Schemas,
    }
    #[derive(Deserialize)]
    struct Schemas {
        #[serde(rename = "io.argoproj.v1alpha1.Application")]
        application: Value,
    }
    let mut schema = &serde_json::from_slice::<Document>(document).ok()?.components.schemas.application;
    for field in ["spec", "syncPolicy", "automated", "enabled"] {
        match schema["properties"].get(field) {
            Some(inner) => schema = inner,
            None => return Some(schema["x-kubernetes-preserve-unknown-fields"] == true),
        }
    }
    Some(true)
}

/// The template's policy for automated syncs, which the rollout carries out.
pub(super) fn policy(app: &Application) -> Option<Automated> {
    app.annotation(MARK.0).filter(|value| *value == MARK.1)?;
    in_the_spec(app).cloned().or_else(|| serde_json::from_str(app.annotation(MOVED)?).ok())
}

/// Leaves out the ways in which either controller says that a rollout does the syncing.
pub(crate) fn forget(app: &mut Application) {
    app.metadata.annotations.get_or_insert_default().retain(|key, _| key != MARK.0 && key != MOVED);
    if app.spec.automated().is_none() {
        app.spec.sync_policy.get_or_insert_default().automated = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_policy(automated: Value) -> Application {
        serde_json::from_value(json!({"metadata": {}, "spec": {"syncPolicy": {"automated": automated}}})).unwrap()
    }

    #[test]
    fn either_form_is_off_keeps_the_policy_and_stays_as_it_is() {
        let strategy = json!({"type": "RollingSync", "rollingSync": {"steps": [{}]}});
        let set = serde_json::from_value(json!({"metadata": {}, "spec": {"strategy": strategy}})).unwrap();
        let generated = with_policy(json!({"prune": true}));
        for (mut live, is_moved) in [(generated.clone(), false), (moved(&generated), true)] {
            turn_off(&mut live);
            assert_eq!((live.spec.automated(), policy(&live).unwrap().prune), (None, Some(true)));
            assert_eq!(needs_moving(&set, &generated, Some(&live)), Some(is_moved));
        }
        for undecided in [None, Some(&with_policy(Value::Null)), Some(&generated)] {
            assert_eq!(needs_moving(&set, &generated, undecided), None);
        }
        assert_eq!(needs_moving(&ApplicationSet::default(), &generated, None), Some(false));
    }

    #[test]
    fn a_crd_keeps_the_switch_by_naming_it_or_by_keeping_everything() {
        let has_it = |automated: Value| {
            let within = |inner, field: &str| json!({"properties": {field: inner}});
            let schema = ["automated", "syncPolicy", "spec"].into_iter().fold(automated, within);
            let document = json!({"components": {"schemas": {"io.argoproj.v1alpha1.Application": schema}}});
            crd_has_the_switch(document.to_string().as_bytes())
        };
        assert_eq!(has_it(json!({"properties": {"enabled": {}}})), Some(true));
        assert_eq!(has_it(json!({"x-kubernetes-preserve-unknown-fields": true})), Some(true));
        assert_eq!(has_it(json!({"properties": {"prune": {}}})), Some(false));
        assert_eq!(crd_has_the_switch(br#"{"components": {"schemas": {}}}"#), None);
    }
}
