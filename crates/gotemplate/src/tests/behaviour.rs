//! What Helm cannot show: Argo CD's own functions and types, the options, and the errors.

use serde_json::json;

use super::{data, render, render_with};
use crate::{Data, ErrorKind, GoType, Options, normalize, slug};

#[test]
fn a_missing_key_follows_the_option_and_the_type_of_its_map() {
    let mut data = Data::new(&json!({"any": {}, "labels": {"a": "1"}, "null": null}));
    data.set_type(&["labels"], GoType::StringMap);
    let nothing = Some("<no value>");
    let cases = [
        ("{{ .any.x }}", [nothing, nothing, None]),
        ("{{ .any.x.y }}", [nothing, None, None]),
        ("{{ (.any.x).y }}", [nothing, nothing, None]),
        ("{{ .null }}", [nothing, nothing, nothing]),
        ("{{ .null.x }}", [None, None, None]),
        ("{{ .labels.x }}", [nothing, Some(""), None]),
        ("{{ .labels.x | upper }}", [None, Some(""), None]),
        ("{{ .any.x | default 1 }}", [Some("1"), Some("1"), None]),
        ("{{ hasKey .any.x `k` }}", [Some("false"), None, None]),
        ("{{ index .any `x` }}", [nothing, nothing, nothing]),
        ("{{ index .labels `x` }}", [Some(""), Some(""), Some("")]),
        ("{{ dig `any` `x` 1 . }}", [Some("1"), Some("1"), Some("1")]),
    ];
    for (text, answers) in cases {
        for (option, answer) in ["missingkey=default", "missingkey=zero", "missingkey=error"].into_iter().zip(answers) {
            let mut options = Options::default();
            options.apply(option).unwrap();
            assert_eq!(render_with(text, &data, &options).ok().as_deref(), answer, "{text} with {option}");
        }
    }
    assert!(Options::default().apply("missingkey=eror").unwrap_err().to_string().contains("use missingkey=error"));
}

#[test]
fn only_what_holds_strings_gets_a_narrower_type() {
    let mut data = Data::new(&json!({"all": [{"m": {"a": "1"}}, {"m": {"a": 1}}, {}], "list": ["a"]}));
    data.set_type(&["all", "*", "m"], GoType::StringMap);
    data.set_type(&["list"], GoType::StringList);
    let types = render_with("{{ range .all }}{{ typeOf .m }};{{ end }}{{ typeOf .list }}", &data, &Options::default());
    assert_eq!(types.unwrap(), "map[string]string;map[string]interface {};<nil>;[]string");
}

#[test]
fn a_change_to_the_data_is_seen_by_the_next_rendering() {
    let (data, options) = (data(), Options::default());
    render_with("{{ $_ := set . `added` 1 }}", &data, &options).unwrap();
    assert_eq!(render_with("{{ .added }}", &data, &options).unwrap(), "1");
}

#[test]
fn errors_give_the_place_the_cause_and_the_remedy() {
    let cases = [
        ("é {{ name }}", "field:1:6: function \"name\" not defined; for a parameter, write .name"),
        ("a\n {{ if .yes }}\n", "field:2:5: unexpected EOF: this if has no {{end}}"),
        ("{{ .a-b }}", "field:1:4: bad character '-'; for such a key or an item, write: index .map \"the-key\""),
        ("\n\n{{ .text | fail }}", "field:3:12: error calling fail: Hello, wörld"),
        (
            "{{ trunc .whole .text }}",
            "field:1:10: error calling trunc: wrong type for value; expected int; got float64; convert it with `int`",
        ),
        (
            "{{ define `a` }}\n{{ eq . 3 }}{{ end }}{{ template `a` .whole }}",
            "field:2:4: error calling eq: incompatible types for comparison: float64 and int; convert the float with `int`",
        ),
    ];
    for (text, message) in cases {
        assert_eq!(render(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn errors_do_not_quote_the_data() {
    let data = Data::new(&json!({"s": "/hunter2: [%zz"}));
    let calls = [
        "range .s }}{{ end",
        "mustFromJson .s",
        "fromYaml .s",
        "semver .s",
        "urlParse .s",
        "regexFind .s ``",
        "eq .s 1",
    ];
    for call in calls {
        let error = render_with(&format!("{{{{ {call} }}}}"), &data, &Options::default()).unwrap_err();
        assert!(!error.message.contains("hunter2"), "{error}");
    }
}

#[test]
fn what_is_left_out_says_so_when_it_is_reached() {
    for text in ["{{ genCA `a` 1 }}", "{{ 1i }}", "{{ printf `%x` 1.5 }}", "{{ regexMatch `(?<a>)(?<a>)` `` }}"] {
        let error = render(text).unwrap_err();
        assert!(error.kind == ErrorKind::Unsupported && error.message.contains("not supported"), "{error}");
    }
    assert_eq!(render("{{ if false }}{{ genCA `a` 1 }}{{ end }}").unwrap(), "");
    assert_eq!(render("{{ getHostByName `a` }}").unwrap_err().kind, ErrorKind::Syntax);
}

#[test]
fn time_and_chance_come_from_the_options() {
    let options = |seed| Options { now: "2024-05-06T07:08:09Z".parse().unwrap(), seed, ..Options::default() };
    let with = |text, seed| render_with(text, &data(), &options(seed)).unwrap();
    assert_eq!(with("{{ now }} {{ ago 1714979000 }}", 0), "2024-05-06 07:08:09 +0000 UTC 4m49s");
    let random = "{{ randAlphaNum 20 }} {{ uuidv4 }}";
    assert_eq!(with(random, 1), with(random, 1));
    assert_ne!(with(random, 1), with(random, 2));
    assert_eq!(with("{{ eq uuidv4 uuidv4 }}", 1), "false");
}

#[test]
fn the_readers_are_sprigs_and_argo_cds_not_helms() {
    assert_eq!(render("{{ fromJson `[1]` }} {{ fromJson `{` }}").unwrap(), "[1] <no value>");
    for text in ["{{ fromYaml `a: [` }}", "{{ fromYaml `- a` }}", "{{ fromYaml `a` }}", "{{ fromYamlArray `a: 1` }}"] {
        assert_eq!(render(text).unwrap_err().kind, ErrorKind::Execution, "{text}");
    }
}

#[test]
fn names_are_made_as_argo_cd_makes_them() {
    let cases = [
        ("normalize .name", "team-a-my-app.v2"),
        ("normalize `--É.a__b.`", "a--b"),
        ("slugify .name", "team-a-my-app-v2"),
        ("slugify 12 .name", "team-a-my"),
        ("slugify 13 .name", "team-a-my-app"),
        ("slugify 3 .name", "tea"),
        ("slugify 0 .name", "team-a-my-app-v2"),
        ("slugify 12 false .name", "team-a-my-ap"),
        (".name | slugify 7 false", "team-a"),
        ("repeat 60 `a` | slugify | len", "50"),
        ("slugify", ""),
    ];
    for (call, name) in cases {
        assert_eq!(render(&format!("{{{{ {call} }}}}")).unwrap(), name, "{call}");
    }
    assert!(render("{{ slugify .whole .name }}").is_err());
    assert_eq!(normalize(&"a".repeat(300)).len(), 253);
    assert_eq!(slug("Fix/Ünï_code & it's @home", 50, true), "fix-uni-code-and-its-athome");
}
