use std::sync::Arc;

use headway_model::Digest;
use headway_model::repository::RepositorySecret;
use headway_sandbox::artifacts::ChartRepository;
use headway_sandbox::files;
use headway_sandbox::git::Content;
use serde_json::{Value, json};

use super::bench::{Bench, chart, chart_need, link, names, objects, under};
use super::{bench, web};

const CHARTS: &str = "https://charts.example";
const FILES: &str = "{{ range $path, $_ := .Files.Glob `**.{md,txt}` }}{{ $path }} {{ end }}";

fn depend(bench: &Bench, name: &str, dependencies: Value) {
    let metadata = json!({"apiVersion": "v2", "name": name, "version": "1.0.0", "dependencies": dependencies});
    bench.write(files![format!("{name}/Chart.yaml") => metadata]);
}

async fn rendered(bench: &Bench) -> String {
    names(&bench.render(web(json!({}))).await)
}

#[tokio::test]
async fn remote_dependencies_are_all_asked_for_at_once_and_aliases_pick_their_version() {
    let mut bench = bench("").await;
    let secret = [("url", "registry.example/named"), ("name", "ours")].map(|(key, value)| (key.into(), value.into()));
    Arc::make_mut(&mut bench.surroundings.repositories).set_secrets([RepositorySecret::new(
        "s",
        false,
        &secret.into(),
    )]);
    let dependencies = json!([
        {"name": "db", "version": "^1", "repository": CHARTS, "alias": "old"},
        {"name": "db", "version": "^1", "repository": CHARTS, "alias": "spare"},
        {"name": "db", "version": 2.1, "repository": CHARTS},
        {"name": "cache", "version": "3.0.0", "repository": "oci://registry.example/charts", "condition": "cache.on"},
        {"name": "a", "version": "1.0.0", "repository": "@ours"},
        {"name": "b", "repository": "alias:ours"},
    ]);
    depend(&bench, "web", dependencies);
    bench.write(files!["web/values.yaml" => json!({"cache": {"on": false}})]);
    let pins = [
        (CHARTS, "db", "^1", "1.4.0"),
        (CHARTS, "db", "2.1", "2.1.7"),
        ("oci://registry.example/charts", "cache", "3.0.0", "3.0.0"),
        ("oci://registry.example/named", "a", "1.0.0", "1.0.0"),
        ("oci://registry.example/named", "b", "*", "5.0.0"),
    ];
    assert_eq!(bench.needs(web(json!({}))), pins.map(|(url, name, range, _)| chart_need(url, name, range)));
    for (url, name, range, version) in pins {
        bench.answer(chart_need(url, name, range), version, chart(name, version, ""));
    }
    assert_eq!(rendered(&bench).await, "a-1.0.0 b-5.0.0 db-2.1.7 old-1.4.0 spare-1.4.0 web-1.0.0");
}

#[tokio::test]
async fn local_dependencies_ignore_files_and_follow_links_as_after_a_dependency_build() {
    let bench = bench(FILES).await;
    bench.write([under("lib", chart("lib", "1.0.0", FILES)), under("base", chart("base", "1.2.0", FILES))].concat());
    let imports = json!(["data", {"parent": "a", "child": "b"}]);
    depend(&bench, "lib", json!([{"name": "base", "version": "1.x", "repository": "file://../base"}]));
    let lib = json!({"name": "lib", "version": ">=1 <2", "repository": "file://../lib", "alias": "ours",
        "enabled": true, "condition": "a&b", "tags": ["x"], "import-values": imports});
    depend(&bench, "web", json!([lib]));
    bench.write(files![
        "web/.helmignore" => "# notes\n*.md\n/top.txt\ndrafts/\nsub/*.txt\n",
        "lib/.helmignore" => "*.txt\n",
        "common.txt" => "",
        "web/linked.txt" => link("../common.txt"),
        "lib/templates/.hidden" => "{{ fail `read` }}",
    ]);
    for file in ["a.md", "a.txt", "top.txt", "x/top.txt", "x/drafts/a.txt", "sub/a.txt", "x/sub/a.txt"] {
        bench.write(["web", "lib", "base"].map(|chart| (format!("{chart}/{file}"), "".into())));
    }
    let unlocked = bench.render(web(json!({}))).await;
    bench.directly("lib", &["helm", "dependency", "build"]);
    bench.directly("web", &["helm", "dependency", "build"]);
    let expected = objects(&bench.directly("web", &["helm", "template", "."]));
    assert_eq!(names(&expected), "base-1.2.0 ours-1.0.0 web-1.0.0");
    assert_eq!(unlocked, expected);
    assert_eq!(bench.render(web(json!({}))).await, expected, "with archives committed");
    bench.write(files!["web/charts" => Content::Deleted, "lib/charts" => Content::Deleted]);
    assert_eq!(bench.render(web(json!({}))).await, expected, "with the lock files that helm wrote");

    bench.write(under("base", chart("base", "1.3.0", "")));
    bench.assert_refused(web(json!({})), r#"must have version "1.2.0", but has "1.3.0""#);
    depend(&bench, "web", json!([{"name": "lib", "version": "1.0.0", "repository": "file://../lib"}]));
    bench.assert_refused(web(json!({})), r#""web/Chart.lock" is out of sync"#);
}

#[tokio::test]
async fn a_lock_file_from_helm_2_fixes_the_version_of_a_requirement() {
    let bench = bench("").await;
    let required = format!(r#"{{"dependencies":[{{"name":"db","version":"^1","repository":"{CHARTS}"}}]}}"#);
    let locked = json!([{"name": "db", "version": "1.2.0", "repository": CHARTS}]);
    bench.write(files![
        "web/Chart.yaml" => "name: web\nversion: 1.0.0\n",
        "web/requirements.lock" =>
            json!({"dependencies": locked, "digest": format!("sha256:{}", Digest::of(&required))}),
        "web/requirements.yaml" => required,
    ]);
    assert_eq!(bench.needs(web(json!({}))), [chart_need(CHARTS, "db", "1.2.0")]);
}

#[tokio::test]
async fn committed_charts_serve_until_one_is_missing_and_then_archives_are_replaced() {
    let mut bench = bench("").await;
    bench.write([under("web/charts/own", chart("own", "1.0.0", "")), under("db", chart("db", "1.0.0", ""))].concat());
    bench.directly("db", &["helm", "package", ".", "--destination=../web/charts"]);
    let own = json!({"name": "own", "version": "1.0.0"});
    let remote = |name| json!({"name": name, "version": "^1", "repository": CHARTS});
    depend(&bench, "web", json!([own, remote("db")]));
    bench.write(files!["web/Chart.lock" => "digest: stale"]);
    assert_eq!(rendered(&bench).await, "db-1.0.0 own-1.0.0 web-1.0.0");

    depend(&bench, "web", json!([own, remote("db"), remote("cache")]));
    bench.write(files!["web/Chart.lock" => Content::Deleted]);
    for name in ["db", "cache"] {
        bench.answer(chart_need(CHARTS, name, "^1"), "1.1.0", chart(name, "1.1.0", ""));
    }
    assert_eq!(rendered(&bench).await, "cache-1.1.0 db-1.1.0 own-1.0.0 web-1.0.0");
}

#[tokio::test]
async fn a_dependency_that_cannot_be_had_is_named_with_the_reason() {
    let mut bench = bench("").await;
    bench.refuse(chart_need(CHARTS, "db", "1.0.0"), "no such version");
    depend(&bench, "db", json!([{"name": "web", "version": "1.0.0", "repository": "file://../web"}]));
    let cases = [
        ("", "has no `repository`"),
        ("@theirs", "no repository Secret has that `name`"),
        ("s3://user:secret@bucket/charts", "use an https://"),
        ("file://../../db", "outside the repository"),
        ("file:///db", "outside the repository"),
        ("file://../missing", "\"missing/Chart.yaml\" does not exist"),
        ("file://../db", "depends on itself"),
        (CHARTS, "no such version"),
    ];
    for (repository, expected) in cases {
        depend(&bench, "web", json!([{"name": "db", "version": "1.0.0", "repository": repository}]));
        bench.assert_refused(web(json!({})), expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_engine_follows_a_range_until_helm_locks_it() {
    let (bench, charts) = (bench("").await, ChartRepository::start().await.unwrap());
    let publish = |version| charts.publish("db", version, chart("db", version, "")).unwrap();
    ["1.0.0", "v1.2.0", "2.0.0"].into_iter().for_each(publish);
    let db = |version, alias| json!({"name": "db", "version": version, "repository": charts.url(), "alias": alias});
    depend(&bench, "web", json!([db(">=1 <2", "old"), db("2", "new")]));
    let ours = bench.through_the_engine(web(json!({}))).await;
    bench.directly("web", &["helm", "repo", "add", "ours", charts.url()]);
    bench.directly("web", &["helm", "dependency", "build"]);
    assert_eq!(ours, objects(&bench.directly("web", &["helm", "template", "."])));

    publish("1.3.0");
    bench.write(files!["web/charts" => Content::Deleted]);
    assert_eq!(bench.through_the_engine(web(json!({}))).await, ours);
    bench.write(files!["web/Chart.lock" => Content::Deleted]);
    assert_eq!(names(&bench.through_the_engine(web(json!({}))).await), "new-2.0.0 old-1.3.0 web-1.0.0");
}
