use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use headway_model::yaml;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::named;
use crate::encode::{put_field, put_value};
use crate::records::put_bytes;
use crate::schema::{Form, Kind, MESSAGES, Message};
use crate::{Type, decode, encode, without_zeros};

/// An object with some of its fields set, many of them to zero.
pub(super) fn any_object(message: &'static Message, rng: &mut Rng) -> Value {
    let mut object = Map::new();
    for field in message.json_fields() {
        if field.form != Form::Required && rng.bool() {
            continue;
        }
        let count = rng.usize(..3);
        let value: Value = match field.form {
            Form::List => (0..count).map(|_| any_value(field.kind, rng)).collect(),
            Form::Map => (0..count).map(|_| (any_text(rng), any_value(field.kind, rng))).collect(),
            _ => any_value(field.kind, rng),
        };
        object.insert(field.name.to_owned(), value);
    }
    if let Some(kind) = message.kind {
        object.insert("apiVersion".to_owned(), json!("argoproj.io/v1alpha1"));
        object.insert("kind".to_owned(), json!(kind));
    }
    Value::Object(object)
}

fn any_text(rng: &mut Rng) -> String {
    rng.choice(["", "", "a", "0", "false", "{{ .path }}", "grüß\n\"dich\""]).unwrap().to_owned()
}

fn any_value(kind: Kind, rng: &mut Rng) -> Value {
    let time = Timestamp::from_microsecond(rng.i64(-4_000_000_000_000_000..4_000_000_000_000_000)).unwrap();
    match kind {
        Kind::IntOrString if rng.bool() => json!(any_text(rng)),
        Kind::String => json!(any_text(rng)),
        Kind::Bool => json!(rng.bool()),
        Kind::Int32 | Kind::IntOrString => json!(rng.choice([0, 1, -1, i32::MIN, i32::MAX])),
        Kind::Int64 => json!(rng.choice([0, 300, -1, i64::MIN, i64::MAX])),
        Kind::Bytes => json!(BASE64_STANDARD.encode(any_text(rng))),
        Kind::Time => json!(format!("{time:.0}")),
        Kind::MicroTime => json!(format!("{time:.6}")),
        Kind::Json => {
            let all = [json!({}), json!([]), json!(""), json!(false), json!({"a": null, "b": [0.1, u64::MAX, {}]})];
            rng.choice(all).unwrap()
        }
        Kind::Message(inner) => any_object(inner.get().unwrap(), rng),
        Kind::Yaml(inner) => json!(yaml::to_string(&any_object(inner.get().unwrap(), rng))),
    }
}

#[test]
fn every_message_survives_a_round_trip() {
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        for message in MESSAGES.iter() {
            let object = any_object(message, &mut rng);
            let bytes = encode(Type(message), &object).unwrap();
            assert_eq!(decode(Type(message), &bytes).unwrap(), object, "{} with seed {seed}", message.name);
        }
    }
}

/// As Go's client does, sends every field that is no pointer.
fn encode_as_go(message: &Message, object: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    for field in &message.fields {
        let value = &object[field.name];
        let mut put = |inner: &Message, value: &Value| put_bytes(field.number, &encode_as_go(inner, value), &mut out);
        match (field.form, field.kind) {
            (Form::Inline, Kind::Message(inner)) => put(inner.get().unwrap(), object),
            (Form::Plain | Form::Always, Kind::Message(inner)) => put(inner.get().unwrap(), value),
            (Form::Optional, Kind::Message(inner)) if !value.is_null() => put(inner.get().unwrap(), value),
            (Form::List, Kind::Message(inner)) => {
                for item in value.as_array().into_iter().flatten() {
                    put(inner.get().unwrap(), item);
                }
            }
            (Form::Plain | Form::Always, kind) => {
                put_value(field.number, kind, value, &mut out).unwrap();
            }
            _ => put_field(field, object, &mut out).unwrap(),
        }
    }
    out
}

fn from_go(name: &str, object: &Value) -> Value {
    decode(named(name), &encode_as_go(named(name).0, object)).unwrap()
}

#[test]
fn the_zeros_that_go_sends_leave_no_litter_and_its_pointers_are_kept() {
    let set = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": "shop"},
        "spec": {
            "generators": [{"clusters": {}}, {"git": {"repoURL": "r", "revision": "", "requeueAfterSeconds": 0}}],
            "template": {
                "metadata": {},
                "spec": {
                    "project": "default",
                    "destination": {},
                    "revisionHistoryLimit": 0,
                    "syncPolicy": {"automated": {}},
                    "sources": [
                        {"repoURL": "r", "directory": {}},
                        {"repoURL": "r", "kustomize": {"patches": [{"target": {"kind": "Job"}}]}},
                        {"repoURL": "r", "plugin": {"parameters": [{"name": "a", "string": ""}, {"name": "b", "map": {}}]}},
                    ],
                },
            },
        },
    });
    assert_eq!(from_go("v1alpha1.ApplicationSet", &set), set);
    assert_eq!(
        from_go("v1alpha1.Application", &json!({})),
        json!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {},
            "spec": {"destination": {}, "project": ""},
        })
    );
    assert_eq!(from_go("v1alpha1.SyncPolicyAutomated", &json!({"enabled": false})), json!({"enabled": false}));
    assert_eq!(from_go("v1alpha1.ApplicationSourceHelm", &json!({"skipCrds": false})), json!({}));
}

#[test]
fn without_zeros_an_object_equals_what_go_makes_of_it() {
    let mut rng = Rng::with_seed(2);
    for name in ["v1alpha1.Application", "v1alpha1.ApplicationSet", "v1alpha1.AppProject"].repeat(30) {
        let object = any_object(named(name).0, &mut rng);
        assert_eq!(without_zeros(named(name), from_go(name, &object)), without_zeros(named(name), object));
    }
    let spec = json!({
        "destination": {"name": ""},
        "info": [],
        "revisionHistoryLimit": 0,
        "source": {"directory": {"jsonnet": {}}, "plugin": {"parameters": [{"name": "", "map": {}}]}},
        "unknown": false,
    });
    let left = json!({
        "revisionHistoryLimit": 0,
        "source": {"directory": {}, "plugin": {"parameters": [{"map": {}}]}},
        "unknown": false,
    });
    assert_eq!(without_zeros(named("v1alpha1.ApplicationSpec"), spec), left);
}

/// For comparing with another implementation, as `schema/README.md` explains.
#[test]
#[ignore = "needs a file of cases in HEADWAY_PROTOCOL_CASES"]
fn the_cases_of_a_file_survive_a_round_trip() {
    let path = std::env::var("HEADWAY_PROTOCOL_CASES").unwrap();
    let (mut encoded, mut changed) = (String::new(), Vec::new());
    for (line, case) in (1..).zip(std::fs::read_to_string(&path).unwrap().lines()) {
        let case: Value = serde_json::from_str(case).unwrap();
        let of = named(case["type"].as_str().unwrap());
        let ours = encode(of, &case["json"]).unwrap_or_else(|error| panic!("line {line}: {error}"));
        let theirs = case["bytes"].as_str().map(|text| BASE64_STANDARD.decode(text).unwrap());
        let decoded = decode(of, theirs.as_ref().unwrap_or(&ours)).unwrap();
        if decoded != case["json"] {
            changed.push(line);
        }
        encoded += &format!("{}\n", json!({"bytes": BASE64_STANDARD.encode(ours), "json": decoded}));
    }
    std::fs::write(format!("{path}.out"), encoded).unwrap();
    assert!(changed.is_empty(), "these lines changed: {changed:?}");
}
