//! The CustomResourceDefinitions, derived from the types that read the resources.
//!
//! They can replace Argo CD's in a live cluster: the names and the version are the same, and they accept all that
//! those do. Unlike those, they keep fields that they do not know.

pub(crate) mod schema;
mod unknown;

use schemars::JsonSchema;
use serde_json::{Value, json};

pub use unknown::unknown_fields;

use crate::application::Application;
use crate::application_set::ApplicationSet;
use crate::names::GROUP;
use crate::project::AppProject;

/// The definitions of Application, ApplicationSet and AppProject.
pub fn definitions() -> Vec<Value> {
    // An Application has no status subresource: one write ends its operation and records the result.
    let application = json!({
        "subresources": {},
        "additionalPrinterColumns": [
            { "name": "Sync Status", "type": "string", "jsonPath": ".status.sync.status" },
            { "name": "Health Status", "type": "string", "jsonPath": ".status.health.status" },
            { "name": "Revision", "type": "string", "jsonPath": ".status.sync.revision", "priority": 10 },
            { "name": "Project", "type": "string", "jsonPath": ".spec.project", "priority": 10 },
        ],
    });
    vec![
        definition::<Application>(["app", "apps"], application),
        definition::<ApplicationSet>(["appset", "appsets"], json!({ "subresources": { "status": {} } })),
        definition::<AppProject>(["appproj", "appprojs"], json!({})),
    ]
}

/// `version` holds what the kind's one version has besides its name and schema.
fn definition<T: JsonSchema>(short_names: [&str; 2], mut version: Value) -> Value {
    let kind = T::schema_name();
    let singular = kind.to_lowercase();
    let name = format!("{singular}s.{GROUP}");
    version["name"] = "v1alpha1".into();
    version["served"] = true.into();
    version["storage"] = true.into();
    version["schema"] = json!({ "openAPIV3Schema": schema::of_resource::<T>() });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": name,
            "labels": { "app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "headway" },
        },
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": kind,
                "listKind": format!("{kind}List"),
                "singular": singular,
                "plural": format!("{singular}s"),
                "shortNames": short_names,
            },
            "versions": [version],
        },
    })
}
