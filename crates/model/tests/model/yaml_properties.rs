use headway_model::{read_manifests, yaml};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::Value;

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "\n", "\n", "\n  ", " ", " ", "\t", "\r", "\r\n", ":", ": ", "-", "- ", "? ", "#", ",", "[", "]", "{", "}", "'",
    "\"", "\\", "\\'", "|", ">", "|2+", "&a ", "*a", "<<", "!", "!!int ", "!!binary ", "%", "---", "...", "a", "b", "y",
    "null", "~", "0", "1", "0x", "0b", "_", ".", "e", "+", ".inf", "é", "😀", "\u{FEFF}", "\u{85}", "\u{A0}", "\u{2028}",
];

fn awkward_text(fragments: usize) -> impl Strategy<Value = String> {
    vec(select(FRAGMENTS), 0..fragments).prop_map(|fragments| fragments.concat())
}

fn string() -> impl Strategy<Value = String> {
    prop_oneof![
        10 => awkward_text(6),
        2 => vec(any::<char>(), 0..6).prop_map(String::from_iter),
        1 => awkward_text(4).prop_map(|text| text.repeat(400)),
    ]
}

/// Whole floats are left out: Kubernetes reads them as integers.
fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        1 => any::<Option<bool>>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(|float| if float.fract() == 0.0 && float.abs() < 1e19 { 0.5 } else { float }.into()),
        6 => string().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map(string(), inner, 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_reads_back_the_same(value in value()) {
        let text = yaml::to_string(&value);
        prop_assert_eq!(yaml::from_str::<Value>(&text), Ok(value), "{}", text);
    }

    #[test]
    fn any_text_gives_values_or_an_error_within_it(text in awkward_text(24)) {
        for document in yaml::documents(&text) {
            match document {
                Ok(document) => prop_assert!(!document.value.is_null()),
                Err(error) => prop_assert!((1..=text.split(['\n', '\r']).count() + 1).contains(&error.line)),
            }
        }
    }

    #[test]
    fn arbitrary_bytes_declare_nothing(bytes in vec(any::<u8>(), 0..24), file in select(&["a.yaml", "a.json"][..])) {
        prop_assert!(read_manifests(file, &bytes).unwrap_or_default().is_empty());
    }
}
