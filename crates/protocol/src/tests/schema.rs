use std::collections::BTreeSet;

use serde_json::Value;

use super::named;
use crate::schema::{FILES, Form, Kind, MESSAGES, Message};
use crate::{Binding, method, methods, parse};

#[test]
fn every_file_is_listed_and_parses() {
    parse::messages(FILES).unwrap();
    parse::methods(FILES).unwrap();
    let count = |folder: &str| std::fs::read_dir(format!("schema/{folder}")).unwrap().count();
    assert_eq!(count("services") + count("types"), FILES.len());
}

#[test]
fn a_mistake_in_the_schema_is_refused() {
    for text in ["message A\n  1 b Missing", "message A\n  0 b bool", "message A\n  1 b [bool] always", "enum A"] {
        assert!(parse::messages(&[text]).is_err(), "{text}");
    }
}

#[test]
fn names_and_numbers_are_unique() {
    assert_eq!(MESSAGES.iter().map(|it| &it.name).collect::<BTreeSet<_>>().len(), MESSAGES.len());
    assert_eq!(methods().iter().map(|it| &it.path).collect::<BTreeSet<_>>().len(), methods().len());
    for message in MESSAGES.iter() {
        let numbers: BTreeSet<_> = message.fields.iter().map(|field| field.number).collect();
        assert_eq!(numbers.len(), message.fields.len(), "{}", message.name);
        let names: BTreeSet<_> = message.json_fields().iter().map(|field| field.name).collect();
        assert!(names.len() == message.json_fields().len() && !names.contains(""), "{}", message.name);
    }
}

#[test]
fn no_type_contains_itself() {
    fn descend(message: &Message, depth: usize) {
        assert!(depth < 20, "{} is nested without end", message.name);
        for field in &message.fields {
            if let Kind::Message(inner) | Kind::Yaml(inner) = field.kind {
                descend(inner.get().unwrap(), depth + 1);
            }
        }
    }
    for message in MESSAGES.iter() {
        descend(message, 0);
    }
}

#[test]
fn a_method_is_found_by_its_path() {
    let create = method("/application.ApplicationService/Create").unwrap();
    assert_eq!(create.operation_id(), "ApplicationService_Create");
    assert_eq!(create.request.field_names(), ["application", "upsert", "validate"]);
    assert_eq!(create.reply, named("v1alpha1.Application"));
    assert_eq!(create.rest, Some(Binding { verb: "POST", path: "/api/v1/applications", body: Some("application") }));

    let streams = |name: &str| {
        let method = method(&format!("/application.ApplicationService/{name}")).unwrap();
        (method.streams_requests, method.streams_replies)
    };
    assert_eq!(
        ["Create", "Watch", "GetManifestsWithFiles"].map(streams),
        [(false, false), (false, true), (true, false)]
    );
    assert!(method("/application.ApplicationService/create").is_none());
}

#[test]
fn bindings_name_fields_of_their_requests() {
    for (method, rest) in methods().iter().filter_map(|method| Some((method, method.rest?))) {
        let parameters = rest.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        for path in parameters.chain(rest.body.filter(|body| *body != "*")) {
            let mut fields = method.request.0.json_fields();
            for name in path.split('.') {
                let field =
                    fields.iter().find(|it| it.name == name).unwrap_or_else(|| panic!("{}: {path}", method.path));
                if let Kind::Message(inner) = field.kind {
                    fields = inner.get().unwrap().json_fields();
                }
            }
        }
    }
}

#[test]
fn every_field_of_the_crds_can_be_carried() {
    let mut lacking = Vec::new();
    for definition in headway_model::crds::definitions() {
        let kind = definition["spec"]["names"]["kind"].as_str().unwrap();
        let schema = &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        assert!(schema["properties"]["spec"]["properties"].is_object());
        compare(schema, named(&format!("v1alpha1.{kind}")).0, kind, &mut lacking);
    }
    // Argo CD has `name` only in the lists of cluster-scoped kinds, so the protocol has no number for these.
    let ours_alone = ["Blacklist", "Whitelist"].map(|list| format!("AppProject.spec.namespaceResource{list}.name"));
    assert_eq!(lacking, ours_alone, "the protocol's schema lacks fields, or gives them another type");
}

fn compare(schema: &Value, message: &'static Message, path: &str, lacking: &mut Vec<String>) {
    let fields = message.json_fields();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if message.kind.is_some() && ["apiVersion", "kind"].contains(&name.as_str()) {
            continue;
        }
        let path = format!("{path}.{name}");
        let Some(field) = fields.iter().find(|field| field.name == name.as_str()) else {
            lacking.push(path);
            continue;
        };
        let item = match field.form {
            Form::List => &property["items"],
            Form::Map if field.kind == Kind::Json => property,
            Form::Map => &property["additionalProperties"],
            _ => property,
        };
        match (field.kind, item["type"].as_str()) {
            (Kind::Message(inner), Some("object")) => compare(item, inner.get().unwrap(), &path, lacking),
            (Kind::String | Kind::Time, Some("string"))
            | (Kind::Int32 | Kind::Int64, Some("integer"))
            | (Kind::Bool, Some("boolean"))
            | (Kind::IntOrString, None)
            | (Kind::Json, _) => {}
            _ => lacking.push(path),
        }
    }
}
