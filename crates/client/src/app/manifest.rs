//! `headway app get-resource`.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::diff::embedded;
use super::objects::Choice;
use crate::api::Client;
use crate::fields::Fields;
use crate::output::{Format, Shown, table};

#[derive(clap::Args)]
pub struct Get {
    #[command(flatten)]
    choice: Choice,
    /// Print only these fields, as in `status.podIP,spec.containers.image`
    #[arg(long, value_delimiter = ',', value_name = "PATHS")]
    filter_fields: Vec<String>,
    /// Also print `metadata.managedFields`
    #[arg(long)]
    show_managed_fields: bool,
    #[command(flatten)]
    shown: Shown,
}

pub async fn get(Get { choice, filter_fields, show_managed_fields, shown }: Get, client: &Client) -> Result<()> {
    ensure!(choice.kind.is_some(), "say which kind of resource with --kind");
    let paths: Vec<Vec<_>> = filter_fields.iter().map(|path| path.split('.').collect()).collect();
    let (nodes, has_one_name, mut rows) = (choice.matching(client).await?, choice.resource_name.is_some(), Vec::new());
    if nodes.is_empty() {
        note!("warning: no live resource matches");
    }
    for (index, node) in nodes.iter().enumerate() {
        let (name, mut object) = (node.text("name"), embedded(&client.get(choice.route_of(node)).await?, "manifest")?);
        if !show_managed_fields {
            object.unset("metadata.managedFields");
        }
        if !paths.is_empty() {
            object = pick(&object, &paths.iter().map(Vec::as_slice).collect::<Vec<_>>());
        }
        if shown.output == Format::Wide {
            let row = |(path, value)| if has_one_name { vec![path, value] } else { vec![path, name.to_owned(), value] };
            rows.extend(leaves("", &object).into_iter().map(row));
            continue;
        }
        if index > 0 {
            say!("---");
        }
        object.set("metadata.name", name);
        shown.output.print(&object, || ());
    }
    if shown.output == Format::Wide {
        table(if has_one_name { "FIELD,VALUE" } else { "FIELD,RESOURCE NAME,VALUE" }, rows);
    }
    Ok(())
}

/// A path goes on in each item of a list. Null if none leads anywhere.
fn pick(value: &Value, paths: &[&[&str]]) -> Value {
    let picked: Value = match value {
        _ if paths.iter().any(|path| path.is_empty()) => return value.clone(),
        Value::Array(items) => items.iter().map(|item| pick(item, paths)).filter(|item| !item.is_null()).collect(),
        Value::Object(fields) => {
            let below = |key: &str| -> Vec<&[&str]> {
                paths.iter().filter_map(|path| path.split_first().filter(|it| *it.0 == key).map(|it| it.1)).collect()
            };
            let picked = fields.iter().map(|(key, field)| (key.clone(), pick(field, &below(key))));
            picked.filter(|(_, field)| !field.is_null()).collect()
        }
        _ => Value::Null,
    };
    let is_empty = picked.list("").is_empty() && picked.as_object().is_none_or(|fields| fields.is_empty());
    if is_empty { Value::Null } else { picked }
}

/// Each path with its value.
fn leaves(path: &str, value: &Value) -> Vec<(String, String)> {
    let dot = if path.is_empty() { "" } else { "." };
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(key, it)| leaves(&format!("{path}{dot}{key}"), it)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(index, item)| leaves(&format!("{path}[{index}]"), item)).collect()
        }
        Value::Null => Vec::new(),
        Value::String(text) => vec![(path.to_owned(), text.clone())],
        other => vec![(path.to_owned(), other.to_string())],
    }
}

#[test]
fn fields_are_picked_through_lists() {
    let pod =
        serde_json::json!({"spec": {"containers": [{"name": "a", "image": "a:1"}], "priority": 0}, "kind": "Pod"});
    let picked = pick(&pod, &[&["spec", "containers", "image"], &["spec", "priority"], &["kind", "none"]]);
    let lines: Vec<_> = leaves("", &picked).into_iter().map(|(path, value)| format!("{path}={value}")).collect();
    assert_eq!(lines, ["spec.containers[0].image=a:1", "spec.priority=0"]);
}
