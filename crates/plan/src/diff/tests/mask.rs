use headway_model::names::annotation::LAST_APPLIED;

use super::*;
use crate::diff::mask_secret_values;

fn check(secret: &Value, cases: &[[&str; 2]]) {
    for [message, expected] in cases {
        assert_eq!(mask_secret_values(message, &[&json!({}), secret]), expected.replace('#', "++++++++"), "{message}");
    }
}

#[test]
fn a_value_is_hidden_however_it_is_spelt() {
    let secret = json!({
        "metadata": {"annotations": {LAST_APPLIED: r#"{"stringData":{"old":"swordfish"}}"#}},
        "data": {"password": "aHVudGVyMg==", "binary": "/wBzZWNyZXQ="},
        "stringData": {"odd": "a\"b<c>\\d", "pin": 80417, "file": "first line\nsecond line\n"},
    });
    let cases = [
        ["hunter2 is weak", "# is weak"],
        ["got aHVudGVyMg==.", "got #."],
        ["was swordfish, or c3dvcmRmaXNo", "was #, or #"],
        [r#"got "a\"b<c>\\d""#, r##"got "#""##],
        [r#"got "a\\\"b\\u003cc\\u003e\\\\d""#, r##"got "#""##],
        [r#"got "\xff\x00secret""#, r##"got "#""##],
        ["got [104 117 110 116 101 114 50] here", "got # here"],
        ["got []byte{0x68, 0x75} here", "got # here"],
        ["cannot use 80417", "cannot use #"],
        ["near `second line`", "near `#`"],
    ];
    check(&secret, &cases);
}

#[test]
fn a_short_value_is_hidden_only_where_it_stands_as_a_value() {
    let secret = json!({"stringData": {"a": "is", "b": "1", "c": "", "d": "valid", "e": "é"}});
    let untouched = "Secret in v1 is invalid: data[key] of type []uint8 at byte 1, déjà";
    let cases = [
        [untouched, untouched],
        [r#"this is "is", b=1, [49] or 'é'"#, r##"this is "#", b=#, # or '#'"##],
        ["Invalid value: 1: not valid", "Invalid value: #: not #"],
    ];
    check(&secret, &cases);
}

#[test]
fn a_quoted_patch_is_cut_out_and_the_cause_stays() {
    let cases = [
        [r#"value: "{\"data\":{\"a\":\"x}\\\"\"}}": not []uint8"#, r##"value: "#": not []uint8"##],
        [r#"value: "map[data:map[a:x]y]]": not []uint8"#, r##"value: "#": not []uint8"##],
        [r#"patch {"stringData":{"a":"}"}} is refused"#, "patch # is refused"],
        ["patch map[data:map[a:x]] is refused", "patch # is refused"],
        [r#"cut short: {"data":{"a":"x"},"b":"y..."#, "cut short: #"],
        ["cut short: map[data:map[a:x] b:y...", "cut short: #"],
        [r#"labels {"app":"web"} are refused"#, r#"labels {"app":"web"} are refused"#],
    ];
    check(&json!({}), &cases);
}

#[test]
fn a_large_patch_is_cut_out_and_its_values_hidden_elsewhere() {
    let strings: serde_json::Map<_, _> = (0..2000).map(|n| (n.to_string(), format!("value-{n:04}").into())).collect();
    let secret = json!({"stringData": strings});
    check(&secret, &[[&format!("{secret} repeats value-0007"), "# repeats #"]]);
}
