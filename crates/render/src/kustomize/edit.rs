//! The `kustomize.*` fields of a source, applied to its kustomization as the `kustomize edit` commands apply them.

use std::collections::BTreeMap;

use headway_model::application::KustomizeOptions;
use serde_json::{Map, Value, json};

use super::Problem;
use super::fields::{get, list, set, text};

/// In an image, it keeps what the kustomization says.
const KEEP: &str = "*";

/// `components` are those of the options that are to be added. `expand` fills in build variables.
pub(super) fn apply(
    kustomization: &mut Value,
    options: &KustomizeOptions,
    components: Vec<String>,
    expand: &dyn Fn(&str) -> String,
) -> Result<(), Problem> {
    let names =
        [("namePrefix", &options.name_prefix), ("nameSuffix", &options.name_suffix), ("namespace", &options.namespace)];
    for (field, value) in names {
        if let Some(value) = value.as_deref().filter(|value| !value.is_empty()) {
            set(kustomization, field, value);
        }
    }
    set_images(kustomization, options.images.iter().flatten().map(|image| expand(image)).collect())?;
    set_replicas(kustomization, options)?;
    add_labels(kustomization, options, pairs(&options.common_labels, expand))?;
    let annotations = match options.common_annotations_envsubst {
        Some(true) => pairs(&options.common_annotations, expand),
        _ => pairs(&options.common_annotations, &str::to_owned),
    };
    let force = options.force_common_annotations == Some(true);
    add_pairs(kustomization, "commonAnnotations", annotations, force).map_err(Problem::AnnotationExists)?;
    let patches = options.patches.iter().flatten().map(
        |patch| json!({"path": patch.path, "patch": patch.patch, "target": patch.target, "options": patch.options}),
    );
    append(kustomization, "patches", patches.collect())?;
    let mut new = Vec::new();
    for component in components.into_iter().map(Value::from) {
        if !new.contains(&component) && !list(kustomization, "components").contains(&component) {
            new.push(component);
        }
    }
    append(kustomization, "components", new)
}

/// An error rather than an empty list, so that a field of the wrong shape is not lost in the edit.
fn items(kustomization: &Value, field: &'static str) -> Result<Vec<Value>, Problem> {
    match get(kustomization, field) {
        Value::Null | Value::Array(_) => Ok(list(kustomization, field).to_vec()),
        _ => Err(Problem::NotAList(field)),
    }
}

fn append(kustomization: &mut Value, field: &'static str, new: Vec<Value>) -> Result<(), Problem> {
    if !new.is_empty() {
        set(kustomization, field, [items(kustomization, field)?, new].concat());
    }
    Ok(())
}

/// The first of each name, in the order of the names. The order matters: one image may rename to another.
fn by_name(entries: Vec<Value>) -> BTreeMap<String, Value> {
    entries.into_iter().rev().map(|entry| (text(&entry, "name"), entry)).collect()
}

fn set_images(kustomization: &mut Value, wanted: Vec<String>) -> Result<(), Problem> {
    if wanted.is_empty() {
        return Ok(());
    }
    let before = by_name([items(kustomization, "images")?, items(kustomization, "imageTags")?].concat());
    let mut images = before.clone();
    for image in wanted {
        let (name, parts) = parse_image(&image).ok_or_else(|| Problem::Image(image.clone()))?;
        let mut entry = json!({"name": name});
        for (field, part) in ["newName", "newTag", "digest"].into_iter().zip(parts) {
            let kept = || before.get(name).map(|before| text(before, field)).unwrap_or_default();
            set(&mut entry, field, if part == KEEP { kept() } else { part.to_owned() });
        }
        images.insert(name.to_owned(), entry);
    }
    set(kustomization, "imageTags", Value::Null);
    set(kustomization, "images", Value::from_iter(images.into_values()));
    Ok(())
}

/// The name to match, and the new name, tag and digest, from `[name=]image[:tag][@digest]`.
fn parse_image(image: &str) -> Option<(&str, [&str; 3])> {
    let (old_name, new) = image.split_once('=').unwrap_or(("", image));
    // A colon before the first slash belongs to a port.
    let start = new.find('/').unwrap_or(0);
    let (tagged, digest) = new[start..].split_once('@').unwrap_or((&new[start..], ""));
    let (path, tag) = tagged.split_once(':').unwrap_or((tagged, ""));
    let name = &new[..start + path.len()];
    match old_name {
        "" => (name != image).then_some((name, ["", tag, digest])),
        _ => Some((old_name, [name, tag, digest])),
    }
}

fn set_replicas(kustomization: &mut Value, options: &KustomizeOptions) -> Result<(), Problem> {
    let Some(wanted) = options.replicas.as_ref().filter(|wanted| !wanted.is_empty()) else { return Ok(()) };
    let mut replicas = by_name(items(kustomization, "replicas")?);
    for replica in wanted {
        let count = match json!(replica.count) {
            Value::String(count) => count.parse().map_err(|_| Problem::ReplicaCount(replica.name.clone()))?,
            count => count.as_i64().unwrap_or(0),
        };
        replicas.insert(replica.name.clone(), json!({"name": replica.name, "count": count}));
    }
    set(kustomization, "replicas", Value::from_iter(replicas.into_values()));
    Ok(())
}

/// `kustomize edit` takes one pair of double quotes off a value.
fn pairs(given: &Option<BTreeMap<String, String>>, expand: &dyn Fn(&str) -> String) -> Map<String, Value> {
    let unquoted =
        |value: &str| value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(value).into();
    given.iter().flatten().map(|(key, value)| (key.clone(), unquoted(&expand(value)))).collect()
}

fn add_labels(kustomization: &mut Value, options: &KustomizeOptions, new: Map<String, Value>) -> Result<(), Problem> {
    if new.is_empty() {
        return Ok(());
    }
    let force = options.force_common_labels == Some(true);
    let templates = options.label_include_templates == Some(true);
    match options.label_without_selector {
        Some(true) => {}
        _ if templates => return Err(Problem::TemplatesWithSelectors),
        _ => return add_pairs(kustomization, "commonLabels", new, force).map_err(Problem::LabelExists),
    }
    let mut labels = items(kustomization, "labels")?;
    let is_on = |entry: &Value, field| get(entry, field) == true;
    let is_alike = |entry: &Value| !is_on(entry, "includeSelectors") && is_on(entry, "includeTemplates") == templates;
    match labels.iter_mut().find(|entry| is_alike(entry)) {
        Some(entry) => add_pairs(entry, "pairs", new, force).map_err(Problem::LabelExists)?,
        None => labels.push(json!({"pairs": new, "includeTemplates": templates})),
    }
    set(kustomization, "labels", labels);
    Ok(())
}

/// The error is a key that is there already.
fn add_pairs(object: &mut Value, field: &str, new: Map<String, Value>, force: bool) -> Result<(), String> {
    let mut pairs = match get(object, field) {
        Value::Null if !new.is_empty() => Map::new(),
        Value::Object(pairs) if !new.is_empty() => pairs.clone(),
        // Kustomize will report a field of another shape.
        _ => return Ok(()),
    };
    for (key, value) in new {
        if pairs.insert(key.clone(), value).is_some() && !force {
            return Err(key);
        }
    }
    set(object, field, pairs);
    Ok(())
}
