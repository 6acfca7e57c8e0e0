mod compare;
mod content;
mod ignored;
mod managed_fields;
mod mask;
mod patch;
mod properties;
mod schema;

use serde_json::{Value, json};

use super::{Schema, SchemaSet};

/// A `Workload` has a field of each sort that merges differently. A `Custom` is a custom resource.
fn document() -> Value {
    let named = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let fields = |properties: Value| json!({"type": "object", "properties": properties});
    let map = |values: &Value| json!({"type": "object", "additionalProperties": values});
    let list = |items: &Value| json!({"type": "array", "items": items});
    let keyed = |items: Value, strategy: &str, keys: &[&str]| {
        json!({
            "type": "array", "items": items, "x-kubernetes-patch-strategy": strategy,
            "x-kubernetes-patch-merge-key": keys[0], "x-kubernetes-list-map-keys": keys,
        })
    };
    let kind = |kind: &str| json!({"group": "example.com", "version": "v1", "kind": kind});
    let patched = |name: &str, content_type: &str| {
        let body = json!({"content": {content_type: {}}});
        json!({"parameters": [], "patch": {"x-kubernetes-group-version-kind": kind(name), "requestBody": body}})
    };
    let [text, integer, boolean] = ["string", "integer", "boolean"].map(|name| json!({"type": name}));
    let quantity = named("io.k8s.apimachinery.pkg.api.resource.Quantity");
    let env = keyed(named("io.k8s.api.core.v1.EnvVar"), "merge", &["name"]);
    let port = fields(json!({"port": integer, "nodePort": integer, "protocol": {"type": "string", "default": "TCP"}}));

    let spec = fields(json!({
        "args": list(&text),
        "automountServiceAccountToken": boolean,
        "child": named("Spec"),
        "containers": keyed(fields(json!({"name": text, "image": text, "env": env})), "merge", &["name"]),
        "env": env,
        "limits": map(&quantity),
        "metadata": named("Metadata"),
        "ports": keyed(port.clone(), "merge", &["port", "protocol"]),
        "probe": fields(json!({"path": text, "period": integer})),
        "replicas": integer,
        "resources": {"allOf": [fields(json!({"limits": map(&quantity)}))], "default": {}},
        "rules": list(&port),
        "selector": {"allOf": [fields(json!({"matchLabels": map(&text)}))], "x-kubernetes-patch-strategy": "replace"},
        "since": {"type": "string", "format": "date-time"},
        "strategy": {
            "allOf": [named("io.k8s.api.apps.v1.DeploymentStrategy")], "x-kubernetes-patch-strategy": "retainKeys",
        },
        "volumes": keyed(fields(json!({"name": text, "emptyDir": {"type": "object"}})), "merge,retainKeys", &["name"]),
    }));
    json!({
        "paths": {
            "/apis/example.com/v1/workloads/{name}": patched("Workload", "application/strategic-merge-patch+json"),
            "/apis/example.com/v1/customs/{name}": patched("Custom", "application/merge-patch+json"),
        },
        "components": {"schemas": {
            "Workload": {
                "x-kubernetes-group-version-kind": [kind("Workload")],
                "properties": {
                    "metadata": named("Metadata"), "spec": named("Spec"), "secrets": env,
                    "data": map(&json!({"type": "string", "format": "byte"})),
                },
            },
            "Custom": {"x-kubernetes-group-version-kind": [kind("Custom")], "properties": {"spec": named("Spec")}},
            "Metadata": fields(json!({
                "annotations": map(&text), "labels": map(&text),
                "finalizers": {"type": "array", "items": text, "x-kubernetes-patch-strategy": "merge"},
            })),
            "Spec": spec,
            "io.k8s.api.apps.v1.DeploymentStrategy": fields(json!({"type": text, "rollingUpdate": {"type": "object"}})),
            "io.k8s.api.core.v1.EnvVar": fields(json!({"name": {"type": "string", "default": ""}, "value": text})),
        }},
    })
}

fn schemas() -> SchemaSet {
    SchemaSet::from_openapi_v3(document().to_string().as_bytes()).unwrap()
}

fn workload() -> Schema {
    schemas().schema("Workload")
}

/// JSON with `'` for `"`, so that a case fits on a line.
fn object(text: &str) -> Value {
    serde_json::from_str(&format!("{{{}}}", text.replace('\'', "\""))).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn spec(text: &str) -> Value {
    json!({"spec": object(text)})
}
