use headway_model::{read_manifest_stream, read_manifests};
use serde_json::json;

const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
const JSON_CONFIG_MAP: &str = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}"#;

#[test]
fn lists_are_flattened_and_kinds_that_only_sound_like_one_are_not() {
    let text = "\
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: first}}
- apiVersion: v1
  kind: ConfigMapList
  items: [{metadata: {name: untyped}}]
---
{apiVersion: v1, kind: SecretList, items: null}
---
{apiVersion: example.com/v1, kind: AccessList, metadata: {name: access}, spec: {}, items: null}
---
{apiVersion: example.com/v1, kind: Basket, metadata: {name: basket}, items: [apple]}
";
    let manifests = read_manifest_stream("chart", text).unwrap();
    assert_eq!(
        manifests.iter().map(|it| format!("{} {} {}", it.origin, it.object_type, it.name)).collect::<Vec<_>>(),
        [
            "chart:1 v1 Secret first",
            "chart:1 v1 ConfigMap untyped",
            "chart:11 example.com/v1 AccessList access",
            "chart:13 example.com/v1 Basket basket",
        ]
    );
}

#[test]
fn a_json_file_is_read_as_json_in_any_encoding() {
    let text = "\u{FEFF}\r\n{\"apiVersion\": \"v1\", \"kind\": \"A\", \"metadata\": {\"name\": \"a\\ud83d\\ude00\"}, \"n\": 2.0}";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let manifests = read_manifests("a.json", &bytes).unwrap();
        assert_eq!(
            manifests[0].to_value(),
            json!({"apiVersion": "v1", "kind": "A", "metadata": {"name": "a😀"}, "n": 2})
        );
        assert_eq!(manifests[0].origin.line, 2);
    }
}

#[test]
fn an_error_says_where_and_whether_the_file_matters() {
    let (manifest, other) = (true, false);
    let (syntax, no_object) = (true, false);
    let cases = [
        ("b.yaml", format!("{CONFIG_MAP}---\na: b: c"), "b.yaml:5: a `:`", manifest, syntax),
        ("b.yaml", format!("a: b: c\n---\n{CONFIG_MAP}"), "b.yaml:1: a `:`", manifest, syntax),
        ("b.yaml", format!("a: 1\n---\n{CONFIG_MAP}"), "b.yaml:1: the object has no `apiVersion`", manifest, no_object),
        ("b.yaml", "a: 1\n---\n{apiVersion: v1, kind: List, items: []}".into(), "b.yaml:1: ", manifest, no_object),
        ("b.yaml", "{apiVersion: v1, kind: List, items: [1]}".into(), "b.yaml:1: items[0]: ", manifest, no_object),
        ("b.yaml", "- ".repeat(200), "b.yaml:1: mappings and lists nest", manifest, syntax),
        ("b.yaml", "a: 1\n\0".into(), "b.yaml:2: the text is not valid", manifest, syntax),
        ("values.yaml", "# note\nreplicas: 1".into(), "values.yaml:2: ", other, no_object),
        ("values.yaml", "a: {{ b }}".into(), "values.yaml:1: ", other, syntax),
        ("Chart.yaml", "apiVersion: v2\nname: web".into(), "Chart.yaml:1: the object has no `kind`", other, no_object),
        ("b.json", JSON_CONFIG_MAP.replace("}}", "},\n}"), "b.json:2: invalid JSON", manifest, syntax),
        ("b.json", format!("{JSON_CONFIG_MAP}\n{JSON_CONFIG_MAP}"), "b.json:2: text follows", manifest, syntax),
        ("b.json", format!("[{JSON_CONFIG_MAP}]"), "b.json:1: the document is not a mapping", manifest, no_object),
        ("b.json", CONFIG_MAP.into(), "b.json:1: invalid JSON", manifest, syntax),
        ("b.json", "[".repeat(100_000), "b.json:1: mappings and lists nest", manifest, syntax),
        ("b.json", " \n".into(), "b.json:1: the file is empty", other, syntax),
        ("package.json", r#"{"name": "web"}"#.into(), "package.json:1: ", other, no_object),
    ];
    for (file, text, start, looks_like_manifest, is_syntax) in cases {
        let error = read_manifests(file, text.as_bytes()).unwrap_err();
        assert!(error.to_string().starts_with(start), "{text:.80}: {error}");
        assert_eq!((error.looks_like_manifest(), error.is_syntax()), (looks_like_manifest, is_syntax), "{text:.80}");
    }
}

#[test]
fn a_yaml_file_with_no_document_declares_nothing() {
    for text in ["", "---\n# note\n---\n"] {
        assert_eq!(read_manifests("a.yaml", text.as_bytes()), Ok(Vec::new()), "{text:?}");
    }
}
