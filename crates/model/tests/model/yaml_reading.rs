//! The expected values are kubectl's, except where a comment says otherwise.

use std::collections::BTreeMap;

use headway_model::yaml::{self, Error, ErrorKind, MAX_DEPTH};
use serde_json::{Value, json};

fn read(text: &str) -> Result<Value, Error> {
    yaml::documents(text).map(|document| document.map(|document| document.value)).collect()
}

#[test]
fn values_mean_what_they_mean_to_kubectl() {
    let cases = [
        ("[y, Yes, ON, true, n, No, OFF, False]", json!([true, true, true, true, false, false, false, false])),
        ("[yEs, 'yes', \"on\", nULL]", json!(["yEs", "yes", "on", "nULL"])),
        ("[~, null, NULL]", json!([null, null, null])),
        ("", json!(null)),
        ("[0644, 0o17, 0x1F, -0x1f, 0b11, 0b-11, 1_000, +1, -0]", json!([420, 15, 31, -31, 3, -3, 1000, 1, 0])),
        ("[089, 1e3, 1.0, 1., -0.0, 1e18]", json!([89, 1000, 1, 1, 0, 1_000_000_000_000_000_000_i64])),
        ("[.5, -.5, .5_5, 1.10, 1e21]", json!([0.5, -0.5, 0.55, 1.1, 1e21])),
        ("[9223372036854775807, 9223372036854775808]", json!([i64::MAX, 9_223_372_036_854_775_808.0])),
        ("[1234e567, 1.2.3, 0x, _1, ._5, 1e, +inf]", json!(["1234e567", "1.2.3", "0x", "_1", "._5", "1e", "+inf"])),
        ("[2001-01-01, 2001-01-01T00:00:00Z, 12:30]", json!(["2001-01-01", "2001-01-01T00:00:00Z", "12:30"])),
        ("[!!str 1, !!int '3', !!float 1, !!bool yes, !!null '']", json!(["1", 3, 1, true, null])),
        ("[!custom 1, ! 1, !!timestamp 2001-01-01]", json!(["1", "1", "2001-01-01"])),
        ("[!!binary aGk=, !!binary /w==]", json!(["hi", "\u{FFFD}"])),
        (
            "{on: a, 0644: b, 1.50: c, 1e6: d, .inf: e}",
            json!({"true": "a", "420": "b", "1.5": "c", "1e+06": "d", ".inf": "e"}),
        ),
        ("{a: 1, a: 2}", json!({"a": 2})),
        (r#""it\'s \\' \e""#, json!("it's \\' \u{1B}")),
        ("\"a\"#note", json!("a")),
        ("[a]#note", json!(["a"])),
        ("|#note\n  a", json!("a\n")),
        ("[-f, -]", json!(["-f", "-"])),
        ("[it's:, b:]", json!(["it's:", "b:"])),
        ("{\n\ta: [\n\t\t'b'\n\t]\n}", json!({"a": ["b"]})),
        ("\ta\tb\t# note", json!("a\tb")),
        ("\n|\n a", json!("a\n")),
        ("|\n  no final newline", json!("no final newline\n")),
        ("|\r\n  a\r\n  b\r\n", json!("a\nb\n")),
        (">-\n  a\n  b\n\n  c", json!("a b\nc")),
        ("\n  a: \"b\nc\"\n  d: [e,\nf]", json!({"a": "b c", "d": ["e", "f"]})),
        ("\n  a: &key b\n  *key: c", json!({"a": "b", "b": "c"})),
        ("[&a {k: 1}, {k: 2, <<: *a}, {<<: *a, k: 3}]", json!([{"k": 1}, {"k": 1}, {"k": 3}])),
        ("{<<: [{a: 1}, {a: 2, b: 2}]}", json!({"a": 1, "b": 2})),
        ("{'<<': {a: 1}}", json!({"<<": {"a": 1}})),
    ];
    for (text, expected) in cases {
        assert_eq!(read(&format!("key: {text}")), Ok(json!([{ "key": expected }])), "{text:?}");
    }
    assert_eq!(read("a:\tb\nc:\t\t1"), Ok(json!([{"a": "b", "c": 1}])));
}

#[test]
fn documents_are_found_with_their_lines() {
    let cases = [
        ("a: 1\n---\nb: 2", [1, 3]),
        ("# note\n\n--- # note\na: 1\n...\n---\n---\n# empty\n---\nnull\n---\nb: 2\n---\n", [4, 12]),
        ("a: 1\r\n---\r\nb: 2\r\n", [1, 3]),
        ("\u{FEFF}a: 1\n---\n\u{FEFF}b: 2\n", [1, 3]),
        ("{\"a\": 1.0}\n\n{\"b\": 2}\n", [1, 3]),
        ("{\"a\": 1}\n---\n{\"b\": 2}\n", [1, 3]),
        // kubectl refuses these, or drops the second document.
        ("a: 1\n\u{FEFF}---\nb: 2\n", [1, 3]),
        ("a: 1\n\u{FEFF}# note\n---\nb: 2\n", [1, 4]),
        ("%YAML 1.1\n---\na: 1\n--- {b: 2}\n", [1, 4]),
        ("a: 1\n...\nb: 2\n", [1, 3]),
        ("a: 1\r---\rb: 2\r", [1, 3]),
    ];
    for (text, lines) in cases {
        assert_eq!(read(text), Ok(json!([{"a": 1}, {"b": 2}])), "{text:?}");
        assert_eq!(yaml::documents(text).map(|it| it.unwrap().line).collect::<Vec<_>>(), lines, "{text:?}");
    }
}

#[test]
fn a_syntax_error_has_its_line_quotes_nothing_and_ends_the_text() {
    let cases = [
        ("a: hunter2: b", 1, "`:`"),
        ("a:\n\tb: hunter2", 2, "tab"),
        ("a: hunter2\n\n\tb: c", 3, "tab"),
        ("a:\u{A0}hunter2\nb: 1", 2, "no-break space"),
        ("```yaml\na: hunter2", 1, "Markdown"),
        ("a: @hunter2", 1, "quotes"),
        ("a: 1\nb: *hunter2", 2, "anchor"),
        ("a: &hunter2 [*hunter2]", 1, "inside"),
        ("a: !!int hunter2", 1, "!!int"),
        ("a: !!binary hunter2!", 1, "base64"),
        ("a: \"hunter2\\q\"", 1, "escape"),
        ("a: 1\nb: .inf", 2, "infinite"),
        ("a: {{ hunter2 }}", 1, "{{"),
        ("~: hunter2", 1, "null"),
        ("<<: hunter2", 1, "`<<`"),
        ("a: 1\nb: hunter2\u{1B}", 2, "control character"),
        ("$serde_json::private::RawValue: hunter2", 1, "reserved"),
        // kubectl reads on, and loses a field or the object.
        (" a: 1\nb: hunter2", 2, "indentation"),
        ("a: 1\n\u{FEFF}b: hunter2", 2, "byte order mark"),
    ];
    for (text, line, hint) in cases {
        let read: Vec<_> = yaml::documents(&format!("before: 1\n---\n{text}\n---\nafter: 1\n")).collect();
        let [Ok(_), Err(error)] = read.as_slice() else { panic!("{text:?} gave {read:?}") };
        let message = error.to_string();
        assert!(matches!(error.kind, ErrorKind::Syntax(_)), "{text:?}: {message}");
        assert_eq!(error.line, line + 2, "{text:?}: {message}");
        assert!(message.contains(hint) && !message.contains("hunter2"), "{text:?}: {message}");
    }
}

fn nested(levels: usize, innermost: &str) -> String {
    format!("{}{innermost}{}", "[".repeat(levels), "]".repeat(levels))
}

#[test]
fn nesting_is_limited_after_aliases_are_expanded() {
    let aliased = |levels| format!("- &a {}\n- {}", nested(50, "1"), nested(levels, "*a"));
    let merged = |levels| format!("- &a {{k: {}}}\n- {}", nested(49, "1"), nested(levels, "{<<: *a}"));
    let json = |levels| format!("{}1{}", "{\"a\":".repeat(levels), "}".repeat(levels));
    for text in [nested(MAX_DEPTH, "1"), "- ".repeat(MAX_DEPTH), json(MAX_DEPTH), aliased(49), merged(49)] {
        let wrapped = json!({ "request": { "items": read(&text).unwrap() } });
        assert_eq!(serde_json::from_str::<Value>(&wrapped.to_string()).unwrap(), wrapped);
    }
    let far_too_deep = ["[".repeat(100_000), "- ".repeat(100_000), "? ".repeat(100_000), json(100_000)];
    for text in [nested(MAX_DEPTH + 1, ""), json(MAX_DEPTH + 1), aliased(50), merged(50)].iter().chain(&far_too_deep) {
        assert_eq!(read(text).unwrap_err().kind, ErrorKind::TooDeep, "{text:.40}");
    }
}

#[test]
fn aliases_are_limited_in_nodes_and_bytes_over_the_whole_text() {
    let tenfold = |levels: usize| -> String {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(10));
        std::iter::once("a0: &a0 []\n".to_owned()).chain((1..=levels).map(level)).collect()
    };
    let long = "x".repeat(100_000);
    assert!(read(&tenfold(5)).is_ok());
    let bombs = [
        tenfold(30),
        vec![tenfold(5); 5].join("---\n"),
        format!("[&a {long}, {}]", "*a, ".repeat(200)),
        format!("[&a {{? {long} : 1}}, {}]", "{<<: *a}, ".repeat(200)),
    ];
    for bomb in bombs {
        assert_eq!(read(&bomb).unwrap_err().kind, ErrorKind::TooManyAliases, "{bomb:.40}");
    }
}

#[test]
fn heavy_honest_use_of_anchors_passes() {
    let defaults: String = (0..100).map(|n| format!("  setting{n}: some value\n")).collect();
    let value = read(&format!("- &defaults\n{defaults}{}", "- {<<: *defaults, name: a}\n".repeat(2000))).unwrap();
    assert_eq!(value[0][2000]["setting99"], "some value");
}

#[test]
fn repairs_do_not_take_quadratic_time() {
    let text = format!("{}# {}\n", "- 'a'#note\n".repeat(100), "x".repeat(1 << 20));
    assert!(matches!(read(&text).unwrap_err().kind, ErrorKind::Syntax(_)));
}

#[test]
fn text_is_decoded_from_utf8_and_utf16() {
    let text = "a: é😀\n";
    for marked in [text.to_owned(), format!("\u{FEFF}{text}")] {
        let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [little, big, marked.into_bytes()] {
            assert_eq!(yaml::decode(&bytes).as_deref(), Ok(text), "{bytes:?}");
        }
    }
    let invalid: [(&[u8], usize); 5] = [
        (b"a: 1\r\nb: \xE9\r\n", 2),
        (b"\xFF\xFEa\0\n\0\x00\xD8a\0", 2),
        (b"\xFF\xFEa\0b", 1),
        (b"\xFF\xFE\0\0a\0\0\0", 1),
        (b"a: 1\n\nb\0:\0", 3),
    ];
    for (bytes, line) in invalid {
        let error = yaml::decode(bytes).unwrap_err();
        assert!(matches!(error.kind, ErrorKind::Encoding(_)) && error.line == line, "{bytes:?}: {error}");
    }
}

#[test]
fn settings_are_read_as_types() {
    assert_eq!(yaml::from_str("- 1\n- 0x10"), Ok(vec![1, 16]));
    assert_eq!(yaml::from_str("# nothing"), Ok(Vec::<String>::new()));
    assert_eq!(yaml::from_str(""), Ok(BTreeMap::<String, bool>::new()));
    let error = yaml::from_str::<BTreeMap<String, bool>>("\na: hunter2, expected").unwrap_err();
    assert_eq!(error.to_string(), "line 2: a value of this document is not a boolean");
}
