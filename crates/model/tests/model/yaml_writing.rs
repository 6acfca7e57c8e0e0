use headway_model::yaml;
use serde_json::json;

#[test]
fn the_style_is_kubectls() {
    let value = json!({
        "script": "one\n\n  two\n",
        "list": [{"b": [[1, 2.5], null], "a": {}}, [], "a\nb"],
        "quoted": ["", "yes", "0644", "2001-01-01", "1:30", "a: b", "*", "it's", "tab\t", "a \nb"],
        "on": {"url": "https://git.example/a#b"},
    });
    let expected = r#"list:
- a: {}
  b:
  - - 1
    - 2.5
  - null
- []
- |-
  a
  b
"on":
  url: https://git.example/a#b
quoted:
- ""
- "yes"
- "0644"
- "2001-01-01"
- "1:30"
- 'a: b'
- '*'
- it's
- "tab\t"
- "a \nb"
script: |
  one

    two
"#;
    assert_eq!(yaml::to_string(&value), expected);
}
