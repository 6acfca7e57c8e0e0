use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::diff::merge::merge;
use crate::diff::{Verdict, applied_fields, compare, items, mask_secret_values, patch};

fn fields(fields: Vec<(&'static str, BoxedStrategy<Value>)>) -> BoxedStrategy<Value> {
    let optional = |(name, value): (&'static str, BoxedStrategy<Value>)| {
        proptest::option::weighted(0.7, value.prop_map(move |value| (name, value)))
    };
    fields
        .into_iter()
        .map(optional)
        .collect::<Vec<_>>()
        .prop_map(|fields| fields.into_iter().flatten().collect())
        .boxed()
}

fn text(pattern: &'static str) -> BoxedStrategy<Value> {
    pattern.prop_map(Value::from).boxed()
}

/// Few names, so that versions overlap and merge keys repeat. Nothing is empty, so nothing is normalised away.
fn workloads() -> BoxedStrategy<Value> {
    let list = |item: BoxedStrategy<Value>| vec(item, 1..4).prop_map(Value::from).boxed();
    let env = || list(("[A-D]", "[xy]").prop_map(|(name, value)| json!({"name": name, "value": value})).boxed());
    let container = ("[a-c]", env()).prop_map(|(name, env)| json!({"name": name, "env": env}));
    let labels = btree_map("[a-c]", text("[xy]"), 1..3).prop_map(Value::from_iter).boxed();
    let spec = fields(vec![
        ("args", list(text("[xy]"))),
        ("containers", list(container.boxed())),
        ("env", env()),
        ("metadata", fields(vec![("labels", labels)])),
        ("probe", fields(vec![("path", text("[xy]")), ("period", (1..3).prop_map(Value::from).boxed())])),
    ]);
    spec.prop_map(|spec| json!({"metadata": {}, "spec": spec})).boxed()
}

/// Any JSON, under names that the code gives meaning to.
fn rubbish() -> impl Strategy<Value = Value> {
    let name = "spec|metadata|annotations|finalizers|managedFields|env|name|ports|port|limits|strategy|data";
    let leaf = prop_oneof![Just(Value::Null), (-1..2).prop_map(Value::from), text("[a1é]{0,2}")];
    leaf.prop_recursive(5, 40, 4, move |inner| {
        let object = btree_map(name, inner.clone(), 0..5).prop_map(Value::from_iter);
        prop_oneof![1 => vec(inner, 0..4).prop_map(Value::from), 3 => object]
    })
}

/// The server's side of a patch, for kinds whose merged lists all go by `name`.
fn apply(live: &Value, patch: &Value, merged_lists: &[&str]) -> Value {
    let Value::Object(changes) = patch else { return patch.clone() };
    let mut result = live.as_object().cloned().unwrap_or_default();
    if patch["$patch"] == "replace" {
        result.clone_from(changes);
        result.remove("$patch");
        return result.into();
    }
    for (name, change) in changes.iter().filter(|(name, _)| !name.starts_with('$')) {
        match change {
            Value::Null => result.remove(name),
            Value::Array(changes) if merged_lists.contains(&name.as_str()) && live[name].is_array() => {
                result.insert(name.clone(), apply_to_list(items(&live[name]), changes, merged_lists).into())
            }
            _ => result.insert(name.clone(), apply(&live[name], change, merged_lists)),
        };
    }
    for (directive, order) in changes {
        if let Some(name) = directive.strip_prefix("$setElementOrder/") {
            sort_like(result[name].as_array_mut().unwrap(), items(order));
        }
    }
    result.into()
}

fn apply_to_list(live: &[Value], changes: &[Value], merged_lists: &[&str]) -> Vec<Value> {
    if changes.iter().any(|item| item["$patch"] == "replace") {
        let mut list: Vec<_> = changes.iter().filter(|item| item["$patch"].is_null()).cloned().collect();
        sort_like(&mut list, changes);
        return list;
    }
    let mut list = live.to_vec();
    for change in changes {
        match list.iter().position(|item| item["name"] == change["name"]) {
            _ if change["$patch"] == "delete" => list.retain(|item| item["name"] != change["name"]),
            Some(index) => list[index] = apply(&list[index], change, merged_lists),
            None => list.push(change.clone()),
        }
    }
    list
}

fn sort_like(list: &mut [Value], order: &[Value]) {
    list.sort_by_key(|item| order.iter().position(|other| other["name"] == item["name"]));
}

fn both_ways() -> [(Schema, &'static [&'static str]); 2] {
    static WORKLOAD: std::sync::LazyLock<Schema> = std::sync::LazyLock::new(workload);
    [(WORKLOAD.clone(), &["containers", "env"]), (Schema::schemaless(), &[])]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_patch_yields_the_merged_object(original in workloads(), desired in workloads(), live in workloads()) {
        for (schema, merged_lists) in both_ways() {
            let applied = apply(&live, &patch(Some(&original), &desired, &live, &schema).unwrap(), merged_lists);
            prop_assert_eq!(applied, merge(&original, &desired, &live, schema.root()).unwrap());
        }
    }

    #[test]
    fn one_apply_settles_an_object(original in workloads(), desired in workloads(), live in workloads()) {
        for (schema, merged_lists) in both_ways() {
            let applied = apply(&live, &patch(Some(&original), &desired, &live, &schema).unwrap(), merged_lists);
            prop_assert_eq!(compare(Some(&original), &desired, &live, &schema) == Verdict::Same, applied == live);
            prop_assert_eq!(compare(Some(&desired), &desired, &applied, &schema), Verdict::Same);
            prop_assert_eq!(patch(Some(&desired), &desired, &applied, &schema), Ok(json!({})));
        }
    }

    #[test]
    fn an_object_that_nobody_else_wrote_becomes_what_git_says(before in workloads(), after in workloads()) {
        for (schema, merged_lists) in both_ways() {
            let applied = apply(&before, &patch(Some(&before), &after, &before, &schema).unwrap(), merged_lists);
            prop_assert_eq!(&applied, &after);
        }
    }

    #[test]
    fn rubbish_causes_no_panic_and_no_false_verdict(original in rubbish(), desired in rubbish(), live in rubbish()) {
        prop_assert_eq!(applied_fields(&live, "us"), None);
        for (schema, _) in both_ways() {
            let verdict = compare(Some(&original), &desired, &live, &schema);
            if patch(Some(&original), &desired, &live, &schema) == Ok(json!({})) {
                prop_assert_ne!(verdict, Verdict::Different);
            }
        }
    }

    #[test]
    fn no_secret_survives_masking(value in r#"s3cr3t[\PC\n"\\]{2,20}"#, noise in r#"(map\[|\{"|[\]}"\\é 1\[]){0,8}"#) {
        let once = Value::from(value.as_str()).to_string();
        let message = format!("{noise}{value}{noise}{once}{noise}{}", Value::from(once.as_str()));
        let masked = mask_secret_values(&message, &[&json!({"stringData": {"key": value}})]);
        prop_assert!(!masked.contains("s3cr3t"), "{masked}");
    }
}
