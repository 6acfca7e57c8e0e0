use headway_sandbox::files;
use serde_json::json;

use super::{UNRESTRICTED, adding, bench, built_directly, builtin, component, config_map, web};
use crate::helm::tests::bench::{chart, link, names, under};
use crate::job::{Program, Scope};

#[tokio::test]
async fn every_kind_of_input_is_found_and_nothing_else() {
    let options = format!("--enable-helm {UNRESTRICTED}");
    let bench = bench(&options).await;
    let target = json!({"kind": "ConfigMap", "name": "own"});
    let copy = |to: &str| {
        json!({"source": {"name": "base", "fieldPath": "data.value"},
            "targets": [{"select": {"name": "own"},
                "fieldPaths": [format!("data.{to}")], "options": {"create": true}}]})
    };
    let operation = |key: &str| json!([{"op": "add", "path": format!("/data/{key}"), "value": "added"}]).to_string();
    bench.write(under("charts/local", chart("local", "1.0.0", "{{ .Values | toJson }}")));
    bench.write(under("charts/other", chart("other", "1.0.0", "{{ .Values | toJson }}")));
    bench.write(files![
        "web/kustomization.yaml" => json!({
            "resources": ["own.yaml", "linked"],
            "BASES": ["../base"],
            "components": ["../part"],
            "crds": ["crd.json"],
            "configurations": ["configuration.yaml"],
            "openapi": {"path": "schema.json"},
            "patches": [{"path": "../common/patch.yaml"}],
            "patchesStrategicMerge": ["merge.yaml", adding("own", "inline").to_string()],
            "patchesJson6902": [{"path": "operation.json", "target": target}],
            "replacements": [{"path": "replacement.yaml"}],
            "configMapGenerator": [{"name": "made", "files": ["a.txt", "key=../common/b.txt"], "envs": ["a.env"]}],
            "secretGenerator": [{"name": "made", "files": ["c.txt"], "env": "b.env"}],
            "helmGlobals": {"chartHome": "../charts"},
            "helmCharts": [{"name": "local", "releaseName": "r",
                "valuesFile": "v.yaml", "additionalValuesFiles": ["w.yaml"]}],
            "generators": ["generators.yaml"],
            "transformers": ["../plugins", builtin("PatchTransformer", json!({"path": "inline.yaml"})).to_string()],
            "validators": ["validator.yaml"],
        }),
        "web/own.yaml" => config_map("own"),
        "web/linked" => link("../deep/er"),
        "deep/er/kustomization.yml" => json!({"resources": ["../sibling"]}),
        "deep/sibling/Kustomization" => json!({"configMapGenerator": [{"name": "sibling"}]}),
        "base/kustomization.yaml" => json!({"resources": ["map.yaml"]}),
        "base/map.yaml" => link("../common/map.yaml"),
        "common/map.yaml" => config_map("base"),
        "part/kustomization.yaml" => component(json!({"patches": [{"path": "patch.yaml"}]})),
        "part/patch.yaml" => adding("own", "component"),
        "web/crd.json" => "{}",
        "web/configuration.yaml" => "namePrefix: []",
        "web/schema.json" => json!({"swagger": "2.0", "definitions": {}}),
        "common/patch.yaml" => adding("own", "patch"),
        "web/merge.yaml" => adding("own", "merge"),
        "web/operation.json" => operation("operation"),
        "web/replacement.yaml" => copy("replacement"),
        "web/a.txt" => "a", "common/b.txt" => "b", "web/c.txt" => "c", "web/d.txt" => "d",
        "web/a.env" => "A=1", "web/b.env" => "B=1", "web/c.env" => "C=1",
        "web/v.yaml" => "v: 1", "web/w.yaml" => "w: 1", "web/x.yaml" => "x: 1",
        "web/generators.yaml" => [
            builtin("ConfigMapGenerator", json!({"files": ["d.txt"], "envs": ["c.env"]})),
            builtin("HelmChartInflationGenerator",
                json!({"name": "other", "releaseName": "r", "chartHome": "../charts", "valuesFile": "x.yaml"})),
        ],
        "plugins/kustomization.yaml" => json!({"resources": ["list.yaml"]}),
        "plugins/list.yaml" => json!({"apiVersion": "v1", "kind": "List", "items": [
            builtin("PatchStrategicMergeTransformer", json!({"paths": ["paths.yaml"]})),
            builtin("ReplacementTransformer", json!({"replacements": [{"path": "second.yaml"}]})),
        ]}),
        "web/paths.yaml" => adding("own", "paths"),
        "web/second.yaml" => copy("second"),
        "web/inline.yaml" => adding("own", "plugin"),
        "web/validator.yaml" =>
            builtin("PatchJson6902Transformer", json!({"path": "same.json", "target": {"kind": "Pod", "name": "a"}})),
        "web/same.json" => operation("operation"),
    ]);
    assert_eq!(bench.render(web(json!({}))).await, built_directly(&bench, &options));
    let before = bench.plan(web(json!({}))).unwrap().digest();
    bench.write(files!["web/README.md" => "", "base/unused.yaml" => "", "charts/unused/Chart.yaml" => ""]);
    assert_eq!(bench.plan(web(json!({}))).unwrap().digest(), before);
}

#[tokio::test]
async fn no_path_leaves_the_repository_in_either_scope() {
    let mut bench = bench(&format!("--enable-helm {UNRESTRICTED}")).await;
    for path in ["/private", "../../private", "../web/../../private"] {
        let kustomizations = [
            json!({"resources": [path]}),
            json!({"Re\u{17f}ources": [path]}),
            json!({"components": [path]}),
            json!({"crds": [path]}),
            json!({"openapi": {"path": path}}),
            json!({"patchesStrategicMerge": [path]}),
            json!({"patchesStrategicMerge": [format!("a: b/../../../{path}")]}),
            json!({"secretGenerator": [{"files": [format!("key={path}")]}]}),
            json!({"configMapGenerator": [{"ENV": path}]}),
            json!({"helmGlobals": {"chartHome": path}, "helmCharts": [{"name": "a"}]}),
            json!({"helmCharts": [{"name": "a", "additionalValuesFiles": [path]}]}),
            json!({"helmChartInflationGenerator": [{"chartName": "a", "chartHome": path}]}),
            json!({"transformers": [builtin("ValueAddTransformer", json!({"targetFilePath": path})).to_string()]}),
            json!({"generators": ["config.yaml"]}),
        ];
        bench.write(files!["web/config.yaml" => builtin("SecretGenerator", json!({"files": [path]}))]);
        for kustomization in kustomizations {
            bench.write(files!["web/kustomization.yaml" => kustomization]);
            for scope in [Scope::Narrow, Scope::WholeTree] {
                bench.scope = scope;
                bench.assert_refused(web(json!({})), "outside the repository");
            }
        }
    }
    bench.write(files!["web/out" => link("../../private"), "web/kustomization.yaml" => json!({"crds": ["out"]})]);
    bench.assert_refused(web(json!({})), "leads out of the repository");
}

#[tokio::test]
async fn a_path_that_a_patch_computes_fails_the_narrow_build_and_is_found_in_the_whole_tree() {
    let mut bench = bench("").await;
    let patch =
        json!({"patch": "- {op: replace, path: /files/0, value: b.txt}", "target": {"kind": "ConfigMapGenerator"}});
    bench.write(files![
        "web/kustomization.yaml" => json!({"generators": ["configs"]}),
        "web/configs/kustomization.yaml" => json!({"resources": ["config.yaml"], "patches": [patch]}),
        "web/configs/config.yaml" => builtin("ConfigMapGenerator", json!({"files": ["a.txt"]})),
        "web/b.txt" => "b",
    ]);
    let fault = bench.try_render(web(json!({}))).await.unwrap_err().to_string();
    assert!(fault.contains(" web/b.txt"), "{fault}");
    bench.scope = Scope::WholeTree;
    assert_eq!(bench.render(web(json!({}))).await, built_directly(&bench, ""));
    bench.configure(&[("kustomize.buildOptions", UNRESTRICTED)]);
    bench.assert_refused(web(json!({})), "the paths in them cannot be checked");
}

#[tokio::test]
async fn cycles_external_plugins_and_what_helm_would_misread_are_refused() {
    let bench = bench("--enable-helm --enable-alpha-plugins --enable-exec").await;
    bench.write(files![
        "base/kustomization.yaml" => json!({"resources": ["../web"]}),
        "broken/kustomization.yaml" => "a: b\n c: d",
        "two/kustomization.yaml" => "{}", "two/Kustomization" => "{}",
        "web/sops.yaml" => json!({"apiVersion": "viaduct.ai/v1", "kind": "ksops", "metadata": {"name": "a"}}),
    ]);
    let cases = [
        (json!({"resources": ["../base"]}), "\"web\" includes itself"),
        (json!({"resources": ["../broken"]}), "\"broken/kustomization.yaml\", line 2"),
        (json!({"resources": ["../two"]}), "several kustomization files"),
        (json!({"resources": [".."]}), "\".\" has no kustomization.yaml"),
        (json!({"generators": ["sops.yaml"]}), "external plugin \"ksops\""),
        (json!({"helmCharts": [{"name": "a", "releaseName": "--post-renderer=a"}]}), "take for a flag"),
        (json!({"helmCharts": [{"name": "a", "additionalValuesFiles": ["a,/private"]}]}), "a comma"),
    ];
    for (kustomization, expected) in cases {
        bench.write(files!["web/kustomization.yaml" => kustomization]);
        bench.assert_refused(web(json!({})), expected);
    }
}

#[tokio::test]
async fn build_options_go_by_version_and_only_a_chart_brings_in_helm() {
    let mut bench = bench("").await;
    bench.set_cluster("1.33.0", "a/v1");
    bench.write(files!["web/kustomization.yaml" => json!({"resources": ["a.yaml"]}), "web/a.yaml" => config_map("a")]);
    bench.configure(&[
        ("kustomize.buildOptions", "--enable-helm --enable-exec --mount a --reorder none"),
        ("kustomize.path.v4.5.7", "kustomize"),
        ("kustomize.buildOptions.v4.5.7", "--enable-helm --load_restrictor=none"),
    ]);
    let step = |version| bench.plan(web(json!({"version": version}))).unwrap().steps.remove(0);
    assert_eq!((step("").spelled_out().join(" "), step("").helpers), ("build . --reorder=none".into(), vec![]));
    assert_eq!(names(&bench.render(web(json!({}))).await), "a");
    bench.write(files!["web/kustomization.yaml" => json!({"helmCharts": [{"name": "a"}]})]);
    assert!(
        step("").spelled_out().join(" ").ends_with("--enable-helm --helm-kube-version=1.33.0 --helm-api-versions=a/v1")
    );
    assert_eq!(step("v4.5.7").spelled_out().join(" "), "build . --load_restrictor=none --enable-helm");
    assert_eq!(step("v4.5.7").program, Program::Kustomize("v4.5.7".into()));
    for (options, expected) in
        [("-o out", "\"-o\""), ("--enable-helm --helm-command /a", "on PATH"), ("--reorder", "takes a value")]
    {
        bench.configure(&[("kustomize.buildOptions", options)]);
        bench.assert_refused(web(json!({})), expected);
    }
}

#[tokio::test]
async fn a_chart_that_fails_gives_the_same_message_each_time() {
    let bench = bench("--enable-helm").await;
    bench.write(under("web/charts/a", chart("a", "1.0.0", "{{ fail `no colour` }}")));
    bench.write(files!["web/kustomization.yaml" => json!({"helmCharts": [{"name": "a", "releaseName": "r"}]})]);
    let first = bench.try_render(web(json!({}))).await.unwrap_err().to_string();
    assert!(first.contains("no colour"), "{first}");
    assert_eq!(bench.try_render(web(json!({}))).await.unwrap_err().to_string(), first);
}
