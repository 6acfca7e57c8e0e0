//! No file makes the YAML reader panic, and whatever it reads is written so that it reads back the same.

#![no_main]

use headway_model::yaml;
use serde_json::{Value, json};

fn assert_reads_back(value: &Value) {
    let written = yaml::to_string(value);
    assert_eq!(yaml::from_str::<Value>(&written).as_ref(), Ok(value), "written as {written:?}");
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = yaml::decode(bytes) else { return };
    for document in yaml::documents(&text).flatten() {
        assert_reads_back(&document.value);
    }
    // The whole input as a scalar, in each place where one can stand.
    assert_reads_back(&json!({ "key": [&*text], "value": &*text, format!("{text} "): 1 }));
});
