//! No template makes the engine panic or exceed its limits, and the same inputs give the same answer.

#![no_main]

use headway_gotemplate::{Data, Error, GoType, Limits, MissingKey, Options, Template};
use serde_json::json;

const LIMITS: Limits = Limits { output_bytes: 16 << 10, steps: 5_000, allocated_bytes: 256 << 10 };

fn render(template: &Template, missing_key: MissingKey) -> Result<String, Error> {
    let mut data = Data::new(&json!({
        "text": "Hello, wörld", "empty": "", "whole": 3, "half": 2.5, "yes": true, "null": null,
        "list": ["b", "a", 1], "map": {"a": 1, "b": {"c": [null]}}, "labels": {"env": "prod"},
    }));
    data.set_type(&["labels"], GoType::StringMap);
    template.render(&data, &Options { missing_key, limits: LIMITS, ..Options::default() })
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let missing_key = [MissingKey::NoValue, MissingKey::Zero, MissingKey::Error][text.len() % 3];
    let answer = Template::parse("fuzz", text).and_then(|template| {
        let answer = render(&template, missing_key);
        assert_eq!(answer, render(&template, missing_key));
        answer
    });
    match answer {
        Ok(output) => assert!(output.len() <= LIMITS.output_bytes),
        Err(error) => assert!((1..=text.split('\n').count()).contains(&error.line), "{error}"),
    }
});
