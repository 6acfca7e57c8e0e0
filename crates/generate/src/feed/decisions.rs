//! Reads the clusters that the status of another controller's resource lists.

use headway_model::application_set::ClusterDecisionGenerator;
use serde_json::{Map, Value};

use super::services::{Asker, strings};
use crate::Collection;
use crate::hosted::Objects;
use crate::parameters::go_text;
use crate::template::is_object_name;

/// Each decision as the name of its `cluster`, and all its `fields` as text.
pub(super) async fn read(
    asker: &Asker,
    namespace: &str,
    generator: &ClusterDecisionGenerator,
) -> Result<Vec<Map<String, Value>>, String> {
    let (name, selector) = (generator.name.as_deref().unwrap_or_default(), generator.label_selector.clone());
    let selector = selector.unwrap_or_default();
    if name.is_empty() != (selector.match_labels.is_some() || selector.match_expressions.is_some()) {
        return Err("it needs either `name` or `labelSelector`; set exactly one".to_owned());
    }
    selector.check().map_err(|invalid| format!("labelSelector: {invalid}"))?;
    let Shape { collection, list_key, match_key } = shape(asker, namespace, &generator.config_map_ref).await?;
    let kind = format!("{}.{}", collection.plural, collection.group);

    let mut resources = asker.list(&collection).await.map_err(|cause| format!("cannot list {kind}: {cause}"))?;
    resources.retain(|it| {
        (name.is_empty() || it["metadata"]["name"] == name) && selector.matches(&strings(&it["metadata"]["labels"]))
    });
    if resources.is_empty() {
        let which = if name.is_empty() { "with these labels".to_owned() } else { format!("named {name}") };
        return Err(format!(
            "there is no {kind} {which} in the namespace {namespace}; create it, or correct the generator"
        ));
    }
    let mut decisions = Vec::new();
    for resource in &resources {
        let fault = |cause: &str| format!("{kind} {} {cause}", text(&resource["metadata"]["name"]));
        let status = resource["status"].as_object().filter(|status| !status.is_empty());
        let listed = match status.map(|status| status.get(&list_key)) {
            None | Some(Some(Value::Null)) => continue,
            Some(Some(Value::Array(listed))) => listed,
            Some(_) => return Err(fault(&format!("has no list `status.{list_key}`; correct `statusListKey`"))),
        };
        for decision in listed {
            let lacking = || fault(&format!("has a decision without `{match_key}`; correct `matchKey`"));
            let cluster = decision.get(&match_key).map(text).ok_or_else(lacking)?;
            let fields = decision.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), text(value)));
            decisions.push(Map::from_iter([
                ("cluster".to_owned(), cluster.into()),
                ("fields".to_owned(), fields.collect()),
            ]));
        }
    }
    Ok(decisions)
}

/// What the generator's ConfigMap says of the resource.
struct Shape {
    collection: Collection,
    list_key: String,
    match_key: String,
}

async fn shape(asker: &Asker, namespace: &str, config_map: &str) -> Result<Shape, String> {
    let stored = asker.config_map(namespace, config_map).await;
    let stored = stored.map_err(|cause| format!("cannot read the ConfigMap {config_map}: {cause}"))?;
    let stored =
        stored.ok_or_else(|| format!("there is no ConfigMap {config_map:?}; create it, or correct `configMapRef`"))?;
    let get = |key: &str| stored.data.get(key).map(String::as_str).filter(|value| !value.is_empty());
    let lacks = |what: &str| format!("the ConfigMap {config_map} lacks {what}; add it");
    let api = get("apiVersion").and_then(|it| it.split_once('/'));
    let (group, version) = api
        .filter(|(group, version)| is_object_name(group) && is_object_name(version))
        .ok_or_else(|| lacks("an `apiVersion` of the form group/version"))?;
    let plural = get("kind").filter(|kind| is_object_name(kind));
    let plural = plural.ok_or_else(|| lacks("a `kind` that is the resource's plural name, in lower case"))?;
    Ok(Shape {
        collection: Collection {
            group: group.into(),
            version: version.into(),
            namespace: namespace.into(),
            plural: plural.into(),
        },
        list_key: get("statusListKey").unwrap_or("clusters").to_owned(),
        match_key: get("matchKey").ok_or_else(|| lacks("`matchKey`"))?.to_owned(),
    })
}

/// The API's whole numbers reach Go as integers, unlike those of a file.
fn text(value: &Value) -> String {
    value.as_i64().map_or_else(|| go_text(value), |number| number.to_string())
}
