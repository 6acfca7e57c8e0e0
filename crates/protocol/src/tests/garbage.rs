use fastrand::Rng;
use serde_json::{Value, json};

use super::round_trip::any_object;
use super::{hex, named, nested};
use crate::{decode, encode, methods};

fn refusal(name: &str, bytes: &[u8]) -> String {
    decode(named(name), bytes).unwrap_err().to_string()
}

#[test]
fn malformed_bytes_are_refused_with_the_field_at_fault() {
    for bytes in ["0a", "0a05 61", "0a ffffffffffffffffff01", "00", "0f", "08 ffffffffffffffffffff01", "4c", "4d00"] {
        assert_eq!(refusal("session.SessionResponse", &hex(bytes)), "the message is cut short, or is not protobuf");
    }
    let refused = |path: &[u32], bytes: &[u8]| refusal("v1alpha1.Application", &nested(path, bytes));
    assert_eq!(refused(&[1, 1], b"\xff"), "`metadata.name` of the message is not UTF-8");
    assert_eq!(refused(&[1, 7], b"1"), "`metadata.generation` of the message is not a varint");
    assert_eq!(refused(&[2], &hex("0801")), "`spec.source` of the message is not length-delimited");
    assert!(refused(&[1, 8], &hex("08ffffffffffffff7f")).ends_with("not a time between the years 1 and 9999"));
    assert!(refused(&[1, 8], &hex("10ffffffff07")).ends_with("not a time between the years 1 and 9999"));
}

#[test]
fn deep_nesting_is_refused() {
    let deep = ["[".repeat(100_000), "]".repeat(100_000)].concat();
    assert_eq!(
        refusal("v1alpha1.ApplicationSourceHelm", &nested(&[10, 1], deep.as_bytes())),
        "`valuesObject` of the message is not JSON of fewer than 128 levels"
    );
    let open_groups = hex("4b").repeat(100_000);
    assert!(refusal("session.SessionResponse", &open_groups).contains("not protobuf"));
}

#[test]
fn a_small_message_cannot_take_much_memory() {
    let objects = format!("[{}0]", r#"{"":0},"#.repeat(200_000));
    for (name, bytes) in [
        ("meta.LabelSelector", hex("1202 0a00").repeat(200_000)),
        ("application.ApplicationManifestQuery", nested(&[5], &vec![0; 1 << 20])),
        ("v1alpha1.ApplicationSourceHelm", nested(&[10, 1], objects.as_bytes())),
    ] {
        assert!(refusal(name, &bytes).contains("too many parts"), "{name}");
    }
}

#[test]
fn an_application_as_large_as_kubernetes_stores_is_read() {
    let resource = json!({"kind": "Secret", "name": "a", "health": {"status": "Healthy"}});
    let status = json!({"resources": vec![resource; 25_000]});
    let of = named("v1alpha1.ApplicationStatus");
    assert!(decode(of, &encode(of, &status).unwrap()).unwrap() == status);
}

#[test]
fn json_of_another_shape_is_refused_without_quoting_it() {
    let refused = |name: &str, json: Value| encode(named(name), &json).unwrap_err().to_string();
    let cluster = |config: Value| refused("v1alpha1.Cluster", json!({ "config": config }));
    assert_eq!(cluster(json!("secret")), "`config` of the message is not an object");
    assert_eq!(cluster(json!({"password": 1234})), "`config.password` of the message is not a string");
    assert!(
        cluster(json!({"tlsClientConfig": {"keyData": "secret!"}})).ends_with("keyData` of the message is not base64")
    );
    assert!(refused("events.EventSeries", json!({"count": 1_u64 << 40})).ends_with("not a number of 32 bits"));
    assert!(refused("meta.ObjectMeta", json!({"creationTimestamp": "today"})).ends_with("not a time as in RFC 3339"));
}

#[test]
fn whatever_is_read_from_a_damaged_message_can_be_sent_on() {
    let mut rng = Rng::with_seed(1);
    let (mut read, mut refused) = (0, 0);
    for of in methods().iter().flat_map(|method| [method.request, method.reply]) {
        let sound = encode(of, &any_object(of.0, &mut rng)).unwrap();
        for _ in 0..40 {
            let mut bytes = sound.clone();
            let place = rng.usize(..=bytes.len());
            match rng.u8(..4) {
                0 => bytes.truncate(place),
                1 => bytes.insert(place, rng.u8(..)),
                _ if place < bytes.len() => bytes[place] = rng.u8(..),
                _ => bytes.extend(sound.iter().rev()),
            }
            if let Ok(value) = decode(of, &bytes) {
                encode(of, &value).unwrap();
                read += 1;
            } else {
                refused += 1;
            }
        }
    }
    assert!(read > 500 && refused > 500, "{read} read, {refused} refused");
}
