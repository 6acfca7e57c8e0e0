use headway_sandbox::files;
use serde_json::json;

use super::bench::{link, names, objects};
use super::{bench, value, web};
use crate::job::Need;

#[tokio::test]
async fn values_rise_from_the_chart_to_the_parameters() {
    let bench = bench("{{ .Values | toJson }}").await;
    bench.write(files![
        "web/values.yaml" => json!({"a": "chart", "b": "chart", "c": "chart", "d": "chart", "e": "chart"}),
        "env/a,b.yaml" => json!({"b": "file", "c": "file", "d": "file"}),
        "env/note.txt" => "text",
    ]);
    let mut helm = json!({
        "valueFiles": ["../env/a,b.yaml"],
        "values": "c: $ARGOCD_APP_NAME\nd: values\nf: values",
        "parameters": [{"name": "d", "value": "first"}, {"name": "d", "value": "$ARGOCD_APP_REVISION_SHORT$X$$"},
            {"name": "e", "value": "parameter"}],
        "fileParameters": [{"name": "e", "path": "missing"}, {"name": "e", "path": "/env/note.txt"}],
    });
    let expected = r#"{"a":"chart","b":"file","c":"$ARGOCD_APP_NAME","d":"0123456$","e":"text","f":"values"}"#;
    assert_eq!(value(&bench, helm.clone()).await, expected);
    helm["valuesObject"] = json!({"c": "on"});
    assert_eq!(value(&bench, helm).await, r#"{"a":"chart","b":"file","c":"on","d":"0123456$","e":"text"}"#);
}

#[tokio::test]
async fn parameters_mean_what_set_means_and_strings_stay_off_the_command_line() {
    let bench = bench("{{ range $key, $it := .Values }}{{ $key }}={{ printf `%#v` $it }} {{ end }}").await;
    let cases = [
        ("text", "secret", "--set=text=secret"),
        ("commas", r"secret,b\,c=d", r"--set=commas=secret\,b\,c=d"),
        ("escape", r"secret\n\\", r"--set=escape=secret\n\\"),
        ("number", "10000000", "--set=number=10000000"),
        ("signed", "+1", "--set=signed=+1"),
        ("padded", "007", "--set=padded=007"),
        ("huge", "99999999999999999999", "--set=huge=99999999999999999999"),
        ("truth", "TRUE", "--set=truth=TRUE"),
        ("nothing", "null", "--set=nothing=null"),
        ("empty", "", "--set=empty="),
        ("list", r"{secret,b\,c}", r"--set=list={secret,b\,c}"),
        ("mixed", "{1,a}", "--set=mixed={1,a}"),
        ("none", "{}", "--set=none={}"),
        ("two", "{a},more={b}", "--set=two={a},more={b}"),
        (r"deep.a\.b[1].c", "secret", r"--set=deep.a\.b[1].c=secret"),
        (r"deep.a\.b[0].c", "1", r"--set=deep.a\.b[0].c=1"),
        ("odd=/etc/hostname,name", "a", "--set=odd=/etc/hostname,name=a"),
        ("forced", "1", "--set-string=forced=1"),
        ("forced", "2", "--set=forced=2"),
        ("forcedList", "{1,secret}", "--set-string=forcedList={1,secret}"),
    ];
    let parameters =
        cases.map(|(name, value, flag)| json!({"name": name, "value": value, "forceString": flag.contains("-string")}));
    let source = web(json!({"parameters": parameters}));
    let command = [&["helm", "template", "."][..], &cases.map(|case| case.2)].concat();
    assert_eq!(bench.render(source.clone()).await, objects(&bench.directly("web", &command)));
    assert!(!bench.plan(source).unwrap().steps[0].spelled_out().concat().contains("secret"));
}

#[tokio::test]
async fn values_files_keep_the_order_that_argo_cd_gives_them() {
    let mut bench = bench("").await;
    for file in ["env/b.yaml", "env/z.yaml", "env/a/c.yaml", "env/a/d.yml", "web/default.yaml"] {
        bench.write(files![file => "{}"]);
    }
    bench.write(files!["env/a/loop" => link(".."), "env/folder.yaml/keep" => ""]);
    bench.refer("values", files!["default/e.yaml" => "{}"]);
    let cases = [
        (json!(["/env/**/*.yaml"]), "b.yaml z.yaml c.yaml"),
        (json!(["../env/*.yaml", "../env/b.yaml", "/env/z.yaml", "/env/b.yaml"]), "b.yaml z.yaml"),
        (json!(["/env/[^b].yaml", "/env/?/*.{yaml,yml}", "/env/*.yaml"]), "z.yaml c.yaml d.yml b.yaml"),
        (json!(["$values/$ARGOCD_APP_PROJECT_NAME/*", "${ARGOCD_APP_PROJECT_NAME}.yaml"]), "e.yaml default.yaml"),
        (json!(["later.yaml", "later/*.yaml", "$values/later.yaml", "/env/b.yaml"]), "b.yaml"),
    ];
    for (files, expected) in cases {
        let build = bench.plan(web(json!({"valueFiles": files, "ignoreMissingValueFiles": true}))).unwrap();
        let arguments = build.steps[0].spelled_out();
        let flags = arguments.iter().filter(|flag| flag.starts_with("--values="));
        assert_eq!(flags.map(|flag| flag.rsplit('/').next().unwrap()).collect::<Vec<_>>().join(" "), expected);
    }
}

#[tokio::test]
async fn a_values_url_is_pinned_if_its_scheme_is_allowed() {
    let mut bench = bench("{{ .Values.a }} {{ .Values.b }}").await;
    let [values, text] = ["https://files.example/a.yaml?token=a,b", "http://files.example/b"];
    let helm = json!({"valueFiles": [values], "fileParameters": [{"name": "b", "path": text}]});
    let needs = [values, text].map(|url| Need::File { url: url.into() });
    assert_eq!(bench.needs(web(helm.clone())), needs);
    bench.answer(needs[0].clone(), "", files!["content" => "a: remote"]);
    bench.answer(needs[1].clone(), "", files!["content" => "text"]);
    assert_eq!(value(&bench, helm.clone()).await, "remote text");
    bench.configure(&[("helm.valuesFileSchemes", "https")]);
    bench.assert_refused(web(helm), r#"scheme "http" is not allowed"#);
}

#[tokio::test]
async fn the_release_and_capabilities_come_from_the_application_unless_they_are_set() {
    let template = "{{ .Release.Name }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion.Version }} \
        {{ .Capabilities.APIVersions.Has `a.example/v1/A` }} {{ .Capabilities.APIVersions.Has `b.example/v1` }}";
    let mut bench = bench(template).await;
    bench.set_cluster("1.33.2", "a.example/v1/A");
    assert_eq!(value(&bench, json!({"version": "v3"})).await, "web shop v1.33.2 true false");
    let helm =
        json!({"releaseName": "r", "namespace": "n", "kubeVersion": "v1.30.1-eks", "apiVersions": ["b.example/v1"]});
    assert_eq!(value(&bench, helm).await, "r n v1.30.1 false true");
    let fault = bench.try_render(web(json!({"releaseName": "--help"}))).await.unwrap_err();
    assert!(fault.to_string().contains("release name"), "{fault}");
}

#[tokio::test]
async fn crds_tests_and_the_schema_can_be_skipped() {
    let bench = bench("").await;
    let hook = json!({"helm.sh/hook": "test"});
    bench.write(files![
        "web/crds/crd.yaml" => json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "crd"}}),
        "web/templates/test.yaml" =>
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "test", "annotations": hook}}),
    ]);
    assert_eq!(names(&bench.render(web(json!({}))).await), "crd test web-1.0.0");
    bench.write(files!["web/values.schema.json" => json!({"required": ["colour"]})]);
    assert!(bench.try_render(web(json!({}))).await.unwrap_err().to_string().contains("colour"));
    let skip = json!({"skipCrds": true, "skipTests": true, "skipSchemaValidation": true});
    assert_eq!(names(&bench.render(web(skip)).await), "web-1.0.0");
}

#[tokio::test]
async fn what_cannot_work_or_leaves_the_repository_is_refused() {
    let bench = bench("").await;
    bench.write(files!["out.yaml" => link("../private.yaml"), "web/a.txt" => ""]);
    let cases = [
        (json!({"valueFiles": ["../../private.yaml"], "ignoreMissingValueFiles": true}), "out of the repository"),
        (json!({"valueFiles": ["/../private.yaml"]}), "out of the repository"),
        (json!({"valueFiles": ["/out.yaml"]}), "out of the repository"),
        (json!({"valueFiles": ["/o*.yaml"]}), "out of the repository"),
        (json!({"valueFiles": ["file:///private.yaml"]}), "scheme \"file\""),
        (json!({"valueFiles": ["-"]}), "no file matches \"web/-\""),
        (json!({"valueFiles": ["env/*.yaml"]}), "no file matches \"web/env/*.yaml\""),
        (json!({"valueFiles": ["templates"]}), "is not a file"),
        (json!({"valueFiles": ["$value/web/values.yaml"], "ignoreMissingValueFiles": true}), "`ref: value`"),
        (json!({"fileParameters": [{"name": "a", "path": "../../private"}]}), "out of the repository"),
        (json!({"fileParameters": [{"name": "a=/private,b", "path": "a.txt"}]}), "put a backslash"),
        (json!({"kubeVersion": "latest"}), "not a Kubernetes version"),
        (json!({"version": "v2"}), "`helm.version` \"v2\""),
    ];
    for (helm, expected) in cases {
        bench.assert_refused(web(helm), expected);
    }
    bench.assert_refused(json!({"path": "web/templates"}), "\"web/templates/Chart.yaml\" does not exist");
}

#[tokio::test]
async fn remote_schemas_are_pinned_and_still_validate() {
    let mut bench = bench("{{ .Values.size }}").await;
    let [common, parts] = ["https://schemas.example/v1/common.json", "https://schemas.example/main/parts/size.json"];
    let draft_7 = "http://json-schema.org/draft-07/schema#";
    bench.write(files!["web/values.schema.json" => json!({"$schema": draft_7, "$ref": common})]);
    assert_eq!(bench.needs(web(json!({}))), [Need::File { url: common.into() }]);
    let schema = json!({
        "$id": "https://schemas.example/main/common.json",
        "properties": {"size": {"$ref": "common.json#/$defs/default"}, "other": {"default": {"$ref": "data"}}},
        "$defs": {"default": {"$ref": "parts/size.json"}},
    });
    bench.answer(Need::File { url: common.into() }, "", files!["content" => schema]);
    let size = json!({"$schema": draft_7, "$ref": "#/definitions/size", "definitions": {"size": {"enum": ["large"]}}});
    bench.answer(Need::File { url: parts.into() }, "", files!["content" => size]);
    assert_eq!(value(&bench, json!({"values": "size: large"})).await, "large");
    let fault = bench.try_render(web(json!({"values": "size: huge"}))).await.unwrap_err().to_string();
    assert!(fault.contains("size") && fault.contains("large"), "{fault}");

    bench.write(files!["web/values.schema.json" => json!({"$ref": "../private.json"})]);
    bench.assert_refused(web(json!({})), "a file outside the chart");
}
