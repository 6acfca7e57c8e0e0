//! `.jsonnet` files, with this test executable as the worker.

use headway_model::settings::Settings;

use super::*;

const OBJECT: &str = "function(name) {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: name}}";

#[test]
#[ignore = "the other tests run this as their worker"]
fn worker() {
    _ = headway_script::serve();
}

async fn world() -> World {
    let mut world = World::new().await;
    world.options.worker = std::env::current_exe().ok();
    world.restart(timing());
    world.commit(files!["lib/object.libsonnet" => OBJECT]).await;
    world
}

fn source(path: &str, jsonnet: Value) -> Value {
    json!({"path": path, "directory": {"jsonnet": jsonnet}})
}

#[tokio::test]
async fn objects_arrays_and_lists_join_the_plain_files_in_order() {
    let world = world().await;
    let object = "local object = import '../lib/object.libsonnet';";
    let list = "{apiVersion: 'v1', kind: 'List', items: [object('e')]}";
    let array = format!("[object(std.decodeUTF8(importbin 'd')), if false then import 'gone', {list}]");
    let files = files![
        "web/a.jsonnet" => format!("{object} object(importstr 'name.txt')"),
        "web/b.yaml" => config_map("b"),
        "web/c.jsonnet" => format!("{object} {array}"),
        "web/marked.jsonnet" => "// +argocd:skip-file-rendering\nerror 'read'",
        "web/null.jsonnet" => "null",
        "web/name.txt" => "a",
        "web/d" => "d",
    ];
    world.commit(files).await;
    let desired = world.render(json!({"path": "web"})).await;
    assert_eq!(names(&desired), "a b d e");
    assert_eq!(&*rendered(&desired).manifests[3].origin.file, "web/c.jsonnet");
}

#[tokio::test]
async fn variables_are_expanded_and_may_be_code() {
    let world = world().await;
    let main = "function(n, text)
        std.map(import 'object.libsonnet', ['n%d' % (n + 1), text, std.extVar('a'), std.extVar('b')])";
    let commit = world.commit(files!["web/main.jsonnet" => main, "lib/b.txt" => "imported"]).await;
    let options = json!({
        "libs": ["/lib"],
        "tlas": [{"name": "n", "value": "41", "code": true}, {"name": "text", "value": "$ARGOCD_APP_NAME"}],
        "extVars": [
            {"name": "a", "value": "replaced"},
            {"name": "a", "value": "at-${ARGOCD_APP_REVISION_SHORT}"},
            {"name": "b", "value": "importstr 'b.txt'", "code": true},
        ],
    });
    assert_eq!(names(&world.render(source("web", options)).await), format!("n42 web at-{} imported", &commit[..7]));
}

#[tokio::test]
async fn the_digest_follows_what_is_imported_and_nothing_else() {
    let world = world().await;
    let files = files![
        "web/main.jsonnet" => "(import 'object.libsonnet')(import '../deep/outer.libsonnet')",
        "deep/outer.libsonnet" => "importstr 'name'",
        "web/name" => "own",
    ];
    world.commit(files).await;
    let app = world.follow(source("web", json!({"libs": ["lib", "last"]})), Recorded::default());
    let mut before = app.settled().await;
    let steps = [
        ("lib/unused.libsonnet", "{", "own"),
        ("web/name", "edited", "edited"),
        ("lib/name", "first-library", "first-library"),
        ("web/name", "hidden", "first-library"),
        ("last/name", "last-library", "last-library"),
        ("deep/name", "beside", "beside"),
        ("deep/outer.libsonnet", "'direct'", "direct"),
        ("deep/name", "dropped", "direct"),
    ];
    for (file, content, expected) in steps {
        world.commit(files![file => content]).await;
        let after = app.refreshed().await;
        assert_eq!(names(&after), expected, "{file}");
        assert_eq!(rendered(&after).digest == rendered(&before).digest, names(&before) == expected, "{file}");
        before = after;
    }
}

#[tokio::test]
async fn an_error_names_its_place_and_no_import_leaves_the_repository() {
    let world = world().await;
    let outside = world.folder.path().join("outside");
    std::fs::write(&outside, "private").unwrap();
    let cases = [
        (
            "\n(import '../lib/object.libsonnet')(error 'no')".to_owned(),
            "case0/a.jsonnet:2: no (from lib/object.libsonnet:1",
        ),
        ("import 'gone'".to_owned(), "a.jsonnet:1: cannot import \"gone\": there is no case1/gone; commit it"),
        (format!("importstr {outside:?}"), "it leads out of the repository"),
        ("importstr '../../outside'".to_owned(), "it leads out of the repository"),
        ("importstr '../link'".to_owned(), "the symbolic link \"link\" leads out of the repository"),
        ("[{}]".to_owned(), "\"case5/a.jsonnet\": item 0 of its value is no manifest"),
    ];
    let programs = cases.iter().enumerate().map(|(n, (code, _))| (format!("case{n}/a.jsonnet"), code.clone().into()));
    world.commit(programs.chain([("link".to_owned(), link(outside.to_str().unwrap()))])).await;
    for (n, (_, expected)) in cases.iter().enumerate() {
        assert_fault(&world.render(json!({"path": format!("case{n}")})).await, expected);
    }
    assert_fault(&world.render(source("case0", json!({"libs": ["../x"]}))).await, "`jsonnet.libs`: \"../x\" leads out");
}

#[tokio::test]
async fn an_endless_loop_does_not_outlive_the_commit_that_mends_it() {
    let world = world().await;
    let endless = |round| {
        format!("local each(f) = std.foldl(function(sum, _) sum + f(), std.range(1, 999), {round});")
            + "each(function() each(function() each(function() each(function() 1))))"
    };
    world.commit(files!["web/a.jsonnet" => endless(0), "plain/a.yaml" => config_map("plain")]).await;
    let app = world.follow_web(Recorded::default());
    // More loops than the smallest pool has places.
    for round in 1..=4 {
        world.commit(files!["web/a.jsonnet" => endless(round)]).await;
        assert_eq!(names(&world.render(json!({"path": "plain"})).await), "plain");
    }
    world.commit(files!["web/a.jsonnet" => format!("({OBJECT})('mended')")]).await;
    assert_eq!(names(&app.refreshed().await), "mended");
}

#[tokio::test]
async fn with_jsonnet_turned_off_its_files_are_skipped() {
    let world = world().await;
    world.commit(files!["web/a.jsonnet" => format!("({OBJECT})('a')"), "web/b.yaml" => config_map("b")]).await;
    let app = world.follow_web(Recorded::default());
    assert_eq!(names(&app.settled().await), "a b");
    let settings = Settings::from_config_map(&[("jsonnet.enable".to_owned(), "false".to_owned())].into());
    app.feed.set_surroundings(Surroundings { settings: settings.into(), ..world.surroundings.clone() });
    app.until(|desired| names(desired) == "b").await;
}
