//! `.argocd-source.yaml` and `.argocd-source-<instance>.yaml`, which amend a source from within its folder.

use headway_model::application::Source;
use headway_model::yaml;
use headway_source::{Files, Tree};
use serde_json::{Map, Value};

use crate::fault::Fault;
use crate::paths::{self, Found, join, show};

const MAX_BYTES: u64 = 1 << 20;
/// What says where the files come from cannot be changed by the files.
const TOOL_BLOCKS: [&str; 4] = ["directory", "helm", "kustomize", "plugin"];

#[rustfmt::skip]
const FIELDS: &[&str] = &[
    "annotationSelector", "apiVersions", "array", "code", "commonAnnotationsEnvsubst", "components", "count",
    "directory", "env", "exclude", "extVars", "fileParameters", "forceCommonAnnotations", "forceCommonLabels",
    "forceString", "group", "helm", "ignoreMissingComponents", "ignoreMissingValueFiles", "images", "include",
    "jsonnet", "kind", "kubeVersion", "kustomize", "labelIncludeTemplates", "labelSelector", "labelWithoutSelector",
    "libs", "name", "namePrefix", "nameSuffix", "namespace", "parameters", "passCredentials", "patch", "patches",
    "path", "plugin", "recurse", "releaseName", "replicas", "skipCrds", "skipSchemaValidation", "skipTests", "string",
    "target", "tlas", "value", "valueFiles", "values", "version",
];
/// The keys inside these are the user's own.
const MAP_FIELDS: &[&str] = &["commonAnnotations", "commonLabels", "map", "options", "valuesObject"];

pub(crate) fn apply_overrides(
    source: &Source,
    instance: &str,
    files: &dyn Files,
    path: &[u8],
    folder: &Tree,
) -> Result<Source, Fault> {
    let mut source = source.clone();
    for name in [".argocd-source.yaml".to_owned(), format!(".argocd-source-{instance}.yaml")] {
        let file = join(path, name.as_bytes());
        if folder.get(name.as_bytes()).is_some()
            && let Found::File(id) = paths::resolve(files, &file)?
        {
            let content = files.read(id, MAX_BYTES)?;
            source = amend(&source, &content).map_err(|cause| Fault::Overrides { file: show(&file), cause })?;
        }
    }
    Ok(source)
}

fn amend(source: &Source, content: &[u8]) -> Result<Source, String> {
    let text = yaml::decode(content).map_err(|error| error.to_string())?;
    let mut patch = match yaml::documents(&text).next().transpose().map_err(|error| error.to_string())? {
        None => Map::new(),
        Some(document) => match document.value {
            Value::Null => Map::new(),
            Value::Object(fields) => fields,
            _ => return Err("it is not a mapping".to_owned()),
        },
    };
    correct_case(&mut patch);
    patch.retain(|field, _| TOOL_BLOCKS.contains(&field.as_str()));
    let mut merged = serde_json::to_value(source).map_err(|error| error.to_string())?;
    merge(&mut merged, Value::Object(patch));
    serde_json::from_value(merged).map_err(|error| error.to_string())
}

/// Go reads field names in any case, and Argo CD Image Updater writes `forcestring`.
fn correct_case(fields: &mut Map<String, Value>) {
    for (written, mut value) in std::mem::take(fields) {
        let name = FIELDS.iter().chain(MAP_FIELDS).copied().find(|name| name.eq_ignore_ascii_case(&written));
        if name.is_some_and(|name| FIELDS.contains(&name)) {
            match &mut value {
                Value::Object(inner) => correct_case(inner),
                Value::Array(items) => items.iter_mut().filter_map(Value::as_object_mut).for_each(correct_case),
                _ => {}
            }
        }
        fields.insert(name.map_or(written, str::to_owned), value);
    }
}

/// A JSON merge patch, as in RFC 7386.
fn merge(target: &mut Value, patch: Value) {
    let Value::Object(changes) = patch else { return *target = patch };
    let mut fields = match target.take() {
        Value::Object(fields) => fields,
        _ => Map::new(),
    };
    for (name, change) in changes {
        match change {
            Value::Null => _ = fields.remove(&name),
            change => merge(fields.entry(name).or_insert(Value::Null), change),
        }
    }
    *target = Value::Object(fields);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn field_names_are_read_in_any_case_and_values_are_kept() {
        let patch = b"Helm: {parameters: [{Name: tag, forcestring: true}], valuesobject: {Name: a}}";
        let helm = json!({"parameters": [{"name": "tag", "forceString": true}], "valuesObject": {"Name": "a"}});
        assert_eq!(json!(amend(&Source::default(), patch).unwrap())["helm"], helm);
    }

    #[test]
    fn a_file_amends_the_tools_options_and_nothing_else() {
        let helm = json!({"releaseName": "a", "skipCrds": true, "valueFiles": ["a", "b"]});
        let source = serde_json::from_value(json!({"repoURL": "here", "path": "web", "helm": helm})).unwrap();
        let patch = b"{repoURL: there, path: .., ref: a, helm: {skipCrds: null, valueFiles: [c]}}";
        let expected = json!({"repoURL": "here", "path": "web", "helm": {"releaseName": "a", "valueFiles": ["c"]}});
        assert_eq!(json!(amend(&source, patch).unwrap()), expected);
        assert_eq!(amend(&source, b"# nothing").unwrap(), source);
        for broken in ["[a]", "helm: {valueFiles: a}", "a: b: c"] {
            assert!(amend(&source, broken.as_bytes()).is_err(), "{broken}");
        }
    }
}
