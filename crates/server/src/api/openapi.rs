//! An OpenAPI document of the operations that are served, made from their routes and types.

use headway_model::application::{Application, ApplicationSpec};
use headway_model::application_set::ApplicationSet;
use headway_model::project::AppProject;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::applicationsets::rollout::{ApprovalRequest, Rollout};
use super::certificates::Certificate;
use super::clusters::Cluster;
use super::gpgkeys::GpgKey;
use super::records::List;
use super::repocreds::RepoCreds;
use super::repositories::settings::Settings as Repository;
use super::{Operation, Rule, operations};

const SCHEMAS: &str = "/components/schemas/";

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Failure {
    /// gRPC's.
    code: u8,
    message: String,
    /// The same as `message`.
    error: String,
}

/// `base_path` is what comes before each path.
pub(crate) fn document(base_path: &str) -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = SCHEMAS.into());
    let (mut schemas, mut paths) = (settings.into_generator(), json!({}));
    for operation in operations() {
        let (method, path) = operation.route.split_once(' ').unwrap_or_default();
        paths[path][method.to_lowercase()] = describe(&operation, method, path, &mut schemas);
    }
    let logins = json!({
        "bearer": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"},
        "cookie": {"type": "apiKey", "in": "cookie", "name": "argocd.token"},
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Headway", "version": env!("CARGO_PKG_VERSION")},
        "servers": [{"url": if base_path.is_empty() { "/" } else { base_path }}],
        "security": [{"bearer": []}, {"cookie": []}],
        "paths": paths,
        "components": {"schemas": schemas.take_definitions(true), "securitySchemes": logins},
    })
}

fn describe(operation: &Operation, method: &str, path: &str, schemas: &mut SchemaGenerator) -> Value {
    let content = |schema: Value| json!({"application/json": {"schema": schema}});
    let request = (operation.request)(schemas).to_value();
    let has_body = !matches!(method, "GET" | "DELETE") && !operation.ignores_body;
    let (reply, gives) = match (reply_of(operation.id, schemas), operation.is_stream) {
        (reply, false) => (reply, "The reply."),
        (item, true) => (json!({"type": "object", "properties": {"result": item}}), "A stream, one item to a line."),
    };
    let mut described = json!({
        "operationId": operation.id,
        "tags": [operation.id.split('_').next()],
        "description": match operation.rule {
            Rule::Public => "Needs no login.".to_owned(),
            Rule::LoggedIn => "Needs a login.".to_owned(),
            Rule::Policy(resource, action) => format!("Needs the permission `{}, {action}`.", resource.name()),
        },
        "responses": {
            "200": {"description": gives, "content": content(reply)},
            "default": {"description": "A failure.", "content": content(json!(schemas.subschema_for::<Failure>()))},
        },
    });
    let in_path: Vec<_> = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')).collect();
    let mut fields = request["properties"].as_object().cloned().unwrap_or_default();
    if has_body {
        let body = match operation.body_field {
            Some(field) => fields.remove(field).unwrap_or(json!({})),
            None => json!({"type": "object", "properties": std::mem::take(&mut fields)}),
        };
        described["requestBody"] = json!({"content": content(body)});
    }
    let of_path =
        in_path.iter().map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}));
    let of_query = flattened(fields, schemas).into_iter().filter(|(name, _)| !in_path.contains(&name.as_str()));
    let of_query = of_query.map(|(name, schema)| json!({"name": name, "in": "query", "schema": schema}));
    described["parameters"] = of_path.chain(of_query).collect();
    if operation.rule == Rule::Public {
        described["security"] = json!([]);
    }
    described
}

/// A query names the field of a field as `id.type`.
fn flattened(fields: Map<String, Value>, schemas: &SchemaGenerator) -> Vec<(String, Value)> {
    let flatten = |(name, schema): (String, Value)| {
        let referred = schema["$ref"].as_str().and_then(|it| schemas.definitions().get(it.rsplit('/').next()?));
        match referred.and_then(|it| it["properties"].as_object()) {
            Some(inner) => inner.iter().map(|(field, schema)| (format!("{name}.{field}"), schema.clone())).collect(),
            None => vec![(name, schema)],
        }
    };
    fields.into_iter().flat_map(flatten).collect()
}

/// The replies that are resources. Any other is described as an object.
fn reply_of(id: &str, schemas: &mut SchemaGenerator) -> Value {
    let schema = match id.split_once("Service_").unwrap_or_default() {
        ("Application", "List") => schemas.subschema_for::<List<Application>>(),
        ("Application", "Get" | "Create" | "Update" | "Patch" | "Sync" | "Rollback") => {
            schemas.subschema_for::<Application>()
        }
        ("Application", "UpdateSpec") => schemas.subschema_for::<ApplicationSpec>(),
        ("ApplicationSet", "List") => schemas.subschema_for::<List<ApplicationSet>>(),
        ("ApplicationSet", "Get" | "Create") => schemas.subschema_for::<ApplicationSet>(),
        ("Project", "List") => schemas.subschema_for::<List<AppProject>>(),
        ("Project", "Get" | "Create" | "Update") => schemas.subschema_for::<AppProject>(),
        ("Repository", "ListRepositories") => schemas.subschema_for::<List<Repository>>(),
        ("Repository", "Get" | "CreateRepository" | "UpdateRepository") => schemas.subschema_for::<Repository>(),
        ("RepoCreds", "ListRepositoryCredentials") => schemas.subschema_for::<List<RepoCreds>>(),
        ("RepoCreds", "CreateRepositoryCredentials" | "UpdateRepositoryCredentials") => {
            schemas.subschema_for::<RepoCreds>()
        }
        ("Cluster", "List") => schemas.subschema_for::<List<Cluster>>(),
        ("Cluster", "Get" | "Create" | "Update" | "InvalidateCache") => schemas.subschema_for::<Cluster>(),
        ("Certificate", _) => schemas.subschema_for::<List<Certificate>>(),
        ("GPGKey", "List") => schemas.subschema_for::<List<GpgKey>>(),
        ("GPGKey", "Get") => schemas.subschema_for::<GpgKey>(),
        ("Rollout", "Get") => schemas.subschema_for::<Rollout>(),
        ("Rollout", "Approve") => schemas.subschema_for::<ApprovalRequest>(),
        _ => return json!({"type": "object"}),
    };
    schema.to_value()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operation_is_described_and_every_reference_leads_somewhere() {
        let document = document("");
        let described = document["paths"].as_object().unwrap().values().flat_map(|it| it.as_object().unwrap().values());
        assert_eq!(described.count(), operations().len());
        for rest in document.to_string().split(r##""$ref":"#"##).skip(1) {
            let pointer = rest.split('"').next().unwrap();
            assert!(document.pointer(pointer).is_some(), "{pointer}");
        }
        let update = &document["paths"]["/api/v1/clusters/{id.value}"]["put"];
        let names: Vec<_> = update["parameters"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
        assert_eq!(names, ["id.value", "id.type", "updatedFields"]);
        assert_eq!(
            update["requestBody"]["content"]["application/json"]["schema"]["$ref"],
            "#/components/schemas/Cluster"
        );
    }
}
