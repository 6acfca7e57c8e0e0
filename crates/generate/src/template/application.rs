//! From the template and one set of parameters to an Application.

use std::collections::BTreeSet;

use headway_model::ObjectMeta;
use headway_model::application::Application;
use headway_model::application_set::{ApplicationSet, Template, TemplateOverride};
use headway_model::names::{API_VERSION, finalizer};
use serde_json::{Value, json};

use super::{Scope, fields, patch};
use crate::budget::Budget;

/// The set's template, with that of one generator laid over it.
pub(crate) struct Mould<'a> {
    set: &'a ApplicationSet,
    template: Value,
}

impl<'a> Mould<'a> {
    pub fn new(
        set: &'a ApplicationSet,
        generator: &str,
        own: Option<&TemplateOverride>,
        warnings: &mut BTreeSet<String>,
    ) -> Result<Self, String> {
        let mut template = json!(set.spec.template);
        if let Some(own) = own {
            let (mut own, field) = (json!(own), format!("{generator}.template"));
            fields::drop_unknown(&mut own, &field, warnings);
            lay_over(&mut template, own);
            read(template.clone()).map_err(|cause| format!("{field}: {cause}"))?;
        }
        Ok(Self { set, template })
    }

    pub fn cast(
        &self,
        scope: &Scope<'_>,
        budget: &mut Budget,
        warnings: &mut BTreeSet<String>,
    ) -> Result<Application, String> {
        let mut object = self.template.clone();
        // Argo CD takes the template as it is where there is not a single parameter, so those Applications have
        // no finalizer. To add one now would delete objects that their owners expect to stay.
        if !scope.parameters.values.is_empty() {
            object = scope.fill_all("spec.template", &object, budget)?;
            let preserves = self.set.spec.sync_policy.as_ref().and_then(|it| it.preserve_resources_on_deletion);
            if preserves != Some(true) && object["metadata"]["finalizers"].as_array().is_none_or(Vec::is_empty) {
                lay_over(&mut object, json!({"metadata": {"finalizers": [finalizer::RESOURCES]}}));
            }
        }
        // The API has judged its caller by the project as it is written. A key that fills to `project` must not change it.
        let written = self.template["spec"]["project"].as_str().unwrap_or_default();
        let filled = object["spec"]["project"].as_str().unwrap_or_default();
        let project = if written.contains("{{") { filled } else { written }.to_owned();
        let mut field = "spec.template";
        if let Some(text) = &self.set.spec.template_patch {
            field = "spec.templatePatch";
            let text = scope.fill(field, text)?;
            budget.spend(text.len()).map_err(|cause| format!("{field}: {cause}"))?;
            patch::apply(&mut object, &text).map_err(|cause| format!("{field}: {cause}"))?;
            fields::drop_unknown(&mut object, field, warnings);
        }
        fields::drop_empty(&mut object);
        let Template { metadata, mut spec, .. } = read(object).map_err(|cause| format!("{field}: {cause}"))?;
        if std::mem::replace(&mut spec.project, project) != spec.project {
            warnings.insert(format!("{field}: only the template's own `spec.project` counts; set the project there"));
        }
        let metadata = ObjectMeta {
            name: metadata.name,
            namespace: self.set.metadata.namespace.clone(),
            labels: metadata.labels.filter(|labels| !labels.is_empty()),
            annotations: metadata.annotations.filter(|annotations| !annotations.is_empty()),
            finalizers: metadata.finalizers,
            ..ObjectMeta::default()
        };
        let (api_version, kind) = (Some(API_VERSION.to_owned()), Some("Application".to_owned()));
        Ok(Application { api_version, kind, metadata, spec, ..Application::default() })
    }
}

fn read(object: Value) -> Result<Template, String> {
    serde_path_to_error::deserialize(object).map_err(|error| format!("it does not give an Application: {error}"))
}

/// What is empty, zero or false in `own` leaves `base` as it is.
fn lay_over(base: &mut Value, own: Value) {
    match (base, own) {
        (Value::Object(base), Value::Object(own)) => {
            for (key, value) in own.into_iter().filter(|(_, value)| !value.is_null()) {
                match base.get_mut(&key) {
                    Some(base) if key != "valuesObject" => lay_over(base, value),
                    _ => _ = base.insert(key, value),
                }
            }
        }
        (_, own) if own == "" || own == false || own == 0 || own.as_array().is_some_and(Vec::is_empty) => {}
        (base, own) => *base = own,
    }
}
