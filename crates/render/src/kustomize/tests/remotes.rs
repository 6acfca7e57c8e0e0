use headway_sandbox::artifacts::ChartRepository;
use headway_sandbox::files;
use headway_sandbox::git::GitServer;
use serde_json::json;

use super::{adding, bench, built_directly, builtin, component, config_map, web};
use crate::helm::tests::bench::{chart, chart_need, names, under};
use crate::job::{Need, Scope};

fn git(url: &str, revision: &str) -> Need {
    Need::Git { url: url.into(), revision: revision.into() }
}

fn file(url: &str) -> Need {
    Need::File { url: url.into() }
}

#[tokio::test]
async fn remote_bases_are_pinned_level_by_level_and_stay_in_their_repository() {
    let mut bench = bench("").await;
    let bases = json!({"resources": ["github.com/org/a/sub?ref=v1"], "components": ["git@git.example:org/b.git"]});
    bench.write(files!["web/kustomization.yaml" => bases]);
    let [a, b] = [git("https://github.com/org/a", "v1"), git("git@git.example:org/b.git", "")];
    assert_eq!(bench.needs(web(json!({}))), [a.clone(), b.clone()]);
    let nested = json!({"resources": ["../base", "github.com/org/a?ref=v1", "https://files.example/c.yaml"]});
    let files = files![
        "sub/kustomization.yaml" => nested,
        "base/kustomization.yaml" =>
            json!({"configMapGenerator": [{"name": "base"}], "generatorOptions": {"disableNameSuffixHash": true}}),
        "kustomization.yaml" => json!({"resources": ["root.yaml"]}),
        "root.yaml" => config_map("root"),
        "out/kustomization.yaml" => json!({"resources": ["../../../../repository/web"]}),
    ];
    bench.answer(a, "", files);
    bench.answer(b, "", files!["kustomization.yaml" => component(json!({"nameSuffix": "-b"}))]);
    assert_eq!(bench.needs(web(json!({})))[1], file("https://files.example/c.yaml"));
    bench.answer(file("https://files.example/c.yaml"), "", files!["content" => config_map("c")]);
    for scope in [Scope::Narrow, Scope::WholeTree] {
        bench.scope = scope;
        assert_eq!(names(&bench.render(web(json!({}))).await), "base-b c-b root-b");
    }
    for folder in ["out", "../../../repository/web"] {
        bench.write(
            files!["web/kustomization.yaml" => json!({"resources": [format!("github.com/org/a//{folder}?ref=v1")]})],
        );
        bench.assert_refused(web(json!({})), "outside the repository");
    }
}

#[tokio::test]
async fn a_url_that_may_be_either_is_a_file_if_it_serves_manifests() {
    let mut bench = bench("").await;
    let [install, page, refused] =
        ["install/latest", "org/page", "org/refused"].map(|it| format!("https://a.example/{it}"));
    bench.write(files!["web/kustomization.yaml" => json!({"resources": [install, page, refused]})]);
    bench.answer(file(&install), "", files!["content" => config_map("install")]);
    bench.answer(file(&page), "", files!["content" => "<html>a: b</html>"]);
    bench.refuse(file(&refused), "not found");
    for (url, name) in [(&page, "page"), (&refused, "refused")] {
        let base = files!["kustomization.yaml" => json!({"resources": ["a.yaml"]}), "a.yaml" => config_map(name)];
        bench.answer(git(url, ""), "", base);
    }
    assert_eq!(names(&bench.render(web(json!({}))).await), "install page refused");
}

#[tokio::test]
async fn remote_files_keep_their_keys_and_a_config_keeps_its_yaml() {
    let mut bench = bench("").await;
    let [text, patch] = ["https://files.example/a.txt", "https://files.example/patch.yaml"];
    bench.answer(file(text), "", files!["content" => "text"]);
    bench.answer(file(patch), "", files!["content" => adding("own", "patch")]);
    let labels = "apiVersion: builtin\nkind: LabelTransformer\nmetadata: {name: a}\nlabels: {a: yes}\n\
        fieldSpecs: [{path: metadata/labels, create: true}]";
    bench.write(files![
        "web/kustomization.yaml" => json!({
            "configMapGenerator": [{"name": "own", "files": [text, format!("key={text}")]}],
            "transformers": ["configs.yaml"],
        }),
        "web/configs.yaml" => format!("{labels}\n---\n{}", builtin("PatchTransformer", json!({"path": patch}))),
    ]);
    let rendered = bench.render(web(json!({}))).await;
    assert_eq!(rendered[0]["data"], json!({"a.txt": "text", "key": "text", "patch": "added"}));
    assert_eq!(rendered[0]["metadata"]["labels"], json!({"a": "yes"}));
}

#[tokio::test]
async fn charts_are_pinned_unless_they_are_committed_and_see_the_cluster() {
    let mut bench = bench("--enable-helm").await;
    bench.set_cluster("1.33.2", "a.example/v1");
    let [http, oci] = ["https://charts.example", "oci://registry.example/charts"];
    let template =
        "{{ .Values.a }} {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has `a.example/v1` }}";
    bench.write(under("web/charts/d-1.0.0/d", chart("d", "1.0.0", "")));
    bench.write(files!["web/kustomization.yaml" => json!({"helmGlobals": {"configHome": "/elsewhere"}, "helmCharts": [
        {"name": "a", "version": "^1", "repo": http, "valuesFile": "charts/a-^1/a/large.yaml"},
        {"name": "b", "repo": oci, "valuesInline": {"a": "inline"}},
        {"name": "c", "repo": http, "devel": true},
        {"name": "d", "version": "1.0.0", "repo": http},
    ]})]);
    let pins = [(http, "a", "^1"), (oci, "b", "*"), (http, "c", ">0.0.0-0")];
    assert_eq!(bench.needs(web(json!({}))), pins.map(|(url, name, range)| chart_need(url, name, range)));
    for (url, name, range) in pins {
        let files = [chart(name, "1.1.0", template), files!["large.yaml" => "a: large"].into()].concat();
        bench.answer(chart_need(url, name, range), "1.1.0", files);
    }
    let rendered = bench.render(web(json!({}))).await;
    assert_eq!(names(&rendered), "a-1.1.0 b-1.1.0 c-1.1.0 d-1.0.0");
    assert_eq!([&rendered[0]["data"]["value"], &rendered[1]["data"]["value"]], ["large 33 true", "inline 33 true"]);
    let rendered = bench.render(web(json!({"kubeVersion": "1.30", "apiVersions": ["b.example/v1"]}))).await;
    assert_eq!(rendered[0]["data"]["value"], "large 30 false");

    bench.configure(&[]);
    let fault = bench.try_render(web(json!({}))).await.unwrap_err();
    assert!(fault.to_string().contains("must specify --enable-helm"), "{fault}");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_engine_gives_what_kustomize_gives_when_it_fetches_for_itself() {
    let (bench, folder) = (bench("--enable-helm").await, tempfile::TempDir::new().unwrap());
    let (server, charts) = (GitServer::start(folder.path()).await.unwrap(), ChartRepository::start().await.unwrap());
    for version in ["1.0.0", "1.1.0"] {
        charts.publish("db", version, chart("db", version, "{{ .Values.a }} {{ .Release.Namespace }}")).unwrap();
    }
    let (outer, inner) = (server.add("outer").await.unwrap(), server.add("inner").await.unwrap());
    let db = json!({"name": "db", "repo": charts.url(), "releaseName": "r", "valuesInline": {"a": "on"}});
    let commit = inner.commit(files!["kustomization.yaml" => json!({"helmCharts": [db]})]).await.unwrap();
    let nested = json!({"resources": [format!("git::{}?version={commit}", inner.url()), "a.yaml"]});
    outer.commit(files!["base/kustomization.yaml" => nested, "base/a.yaml" => config_map("a")]).await.unwrap();
    outer.git(&["tag", "v1"]).await.unwrap();
    let part = component(json!({"namePrefix": "p-"}));
    outer.commit(files!["base/a.yaml" => config_map("later"), "part/kustomization.yaml" => part]).await.unwrap();
    let downloads = ["/b.yaml", "/install/latest"].map(|path| charts.put(path, config_map(&path[1..2]).to_string()));
    bench.write(files!["web/kustomization.yaml" => json!({
        "namespace": "shop",
        "resources": [format!("{}//base?ref=v1", outer.url()), downloads[0], downloads[1]],
        "components": [format!("{}/part", outer.url())],
        "patches": [{"path": charts.put("/patch", adding("b", "patch").to_string())}],
        "helmCharts": [{"name": "db", "version": "1.0.0", "repo": charts.url(), "releaseName": "r"}],
    })]);
    let ours = bench.through_the_engine(web(json!({}))).await;
    assert_eq!(names(&ours), "p-a p-b p-db-1.0.0 p-db-1.1.0 p-i");
    assert_eq!(ours, built_directly(&bench, "--enable-helm"));
}
