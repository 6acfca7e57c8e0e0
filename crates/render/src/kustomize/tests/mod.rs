mod edits;
mod inputs;
mod remotes;

use serde_json::{Value, json};

use crate::helm::tests::bench::{Bench, objects};

const UNRESTRICTED: &str = "--load-restrictor LoadRestrictionsNone";

async fn bench(build_options: &str) -> Bench {
    let mut bench = Bench::new(super::plan).await;
    bench.configure(&[("kustomize.buildOptions", build_options)]);
    bench
}

fn web(kustomize: Value) -> Value {
    json!({"path": "web", "kustomize": kustomize})
}

fn built_directly(bench: &Bench, options: &str) -> Vec<Value> {
    let command: Vec<_> = ["kustomize", "build"].into_iter().chain(options.split_whitespace()).collect();
    objects(&bench.directly("web", &command))
}

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"value": name}})
}

/// A strategic merge patch.
fn adding(name: &str, key: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {key: "added"}})
}

fn builtin(kind: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = "builtin".into();
    fields["kind"] = kind.into();
    fields["metadata"] = json!({"name": kind.to_lowercase()});
    fields
}

fn component(mut fields: Value) -> Value {
    fields["apiVersion"] = "kustomize.config.k8s.io/v1alpha1".into();
    fields["kind"] = "Component".into();
    fields
}
